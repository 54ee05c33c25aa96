"""How far a soil lies from those that a model was trained on."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from cbr_gis.soil.gaussian_process import farthest_points

_KEPT = 300
_LEAST_REACH = 1.5  # standard units within which a soil is familiar, and a trend is still followed
_MOST_REACHES = 2.5


@dataclass(frozen=True)
class KnownSoils:
    """Standardised inputs of the training soils, and the distance within which nearly all have a neighbour."""

    soils: np.ndarray
    low: np.ndarray
    high: np.ndarray
    reach: float

    @classmethod
    def fit(cls, x: np.ndarray) -> "KnownSoils":
        """Remember enough of the training soils to cover them all. With none, the average soil is the only one."""
        x = x if len(x) else np.zeros((1, x.shape[1]))
        soils, reach = farthest_points(x, _KEPT) if x.size else x[:1], _LEAST_REACH
        if len(soils) > 1:
            nearest = KDTree(soils).query(soils, k=2)[0][:, 1]
            reach = float(np.clip(np.quantile(nearest, 0.95), _LEAST_REACH, _LEAST_REACH + np.sqrt(x.shape[1]) / 2))
        return cls(soils, x.min(axis=0), x.max(axis=0), reach)

    def novelty(self, x: np.ndarray) -> np.ndarray:
        """Zero for a familiar soil; else its distance beyond `reach` from the nearest training soil, in reaches."""
        if not x.size:
            return np.zeros(len(x))
        return (KDTree(self.soils).query(x)[0] / self.reach - 1).clip(0, _MOST_REACHES)

    def clip(self, x: np.ndarray) -> np.ndarray:
        """Hold inputs near the training range, so that no trend is followed to absurdity."""
        return x.clip(self.low - _LEAST_REACH, self.high + _LEAST_REACH)
