"""schedules.xlsx: the summary, the schedules, the samples and the settings of a run."""

from __future__ import annotations

import math
import textwrap
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from cbr_gis import __version__
from cbr_gis.export import palette
from cbr_gis.export.wording import NEXT_TESTS_NOTE, method, quantities_note, sections_note, stretches_note
from cbr_gis.export.worksheets import Column, worksheets

if TYPE_CHECKING:
    from xlsxwriter.format import Format
    from xlsxwriter.worksheet import Worksheet

    from cbr_gis.result import CorridorMap

_CREATED = datetime(2000, 1, 1)  # the real time would make each run's file differ
_WIDEST, _SUMMARY_WIDTH, _LINE_HEIGHT = 70, 130, 15
_A3 = 8
_HEADER = {"bold": True, "font_color": "white", "bg_color": palette.ACCENT, "text_wrap": True, "valign": "top"}
_PREDICTED = {"italic": True, "font_color": palette.ACCENT}
_WARNING = {"bold": True, "font_color": palette.THRESHOLD}


def write(result: CorridorMap, path: Path) -> None:
    """Write the workbook. The same result gives the same bytes."""
    book = xlsxwriter.Workbook(path, {"constant_memory": True})
    title = " ".join("".join(each if each.isprintable() else " " for each in result.title[:200]).split())
    book.set_properties({"title": title, "comments": f"cbr-gis {__version__}", "created": _CREATED})
    _summary(book, result)
    for name, columns in worksheets(result).items():
        _table(book, name, columns, result.warnings)
    try:
        book.close()
    except FileCreateError as error:
        raise error.args[0] from None  # the OSError, which the caller knows how to report


def _summary(book: xlsxwriter.Workbook, result: CorridorMap) -> None:
    rows = [
        *(("Warning", warning) for warning in result.warnings),
        ("Project", result.title),
        ("Result", result.answer),
        ("How far to trust it", " ".join(result.check.sentences())),
        *method(result).items(),
        ("Reading the sheets", "Predicted CBR is in blue italics, and never shares a column with measured CBR."),
        ("Design sections", sections_note(result)),
        ("Weak stretches", stretches_note(result)),
        ("Quantities", f"The totals include ground outside the flagged stretches. {quantities_note(result)}"),
        ("Next tests", NEXT_TESTS_NOTE),
        *(("Note", note) for note in result.notes),
        *(("Input", f"{name}, SHA-256 {checksum}") for name, checksum in result.inputs),
        ("Made with", f"cbr-gis {__version__}"),
    ]
    sheet = _sheet(book, "Summary")
    sheet.hide_gridlines(2)
    sheet.set_column(0, 0, 22)
    sheet.set_column(1, 1, _SUMMARY_WIDTH)
    cell = {"text_wrap": True, "valign": "top", "bottom": 1, "bottom_color": palette.BAND}
    emphasis: dict[str, dict[str, Any]] = {"Warning": _WARNING, "Project": {"bold": True}, "Result": {"bold": True}}
    for row, (name, text) in enumerate(rows):
        sheet.set_row(row, 4 + _LINE_HEIGHT * _lines(text, _SUMMARY_WIDTH))
        _text(sheet, row, 0, name, book.add_format(cell | {"bold": True, "font_color": palette.ACCENT}))
        _text(sheet, row, 1, text, book.add_format(cell | emphasis.get(name, {})))


def _table(book: xlsxwriter.Workbook, name: str, columns: list[Column], warnings: list[str]) -> None:
    """One header row, which is the first row unless a warning stands above it."""
    sheet, header_row = _sheet(book, name), int(bool(warnings))
    if warnings:
        _text(sheet, 0, 0, " ".join(warnings), book.add_format(_WARNING))
    widths = [_width(column) for column in columns]
    wrapping = [at for at, width in enumerate(widths) if width == _WIDEST]
    lines = max(_lines(column.header, width) for column, width in zip(columns, widths, strict=True))
    sheet.set_row(header_row, 4 + _LINE_HEIGHT * (lines + 1))  # the last line is for the filter's button
    styles = [book.add_format(_style(column) | {"text_wrap": at in wrapping}) for at, column in enumerate(columns)]
    for at, (column, width) in enumerate(zip(columns, widths, strict=True)):
        sheet.set_column(at, at, width)
        _text(sheet, header_row, at, column.header, book.add_format(_HEADER | _alignment(column)))

    for row, values in enumerate(zip(*(column.values for column in columns), strict=True), header_row + 1):
        # Spreadsheet programs do not all make room for wrapped text by themselves.
        if (lines := max((_lines(values[at], _WIDEST) for at in wrapping), default=1)) > 1:
            sheet.set_row(row, _LINE_HEIGHT * lines)
        for at, value in enumerate(values):
            if isinstance(value, str):
                _text(sheet, row, at, value, styles[at])
            elif value is not None and math.isfinite(value):
                sheet.write_number(row, at, value, styles[at])
    sheet.freeze_panes(header_row + 1, 1)
    sheet.autofilter(header_row, 0, header_row + len(columns[0].values), len(columns) - 1)
    sheet.repeat_rows(0, header_row)


def _sheet(book: xlsxwriter.Workbook, name: str) -> Worksheet:
    sheet = book.add_worksheet(name)
    sheet.set_landscape()
    sheet.set_paper(_A3)
    sheet.fit_to_pages(1, 0)
    sheet.set_footer("&L&A&RPage &P of &N")
    sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
    return sheet


def _alignment(column: Column) -> dict[str, Any]:
    return {"align": "right"} if column.number_format else {"align": "left", "indent": 1}


def _style(column: Column) -> dict[str, Any]:
    style = {"num_format": column.number_format or "General", "valign": "top"}
    return style | _alignment(column) | (_PREDICTED if column.predicted else {})


def _width(column: Column) -> float:
    word = max(map(len, column.header.split()))
    longest = max((len(value) for value in column.values if isinstance(value, str)), default=9)
    return min(max(longest, word, len(column.header) / 3) + 3, _WIDEST)


def _lines(value: object, width: float) -> int:
    """About how many lines a cell needs, up to what a row can show."""
    return min(max(len(textwrap.wrap(str(value), int(width))), 1), 25)


def _text(sheet: Worksheet, row: int, column: int, text: str, style: Format) -> None:
    """Text as text: never a formula, a link or a number."""
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would copy this into the file as markup.
        sheet.write_rich_string(row, column, text[0], text[1], text[2:], style)
    elif text:
        sheet.write_string(row, column, text, style)
