"""Join samples to the road: each gets a route, chainage, offset and position, whichever it started with."""

from collections import Counter
from collections.abc import Callable

import numpy as np
import pandas as pd

from cbr_gis.alignment import Alignment
from cbr_gis.alignment.network import route_key
from cbr_gis.alignment.placing import Places, by_route, from_chainage, from_coordinates, prefer_stated
from cbr_gis.alignment.plane import transform
from cbr_gis.alignment.reading import LONGEST_JOB
from cbr_gis.chainage import KM_PLUS_M
from cbr_gis.errors import InputError
from cbr_gis.locate.slips import likely_slips
from cbr_gis.messages import count, listing, log
from cbr_gis.samples import Samples, add_note
from cbr_gis.samples.schema import AHEAD_STATION, BACK_STATION
from cbr_gis.settings import Settings

END_REACH = 10.0  # metres beyond an end that still count as that end
AGREEMENT = 20.0  # metres within which a stated chainage and coordinates are the same place
MISTYPED = 2000.0  # metres beyond the largest offset at which coordinates give way to a stated chainage


def locate(samples: Samples, alignment: Alignment, settings: Settings) -> pd.DataFrame:
    """The samples' table with `route`, `chainage`, `offset`, `x` and `y` filled in and `distance` added.

    `distance` is NaN for a sample that has no place on the road, and its note says why.
    """
    if samples.table[["chainage", "x", "y"]].isna().all(axis=None):
        raise InputError(_no_location(samples))
    join = _Join(samples, alignment, settings)
    join.place_by_coordinates()
    join.place_by_chainage()
    join.check_plausible()
    return join.finished()


def _no_location(samples: Samples) -> str:
    found = [column["header"] for column in samples.columns if column["field"] in ("chainage", "x", "latitude")]
    if found:
        return f"No sample has a location: nothing under {listing(found)} could be read as one. Check its cells."
    ignored = list(dict.fromkeys(column["header"] for column in samples.columns if not column["field"]))
    return (
        "No column of chainage or coordinates was found in the samples"
        + (f" (these were ignored: {listing(ignored)})" if ignored else "")
        + '. Name it, as in --column "chainage=HEADER", or x and y, or latitude and longitude; '
        "or add the file that gives each pit's place."
    )


class _Join:
    """The steps of `locate`, and what they share."""

    def __init__(self, samples: Samples, alignment: Alignment, settings: Settings) -> None:
        self.samples, self.alignment, self.settings = samples, alignment, settings
        self.table = table = samples.table.copy()
        self.show = (samples.notation or KM_PLUS_M).format
        self.names = table["route"].to_numpy(object)
        self.chainage, self.offset = table["chainage"].to_numpy(float), table["offset"].to_numpy(float)
        self.given_xy = table[["x", "y"]].to_numpy(float)
        self.has_xy, self.has_chainage = np.isfinite(self.given_xy).all(axis=1), np.isfinite(self.chainage)
        self.degrees_on_local_grid = alignment.crs is None and samples.crs is not None and samples.crs.is_geographic
        self.xy = transform(self.given_xy, samples.crs, alignment.crs).copy()
        self.xy[~np.isfinite(self.xy).all(axis=1) | self.degrees_on_local_grid] = np.nan
        self.named, self.unknown, self.left_out = self._match_names()
        # Borrow and pavement materials need no place, and may come from far away.
        self.elsewhere = self.left_out | (table["status"] == "training_only").to_numpy()
        self.unknown &= ~self.elsewhere

        self.surveyed = from_coordinates(alignment, self.named, self.xy)
        self.away = np.where(np.isfinite(self.surveyed.offset), np.abs(self.surveyed.offset), np.inf)
        self.far = self.has_xy & ~self.elsewhere & (self.away > settings.max_offset + 1e-6)
        self.near = self.has_xy & ~self.elsewhere & ~self.far
        self.slips = np.full(len(table), "", object)
        if self.far.any() and not self.degrees_on_local_grid:
            self.slips[self.far] = likely_slips(self.given_xy[self.far], samples.crs, alignment, settings.max_offset)

        route = np.where(self.near, self.surveyed.route, self.named)
        usable = np.where(self.elsewhere | (self.unknown & ~self.near), np.nan, self.chainage)
        back, ahead = (table["note"].str.contains(side).to_numpy(bool) for side in (BACK_STATION, AHEAD_STATION))
        towards = np.select([self.near, back, ahead], [self.surveyed.distance, 0, LONGEST_JOB], self.surveyed.distance)
        self.stated, self.choices = from_chainage(alignment, route, usable, towards)
        self.choices[(back | ahead) & (self.choices == 2) & (self.stated.route >= 0)] = 1
        self.stated.distance[np.abs(self.stated.beyond) > END_REACH] = np.nan
        prefer_stated(alignment, self.surveyed, self.stated, self.xy, AGREEMENT)
        self.mistyped = self.far & (self.away > settings.max_offset + MISTYPED) & np.isfinite(self.stated.distance)
        self.pegged = (np.isfinite(usable) & ~self.has_xy) | self.mistyped
        self.agreed = self.near & (np.abs(self.stated.distance - self.surveyed.distance) <= AGREEMENT)
        self.found = Places.nowhere(np.full(len(table), -1))

    def place_by_coordinates(self) -> None:
        """Coordinates decide, but a stated chainage that agrees with them is kept as typed."""
        surveyed, limit = self.surveyed, self.settings.max_offset
        self._accept(self.near, surveyed, "training_only")
        keep = self.agreed & np.isfinite(self.found.distance)
        self.found.distance[keep] = self.stated.distance[keep]
        same_offset = np.abs(self.offset - surveyed.offset) <= AGREEMENT
        self.found.offset[keep & same_offset] = self.offset[keep & same_offset]
        self._note(
            self.near & self.has_chainage & ~self.agreed,
            lambda row: (
                f"its chainage is given as {self.show(self.chainage[row])}, but its coordinates are at "
                f"{self.show(self._surveyed_chainage(row))} and were used"
            ),
        )
        self._note(
            self.agreed & np.isfinite(self.offset) & ~same_offset,
            lambda row: f"its offset is given as {self.offset[row]:g} m, but its coordinates were used",
        )
        self._note(self.near & self.unknown, lambda row: f"{self._no_route(row)}, so it joined the nearest")
        self._note(self.mistyped, lambda row: f"{self._how_far(row)}, so its chainage was used")
        self._note(
            self.far & ~self.mistyped, lambda row: f"{self._how_far(row)} (--max-offset is {limit:g} m)", "set_aside"
        )

    def place_by_chainage(self) -> None:
        """For samples with no coordinates, or none that can be believed."""
        stated, pegged, limit = self.stated, self.pegged, self.settings.max_offset
        stated.offset = np.nan_to_num(self.offset)
        wide = pegged & (np.abs(stated.offset) > limit)
        self._note(
            wide, lambda row: f"its offset is {self.offset[row]:,g} m (--max-offset is {limit:g} m)", "set_aside"
        )
        self._note(pegged & (self.choices > 1), self._ambiguous, "training_only")
        missing = pegged & np.isnan(stated.distance) & (self.choices == 0)
        self._note(missing, self._missing, "set_aside")
        self._accept(pegged & ~wide & ~missing & (self.choices <= 1), stated, "set_aside")
        self.xy[pegged] = np.nan
        for route, rows in by_route(self.alignment, np.where(pegged & (self.choices <= 1), stated.route, -1)):
            self.xy[rows] = route.point_at(stated.distance[rows], stated.offset[rows])
        self._note(self.unknown & self.has_chainage & ~self.has_xy, self._no_route, "set_aside")
        self._note(self.left_out, lambda row: f"route {self.names[row]} is left out by --route", "training_only")
        self._note(~self.has_xy & ~self.has_chainage & ~self.elsewhere, lambda _: "no location", "training_only")

    def check_plausible(self) -> None:
        """Stop, or warn, if it is the job and not the odd sample that is out of place."""
        placed = np.isfinite(self.found.distance)
        slip, slipped = Counter(self.slips[self.slips != ""]).most_common(1)[0] if any(self.slips) else ("", 0)
        if slipped > max(self.near.sum(), self.has_xy.sum() / 2):
            message = (
                f"{count(slipped, 'sample')} of {self.has_xy.sum():,} lie far from the road. It looks as if {slip}."
            )
            if self.mistyped.sum() < slipped:
                raise InputError(message)
            log.warning(f"{message} Their chainages were used instead.")
        elif self.mistyped.sum() > self.near.sum():
            log.warning("Most coordinates are far from the road, so chainages were used instead. Check --samples-crs.")
        if not placed.any() and (self.has_xy | self.has_chainage).any():
            raise InputError(f"No sample lies on the road. {self._why_none()}")
        self._check_routes_named()
        self._check_start()
        if (disputed := (self.near & self.has_chainage & ~self.agreed).sum()) > self.agreed.sum():
            log.warning(
                f"The chainage of {count(disputed, 'sample')} disagrees with the coordinates, which were used. "
                "The alignment may need --start-chainage, --reverse or --km-posts."
            )

    def finished(self) -> pd.DataFrame:
        """The table, with the places written into it."""
        found, names, chainage = self.found, self.names.copy(), self.chainage.copy()
        as_typed = (self.agreed | self.pegged) & (self.stated.beyond == 0)
        for route, rows in by_route(self.alignment, found.route):
            names[rows] = route.name
            chainage[rows] = np.where(as_typed[rows], chainage[rows], route.chainage_at(found.distance[rows]))
        measured = np.where(self.has_xy & ~self.mistyped & np.isnan(self.offset), self.surveyed.offset, self.offset)
        return self.table.assign(
            route=pd.Series(names, self.table.index, self.table["route"].dtype),
            chainage=chainage,
            offset=np.where(found.route >= 0, found.offset, measured),
            x=self.xy[:, 0],
            y=self.xy[:, 1],
            distance=found.distance,
        )

    def _match_names(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each sample's named route or -1; whether its name is unknown; and whether its route is left out."""
        codes, names = pd.factorize(self.names)
        positions = self.alignment.positions(names)
        elsewhere = np.array([self.alignment.is_left_out(name) for name in names], bool)
        unknown = (positions < 0) & ~elsewhere & (names != "")
        # One road on each side needs no matching: a line is often named after its file.
        if len(self.alignment.routes) == 1 and len({route_key(name) for name in names} - {""}) == 1 and unknown.any():
            theirs, ours = names[unknown][0], self.alignment.routes[0].name
            if route_key(theirs) not in route_key(ours):
                log.warning(f"The samples are on route {theirs!r}, which was taken to be the only line, {ours!r}.")
            unknown[:] = False
        return positions[codes], unknown[codes], elsewhere[codes]

    def _accept(self, rows: np.ndarray, places: Places, status_beyond: str) -> None:
        past, beyond = rows & (np.abs(places.beyond) > END_REACH), np.abs(places.beyond)
        self._note(past, lambda row: f"{beyond[row]:,.0f} m beyond the end of the road", status_beyond)
        rows = rows & ~past
        self._note(
            rows & (beyond > 0.5), lambda row: f"{beyond[row]:.1f} m beyond the end of the road, so placed there"
        )
        self.found.route[rows], self.found.distance[rows] = places.route[rows], places.distance[rows]
        self.found.offset[rows] = places.offset[rows]

    def _note(self, rows: np.ndarray, text: Callable[[int], str], status: str | None = None) -> None:
        if rows.any():
            notes = pd.Series([text(int(row)) for row in np.flatnonzero(rows)], self.table.index[rows])
            add_note(self.table, rows, notes.reindex(self.table.index, fill_value=""), status)

    def _surveyed_chainage(self, row: int) -> float:
        return float(self.alignment.routes[self.surveyed.route[row]].chainage_at(self.surveyed.distance[row]))

    def _no_route(self, row: int) -> str:
        return f"the alignment has no route {self.names[row]!r}"

    def _how_far(self, row: int) -> str:
        away = self.away[row]
        road = f"route {self.names[row]}" if self.named[row] >= 0 and len(self.alignment.routes) > 1 else "the road"
        text = "its coordinates cannot be placed on the alignment's grid"
        if np.isfinite(away):
            text = f"its coordinates are {f'{away:,.0f} m' if away < 10_000 else f'{away / 1000:,.0f} km'} from {road}"
        return text + (f", perhaps because {self.slips[row].partition(';')[0]}" if self.slips[row] else "")

    def _ambiguous(self, row: int) -> str:
        chainage = self.show(self.chainage[row])
        if self.stated.route[row] < 0:
            return f"chainage {chainage} is on more than one route: give its route or its coordinates"
        return f"chainage {chainage} occurs more than once, by a station equation: add BK or AH, or its coordinates"

    def _missing(self, row: int) -> str:
        chainage = self.show(self.chainage[row])
        if self.stated.route[row] < 0:
            return f"chainage {chainage} is on none of the routes"
        if self.stated.beyond[row] == 0:
            return f"chainage {chainage} does not exist: a station equation skips it"
        return f"chainage {chainage} is off the road, which runs from {self._extent(self.stated.route[row])}"

    def _extent(self, position: int) -> str:
        route = self.alignment.routes[position]
        return " to ".join(self.show(each) for each in route.chainage_at([0, route.length]))

    def _why_none(self) -> str:
        if self.far.any() and self.degrees_on_local_grid:
            return "The samples have latitude and longitude, but the alignment has no CRS. Give it one with --crs."
        if self.far.any():
            nearest = int(np.flatnonzero(self.far)[self.away[self.far].argmin()])
            return (
                f"The nearest is {self.table['sample_id'].iloc[nearest]}, and {self._how_far(nearest)}. Check that it "
                "is the right alignment, give the samples' CRS with --samples-crs, or raise --max-offset."
            )
        self._check_routes_named()
        if self.unknown.any() or self.left_out.any():
            theirs = listing(list(dict.fromkeys(self.names[self.unknown | self.left_out])))
            return (
                f"The samples name {theirs}, but the routes are {self._route_names()}. "
                "Make the names match, check --route and --route-field, or ignore the column with --column route=."
            )
        first = int((self.has_xy | self.has_chainage).argmax())
        return (
            f"For {self.table['sample_id'].iloc[first]}: {self.table['note'].iloc[first]}. "
            "Check --start-chainage, --chainage-format and --max-offset."
        )

    def _route_names(self) -> str:
        return listing([route.name for route in self.alignment.routes])

    def _check_routes_named(self) -> None:
        torn = self.pegged & (self.choices > 1) & (self.stated.route < 0)
        if torn.any() and not (self.near | (self.named >= 0)).any():
            raise InputError(
                f"The samples have chainages but no route, and the alignment has several: {self._route_names()}. "
                "Choose one with --route, or give the samples a route column."
            )

    def _check_start(self) -> None:
        """Samples that would fit the road if it began further on suggest that the rest are misplaced too."""
        for route, rows in by_route(self.alignment, np.where(self.pegged, self.stated.route, -1)):
            chainages = np.unique(self.chainage[rows])
            past = (chainages > route.chainage_at(route.length) + END_REACH).sum()
            assumed = self.settings.start_chainage is None and route.chainage_at(0) == 0
            if assumed and past >= max(5, len(chainages) / 10) and np.ptp(chainages) <= route.length * 1.02:
                raise InputError(
                    f"The samples on {route.name} run from {self.show(chainages[0])} to {self.show(chainages[-1])}, "
                    f"but the line runs from {self._extent(self.stated.route[rows[0]])}. "
                    "Give the chainage of its start with --start-chainage, or --start-chainage 0 if it is right."
                )
