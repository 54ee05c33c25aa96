"""The plan of the whole job, on the first page."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from cbr_gis.export import palette
from cbr_gis.export.pdf import lettering
from cbr_gis.export.pdf.layout import Strip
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


def draw_overview(page: Page, box: Box, result: MapResult, strips: list[Strip], first_strip: int) -> float:
    """The whole job, with its flagged stretches and where each sheet lies. Returns the scale."""
    alignment = result.alignment
    coarse = np.vstack([route.point_at(np.linspace(0, route.length, 200)) for route in alignment.routes])
    view = View.fitting(alignment.to_plane(coarse), box._replace(bottom=box.bottom - 24).inset(10, 9))
    page.box(box, edge=RULE)
    _roads(page, view, result)
    _sheet_numbers(page, box, view, result, strips, first_strip)
    north_arrow(page, box.right - 14, box.bottom - 16, view, result)
    scale_bar(page, box.right - 75, box.bottom - 10, 45, view.scale)
    _key(page, box.left + 5, box.bottom - 20)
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
    unsampled = profile[profile["evidence"] == "unsampled"].groupby("route")
    for name, steps in unsampled:
        # Only the ends of a run of steps are not shared between two of them.
        for start, end in np.setxor1d(steps["distance_from"], steps["distance_to"]).reshape(-1, 2):
            x, y = between(*roads[name], start, end)
            page.line(x, y, WHITE, 2 * _ROAD_WIDTH)
            page.line(x, y, *UNSAMPLED_PEN)
    for level in ("possible", "likely"):
        for row in stretches[stretches["level"] == level].itertuples():
            line = between(*roads[row.route], row.distance_from, row.distance_to)
            page.line(*line, palette.LEVEL_COLOURS[level], _STRETCH_WIDTHS[level])


def _key(page: Page, left: float, top: float) -> None:
    pens = {
        **{
            palette.LEVEL_LABELS[level]: Pen(palette.LEVEL_COLOURS[level], _STRETCH_WIDTHS[level])
            for level in _STRETCH_WIDTHS
        },
        palette.UNSAMPLED_LABEL: UNSAMPLED_PEN,
        "Not flagged": Pen(palette.CASING, _ROAD_WIDTH),
    }
    for number, (label, pen) in enumerate(pens.items()):
        page.line([left, left + 10], top + 5 * number, *pen)
        page.text(left + 13, top + 5 * number, label, Style(7))


def _sheet_numbers(page: Page, box: Box, view: View, result: MapResult, strips: list[Strip], first_strip: int) -> None:
    room = box._replace(bottom=box.bottom - 26).inset(1, 1)

    def label(point: np.ndarray, text: str, style: Style) -> None:
        page.label(places_around(*xy(point), 4.5, 6), text, style, room, gap=1.5)

    several = len(result.alignment.routes) > 1
    points = [strip.route.point_at([strip.start, (strip.start + strip.end) / 2, strip.end]) for strip in strips]
    drawn = view(result.alignment.to_plane(np.vstack(points))).reshape(-1, 3, 2)
    for strip, (start, _, end) in zip(strips, drawn, strict=True):
        ends = [(start, 0.0)] * (strip.start == 0) + [(end, strip.end)] * (strip.end == strip.route.length)
        for point, distance in ends:
            name = lettering.shortened(strip.route.name, 30, PLAIN.size) + " " if several else ""
            label(point, name + result.notation.format(strip.route.chainage_at([distance])[0]), STRONG)
    # On a long road only some sheets can be numbered, and their joins would hide the stretches.
    sheet_length = 1000 * np.median([strip.end - strip.start for strip in strips]) / view.scale
    every = next((each for each in (1, 2, 5, 10, 20, 50, 100) if each * sheet_length >= 14), 200)
    for number, (start, middle, end) in enumerate(drawn, first_strip):
        if sheet_length >= 7:
            page.circle(*xy(start), 0.6, WHITE, palette.INK)
            page.circle(*xy(end), 0.6, WHITE, palette.INK)
        if number % every == 0 or len(strips) < 10:
            label(middle, f"Sheet {number}", QUIET)
