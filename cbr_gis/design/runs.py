"""Runs of flagged steps along a route. `edges` are distances, one more than there are steps."""

import numpy as np


def runs(flagged: np.ndarray) -> list[list[int]]:
    """The first step of each run, and the step after its last.

    >>> runs(np.array([True, False, True, True]))
    [[0, 1], [2, 4]]
    """
    return np.flatnonzero(np.diff(flagged, prepend=False, append=False)).reshape(-1, 2).tolist()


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
