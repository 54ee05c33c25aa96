"""The upright axes of the charts: CBR, and the cumulative difference."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from cbr_gis.export import palette
from cbr_gis.export.long_section import CBR_TICKS
from cbr_gis.export.pdf.page import GRID, HAIR, PLAIN, RIGHT, STRONG, Box, Page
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
