"""Share out a profile's steps, and the samples along it, among design sections."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from cbr_gis.corridor.profile import RouteProfile, middles
from cbr_gis.design.rules import DesignRule

_DUG_WEIGHT = 1e-9  # not zero, so that a section which is dug out from end to end still has a figure


class SectionGround:
    """The ground of each section. A step across a boundary counts in part on each side."""

    def __init__(self, profile: RouteProfile, spots: pd.DataFrame, bounds: np.ndarray) -> None:
        edges = np.union1d(profile.edges, np.concatenate([bounds, spots["distance_from"], spots["distance_to"]]))
        self._sections = len(bounds) - 1
        self._section = np.searchsorted(bounds[1:-1], edges[:-1], side="right")
        self._step = np.searchsorted(profile.edges[1:-1], edges[:-1], side="right")
        self._length = np.diff(edges)
        self._dug = dug_out(middles(edges), spots)
        self._remaining = profile.remaining

    def share(self, steps: np.ndarray) -> np.ndarray:
        """The part of each section's length that lies in the marked steps."""
        return self._total(self._length * steps[self._step]) / self._total(self._length)

    def dug_length(self) -> np.ndarray:
        """The metres of each section that lie in soft spots."""
        return self._total(self._length * self._dug)

    def design_cbr(self, rule: DesignRule) -> np.ndarray:
        """The highest of the rule's values that enough of each section meets outside its soft spots, by bisection."""
        values, ground = rule.design_values, self._remaining[self._step]
        weight = self._length * np.where(self._dug, _DUG_WEIGHT, 1)
        allowed = (1 - rule.share) * self._total(weight)
        met, unmet = np.zeros(self._sections, int), np.full(self._sections, len(values))
        while (unmet - met > 1).any():
            trial = (met + unmet) // 2
            enough = self._total(weight * ground.cdf(values[trial][self._section])) <= allowed
            met, unmet = np.where(enough, trial, met), np.where(enough, unmet, trial)
        return values[met]

    def _total(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self._section, values, self._sections)


def dug_out(distance: np.ndarray, spots: pd.DataFrame, depth: ArrayLike = 0.0, peat: ArrayLike = False) -> np.ndarray:
    """Which places lie in a soft spot, no deeper than it is dug. Depths are below formation, and may be unknown.

    A spot that was found is dug to the base of its peat, of which its depth is only the mean.
    """
    if spots.empty:
        return np.zeros(len(distance), bool)
    spot = np.searchsorted(spots["distance_from"].to_numpy(), distance, side="right") - 1
    end, dug, decided = (spots[name].to_numpy()[spot] for name in ("distance_to", "depth", "decided"))
    return (spot >= 0) & (distance <= end) & (~np.greater(depth, dug + 1e-6) | np.logical_and(peat, ~decided))


def rows_by_section(distance: np.ndarray, bounds: np.ndarray) -> list[np.ndarray]:
    """The positions of the rows in each section. One on a boundary belongs to the section that starts there."""
    order = np.argsort(distance, kind="stable")
    ends = np.searchsorted(distance[order], np.append(bounds[:-1], bounds[-1] + 1e-6))
    return np.split(order, ends)[1:-1]
