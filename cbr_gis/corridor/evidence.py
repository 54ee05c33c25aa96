"""How near the evidence is to each place on the road.

A pit to one side, or at another level, is further away than its chainage says.
"""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from cbr_gis.corridor.line import distance_to_nearest, usual_spacing
from cbr_gis.ground.extents import REACH

SPACINGS = 2.0
"""What a pit shows is taken to hold for this many of the usual spacings, since one missing pit is no gap."""
UNSAMPLED_BEYOND = (250.0, 750.0)
"""Ground is unsampled further from a pit than that, kept within these limits."""
_ASIDE = 2.0  # metres along the road that count the same as one across it
_DOWN = 200.0  # and as one of depth
_SAME_LEVEL = 1.5


class Evidence(StrEnum):
    """What stands behind a step of the profile."""

    UNSAMPLED = "unsampled"
    INFERRED = "inferred"
    TESTED = "tested"


@dataclass(frozen=True)
class Pits:
    """Samples in order of position."""

    position: np.ndarray
    aside: np.ndarray
    depth: np.ndarray
    """Below the original ground."""
    tested: np.ndarray
    spacing: float

    @classmethod
    def of(cls, position: np.ndarray, aside: np.ndarray, depth: np.ndarray, tested: np.ndarray) -> "Pits":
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
        tested = self.distance(position, cut, only_tests=True) <= max(REACH, step / 2)
        sampled = ~self.unsampled(self.distance(position, cut), step)
        return np.array([each.value for each in Evidence], object)[np.maximum(sampled, 2 * tested)]

    def unsampled(self, distance: np.ndarray, step: float) -> np.ndarray:
        """Whether each `distance` from a pit is too far for it to have been sampled."""
        return distance > max(np.clip(SPACINGS * self.spacing, *UNSAMPLED_BEYOND), step / 2)

    def fading(self, distance: np.ndarray, fade: float) -> np.ndarray:
        """From 0 within the usual spacing of a pit, towards 1 over `fade` metres beyond."""
        return -np.expm1(-(distance - min(self.spacing, 2 * fade)).clip(0) / fade)
