"""The schedules as the page lays them out. They are written into the page itself, so they read with no scripts."""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property
from html import escape
from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup

from cbr_gis.export.columns import NO_NUMBER, Column, Detail, Schedule
from cbr_gis.export.html.numbering import Numbering
from cbr_gis.export.html.packing import integers
from cbr_gis.export.schedules import schedules, set_aside
from cbr_gis.result import MapResult, Rank

MOST_ROWS = 3000
_ROOM = 60  # digits that fit across a phone
_LONGEST_WORD = 12  # a longer one may break
_WANTED = {"treatment": -1, "rate": -1, "unit": 1}  # the order of columns that need a screen; a reason names the unit
_MAIN = ("design_sections", "soft_spots", "pavement", "bill", "cautions", "revisions")  # the rest are under "More"
_ALWAYS_SHOWN = ("design_sections", "soft_spots", "low_stretches")  # "None" is an answer too
_LEFT_OUT = ("treatments", "haulage", "pavement_working")  # a checker finds these in the workbook
_UNLISTED = ("section", "number", "caution")  # the page goes by chainage, and ranks the cautions
_RANGES = ("quantity_low", "quantity_high", "volume_provisional_low", "volume_provisional_high")  # never one end alone
_PROSE = ("old", "new")  # of a revision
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

    @cached_property
    def columns(self) -> list[Column]:
        """The figures that get a column: a phone's, and the most wanted of the rest that fit beside them."""
        short = [
            column for column in self.schedule.shown(Detail.SCREEN) if not column.remark and column.name not in _RANGES
        ]
        ranked = sorted(short, key=lambda column: (column.detail, _WANTED.get(column.name, 0)))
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
        """The headings, and a `tbody` for each row. Under its figures are remarks, and more once it is chosen."""
        blank, shown = [""] * len(self.schedule.rows), {column.name for column in self.columns}
        headings, cells, remarks, others = "", [], [self.schedule.rows.get("cautions", blank)], [blank]
        for column in self.schedule.columns:
            if column.name in shown:
                kind = "" if column.numeric else f' class="text{" long" * (_longest_word(column) > _LONGEST_WORD)}"'
                headings += f'<th{kind} scope="col" tabindex="0" title="Sort">{escape(column.heading)}'
                cells.append(_cells(column, f"<td{kind}>"))
            else:
                label = "" if column.name in ("reason", "text") else f"{escape(column.heading)}: "
                (remarks if column.remark else others).append(
                    _cells(column, "<p>" * column.remark + label, ("", NO_NUMBER))
                )

        parts, span = [f"<thead><tr>{headings}"], f'<td colspan="{len(cells)}">'
        for kind, row, said, rest in zip(
            self._kinds(), *(zip(*each, strict=True) for each in (cells, remarks, others)), strict=True
        ):
            parts += [f'<tbody tabindex="0" class="{kind}"><tr>', *row]
            if any(said) or any(rest):
                parts += [f'<tr class="remarks{" more" * (not any(said))}">{span}', *said]
                parts += ['<p class="more">', " · ".join(filter(None, rest))] * any(rest)
        return Markup("".join(parts))

    def _kinds(self) -> list[str]:
        rows = self.schedule.rows
        kinds = rows.get("level", "")
        if self.schedule.layer == "design_sections":
            kinds = np.where(rows["thickness"] > 0, "treated", "")
        return np.where(self.schedule.urgent, "urgent", kinds).tolist()

    def data(self, numbering: Numbering) -> dict[str, Any]:
        """For `schedules.js`: where each row is, and its rank in each column."""
        rows = self.schedule.rows
        return numbering.extents(self.schedule.places) | {
            "hole": integers(numbering.hole(rows) if "hole_id" in rows else np.full(len(rows), -1)),
            "ranks": [integers(pd.factorize(np.array(column.values), sort=True)[0] + 1) for column in self.columns],
        }


def page_tables(result: MapResult) -> list[Table]:
    """Every tab, in order."""
    tables = []
    for each in (*schedules(result), set_aside(result)):
        if each.layer not in _LEFT_OUT and (len(each.rows) or each.layer in _ALWAYS_SHOWN):
            columns = [
                replace(column, remark=True) if column.name in _PROSE else column
                for column in each.shown(Detail.SHEET)
                if column.name not in _UNLISTED
            ]
            rows = each.rows.assign(cautions=_cautions(result)) if each.layer == "design_sections" else each.rows
            tables.append(Table(_worst(replace(each, rows=rows, columns=columns)), len(rows)))
    return sorted(tables, key=lambda table: not table.is_main)


def _cautions(result: MapResult) -> list[str]:
    """Each section's cautions, worst first, as paragraphs. Mere notes show once the row is chosen."""
    key, paragraphs = ["route", "strip", "section"], defaultdict[tuple, str](str)
    rows = result.cautions[result.cautions["accepted"] == ""].sort_values("rank", kind="stable")
    for *section, rank, text in rows[[*key, "rank", "text"]].to_numpy():
        kind = {Rank.ACT: "act", Rank.NOTE: "more"}.get(rank, "")
        paragraphs[*section] += f'<p class="{kind}"><b>{Rank(rank).name.capitalize()}:</b> {escape(text)}'
    return [paragraphs[*section] for section in result.design_sections[key].to_numpy()]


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
    cells = word if column.numeric else (9 if word > _LONGEST_WORD else word) + 0.5
    return max(cells, 0.9 * max(map(len, column.heading.split()))) + 0.7


def _cells(column: Column, start: str, left_out: tuple[str, ...] = ()) -> list[str]:
    """The markup of each cell. Many are alike, so each different one is escaped once."""
    markup = {cell: "" if cell in left_out else start + escape(cell) for cell in set(column.cells)}
    return [markup[cell] for cell in column.cells]
