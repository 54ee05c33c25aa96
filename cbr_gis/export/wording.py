"""The words that several outputs share: the title block, the notes for a drawing, and the calculation record."""

from collections.abc import Iterator
from typing import Any

from cbr_gis.alignment import Route
from cbr_gis.chainage import Notation
from cbr_gis.chainage.units import Unit, job_units
from cbr_gis.messages import count
from cbr_gis.result import MapResult, Origin
from cbr_gis.samples.kinds import KIND_LABELS, result_text
from cbr_gis.samples.schema import Status
from cbr_gis.settings import OPTIONS, Settings

RECORD_NOTE = "Sources, checks and accepted warnings are in the calculation record, in the report and the workbook."


def capital(text: str) -> str:
    """With a capital first letter, and CBR left as it is."""
    return text[:1].upper() + text[1:]


def equation(route: Route, distance: float, notation: Notation) -> str:
    """Both chainages of a station equation."""
    back, ahead = route.chainage_at([distance], "back")[0], route.chainage_at([distance])[0]
    return f"{notation.format(back, 1)} back = {notation.format(ahead, 1)} ahead"


def limits(result: MapResult, row: Any) -> str:
    """A row's two chainages."""
    return f"{result.notation.format(row.chainage_from)} to {result.notation.format(row.chainage_to)}"


def exact(value: float, unit: Unit) -> str:
    """A width or a thickness with enough figures for a volume to be redone from it, as in 23.62 in."""
    return f"{unit.convert(value):,.4g} {unit.symbol}"


def open_points(result: MapResult) -> list[str]:
    """What is unresolved, in words fit for a drawing. The schedules have the particulars."""
    weak, stale = (result.weak_unmapped["accepted"] == "").sum(), (result.decisions["outcome"] != "").sum()
    review = result.revisions["review"].sum()
    points = (
        weak and f"The design does not allow for {count(weak, 'weak result')}: see Unmapped weak results.",
        stale and f"{count(stale, 'decision needs', 'decisions need')} attention: see Decisions.",
        review and f"{count(review, 'length is', 'lengths are')} kept as issued, but for review: see Revisions.",
    )
    return [*result.shortfalls, *filter(None, points)]


def line_note(result: MapResult) -> str:
    """What the road's line is, where it is not the designer's."""
    return {
        Origin.pits: "The road is drawn as a line through the pits. It is not the design line.",
        Origin.chainage: "Straight-line diagram: the job has chainages and no plan.",
    }.get(result.alignment.origin, "")


def title_block(settings: Settings) -> dict[str, str]:
    """The fields of the title block that were given, by their labels.

    >>> title_block(Settings(drawing_number="G-101", revision="B"))
    {'Drawing number': 'G-101', 'Revision': 'B'}
    """
    names = ("firm", "client", "drawing_number", "revision", "status", "drawn_by", "checked_by", "approved_by", "date")
    return {OPTIONS[name].label: value for name in names if (value := getattr(settings, name))}


def depth_window(result: MapResult) -> str:
    """The depths that the map describes, in the job's units."""
    unit = job_units(result.notation).depth
    top, bottom = unit.convert(result.settings.depth[0]), unit.convert(result.settings.depth[1])
    below = "below formation in cuttings, else below ground" if result.settings.formation else "deep"
    return f"{top:.3g} to {bottom:.3g} {unit.symbol} {below}"


def _accepted(result: MapResult) -> Iterator[str]:
    for row in result.cautions[result.cautions["accepted"] != ""].itertuples():
        place = ", ".join(filter(None, [row.route, row.strip, limits(result, row) * bool(row.section)])) or "The job"
        yield f"{place}: {row.text}. Accepted: {row.accepted}"
    for row in result.weak_unmapped[result.weak_unmapped["accepted"] != ""].itertuples():
        yield f"{row.sample_id}, CBR {row.result}: {row.reason}. Accepted: {row.accepted}"


def calculation_record(result: MapResult) -> dict[str, list[str]]:
    """What a checker needs and an issued sheet leaves out, under headings: method, sources, self-check and inputs."""
    settings, samples = result.settings, result.samples
    used, length = samples[samples["status"] == Status.USED], job_units(result.notation).length
    tests = (result_text(used, result.cbr_kind) != "").sum()
    found = "penalised change points" if settings.sectioning == "changepoint" else "cumulative differences (AASHTO)"
    sections = (
        f"Boundaries are found by {found} in the predicted ln CBR, at least {length.text(settings.min_section)} apart. "
        "A change of ground unit, a weak log, result or index test, or a decision can make a shorter section."
    )
    if settings.boundary:
        own = "Boundaries are the engineer's own."
        sections = own if len(result.alignment.routes) == 1 else f"{own} On routes with none: {sections}"
    parts = {
        "Sources and their standing": [result.rule.source, *result.pavement_sources],
        "Sectioning": [sections],
        "Prediction": [
            f"The ground {depth_window(result)} is mapped from {count(len(used), 'sample')}, with "
            f"{count(tests, 'test')} of {KIND_LABELS[result.cbr_kind]}. The map gives what a new test in the weakest "
            f"layer would show. Soil model: {result.method}."
        ],
        "Held-out check": [" ".join(result.check.sentences())],
        "Accepted warnings": list(_accepted(result)),
        "Notes": list(result.notes),
        "Inputs": [f"{name}, SHA-256 {checksum}" for name, checksum in result.inputs],
    }
    return {heading: texts for heading, texts in parts.items() if texts}
