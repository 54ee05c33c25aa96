"""Which length of which route goes on each strip plan sheet."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cbr_gis.alignment import Alignment, Route
from cbr_gis.chainage import Notation, round_interval
from cbr_gis.chainage.units import METRIC, Units, job_units
from cbr_gis.errors import InputError
from cbr_gis.export.pdf.page import Box
from cbr_gis.settings import Settings

MOST_SHEETS = 5000
ROAD_LEFT, ROAD_RIGHT = 42.0, 362.0
"""320 mm, so that 4 km is drawn at 1:12,500."""
SLACK = 1e-3
"""Metres within which two distances are the same place."""
_SCALES = (1, 1.25, 1.5, 2, 2.5, 3, 4, 5, 7.5, 10)
_FEET_TO_AN_INCH = (1, 2, 3, 4, 5, 6, 10)
_LABELS = 14  # of chainage across a sheet, at least


@dataclass(frozen=True, eq=False)
class Extent:
    """A sheet's length of road: from distance `start` to `end` of a route, at 1:`scale`."""

    route: Route
    start: float
    end: float
    scale: float
    marks: np.ndarray
    """The distances of its chainage marks."""
    left: float = ROAD_LEFT

    @classmethod
    def across(cls, route: Route, start: float, end: float, box: Box, notation: Notation, marks: int) -> "Extent":
        """A length that fills a box at whatever scale, with at least this many chainage marks."""
        span = max(end - start, 1.0)
        distances = route.marks(round_interval(max(span / marks, 1.0), notation))[0]
        return cls(route, start, end, 1000 * span / box.width, _between(distances, start, end), box.left)

    def x(self, distance: ArrayLike) -> np.ndarray:
        """Where distances fall across the sheet. Those beyond it are held at its ends."""
        return self.left + (np.minimum(np.maximum(distance, self.start), self.end) - self.start) * (1000 / self.scale)

    @property
    def right(self) -> float:
        """Where the road ends on the sheet."""
        return self.left + (self.end - self.start) * 1000 / self.scale

    def cells(self, band: Box, rows: Any) -> list[tuple[Box, Any]]:
        """Each row of lengths, with its part of a band."""
        ends = (self.x(rows[end]).tolist() for end in ("distance_from", "distance_to"))
        return [(band._replace(left=left, right=right), row) for left, right, row in zip(*ends, rows, strict=True)]

    def labels(self, notation: Notation) -> list[tuple[float, str]]:
        """Where each chainage mark is across the sheet, and its text."""
        texts = map(notation.format, self.route.chainage_at(self.marks).tolist())
        return list(zip(self.x(self.marks).tolist(), texts, strict=True))

    def holds(self, distance: ArrayLike) -> np.ndarray:
        """Which distances are on the sheet, counting both its ends."""
        return (np.asarray(distance) >= self.start - SLACK) & (np.asarray(distance) <= self.end + SLACK)

    def chainages(self, notation: Notation) -> tuple[str, str]:
        """The chainage at each end of the sheet."""
        first, last = self.route.chainage_at([self.start])[0], self.route.chainage_at([self.end], side="back")[0]
        return notation.format(first), notation.format(last)


def check(alignment: Alignment, settings: Settings) -> None:
    """Refuse more sheets than anyone could use, before any work is done."""
    sheets = sum(math.ceil(route.length / (1000 * settings.sheet_km)) for route in alignment.routes)
    if sheets > MOST_SHEETS:
        remedy = "Choose routes with --route" if len(alignment.routes) > MOST_SHEETS / 2 else "Raise --sheet-km"
        raise InputError(
            f"The strip plan would have {sheets:,} sheets of up to {settings.sheet_km:g} km, and the most is "
            f"{MOST_SHEETS:,}. {remedy}, or leave it out with --only."
        )


def extents(route: Route, settings: Settings, notation: Notation) -> list[Extent]:
    """The sheets of a route. They join at chainage marks, and a short route is drawn larger to fill its one sheet."""
    metres_per_scale = (ROAD_RIGHT - ROAD_LEFT) / 1000
    units, span = job_units(notation), min(1000 * settings.sheet_km, route.length)
    # In feet, a sheet may hold a little less than was asked: 4 km is then 1 in = 1,000 ft, and not 2,000.
    leeway = 0.95 if span < route.length and units is not METRIC else 1
    scale = round_scale(leeway * span / metres_per_scale, units)
    span = min(1000 * settings.sheet_km, scale * metres_per_scale)
    marks = route.marks(round_interval(max(span / _LABELS, 1.0), notation))[0]
    joins = [0.0]
    while route.length - joins[-1] > span + SLACK:
        # The last sheet is given enough road to be worth reading.
        furthest = min(joins[-1] + span, route.length - span / 8)
        near = _between(marks, furthest - span / 4, furthest)
        joins.append(float(near[-1]) if len(near) else furthest)
    limits = pairwise([*joins, route.length])
    return [Extent(route, start, end, scale, _between(marks, start, end)) for start, end in limits]


def _between(rising: np.ndarray, start: float, end: float) -> np.ndarray:
    return rising[rising.searchsorted(start - SLACK) : rising.searchsorted(end + SLACK)]


def round_scale(scale: float, units: Units) -> float:
    """The first scale on a scale rule that is no larger than 1:`scale`.

    >>> round_scale(4688, METRIC)
    5000.0
    """
    size, factors = (1, _SCALES) if units is METRIC else (12, _FEET_TO_AN_INCH)
    decade = size * 10.0 ** math.floor(math.log10(max(scale / size, 1)))
    return next(factor * decade for factor in factors if factor * decade >= scale * (1 - 1e-9))


def scale_text(scale: float, units: Units) -> str:
    """A scale as the job's drawings state it."""
    return f"1:{scale:,.10g}" if units is METRIC else f"1 in = {scale / 12:,.0f} ft"


def round_step(least: float) -> float:
    """The first of 1, 2, 5, 10, 20 and so on that is at least `least`.

    >>> round_step(0.3), round_step(20)
    (0.5, 20.0)
    """
    decade = 10.0 ** math.floor(math.log10(least))
    return next(factor * decade for factor in (1, 2, 5, 10) if factor * decade >= least * (1 - 1e-9))


def runs(values: np.ndarray) -> list[tuple[int, int]]:
    """The first index of each run of equal values, and the index after its last.

    >>> runs(np.array(["cut", "cut", "fill"]))
    [(0, 2), (2, 3)]
    """
    return list(pairwise([0, *((values[1:] != values[:-1]).nonzero()[0] + 1).tolist(), len(values)]))
