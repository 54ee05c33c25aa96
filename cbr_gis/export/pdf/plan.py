"""The road from above: a sheet's own length, and the small key plan that places it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from cbr_gis.alignment import Route
from cbr_gis.chainage.units import METRIC, Units
from cbr_gis.export import palette
from cbr_gis.export.pdf import lettering, symbols
from cbr_gis.export.pdf.contents import Rows, Sheet, Strip
from cbr_gis.export.pdf.layout import ROAD_LEFT, ROAD_RIGHT, Extent, round_scale, round_step, runs
from cbr_gis.export.pdf.lettering import CENTRE, HEADING, QUIET, SMALL, STRONG
from cbr_gis.export.pdf.page import RULE, THIN, WHITE, Box, Page, xy
from cbr_gis.export.sample_kinds import Priority
from cbr_gis.result import MapResult

ROAD_WIDTH = 2.2
_NAME_PLACES = ((0, 1), (0, -1), (1, 0), (-1, 0), (0, 1.5), (0, -1.5))
_TEST_PLACES = ((0, 9), (0, -9), (5, 9), (-5, 9), (5, -9), (-5, -9), (9, 0), (-9, 0), (0, 13), (0, -13))
_SOFT_SPOT_WIDTH = 5.6
_OUTLINE_POINTS = 100
_SPACING = 1.5  # millimetres between the points of a drawn road


@dataclass(frozen=True)
class View:
    """From the plane, in metres, to the page."""

    turn: np.ndarray
    centre: np.ndarray
    box: Box
    scale: float

    @classmethod
    def fitting(
        cls, points: np.ndarray, box: Box, units: Units, along: np.ndarray | None = None, scale: float = 0
    ) -> View:
        """Show the points in a box, with `along` pointing right, at 1:`scale` or a round scale that holds them."""
        angle = 0.0 if along is None else np.arctan2(along[1], along[0])
        turn = np.array([[np.cos(angle), np.sin(angle)], [np.sin(angle), -np.cos(angle)]])
        turned = points @ turn
        needed = (1000 * np.ptp(turned, axis=0) / (box.width, box.height)).max()
        centre = (turned.min(axis=0) + turned.max(axis=0)) / 2
        return cls(turn, centre, box, scale if needed <= scale * 1.002 else round_scale(needed, units))

    def __call__(self, points: np.ndarray) -> np.ndarray:
        return (points @ self.turn - self.centre) * 1000 / self.scale + self.box.centre


class Line(NamedTuple):
    """A road as it is drawn: points on the page, and the distance along the road of each."""

    points: np.ndarray
    distance: np.ndarray

    def at(self, distance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The x and y at these distances."""
        x, y = xy(self.points)
        return np.interp(distance, self.distance, x), np.interp(distance, self.distance, y)

    def between(self, start: float, end: float) -> tuple[np.ndarray, np.ndarray]:
        """The x and y of a part of it."""
        first, after = self.distance.searchsorted([start, end])
        return self.at(np.concatenate([[start], self.distance[first:after], [end]]))

    def of(self, row: Any) -> tuple[np.ndarray, np.ndarray]:
        """The x and y of a row's length."""
        return self.between(row.distance_from, row.distance_to)


def draw_plan(page: Page, box: Box, sheet: Sheet) -> float:
    """The plan, turned so that chainage rises to the right, or else a straight line. Returns its scale."""
    extent, result = sheet.extent, sheet.job.result
    distance = np.linspace(extent.start, extent.end, 2 + int(box.width / _SPACING))
    on_plane = result.alignment.to_plane(extent.route.point_at(distance))
    view = View.fitting(on_plane, box.inset(-3, 6), sheet.job.units, on_plane[-1] - on_plane[0], extent.scale)
    road = view(on_plane)
    ahead = np.gradient(road, axis=0)
    left = ahead[:, ::-1] * (1, -1) / np.maximum(np.hypot(*ahead.T), 1e-9)[:, None]

    def at(points: np.ndarray, distances: np.ndarray) -> list[list[float]]:
        return np.column_stack(Line(points, distance).at(distances)).tolist()

    half = len(sheet.strips) * ROAD_WIDTH / 2
    lines = [Line(road + left * (half - (n + 0.5) * ROAD_WIDTH), distance) for n in range(len(sheet.strips))]
    for draw in (_stretches, _soft_spots, _road):
        for strip, line in zip(sheet.strips, lines, strict=True):
            draw(page, strip, line)
    page.take_line(*xy(road), reach=half + 0.6)

    page.lines(13, box.top, ["Plan" if sheet.job.has_plan else "Straight line"], HEADING)
    if sheet.job.has_plan:
        north_arrow(page, 23, box.top + 12, view, result)
    scale_bar(page, 13, box.bottom - 2.5, 19, view.scale, sheet.job.units)
    room = Box(ROAD_LEFT - 7, box.top, ROAD_RIGHT + 7, box.bottom)
    holes, points = _shown(sheet.holes[sheet.holes["priority"] != Priority.PROBE], view, room)
    _holes(page, sheet, view, room, points)
    for (x, y), test in zip(at(road, sheet.next_tests["distance"]), sheet.next_tests, strict=True):
        symbols.next_test_near(page, x, y, _TEST_PLACES, test, room)
    # A sheet's every other mark is enough to find a place by, and leaves room for the names of holes.
    marks = zip(at(road, extent.marks), at(left, extent.marks), sheet.marks, strict=True)
    for point, side, (_, text) in list(marks)[::2]:
        _chainage_mark(page, point, side, half, text, room)
    named = np.argsort(holes["priority"], kind="stable")
    sides = np.where(holes["offset"][named] < 0, -1, 1).tolist()
    for (x, y), name, side in zip(points[named].tolist(), holes["name"][named], sides, strict=True):
        places = [(x + dx * (half + 1.5), y + side * dy * (half + 2.6), (1 - dx) / 2) for dx, dy in _NAME_PLACES]
        page.label(places, lettering.shortened(name, 18, SMALL), QUIET, room)
    return view.scale


def _soft_spots(page: Page, strip: Strip, line: Line) -> None:
    for x, y in map(line.of, strip.soft_spots):
        page.line(x, y, palette.SOFT_SPOT, _SOFT_SPOT_WIDTH)
        page.take_line(x, y, reach=_SOFT_SPOT_WIDTH / 2)


def _stretches(page: Page, strip: Strip, line: Line) -> None:
    for row in strip.stretches[strip.stretches["level"] == "likely"]:
        symbols.beside_stretch(page, *line.of(row), ROAD_WIDTH)


def _road(page: Page, strip: Strip, line: Line) -> None:
    """The road, coloured by median CBR, and dashed where it is unsampled."""
    colours, casing = strip.profile["colour"], symbols.Pen(palette.CASING, ROAD_WIDTH + 0.4)
    changes = runs(colours)
    distance = np.union1d(line.distance, strip.edges[np.ravel(changes)])
    at, fills = distance.searchsorted(strip.edges).tolist(), strip.job.classes.colours
    under = [(at[a], at[b], symbols.UNSAMPLED_PEN if colours[a] < 0 else casing) for a, b in runs(colours < 0)]
    over = [(at[a], at[b], (fills[colours[a]], ROAD_WIDTH)) for a, b in changes if colours[a] >= 0]
    page.pieces(*line.at(distance), under + over)


def _shown(rows: Rows, view: View, room: Box) -> tuple[Rows, np.ndarray]:
    """The rows that fall on the plan, and where."""
    points = view(np.column_stack([rows["east"], rows["north"]]))
    inside = ((points > room[:2]) & (points < room[2:])).all(axis=1)
    return rows[inside], points[inside]


def _holes(page: Page, sheet: Sheet, view: View, room: Box, holes: np.ndarray) -> None:
    _, probes = _shown(sheet.holes[sheet.holes["peat_depth"] > 0], view, room)
    page.dots(*xy(probes), 0.2, palette.SOFT_SPOT, palette.SOFT_SPOT)
    samples, points = _shown(sheet.samples[sheet.samples["shown_as"] != "outside"], view, room)
    symbols.samples(page, *xy(holes), "not_mapped")
    symbols.all_samples(page, *xy(points), samples["shown_as"], samples["weak"])


def _chainage_mark(page: Page, point: list[float], side: list[float], half: float, text: str, room: Box) -> None:
    for sign in (1, -1):
        (x, y), right, down = point, sign * side[0], sign * side[1]
        tip = x + (half + 5) * right, y + (half + 5) * down
        if page.label([(tip[0] + right, tip[1] + 1.6 * down, (1 - right) / 2)], text, STRONG, room):
            page.line([x + half * right, tip[0]], [y + half * down, tip[1]], palette.MUTED, 0.15)
            page.take(Box(min(x, tip[0]), min(y, tip[1]), max(x, tip[0]), max(y, tip[1])))
            return


def key_plan(box: Box, route: Route, result: MapResult) -> Line:
    """The whole route in a box, with north up."""
    distance = np.linspace(0, route.length, _OUTLINE_POINTS)
    outline = result.alignment.to_plane(route.point_at(distance))
    return Line(View.fitting(outline, box, METRIC)(outline), distance)


def draw_key_plan(page: Page, line: Line, extent: Extent) -> None:
    """The route, and the sheet's length on it. That may be too short to see, so it has a dot."""
    page.line(*xy(line.points), RULE, 0.4)
    x, y = line.between(extent.start, extent.end)
    page.line(x, y, palette.INK, 1.2)
    page.dots(x[len(x) // 2], y[len(y) // 2], 0.6, palette.INK, palette.INK)


def north_arrow(page: Page, x: float, y: float, view: View, result: MapResult) -> None:
    """An arrow along the grid's northing axis. A local grid may point anywhere, and says so."""
    north, east = view.turn[1], view.turn[0]
    tip, tail = (x, y) + 3.5 * north, (x, y) - 2 * north
    for side, fill in ((1, palette.INK), (-1, WHITE)):
        page.shape(*xy(np.array([tip, tail, (x, y) - 3.5 * north + 1.5 * side * east])), fill, palette.INK)
    page.text(*xy((x, y) + 5.5 * north), "N", STRONG._replace(size=8), CENTRE)
    page.text(x, y + 8.5, "Site north" if result.alignment.crs is None else "Grid north", QUIET, CENTRE)
    page.take(Box.around(x, y, 7, 7))


def scale_bar(page: Page, x: float, y: float, room: float, scale: float, units: Units) -> None:
    """A round length that fits in `room`."""
    most = room * scale / 1000
    unit = units.road if most >= 2.5 * units.road.size else units.length
    length = round_step(unit.convert(most) / 2.5)
    half = 500 * length * unit.size / scale
    for left, fill in ((x, palette.INK), (x + half, WHITE)):
        page.box(Box(left, y, left + half, y + 1.2), fill, palette.INK, THIN)
    page.text(x, y - 1.8, f"{length:,g} {unit.symbol}")
    page.take(Box(x, y, x + 2 * half, y + 1.2))
