"""From/to schedules of weak ground, tidied to a length that can be built."""

import numpy as np
import pandas as pd

LIKELY, POSSIBLE = 0.5, 0.2
_LEVELS = np.array(["", "possible", "likely"])


def low_stretches(
    edges: np.ndarray, prob_low: np.ndarray, samples: pd.DataFrame, threshold: float, shortest: float
) -> pd.DataFrame:
    """The stretches of one route.

    `samples` are those in the depth window: their `distance`, the `span` of road that they stand for if any, their
    `lowest` measured result, and the `prob_low` of their index tests.

    Stretches do not overlap. One that is too short grows, or merges with a worse neighbour; none is dropped.

    >>> pit = pd.DataFrame({"distance": [75.0], "span": np.nan, "lowest": 3.0, "prob_low": np.nan})
    >>> found = low_stretches(np.arange(0.0, 201, 10), np.zeros(20), pit, threshold=5, shortest=30)
    >>> found[["distance_from", "distance_to", "level", "basis"]].values.tolist()
    [[60.0, 90.0, 'likely', 'measured']]
    """
    lowest = _least_in_steps(edges, samples, samples["lowest"].to_numpy(float))
    # A soft layer must not be averaged away by the firmer samples above and below it.
    untested = samples["prob_low"].where(samples["lowest"].isna()).to_numpy(float)
    suspect = -_least_in_steps(edges, samples, -untested) >= LIKELY

    likely = _tidy((prob_low >= LIKELY) | (lowest < threshold), np.ones(len(lowest), bool), edges, shortest)
    possible = _tidy(((prob_low >= POSSIBLE) | suspect) & ~likely, ~likely, edges, shortest)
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


def _least_in_steps(edges: np.ndarray, samples: pd.DataFrame, values: np.ndarray) -> np.ndarray:
    """The least value among the samples that touch each step. One on an edge touches the steps on both sides."""
    distance, reach = samples["distance"].to_numpy(float), np.nan_to_num(samples["span"].to_numpy(float)) / 2
    first = np.searchsorted(edges[1:-1], distance - reach + 1e-6 * (reach > 0), side="left")
    last = np.searchsorted(edges[1:-1], distance + reach - 1e-6 * (reach > 0), side="right")
    least = np.full(len(edges) - 1, np.inf)
    for row in np.flatnonzero(~np.isnan(values)):
        touched = least[first[row] : last[row] + 1]
        np.minimum(touched, values[row], out=touched)
    return least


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
