"""A document that knows its result: how a schedule, a place or a range is put on the page."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd

from cbr_gis.chainage.units import job_units
from cbr_gis.export.columns import Column, Detail, Schedule, filled
from cbr_gis.export.docx.document import Document
from cbr_gis.export.docx.sentences import cite, say
from cbr_gis.export.docx.template import open_template
from cbr_gis.export.schedules import schedules
from cbr_gis.result import MapResult


class Writer(Document):
    """The report of one result."""

    most_rows = 150
    """A longer table is left to the workbook."""

    def __init__(self, result: MapResult) -> None:
        self.result, self.units = result, job_units(result.notation)
        super().__init__(open_template(result.settings.template, letter_paper=self.units.length.symbol == "ft"))
        self.schedules = {each.layer: each for each in schedules(result) if len(each.rows)}

    def tell(self, key: str, **values: Any) -> None:
        """A paragraph of one sentence."""
        self.paragraph(say(key, **values))

    def ask(self, key: str) -> None:
        """A marked place for what only the engineer can write."""
        self.paragraph(say(f"engineer.{key}"), style="EngineerToWrite")

    def tabulate(
        self, name: str, columns: Sequence[Column], totals: Sequence[tuple[str, str]] = (), **values: Any
    ) -> None:
        """A table, after the sentence that introduces it. `name` is the key of that sentence and of the caption.

        Rows that are in order of route and strip have those as headings, which leaves the width for the figures.
        """
        places = [column for column in columns if column.name in ("route", "strip")]
        groups = [", ".join(filter(None, names)) for names in zip(*(each.cells for each in places), strict=True)]
        if all(groups) and len(set(groups)) == len(list(groupby(groups))):
            columns = [column for column in columns if column.name not in ("route", "strip")]
        else:
            groups = []
        self.paragraph(cite(f"lead.{name}", **values), leads=True)
        self.table(say(f"caption.{name}", **values), columns, groups, totals)

    def schedule(
        self, name: str, schedule: Schedule, names: str = "", most: int = 0, first: int = 0, **values: Any
    ) -> None:
        """The named columns of a schedule, or else those of the sheets.

        One of more than `most` rows is left to the workbook, but for its `first` rows.
        """
        if (rows := len(schedule.rows)) > (most or self.most_rows):
            if first:
                self.schedule(name, schedule.take(range(first)), names, first, **values)
            self.left_to_workbook(say(f"caption.{name}", **values), rows, schedule.title, first)
            return
        columns = {column.name: column for column in reversed(schedule.columns)}  # the first of a name is for reading
        wanted = names.split() or [column.name for column in schedule.shown(Detail.SHEET)]
        chosen = [columns[each] for each in wanted if each in columns and (each != "route" or self.has_routes)]
        self.tabulate(name, filled(*chosen), schedule.totals, **values)

    def unaccepted(self, layer: str) -> Schedule | None:
        """The warnings of a schedule that the engineer has not accepted, if there are any."""
        schedule = self.schedules.get(layer)
        if schedule is None or (schedule.rows["accepted"] != "").all():
            return None
        return schedule.take(np.flatnonzero(schedule.rows["accepted"] == ""))

    def left_to_workbook(self, caption: str, rows: int, sheet: str, first: int = 0) -> None:
        """Say where a long table is."""
        only, key = self.result.settings.only, "common.rest_in_workbook" if first else "common.in_workbook"
        absent = say("common.no_workbook") * bool(only and "xlsx" not in only)
        self.paragraph(say(key, caption=caption, n=rows, sheet=sheet, first=first), absent)

    @property
    def has_routes(self) -> bool:
        """Whether a place needs its route's name."""
        return len(self.result.alignment.routes) > 1

    def place(self, row: Any) -> str:
        """A row's two chainages, with its route and strip where the job has several."""
        start, end = map(self.result.notation.format, (row.chainage_from, row.chainage_to))
        return self.on(start if start == end else say("label.range", low=start, high=end), row.route, row.strip)

    def on(self, what: str, route: str, strip: str) -> str:
        """Words with the route and strip that they are about, where the job has several."""
        where = ", ".join(filter(None, [route * self.has_routes, strip]))
        return say("label.on", what=what, where=where) if where else what


def span(values: pd.Series, pattern: str = "g") -> str:
    """The least and the greatest, or the one value that all have.

    >>> span(pd.Series([3, 1.5, None])), span(pd.Series([2, 2])), span(pd.Series([], dtype=float))
    ('1.5 to 3', '2', '')
    """
    if values.isna().all():
        return ""
    low, high = format(values.min(), pattern), format(values.max(), pattern)
    return low if low == high else say("label.range", low=low, high=high)
