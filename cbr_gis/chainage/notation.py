"""The notations of chainage: finding one in a cell, and turning it into metres and back."""

import math
import re
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple

from cbr_gis.errors import InputError
from cbr_gis.io.numerals import NUMBER, cell_text, tidy, to_float

_RUN_ON = r"(?!m\b|ft\b|to\b)(?:[.,]?[^\s.,;)/-]+| \d+)"
_PREFIX = r"(?:(?<![a-z])(?P<prefix>km|[a-z]?k|p\.? ?k|pr|ch(?:ainage)?|sta(?:tion)?|est(?:aca)?|prog|sv)[.:]? ?)"
_STATION = r"(?P<sign>(?<!\w)-)?(?<![\d.,/+])(?P<whole>\d{1,6}) ?(?P<mark>[+/]) ?(?P<rest>\d{1,3}(?:[.,]\d+)?)(?![\d+])"
# A letter against the digits may be a mistyped one of them, as in I2+350 or 1+45O.
_STATIONS = re.compile(rf"(?:{_PREFIX}|(?<!\b[oil])(?<!\d[a-z])){_STATION}(?!/\d)(?=(?P<run_on>{_RUN_ON})?)")
_SIDE = r"(?:[ ,(]+(?:[lr](?:hs|t)?|left|right|c/?l|bhs|b/s|l[de]|m[di])\b\)?)?"
_PLAIN = re.compile(
    rf"{_PREFIX}?(?P<sign>-)?\+?(?P<number>{NUMBER})(?: ?(?:-|to|a|à) ?(?P<upper>{NUMBER}))? ?(?P<unit>km|m|ft)?{_SIDE}"
)
_PLAIN_IN_TEXT = re.compile(r"\b(?:km|pk|ch|chainage)[.:]? ?\d+(?:[.,]\d+)*(?![\w+/]|[.,]\w)")
_BEFORE_ZERO = re.compile(r"^0 ?- ?(0\d\d(?:[.,]\d+)?)$")
KM_WORDS = re.compile(r"\b(km|kms|[a-z]?k|p\.? ?k|pr|kilomet\w+|quilomet\w+)\b")
_LONGEST_TEXT = 300
FOOT = 0.3048
MILE = 1609.344


class Written(NamedTuple):
    """One chainage before its notation is known. A plain number has no `mark`, and is all in `rest`.

    `run_on` says that other characters follow the last digit, so that one may have been meant for a digit.
    """

    rest: float
    whole: int = 0
    sign: int = 1
    mark: str = ""
    digits: int = 0
    unit: str = ""
    run_on: bool = False


def read_written(cell: str | float, decimal: str) -> tuple[Written, ...]:
    """The chainage in a cell, or both ends of a range; empty if there is none."""
    if isinstance(cell, float):
        return (Written(cell),) if math.isfinite(cell) else ()
    if decimal != "comma" and len(cell) < 20 and cell.replace(".", "", 1).isdecimal():
        return (Written(float(cell)),)
    text = _BEFORE_ZERO.sub(r"-0+\1", tidy(cell[:_LONGEST_TEXT]))
    if plain := _PLAIN.fullmatch(text):
        unit = plain["unit"] or _prefix_unit(plain["prefix"])
        sign = -1 if plain["sign"] else 1
        numbers = [to_float(each, "" if unit == "km" else decimal) for each in plain.group("number", "upper") if each]
        return tuple(Written(number, sign=sign, unit=unit) for number in numbers if not math.isnan(number))
    ends: list[Written] = []
    for match in _STATIONS.finditer(text):
        rest = match["rest"].replace(",", ".")
        # The dash of "12+350 -12+450" joins a range; it is not a sign.
        sign = -1 if match["sign"] and not (ends and ends[0].sign > 0) else 1
        digits, unit = len(rest.partition(".")[0]), _prefix_unit(match["prefix"])
        ends.append(Written(float(rest), int(match["whole"]), sign, match["mark"], digits, unit, bool(match["run_on"])))
    if not ends and (inside := chainage_in(text)) and inside != text:
        return read_written(inside, decimal)
    return tuple(ends) if len(ends) <= 2 else ()


def _prefix_unit(prefix: str | None) -> str:
    return "km" if prefix and KM_WORDS.fullmatch(prefix) else "estaca" if prefix in ("est", "estaca") else ""


def chainage_in(text: str) -> str:
    """The chainage inside a free-text reference, or "".

    >>> chainage_in("Pit 4, Km 0+115 RHS"), chainage_in("1431/S/21")
    ('km 0+115', '')
    """
    text = tidy(text[:_LONGEST_TEXT])
    found = [
        match[0] + (match["run_on"] or "")
        for match in _STATIONS.finditer(text)
        if match["prefix"] or (match["mark"] == "+" and len(match["rest"]) > 1)
    ]
    return " to ".join(found[:2] or _PLAIN_IN_TEXT.findall(text)[:1])


def beside_chainage(text: str) -> str:
    """What follows the chainage in a cell, such as an offset.

    >>> beside_chainage("11+68.26 82.40R")
    '82.40r'
    """
    text = tidy(text[:_LONGEST_TEXT])
    ends = [match.end() for match in _STATIONS.finditer(text)]
    if not ends and (plain := _PLAIN.fullmatch(text)):
        ends = [max(plain.end(name) for name in ("number", "upper", "unit"))]
    return text[ends[-1] :].strip(" ,;()@") if ends else ""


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
        ends = read_written(cell_text(text), "" if self.name in ("km", "estaca") else "point")
        metres = sum(self.both_ends(ends)) / 2
        if math.isnan(metres):
            raise InputError(f"{text!r} is not a chainage. Write it like {self.format(12350)}.")
        return metres

    def describe(self) -> dict[str, Any]:
        """Plain data from which a page or the plugin can format and parse."""
        return asdict(self)

    def both_ends(self, ends: tuple[Written, ...]) -> tuple[float, float]:
        """Metres at both ends of a range, or the one chainage twice."""
        first = self._end_metres(ends[0]) if ends else math.nan
        return first, self._end_metres(ends[1]) if len(ends) > 1 else first

    def _end_metres(self, end: Written) -> float:
        if not end.mark:
            own = self.station if self.name == "estaca" else self.metres_per_unit
            units = {"km": 1000, "m": 1, "mi": MILE, "ft": FOOT if own in (1, 1000) else own}
            return end.sign * end.rest * units.get(end.unit, own)
        if not self.station:
            stations = notation_named("us-station", self.metres_per_unit) if self.name == "ft" else KM_PLUS_M
            return stations._end_metres(end)
        if end.rest > self.station or (end.run_on and end.digits < self.digits):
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


def round_interval(metres: float, notation: Notation) -> float:
    """The longest interval up to `metres` that is 1, 2 or 5 times a power of ten in the notation's unit.

    >>> round_interval(480, KM_PLUS_M)
    200.0
    """
    unit = notation.metres_per_unit
    decade = unit * 10.0 ** math.floor(math.log10(metres / unit) + 1e-9)
    return float(max(factor * decade for factor in (1, 2, 5) if factor * decade <= metres * (1 + 1e-6)))
