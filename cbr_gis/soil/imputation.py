"""Fill in the inputs that a row lacks from those that it has, and keep account of the doubt this leaves."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cbr_gis.soil.inputs import LEAST_SPREAD

_PRIOR_ROWS = 3.0  # inputs count as unrelated until more rows than this show otherwise
_ITERATIONS = 25


@dataclass(frozen=True)
class Imputer:
    """A joint normal distribution of the standardised inputs."""

    names: list[str]
    centre: np.ndarray
    scale: np.ndarray
    covariance: np.ndarray

    @classmethod
    def fit(cls, inputs: pd.DataFrame) -> "Imputer":
        """Expectation-maximisation over all rows, whether or not they have a CBR test."""
        inputs = inputs.loc[:, inputs.count() >= 2].dropna(how="all")
        names = list(inputs.columns)
        scale = np.maximum(inputs.std().to_numpy(float), [LEAST_SPREAD[name] for name in names])
        start = inputs.mean().to_numpy(float)
        x = (inputs.to_numpy(float) - start) / scale
        mean, covariance = np.zeros(len(names)), np.eye(len(names))
        groups = [(known, x[rows][:, known]) for rows, known in _patterns(x)]
        moments = [(known, len(seen), seen.mean(axis=0), _scatter(seen)) for known, seen in groups]
        for _ in range(_ITERATIONS if len(x) else 0):
            total, products = np.zeros(len(names)), _PRIOR_ROWS * np.eye(len(names))
            for known, rows, seen_mean, scatter in moments:
                gain, doubt = _condition(covariance, known)
                shift = gain @ (seen_mean - mean[known])
                total += rows * shift
                products += gain @ scatter @ gain.T + rows * (doubt + np.outer(shift, shift))
            step = total / len(x)
            mean, covariance = mean + step, (products - len(x) * np.outer(step, step)) / (len(x) + _PRIOR_ROWS)
        return cls(names, start + scale * mean, scale, covariance)

    def fill(self, inputs: pd.DataFrame) -> np.ndarray:
        """Standardised inputs, each missing one at its expected value."""
        x = self._standardise(inputs)
        for rows, known in _patterns(x):
            x[rows] = x[rows][:, known] @ _condition(self.covariance, known)[0].T
        return x

    def doubt(self, inputs: pd.DataFrame, slopes: np.ndarray) -> np.ndarray:
        """The variance that each row's missing inputs leave in a linear function of the standardised inputs."""
        variance = np.zeros(len(inputs))
        for rows, known in _patterns(self._standardise(inputs)):
            variance[rows] = slopes @ _condition(self.covariance, known)[1] @ slopes
        return variance.clip(0)

    def _standardise(self, inputs: pd.DataFrame) -> np.ndarray:
        return (inputs.reindex(columns=self.names).to_numpy(float) - self.centre) / self.scale


def _patterns(x: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The rows that share each pattern of known inputs, and that pattern."""
    known = ~np.isnan(x)
    codes = known @ (1 << np.arange(x.shape[1]))
    for code in np.unique(codes):
        rows = np.flatnonzero(codes == code)
        yield rows, known[rows[0]]


def _scatter(x: np.ndarray) -> np.ndarray:
    centred = x - x.mean(axis=0)
    return centred.T @ centred


def _condition(covariance: np.ndarray, known: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The map from known inputs to all inputs, and the covariance that is left."""
    gain = np.linalg.solve(covariance[np.ix_(known, known)], covariance[known]).T
    return gain, covariance - gain @ covariance[known]
