"""Everything that a map reads from files. It is read before the first stage, so a slip stops the run at once."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cbr_gis.alignment import Alignment
from cbr_gis.chainage import Notation
from cbr_gis.chainage.units import job_units
from cbr_gis.design.boundaries import read_boundaries
from cbr_gis.design.brief import Brief
from cbr_gis.design.decisions import Decisions
from cbr_gis.design.limits import read_limits
from cbr_gis.design.rules import load_rule
from cbr_gis.errors import InputError
from cbr_gis.io.decisions_file import read_decisions
from cbr_gis.io.result_file import Previous, read_previous
from cbr_gis.locate.covariates import Covariate, read_covariates
from cbr_gis.locate.intake import Intake
from cbr_gis.settings import Settings
from cbr_gis.soil.job import ready_model
from cbr_gis.soil.values import Predictor
from cbr_gis.works.specification import Specification, read_specification

MAX_STEPS = 2_500_000


@dataclass(frozen=True, eq=False)
class Job:
    """The samples on their road, and what the engineer asks of the design and the works."""

    intake: Intake
    brief: Brief
    spec: Specification
    base: Predictor | None
    """The ready soil model, if there is one."""
    covariates: list[Covariate]
    previous: Previous | None


def read_job(intake: Intake, settings: Settings, fitted: Job | None = None) -> Job:
    """Read the other files that the settings name. Those of the fit are taken from any job `fitted` before."""
    road = intake.alignment
    assert road is not None
    brief = read_brief(road, intake.notation, settings)
    _check_size(sum(end - start for start, end in brief.limits.values()), settings)
    spec = read_specification(settings, intake.notation, brief.rule)
    previous = read_previous(settings)
    if fitted:
        return Job(intake, brief, spec, fitted.base, fitted.covariates, previous)
    return Job(intake, brief, spec, ready_model(settings), read_covariates(road, settings), previous)


def read_brief(road: Alignment, notation: Notation, settings: Settings) -> Brief:
    """Read the rule, limits, boundaries and decisions that the settings name."""
    limits = read_limits(settings.limits, road, notation)
    entries = read_decisions(Path(settings.decisions)) if settings.decisions else []
    return Brief(
        settings,
        notation,
        load_rule(settings, job_units(notation)),
        limits,
        read_boundaries(settings.boundary, road, notation),
        Decisions(entries, road, limits, notation),
    )


def _check_size(length: float, settings: Settings) -> None:
    """Refuse at once what would exhaust memory or disk."""
    if length / settings.step > MAX_STEPS:
        raise InputError(
            f"{length / 1000:,.0f} km in steps of {settings.step:g} m is more than {MAX_STEPS:,} steps. "
            f"Give --step {np.ceil(length / MAX_STEPS):g} or more, or choose routes with --route."
        )
