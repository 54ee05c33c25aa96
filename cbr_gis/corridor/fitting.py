"""Fit the soil model and the corridor model of a job, check them, and read profiles from them."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from cbr_gis.alignment import Route
from cbr_gis.corridor.check import HeldOutCheck
from cbr_gis.corridor.estimation import estimate
from cbr_gis.corridor.factors import MATERIAL, STRIP
from cbr_gis.corridor.investigation import Investigation, with_strata
from cbr_gis.corridor.line import Line, distance_to_nearest, usual_spacing
from cbr_gis.corridor.model import CorridorModel, Query
from cbr_gis.corridor.notes import describe_fit
from cbr_gis.corridor.posterior import Posterior
from cbr_gis.corridor.priors import PRIORS, CorridorPriors
from cbr_gis.corridor.profile import RouteProfile, middles
from cbr_gis.corridor.reach import Reach
from cbr_gis.corridor.sample_quantiles import sample_quantiles
from cbr_gis.corridor.trend import Trend, trend_columns
from cbr_gis.corridor.validation import HeldOut, hold_out
from cbr_gis.errors import InputError
from cbr_gis.locate.covariates import Covariate, read_covariates
from cbr_gis.locate.formation import Formation
from cbr_gis.locate.intake import Intake
from cbr_gis.messages import progress, tell
from cbr_gis.settings import Settings
from cbr_gis.soil.job import fit_soil, with_predictions
from cbr_gis.stats.calibration import ErrorShape

_MATERIAL_REACH = 2000.0  # metres from its samples, or thrice their spacing, beyond which a material is absent


@dataclass(frozen=True)
class Corridor:
    """What is known of CBR along every route of a job."""

    kind: str
    effort: str
    method: str
    calibrated: bool
    check: HeldOutCheck
    notes: list[str]
    samples: pd.DataFrame
    line: Line
    model: CorridorModel
    shape: ErrorShape
    trends: list[Trend]
    reach: dict[str, Reach]
    """By strip."""
    formation: Formation

    @property
    def strips(self) -> list[str]:
        """The values of `--by`; one empty name if the road is not split."""
        return list(self.reach)

    def profile(self, route: Route, edges: np.ndarray, strip: str = "") -> RouteProfile:
        """The distribution of CBR at the middle of each step between `edges`."""
        distance, reach, model = middles(edges), self.reach[strip], self.model
        position, cut = self.line.at(route.name, distance), np.fmax(self.formation.cut_at(route, distance), 0)
        trend = trend_columns(self.trends, route.point_at(distance) if self.trends else np.empty((len(position), 0)))
        query = self._query(position, trend, strip)
        found = model.predict_fading(query, reach.unsampled(position, cut, model.priors.unsampled_range))
        anywhere = model.predict(replace(query[:1].nowhere(), trend=0 * trend[:1], absence={}))
        distribution = found.distribution(self.shape)
        return RouteProfile(
            route,
            strip,
            edges,
            distribution,
            remaining=distribution,
            usual=anywhere.distribution(self.shape),
            depth=found.depth,
            evidence=reach.evidence(position, cut, float(np.diff(edges).max())),
            earthworks=self.formation.earthworks_at(route, distance),
            errors=model.errors(found, reach.spacing),
        )

    def _query(self, position: np.ndarray, trend: np.ndarray, strip: str) -> Query:
        places, levels, absence = self.model.posterior.seen.places, {}, {}
        for factor in places.factors:
            if factor.name == STRIP:
                code = factor.levels.index(strip) if strip in factor.levels else -1
                levels[STRIP] = replace(factor, codes=np.full(len(position), code)).membership
            elif factor.name == MATERIAL:
                each = [places.position[factor.codes == code] for code in range(len(factor.levels))]
                away = [distance_to_nearest(position, at) / max(_MATERIAL_REACH, 3 * usual_spacing(at)) for at in each]
                beyond = (np.array(away).T - 1).clip(0)
                absence[MATERIAL] = 5 * (beyond - beyond.min(axis=1, keepdims=True)).clip(max=2)
        return Query(position, trend, levels, absence)


def fit_corridor(intake: Intake, settings: Settings, priors: CorridorPriors = PRIORS) -> Corridor:
    """Fit the soil model and the corridor model, and check them on held-out stretches."""
    assert intake.alignment is not None
    covariates = read_covariates(intake.alignment, settings)
    progress(0.15, "Fitting the soil model")
    table = with_strata(intake.table, intake.strata, settings)
    soil = fit_soil(table, settings)

    progress(0.3, "Fitting the corridor model, and checking it on held-out stretches")
    job = Investigation.of(table, soil, Line.of(intake.alignment.routes, table), settings, priors)
    if not job.subgrade.any():
        raise InputError(
            "No sample on the road and in the depth window has a CBR, or index tests that the soil model can use. "
            "Run `cbr-gis check` to see each row's status, or widen --depth."
        )
    job, posterior, held_out, trends, covariate_notes = _choose_covariates(job, covariates)
    quantiles = sample_quantiles(job, posterior)
    model = CorridorModel.of(posterior, priors)
    notes = [*soil.notes, *describe_fit(job, model), *covariate_notes]
    for note in notes:
        tell(note)

    mapped = ~np.isnan(soil.cbr) & table[f"cbr_{soil.kind}"].notna()
    shown = {"cbr": table[f"cbr_{soil.kind}"], "cbr_kind": str(soil.kind), "cbr_bound": table[f"cbr_{soil.kind}_bound"]}
    samples = with_predictions(table, soil.model, soil.values, settings.threshold)
    samples = samples.assign(**{name: table[name].mask(mapped, value) for name, value in shown.items()})
    samples = samples.assign(**quantiles).iloc[: len(intake.table)]
    return Corridor(
        soil.kind,
        soil.effort,
        soil.method,
        soil.calibrated,
        held_out.report(settings.threshold) if held_out else HeldOutCheck(),
        notes,
        samples.astype(intake.table.dtypes).set_axis(intake.table.index),
        job.line,
        model,
        held_out.shape() if held_out else ErrorShape.prior(priors.shape),
        trends,
        job.reach(),
        intake.formation,
    )


def _choose_covariates(
    job: Investigation, covariates: list[Covariate]
) -> tuple[Investigation, Posterior, HeldOut | None, list[Trend], list[str]]:
    """Fit without covariates, then keep each one that lowers the held-out error by more than chance would."""

    def attempt(trends: list[Trend]) -> tuple[Investigation, Posterior, HeldOut | None]:
        trial = replace(job, trend=trend_columns(trends, xy))
        seen = trial.observations(trial.subgrade, in_window=True)
        seen = seen[seen.informative]
        fit, posterior = estimate(seen, job.priors)
        return trial, posterior, hold_out(trial, seen, fit)

    xy = np.where(np.isnan(job.position)[:, None], np.nan, job.table[["x", "y"]].to_numpy(float))
    trends: list[Trend] = []
    notes = []
    best = attempt(trends)
    for covariate in covariates:
        trend, held_out = Trend.of(covariate, xy[job.subgrade]), best[2]
        if held_out is None or not trend.varies:
            reason = "there are too few CBR tests to judge it" if trend.varies else "it does not vary between the pits"
            notes.append(f"Covariate {covariate.name} was left out: {reason}.")
            continue
        trial = attempt([*trends, trend])
        assert trial[2] is not None
        before = held_out.losses()
        gains = (before - trial[2].losses()) / before.mean()
        helps = gains.mean() > max(0.01, gains.std() / np.sqrt(len(gains)))
        change = f"held-out error is {abs(gains.mean()):.1%} {'lower' if gains.mean() > 0 else 'higher'} with it"
        chance = ", which could be chance" if gains.mean() > 0 and not helps else ""
        notes.append(f"Covariate {covariate.name} was {'kept' if helps else 'left out'}: {change}{chance}.")
        if helps:
            trends, best = [*trends, trend], trial
    return *best, trends, notes
