"""Where each row of a table lies on the road, from its coordinates or its chainage, or why it has no place."""

from enum import IntEnum, auto

import numpy as np
import pandas as pd
from pyproj import CRS

from cbr_gis.alignment import Alignment
from cbr_gis.alignment.network import by_route, from_chainage, from_coordinates, prefer_stated, route_key
from cbr_gis.alignment.plane import transform
from cbr_gis.alignment.reading import LONGEST_JOB
from cbr_gis.samples.schema import Status, typed

END_REACH = 10.0  # metres beyond an end that still count as that end
WEAK_END_REACH = 50.0  # the same for weak ground, which is unlikely to stop where the line does
AGREEMENT = 20.0  # metres within which a stated chainage and coordinates are the same place
MISTYPED = 2000.0  # metres beyond the largest offset at which coordinates are no longer believed


class Outcome(IntEnum):
    """What became of a row. The first three have a place on the road."""

    SURVEYED = auto()
    PEGGED = auto()
    IN_EACH_PLACE = auto()
    """Weak, and at a chainage that a station equation repeats. Doubt must not make either place look sound."""
    NOT_WANTED = auto()
    ROUTE_LEFT_OUT = auto()
    NO_LOCATION = auto()
    NO_SUCH_ROUTE = auto()
    FAR = auto()
    PAST_THE_END = auto()
    WIDE_OFFSET = auto()
    ON_SEVERAL_ROUTES = auto()
    IN_OVERLAP = auto()
    NO_SUCH_CHAINAGE = auto()


class Placement:
    """Where each row lies by its coordinates (`surveyed`) and by its chainage (`stated`), and which was believed.

    Coordinates decide, unless they are so far off that they must be mistyped. Every array has an entry for each row.
    The table's coordinates are in `crs`, a column that it lacks is blank, and `weak` marks its weak ground.
    """

    def __init__(
        self, table: pd.DataFrame, crs: CRS | None, alignment: Alignment, max_offset: float, weak: np.ndarray
    ) -> None:
        self.crs, self.alignment, self.max_offset = crs, alignment, max_offset
        given = typed(table, ["route", "chainage", "offset", "back_station", "ahead_station", "x", "y", "status"])
        self.name, self.chainage, self.offset, back, ahead = (given[name].to_numpy() for name in given.columns[:5])
        self.route, self.unknown_route, self.left_out = _match_routes(self.name, alignment)
        self.typed_xy = given[["x", "y"]].to_numpy()
        self.has_xy = np.isfinite(self.typed_xy).all(axis=1)
        self.degrees_on_local_grid = alignment.crs is None and crs is not None and crs.is_geographic
        self.xy = transform(self.typed_xy, crs, alignment.crs).copy()
        self.xy[~np.isfinite(self.xy).all(axis=1) | self.degrees_on_local_grid] = np.nan

        # Samples of borrow and pavement materials need no place, and may come from far away.
        wanted = (given["status"] != Status.TRAINING_ONLY).to_numpy() & ~self.left_out
        self.surveyed = surveyed = from_coordinates(alignment, self.route, self.xy)
        away = np.where(np.isfinite(surveyed.offset), np.abs(surveyed.offset), np.inf)
        self.near = near = wanted & (away <= max_offset + 1e-6)
        self.distant = self.has_xy & (away > max_offset + MISTYPED)

        chainage = np.where(wanted & (near | ~self.unknown_route), self.chainage, np.nan)
        towards = np.select([near, back, ahead], [surveyed.distance, 0, LONGEST_JOB], np.nan)
        stated, choices = from_chainage(alignment, np.where(near, surveyed.route, self.route), chainage, towards)
        choices[(back | ahead) & (choices == 2) & (stated.route >= 0)] = 1
        reach = np.where(weak, WEAK_END_REACH, END_REACH)
        stated.distance[np.abs(stated.beyond) > reach] = np.nan
        prefer_stated(alignment, surveyed, stated, self.xy, AGREEMENT)
        self.stated = stated
        self.mistyped = self.distant & np.isfinite(stated.distance)  # so the chainage is believed instead
        self.agreed = near & (np.abs(stated.distance - surveyed.distance) <= AGREEMENT)
        self.offset_agreed = self.agreed & (np.abs(self.offset - surveyed.offset) <= AGREEMENT)
        self.disputed = near & np.isfinite(self.chainage) & ~self.agreed

        # The first that holds is the row's outcome.
        conditions = {
            Outcome.ROUTE_LEFT_OUT: self.left_out,
            Outcome.NOT_WANTED: ~wanted,
            Outcome.PAST_THE_END: near & (np.abs(surveyed.beyond) > reach),
            Outcome.SURVEYED: near,
            Outcome.FAR: self.has_xy & ~self.mistyped,
            Outcome.NO_LOCATION: np.isnan(self.chainage),
            Outcome.NO_SUCH_ROUTE: self.unknown_route,
            Outcome.WIDE_OFFSET: np.abs(self.offset) > max_offset,
            Outcome.ON_SEVERAL_ROUTES: (choices > 1) & (stated.route < 0),
            Outcome.IN_EACH_PLACE: (choices > 1) & weak,
            Outcome.IN_OVERLAP: choices > 1,
            Outcome.NO_SUCH_CHAINAGE: np.isnan(stated.distance),
        }
        self.outcome = np.select(list(conditions.values()), list(conditions), Outcome.PEGGED)
        self.pegged = self.ended(Outcome.PEGGED, Outcome.IN_EACH_PLACE)
        self.placed = self.pegged | self.ended(Outcome.SURVEYED)

    def ended(self, *outcomes: Outcome) -> np.ndarray:
        """Which rows came to any of these."""
        return np.isin(self.outcome, outcomes)

    def columns(self) -> dict[str, np.ndarray]:
        """`route`, `chainage`, `offset`, `x`, `y` and `distance`. What was typed is kept where the survey agrees."""
        surveyed, stated, placed, pegged = self.surveyed, self.stated, self.placed, self.pegged
        as_typed = placed & (pegged | self.agreed)
        route = np.select([pegged, placed], [stated.route, surveyed.route], -1)
        distance = np.select([as_typed, placed], [stated.distance, surveyed.distance], np.nan)
        measured = np.where(placed, ~self.offset_agreed, np.isnan(self.offset) & ~self.distant)
        offset = np.select([pegged, measured], [np.nan_to_num(self.offset), surveyed.offset], self.offset)

        names, chainage, xy = self.name.copy(), self.chainage.copy(), np.where(self.distant[:, None], np.nan, self.xy)
        for road, rows in by_route(self.alignment, route):
            names[rows] = road.name
            computed, drawn = rows[~as_typed[rows] | (stated.beyond[rows] != 0)], rows[pegged[rows]]
            chainage[computed] = road.chainage_at(distance[computed])
            xy[drawn] = road.point_at(distance[drawn], offset[drawn])
        x, y = xy.T
        return {"route": names, "chainage": chainage, "offset": offset, "x": x, "y": y, "distance": distance}


def taken_for_only_route(names: np.ndarray, alignment: Alignment) -> str:
    """The route that all the rows name, if the alignment's only line has another name, as when named after its file."""
    named = [name for name in pd.unique(names) if route_key(name)]
    if len(alignment.routes) > 1 or len({route_key(name) for name in named}) != 1:
        return ""
    return "" if alignment.find(named[0]) is not None or alignment.is_left_out(named[0]) else named[0]


def _match_routes(names: np.ndarray, alignment: Alignment) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The position of each row's named route, or -1; whether that name is unknown; and whether it is left out."""
    codes, distinct = pd.factorize(names)
    positions = alignment.positions(distinct)
    left_out = np.array([alignment.is_left_out(name) for name in distinct], bool)
    unknown = (positions < 0) & ~left_out & (distinct != "") & (not taken_for_only_route(distinct, alignment))
    return positions[codes], unknown[codes], left_out[codes]
