"""One strip plan sheet: the plan over the long section and its bands, with the key at the side."""

from cbr_gis.export import palette
from cbr_gis.export.pdf.bands import bands, draw_title
from cbr_gis.export.pdf.contents import Contents
from cbr_gis.export.pdf.frame import BODY_AREA, BORDER
from cbr_gis.export.pdf.key import HEADING, draw_key
from cbr_gis.export.pdf.layout import STRIP_LEFT, STRIP_RIGHT
from cbr_gis.export.pdf.long_section import draw_chainages, draw_long_section
from cbr_gis.export.pdf.page import CENTRE, RULE, Box, Page, Style
from cbr_gis.export.pdf.plan import draw_key_plan, draw_plan

_PLAN = Box(STRIP_LEFT, 22, STRIP_RIGHT, 92)
_SIDE = Box(372.5, 24, 409, BODY_AREA.bottom)
_GAP, _CHAINAGES = 1.5, 6.5


def draw_strip_sheet(page: Page, sheet: Contents) -> str:
    """Draw the sheet, and return its scales for the title block."""
    side = _SIDE.left - 2
    page.strokes(
        [BORDER.left, BORDER.left],
        [_PLAN.top - 1, _PLAN.bottom],
        [BORDER.right, side],
        [_PLAN.top - 1, _PLAN.bottom],
        RULE,
        0.2,
    )
    page.line(side, [_PLAN.top - 1, BODY_AREA.bottom + 3], RULE)
    page.take(Box(side - 0.5, _PLAN.top, BORDER.right, BODY_AREA.bottom))
    draw_title(page, _PLAN.top + 1, _PLAN.top + 6, "Plan")
    plan_scale = draw_plan(page, _PLAN, sheet)

    rows = bands(sheet)
    top = BODY_AREA.bottom + _GAP - sum(band.height + _GAP for band in rows)
    plot = Box(STRIP_LEFT, _PLAN.bottom + 4, sheet.strip.right, top - _CHAINAGES)
    label = sheet.result.cbr_label
    page.text(24, plot.centre[1], f"{label[0].upper()}{label[1:]} (%)", Style(7.5, bold=True, upright=True), CENTRE)
    draw_long_section(page, plot, sheet)
    draw_chainages(page, plot._replace(top=plot.bottom, bottom=top), sheet)
    for band in rows:
        box = plot._replace(top=top, bottom=top + band.height)
        draw_title(page, box.top, box.bottom, band.title, band.note)
        band.draw(page, box, sheet)
        page.box(box, edge=palette.CASING)
        top = box.bottom + _GAP

    page.text(_SIDE.left, _SIDE.top + 1, "Key plan, north up", HEADING)
    draw_key_plan(page, Box(_SIDE.left + 1, _SIDE.top + 6, _SIDE.right - 3, _SIDE.top + 42), sheet)
    draw_key(page, _SIDE._replace(top=_SIDE.top + 47), sheet.result)
    return f"Plan 1:{plan_scale:,.0f}. Along the section 1:{sheet.strip.scale:,.0f}"
