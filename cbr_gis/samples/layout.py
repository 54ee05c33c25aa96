"""Find the table in a grid: titles above it, a header over several rows, and notes or totals among its rows."""

import re
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import TYPE_CHECKING

import numpy as np

from cbr_gis.messages import count
from cbr_gis.numerals import cell_text, is_blank
from cbr_gis.samples.files import Cell, Grid, check_shape
from cbr_gis.samples.headers import FULL_MATCH, Header, is_sieve_size, is_unit, meaning_of
from cbr_gis.samples.vocabulary import WORDS, kind_in, words

if TYPE_CHECKING:
    from pyproj import CRS

HEADER_WITHIN = 100
_NUMERIC = re.compile(r"[<>≤≥+−(-]?\s*[.,]?\d[\d\s.,+/eE–-]*\)?\s*(%|m)?")
_SUMMARY_INITIALS = {phrase[:2] for phrase in WORDS["summary"].all} | {"mé", "mí", "má", "éc"}


@dataclass(frozen=True)
class Sheet:
    """One table: a header and an array of cells for each column, and each row's number in its source.

    `faults` gives, by position, the rows whose cells cannot be trusted to lie under their headers.
    """

    source: str
    headers: list[Header]
    columns: list[np.ndarray]
    rows: np.ndarray
    titles: str = ""
    faults: dict[int, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    crs: "CRS | None" = None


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
        grid = Grid(f"{grid.source} (a column to each sample)", rows, numbers)

    sheets: list[Sheet] = []
    start, anchor = 0, _header_row(rows[:HEADER_WITHIN], named)
    while anchor < len(rows):
        top, body = _header_span(rows, start, anchor)
        titles = " ".join(cell_text(cell) for row in rows[start:top] for cell in row if cell != "")
        kept, remarks, anchor = _body(rows, rows[top:body], body, named)
        start = kept[-1] + 1 if kept else body
        headers = _headers(rows[top:body])
        cells = [rows[at] for at in kept]
        columns = [np.array(column, dtype=object) for column in zip_longest(*cells, fillvalue="")][: len(headers)]
        columns += [np.full(len(cells), "", dtype=object)] * (len(headers) - len(columns))
        faults = _faults(cells, len(headers), grid.cut_short and start == len(rows))
        notes = _skipped(grid.source, [numbers[at] for at in remarks])
        sheets.append(
            Sheet(grid.source, headers, columns, np.array([numbers[at] for at in kept]), titles, faults, notes)
        )
    return sheets


def _is_number(cell: Cell) -> bool:
    return isinstance(cell, float) or bool(_NUMERIC.fullmatch(cell))


def _texts(row: list[Cell]) -> list[str]:
    return [cell for cell in row if isinstance(cell, str) and cell and not _is_number(cell)]


def _fields_named(row: list[Cell], named: frozenset[str]) -> int:
    """How many different fields the cells of a row name."""
    fields = set()
    for text in _texts(row[:200]):
        meaning = meaning_of(Header((text,)))
        if words(text) in named:
            fields.add(text)
        elif meaning.field and (meaning.strength == FULL_MATCH or len(text.split()) <= 6):
            fields.add(f"{meaning.field}{meaning.size}")
    return len(fields)


def _runs_across(rows: list[list[Cell]], named: frozenset[str]) -> bool:
    """Whether the headers run down the side, with a column for each sample."""
    if len(rows) > HEADER_WITHIN:
        return False
    labelled = [row for row in rows if any(map(_is_number, row[1:]))]
    down = max(_fields_named([row[at] for row in labelled if at < len(row)], named) for at in range(3))
    return down >= 3 and all(_fields_named(row, named) < 3 for row in rows)


def _header_row(rows: list[list[Cell]], named: frozenset[str]) -> int:
    """The first row that names several fields; failing that, the first full row of text."""
    scores = [_fields_named(row, named) if not _is_form_line(row) else 0 for row in rows]
    if max(scores) >= 2:
        return next(at for at, score in enumerate(scores) if score >= max(2, max(scores) / 2))
    widest = max(len(row) - row.count("") for row in rows)
    return next((at for at, row in enumerate(rows) if len(_texts(row)) > 0.6 * widest), 0)


def _is_form_line(row: list[Cell]) -> bool:
    """Whether a row is labels and their values, as in "Road: | A9 | Chainage: | 0+000"."""
    labels = sum(text.endswith(":") for text in _texts(row))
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
    texts = _texts(row)
    if not texts or len(texts) < len(row) - row.count("") or _is_form_line(row):
        return False
    if row[0] != "" and all(cell == "" for cell in row[2:]) and len(below) > 2:
        return False
    covers_gap = any(upper != "" and lower in ("", upper) for upper, lower in zip(row, below, strict=False))
    return covers_gap or 2 * sum(map(_is_heading, texts)) >= len(texts)


def _continues(row: list[Cell], header: list[list[Cell]]) -> bool:
    """Whether a row below the header is part of it: subheadings, units, sieve sizes or column numbers."""
    own = [(at, cell) for at, cell in enumerate(row) if cell != "" and [cell] != header[-1][at : at + 1]]
    if len(own) > 3 and [cell_text(cell).strip("()") for _, cell in own] == [str(n + 1) for n in range(len(own))]:
        return True
    headers = _headers(header)
    numbers = [(at, cell_text(cell)) for at, cell in own if _is_number(cell)]
    if len({text for _, text in numbers}) < len(numbers) > 8:
        return False
    for at, text in numbers:
        above = headers[at] if at < len(headers) else Header((), headers[-1].text)
        if not _subheads(text, above, _spanning(header, at), row[0] in ("", *header[-1][:1])):
            return False
    texts = [cell for _, cell in own if isinstance(cell, str) and not _is_number(cell)]
    if 2 * sum(_is_heading(text) for text in texts if not is_blank(text)) > len([t for t in texts if not is_blank(t)]):
        return True
    first = next((at for at, each in enumerate(headers) if each.own), 0)
    return len(own) >= 2 and (own[0][0] > first or not texts) and not any(map(is_blank, texts))


def _spanning(header: list[list[Cell]], at: int) -> str:
    """The nearest heading at or left of a column, in each header row."""
    return " ".join(next((cell_text(cell) for cell in reversed(row[: at + 1]) if cell != ""), "") for row in header)


def _subheads(number: str, above: Header, spanning: str, unlabelled: bool) -> bool:
    """Whether a number could be a subheading here: a sieve size, or a CBR's penetration or compaction."""
    if WORDS["passing"].found_in(words(spanning)) or WORDS["retained"].found_in(words(spanning)):
        sized = any(is_sieve_size(text) for text in above.own if re.search(r"\d", text))
        return is_sieve_size(number) and not sized
    is_cbr = meaning_of(Header((spanning,))).field.startswith("cbr")
    return unlabelled and is_cbr and bool(re.fullmatch(r"(2[.,]54?|5([.,]0+)?|(9\d|100) ?%)", number))


def _headers(rows: list[list[Cell]]) -> list[Header]:
    """A heading spans the blank cells to its right, as far as there are subheadings under it."""
    headers = []
    spans = [""] * len(rows)
    for column in zip_longest(*rows, fillvalue=""):
        texts = [" ".join(cell_text(cell).split()) for cell in column]
        first = next((level for level, text in enumerate(texts) if text), len(texts))
        spans = [*spans[:first], *texts[first:]] if any(texts) else texts
        group = " ".join(dict.fromkeys(filter(None, spans[:first])))
        headers.append(Header(tuple(dict.fromkeys(filter(None, texts))), group))
    while len(headers) > 1 and not headers[-1].own:
        headers.pop()
    return headers


def _body(
    rows: list[list[Cell]], header: list[list[Cell]], start: int, named: frozenset[str]
) -> tuple[list[int], list[int], int]:
    """The rows of data, the rows of notes and totals, and where another table's header ends them."""
    kept, remarks = [], []
    for at in range(start, len(rows)):
        row = rows[at]
        if row in header or _is_summary(row):
            remarks.append(at)
        elif any(map(_is_number, row)):
            kept.append(at)
        elif _fields_named(row, named) >= 3 and not _is_form_line(row):
            return kept, remarks, at
        else:
            (remarks if _is_remark(row) else kept).append(at)
    return kept, remarks, len(rows)


def _is_summary(row: list[Cell]) -> bool:
    label = row[0] or next(cell for cell in row if cell != "")
    if not isinstance(label, str) or label[:2].lower() not in _SUMMARY_INITIALS:
        return False
    return words(label) in WORDS["summary"] or WORDS["filler"].removed_from(words(label)) in WORDS["summary"]


def _is_remark(row: list[Cell]) -> bool:
    """Whether a row with no number is a note, and not a sample that awaits its results."""
    texts = _texts(row)
    if texts[0].startswith("#") or _is_form_line(row) or all(map(is_unit, texts)):
        return True
    return len(texts[0].split()) > 2 or not any(re.search(r"\d", text) for text in texts)


def _faults(rows: list[list[Cell]], width: int, cut_short: bool) -> dict[int, str]:
    spilt = [at for at, row in enumerate(rows) if len(row) > width and _is_number(row[width])]
    faults = dict.fromkeys(spilt, "more cells than headers, so the row may have shifted")
    if len(spilt) > max(1, len(rows) / 2):
        faults = {}
    if cut_short and len(rows) > 1 and len(rows[-1]) < min(width, *map(len, rows[:-1])):
        faults[len(rows) - 1] = "the file ends in the middle of this row"
    return faults


def _skipped(source: str, numbers: list[int]) -> tuple[str, ...]:
    if not numbers:
        return ()
    listed = ", ".join(map(str, numbers[:8])) + (", …" if len(numbers) > 8 else "")
    return (f"{source}: passed over {count(len(numbers), 'row')} of notes, totals or repeated headers ({listed}).",)
