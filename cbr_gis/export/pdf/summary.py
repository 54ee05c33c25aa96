"""The first page: the design, what the builder must know, the rule's arithmetic, and the whole job drawn small."""

import math
from collections import defaultdict
from itertools import pairwise

import numpy as np
import pandas as pd

from cbr_gis.export import palette
from cbr_gis.export.columns import Column, Schedule
from cbr_gis.export.long_section import round_range
from cbr_gis.export.pdf import lettering
from cbr_gis.export.pdf.contents import Job, Strip
from cbr_gis.export.pdf.frame import BODY_AREA
from cbr_gis.export.pdf.layout import Extent, scale_text
from cbr_gis.export.pdf.lettering import CENTRE, HEADING, PLAIN, QUIET, RIGHT, SMALL, STRONG, Style
from cbr_gis.export.pdf.long_section import CbrAxis, draw_design, draw_difference, draw_gaps
from cbr_gis.export.pdf.page import RULE, TINT, WHITE, Box, Page, places_around, xy
from cbr_gis.export.pdf.plan import Line, View, north_arrow, scale_bar
from cbr_gis.export.pdf.strip_sheet import draw_ground_units, draw_treatment
from cbr_gis.export.pdf.symbols import UNSAMPLED_PEN, Pen
from cbr_gis.export.wording import RECORD_NOTE, open_points
from cbr_gis.result import MapResult

_TEXT = BODY_AREA._replace(right=200)
_INDEX = _TEXT._replace(top=_TEXT.bottom - 19.5)
_MAP = BODY_AREA._replace(left=208, bottom=162)
_CHARTS = BODY_AREA._replace(left=208, top=164)
_HEADING, _BODY = Style(9, palette.ACCENT, bold=True), Style(7.3)
_ALERT = _BODY._replace(colour=palette.THRESHOLD)
_ROAD_PEN, _SOFT_SPOT_PEN = Pen(palette.CASING, 0.5), Pen(palette.SOFT_SPOT, 5)
_STRETCH_PENS = {level: Pen(palette.LEVEL_COLOURS[level], width) for level, width in (("likely", 3), ("possible", 1.7))}
_MOST_STRIPS, _BAND = 3, 4.5


def draw_notes(page: Page, job: Job) -> list[Schedule]:
    """Draw the text of the page. The notes for which there is no room are returned, as a schedule."""
    result = job.result
    top = page.paragraph(_TEXT._replace(bottom=_TEXT.top + 18), result.title, Style(17, bold=True)) + 2
    top = page.paragraph(_TEXT._replace(top=top, bottom=top + 45), result.answer, Style(9.5)) + 3
    top = _figures(page, _TEXT._replace(top=top, bottom=top + 16), job) + 1
    urgent = [line for text in result.urgent for line in lettering.wrapped(text, _TEXT.width - 6, _BODY.size, most=3)]
    if urgent:
        box = _TEXT._replace(top=top + 2, bottom=top + 10 + len(urgent) * _BODY.leading)
        page.box(box, palette.URGENT, palette.THRESHOLD, 0.5)
        top = page.lines(box.left + 3, top + 3.5, ["Act before building"], _HEADING._replace(colour=palette.THRESHOLD))
        top = page.lines(box.left + 3, top + 0.5, urgent, _BODY) + 2
    parts = (
        ("Check before use", open_points(result), _ALERT),
        ("Since the last issue", result.revision_notes[:1], _BODY),
        ("Weak ground", [result.weak_extent], _BODY),
        ("Basis of design", result.design_basis, _BODY),
    )
    rest: list[str] = []
    for heading, paragraphs, style in parts:
        for number, paragraph in enumerate(paragraphs):
            lines = lettering.wrapped(paragraph, _TEXT.width, style.size)
            if rest or top + 7 + len(lines) * style.leading > _INDEX.top:
                rest.append(paragraph)
                continue
            top = page.lines(_TEXT.left, top + 2.2, [heading], _HEADING) if not number else top
            top = page.lines(_TEXT.left, top + 0.8, lines, style)
    columns = [Column("note", "Note", rest, remark=True)]
    return [Schedule("notes", "Further notes", "", pd.DataFrame(index=range(len(rest))), columns)] * bool(rest)


def draw_guide(page: Page, job: Job, contents: dict[str, int], extents: list[Extent], numbers: range) -> str:
    """Draw the rest, and return its scale. `contents` and `numbers` are the first sheets of the parts and extents."""
    index = "; ".join(f"{name}, {number}" for name, number in contents.items()) + f". {RECORD_NOTE}"
    page.paragraph(_INDEX._replace(top=page.lines(_INDEX.left, _INDEX.top, ["Sheets"], _HEADING)), index, _BODY)
    box = _CHARTS if job.has_plan else _MAP
    box = box._replace(left=box.left + 17, bottom=box.bottom - 4)
    routes = _end_to_end(job.result, box)
    strips = [[Strip(job, extent, name) for extent in routes] for name in job.strips]
    _design_charts(page, box, strips[:_MOST_STRIPS])
    _chainages(page, box, job.result, routes)
    if not job.has_plan:
        return "None"
    view = _plan(page, job, [strip for each in strips for strip in each])
    _sheet_numbers(page, view, job.result, extents, numbers)
    return f"Plan {scale_text(view.scale, job.units)}"


def _figures(page: Page, box: Box, job: Job) -> float:
    """A row of tiles with the main figures. The first, which is the cost or the volume if there is one, is dark."""
    result, units, design = job.result, job.units, job.result.design_sections["design_cbr"]
    amounts = (
        ("Cost" + ", part priced" * bool(result.unpriced), result.cost, result.money),
        ("Firm volume", result.volume_design, units.volume.text),
        ("Provisional volume", result.volume_provisional, units.volume.text),
    )
    figures = {name: text(amount) for name, amount, text in amounts if not math.isnan(amount)}
    figures["Design CBR (%)"] = " to ".join(f"{each:g}" for each in sorted({design.min(), design.max()}))
    figures["Road"] = units.road.text(result.lengths["total"])
    width = (box.width + 2) / len(figures)
    for number, (name, figure) in enumerate(figures.items()):
        tile = box._replace(left=box.left + number * width, right=box.left + (number + 1) * width - 2)
        page.box(tile, TINT if number else palette.ACCENT)
        size = min(12, (tile.width - 5) / lettering.width(figure, 1, True))
        page.text(tile.left + 2.5, tile.top + 4.2, name, Style(7.5, palette.MUTED if number else WHITE))
        page.text(tile.left + 2.5, tile.top + 10.7, figure, Style(size, palette.INK if number else WHITE, bold=True))
    return box.bottom


def _plan(page: Page, job: Job, strips: list[Strip]) -> View:
    """The whole job, with its soft spots and weak stretches. The worst is drawn last, so that nothing hides it."""
    alignment, lines = job.result.alignment, {}
    coarse = np.vstack([route.point_at(np.linspace(0, route.length, 200)) for route in alignment.routes])
    view = View.fitting(alignment.to_plane(coarse), _MAP._replace(bottom=_MAP.bottom - 24).inset(10, 9), job.units)
    for route in alignment.routes:
        distance = np.linspace(0, route.length, 2 + int(4000 * route.length / view.scale))
        lines[route.name] = line = Line(view(alignment.to_plane(route.point_at(distance))), distance)
        page.line(*xy(line.points), _ROAD_PEN.colour, _ROAD_PEN.width)
        page.take_line(*xy(line.points), reach=1.3)

    lengths: dict[Pen, list[tuple[np.ndarray, np.ndarray]]] = defaultdict(list)
    for strip in strips:
        line = lines[strip.extent.route.name]
        lengths[UNSAMPLED_PEN] += map(line.of, strip.gaps)
        lengths[_SOFT_SPOT_PEN] += map(line.of, strip.soft_spots)
        for row in strip.stretches:
            lengths[_STRETCH_PENS[row.level]].append(line.of(row))
    key = {palette.LEVEL_LABELS[level]: pen for level, pen in _STRETCH_PENS.items()}
    key = {palette.SOFT_SPOT_LABEL: _SOFT_SPOT_PEN, **key, palette.UNSAMPLED_LABEL: UNSAMPLED_PEN}
    key = {label: pen for label, pen in key.items() if lengths[pen]}
    for pen in reversed(key.values()):
        for x, y in lengths[pen]:
            page.line(x, y, WHITE, 2 * _ROAD_PEN.width)
            page.line(x, y, *pen)
            page.take_line(x, y, reach=pen.width / 2)
    for at, (label, pen) in enumerate(reversed((key | {"Not flagged": _ROAD_PEN}).items())):
        page.line([_MAP.left + 5, _MAP.left + 15], level := _MAP.bottom - 4 * (at + 1), *pen)
        page.text(_MAP.left + 18, level, label, Style(7))
    page.box(_MAP, edge=RULE)
    north_arrow(page, _MAP.right - 14, _MAP.bottom - 16, view, job.result)
    scale_bar(page, _MAP.right - 75, _MAP.bottom - 10, 45, view.scale, job.units)
    return view


def _sheet_numbers(page: Page, view: View, result: MapResult, extents: list[Extent], numbers: range) -> None:
    room = _MAP._replace(bottom=_MAP.bottom - 26).inset(1, 1)

    def label(point: np.ndarray, text: str, style: Style) -> None:
        page.label(places_around(*xy(point), 4.5, 6), text, style, room, gap=1.5)

    several = len(result.alignment.routes) > 1
    points = [extent.route.point_at([extent.start, (extent.start + extent.end) / 2, extent.end]) for extent in extents]
    drawn = view(result.alignment.to_plane(np.vstack(points))).reshape(-1, 3, 2)
    for extent, (start, _, end) in zip(extents, drawn, strict=True):
        ends = [(start, 0.0)] * (extent.start == 0) + [(end, extent.end)] * (extent.end == extent.route.length)
        for point, distance in ends:
            name = lettering.shortened(extent.route.name, 30, PLAIN.size) + " " if several else ""
            label(point, name + result.notation.format(extent.route.chainage_at([distance])[0]), STRONG)
    # On a long road only some sheets can be numbered, and their joins would hide the stretches.
    sheet_length = 1000 * np.median([extent.end - extent.start for extent in extents]) / view.scale
    every = next((each for each in (1, 2, 5, 10, 20, 50, 100) if each * sheet_length >= 14), 200)
    for at, (number, (start, middle, end)) in enumerate(zip(numbers, drawn, strict=True)):
        if sheet_length >= 7:
            page.dots(*xy(np.array([start, end])), 0.6, WHITE, palette.INK)
        if at % every == 0 or len(extents) < 10:
            label(middle, f"Sheet {number}", QUIET)


def _end_to_end(result: MapResult, box: Box) -> list[Extent]:
    """Each whole route in its share of a box."""
    routes = result.alignment.routes
    joins = box.left + box.width * np.cumsum([0, *(route.length for route in routes)]) / result.lengths["total"]
    shares = (box._replace(left=left, right=right) for left, right in pairwise(joins.tolist()))
    return [
        Extent.across(route, 0, route.length, share, result.notation, marks=5)
        for route, share in zip(routes, shares, strict=True)
    ]


def _chainages(page: Page, box: Box, result: MapResult, routes: list[Extent]) -> None:
    """Several routes have their names in place of chainages."""
    labels = routes[0].labels(result.notation)
    ticks = [x for x, _ in labels]
    if len(routes) > 1:
        labels = [((each.left + each.right) / 2, lettering.shortened(each.route.name, 30, SMALL)) for each in routes]
        ticks = [box.left, *(each.right for each in routes)]
    page.strokes(ticks, box.bottom, ticks, box.bottom + 1.2, palette.CASING, 0.2)
    room = Box(box.left - 17, box.top, box.right + 4.5, box.bottom + 5)
    for x, text in labels:
        page.label([(x, box.bottom + 3, align) for align in (CENTRE, RIGHT)], text, PLAIN, room, gap=1.5)


def _design_charts(page: Page, box: Box, strips: list[list[Strip]]) -> None:
    """A chart of the design CBR for each strip, which has a part on each route."""
    height = box.height / len(strips)
    for number, parts in enumerate(strips):
        job, top = parts[0].job, box.top + number * height
        title = "Design CBR (%)" + f", {parts[0].name}" * bool(parts[0].name)
        title += ", over the cumulative difference of ln CBR" * (job.result.settings.sectioning == "cumulative")
        title += ", with unsampled ground hatched" * any(len(part.gaps) for part in parts)
        page.text(box.left - 17, top + 3, lettering.shortened(title, box.width + 17, HEADING.size, True), HEADING)
        chart = box._replace(top=top + 6, bottom=top + height)
        for name, draw, wanted in (
            ("Treatment", _works, job.treated or len(job.result.soft_spots)),
            ("Ground unit", draw_ground_units, job.unit_names),
        ):
            if wanted:
                band, chart = _split(page, chart, _BAND)
                page.text(band.left - 1.5, band.centre[1], name, PLAIN, RIGHT)
                for part in parts:
                    draw(part, page, band)
        if job.result.settings.sectioning == "cumulative":
            band, chart = _split(page, chart, chart.height / 3)
            draw_difference(parts, page, band)
        sections, threshold = job.result.design_sections, job.result.settings.threshold
        y = CbrAxis(chart, *round_range(sections["design_cbr"].to_numpy(), threshold))
        for part in parts:
            draw_gaps(part, page, chart)
        y.draw(page, threshold)
        for part in parts:
            draw_design(part, page, y, 0.45 if len(sections) < 100 else 0.2)


def _split(page: Page, box: Box, height: float) -> tuple[Box, Box]:
    """Frame a band at the foot of a box. Returns it, and what is left."""
    page.box(band := box._replace(top=box.bottom - height), edge=palette.CASING)
    return band, box._replace(bottom=band.top - 1.5)


def _works(strip: Strip, page: Page, box: Box) -> None:
    """The treatment band, with the soft spots along its foot."""
    if strip.job.treated:
        draw_treatment(strip, page, box._replace(bottom=box.bottom - bool(len(strip.soft_spots))))
    for cell, _ in strip.extent.cells(box._replace(top=box.bottom - 1), strip.soft_spots):
        page.box(cell, palette.SOFT_SPOT, palette.SOFT_SPOT, 0.1)
