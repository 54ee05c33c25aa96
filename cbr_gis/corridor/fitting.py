"""Fit the soil model and the corridor model of a job, check them, and read profiles from them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from cbr_gis.chainage.units import job_units
from cbr_gis.corridor.check import HeldOutCheck
from cbr_gis.corridor.estimation import estimate
from cbr_gis.corridor.evidence import Pits
from cbr_gis.corridor.investigation import Investigation, for_soil_model, with_strata
from cbr_gis.corridor.line import NOWHERE, Line
from cbr_gis.corridor.model import CorridorModel, Query
from cbr_gis.corridor.notes import describe_fit
from cbr_gis.corridor.posterior import Posterior
from cbr_gis.corridor.presumed import with_rock, with_soft_spots, with_weak_results
from cbr_gis.corridor.priors import PRIORS, CorridorPriors
from cbr_gis.corridor.profile import RouteProfile
from cbr_gis.corridor.sample_quantiles import sample_quantiles
from cbr_gis.corridor.trend import Trend, trend_columns
from cbr_gis.corridor.validation import HeldOut, hold_out
from cbr_gis.errors import InputError
from cbr_gis.ground.findings import Source
from cbr_gis.ground.runs import middles
from cbr_gis.ground.site import Ground, StripGround
from cbr_gis.ground.soils import APART, BELOW_A_BOUND, ORDER, UNITS, Unit
from cbr_gis.locate.covariates import Covariate
from cbr_gis.locate.formation import Formation
from cbr_gis.locate.intake import Intake
from cbr_gis.messages import progress, tell
from cbr_gis.samples.schema import Status
from cbr_gis.settings import Settings
from cbr_gis.soil.job import fit_soil, with_predictions
from cbr_gis.soil.values import Predictor
from cbr_gis.stats.calibration import ErrorShape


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
    pits: dict[str, tuple[Pits, Pits]]
    """By strip: all that say anything of the ground, and those that the model was fitted to."""
    formation: Formation
    converted: np.ndarray
    """Each sample's result at the mapped kind and effort."""
    logs: pd.Series
    """By its position in the strata, the median CBR that is predicted for each that has no sample."""

    def weighed(self, ground: StripGround, threshold: float) -> StripGround:
        """The ground with each result converted, if that lowers it, and a prediction for logs of clay, silt or fill."""
        found = ground.found
        measured, lowest, result = (found[name].to_numpy(copy=True) for name in ("measured", "lowest", "result"))
        converted = np.floor(10 * self.converted[found["row"].to_numpy() * measured] + 1e-6).clip(1) / 10
        lower = measured & (converted <= lowest - 0.1 + 1e-9)
        result[lower] += [f" ({each:g} when converted)" for each in converted[lower]]
        logged = (found["source"] == Source.LOG) & found["unit"].isin([Unit.FINE, Unit.MADE_GROUND])
        columns = {
            "cbr": found["cbr"].mask(lower, converted * np.where(found["bounded"], BELOW_A_BOUND, 1)),
            "weak": found["weak"] | (lower & (converted < threshold)),
            "result": pd.Series(result, found.index, object),
            "predicted": found["row"].map(self.logs).where(logged),
        }
        return replace(ground, found=found.assign(**columns))

    def profile(self, ground: StripGround, edges: np.ndarray) -> RouteProfile:
        """The distribution of CBR at the middle of each step between `edges`."""
        route, strip, distance, model = ground.route, ground.strip.name, middles(edges), self.model
        position, cut = self.line.at(route.name, distance), np.fmax(self.formation.cut_at(route, distance), 0)
        trend = trend_columns(self.trends, route.point_at(distance) if self.trends else np.empty((len(position), 0)))
        (every, fitted), step, unit = self.pits[strip], float(np.diff(edges).max()), ground.unit_at(distance)
        away = fitted.distance(position, cut)
        found = model.predict(
            Query(position, trend, unit, fitted.fading(away, model.priors.unsampled_range), {}, strip)
        )
        nowhere = Query(np.array([NOWHERE]), 0 * trend[:1], np.array([ORDER[Unit.UNKNOWN]]), np.zeros(1), {}, strip)
        remaining, likely = with_rock(found.distribution(self.shape), ground, edges)
        return RouteProfile(
            route,
            strip,
            edges,
            with_soft_spots(with_weak_results(likely, ground, edges, model.priors.outlier), ground, edges),
            remaining,
            usual=model.predict(nowhere).distribution(self.shape),
            unit=UNITS[unit],
            gap=fitted.unsampled(away, step) & (unit != ORDER[Unit.ROCK]),
            evidence=every.evidence(position, cut, step),
            earthworks=self.formation.earthworks_at(route, distance),
            errors=model.errors(found, fitted.spacing),
        )


def fit_corridor(
    intake: Intake,
    ground: Ground,
    settings: Settings,
    base: Predictor | None = None,
    covariates: Sequence[Covariate] = (),
    priors: CorridorPriors = PRIORS,
) -> Corridor:
    """Fit the soil model and the corridor model to the soil that remains, and check them on held-out stretches.

    `base` is a ready soil model, whose errors are learned.
    """
    assert intake.alignment is not None
    progress(0.15, "Fitting the soil model")
    table = with_strata(ground.samples, ground.strata, settings)
    soil = fit_soil(for_soil_model(table), settings, base)

    progress(0.3, "Fitting the corridor model, and checking it on held-out stretches")
    line = Line.of(intake.alignment, table[~table["dug_out"] & ~table["unit"].isin(APART)])
    job = Investigation.of(table, soil, line, settings, priors)
    if not job.subgrade.any():
        raise InputError(
            "No sample on the road and in the depth window has a CBR, or index tests that the soil model can use. "
            "Run `cbr-gis check` to see each row's status, or widen --depth."
        )
    job, posterior, held_out, trends, covariate_notes = _choose_covariates(job, covariates)
    quantiles = sample_quantiles(job, posterior)
    model = CorridorModel.of(posterior, priors)
    notes = [*soil.notes, *describe_fit(job, model, job_units(intake.notation)), *covariate_notes]
    for note in notes:
        tell(note)

    mapped = (table["status"] != Status.SET_ASIDE) & table[f"cbr_{soil.kind}"].notna()
    shown = {"cbr": table[f"cbr_{soil.kind}"], "cbr_kind": str(soil.kind), "cbr_bound": table[f"cbr_{soil.kind}_bound"]}
    samples = with_predictions(table, soil.model, soil.values, settings.threshold)
    samples = samples.assign(**{name: table[name].mask(mapped, value) for name, value in shown.items()})
    samples = samples.assign(**quantiles).iloc[: len(intake.table)]
    known = job.in_window & (job.informative | (table["unit"] != Unit.UNKNOWN).to_numpy())
    return Corridor(
        soil.kind,
        soil.effort,
        soil.method,
        soil.calibrated,
        held_out.report(settings.threshold) if held_out else HeldOutCheck(),
        notes,
        samples.astype(ground.samples.dtypes).set_axis(intake.table.index),
        job.line,
        model,
        held_out.shape() if held_out else ErrorShape.prior(priors.shape),
        trends,
        {strip: (job.pits(known, strip), job.pits(job.subgrade, strip)) for strip in ground.strips},
        intake.formation,
        job.results.converted,
        quantiles["cbr_p50"].set_axis(table["stratum"]).iloc[len(intake.table) :],
    )


def _choose_covariates(
    job: Investigation, covariates: Sequence[Covariate]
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
