"""All routes laid end to end on one line, so far apart that none informs the next."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cbr_gis.alignment import Route

APART = 1e7


@dataclass(frozen=True)
class Line:
    """A *place* is a distance along this line."""

    starts: dict[str, float]

    @classmethod
    def of(cls, routes: Sequence[Route]) -> "Line":
        """Lay out the routes in their order."""
        starts = np.cumsum([0.0] + [np.ceil(route.length) + APART for route in routes[:-1]])
        return cls({route.name: float(start) for route, start in zip(routes, starts, strict=True)})

    def places(self, table: pd.DataFrame) -> np.ndarray:
        """The place of each row of a table with `route` and `distance`; NaN where it has none."""
        return table["route"].map(self.starts).to_numpy(float) + table["distance"].to_numpy(float)


def nearest_gap(places: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The distance from each place to the nearest of `others`, which are sorted.

    >>> nearest_gap(np.array([0.0, 40.0]), np.array([10.0, 45.0])).tolist()
    [10.0, 5.0]
    """
    padded = np.r_[-np.inf, others, np.inf]
    after = np.searchsorted(others, places)
    return np.minimum(places - padded[after], padded[after + 1] - places)


def usual_spacing(places: np.ndarray) -> float:
    """The median distance between neighbouring pits, counting those within a few metres as one."""
    gaps = np.diff(np.unique(places))
    gaps = gaps[(gaps > 5) & (gaps < APART)]
    return float(np.median(gaps)) if len(gaps) else 100.0
