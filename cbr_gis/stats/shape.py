"""The width, tail and skew of a prediction's errors, fitted to results that were held out."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from cbr_gis.stats.distribution import CbrDistribution

_WEIGHTS = np.array([0.8, 0.2])


class ShapePriors(NamedTuple):
    """Before any result is seen. Spreads are standard deviations: of the logarithm, for the width and the tail."""

    width_spread: float = 0.08
    tail: float = 1.7
    tail_spread: float = 0.3
    skew_spread: float = 0.3


@dataclass(frozen=True)
class ErrorShape:
    """Standardised errors as two normals: a core, and a tail `tail` times as wide that lies `skew` to one side."""

    width: float
    tail: float
    skew: float

    @classmethod
    def prior(cls, priors: ShapePriors, scores: tuple[float, ...] = (0, 0, 0)) -> "ErrorShape":
        """The shape at some scores, which are standard normals before the data."""
        width, tail = np.exp([scores[0] * priors.width_spread, scores[1] * priors.tail_spread])
        return cls(float(width), float(1 + (priors.tail - 1) * tail**2), float(scores[2] * priors.skew_spread))

    @classmethod
    def fit(
        cls, predict: Callable[["ErrorShape"], CbrDistribution], log_cbr: np.ndarray, holes: int, priors: ShapePriors
    ) -> "ErrorShape":
        """The most probable shape, given what each would `predict` for results that count once for each hole."""

        def cost(scores: np.ndarray) -> float:
            # The floor keeps one wild result from widening the band everywhere.
            density = predict(cls.prior(priors, tuple(scores))).density(log_cbr) + 0.002
            return scores @ scores / 2 - np.log(density).sum() * holes / max(len(log_cbr), 1)

        return cls.prior(priors, tuple(minimize(cost, np.zeros(3), method="BFGS", options={"gtol": 0.02}).x))

    def apply(self, mean: np.ndarray, sd: np.ndarray) -> CbrDistribution:
        """The core and the tail at each place. The mean stays, and the spread is multiplied by `width`."""
        means, sds = self.skew * np.array([-_WEIGHTS[1], _WEIGHTS[0]]), np.array([1, self.tail])
        scale = sd[:, None] * self.width / np.sqrt(_WEIGHTS @ (means**2 + sds**2))
        return CbrDistribution(np.tile(_WEIGHTS, (len(mean), 1)), mean[:, None] + scale * means, scale * sds)
