"""The pages of strip_plan.pdf, in order."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from reportlab import rl_config
from reportlab.pdfgen.canvas import Canvas

from cbr_gis import __version__
from cbr_gis.export.pdf import lettering
from cbr_gis.export.pdf.contents import sheet_contents
from cbr_gis.export.pdf.frame import draw_frame
from cbr_gis.export.pdf.layout import strips
from cbr_gis.export.pdf.page import HEIGHT, WIDTH, Page
from cbr_gis.export.pdf.strip_sheet import draw_strip_sheet
from cbr_gis.export.pdf.summary import draw_summary
from cbr_gis.export.pdf.tables import draw_part, paginate
from cbr_gis.export.schedules import schedules

if TYPE_CHECKING:
    from cbr_gis.result import MapResult

rl_config.useA85 = 0  # the default codes each page as ASCII, in Python, which is slow and makes the file larger


def write_document(result: MapResult, path: Path) -> None:
    """Draw every page, with a bookmark for each."""
    sheets = [strip for route in result.alignment.routes for strip in strips(route, result.settings, result.notation)]
    tables = paginate([each for each in schedules(result) if len(each.rows) and each.layer != "weak_results"])
    pages = 1 + len(tables) + len(sheets)
    size = (WIDTH / lettering.POINT, HEIGHT / lettering.POINT)
    canvas = Canvas(str(path), size, invariant=True, initialFontName=lettering.font(False).fontName, lang="en-GB")
    canvas.setTitle(lettering.one_line(f"{result.title}: subgrade CBR"))
    canvas.setSubject(" ".join([*result.warnings, result.answer]))
    canvas.setCreator(f"cbr-gis {__version__}")
    canvas.setAuthor("")

    def finish(page: Page, heading: str, scale: str) -> None:
        number = canvas.getPageNumber()
        draw_frame(page, result, heading, scale, number, pages)
        canvas.bookmarkPage(str(number))
        canvas.addOutlineEntry(heading, str(number))
        canvas.showPage()

    page = Page(canvas)
    finish(page, "Summary and method", draw_summary(page, result, sheets, first_strip=2 + len(tables)))
    for parts in tables:
        page = Page(canvas)
        for part in parts:
            draw_part(page, part)
        finish(page, "Schedules: " + ", ".join(part.table.title.lower() for part in parts), "None")
    for sheet in sheet_contents(result, sheets):
        page = Page(canvas)
        route = lettering.shortened(sheet.strip.route.name, 90, 12, bold=True)
        finish(page, f"{route}, {sheet.strip.chainages(result.notation)}", draw_strip_sheet(page, sheet))
    canvas.save()
