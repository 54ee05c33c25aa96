"""Find the table in a grid: titles above it, a header over several rows, and notes or totals among its rows."""

import re
from dataclasses import dataclass, field, replace
from itertools import filterfalse, zip_longest
from pathlib import Path

import numpy as np
import pandas as pd
from pyproj import CRS

from cbr_gis.errors import InputError
from cbr_gis.io.numerals import cell_text, decimal_mark, is_blank, read_cell, read_numbers, settled_mark
from cbr_gis.io.text import Cell, Grid, check_shape, existing_file
from cbr_gis.io.workbooks import read_grids
from cbr_gis.messages import count, listing
from cbr_gis.samples.tables.cells import texts
from cbr_gis.samples.tables.headers import FULL_MATCH, Header, is_sieve_size, is_unit, meaning_of, says_sieves
from cbr_gis.samples.vocabulary import ANY_NAME, WORDS, kind_in, words
from cbr_gis.settings import Settings

HEADER_WITHIN = 100
_SUMMARY_INITIALS = {phrase[:2] for phrase in WORDS["summary"].all} | {"mé", "mí", "má", "éc"}
_SUMMARY_ENDINGS = tuple(f" {word}" for word in WORDS["summary_endings"].all)
_NUMERIC = re.compile(r"[<>≤≥+−(-]?\s*[.,]?\d[\d\s.,+/eE–-]*\)?\s*(%|m)?")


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
    crs: CRS | None = None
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
    start, anchor = 0, _header_row(rows[:HEADER_WITHIN], named)
    while anchor < len(rows):
        top, body = _header_span(rows, start, anchor)
        titles = " ".join(cell_text(cell) for row in rows[start:top] for cell in row if cell != "")
        kept, remarks, anchor = _body(rows, rows[top:body], body, named)
        start = kept[-1] + 1 if kept else body
        headers = _column_headers(rows[top:body])
        cells = [rows[at] for at in kept]
        columns = [np.array(column, dtype=object) for column in zip_longest(*cells, fillvalue="")][: len(headers)]
        columns += [np.full(len(cells), "", dtype=object)] * (len(headers) - len(columns))
        faults = _faults(cells, len(headers), grid.cut_short and start == len(rows))
        faults |= _spills(cells, max(map(len, rows[top:body])))
        notes = grid.notes
        if remarks:
            what = f"{count(len(remarks), 'row')} of notes, totals or repeated headers"
            notes += (f"{grid.source}: passed over {what} ({listing([numbers[at] for at in remarks])}).",)
        numbered = np.array([numbers[at] for at in kept])
        sheets.append(
            Sheet(grid.source, headers, columns, numbered, titles, faults, notes, name=grid.name, hidden=grid.hidden)
        )
    return sheets


def _runs_across(rows: list[list[Cell]], named: frozenset[str]) -> bool:
    """Whether the headers run down the side, with a column for each sample."""
    if len(rows) > HEADER_WITHIN:
        return False
    labelled = [row for row in rows if any(map(_is_number, row[1:]))]
    down = max(fields_named([row[at] for row in labelled if at < len(row)], named) for at in range(3))
    return down >= 3 and all(fields_named(row, named) < 3 and not _heads_test_rows(row) for row in rows)


def _heads_test_rows(row: list[Cell]) -> bool:
    """Whether a row is the header of a table with a row for each test."""
    headers = {words(text) for text in _worded(row)}
    return len(headers) > 2 and all(headers & WORDS[role].all for role in ("test_name", "test_value"))


def _body(
    rows: list[list[Cell]], header: list[list[Cell]], start: int, named: frozenset[str]
) -> tuple[list[int], list[int], int]:
    """The rows of data, the rows of notes and totals, and where another table's header ends them."""
    kept, remarks = [], []
    names = [at for at, each in enumerate(_column_headers(header)) if meaning_of(each).field in ("sample_id", "hole")]
    for at in range(start, len(rows)):
        row = rows[at]
        if row in header or _is_summary(row):
            remarks.append(at)
        elif any(map(_is_number, filter(None, reversed(row)))) or 0 in row:
            kept.append(at)
        elif _is_another_header(row, named):
            return kept, remarks, at
        else:
            (remarks if _is_remark(row, names) else kept).append(at)
    return kept, remarks, len(rows)


def _is_summary(row: list[Cell]) -> bool:
    label = row[0] or next(cell for cell in row if cell != "")
    if not isinstance(label, str):
        return False
    if label.lower().endswith(_SUMMARY_ENDINGS) and "" in row and any(map(_is_number, row)):
        return len(label.split()) <= 4 and not any("+" in str(cell) for cell in row)
    if label[:2].lower() not in _SUMMARY_INITIALS:
        return label[-1] == ":" and _is_form_line(row)
    return words(label) in WORDS["summary"] or WORDS["filler"].removed_from(words(label)) in WORDS["summary"]


def _is_remark(row: list[Cell], name_columns: list[int]) -> bool:
    """Whether a row with no number is a note, and not a sample that awaits its results."""
    texts = _worded(row)
    if len(texts) > 1 and all(is_blank(text) and "--" not in text for text in texts):
        return False
    if texts[0].startswith("#") or _is_form_line(row) or all(map(is_unit, texts)):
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
        if len(row) > width and any(map(_is_number, row[width:]))
    }


def _holds(cell: Cell) -> str:
    value, form, _ = read_cell(cell)
    return "text" if form == "unreadable" else "" if np.isnan(value) else "number"


def _is_number(cell: Cell) -> bool:
    """Whether a cell looks like a number, a range or a chainage."""
    return isinstance(cell, float) or bool(_NUMERIC.fullmatch(cell))


def _worded(row: list[Cell]) -> list[str]:
    """The cells of a row that hold words."""
    return [cell for cell in row if isinstance(cell, str) and cell and not _is_number(cell)]


def fields_named(row: list[Cell], named: frozenset[str]) -> int:
    """How many different fields the cells of a row name."""
    fields = set()
    for text in _worded(row[:200]):
        meaning = meaning_of(Header((text,)))
        if words(text) in named:
            fields.add(text)
        elif meaning.field and (meaning.strength == FULL_MATCH or len(text.split()) <= 6):
            fields.add(f"{meaning.field}{meaning.size}")
    return len(fields)


def _header_row(rows: list[list[Cell]], named: frozenset[str]) -> int:
    """The first row that names several fields; failing that, the first full row of text."""
    scores = [fields_named(row, named) if not _is_form_line(row) else 0 for row in rows]
    if max(scores) >= 2:
        return next(at for at, score in enumerate(scores) if score >= max(2, max(scores) / 2))
    widest = max(len(row) - row.count("") for row in rows)
    return next((at for at, row in enumerate(rows) if len(_worded(row)) > 0.6 * widest), 0)


def _is_another_header(row: list[Cell], named: frozenset[str]) -> bool:
    """Whether a row with no number, among rows of data, heads a new table."""
    texts = list(map(words, _worded(row)))
    if len(texts) < 3 or not any(ANY_NAME.found_in(text) or text in named for text in texts):
        return False
    return fields_named(row, named) >= 3 and not _is_form_line(row)


def _is_form_line(row: list[Cell]) -> bool:
    """Whether a row is labels and their values, as in "Road: | A9 | Chainage: | 0+000"."""
    labels = sum(text.endswith(":") for text in _worded(row))
    return 0 < labels < len(row) - row.count("") <= 2 * labels + 1 or str(row[0]).startswith("# ")


def _is_heading(text: str) -> bool:
    plain = words(text)
    known = any(WORDS[name].found_in(plain) for name in ("groups", "passing", "retained", "specimen"))
    return known or is_unit(text) or bool(kind_in(text)) or meaning_of(Header((text,))).strength > 1


def _header_span(rows: list[list[Cell]], start: int, anchor: int) -> tuple[int, int]:
    """The first row of the header, and the first row after it."""
    top, body = anchor, anchor + 1
    while top > max(start, anchor - 3) and _heads(rows[top - 1], rows[top]):
        top -= 1
    while body < min(len(rows), anchor + 5) and _continues(rows[body], rows[top:body]):
        body += 1
    return top, body


def _heads(row: list[Cell], below: list[Cell]) -> bool:
    """Whether a row above the header is part of it, and not a title."""
    texts = _worded(row)
    if not texts or len(texts) < len(row) - row.count("") or _is_form_line(row):
        return False
    if row[0] != "" and all(cell == "" for cell in row[2:]) and len(below) > 2:
        return False
    covers_gap = any(upper != "" and lower in ("", upper) for upper, lower in zip(row, below, strict=False))
    return covers_gap or 2 * sum(map(_is_heading, texts)) >= len(texts)


def _continues(row: list[Cell], header: list[list[Cell]]) -> bool:
    """Whether a row below the header is part of it: subheadings, units, sieve sizes or column numbers."""
    own = [(at, cell) for at, cell in enumerate(row) if cell != "" and [cell] != header[-1][at : at + 1]]
    if _numbers_the_columns(row):
        return True
    headers = _column_headers(header)
    numbers = [(at, cell_text(cell)) for at, cell in own if _is_number(cell)]
    if len(numbers) == 1 or any(read_cell(cell)[1] == "np" for _, cell in own):
        return False
    if _is_sieve_series([text for _, text in numbers]):
        return True
    for at, text in numbers:
        above = headers[at] if at < len(headers) else Header((), headers[-1].text)
        if not _subheads(text, above, _spanning(header, at), row[0] in ("", *header[-1][:1])):
            return False
    texts = [text for text in _worded([cell for _, cell in own]) if not is_blank(text)]
    headings = [text for text in texts if _is_heading(text) or words(text) in WORDS["filler"]]
    if numbers or not texts:
        return True
    if own[0][0] > next((at for at, each in enumerate(headers) if each.own), 0):
        return len(own) > 1 or bool(headings)
    is_named_sample = texts[0] not in headings and re.search(r"\d", texts[0])
    return 2 * len(headings) > len(texts) and not is_named_sample


def _numbers_the_columns(row: list[Cell]) -> bool:
    labels = [cell_text(cell).strip("()") for cell in row if cell != ""]
    return len(labels) > 3 and labels == [str(number + 1) for number in range(len(labels))]


def _is_sieve_series(numbers: list[str]) -> bool:
    """Whether these are sieve sizes in order, down to the fines. If so they are headers, whatever is above them."""
    sizes = [read_cell(number)[0] for number in numbers]
    in_order = sorted(set(sizes)) in (sizes, sizes[::-1])
    return len(sizes) > 2 and in_order and 0 < min(sizes) < 0.1 and all(map(is_sieve_size, numbers))


def _spanning(header: list[list[Cell]], at: int) -> str:
    """The nearest heading at or left of a column, in each header row."""
    return " ".join(next((cell_text(cell) for cell in reversed(row[: at + 1]) if cell != ""), "") for row in header)


def _subheads(number: str, above: Header, spanning: str, unlabelled: bool) -> bool:
    """Whether a number could be a subheading here: a sieve size, or a CBR's penetration or compaction."""
    if says_sieves(spanning):
        sized = any(is_sieve_size(text) for text in above.own if re.search(r"\d", text))
        return is_sieve_size(number) and not sized
    is_cbr = meaning_of(Header((spanning,))).field.startswith("cbr")
    return unlabelled and is_cbr and bool(re.fullmatch(r"(2[.,]54?|5([.,]0+)?|(9\d|100) ?%)", number))


def _column_headers(rows: list[list[Cell]]) -> list[Header]:
    """Each column's header. A heading spans the blank cells to its right, as far as it has subheadings."""
    headers = []
    spans = [""] * len(rows)
    for column in zip_longest(*rows[:1], *filterfalse(_numbers_the_columns, rows[1:]), fillvalue=""):
        texts = [" ".join(cell_text(cell).split()) for cell in column]
        first = next((level for level, text in enumerate(texts) if text), len(texts))
        own = tuple(dict.fromkeys(filter(None, texts)))
        headers.append(Header(own, " ".join(dict.fromkeys(filter(None, spans[:first]))) if own else ""))
        spans = [*spans[:first], *(texts[first:] if len(own) > 1 else [""] * (len(texts) - first))]
    while len(headers) > 1 and not headers[-1].own:
        headers.pop()
    return headers


def read_table(path: str | Path, settings: Settings) -> pd.DataFrame:
    """The first table of a CSV file or workbook, indexed by row number. Columns of plain numbers become floats."""
    path = existing_file(path)
    sheet = next(
        (sheet for grid in read_grids(path) if not grid.hidden for sheet in find_tables(grid) if len(sheet.rows)), None
    )
    if sheet is None:
        raise InputError(f"{path.name} has no rows under a header. Give a table with a header row.")
    for at, fault in sheet.faults.items():
        raise InputError(f"{sheet.source}, row {sheet.rows[at]}: {fault}. Mend the row.")
    decimal = with_decimal_mark(settings, sheet).decimal
    columns = {}
    for at, (header, cells) in enumerate(zip(sheet.headers, sheet.columns, strict=True)):
        name = header.text if header.text and header.text not in columns else f"{header.text} (column {at + 1})"
        if (read_numbers(cells).form == "").all():
            columns[name] = read_numbers(cells, settled_mark(cells, decimal, f"{sheet.source}, column {name!r}")).value
        else:
            columns[name] = texts(cells)
    return pd.DataFrame(columns, index=sheet.rows)


def with_decimal_mark(settings: Settings, sheet: Sheet) -> Settings:
    """The settings with the decimal mark that the sheet's numbers show, unless the user has given one."""
    if settings.decimal != "auto":
        return settings
    numeric = (cells[:500] for cells in sheet.columns if np.isfinite(read_numbers(cells[:50]).value).any())
    return replace(settings, decimal=decimal_mark(numeric) or "auto")
