"""The width, tail and skew of a prediction's errors, fitted to results that were held out."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from cbr_gis.stats.distribution import CbrDistribution

_WEIGHTS = np.array([0.8, 0.2])


class ShapePriors(NamedTuple):
    """Before any result is seen. Spreads are standard deviations: of the logarithm, for the width and the tail."""

    width_spread: float = 0.08
    tail: float = 1.3
    """Mild, since the fit has already left outliers out of the spread that the core and the tail share."""
    tail_spread: float = 0.6
    skew_spread: float = 0.5
    width_slope_spread: float = 0.1


@dataclass(frozen=True)
class ErrorShape:
    """Standardised errors as two normals: a core, and a tail `tail` times as wide that lies `skew` to one side.

    The log of the width is linear in the *strength* of the ground: its predicted ln CBR, in standard deviations from
    the job's mean. So the scatter of soft clay need not be that of gravel.
    """

    width: float
    tail: float
    skew: float
    width_slope: float

    @classmethod
    def prior(cls, priors: ShapePriors, scores: np.ndarray | None = None) -> "ErrorShape":
        """The shape at some scores, which are standard normals before the data."""
        spreads = np.array([priors.width_spread, priors.tail_spread, priors.skew_spread, priors.width_slope_spread])
        width, tail, skew, width_slope = (spreads * (0 if scores is None else scores)).tolist()
        return cls(math.exp(width), 1 + (priors.tail - 1) * math.exp(tail), skew, width_slope)

    @classmethod
    def fit(cls, errors: np.ndarray, strength: np.ndarray, holes: int, priors: ShapePriors) -> "ErrorShape":
        """The most probable shape of some standardised errors, which count once for each of their `holes`.

        They may widen the band, but a lucky few must not narrow it.
        """
        zero, one = np.zeros(len(errors)), np.ones(len(errors))

        def cost(scores: np.ndarray) -> float:
            # The floor keeps one wild result from widening the band everywhere.
            density = cls.prior(priors, scores).apply(zero, one, strength).density(errors) + 0.001
            return scores @ scores / 2 - np.log(density).sum() * holes / max(len(errors), 1)

        bounds = [(0, 8), (-4, 4), (-4, 4), (-4, 4)]
        return cls.prior(priors, minimize(cost, np.zeros(4), method="L-BFGS-B", bounds=bounds, tol=1e-6).x)

    def apply(self, mean: np.ndarray, sd: np.ndarray, strength: np.ndarray) -> CbrDistribution:
        """The core and the tail at each place. The mean stays, and the spread is multiplied by the width."""
        means, sds = self.skew * np.array([-_WEIGHTS[1], _WEIGHTS[0]]), np.array([1, self.tail])
        width = self.width * np.exp(self.width_slope * strength.clip(-2, 2))
        scale = (sd * width / np.sqrt(_WEIGHTS @ (means**2 + sds**2)))[:, None]
        return CbrDistribution(np.tile(_WEIGHTS, (len(mean), 1)), mean[:, None] + scale * means, scale * sds)
