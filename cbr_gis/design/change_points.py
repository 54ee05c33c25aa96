"""Where a response along a road changes level: penalised change points, and cumulative differences.

The response is ln CBR, given as its mean over bins with `edges` in metres. Both methods return the indices of the
edges that bound the sections, with the two ends, and no section is shorter than `shortest` unless the road is.

A predicted profile is smooth, so a penalty from its noise (such as BIC) would split it everywhere. The penalty here
is an engineering one: a boundary must remove as much squared error as one between two of the shortest sections whose
CBR differs by the factor `WORTHWHILE`. Longer sections are therefore told apart at smaller differences.
A larger factor gives fewer sections, but a boundary that only just earns its place then moves the design by more.
"""

import numpy as np

WORTHWHILE = 1.35
_LOOK_BACK = 40  # shortest sections: how far behind itself the search tries every boundary
_SLACK = 1e-3  # metres: round chainages lie at distances that are round only to within this


def change_points(edges: np.ndarray, response: np.ndarray, shortest: float) -> np.ndarray:
    """The sections with the least squared error plus penalty, by dynamic programming in linear time.

    >>> change_points(np.arange(0, 900, 100), np.log([8, 9, 7, 8, 3, 4, 3, 4]), 200).tolist()
    [0, 4, 8]
    """
    area, penalty = _area(edges, response), _penalty(shortest)
    latest_start = np.searchsorted(edges, edges - shortest + _SLACK, side="right") - 1
    earliest_start = np.searchsorted(edges, edges - _LOOK_BACK * shortest, side="right") - 1
    first_end = np.searchsorted(edges, edges + shortest - _SLACK)
    cost = np.full(len(edges), np.inf)
    cost[0] = 0
    previous = np.zeros(len(edges), int)
    end = first_end[0]
    while end < len(edges):
        # Ends less than a section apart cannot build on each other, so they are solved together.
        ends = slice(end, first_end[end])
        near = np.arange(max(earliest_start[end], 0), latest_start[ends.stop - 1] + 1)
        # A longer section is found by carrying on with one that was best at the back of the window.
        starts = np.concatenate([previous[near[: ends.stop - end]], previous[end - 1 : end], near])
        lengths = np.maximum(edges[ends, None] - edges[starts], _SLACK)
        totals = cost[starts] - (area[ends, None] - area[starts]) ** 2 / lengths
        np.putmask(totals, starts > latest_start[ends, None], np.inf)
        cost[ends] = totals.min(axis=1) + penalty
        previous[ends] = starts[totals.argmin(axis=1)]
        end = ends.stop

    bounds = [len(edges) - 1]
    while bounds[-1]:
        bounds.append(previous[bounds[-1]])
    return np.array(bounds[::-1])


def cumulative_difference(edges: np.ndarray, response: np.ndarray) -> np.ndarray:
    """AASHTO's Z at each edge: the area under the response, less the area under its mean."""
    lengths = np.diff(edges)
    return np.concatenate([[0], np.cumsum((response - np.average(response, weights=lengths)) * lengths)])


def turning_points(edges: np.ndarray, response: np.ndarray, shortest: float) -> np.ndarray:
    """Split at the furthest turn of the cumulative difference, again within each part, then undo needless splits.

    One curve for the whole road would miss every step that stays on one side of the road's mean.
    """
    bounds = [0, len(edges) - 1]
    parts = [(0, len(edges) - 1)]
    while parts:
        start, end = parts.pop()
        at, values = edges[start : end + 1], response[start:end]
        allowed = np.minimum(at - at[0], at[-1] - at) >= shortest - _SLACK
        if not allowed.any() or np.diff(at) @ (values - values.mean()) ** 2 < _penalty(shortest):
            continue
        split = start + int(np.where(allowed, np.abs(cumulative_difference(at, values)), -1).argmax())
        bounds.append(split)
        parts += [(start, split), (split, end)]
    return _worthwhile(np.sort(bounds), edges, _area(edges, response), _penalty(shortest))


def _worthwhile(bounds: np.ndarray, edges: np.ndarray, area: np.ndarray, penalty: float) -> np.ndarray:
    """Drop the boundaries that do not earn the penalty, each before its stronger neighbours."""
    while True:
        lengths = np.diff(edges[bounds])
        gain = np.diff(np.diff(area[bounds]) / lengths) ** 2 / (1 / lengths[:-1] + 1 / lengths[1:])
        gain = np.pad(gain, 1, constant_values=np.inf)
        weakest = (gain[1:-1] < penalty) & (gain[1:-1] < gain[:-2]) & (gain[1:-1] <= gain[2:])
        if not weakest.any():
            return bounds
        bounds = bounds[~np.pad(weakest, 1)]


def _penalty(shortest: float) -> float:
    return shortest / 2 * np.log(WORTHWHILE) ** 2


def _area(edges: np.ndarray, response: np.ndarray) -> np.ndarray:
    return np.concatenate([[0], np.cumsum(response * np.diff(edges))])
