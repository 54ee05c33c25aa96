"""The decisions that can be made on what the engineer pointed at."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from ..decisions import Kind, Values
from ..results import wording
from ..results.corridor import Corridor, Pick, Place
from ..results.geopackage import Record
from . import typed

_MOST_HOLES = 3
_MOST_SAMPLES = 12
_SOFT_SPOT = 100.0  # metres that are offered around a click
_UNNAMED = re.compile(r"row \d+")  # The engine's name for a sample that has none. It would move with new data.


@dataclass(frozen=True)
class Proposal:
    """A decision that is offered in a menu. `fixed` goes into the file as it is, and `asked` fills the dialog's fields.

    A `strip` in `fixed`, and any key of `choices`, is chosen from a list. `title` names the menu entry and the Undo
    button, and `{length}` in it stands for the chainages.
    """

    kind: Kind
    title: str
    context: str
    fixed: Values
    asked: Mapping[str, str] = field(default_factory=dict)
    choices: Mapping[str, Sequence[str]] = field(default_factory=dict)

    def name(self, values: Values | None = None) -> str:
        """The title, with the figures as they are offered or as they were typed."""
        values = {**self.fixed, **self.asked, **(values or {})}
        length = f"{values.get('from')} to {values.get('to')}" if "from" in values else str(values.get("at"))
        length += f" ({values['strip']})" if values.get("strip") else ""
        return self.title.replace("{length}", length) if self.asked else self.title


def rejections(corridor: Corridor, pick: Pick) -> Iterator[Proposal]:
    """Offer to reject the samples pointed at, the other tests in their holes, those holes, or a borrow area."""
    if pick.table == "borrow_areas" and pick.row:
        name = pick.row["name"]
        yield Proposal(Kind.REJECT, f"Reject borrow area {name}", f"Nothing is taken from {name}.", {"hole": name})
    samples = {each["fid"]: each for each in pick.samples}
    in_holes = {hole: corridor.file.rows("samples", "hole_id = ?", hole) for hole in pick.hole_ids[:_MOST_HOLES]}
    if pick.holes:
        samples.update({each["fid"]: each for rows in in_holes.values() for each in rows})
    tests_first = sorted(samples.values(), key=lambda each: not wording.result_text(each))
    for sample in [each for each in tests_first if not each.get("rejected")][:_MOST_SAMPLES]:
        text = wording.sample_text(corridor, sample)
        context = f"{text}. It is set aside, and the job is mapped without it."
        yield Proposal(Kind.REJECT, f"Reject {text}", context, _identity(corridor, "samples", "sample_id", sample))
    for hole_id, rows in in_holes.items():
        for hole in corridor.file.rows("holes", "hole_id = ?", hole_id):
            if hole["hole"] and not (rows and all(each.get("rejected") for each in rows)):
                context = f"Every test and the log of {hole['hole']} are set aside, and the job is mapped without them."
                named = _identity(corridor, "holes", "hole", {**hole, "depth": None})
                yield Proposal(Kind.REJECT, f"Reject hole {hole['hole']}", context, named)


def designs(corridor: Corridor, pick: Pick) -> Iterator[Proposal]:
    """Offer a design CBR and a treatment for the section at a place, a boundary, and a soft spot or its removal."""
    place = pick.place
    if place is None:
        return
    for strip in corridor.strips_of(place.route) if pick.strip is None else [pick.strip]:
        for section in corridor.spanning("design_sections", place.route, place.distance, place.distance, strip)[-1:]:
            yield _adoption(corridor, section)
            yield _treatment(corridor, section)
    fixed = {"route": place.route, "strip": pick.strip or ""}
    here = corridor.chainage_text(place.route, corridor.round_distance(place, pick.reach))
    context = "The section is split here, and the other boundaries stay."
    yield Proposal(Kind.BOUNDARY, "Add a boundary at {length}", context, fixed, {"at": here})
    context = "This length is dug out and replaced. Its section is designed for the ground that remains."
    around = _around(corridor, place, pick)
    title = "Change the soft spot {length}" if pick.table == "soft_spots" else "Add a soft spot, {length}"
    yield Proposal(Kind.SOFT_SPOT, title, context, fixed, {**around, "depth": ""})
    near = place.distance - pick.reach, place.distance + pick.reach  # A spot may be narrower than the pointer.
    for spot in corridor.spanning("soft_spots", place.route, *near, pick.strip)[:_MOST_HOLES]:
        context = f"Nothing is dug out here, and the section is designed for the ground as it is. {spot['reason']}"
        none = {**_on(spot), "depth": "0 m"}
        yield Proposal(Kind.SOFT_SPOT, "Remove the soft spot {length}", context, none, _ends(corridor, spot))


def acceptances(corridor: Corridor, pick: Pick) -> Iterator[Proposal]:
    """Offer to accept an unmapped weak result, or the cautions on a length."""
    moves = "What you accept leaves the warnings and the sheets, and goes into the calculation record with your reason."
    if pick.table == "weak_unmapped" and pick.row and not pick.row.get("accepted"):
        name = pick.row["sample_id"]
        yield Proposal(Kind.ACCEPT, f"Accept the warning on {name}", moves, {"sample": name})
    elif pick.place:
        found = corridor.spanning("cautions", pick.place.route, *pick.span, pick.strip)
        found = [pick.row] if pick.table == "cautions" and pick.row else found
        lengths = {wording.span_text(corridor, each): each for each in found if not each["accepted"]}
        for each in list(lengths.values())[:_MOST_HOLES]:
            start, end = each["distance_from"], each["distance_to"]
            texts = [
                other["text"]
                for other in corridor.spanning("cautions", each["route"], start, end, each["strip"])
                if start <= other["distance_from"] and other["distance_to"] <= end and not other["accepted"]
            ]
            context = "\n".join([*(f"• {wording.capital(text)}" for text in texts), f"\n{moves}"])
            yield Proposal(Kind.ACCEPT, "Accept the cautions on {length}", context, _on(each), _ends(corridor, each))


def moved_boundary(corridor: Corridor, section: Record, distance: float) -> Proposal:
    """The start of a section, dragged to a distance."""
    was, now = corridor.notation.format(section["chainage_from"]), corridor.chainage_text(section["route"], distance)
    title, fixed = f"Move the boundary at {was} to {{length}}", {"replaces": was, **_on(section)}
    return Proposal(Kind.BOUNDARY, title, "The other boundaries stay.", fixed, {"at": now})


def _adoption(corridor: Corridor, section: Record) -> Proposal:
    tests = f" The tests of {wording.span_text(corridor, section)} are {section.get('results')}."
    context = "This length becomes one section." + tests * bool(section.get("results"))
    asked = {**_ends(corridor, section), "cbr": f"{section['design_cbr']:g}"}
    return Proposal(Kind.ADOPT, "Adopt a design CBR for {length}", context, _on(section), asked)


def _treatment(corridor: Corridor, section: Record) -> Proposal:
    asked = {**_ends(corridor, section), "kind": section.get("treatment") or "cap", "thickness": ""}
    choices: dict[str, Sequence[str]] = {"kind": typed.TREATMENTS}
    if corridor.borrow_areas:
        asked["source"], choices["source"] = "", ["", *corridor.borrow_areas]
    context = "This length becomes one section, with the treatment that you give it."
    return Proposal(Kind.TREAT, "Choose the treatment of {length}", context, _on(section), asked, choices)


def _on(length: Record) -> Values:
    return {"route": length["route"], "strip": length["strip"]}


def _ends(corridor: Corridor, length: Record) -> dict[str, str]:
    return {end: corridor.notation.format(length[f"chainage_{end}"]) for end in ("from", "to")}


def _around(corridor: Corridor, place: Place, pick: Pick) -> dict[str, str]:
    if pick.length:
        return _ends(corridor, pick.length)
    middle = corridor.round_distance(place, pick.reach)
    start, end = max(middle - _SOFT_SPOT / 2, 0), min(middle + _SOFT_SPOT / 2, corridor.profile(place.route).length)
    return {"from": corridor.chainage_text(place.route, start), "to": corridor.chainage_text(place.route, end)}


def _identity(corridor: Corridor, table: str, column: str, record: Record) -> Values:
    """The keys that name a sample or hole. Its place is given only if needed, so a resurvey keeps the rejection."""
    name = record[column]
    values: dict[str, str | float] = (
        {} if _UNNAMED.fullmatch(name) else {"sample" if table == "samples" else "hole": name}
    )
    namesakes = corridor.file.select(table, ("fid",), f"{column} = ?", name)
    if not values or len(namesakes) > 1:
        if record["chainage"] is not None:
            values.update(at=corridor.notation.format(record["chainage"]), route=record["route"] or "")
        if record["depth"] is not None:
            values["depth"] = f"{record['depth']:g} m"
    return values
