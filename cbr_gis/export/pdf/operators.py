"""Lines and text in PDF's own operators. Millimetres go in, and whole hundredths of one come out.

reportlab's path and text objects format each number in Python, which would be most of the cost of a long road.
"""

import re
from functools import cache

import numpy as np
from numpy.typing import ArrayLike
from reportlab.lib.colors import HexColor
from reportlab.pdfgen.canvas import Canvas

from cbr_gis.export.pdf import lettering

_UNITS = 100  # to a millimetre
_ESCAPES = str.maketrans({"\\": "\\\\", "(": "\\(", ")": "\\)"})


def in_page_units(code: list[str], height: float) -> str:
    """The operators of a page this high, whose y runs down from its top."""
    scale = 1 / (_UNITS * lettering.POINT)
    return "\n".join([f"q {scale:.8f} 0 0 {-scale:.8f} 0 {height / lettering.POINT:.4f} cm 1 j", *code, "Q"])


def repeated(pattern: str, *columns: ArrayLike) -> str:
    """The pattern once for each row of the columns."""
    numbers = np.empty((np.broadcast(*columns).size, len(columns)))
    for at, column in enumerate(columns):
        numbers[:, at] = column
    return pattern * len(numbers) % tuple(np.rint(numbers * _UNITS).astype(int).ravel().tolist())


def line(x: ArrayLike, y: ArrayLike) -> str:
    """A path through points."""
    return repeated("%d %d l ", x, y).replace("l", "m", 1)


def rectangle(left: float, top: float, right: float, bottom: float) -> str:
    """A closed path."""
    x, y = round(left * _UNITS), round(top * _UNITS)
    return f"{x} {y} {round(right * _UNITS) - x} {round(bottom * _UNITS) - y} re "


def painted(path: str, fill: str | None, edge: str | None, width: float, dash: tuple[float, ...]) -> str:
    """A path that is filled, outlined or both."""
    return _paint(fill, edge, width, dash) + path + ("B" if fill and edge else "f" if fill else "S")


@cache
def _paint(fill: str | None, edge: str | None, width: float, dash: tuple[float, ...]) -> str:
    dashes = " ".join(f"{each * _UNITS:.0f}" for each in dash)
    return (f"{_rgb(fill)} rg " if fill else "") + (
        f"{_rgb(edge)} RG {width * _UNITS:.0f} w [{dashes}] 0 d " if edge else ""
    )


@cache
def _rgb(colour: str) -> str:
    return " ".join(f"{part:.3g}" for part in HexColor(colour).rgb())


class Typesetter:
    """Sets the text of one document, whose fonts reportlab embeds."""

    def __init__(self, canvas: Canvas) -> None:
        self._canvas = canvas
        # The fonts keep ASCII at its own codes, so such text needs only the operator that selects the font.
        self._fonts = [re.findall(r"/\S+ 1 Tf", self._encoded("A", bold))[0] for bold in (False, True)]

    def text(self, x: float, y: float, text: str, size: float, colour: str, bold: bool, upright: bool) -> str:
        """A line of text whose baseline starts at a point."""
        place = f"{_turned(size, upright)} {round(x * _UNITS)} {round(y * _UNITS)}"
        if text.isascii():
            return f"{_rgb(colour)} rg BT {self._fonts[bold]} {place} Tm ({text.translate(_ESCAPES)}) Tj ET"
        letters = self._encoded(text, bold) if lettering.is_plain(text, bold) else _curves(text, bold)
        return f"q {_rgb(colour)} rg {place} cm {letters} Q"

    def _encoded(self, text: str, bold: bool) -> str:
        letters = self._canvas.beginText()
        letters.setFont(lettering.font(bold).fontName, 1)
        letters.textOut(text)
        return letters.getCode()


@cache
def _turned(size: float, upright: bool) -> str:
    em = f"{size * lettering.POINT * _UNITS:.1f}"
    return f"0 -{em} -{em} 0" if upright else f"{em} 0 0 -{em}"


def _curves(text: str, bold: bool) -> str:
    """The outlines of letters. PDF has no quadratic curve."""
    from matplotlib.path import Path

    parts, last = [], np.zeros(2)
    for points, code in Path(*lettering.outline(text, bold)).iter_segments(simplify=False):
        if code == Path.CURVE3:
            points = np.concatenate([(last + 2 * points[:2]) / 3, (2 * points[:2] + points[2:]) / 3, points[2:]])
        operator = "m" if code == Path.MOVETO else "l" if code == Path.LINETO else "c"
        parts.append("h" if code == Path.CLOSEPOLY else " ".join(f"{each:.3f}" for each in points) + f" {operator}")
        last = points[-2:]
    return " ".join([*parts, "f"]) if parts else ""
