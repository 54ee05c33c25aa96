"""Where each row of a table lies on the road, from its coordinates or its chainage, or why it has no place."""

from dataclasses import dataclass
from enum import IntEnum, auto

import numpy as np
import pandas as pd
from pyproj import CRS

from cbr_gis.alignment import Alignment
from cbr_gis.alignment.network import Places, by_route, from_chainage, from_coordinates, prefer_stated, route_key
from cbr_gis.alignment.plane import transform
from cbr_gis.alignment.reading import LONGEST_JOB
from cbr_gis.samples.schema import typed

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


@dataclass(frozen=True)
class Given:
    """What each row says of its own place."""

    name: np.ndarray
    route: np.ndarray
    """The position of the named route in the alignment, or -1."""
    unknown_route: np.ndarray
    left_out: np.ndarray
    chainage: np.ndarray
    back: np.ndarray
    ahead: np.ndarray
    """Whether the chainage is marked as that before a station equation, or after it."""
    offset: np.ndarray
    has_xy: np.ndarray
    xy: np.ndarray
    """In the alignment's CRS; NaN if they cannot be brought into it."""

    @classmethod
    def of(cls, table: pd.DataFrame, crs: CRS | None, alignment: Alignment) -> "Given":
        """From the columns of a table whose coordinates are in `crs`. A column that it lacks is blank."""
        blanked = typed(table, ["route", "chainage", "back_station", "ahead_station", "offset", "x", "y"])
        name, chainage, back, ahead, offset = (blanked[column].to_numpy() for column in blanked.columns[:5])
        typed_xy = blanked[["x", "y"]].to_numpy()
        xy = transform(typed_xy, crs, alignment.crs).copy()
        xy[~np.isfinite(xy).all(axis=1) | degrees_on_local_grid(crs, alignment)] = np.nan
        has_xy = np.isfinite(typed_xy).all(axis=1)
        return cls(name, *_match_routes(name, alignment), chainage, back, ahead, offset, has_xy, xy)


@dataclass(frozen=True)
class Placement:
    """Where each row lies by its coordinates and by its chainage, and which was believed."""

    given: Given
    surveyed: Places
    stated: Places
    outcome: np.ndarray
    near: np.ndarray
    """Whether the coordinates are within the largest offset of the road."""
    distant: np.ndarray
    """Whether they are too far from it to be believed or drawn."""

    def ended(self, *outcomes: Outcome) -> np.ndarray:
        """Which rows came to any of these."""
        return np.isin(self.outcome, outcomes)

    @property
    def placed(self) -> np.ndarray:
        """Which rows have a place on the road."""
        return self.outcome <= Outcome.IN_EACH_PLACE

    @property
    def pegged(self) -> np.ndarray:
        """Which rows were placed by their chainage."""
        return self.ended(Outcome.PEGGED, Outcome.IN_EACH_PLACE)

    @property
    def mistyped(self) -> np.ndarray:
        """Which rows have coordinates that gave way to their chainage."""
        return self.distant & np.isfinite(self.stated.distance)

    @property
    def agreed(self) -> np.ndarray:
        """Which rows have a chainage that their coordinates confirm."""
        return self.near & (np.abs(self.stated.distance - self.surveyed.distance) <= AGREEMENT)

    @property
    def offset_agreed(self) -> np.ndarray:
        """Which of those have an offset that they confirm too."""
        return self.agreed & (np.abs(self.given.offset - self.surveyed.offset) <= AGREEMENT)


def degrees_on_local_grid(crs: CRS | None, alignment: Alignment) -> bool:
    """Whether coordinates in `crs` are latitudes and longitudes that the alignment has no means to place."""
    return alignment.crs is None and crs is not None and crs.is_geographic


def place(given: Given, alignment: Alignment, max_offset: float, wanted: np.ndarray, weak: np.ndarray) -> Placement:
    """Place the `wanted` rows. Coordinates decide, unless they are so far off that they must be mistyped."""
    wanted = wanted & ~given.left_out
    reach = np.where(weak, WEAK_END_REACH, END_REACH)
    surveyed = from_coordinates(alignment, given.route, given.xy)
    away = np.where(np.isfinite(surveyed.offset), np.abs(surveyed.offset), np.inf)
    near, distant = wanted & (away <= max_offset + 1e-6), given.has_xy & (away > max_offset + MISTYPED)

    stated, choices = _stated_places(given, alignment, surveyed, near, wanted)
    stated.distance[np.abs(stated.beyond) > reach] = np.nan
    prefer_stated(alignment, surveyed, stated, given.xy, AGREEMENT)
    # The first that holds is the row's outcome.
    conditions = {
        Outcome.ROUTE_LEFT_OUT: given.left_out,
        Outcome.NOT_WANTED: ~wanted,
        Outcome.PAST_THE_END: near & (np.abs(surveyed.beyond) > reach),
        Outcome.SURVEYED: near,
        Outcome.FAR: given.has_xy & ~(distant & np.isfinite(stated.distance)),
        Outcome.NO_LOCATION: np.isnan(given.chainage),
        Outcome.NO_SUCH_ROUTE: given.unknown_route,
        Outcome.WIDE_OFFSET: np.abs(given.offset) > max_offset,
        Outcome.ON_SEVERAL_ROUTES: (choices > 1) & (stated.route < 0),
        Outcome.IN_EACH_PLACE: (choices > 1) & weak,
        Outcome.IN_OVERLAP: choices > 1,
        Outcome.NO_SUCH_CHAINAGE: np.isnan(stated.distance),
    }
    outcome = np.select(list(conditions.values()), list(conditions), Outcome.PEGGED)
    return Placement(given, surveyed, stated, outcome, near, distant)


def place_columns(placement: Placement, alignment: Alignment) -> dict[str, np.ndarray]:
    """`route`, `chainage`, `offset`, `x`, `y` and `distance`. What was typed is kept where the survey agrees."""
    given, surveyed, stated, pegged = placement.given, placement.surveyed, placement.stated, placement.pegged
    as_typed = placement.placed & (pegged | placement.agreed)
    route = np.select([pegged, placement.placed], [stated.route, surveyed.route], -1)
    distance = np.select([as_typed, placement.placed], [stated.distance, surveyed.distance], np.nan)
    measured = np.where(placement.placed, ~placement.offset_agreed, np.isnan(given.offset) & ~placement.distant)
    offset = np.select([pegged, measured], [np.nan_to_num(given.offset), surveyed.offset], given.offset)

    names, chainage, xy = given.name.copy(), given.chainage.copy(), given.xy.copy()
    xy[placement.distant] = np.nan
    for road, rows in by_route(alignment, route):
        names[rows] = road.name
        computed, drawn = rows[~as_typed[rows] | (stated.beyond[rows] != 0)], rows[pegged[rows]]
        chainage[computed] = road.chainage_at(distance[computed])
        xy[drawn] = road.point_at(distance[drawn], offset[drawn])
    return {"route": names, "chainage": chainage, "offset": offset, "x": xy[:, 0], "y": xy[:, 1], "distance": distance}


def taken_for_only_route(names: np.ndarray, alignment: Alignment) -> str:
    """The name of the rows' one road, if the alignment's one line has another: it is often named after its file."""
    named = [name for name in pd.unique(names) if route_key(name)]
    if len(alignment.routes) > 1 or len({route_key(name) for name in named}) != 1:
        return ""
    return "" if alignment.find(named[0]) is not None or alignment.is_left_out(named[0]) else named[0]


def _match_routes(names: np.ndarray, alignment: Alignment) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each row's named route or -1; whether that name is unknown; and whether its route is left out."""
    codes, distinct = pd.factorize(names)
    positions = alignment.positions(distinct)
    left_out = np.array([alignment.is_left_out(name) for name in distinct], bool)
    unknown = (positions < 0) & ~left_out & (distinct != "") & (not taken_for_only_route(distinct, alignment))
    return positions[codes], unknown[codes], left_out[codes]


def _stated_places(
    given: Given, alignment: Alignment, surveyed: Places, near: np.ndarray, wanted: np.ndarray
) -> tuple[Places, np.ndarray]:
    """The place of each chainage, and how many places it could mean."""
    chainage = np.where(wanted & (near | ~given.unknown_route), given.chainage, np.nan)
    back, ahead = given.back, given.ahead
    towards = np.select([near, back, ahead], [surveyed.distance, 0, LONGEST_JOB], np.nan)
    stated, choices = from_chainage(alignment, np.where(near, surveyed.route, given.route), chainage, towards)
    return stated, np.where((back | ahead) & (choices == 2) & (stated.route >= 0), 1, choices)
