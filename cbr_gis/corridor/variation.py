"""Fit how the ground varies along the road, by likelihood under weak priors."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import hadamard
from scipy.optimize import minimize
from scipy.special import expit

from cbr_gis.corridor.field import Field, Variation
from cbr_gis.corridor.observations import Observations

# Before the data: shares of variance at the short range, at the long range and in the nugget.
_SOIL_SHARES = (0.3, 0.3, 0.3)
_RESIDUAL_SHARES = (0.1, 0.12, 0.7)
_RANGES = (200.0, 2500.0)
# Log spreads of those six standard deviations, the two ranges and the odds of the hole's share of the nugget.
_SPREADS = np.array([0.8, 0.7, 0.7, 0.7, 0.7, 0.5, 0.7, 0.7, 1.0])
_LEAST_NUGGET = 0.1
_LEAST_SOIL_SD = 0.15

_HOLES, _BLOCKS = 1000, 8  # the fit reads no more holes than this, taken in blocks from all along the road


@dataclass(frozen=True)
class VariationFit:
    """The most probable variation, and the doubt about it. `scores` are standard normals before the data."""

    seen: Observations
    scores: np.ndarray
    doubt: np.ndarray
    """A square root of the covariance of `scores`."""

    @property
    def best(self) -> Variation:
        """The most probable variation."""
        return _variation(self.seen, self.scores)

    def alternatives(self) -> list[Variation]:
        """Equally weighted variations whose scores have the posterior's mean and covariance."""
        size = len(self.scores)
        return [_variation(self.seen, self.scores + self.doubt @ signs) for signs in hadamard(16)[:, 1 : size + 1]]

    def refit(self, seen: Observations) -> "VariationFit":
        """The fit to other observations of the same road. Starting from this one, it takes a few steps."""
        return VariationFit(seen, _search(_cost(seen), self.scores, self.doubt, steps=3), self.doubt)


def fit_variation(seen: Observations) -> VariationFit:
    """Find the most probable variation, and Laplace's approximation around it."""
    cost, size = _cost(seen), len(_SPREADS)
    start = np.zeros(size)
    scores = _search(cost, start, _doubt(cost, start), steps=25)
    return VariationFit(seen, scores, _doubt(cost, scores))


def sample_of_holes(seen: Observations) -> np.ndarray:
    """Which rows to read where a few thousand holes tell as much as all. Scarce CBR results are all kept."""
    holes = seen.hole.max(initial=0)
    if holes <= _HOLES:
        return np.ones(len(seen.place), bool)
    tested = seen.results.direct
    return (seen.hole % (holes / _BLOCKS) < _HOLES / _BLOCKS) | (tested & (tested.sum() <= _HOLES / 2))


def _variation(seen: Observations, scores: np.ndarray) -> Variation:
    soil_sd = max(seen.soil_sd, _LEAST_SOIL_SD) if seen.soil_sd else 1e-3
    sds = np.sqrt([_SOIL_SHARES, _RESIDUAL_SHARES]) * [[soil_sd], [seen.residual_sd]]
    shifts = scores.clip(-6, 6) * _SPREADS
    sds = sds * np.exp(shifts[:6]).reshape(2, 3)
    nugget = np.hypot(sds[:, 2], [0.01, _LEAST_NUGGET])
    return Variation(sds[:, :2], nugget, _RANGES * np.exp(shifts[6:8]), float(0.9 * expit(shifts[8])))


def _cost(seen: Observations) -> Callable[[np.ndarray], float]:
    sample = seen[sample_of_holes(seen)]
    return lambda scores: Field(sample, _variation(seen, scores)).cost + scores @ scores / 2


def _search(cost: Callable[[np.ndarray], float], start: np.ndarray, axes: np.ndarray, steps: int) -> np.ndarray:
    """Along `axes` the cost is nearly a round bowl, so the search is short and a small slope means it is done."""
    options = {"gtol": 0.25, "maxiter": steps, "eps": 1e-4}
    found = minimize(lambda step: cost(start + axes @ step), 0 * start, method="BFGS", options=options)
    return start + axes @ found.x


def _doubt(cost: Callable[[np.ndarray], float], scores: np.ndarray, step: float = 0.15) -> np.ndarray:
    """From the curvature of the cost, by finite differences. No direction is left wider than the prior."""
    moves, middle = step * np.eye(len(scores)), cost(scores)
    up, down = (np.array([cost(scores + sign * move) for move in moves]) for sign in (1, -1))
    curvature = np.diag(up + down - 2 * middle)
    for i, j in zip(*np.tril_indices(len(scores), -1), strict=True):
        curvature[i, j] = cost(scores + moves[i] + moves[j]) - up[i] - up[j] + middle
    values, vectors = np.linalg.eigh(curvature / step**2, UPLO="L")
    return vectors / np.sqrt(np.abs(values).clip(1))
