"""Where on the routes a set of coordinates or chainages falls. Routes are given by position; -1 means any."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cbr_gis.alignment.network import Alignment
from cbr_gis.alignment.route import Route


@dataclass
class Places:
    """A row for each thing placed. Distance is held at the ends, and is NaN where there is no such place."""

    route: np.ndarray
    distance: np.ndarray
    beyond: np.ndarray
    """Metres past the end of the route, or (negative) before its start."""
    offset: np.ndarray

    @classmethod
    def nowhere(cls, route: np.ndarray) -> "Places":
        """Nothing placed yet."""
        return cls(route.copy(), np.full(len(route), np.nan), np.zeros(len(route)), np.full(len(route), np.nan))


def by_route(alignment: Alignment, route: np.ndarray) -> Iterator[tuple[Route, np.ndarray]]:
    """Each route, with the rows that are on it."""
    for position, rows in pd.Series(route).groupby(route).indices.items():
        if position >= 0:
            yield alignment.routes[position], rows


def from_coordinates(alignment: Alignment, route: np.ndarray, xy: np.ndarray) -> Places:
    """The nearest place on each point's own route, or on any route if it has none."""
    places = Places.nowhere(route)
    free = (route < 0) & np.isfinite(xy).all(axis=1)
    places.route[free] = alignment.nearest_route(xy[free])
    for road, rows in by_route(alignment, places.route):
        places.distance[rows], places.offset[rows], places.beyond[rows] = road.measure(xy[rows])
    return places


def from_chainage(
    alignment: Alignment, route: np.ndarray, chainage: np.ndarray, near: np.ndarray
) -> tuple[Places, np.ndarray]:
    """The place with each chainage, and how many there are. Of several, it is the closest to the distance `near`."""
    places, choices = Places.nowhere(route), np.zeros(len(route), int)
    places.route[(route < 0) & np.isfinite(chainage)] = 0 if len(alignment.routes) == 1 else -1
    free = np.flatnonzero((places.route < 0) & np.isfinite(chainage))
    for position, road in enumerate(alignment.routes if len(free) else ()):
        exists = free[np.isfinite(road.distance_at(chainage[free]))]
        places.route[exists] = position
        choices[exists] += 1
    places.route[choices > 1] = -1
    for road, rows in by_route(alignment, places.route):
        distance, choices[rows] = _on_route(road, chainage[rows], near[rows])
        first, last = road.chainage_at([0, road.length])
        beyond = np.where(np.isnan(distance), np.fmin(chainage[rows] - first, 0) + np.fmax(chainage[rows] - last, 0), 0)
        places.distance[rows] = np.where(beyond == 0, distance, road.length * (beyond > 0))
        places.beyond[rows] = beyond
    return places, choices


def prefer_stated(alignment: Alignment, surveyed: Places, stated: Places, xy: np.ndarray, within: float) -> None:
    """On a hairpin or a loop, move a point from the nearest limb to the one beside which its chainage puts it."""
    disputed = (surveyed.route == stated.route) & (np.abs(surveyed.distance - stated.distance) > within)
    for road, rows in by_route(alignment, np.where(disputed, stated.route, -1)):
        foot, right = (alignment.to_plane(road.point_at(stated.distance[rows], side)) @ [1, 1j] for side in (0, 1))
        from_foot = (alignment.to_plane(xy[rows]) @ [1, 1j] - foot) / (right - foot)
        beside = (np.abs(from_foot.imag) <= within) & (np.abs(from_foot.real) <= np.abs(surveyed.offset[rows]) + within)
        moved = rows[beside]
        surveyed.distance[moved], surveyed.offset[moved] = stated.distance[moved], from_foot.real[beside]
        surveyed.beyond[moved] = 0


def _on_route(route: Route, chainage: np.ndarray, near: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    distances = route.stationing.distances_at(chainage)
    miss = np.nan_to_num(np.abs(distances - np.nan_to_num(near)[:, None]), nan=np.inf)
    closest = distances[np.arange(len(chainage)), miss.argmin(axis=1)]
    return closest, np.isfinite(distances).sum(axis=1)
