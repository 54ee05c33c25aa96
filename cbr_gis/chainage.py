"""Chainage as people write it. The notation is decided once for a column, never row by row."""

import math
import re
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from cbr_gis.errors import InputError
from cbr_gis.numerals import NUMBER, cell_text, settled_mark, tidy, to_float
from cbr_gis.settings import Settings

if TYPE_CHECKING:
    from cbr_gis.alignment import Alignment

FOOT = 0.3048
_MILE = 1609.344

_PREFIX = r"(?:(?<![a-z])(?P<prefix>km|[a-z]?k|p\.? ?k|pr|ch(?:ainage)?|sta(?:tion)?|est(?:aca)?|prog|sv)[.:]? ?)"
_STATION = r"(?P<sign>(?<!\w)-)?(?<![\d.,/+])(?P<whole>\d{1,6}) ?(?P<mark>[+/]) ?(?P<rest>\d{1,3}(?:[.,]\d+)?)(?![\d+])"
_STATIONS = re.compile(rf"{_PREFIX}?{_STATION}(?!/\d)")
_SIDE = r"(?:[ ,(]+(?:[lr](?:hs|t)?|left|right|c/?l|bhs|b/s|l[de]|m[di])\b\)?)?"
_PLAIN = re.compile(
    rf"{_PREFIX}?(?P<sign>-)?\+?(?P<number>{NUMBER})(?: ?(?:-|to|a|à) ?(?P<upper>{NUMBER}))? ?(?P<unit>km|m|ft)?{_SIDE}"
)
_PLAIN_IN_TEXT = re.compile(r"\b(?:km|pk|ch|chainage)[.:]? ?\d+(?:[.,]\d+)*(?![\w+/])")
_BEFORE_ZERO = re.compile(r"^0 ?- ?(0\d\d(?:[.,]\d+)?)$")
_DASHED = re.compile(r"[a-z. ]*(\d{1,4}) ?- ?(\d{3})(?:[.,]\d+)?[a-z ]*")
_KM_WORDS = re.compile(r"\b(km|kms|[a-z]?k|p\.? ?k|pr|kilomet\w+|quilomet\w+)\b")
_LONGEST_TEXT = 300
# Pits are never this close all along a road, so plain numbers with such gaps are kilometres.
_CLOSEST_PITS = 3.0
_SHORTEST_JOB = 100.0


class AmbiguousChainageError(InputError):
    """More than one notation fits."""


class _Written(NamedTuple):
    """One chainage before its notation is known. A plain number has no `mark`, and is all in `rest`."""

    rest: float
    whole: int = 0
    sign: int = 1
    mark: str = ""
    digits: int = 0
    unit: str = ""


@dataclass(frozen=True)
class Notation:
    """A way of writing chainage. `station` is the number of units before the plus sign; 0 for plain numbers.

    >>> KM_PLUS_M.format(12350.4), notation_named("us-station").parse("10+00")
    ('12+350', 304.8)
    """

    name: str
    metres_per_unit: float = 1.0
    station: int = 0
    digits: int = 0
    separator: str = "+"

    def format(self, metres: float, decimals: int = 0) -> str:
        """The chainage as text; "" for NaN. Kilometres get three more decimals, so as to be as precise."""
        if not math.isfinite(metres):
            return ""
        decimals += 3 * (self.name == "km")
        units = round(abs(float(metres)) / self.metres_per_unit, decimals)
        sign = "-" if metres < 0 and units else ""
        if not self.station:
            return f"{sign}{units:.{decimals}f}"
        whole, rest = divmod(units, self.station)
        width = self.digits + (decimals + 1 if decimals else 0)
        return f"{sign}{whole:.0f}{self.separator}{rest:0{width}.{decimals}f}"

    def parse(self, text: str | float) -> float:
        """Metres. A plain number is in the notation's own unit."""
        ends = _written(cell_text(text), "" if self.name in ("km", "estaca") else "point")
        metres = sum(self._ends(ends)) / 2
        if math.isnan(metres):
            raise InputError(f"{text!r} is not a chainage. Write it like {self.format(12350)}.")
        return metres

    def describe(self) -> dict[str, Any]:
        """Plain data from which a page or the plugin can format and parse."""
        return asdict(self)

    def _ends(self, ends: tuple[_Written, ...]) -> tuple[float, float]:
        """Metres at both ends of a range, or the one chainage twice."""
        first = self._end_metres(ends[0]) if ends else math.nan
        return first, self._end_metres(ends[1]) if len(ends) > 1 else first

    def _end_metres(self, end: _Written) -> float:
        if not end.mark:
            own = self.station if self.name == "estaca" else self.metres_per_unit
            units = {"km": 1000, "m": 1, "mi": _MILE, "ft": FOOT if own in (1, 1000) else own}
            return end.sign * end.rest * units.get(end.unit, own)
        if not self.station:
            stations = notation_named("us-station", self.metres_per_unit) if self.name == "ft" else KM_PLUS_M
            return stations._end_metres(end)
        if end.rest > self.station:
            return math.nan
        return end.sign * (end.whole * self.station + end.rest) * self.metres_per_unit


KM_PLUS_M = Notation("km+m", station=1000, digits=3)
_NOTATIONS = {
    notation.name: notation
    for notation in (
        KM_PLUS_M,
        Notation("m"),
        Notation("km", 1000.0),
        Notation("hm+m", station=100, digits=2),
        Notation("estaca", station=20, digits=2),
        Notation("us-station", FOOT, station=100, digits=2),
        Notation("ft", FOOT),
    )
}


def notation_named(name: str, metres_per_unit: float | None = None) -> Notation:
    """The notation of a --chainage-format. `metres_per_unit` is the design file's, and says which foot is meant."""
    in_feet = metres_per_unit is not None and math.isclose(metres_per_unit, FOOT, rel_tol=1e-4)
    if name == "auto":
        name = "us-station" if in_feet else "km+m"
    if name not in _NOTATIONS:
        raise InputError(f"There is no chainage notation {name!r}. Use one of {', '.join(_NOTATIONS)}.")
    if metres_per_unit and in_feet and name in ("us-station", "ft"):
        return replace(_NOTATIONS[name], metres_per_unit=metres_per_unit)
    return _NOTATIONS[name]


def chainage_in(text: str) -> str:
    """The chainage inside a free-text reference, or "".

    >>> chainage_in("Pit 4, Km 0+115 RHS"), chainage_in("1431/S/21")
    ('km 0+115', '')
    """
    text = tidy(text[:_LONGEST_TEXT])
    found = [
        match[0]
        for match in _STATIONS.finditer(text)
        if match["prefix"] or (match["mark"] == "+" and len(match["rest"]) > 1)
    ]
    return " to ".join(found[:2] or _PLAIN_IN_TEXT.findall(text)[:1])


def beside_chainage(text: str) -> str:
    """What follows a station in a cell, such as an offset.

    >>> beside_chainage("11+68.26 82.40R")
    '82.40r'
    """
    text = tidy(text[:_LONGEST_TEXT])
    ends = [match.end() for match in _STATIONS.finditer(text)]
    return text[ends[-1] :].strip(" ,;()@") if ends else ""


def read_chainages(
    values: pd.Series, header: str, settings: Settings, alignment: "Alignment | None" = None, source: str = ""
) -> tuple[np.ndarray, Notation]:
    """Metres for each value (NaN where blank or unreadable), and the notation in which to show them.

    A range gives its middle.
    """
    ends, notation = read_ranges(values, header, settings, alignment, source)
    return ends.mean(axis=1), notation


def read_ranges(
    values: pd.Series, header: str, settings: Settings, alignment: "Alignment | None" = None, source: str = ""
) -> tuple[np.ndarray, Notation]:
    """As `read_chainages`, with a column for each end of a range. They are equal for a single chainage."""
    where = f"{source}, column {header!r}" if source else f"Column {header!r}"
    codes, distinct = pd.factorize(values.to_numpy(), use_na_sentinel=False)
    cells = np.array([_as_cell(value) for value in distinct.tolist()], dtype=object)
    hint = settings.chainage_format if settings.chainage_format != "auto" else _header_hint(header)
    decimal = "" if hint in ("km", "estaca", "mi") else settled_mark(cells, settings.decimal, where)
    written = [_written(cell, decimal) for cell in _dashes_as_plus_signs(cells)]
    if hint == "mi":
        written = [tuple(end._replace(unit=end.unit or "mi") for end in ends) for ends in written]
    unit = alignment.metres_per_unit if alignment else None

    if settings.chainage_format == "auto":
        names = _possible_notations([ends[0] for ends in written if ends], hint, unit)
    else:
        names = [settings.chainage_format]
    ranges = {name: _read_as(notation_named(name, unit), written) for name in names}
    readings = {name: ends.mean(axis=1) for name, ends in ranges.items()}
    if alignment and len(names) > 1:
        names = _on_the_road(readings, alignment)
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
    """1-200 and 2-400 are stations, if the column makes no sense as ranges."""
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


def _written(cell: str | float, decimal: str) -> tuple[_Written, ...]:
    """The chainage in a cell, or both ends of a range; empty if there is none."""
    if isinstance(cell, float):
        return (_Written(cell),) if math.isfinite(cell) else ()
    if decimal != "comma" and len(cell) < 20 and cell.replace(".", "", 1).isdecimal():
        return (_Written(float(cell)),)
    text = _BEFORE_ZERO.sub(r"-0+\1", tidy(cell[:_LONGEST_TEXT]))
    if plain := _PLAIN.fullmatch(text):
        unit = plain["unit"] or _prefix_unit(plain["prefix"])
        sign = -1 if plain["sign"] else 1
        numbers = [to_float(each, "" if unit == "km" else decimal) for each in plain.group("number", "upper") if each]
        return tuple(_Written(number, sign=sign, unit=unit) for number in numbers if not math.isnan(number))
    ends: list[_Written] = []
    for match in _STATIONS.finditer(text):
        rest = match["rest"].replace(",", ".")
        # The dash of "12+350 -12+450" joins a range; it is not a sign.
        sign = -1 if match["sign"] and not (ends and ends[0].sign > 0) else 1
        digits = len(rest.partition(".")[0])
        ends.append(
            _Written(float(rest), int(match["whole"]), sign, match["mark"], digits, _prefix_unit(match["prefix"]))
        )
    if not ends and (inside := chainage_in(text)) and inside != text:
        return _written(inside, decimal)
    return tuple(ends) if len(ends) <= 2 else ()


def _prefix_unit(prefix: str | None) -> str:
    return "km" if prefix and _KM_WORDS.fullmatch(prefix) else "estaca" if prefix in ("est", "estaca") else ""


def _header_hint(header: str) -> str:
    words = tidy(header).replace("_", " ")
    if re.search(r"\b(ft|feet|foot)\b", words):
        return "ft"
    if re.search(r"\b(mi|miles?|mileposts?|mileage|mp|millas?)\b", words):
        return "mi"
    if re.search(r"\b(estacas?|est)\b", words):
        return "estaca"
    in_metres = re.search(r"\b(m|metres?|meters?|metros?)\b", words)
    return ("km+m" if in_metres else "km") if _KM_WORDS.search(words) else "m" if in_metres else ""


def _possible_notations(written: list[_Written], hint: str, metres_per_unit: float | None) -> list[str]:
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


def _read_as(notation: Notation, written: list[tuple[_Written, ...]]) -> np.ndarray:
    metres = np.array([notation._ends(ends) for ends in written], dtype=float).reshape(-1, 2)
    wholes = [ends[0].whole for ends in written if ends and ends[0].mark]
    if wholes and notation.name == "km+m":
        # Among stations, a bare 12.35 could be metres or kilometres.
        bare = np.array([bool(ends) and not ends[0].mark and not ends[0].unit for ends in written])
        first = metres[:, 0]
        metres[bare & (first > 0) & (first >= min(wholes) - 1) & (first < max(wholes) + 2)] = np.nan
    return metres


def _on_the_road(readings: dict[str, np.ndarray], alignment: "Alignment") -> list[str]:
    """The readings that put most values on the alignment. A few strays do not rule one out."""
    reach = np.concatenate([route.chainage_at(np.array([0, route.length])) for route in alignment.routes])
    margin = 0.02 * np.ptp(reach)
    hits = {
        name: np.sum((metres >= reach.min() - margin) & (metres <= reach.max() + margin))
        for name, metres in readings.items()
    }
    return [name for name, hit in hits.items() if hit >= 0.7 * max(hits.values())]
