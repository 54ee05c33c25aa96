"""Fill in the inputs that a row lacks from those that it has, and keep account of the variance that this leaves."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cbr_gis.soil.inputs import UNITS
from cbr_gis.soil.priors import SitePrior

_ITERATIONS = 20


@dataclass(frozen=True)
class Imputer:
    """A joint normal distribution of the inputs, standardised as (value − centre) ÷ scale."""

    names: list[str]
    centre: np.ndarray
    scale: np.ndarray
    covariance: np.ndarray

    @classmethod
    def fit(cls, inputs: pd.DataFrame, prior: SitePrior, prior_rows: float) -> "Imputer":
        """Fit to every input that any row has, whether or not that row has a CBR test."""
        inputs = inputs.dropna(axis=1, how="all").dropna(how="all")
        names = list(inputs.columns)
        scale = np.array([UNITS[name] for name in names])
        mean, covariance = fit_normal(inputs.to_numpy(float) / scale, prior.of_inputs(names)[1], prior_rows)
        return cls(names, mean * scale, scale, covariance)

    def fill(self, inputs: pd.DataFrame) -> np.ndarray:
        """Standardised inputs, each missing one at its expected value."""
        x = self._standardise(inputs)
        known, rows_of = _patterns(x)
        for rows, gain in zip(rows_of, _condition(self.covariance, known)[0], strict=True):
            x[rows] = np.nan_to_num(x[rows]) @ gain.T
        return x

    def variance(self, inputs: pd.DataFrame, slopes: np.ndarray) -> np.ndarray:
        """The variance that each row's missing inputs leave in a linear function of the standardised inputs."""
        known, rows_of = _patterns(self._standardise(inputs))
        variance = np.zeros(len(inputs))
        for rows, left in zip(rows_of, _condition(self.covariance, known)[1] @ slopes @ slopes, strict=True):
            variance[rows] = max(left, 0)
        return variance

    def _standardise(self, inputs: pd.DataFrame) -> np.ndarray:
        return (inputs.reindex(columns=self.names).to_numpy(float) - self.centre) / self.scale


def fit_normal(x: np.ndarray, prior_covariance: np.ndarray, prior_rows: float) -> tuple[np.ndarray, np.ndarray]:
    """The mean and covariance of rows with gaps, by expectation-maximisation under an inverse-Wishart prior."""
    if not x.size:
        return np.zeros(x.shape[1]), prior_covariance
    mean, covariance = np.nanmean(x, axis=0), prior_covariance
    # Rows with the same gaps enter only through their count, mean and scatter.
    known, rows_of = _patterns(x)
    groups = [np.nan_to_num(x[rows]) for rows in rows_of]
    counts, means = np.array([len(rows) for rows in groups]), np.array([rows.mean(axis=0) for rows in groups])
    scatters = np.array([(rows - centre).T @ (rows - centre) for rows, centre in zip(groups, means, strict=True)])
    for _ in range(_ITERATIONS):
        gains, left = _condition(covariance, known)
        shifts = np.einsum("pij,pj->pi", gains, means - mean)
        step = counts @ shifts / len(x)
        products = (gains @ scatters @ gains.transpose(0, 2, 1)).sum(axis=0) + np.tensordot(counts, left, 1)
        products += (shifts - step).T * counts @ (shifts - step)
        mean, covariance = mean + step, (products + prior_rows * prior_covariance) / (len(x) + prior_rows)
    return mean, covariance


def _patterns(x: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
    """Each pattern of known inputs, and the rows that share it."""
    known = ~np.isnan(x)
    _, first, pattern = np.unique(known @ (1 << np.arange(x.shape[1])), return_index=True, return_inverse=True)
    return known[first], np.split(np.argsort(pattern, kind="stable"), np.cumsum(np.bincount(pattern)))[:-1]


def _condition(covariance: np.ndarray, known: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each pattern, the gain G = Σ·ₖ Σₖₖ⁻¹ from known inputs to all inputs, and the covariance left, Σ − G Σ."""
    blocks = np.where(known[:, :, None] & known[:, None, :], covariance, np.eye(len(covariance)))
    gains = np.linalg.solve(blocks, known[:, :, None] * covariance).transpose(0, 2, 1)
    return gains, covariance - gains @ covariance
