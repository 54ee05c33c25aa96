"""When a chance of weak ground is worth a flag. The stretches and the held-out check share this rule."""

from enum import StrEnum

import numpy as np
from numpy.typing import ArrayLike

LIKELY, POSSIBLE = 0.5, 0.2
# A chance stands out when its odds are half as high again as the usual ones, and always from about one in three.
_ODDS_RATIO, _ALWAYS_POSSIBLE = 1.5, 0.35


class Level(StrEnum):
    """How surely a stretch is weak."""

    POSSIBLE = "possible"
    LIKELY = "likely"


def least_flagged(usual: ArrayLike) -> np.ndarray:
    """The lowest chance of weak ground that is flagged, on a road where the chance far from any pit is `usual`.

    >>> least_flagged([0.05, 0.25, 0.6]).round(2).tolist()
    [0.2, 0.33, 0.35]
    """
    usual = np.asarray(usual, float)
    return np.clip(_ODDS_RATIO * usual / (_ODDS_RATIO * usual + 1 - usual), POSSIBLE, _ALWAYS_POSSIBLE)


def is_flagged(prob_low: ArrayLike, usual: ArrayLike) -> np.ndarray:
    """Whether each chance of weak ground is flagged at either level, and is more than the road's ordinary scatter."""
    return np.asarray(prob_low, float) >= least_flagged(usual)
