"""Files of samples: the limits on their size, their text, and delimited text or an HTML table as rows of cells."""

import csv
import io
import re
from dataclasses import dataclass
from html.parser import HTMLParser
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any

import charset_normalizer

from cbr_gis.errors import InputError

LARGEST_FILE = 500_000_000
MOST_CELLS = 30_000_000
MOST_COLUMNS = 2000
_ENCODINGS = ["utf_8", "utf_16", "cp1252", "latin_1"]

Cell = str | float


@dataclass(frozen=True)
class Grid:
    """The cells of a file or sheet, and each row's number in it. `cut_short`: the last row ends in mid-line.

    `name` is that of a workbook's sheet.
    """

    source: str
    rows: list[list[Cell]]
    numbers: list[int]
    cut_short: bool = False
    name: str = ""
    notes: tuple[str, ...] = ()
    hidden: bool = False


def existing_file(source: str | PathLike[str]) -> Path:
    """The path of a local file that is there, and is neither empty nor oversized."""
    path = Path(source)
    try:
        if not path.is_file():
            problem = "is a folder. Name the files in it" if path.is_dir() else "does not exist. Check the path"
            raise InputError(f"{source} {problem}.")
        with path.open("rb") as file:
            size = file.seek(0, io.SEEK_END)
    except OSError as error:
        raise InputError(f"{source} cannot be opened: {error.strerror}. Close it elsewhere, or copy it.") from error
    if not size:
        raise InputError(f"{path.name} is empty. Give a table with a header row and a row for each sample.")
    check_size(path, size)
    return path


def read_text(path: Path) -> str:
    """The text of a file in UTF-8, UTF-16 or the Western Windows code page."""
    return read_text_and_notes(path)[0]


def read_text_and_notes(path: Path) -> tuple[str, tuple[str, ...]]:
    """The same, with a note on a file in a code page, since nothing in such a file says which."""
    # Judged on one character, valid UTF-8 always wins. On more, a short table's "−2" can be taken for "âˆ’2".
    text = charset_normalizer.from_bytes(path.read_bytes(), steps=1, chunk_size=1, cp_isolation=_ENCODINGS).best()
    if text is None or re.search("[\x01-\x08]", str(text)[:200]):
        raise InputError(f"{path.name} is not text that can be read. Save it as CSV in UTF-8, or as a workbook.")
    word = None if text.encoding.startswith("utf") else re.search(r"[A-Za-z]{0,20}[^\0-\x7f]\w{0,20}", str(text))
    note = word and (
        f"{path.name} is not in Unicode, and was read as Western European text, which gives {word[0]!r}. "
        "If that is not what was typed, save it as CSV in UTF-8, or as a workbook."
    )
    return str(text).replace("\0", ""), (note,) if note else ()


def check_size(path: Path, size: int) -> None:
    """Refuse a file, or the contents of an archive, of too many bytes."""
    if size > LARGEST_FILE:
        raise InputError(
            f"{path.name} holds {size / 1e6:,.0f} MB, and the limit is {LARGEST_FILE / 1e6:,.0f} MB. "
            "Save the samples in a file of their own."
        )


def check_shape(source: str, height: int, width: int) -> None:
    """Refuse a table that would not fit in memory."""
    if width > MOST_COLUMNS or height * width > MOST_CELLS:
        raise InputError(
            f"{source} spans {height:,} rows and {width:,} columns; the limits are {MOST_COLUMNS:,} columns and "
            f"{MOST_CELLS:,} cells. Delete stray cells, or save the samples in a file of their own."
        )


def text_grid(name: str, text: str) -> Grid:
    """Cells parted by commas, semicolons, tabs or bars."""
    # StringIO would hold four bytes for each character.
    lines = io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8")
    reader = csv.reader(lines, delimiter=_delimiter(text), skipinitialspace=True)
    rows: list[list[Cell]] = []
    numbers = []
    # A log repeats its names, depths and descriptions many times.
    shared: dict[str, str] = {}
    line = 0
    try:
        for row in reader:
            # One stray quotation mark swallows the rows after it.
            if reader.line_num > line + 1 and _swallows_rows(row, rows, reader.dialect.delimiter):
                raise csv.Error("a quotation mark is never closed")
            rows.append([shared.setdefault(cell, cell) for cell in map(str.strip, row)])
            numbers.append(line + 1)
            line = reader.line_num
    except csv.Error as error:
        raise InputError(f"{name}, row {line + 1} cannot be read: {error}. Mend it, or save it again.") from error
    return Grid(name, rows, numbers, cut_short=not text.endswith(("\n", "\r")))


def _swallows_rows(row: list[str], earlier: list[list[Cell]], delimiter: str) -> bool:
    separators = max(1, len(earlier[-1] if earlier else row) - 1)
    return any(line.count(delimiter) >= separators for cell in row for line in cell.split("\n")[1:])


def _delimiter(text: str) -> str:
    """The separator that leaves most cells free of the others. Commas do not count: they may be decimal marks."""
    lines = list(islice(filter(str.strip, text[:200_000].splitlines()), 200))

    def clean_cells(delimiter: str) -> int:
        cells = (cell for line in lines for cell in re.sub(r'"[^"]*"', "", line).split(delimiter))
        return sum(not re.search(r"[;\t|]", cell) for cell in cells)

    return max(";\t,|", key=clean_cells)


def as_cell(value: Any) -> Cell:
    """A float for a number, and text for anything else."""
    if isinstance(value, int | float) and not isinstance(value, bool):
        return float(value)
    return str(value).strip()


class _Rows(HTMLParser):
    """Text outside a cell is a row for each line. A cell that spans rows repeats, as a merged cell does."""

    def __init__(self) -> None:
        super().__init__()
        self.rows: list[list[str]] = [[]]
        self._cell: int | None = None
        self._hidden = False
        self._spans: dict[int, int] = {}

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._hidden = tag in ("style", "script", "title", "xml") or self._hidden
        if tag == "tr" or (self._cell is None and tag in ("br", "p", "div", "li")):
            self.rows.append([])
            self._cell = None
        elif tag in ("td", "th"):
            row = self.rows[-1]
            while self._spans.get(len(row), 0) >= len(self.rows) and len(row) < len(self.rows[-2]):
                row.append(self.rows[-2][len(row)])
            spans = {name: int(value[:4]) for name, value in attrs if value and value.isascii() and value.isdigit()}
            self._cell = len(row)
            self._spans[self._cell] = len(self.rows) + spans.get("rowspan", 1) - 1
            row += [""] * max(1, min(spans.get("colspan", 1), MOST_COLUMNS + 1 - len(row)))
        elif tag == "br":
            self.handle_data(" ")

    def handle_endtag(self, tag: str) -> None:
        self._hidden &= tag not in ("style", "script", "title", "xml")
        if tag in ("tr", "table"):
            self._cell = None
        if tag == "table":
            self.rows.append([])
            self._spans.clear()

    def handle_data(self, data: str) -> None:
        row = self.rows[-1]
        if self._hidden or (self._cell is None and not data.strip()):
            return
        if not row:
            row.append("")
        row[-1 if self._cell is None else self._cell] += data


def html_rows(text: str) -> list[list[str]]:
    """The text of each cell of each row.

    >>> html_rows("<b>Pit:</b> 4<table><tr><td>CBR</td><td>&lt;2</td></tr></table>")
    [['Pit: 4'], ['CBR', '<2']]
    """
    parser = _Rows()
    parser.feed(text)
    parser.close()
    return [[cell.strip() for cell in row] for row in parser.rows if row]
