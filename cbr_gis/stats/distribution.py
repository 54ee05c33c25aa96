"""The distribution of CBR at many places at once: a mixture of normals in ln CBR."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

LEVELS = {"cbr_p05": 0.05, "cbr_p10": 0.10, "cbr_p50": 0.50, "cbr_p90": 0.90, "cbr_p95": 0.95}
QUANTILES = (*LEVELS, "prob_low")
_BLOCK = 8192  # rows solved together: small enough to stay in the processor's cache


@dataclass(frozen=True)
class CbrDistribution:
    """Each array has a row for each place and a column for each component. A row's weights sum to one.

    >>> one = CbrDistribution.lognormal(np.log([8.0]), np.array([0.5]))
    >>> one.quantile(0.5).round(3).tolist(), one.cdf(8).round(3).tolist()
    ([8.0], [0.5])
    """

    weights: np.ndarray
    means: np.ndarray
    sds: np.ndarray

    @classmethod
    def lognormal(cls, mean: np.ndarray, sd: np.ndarray) -> "CbrDistribution":
        """One normal in ln CBR for each place."""
        return cls(np.ones((len(mean), 1)), mean[:, None], sd[:, None])

    @classmethod
    def join(cls, parts: Sequence["CbrDistribution"]) -> "CbrDistribution":
        """The places of several distributions, one after another."""
        width = max(part.means.shape[1] for part in parts)

        def stack(name: str, mode: Literal["constant", "edge"]) -> np.ndarray:
            arrays = [getattr(part, name) for part in parts]
            return np.vstack([np.pad(each, ((0, 0), (0, width - each.shape[1])), mode) for each in arrays])

        return cls(stack("weights", "constant"), stack("means", "edge"), stack("sds", "edge"))

    def __len__(self) -> int:
        return len(self.means)

    def __getitem__(self, rows: slice | np.ndarray) -> "CbrDistribution":
        return CbrDistribution(self.weights[rows], self.means[rows], self.sds[rows])

    @cached_property
    def log_mean(self) -> np.ndarray:
        """Mean of ln CBR."""
        return np.einsum("ij,ij->i", self.weights, self.means)

    @cached_property
    def log_sd(self) -> np.ndarray:
        """Standard deviation of ln CBR."""
        spread = self.sds**2 + (self.means - self.log_mean[:, None]) ** 2
        return np.sqrt(np.einsum("ij,ij->i", self.weights, spread))

    def cdf(self, cbr: ArrayLike) -> np.ndarray:
        """Probability of a CBR below `cbr`, which is one value or one for each place."""
        scores = (np.log(np.asarray(cbr, float)).reshape(-1, 1) - self.means) / self.sds
        return np.einsum("ij,ij->i", self.weights, ndtr(scores)).clip(0, 1)

    def density(self, log_cbr: np.ndarray) -> np.ndarray:
        """Of ln CBR, at one value for each place."""
        scores = (log_cbr[:, None] - self.means) / self.sds
        return np.einsum("ij,ij->i", self.weights / self.sds, np.exp(-(scores**2) / 2)) / np.sqrt(2 * np.pi)

    def quantile(self, level: float) -> np.ndarray:
        """The CBR that a share `level` of results would fall below."""
        if not len(self):
            return np.empty(0)
        # Most rows have one shape, so the first row's answer in standard units is a close start for the rest.
        mean, sd = self.log_mean, self.log_sd
        start = mean + sd * (self[:1]._log_quantile(level, mean[:1] + ndtri(level) * sd[:1]) - mean[0]) / sd[0]
        rows = [slice(first, first + _BLOCK) for first in range(0, len(self), _BLOCK)]
        blocks = [self[each]._log_quantile(level, start[each]) for each in rows]
        return np.exp(np.concatenate(blocks))

    def table(self, threshold: float) -> pd.DataFrame:
        """The quantile columns of every output."""
        columns = {name: self.quantile(level) for name, level in LEVELS.items()}
        return pd.DataFrame(columns | {"prob_low": self.cdf(threshold)})

    def _log_quantile(self, level: float, start: np.ndarray) -> np.ndarray:
        """Newton's method on the probit scale, where a mixture is nearly straight, kept inside a bracket."""
        target = ndtri(level)
        # With a row for each component, NumPy sums and compares along whole rows, which is several times faster.
        weights, means, sds = (np.ascontiguousarray(each.T) for each in (self.weights, self.means, self.sds))
        ends = means + target * sds
        low, high = ends.min(axis=0), ends.max(axis=0)
        at, value, places = start.clip(low, high), np.empty(len(self)), np.arange(len(self))
        for attempt in range(60):
            scores = (at - means) / sds
            probit = ndtri((weights * ndtr(scores)).sum(axis=0).clip(1e-15, 1 - 1e-15))
            slope = (weights / sds * np.exp((probit**2 - scores**2) / 2)).sum(axis=0)
            low, high = np.where(probit < target, at, low), np.where(probit < target, high, at)
            newton = at - (probit - target) / np.maximum(slope, 1e-12)
            inside = (newton >= low) & (newton <= high) & (attempt < 8)
            value[places] = better = np.where(inside, newton, (low + high) / 2)
            # Newton's error is about the square of its step.
            unsolved = np.flatnonzero(np.abs(better - at) > np.where(inside, 1e-3, 1e-6))
            if not len(unsolved):
                break
            state = places, better, low, high, weights, means, sds
            places, at, low, high, weights, means, sds = (each.take(unsolved, axis=-1) for each in state)
        return value


def quantile_loss(quantiles: ArrayLike, cbr: ArrayLike) -> np.ndarray:
    """Pinball loss of ln CBR for each result, averaged over `LEVELS`. `quantiles` has a column for each level."""
    levels = np.array(list(LEVELS.values()))
    error = np.log(np.asarray(cbr, float))[:, None] - np.log(np.asarray(quantiles, float))
    return np.maximum(levels * error, (levels - 1) * error).mean(axis=1)
