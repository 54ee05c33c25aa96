"""The corridor model: the distribution of what a new CBR test would give at any place."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack
from scipy.sparse import csr_array

from cbr_gis.corridor.contacts import Contacts, find_contacts
from cbr_gis.corridor.field import Field
from cbr_gis.corridor.line import nearest_gap, usual_spacing
from cbr_gis.corridor.variation import VariationFit
from cbr_gis.distribution import CbrDistribution

_TESTS_TO_SETTLE = 150  # with more, doubt about the variation no longer shows in the band

# Gaps are often left for a reason, such as a marsh, and sampled ground says nothing of that.
_UNSEEN_SD, _UNSEEN_RANGE = 0.35, 1500.0

_WEAK_RANGE_LEVERAGE = 1.5  # weak soils lie at the edge of the tested ones, where a regression is least sure
_CELLS = 1_000_000  # simulated together, to bound memory


@dataclass(frozen=True)
class CorridorModel:
    """The most probable field, with its contacts, and others that the data also allow."""

    field: Field
    contacts: Contacts
    alternatives: list[Field]
    spacing: float

    @classmethod
    def of(cls, fit: VariationFit) -> "CorridorModel":
        """Solve the field for the observations of a fit."""
        field, contacts = find_contacts(Field(fit.seen, fit.best))
        unsettled = fit.seen.results.direct.sum() < _TESTS_TO_SETTLE
        alternatives = [Field(fit.seen, each, field.roughness) for each in fit.alternatives()] if unsettled else []
        return cls(field, contacts, alternatives, usual_spacing(fit.seen.place))

    def distribution(self, places: np.ndarray, trend: np.ndarray) -> CbrDistribution:
        """Three cases at each place: no contact in its gap, a contact behind it, and a contact ahead."""
        moments = np.array([_moments(field, places, trend) for field in self.alternatives or [self.field]])
        mean, variance, bridge = moments.mean(axis=0)
        variance += moments[:, 0].var(axis=0) + self._unknown(places)

        nodes, contacts = self.field.seen.nodes, self.contacts
        gap = np.searchsorted(nodes, places, side="right") - 1
        if not contacts.share:
            return CbrDistribution.lognormal(mean, np.sqrt(variance + bridge))
        along = (places - nodes[gap]) / (nodes[gap + 1] - nodes[gap])
        chance, jump = contacts.chance[gap], contacts.jump[gap]
        calm = variance + (1 - contacts.share) * bridge
        rough = calm + contacts.blur[gap] * bridge
        return CbrDistribution(
            np.c_[1 - chance, chance * along, chance * (1 - along)],
            np.c_[mean, mean + (1 - along) * jump, mean - along * jump],
            np.sqrt(np.c_[calm, rough, rough]),
        )

    def simulate(self, places: np.ndarray, sd: np.ndarray, draws: int, seed: int) -> Iterator[np.ndarray]:
        """Batches of (places, draws): standard normal scores, correlated along the road as the profile's errors are.

        `places` are sorted, and `sd` is the profile's standard deviation there.
        """
        field, variation, random = self.field, self.field.variation, np.random.default_rng(seed)
        at = field.between(places)
        nugget = variation.nugget @ variation.nugget
        tests = field.seen.results.direct.sum()
        # One error for the whole job: that of the soil model, and of the means, where the ground is weak.
        shared = min(_WEAK_RANGE_LEVERAGE / max(tests, 1), 1) * field.seen.residual_sd**2
        settled = nugget + shared + field.hole_variance(at)

        # Between holes each place follows the one before it.
        bridge = at.bridge @ variation.sills
        wandering = np.maximum(sd**2 - settled, bridge * (1 - self.contacts.share))
        decay = np.exp(-np.diff(places)[:, None] / variation.ranges)
        follows = (decay * at.behind[:-1] * at.ahead[1:] / at.across[1:]) @ variation.sills
        follows = (follows / np.sqrt(bridge[:-1] * bridge[1:]) * (np.diff(at.gap) == 0)).clip(0, 1)
        chain, fresh = np.array([np.ones(len(places)), np.r_[-follows, 0]]), np.sqrt(1 - np.r_[0, follows] ** 2)

        columns = 2 * at.gap[:, None] + np.arange(4)
        from_nodes = csr_array(
            (at.weights.ravel(), columns.ravel(), 4 * np.arange(len(places) + 1)),
            shape=(len(places), 2 * len(field.seen.nodes)),
        )
        batch = max(1, _CELLS // max(len(places), 6 * len(field.seen.nodes)))
        for size in np.diff(np.r_[0:draws:batch, draws]):
            noise = random.standard_normal((2, size, len(places)), np.float32)
            errors = lapack.dtbtrs(chain, (noise[0] * fresh).T, uplo="L", overwrite_b=1)[0]
            errors *= np.sqrt(wandering)[:, None]
            errors += np.sqrt(nugget) * noise[1].T + np.sqrt(shared) * random.standard_normal(size)
            errors += from_nodes @ field.simulate_nodes(size, random).reshape(-1, size)
            yield errors / np.sqrt(settled + wandering)[:, None]

    def _unknown(self, places: np.ndarray) -> np.ndarray:
        """The variance for soils that the soil model knows little of, and for ground far from any pit."""
        seen = self.field.seen
        away = nearest_gap(places, seen.nodes[1:-1])
        unusual = np.interp(places, seen.nodes, seen.hole_mean(seen.unusual))
        beyond = (away - min(self.spacing, _UNSEEN_RANGE) / 2).clip(0)
        return unusual - _UNSEEN_SD**2 * np.expm1(-beyond / _UNSEEN_RANGE)


def _moments(field: Field, places: np.ndarray, trend: np.ndarray) -> list[np.ndarray]:
    """Mean; variance from the holes, the means and the nugget; and variance from the ground between holes."""
    at, variation = field.between(places), field.variation
    mean, variance = field.moments(at, trend)
    return [mean, variance + variation.nugget @ variation.nugget, at.bridge @ variation.sills]
