"""The corridor model: ln CBR of a new test at any position, in a given layer and strip or in the weakest."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace

import numpy as np

from cbr_gis.corridor.contacts import Contacts, find_contacts
from cbr_gis.corridor.factors import STRIP, presence
from cbr_gis.corridor.kriging import Kriging
from cbr_gis.corridor.line import NOWHERE, usual_spacing
from cbr_gis.corridor.posterior import Posterior
from cbr_gis.corridor.priors import CorridorPriors
from cbr_gis.corridor.profile import Errors
from cbr_gis.corridor.unit_levels import UnitLevels
from cbr_gis.corridor.weakest import governing_weights
from cbr_gis.stats.calibration import ErrorShape
from cbr_gis.stats.distribution import CbrDistribution

_CELLS = 400_000  # positions × outputs², worked on together to bound memory
_UNRELATED = 1e3  # a lag across which nothing is correlated


@dataclass(frozen=True)
class Query:
    """Where to predict. Each array has a row for each position."""

    position: np.ndarray
    trend: np.ndarray
    unit: np.ndarray
    """As a position in `UNITS`."""
    fading: np.ndarray
    """From 0 among the pits, to 1 where the prediction is that for the job as a whole."""
    levels: Mapping[str, np.ndarray]
    """By factor, the membership of its levels. For a factor that is not named, the weakest level is taken."""
    strip: str = ""

    def __getitem__(self, rows: slice | np.ndarray) -> "Query":
        levels = {name: each[rows] for name, each in self.levels.items()}
        return Query(self.position[rows], self.trend[rows], self.unit[rows], self.fading[rows], levels, self.strip)

    def nowhere(self) -> "Query":
        """The same, far from any pit."""
        return replace(self, position=np.full(len(self.position), NOWHERE))


@dataclass(frozen=True)
class Prediction:
    """The mean of ln CBR at each position, and its variance by source."""

    position: np.ndarray
    mean: np.ndarray
    strength: np.ndarray
    """The mean, in standard deviations from that of the job."""
    nugget: np.ndarray
    """The new sample's own."""
    between: np.ndarray
    """Of the ground between holes."""
    holes: np.ndarray
    """Of the ground at the holes on either side."""
    job: np.ndarray
    """Of the job-wide effects."""

    @property
    def sd(self) -> np.ndarray:
        """From all sources."""
        return np.sqrt(self.nugget + self.between + self.holes + self.job)

    def distribution(self, shape: ErrorShape) -> CbrDistribution:
        """With errors of that shape."""
        return shape.apply(self.mean, self.sd, self.strength)


@dataclass(frozen=True)
class CorridorModel:
    """A posterior, with its contacts and its units."""

    kriging: Kriging
    contacts: Contacts
    units: UnitLevels
    priors: CorridorPriors

    @classmethod
    def of(cls, posterior: Posterior, priors: CorridorPriors) -> "CorridorModel":
        """Complete a posterior."""
        return cls(
            *find_contacts(Kriging(posterior), priors), UnitLevels.of(posterior.seen, priors.unit_samples), priors
        )

    @property
    def posterior(self) -> Posterior:
        """With each gap's roughness."""
        return self.kriging.posterior

    def predict(self, query: Query) -> Prediction:
        """Within each place's unit. Beyond the reach of the pits, it fades to the prediction for the job as a whole."""
        found, far = self._in_parts(query), query.fading > 0
        if far.any():
            anywhere, share = self._in_parts(query[far].nowhere()), query.fading[far]
            shift, wider = anywhere.mean - found.mean[far], (anywhere.sd**2 - found.sd[far] ** 2).clip(0)
            found.mean[far] += share * shift
            found.strength[far] += share * shift / self.posterior.seen.scales.sd
            found.between[far] += share * (wider + (1 - share) * shift**2 + self.priors.unsampled_sd**2)
        mean, left = self.units.given(query.unit, query.position, found.mean, found.sd**2)
        parts = {name: left * getattr(found, name) for name in ("nugget", "between", "holes", "job")}
        return replace(found, mean=mean, **parts)

    def errors(self, found: Prediction, spacing: float) -> Errors:
        """How the errors at positions in order along one route go together."""
        posterior, position = self.posterior, found.position
        seen, ranges, sills = posterior.seen, self.kriging.ranges, self.kriging.sills.diagonal()
        step, gap = np.abs(np.diff(position, prepend=position[0])), np.searchsorted(seen.nodes, position, "right")
        # Near a hole the ground is tied to it, as a Brownian bridge is, and its errors soon part.
        tied = (1 / (position - seen.nodes[gap - 1]).clip(1) + 1 / (seen.nodes[gap] - position).clip(1)) / 2
        shares = sills * -np.expm1(-1 / tied[:, None] / ranges)
        between = step * np.maximum(tied, shares @ (1 / ranges) / shares.sum(axis=1))
        between += _UNRELATED * (np.diff(gap, prepend=0) != 0)
        tests = seen.places.position[seen.results.direct]
        holes = step / np.clip(usual_spacing(tests) if len(tests) > 1 else np.inf, spacing, max(spacing, ranges[1]))
        job = found.job + min(self.priors.leverage / max(len(tests), 1), 1) * seen.scales.residual_sd**2
        return Errors(
            np.array([found.nugget, found.between, found.holes, job], np.float32),
            np.cumsum([np.full(len(step), _UNRELATED), between, holes, 0 * step], axis=1),
            spacing,
            posterior.nugget - posterior.value("soil hole") ** 2 - posterior.value("soil sample") ** 2,
            (posterior.value("residual short") ** 2 + posterior.value("residual long") ** 2) / sills[:2].sum(),
        )

    def _in_parts(self, query: Query) -> Prediction:
        size = max(1, _CELLS // len(self.kriging.ranges) ** 2)
        parts = [self._predict(query[start : start + size]) for start in range(0, len(query.position), size)]
        return Prediction(
            *(np.concatenate([getattr(part, each.name) for part in parts]) for each in fields(Prediction))
        )

    def _predict(self, query: Query) -> Prediction:
        posterior, seen = self.posterior, self.posterior.seen
        at = self.kriging.at(query.position, np.c_[query.trend, seen.scales.unit_columns(query.unit)])
        between = at.bridge * self.contacts.roughness[at.gap, None, None]
        weights, (shift, extra) = np.ones(at.mean.shape), np.zeros((2, len(at.gap)))
        for factor, levels in posterior.terms.outputs_of(seen):
            if factor.name in query.levels:
                weights[:, levels] = query.levels[factor.name]
            elif factor.name == STRIP and query.strip:
                own = np.array(factor.levels) == query.strip
                weights[:, levels] = own if own.any() else 1 / len(own)
            else:
                there = presence(factor, seen.places.position, query.position, query.strip)
                covariance = at.holes[:, levels, levels] + between[:, levels, levels] + at.effects[:, levels, levels]
                distinct = self.priors.distinct**2 * posterior.nugget
                weights[:, levels], lower, wider = governing_weights(at.mean[:, levels], covariance, there, distinct)
                shift, extra = shift + lower, extra + wider

        def variance(covariance: np.ndarray) -> np.ndarray:
            return np.einsum("pi,pi->p", np.einsum("pij,pj->pi", covariance, weights), weights)

        mean = np.einsum("pi,pi->p", weights, at.mean) + shift + seen.scales.unit_level[query.unit]
        return Prediction(
            query.position,
            seen.scales.level + mean,
            mean / seen.scales.sd,
            np.interp(query.position, seen.nodes, posterior.nuggets),
            variance(between),
            variance(at.holes) + extra,
            variance(at.effects),
        )
