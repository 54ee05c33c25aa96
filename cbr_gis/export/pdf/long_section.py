"""CBR against chainage: the band, the samples, the threshold and the design steps, with their axes."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from cbr_gis.export import palette
from cbr_gis.export.long_section import ticks
from cbr_gis.export.pdf import symbols
from cbr_gis.export.pdf.contents import Sheet, Strip
from cbr_gis.export.pdf.lettering import CENTRE, LEFT, PLAIN, RIGHT, STRONG
from cbr_gis.export.pdf.page import GRID, HAIR, WHITE, Box, Page, places_around
from cbr_gis.export.pdf.symbols import THRESHOLD_PEN
from cbr_gis.export.wording import equation

_THRESHOLD = STRONG._replace(colour=palette.THRESHOLD)
_GUESS_PEN = symbols.MEDIAN_PEN._replace(dash=(0.6, 0.8))
_WEAK = PLAIN._replace(colour=palette.THRESHOLD)


class CbrAxis(NamedTuple):
    """A logarithmic axis up the side of a box. Values beyond it are held at its ends."""

    box: Box
    low: float
    high: float

    def __call__(self, cbr: ArrayLike) -> np.ndarray:
        held = np.minimum(np.maximum(cbr, self.low), self.high)
        return self.box.bottom - np.log(held / self.low) * (self.box.height / np.log(self.high / self.low))

    def draw(self, page: Page, threshold: float) -> None:
        """The grid, the threshold and their labels."""
        box, level = self.box, float(self(threshold))
        cbrs = ticks(self.low, self.high)
        levels, room = self(cbrs), box.inset(-20, -1.2)
        page.strokes(box.left, levels, box.right, levels, GRID, HAIR)
        page.line([box.left, box.right], level, *THRESHOLD_PEN)
        page.label([(box.left - 1.5, level, RIGHT)], f"{threshold:g}", _THRESHOLD, room)
        for tick, y in zip(cbrs, levels.tolist(), strict=True):
            page.label([(box.left - 1.5, y, RIGHT)], f"{tick:g}", PLAIN, room)
        page.take(Box(box.left, level, box.right, level))
        page.box(box, edge=palette.CASING)


def draw_difference(strips: list[Strip], page: Page, box: Box) -> None:
    """The cumulative difference, scaled to fill the box, since it is the changes of slope that matter."""
    x = np.concatenate([each.extent.x(each.profile["distance_to"]) for each in strips])
    difference = np.concatenate([each.profile["cumulative_difference"] for each in strips])
    middle, reach = (difference.max() + difference.min()) / 2, max(np.ptp(difference) / 2, 10)
    for level, y in ((middle + reach, box.top + 1.8), (middle - reach, box.bottom - 1.8)):
        page.text(box.left - 1.5, y, f"{round(level):,}".replace("-", "−"), PLAIN, RIGHT)
    boundaries = np.concatenate([each.extent.x(each.sections["distance_from"][1:]) for each in strips])
    if len(boundaries) < 100:  # more would only shade the chart grey
        page.strokes(boundaries, box.top, boundaries, box.bottom, palette.MUTED, HAIR)
    page.line(x, box.centre[1] - (difference - middle) / reach * (box.height / 2 - 1.8), palette.ACCENT, 0.35)


def draw_long_section(strip: Strip, page: Page, box: Box) -> None:
    """One strip's long section, on the CBR axis that every sheet has."""
    job, extent = strip.job, strip.extent
    y, marks, x = CbrAxis(box, *job.cbr_range), extent.x(extent.marks), step_points(strip)
    top, bottom, median = (y(to_ends(strip.profile[column])) for column in ("cbr_p95", "cbr_p05", "cbr_p50"))
    page.shape(np.concatenate([x, x[::-1]]), np.concatenate([top, bottom[::-1]]), palette.BAND, palette.ACCENT, HAIR)
    page.strokes(marks, box.top, marks, box.bottom, GRID, HAIR)
    page.line(x, median, *symbols.MEDIAN_PEN)
    for gap in draw_gaps(strip, page, box):
        within = (gap.left <= x) & (x <= gap.right)
        page.line(x[within], median[within], *_GUESS_PEN)
    y.draw(page, job.result.settings.threshold)
    page.take_line(x, median, 0)
    for cell, row in extent.cells(box, strip.sections):
        if abs(row.model_cbr - row.design_cbr) > 0:
            ends, level = np.array([cell.left, cell.right]), y([row.model_cbr] * 2)
            page.line(ends, level, *symbols.MODEL_PEN)
            page.take_line(ends, level)
    page.take_line(*draw_design(strip, page, y, symbols.DESIGN_PEN.width))
    _samples(strip, page, y)


def draw_gaps(strip: Strip, page: Page, box: Box) -> list[Box]:
    """Hatch the unsampled lengths, and return where they are."""
    gaps = [cell for cell, _ in strip.extent.cells(box, strip.gaps)]
    for gap in gaps:
        symbols.unsampled(page, gap)
    return gaps


def draw_design(strip: Strip, page: Page, y: CbrAxis, width: float) -> tuple[np.ndarray, np.ndarray]:
    """Draw the design CBR as steps, and return their corners."""
    rows = strip.sections
    x = strip.extent.x(np.column_stack([rows["distance_from"], rows["distance_to"]])).ravel()
    page.line(x, levels := y(rows["design_cbr"]).repeat(2), palette.DESIGN, width)
    return x, levels


def step_points(strip: Strip) -> np.ndarray:
    """Where the middle of each step of the profile is across the sheet, and its two ends."""
    edges = strip.extent.x(strip.edges)
    return np.concatenate([edges[:1], (edges[1:] + edges[:-1]) / 2, edges[-1:]])


def to_ends(values: np.ndarray) -> np.ndarray:
    """The steps' values at their `step_points`."""
    return np.concatenate([values[:1], values, values[-1:]])


def _samples(strip: Strip, page: Page, axis: CbrAxis) -> None:
    """Results outside the depth window are on the logs, where the sheet has any."""
    rows = strip.samples
    rows = rows[np.isfinite(rows["value"]) & ((rows["shown_as"] != "outside") | (not strip.job.has_logs))]
    x, y = strip.extent.x(rows["distance"]), axis(rows["value"])
    symbols.all_samples(page, x, y, rows["shown_as"], rows["weak"])
    written = np.flatnonzero((rows["text"] != "") & (rows["shown_as"] != "outside"))
    for at in written[np.argsort(rows["priority"][written], kind="stable")].tolist():
        if rows["shown_as"][at] != "other_kind" or rows["weak"][at] or not strip.job.has_logs:
            places = places_around(float(x[at]), float(y[at]), 2.3, 3.4, 4.5)
            page.label(places, rows["text"][at], _WEAK if rows["weak"][at] else PLAIN, axis.box)


def draw_chainages(sheet: Sheet, page: Page, box: Box) -> None:
    """Chainage at each mark and at both ends, and both chainages of a station equation."""
    extent, notation = sheet.extent, sheet.job.result.notation
    route, room, y = extent.route, box.inset(-8, -1), box.centre[1] + 0.4
    for distance in route.equations[extent.holds(route.equations)].tolist():
        x, text = float(extent.x(distance)), equation(route, distance, notation)
        page.label([(x, y, align) for align in (CENTRE, LEFT, RIGHT)], text, STRONG, room, gap=1.5)
        page.marks(x, box.top, ((-1.2, -2), (0, 1.2), (1.2, -2)), WHITE, palette.INK, 0.3)
    for x, text in zip((box.left, box.right), extent.chainages(notation), strict=True):
        page.label([(x, y, CENTRE)], text, STRONG, room, gap=1.5)
    for x, text in sheet.marks:
        page.label([(x, y, CENTRE)], text, PLAIN, room, gap=1.5)
    marks = [box.left, *(x for x, _ in sheet.marks), box.right]
    page.strokes(marks, box.top, marks, box.top + 1.2, palette.CASING, 0.2)
