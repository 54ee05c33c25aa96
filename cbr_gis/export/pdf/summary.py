"""The first page: the design, what the builder must know, the rule's arithmetic, and the whole job drawn small."""

import math
from collections.abc import Iterator

from cbr_gis.alignment import Origin
from cbr_gis.chainage.units import job_units
from cbr_gis.export import palette
from cbr_gis.export.pdf import lettering
from cbr_gis.export.pdf.frame import BODY_AREA
from cbr_gis.export.pdf.layout import Extent, scale_text
from cbr_gis.export.pdf.overview import draw_overview, draw_whole_road
from cbr_gis.export.pdf.page import BODY, TINT, WHITE, Box, Page, Style
from cbr_gis.export.wording import RECORD_NOTE, open_points
from cbr_gis.result import MapResult

_TEXT = BODY_AREA._replace(right=200)
_MAP = BODY_AREA._replace(left=208, bottom=162)
_CHARTS = BODY_AREA._replace(left=208, top=164)
_HEADING, _BODY = Style(9, palette.ACCENT, bold=True), Style(7.3)
_ALERT = _BODY._replace(colour=palette.THRESHOLD)


def draw_summary(page: Page, result: MapResult, contents: dict[str, int], extents: list[Extent], numbers: range) -> str:
    """Draw the page, and return its scale. `contents` and `numbers` are the first sheets of its parts and extents."""
    top = page.paragraph(_TEXT._replace(bottom=_TEXT.top + 18), result.title, Style(17, bold=True)) + 2
    top = page.paragraph(_TEXT._replace(top=top), result.answer, Style(11)) + 3
    top = _figures(page, _TEXT._replace(top=top, bottom=top + 16), result) + 1

    lines = list(_account(result, contents))
    for number, (gap, line, style) in enumerate(lines):
        if top + gap + (5 if style is _HEADING else 3) * style.leading > _TEXT.bottom and number < len(lines) - 2:
            pointer = "The rest is on the Summary sheet of schedules.xlsx."
            page.lines(_TEXT.left, top + 1, [pointer], _BODY._replace(bold=True))
            break
        top = page.lines(_TEXT.left, top + gap, [line], style)
    if result.alignment.origin == Origin.chainage:
        draw_whole_road(page, _CHARTS._replace(top=BODY_AREA.top), result)
        return "None"
    draw_whole_road(page, _CHARTS, result)
    return f"Plan {scale_text(draw_overview(page, _MAP, result, extents, numbers), job_units(result.notation))}"


def _figures(page: Page, box: Box, result: MapResult) -> float:
    """The first is the one that leads: the volume for the bill, if there is one."""
    units, design = job_units(result.notation), result.design_sections["design_cbr"]
    figures = {
        **(
            {} if math.isnan(result.volume_design) else {"Volume for the bill": units.volume.text(result.volume_design)}
        ),
        "Design CBR (%)": " to ".join(f"{each:g}" for each in sorted({design.min(), design.max()})),
        "Road": units.road.text(result.lengths["total"]),
        palette.LEVEL_LABELS["likely"]: units.road.text(result.lengths["likely"]),
        "Unsampled": units.road.text(result.lengths["unsampled"]),
    }
    width = (box.width + 2) / len(figures)
    for number, (name, figure) in enumerate(figures.items()):
        tile = box._replace(left=box.left + number * width, right=box.left + (number + 1) * width - 2)
        page.box(tile, TINT if number else palette.ACCENT)
        size = min(12, (tile.width - 5) / lettering.width(figure, 1, True))
        page.text(tile.left + 2.5, tile.top + 4.2, name, Style(BODY, palette.MUTED if number else WHITE))
        page.text(tile.left + 2.5, tile.top + 10.7, figure, Style(size, palette.INK if number else WHITE, bold=True))
    return box.bottom


def _account(result: MapResult, contents: dict[str, int]) -> Iterator[tuple[float, str, Style]]:
    """Each line of the text, with the gap above it. What matters least comes last, where it may be cut."""
    parts = {
        "Sheets": (["; ".join(f"{name}, {number}" for name, number in contents.items()) + "."], _BODY),
        "Check before use": (
            [f"{text} See sheet {contents[title]}." for title, text in open_points(result).items()],
            _ALERT,
        ),
        "Weak ground": ([result.weak_extent], _BODY),
        "Basis of design": ([*result.design_basis, RECORD_NOTE], _BODY),
    }
    for heading, (paragraphs, style) in parts.items():
        if paragraphs:
            yield 2.2, heading, _HEADING
        for paragraph in paragraphs[:60]:
            for number, line in enumerate(lettering.wrapped(paragraph, _TEXT.width, style.size)):
                yield 0 if number else 0.6, line, style
