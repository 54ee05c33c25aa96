"""How far a test lies from its fitted value, learned from the errors of held-out holes.

    variance = least² + exp(2 c·θ) + κ × missing + the variance of the fitted value

`c` holds a one and the row's covariates (see `predictor.noise_covariates`), and `missing` is the variance that its
missing inputs leave. The error is Student's t with that variance, and a skew that is fitted last.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.optimize import minimize, minimize_scalar
from scipy.special import betaln, ndtri, roots_genlaguerre, stdtr, stdtrit

from cbr_gis.soil.priors import NoisePrior
from cbr_gis.stats.distribution import CbrDistribution

_quadrature = cache(roots_genlaguerre)


@dataclass(frozen=True)
class Noise:
    """`sd` holds at the `centre` of the covariates, which are not followed outside `low` to `high`."""

    least: float
    sd: float
    slopes: np.ndarray
    centre: np.ndarray
    low: np.ndarray
    high: np.ndarray
    missing_factor: float

    @classmethod
    def fit(
        cls,
        error: np.ndarray,
        bound: np.ndarray,
        fitted_variance: np.ndarray,
        missing: np.ndarray,
        covariates: np.ndarray,
        prior: NoisePrior,
    ) -> "Noise":
        """The most probable parameters, given held-out errors. Those of censored results have a `bound` of ±1."""
        slopes = np.array([0, *prior.follows_own])
        if not len(error):
            return cls(prior.least, prior.sd, slopes, np.zeros(3), np.full(3, -2.0), np.full(3, 2.0), 1.0)
        centre = covariates.mean(axis=0)
        design = np.c_[np.ones(len(error)), covariates - centre]
        mean = np.r_[np.log(prior.sd), slopes, 0]
        sd = np.r_[1, prior.material_sd, [prior.follows_own_sd] * 2, prior.missing_log_sd]

        def cost(scores: np.ndarray) -> tuple[float, np.ndarray]:
            theta = mean + sd * scores
            own, unexplained = np.exp(2 * design @ theta[:-1]), np.exp(theta[-1]) * missing
            total = prior.least**2 + own + unexplained + fitted_variance
            misfit, by_log_variance = student_misfit(error, bound, total, prior.degrees_of_freedom)
            gradient = sd * np.r_[2 * (by_log_variance * own / total) @ design, by_log_variance @ (unexplained / total)]
            # The prior on the first is inverse-gamma: as if `prior.tests` more errors, each of `prior.sd`, were seen.
            ratio = np.exp(-2 * scores[0])
            penalty = prior.tests * (scores[0] + ratio / 2) + scores[1:] @ scores[1:] / 2
            return misfit.sum() + penalty, gradient + np.r_[prior.tests * (1 - ratio), scores[1:]]

        bounds = [(-5, 5)] * len(mean)
        best = minimize(cost, 0 * mean, jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-10})
        theta = mean + sd * best.x
        # sd is itself an estimate, so it is widened as Student would.
        widening = stdtrit(len(error) + prior.tests + 1, 0.95) / ndtri(0.95)
        low, high = covariates.min(axis=0), covariates.max(axis=0)
        return cls(
            prior.least, float(np.exp(theta[0]) * widening), theta[1:-1], centre, low, high, float(np.exp(theta[-1]))
        )

    def variance(self, covariates: np.ndarray) -> np.ndarray:
        """The variance of a test about the true value for its inputs, none of them missing."""
        log_ratio = (covariates.clip(self.low, self.high) - self.centre) @ self.slopes
        return self.least**2 + self.sd**2 * np.exp(2 * log_ratio)


def student_misfit(
    error: np.ndarray, bound: np.ndarray, variance: np.ndarray, dof: float
) -> tuple[np.ndarray, np.ndarray]:
    """The negative log likelihood of each error under Student's t, and its derivative in ln variance."""
    z = error / np.sqrt(variance * (dof - 2) / dof)
    log_density = -(dof + 1) / 2 * np.log1p(z**2 / dof) - betaln(0.5, dof / 2) - np.log(dof) / 2
    misfit, slope = np.log(variance) / 2 - log_density, (1 - (dof + 1) * z**2 / (dof + z**2)) / 2
    censored = bound != 0
    inside = -(bound * z)[censored]
    chance = stdtr(dof, inside)
    misfit[censored], slope[censored] = -np.log(chance), inside * np.exp(log_density[censored]) / chance / 2
    return misfit, slope


def student_mixture(mean: np.ndarray, sd: np.ndarray, dof: float, skew: float = 0.0) -> CbrDistribution:
    """Student's t as three normals, by Gauss–Laguerre quadrature over the gamma distribution of its precision.

    Each normal is moved by `skew` times its variance beyond the middle one's, which lengthens one tail.
    """
    precisions, weights = _quadrature(3, dof / 2 - 2)
    weights = weights * precisions / (weights @ precisions)
    ratios = np.sqrt((dof / 2 - 1) / precisions)
    shifts = skew * (ratios**2 - ratios[1] ** 2)
    return CbrDistribution(np.tile(weights, (len(mean), 1)), mean[:, None] + sd[:, None] * shifts, sd[:, None] * ratios)


def fit_skew(scores: np.ndarray, prior: NoisePrior) -> float:
    """The most probable skew of `student_mixture`, given standardised held-out errors."""

    def cost(skew: float) -> float:
        unit = student_mixture(np.zeros(1), np.ones(1), prior.degrees_of_freedom, skew)
        density = unit.density(scores)
        return (skew / prior.skew_sd) ** 2 / 2 - np.log(density + 4e-5).sum()  # no one wild result sets it

    return float(minimize_scalar(cost, bounds=(-1, 1), options={"xatol": 1e-7}).x)
