"""The schedules as the page lays them out. They are written into the page itself, so they read with no scripts."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property
from html import escape
from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup

from cbr_gis.export.columns import NO_NUMBER, Column, Detail, Schedule
from cbr_gis.export.html.numbering import Numbering
from cbr_gis.export.html.packing import floats, integers
from cbr_gis.export.schedules import schedules, set_aside
from cbr_gis.result import MapResult, Rank

MOST_ROWS = 3000
_ROOM = 60  # digits that fit across a phone
_LONGEST_WORD = 12  # a longer one may break, and counts as `_BROKEN_WORD`
_BROKEN_WORD = 9
_WANTED = ("treatment", "rate")  # before the other columns that need a screen
_MAIN = ("design_sections", "soft_spots", "pavement", "bill", "cautions", "revisions")  # the rest are under "More"
_ALWAYS_SHOWN = ("design_sections", "soft_spots", "low_stretches")  # "None" is an answer too
_LEFT_OUT = ("treatments", "haulage", "pavement_working")  # a checker finds these in the workbook
_NUMBERS = ("section", "number")  # by which the sheets refer to a row; the page goes by chainage
_SECTION = ["route", "strip", "section"]
_WORST_FIRST = {
    "design_sections": {"urgent": False, "design_cbr": True},
    "soft_spots": {"volume": False},
    "low_stretches": {"level": True, "length": False},
}


@dataclass(frozen=True)
class Table:
    """One tab of the page. `schedule` has the rows that are shown, of a `total`."""

    schedule: Schedule
    total: int
    cautions: dict[tuple[str, str, int], str]
    """The paragraphs of each section's cautions, by route, strip and number."""

    @cached_property
    def columns(self) -> list[Column]:
        """The figures that get a column: a phone's, and the most wanted of the rest that fit beside them."""
        short = [
            column for column in self.schedule.shown(Detail.SCREEN) if not (column.remark or column.name in _NUMBERS)
        ]
        ranked = sorted(short, key=lambda column: (column.detail, column.name not in _WANTED))
        fits = np.cumsum([_width(column) for column in ranked]) <= _ROOM
        kept = {column.name for column, room in zip(ranked, fits, strict=True) if room or column.detail == Detail.PHONE}
        return [column for column in short if column.name in kept]

    @property
    def needs_attention(self) -> bool:
        """Whether it lists something that the map leaves out."""
        lapsed = self.schedule.layer == "decisions" and (self.schedule.rows["outcome"] != "").any()
        return bool(lapsed) or (self.schedule.layer == "weak_unmapped" and (self.schedule.rows["accepted"] == "").any())

    @property
    def is_main(self) -> bool:
        """Whether its tab shows before the reader asks for more."""
        return self.schedule.layer in _MAIN or self.needs_attention

    def markup(self) -> Markup:
        """The headings, and a `tbody` for each row: its figures, and under them its remarks."""
        columns, starts = self.columns, [_cell_class(column) for column in self.columns]
        headings = (
            f'<th{start} scope="col" tabindex="0" title="Sort">{escape(column.heading)}'
            for column, start in zip(columns, starts, strict=True)
        )
        cells = (
            [f"<td{start}>{escape(cell)}" for cell in column.cells]
            for column, start in zip(columns, starts, strict=True)
        )
        lines = [f"<thead><tr>{''.join(headings)}"]
        for kind, remarks, more, *row in zip(self._kinds(), *self._remarks(), *cells, strict=True):
            under = (
                f'<tr class="{"remarks" if remarks else "remarks more"}"><td colspan="{len(columns)}">{remarks}{more}'
            )
            lines.append(f'<tbody tabindex="0" class="{kind}"><tr>{"".join(row)}{under if remarks or more else ""}')
        return Markup("".join(lines))

    def _remarks(self) -> tuple[list[str], list[str]]:
        """For each row, the paragraphs that it always shows, and those that it shows once chosen or on paper."""
        named, blank = {*_NUMBERS, "caution", *(column.name for column in self.columns)}, [""] * len(self.schedule.rows)
        always, more = [blank], [blank]
        for column in self.schedule.shown(Detail.SHEET):
            if column.name == "caution":
                sections = self.schedule.rows[_SECTION].itertuples(index=False, name=None)
                always.insert(0, [self.cautions.get(section, "") for section in sections])
            if column.name in named:
                continue
            label = "" if column.name in ("reason", "text") else f"{column.heading}: "
            cells = ["" if cell in ("", NO_NUMBER) else escape(label + cell) for cell in column.cells]
            if column.name == "reason" and (usual := _usual(cells)):
                more.insert(0, [cell if cell == usual else "" for cell in cells])
                cells = ["" if cell == usual else cell for cell in cells]
            if column.remark:
                always.append([cell and f"<p>{cell}" for cell in cells])
            else:
                more.append(cells)
        figures = (" · ".join(filter(None, cells)) for cells in zip(*more, strict=True))
        return list(map("".join, zip(*always, strict=True))), [text and f'<p class="more">{text}' for text in figures]

    def _kinds(self) -> list[str]:
        rows = self.schedule.rows
        kinds = rows.get("level", "")
        if self.schedule.layer == "design_sections":
            kinds = np.where(rows["thickness"] > 0, "treated", "")
        return np.where(self.schedule.urgent, "urgent", kinds).tolist()

    def data(self, numbering: Numbering) -> dict[str, Any]:
        """For `schedules.js`: where each row is, and its rank in each column."""
        rows, places = self.schedule.rows, self.schedule.places
        return {
            "route": integers(numbering.route(places)),
            "strip": integers(numbering.strip(places)),
            **{end: floats(places[f"distance_{end}"], "f8") for end in ("from", "to")},
            "hole": integers(numbering.hole(rows) if "hole_id" in rows else np.full(len(rows), -1)),
            "ranks": [integers(pd.factorize(np.array(column.values), sort=True)[0] + 1) for column in self.columns],
        }


def page_tables(result: MapResult) -> list[Table]:
    """Every tab, in order."""
    every = [each for each in (*schedules(result), set_aside(result)) if each.layer not in _LEFT_OUT]
    cautions = _cautions(result)
    tables = [
        Table(_worst(each), len(each.rows), cautions) for each in every if len(each.rows) or each.layer in _ALWAYS_SHOWN
    ]
    return sorted(tables, key=lambda table: not table.is_main)


def _cautions(result: MapResult) -> dict[tuple[str, str, int], str]:
    """A paragraph for each caution, worst first. Its class is its rank, and the least wait until the row is chosen."""
    rows = result.cautions[result.cautions["accepted"] == ""].sort_values("rank", kind="stable")
    paragraphs: dict[tuple[str, str, int], str] = defaultdict(str)
    for route, strip, section, rank, text in rows[[*_SECTION, "rank", "text"]].to_numpy():
        kind = Rank(rank).name.lower()
        paragraphs[route, strip, section] += (
            f'<p class="{kind}{" more" * (rank == Rank.NOTE)}"><b>{kind.capitalize()}:</b> {escape(text)}'
        )
    return paragraphs


def _worst(schedule: Schedule) -> Schedule:
    """As many rows as a page can hold, in their own order."""
    if len(schedule.rows) <= MOST_ROWS:
        return schedule
    rising = _WORST_FIRST.get(schedule.layer, {})
    ranked = schedule.rows.reset_index(drop=True).sort_values(list(rising), ascending=list(rising.values()))
    return schedule.take(sorted(ranked.index[:MOST_ROWS]))


def _longest_word(column: Column) -> int:
    words = column.cells if column.numeric else " ".join(set(column.cells)).split()
    return max(map(len, words), default=0)


def _width(column: Column) -> float:
    """In digits, with the gap to the next. Headings are in smaller type."""
    word = _longest_word(column)
    cells = word if column.numeric else (_BROKEN_WORD if word > _LONGEST_WORD else word) + 0.5
    return max(cells, 0.9 * max(map(len, column.heading.split()))) + 0.7


def _cell_class(column: Column) -> str:
    return "" if column.numeric else f' class="text{" long" * (_longest_word(column) > _LONGEST_WORD)}"'


def _usual(reasons: list[str]) -> str:
    """A reason that most rows share would only hide the others."""
    reason, rows = Counter(reasons).most_common(1)[0] if reasons else ("", 0)
    return reason if rows > max(3, len(reasons) / 2) else ""
