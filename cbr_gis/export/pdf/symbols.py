"""The marks that the plan, the long section and the key share. Each differs in shape, so none depends on colour."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from cbr_gis.export import palette
from cbr_gis.export.long_section import MARKERS
from cbr_gis.export.pdf.lettering import CENTRE, Style
from cbr_gis.export.pdf.page import GRID, THIN, WHITE, Box, Page, ink_on, text_box


class Pen(NamedTuple):
    """The arguments of `Page.line` after its points."""

    colour: str
    width: float
    dash: tuple[float, ...] = ()


UNSAMPLED_PEN = Pen(palette.UNSAMPLED, 0.7, (1.5, 1))
THRESHOLD_PEN = Pen(palette.THRESHOLD, 0.35, (2, 1))
MEDIAN_PEN = Pen(palette.ACCENT, 0.3)
DESIGN_PEN = Pen(palette.DESIGN, 0.6)
MODEL_PEN = Pen(palette.DESIGN, 0.3, (1.2, 0.8))
GROUND_PEN = Pen(palette.SOIL_COLOURS["topsoil"], 0.35)
BETWEEN_HOLES_PEN = GROUND_PEN._replace(width=0.25, dash=(1, 0.7))
FORMATION_PEN = Pen(palette.INK, 0.45)
PROBE_PEN = Pen(palette.SOFT_SPOT, 0.25)
SOFT_TINT = "#e6d5c6"
LOG_WIDTH = 1.3
_NUMBER = Style(colour=palette.NEXT_TEST, bold=True)
_DIAMOND = ((-0.8, 0), (0, 0.8), (0.8, 0), (0, -0.8))
_SQUARE = ((-0.6, -0.6), (0.6, -0.6), (0.6, 0.6), (-0.6, 0.6))


def samples(page: Page, x: Any, y: Any, shown_as: str, weak: bool = False) -> None:
    """Samples that are `measured`, `predicted`, of an `other_kind`, `outside` the window, `rejected` or none."""
    colour, shape = palette.THRESHOLD if weak else palette.INK, MARKERS.get(shown_as)
    if shape == "circle":
        page.dots(x, y, 0.9, colour, WHITE)
    elif shape == "diamond":
        page.marks(x, y, _DIAMOND, WHITE, colour, THIN)
    elif shape == "square":
        page.marks(x, y, _SQUARE, colour, WHITE, 0.1)
    elif shown_as == "outside":
        page.dots(x, y, 0.5, WHITE, palette.THRESHOLD if weak else palette.MUTED)
    elif shape == "x":
        for up in (1, -1):
            page.strokes(x - 1, y - up, x + 1, y + up, palette.DECISION, 0.4)
    else:
        page.dots(x, y, 0.3, palette.MUTED, palette.MUTED)
    page.take_points(x, y, 0.7)


def all_samples(page: Page, x: np.ndarray, y: np.ndarray, shown_as: np.ndarray, weak: np.ndarray) -> None:
    """Samples of every kind, with weak results on top."""
    present = set(zip(shown_as.tolist(), weak.tolist(), strict=True))
    for kind in ("not_mapped", "outside", "predicted", "other_kind", "measured", "rejected"):
        for is_weak in (False, True):
            if (kind, is_weak) in present:
                these = (shown_as == kind) & (weak == is_weak)
                samples(page, x[these], y[these], kind, is_weak)


def caution(page: Page, x: Any, y: float) -> None:
    """Soils that CBR alone should not pass."""
    page.marks(x, y, ((-1, 0.8), (0, -0.9), (1, 0.8)), palette.INK, WHITE, 0.1)


def water(page: Page, x: Any, y: Any) -> None:
    """Water struck in holes."""
    page.marks(x, y, ((-1.1, -1.4), (1.1, -1.4), (0, 0)), palette.WATER, WHITE, 0.1)


def made_ground(page: Page, x: Any, top: Any, bottom: Any) -> None:
    """A cross over strata of made ground."""
    for side in (-LOG_WIDTH / 2, LOG_WIDTH / 2):
        page.strokes(x - side, top, x + side, bottom, palette.INK, 0.1)


def soft_spot(page: Page, box: Box, fill: str | None = SOFT_TINT) -> None:
    """Ground to dig out, in section."""
    page.box(box, fill, palette.SOFT_SPOT, 0.3)


def next_test(page: Page, x: float, y: float, rank: int, new_pit: bool) -> None:
    """A recommended test with its rank: solid for a new pit, hollow for a sample in store."""
    box, fill = _next_test_box(x, y, rank), palette.NEXT_TEST if new_pit else WHITE
    page.box(box, fill, palette.NEXT_TEST, 0.3)
    page.text(x, y, str(rank), _NUMBER._replace(colour=WHITE) if new_pit else _NUMBER, CENTRE)
    page.take(box)


def next_test_near(page: Page, x: float, y: float, shifts: Iterable[tuple[float, float]], test: Any, room: Box) -> None:
    """A recommended test at the first shift from its place that is clear, with a line to that place."""
    for right, down in shifts:
        box = _next_test_box(x + right, y + down, test.rank)
        if room.holds(box) and page.is_clear(box):
            page.line([x, x + right], [y, y + down], palette.NEXT_TEST)
            page.take_line(np.array([x, x + right]), np.array([y, y + down]))
            next_test(page, x + right, y + down, test.rank, test.new_pit)
            return


def _next_test_box(x: float, y: float, rank: int) -> Box:
    return text_box(x, y, str(rank), _NUMBER, CENTRE).inset(-0.9, -0.6)


def stretch(page: Page, box: Box, level: str) -> str:
    """A flagged stretch. Returns the colour for text on it."""
    page.box(box, palette.LEVEL_COLOURS[level], palette.CASING, 0.1)
    return ink_on(palette.LEVEL_COLOURS[level])


def beside_stretch(page: Page, x: ArrayLike, y: ArrayLike, width: float) -> None:
    """A line on each side of a road of this width, along a likely weak stretch."""
    page.line(x, y, palette.LEVEL_COLOURS["likely"], width + 2.2)
    page.line(x, y, WHITE, width + 1.2)


def unsampled(page: Page, box: Box) -> None:
    """Ground that is not known."""
    page.box(box, WHITE)
    page.hatch(box, palette.UNSAMPLED)


def earthworks(page: Page, box: Box, kind: str) -> None:
    """`cut`, `fill` or `high_fill`. A cutting hangs from the top of its band, and fill stands on the bottom."""
    middle = box.centre[1]
    if kind == "cut":
        page.box(box._replace(bottom=middle), palette.CASING)
    elif kind == "fill":
        page.box(box._replace(top=middle), GRID, palette.HIGH_FILL)
    else:
        page.box(box, WHITE, palette.HIGH_FILL)
        for rising in (True, False):
            page.hatch(box, palette.HIGH_FILL, rising)
