"""The plan of the whole job, on the first page."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from cbr_gis.chainage.units import job_units
from cbr_gis.corridor.profile import Evidence
from cbr_gis.export import palette
from cbr_gis.export.pdf import lettering
from cbr_gis.export.pdf.layout import Extent
from cbr_gis.export.pdf.page import (
    PLAIN,
    QUIET,
    RULE,
    STRONG,
    WHITE,
    Box,
    Page,
    Style,
    places_around,
    xy,
)
from cbr_gis.export.pdf.plan import View, between, north_arrow, scale_bar
from cbr_gis.export.pdf.symbols import UNSAMPLED_PEN, Pen

if TYPE_CHECKING:
    from cbr_gis.result import MapResult

_ROAD_WIDTH = 0.5
_STRETCH_WIDTHS = {"likely": 3.0, "possible": 1.7}
_SOFT_SPOT_PEN = Pen(palette.SOFT_SPOT, 5)


def draw_overview(page: Page, box: Box, result: MapResult, extents: list[Extent], numbers: range) -> float:
    """The whole job, with its soft spots and flagged stretches, and where each sheet lies. Returns the scale."""
    alignment = result.alignment
    coarse = np.vstack([route.point_at(np.linspace(0, route.length, 200)) for route in alignment.routes])
    view = View.fitting(alignment.to_plane(coarse), box._replace(bottom=box.bottom - 24).inset(10, 9))
    page.box(box, edge=RULE)
    _roads(page, view, result)
    _sheet_numbers(page, box, view, result, extents, numbers)
    north_arrow(page, box.right - 14, box.bottom - 16, view, result)
    scale_bar(page, box.right - 75, box.bottom - 10, 45, view.scale, job_units(result.notation))
    _key(page, box.left + 5, box.bottom - 20, result)
    return view.scale


def _roads(page: Page, view: View, result: MapResult) -> None:
    """The worst ground is drawn last, so that no route beside it hides it."""
    roads = {}
    for route in result.alignment.routes:
        distance = np.linspace(0, route.length, 2 + int(4000 * route.length / view.scale))
        road = view(result.alignment.to_plane(route.point_at(distance)))
        roads[route.name] = road, distance
        page.line(*xy(road), palette.CASING, _ROAD_WIDTH)
        page.take_line(*xy(road), reach=1.3)

    profile, stretches = result.profile, result.low_stretches
    unsampled = profile[profile["evidence"] == Evidence.UNSAMPLED].groupby(["route", "strip"])
    for (name, _), steps in unsampled:
        # Only the ends of a run of steps are not shared between two of them.
        for start, end in np.setxor1d(steps["distance_from"], steps["distance_to"]).reshape(-1, 2):
            x, y = between(*roads[name], start, end)
            page.line(x, y, WHITE, 2 * _ROAD_WIDTH)
            page.line(x, y, *UNSAMPLED_PEN)
    for level in ("possible", "likely"):
        for row in stretches[stretches["level"] == level].itertuples():
            line = between(*roads[row.route], row.distance_from, row.distance_to)
            page.line(*line, palette.LEVEL_COLOURS[level], _STRETCH_WIDTHS[level])
    for row in result.soft_spots.itertuples():
        x, y = between(*roads[row.route], row.distance_from, row.distance_to)
        page.line(x, y, *_SOFT_SPOT_PEN)


def _key(page: Page, left: float, top: float, result: MapResult) -> None:
    pens = {
        **({palette.SOFT_SPOT_LABEL: _SOFT_SPOT_PEN} if len(result.soft_spots) else {}),
        **{
            palette.LEVEL_LABELS[level]: Pen(palette.LEVEL_COLOURS[level], _STRETCH_WIDTHS[level])
            for level in _STRETCH_WIDTHS
        },
        palette.UNSAMPLED_LABEL: UNSAMPLED_PEN,
        "Not flagged": Pen(palette.CASING, _ROAD_WIDTH),
    }
    for number, (label, pen) in enumerate(pens.items()):
        page.line([left, left + 10], top + 4 * number, *pen)
        page.text(left + 13, top + 4 * number, label, Style(7))


def _sheet_numbers(page: Page, box: Box, view: View, result: MapResult, extents: list[Extent], numbers: range) -> None:
    room = box._replace(bottom=box.bottom - 26).inset(1, 1)

    def label(point: np.ndarray, text: str, style: Style) -> None:
        page.label(places_around(*xy(point), 4.5, 6), text, style, room, gap=1.5)

    several = len(result.alignment.routes) > 1
    points = [extent.route.point_at([extent.start, (extent.start + extent.end) / 2, extent.end]) for extent in extents]
    drawn = view(result.alignment.to_plane(np.vstack(points))).reshape(-1, 3, 2)
    for extent, (start, _, end) in zip(extents, drawn, strict=True):
        ends = [(start, 0.0)] * (extent.start == 0) + [(end, extent.end)] * (extent.end == extent.route.length)
        for point, distance in ends:
            name = lettering.shortened(extent.route.name, 30, PLAIN.size) + " " if several else ""
            label(point, name + result.notation.format(extent.route.chainage_at([distance])[0]), STRONG)
    # On a long road only some sheets can be numbered, and their joins would hide the stretches.
    sheet_length = 1000 * np.median([extent.end - extent.start for extent in extents]) / view.scale
    every = next((each for each in (1, 2, 5, 10, 20, 50, 100) if each * sheet_length >= 14), 200)
    for at, (number, (start, middle, end)) in enumerate(zip(numbers, drawn, strict=True)):
        if sheet_length >= 7:
            page.dots(*xy(np.array([start, end])), 0.6, WHITE, palette.INK)
        if at % every == 0 or len(extents) < 10:
            label(middle, f"Sheet {number}", QUIET)
