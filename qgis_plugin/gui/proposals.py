"""The decisions that can be made on what the engineer pointed at."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ..decisions import Kind
from ..results import wording
from ..results.corridor import Corridor, Place
from ..results.geopackage import Record
from .decision_dialog import Proposal, Values
from .pick import Pick

_MOST_HOLES = 3
_MOST_SAMPLES = 12
_SOFT_SPOT = 100.0  # metres that are offered around a click
_UNNAMED = re.compile(r"row \d+")  # The engine's name for a sample that has none. It would move with new data.


def rejections(corridor: Corridor, pick: Pick) -> Iterator[Proposal]:
    """Of the samples pointed at, of the other tests in their holes, and of those holes."""
    samples = {each["fid"]: each for each in pick.samples}
    in_holes = {hole: corridor.file.rows("samples", (), "hole_id = ?", hole) for hole in pick.hole_ids[:_MOST_HOLES]}
    if pick.holes:
        samples.update({each["fid"]: each for rows in in_holes.values() for each in rows})
    tests_first = sorted(samples.values(), key=lambda each: not wording.result_text(each))
    for sample in [each for each in tests_first if not each.get("rejected")][:_MOST_SAMPLES]:
        text = wording.sample_text(corridor, sample)
        context = f"{text}. It is set aside, and the job is mapped without it."
        yield Proposal(Kind.REJECT, f"Reject {text}", context, _identity(corridor, "samples", "sample_id", sample))
    for hole_id, rows in in_holes.items():
        for hole in corridor.file.rows("holes", (), "hole_id = ?", hole_id):
            if hole["hole"] and not (rows and all(each.get("rejected") for each in rows)):
                context = f"Every test and the log of {hole['hole']} are set aside, and the job is mapped without them."
                named = _identity(corridor, "holes", "hole", {**hole, "depth": None})
                yield Proposal(Kind.REJECT, f"Reject hole {hole['hole']}", context, named)


def designs(corridor: Corridor, pick: Pick) -> Iterator[Proposal]:
    """A design CBR for the section at a place or for the chosen length, a boundary, and a soft spot."""
    place = pick.place
    if place is None:
        return
    strips = corridor.strips_of(place.route) if pick.strip is None else [pick.strip]
    for strip in strips:
        for section in corridor.spanning("design_sections", place.route, place.distance, place.distance, strip)[-1:]:
            yield _adoption(corridor, section)
    fixed = {"route": place.route, "strip": pick.strip or ""}
    here = corridor.chainage_text(place.route, place.distance)
    context = "The section is split here, and the other boundaries stay."
    yield Proposal(Kind.BOUNDARY, "Add a boundary" + f" at {here}" * (not pick.length), context, fixed, {"at": here})
    context = "This length is dug out and replaced. Its section is designed for the ground that remains."
    yield Proposal(Kind.SOFT_SPOT, "Add a soft spot", context, fixed, {**_around(corridor, place, pick), "depth": ""})


def moved_boundary(corridor: Corridor, section: Record, distance: float) -> Proposal:
    """The start of a section, dragged to a distance."""
    was, now = corridor.notation.format(section["chainage_from"]), corridor.chainage_text(section["route"], distance)
    fixed = {"replaces": was, "route": section["route"], "strip": section["strip"]}
    return Proposal(Kind.BOUNDARY, f"Move the boundary at {was}", "The other boundaries stay.", fixed, {"at": now})


def _adoption(corridor: Corridor, section: Record) -> Proposal:
    figures = [f"The design CBR is {section['design_cbr']:g}%."]
    if section.get("model_cbr") not in (None, section["design_cbr"]):
        figures.append(f"The model gives {section['model_cbr']:g}%.")
    if section.get("results"):
        figures.append(f"The tests are {section['results']}.")
    asked = {end: corridor.notation.format(section[f"chainage_{end}"]) for end in ("from", "to")}
    return Proposal(
        Kind.ADOPT,
        f"Adopt a design CBR for {wording.span_text(corridor, section)}",
        " ".join(figures),
        {"route": section["route"], "strip": section["strip"]},
        {**asked, "cbr": f"{section['design_cbr']:g}"},
    )


def _around(corridor: Corridor, place: Place, pick: Pick) -> dict[str, str]:
    if pick.length:
        return {end: corridor.notation.format(pick.length[f"chainage_{end}"]) for end in ("from", "to")}
    start = max(place.distance - _SOFT_SPOT / 2, 0)
    end = min(place.distance + _SOFT_SPOT / 2, corridor.profile(place.route).length)
    return {"from": corridor.chainage_text(place.route, start), "to": corridor.chainage_text(place.route, end)}


def _identity(corridor: Corridor, table: str, column: str, record: Record) -> Values:
    """Its name, with its place and depth only if they are needed: a resurvey must not undo a rejection."""
    name = record[column]
    values: Values = {} if _UNNAMED.fullmatch(name) else {"sample" if table == "samples" else "hole": name}
    namesakes = corridor.file.select(table, ("fid",), f"{column} = ?", name)
    if not values or len(namesakes) > 1:
        if record["chainage"] is not None:
            values.update(at=corridor.notation.format(record["chainage"]), route=record["route"] or "")
        if record["depth"] is not None:
            values["depth"] = record["depth"]
    return values
