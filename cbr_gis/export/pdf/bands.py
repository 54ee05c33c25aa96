"""The bands under the long section, each one fact along the road. A band with nothing in it is left out."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from cbr_gis.export import palette
from cbr_gis.export.pdf import lettering, symbols
from cbr_gis.export.pdf.contents import Rows, Sheet, Strip
from cbr_gis.export.pdf.layout import runs
from cbr_gis.export.pdf.lettering import CENTRE, LEFT, PLAIN, QUIET, RIGHT, SMALL, STRONG, Style
from cbr_gis.export.pdf.long_section import draw_difference, step_points, to_ends
from cbr_gis.export.pdf.page import HAIR, RULE, TINT, WHITE, Box, Page, ink_on, text_box
from cbr_gis.result import Rank, Treatment, Unit

_HEADLINE = Style(7.5, bold=True)
_CALLOUTS = {"Act before building": palette.THRESHOLD, "Decisions": palette.DECISION, "Revised": palette.NEXT_TEST}
_ALARM = STRONG._replace(colour=palette.THRESHOLD)
_MOST_IN_WORDS = 12  # callouts in a band: with more, the first would leave no room for the numbers of the rest
_CALLOUT = 70.0
_BASES = {"adopted": "adopted", "tests": "from tests", "fill": "on fill", "presumed": "presumed"}


class Band(NamedTuple):
    """A band, with the title and note that stand in the margin beside it."""

    title: str
    note: str
    height: float
    draw: Callable[[Page, Box], object]
    stretch: float = 0.0
    """Its share of the height that the bands leave over."""
    framed: bool = True


def strip_bands(sheet: Sheet, strip: Strip) -> list[Band]:
    """The bands of one strip, from the top."""
    result = sheet.job.result
    bands = (
        (len(strip.ground_units), "Ground unit", "", 4.5, _ground_units),
        (True, "Design section", "", 11, _sections),
        (sheet.job.treated, "Treatment", "", 10, _treatment),
        (len(result.pavement_working), "Pavement", "", 7, _pavement),
        (len(strip.soft_spots), "Soft spots", "dig out and replace", 6.5, _soft_spots),
        (len(strip.stretches), "Weak stretches", "", 5, _stretches),
        ("chance" in sheet.job.extras, "Chance", f"below CBR {result.settings.threshold:g}", 8, _chance),
        (
            result.settings.sectioning == "cumulative",
            "Cumulative difference",
            "",
            12,
            _difference,
        ),
    )
    return [
        Band(title, note, height, partial(draw, sheet, strip)) for wanted, title, note, height, draw in bands if wanted
    ]


def road_bands(sheet: Sheet) -> list[Band]:
    """The bands that the strips share."""
    bands: tuple[tuple[object, str, str, float, Callable[..., None]], ...] = (
        *(
            (len(rows), title, "", 3.5 + 3 * min(len(rows), 2), partial(_callouts, rows, _CALLOUTS[title]))
            for title, rows in sheet.callouts.items()
        ),
        (sheet.strips[0].profile["earthworks"].any(), "Cut and fill", "", 4.5, _earthworks),
        (sheet.samples["soil"].any() or sheet.samples["caution"].any(), "Soil class", "weakest in hole", 9, _soils),
        (len(sheet.next_tests), "Next tests", "", 6.5, _next_tests),
    )
    return [Band(title, note, height, partial(draw, sheet)) for wanted, title, note, height, draw in bands if wanted]


def fitted(page: Page, box: Box, y: float, texts: Iterable[str], style: Style) -> bool:
    """Write the first of the texts that fits across the box."""
    for text in texts:
        if lettering.width(text, style.size, style.bold) <= box.width - 0.8:
            page.write(text_box(box.centre[0], y, text, style, CENTRE), text, style)
            return True
    return False


def _cells(sheet: Sheet, box: Box, rows: Any) -> list[tuple[Box, Any]]:
    """Each row, with its part of the band."""
    ends = (sheet.extent.x(rows[end]).tolist() for end in ("distance_from", "distance_to"))
    return [(Box(left, box.top, right, box.bottom), row) for left, right, row in zip(*ends, rows, strict=True)]


def _limits(sheet: Sheet, row: Any) -> str:
    notation = sheet.job.result.notation
    return f"{notation.format(row.chainage_from)} to {notation.format(row.chainage_to)}"


def _ground_units(sheet: Sheet, strip: Strip, page: Page, box: Box) -> None:
    for cell, row in _cells(sheet, box, strip.ground_units):
        colour, name = palette.UNIT_COLOURS[row.unit], Unit(row.unit).label
        page.box(cell, colour, palette.CASING, HAIR)
        names = [lettering.one_line(f"{name}: {row.geology}")] * bool(row.geology)
        fitted(page, cell, box.centre[1], [*names, name], Style(colour=ink_on(colour)))


def _sections(sheet: Sheet, strip: Strip, page: Page, box: Box) -> None:
    for cell, row in _cells(sheet, box, strip.sections):
        page.box(cell, TINT if row.section % 2 else None, palette.CASING)
        cbr, mark = f"{row.design_cbr:g}", " ⚠" * (row.caution_rank in (Rank.ACT, Rank.CHECK))
        basis = f", {_BASES[row.basis]}" if row.basis != "model" else ""
        headings = (f"No. {row.section}: design CBR {cbr}{basis}{mark}", f"No. {row.section}: CBR {cbr}{mark}")
        colour = palette.DECISION if row.basis == "adopted" else palette.INK
        style = _HEADLINE._replace(colour=palette.THRESHOLD if row.caution_rank == Rank.ACT else colour)
        if not fitted(page, cell, box.top + 2.5, [*headings, cbr + mark, cbr], style):
            _upright(page, cell, f"CBR {cbr}", style.colour)
            continue
        modulus = sheet.job.units.modulus.text(row.modulus) if row.modulus > 0 else ""
        grade = [each for each in (row.subgrade_class, modulus) if each]
        fitted(page, cell, box.top + 6, ["; ".join([_limits(sheet, row), *grade]), "; ".join(grade), *grade[:1]], PLAIN)
        tested = [f"tests alone {row.measured_cbr:g} (n = {row.tests})"] if row.measured_cbr >= 0 else []
        tested += [f"n = {row.tests}"] if row.tests else ["no CBR test", "n = 0"]
        if basis and row.model_cbr > 0:
            tested = [f"model {row.model_cbr:g}; {each}" for each in tested] + [f"model {row.model_cbr:g}"]
        fitted(page, cell, box.top + 9, tested, QUIET)


def _upright(page: Page, cell: Box, text: str, colour: str) -> None:
    """For a section too short for its figure to be written along it."""
    style = STRONG._replace(colour=colour, upright=True)
    if cell.holds(space := text_box(*cell.centre, text, style, CENTRE)):
        page.write(space, text, style)


def _treatment(sheet: Sheet, strip: Strip, page: Page, box: Box) -> None:
    units = sheet.job.units
    for cell, row in _cells(sheet, box, strip.sections):
        page.box(cell, palette.TREATMENT if row.thickness > 0 else None, palette.CASING)
        notes = [f"proof-test to CBR {row.proof_cbr:g}"] * (row.proof_cbr > 0)
        if row.thickness > 0:
            thickness, volume = units.thickness.text(row.thickness), units.volume.text(row.volume)
            size = f"{units.length.text(row.length)} × {units.length.convert(row.width):.4g} {units.length.symbol}"
            names = [f"{Treatment(row.treatment).label}, {thickness}", thickness, units.thickness.number(row.thickness)]
            fitted(page, cell, box.top + 2.2, names, STRONG._replace(size=7))
            fitted(page, cell, box.top + 5.3, [f"{size} × {thickness} = {volume}", volume], PLAIN)
            notes += [f"effective CBR {row.effective_cbr:g}", *[f"from {row.borrow_area}"] * bool(row.borrow_area)]
        else:
            fitted(page, cell, box.centre[1] - 1, ["none"], QUIET)
        fitted(page, cell, box.top + 8.2, [lettering.one_line("; ".join(notes)), *notes[:1]] * bool(notes), PLAIN)


def _pavement(sheet: Sheet, strip: Strip, page: Page, box: Box) -> None:
    unit = sheet.job.units.thickness
    for cell, row in _cells(sheet, box, strip.sections):
        page.box(cell, None, palette.CASING)
        if not row.layers:
            fitted(page, cell, box.centre[1], ["none designed", "none"], _ALARM)
            continue
        names, sizes = [name for name, _ in row.layers], [unit.number(size) for _, size in row.layers]
        if fitted(page, cell, box.top + 2.1, [f"{' + '.join(sizes)} {unit.symbol}", "+".join(sizes)], STRONG):
            fitted(page, cell, box.top + 5.1, [lettering.one_line(" + ".join(names))], QUIET)
        else:
            fitted(page, cell, box.centre[1], [f"{unit.number(sum(size for _, size in row.layers))} in all"], PLAIN)


def _soft_spots(sheet: Sheet, strip: Strip, page: Page, box: Box) -> None:
    units, cells = sheet.job.units, _cells(sheet, box, strip.soft_spots)
    for cell, _ in cells:
        page.box(cell, palette.SOFT_SPOT, WHITE, HAIR)
        page.take(cell)
    for cell, row in cells:
        depth = units.depth.text(row.depth)
        lines = [_limits(sheet, row), f"{depth} deep, {units.volume.text(row.volume)}"]
        lines[1] += f" + {units.volume.number(row.provisional)} provisional" * (row.provisional > 0)
        if not _inside_or_beside(page, box, cell, lines):
            _inside_or_beside(page, box, cell, [depth])


def _inside_or_beside(page: Page, band: Box, cell: Box, lines: list[str]) -> bool:
    """Lines of text on a dark cell, or else next to it."""
    length, top = max(lettering.width(line, SMALL) for line in lines), band.centre[1] - len(lines) * PLAIN.leading / 2
    if length <= cell.width - 1:
        page.lines(cell.centre[0], top, lines, PLAIN._replace(colour=WHITE), CENTRE)
        return True
    for left, align in ((cell.right + 0.8, LEFT), (cell.left - 0.8 - length, RIGHT)):
        space = cell._replace(left=left, right=left + length)
        if band.holds(space) and page.is_clear(space.inset(0, 1)):
            page.lines(left + align * length, top, lines, PLAIN, align)
            page.take(space.inset(-1, 0))
            return True
    return False


def _stretches(sheet: Sheet, strip: Strip, page: Page, box: Box) -> None:
    for cell, row in _cells(sheet, box, strip.stretches):
        # Height tells the levels apart where colour cannot.
        cell = cell.inset(0, 0 if row.level == "likely" else 1)
        style = Style(colour=symbols.stretch(page, cell, row.level), bold=row.level == "likely")
        if cell.width > 7:
            limits, length = _limits(sheet, row), sheet.job.units.length.text(row.length)
            fitted(page, cell, box.centre[1], [f"{limits}, {length}", limits, length], style)


def _chance(sheet: Sheet, strip: Strip, page: Page, box: Box) -> None:
    edges, unsampled = sheet.extent.x(strip.edges), strip.profile["unsampled"]
    x, chance = to_ends(step_points(edges)), np.concatenate([[0], to_ends(strip.profile["prob_low"]), [0]])
    page.shape(x, box.bottom - box.height * chance, RULE, palette.CASING, HAIR)
    for first, after in runs(unsampled):
        if unsampled[first]:
            symbols.unsampled(page, box._replace(left=edges[first], right=edges[after]))
    for level in (0.2, 0.5):
        y = box.bottom - box.height * level
        page.line([box.left, box.right], y, palette.CASING, HAIR, dash=(0.6, 0.6))
        page.text(box.left - 1.5, y, f"{level:.0%}", PLAIN, RIGHT)


def _difference(sheet: Sheet, strip: Strip, page: Page, box: Box) -> None:
    x, boundaries = sheet.extent.x(strip.profile["distance_to"]), sheet.extent.x(strip.sections["distance_from"])
    draw_difference(page, box, x, strip.profile["cumulative_difference"], boundaries[1:])


def _callouts(rows: Rows, colour: str, sheet: Sheet, page: Page, box: Box) -> None:
    """Each is a bar between two ticks, and is numbered as in its schedule."""
    cells, y = _cells(sheet, box, rows), box.top + 1.4
    for (left, _, right, _), _ in cells:
        page.strokes([left, left, right], [y, y - 1, y - 1], [right, left, right], [y, y + 1, y + 1], colour, 0.5)
    lines, style = np.arange(box.top + 4.2, box.bottom - 1, 3).tolist(), STRONG._replace(colour=colour)
    for cell, row in cells:
        places = [(cell.centre[0], y, align) for align in (CENTRE, LEFT, RIGHT) for y in lines]
        whole, number = lettering.one_line(row.texts[0]), row.texts[1]
        # Words that ran far beyond their bar would seem to be about other road.
        in_words = len(cells) <= _MOST_IN_WORDS and lettering.width(whole, SMALL, True) <= max(cell.width, _CALLOUT)
        if not (in_words and page.label(places, whole, style, box, gap=1.5)):
            page.label(places, number, style, box, gap=1.5)


def _soils(sheet: Sheet, page: Page, box: Box) -> None:
    """A class is known only at its hole, so it is written there and not spread along the road."""
    samples, seen = sheet.samples, set()
    x = sheet.extent.x(samples["distance"])
    symbols.caution(page, x[samples["caution"]], box.top + 1.4)
    classed = np.flatnonzero(samples["soil"] != "")
    page.strokes(x[classed], box.bottom - 0.6, x[classed], box.bottom, palette.CASING, 0.2)
    for at in classed[np.argsort(samples["priority"][classed], kind="stable")].tolist():
        if (hole := samples["hole_id"][at]) not in seen:
            seen.add(hole)
            text = lettering.shortened(samples["soil"][at].replace(" or ", "/"), 18, SMALL)
            half = lettering.width(text, SMALL) / 2 + 0.4
            centre = min(max(float(x[at]), box.left + half), box.right - half)
            page.label([(centre, box.bottom - up, CENTRE) for up in (1.9, 4.7)], text, PLAIN, box)


def _earthworks(sheet: Sheet, page: Page, box: Box) -> None:
    kinds, edges = sheet.strips[0].profile["earthworks"], sheet.extent.x(sheet.strips[0].edges)
    for first, after in runs(kinds):
        if kinds[first]:
            symbols.earthworks(page, box._replace(left=edges[first], right=edges[after]), kinds[first])


def _next_tests(sheet: Sheet, page: Page, box: Box) -> None:
    places = sheet.extent.x(sheet.next_tests["distance"])
    page.strokes(places, box.top, places, box.top + 1.5, palette.NEXT_TEST, 0.3)
    for x, test in zip(places.tolist(), sheet.next_tests, strict=True):
        for shift in (0, 2, -2, 4, -4, 6, -6, 9, -9):
            mark = symbols.next_test_box(x + shift, box.bottom - 2.1, test.rank)
            if box.holds(mark) and page.is_clear(mark):
                page.line([x, x + shift], [box.top + 1.5, mark.top], palette.NEXT_TEST, 0.3)
                symbols.next_test(page, *mark.centre, test.rank, test.new_pit)
                break
