"""A page to draw on, in millimetres from its top left corner. It remembers where text is, so labels keep clear."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from reportlab.lib.colors import HexColor
from reportlab.pdfgen.canvas import Canvas

from cbr_gis.export import palette
from cbr_gis.export.pdf import lettering

WIDTH, HEIGHT = 420.0, 297.0
WHITE, GRID, RULE, TINT = "#ffffff", "#dde2e7", "#9aa5b0", "#f1f4f7"
SMALL, BODY = 6.0, 8.0
"""Font sizes in points."""
HAIR, THIN = 0.1, 0.2
"""Line widths."""
LEFT, CENTRE, RIGHT = 0.0, 0.5, 1.0
_CELLS = 3  # to a millimetre, in the record of taken space


class Box(NamedTuple):
    """A rectangle on the page."""

    left: float
    top: float
    right: float
    bottom: float

    @classmethod
    def around(cls, x: float, y: float, half_width: float, half_height: float) -> "Box":
        """The box with this centre."""
        return cls(x - half_width, y - half_height, x + half_width, y + half_height)

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def centre(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, (self.top + self.bottom) / 2

    def inset(self, x: float, y: float) -> "Box":
        """A smaller box with the same centre."""
        return Box(self.left + x, self.top + y, self.right - x, self.bottom - y)

    def holds(self, other: "Box") -> bool:
        """Whether the other box is wholly inside."""
        across = self.left <= other.left and other.right <= self.right
        return across and self.top <= other.top and other.bottom <= self.bottom


class Style(NamedTuple):
    """How text is set. `upright` turns it to read from the bottom up."""

    size: float = SMALL
    colour: str = palette.INK
    bold: bool = False
    upright: bool = False

    @property
    def leading(self) -> float:
        """Millimetres from one line to the next."""
        return 1.4 * self.size * lettering.POINT


PLAIN, QUIET, STRONG = Style(), Style(colour=palette.MUTED), Style(bold=True)


class Page:
    """Text is placed by the middle of its capitals; `align` is the part of its width that lies before that point."""

    def __init__(self, canvas: Canvas) -> None:
        self._canvas = canvas
        self._taken = np.zeros((int(HEIGHT * _CELLS), int(WIDTH * _CELLS)), bool)
        canvas.transform(1 / lettering.POINT, 0, 0, -1 / lettering.POINT, 0, HEIGHT / lettering.POINT)
        canvas.setLineJoin(1)

    def line(self, x: ArrayLike, y: ArrayLike, colour: str, width: float = THIN, dash: Sequence[float] = ()) -> None:
        """A line through points. Either coordinate may be one number for all."""
        self._paint(_path(x, y), None, colour, width, dash)

    def strokes(self, x1: ArrayLike, y1: ArrayLike, x2: ArrayLike, y2: ArrayLike, colour: str, width: float) -> None:
        """Many straight lines at once."""
        ends = np.column_stack(np.broadcast_arrays(x1, y1, x2, y2))
        self._paint("%.2f %.2f m %.2f %.2f l " * len(ends) % tuple(ends.ravel().tolist()), None, colour, width)

    def shape(self, x: ArrayLike, y: ArrayLike, fill: str | None, edge: str | None = None, width: float = THIN) -> None:
        """A polygon."""
        self._paint(_path(x, y) + "h ", fill, edge, width)

    def box(self, box: Box, fill: str | None = None, edge: str | None = None, width: float = THIN) -> None:
        """A rectangle."""
        self._paint(_rectangle(box), fill, edge, width)

    def circle(self, x: float, y: float, radius: float, fill: str, edge: str) -> None:
        """A dot: a stroke of no length with round ends, on a wider one."""
        for colour, diameter in ((edge, 2 * radius + THIN), (fill, 2 * radius - THIN)):
            self._canvas.addLiteral(f"q 1 J {_rgb(colour)} RG {diameter:.2f} w {_path([x, x], y)}S Q")

    def hatch(self, box: Box, colour: str, rising: bool = True) -> None:
        """Diagonal lines across a rectangle."""
        x = np.arange(box.left - box.height, box.right, 1.4)
        ends = (box.bottom, box.top) if rising else (box.top, box.bottom)
        with self.clipped(box):
            self.strokes(x, ends[0], x + box.height, ends[1], colour, 0.15)

    @contextmanager
    def clipped(self, box: Box) -> Iterator[None]:
        """Nothing drawn meanwhile shows outside the box."""
        self._canvas.addLiteral(f"q {_rectangle(box)}W n")
        yield
        self._canvas.addLiteral("Q")

    def text(
        self, x: float, y: float, text: str, style: Style = PLAIN, align: float = LEFT, room: float = WIDTH
    ) -> Box:
        """One line, shortened to `room`. Returns the space that it takes."""
        text = lettering.shortened(text, room, style.size, style.bold)
        box = text_box(x, y, text, style, align)
        self.take(box)
        size = style.size * lettering.POINT
        drop = lettering.CAP_HEIGHT * size / 2
        matrix = (0, -1, -1, 0, x + drop, box.bottom) if style.upright else (1, 0, 0, -1, box.left, y + drop)
        if lettering.is_plain(text, style.bold):
            letters = self._canvas.beginText()
            letters.setFont(lettering.font(style.bold).fontName, size)
            letters.setTextTransform(*matrix)
            letters.textOut(text)
            self._canvas.addLiteral(f"{_rgb(style.colour)} rg")
            self._canvas.drawText(letters)
        else:
            vertices, codes = lettering.outline(text, style.bold)
            placed = vertices * size @ np.reshape(matrix[:4], (2, 2)) + matrix[4:]
            self._paint(_curves(placed, codes), style.colour, None)
        return box

    def lines(self, x: float, top: float, lines: Iterable[str], style: Style, align: float = LEFT) -> float:
        """Lines of text, one below another. Returns the bottom of the last."""
        for line in lines:
            self.text(x, top + style.leading / 2, line, style, align)
            top += style.leading
        return top

    def paragraph(self, box: Box, text: str, style: Style) -> float:
        """Text wrapped into a box, and cut short if need be. Returns the bottom of its last line."""
        most = max(int(box.height / style.leading), 1)
        return self.lines(box.left, box.top, lettering.wrapped(text, box.width, style.size, style.bold, most), style)

    def label(
        self, places: Iterable[tuple[float, float, float]], text: str, style: Style, within: Box, gap: float = 0.6
    ) -> bool:
        """Write at the first (x, y, align) that is clear and inside `within`, and keep `gap` clear at each end."""
        for x, y, align in places:
            box = text_box(x, y, text, style, align)
            if within.holds(box) and self.is_clear(box):
                self.take(self.text(x, y, text, style, align).inset(-gap, 0))
                return True
        return False

    def take(self, box: Box) -> None:
        """Keep later labels out of a box."""
        self._cells(box)[:] = True

    def take_line(self, x: ArrayLike, y: ArrayLike, reach: float = 0.2) -> None:
        """Keep later labels this far from a line."""
        points = np.column_stack(np.broadcast_arrays(x, y))
        along = np.concatenate([[0], np.cumsum(np.hypot(*np.diff(points, axis=0).T))])
        at = np.arange(0, along[-1] + 0.5, 0.5)
        columns, rows = ((np.interp(at, along, axis) * _CELLS).astype(int) for axis in points.T)
        near = np.arange(-round(reach * _CELLS), round(reach * _CELLS) + 1)
        rows = (rows[:, None, None] + near[:, None]).clip(0, self._taken.shape[0] - 1)
        self._taken[rows, (columns[:, None, None] + near).clip(0, self._taken.shape[1] - 1)] = True

    def is_clear(self, box: Box) -> bool:
        """Whether nothing has taken any part of a box."""
        return not self._cells(box).any()

    def _cells(self, box: Box) -> np.ndarray:
        left, top = (max(int(edge * _CELLS), 0) for edge in box[:2])
        right, bottom = (max(math.ceil(edge * _CELLS), 0) for edge in box[2:])
        return self._taken[top:bottom, left:right]

    def _paint(
        self, path: str, fill: str | None, edge: str | None, width: float = THIN, dash: Sequence[float] = ()
    ) -> None:
        # reportlab's own path objects format each number in Python, which is most of the cost of a sheet.
        if not path:
            return
        state = f"{_rgb(fill)} rg " if fill else ""
        if edge:
            state += f"{_rgb(edge)} RG {width:.2f} w [{' '.join(map(str, dash))}] 0 d "
        self._canvas.addLiteral(state + path + ("B" if fill and edge else "f" if fill else "S"))


def text_box(x: float, y: float, text: str, style: Style, align: float) -> Box:
    """The space that a line of text would take."""
    length, half = lettering.width(text, style.size, style.bold), style.size * lettering.POINT / 2
    if style.upright:
        return Box(x - half, y - (1 - align) * length, x + half, y + align * length)
    return Box(x - align * length, y - half, x + (1 - align) * length, y + half)


def places_around(x: float, y: float, *reaches: float) -> Iterator[tuple[float, float, float]]:
    """Places for a point's label: below, above, beside it and at its corners, at each reach in turn."""
    for reach in reaches:
        for right, down in (
            (0, 1),
            (0, -1),
            (0.6, 0),
            (-0.6, 0),
            (0.4, 0.85),
            (-0.4, 0.85),
            (0.4, -0.85),
            (-0.4, -0.85),
        ):
            yield x + reach * right, y + reach * down, LEFT if right > 0 else RIGHT if right < 0 else CENTRE


def xy(points: np.ndarray) -> tuple[Any, Any]:
    """The x and the y of a point, or of rows of points."""
    return points[..., 0][()], points[..., 1][()]


def ink_on(fill: str) -> str:
    """White or dark, whichever reads on a colour."""
    return WHITE if np.dot(HexColor(fill).rgb(), (0.3, 0.59, 0.11)) < 0.5 else palette.INK


@cache
def _rgb(colour: str) -> str:
    return " ".join(f"{part:.3f}" for part in HexColor(colour).rgb())


def _rectangle(box: Box) -> str:
    return f"{box.left:.2f} {box.top:.2f} {box.width:.2f} {box.height:.2f} re "


def _path(x: ArrayLike, y: ArrayLike) -> str:
    points = np.column_stack(np.broadcast_arrays(x, y))
    return ("%.2f %.2f m " + "%.2f %.2f l " * (len(points) - 1)) % tuple(points.ravel().tolist())


def _curves(vertices: np.ndarray, codes: np.ndarray) -> str:
    """A matplotlib path in PDF's terms, which have no quadratic curve."""
    from matplotlib.path import Path

    parts, last = [], np.zeros(2)
    for points, code in Path(vertices, codes).iter_segments(simplify=False):
        if code == Path.CURVE3:
            points = np.concatenate([(last + 2 * points[:2]) / 3, (2 * points[:2] + points[2:]) / 3, points[2:]])
        operator = "m" if code == Path.MOVETO else "l" if code == Path.LINETO else "c"
        parts.append("h" if code == Path.CLOSEPOLY else " ".join(f"{each:.3f}" for each in points) + f" {operator}")
        last = points[-2:]
    return "".join(f"{part} " for part in parts)
