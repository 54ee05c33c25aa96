"""The distribution of ln CBR over a whole job, which is seldom normal: soils come in kinds, and have limits."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from cbr_gis.stats.distribution import CbrDistribution

_SPACING = 0.7  # of the kernels, in standard deviations
_REACH = 5  # kernels on each side of the mean


@dataclass(frozen=True)
class Marginal:
    """A mixture of normals in standard units, with the mean and standard deviation that it was scaled by."""

    mean: float
    sd: float
    weights: np.ndarray
    means: np.ndarray
    variances: np.ndarray

    @classmethod
    def fit(cls, mean: np.ndarray, variance: np.ndarray, weight: np.ndarray, normal_weight: float) -> "Marginal":
        """A binned kernel estimate from values that are each known to within a `variance`, mixed with a normal."""
        centre = float(np.average(mean, weights=weight))
        sd = float(np.sqrt(np.average((mean - centre) ** 2 + variance, weights=weight) + 1e-4))
        steps = ((mean - centre) / sd / _SPACING).clip(-_REACH, _REACH)
        shares = weight[:, None] * (1 - np.abs(steps[:, None] - np.arange(-_REACH, _REACH + 1))).clip(0)
        shares = shares[:, shares.sum(axis=0) > 0]
        totals, scores = shares.sum(axis=0), (mean - centre) / sd
        means = scores @ shares / totals
        variances = (scores**2 + variance / sd**2) @ shares / totals - means**2
        variances = variances.clip((_SPACING / 2) ** 2, 1)
        weights = np.r_[totals, normal_weight] / (totals.sum() + normal_weight)
        return cls(centre, sd, weights, np.r_[means, 0], np.r_[variances, 1])

    def apply(self, normal: CbrDistribution) -> CbrDistribution:
        """Bayes' rule: divide a prediction by the normal marginal that it assumed, and multiply it by this one."""
        scale = np.maximum(self.sd, normal.log_sd)[:, None, None]
        mean, variance = (normal.means[:, :, None] - self.mean) / scale, (normal.sds[:, :, None] / scale) ** 2
        precision = 1 / variance + 1 / self.variances - 1
        means = (mean / variance + self.means / self.variances) / precision
        log_weights = np.log(self.weights / np.sqrt(precision * self.variances))
        log_weights = log_weights + (precision * means**2 - self.means**2 / self.variances) / 2
        weights = normal.weights[:, :, None] * softmax(log_weights, axis=2)
        parts = weights, self.mean + scale * means, scale / np.sqrt(precision)
        return CbrDistribution(*(part.reshape(len(part), -1) for part in parts))
