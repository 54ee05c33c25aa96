"""The units in which a job's quantities are shown. They follow its chainage: feet go with stations in feet."""

import math
from dataclasses import dataclass
from typing import Any

from cbr_gis.chainage.notation import FOOT, Notation


@dataclass(frozen=True)
class Unit:
    """A unit to show a quantity in. `size` is one of it in the unit that the result holds."""

    symbol: str
    size: float = 1.0
    pattern: str = ",.0f"
    """The format of a number in this unit."""

    def convert(self, value: Any) -> Any:
        """A number or an array, from the result's unit to this one."""
        return value / self.size

    def number(self, value: float) -> str:
        """A quantity as text, without the symbol."""
        return format(value / self.size, self.pattern)

    def text(self, value: float) -> str:
        """A quantity as text, with the symbol."""
        return f"{self.number(value)} {self.symbol}"


@dataclass(frozen=True)
class Units:
    """A unit for each quantity. The result holds metres, but for thickness (mm), volume (m³) and modulus (MPa)."""

    length: Unit
    road: Unit
    """For lengths of road in a sentence, and for leads."""
    depth: Unit
    thickness: Unit
    volume: Unit
    modulus: Unit


METRIC = Units(Unit("m"), Unit("km", 1000, ",.2f"), Unit("m", 1, ".2f"), Unit("mm"), Unit("m³"), Unit("MPa"))


def job_units(notation: Notation) -> Units:
    """The units that go with a notation of chainage, which also says which foot is meant.

    >>> from cbr_gis.chainage import notation_named
    >>> job_units(notation_named("km+m")).road.text(2340), job_units(notation_named("us-station")).volume.text(100)
    ('2.34 km', '131 yd³')
    """
    foot = notation.metres_per_unit
    if not math.isclose(foot, FOOT, rel_tol=1e-4):
        return METRIC
    return Units(
        length=Unit("ft", foot),
        road=Unit("mi", 5280 * foot, ",.2f"),
        depth=Unit("ft", foot, ".1f"),
        thickness=Unit("in", 25.4, ".1f"),
        volume=Unit("yd³", (3 * foot) ** 3),
        modulus=Unit("psi", 0.006894757),
    )
