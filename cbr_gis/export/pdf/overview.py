"""The plan of the whole job, on the first page."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from cbr_gis.export import palette
from cbr_gis.export.pdf import lettering
from cbr_gis.export.pdf.layout import Strip
from cbr_gis.export.pdf.page import (
    CENTRE,
    LEFT,
    PLAIN,
    QUIET,
    RIGHT,
    RULE,
    STRONG,
    WHITE,
    Box,
    Page,
    Style,
    xy,
)
from cbr_gis.export.pdf.plan import View, between, north_arrow, scale_bar

if TYPE_CHECKING:
    from cbr_gis.result import CorridorMap

_LINES: dict[str, tuple[str, str, float, tuple[float, ...]]] = {
    "likely": (palette.LEVEL_LABELS["likely"], palette.LEVEL_COLOURS["likely"], 3.0, ()),
    "possible": (palette.LEVEL_LABELS["possible"], palette.LEVEL_COLOURS["possible"], 1.7, ()),
    "unsampled": (palette.UNSAMPLED_LABEL, palette.UNSAMPLED, 0.7, (1.2, 0.8)),
    "road": ("Not flagged", palette.CASING, 0.5, ()),
}


def draw_overview(page: Page, box: Box, result: CorridorMap, strips: list[Strip], first_strip: int) -> float:
    """The whole job, with its flagged stretches and where each sheet lies. Returns the scale."""
    alignment = result.alignment
    coarse = np.vstack([route.point_at(np.linspace(0, route.length, 200)) for route in alignment.routes])
    view = View.fitting(alignment.to_plane(coarse), box._replace(bottom=box.bottom - 24).inset(10, 9))
    page.box(box, edge=RULE)
    unsampled = result.profile[result.profile["evidence"] == "unsampled"]
    for route in alignment.routes:
        distance = np.linspace(0, route.length, 2 + int(4000 * route.length / view.scale))
        road = view(alignment.to_plane(route.point_at(distance)))
        _line(page, xy(road), "road")
        page.take_line(*xy(road), reach=1.3)
        stretches = result.low_stretches[result.low_stretches["route"] == route.name]
        steps = unsampled[unsampled["route"] == route.name]
        gaps = np.setxor1d(steps["distance_from"], steps["distance_to"])
        limits = {
            "unsampled": gaps.reshape(-1, 2),
            **{
                level: stretches.loc[stretches["level"] == level, ["distance_from", "distance_to"]].to_numpy()
                for level in ("possible", "likely")
            },
        }
        for kind, pairs in limits.items():
            for start, end in pairs:
                _line(page, between(road, distance, start, end), kind)

    _sheet_numbers(page, box, view, result, strips, first_strip)
    north_arrow(page, box.right - 14, box.bottom - 16, view, result)
    scale_bar(page, box.right - 75, box.bottom - 10, 45, view.scale)
    for number, (label, colour, width, dash) in enumerate(_LINES.values()):
        y = box.bottom - 20 + 5 * number
        page.line([box.left + 5, box.left + 15], y, colour, width, dash)
        page.text(box.left + 18, y, label, Style(7))
    return view.scale


def _line(page: Page, points: tuple[np.ndarray, np.ndarray], kind: str) -> None:
    _, colour, width, dash = _LINES[kind]
    if dash:
        page.line(*points, WHITE, width)
    page.line(*points, colour, width, dash)


def _sheet_numbers(
    page: Page, box: Box, view: View, result: CorridorMap, strips: list[Strip], first_strip: int
) -> None:
    room = box._replace(bottom=box.bottom - 26).inset(1, 1)

    def label(point: np.ndarray, text: str, style: Style) -> None:
        shifts = [(0, -4, CENTRE), (3.5, 0, LEFT), (0, 4, CENTRE), (-3.5, 0, RIGHT), (3, -4, LEFT), (-3, -4, RIGHT)]
        shifts += [(3, 4, LEFT), (-3, 4, RIGHT)]
        places = [(point[0] + right, point[1] + down, align) for right, down, align in shifts]
        if taken := page.label(places, text, style, room):
            page.take(taken.inset(-2, -1))

    several = len(result.alignment.routes) > 1
    points = [strip.route.point_at([strip.start, (strip.start + strip.end) / 2, strip.end]) for strip in strips]
    drawn = view(result.alignment.to_plane(np.vstack(points))).reshape(-1, 3, 2)
    for strip, (start, _, end) in zip(strips, drawn, strict=True):
        ends = [(start, 0.0)] * (strip.start == 0) + [(end, strip.end)] * (strip.end == strip.route.length)
        for point, distance in ends:
            name = lettering.shortened(strip.route.name, 30, PLAIN.size) + " " if several else ""
            label(point, name + result.notation.format(strip.route.chainage_at([distance])[0]), STRONG)
    for number, (start, middle, end) in enumerate(drawn, first_strip):
        if np.hypot(*(end - start)) > 2.5:
            page.circle(*xy(start), 0.6, WHITE, palette.INK)
            page.circle(*xy(end), 0.6, WHITE, palette.INK)
        label(middle, f"Sheet {number}", QUIET)
