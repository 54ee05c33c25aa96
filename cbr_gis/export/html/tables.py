"""The schedules as the page lays them out. They are written into the page itself, so they read with no scripts."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from cbr_gis.export.columns import NO_NUMBER, Column, Detail, Schedule
from cbr_gis.export.html.numbering import Numbering
from cbr_gis.export.html.packing import floats, integers
from cbr_gis.export.schedules import schedules, set_aside
from cbr_gis.result import MapResult

MOST_ROWS = 3000
_MOST_COLUMNS = 8  # that a phone has room for
_LONGEST_WORD = 9
_ALWAYS_SHOWN = ("design_sections", "soft_spots", "low_stretches")  # "None" is an answer too
_LAST = ("quantities", "set_aside")
_WORST_FIRST = {
    "design_sections": {"design_cbr": True},
    "soft_spots": {"volume": False},
    "low_stretches": {"level": True, "length": False},
}


@dataclass(frozen=True)
class Table:
    """One tab of the page. `schedule` has the rows that are shown, of a `total`."""

    schedule: Schedule
    total: int

    @property
    def columns(self) -> list[Column]:
        """The figures that get a column: the most wanted, in the schedule's order."""
        short = [column for column in self.schedule.shown(Detail.SCREEN) if not column.remark]
        wanted = {column.name for column in sorted(short, key=lambda column: column.detail)[:_MOST_COLUMNS]}
        return [column for column in short if column.name in wanted]

    @property
    def needs_attention(self) -> bool:
        """Whether it lists something that the map leaves out."""
        lapsed = self.schedule.layer == "decisions" and (self.schedule.rows["outcome"] != "").any()
        return bool(lapsed) or self.schedule.layer == "weak_unmapped"

    def text_columns(self) -> list[tuple[int, bool]]:
        """The position of each, from 1, and whether it has a word that must break to leave room for the others."""
        return [
            (position, any(len(word) > _LONGEST_WORD for cell in set(column.cells) for word in cell.split()))
            for position, column in enumerate(self.columns, 1)
            if not column.numeric
        ]

    def rows(self) -> list[tuple[tuple[str, ...], str, str, str]]:
        """For each row its cells, its remarks, what it shows only once chosen or on paper, and its kind."""
        columns, count = self.columns, len(self.schedule.rows)
        named = {column.name for column in columns}
        others = [column for column in self.schedule.shown(Detail.SHEET) if column.name not in named]
        remarks: list[list[str]] = []
        figures: list[list[str]] = []
        for column in others:
            cells = _labelled(column, column.name != "reason")
            if column.name == "reason" and (usual := _usual(cells)):
                figures.insert(0, [cell if cell == usual else "" for cell in cells])
                cells = ["" if cell == usual else cell for cell in cells]
            (remarks if column.remark else figures).append(cells)
        rows = zip(*(column.cells for column in columns), strict=True)
        return list(zip(rows, _joined(remarks, count), _joined(figures, count), self._kinds(), strict=True))

    def _kinds(self) -> list[str]:
        rows = self.schedule.rows
        if self.schedule.layer == "design_sections":
            return np.where(rows["thickness"] > 0, "treated", "").tolist()
        return rows["level"].tolist() if self.schedule.layer == "low_stretches" else [""] * len(rows)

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
    every = sorted([*schedules(result), set_aside(result)], key=lambda schedule: schedule.layer in _LAST)
    return [Table(_worst(each), len(each.rows)) for each in every if len(each.rows) or each.layer in _ALWAYS_SHOWN]


def _worst(schedule: Schedule) -> Schedule:
    """As many rows as a page can hold, in their own order."""
    if len(schedule.rows) <= MOST_ROWS:
        return schedule
    rising = _WORST_FIRST.get(schedule.layer, {})
    ranked = schedule.rows.reset_index(drop=True).sort_values(list(rising), ascending=list(rising.values()))
    return schedule.take(sorted(ranked.index[:MOST_ROWS]))


def _labelled(column: Column, with_heading: bool) -> list[str]:
    label = f"{column.heading}: " * with_heading
    return ["" if cell in ("", NO_NUMBER) else label + cell for cell in column.cells]


def _usual(reasons: list[str]) -> str:
    """A reason that most rows share would only hide the others."""
    reason, rows = Counter(reasons).most_common(1)[0] if reasons else ("", 0)
    return reason if rows > max(3, len(reasons) / 2) else ""


def _joined(columns: list[list[str]], count: int) -> list[str]:
    return [" · ".join(filter(None, cells)) for cells in zip(*columns, [""] * count, strict=True)]
