"""From the posterior at the holes to any position between them.

The *outputs* are the short- and long-range common ground, then the departure of each level of each factor. Each is
Markov, so between two holes it depends on those two alone, and is an Ornstein–Uhlenbeck bridge.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cbr_gis.corridor.posterior import CLOSEST, Posterior


@dataclass(frozen=True)
class Moments:
    """The outputs at some positions. Covariances are (positions, outputs, outputs)."""

    gap: np.ndarray
    """The node before each position."""
    mean: np.ndarray
    holes: np.ndarray
    """The covariance that comes from what is not known at the holes on either side."""
    bridge: np.ndarray
    """That of the ground between them, in a gap of ordinary roughness."""
    effects: np.ndarray
    """That which comes from the job-wide effects."""


class Kriging:
    """The posterior of the outputs."""

    def __init__(self, posterior: Posterior) -> None:
        self.posterior, terms = posterior, posterior.terms
        self.ranges = posterior.values[terms.output_range]
        self._states = terms.states.outputs * posterior.values[terms.states.sd]
        self.sills = self._states @ self._states.T
        """The covariance of the outputs before the data."""
        self.means = self._states @ posterior.means
        self.own, self.cross = (self._states @ each @ self._states.T for each in posterior.covariances)
        posterior.forget()

    def at(self, positions: np.ndarray, trend: np.ndarray) -> Moments:
        """`trend` has the covariates of each position."""
        nodes = self.posterior.seen.nodes
        gap = np.searchsorted(nodes, positions, side="right") - 1
        back = np.exp(-(positions - nodes[gap]).clip(CLOSEST)[:, None] / self.ranges)
        on = np.exp(-(nodes[gap + 1] - positions).clip(CLOSEST)[:, None] / self.ranges)
        behind, ahead, across = 1 - back**2, 1 - on**2, 1 - (back * on) ** 2
        first, second = (back * ahead / across)[:, :, None], (on * behind / across)[:, :, None]

        factor = first * self.means[gap] + second * self.means[gap + 1] + self._effects
        factor[:, 1] += trend @ self.posterior.effects[: trend.shape[1]]
        cross = first * self.cross[gap] * second.mT
        holes = first * self.own[gap] * first.mT + second * self.own[gap + 1] * second.mT + cross + cross.mT
        root = factor[:, :, 1:]
        return Moments(gap, factor[:, :, 0], holes, (behind * ahead / across)[:, :, None] * self.sills, root @ root.mT)

    def changes(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Of what is new across each gap, in the common ground and each level: prior variance, mean and variance."""
        ordinary = np.exp(-self.posterior.gaps[:, None] / self.ranges)
        decay = (ordinary ** self.posterior.roughness.clip(max=1)[:, None])[:, :, None]
        factor = self.means[1:] - decay * self.means[:-1]
        cross = decay * self.cross
        covariance = self.own[1:] + decay * self.own[:-1] * decay.mT - cross - cross.mT
        covariance += factor[:, :, 1:] @ factor[:, :, 1:].mT
        joined = self.joined
        usual = (1 - ordinary**2) * self.sills.diagonal() @ joined.T
        return usual, factor[:, :, 0] @ joined.T, np.einsum("gii->gi", joined @ covariance @ joined.T)

    @cached_property
    def joined(self) -> np.ndarray:
        """Adds the first two outputs into one, the common ground, and keeps the others."""
        joined = np.eye(len(self.ranges))[1:]
        joined[0, 0] = 1
        return joined

    @cached_property
    def _effects(self) -> np.ndarray:
        effects = self.posterior.terms.effects
        return effects.outputs * self.posterior.values[effects.sd] @ self.posterior.effects
