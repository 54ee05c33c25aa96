"""The nearest segment of many lines to many points, in about linear time."""

from collections.abc import Sequence

import numpy as np
import shapely

_RUN = 16  # segments to a leaf of the tree: fewer make it slow to build, more make it slow to search
_BLOCK = 32_768


class SegmentIndex:
    """A spatial index of the segments of some lines."""

    def __init__(self, lines: Sequence[np.ndarray]) -> None:
        firsts = [np.arange(0, len(line) - 1, _RUN) for line in lines]
        self._line = np.repeat(np.arange(len(lines)), [len(each) for each in firsts])
        self._first = np.concatenate(firsts)
        self._runs = np.concatenate([
            line[np.minimum(first[:, None] + np.arange(_RUN + 1), len(line) - 1)]
            for line, first in zip(lines, firsts, strict=True)
        ])  # fmt: skip
        self._tree = shapely.STRtree(shapely.linestrings(self._runs), node_capacity=4)

    def nearest(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each point, which must be finite: the number of its nearest line, and of the segment in that line."""
        places, place = np.unique(points @ [1, 1j], return_inverse=True)  # a hole's samples share one
        points = np.column_stack([places.real, places.imag])
        run = self._tree.query_nearest(shapely.points(points), all_matches=False)[1]
        segment = self._first[run]
        for start in range(0, len(points), _BLOCK):
            block = slice(start, start + _BLOCK)
            segment[block] += _nearest_in_run(self._runs[run[block]], points[block])
        return self._line[run][place], segment[place]

    def within(self, points: np.ndarray, reach: float) -> np.ndarray:
        """Whether each point is within `reach` of a line."""
        near = np.zeros(len(points), bool)
        near[self._tree.query(shapely.points(points), "dwithin", distance=reach)[0]] = True
        return near


def _nearest_in_run(runs: np.ndarray, points: np.ndarray) -> np.ndarray:
    chords, to_point = np.diff(runs, axis=1), points[:, None] - runs[:, :-1]
    squared = np.einsum("ijk,ijk->ij", chords, chords)
    share = (np.einsum("ijk,ijk->ij", chords, to_point) / np.maximum(squared, 1e-18)).clip(0, 1)
    miss = to_point - share[..., None] * chords
    # The last run of a line is padded with segments of no length.
    return np.where(squared > 0, np.einsum("ijk,ijk->ij", miss, miss), np.inf).argmin(axis=1)
