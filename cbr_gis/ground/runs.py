"""Runs of steps along a route, and tables of them. `edges` are distances, one more than there are steps."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd


def middles(edges: np.ndarray) -> np.ndarray:
    """The middle of each step."""
    return (edges[:-1] + edges[1:]) / 2


def changes(values: np.ndarray) -> np.ndarray:
    """The edges at which a value changes, with the first and the last.

    >>> changes(np.array([4, 4, 7])).tolist()
    [0, 2, 3]
    """
    return np.r_[0, np.flatnonzero(values[1:] != values[:-1]) + 1, len(values)]


def holding(lengths: pd.DataFrame, distance: np.ndarray) -> np.ndarray:
    """The position of the row that holds each distance, or -1. The rows are in order, and do not overlap."""
    row = np.searchsorted(lengths["distance_from"].to_numpy(), distance + 1e-6) - 1
    return np.where(distance <= np.append(lengths["distance_to"].to_numpy(), -np.inf)[row] + 1e-6, row, -1)


def share_within(bounds: np.ndarray, lengths: pd.DataFrame) -> np.ndarray:
    """The share of the road between each pair of bounds that lies in some lengths, which are in order and apart.

    >>> share_within(np.array([0, 100, 200]), pd.DataFrame({"distance_from": [90], "distance_to": [150]})).tolist()
    [0.1, 0.5]
    """
    ends = np.r_[-1, np.c_[lengths["distance_from"], lengths["distance_to"]].ravel()]
    covered = np.r_[0, np.cumsum(np.diff(ends) * (np.arange(len(ends) - 1) % 2))]
    return np.diff(np.interp(bounds, ends, covered)) / np.diff(bounds)


def rows_between(distance: np.ndarray, bounds: np.ndarray) -> list[np.ndarray]:
    """The positions of the distances between each pair of bounds. One on a bound goes with the length after it."""
    order = np.argsort(distance, kind="stable")
    ends = np.searchsorted(distance[order], np.append(bounds[:-1], bounds[-1] + 1e-6))
    return np.split(order, ends)[1:-1]


def runs(flagged: np.ndarray) -> list[list[int]]:
    """The first step of each run, and the step after its last.

    >>> runs(np.array([True, False, True, True]))
    [[0, 1], [2, 4]]
    """
    padded = np.concatenate([[False], flagged, [False]])
    return np.flatnonzero(padded[1:] != padded[:-1]).reshape(-1, 2).tolist()


def touched(edges: np.ndarray, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """Which steps any of these lengths touches. A point on an edge touches the steps on both sides."""
    inset = 1e-6 * (end > start)
    first = np.searchsorted(edges[1:], start + inset, side="left")
    after = np.searchsorted(edges[:-1], end - inset, side="right")
    return np.cumsum(np.bincount(first, minlength=len(edges)) - np.bincount(after, minlength=len(edges)))[:-1] > 0


def too_short(edges: np.ndarray, start: int, end: int, shortest: float) -> bool:
    """Whether the steps from `start` up to `end` are shorter than `shortest`."""
    return edges[end] - edges[start] < shortest - 1e-6


def tidy(flagged: np.ndarray, free: np.ndarray, edges: np.ndarray, shortest: float) -> np.ndarray:
    """Close gaps that are too short to leave, and grow runs that are too short to build, over `free` steps only."""
    flagged = _close_gaps(flagged, free, edges, shortest)
    room = np.r_[free, False]  # the last entry stands beyond both ends
    for start, end in runs(flagged):
        middle = start + end
        while too_short(edges, start, end, shortest) and (room[start - 1] or room[end]):
            if room[start - 1] and (start + end >= middle or not room[end]):
                start -= 1
            else:
                end += 1
        flagged[start:end] = True
    return _close_gaps(flagged, free, edges, shortest)


def _close_gaps(flagged: np.ndarray, free: np.ndarray, edges: np.ndarray, shortest: float) -> np.ndarray:
    closed = flagged.copy()
    for start, end in runs(~flagged & free):
        if start > 0 and end < len(flagged) and too_short(edges, start, end, shortest):
            closed[start:end] = True
    return closed


def typed_table(rows: Sequence[tuple[Any, ...]], types: Mapping[str, type]) -> pd.DataFrame:
    """A table whose columns have their types even with no rows. `DataFrame.astype` takes several times as long.

    >>> typed_table([], {"depth": float, "decided": bool}).dtypes.tolist()
    [dtype('float64'), dtype('bool')]
    """
    columns = zip(*rows, strict=True) if rows else [()] * len(types)
    typed = zip(types.items(), columns, strict=True)
    return pd.DataFrame({name: np.array(column, kind) for (name, kind), column in typed})
