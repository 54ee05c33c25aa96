"""A workbook from plain data. It imports nothing of this package, so that it starts quickly as a script."""

import json
import math
import sys
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

import xlsxwriter
from xlsxwriter.exceptions import FileCreateError
from xlsxwriter.format import Format
from xlsxwriter.worksheet import Worksheet

Style = dict[str, Any]
_CREATED = datetime(2000, 1, 1)  # the real time would make each run's file differ
_A3 = 8


class Sheet(NamedTuple):
    """Rows of styled text, and under them any table: `columns` of values, each in one of `styles`.

    A value is text, a number, or a list of a formula and its result. So no text can pass for a formula.
    """

    name: str
    widths: list[float]
    heights: list[tuple[int, float]]
    """For the rows that are taller than usual."""
    top: list[list[tuple[str, Style]]]
    """A row of one cell runs across the sheet."""
    columns: Sequence[list[Any]] = ()
    styles: Sequence[Style] = ()
    sortable: bool = True
    foot: Sequence[tuple[str, Any]] = ()
    """Labels and values that stand under the last column."""


def write(properties: dict[str, str], sheets: list[Sheet], path: Path) -> None:
    """Write the file."""
    file = xlsxwriter.Workbook(path, {"constant_memory": True})
    file.set_properties({**properties, "created": _CREATED})
    for sheet in sheets:
        _write_sheet(file, sheet)
    try:
        file.close()
    except FileCreateError as error:
        raise error.args[0] from None  # the OSError, which the caller knows how to report


def _write_sheet(file: xlsxwriter.Workbook, plan: Sheet) -> None:
    sheet, first = file.add_worksheet(plan.name), len(plan.top)
    sheet.set_landscape()
    sheet.set_paper(_A3)
    sheet.fit_to_pages(1, 0)
    sheet.set_footer("&L&A&RPage &P of &N")
    sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
    for at, width in enumerate(plan.widths):
        sheet.set_column(at, at, width)
    for row, height in plan.heights:
        sheet.set_row(row, height)
    for row, cells in enumerate(plan.top):
        if len(cells) < len(plan.widths):
            sheet.merge_range(row, 0, row, len(plan.widths) - 1, "")
        for at, (text, style) in enumerate(cells):
            _text(sheet, row, at, text, file.add_format(style))
    if not plan.columns:
        sheet.hide_gridlines(2)
        return

    styles = [file.add_format(style) for style in plan.styles]
    for row, values in enumerate(zip(*plan.columns, strict=True), first):
        for at, value in enumerate(values):
            _cell(sheet, row, at, value, styles[at])
    for row, (label, value) in enumerate(plan.foot, first + len(plan.columns[0]) + 1):
        _text(sheet, row, len(styles) - 2, label, styles[-1])
        _cell(sheet, row, len(styles) - 1, value, styles[-1])
    sheet.freeze_panes(first, 1)
    if plan.sortable:
        sheet.autofilter(first - 1, 0, first - 1 + len(plan.columns[0]), len(styles) - 1)
    sheet.repeat_rows(0, first - 1)


def _cell(sheet: Worksheet, row: int, column: int, value: Any, style: Format) -> None:
    if isinstance(value, str):
        _text(sheet, row, column, value, style)
    elif isinstance(value, list):
        sheet.write_formula(row, column, value[0], style, value[1])
    elif math.isfinite(value):
        sheet.write_number(row, column, value, style)


def _text(sheet: Worksheet, row: int, column: int, text: str, style: Format) -> None:
    """Text as text: never a formula, a link or a number."""
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would copy this into the file as markup.
        sheet.write_rich_string(row, column, text[0], text[1], text[2:], style)
    elif text:
        sheet.write_string(row, column, text, style)


if __name__ == "__main__":
    properties, sheets = json.load(sys.stdin)
    write(properties, [Sheet(*each) for each in sheets], Path(sys.argv[1]))
