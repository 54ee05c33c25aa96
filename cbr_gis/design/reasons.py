"""The words beside the design: why each section has its figure, and the basis of the whole schedule."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from cbr_gis.chainage.units import job_units
from cbr_gis.corridor.profile import RouteProfile
from cbr_gis.design.boundaries import STRONG_CBR
from cbr_gis.design.brief import Brief
from cbr_gis.design.change_points import WORTHWHILE
from cbr_gis.design.design_cbr import HIGHEST_IF_SOFT, LOWEST_CBR
from cbr_gis.design.figures import Basis, SetBy
from cbr_gis.design.section_tests import SectionTests, enough_tests, share_of_weakest
from cbr_gis.design.sections import Sections
from cbr_gis.ground.extents import REACH
from cbr_gis.ground.findings import few, named
from cbr_gis.ground.runs import rows_between
from cbr_gis.ground.site import StripGround
from cbr_gis.ground.soils import TOO_SOFT_CBR, Unit
from cbr_gis.messages import count


def section_reasons(sections: Sections, profile: RouteProfile, ground: StripGround, brief: Brief) -> list[str]:
    """For each section: its unit, its holes and its tests, then what set its figure and what that assumes."""
    figures, units = sections.figures, job_units(brief.notation)
    tested = ground.found["hole_id"][(ground.found["result"] != "") & ground.found["in_window"]]
    holes = ground.holes[ground.strip.speaking(ground.holes) | ground.holes["hole_id"].isin(tested).to_numpy()]
    if len(exposed := ground.found[ground.found["exposed"] & ~ground.found["dug_out"]]):
        holes = pd.concat([holes, exposed])
    column = {name: holes[name].to_numpy() for name in ("hole_id", "hole", "unit", "geology")}
    start, end = (ground.spots[name].to_numpy() for name in ("distance_from", "distance_to"))
    gaps, reasons = figures.ground.mean(profile.gap), []
    in_section = rows_between(holes["distance"].to_numpy(float), figures.bounds)
    for at, (row, rows) in enumerate(zip(sections.table.itertuples(), in_section, strict=True)):
        tests = figures.tests[at]
        if row.basis == Basis.ADOPTED:
            parts = [sections.stated[at].rstrip(".")]
        elif row.basis == Basis.FILL:
            parts = ["High fill"]
        else:
            found = _ground(row.unit, {name: values[rows] for name, values in column.items()}) + _tested(tests)
            parts = [
                found,
                *(
                    [sections.stated[at]]
                    if sections.stated[at]
                    else _figure(row, at, sections, gaps[at], profile, brief)
                ),
            ]
        dug = (np.minimum(end, row.distance_to) - np.maximum(start, row.distance_from)).clip(0).sum()
        if dug >= 1:
            with_tests = f", with {count(tests.left_out, 'test')}" * bool(tests.left_out)
            parts.append(f"assumes the removal of {units.length.text(dug)} of soft spots{with_tests}")
        if tests.only:
            parts.append(f"only {tests.only} count, as most are below the figure of all the tests")
        if not np.isnan(row.equilibrium_cbr):
            parts.append(f"equilibrium CBR is for a plasticity index of {tests.plasticity:g}")
        reasons.append("; ".join(parts))
    return reasons


def _ground(unit: str, holes: dict[str, np.ndarray]) -> str:
    """The unit and its holes, and the next commonest unit."""
    # A hole in a cutting may show two units. It counts once, for the section's own if it can.
    once = {holes["hole_id"][at]: at for at in np.argsort(holes["unit"] == unit, kind="stable")}
    holes = {name: values[sorted(once.values())] for name, values in holes.items()}
    alike = holes["unit"] == unit
    name = Unit(unit).label
    geology = Counter(each for each in holes["geology"][alike] if each.casefold() not in ("", name.casefold()))
    name += "".join(f" ({each})" for each, _ in geology.most_common(1))
    if not alike.any():
        return name
    if alike.all():
        return f"{name} in {few(holes['hole']) if len(alike) <= 3 else count(len(alike), 'hole')}"
    other, times = Counter(holes["unit"][~alike]).most_common(1)[0]
    return f"{name} in {alike.sum():,} of {count(len(alike), 'hole')} and {Unit(other).label.lower()} in {times:,}"


def _tested(tests: SectionTests) -> str:
    results = tests.results.split(", ")
    if not tests.tests and np.isfinite(tests.least_result):
        return f", with results only of another kind, down to {tests.least_result:.3g}"
    if tests.tests < 2:
        return f", with one CBR test, of {results[0]}" if tests.tests else ", with no CBR test"
    return f", with {count(tests.tests, 'CBR test')} from {results[0]} to {results[-1]}"


def _figure(row: Any, at: int, sections: Sections, gap: float, profile: RouteProfile, brief: Brief) -> Iterator[str]:
    """What set the figure, and why it is not the tests' own."""
    figures, rule, units = sections.figures, brief.rule, job_units(brief.notation)
    tests, pocket = figures.tests[at], figures.pocket[at]
    model, set_by = f"the model gives {row.model_cbr:g}, but", SetBy(figures.set_by[at])
    if pocket and set_by in (SetBy.WEAK_RESULT, SetBy.WEAK_PREDICTION):
        yield f"{named(pocket.cause, units)}, is well below the design around it, and governs halfway to the next holes"
    elif set_by is SetBy.ROCK:
        yield "the figure is presumed from its description"
    elif set_by is SetBy.NOTHING_WEAKER:
        yield f"{model} neither a result there nor the figure of all the road's tests is so low"
    elif set_by is SetBy.TESTS_ALONE:
        figure = "lowest" if tests.tests < rule.fewest_tests else f"{rule.percentile:g}% value"
        yield f"the figure is the {figure} of the tests"
    elif set_by is SetBy.MODEL:
        if pocket and pocket.cause and pocket.cbr >= row.design_cbr:
            yield f"it is a section because of {named(pocket.cause, units)}"
        whole = ""
        if not np.isnan(figures.part_of[at, 0]):
            start, end = figures.part_of[at]
            ends = profile.route.chainage_at(start), profile.route.chainage_at(end, "back")
            whole = " from {} to {}".format(*(brief.notation.format(float(each)) for each in ends))
        yield f"the figure is predicted for {rule.percentile:g}% of the ground{whole}"
    else:
        share, least = share_of_weakest(tests.counted, rule), tests.at_most < LOWEST_CBR
        yield {
            SetBy.BACKFILL: "it rests on the backfill of a soft spot, which must have at least this figure",
            SetBy.WEAK_LOG: f"{model} the soil that is logged as soft or swelling governs",
            SetBy.TESTS_OF_WEAK_GROUND: f"{model} ground this weak takes the figure of its tests alone"
            + f", or {LOWEST_CBR:g} at the least" * least,
            SetBy.LOWEST_TEST: f"{model} a section with {tests.counted_text} is not designed "
            f"below {f'{share:.0%} of ' * (share < 1)}{tests.weaker or 'its lowest test'}",
        }[set_by]
        return

    if row.design_cbr < tests.lowest:
        in_gaps, enough = gap > 1 - rule.share, tests.counted >= enough_tests(rule)
        if tests.weaker and (tests.weakest <= WORTHWHILE * row.design_cbr or (enough and not in_gaps)):
            yield f"it is below the lowest test because of {tests.weaker}"
        elif in_gaps:
            yield (
                f"it is below the lowest test because {gap:.0%} of it lies in gaps between the remaining holes, where "
                "the ground may be as weak as it is elsewhere on the job"
            )
        elif not enough:
            yield f"it is below the lowest test because {tests.counted_text} may well miss the weakest ground"
    elif row.design_cbr > tests.measured_cbr and row.basis == Basis.MODEL:
        yield f"it is above the tests' own {tests.measured_cbr:g} because the model weighs all the job's evidence"
    elif not tests.counted and set_by is SetBy.MODEL and tests.weakest <= WORTHWHILE * row.design_cbr:
        yield f"its weakest evidence is {tests.weaker}"


def design_basis(brief: Brief, spots: pd.DataFrame) -> tuple[str, ...]:
    """How the job's sections were designed, in sentences from which each figure can be redone."""
    settings, units = brief.settings, job_units(brief.notation)
    sentences = [
        brief.rule.statement,
        "Each hole speaks for the road halfway to the next that says otherwise. A log, result or index test is "
        f"a section of its own, however short, where the design CBR around it, up to {STRONG_CBR:g}, is over "
        f"{WORTHWHILE:g} times as high. "
        f"A section with {enough_tests(brief.rule)} tests or more is not designed below the lowest, unless a log, an "
        "index test, another kind of result or a gap says so. With fewer tests, that limit is lower in proportion. "
        f"None is given less than {TOO_SOFT_CBR:g} unless a result in it or the figure of all the road's tests is "
        f"lower, nor more than {HIGHEST_IF_SOFT:g} if it is logged as soft. "
        f"A figure of {HIGHEST_IF_SOFT:g} or less is lowered to that of the tests alone, but not below {LOWEST_CBR:g}. "
        f"So is one below {settings.threshold:g}, in a section of under {enough_tests(brief.rule)} samples. "
        "A test that sets a figure is rounded down only to a tenth.",
    ]
    if settings.design_from == "tests":
        sentences.append(
            "The design CBR is the figure of the tests alone. A section with no test, or whose figure is hidden by an "
            "upper bound, keeps the predicted one. The boundaries come from the prediction."
        )
    elif settings.design_from == "lower":
        sentences.append("The design CBR is the lower of the predicted figure and that of the tests alone.")
    if len(spots):
        sentences.append(
            "The design assumes that each soft spot is dug out and backfilled. Its volume is length × width × depth, "
            f"and is provisional beyond {units.length.text(REACH)} from a hole that found it. Capping is laid on "
            "top of that backfill, and replacement takes the place of the top of it."
        )
    return tuple(sentences)
