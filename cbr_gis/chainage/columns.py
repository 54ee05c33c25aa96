"""Decide a column's notation, once and never row by row, from its header, its values and the road."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Protocol

import numpy as np
import pandas as pd

from cbr_gis.chainage.notation import KM_PLUS_M, KM_WORDS, Notation, Written, notation_named, read_written
from cbr_gis.errors import InputError
from cbr_gis.io.numerals import settled_mark, tidy
from cbr_gis.settings import Settings

_DASHED = re.compile(r"[a-z. ]*(\d{1,4}) ?- ?(\d{3})(?:[.,]\d+)?[a-z ]*")
# Pits are never this close all along a road, so plain numbers with such gaps are kilometres.
_CLOSEST_PITS = 3.0
_SHORTEST_JOB = 100.0


class _Route(Protocol):
    @property
    def length(self) -> float: ...
    def chainage_at(self, distance: np.ndarray, /) -> np.ndarray: ...


class Road(Protocol):
    """What reading a chainage needs to know of an alignment."""

    @property
    def metres_per_unit(self) -> float: ...
    @property
    def routes(self) -> Sequence[_Route]: ...


class AmbiguousChainageError(InputError):
    """More than one notation fits."""


def read_chainages(
    values: pd.Series, header: str, settings: Settings, alignment: Road | None = None, source: str = ""
) -> tuple[np.ndarray, Notation]:
    """Metres for each value (NaN where blank or unreadable), and the notation in which to show them.

    A range gives its middle.
    """
    ends, notation = read_ranges(values, header, settings, alignment, source)
    return ends.mean(axis=1), notation


def read_ranges(
    values: pd.Series,
    header: str,
    settings: Settings,
    alignment: Road | None = None,
    source: str = "",
    beside_feet: bool = False,
) -> tuple[np.ndarray, Notation]:
    """As `read_chainages`, with a column for each end of a range. They are equal for a single chainage.

    `beside_feet` says that the table's other lengths are in feet, which counts if the header names no unit.
    """
    where = f"{source}, column {header!r}" if source else f"Column {header!r}"
    codes, distinct = pd.factorize(values.to_numpy(), use_na_sentinel=False)
    cells = np.array([_as_cell(value) for value in distinct.tolist()], dtype=object)
    hint = settings.chainage_format if settings.chainage_format != "auto" else _header_hint(header)
    hint = hint or ("ft" if beside_feet else "")
    decimal = "" if hint in ("km", "estaca", "mi") else settled_mark(cells, settings.decimal, where)
    written = [read_written(cell, decimal) for cell in _dashes_as_plus_signs(cells)]
    if hint == "mi":
        written = [tuple(end._replace(unit=end.unit or "mi") for end in ends) for ends in written]
    unit = alignment.metres_per_unit if alignment else None

    if settings.chainage_format == "auto":
        names = _possible_notations([ends[0] for ends in written if ends], hint, unit)
    else:
        names = [settings.chainage_format]
    ranges = {name: _read_as(notation_named(name, unit), written) for name in names}
    readings = {name: ends.mean(axis=1) for name, ends in ranges.items()}
    names = [name for name in names if np.isfinite(readings[name]).any()] or names[:1]
    if alignment and len(names) > 1:
        names = _on_the_road({name: readings[name] for name in names}, alignment)
    # Plain numbers are metres unless that bunches every pit at the start of a road which kilometres would fit.
    bunched = alignment and names == ["m", "km"] and 0 < np.ptp(np.nan_to_num(readings["m"])) < _SHORTEST_JOB
    if len(names) > 1 and (bunched or any(ends[0].mark for ends in written if ends)):
        at = int(np.nanargmax(np.abs(readings[names[0]])))
        choices = " or ".join(f"{readings[name][at]:,.1f} m ({name})" for name in names)
        raise AmbiguousChainageError(
            f"{where}: {cells[at]} could be {choices}. Say which, as in --chainage-format {names[0]}."
        )

    notation = notation_named(names[0], unit)
    if settings.chainage_format == "auto" and names[0] == "m":
        notation = notation_named("auto", unit) if hint == "mi" else KM_PLUS_M
    marks = {ends[0].mark for ends in written if ends}
    if "/" in marks and "+" not in marks:
        notation = replace(notation, separator="/")
    return ranges[names[0]][codes], notation


def _as_cell(value: Any) -> str | float:
    if isinstance(value, str):
        return value
    return math.nan if pd.isna(value) else float(value)


def _dashes_as_plus_signs(cells: np.ndarray) -> list[str | float]:
    """The cells, with 1-200 turned to 1+200 if the column makes no sense as ranges."""
    dashed = {
        cell: _DASHED.fullmatch(tidy(cell)) for cell in cells if isinstance(cell, str) and ("-" in cell or "–" in cell)
    }
    pairs = [(int(match[1]), int(match[2])) for match in dashed.values() if match]
    if not pairs or len(pairs) < 0.8 * len(dashed):
        return cells.tolist()
    starts, ends = np.array(pairs).T
    overlap = len(set(starts)) > 1 and starts.max() < ends.min()
    if overlap or ((starts > 0) & (ends < 100)).any() or 0.2 < np.mean(ends < starts) < 0.8:
        return [tidy(cell).replace("-", "+") if dashed.get(cell) else cell for cell in cells]
    return cells.tolist()


def _header_hint(header: str) -> str:
    words = tidy(header).replace("_", " ")
    if re.search(r"\b(ft|feet|foot)\b", words):
        return "ft"
    if re.search(r"\b(mi|miles?|mileposts?|mileage|mp|millas?)\b", words):
        return "mi"
    if re.search(r"\b(estacas?|est)\b", words):
        return "estaca"
    in_metres = re.search(r"\b(m|metres?|meters?|metros?)\b", words)
    return ("km+m" if in_metres else "km") if KM_WORDS.search(words) else "m" if in_metres else ""


def _possible_notations(written: list[Written], hint: str, metres_per_unit: float | None) -> list[str]:
    """The notations that the values and the header allow, likeliest first."""
    in_feet = hint == "ft" or (metres_per_unit not in (None, 1) and not hint)
    stations = [each for each in written if each.mark]
    if not stations:
        return _possible_units(np.unique([each.rest for each in written]), "ft" if in_feet else hint)
    units = {each.unit for each in stations}
    if any(each.digits == 3 and each.rest >= 20 for each in stations) or "km" in units or hint in ("km", "km+m"):
        return ["km+m"]
    if hint == "estaca" or "estaca" in units:
        return ["estaca"]
    if any(each.digits == 3 for each in stations):
        return ["km+m"]
    if in_feet:
        return ["us-station"]
    rests = {each.rest for each in stations}
    longer = ["hm+m"] if hint == "m" else ["hm+m", "us-station"]
    if max(rests) >= 20:
        return longer if len(rests) >= 5 else [*longer, "km+m"]
    return ["estaca"] if len(rests) >= 6 else ["estaca", *longer, "km+m"]


def _possible_units(numbers: np.ndarray, hint: str) -> list[str]:
    if hint in ("m", "ft", "mi"):
        return ["ft" if hint == "ft" else "m"]
    if hint in ("km", "estaca"):
        return [hint, "m"]
    crowded = (
        len(numbers) >= (2 if (numbers % 1).any() else 3)
        and numbers[-1] < 3000
        and np.median(np.diff(numbers)) < _CLOSEST_PITS
    )
    return ["km", "m"] if crowded else ["m", "km"]


def _read_as(notation: Notation, written: list[tuple[Written, ...]]) -> np.ndarray:
    metres = np.array([notation.both_ends(ends) for ends in written], dtype=float).reshape(-1, 2)
    wholes = [ends[0].whole for ends in written if ends and ends[0].mark]
    if wholes and notation.name == "km+m":
        # Among stations, a bare 12.35 could be metres or kilometres.
        bare = np.array([bool(ends) and not ends[0].mark and not ends[0].unit for ends in written])
        first = metres[:, 0]
        metres[bare & (first > 0) & (first >= min(wholes) - 1) & (first < max(wholes) + 2)] = np.nan
        metres[_lacks_a_digit(written)] = np.nan
    return metres


def _lacks_a_digit(written: list[tuple[Written, ...]]) -> np.ndarray:
    """Which cells are like 2+45, which could be 2+045 or 2+450. None is, if the column leaves out leading zeros."""
    stations = [end for ends in written for end in ends if end.mark and end.rest]
    short = [end for end in stations if end.digits < 3]
    padded = any(end.digits == 3 and end.rest < 100 for end in stations)
    alone = len(short) == 1 and len(stations) >= 5 and short[0].whole > 0
    doubtful = set(short) if padded or alone else set()
    return np.array([not doubtful.isdisjoint(ends) for ends in written])


def _on_the_road(readings: dict[str, np.ndarray], alignment: Road) -> list[str]:
    """The readings that put most values on the alignment. A few strays do not rule one out."""
    reach = np.concatenate([route.chainage_at(np.array([0, route.length])) for route in alignment.routes])
    margin = 0.02 * np.ptp(reach)
    hits = {
        name: np.sum((metres >= reach.min() - margin) & (metres <= reach.max() + margin))
        for name, metres in readings.items()
    }
    return [name for name, hit in hits.items() if hit >= 0.7 * max(hits.values())]
