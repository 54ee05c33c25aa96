"""From/to schedules of weak ground, tidied to a length that can be built."""

import numpy as np
import pandas as pd

LIKELY, POSSIBLE = 0.5, 0.2
_LEVELS = np.array(["", "possible", "likely"])


def low_stretches(
    edges: np.ndarray, prob_low: np.ndarray, tests: pd.DataFrame, threshold: float, shortest: float
) -> pd.DataFrame:
    """The stretches of one route. `tests` has the `distance` and `cbr` of its samples in the depth window.

    Stretches do not overlap. One that is too short grows, or merges with a worse neighbour; none is dropped.

    >>> tests = pd.DataFrame({"distance": [75.0], "cbr": [3.0]})
    >>> found = low_stretches(np.arange(0.0, 201, 10), np.zeros(20), tests, threshold=5, shortest=30)
    >>> found[["distance_from", "distance_to", "level", "basis"]].values.tolist()
    [[60.0, 90.0, 'likely', 'measured']]
    """
    lowest = np.full(len(prob_low), np.inf)
    tested = tests.dropna(subset="cbr")
    # A test on the edge between two steps belongs to both.
    for side in ("left", "right"):
        step = np.searchsorted(edges, tested["distance"].to_numpy(), side=side) - 1
        np.minimum.at(lowest, step.clip(0, len(lowest) - 1), tested["cbr"].to_numpy())

    likely = _tidy((prob_low >= LIKELY) | (lowest < threshold), np.ones(len(lowest), bool), edges, shortest)
    possible = _tidy((prob_low >= POSSIBLE) & ~likely, ~likely, edges, shortest)
    level = np.where(likely, 2, possible)
    for start, end in _runs(possible):
        # It had no room to grow, between a likely stretch and the end of the road.
        if _too_short(edges, start, end, shortest) and likely.any():
            level[start:end] = 2

    starts = np.flatnonzero(np.diff(level, prepend=-1))
    ends, worst = np.r_[starts[1:], len(level)], np.maximum.reduceat(prob_low, starts)
    least = np.minimum.reduceat(lowest, starts)
    basis = np.where(least >= threshold, "predicted", np.where(worst >= LIKELY, "both", "measured"))
    table = {
        "distance_from": edges[starts],
        "distance_to": edges[ends],
        "length": edges[ends] - edges[starts],
        "level": _LEVELS[level[starts]],
        "basis": basis,
        "max_prob_low": worst,
        "min_cbr": np.where(np.isinf(least), np.nan, least),
    }
    return pd.DataFrame(table)[level[starts] > 0].reset_index(drop=True)


def _runs(flagged: np.ndarray) -> list[list[int]]:
    """The first step of each run, and the step after its last."""
    return np.flatnonzero(np.diff(flagged, prepend=False, append=False)).reshape(-1, 2).tolist()


def _too_short(edges: np.ndarray, start: int, end: int, shortest: float) -> bool:
    return edges[end] - edges[start] < shortest - 1e-6


def _tidy(flagged: np.ndarray, free: np.ndarray, edges: np.ndarray, shortest: float) -> np.ndarray:
    """Close gaps that are too short to leave, and grow runs that are too short to build, over `free` steps only."""
    flagged = _close_gaps(flagged, free, edges, shortest)
    room = np.r_[free, False]  # the last entry stands beyond both ends
    for start, end in _runs(flagged):
        middle = start + end
        while _too_short(edges, start, end, shortest) and (room[start - 1] or room[end]):
            if room[start - 1] and (start + end >= middle or not room[end]):
                start -= 1
            else:
                end += 1
        flagged[start:end] = True
    return _close_gaps(flagged, free, edges, shortest)


def _close_gaps(flagged: np.ndarray, free: np.ndarray, edges: np.ndarray, shortest: float) -> np.ndarray:
    closed = flagged.copy()
    for start, end in _runs(~flagged & free):
        if start > 0 and end < len(flagged) and _too_short(edges, start, end, shortest):
            closed[start:end] = True
    return closed
