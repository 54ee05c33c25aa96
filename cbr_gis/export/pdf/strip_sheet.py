"""A strip plan sheet: the plan, then a stack of bands that each show one thing along the road.

A band with nothing in it is left out.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from cbr_gis.export import palette
from cbr_gis.export.pdf import lettering, symbols
from cbr_gis.export.pdf.contents import Rows, Sheet, Strip
from cbr_gis.export.pdf.frame import BODY_AREA
from cbr_gis.export.pdf.ground import Logs
from cbr_gis.export.pdf.layout import ROAD_LEFT, runs, scale_text
from cbr_gis.export.pdf.lettering import CENTRE, LEFT, PLAIN, QUIET, RIGHT, SMALL, STRONG, Style
from cbr_gis.export.pdf.long_section import (
    draw_chainages,
    draw_difference,
    draw_gaps,
    draw_long_section,
    step_points,
    to_ends,
)
from cbr_gis.export.pdf.page import HAIR, RULE, TINT, WHITE, Box, Page, ink_on
from cbr_gis.export.pdf.plan import draw_plan
from cbr_gis.export.wording import capital, exact, limits
from cbr_gis.messages import count
from cbr_gis.result import Rank, Treatment, Unit

_TOP, _GAP, _CHAINAGES, _MARGIN, _PLAN = 22.0, 1.3, 4.5, 20.0, 27.5
_PANEL = STRONG._replace(size=7, colour=palette.ACCENT)
_HEADLINE = Style(7.5, bold=True)
_CALLOUTS = {"Act before building": palette.THRESHOLD, "Decisions": palette.DECISION, "Revised": palette.NEXT_TEST}
_ALARM = STRONG._replace(colour=palette.THRESHOLD)
_MOST_IN_WORDS = 12  # callouts in a band: with more, the first would leave no room for the numbers of the rest
_CALLOUT = 140.0
_BASES = {"tests": "from tests", "fill": "on fill"}


class Band(NamedTuple):
    """A band, with the title and note that stand in the margin beside it."""

    title: str
    note: str
    height: float
    draw: Callable[[Page, Box], object]
    stretch: float = 0.0
    """Its share of the height that the bands leave over."""
    framed: bool = True


def draw_strip_sheet(page: Page, sheet: Sheet) -> str:
    """Draw the sheet, and return its scales for the title block."""
    scales = {"Along": sheet.extent.scale}
    bands = _bands(sheet, scales)
    plan_stretch = 3 * (sheet.job.has_plan and _spare(bands) > 0)
    spare = _spare(bands) / (plan_stretch + sum(band.stretch for band in bands))
    plan = Box(ROAD_LEFT, _TOP, sheet.extent.right, _TOP + _PLAN + plan_stretch * spare)
    if (plan_scale := draw_plan(page, plan, sheet)) != sheet.extent.scale:
        scales["plan"] = plan_scale
    top = plan.bottom + _GAP
    for band in bands:
        box = plan._replace(top=top, bottom=top + band.height + band.stretch * spare)
        band.draw(page, box if band.framed else box._replace(top=top - _GAP))
        if band.framed:
            page.box(box, edge=palette.CASING)
        _title(page, box, band)
        top = box.bottom + _GAP
    return ", ".join(f"{name} {scale_text(scale, sheet.job.units)}" for name, scale in scales.items())


def fits(sheet: Sheet) -> bool:
    """Whether the sheet has room for all its bands."""
    return _spare(_bands(sheet, {})) >= 0


def _spare(bands: list[Band]) -> float:
    return BODY_AREA.bottom - _TOP - _PLAN - sum(band.height + _GAP for band in bands)


def _bands(sheet: Sheet, scales: dict[str, float]) -> list[Band]:
    bands = _ground(sheet, scales)
    for strip in sheet.strips:
        bands.append(Band(strip.name or "Long section", "CBR (%)", 20, partial(draw_long_section, strip), 4))
        if strip is sheet.strips[0]:
            bands.append(Band("", "Chainage", _CHAINAGES, partial(draw_chainages, sheet), framed=False))
        bands += _strip_bands(strip)
    return bands + _road_bands(sheet)


def _ground(sheet: Sheet, scales: dict[str, float]) -> list[Band]:
    if not sheet.job.has_logs and not len(sheet.levels):
        return []
    logs, unit = Logs(sheet), sheet.job.units.depth.symbol

    def draw_levels(page: Page, box: Box) -> None:
        scales["levels"] = logs.draw_levels(page, box)

    datum = "formation in cuttings, else ground" if sheet.job.result.settings.formation else "ground"
    hidden = f". No room for {count(logs.left_out, 'log')}" * bool(logs.left_out)
    levels = Band("Ground section", f"Level ({unit})", 20, draw_levels, 2.5)
    depths = Band("Logs and CBR", f"Depth ({unit}) below {datum}{hidden}", 30, logs.draw_depths, 3)
    has_depths = len(logs.holes) or len(logs.probes) or any(len(strip.soft_spots) for strip in sheet.strips)
    return [levels] * logs.has_levels + [depths] * bool(sheet.job.has_logs and has_depths)


def _title(page: Page, box: Box, band: Band) -> None:
    """A band's name, in the left margin."""
    style, note = _PANEL if band.stretch else STRONG, QUIET
    title = capital(band.title)
    room = _MARGIN if box.height > 7.9 else ROAD_LEFT - 15
    titles = lettering.wrapped(title, room, style.size, True, most=4) * bool(title)
    notes = lettering.wrapped(band.note, room, SMALL, note.bold) * bool(band.note)
    top = box.centre[1] - (len(titles) * style.leading + len(notes) * note.leading) / 2
    page.lines(13, page.lines(13, top, titles, style), notes, note)


def _strip_bands(strip: Strip) -> list[Band]:
    """The bands of one strip, from the top."""
    result, settings = strip.job.result, strip.job.result.settings
    bands: tuple[tuple[object, str, str, float, Callable[..., None]], ...] = (
        (len(strip.ground_units), "Ground unit", "", 4.5, draw_ground_units),
        (True, "Design section", "", 12, _sections),
        (strip.job.treated, "Treatment", "", 10, draw_treatment),
        (len(result.pavement_working), "Pavement", "", 7, _pavement),
        (len(strip.soft_spots), "Soft spots", "dig out and replace", 6.5, _soft_spots),
        (len(strip.stretches), "Weak stretches", "", 5, _stretches),
        ("chance" in strip.job.extras, "Chance", f"below CBR {settings.threshold:g}", 8, _chance),
        (settings.sectioning == "cumulative", "Cumulative difference", "", 12, _difference),
    )
    return [Band(title, note, height, partial(draw, strip)) for wanted, title, note, height, draw in bands if wanted]


def _road_bands(sheet: Sheet) -> list[Band]:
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


def draw_ground_units(strip: Strip, page: Page, box: Box) -> None:
    """The unit that governs each length."""
    for cell, row in strip.extent.cells(box, strip.ground_units):
        colour, name = palette.UNIT_COLOURS[row.unit], Unit(row.unit).label
        page.box(cell, colour, _edge(strip.ground_units), HAIR)
        page.fill(cell, (Style(colour=ink_on(colour)), [*[f"{name}: {row.geology}"] * bool(row.geology), name]))


def _edge(rows: Rows) -> str | None:
    """The colour of the cells' edges, or None where there are so many that edges would hide their colours."""
    return palette.CASING if len(rows) < 100 else None


def _sections(strip: Strip, page: Page, box: Box) -> None:
    for cell, row in strip.extent.cells(box, strip.sections):
        page.box(cell, TINT if row.section % 2 else None, palette.CASING)
        cbr, mark = f"CBR {row.design_cbr:g}", " ⚠" * (row.caution_rank in (Rank.ACT, Rank.CHECK))
        basis = f", {_BASES.get(row.basis, row.basis)}" if row.basis != "model" else ""
        headings = [f"No. {row.section}: design {cbr}{basis}{mark}", f"No. {row.section}: {cbr}{mark}", cbr + mark, cbr]
        colour = palette.DECISION if row.basis == "adopted" else palette.INK
        style = _HEADLINE if cell.width > 32 else STRONG  # smaller, so that a short section keeps its number
        style = style._replace(colour=palette.THRESHOLD if row.caution_rank == Rank.ACT else colour)
        modulus = strip.job.units.modulus.text(row.modulus) if row.modulus > 0 else ""
        grade = [each for each in (row.subgrade_class, modulus) if each]
        grades = ["; ".join([limits(strip.job.result, row), *grade]), "; ".join(grade), *grade[:1]]
        tested = [f"tests alone {row.measured_cbr:g} (n = {row.tests})"] if row.measured_cbr >= 0 else []
        tested += [f"n = {row.tests}"] if row.tests else ["no CBR test", "n = 0"]
        if basis and row.model_cbr > 0:
            tested = [f"model {row.model_cbr:g}; {each}" for each in tested] + [f"model {row.model_cbr:g}"]
        page.fill(cell, (style, headings), (PLAIN, grades), (QUIET, tested))


def draw_treatment(strip: Strip, page: Page, box: Box) -> None:
    """What is built on each section, with the sum that gives its volume."""
    units = strip.job.units
    for cell, row in strip.extent.cells(box, strip.sections):
        notes = [f"proof-test to CBR {row.proof_cbr:g}"] * (row.proof_cbr > 0)
        notes += [f"top of high fill {units.volume.text(row.fill_volume)}"] * (row.fill_volume > 0)
        if row.thickness > 0:
            thickness, width = exact(row.thickness, units.thickness), exact(row.width, units.length)
            volume = units.volume.text(row.volume)
            names = [f"{Treatment(row.treatment).label}, {thickness}", thickness, thickness.split()[0]]
            sums = [f"{units.length.text(row.length)} × {width} × {thickness} = {volume}", volume]
            lines = [(STRONG._replace(size=7), names), (PLAIN, sums)]
            notes += [f"effective CBR {row.effective_cbr:g}", *[f"from {row.borrow_area}"] * bool(row.borrow_area)]
        else:
            lines = [(QUIET, ["none"])]
        page.box(cell, palette.TREATMENT if row.thickness > 0 else None, _edge(strip.sections))
        page.fill(cell, *lines, (PLAIN, ["; ".join(notes), *notes[:1]]))


def _pavement(strip: Strip, page: Page, box: Box) -> None:
    unit = strip.job.units.thickness
    for cell, row in strip.extent.cells(box, strip.sections):
        page.box(cell, None, palette.CASING)
        if row.layers:
            names, sizes = zip(*row.layers, strict=True)
            each, total = list(map(unit.number, sizes)), unit.number(sum(sizes))
            texts = [f"{' + '.join(each)} {unit.symbol}", "+".join(each), f"{total} {unit.symbol} in all", total]
            page.fill(cell, (STRONG, texts), (QUIET, [" + ".join(names)]))
        else:
            page.fill(cell, (_ALARM, ["none designed", "none"]))


def _soft_spots(strip: Strip, page: Page, box: Box) -> None:
    units, cells = strip.job.units, strip.extent.cells(box, strip.soft_spots)
    for cell, _ in cells:
        page.box(cell, palette.SOFT_SPOT, WHITE, HAIR)
        page.take(cell)
    for cell, row in cells:
        depth = units.depth.text(row.depth)
        place = ", ".join(filter(None, [limits(strip.job.result, row), row.soil]))
        amounts = f"{depth} deep, {units.volume.text(row.volume)}"
        amounts += f" + {units.volume.number(row.provisional)} provisional" * (row.provisional > 0)
        if not _inside_or_beside(page, box, cell, [lettering.one_line(place), amounts]):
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


def _stretches(strip: Strip, page: Page, box: Box) -> None:
    for cell, row in strip.extent.cells(box, strip.stretches):
        # Height tells the levels apart where colour cannot.
        cell = cell.inset(0, 0 if row.level == "likely" else 1)
        style = Style(colour=symbols.stretch(page, cell, row.level), bold=row.level == "likely")
        if cell.width > 7:
            ends, length = limits(strip.job.result, row), strip.job.units.length.text(row.length)
            page.fill(cell, (style, [f"{ends}, {length}", ends, length]))


def _chance(strip: Strip, page: Page, box: Box) -> None:
    chance = np.concatenate([[0], to_ends(strip.profile["prob_low"]), [0]])
    page.shape(to_ends(step_points(strip)), box.bottom - box.height * chance, RULE, palette.CASING, HAIR)
    draw_gaps(strip, page, box)
    for level in (0.2, 0.5):
        y = box.bottom - box.height * level
        page.line([box.left, box.right], y, palette.CASING, HAIR, dash=(0.6, 0.6))
        page.text(box.left - 1.5, y, f"{level:.0%}", PLAIN, RIGHT)


def _difference(strip: Strip, page: Page, box: Box) -> None:
    draw_difference([strip], page, box)


def _callouts(rows: Rows, colour: str, sheet: Sheet, page: Page, box: Box) -> None:
    """Each is a bar between two ticks, and is numbered as in its schedule."""
    cells, y = sheet.extent.cells(box, rows), box.top + 1.4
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
    classed = classed[np.argsort(samples["priority"][classed], kind="stable")]
    for at, hole, soil in zip(x[classed].tolist(), samples["hole_id"][classed], samples["soil"][classed], strict=True):
        if hole not in seen:
            seen.add(hole)
            text = lettering.shortened(soil.replace(" or ", "/"), 18, SMALL)
            half = lettering.width(text, SMALL) / 2 + 0.4
            centre = min(max(at, box.left + half), box.right - half)
            page.label([(centre, box.bottom - up, CENTRE) for up in (1.9, 4.7)], text, PLAIN, box)


def _earthworks(sheet: Sheet, page: Page, box: Box) -> None:
    kinds, edges = sheet.strips[0].profile["earthworks"], sheet.extent.x(sheet.strips[0].edges)
    for first, after in runs(kinds):
        if kinds[first]:
            symbols.earthworks(page, box._replace(left=edges[first], right=edges[after]), kinds[first])


def _next_tests(sheet: Sheet, page: Page, box: Box) -> None:
    for x, test in zip(sheet.extent.x(sheet.next_tests["distance"]).tolist(), sheet.next_tests, strict=True):
        shifts = [(right, box.height - 2.1) for right in (0, 2, -2, 4, -4, 6, -6, 9, -9)]
        symbols.next_test_near(page, x, box.top, shifts, test, box)
