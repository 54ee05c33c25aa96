"""Borrow areas: which one serves each length of road."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from cbr_gis.alignment import Route

_ELSEWHERE = 1e8  # metres: ranks an area with no place on the route after every area that has one


class BorrowAreas:
    """A job's borrow areas, as seen from one route."""

    def __init__(self, areas: pd.DataFrame, route: Route) -> None:
        self._name = np.append(areas["name"].to_numpy(object), "")
        self._cbr, self._lead, chainage, distance = areas[["cbr", "lead", "chainage", "distance"]].to_numpy(float).T
        # An area beyond an end of the route has a chainage but no distance.
        first, last = route.chainage_at([0, route.length])
        beyond = np.select(
            [chainage < first, chainage > last], [chainage - first, route.length + chainage - last], np.nan
        )
        on_route = areas["route"].isin(["", route.name]).to_numpy()
        self._distance = np.where(on_route, np.where(np.isnan(distance), beyond, distance), np.nan)

    def nearest(self, places: np.ndarray, lowest_cbr: ArrayLike) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each place, the name, CBR and haul of the area with the shortest haul that reaches `lowest_cbr`.

        The haul is the area's own lead plus the distance along the road. With no such area they are "" and NaN.
        """
        along, lead = np.abs(places[:, None] - self._distance), np.nan_to_num(self._lead)
        suitable = self._cbr >= np.reshape(lowest_cbr, (-1, 1))
        # Equal hauls go to the weaker material, whatever the order of the rows.
        rank = np.where(suitable, np.nan_to_num(along, nan=_ELSEWHERE) + lead + 1e-4 * self._cbr, np.inf)
        best = np.column_stack([rank, np.full(len(places), 2 * _ELSEWHERE)]).argmin(axis=1)
        haul = np.column_stack([along + lead, np.full(len(places), np.nan)])[np.arange(len(places)), best]
        return self._name[best], np.append(self._cbr, np.nan)[best], haul
