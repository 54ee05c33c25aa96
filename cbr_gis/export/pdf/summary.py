"""The first page: the design, what the builder must know, the rule's arithmetic, and the whole job drawn small."""

import math

import pandas as pd

from cbr_gis.chainage.units import job_units
from cbr_gis.export import palette
from cbr_gis.export.columns import Column, Schedule
from cbr_gis.export.pdf import lettering
from cbr_gis.export.pdf.frame import BODY_AREA
from cbr_gis.export.pdf.layout import Extent, scale_text
from cbr_gis.export.pdf.lettering import Style
from cbr_gis.export.pdf.overview import draw_overview, draw_whole_road
from cbr_gis.export.pdf.page import TINT, WHITE, Box, Page
from cbr_gis.export.wording import RECORD_NOTE, open_points
from cbr_gis.result import MapResult, Origin

_TEXT = BODY_AREA._replace(right=200)
_INDEX = _TEXT._replace(top=_TEXT.bottom - 19.5)
_MAP = BODY_AREA._replace(left=208, bottom=162)
_CHARTS = BODY_AREA._replace(left=208, top=164)
_HEADING, _BODY = Style(9, palette.ACCENT, bold=True), Style(7.3)
_ALERT = _BODY._replace(colour=palette.THRESHOLD)


def draw_notes(page: Page, result: MapResult) -> list[Schedule]:
    """Draw the text of the page. The notes for which there is no room are returned, as a schedule."""
    top = page.paragraph(_TEXT._replace(bottom=_TEXT.top + 18), result.title, Style(17, bold=True)) + 2
    top = page.paragraph(_TEXT._replace(top=top, bottom=top + 45), result.answer, Style(9.5)) + 3
    top = _figures(page, _TEXT._replace(top=top, bottom=top + 16), result) + 1
    if urgent := [
        line for text in result.urgent for line in lettering.wrapped(text, _TEXT.width - 6, _BODY.size, most=3)
    ]:
        box = _TEXT._replace(top=top + 2, bottom=top + 10 + len(urgent) * _BODY.leading)
        page.box(box, palette.URGENT, palette.THRESHOLD, 0.5)
        top = page.lines(
            box.left + 3, box.top + 1.5, ["Act before building"], _HEADING._replace(colour=palette.THRESHOLD)
        )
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


def draw_guide(page: Page, result: MapResult, contents: dict[str, int], extents: list[Extent], numbers: range) -> str:
    """Draw the rest, and return its scale. `contents` and `numbers` are the first sheets of the parts and extents."""
    index = "; ".join(f"{name}, {number}" for name, number in contents.items()) + f". {RECORD_NOTE}"
    page.paragraph(_INDEX._replace(top=page.lines(_INDEX.left, _INDEX.top, ["Sheets"], _HEADING)), index, _BODY)
    if result.alignment.origin == Origin.chainage:
        draw_whole_road(page, _MAP, result)
        return "None"
    draw_whole_road(page, _CHARTS, result)
    return f"Plan {scale_text(draw_overview(page, _MAP, result, extents, numbers), job_units(result.notation))}"


def _figures(page: Page, box: Box, result: MapResult) -> float:
    """The first is the one that leads: the cost or the volume, if there is one."""
    units, design = job_units(result.notation), result.design_sections["design_cbr"]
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
