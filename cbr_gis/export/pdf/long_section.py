"""CBR against chainage: the band, the samples, the threshold and the design steps."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from cbr_gis.export import palette
from cbr_gis.export.pdf import symbols
from cbr_gis.export.pdf.axes import CbrAxis
from cbr_gis.export.pdf.layout import runs
from cbr_gis.export.pdf.page import (
    CENTRE,
    GRID,
    HAIR,
    LEFT,
    PLAIN,
    QUIET,
    RIGHT,
    STRONG,
    WHITE,
    Box,
    Page,
    places_around,
)

if TYPE_CHECKING:
    from cbr_gis.export.pdf.contents import Contents

_GUESS_DASH = (0.6, 0.8)


def draw_long_section(page: Page, box: Box, sheet: Contents) -> None:
    """The CBR axis is the same on every sheet."""
    y, marks = CbrAxis(box, *sheet.cbr_range), sheet.strip.x(sheet.marks[0])
    with page.clipped(box):
        _band(page, box, sheet, y)
    page.strokes(marks, box.top, marks, box.bottom, GRID, HAIR)
    y.draw(page, sheet.result.settings.threshold)
    with page.clipped(box):
        _lines(page, sheet, y)
    _samples(page, box, sheet, y)


def _band(page: Page, box: Box, sheet: Contents, y: CbrAxis) -> None:
    profile, edges = sheet.profile, sheet.strip.x(sheet.edges)
    x = _points(edges)
    top, bottom = (np.pad(y(profile[column]), 1, "edge") for column in ("cbr_p95", "cbr_p05"))
    page.shape(np.append(x, x[::-1]), np.append(top, bottom[::-1]), palette.BAND)
    unknown = profile["evidence"].to_numpy() == "unsampled"
    for first, after in runs(unknown):
        if unknown[first]:
            symbols.unsampled(page, box._replace(left=edges[first], right=edges[after]))
    for edge in (top, bottom):
        page.line(x, edge, palette.ACCENT, HAIR)


def _lines(page: Page, sheet: Contents, y: CbrAxis) -> None:
    edges, median = sheet.strip.x(sheet.edges), y(sheet.profile["cbr_p50"])
    unknown = sheet.profile["evidence"].to_numpy() == "unsampled"
    for first, after in runs(unknown):
        x, level = _points(edges[first : after + 1]), np.pad(median[first:after], 1, "edge")
        page.line(x, level, *symbols.MEDIAN_PEN._replace(dash=_GUESS_DASH if unknown[first] else ()))
        page.take_line(x, level, reach=0)

    sections = sheet.sections
    steps = sheet.strip.x(sections[["distance_from", "distance_to"]].to_numpy().ravel())
    levels = y(sections["design_cbr"]).repeat(2)
    page.line(steps, levels, *symbols.DESIGN_PEN)
    page.take_line(steps, levels)


def _points(edges: np.ndarray) -> np.ndarray:
    """The middle of each step, and the two ends."""
    return np.concatenate([edges[:1], (edges[1:] + edges[:-1]) / 2, edges[-1:]])


def _samples(page: Page, box: Box, sheet: Contents, y: CbrAxis) -> None:
    samples = sheet.samples.dropna(subset="value")
    samples = samples.assign(x=sheet.strip.x(samples["distance"].to_numpy()), y=y(samples["value"].to_numpy()))
    rows = sorted(samples.itertuples(), key=lambda row: row.shown_as == "measured")
    for row in rows:
        symbols.sample(page, row.x, row.y, row.shown_as, weak=row.value < sheet.result.settings.threshold)
    for row in rows:
        if row.shown_as == "measured":
            text = row.bound or f"{row.value:.3g}"
            page.label(places_around(row.x, row.y, 2.4, 3.4), text, PLAIN, box)


def draw_chainages(page: Page, box: Box, sheet: Contents) -> None:
    """Chainage at each mark and at both ends, and both chainages of a station equation."""
    strip, notation = sheet.strip, sheet.result.notation
    route, room = strip.route, box.inset(-8, -1)
    equations = route.equations[strip.holds(route.equations)]
    back, ahead = route.chainage_at(equations, side="back"), route.chainage_at(equations)
    ends = [route.chainage_at([strip.start])[0], route.chainage_at([strip.end], side="back")[0]]
    labels = [
        *(
            (x, f"{notation.format(before, 1)} back = {notation.format(after, 1)} ahead", STRONG)
            for x, before, after in zip(strip.x(equations), back, ahead, strict=True)
        ),
        *((x, notation.format(each), STRONG) for x, each in zip((box.left, box.right), ends, strict=True)),
        *((x, notation.format(each), PLAIN) for x, each in zip(strip.x(sheet.marks[0]), sheet.marks[1], strict=True)),
    ]
    for x, text, style in labels:
        aligns = (CENTRE, LEFT, RIGHT) if "=" in text else (CENTRE,)
        page.label([(x, box.centre[1] + 0.4, align) for align in aligns], text, style, room, gap=1.5)
        page.line(x, [box.top, box.top + 1.2], palette.CASING)
    for x in strip.x(equations):
        page.shape(x + np.array([-1.2, 0, 1.2]), box.top + np.array([-2, 1.2, -2]), WHITE, palette.INK, 0.3)
    page.text(15, box.centre[1] + 0.4, "Chainage", QUIET)
