"""The main job: read, locate, soil model, corridor model, stretches and sections, export."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from cbr_gis.alignment import Alignment
from cbr_gis.corridor.fitting import fit_models
from cbr_gis.design import geometry
from cbr_gis.design.boundaries import check_boundaries
from cbr_gis.design.cautions import peat_beneath
from cbr_gis.design.next_tests import next_tests
from cbr_gis.design.quantities import estimate_quantities
from cbr_gis.design.rules import load_rule
from cbr_gis.design.sections import design_sections
from cbr_gis.design.stretches import low_stretches
from cbr_gis.design.treatment import read_treatment
from cbr_gis.errors import InputError
from cbr_gis.export import write_outputs
from cbr_gis.io.settings_file import as_settings
from cbr_gis.locate.intake import Intake, check_samples, checksums, input_files
from cbr_gis.messages import progress
from cbr_gis.result import CorridorMap
from cbr_gis.settings import OUTPUTS, Settings
from cbr_gis.soil.kinds import lowest_results
from cbr_gis.soil.training import describe_model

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
    soil, ground, samples = fit_models(intake, road, settings)

    progress(0.6, "Finding low stretches, design sections, quantities and next tests")
    profiles = [ground.profile(route, settings.step, intake.formation) for route in road.routes]
    used = samples.assign(lowest=lowest_results(samples))[samples["status"] == "used"]
    rows_on = used.groupby("route").indices
    routes = [(profile, used.iloc[rows_on.get(profile.route.name, [])]) for profile in profiles]
    stretches = [
        low_stretches(
            each.edges, each.distribution.cdf(settings.threshold), pits, settings.threshold, settings.min_stretch
        )
        for each, pits in routes
    ]
    with ThreadPoolExecutor(1) as second_core:
        simulating = second_core.submit(estimate_quantities, ground, profiles, stretches, treatment, settings)
        steps = [geometry.profile_table(each, settings.threshold) for each in profiles]
        peat = peat_beneath(samples, intake.formation, settings)
        sections = [
            design_sections(each, pits, rule, settings, intake.notation, soil.kind_, peat.get(each.route.name, ()))
            for each, pits in routes
        ]
        stored = used[used[f"cbr_{soil.kind_}"].isna() & used["prob_low"].notna()]
        tests = next_tests(ground, profiles, stored, settings.threshold, settings.next_tests)
        quantities, totals = simulating.result()
    del profiles, routes  # on a network, these and the profile's geometry each take hundreds of megabytes
    return CorridorMap(
        settings=settings,
        alignment=road,
        notation=intake.notation,
        cbr_kind=soil.kind_,
        method=describe_model(soil),
        calibrated=soil.calibrated_,
        simulated=intake.read.simulated,
        rule=rule,
        samples=geometry.samples_layer(samples.drop(columns="complete"), road),
        profile=geometry.line_layer(steps, road),
        low_stretches=geometry.line_layer(stretches, road).join(quantities),
        design_sections=geometry.line_layer(sections, road),
        next_tests=geometry.tests_layer(tests, road),
        quantities=totals,
        check=ground.check,
        notes=(*intake.notes, intake.tally, *ground.notes),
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
