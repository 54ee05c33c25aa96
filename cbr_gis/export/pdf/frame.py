"""The border, heading and title block that every page has."""

from itertools import accumulate, pairwise

from cbr_gis import __version__
from cbr_gis.export import palette
from cbr_gis.export.pdf import lettering
from cbr_gis.export.pdf.lettering import QUIET, SMALL, Style
from cbr_gis.export.pdf.page import Box, Page
from cbr_gis.export.wording import capital, depth_window, line_note, title_block
from cbr_gis.result import MapResult, Origin

BORDER = Box(10, 10, 410, 287)
TITLE_BLOCK = BORDER._replace(top=265)
NOTES = TITLE_BLOCK._replace(top=TITLE_BLOCK.top - 6.5, bottom=TITLE_BLOCK.top)
BODY_AREA = Box(15, 24, 405, NOTES.top - 1.5)
_LABEL = QUIET._replace(size=5.5)
_FIRM = TITLE_BLOCK._replace(right=TITLE_BLOCK.left + 64)
_LOGO_WIDTH, _MIDDLE = 28.0, _FIRM.centre[1]
_BOLD = ("Project", "Issue status", "Drawing number", "Revision", "Sheet")


def _row(top: float, **widths: int) -> dict[str, Box]:
    edges = pairwise(accumulate(widths.values(), initial=_FIRM.right))
    cells = (Box(left, top, right, top + TITLE_BLOCK.height / 2) for left, right in edges)
    return {name.replace("_", " "): cell for name, cell in zip(widths, cells, strict=True)}


_CELLS = _row(_FIRM.top, Project=78, Drawing=80, Drawn_by=32, Checked_by=46, Approved_by=46, Date=32, Made_with=22)
_CELLS |= _row(_MIDDLE, Client=78, Shows=60, Scales_at_A3=52, Issue_status=46, Drawing_number=62, Revision=16, Sheet=22)


def logo_box(result: MapResult) -> Box:
    """The space for the logo: beside the firm's name, or in place of it."""
    room = _FIRM.inset(2, 2)
    return room._replace(right=room.left + _LOGO_WIDTH) if result.settings.firm else room


def draw_frame(page: Page, result: MapResult) -> None:
    """What is the same on every page. The boxes for checking and approval have room for a signature."""
    settings = result.settings
    page.box(BORDER, edge=palette.INK, width=0.5)
    page.box(TITLE_BLOCK, edge=palette.INK, width=0.5)
    page.box(NOTES, edge=palette.INK, width=0.25)
    warnings = " ".join([*result.warnings, line_note(result) * (result.alignment.origin == Origin.pits)]).strip()
    style = Style(8, palette.THRESHOLD, bold=True) if warnings else QUIET._replace(size=7)
    _fill(page, NOTES.inset(3, 0), warnings or "Read with the notes on sheet 1. Use figured dimensions.", style)
    for name, cell in _CELLS.items():
        page.box(cell, edge=palette.INK, width=0.25)
        page.text(cell.left + 1.5, cell.top + 1.9, name, _LABEL)
    if not (settings.firm or settings.logo):
        page.text(_FIRM.left + 1.5, _FIRM.top + 1.9, "Firm", _LABEL)
    firm = _FIRM.inset(2, 2)._replace(left=logo_box(result).right + 2 if settings.logo else _FIRM.left + 2)
    _fill(page, firm, settings.firm, Style(11, bold=True))
    shows = f"{capital(result.cbr_label)}, {depth_window(result)}"
    own = {"Project": result.title, "Shows": shows, "Made with": f"cbr-gis {__version__}"}
    _enter(page, title_block(settings) | own)


def draw_heading(page: Page, heading: str, scales: str, number: int, pages: int) -> None:
    """What changes from page to page."""
    style = Style(12, palette.ACCENT, bold=True)
    page.text(BODY_AREA.left, 15.5, lettering.shortened(heading, BODY_AREA.width, style.size, True), style)
    _enter(page, {"Drawing": f"Subgrade design. {heading}", "Scales at A3": scales, "Sheet": f"{number} of {pages}"})


def _enter(page: Page, texts: dict[str, str]) -> None:
    for name in filter(_CELLS.__contains__, texts):
        cell = _CELLS[name].inset(1.5, 0.4)
        _fill(page, cell._replace(top=cell.top + 3), texts[name], Style(10, bold=True) if name in _BOLD else Style(8))


def _fill(page: Page, box: Box, text: str | None, largest: Style) -> None:
    """Text as large as will fit, in the middle of the box's height. No word is broken while a smaller size helps."""
    if not text:
        return
    for size in range(int(largest.size), int(SMALL) - 1, -1):
        style = largest._replace(size=size)
        lines = lettering.wrapped(text, box.width, size, style.bold, most=int(box.height / style.leading))
        if " ".join(lines) == lettering.one_line(text):
            break
    page.lines(box.left, box.centre[1] - len(lines) * style.leading / 2, lines, style)
