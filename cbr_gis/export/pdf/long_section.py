"""CBR against chainage: the band, the samples, the threshold and the design steps, with their axes."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from cbr_gis.export import palette
from cbr_gis.export.long_section import CBR_TICKS
from cbr_gis.export.pdf import symbols
from cbr_gis.export.pdf.contents import Sheet, Strip
from cbr_gis.export.pdf.layout import runs
from cbr_gis.export.pdf.lettering import CENTRE, LEFT, PLAIN, RIGHT, STRONG
from cbr_gis.export.pdf.page import GRID, HAIR, WHITE, Box, Page, places_around
from cbr_gis.export.pdf.symbols import THRESHOLD_PEN

_TICKS = np.array(CBR_TICKS)
_THRESHOLD = STRONG._replace(colour=palette.THRESHOLD)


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
        ticks = _TICKS[(self.low <= _TICKS) & (self.high >= _TICKS)]
        levels, room = self(ticks), box.inset(-20, -1.2)
        page.strokes(box.left, levels, box.right, levels, GRID, HAIR)
        page.line([box.left, box.right], level, *THRESHOLD_PEN)
        page.label([(box.left - 1.5, level, RIGHT)], f"{threshold:g}", _THRESHOLD, room)
        for tick, y in zip(ticks.tolist(), levels.tolist(), strict=True):
            page.label([(box.left - 1.5, y, RIGHT)], f"{tick:g}", PLAIN, room)
        page.take(Box(box.left, level, box.right, level))
        page.box(box, edge=palette.CASING)


def draw_difference(page: Page, box: Box, x: np.ndarray, difference: np.ndarray, boundaries: np.ndarray) -> None:
    """The curve is scaled to fill the box, since it is the changes of slope that matter."""
    middle, reach = (difference.max() + difference.min()) / 2, max(np.ptp(difference) / 2, 10)
    for level, y in ((middle + reach, box.top + 1.8), (middle - reach, box.bottom - 1.8)):
        page.text(box.left - 1.5, y, f"{round(level):,}".replace("-", "−"), PLAIN, RIGHT)
    page.strokes(boundaries, box.top, boundaries, box.bottom, palette.MUTED, HAIR)
    page.line(x, box.centre[1] - (difference - middle) / reach * (box.height / 2 - 1.8), palette.ACCENT, 0.35)


_GUESS_PEN = symbols.MEDIAN_PEN._replace(dash=(0.6, 0.8))
_SIDES: tuple[Literal["back", "ahead"], ...] = ("back", "ahead")
_WEAK = PLAIN._replace(colour=palette.THRESHOLD)


def draw_long_section(page: Page, box: Box, sheet: Sheet, strip: Strip) -> None:
    """The CBR axis is the same on every sheet."""
    y, marks = CbrAxis(box, *sheet.job.cbr_range), sheet.extent.x(sheet.extent.marks)
    edges, profile = sheet.extent.x(strip.edges), strip.profile
    x = step_points(edges)
    top, bottom, median = (y(to_ends(profile[column])) for column in ("cbr_p95", "cbr_p05", "cbr_p50"))
    page.shape(np.concatenate([x, x[::-1]]), np.concatenate([top, bottom[::-1]]), palette.BAND, palette.ACCENT, HAIR)
    parts = [(first, after, profile["unsampled"][first]) for first, after in runs(profile["unsampled"])]
    for first, after, unsampled in parts:
        if unsampled:
            symbols.unsampled(page, box._replace(left=edges[first], right=edges[after]))
    page.strokes(marks, box.top, marks, box.bottom, GRID, HAIR)
    y.draw(page, sheet.job.result.settings.threshold)
    for first, after, unsampled in parts:
        page.line(x[first : after + 2], median[first : after + 2], *(_GUESS_PEN if unsampled else symbols.MEDIAN_PEN))
    page.take_points(x, median, 0)
    _design(page, sheet, strip, y)
    _samples(page, box, sheet, strip, y)


def step_points(edges: np.ndarray) -> np.ndarray:
    """The middle of each step, and the two ends."""
    return np.concatenate([edges[:1], (edges[1:] + edges[:-1]) / 2, edges[-1:]])


def to_ends(values: np.ndarray) -> np.ndarray:
    """The steps' values at their `step_points`."""
    return np.concatenate([values[:1], values, values[-1:]])


def _design(page: Page, sheet: Sheet, strip: Strip, y: CbrAxis) -> None:
    sections = strip.sections
    ends = sheet.extent.x(np.column_stack([sections["distance_from"], sections["distance_to"]]))
    for at in np.flatnonzero(np.abs(sections["model_cbr"] - sections["design_cbr"]) > 0):
        page.line(ends[at], y(sections["model_cbr"][at]), *symbols.MODEL_PEN)
    levels = y(sections["design_cbr"]).repeat(2)
    page.line(ends.ravel(), levels, *symbols.DESIGN_PEN)
    page.take_line(ends.ravel(), levels)


def _samples(page: Page, box: Box, sheet: Sheet, strip: Strip, axis: CbrAxis) -> None:
    """Results outside the depth window are on the logs, where the sheet has any."""
    rows = strip.samples
    rows = rows[np.isfinite(rows["value"]) & ((rows["shown_as"] != "outside") | (not sheet.job.has_logs))]
    x, y = sheet.extent.x(rows["distance"]), axis(rows["value"])
    symbols.all_samples(page, x, y, rows["shown_as"], rows["weak"])
    written = np.flatnonzero((rows["text"] != "") & (rows["shown_as"] != "outside"))
    for at in written[np.argsort(rows["priority"][written], kind="stable")].tolist():
        if rows["shown_as"][at] != "other_kind" or rows["weak"][at] or not sheet.job.has_logs:
            places = places_around(float(x[at]), float(y[at]), 2.3, 3.4)
            page.label(places, rows["text"][at], _WEAK if rows["weak"][at] else PLAIN, box)


def draw_chainages(page: Page, box: Box, sheet: Sheet) -> None:
    """Chainage at each mark and at both ends, and both chainages of a station equation."""
    extent, notation = sheet.extent, sheet.job.result.notation
    route, room, y = extent.route, box.inset(-8, -1), box.centre[1] + 0.4
    for distance in route.equations[extent.holds(route.equations)].tolist():
        x, (back, ahead) = float(extent.x(distance)), (route.chainage_at([distance], side)[0] for side in _SIDES)
        text = f"{notation.format(back, 1)} back = {notation.format(ahead, 1)} ahead"
        page.label([(x, y, align) for align in (CENTRE, LEFT, RIGHT)], text, STRONG, room, gap=1.5)
        page.marks(x, box.top, ((-1.2, -2), (0, 1.2), (1.2, -2)), WHITE, palette.INK, 0.3)
    for x, text in zip((box.left, box.right), extent.chainages(notation), strict=True):
        page.label([(x, y, CENTRE)], text, STRONG, room, gap=1.5)
    for x, text in sheet.marks:
        page.label([(x, y, CENTRE)], text, PLAIN, room, gap=1.5)
    ticks = [box.left, *(x for x, _ in sheet.marks), box.right]
    page.strokes(ticks, box.top, ticks, box.top + 1.2, palette.CASING, 0.2)
