"""Schedules as tables that run on from page to page."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from cbr_gis.export import palette
from cbr_gis.export.columns import Column, Schedule
from cbr_gis.export.pdf import lettering
from cbr_gis.export.pdf.frame import BODY_AREA
from cbr_gis.export.pdf.lettering import LEFT, RIGHT, Style
from cbr_gis.export.pdf.page import GRID, HAIR, TINT, WHITE, Page

_CELL, _HEADER = Style(7), Style(7, WHITE, bold=True)
_TITLE, _NOTE = Style(10, palette.ACCENT, bold=True), Style(7, palette.MUTED)
_PAD, _GUTTER, _BETWEEN, _SHORTEST_PART = 0.7, 1.5, 7.0, 20.0
_WIDEST_NAME, _NARROWEST_REMARK, _SPARE = 55.0, 60.0, 6.0
_MOST_LINES = 40  # of a cell, so that any row fits on a page


class Row(NamedTuple):
    """The lines of each cell, and whether it stands apart."""

    cells: Sequence[list[str]]
    urgent: bool = False


class Table:
    """A schedule laid out across the page. Each column is as wide as its text, and remarks share what is left."""

    def __init__(self, schedule: Schedule) -> None:
        self.title, self.columns = schedule.title, schedule.columns
        self.note = lettering.wrapped(schedule.note, BODY_AREA.width, _NOTE.size)
        self.widths = _widths(self.columns)
        rooms = [(column, width - 2 * _GUTTER) for column, width in zip(self.columns, self.widths, strict=True)]
        self.header = Row([lettering.wrapped(column.heading, room, _HEADER.size, True) for column, room in rooms])
        cells = [
            [lettering.wrapped(cell, room, _CELL.size, column.issued, _MOST_LINES) for cell in column.cells]
            for column, room in rooms
        ]
        self.rows = list(map(Row, zip(*cells, strict=True), schedule.urgent))
        self.rows += [Row([*[[""]] * (len(cells) - 2), [label], [figure]]) for label, figure in schedule.totals]


@dataclass
class Part:
    """The rows of a table that are on one page."""

    table: Table
    title: str
    top: float
    rows: list[Row]


def paginate(schedules: list[Schedule]) -> list[list[Part]]:
    """The parts on each page. A short table is never split."""
    pages: list[list[Part]] = [[]]
    top = BODY_AREA.top
    for table in map(Table, schedules):
        head = _TITLE.leading + len(table.note) * _NOTE.leading + 2 + _height(table.header)
        whole = head + sum(map(_height, table.rows))
        needed = whole if whole <= BODY_AREA.height / 2 else head + max(_SHORTEST_PART, _height(table.rows[0]))
        if top + needed > BODY_AREA.bottom:
            pages.append([])
            top = BODY_AREA.top
        pages[-1].append(Part(table, table.title, top, []))
        top += head
        for row in table.rows:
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
    top = page.lines(BODY_AREA.left, top, table.note, _NOTE) + 2
    styles = [_CELL._replace(bold=column.issued) for column in table.columns]
    for number, row in enumerate([table.header, *part.rows]):
        box = BODY_AREA._replace(top=top, right=BODY_AREA.left + sum(table.widths), bottom=top + _height(row))
        page.box(
            box, palette.ACCENT if number == 0 else palette.URGENT if row.urgent else WHITE if number % 2 else TINT
        )
        page.line([box.left, box.right], box.bottom, GRID, 2 * HAIR)
        left = box.left
        for lines, width, column, style in zip(row.cells, table.widths, table.columns, styles, strict=True):
            x, align = (left + width - _GUTTER, RIGHT) if column.numeric else (left + _GUTTER, LEFT)
            page.lines(x, top + _PAD, filter(None, lines), style if number else _HEADER, align)
            left += width
        top = box.bottom


def _widths(columns: list[Column]) -> list[float]:
    """Figures are never broken. Names are, and then remarks, only when the page is too narrow for them."""
    wanted = [_natural_width(column) for column in columns]
    least = [
        width if column.numeric else min(width, _NARROWEST_REMARK if column.remark else _WIDEST_NAME)
        for column, width in zip(columns, wanted, strict=True)
    ]
    spare = BODY_AREA.width - sum(least)
    if spare < 0:
        words = sum(width for column, width in zip(columns, least, strict=True) if not column.numeric)
        return [width * (1 if each.numeric else 1 + spare / words) for each, width in zip(columns, least, strict=True)]
    more = [min(most - width, BODY_AREA.width) for most, width in zip(wanted, least, strict=True)]
    share = min(spare / max(sum(more), 1e-9), 1)
    padding = min((spare - share * sum(more)) / len(columns), _SPARE)
    return [width + share * extra + padding for width, extra in zip(least, more, strict=True)]


def _natural_width(column: Column) -> float:
    """Enough for its longest cell, and for its heading on two or three lines."""
    longest = sorted(set(column.cells), key=lambda cell: (len(cell), cell))[-50:]
    cells = [lettering.width(lettering.one_line(cell), _CELL.size, column.issued) for cell in longest]
    words = [lettering.width(word, _HEADER.size, True) for word in column.heading.split()]
    return max(*cells, *words, sum(words) / 2) + 2 * _GUTTER + 0.1


def _height(row: Row) -> float:
    return max(map(len, row.cells)) * _CELL.leading + 2 * _PAD
