"""The border, heading and title block that every page has."""

from cbr_gis import __version__
from cbr_gis.export import palette
from cbr_gis.export.pdf import lettering
from cbr_gis.export.pdf.page import QUIET, SMALL, Box, Page, Style
from cbr_gis.export.wording import depth_window, line_note
from cbr_gis.result import MapResult, Origin

BORDER = Box(10, 10, 410, 287)
TITLE_BLOCK = BORDER._replace(top=265)
NOTES = TITLE_BLOCK._replace(top=TITLE_BLOCK.top - 6.5, bottom=TITLE_BLOCK.top)
BODY_AREA = Box(15, 24, 405, NOTES.top - 1.5)
_LABEL = QUIET._replace(size=5.5)
_UPPER = {
    "Project": 78,
    "Drawing": 80,
    "Drawn by": 32,
    "Checked by": 46,
    "Approved by": 46,
    "Date": 32,
    "Made with": 22,
}
_LOWER = {
    "Client": 78,
    "Shows": 60,
    "Scales at A3": 52,
    "Status": 46,
    "Drawing number": 62,
    "Revision": 16,
    "Sheet": 22,
}
_FIRM = TITLE_BLOCK._replace(right=TITLE_BLOCK.right - sum(_UPPER.values()))
_LOGO_WIDTH = 28.0


def _row(widths: dict[str, int], top: float) -> dict[str, Box]:
    cells, left = {}, _FIRM.right
    for name, width in widths.items():
        cells[name] = Box(left, top, left + width, top + TITLE_BLOCK.height / 2)
        left += width
    return cells


_CELLS = _row(_UPPER, TITLE_BLOCK.top) | _row(_LOWER, TITLE_BLOCK.centre[1])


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
    if warnings := " ".join([*result.warnings, line_note(result) * (result.alignment.origin == Origin.pits)]).strip():
        _fill(page, NOTES.inset(3, 0), warnings, Style(8, palette.THRESHOLD, bold=True))
    else:
        _fill(
            page, NOTES.inset(3, 0), "Read with the notes on sheet 1. Use figured dimensions.", QUIET._replace(size=7)
        )
    for name, cell in _CELLS.items():
        page.box(cell, edge=palette.INK, width=0.25)
        page.text(cell.left + 1.5, cell.top + 1.9, name, _LABEL)
    if not (settings.firm or settings.logo):
        page.text(_FIRM.left + 1.5, _FIRM.top + 1.9, "Firm", _LABEL)
    firm = _FIRM.inset(2, 2)
    _fill(
        page,
        firm._replace(left=logo_box(result).right + 2) if settings.logo else firm,
        settings.firm,
        Style(11, bold=True),
    )
    for name, text, bold in (
        ("Project", result.title, True),
        ("Client", settings.client, False),
        ("Shows", f"{result.cbr_label[0].upper()}{result.cbr_label[1:]}, {depth_window(result)}", False),
        ("Status", settings.status, True),
        ("Checked by", settings.checked_by, False),
        ("Approved by", settings.approved_by, False),
        ("Drawn by", settings.drawn_by, False),
        ("Date", settings.date, False),
        ("Made with", f"cbr-gis {__version__}", False),
        ("Drawing number", settings.drawing_number, True),
        ("Revision", settings.revision, True),
    ):
        _enter(page, name, text, bold)


def draw_heading(page: Page, heading: str, scales: str, number: int, pages: int) -> None:
    """What changes from page to page."""
    page.text(
        BODY_AREA.left,
        15.5,
        lettering.shortened(heading, BODY_AREA.width, 12, True),
        Style(12, palette.ACCENT, bold=True),
    )
    _enter(page, "Drawing", f"Subgrade design. {heading}", False)
    _enter(page, "Scales at A3", scales, False)
    _enter(page, "Sheet", f"{number} of {pages}", True)


def _enter(page: Page, name: str, text: str | None, bold: bool) -> None:
    cell = _CELLS[name].inset(1.5, 0.4)
    _fill(page, cell._replace(top=cell.top + 3), text, Style(10 if bold else 8, bold=bold))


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
