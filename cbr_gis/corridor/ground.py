"""Fit the corridor model to a job, check it, and read profiles from it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from cbr_gis.corridor.check import HeldOut, HeldOutCheck, hold_out
from cbr_gis.corridor.evidence import Evidence
from cbr_gis.corridor.line import Line
from cbr_gis.corridor.model import CorridorModel
from cbr_gis.corridor.profile import RouteProfile, evidence_at, middles
from cbr_gis.corridor.trend import Trend, trend_columns
from cbr_gis.corridor.variation import VariationFit, fit_variation
from cbr_gis.errors import InputError
from cbr_gis.stats.calibration import ErrorShape

if TYPE_CHECKING:
    from cbr_gis.alignment import Route
    from cbr_gis.locate.covariates import Covariate
    from cbr_gis.locate.formation import Formation
    from cbr_gis.soil.model import SoilModel, SoilValues

_NO_PATTERN = 0.3  # neighbouring pits that are correlated less than this show no pattern worth the name


@dataclass(frozen=True)
class Ground:
    """What is known of CBR along every route of a job."""

    line: Line
    model: CorridorModel
    shape: ErrorShape
    trends: list[Trend]
    check: HeldOutCheck
    notes: list[str]

    def profile(self, route: Route, step: float, formation: Formation) -> RouteProfile:
        return self.profile_of(route, route.edges(step), formation)

    def profile_of(self, route: Route, edges: np.ndarray, formation: Formation) -> RouteProfile:
        """The distribution of CBR at the middle of each step."""
        step = float(np.diff(edges).max())
        distance = middles(edges)
        places = self.line.starts[route.name] + distance
        trend = trend_columns(self.trends, route.point_at(distance) if self.trends else np.empty((len(places), 0)))
        distribution = self.shape.apply(self.model.distribution(places, trend))
        evidence = evidence_at(places, self.model.field.seen, step)
        usual = self.shape.apply(self.model.distribution(np.array([-5e6]), 0 * trend[:1]))
        earthworks = formation.earthworks_at(route, distance)
        return RouteProfile(route, edges, distribution, evidence, earthworks, "", distribution, np.nan * places, usual)


def fit_ground(
    line: Line,
    evidence: Evidence,
    folds: np.ndarray,
    soil: SoilModel,
    values: SoilValues,
    covariates: list[Covariate],
    threshold: float,
) -> Ground:
    """Fit without covariates, then keep each one that lowers the held-out error by more than chance would."""

    def attempt(trends: list[Trend]) -> tuple[VariationFit, HeldOut | None]:
        trial = replace(evidence, trend=trend_columns(trends, xy))
        seen = trial.observations(soil, values)
        if not len(seen.place):
            raise InputError(
                "No sample on the road and in the depth window has a CBR, or index tests that the soil model can use. "
                "Run `cbr-gis check` to see each row's status, or widen --depth."
            )
        fit = fit_variation(seen)
        return fit, hold_out(trial, folds, soil, fit)

    xy = np.where(evidence.used[:, None], evidence.table[["x", "y"]].to_numpy(float), np.nan)
    trends: list[Trend] = []
    notes = []
    fit, held_out = attempt(trends)
    for covariate in covariates:
        trend = Trend.of(covariate, xy[evidence.used])
        if held_out is None or not trend.varies:
            reason = "there are too few CBR tests to judge it" if trend.varies else "it does not vary between the pits"
            notes.append(f"Covariate {covariate.name} was left out: {reason}.")
            continue
        new_fit, new_held_out = attempt([*trends, trend])
        assert new_held_out is not None
        before = held_out.losses()
        gains = (before - new_held_out.losses()) / before.mean()
        helps = gains.mean() > max(0.01, gains.std() / np.sqrt(len(gains)))
        change = f"held-out error is {abs(gains.mean()):.1%} {'lower' if gains.mean() > 0 else 'higher'} with it"
        chance = ", which could be chance" if gains.mean() > 0 and not helps else ""
        notes.append(f"Covariate {covariate.name} was {'kept' if helps else 'left out'}: {change}{chance}.")
        if helps:
            trends, fit, held_out = [*trends, trend], new_fit, new_held_out

    model = CorridorModel.of(fit)
    shape, check = (held_out.shape(), held_out.report(threshold)) if held_out else (ErrorShape(), HeldOutCheck())
    return Ground(line, model, shape, trends, check, [_pattern(model), *notes])


def _pattern(model: CorridorModel) -> str:
    """What the pits show of a pattern along the road."""
    variation = model.field.variation
    variance = variation.sills.sum() + variation.nugget @ variation.nugget
    correlation = variation.sills @ np.exp(-model.spacing / variation.ranges) / variance
    apart = f"Pits are typically {model.spacing:,.0f} m apart, and ln CBR at that distance has a correlation of"
    if correlation < _NO_PATTERN:
        return f"{apart} only {correlation:.2f}: the data show little pattern along the road, so the band stays wide."
    jumps = " Much of the change comes at sharp contacts." if model.contacts.share >= 0.5 else ""
    return f"{apart} {correlation:.2f}.{jumps}"
