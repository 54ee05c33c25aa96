"""What any method says about some samples, in one form, so that all are scored alike."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

EVEN = (np.arange(100) + 0.5) / 100  # the middles of a hundred equal slices of probability
BOUNDS = {
    "cbr_p05": 0.05,
    "cbr_p95": 0.95,
    "low_1sd": ndtr(-1),
    "high_1sd": ndtr(1),
    "low_2sd": ndtr(-2),
    "high_2sd": ndtr(2),
}
LEVELS = np.array([*EVEN, *BOUNDS.values()])
LEAST_CBR = 0.1  # a method that works on raw CBR can go below zero, where there is no logarithm


@dataclass(frozen=True)
class Forecast:
    """A predicted CBR for each sample and, unless the method gives only that, its quantile at each of `LEVELS`."""

    point: np.ndarray
    quantiles: np.ndarray | None = None

    @classmethod
    def normal(cls, mean: np.ndarray, sd: np.ndarray) -> "Forecast":
        return cls(mean, mean[:, None] + ndtri(LEVELS) * sd[:, None])

    def columns(self, actual: np.ndarray, threshold: float) -> dict[str, np.ndarray]:
        """The columns of predictions.csv that depend on the forecast. `pit` is the chance given to a lower CBR."""
        if self.quantiles is None:
            return {"predicted": self.point}
        even, bounds = np.hsplit(self.quantiles, [len(EVEN)])
        return {
            "predicted": self.point,
            **dict(zip(BOUNDS, bounds.T, strict=True)),
            "prob_low": (even < threshold).mean(axis=1),
            "pit": (np.sign(actual[:, None] - even).mean(axis=1) + 1) / 2,
            "crps": crps(even, actual),
            "crps_ln": crps(log_cbr(even), log_cbr(actual)),
        }


def log_cbr(cbr: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(cbr, LEAST_CBR))


def crps(quantiles: np.ndarray, actual: np.ndarray) -> np.ndarray:
    """Continuous ranked probability score: twice the mean pinball loss over the levels `EVEN`.

    It is the absolute error of a forecast with no spread, and is least, on average, for an honest spread.
    """
    error = actual[:, None] - quantiles
    return 2 * np.maximum(EVEN * error, (EVEN - 1) * error).mean(axis=1)
