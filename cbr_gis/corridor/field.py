"""Soil value and residual as Gaussian processes along the road, solved in linear time.

Each is a short-range part, a long-range part, a part for the hole and a part for the sample. Exponential correlation
is Markov, so the precision of all holes together is a narrow band, and ground between two holes depends on them alone.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import cho_solve, lapack

from cbr_gis.corridor.observations import Observations

# The states of a hole: short and long soil value, short and long residual, then its own soil value and residual.
_STATES, _LINKED = 6, 4
_PART = np.array([0, 0, 1, 1, 0, 1])
_RANGE = np.array([0, 1, 0, 1])
_ROW, _COLUMN = np.tril_indices(_STATES)
_CLOSEST = 0.1


@dataclass(frozen=True)
class Variation:
    """How the ground varies. `spatial` is (soil value or residual, short or long) and `nugget` is for each part."""

    spatial: np.ndarray
    nugget: np.ndarray
    ranges: np.ndarray
    hole_share: float
    """The share of the nugget that the samples of one hole have in common."""

    @property
    def sills(self) -> np.ndarray:
        """The variance of ln CBR at the short and at the long range."""
        return (self.spatial**2).sum(axis=0)


@dataclass(frozen=True)
class Between:
    """Places between holes. Arrays of two columns are for the short and the long range."""

    gap: np.ndarray
    """The node before each place."""
    weights: np.ndarray
    """(places, 4): on the node before, then on the node after."""
    behind: np.ndarray
    ahead: np.ndarray
    """The share of variance that the node before, and the node after, leave unexplained."""
    across: np.ndarray

    @property
    def bridge(self) -> np.ndarray:
        """The share of variance that both nodes together leave unexplained."""
        return self.behind * self.ahead / self.across


class Field:
    """The posterior of the states. `roughness` multiplies the variance of the change across each gap between holes."""

    def __init__(self, seen: Observations, variation: Variation, roughness: np.ndarray | None = None) -> None:
        self.seen, self.variation = seen, variation
        gaps = np.diff(seen.nodes).clip(_CLOSEST)[:, None] / variation.ranges
        self.decay, self.change = np.exp(-gaps), -np.expm1(-2 * gaps)
        self.roughness = np.ones(len(gaps)) if roughness is None else roughness

        weight, loads, columns = self._readings()
        nodes, hole = len(seen.nodes), np.tile(seen.hole, 2)
        sds = self._state_sds()

        def by_hole(values: np.ndarray) -> np.ndarray:
            return np.bincount(hole, values, nodes)

        weighted = loads * weight
        information = np.stack([by_hole(weighted[a] * loads[b]) for a, b in ((0, 0), (0, 1), (1, 1))], axis=1)
        band = np.zeros((nodes, _STATES, _STATES + 1))
        band[:, _COLUMN, _ROW - _COLUMN] = information[:, _PART[_ROW] + _PART[_COLUMN]] * sds[:, _ROW] * sds[:, _COLUMN]
        stiffness, decay = 1 / (self.change * self.roughness[:, None])[:, _RANGE], self.decay[:, _RANGE]
        band[0, :_LINKED, 0] += 1
        band[1:, :_LINKED, 0] += stiffness
        band[:-1, :_LINKED, 0] += stiffness * decay**2
        band[:-1, :_LINKED, _STATES] = -stiffness * decay
        band[:, _LINKED:, 0] += 1
        self._root = lapack.dpbtrf(band.reshape(-1, _STATES + 1).T, lower=1, overwrite_ab=1)[0]

        pulls = np.array([[by_hole(part * column) for part in weighted] for column in columns])
        pulls = pulls.transpose(0, 2, 1)[:, :, _PART] * sds
        self._half = lapack.dtbtrs(self._root, pulls.reshape(len(columns), -1).T, uplo="L")[0]
        # Job-wide unknowns are integrated out by generalised least squares.
        products = (columns * weight) @ columns.T - self._half.T @ self._half
        self._effects_root = np.linalg.cholesky(products[1:, 1:] + np.eye(len(columns) - 1))
        self.effects = cho_solve((self._effects_root, True), products[1:, 0], check_finite=False)
        log_determinant = (
            2 * np.log(self._root[0]).sum()
            + 2 * np.log(self._effects_root.diagonal()).sum()
            - np.log(stiffness).sum()
            - np.log(weight[weight > 0]).sum()
        )
        self.cost = (log_determinant + products[0, 0] - products[0, 1:] @ self.effects) / 2
        """The negative log likelihood, less a constant."""

    def between(self, places: np.ndarray) -> Between:
        """How each place hangs on the holes on either side of it."""
        nodes = self.seen.nodes
        gap = np.searchsorted(nodes, places, side="right") - 1
        back = np.exp(-(places - nodes[gap]).clip(_CLOSEST)[:, None] / self.variation.ranges)
        on = np.exp(-(nodes[gap + 1] - places).clip(_CLOSEST)[:, None] / self.variation.ranges)
        behind, ahead, across = 1 - back**2, 1 - on**2, 1 - (back * on) ** 2
        return Between(gap, np.c_[back * ahead / across, on * behind / across], behind, ahead, across)

    def moments(self, at: Between, trend: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Mean of ln CBR at each place, and the variance that comes from doubt about the holes and the means."""
        columns = np.einsum("pk,pkc->pc", at.weights, self._pairs[at.gap])
        left = -columns[:, 1:]
        ground = self.seen.ground_effects(trend)
        left[:, : ground.shape[1]] += ground
        variance = self.hole_variance(at) + ((left @ np.linalg.inv(self._effects_root).T) ** 2).sum(axis=1)
        return self.seen.level + columns[:, 0] + left @ self.effects, variance

    def hole_variance(self, at: Between) -> np.ndarray:
        """The variance at each place that comes from doubt about the holes on either side."""
        return np.einsum("pk,pk->p", np.einsum("pjk,pk->pj", self._pair_covariance[at.gap], at.weights), at.weights)

    def changes(self) -> tuple[np.ndarray, np.ndarray]:
        """Mean and variance of the part of ln CBR that is new across each gap."""
        new = np.c_[-self.decay, np.ones_like(self.decay)]
        mean = np.einsum("gk,gk->g", new, self._pairs @ np.r_[1, -self.effects])
        return mean, np.einsum("gj,gjk,gk->g", new, self._pair_covariance, new)

    def covariance(self, places: np.ndarray, sds: np.ndarray) -> np.ndarray:
        """Covariance between sorted places that lie close together, less the nugget and the job-wide unknowns.

        `sds` has a row like `variation.spatial` for each place, with zeros for a part that is not wanted there.
        """
        at, (covariance, gain) = self.between(places), self._chain
        first, size = at.gap[0], at.gap[-1] - at.gap[0] + 2
        weights = np.zeros((len(places), size, _LINKED))
        for side in (0, 1):
            weights[np.arange(len(places)), at.gap - first + side] = (
                sds * at.weights[:, None, 2 * side : 2 * side + 2]
            ).reshape(-1, _LINKED)
        # Each node is its gain times the next, plus something new: carry the weights forward through that.
        carried, total = np.zeros((len(places), _LINKED)), np.zeros((len(places), len(places)))
        for step, node in enumerate(range(first, first + size)):
            here = weights[:, step]
            total += (carried + here / 2) @ covariance[node] @ here.T
            carried = (carried + here) @ gain[node]
        shared = np.einsum("ipr,jpr->ijr", sds, sds) * at.behind[:, None] * (at.ahead / at.across)
        bridge = (shared * np.exp(-np.abs(places[:, None] - places)[:, :, None] / self.variation.ranges)).sum(axis=2)
        bridge = np.triu(bridge * (at.gap[:, None] == at.gap) * self.roughness[at.gap])
        return total + total.T + bridge + np.triu(bridge, 1).T

    def simulate_nodes(self, draws: int, random: np.random.Generator) -> np.ndarray:
        """(nodes, short or long, draws): joint errors of ln CBR at the holes."""
        noise = random.standard_normal((draws, self._root.shape[1])).T
        states = lapack.dtbtrs(self._root, noise, uplo="L", trans="T", overwrite_b=1)[0]
        return self._totals @ states.reshape(-1, _STATES, draws)[:, :_LINKED]

    def _readings(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Two independent readings from each sample: its soil value, and what its result adds to that.

        Gives their precisions; their loads on soil value and residual; and their values above the job-wide unknowns.
        """
        seen, results = self.seen, self.seen.results
        own = self.variation.nugget**2 * (1 - self.variation.hole_share)
        soil_weight = np.where(np.isnan(seen.soil), 0, 1 / (own[0] + seen.soil_noise))
        known = own[0] * soil_weight
        result_weight = ~np.isnan(results.value) / (own[0] * (1 - known) + own[1] + results.noise + seen.unusual)
        soil = np.vstack([np.nan_to_num(seen.soil), seen.effects[0].T])
        result = np.vstack([np.nan_to_num(results.value), seen.effects[1].T]) - known * soil
        ones = np.ones(len(known))
        loads = np.array([np.concatenate([ones, 1 - known]), np.concatenate([0 * ones, ones])])
        return np.concatenate([soil_weight, result_weight]), loads, np.hstack([soil, result])

    def _state_sds(self) -> np.ndarray:
        """States are standard normals; these scale them. A hole to one side differs as one that far along would."""
        variation = self.variation
        aside = -np.expm1(-self.seen.node_offset[:, None] / variation.ranges) @ variation.spatial.T**2
        own = np.sqrt(variation.hole_share * variation.nugget**2 + aside)
        return np.hstack([np.broadcast_to(variation.spatial.ravel(), (len(own), _LINKED)), own])

    @cached_property
    def _totals(self) -> np.ndarray:
        """From the linked states to ln CBR at the short and the long range."""
        return np.hstack([np.diag(part) for part in self.variation.spatial])

    @cached_property
    def _pairs(self) -> np.ndarray:
        """(gaps, 4, columns): the smoothed data and job-wide unknowns at both ends of each gap."""
        states = lapack.dtbtrs(self._root, self._half, uplo="L", trans="T")[0]
        totals = self._totals @ states.reshape(-1, _STATES, states.shape[1])[:, :_LINKED]
        return np.concatenate([totals[:-1], totals[1:]], axis=1)

    @cached_property
    def _chain(self) -> tuple[np.ndarray, np.ndarray]:
        """The covariance of each node's linked states, and the gain by which they follow the next node's."""
        band = self._root.T.reshape(-1, _STATES, _STATES + 1)
        own, link = np.zeros((2, len(band), _STATES, _STATES))
        own[:, _ROW, _COLUMN] = band[:, _COLUMN, _ROW - _COLUMN]
        link[:-1, _COLUMN, _ROW] = band[:-1, _ROW, _STATES + _COLUMN - _ROW]
        inverse = np.linalg.inv(own).mT[:, :_LINKED]
        covariance, gain = inverse @ inverse.mT, -inverse @ link.mT[:, :, :_LINKED]
        # The backward recursion, by doubling: a few passes over all nodes instead of one step for each.
        reach, span = gain.copy(), 1
        while span < len(band) and np.abs(reach).max() > 1e-6:
            covariance[:-span] += reach[:-span] @ covariance[span:] @ reach[:-span].mT
            reach[:-span] = reach[:-span] @ reach[span:]
            span *= 2
        return covariance, gain

    @cached_property
    def _pair_covariance(self) -> np.ndarray:
        covariance, gain = self._chain
        own = self._totals @ covariance @ self._totals.T
        cross = self._totals @ gain[:-1] @ covariance[1:] @ self._totals.T
        return np.block([[own[:-1], cross], [cross.mT, own[1:]]])
