"""The words beside the design: each section's reason and cautions, and the basis of the whole schedule."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from cbr_gis.chainage.units import job_units
from cbr_gis.corridor.profile import Evidence
from cbr_gis.design.brief import Brief
from cbr_gis.design.cautions import ground_cautions
from cbr_gis.design.section_tests import SectionTests
from cbr_gis.design.sections import Basis, Sections
from cbr_gis.messages import count

_NOTABLE_SHARE = 0.25  # of a section's length, or of the shortest section's if that is less


def with_remarks(table: pd.DataFrame, sections: Sections, hazards: pd.DataFrame) -> pd.DataFrame:
    """The table of the sections, with a `reason` and a `caution` for each."""
    profile, brief = sections.profile, sections.brief
    chainage = profile.route.chainage_at(hazards["distance"])
    found = ground_cautions(hazards, sections.spots, sections.bounds, chainage, brief.notation)
    near_tests, dug = sections.ground.share(profile.evidence == Evidence.TESTED) > 0, sections.ground.dug_length()
    reasons, cautions = [], []
    for at, row in enumerate(table.itertuples()):
        tests = sections.tests[at]
        reasons.append("; ".join([_source(row, at, sections), *_assumptions(row, tests, dug[at], brief)]))
        if row.basis == Basis.FILL:
            of_basis = _fill_cautions(row, brief)
        else:
            of_basis = _evidence_cautions(row, tests, near_tests[at], brief)
        cautions.append("; ".join([*found[at], *of_basis]))
    return table.assign(reason=reasons, caution=cautions)


def _source(row: Any, at: int, sections: Sections) -> str:
    brief, figures = sections.brief, sections.figures
    if decision := sections.adopted[at]:
        return f"Adopted: {decision.entry.reason.rstrip('.')}"
    if row.basis == Basis.FILL:
        return "High fill"
    if row.basis == Basis.TESTS:
        few = row.tests < brief.rule.fewest_tests
        figure = "lowest" if few else f"{brief.rule.percentile:g}% value"
        return f"The {figure} of {count(row.tests, 'test')}" if row.tests > 1 else "Its only test"
    first, last = np.searchsorted(figures.parts, [row.distance_from, row.distance_to])
    if (cbr := figures.part_cbr[first:last]).max() > cbr.min():
        start, end = figures.parts[first + cbr.argmin() :][:2]
        ends = sections.profile.route.chainage_at(start), sections.profile.route.chainage_at(end, "back")
        weakest = " to ".join(brief.notation.format(float(each)) for each in ends)
        return f"Predicted for its weakest part, {weakest}; other parts reach {cbr.max():g}"
    return f"Predicted for {brief.rule.percentile:g}% of the ground"


def _assumptions(row: Any, tests: SectionTests, dug: float, brief: Brief) -> Iterator[str]:
    if dug:
        with_tests = f", with {count(tests.left_out, 'test')}" if tests.left_out else ""
        yield f"assumes the removal of {job_units(brief.notation).length.text(dug)} of soft spots{with_tests}"
    if tests.only:
        yield f"only {tests.only} count, as most are below the figure of all the tests"
    if not np.isnan(row.equilibrium_cbr):
        yield f"equilibrium CBR is for a plasticity index of {tests.plasticity:g}"


def _fill_cautions(row: Any, brief: Brief) -> Iterator[str]:
    if row.model_cbr < brief.settings.threshold:
        yield f"the ground under the fill is weak, CBR {row.model_cbr:g}, so check its stability"


def _evidence_cautions(row: Any, tests: SectionTests, near_tests: bool, brief: Brief) -> Iterator[str]:
    settings = brief.settings
    if row.measured_cbr < row.design_cbr:
        yield f"the tests alone give a lower CBR, {row.measured_cbr:g}"
    if row.model_cbr < row.design_cbr:
        yield f"the model gives a lower CBR, {row.model_cbr:g}"
    if row.equilibrium_cbr < row.design_cbr:
        yield f"plasticity gives a lower equilibrium CBR, {row.equilibrium_cbr:g}"
    if row.basis == Basis.TESTS and row.tests < brief.rule.fewest_tests:
        yield f"too few tests for the rule, which needs {brief.rule.fewest_tests}"
    if row.basis == Basis.MODEL and settings.design_from == "tests":
        yield "the tests give no figure, so the model's stands"
    if tests.bounds:
        yield f"{count(tests.bounds, 'result is', 'results are')} only an upper bound"
    if tests.other_effort:
        yield f"{count(tests.other_effort, 'test')} at the other compaction effort left out of the tests' figures"
    if not near_tests:
        yield "no CBR test near it"
    notable = _NOTABLE_SHARE * min(1, 2 * settings.min_section / row.length)
    if row.share_unsampled >= notable:
        yield f"{max(row.share_unsampled, 0.01):.0%} unsampled"
    if row.share_high_fill >= _NOTABLE_SHARE:
        yield f"{row.share_high_fill:.0%} on high fill, which the ground does not govern"


def design_basis(brief: Brief, spots: pd.DataFrame) -> tuple[str, ...]:
    """How the job's sections were designed, in sentences from which each figure can be redone."""
    settings, rule = brief.settings, brief.rule
    sentences = [rule.statement]
    if settings.design_from == "tests":
        sentences.append(
            "The design CBR is the measured figure, not the predicted one. A section with no test, or whose figure is "
            "hidden by an upper bound, keeps the predicted one. The boundaries come from the prediction."
        )
    elif settings.design_from == "lower":
        sentences.append("The design CBR is the lower of the predicted and the measured figure.")
    if len(spots):
        sentences.append(
            "The design assumes that each soft spot is dug out and backfilled. Its volume is length × width × depth. "
            "A section's treatment is laid on top of that backfill, and is no part of it."
        )
    return tuple(sentences)
