"""Tables that run on from page to page."""

from dataclasses import dataclass
from typing import NamedTuple

from cbr_gis.export import palette
from cbr_gis.export.pdf import lettering
from cbr_gis.export.pdf.frame import BODY_AREA
from cbr_gis.export.pdf.page import GRID, HAIR, LEFT, RIGHT, TINT, WHITE, Page, Style

_CELL, _HEADER = Style(7), Style(7, WHITE, bold=True)
_TITLE, _NOTE = Style(10, palette.ACCENT, bold=True), Style(7, palette.MUTED)
_PAD, _GUTTER, _BETWEEN, _SHORTEST_PART = 0.7, 1.5, 8.0, 20.0
_MOST_LINES = 4


class Column(NamedTuple):
    """A width of 0 takes what the other columns leave."""

    header: str
    width: float
    cells: list[str]
    align: float = RIGHT
    bold: bool = False


class Table(NamedTuple):
    """`note` stands under the title, and says how to read the table."""

    title: str
    note: str
    columns: list[Column]


@dataclass
class Part:
    """The rows of a table that are on one page. A row is the lines of each of its cells."""

    table: Table
    title: str
    top: float
    rows: list[list[list[str]]]


def paginate(tables: list[Table]) -> list[list[Part]]:
    """The parts on each page. A table is split only if it is longer than a page."""
    pages: list[list[Part]] = [[]]
    top = BODY_AREA.top
    for table in tables:
        rows = _rows(table)
        head = _TITLE.leading + len(_note(table)) * _NOTE.leading + 2 + _height(_header(table))
        whole = head + sum(map(_height, rows))
        if top + (whole if whole <= BODY_AREA.height else head + _SHORTEST_PART) > BODY_AREA.bottom:
            pages.append([])
            top = BODY_AREA.top
        pages[-1].append(Part(table, table.title, top, []))
        top += head
        for row in rows:
            if top + _height(row) > BODY_AREA.bottom:
                pages.append([Part(table, f"{table.title}, continued", BODY_AREA.top, [])])
                top = BODY_AREA.top + head
            pages[-1][-1].rows.append(row)
            top += _height(row)
        top += _BETWEEN
    return pages


def draw_part(page: Page, part: Part) -> None:
    """A table's title, note and header, and the rows of it that are on this page."""
    table = part.table
    top = page.lines(BODY_AREA.left, part.top, [part.title], _TITLE)
    top = page.lines(BODY_AREA.left, top, _note(table), _NOTE) + 2
    widths = _widths(table)
    for number, row in enumerate([_header(table), *part.rows]):
        box = BODY_AREA._replace(top=top, bottom=top + _height(row))
        page.box(box, palette.ACCENT if number == 0 else WHITE if number % 2 else TINT)
        page.line([box.left, box.right], box.bottom, GRID, 2 * HAIR)
        left = box.left
        for lines, width, column in zip(row, widths, table.columns, strict=True):
            x = left + _GUTTER if column.align == LEFT else left + width - _GUTTER
            style = _CELL._replace(bold=column.bold) if number else _HEADER
            page.lines(x, top + _PAD, filter(None, lines), style, column.align)
            left += width
        top = box.bottom


def _widths(table: Table) -> list[float]:
    spare = BODY_AREA.width - sum(column.width for column in table.columns)
    return [column.width or spare for column in table.columns]


def _note(table: Table) -> list[str]:
    return lettering.wrapped(table.note, BODY_AREA.width, _NOTE.size)


def _header(table: Table) -> list[list[str]]:
    pairs = zip(table.columns, _widths(table), strict=True)
    return [lettering.wrapped(column.header, width - 2 * _GUTTER, _HEADER.size, True) for column, width in pairs]


def _rows(table: Table) -> list[list[list[str]]]:
    columns = [
        [lettering.wrapped(cell, width - 2 * _GUTTER, _CELL.size, column.bold, _MOST_LINES) for cell in column.cells]
        for column, width in zip(table.columns, _widths(table), strict=True)
    ]
    return [list(row) for row in zip(*columns, strict=True)]


def _height(row: list[list[str]]) -> float:
    return max(map(len, row)) * _CELL.leading + 2 * _PAD
