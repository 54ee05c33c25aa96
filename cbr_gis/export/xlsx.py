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
from cbr_gis.export.columns import NO_NUMBER, Column, Schedule
from cbr_gis.export.schedules import schedules
from cbr_gis.export.title_block import title_block
from cbr_gis.export.wording import method
from cbr_gis.export.worksheets import sample_columns, setting_columns
from cbr_gis.messages import WarningNote

if TYPE_CHECKING:
    from xlsxwriter.format import Format
    from xlsxwriter.worksheet import Worksheet

    from cbr_gis.result import MapResult

_CREATED = datetime(2000, 1, 1)  # the real time would make each run's file differ
_WIDEST, _SUMMARY_WIDTH, _LINE_HEIGHT = 70, 130, 15
_A3 = 8
_ALWAYS = ("low_stretches", "next_tests")  # scripts look for these sheets, even when they are empty
_HEADER = {"bold": True, "font_color": "white", "bg_color": palette.ACCENT, "text_wrap": True, "valign": "top"}
_PREDICTED = {"italic": True, "font_color": palette.ACCENT}
_WARNING = {"bold": True, "font_color": palette.THRESHOLD}


def write(result: MapResult, path: Path) -> None:
    """Write the workbook. The same result gives the same bytes."""
    book = xlsxwriter.Workbook(path, {"constant_memory": True})
    title = " ".join("".join(each if each.isprintable() else " " for each in result.title[:200]).split())
    book.set_properties({"title": title, "comments": f"cbr-gis {__version__}", "created": _CREATED})
    listed = [each for each in schedules(result) if len(each.rows) or each.layer in _ALWAYS]
    _summary(book, result, listed)
    tables = {each.title: each.columns for each in listed}
    for name, columns in (tables | {"Samples": sample_columns(result), "Settings": setting_columns(result)}).items():
        _table(book, name, columns, result.warnings)
    try:
        book.close()
    except FileCreateError as error:
        raise error.args[0] from None  # the OSError, which the caller knows how to report


def _summary(book: xlsxwriter.Workbook, result: MapResult, listed: list[Schedule]) -> None:
    rows = [
        *(("Warning", warning) for warning in result.warnings),
        ("Project", result.title),
        *title_block(result.settings).items(),
        ("Result", result.answer),
        *(("Warning", alert) for alert in result.alerts),
        ("Weak ground", f"{result.weak_extent} {result.patch_volume}".strip()),
        ("How far to trust it", " ".join(result.check.sentences())),
        *((name, text) for name, texts in method(result).items() for text in texts),
        ("Reading the sheets", "Predicted CBR is in blue italics, and never shares a column with measured CBR."),
        *((each.title, each.note) for each in listed),
        *(("Warning" if isinstance(note, WarningNote) else "Note", note) for note in result.notes),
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
    lines = max(_lines(column.heading, width) for column, width in zip(columns, widths, strict=True))
    sheet.set_row(header_row, 4 + _LINE_HEIGHT * (lines + 1))  # the last line is for the filter's button
    styles = [book.add_format(_style(column) | {"text_wrap": at in wrapping}) for at, column in enumerate(columns)]
    for at, (column, width) in enumerate(zip(columns, widths, strict=True)):
        sheet.set_column(at, at, width)
        _text(sheet, header_row, at, column.heading, book.add_format(_HEADER | _alignment(column)))

    for row, values in enumerate(zip(*map(_contents, columns), strict=True), header_row + 1):
        # Spreadsheet programs do not all make room for wrapped text by themselves.
        if (lines := max((_lines(values[at], _WIDEST) for at in wrapping), default=1)) > 1:
            sheet.set_row(row, _LINE_HEIGHT * lines)
        for at, value in enumerate(values):
            if isinstance(value, str):
                _text(sheet, row, at, value, styles[at])
            elif math.isfinite(value):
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


def _contents(column: Column) -> list[Any]:
    """Numbers stay numbers. A chainage, or a result that is a bound or a word, is text."""
    if column.texts is None:
        return column.values
    if not column.pattern:
        return column.texts
    pairs = zip(column.values, column.texts, strict=True)
    return [value if text[0].isdigit() or text == NO_NUMBER else text for value, text in pairs]


def _alignment(column: Column) -> dict[str, Any]:
    return {"align": "right"} if column.numeric else {"align": "left", "indent": 1}


def _style(column: Column) -> dict[str, Any]:
    style = {"num_format": _number_format(column.pattern), "valign": "top", "bold": column.issued}
    return style | _alignment(column) | (_PREDICTED if column.predicted else {})


def _number_format(pattern: str) -> str:
    """A spreadsheet's format for one of Python's.

    >>> [_number_format(pattern) for pattern in (",.0f", ".2f", ".0%", "g")]
    ['#,##0', '0.00', '0%', 'General']
    """
    if not pattern.endswith(("f", "%")):
        return "General"
    return "#,##" * pattern.startswith(",") + f"{0:.{pattern[-2]}f}" + "%" * pattern.endswith("%")


def _width(column: Column) -> float:
    word = max(map(len, column.heading.split()))
    longest = max((len(text) for text in column.texts or column.values if isinstance(text, str)), default=9)
    return min(max(longest, word, len(column.heading) / 3) + 3, _WIDEST)


def _lines(value: object, width: float) -> int:
    """About how many lines a cell needs, up to what a row can show."""
    text = str(value)
    return 1 if len(text) <= width else min(len(textwrap.wrap(text, int(width))) or 1, 25)


def _text(sheet: Worksheet, row: int, column: int, text: str, style: Format) -> None:
    """Text as text: never a formula, a link or a number."""
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would copy this into the file as markup.
        sheet.write_rich_string(row, column, text[0], text[1], text[2:], style)
    elif text:
        sheet.write_string(row, column, text, style)
