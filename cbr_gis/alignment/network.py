"""The routes of a job, in one CRS, and where coordinates or chainages fall on them."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum, auto
from functools import cache, cached_property, lru_cache

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from numpy.typing import ArrayLike
from pyproj import CRS

from cbr_gis.alignment.plane import Plane
from cbr_gis.alignment.route import Route, SegmentIndex, on_the_map
from cbr_gis.errors import InputError
from cbr_gis.messages import listing


def route_label(value: object) -> str:
    """A route's name as text, whether a spreadsheet held it as text or as a number.

    >>> route_label(10000.0), route_label(" A9 "), route_label(float("nan"))
    ('10000', 'A9', '')
    """
    text = str(value).strip()
    return "" if text in ("nan", "None", "<NA>") else re.sub(r"^(\d+)\.0$", r"\1", text)


@lru_cache(maxsize=16_384)
def route_key(value: object) -> str:
    """What is left of a name when case, spacing, punctuation and leading zeros are ignored.

    A final sign or prime is kept, as it tells one carriageway or variant from another.

    >>> route_key("NH-053") == route_key("nh 53"), route_key("R1-1") == route_key("R11")
    (True, False)
    """
    words = re.findall(r"\d+|[^\W\d_]+|[-+'′]$", route_label(value).casefold())
    return " ".join(word.lstrip("0") or "0" for word in words)


class Origin(StrEnum):
    """Where the lines of an alignment came from."""

    drawn = auto()
    """A file or a layer."""
    pits = auto()
    """The pits' coordinates, joined in order of chainage. It is not the design line."""
    chainage = auto()
    """Chainage alone. Each route is a straight line with no CRS, whose position and direction mean nothing."""


@dataclass(frozen=True, eq=False)
class Alignment:
    """The routes of a job, as `cbr_gis.read_alignment` returns them."""

    routes: tuple[Route, ...]
    plane: Plane
    metres_per_unit: float = 1.0
    """Of the stations in a design file."""
    notes: tuple[str, ...] = ()
    left_out: tuple[str, ...] = ()
    """Routes of the file that the job does not use."""
    unreadable: tuple[str, ...] = ()
    """Those of them that could not be read."""
    origin: Origin = Origin.drawn

    @property
    def crs(self) -> CRS | None:
        """The CRS of every coordinate that goes in or comes out. None on a local grid."""
        return self.plane.crs

    def to_plane(self, xy: ArrayLike) -> np.ndarray:
        """Coordinates in metres, for drawing."""
        return self.plane.forward(xy)

    def find(self, name: object) -> int | None:
        """The position in `routes` of the route with this name, however it is spelt."""
        return self._positions.get(route_label(name), self._positions.get(route_key(name)))

    def positions(self, names: Iterable[object]) -> np.ndarray:
        """As `find`, for many names; -1 where there is no such route."""
        find = cache(self.find)
        return np.array([-1 if (found := find(route_label(name))) is None else found for name in names], int)

    def is_left_out(self, name: object) -> bool:
        """Whether the file has this route, but the job does not use it."""
        return self.find(name) is None and route_key(name) in self._left_out_keys

    def route(self, name: object) -> Route:
        """The route with this name."""
        position = self.find(name)
        if position is None:
            names = listing([route.name for route in self.routes])
            raise InputError(f"The alignment has no route {route_label(name)!r}. Use one of {names}.")
        return self.routes[position]

    def nearest_route(self, xy: ArrayLike) -> np.ndarray:
        """The position in `routes` of the route nearest to each point."""
        points = self.to_plane(xy)
        nearest, known = np.zeros(len(points), int), on_the_map(points)
        if len(self.routes) > 1 and known.any():
            nearest[known] = self._index.nearest(points[known])[0]
        return nearest

    def is_near(self, xy: ArrayLike, reach: float) -> np.ndarray:
        """Whether each point is within `reach` metres of any route."""
        points = self.to_plane(xy)
        return self._index.within(np.where(on_the_map(points)[:, None], points, 1e13), reach)

    def layer(self) -> gpd.GeoDataFrame:
        """A line for each route."""
        columns = {
            "route": [route.name for route in self.routes],
            "chainage_from": [float(route.chainage_at(0)) for route in self.routes],
            "chainage_to": [float(route.chainage_at(route.length)) for route in self.routes],
            "length": [route.length for route in self.routes],
        }
        return gpd.GeoDataFrame(columns, geometry=[shapely.LineString(route.xy) for route in self.routes], crs=self.crs)

    @cached_property
    def _positions(self) -> dict[str, int]:
        """By exact name, and by any loose spelling that only one route answers to."""
        loose: dict[str, list[int]] = {}
        for position, route in enumerate(self.routes):
            loose.setdefault(route_key(route.name), []).append(position)
        unique = {key: found[0] for key, found in loose.items() if key and len(found) == 1}
        return unique | {route.name: position for position, route in enumerate(self.routes)}

    @cached_property
    def _left_out_keys(self) -> set[str]:
        return {route_key(name) for name in self.left_out} - {""}

    @cached_property
    def _index(self) -> SegmentIndex:
        return SegmentIndex([route.points for route in self.routes])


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
