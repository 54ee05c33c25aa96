"""Chainage: how the job writes it, and where each chainage lies on a route's profile.

The plugin cannot import the engine's reader of chainage. Both are tested from tests/chainage_cases.csv.
"""

from __future__ import annotations

import math
import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

_TYPED = re.compile(
    r"(?P<prefix>km|[a-z]?k|p\.?k|pr|ch(?:ainage)?|sta(?:tion)?|est(?:aca)?|prog|sv|)[.:]?\s*(?P<sign>-?)\s*"
    r"(?:(?P<stations>\d+)\s*[+/]\s*)?(?P<rest>\d+(?:[.,]\d+)?)\s*(?P<unit>km|m|ft|)"
)
_FOOT = 0.3048
COLUMNS = (
    "fid", "distance_from", "distance_to", "chainage_from", "chainage_to",
    "cbr_p05", "cbr_p10", "cbr_p50", "cbr_p95", "prob_low", "evidence", "earthworks",
)  # fmt: skip
_JUMP = 0.001  # metres of chainage between two steps that make an equation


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


def round_step(least: float) -> float:
    """The least of … 0.5, 1, 2, 5, 10 … that is no less than this."""
    power = 10.0 ** math.floor(math.log10(least))
    return next(digit * power for digit in (1, 2, 5, 10) if digit * power >= least)


class Profile:
    """Steps in order of distance, which is metres from the start. Chainage may jump or repeat at an equation."""

    def __init__(self, route: str, rows: Sequence[Sequence[Any]]) -> None:
        self.route = route
        self.columns: dict[str, Sequence[Any]] = dict(zip(COLUMNS, zip(*rows)))
        self.length: float = self.columns["distance_to"][-1]
        starts, ends = self.columns["chainage_from"], self.columns["chainage_to"]
        jumps = [step for step in range(1, len(rows)) if abs(starts[step] - ends[step - 1]) > _JUMP]
        self._unbroken = list(zip([0, *jumps], [*jumps, len(rows)]))

    def step_at(self, distance: float) -> int:
        """The index of the step that holds a distance."""
        return max(bisect_right(self.columns["distance_from"], distance) - 1, 0)

    def step(self, index: int) -> dict[str, Any]:
        """Every column of one step."""
        return {name: column[index] for name, column in self.columns.items()}

    def chainage_at(self, distance: float) -> float:
        """The chainage of a place."""
        return self._convert(distance, self.step_at(distance), "distance", "chainage")

    def distances_at(self, chainage: float) -> list[float]:
        """Where a chainage is: nowhere in the gap of an equation, and twice in an overlap."""
        starts, ends = self.columns["chainage_from"], self.columns["chainage_to"]
        return [
            self._convert(chainage, max(bisect_right(starts, chainage, first, stop) - 1, first), "chainage", "distance")
            for first, stop in self._unbroken
            if starts[first] - _JUMP <= chainage <= ends[stop - 1] + _JUMP
        ]

    def distances_shown_as(self, chainage: float, notation: Notation) -> list[float]:
        """As `distances_at`. The ends are shown rounded, and what is shown must be found."""
        ends = {notation.format(self.chainage_at(distance)): [distance] for distance in (0.0, self.length)}
        return self.distances_at(chainage) or ends.get(notation.format(chainage), [])

    def why_absent(self, chainage: float, notation: Notation) -> str:
        """A sentence on a chainage that is not on the route."""
        start, end = self.chainage_at(0), self.chainage_at(self.length)
        cause = f"it runs from {notation.format(start)} to {notation.format(end)}"
        cause = "a station equation skips it" if start < chainage < end else cause
        return f"{self.route} has no chainage {notation.format(chainage)}: {cause}."

    def marks(self, interval: float, start: float, end: float) -> list[tuple[float, float]]:
        """Distance and chainage of each round chainage between two distances."""
        starts, ends = self.columns["chainage_from"], self.columns["chainage_to"]
        marks: set[tuple[float, float]] = set()
        for first, stop in self._unbroken:
            first, last = max(first, self.step_at(start)), min(stop - 1, self.step_at(end))
            if first <= last:
                for chainage in range(int(starts[first] // interval), int(ends[last] // interval) + 1):
                    marks.update((distance, chainage * interval) for distance in self.distances_at(chainage * interval))
        return sorted(mark for mark in marks if start <= mark[0] <= end)

    def lengths(self, column: str, value: str) -> list[dict[str, float]]:
        """The lengths over which a column has a value."""
        steps = zip(self.columns[column], self.columns["distance_from"], self.columns["distance_to"])
        runs = (list(run) for each, run in groupby(steps, key=lambda step: step[0]) if each == value)
        return [{"distance_from": run[0][1], "distance_to": run[-1][2]} for run in runs]

    def _convert(self, value: float, step: int, given: str, wanted: str) -> float:
        low, high = (self.columns[f"{given}_{end}"][step] for end in ("from", "to"))
        start, end = (self.columns[f"{wanted}_{end}"][step] for end in ("from", "to"))
        return start + (end - start) * (value - low) / (high - low)
