"""The corridor model: the distribution of what a new CBR test would give, in any layer and strip or in the weakest."""

from collections.abc import Mapping
from dataclasses import dataclass, fields

import numpy as np

from cbr_gis.corridor.contacts import Contacts, find_contacts
from cbr_gis.corridor.kriging import Kriging
from cbr_gis.corridor.line import APART, usual_spacing
from cbr_gis.corridor.posterior import Posterior
from cbr_gis.corridor.priors import CorridorPriors
from cbr_gis.corridor.profile import Errors
from cbr_gis.corridor.weakest import weakest_weights
from cbr_gis.stats.distribution import CbrDistribution
from cbr_gis.stats.marginal import Marginal

_CELLS = 400_000  # positions × outputs², worked on together to bound memory


@dataclass(frozen=True)
class Query:
    """Where to predict. Each array has a row for each position."""

    position: np.ndarray
    trend: np.ndarray
    levels: Mapping[str, np.ndarray]
    """By factor, the membership of its levels. For a factor that is not named, the weakest level is taken."""
    handicap: Mapping[str, np.ndarray]
    """By factor, ln CBR added to each level in finding the weakest: for a strip that is absent there."""
    unsampled: np.ndarray
    """From 0 within reach of a pit, to 1 far beyond it."""

    @classmethod
    def at(cls, position: np.ndarray, trend: np.ndarray, levels: Mapping[str, np.ndarray] | None = None) -> "Query":
        """For places within reach of the pits."""
        return cls(position, trend, levels or {}, {}, np.zeros(len(position)))

    def __getitem__(self, rows: slice | np.ndarray) -> "Query":
        levels, handicap = ({name: each[rows] for name, each in part.items()} for part in (self.levels, self.handicap))
        return Query(self.position[rows], self.trend[rows], levels, handicap, self.unsampled[rows])


@dataclass(frozen=True)
class Prediction:
    """The mean of ln CBR at each position, and its variance by source."""

    position: np.ndarray
    mean: np.ndarray
    nugget: np.ndarray
    """The new sample's own."""
    between: np.ndarray
    """Of the ground between holes, in a gap of ordinary roughness."""
    holes: np.ndarray
    """Of the ground at the holes on either side."""
    job: np.ndarray
    """Of the job-wide effects."""
    gap: np.ndarray
    depth: np.ndarray
    """Of the weakest layer; NaN unless one is more likely than not to be it."""
    unsampled: np.ndarray


@dataclass(frozen=True)
class CorridorModel:
    """A posterior, with its contacts and the job's marginal distribution."""

    kriging: Kriging
    contacts: Contacts
    marginal: Marginal
    priors: CorridorPriors
    own: np.ndarray

    @classmethod
    def of(cls, posterior: Posterior, priors: CorridorPriors) -> "CorridorModel":
        """Complete a posterior."""
        seen, (mean, variance) = posterior.seen, posterior.left_out()
        converted = ~np.isnan(seen.results.value)
        gain = np.where(converted, variance / (variance + seen.results.noise), 0)
        mean, variance = mean + gain * np.nan_to_num(seen.results.value - mean), variance * (1 - gain)
        one_a_hole = 1 / np.bincount(seen.node)[seen.node]
        marginal = Marginal.fit(mean + seen.scales.level, variance, one_a_hole, priors.marginal_holes)
        own = seen.node_mean((seen.scatter - 1) * posterior.value("residual sample") ** 2)
        kriging = Kriging(posterior)
        kriging, contacts = find_contacts(kriging) if priors.contacts else (kriging, Contacts.none(kriging))
        return cls(kriging, contacts, marginal, priors, own)

    @property
    def posterior(self) -> Posterior:
        return self.kriging.posterior

    def predict(self, query: Query) -> Prediction:
        """Far from any pit, the prediction fades to that for the job as a whole."""
        size = max(1, _CELLS // len(self.kriging.ranges) ** 2)
        parts = [self._predict(query[start : start + size]) for start in range(0, len(query.position), size)]
        found = Prediction(
            *(np.concatenate([getattr(part, each.name) for part in parts]) for each in fields(Prediction))
        )
        far = query.unsampled > 0
        if far.any():
            nowhere = query[far]
            anywhere = self.predict(
                Query(
                    np.full(far.sum(), -APART / 2), nowhere.trend, nowhere.levels, nowhere.handicap, np.zeros(far.sum())
                )
            )
            share, shift = query.unsampled[far], anywhere.mean - found.mean[far]
            wider = (anywhere.between + anywhere.job - (found.between + found.holes + found.job)[far]).clip(0)
            found.mean[far] += share * shift
            found.unsampled[far] = share * (wider + (1 - share) * shift**2 + self.priors.unsampled_sd**2)
        return found

    def distribution(self, found: Prediction, width: float = 1.0) -> CbrDistribution:
        """Two cases at each position, without a contact in its gap and with one, under the job's marginal."""
        contacts, gap = self.contacts, found.gap
        rest = found.nugget + found.holes + found.job + found.unsampled
        roughness = np.c_[np.full(len(gap), 1 - contacts.share), contacts.rough[gap]]
        normal = CbrDistribution(
            np.c_[1 - contacts.chance[gap], contacts.chance[gap]],
            np.c_[found.mean, found.mean],
            width * np.sqrt(rest[:, None] + roughness * found.between[:, None]),
        )
        return self.marginal.apply(normal)

    def errors(self, found: Prediction, spacing: float) -> Errors:
        """How the errors at positions along one route go together."""
        posterior, position, gap = self.posterior, found.position, found.gap
        seen, ranges, sills = posterior.seen, self.kriging.ranges, self.kriging.sills.diagonal()
        # Near a hole the ground is tied to it, as a Brownian bridge is, and its errors soon part.
        behind, ahead = (position - seen.nodes[gap]).clip(1), (seen.nodes[gap + 1] - position).clip(1)
        shares = sills * -np.expm1(-2 / (1 / behind + 1 / ahead)[:, None] / ranges)
        rate = np.maximum((1 / behind + 1 / ahead) / 2, shares @ (1 / ranges) / shares.sum(axis=1))
        step = np.abs(np.diff(position, prepend=position[0]))
        tests = seen.places.position[seen.results.direct]
        between_tests = np.clip(usual_spacing(tests) if len(tests) > 1 else np.inf, spacing, max(spacing, ranges[1]))
        job = found.job + min(self.priors.leverage / max(len(tests), 1), 1) * seen.scales.residual_sd**2
        between = found.between * posterior.roughness[gap] + found.unsampled
        lags = np.cumsum(
            [
                np.full(len(step), 1e3),
                rate * step + 1e3 * (np.diff(gap, prepend=0) != 0),
                step / between_tests,
                0 * step,
            ],
            axis=1,
        )
        residual = posterior.nugget - posterior.value("soil hole") ** 2 - posterior.value("soil sample") ** 2
        return Errors(np.array([found.nugget, between, found.holes, job]), lags, spacing, residual)

    def _predict(self, query: Query) -> Prediction:
        seen, at = self.posterior.seen, self.kriging.at(query.position, query.trend)
        between = at.bridge * self.posterior.roughness[at.gap, None, None]
        weights, depth = np.zeros(at.mean.shape), np.full(len(at.gap), np.nan)
        weights[:, :2] = 1
        shift, extra, first = np.zeros(len(at.gap)), np.zeros(len(at.gap)), 2
        for factor in seen.places.factors:
            levels = first + np.arange(len(factor.levels))
            first += len(levels)
            if factor.name in query.levels:
                weights[:, levels] = query.levels[factor.name]
                continue
            block = np.ix_(np.arange(len(at.gap)), levels, levels)
            covariance = at.holes[block] + between[block] + at.effects[block]
            mean = at.mean[:, levels] + query.handicap.get(factor.name, 0)
            weights[:, levels], lower, wider = weakest_weights(mean, covariance, np.arange(len(levels)))
            shift, extra = shift + lower, extra + wider
            if factor.name == "layer":
                chances = weights[:, levels]
                depth = np.where(
                    chances.max(axis=1) > 0.5 + 0.5 / len(levels),
                    np.array(factor.levels)[chances.argmax(axis=1)],
                    np.nan,
                )

        def variance(covariance: np.ndarray) -> np.ndarray:
            return np.einsum("pi,pi->p", np.einsum("pij,pj->pi", covariance, weights), weights)

        return Prediction(
            query.position,
            seen.scales.level + np.einsum("pi,pi->p", weights, at.mean) + shift,
            self.posterior.nugget + np.interp(query.position, seen.nodes, self.own),
            variance(at.bridge),
            variance(at.holes) + extra,
            variance(at.effects),
            at.gap,
            depth,
            np.zeros(len(depth)),
        )
