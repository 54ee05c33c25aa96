"""Workbooks, and what passes for them, as grids of cells. A file is told by its contents, and not by its name."""

import io
import re
import zipfile
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from cbr_gis.errors import InputError
from cbr_gis.io.number_formats import Formats, archive_formats, column_number, number_format
from cbr_gis.io.text import Cell, Grid, as_cell, check_shape, check_size, html_rows, read_text_and_notes, text_grid
from cbr_gis.messages import WarningNote, count

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_ZIP, _COMPOUND_FILE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_MARKUP = re.compile(r"(?i)\s*(<[!?a-z]|mime-version)")
_FILLED_BEYOND_Z = re.compile(rb' r="([A-Z]{2,})\d+"[^>/]*>')
_ROW_NUMBER = re.compile(rb' r="[A-Z]+(\d{1,9})"')
_UNSAVED_FORMULA = re.compile(rb'<c r="([A-Z]+\d+)"(?![^>]*t="str")[^>]*><f[^>]*>[^<]*(?:</f>)?(?:<v ?/>|<v></v>)?</c>')


def read_grids(path: Path, sheets: tuple[str, ...] = ()) -> list[Grid]:
    """The one grid of a text file; or a workbook's `sheets`. By default that is all, with the hidden ones marked."""
    with path.open("rb") as file:
        signature = file.read(4)
    if signature not in (_ZIP, _COMPOUND_FILE):
        text, notes = read_text_and_notes(path)
        return [replace((_markup_grid if _MARKUP.match(text) else text_grid)(path.name, text), notes=notes)]
    try:
        grids = _archive_grids(path, sheets) if signature == _ZIP else _xls_grids(path, sheets)
    except (InputError, KeyboardInterrupt, MemoryError):
        raise
    except BaseException as error:
        # On a garbled file these libraries raise errors of every class, and panics that are no Exception.
        remedy = "remove any password and save" if signature == _COMPOUND_FILE else "save"
        raise InputError(
            f"{path.name} cannot be read as a workbook ({error}). Open it in a spreadsheet and {remedy} it again."
        ) from error
    return [replace(grid, hidden=False) for grid in grids] if sheets else grids


def _markup_grid(name: str, text: str) -> Grid:
    """Web pages and databases export an HTML table under the name of a workbook."""
    if text[:20].lower().startswith("mime") or "<Workbook" in text[:2000] or not re.search(r"(?i)<t[dh]\b", text):
        raise InputError(
            f"{name} is XML or a web page with no plain table. "
            "If a spreadsheet opens it, save it there as .xlsx or CSV."
        )
    rows: list[list[Cell]] = [list(row) for row in html_rows(text)]
    return Grid(name, rows, list(range(1, len(rows) + 1)))


def _chosen(path: Path, names: list[str], sheets: tuple[str, ...]) -> dict[str, str]:
    """The name of each sheet to read, and how messages refer to it."""
    wanted = {name.strip().casefold() for name in sheets}
    chosen = [name for name in names if not wanted or name.strip().casefold() in wanted]
    if not chosen:
        raise InputError(f"{path.name} has the sheets {', '.join(names)}. Name one with --sheet.")
    return {name: f"{path.name} [{name}]" if len(names) > 1 else path.name for name in chosen}


def _archive_grids(path: Path, sheets: tuple[str, ...]) -> list[Grid]:
    """An .xlsx or .ods file."""
    with zipfile.ZipFile(path) as archive:
        notes = _check_archive(path, archive)
        formats, has_merges = archive_formats(archive), "content.xml" not in archive.namelist()
    grids = []
    with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
        about = {sheet.name: sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet}
        for name, source in _chosen(path, list(about), sheets).items():
            sheet = book.get_sheet_by_name(name, load_merged_cells=has_merges)
            check_shape(source, sheet.height, sheet.width)
            rows = [[cell if type(cell) is float else as_cell(cell) for cell in row] for row in sheet.to_python()]
            merged = [
                (top, last + 1, left) for (top, left), (last, _) in (has_merges and sheet.merged_cell_ranges) or ()
            ]
            grid = _grid(source, rows, sheet.start or (0, 0), formats.get(name, {}), merged)
            grids.append(replace(grid, name=name, notes=notes, hidden=about[name].visible != SheetVisibleEnum.Visible))
    return grids


def _xls_grids(path: Path, sheets: tuple[str, ...]) -> list[Grid]:
    import xlrd

    def typed(cell: xlrd.sheet.Cell) -> Cell:
        if cell.ctype == xlrd.XL_CELL_DATE:
            return str(xlrd.xldate_as_datetime(cell.value, book.datemode))
        if cell.ctype == xlrd.XL_CELL_BOOLEAN:
            return str(bool(cell.value))
        return "" if cell.ctype == xlrd.XL_CELL_ERROR else as_cell(cell.value)

    book = xlrd.open_workbook(file_contents=path.read_bytes(), formatting_info=True, logfile=io.StringIO())
    codes = {key: each.format_str or "" for key, each in book.format_map.items()}
    styles = [number_format(codes.get(style.format_key, "")) for style in book.xf_list]
    grids = []
    for name, source in _chosen(path, book.sheet_names(), sheets).items():
        sheet = book.sheet_by_name(name)
        cells = list(sheet.get_rows())
        formats = {
            (down, across): stated
            for down, row in enumerate(cells)
            for across, cell in enumerate(row)
            if cell.ctype == xlrd.XL_CELL_NUMBER and (stated := styles[cell.xf_index])
        }
        rows = [list(map(typed, row)) for row in cells]
        grid = _grid(source, rows, (0, 0), formats, [merged[:3] for merged in sheet.merged_cells])
        grids.append(replace(grid, name=name, hidden=bool(sheet.visibility)))
    return grids


def _grid(
    source: str,
    rows: list[list[Cell]],
    start: tuple[int, int],
    formats: Formats,
    merged: Iterable[tuple[int, int, int]],
) -> Grid:
    """Cells from the row and column `start`, as they are shown. `merged` has each first row, end row and column."""
    top, left = start
    width = len(rows[0]) if rows else 0
    for (down, across), stated in formats.items():
        if 0 <= down - top < len(rows) and 0 <= across - left < width:
            rows[down - top][across - left] = stated.shown(rows[down - top][across - left])
    # A pit's name or chainage is often merged down over its samples. Rows with nothing of their own stay empty.
    filled = [row.count("") < width for row in rows]
    for first, end, column in merged:
        if first >= top and 0 <= column - left < width:
            for below in range(first - top + 1, min(end - top, len(rows))):
                if filled[below]:
                    rows[below][column - left] = rows[first - top][column - left]
    return Grid(source, rows, list(range(top + 1, top + 1 + len(rows))))


def _check_archive(path: Path, archive: zipfile.ZipFile) -> tuple[str, ...]:
    """A sheet is held as a full rectangle, so one cell in a far corner must be found before it is loaded.

    Returns a warning if any formula has no saved value, since it then reads as an empty cell.
    """
    unsaved = []
    check_size(path, sum(member.file_size for member in archive.infolist()))
    for name in archive.namelist():
        if "worksheets/" in name:
            check_shape(path.name, *_excel_extent(xml := archive.read(name)))
            unsaved += _UNSAVED_FORMULA.findall(xml) if b"</f>" in xml else []
        elif name == "content.xml":
            for sheet in archive.read(name).split(b"</table:table>"):
                check_shape(path.name, *_open_document_extent(sheet))
    if not unsaved:
        return ()
    return (
        WarningNote(
            f"{path.name} has {count(len(unsaved), 'formula')} with no saved value, first in cell "
            f"{unsaved[0].decode()}, which read as blank. Open it in a spreadsheet and save it again."
        ),
    )


def _excel_extent(xml: bytes) -> tuple[int, int]:
    """The last row and column with a value. A sheet within column Z cannot be too large, and counts as empty."""
    if not (columns := set(_FILLED_BEYOND_Z.findall(xml))):
        return 0, 0
    width = max(column_number(letters.decode()) for letters in columns)
    last = _ROW_NUMBER.match(xml, xml.rfind(b' r="', 0, max(xml.rfind(b"</c>"), xml.rfind(b":c>"))))
    return int(last[1]) if last else 1, width


def _open_document_extent(xml: bytes) -> tuple[int, int]:
    """How far repeated rows and cells carry a sheet's values."""

    def repeats(part: bytes, what: bytes) -> int:
        valued = part[: part.find(b">", part.rfind(b"value-type"))] if b"value-type" in part else b""
        return sum(map(int, re.findall(what + rb'-repeated="(\d{1,12})"', valued)))

    width = max(repeats(row, b"columns") for row in xml.split(b"</table:table-row>"))
    return repeats(xml, b"rows") + xml.count(b"</table:table-row>"), width
