"""Chainage and quantities in the job's own notation and units, from the engine's description of them.

The plugin cannot import the engine's reader of chainage. Both are tested from tests/chainage_cases.csv.
"""

from __future__ import annotations

import json
import math
import re
from dataclasses import dataclass

_TYPED = re.compile(
    r"(?P<prefix>km|[a-z]?k|p\.?k|pr|ch(?:ainage)?|sta(?:tion)?|est(?:aca)?|prog|sv|)[.:]?\s*(?P<sign>-?)\s*"
    r"(?:(?P<stations>\d+)\s*[+/]\s*)?(?P<rest>\d+(?:[.,]\d+)?)\s*(?P<unit>km|m|ft|)"
)
_FOOT = 0.3048


@dataclass(frozen=True)
class Notation:
    """`station` is the units in a station, or 0 for plain numbers. `digits` follow the separator."""

    name: str
    metres_per_unit: float
    station: float
    digits: int
    separator: str

    def format(self, metres: float) -> str:
        """The chainage to the nearest metre or foot."""
        units = metres / self.metres_per_unit
        if not self.station:
            decimals = 3 if self.name == "km" else 0
            return f"{round(units, decimals) or 0:.{decimals}f}"  # Never -0.
        stations, rest = divmod(round(abs(units)), int(self.station))
        return f"{'-' if round(units) < 0 else ''}{stations}{self.separator}{rest:0{self.digits}d}"

    def parse(self, text: str) -> float | None:
        """Metres from what the user typed, or None. A plain number is in the notation's unit unless it has its own."""
        match = _TYPED.fullmatch(text.strip().lower())
        if match is None or (re.fullmatch(r"\d+,\d{3}", match["rest"]) and not match["stations"]):
            return None  # 1,250 is 1250 to some and 1.25 to others.
        sign, number = -1 if match["sign"] else 1, float(match["rest"].replace(",", "."))
        in_feet = self.name in ("ft", "us-station")
        if match["stations"]:
            # Where the job has plain numbers, a station is 100 feet or a kilometre.
            station = self.station or (100 if in_feet else 1000)
            unit = self.metres_per_unit if in_feet else 1.0
            return sign * (int(match["stations"]) * station + number) * unit if number <= station else None
        own = self.station if self.name == "estaca" else self.metres_per_unit
        units = {"km": 1000.0, "m": 1.0, "ft": self.metres_per_unit if in_feet else _FOOT}
        in_km = "k" in match["prefix"] or match["prefix"] == "pr"
        return sign * number * units.get(match["unit"] or "km" * in_km, own)


@dataclass(frozen=True)
class Unit:
    """`size` is one of it in the unit that the result holds, and `pattern` formats a number."""

    symbol: str
    size: float = 1.0
    pattern: str = ",.0f"

    def number(self, value: float) -> str:
        """A quantity as text, without the symbol."""
        return format(value / self.size, self.pattern)

    def text(self, value: float) -> str:
        """A quantity as text, with the symbol."""
        return f"{self.number(value)} {self.symbol}".rstrip()


def read_units(described: str | None) -> dict[str, Unit]:
    """A unit for each quantity, by its name. Format 1 describes none, and was shown in metres."""
    if described is None:
        return {"length": Unit("m"), "depth": Unit("m", 1, ".2f"), "thickness": Unit("mm"), "volume": Unit("m³")}
    return {quantity: Unit(**unit) for quantity, unit in json.loads(described).items()}


def round_step(least: float) -> float:
    """The least of … 0.5, 1, 2, 5, 10 … that is no less than this."""
    power = 10.0 ** math.floor(math.log10(least))
    return next(digit * power for digit in (1, 2, 5, 10) if digit * power >= least)
