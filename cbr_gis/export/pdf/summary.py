"""The first page: the answer, how far to trust it, the method, and a plan of the whole job."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from cbr_gis.export import palette
from cbr_gis.export.pdf import lettering
from cbr_gis.export.pdf.frame import BODY_AREA
from cbr_gis.export.pdf.layout import Strip
from cbr_gis.export.pdf.page import (
    BODY,
    CENTRE,
    LEFT,
    PLAIN,
    QUIET,
    RIGHT,
    RULE,
    STRONG,
    TINT,
    WHITE,
    Box,
    Page,
    Style,
    xy,
)
from cbr_gis.export.pdf.plan import View, between, north_arrow, scale_bar
from cbr_gis.export.wording import method, quantities_note

if TYPE_CHECKING:
    from cbr_gis.result import CorridorMap

_TEXT = BODY_AREA._replace(right=200)
_MAP = BODY_AREA._replace(left=208)
_HEADING, _BODY = Style(9, palette.ACCENT, bold=True), Style(BODY)
_LINES: dict[str, tuple[str, str, float, tuple[float, ...]]] = {
    "likely": (palette.LEVEL_LABELS["likely"], palette.LEVEL_COLOURS["likely"], 3.0, ()),
    "possible": (palette.LEVEL_LABELS["possible"], palette.LEVEL_COLOURS["possible"], 1.7, ()),
    "unsampled": (palette.UNSAMPLED_LABEL, palette.UNSAMPLED, 0.7, (1.2, 0.8)),
    "road": ("Not flagged", palette.CASING, 0.5, ()),
}


def draw_summary(page: Page, result: CorridorMap, strips: list[Strip], first_strip: int) -> str:
    """Draw the page, and return its scale for the title block. `first_strip` is the number of the first strip sheet."""
    top = page.paragraph(_TEXT._replace(bottom=_TEXT.top + 18), result.title, Style(17, bold=True)) + 2
    top = page.paragraph(_TEXT._replace(top=top), result.answer, Style(11)) + 4
    top = _figures(page, _TEXT._replace(top=top, bottom=top + 19), result) + 2

    lines = list(_account(result, len(strips), first_strip))
    for number, (gap, line, style) in enumerate(lines):
        if top + gap + 3 * style.leading > _TEXT.bottom and number < len(lines) - 2:
            page.lines(
                _TEXT.left, top + 1, ["The rest is on the Summary sheet of schedules.xlsx."], _BODY._replace(bold=True)
            )
            break
        top = page.lines(_TEXT.left, top + gap, [line], style)
    return f"1:{_overview(page, result, strips, first_strip):,.0f}"


def _figures(page: Page, box: Box, result: CorridorMap) -> float:
    km, design = {name: metres / 1000 for name, metres in result.lengths.items()}, result.design_sections["design_cbr"]
    figures = {
        "Road": f"{km['total']:,.2f} km" if km["total"] < 1000 else f"{km['total']:,.0f} km",
        palette.LEVEL_LABELS["likely"]: f"{km['likely']:,.2f} km",
        palette.LEVEL_LABELS["possible"]: f"{km['possible']:,.2f} km",
        "Unsampled": f"{km['unsampled']:,.2f} km",
        "Design CBR (%)": " to ".join(f"{each:g}" for each in sorted({design.min(), design.max()})),
    }
    width = (box.width + 2) / len(figures)
    for number, (name, figure) in enumerate(figures.items()):
        tile = box._replace(left=box.left + number * width, right=box.left + (number + 1) * width - 2)
        page.box(tile, TINT)
        page.text(tile.left + 2.5, tile.top + 5, name, Style(BODY, palette.MUTED))
        page.text(tile.left + 2.5, tile.top + 12.5, figure, Style(12, bold=True))
    return box.bottom


def _account(result: CorridorMap, strips: int, first_strip: int) -> Iterator[tuple[float, str, Style]]:
    """Each line of the text, with the gap above it. What matters least comes last, where it may be cut."""
    total = result.quantities.iloc[-1]

    def amount(name: str, unit: str) -> str:
        low, expected, high = (total[f"{name}_{end}"] for end in ("low", "expected", "high"))
        return f"{expected:,.0f} {unit} (low {low:,.0f}, high {high:,.0f})"

    volume = f" The volume of treatment is {amount('volume', 'm³')}." if result.settings.treatment else ""
    last = first_strip + strips - 1
    parts = {
        "How far to trust it": [" ".join(result.check.sentences())],
        "Quantities": [
            f"The length expected to be below CBR {result.settings.threshold:g}, flagged or not, is "
            f"{amount('weak_length', 'm')}.{volume} {quantities_note(result)}"
        ],
        "Method": [f"{name}. {text}" for name, text in method(result).items()],
        "Sheets": [
            f"The schedules start on sheet 2, and the strip plan is on sheet {first_strip}"
            + f" to sheet {last}" * (strips > 1)
            + ". Every sample, and the reason for any that was set aside, is in schedules.xlsx."
        ],
        "Inputs": [f"{name}, SHA-256 {checksum[:16]}…" for name, checksum in result.inputs],
        "Notes": list(result.notes),
    }
    for heading, paragraphs in parts.items():
        if paragraphs:
            yield 3, heading, _HEADING
        for paragraph in paragraphs[:60]:
            for number, line in enumerate(lettering.wrapped(paragraph, _TEXT.width, BODY)):
                yield 0 if number else 0.8, line, _BODY


def _overview(page: Page, result: CorridorMap, strips: list[Strip], first_strip: int) -> float:
    """The whole job, with its flagged stretches and where each sheet lies."""
    alignment = result.alignment
    coarse = np.vstack([route.point_at(np.linspace(0, route.length, 200)) for route in alignment.routes])
    view = View.fitting(alignment.to_plane(coarse), _MAP._replace(bottom=_MAP.bottom - 24).inset(14, 12))
    page.box(_MAP, edge=RULE)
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

    _sheet_numbers(page, view, result, strips, first_strip)
    north_arrow(page, _MAP.right - 14, _MAP.bottom - 16, view, result)
    scale_bar(page, _MAP.right - 75, _MAP.bottom - 10, 45, view.scale)
    for number, (label, colour, width, dash) in enumerate(_LINES.values()):
        y = _MAP.bottom - 20 + 5 * number
        page.line([_MAP.left + 5, _MAP.left + 15], y, colour, width, dash)
        page.text(_MAP.left + 18, y, label, Style(7))
    return view.scale


def _line(page: Page, points: tuple[np.ndarray, np.ndarray], kind: str) -> None:
    _, colour, width, dash = _LINES[kind]
    if dash:
        page.line(*points, WHITE, width)
    page.line(*points, colour, width, dash)


def _sheet_numbers(page: Page, view: View, result: CorridorMap, strips: list[Strip], first_strip: int) -> None:
    room = _MAP._replace(bottom=_MAP.bottom - 26).inset(1, 1)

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
