"""The marks that the plan, the long section and the key share. Each differs in shape, so none depends on colour."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from cbr_gis.export import palette
from cbr_gis.export.pdf.page import CENTRE, GRID, THIN, WHITE, Box, Page, Style, ink_on, text_box


class Pen(NamedTuple):
    """The arguments of `Page.line` after its points."""

    colour: str
    width: float
    dash: tuple[float, ...] = ()


UNSAMPLED_PEN = Pen(palette.UNSAMPLED, 0.7, (1.5, 1))
THRESHOLD_PEN = Pen(palette.THRESHOLD, 0.35, (2, 1))
MEDIAN_PEN = Pen(palette.ACCENT, 0.3)
DESIGN_PEN = Pen(palette.DESIGN, 0.6)
_NUMBER = Style(colour=palette.NEXT_TEST, bold=True)


def sample(page: Page, x: float, y: float, shown_as: str, weak: bool = False) -> None:
    """A sample that is `measured`, `predicted`, of an `other_kind`, `outside` the depth window or `not_mapped`."""
    colour = palette.THRESHOLD if weak else palette.INK
    if shown_as == "measured":
        page.circle(x, y, 0.95, colour, WHITE)
    elif shown_as == "predicted":
        page.shape(x + np.array([-0.8, 0, 0.8, 0]), y + np.array([0, 0.8, 0, -0.8]), WHITE, colour)
    elif shown_as == "other_kind":
        page.strokes(x - 0.7, [y - 0.7, y + 0.7], x + 0.7, [y + 0.7, y - 0.7], colour, 0.3)
    elif shown_as == "outside":
        page.strokes([x - 0.8, x], [y, y - 0.8], [x + 0.8, x], [y, y + 0.8], palette.MUTED, THIN)
    else:
        page.circle(x, y, 0.3, palette.MUTED, palette.MUTED)
    page.take(Box.around(x, y, 0.8, 0.8))


def caution(page: Page, x: float, y: float) -> None:
    """A soil that CBR alone should not pass."""
    page.shape(x + np.array([-1.1, 0, 1.1]), y + np.array([0.9, -1.0, 0.9]), palette.INK, WHITE, 0.1)


def next_test_box(x: float, y: float, rank: int) -> Box:
    """The space that the mark of a next test takes."""
    return text_box(x, y, str(rank), _NUMBER, CENTRE).inset(-0.9, -0.6)


def next_test(page: Page, x: float, y: float, rank: int, new_pit: bool) -> None:
    """A recommended test with its rank: solid for a new pit, hollow for a sample in store."""
    box, fill = next_test_box(x, y, rank), palette.NEXT_TEST if new_pit else WHITE
    page.box(box, fill, palette.NEXT_TEST, 0.3)
    page.text(x, y, str(rank), _NUMBER._replace(colour=WHITE) if new_pit else _NUMBER, CENTRE)
    page.take(box)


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
