"""The road from above: a sheet's own length, and the small key plan that places it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from cbr_gis.export import palette
from cbr_gis.export.pdf import lettering, symbols
from cbr_gis.export.pdf.layout import round_scale, runs
from cbr_gis.export.pdf.page import (
    CENTRE,
    QUIET,
    RULE,
    SMALL,
    STRONG,
    THIN,
    WHITE,
    Box,
    Page,
    places_around,
    xy,
)

if TYPE_CHECKING:
    from cbr_gis.export.pdf.contents import Contents
    from cbr_gis.result import MapResult

ROAD_WIDTH = 2.2
_SPACING = 0.5  # millimetres between the points of a drawn road


@dataclass(frozen=True)
class View:
    """From the plane, in metres, to the page."""

    turn: np.ndarray
    centre: np.ndarray
    box: Box
    scale: float

    @classmethod
    def fitting(cls, points: np.ndarray, box: Box, along: np.ndarray | None = None, scale: float = 0) -> View:
        """Show the points in a box, with `along` pointing right, at 1:`scale` or a round scale that holds them."""
        angle = 0.0 if along is None else np.arctan2(along[1], along[0])
        turn = np.array([[np.cos(angle), np.sin(angle)], [np.sin(angle), -np.cos(angle)]])
        turned = points @ turn
        needed = (1000 * np.ptp(turned, axis=0) / (box.width, box.height)).max()
        centre = (turned.min(axis=0) + turned.max(axis=0)) / 2
        return cls(turn, centre, box, scale if needed <= scale * 1.002 else round_scale(needed))

    def __call__(self, points: np.ndarray) -> np.ndarray:
        return (points @ self.turn - self.centre) * 1000 / self.scale + self.box.centre


def between(road: np.ndarray, distance: np.ndarray, start: float, end: float) -> tuple[np.ndarray, np.ndarray]:
    """The x and y of part of a drawn road, whose points are at `distance`."""
    at = np.concatenate([[start], distance[(distance > start) & (distance < end)], [end]])
    return np.interp(at, distance, road[:, 0]), np.interp(at, distance, road[:, 1])


def draw_plan(page: Page, box: Box, sheet: Contents) -> float:
    """The plan, turned so that chainage rises to the right. Returns its scale."""
    strip, result = sheet.strip, sheet.result
    distance = np.union1d(sheet.edges, np.arange(strip.start, strip.end, _SPACING * strip.scale / 1000))
    on_plane = result.alignment.to_plane(strip.route.point_at(distance))
    pits = result.alignment.to_plane(sheet.samples[["x", "y"]].to_numpy())
    over_section = box._replace(right=strip.right).inset(-3, 9)
    view = View.fitting(np.vstack([on_plane, pits]), over_section, on_plane[-1] - on_plane[0], strip.scale)
    road = view(on_plane)

    def at(distances: np.ndarray) -> np.ndarray:
        return np.column_stack([np.interp(distances, distance, axis) for axis in road.T])

    for row in sheet.stretches[sheet.stretches["level"] == "likely"].itertuples():
        line = between(road, distance, max(row.distance_from, strip.start), min(row.distance_to, strip.end))
        symbols.beside_stretch(page, *line, ROAD_WIDTH)
        page.take_line(*line, reach=ROAD_WIDTH / 2 + 1)
    edges, classes = sheet.edges, palette.cbr_classes(result.settings.threshold)
    known = sheet.profile["evidence"].to_numpy() != "unsampled"
    colours = np.where(known, classes.colour(sheet.profile["cbr_p50"]), "")
    for first, after in runs(known):
        x, y = between(road, distance, edges[first], edges[after])
        page.line(x, y, *(symbols.Pen(palette.CASING, ROAD_WIDTH + 0.4) if known[first] else symbols.UNSAMPLED_PEN))
    for first, after in runs(colours):
        if colours[first]:
            page.line(*between(road, distance, edges[first], edges[after]), colours[first], ROAD_WIDTH)
    page.take_line(*xy(road), reach=ROAD_WIDTH / 2)

    north_arrow(page, 23, box.top + 19, view, result)
    scale_bar(page, 15, box.bottom - 9, 19, view.scale)
    room = box.inset(-10, 0.5)
    _samples(page, sheet, view(pits))
    _next_tests(page, sheet, at(sheet.next_tests["distance"].to_numpy(float)), room)
    marks, chainages = sheet.marks
    ahead = at(marks + strip.interval / 50) - at(marks - strip.interval / 50)
    left = ahead[:, ::-1] * (1, -1) / np.maximum(np.hypot(*ahead.T), 1e-9)[:, None]
    for point, side, chainage in zip(at(marks), left, chainages, strict=True):
        _chainage_mark(page, point, side, result.notation.format(chainage), room)
    _names(page, sheet, view(pits), room)
    return view.scale


def _samples(page: Page, sheet: Contents, points: np.ndarray) -> None:
    for shown_as in ("not_mapped", "outside", "predicted", "other_kind", "measured"):
        for x, y in np.unique(points[sheet.samples["shown_as"].to_numpy() == shown_as], axis=0).tolist():
            symbols.sample(page, x, y, shown_as)


def _leader_is_clear(page: Page, start: np.ndarray, end: np.ndarray) -> bool:
    """Whether a line out from the road crosses nothing, once it has left the road and the pits on it."""
    length = np.hypot(*(end - start))
    points = start + np.arange(4.5, length, 0.7)[:, None] * (end - start) / length
    return all(page.is_clear(Box.around(x, y, 0.1, 0.1)) for x, y in points.tolist())


def _chainage_mark(page: Page, point: np.ndarray, side: np.ndarray, text: str, room: Box) -> None:
    for reach in (7, -7, 10, -10):
        tip, outwards = point + reach * side, np.sign(reach) * side
        place = (tip[0] + outwards[0], tip[1] + 1.6 * outwards[1], (1 - outwards[0]) / 2)
        if _leader_is_clear(page, point, tip) and page.label([place], text, STRONG, room):
            tick = xy(np.array([point + outwards * ROAD_WIDTH / 2, tip]))
            page.line(*tick, palette.MUTED, 0.15)
            page.take_line(*tick)
            return


def _next_tests(page: Page, sheet: Contents, points: np.ndarray, room: Box) -> None:
    for (x, y), test in zip(points, sheet.next_tests.itertuples(), strict=True):
        for right, down in ((0, 8), (0, -8), (5, 8), (-5, 8), (5, -8), (-5, -8), (9, 0), (-9, 0), (0, 13), (0, -13)):
            box = symbols.next_test_box(x + right, y + down, test.rank)
            if (
                room.holds(box)
                and page.is_clear(box)
                and _leader_is_clear(page, np.array([x, y]), np.array(box.centre))
            ):
                page.line([x, x + right], [y, y + down], palette.NEXT_TEST)
                page.take_line([x, x + right], [y, y + down])
                symbols.next_test(page, x + right, y + down, test.rank, test.test == "new pit")
                break


def _names(page: Page, sheet: Contents, points: np.ndarray, room: Box) -> None:
    """Name each hole once, where there is room, and the tested ones first."""
    pits = sheet.samples.assign(x=points[:, 0], y=points[:, 1], later=sheet.samples["shown_as"] != "measured")
    for pit in pits.sort_values("later", kind="stable").drop_duplicates(["x", "y"]).itertuples():
        name = lettering.shortened(pit.name, 18, SMALL)
        page.label(places_around(pit.x, pit.y, 3.3, 4.3), name, QUIET, room)


def draw_key_plan(page: Page, box: Box, sheet: Contents) -> None:
    """The whole route with north up, and this sheet's length in heavy line."""
    strip = sheet.strip
    view = View.fitting(sheet.route_outline, box)
    page.line(*xy(view(sheet.route_outline)), RULE, 0.4)
    here = view(sheet.result.alignment.to_plane(strip.route.point_at(np.linspace(strip.start, strip.end, 40))))
    page.line(*xy(here), palette.INK, 1.2)
    page.circle(
        *xy(here[len(here) // 2]), 0.7, palette.INK, palette.INK
    )  # on a long route the line is too short to see


def north_arrow(page: Page, x: float, y: float, view: View, result: MapResult) -> None:
    """An arrow along the grid's northing axis. A local grid may point anywhere, and says so."""
    north, east = view.turn[1], view.turn[0]
    tip, tail = (x, y) + 5 * north, (x, y) - 3 * north
    for side, fill in ((1, palette.INK), (-1, WHITE)):
        page.shape(*xy(np.array([tip, tail, (x, y) - 5 * north + 2 * side * east])), fill, palette.INK)
    page.text(*xy((x, y) + 7.5 * north), "N", STRONG._replace(size=8), CENTRE)
    caption = "Site north" if result.alignment.crs is None else "Grid north"
    page.text(x, y + 12, caption, QUIET, CENTRE)
    page.take(Box.around(x, y, 9, 9))


def scale_bar(page: Page, x: float, y: float, room: float, scale: float) -> None:
    """The longest round length that fits in `room`."""
    most = room * scale / 1000
    decade = 10 ** np.floor(np.log10(most))
    metres = max(factor * decade for factor in (1, 2, 5) if factor * decade <= most)
    half = 500 * metres / scale
    for left, fill in ((x, palette.INK), (x + half, WHITE)):
        page.box(Box(left, y, left + half, y + 1.2), fill, palette.INK, THIN)
    page.text(x, y - 2, f"{metres / 1000:,g} km" if metres >= 1000 else f"{metres:g} m")
    page.take(Box(x, y, x + 2 * half, y + 1.2))
    page.text(x, y + 3.6, f"1:{scale:,.0f}", QUIET)
