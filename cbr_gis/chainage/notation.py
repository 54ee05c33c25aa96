"""The notations of chainage, and how each is turned into metres and back."""

import math
from dataclasses import asdict, dataclass, replace
from typing import Any

from cbr_gis.chainage.written import Written, read_written
from cbr_gis.errors import InputError
from cbr_gis.io.numerals import cell_text

FOOT = 0.3048
_MILE = 1609.344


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
            units = {"km": 1000, "m": 1, "mi": _MILE, "ft": FOOT if own in (1, 1000) else own}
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
