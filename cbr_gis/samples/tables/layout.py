"""Find the table in a grid: titles above it, a header over several rows, and notes or totals among its rows."""

import re
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from typing import TYPE_CHECKING

import numpy as np

from cbr_gis.io.numerals import cell_text, is_blank, read_cell
from cbr_gis.io.text import Cell, Grid, check_shape
from cbr_gis.messages import count
from cbr_gis.samples.tables.header_rows import (
    column_headers,
    fields_named,
    header_row,
    header_span,
    is_another_header,
    is_form_line,
    is_number,
    worded,
)
from cbr_gis.samples.tables.headers import Header, is_unit, meaning_of
from cbr_gis.samples.vocabulary import WORDS, words

if TYPE_CHECKING:
    from pyproj import CRS

HEADER_WITHIN = 100
_SUMMARY_INITIALS = {phrase[:2] for phrase in WORDS["summary"].all} | {"mé", "mí", "má", "éc"}
_SUMMARY_ENDINGS = tuple(f" {word}" for word in WORDS["summary_endings"].all)


@dataclass(frozen=True)
class Sheet:
    """One table: a header and an array of cells for each column, and each row's number in its source.

    `faults` gives, by position, the rows whose cells cannot be trusted to lie under their headers. `name` is
    that of a workbook's sheet. `in_percent` says that the format rules out 0.35 for 35%, and 0 for a test not done.
    """

    source: str
    headers: list[Header]
    columns: list[np.ndarray]
    rows: np.ndarray
    titles: str = ""
    faults: dict[int, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    crs: "CRS | None" = None
    name: str = ""
    in_percent: bool = False
    hidden: bool = False

    @property
    def is_own_output(self) -> bool:
        """Whether cbr-gis wrote the table."""
        return {"cbr_kind", "status", "chainage"} <= {header.text for header in self.headers}


def find_tables(grid: Grid, named: frozenset[str] = frozenset()) -> list[Sheet]:
    """The tables of a grid, from the top down. `named` holds the `words` of headers that the user has named."""
    filled = [at for at, row in enumerate(grid.rows) if row.count("") < len(row)]
    if not filled:
        return []
    rows, numbers = [grid.rows[at] for at in filled], [grid.numbers[at] for at in filled]
    check_shape(grid.source, len(rows), max(map(len, rows)))
    if _runs_across(rows, named):
        rows = [list(column) for column in zip_longest(*rows, fillvalue="") if any(cell != "" for cell in column)]
        numbers = list(range(1, len(rows) + 1))
        grid = replace(grid, source=f"{grid.source} (a column to each sample)", cut_short=False)

    sheets: list[Sheet] = []
    start, anchor = 0, header_row(rows[:HEADER_WITHIN], named)
    while anchor < len(rows):
        top, body = header_span(rows, start, anchor)
        titles = " ".join(cell_text(cell) for row in rows[start:top] for cell in row if cell != "")
        kept, remarks, anchor = _body(rows, rows[top:body], body, named)
        start = kept[-1] + 1 if kept else body
        headers = column_headers(rows[top:body])
        cells = [rows[at] for at in kept]
        columns = [np.array(column, dtype=object) for column in zip_longest(*cells, fillvalue="")][: len(headers)]
        columns += [np.full(len(cells), "", dtype=object)] * (len(headers) - len(columns))
        faults = _faults(cells, len(headers), grid.cut_short and start == len(rows))
        faults |= _spills(cells, max(map(len, rows[top:body])))
        notes = (*grid.notes, *_skipped(grid.source, [numbers[at] for at in remarks]))
        numbered = np.array([numbers[at] for at in kept])
        sheets.append(
            Sheet(grid.source, headers, columns, numbered, titles, faults, notes, name=grid.name, hidden=grid.hidden)
        )
    return sheets


def _runs_across(rows: list[list[Cell]], named: frozenset[str]) -> bool:
    """Whether the headers run down the side, with a column for each sample."""
    if len(rows) > HEADER_WITHIN:
        return False
    labelled = [row for row in rows if any(map(is_number, row[1:]))]
    down = max(fields_named([row[at] for row in labelled if at < len(row)], named) for at in range(3))
    return down >= 3 and all(fields_named(row, named) < 3 and not _heads_test_rows(row) for row in rows)


def _heads_test_rows(row: list[Cell]) -> bool:
    """Whether a row is the header of a table with a row for each test."""
    headers = {words(text) for text in worded(row)}
    return len(headers) > 2 and all(headers & WORDS[role].all for role in ("test_name", "test_value"))


def _body(
    rows: list[list[Cell]], header: list[list[Cell]], start: int, named: frozenset[str]
) -> tuple[list[int], list[int], int]:
    """The rows of data, the rows of notes and totals, and where another table's header ends them."""
    kept, remarks = [], []
    names = [at for at, each in enumerate(column_headers(header)) if meaning_of(each).field in ("sample_id", "hole")]
    for at in range(start, len(rows)):
        row = rows[at]
        if row in header or _is_summary(row):
            remarks.append(at)
        elif any(map(is_number, filter(None, reversed(row)))) or 0 in row:
            kept.append(at)
        elif is_another_header(row, named):
            return kept, remarks, at
        else:
            (remarks if _is_remark(row, names) else kept).append(at)
    return kept, remarks, len(rows)


def _is_summary(row: list[Cell]) -> bool:
    label = row[0] or next(cell for cell in row if cell != "")
    if not isinstance(label, str):
        return False
    if label.lower().endswith(_SUMMARY_ENDINGS) and "" in row and any(map(is_number, row)):
        return len(label.split()) <= 4 and not any("+" in str(cell) for cell in row)
    if label[:2].lower() not in _SUMMARY_INITIALS:
        return label[-1] == ":" and is_form_line(row)
    return words(label) in WORDS["summary"] or WORDS["filler"].removed_from(words(label)) in WORDS["summary"]


def _is_remark(row: list[Cell], name_columns: list[int]) -> bool:
    """Whether a row with no number is a note, and not a sample that awaits its results."""
    texts = worded(row)
    if len(texts) > 1 and all(is_blank(text) and "--" not in text for text in texts):
        return False
    if texts[0].startswith("#") or is_form_line(row) or all(map(is_unit, texts)):
        return True
    if words(texts[0]).partition(" ")[0] in WORDS["sections"]:
        return True
    is_name = row.index(texts[0]) in name_columns or any(re.search(r"\d", text) for text in texts)
    return len(set(texts)) <= 2 and (len(texts[0].split()) > 2 or not is_name)


def _faults(rows: list[list[Cell]], width: int, cut_short: bool) -> dict[int, str]:
    """Rows of another length than the rest, whose cells do not suit the columns that they fall in."""
    lengths = np.array([len(row) for row in rows], dtype=int)
    usual = max(width, int(np.median(lengths[:2000] if len(rows) > 2 else 0)))
    whole = [rows[at] for at in np.flatnonzero(lengths == usual)[:200]]
    odd = np.flatnonzero(lengths != usual).tolist()
    held = [{_holds(cell) for cell in column} | {""} for column in zip(*whole, strict=True) if odd]
    faults = {}
    for at in odd:
        row = rows[at]
        misfit = len(odd) < len(rows) / 2 and any(
            len(kinds) > 1 and _holds(cell) not in kinds for cell, kinds in zip(row, held, strict=False)
        )
        if misfit:
            faults[at] = f"{len(row)} cells under {usual} headers, so the row may have shifted"
    if cut_short and len(rows) > 1 and lengths[-1] < min(width, lengths[:-1].min()):
        faults[len(rows) - 1] = "the file ends in the middle of this row"
    return faults


def _spills(rows: list[list[Cell]], width: int) -> dict[int, str]:
    """Rows with a number beyond the end of the header's line."""
    return {
        at: f"{len(row)} cells under {width} headers, so the row may have shifted, as at an unquoted decimal comma"
        for at, row in enumerate(rows)
        if len(row) > width and any(map(is_number, row[width:]))
    }


def _holds(cell: Cell) -> str:
    value, form, _ = read_cell(cell)
    return "text" if form == "unreadable" else "" if np.isnan(value) else "number"


def _skipped(source: str, numbers: list[int]) -> tuple[str, ...]:
    if not numbers:
        return ()
    listed = ", ".join(map(str, numbers[:8])) + (", …" if len(numbers) > 8 else "")
    return (f"{source}: passed over {count(len(numbers), 'row')} of notes, totals or repeated headers ({listed}).",)
