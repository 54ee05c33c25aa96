"""Tables as plain arrays, and the part of one that lies on a sheet. pandas would cost more than the drawing."""

from __future__ import annotations

from collections import namedtuple
from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from cbr_gis.export.pdf.layout import SLACK, Extent


class Rows:
    """Indexed by a name it gives a column, and by a mask, slice or positions it gives some of the rows."""

    def __init__(self, columns: dict[str, np.ndarray]) -> None:
        self._columns = columns

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, str):
            return self._columns[key]
        return Rows({name: values[key] for name, values in self._columns.items()})

    def __len__(self) -> int:
        return len(next(iter(self._columns.values())))

    def __iter__(self) -> Iterator[Any]:
        return map(_row_type(*self._columns), *(values.tolist() for values in self._columns.values()))


@cache
def _row_type(*names: str) -> Any:
    return namedtuple("Row", names)


class Along:
    """A table's rows in order along each route. They are points at `distance`, or lengths between two distances."""

    def __init__(self, table: pd.DataFrame, columns: str) -> None:
        points = "distance_from" not in table
        ends = ["distance"] if points else ["distance_from", "distance_to"]
        arrays = {name: table[name].to_numpy(float) for name in ends}
        rows = Rows(arrays | {name: table[name].to_numpy() for name in columns.split()})
        start, self._end = arrays[ends[0]], ends[-1]
        self._none, self._routes = rows[:0], {}
        # A point on a join is on both sheets, but a length that ends there is on one.
        self._slack = SLACK if points else -SLACK
        for route, at in table.groupby("route").indices.items():
            at = at[np.isfinite(start[at])]
            at = at[np.argsort(start[at], kind="stable")]
            self._routes[route] = rows[at], start[at], np.maximum.accumulate(arrays[self._end][at])

    def on(self, extent: Extent) -> Rows:
        """The rows that are on a sheet, wholly or in part."""
        if extent.route.name not in self._routes:
            return self._none
        rows, starts, reached = self._routes[extent.route.name]
        rows = rows[reached.searchsorted(extent.start - self._slack) : starts.searchsorted(extent.end + self._slack)]
        within = rows[self._end] >= extent.start - self._slack
        return rows if within.all() else rows[within]
