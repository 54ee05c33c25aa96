"""Standard and modified compaction: which effort is mapped, and how CBR at the other is converted."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np
import pandas as pd

from cbr_gis.soil.priors import EffortPrior

_FEWEST_STANDARD, _LEAST_STANDARD_SHARE = 3, 0.2
_SLOPE_SD, _SCATTER, _SCATTER_TESTS = 0.3, 0.5, 2


class Effort(StrEnum):
    """The compaction of a laboratory specimen."""

    STANDARD = "standard"
    MODIFIED = "modified"


def choose_effort(efforts: pd.Series) -> str:
    """Given the effort of each test: standard, unless few have it. Empty if none states one."""
    standard, modified = (int((efforts == effort).sum()) for effort in Effort)
    if standard >= min(modified, max(_FEWEST_STANDARD, _LEAST_STANDARD_SHARE * (standard + modified))):
        return str(Effort.STANDARD) if standard else ""
    return str(Effort.MODIFIED)


@dataclass(frozen=True)
class EffortGain:
    """ln (CBR at modified effort ÷ CBR at standard effort) ~ N(mean, sd²)."""

    mean: float
    sd: float

    @classmethod
    def fit(cls, log_cbr: np.ndarray, modified: np.ndarray, soil: np.ndarray, prior: EffortPrior) -> "EffortGain":
        """Update the prior with the difference between the two sets of tests, for like `soil` (standardised inputs)."""
        if modified.all() or not modified.any():
            return cls(prior.mean, prior.sd)
        design = np.c_[modified, np.ones(len(soil)), soil]
        ridge = np.r_[0, 0, np.full(soil.shape[1], (_SCATTER / _SLOPE_SD) ** 2)]
        inverse = np.linalg.inv(design.T @ design + np.diag(ridge))
        fitted = inverse @ design.T @ log_cbr
        squares = np.sum((log_cbr - design @ fitted) ** 2) + _SCATTER_TESTS * _SCATTER**2
        variance = squares / (len(soil) - 2 + _SCATTER_TESTS) * inverse[0, 0] + prior.confounding_sd**2
        weight = prior.sd**2 / (prior.sd**2 + variance)
        return cls(float(prior.mean + weight * (fitted[0] - prior.mean)), float(np.sqrt(weight * variance)))

    def shift(self, given: np.ndarray | str, wanted: np.ndarray | str) -> np.ndarray:
        """What to add to ln CBR at the effort `given`. It errs by half a standard deviation towards weaker ground."""
        down = (np.asarray(given) == Effort.MODIFIED) & (np.asarray(wanted) == Effort.STANDARD)
        up = (np.asarray(given) == Effort.STANDARD) & (np.asarray(wanted) == Effort.MODIFIED)
        return up * max(self.mean - self.sd / 2, 0) - down * max(self.mean + self.sd / 2, 0)
