"""strip_plan.pdf: a summary, the schedules and the strip plan, on A3 sheets."""

from pathlib import Path

from reportlab import rl_config
from reportlab.lib.utils import ImageReader

from cbr_gis import __version__
from cbr_gis.export.logo import read_logo
from cbr_gis.export.pdf import lettering
from cbr_gis.export.pdf.contents import Job, Sheet
from cbr_gis.export.pdf.frame import draw_frame, draw_heading, logo_box
from cbr_gis.export.pdf.key import KEY_PLAN, draw_key
from cbr_gis.export.pdf.layout import Extent, check, extents
from cbr_gis.export.pdf.lead_chart import draw_lead_chart, lead_charts
from cbr_gis.export.pdf.page import HEIGHT, Book, Page
from cbr_gis.export.pdf.plan import draw_key_plan, key_plan
from cbr_gis.export.pdf.strip_sheet import draw_strip_sheet, fits
from cbr_gis.export.pdf.summary import draw_guide, draw_notes
from cbr_gis.export.pdf.tables import draw_part, paginate
from cbr_gis.export.schedules import issued_schedules
from cbr_gis.result import MapResult

rl_config.useA85 = 0  # the default codes a picture as ASCII, in Python, which is slow and makes the file larger
_FRAME, _KEY = "frame", "key"


def write(result: MapResult, path: Path) -> None:
    """Draw every page, with a bookmark for each. The same result gives the same bytes."""
    check(result.alignment, result.settings)
    job, book = Job(result), _book(result, path)
    lengths = [each for route in result.alignment.routes for each in extents(route, result.settings, result.notation)]
    sheets = _sheets(job, lengths, together=2)
    if len(job.strips) > 1 and not all(map(fits, sheets)):
        sheets = _sheets(job, lengths, together=1)
    _store_shared(book, job)
    page = Page(book)
    tables, charts = paginate([*draw_notes(page, job), *issued_schedules(result)]), lead_charts(result)
    first = 2 + len(tables) + len(charts)
    numbers = range(first, first + len(sheets), len(sheets) // len(lengths))
    contents: dict[str, int] = {}
    for number, parts in enumerate(tables, 2):
        contents |= {part.table.title: number for part in parts if part.table.title not in contents}
    contents |= ({"Lead chart": 2 + len(tables)} if charts else {}) | {"Strip plan": first}

    def add(page: Page, heading: str, scales: str, *shared: str) -> None:
        number = book.getPageNumber()
        draw_heading(page, heading, scales, number, numbers.stop - 1)
        for name in (_FRAME, *shared):
            book.doForm(name)
        page.finish()
        book.bookmarkPage(str(number))
        book.addOutlineEntry(lettering.one_line(heading), str(number))
        book.showPage()

    add(page, "Summary and notes", draw_guide(page, job, contents, lengths, numbers))
    for parts in tables:
        page = Page(book)
        for part in parts:
            draw_part(page, part)
        add(page, "Schedules: " + ", ".join(part.table.title.lower() for part in parts), "None")
    for extent, areas in charts:
        draw_lead_chart(page := Page(book), job, extent, areas)
        add(page, f"Lead chart, {_place(extent, result)}", "Not to scale")
    key_plans = {route.name: key_plan(KEY_PLAN, route, result) for route in result.alignment.routes}
    for sheet in sheets:
        page = Page(book)
        if job.has_plan:
            draw_key_plan(page, key_plans[sheet.extent.route.name], sheet.extent)
        strips = ": " + " and ".join(strip.name for strip in sheet.strips) if sheet.strips[0].name else ""
        add(page, _place(sheet.extent, result) + strips, draw_strip_sheet(page, sheet), _KEY)
    book.save()


def _sheets(job: Job, lengths: list[Extent], together: int) -> list[Sheet]:
    """A sheet for each length, and for each `together` of its strips."""
    groups = [job.strips[at : at + together] for at in range(0, len(job.strips), together)]
    return [Sheet(job, extent, strips) for extent in lengths for strips in groups]


def _place(extent: Extent, result: MapResult) -> str:
    """A job's one route goes by the job's title, since its own name is often that of a file."""
    name = extent.route.name if len(result.alignment.routes) > 1 else result.title
    return f"{lettering.shortened(name, 90, 12, bold=True)}, {' to '.join(extent.chainages(result.notation))}"


def _book(result: MapResult, path: Path) -> Book:
    book = Book(path)
    book.setTitle(lettering.one_line(f"{result.title}: subgrade design"))
    book.setSubject(" ".join([*result.warnings, result.answer]))
    book.setCreator(f"cbr-gis {__version__}")
    book.setAuthor(lettering.one_line(result.settings.firm or ""))
    return book


def _store_shared(book: Book, job: Job) -> None:
    """The frame and the key are stored in the file once, for all the pages that show them."""
    book.beginForm(_FRAME)
    draw_frame(page := Page(book), job.result)
    page.finish()
    if logo := job.result.settings.logo:
        box = logo_box(job.result)
        place = (each / lettering.POINT for each in (box.left, HEIGHT - box.bottom, box.width, box.height))
        book.drawImage(ImageReader(read_logo(logo)), *place, preserveAspectRatio=True)
    book.endForm()
    book.beginForm(_KEY)
    draw_key(page := Page(book), job)
    page.finish()
    book.endForm()
