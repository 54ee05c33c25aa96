"""Find a header among the rows of a grid, with the group headings above it and the units below."""

import re
from itertools import filterfalse, zip_longest

from cbr_gis.io.numerals import cell_text, is_blank, read_cell
from cbr_gis.io.text import Cell
from cbr_gis.samples.tables.headers import FULL_MATCH, Header, is_sieve_size, is_unit, meaning_of, says_sieves
from cbr_gis.samples.vocabulary import ANY_NAME, WORDS, kind_in, words

_NUMERIC = re.compile(r"[<>≤≥+−(-]?\s*[.,]?\d[\d\s.,+/eE–-]*\)?\s*(%|m)?")


def is_number(cell: Cell) -> bool:
    """Whether a cell looks like a number, a range or a chainage."""
    return isinstance(cell, float) or bool(_NUMERIC.fullmatch(cell))


def worded(row: list[Cell]) -> list[str]:
    """The cells of a row that hold words."""
    return [cell for cell in row if isinstance(cell, str) and cell and not is_number(cell)]


def fields_named(row: list[Cell], named: frozenset[str]) -> int:
    """How many different fields the cells of a row name."""
    fields = set()
    for text in worded(row[:200]):
        meaning = meaning_of(Header((text,)))
        if words(text) in named:
            fields.add(text)
        elif meaning.field and (meaning.strength == FULL_MATCH or len(text.split()) <= 6):
            fields.add(f"{meaning.field}{meaning.size}")
    return len(fields)


def header_row(rows: list[list[Cell]], named: frozenset[str]) -> int:
    """The first row that names several fields; failing that, the first full row of text."""
    scores = [fields_named(row, named) if not is_form_line(row) else 0 for row in rows]
    if max(scores) >= 2:
        return next(at for at, score in enumerate(scores) if score >= max(2, max(scores) / 2))
    widest = max(len(row) - row.count("") for row in rows)
    return next((at for at, row in enumerate(rows) if len(worded(row)) > 0.6 * widest), 0)


def is_another_header(row: list[Cell], named: frozenset[str]) -> bool:
    """Whether a row with no number, among rows of data, heads a new table."""
    if len(texts := worded(row)) < 3 or not any(
        ANY_NAME.found_in(words(text)) or words(text) in named for text in texts
    ):
        return False
    return fields_named(row, named) >= 3 and not is_form_line(row)


def is_form_line(row: list[Cell]) -> bool:
    """Whether a row is labels and their values, as in "Road: | A9 | Chainage: | 0+000"."""
    labels = sum(text.endswith(":") for text in worded(row))
    return 0 < labels < len(row) - row.count("") <= 2 * labels + 1 or str(row[0]).startswith("# ")


def _is_heading(text: str) -> bool:
    plain = words(text)
    known = any(WORDS[name].found_in(plain) for name in ("groups", "passing", "retained", "specimen"))
    return known or is_unit(text) or bool(kind_in(text)) or meaning_of(Header((text,))).strength > 1


def header_span(rows: list[list[Cell]], start: int, anchor: int) -> tuple[int, int]:
    """The first row of the header, and the first row after it."""
    top, body = anchor, anchor + 1
    while top > max(start, anchor - 3) and _heads(rows[top - 1], rows[top]):
        top -= 1
    while body < min(len(rows), anchor + 5) and _continues(rows[body], rows[top:body]):
        body += 1
    return top, body


def _heads(row: list[Cell], below: list[Cell]) -> bool:
    """Whether a row above the header is part of it, and not a title."""
    texts = worded(row)
    if not texts or len(texts) < len(row) - row.count("") or is_form_line(row):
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
    headers = column_headers(header)
    numbers = [(at, cell_text(cell)) for at, cell in own if is_number(cell)]
    if len(numbers) == 1 or any(read_cell(cell)[1] == "np" for _, cell in own):
        return False
    if _is_sieve_series([text for _, text in numbers]):
        return True
    for at, text in numbers:
        above = headers[at] if at < len(headers) else Header((), headers[-1].text)
        if not _subheads(text, above, _spanning(header, at), row[0] in ("", *header[-1][:1])):
            return False
    texts = [text for text in worded([cell for _, cell in own]) if not is_blank(text)]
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
    """Sieve sizes in order, down to the fines, head their columns whatever stands above them."""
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


def column_headers(rows: list[list[Cell]]) -> list[Header]:
    """A heading spans the blank cells to its right, as far as there are subheadings under it."""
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
