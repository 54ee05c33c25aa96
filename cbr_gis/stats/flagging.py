"""When a chance of weak ground is worth a flag. The stretches and the held-out check share this rule."""

from enum import StrEnum

import numpy as np
from numpy.typing import ArrayLike

LIKELY, POSSIBLE = 0.5, 0.2
# A chance stands out when its odds are half as high again as the usual ones.
_ODDS_RATIO = 1.5


class Level(StrEnum):
    """How surely a stretch is weak."""

    POSSIBLE = "possible"
    LIKELY = "likely"


def least_flagged(usual: ArrayLike) -> np.ndarray:
    """The lowest chance of weak ground that is flagged, on a road where ordinary scatter gives it a chance of `usual`.

    >>> least_flagged([0.05, 0.25, 0.6]).round(2).tolist()
    [0.2, 0.33, 0.5]
    """
    usual = np.asarray(usual, float)
    return np.clip(_ODDS_RATIO * usual / (_ODDS_RATIO * usual + 1 - usual), POSSIBLE, LIKELY)


def is_flagged(prob_low: ArrayLike, usual: ArrayLike) -> np.ndarray:
    """Whether each chance of weak ground is flagged at either level, and is more than the road's ordinary scatter."""
    return np.asarray(prob_low, float) >= least_flagged(usual)
