"""The pages of strip_plan.pdf, in order."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from reportlab import rl_config
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from cbr_gis import __version__
from cbr_gis.export.pdf import lettering
from cbr_gis.export.pdf.contents import Job
from cbr_gis.export.pdf.frame import draw_frame, draw_heading, logo_box
from cbr_gis.export.pdf.key import KEY_PLAN, draw_key
from cbr_gis.export.pdf.layout import Extent, extents
from cbr_gis.export.pdf.lead_chart import draw_lead_chart, lead_charts
from cbr_gis.export.pdf.logo import read_logo
from cbr_gis.export.pdf.operators import Typesetter
from cbr_gis.export.pdf.page import HEIGHT, WIDTH, Page
from cbr_gis.export.pdf.plan import KeyPlan
from cbr_gis.export.pdf.strip_sheet import draw_strip_sheet, fits
from cbr_gis.export.pdf.summary import draw_guide, draw_notes
from cbr_gis.export.pdf.tables import draw_part, paginate
from cbr_gis.export.schedules import issued_schedules
from cbr_gis.result import MapResult

rl_config.useA85 = 0  # the default codes each page as ASCII, in Python, which is slow and makes the file larger
_FRAME, _KEY = "frame", "key"


def write_document(result: MapResult, path: Path) -> None:
    """Draw every page, with a bookmark for each."""
    job = Job(result)
    lengths = [each for route in result.alignment.routes for each in extents(route, result.settings, result.notation)]
    sheets = list(job.sheets(lengths, together=2))
    if len(result.strips) > 1 and not all(map(fits, sheets)):
        sheets = list(job.sheets(lengths, together=1))
    document = _Document(result, path)
    document.share(_KEY, partial(draw_key, job=job))
    page = document.page()
    tables = paginate([*draw_notes(page, result), *issued_schedules(result)])
    charts = lead_charts(result)
    first, each = 2 + len(tables) + len(charts), len(sheets) // len(lengths)
    numbers = range(first, first + len(sheets), each)
    contents: dict[str, int] = {}
    for number, parts in enumerate(tables, 2):
        contents |= {part.table.title: number for part in parts if part.table.title not in contents}
    contents |= ({"Lead chart": 2 + len(tables)} if charts else {}) | {"Strip plan": first}

    document.pages = numbers.stop - 1
    document.add(page, "Summary and notes", draw_guide(page, result, contents, lengths, numbers))
    for parts in tables:
        page = document.page()
        for part in parts:
            draw_part(page, part)
        document.add(page, "Schedules: " + ", ".join(part.table.title.lower() for part in parts), "None")
    for chart in charts:
        page = document.page()
        draw_lead_chart(page, chart, result)
        document.add(page, f"Lead chart, {_limits(chart.extent, result)}", "Not to scale")
    key_plan = None
    for sheet in sheets:
        page = document.page()
        if job.has_plan:
            if key_plan is None or key_plan.route is not sheet.extent.route:
                key_plan = KeyPlan(KEY_PLAN, sheet.extent.route, result)
            key_plan.draw(page, sheet.extent)
        strips = ": " + " and ".join(strip.name for strip in sheet.strips) if sheet.strips[0].name else ""
        document.add(page, _limits(sheet.extent, result) + strips, draw_strip_sheet(page, sheet), _KEY)
    document.save()


def _limits(extent: Extent, result: MapResult) -> str:
    name = lettering.shortened(extent.route.name, 90, 12, bold=True)
    return f"{name}, {' to '.join(extent.chainages(result.notation))}"


class _Document:
    """The file. What many pages share is stored in it once."""

    def __init__(self, result: MapResult, path: Path) -> None:
        size = (WIDTH / lettering.POINT, HEIGHT / lettering.POINT)
        canvas = Canvas(str(path), size, invariant=True, initialFontName=lettering.font(False).fontName, lang="en-GB")
        canvas.setTitle(lettering.one_line(f"{result.title}: subgrade design"))
        canvas.setSubject(" ".join([*result.warnings, result.answer]))
        canvas.setCreator(f"cbr-gis {__version__}")
        canvas.setAuthor(lettering.one_line(result.settings.firm or ""))
        self._canvas, self._typesetter, self.pages = canvas, Typesetter(canvas), 0
        self.share(_FRAME, partial(self._frame, result=result))

    def page(self) -> Page:
        return Page(self._typesetter)

    def share(self, name: str, draw: Callable[[Page], None]) -> None:
        page = self.page()
        self._canvas.beginForm(name)
        draw(page)
        self._canvas.addLiteral(page.code)
        self._canvas.endForm()

    def add(self, page: Page, heading: str, scales: str, *shared: str) -> None:
        canvas, number = self._canvas, self._canvas.getPageNumber()
        draw_heading(page, heading, scales, number, self.pages)
        for name in (_FRAME, *shared):
            canvas.doForm(name)
        canvas.addLiteral(page.code)
        canvas.bookmarkPage(str(number))
        canvas.addOutlineEntry(lettering.one_line(heading), str(number))
        canvas.showPage()

    def save(self) -> None:
        self._canvas.save()

    def _frame(self, page: Page, result: MapResult) -> None:
        draw_frame(page, result)
        if result.settings.logo:
            box = logo_box(result)
            place = (each / lettering.POINT for each in (box.left, HEIGHT - box.bottom, box.width, box.height))
            self._canvas.drawImage(ImageReader(read_logo(result.settings.logo)), *place, preserveAspectRatio=True)
