"""The border, heading and title block that every page has."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cbr_gis import __version__
from cbr_gis.export import palette
from cbr_gis.export.pdf import lettering
from cbr_gis.export.pdf.page import BODY, QUIET, RIGHT, Box, Page, Style

if TYPE_CHECKING:
    from cbr_gis.result import MapResult

BORDER = Box(10, 10, 410, 287)
BODY_AREA = Box(15, 24, 405, 266)
_TITLE_BLOCK = Box(10, 269, 410, 287)
_WARNING = Style(7.5, palette.THRESHOLD, bold=True)


def draw_frame(page: Page, result: MapResult, heading: str, scale: str, number: int, pages: int) -> None:
    """The title block has empty boxes for whoever checks and approves the sheets."""
    page.box(BORDER, edge=palette.INK, width=0.5)
    page.text(BODY_AREA.left, 16, heading, Style(12, palette.ACCENT, bold=True), room=175)
    warnings = [lettering.shortened(each, 210, _WARNING.size, True) for each in result.warnings]
    page.lines(BODY_AREA.right, 16 - len(warnings) * _WARNING.leading / 2, warnings, _WARNING, RIGHT)

    top, bottom = result.settings.depth
    cells = {
        "Project": (104, result.title, True),
        "Drawing": (84, f"Subgrade CBR. {heading}", False),
        "Shows": (66, f"Predicted {result.cbr_label}, {top:g} to {bottom:g} m deep. Rule: {result.rule.title}", False),
        "Scale at A3": (42, scale, False),
        "Checked, date": (28, "", False),
        "Approved, date": (28, "", False),
        "Made with": (20, f"cbr-gis {__version__}", False),
        "Sheet": (28, f"{number} of {pages}", True),
    }
    left = _TITLE_BLOCK.left
    for name, (width, text, bold) in cells.items():
        cell = _TITLE_BLOCK._replace(left=left, right=left + width)
        page.box(cell, edge=palette.INK, width=0.3)
        page.text(left + 2, cell.top + 2.6, name, QUIET)
        large = bold and lettering.width(lettering.one_line(text), 11, True) <= width - 4
        page.paragraph(
            Box(left + 2, cell.top + 5, cell.right - 2, cell.bottom - 0.5),
            text,
            Style(11 if large else BODY, bold=bold),
        )
        left += width
