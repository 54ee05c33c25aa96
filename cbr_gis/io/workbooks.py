"""Workbooks as grids of cells."""

import os
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from cbr_gis.errors import InputError
from cbr_gis.io.text import Grid, as_cell, check_shape, check_size, text_grid
from cbr_gis.messages import WarningNote, count

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_GARBLED = (CalamineError, zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError, UnicodeError)
_FILLED_BEYOND_Z = re.compile(rb' r="([A-Z]{2,})\d+"[^>/]*>')
_ROW_NUMBER = re.compile(rb' r="[A-Z]+(\d{1,9})"')
_UNSAVED_FORMULA = re.compile(rb'<c r="([A-Z]+\d+)"(?![^>]*t="str")[^>]*><f[^>]*>[^<]*(?:</f>)?(?:<v ?/>|<v></v>)?</c>')


def read_grids(path: Path, sheets: tuple[str, ...] = ()) -> list[Grid]:
    """The one grid of a text file; or a workbook's `sheets`, by default every visible one."""
    if path.suffix.lower() not in WORKBOOKS:
        return [text_grid(path)]
    try:
        with _panics_unprinted() if path.suffix.lower() == ".xls" else nullcontext():
            return _workbook_grids(path, sheets)
    except BaseException as error:
        # The library's panics on a garbled file have no class that can be imported.
        if not isinstance(error, _GARBLED) and type(error).__name__ != "PanicException":
            raise
        raise InputError(
            f"{path.name} cannot be read as a workbook ({error}). "
            "Open it in a spreadsheet, remove any password and save it again."
        ) from error


@contextmanager
def _panics_unprinted() -> Iterator[None]:
    """The library writes a panic straight to the process's standard error, before it raises it."""
    with ExitStack() as stack:
        # A program with no console has no standard error.
        with suppress(OSError):
            stack.callback(os.close, kept := os.dup(2))
            stack.callback(os.dup2, kept, 2)
            os.dup2(stack.enter_context(Path(os.devnull).open("wb")).fileno(), 2)
        yield


def _workbook_grids(path: Path, sheets: tuple[str, ...]) -> list[Grid]:
    notes = _check_archive(path) if zipfile.is_zipfile(path) else ()
    has_merges = path.suffix.lower() != ".ods"
    with CalamineWorkbook.from_path(path) as book:
        wanted = {name.strip().casefold() for name in sheets}
        names = [
            sheet.name
            for sheet in book.sheets_metadata
            if (sheet.name.strip().casefold() in wanted if wanted else sheet.visible == SheetVisibleEnum.Visible)
        ]
        if not names:
            raise InputError(f"{path.name} has the sheets {', '.join(book.sheet_names)}. Name one with --sheet.")
        grids = []
        for name in names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=has_merges)
            source = f"{path.name} [{name}]" if len(book.sheet_names) > 1 else path.name
            grids.append(replace(_sheet_grid(sheet, source, has_merges), name=name, notes=notes))
        return grids


def _check_archive(path: Path) -> tuple[str, ...]:
    """A sheet is held as a full rectangle, so one cell in a far corner must be found before it is loaded.

    Returns a warning if any formula has no saved value, since it then reads as an empty cell.
    """
    unsaved = []
    with zipfile.ZipFile(path) as archive:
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
    letters = max(columns, key=lambda each: (len(each), each))[:4]
    width = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))
    last = _ROW_NUMBER.match(xml, xml.rfind(b' r="', 0, max(xml.rfind(b"</c>"), xml.rfind(b":c>"))))
    return int(last[1]) if last else 1, width


def _open_document_extent(xml: bytes) -> tuple[int, int]:
    """How far repeated rows and cells carry a sheet's values."""

    def repeats(part: bytes, what: bytes) -> int:
        valued = part[: part.find(b">", part.rfind(b"value-type"))] if b"value-type" in part else b""
        return sum(map(int, re.findall(what + rb'-repeated="(\d{1,12})"', valued)))

    width = max(repeats(row, b"columns") for row in xml.split(b"</table:table-row>"))
    return repeats(xml, b"rows") + xml.count(b"</table:table-row>"), width


def _sheet_grid(sheet: CalamineSheet, source: str, has_merges: bool) -> Grid:
    if sheet.start is None:
        return Grid(source, [], [])
    check_shape(source, sheet.height, sheet.width)
    top, left = sheet.start
    rows = [[cell if type(cell) is float else as_cell(cell) for cell in row] for row in sheet.to_python()]
    # A pit's name or chainage is often merged down over its samples. Rows with nothing of their own stay empty.
    filled = [row.count("") < len(row) for row in rows]
    for (first, column), (last, _) in (has_merges and sheet.merged_cell_ranges) or ():
        if first >= top and 0 <= column - left < sheet.width:
            for below in range(first - top + 1, min(last - top + 1, len(rows))):
                if filled[below]:
                    rows[below][column - left] = rows[first - top][column - left]
    return Grid(source, rows, list(range(top + 1, top + 1 + len(rows))))
