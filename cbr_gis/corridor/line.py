"""All routes laid end to end on one line, so far apart that none informs the next."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cbr_gis.alignment import Alignment, Origin

APART = 1e7
NOWHERE = -APART / 2
"""A position far from any pit."""


@dataclass(frozen=True)
class Line:
    """A *position* on this line is `origin + sense × distance`, with an origin and a sense (±1) for each route."""

    origin: dict[str, float]
    sense: dict[str, float]

    @classmethod
    def of(cls, road: Alignment, samples: pd.DataFrame) -> "Line":
        """Lay each route with its better sampled half first, so that the direction of chainage changes no result."""
        middles = samples.groupby("route")["distance"].mean()
        origin, sense, start = {}, {}, 0.0
        for route in road.routes:
            imbalance = round(float(np.nan_to_num(middles.get(route.name, np.nan) - route.length / 2)), 1)
            first, last = route.point_at([0, route.length]).tolist()
            backwards = imbalance > 0 if imbalance else first > last and road.origin is Origin.drawn
            origin[route.name], sense[route.name] = (start + route.length, -1.0) if backwards else (start, 1.0)
            start += np.ceil(route.length) + APART
        return cls(origin, sense)

    def at(self, route: str, distance: np.ndarray) -> np.ndarray:
        """The positions of distances along one route."""
        return self.origin[route] + self.sense[route] * distance

    def positions(self, table: pd.DataFrame) -> np.ndarray:
        """The position of each row of a table with `route` and `distance`; NaN where it has none."""
        origin, sense = (table["route"].map(each).to_numpy(float) for each in (self.origin, self.sense))
        return origin + sense * table["distance"].to_numpy(float)


def distance_to_nearest(positions: np.ndarray, others: np.ndarray, extra: np.ndarray | float = 0.0) -> np.ndarray:
    """The least distance from each position to one of `others`, which are sorted and each `extra` further away.

    >>> distance_to_nearest(np.array([0.0, 40.0]), np.array([10.0, 45.0]), np.array([0, 100])).tolist()
    [10.0, 30.0]
    """
    behind = np.r_[np.inf, np.minimum.accumulate(extra - others)]
    ahead = np.r_[np.minimum.accumulate((extra + others)[::-1])[::-1], np.inf]
    after = np.searchsorted(others, positions)
    return np.minimum(positions + behind[after], ahead[after] - positions)


def usual_spacing(positions: np.ndarray) -> float:
    """The median distance between neighbouring pits, counting those within a few metres as one."""
    gaps = np.diff(np.unique(positions))
    gaps = gaps[(gaps > 5.5) & (gaps < APART)]
    return round(float(np.median(gaps)), 1) if len(gaps) else 100.0
