"""The distribution of ln CBR over a whole job, which is seldom normal: soils come in kinds, and have limits."""

from dataclasses import dataclass

import numpy as np

from cbr_gis.stats.distribution import CbrDistribution

_SPACING = 0.8  # of the kernels, in standard deviations
_REACH = 4  # kernels on each side of the mean


@dataclass(frozen=True)
class Marginal:
    """A mixture of normals in standard units, with the mean and standard deviation that it was scaled by."""

    mean: float
    sd: float
    weights: np.ndarray
    means: np.ndarray
    variances: np.ndarray

    @classmethod
    def fit(cls, mean: np.ndarray, variance: np.ndarray, weight: np.ndarray, normal_share: float) -> "Marginal":
        """A binned kernel estimate from values that are each known to within a `variance`, mixed with a normal."""
        centre = float(np.average(mean, weights=weight))
        sd = float(np.sqrt(np.average((mean - centre) ** 2 + variance, weights=weight) + 1e-4))
        scores = (mean - centre) / sd
        nearness = 1 - np.abs((scores / _SPACING).clip(-_REACH, _REACH)[:, None] - np.arange(-_REACH, _REACH + 1))
        shares = weight[:, None] * nearness[:, (nearness > 0).any(axis=0)].clip(0)
        totals = shares.sum(axis=0)
        means = scores @ shares / totals
        variances = ((scores**2 + variance / sd**2) @ shares / totals - means**2).clip((_SPACING / 2) ** 2, 1)
        weights = np.r_[(1 - normal_share) * totals / totals.sum(), normal_share]
        return cls(centre, sd, weights, np.r_[means, 0], np.r_[variances, 1])

    def apply(self, shaped: CbrDistribution) -> CbrDistribution:
        """Bayes' rule: divide a prediction by the normal marginal that it assumed, and multiply it by this one.

        Only its first component is changed. The others are its tail, and stand for soils that no pit has met.
        """
        scale = np.maximum(self.sd, shaped.sds[:, :1])
        mean, variance = (shaped.means[:, :1] - self.mean) / scale, (shaped.sds[:, :1] / scale) ** 2
        precision = 1 / variance + 1 / self.variances - 1
        means = (mean / variance + self.means / self.variances) / precision
        exponent = (precision * means**2 - self.means**2 / self.variances) / 2
        weights = self.weights / np.sqrt(precision * self.variances) * np.exp(exponent - exponent.max(axis=1)[:, None])
        weights *= shaped.weights[:, :1] / weights.sum(axis=1)[:, None]
        core = weights, self.mean + scale * means, scale / np.sqrt(precision)
        tail = shaped.weights[:, 1:], shaped.means[:, 1:], shaped.sds[:, 1:]
        return CbrDistribution(*map(np.hstack, zip(core, tail, strict=True)))
