"""The posterior of the states and effects, as a Gauss–Markov random field.

Exponential correlation is Markov: x[t+1] = φ^min(ρ, 1) x[t] + √(ρ (1 − φ²)) e, with φ = exp(−gap / range), and ρ the
gap's roughness, so that calm ground does not drift back to the mean. The precision of all states is thus block
tridiagonal. It is factored by a banded Cholesky decomposition, and the covariances of neighbouring holes come from
Takahashi's recursion. Both take time linear in the number of holes.
Effects are integrated out by generalised least squares. See Rue and Held (2005), Gaussian Markov Random Fields, ch. 2.
"""

from functools import cached_property

import numpy as np
from scipy.linalg import lapack
from scipy.sparse import csr_array

from cbr_gis.corridor.observations import Observations
from cbr_gis.corridor.terms import FIXED, Terms

CLOSEST = 0.1
"""Metres. Holes at one position are taken to be this far apart."""
_ROWS = 20_000  # worked on together, to bound memory


class Posterior:
    """Given the hyperparameters. Arrays that end in a *factor* axis hold a mean, then a root of the effects' share of
    the covariance, so that the sum of products along that axis is a second moment.

    Parameters
    ----------
    scores : the hyperparameters, as `Terms.values` reads them.
    roughness : multiplies the variance of the change across each gap between nodes.
    """

    def __init__(self, seen: Observations, terms: Terms, scores: np.ndarray, roughness: np.ndarray | None = None):
        self.seen, self.terms, self.scores = seen, terms, scores
        self.values = terms.values(scores)
        self.gaps = np.diff(seen.nodes).clip(CLOSEST)
        self.roughness = np.ones(len(self.gaps)) if roughness is None else roughness
        linked = terms.states.range != FIXED
        ordinary = linked * np.exp(-self.gaps[:, None] / self.values[terms.states.range])
        self._decay = ordinary ** self.roughness.clip(max=1)[:, None]
        self._innovation = (1 - ordinary**2) * np.where(linked, self.roughness[:, None], 1)

        weight, states, columns = self._readings
        nodes, size = len(seen.nodes), states.shape[2]
        node = np.tile(seen.node, 2)
        weight, states, columns = weight.ravel(), states.reshape(-1, size), columns.reshape(len(node), -1)
        by_node = csr_array((weight, (node, np.arange(len(node)))), shape=(nodes, len(node)))
        band, projected = np.zeros((nodes, size, size + 1)), np.empty((nodes, size, columns.shape[1]))
        for state in range(size):
            band[:, state, : size - state] = by_node @ (states[:, state, None] * states[:, state:])
            projected[:, state] = by_node @ (states[:, state, None] * columns)
        band[0, :, 0] += 1
        band[1:, :, 0] += 1 / self._innovation
        band[:-1, :, 0] += self._decay**2 / self._innovation
        band[:-1, :, size] = -self._decay / self._innovation
        self._root = lapack.dpbtrf(band.reshape(-1, size + 1).T, lower=1, overwrite_ab=1)[0]
        self._half = lapack.dtbtrs(self._root, projected.reshape(nodes * size, -1), uplo="L")[0]

        products = (columns.T * weight) @ columns - self._half.T @ self._half
        precision = products[1:, 1:] + np.eye(len(products) - 1)
        root = np.linalg.cholesky(precision)
        mean, misfit = _bounded_minimum(precision, products[1:, 0], seen.results.shared_limits)
        self.effects = np.c_[mean, np.linalg.inv(root).T]
        """(effects, factor), in standard deviations."""
        log_determinant = (
            2 * np.log(self._root[0]).sum()
            + 2 * np.log(root.diagonal()).sum()
            + np.log(self._innovation).sum()
            - np.log(weight[weight > 0]).sum()
        )
        self.cost = float(log_determinant + products[0, 0] + misfit) / 2
        """The negative log marginal likelihood, less a constant."""

    def value(self, name: str) -> float:
        """A hyperparameter; zero if the job has no such term."""
        return float(self.values[self.terms.names.index(name)]) if name in self.terms.names else 0.0

    @property
    def nugget(self) -> float:
        """The variance that a new sample in a new hole has of its own."""
        own = [self.value(f"{part} {term}") for part in ("soil", "residual") for term in ("hole", "sample")]
        return float(np.dot(own, own)) + self.terms.repeatability**2

    @cached_property
    def nuggets(self) -> np.ndarray:
        """The same at each node, where it follows the soils and any bounds that were found there."""
        seen = self.seen
        return self.nugget + seen.node_mean(
            (seen.scatter - 1) * self.value("residual sample") ** 2 + seen.results.spread
        )

    @cached_property
    def means(self) -> np.ndarray:
        """(nodes, states, factor)."""
        smoothed = lapack.dtbtrs(self._root, self._half @ self._remainder, uplo="L", trans="T")[0]
        return smoothed.reshape(len(self.seen.nodes), -1, smoothed.shape[1])

    @cached_property
    def covariances(self) -> tuple[np.ndarray, np.ndarray]:
        """Given the effects: of each node's states, and between those and the next node's."""
        size = len(self.terms.states.sd)
        band, (row, column) = self._root.T.reshape(-1, size, size + 1), np.tril_indices(size)
        own, link = np.zeros((2, len(band), size, size))
        own[:, row, column] = band[:, column, row - column]
        link[:-1, row, column] = band[:-1, row, size + column - row]
        inverse = np.zeros_like(own)
        for state in range(size):  # forward substitution, at all nodes together
            rest = np.eye(size)[state] - np.einsum("tk,tkj->tj", own[:, state, :state], inverse[:, :state])
            inverse[:, state] = rest / own[:, state, state, None]
        upper = inverse.mT.copy()
        covariance, gain = upper @ inverse, -upper @ link
        _accumulate_backwards(covariance, gain)
        return covariance, gain[:-1] @ covariance[1:]

    def forget(self) -> None:
        """Drop what has been worked out, which on a network takes hundreds of megabytes. It can be worked out again."""
        for name in ("means", "covariances", "_readings", "_fitted"):
            vars(self).pop(name, None)

    def left_out(self) -> tuple[np.ndarray, np.ndarray]:
        """Mean and variance of each row's ln CBR, from everything but its own result."""
        weight, (mean, covariance) = self._readings[0][1], self._fitted
        value = self._readings[2][1, :, 0]
        variance = covariance[1, 1]
        kept = (1 - weight * variance).clip(1e-9)
        own, known = self._noise
        shift = known * np.nan_to_num(self.seen.soil)
        return shift + (mean[1] - weight * variance * value) / kept, variance / kept + own

    def gradient(self) -> np.ndarray:
        """Of `cost` in the scores, by Fisher's identity: the expected gradient of the joint log density.

        It is for gaps of ordinary roughness, since contacts are found after the search.
        """
        terms, (covariance, cross), means = self.terms, self.covariances, self.means
        square = np.einsum("tii->ti", covariance) + np.einsum("tif,tif->ti", means, means)
        lagged = np.einsum("tii->ti", cross) + np.einsum("tif,tif->ti", means[:-1], means[1:])
        decay, innovation = self._decay, self._innovation
        change = (square[1:] - 2 * decay * lagged + decay**2 * square[:-1]) / innovation
        by_decay = (decay * square[:-1] - lagged) / innovation - (1 - change) * decay / (1 - decay**2)
        by_range = (by_decay * decay * self.gaps[:, None]).sum(axis=0) / self.values[terms.states.range]
        slopes = np.zeros(len(self.values))
        np.add.at(slopes, terms.states.sd, 1 - square[0] + (1 - change).sum(axis=0))
        np.add.at(slopes, terms.states.range, by_range)
        np.add.at(slopes, terms.effects.sd, 1 - (self.effects**2).sum(axis=1))

        # For noise of precision P and errors e, the slope along a direction d is d'Pd − E(d'Pe)².
        (weight, _, columns), (mean, spread), known = self._readings, self._fitted, self._noise[1]
        errors = columns[:, :, 0] - mean
        directions = {
            "soil sample": np.array([np.ones(len(known)), 1 - known]),
            "residual sample": np.array([np.zeros(len(known)), np.sqrt(self.seen.scatter)]),
        }
        for name, direction in directions.items():
            if name in terms.names:
                along = weight * direction
                expected = (along * errors).sum(axis=0) ** 2 + np.einsum("ar,abr,br->r", along, spread, along)
                slope = np.sum(along * direction) - expected.sum()
                slopes[terms.names.index(name)] += slope * self.value(name) ** 2
        return slopes[:-1] * terms.priors[1]

    @cached_property
    def _noise(self) -> tuple[np.ndarray, np.ndarray]:
        """The variance of each row's own ln CBR given its soil reading, and the share of that reading in it."""
        soil, seen = self.value("soil sample") ** 2, self.seen
        known = np.nan_to_num(soil / (soil + seen.soil_noise + 1e-4))
        residual = self.terms.repeatability**2 + seen.scatter * self.value("residual sample") ** 2
        return soil * (1 - known) + residual, known

    @cached_property
    def _readings(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Two independent readings of each row: its soil value, and what its result adds to that.

        Gives their precisions; their loadings on the states; and their values, followed by loadings on the effects.
        """
        seen, (own, known) = self.seen, self._noise
        soil, result = np.nan_to_num(seen.soil), np.nan_to_num(seen.results.value)
        weight = np.array(
            [
                np.nan_to_num(1 / (self.value("soil sample") ** 2 + seen.soil_noise + 1e-4)),
                ~np.isnan(seen.results.value) / (own + seen.results.noise),
            ]
        )
        states, effects = (
            np.array([scaled * each.in_soil, scaled * (1 - each.in_soil * known[:, None])])
            for each in (self.terms.states, self.terms.effects)
            for scaled in [each.loadings * self.values[each.sd]]
        )
        return weight, states, np.concatenate([np.array([soil, result - known * soil])[:, :, None], effects], axis=2)

    @property
    def _remainder(self) -> np.ndarray:
        """From a reading's value and its loadings on the effects, to what the effects leave of it."""
        return np.vstack([np.eye(1, self.effects.shape[1]), -self.effects])

    @cached_property
    def _fitted(self) -> tuple[np.ndarray, np.ndarray]:
        """The mean (2, rows) and covariance (2, 2, rows) of what each row's two readings measure."""
        (_, states, columns), node = self._readings, self.seen.node
        mean, covariance = np.empty((2, len(node))), np.empty((len(node), 2, 2))
        for start in range(0, len(node), _ROWS):
            rows = slice(start, start + _ROWS)
            loadings = states[:, rows].transpose(1, 0, 2)
            factor = loadings @ self.means[node[rows]] + (columns[:, rows, 1:] @ self.effects).transpose(1, 0, 2)
            mean[:, rows], root = factor[:, :, 0].T, factor[:, :, 1:]
            covariance[rows] = loadings @ self.covariances[0][node[rows]] @ loadings.mT + root @ root.mT
        return mean, covariance.transpose(1, 2, 0)


def _accumulate_backwards(covariance: np.ndarray, gain: np.ndarray) -> None:
    """C[t] += G[t] C[t+1] G[t]ᵀ from the last node to the first, in place.

    By cyclic reduction: the even nodes obey a recursion of the same form, and each odd one then follows from the next.
    """
    if len(covariance) > 1:
        even, odd, skipping = gain[:-1:2], gain[1:-1:2], gain[::2].copy()
        covariance[:-1:2] += even @ covariance[1::2] @ even.mT.copy()
        skipping[: len(even)] = even @ gain[1::2]
        _accumulate_backwards(covariance[::2], skipping)
        covariance[1:-1:2] += odd @ covariance[2::2] @ odd.mT.copy()


def _bounded_minimum(precision: np.ndarray, target: np.ndarray, limits: np.ndarray) -> tuple[np.ndarray, float]:
    """The b that minimises b'Pb − 2 t'b with its last entries between two rows of `limits`, and that minimum."""
    lower, upper = np.c_[np.outer([-np.inf, np.inf], np.ones(len(target) - limits.shape[1])), limits]
    best, held = np.linalg.solve(precision, target), np.zeros(len(target), bool)
    while (outside := (best < lower) | (best > upper)).any():
        best, held = best.clip(lower, upper), held | outside
        best[~held] = np.linalg.solve(precision[~held][:, ~held], (target - precision[:, held] @ best[held])[~held])
    return best, float(best @ precision @ best - 2 * target @ best)
