"""The alignments of a design file, of which an odd one need not spoil the rest."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import compress

from cbr_gis.alignment.drawing import Drawing, Line, chosen
from cbr_gis.alignment.formats import curves
from cbr_gis.errors import InputError
from cbr_gis.messages import WarningNote, listing

_REMEDY = "Export it again with only straights, arcs and clothoids, or as a DXF polyline"


def draw_alignments(names: list[str], draw: Callable[[int], Line], wanted: tuple[str, ...]) -> Drawing:
    """Draw each wanted alignment by its position. One that cannot be is left out, unless it was asked for by name."""
    faults: dict[str, InputError] = {}

    def lines() -> Iterator[Line]:
        for position, name in compress(enumerate(names), chosen(names, wanted)):
            try:
                yield replace(draw(position), route=name)
            except InputError as error:
                faults[name] = error

    drawing = Drawing(curves.limited(lines()), every_route=names, unreadable=list(faults))
    if faults:
        (name, error), *others = faults.items()
        if wanted or not drawing.lines:
            raise InputError(
                f"Alignment {name!r} cannot be used, as {error}. {_REMEDY}; or choose other alignments with --route."
            ) from error
        more = f" Also left out: {listing([other for other, _ in others])}." if others else ""
        drawing.notes.append(WarningNote(f"Alignment {name!r} is left out, as {error}. {_REMEDY}.{more}"))
    return drawing
