"""One strip plan sheet: the plan, the ground section, and each strip's long section over its bands."""

from functools import partial

from cbr_gis.export import palette
from cbr_gis.export.pdf import lettering
from cbr_gis.export.pdf.bands import Band, road_bands, strip_bands
from cbr_gis.export.pdf.contents import Sheet
from cbr_gis.export.pdf.frame import BODY_AREA
from cbr_gis.export.pdf.ground import Logs
from cbr_gis.export.pdf.layout import ROAD_LEFT, scale_text
from cbr_gis.export.pdf.lettering import QUIET, SMALL, STRONG
from cbr_gis.export.pdf.long_section import draw_chainages, draw_long_section
from cbr_gis.export.pdf.page import Box, Page
from cbr_gis.export.pdf.plan import draw_plan
from cbr_gis.export.wording import capital
from cbr_gis.messages import count

_TOP, _GAP, _CHAINAGES, _MARGIN, _PLAN = 22.0, 1.3, 4.5, 20.0, 27.5
_PANEL = STRONG._replace(size=7, colour=palette.ACCENT)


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
        bands += strip_bands(strip)
    return bands + road_bands(sheet)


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
