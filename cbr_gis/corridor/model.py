"""The corridor model: the distribution of what a new CBR test would give at any place."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import lapack
from scipy.sparse import csr_array

from cbr_gis.corridor.contacts import Contacts, find_contacts
from cbr_gis.corridor.field import Field
from cbr_gis.corridor.line import APART, nearest_gap, usual_spacing
from cbr_gis.corridor.variation import VariationFit
from cbr_gis.stats.distribution import CbrDistribution

_TESTS_TO_SETTLE = 150  # with more, doubt about the variation no longer shows in the band

# Gaps are often left for a reason, such as a marsh, and sampled ground says nothing of that. Likewise, tests on one
# part of a road cannot show how the soil model fares on another. Each adds up to this much doubt, in ln CBR.
_UNSEEN_SD, _UNSEEN_RANGE = 0.35, 2000.0
_TESTS_VOUCH_FOR = 1000.0  # metres, or twice their usual spacing if that is more
_LAYERED = 1.5  # samples of one hole that scatter by more than this many usual variances are of different layers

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
        mean, variance, bridge = self._moments(places, trend)
        # However smooth the sampled ground, far from it there may be ground like any other part of the job.
        seen = self.field.seen
        unseen = _doubt(nearest_gap(places, seen.nodes[1:-1]) - min(self.spacing, _UNSEEN_RANGE) / 2)
        far = unseen > 0.01
        any_mean, any_variance, any_bridge = self._moments(np.full(far.sum(), -APART / 2), trend[far])
        share, shift = unseen[far], any_mean - mean[far]
        wider = (any_variance + any_bridge - variance[far] - bridge[far]).clip(0)
        mean[far] += share * shift
        variance[far] += share * (wider + (1 - share) * shift**2)
        variance += _UNSEEN_SD**2 * (unseen + self._untested(places)) + np.interp(places, seen.nodes, self._at_holes)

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

    def _moments(self, places: np.ndarray, trend: np.ndarray) -> np.ndarray:
        """Mean; variance from the holes, the means and the nugget; and variance from the ground between holes."""
        each = []
        for field in self.alternatives or [self.field]:
            at, variation = field.between(places), field.variation
            mean, variance = field.moments(at, trend)
            each.append([mean, variance + variation.nugget @ variation.nugget, at.bridge @ variation.sills])
        moments = np.mean(each, axis=0)
        moments[1] += np.var([mean for mean, _, _ in each], axis=0)
        return moments

    def _untested(self, places: np.ndarray) -> np.ndarray:
        """How far, from 0 to 1, each place relies on the soil model where no CBR test has tried it."""
        seen = self.field.seen
        tests = np.sort(seen.place[seen.results.direct])
        reach = max(_TESTS_VOUCH_FOR, 2 * usual_spacing(tests))
        return _doubt(nearest_gap(places, tests) - reach) * bool(seen.soil_sd)

    @cached_property
    def _at_holes(self) -> np.ndarray:
        """The variance that each hole adds: for soils that the soil model knows little of, and for unlike layers."""
        seen, variation = self.field.seen, self.field.variation
        usual = variation.nugget[0] ** 2 * (1 - variation.hole_share) + seen.soil_noise
        weight, soil = np.nan_to_num(1 / usual), np.nan_to_num(seen.soil)
        total = seen.hole_mean(weight).clip(1e-9)
        apart = soil - (seen.hole_mean(weight * soil) / total)[seen.hole]
        layered = seen.hole_mean(weight * (apart**2 - _LAYERED * np.nan_to_num(usual))) / total
        return seen.hole_mean(seen.unusual) + layered.clip(0)


def _doubt(beyond: np.ndarray) -> np.ndarray:
    """From 0 within reach of the evidence, towards 1 far beyond it."""
    return -np.expm1(-beyond.clip(0) / _UNSEEN_RANGE)
