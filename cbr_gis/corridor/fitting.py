"""Fit the soil model and the corridor model of one job, on the same folds."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from cbr_gis.alignment import Alignment, Route
from cbr_gis.corridor.check import HeldOutCheck
from cbr_gis.corridor.evidence import Evidence
from cbr_gis.corridor.ground import Ground, fit_ground
from cbr_gis.corridor.line import Line
from cbr_gis.corridor.profile import RouteProfile
from cbr_gis.locate.covariates import read_covariates
from cbr_gis.locate.formation import Formation
from cbr_gis.locate.intake import Intake
from cbr_gis.messages import log, progress
from cbr_gis.samples import add_note
from cbr_gis.settings import Settings
from cbr_gis.soil.folds import fold_count
from cbr_gis.soil.holes import SAME_SOIL, borrow_index_tests
from cbr_gis.soil.kinds import fit_relations
from cbr_gis.soil.model import SoilModel
from cbr_gis.soil.training import choose_kind, describe_model, fit_soil_model, ready_model, with_predictions


def fit_models(intake: Intake, road: Alignment, settings: Settings) -> tuple[SoilModel, Ground, pd.DataFrame]:
    """The soil model, the corridor model, and the samples with their predictions."""
    table, line, base = intake.table, Line.of(road.routes), ready_model(settings)
    covariates = read_covariates(road, settings)
    kind, cbr = choose_kind(table, settings, base)
    table = table.assign(cbr=cbr.fillna(table["cbr"]), cbr_kind=table["cbr_kind"].mask(cbr.notna(), kind))
    filled, borrowed = borrow_index_tests(table, cbr.notna().to_numpy())
    add_note(table, borrowed, f"the soil model also reads index tests from within {SAME_SOIL:g} m in this hole")
    evidence = Evidence(filled, kind, line.places(table), np.empty((len(table), 0)))

    progress(0.15, "Fitting the soil model")
    folds = evidence.folds(fold_count(cbr.count()))
    soil = fit_soil_model(filled, kind, settings, base, folds)
    values = soil.values(filled, evidence.cbr)

    progress(0.4, "Fitting the corridor model, and checking it on held-out stretches")
    ground = fit_ground(line, evidence, folds, soil, values, covariates, settings.threshold)
    notes = [relation.sentence(kind) for relation in fit_relations(table, kind)] + ground.notes
    for note in notes:
        log.info(note)
    complete = values.missing < ground.model.field.variation.nugget[0] ** 2
    return (
        soil,
        replace(ground, notes=notes),
        with_predictions(table, soil, values, settings.threshold).assign(complete=complete),
    )


@dataclass(frozen=True)
class Corridor:
    """What is known of CBR along every route of a job."""

    kind: str
    effort: str
    method: str
    calibrated: bool
    check: HeldOutCheck
    notes: list[str]
    strips: list[str]
    samples: pd.DataFrame
    ground: Ground
    formation: Formation

    def profile(self, route: Route, edges: np.ndarray, strip: str = "") -> RouteProfile:
        """The distribution of CBR in each step between `edges`."""
        return replace(self.ground.profile_of(route, edges, self.formation), strip=strip)


def fit_corridor(intake: Intake, settings: Settings) -> Corridor:
    """Fit the soil model and the corridor model, and check them on held-out stretches."""
    assert intake.alignment is not None
    soil, ground, samples = fit_models(intake, intake.alignment, settings)
    strips = sorted(set(samples.loc[samples["status"] == "used", "strip"]) - {""}) if "strip" in samples else []
    return Corridor(
        soil.kind_, "", describe_model(soil), soil.calibrated_, ground.check, ground.notes, strips or [""],
        samples, ground, intake.formation,
    )  # fmt: skip
