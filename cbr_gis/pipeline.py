"""The main job: read, locate, soil model, corridor model, stretches and sections, export."""

import os
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from cbr_gis import layers
from cbr_gis.alignment import Alignment
from cbr_gis.config import as_settings
from cbr_gis.corridor.evidence import Evidence
from cbr_gis.corridor.ground import Ground, fit_ground
from cbr_gis.corridor.line import Line
from cbr_gis.corridor.stretches import low_stretches
from cbr_gis.covariates import read_covariates
from cbr_gis.design.boundaries import check_boundaries
from cbr_gis.design.next_tests import next_tests
from cbr_gis.design.quantities import estimate_quantities
from cbr_gis.design.rules import load_rule
from cbr_gis.design.sections import design_sections
from cbr_gis.design.treatment import read_treatment
from cbr_gis.errors import InputError
from cbr_gis.export import write_outputs
from cbr_gis.intake import Intake, check_samples, checksums, input_files
from cbr_gis.messages import log, progress
from cbr_gis.result import CorridorMap
from cbr_gis.samples import add_note
from cbr_gis.settings import OUTPUTS, Settings
from cbr_gis.soil.folds import fold_count
from cbr_gis.soil.holes import SAME_SOIL, borrow_index_tests
from cbr_gis.soil.kinds import fit_relations, lowest_results
from cbr_gis.soil.model import SoilModel
from cbr_gis.training import choose_kind, describe_model, fit_soil_model, ready_model, with_predictions

MAX_STEPS = 2_500_000


def map_corridor(
    samples: Any,
    alignment: Any,
    out: str | os.PathLike[str] | None = None,
    settings: Settings | str | os.PathLike[str] | None = None,
    **options: Any,
) -> CorridorMap:
    """Map CBR along an alignment, and write the outputs to the folder `out` if that is given.

    `samples` is a path or a (Geo)DataFrame, or a list of them; `alignment` is a path or a GeoDataFrame. `settings` is
    a `Settings` or a settings file, and `options` are settings by name, as in `threshold=3`.
    """
    settings = as_settings(settings, options)
    if alignment is None:
        raise InputError("A map needs an alignment: a line layer or a design file.")
    progress(0.02, "Reading the samples and the alignment")
    intake = check_samples(samples, alignment, settings)
    assert intake.alignment is not None
    _check_size(intake.alignment, settings, writing=out is not None)
    inputs = input_files(settings, samples, alignment)
    # The matrices are small, so more threads only wait for each other; and one thread always sums in one order.
    with threadpool_limits(1):
        result = replace(_map(intake, intake.alignment, settings), inputs=checksums(inputs))
    return result if out is None else replace(result, outputs=write_outputs(result, Path(out), inputs))


def _map(intake: Intake, road: Alignment, settings: Settings) -> CorridorMap:
    rule, treatment = load_rule(settings), read_treatment(settings)
    check_boundaries(road, settings, intake.notation)
    soil, ground, samples = _fit(intake, road, settings)

    progress(0.6, "Finding low stretches and design sections")
    profiles = [ground.profile(route, settings.step, intake.formation) for route in road.routes]
    steps = [layers.profile_table(profile, settings.threshold) for profile in profiles]
    used = samples.assign(lowest=lowest_results(samples))[samples["status"] == "used"]
    rows_on = used.groupby("route").indices
    stretches, sections = [], []
    for profile, table in zip(profiles, steps, strict=True):
        pits, chance = used.iloc[rows_on.get(profile.route.name, [])], table["prob_low"].to_numpy()
        stretches.append(low_stretches(profile.edges, chance, pits, settings.threshold, settings.min_stretch))
        sections.append(design_sections(profile, pits, rule, settings, intake.notation, soil.kind_))

    progress(0.68, "Estimating quantities and choosing the next tests")
    quantities, totals = estimate_quantities(ground, profiles, stretches, treatment, settings)
    stored = used[used[f"cbr_{soil.kind_}"].isna() & used["prob_low"].notna()]
    tests = next_tests(ground, profiles, stored, settings.threshold, settings.next_tests)
    stretch_layer = layers.line_layer(stretches, road)
    return CorridorMap(
        settings=settings,
        alignment=road,
        notation=intake.notation,
        cbr_kind=soil.kind_,
        method=describe_model(soil),
        calibrated=soil.calibrated_,
        simulated=intake.read.simulated,
        rule=rule,
        samples=layers.samples_layer(samples.drop(columns="complete"), road),
        profile=layers.line_layer(steps, road),
        low_stretches=stretch_layer.join(quantities),
        design_sections=layers.line_layer(sections, road),
        next_tests=layers.tests_layer(tests, road),
        quantities=totals,
        check=ground.check,
        notes=(*intake.notes, intake.tally, *ground.notes),
    )


def _fit(intake: Intake, road: Alignment, settings: Settings) -> tuple[SoilModel, Ground, pd.DataFrame]:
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


def _check_size(road: Alignment, settings: Settings, writing: bool) -> None:
    """Refuse at once what would exhaust memory or disk."""
    length = sum(route.length for route in road.routes)
    if length / settings.step > MAX_STEPS:
        raise InputError(
            f"{length / 1000:,.0f} km in steps of {settings.step:g} m is more than {MAX_STEPS:,} steps. "
            f"Give --step {np.ceil(length / MAX_STEPS):g} or more, or choose routes with --route."
        )
    for output in ("tif", "pdf"):
        if writing and output in (settings.only or OUTPUTS):
            import_module(f"cbr_gis.export.{output}").check_size(road, settings)
