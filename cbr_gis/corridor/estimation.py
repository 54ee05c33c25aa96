"""Estimate the hyperparameters: the mode of their posterior, with outlying results given less weight."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.optimize import minimize

from cbr_gis.corridor.observations import Observations
from cbr_gis.corridor.posterior import Posterior
from cbr_gis.corridor.priors import CorridorPriors
from cbr_gis.corridor.terms import Terms

_ROWS, _BLOCKS = 1200, 8  # the search reads about this many rows at most, in blocks from all along the road
_NEIGHBOURS = 21  # rows
_FACTOR_START = 1.6  # a search that starts from like layers can stay there, so it starts from unlike ones
_LIMIT = 6.0


@dataclass(frozen=True)
class Estimate:
    """Hyperparameters as scores, which are standard normals before the data, and their approximate covariance."""

    scores: np.ndarray
    covariance: np.ndarray

    def refit(self, seen: Observations, priors: CorridorPriors) -> Posterior:
        """The posterior for other observations of the same job, after one Newton step from this estimate."""
        terms = Terms.of(seen, priors)
        near = _robust(Posterior(seen, terms, self.scores), priors)
        step = -self.covariance @ (near.gradient() + self.scores)
        return _robust(Posterior(seen, terms, self.scores + step / max(1, np.abs(step).max())), priors)


def estimate(seen: Observations, priors: CorridorPriors, near: Posterior | None = None) -> tuple[Estimate, Posterior]:
    """Fit the hyperparameters, and give the posterior that goes with them. The search starts `near` another."""
    terms, sample = Terms.of(seen, priors), seen[sample_of_holes(seen) | _sharpest_contrasts(seen, priors)]
    names = {f"{part} {factor.name}" for part in ("soil", "residual") for factor in seen.places.factors}
    earlier = dict(zip(near.terms.names, near.scores, strict=True)) if near else {}
    start = np.array([earlier.get(name, _FACTOR_START * (name.removesuffix(" mean") in names)) for name in terms.names])
    sample_terms = Terms.of(sample, priors)
    found = _search(sample, sample_terms, Estimate(start, np.eye(len(start)) / np.sqrt(len(sample) + 1)))
    robust = _robust(Posterior(sample, sample_terms, found.scores), priors).seen
    if robust is not sample:
        found = _search(robust, sample_terms, found)
    return found, _robust(Posterior(seen, terms, found.scores), priors)


def _search(seen: Observations, terms: Terms, start: Estimate) -> Estimate:
    def cost(scores: np.ndarray) -> tuple[float, np.ndarray]:
        posterior = Posterior(seen, terms, scores.clip(-_LIMIT, _LIMIT))
        return posterior.cost + scores @ scores / 2, posterior.gradient() * (np.abs(scores) < _LIMIT) + scores

    options = {"gtol": 0.1, "maxiter": 50, "hess_inv0": start.covariance}
    found = minimize(cost, start.scores, jac=True, method="BFGS", options=options)
    return Estimate(found.x.clip(-_LIMIT, _LIMIT), (found.hess_inv + found.hess_inv.T) / 2)


def _robust(posterior: Posterior, priors: CorridorPriors) -> Posterior:
    """Give the errors a heavy tail: the further a result lies beyond what the rest predict, the less it counts.

    It then has next to no say in distant ground. A weak one still sets the design around its own hole.
    """
    seen, (mean, variance) = posterior.seen, posterior.left_out()
    variance = variance + seen.results.noise
    beyond = np.nan_to_num(seen.results.value - mean) ** 2 / (priors.outlier**2 * variance)
    # Unsquared, each outlier would stay at the limit, and one in ten would widen the band by half.
    excess = variance * (beyond**2 - 1).clip(0)
    if not excess.any():
        return posterior
    results = replace(seen.results, noise=seen.results.noise + excess)
    return Posterior(replace(seen, results=results), posterior.terms, posterior.scores)


def sample_of_holes(seen: Observations) -> np.ndarray:
    """Which rows to read where some of the holes tell as much as all. Scarce CBR results are all kept."""
    holes, tested = seen.node.max(initial=0), seen.results.direct
    in_blocks = seen.node / holes * _BLOCKS % 1 < _ROWS / len(seen)
    return in_blocks | (tested & (tested.sum() <= _ROWS / 4))


def _sharpest_contrasts(seen: Observations, priors: CorridorPriors) -> np.ndarray:
    """The rows around those far weaker than their neighbours. Blocks could miss a short soft layer or weak side."""
    if not seen.places.factors or len(seen) <= _ROWS:
        return np.zeros(len(seen), bool)
    value = pd.Series(np.where(np.isnan(seen.results.value), seen.soil, seen.results.value))
    below = value.rolling(_NEIGHBOURS, center=True, min_periods=1).quantile(0.75) - value
    stands_out = below[below > max(np.log(priors.soft_layer), 4 * below.abs().quantile(0.75))]
    chosen = np.isin(np.arange(len(seen)), stands_out.nlargest(_ROWS // 2 // _NEIGHBOURS).index)
    return np.convolve(chosen, np.ones(_NEIGHBOURS), "same") > 0
