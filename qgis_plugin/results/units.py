"""The units in which a job's quantities are shown, as the engine chose them."""

from __future__ import annotations

import json
import math
from dataclasses import dataclass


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
