"""The upright axes of the charts: CBR, and the cumulative difference."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from cbr_gis.export import palette
from cbr_gis.export.pdf.page import GRID, HAIR, PLAIN, RIGHT, STRONG, Box, Page
from cbr_gis.export.pdf.symbols import THRESHOLD_PEN

_ENDS = np.array([0.01, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 30, 50, 100, 200, 500, 1000])
_TICKS = np.union1d(_ENDS, [0.02, 0.05, 3, 7, 15])


class CbrAxis(NamedTuple):
    """A logarithmic axis up the side of a box."""

    box: Box
    low: float
    high: float

    def __call__(self, cbr: ArrayLike) -> np.ndarray:
        share = np.log(np.clip(cbr, self.low / 2, self.high * 2) / self.low) / np.log(self.high / self.low)
        return self.box.bottom - self.box.height * share

    def draw(self, page: Page, threshold: float) -> None:
        """The grid, the threshold and their labels."""
        box, level = self.box, float(self(threshold))
        ticks = _TICKS[(self.low <= _TICKS) & (self.high >= _TICKS)]
        page.strokes(box.left, self(ticks), box.right, self(ticks), GRID, HAIR)
        page.line([box.left, box.right], level, *THRESHOLD_PEN)
        page.take_line([box.left, box.right], level)
        page.text(box.left - 1.5, level, f"{threshold:g}", STRONG._replace(colour=palette.THRESHOLD), RIGHT)
        for tick in ticks:
            page.label([(box.left - 1.5, float(self(tick)), RIGHT)], f"{tick:g}", PLAIN, box.inset(-20, -2))
        page.box(box, edge=palette.CASING)


def round_range(cbr: np.ndarray) -> tuple[float, float]:
    """Round ends for an axis that holds all these values."""
    low, high = np.searchsorted(_ENDS, [cbr.min() / 1.1, cbr.max() * 1.05])
    return _ENDS[max(low - 1, 0)], _ENDS[min(high, len(_ENDS) - 1)]


def draw_difference(page: Page, box: Box, x: np.ndarray, difference: np.ndarray, boundaries: np.ndarray) -> None:
    """The curve is scaled to fill the box, since it is the changes of slope that matter."""
    middle, reach = (difference.max() + difference.min()) / 2, max(np.ptp(difference) / 2, 10)
    for level, y in ((middle + reach, box.top + 1.8), (middle - reach, box.bottom - 1.8)):
        page.text(box.left - 1.5, y, f"{round(level):,}".replace("-", "−"), PLAIN, RIGHT)
    page.strokes(boundaries, box.top, boundaries, box.bottom, palette.MUTED, HAIR)
    page.line(x, box.centre[1] - (difference - middle) / reach * (box.height / 2 - 1.8), palette.ACCENT, 0.35)
