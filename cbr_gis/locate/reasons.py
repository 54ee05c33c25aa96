"""Words for how each sample was placed, or why it was not, and the status that follows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from pyproj import CRS

from cbr_gis.alignment import Alignment, Route
from cbr_gis.alignment.drawing import US_SURVEY_FOOT
from cbr_gis.alignment.plane import transform
from cbr_gis.alignment.reference import crs_name
from cbr_gis.chainage import FOOT, KM_PLUS_M
from cbr_gis.locate.placement import Outcome, Placement
from cbr_gis.samples import Samples
from cbr_gis.samples.schema import Status, add_note

_BK_OR_AH = "add BK or AH, or its coordinates"
# Ground that is real but beside the job still trains. A place that cannot be right sets its row aside.
_STATUS = {
    Outcome.ROUTE_LEFT_OUT: Status.TRAINING_ONLY,
    Outcome.NO_LOCATION: Status.TRAINING_ONLY,
    Outcome.PAST_THE_END: Status.TRAINING_ONLY,
    Outcome.ON_SEVERAL_ROUTES: Status.TRAINING_ONLY,
    Outcome.IN_OVERLAP: Status.TRAINING_ONLY,
    Outcome.NO_SUCH_ROUTE: Status.SET_ASIDE,
    Outcome.FAR: Status.SET_ASIDE,
    Outcome.WIDE_OFFSET: Status.SET_ASIDE,
    Outcome.NO_SUCH_CHAINAGE: Status.SET_ASIDE,
}


@dataclass(frozen=True)
class Slip:
    """A usual mistake that puts coordinates far from the road."""

    cause: str
    remedy: str = ""

    def __str__(self) -> str:
        return f"{self.cause}; {self.remedy}" if self.remedy else self.cause


def _mendings(xy: np.ndarray, crs: CRS | None, alignment: Alignment) -> Iterator[tuple[Slip, np.ndarray, CRS | None]]:
    """Each usual mistake, likeliest first, with the coordinates and CRS that would undo it."""
    in_degrees = crs is not None and crs.is_geographic
    x, y = ("longitude", "latitude") if in_degrees else ("easting", "northing")
    pair = "latitude and longitude" if in_degrees else "easting and northing"
    yield Slip(f"{pair} are swapped", "exchange the two columns"), xy[:, ::-1], crs
    yield Slip(f"the {x} has the wrong sign"), xy * [-1, 1], crs
    yield Slip(f"the {y} has the wrong sign"), xy * [1, -1], crs
    yield Slip(f"{pair} have the wrong signs"), -xy, crs
    if not in_degrees:
        for unit, factor in (("feet", FOOT), ("feet", US_SURVEY_FOOT), ("metres", 1 / US_SURVEY_FOOT)):
            slip = Slip(f"the coordinates are in {unit}, unlike the alignment", "give their CRS with --samples-crs")
            yield slip, xy * factor, crs
    if alignment.crs is not None:
        for other in dict.fromkeys([CRS.from_epsg(4326), alignment.crs, alignment.plane.projection]):
            if other is not None and other != crs:
                yield Slip(f"the coordinates are in {crs_name(other)}", "say so with --samples-crs"), xy, other


class Reasons:
    """Puts a placement into words. `slips` has the likely `Slip` of each row that is far from the road, or None."""

    def __init__(self, placement: Placement, samples: Samples) -> None:
        self.placement, self.alignment = placement, placement.alignment
        self.notation, self.units = samples.notation or KM_PLUS_M, samples.units
        self.slips, road = np.full(len(placement.name), None), placement.alignment
        far = np.flatnonzero(placement.ended(Outcome.FAR) | placement.mistyped)
        if len(far) and not placement.degrees_on_local_grid:
            for slip, xy, crs in reversed(list(_mendings(placement.typed_xy[far], placement.crs or road.crs, road))):
                self.slips[far[road.is_near(transform(xy, crs, road.crs), placement.max_offset)]] = slip

    def noted(self, table: pd.DataFrame) -> pd.DataFrame:
        """The table that was placed, with a note on each row that was not placed just as it was given."""
        table = table.assign(note=table["note"].copy(), status=table["status"].copy())
        placement = self.placement
        beyond = np.abs(np.where(placement.pegged, placement.stated.beyond, placement.surveyed.beyond))

        def note(rows: np.ndarray, text: Callable[[int], str], status: Status | None = None) -> None:
            notes = pd.Series([text(int(row)) for row in np.flatnonzero(rows)], table.index[rows], object)
            add_note(table, rows, notes, status)

        note(placement.disputed, self._disputed)
        note(
            placement.agreed & np.isfinite(placement.offset) & ~placement.offset_agreed,
            lambda row: f"its offset is given as {self._length(placement.offset[row])}, but its coordinates were used",
        )
        note(placement.near & placement.unknown_route, lambda row: f"{self._no_route(row)}, so it joined the nearest")
        note(placement.mistyped, lambda row: f"{self.how_far(row)}, so its chainage was used")
        note(
            placement.placed & (beyond > 0.5),
            lambda row: f"{self._length(beyond[row])} beyond the end of the road, so placed there",
        )
        for outcome in (Outcome.IN_EACH_PLACE, *_STATUS):
            note(placement.ended(outcome), self.why, _STATUS.get(outcome))
        return table

    def why(self, row: int) -> str:
        """Why a row has no single place on the road."""
        placement, limit = self.placement, f"(--max-offset is {self._length(self.placement.max_offset)})"
        chainage = f"chainage {self.notation.format(placement.chainage[row])}"
        match placement.outcome[row]:
            case Outcome.NOT_WANTED:
                return "it is for training only"
            case Outcome.ROUTE_LEFT_OUT:
                how = (
                    "could not be read"
                    if placement.name[row] in self.alignment.unreadable
                    else "is left out by --route"
                )
                return f"route {placement.name[row]} {how}"
            case Outcome.NO_LOCATION:
                return "no location"
            case Outcome.NO_SUCH_ROUTE:
                return self._no_route(row)
            case Outcome.FAR:
                return f"{self.how_far(row)} {limit}"
            case Outcome.PAST_THE_END:
                return f"{self.units.length.text(abs(placement.surveyed.beyond[row]))} beyond the end of the road"
            case Outcome.WIDE_OFFSET:
                return f"its offset is {self._length(placement.offset[row])} {limit}"
            case Outcome.ON_SEVERAL_ROUTES:
                return f"{chainage} is on more than one route: give its route or its coordinates"
            case Outcome.IN_OVERLAP:
                return f"{chainage} occurs more than once, by a station equation: {_BK_OR_AH}"
            case Outcome.IN_EACH_PLACE:
                return f"{chainage} occurs more than once, so this weak result is mapped at each: {_BK_OR_AH}"
        if (route := placement.stated.route[row]) < 0:
            return f"{chainage} is on none of the routes"
        if placement.stated.beyond[row] == 0:
            return f"{chainage} does not exist: a station equation skips it"
        return f"{chainage} is off the road, which runs from {self.extent(self.alignment.routes[route])}"

    def how_far(self, row: int) -> str:
        """How far a row's coordinates are from the road, and the likely mistake."""
        placement, away = self.placement, abs(self.placement.surveyed.offset[row])
        named = placement.route[row] >= 0 and len(self.alignment.routes) > 1
        road = f"route {placement.name[row]}" if named else "the road"
        text = "its coordinates cannot be placed on the alignment's grid"
        if np.isfinite(away):
            unit = self.units.length if away < 10_000 else replace(self.units.road, pattern=",.0f")
            text = f"its coordinates are {unit.text(away)} from {road}"
        return text + (f", perhaps because {self.slips[row].cause}" if self.slips[row] else "")

    def _length(self, metres: float) -> str:
        return f"{round(self.units.length.convert(metres), 1):,g} {self.units.length.symbol}"

    def extent(self, route: Route) -> str:
        """A route's first and last chainage."""
        return " to ".join(self.notation.format(each) for each in route.chainage_at([0, route.length]))

    def _disputed(self, row: int) -> str:
        surveyed, show = self.placement.surveyed, self.notation.format
        found = float(self.alignment.routes[surveyed.route[row]].chainage_at(surveyed.distance[row]))
        typed = self.placement.chainage[row]
        return f"its chainage is given as {show(typed)}, but its coordinates are at {show(found)} and were used"

    def _no_route(self, row: int) -> str:
        return f"the alignment has no route {self.placement.name[row]!r}"
