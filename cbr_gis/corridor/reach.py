"""How near the evidence is to each place on the road.

A pit to one side, or at another level, is further away than its chainage says.
"""

from dataclasses import dataclass

import numpy as np

from cbr_gis.corridor.line import distance_to_nearest, usual_spacing
from cbr_gis.corridor.profile import TESTED_WITHIN, UNSAMPLED_BEYOND, Evidence

_ASIDE = 2.0  # metres along the road that count the same as one across it
_DOWN = 200.0  # and as one of depth
_SAME_LEVEL = 1.5


@dataclass(frozen=True)
class Reach:
    """Samples in order of position."""

    position: np.ndarray
    aside: np.ndarray
    depth: np.ndarray
    """Below the original ground."""
    tested: np.ndarray
    spacing: float

    @classmethod
    def of(cls, position: np.ndarray, aside: np.ndarray, depth: np.ndarray, tested: np.ndarray) -> "Reach":
        """From samples in any order."""
        order = np.argsort(position)
        return cls(position[order], aside[order], depth[order], tested[order], usual_spacing(position))

    def distance(self, position: np.ndarray, cut: np.ndarray, only_tests: bool = False) -> np.ndarray:
        """From each place, where `cut` metres will be dug out, to the nearest sample."""
        rows = self.tested | (not only_tests)
        found, levels = np.empty(len(position)), np.round(2 * cut) / 2
        for level in np.unique(levels):
            extra = _ASIDE * self.aside[rows] + _DOWN * (level - self.depth[rows] - _SAME_LEVEL).clip(0)
            found[levels == level] = distance_to_nearest(position[levels == level], self.position[rows], extra)
        return found

    def evidence(self, position: np.ndarray, cut: np.ndarray, step: float) -> np.ndarray:
        """Whether each place is near a CBR test of the mapped kind, near any pit that says something, or neither."""
        tested = self.distance(position, cut, only_tests=True) <= max(TESTED_WITHIN, step / 2)
        sampled = self.distance(position, cut) <= max(np.clip(2 * self.spacing, *UNSAMPLED_BEYOND), step / 2)
        return np.array([each.value for each in Evidence], object)[np.maximum(sampled, 2 * tested)]

    def unsampled(self, position: np.ndarray, cut: np.ndarray, fade: float) -> np.ndarray:
        """From 0 within the usual spacing of a pit, towards 1 over `fade` metres beyond."""
        return -np.expm1(-(self.distance(position, cut) - min(self.spacing, 2 * fade)).clip(0) / fade)
