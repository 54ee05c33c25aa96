"""schedules.xlsx: what is on each sheet and how it looks, as plain data for `writer`."""

import json
import math
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from xlsxwriter.utility import xl_col_to_name

from cbr_gis import __version__
from cbr_gis.export import palette
from cbr_gis.export.columns import NO_NUMBER, Column, Schedule
from cbr_gis.export.schedules import schedules
from cbr_gis.export.wording import calculation_record, line_note, title_block
from cbr_gis.export.xlsx import writer
from cbr_gis.export.xlsx.worksheets import rate_columns, sample_columns, setting_columns
from cbr_gis.export.xlsx.writer import Sheet, Style
from cbr_gis.messages import WarningNote
from cbr_gis.result import BillBasis, MapResult

_WIDEST, _SUMMARY_WIDTH, _LINE_HEIGHT = 70, 130, 15
_ALWAYS = ("low_stretches", "next_tests")  # scripts look for these sheets, even when they are empty
_WORTH_A_PROCESS = 50_000  # cells: about half a second of writing
_NO_RATE = "no rate"
_HEADER = {"bold": True, "font_color": "white", "bg_color": palette.ACCENT, "text_wrap": True, "valign": "top"}
_PREDICTED = {"italic": True, "font_color": palette.ACCENT}
_WARNING = {"bold": True, "font_color": palette.THRESHOLD, "text_wrap": True, "valign": "top"}


def write(result: MapResult, path: Path) -> None:
    """Write the workbook. The same result gives the same bytes."""
    title = " ".join("".join(each if each.isprintable() else " " for each in result.title[:200]).split())
    book = {"title": title, "comments": f"cbr-gis {__version__}"}, _sheets(result)
    cells = sum(len(column) for sheet in book[1] for column in sheet.columns)
    # Inside another program, such as QGIS, sys.executable is that program.
    apart = cells > _WORTH_A_PROCESS and Path(sys.executable).name.lower().startswith("python")
    if not (apart and _written_apart(book, path)):
        writer.write(*book, path)


def _written_apart(book: object, path: Path) -> bool:
    """XlsxWriter is pure Python, so only another process can give it another core.

    If that fails, writing here meets the same fault and reports it in the usual way.
    """
    with tempfile.TemporaryFile() as plan:
        plan.write(json.dumps(book).encode())
        plan.seek(0)
        command = [sys.executable, "-I", writer.__file__, str(path)]
        no_window = getattr(subprocess, "CREATE_NO_WINDOW", 0)
        return subprocess.run(command, stdin=plan, capture_output=True, creationflags=no_window).returncode == 0


def _sheets(result: MapResult) -> list[Sheet]:
    """The summary, a sheet for each schedule, the rates, the samples, the settings and the calculation record."""
    listed = [each for each in schedules(result) if len(each.rows) or each.layer in _ALWAYS]
    sheets = [_prose("Summary", _summary(result, listed))]
    for each in listed:
        sheets.append(_table(each.title, each.columns, result.warnings))
        if each.layer == "bill":
            sheets[-1:] = _priced(sheets[-1], each, result)
    return [
        *sheets,
        _table("Samples", sample_columns(result), result.warnings),
        _table("Settings", setting_columns(result), result.warnings),
        _prose("Calculation record", {"Warning": result.warnings} | calculation_record(result)),
    ]


def _priced(sheet: Sheet, bill: Schedule, result: MapResult) -> list[Sheet]:
    """The bill with formulas for its rates, amounts and totals, and the sheet of rates that they read."""
    rates = _table("Rates", rate_columns(result), result.warnings)._replace(sortable=False)
    first, rows = len(sheet.top) + 1, bill.rows
    cell = {item: f"Rates!$C${first + at}" for at, item in enumerate(result.rates["item"])}
    factor = {BillBasis.FIRM: "", BillBasis.PROVISIONAL: f"*Rates!$C${first + len(cell)}"}
    letter = {column.name: xl_col_to_name(at) for at, column in enumerate(bill.columns)}

    def formula(test: str, figure: str, value: float) -> list[Any]:
        return [f'=IF({test},{figure},"{_NO_RATE}")', _NO_RATE if math.isnan(value) else value]

    rate, amount = [], []
    for number, row in enumerate(rows.itertuples(), first):
        own = f"{letter['rate']}{number}"
        rate.append(formula(f"ISNUMBER({cell[row.item]})", cell[row.item] + factor[row.basis], row.rate))
        amount.append(formula(f"ISNUMBER({own})", f"ROUND({letter['quantity']}{number}*{own},2)", row.amount))
    bases, amounts = (f"{letter[name]}{first}:{letter[name]}{first + len(rows) - 1}" for name in ("basis", "amount"))
    any_rate, nothing = f"COUNT({amounts})>0", 0 if rows["amount"].notna().any() else math.nan
    sums = {each: rows["amount"][rows["basis"] == each].sum() + nothing for each in BillBasis}
    foot = [(each.capitalize(), formula(any_rate, f'SUMIF({bases},"{each}",{amounts})', sums[each])) for each in sums]
    foot.append(("Total", formula(any_rate, f"SUM({amounts})", sum(sums.values()))))
    foot.append(("Lines with no rate", [f'=COUNTIF({amounts},"{_NO_RATE}")&""', str(rows["amount"].isna().sum())]))
    widths = [*sheet.widths[:-2], 19, 19]
    return [sheet._replace(columns=[*sheet.columns[:-2], rate, amount], foot=foot, widths=widths), rates]


def _summary(result: MapResult, listed: list[Schedule]) -> dict[str, Sequence[str]]:
    warned = [note for note in result.notes if isinstance(note, WarningNote)]
    return {
        "Warning": result.warnings,
        "Project": [result.title],
        **{name: [text] for name, text in title_block(result.settings).items()},
        "Result": [result.answer],
        "Act before building": result.urgent,
        "Check before use": [*result.alerts, *warned],
        "Since the last issue": result.revision_notes[:1],
        "Alignment": [line_note(result)],
        "Cost": [result.two_ways, result.trade_off],
        "Weak ground": [result.weak_extent],
        "Basis of design": [*result.design_basis, *result.pavement_basis],
        "Reading the sheets": ["Predicted CBR is in blue italics, and never shares a column with measured CBR."],
        **{each.title: [each.note] for each in listed},
        "Rates": ["The Bill follows a change of rate. The design and the other sheets do not."]
        * bool(len(result.bill)),
        "Made with": [f"cbr-gis {__version__}"],
    }


def _prose(title: str, parts: Mapping[str, Sequence[str]]) -> Sheet:
    """Paragraphs, each beside its heading."""
    rows = [(name, text) for name, texts in parts.items() for text in texts if text]
    cell: Style = {"text_wrap": True, "valign": "top", "bottom": 1, "bottom_color": palette.BAND}
    label = cell | {"bold": True, "font_color": palette.ACCENT}
    emphasis = dict.fromkeys(("Warning", "Act before building", "Check before use"), _WARNING)
    emphasis |= {"Project": {"bold": True}, "Result": {"bold": True}}
    heights = [(row, 4.0 + _LINE_HEIGHT * _lines(text, _SUMMARY_WIDTH)) for row, (_, text) in enumerate(rows)]
    top = [[(name, label), (text, cell | emphasis.get(name, {}))] for name, text in rows]
    return Sheet(title, [22, _SUMMARY_WIDTH], heights, top)


def _table(name: str, columns: list[Column], warnings: list[str]) -> Sheet:
    """One header row, which is the first row unless a warning stands above it."""
    warning, widths = " ".join(warnings), [_width(column) for column in columns]
    top: list[list[tuple[str, Style]]] = [[(warning, _WARNING)]] if warning else []
    header = max(_lines(column.heading, width) for column, width in zip(columns, widths, strict=True))
    heights = [(len(top), 4.0 + _LINE_HEIGHT * (header + 1))]  # the last line is for the filter's button
    heights += [(0, 4.0 + _LINE_HEIGHT * _lines(warning, 0.9 * sum(widths)))] * len(top)
    top.append([(column.heading, _HEADER | _alignment(column)) for column in columns])
    # Spreadsheet programs do not all make room for wrapped text by themselves.
    wrapped = [column.values for column, width in zip(columns, widths, strict=True) if width == _WIDEST]
    for row, texts in enumerate(zip(*wrapped, strict=True), len(top)):
        if (lines := max(_lines(text, _WIDEST) for text in texts)) > 1:
            heights.append((row, _LINE_HEIGHT * lines))
    styles = [_style(column) | {"text_wrap": width == _WIDEST} for column, width in zip(columns, widths, strict=True)]
    return Sheet(name, widths, heights, top, list(map(_contents, columns)), styles)


def _contents(column: Column) -> list[Any]:
    """Numbers stay numbers. A chainage, or a result that is a bound or a word, is text."""
    if column.texts is None:
        return column.values
    if not column.pattern:
        return column.texts
    pairs = zip(column.values, column.texts, strict=True)
    return [value if text[0].isdigit() or text == NO_NUMBER else text for value, text in pairs]


def _alignment(column: Column) -> Style:
    return {"align": "right"} if column.numeric else {"align": "left", "indent": 1}


def _style(column: Column) -> Style:
    style = {"num_format": _number_format(column.pattern), "valign": "top", "bold": column.issued}
    return style | _alignment(column) | (_PREDICTED if column.predicted else {})


def _number_format(pattern: str) -> str:
    """A spreadsheet's format for one of Python's.

    >>> [_number_format(pattern) for pattern in (",.0f", ".2f", ".0%", "g")]
    ['#,##0', '0.00', '0%', 'General']
    """
    if not pattern.endswith(("f", "%")):
        return "General"
    return "#,##" * ("," in pattern) + f"{0:.{pattern[-2]}f}" + "%" * pattern.endswith("%")


def _width(column: Column) -> float:
    word = max(map(len, column.heading.split()))
    longest = 9 if column.pattern else max(map(len, map(str, column.cells)), default=9)
    return min(max(longest, word, len(column.heading) / 3) + 3, _WIDEST)


def _lines(value: object, width: float) -> int:
    """About how many lines a cell needs, up to what a row can show."""
    return min(max(math.ceil(len(str(value)) / (width - 3)), 1), 25)
