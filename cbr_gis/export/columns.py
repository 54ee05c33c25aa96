"""What a schedule is made of: columns with their headings and text, in the job's own units."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property, wraps
from threading import Lock
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from cbr_gis.chainage.units import Unit, job_units
from cbr_gis.result import ITEM_LABELS, MapResult, Origin

NO_NUMBER = "–"
T = TypeVar("T")


def once(work: Callable[[MapResult], T]) -> Callable[[MapResult], T]:
    """Keep what is worked out from a result while that result lasts, since every output asks for it."""
    kept, lock = WeakKeyDictionary[MapResult, T](), Lock()

    @wraps(work)
    def remembered(result: MapResult) -> T:
        with lock:  # outputs are written in several threads
            if result not in kept:
                kept[result] = work(result)
            return kept[result]

    return remembered


class Detail(IntEnum):
    """The narrowest output that has room for a column. Each wider one shows it too."""

    PHONE = 0
    SCREEN = 1
    SHEET = 2
    WORKBOOK = 3


@dataclass(frozen=True)
class Column:
    """One column of a schedule. `values` are numbers in the unit of the heading, or text, and sort in order."""

    name: str
    heading: str
    values: list[Any]
    pattern: str = ""
    """The format of a number; "" for text and for chainage."""
    texts: list[str] | None = None
    """The cells, where they are more than the formatted number: a chainage, or a result such as <8."""
    detail: Detail = Detail.SCREEN
    predicted: bool = False
    issued: bool = False
    """A figure that is built or paid for, which the sheets print in bold."""
    remark: bool = False
    """Prose, which needs a line of its own in a narrow table."""
    record: bool = False
    """For the calculation record, and so left off the issued sheets."""

    @property
    def numeric(self) -> bool:
        """Whether the cells line up on the right."""
        return bool(self.pattern) or self.texts is not None

    @cached_property
    def cells(self) -> list[str]:
        """The text of each row."""
        if self.texts is not None:
            return self.texts
        return [figure(value, self.pattern) for value in self.values] if self.pattern else self.values

    @property
    def is_blank(self) -> bool:
        """Whether no row has anything in this column."""
        if self.pattern and self.texts is None:
            return all(map(math.isnan, self.values))
        return all(cell in ("", NO_NUMBER) for cell in self.cells)

    def take(self, positions: Sequence[int]) -> Column:
        """The column of some of the rows."""
        texts = None if self.texts is None else [self.texts[at] for at in positions]
        return replace(self, values=[self.values[at] for at in positions], texts=texts)


@dataclass(frozen=True)
class Schedule:
    """A table for people to read. `rows` are the result's own, in the order of the columns' values."""

    layer: str
    """The name of the schedule, which for most is that of the layer that holds its rows."""
    title: str
    note: str
    rows: pd.DataFrame
    columns: list[Column]
    totals: tuple[tuple[str, str], ...] = ()
    """Labels and figures that stand under the last column."""

    def shown(self, detail: Detail) -> list[Column]:
        """The columns that an output has room for."""
        return [column for column in self.columns if column.detail <= detail]

    def take(self, positions: Iterable[int]) -> Schedule:
        """The schedule of some of the rows."""
        chosen = list(positions)
        return replace(self, rows=self.rows.iloc[chosen], columns=[column.take(chosen) for column in self.columns])

    @property
    def urgent(self) -> np.ndarray:
        """Which rows must be acted on, and so stand apart."""
        return self.rows["urgent"].to_numpy(bool) if "urgent" in self.rows else np.zeros(len(self.rows), bool)

    @property
    def places(self) -> pd.DataFrame:
        """`route`, `strip`, `distance_from` and `distance_to` of each row. A point has one distance twice."""
        rows = self.rows
        place = {name: rows.get(name, "") for name in ("route", "strip")}
        ends = {name: rows.get(name, rows.get("distance", np.nan)) for name in ("distance_from", "distance_to")}
        return pd.DataFrame(place | ends, rows.index)


class Columns:
    """Makes the columns of one table of a result. Keyword options are the fields of `Column`."""

    def __init__(self, result: MapResult, rows: pd.DataFrame) -> None:
        self.result, self.rows, self.units = result, pd.DataFrame(rows), job_units(result.notation)

    def text(self, name: str, heading: str, **options: Any) -> Column:
        """Words, as they stand."""
        return Column(name, heading, list(map(str, np.asarray(self.rows[name], object))), **options)

    def remark(self, name: str, heading: str, **options: Any) -> Column:
        """Prose."""
        return self.text(name, heading, remark=True, **options)

    def number(self, name: str, heading: str, pattern: str = "g", **options: Any) -> Column:
        """A number whose unit is the same on every job."""
        return Column(name, heading, self.rows[name].to_numpy(float).tolist(), pattern, **options)

    def quantity(self, name: str, heading: str, unit: Unit, pattern: str = "", **options: Any) -> Column:
        """A number in one of the job's units."""
        values = unit.convert(self.rows[name].to_numpy(float)).tolist()
        return Column(name, f"{heading} ({unit.symbol})", values, pattern or unit.pattern, **options)

    def money(self, name: str, heading: str, pattern: str = ",.0f", **options: Any) -> Column:
        """An amount in the job's currency."""
        currency = self.result.settings.currency
        return self.number(name, heading + f" ({currency})" * bool(currency), pattern, **options)

    def item(self, **options: Any) -> Column:
        """The items of a bill."""
        return Column("item", "Item", list(map(item_label, self.rows["item"])), **options)

    def rate(self) -> Column:
        """Rates, with enough decimals for the amounts to be checked."""
        finer = (self.rows["rate"] - self.rows["rate"].round(2)).abs() > 1e-6
        return self.money("rate", "Rate", ",.4f" if finer.any() else ",.2f")

    def words(self, name: str, heading: str, labels: Mapping[Any, str], **options: Any) -> Column:
        """A code in words. One with no label stands as it is."""
        return Column(name, heading, [labels.get(each, str(each)) for each in self.rows[name].tolist()], **options)

    def test_result(self, name: str, heading: str, texts: Iterable[str], **options: Any) -> Column:
        """A test result, which may be a bound or a word. One with no number sorts first."""
        cells = [text or NO_NUMBER for text in texts]
        values = self.rows[name].to_numpy(float)
        values = np.where(np.isnan(values) & (np.array(cells, object) != NO_NUMBER), 0, values)
        return Column(name, heading, values.tolist(), "g", cells, **options)

    def chainage(self, name: str, heading: str, decimals: int = 0, detail: Detail = Detail.PHONE) -> Column:
        """A chainage as it is written on the job."""
        metres = self.rows[name].to_numpy(float).tolist()
        texts = [self.result.notation.format(each, decimals) for each in metres]
        return Column(name, heading, metres, texts=texts, detail=detail)

    def plain_chainage(self, name: str, heading: str) -> Column:
        """A chainage as a number, to calculate with."""
        return self.quantity(name, heading, self.units.length, ",.1f", detail=Detail.WORKBOOK)

    def place(self) -> list[Column]:
        """The route, and the strip if the road is split into any. Only the workbook names a job's one route."""
        several = len(self.result.alignment.routes) > 1
        route = self.text("route", "Route", detail=Detail.PHONE if several else Detail.WORKBOOK)
        has_strips = any(self.result.strips) and "strip" in self.rows
        return [route, self.text("strip", "Strip", detail=Detail.PHONE)] if has_strips else [route]

    def limits(self) -> list[Column]:
        """The place, both ends and the length."""
        unit, length = self.units.length, (self.rows["distance_to"] - self.rows["distance_from"]).to_numpy(float)
        return [
            *self.place(),
            self.chainage("chainage_from", "From"),
            self.chainage("chainage_to", "To"),
            self.plain_chainage("chainage_from", "Chainage from"),
            self.plain_chainage("chainage_to", "Chainage to"),
            Column("length", f"Length ({unit.symbol})", unit.convert(length).tolist(), unit.pattern),
        ]

    def coordinates(self, x: Iterable[float], y: Iterable[float]) -> list[Column]:
        """A position in the alignment's CRS. A job by chainage alone has none."""
        alignment = self.result.alignment
        if alignment.origin == Origin.chainage:
            return []
        if alignment.crs is not None and alignment.crs.is_geographic:
            headings, pattern = ("Longitude (°)", "Latitude (°)"), ".6f"
        else:
            unit = "m" if alignment.plane.unit == 1 else "ft"
            unit = unit if alignment.crs is None else alignment.crs.axis_info[0].unit_name.replace("metre", "m")
            headings, pattern = (f"Easting ({unit})", f"Northing ({unit})"), ".1f"
        return [
            Column(name, heading, list(values), pattern, detail=Detail.WORKBOOK)
            for name, heading, values in zip("xy", headings, (x, y), strict=True)
        ]


def item_label(item: str) -> str:
    """An item of the bill in words. A layer of the office's catalogue has only its name."""
    return ITEM_LABELS.get(item) or item.replace("_", " ").capitalize()


def filled(*columns: Column) -> list[Column]:
    """Those of the columns that have anything in them."""
    return [column for column in columns if not column.is_blank]


def figure(value: float, pattern: str = "g") -> str:
    """A number in a schedule, or a dash for none.

    >>> figure(1250.4, ",.0f"), figure(float("nan"))
    ('1,250', '–')
    """
    return NO_NUMBER if math.isnan(value) else format(value, pattern)
