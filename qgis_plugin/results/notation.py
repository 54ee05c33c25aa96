"""Chainage in the project's own notation, from the engine's description of it."""

from __future__ import annotations

import re
from dataclasses import dataclass

_TYPED = re.compile(r"(?:[a-z.]*\s*)(-?)\s*(?:(\d+)\s*[+/]\s*)?(\d+(?:[.,]\d+)?)\s*(km|m|ft)?", re.IGNORECASE)
_METRES = {"km": 1000.0, "m": 1.0, "ft": 0.3048}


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
        match = _TYPED.fullmatch(text.strip())
        if match is None:
            return None
        sign, stations, rest, unit = match.groups()
        if re.fullmatch(r"\d+,\d{3}", rest) and not stations:
            return None  # 1,250 is 1250 to some and 1.25 to others.
        number = float(rest.replace(",", "."))
        if stations and self.station:
            metres = (int(stations) * self.station + number) * self.metres_per_unit
        elif stations:
            metres = int(stations) * 1000 + number
        elif unit:
            metres = number * _METRES[unit.lower()]
        else:
            metres = number * (self.station if self.name == "estaca" else self.metres_per_unit)
        return -metres if sign else metres
