"""The first page: the answer, how far to trust it, the method, and the whole job in plan and section."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from cbr_gis.export import palette
from cbr_gis.export.pdf import lettering
from cbr_gis.export.pdf.frame import BODY_AREA
from cbr_gis.export.pdf.layout import Strip
from cbr_gis.export.pdf.overview import draw_overview
from cbr_gis.export.pdf.page import (
    BODY,
    TINT,
    Box,
    Page,
    Style,
)
from cbr_gis.export.pdf.whole_road import draw_whole_road
from cbr_gis.export.wording import method, quantities_note

if TYPE_CHECKING:
    from cbr_gis.result import MapResult

_TEXT = BODY_AREA._replace(right=200)
_MAP = BODY_AREA._replace(left=208, bottom=172)
_CHARTS = BODY_AREA._replace(left=208, top=176)
_HEADING, _BODY = Style(9, palette.ACCENT, bold=True), Style(BODY)


def draw_summary(page: Page, result: MapResult, strips: list[Strip], first_strip: int) -> str:
    """Draw the page, and return its scale for the title block. `first_strip` is the number of the first strip sheet."""
    top = page.paragraph(_TEXT._replace(bottom=_TEXT.top + 18), result.title, Style(17, bold=True)) + 2
    top = page.paragraph(_TEXT._replace(top=top), result.answer, Style(11)) + 4
    top = _figures(page, _TEXT._replace(top=top, bottom=top + 19), result) + 2

    lines = list(_account(result, first_strip))
    for number, (gap, line, style) in enumerate(lines):
        if top + gap + 3 * style.leading > _TEXT.bottom and number < len(lines) - 2:
            page.lines(
                _TEXT.left, top + 1, ["The rest is on the Summary sheet of schedules.xlsx."], _BODY._replace(bold=True)
            )
            break
        top = page.lines(_TEXT.left, top + gap, [line], style)
    draw_whole_road(page, _CHARTS, result)
    return f"1:{draw_overview(page, _MAP, result, strips, first_strip):,.0f}"


def _figures(page: Page, box: Box, result: MapResult) -> float:
    km, design = {name: metres / 1000 for name, metres in result.lengths.items()}, result.design_sections["design_cbr"]
    figures = {
        "Road": f"{km['total']:,.2f} km" if km["total"] < 1000 else f"{km['total']:,.0f} km",
        palette.LEVEL_LABELS["likely"]: f"{km['likely']:,.2f} km",
        palette.LEVEL_LABELS["possible"]: f"{km['possible']:,.2f} km",
        "Unsampled": f"{km['unsampled']:,.2f} km",
        "Design CBR (%)": " to ".join(f"{each:g}" for each in sorted({design.min(), design.max()})),
    }
    width = (box.width + 2) / len(figures)
    for number, (name, figure) in enumerate(figures.items()):
        tile = box._replace(left=box.left + number * width, right=box.left + (number + 1) * width - 2)
        page.box(tile, TINT)
        page.text(tile.left + 2.5, tile.top + 5, name, Style(BODY, palette.MUTED))
        page.text(tile.left + 2.5, tile.top + 12.5, figure, Style(12, bold=True))
    return box.bottom


def _account(result: MapResult, first_strip: int) -> Iterator[tuple[float, str, Style]]:
    """Each line of the text, with the gap above it. What matters least comes last, where it may be cut."""
    total = result.quantities.iloc[-1]

    def amount(name: str, unit: str) -> str:
        low, expected, high = (total[f"{name}_{end}"] for end in ("low", "expected", "high"))
        return f"{expected:,.0f} {unit} (low {low:,.0f}, high {high:,.0f})"

    volume = f" The volume of treatment is {amount('volume', 'm³')}." if result.settings.treatment else ""
    parts = {
        "How far to trust it": [" ".join(result.check.sentences())],
        "Quantities": [
            f"The length expected to be below CBR {result.settings.threshold:g}, flagged or not, is "
            f"{amount('weak_length', 'm')}.{volume} {quantities_note(result)}"
        ],
        **{name: [text] for name, text in method(result).items()},
        "Sheets": [
            f"The schedules start on sheet 2, and the strip plan on sheet {first_strip}. Every sample, and the reason "
            "for any that was set aside, is in schedules.xlsx."
        ],
        "Inputs": [f"{name}, SHA-256 {checksum[:16]}…" for name, checksum in result.inputs],
        "Notes": list(result.notes),
    }
    for heading, paragraphs in parts.items():
        if paragraphs:
            yield 3, heading, _HEADING
        for paragraph in paragraphs[:60]:
            for number, line in enumerate(lettering.wrapped(paragraph, _TEXT.width, BODY)):
                yield 0 if number else 0.8, line, _BODY
