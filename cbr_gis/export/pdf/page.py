"""A page to draw on, in millimetres from its top left corner. It remembers where text is, so labels keep clear.

It writes PDF's own operators, in whole hundredths of a millimetre. reportlab's path and text objects format each number
in Python, which would be most of the cost of a long road.
"""

import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from reportlab.lib.colors import HexColor
from reportlab.pdfbase.pdfdoc import PDFStreamFilterZCompress
from reportlab.pdfgen.canvas import Canvas

from cbr_gis.export import palette
from cbr_gis.export.pdf import lettering
from cbr_gis.export.pdf.lettering import CENTRE, LEFT, PLAIN, POINT, RIGHT, SMALL, Style

WIDTH, HEIGHT = 420.0, 297.0
WHITE, GRID, RULE, TINT = "#ffffff", palette.GRID, "#9aa5b0", "#f1f4f7"
HAIR, THIN = 0.1, 0.2
"""Line widths."""
_AROUND = ((0, 1), (0, -1), (0.6, 0), (-0.6, 0), (0.4, 0.85), (-0.4, 0.85), (0.4, -0.85), (-0.4, -0.85))
_CELLS = 3  # to a millimetre, in the record of taken space
_UNITS = 100  # to a millimetre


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


class _QuickZip(PDFStreamFilterZCompress):
    def encode(self, text: str | bytes) -> bytes:
        """zlib's usual level takes three times as long, for a file that is a fifth smaller."""
        return zlib.compress(text.encode() if isinstance(text, str) else text, 2)


class Book(Canvas):
    """A PDF file of A3 pages."""

    def __init__(self, path: Path) -> None:
        size, font = (WIDTH / POINT, HEIGHT / POINT), lettering.font(False).fontName
        super().__init__(str(path), size, pageCompression=0, invariant=True, initialFontName=font, lang="en-GB")
        self._doc.defaultStreamFilters = [_QuickZip()]
        self.encoded = cache(self._encoded)
        # The fonts keep ASCII at its own codes, so such text needs only the operator that selects the font.
        self.fonts = [re.findall(r"/\S+ 1 Tf", self.encoded("A", bold))[0] for bold in (False, True)]

    def _encoded(self, text: str, bold: bool) -> str:
        letters = self.beginText()
        letters.setFont(lettering.font(bold).fontName, 1)
        letters.textOut(text)
        return letters.getCode()


class Page:
    """Text is placed by the middle of its capitals; `align` is the part of its width that lies before that point.

    Where a method takes arrays, any of them may be one number for all.
    """

    def __init__(self, book: Book) -> None:
        self._book = book
        self._code: list[str] = []
        self._taken = np.zeros((int(HEIGHT * _CELLS), int(WIDTH * _CELLS)), bool)

    def finish(self) -> None:
        """Put what has been drawn in the book."""
        scale = 1 / (_UNITS * POINT)
        start = f"q {scale:.8f} 0 0 {-scale:.8f} 0 {HEIGHT / POINT:.4f} cm 1 j"
        self._book.addLiteral("\n".join([start, *self._code, "Q"]))

    def line(self, x: ArrayLike, y: ArrayLike, colour: str, width: float = THIN, dash: tuple[float, ...] = ()) -> None:
        """A line through points."""
        self._paint(_line(x, y), None, colour, width, dash)

    def pieces(self, x: np.ndarray, y: np.ndarray, pieces: Iterable[tuple[int, int, Any]]) -> None:
        """Parts of one line. Each has the positions of its first and last points, and its pen."""
        points = _repeated("%d %d l \n", x, y).splitlines()
        for first, last, pen in pieces:
            self._paint("".join(points[first : last + 1]).replace("l", "m", 1), None, *pen)

    def strokes(self, x1: ArrayLike, y1: ArrayLike, x2: ArrayLike, y2: ArrayLike, colour: str, width: float) -> None:
        """Many straight lines at once."""
        self._paint(_repeated("%d %d m %d %d l ", x1, y1, x2, y2), None, colour, width)

    def shape(self, x: ArrayLike, y: ArrayLike, fill: str | None, edge: str | None = None, width: float = THIN) -> None:
        """A polygon."""
        self._paint(_line(x, y) + "h ", fill, edge, width)

    def marks(self, x: Any, y: Any, corners: Sequence[tuple[float, float]], fill: str, edge: str, width: float) -> None:
        """One small polygon about each point."""
        places = [each for right, down in corners for each in (x + right, y + down)]
        self._paint(_repeated("%d %d m " + "%d %d l " * (len(corners) - 1) + "h ", *places), fill, edge, width)

    def box(self, box: Box, fill: str | None = None, edge: str | None = None, width: float = THIN) -> None:
        """A rectangle."""
        self._paint(_rectangle(*box), fill, edge, width)

    def boxes(self, left: Any, top: Any, right: Any, bottom: Any, fill: str | None, edge: str | None = None) -> None:
        """Many rectangles at once, with hairline edges."""
        self._paint(_repeated("%d %d %d %d re ", left, top, right - left, bottom - top), fill, edge, HAIR)

    def dots(self, x: ArrayLike, y: ArrayLike, radius: float, fill: str, edge: str) -> None:
        """Round dots. Each is drawn as a stroke of no length with round ends, over a wider one for its edge."""
        if path := _repeated("%d %d m %d %d l ", x, y, x, y):
            self._code.append("1 J")
            self._paint(path, None, edge, 2 * radius + THIN)
            self._paint(path, None, fill, 2 * radius - THIN)
            self._code.append("0 J")

    def hatch(self, box: Box, colour: str, rising: bool = True) -> None:
        """Diagonal lines across a rectangle."""
        x = np.arange(box.left - box.height, box.right, 1.4)
        ends = (box.bottom, box.top) if rising else (box.top, box.bottom)
        with self.clipped(box):
            self.strokes(x, ends[0], x + box.height, ends[1], colour, 0.15)

    @contextmanager
    def clipped(self, box: Box) -> Iterator[None]:
        """Nothing drawn meanwhile shows outside the box."""
        self._code.append(f"q {_rectangle(*box)}W n")
        yield
        self._code.append("Q")

    def text(self, x: float, y: float, text: str, style: Style = PLAIN, align: float = LEFT) -> Box:
        """One line. Returns the space that it takes."""
        text = lettering.one_line(text)
        box = text_box(x, y, text, style, align)
        self.write(box, text, style)
        self.take(box)
        return box

    def write(self, box: Box, text: str, style: Style) -> None:
        """Set a line of text in its `text_box`, where no label will come."""
        colour, turn, drop = _setting(style)
        x, y = (box.left + drop, box.bottom) if style.upright else (box.left, box.top + drop)
        place = f"{turn} {round(x * _UNITS)} {round(y * _UNITS)}"
        if text.isascii():
            text = text.replace("\\", "\\\\").replace("(", "\\(").replace(")", "\\)")
            self._code.append(f"{colour} rg BT {self._book.fonts[style.bold]} {place} Tm ({text}) Tj ET")
        else:
            letters = self._book.encoded if lettering.is_plain(text, style.bold) else _curves
            self._code.append(f"q {colour} rg {place} cm {letters(text, style.bold)} Q")

    def lines(self, x: float, top: float, lines: Iterable[str], style: Style, align: float = LEFT) -> float:
        """Lines of text, one below another, where no label will come. Returns the bottom of the last."""
        leading = style.leading
        for line in lines:
            self.write(text_box(x, top + leading / 2, line, style, align), line, style)
            top += leading
        return top

    def paragraph(self, box: Box, text: str, style: Style) -> float:
        """Text wrapped into a box, and cut short if need be. Returns the bottom of its last line."""
        most = max(int(box.height / style.leading), 1)
        return self.lines(box.left, box.top, lettering.wrapped(text, box.width, style.size, style.bold, most), style)

    def fill(self, cell: Box, *lines: tuple[Style, Sequence[str]]) -> None:
        """Lines in the middle of a cell, as many as it has room for. Each is the first of its texts that fits.

        In a cell too narrow for the first line, that line alone is written upright.
        """
        chosen: list[tuple[str, Style]] = []
        height = 0.0
        for style, texts in lines:
            text = _first_within(cell.width - 0.8, texts, style)
            if not chosen and not text:
                if cell.width >= SMALL * POINT:
                    style = style._replace(size=SMALL, upright=True)
                    if text := _first_within(cell.height - 0.8, texts, style):
                        self.write(text_box(*cell.centre, text, style, CENTRE), text, style)
                return
            if text and height + style.leading <= cell.height:
                chosen.append((text, style))
                height += style.leading
        top = cell.centre[1] - height / 2
        for text, style in chosen:
            top = self.lines(cell.centre[0], top, [text], style, CENTRE)

    def label(
        self,
        places: Iterable[tuple[float, float, float]],
        text: str,
        style: Style,
        within: Box,
        gap: float = 0.6,
        backing: str = "",
    ) -> bool:
        """Write at the first (x, y, align) that is clear and inside `within`, and keep `gap` clear at each end."""
        for x, y, align in places:
            box = text_box(x, y, text, style, align)
            if within.holds(box) and self.is_clear(box):
                if backing:
                    self.box(box.inset(-0.1, 0.1), backing)
                self.write(box, text, style)
                self._cells(box.left - gap, box.top, box.right + gap, box.bottom).fill(True)
                return True
        return False

    def take(self, box: Box) -> None:
        """Keep later labels out of a box."""
        self._cells(*box).fill(True)

    def take_points(self, x: ArrayLike, y: ArrayLike, reach: float) -> None:
        """Keep later labels this far from each point."""
        near = np.arange(-round(reach * _CELLS), round(reach * _CELLS) + 1)
        rows = (np.multiply(y, _CELLS).astype(int).reshape(-1, 1, 1) + near[:, None]) * self._taken.shape[1]
        self._taken.put(rows + (np.multiply(x, _CELLS).astype(int).reshape(-1, 1, 1) + near), True, mode="clip")

    def take_line(self, x: np.ndarray, y: np.ndarray, reach: float = 0.2) -> None:
        """Keep later labels this far from a line."""
        along = np.concatenate([[0], np.hypot(x[1:] - x[:-1], y[1:] - y[:-1]).cumsum()])
        at = np.arange(0, along[-1] + 0.5, max(reach, 0.7))
        self.take_points(np.interp(at, along, x), np.interp(at, along, y), reach)

    def is_clear(self, box: Box) -> bool:
        """Whether nothing has taken any part of a box."""
        return 1 not in self._cells(*box).tobytes()  # twice as quick as `any` on so few cells

    def _cells(self, left: float, top: float, right: float, bottom: float) -> np.ndarray:
        return self._taken[int(top * _CELLS) : int(bottom * _CELLS) + 1, int(left * _CELLS) : int(right * _CELLS) + 1]

    def _paint(
        self, path: str, fill: str | None, edge: str | None, width: float = THIN, dash: tuple[float, ...] = ()
    ) -> None:
        if path and (fill or edge):
            self._code.append(_pen(fill, edge, width, dash) + path + ("B" if fill and edge else "f" if fill else "S"))


def text_box(x: float, y: float, text: str, style: Style, align: float) -> Box:
    """The space that a line of text would take."""
    length, half = lettering.width(text, style.size, style.bold), style.size * POINT / 2
    if style.upright:
        return Box(x - half, y - (1 - align) * length, x + half, y + align * length)
    return Box(x - align * length, y - half, x + (1 - align) * length, y + half)


def places_around(x: float, y: float, *reaches: float) -> Iterator[tuple[float, float, float]]:
    """Places for a point's label: below, above, beside it and at its corners, at each reach in turn."""
    for reach in reaches:
        for right, down in _AROUND:
            yield x + reach * right, y + reach * down, LEFT if right > 0 else RIGHT if right < 0 else CENTRE


def xy(points: np.ndarray) -> tuple[Any, Any]:
    """The x and the y of a point, or of rows of points."""
    return points[..., 0][()], points[..., 1][()]


@cache
def ink_on(fill: str) -> str:
    """White or dark, whichever reads on a colour."""
    return WHITE if np.dot(HexColor(fill).rgb(), (0.3, 0.59, 0.11)) < 0.5 else palette.INK


def _first_within(room: float, texts: Iterable[str], style: Style) -> str:
    fitting = (text for text in map(lettering.one_line, texts) if lettering.width(text, style.size, style.bold) <= room)
    return next(fitting, "")


def _repeated(pattern: str, *columns: ArrayLike) -> str:
    """The pattern once for each row of the columns."""
    numbers = np.empty((np.broadcast(*columns).size, len(columns)))
    for at, column in enumerate(columns):
        numbers[:, at] = column
    return pattern * len(numbers) % tuple(np.rint(numbers * _UNITS).astype(int).ravel().tolist())


def _line(x: ArrayLike, y: ArrayLike) -> str:
    return _repeated("%d %d l ", x, y).replace("l", "m", 1)


def _rectangle(left: float, top: float, right: float, bottom: float) -> str:
    x, y = round(left * _UNITS), round(top * _UNITS)
    return f"{x} {y} {round(right * _UNITS) - x} {round(bottom * _UNITS) - y} re "


@cache
def _pen(fill: str | None, edge: str | None, width: float, dash: tuple[float, ...]) -> str:
    dashes = " ".join(f"{each * _UNITS:.0f}" for each in dash)
    return (f"{_rgb(fill)} rg " if fill else "") + (
        f"{_rgb(edge)} RG {width * _UNITS:.0f} w [{dashes}] 0 d " if edge else ""
    )


@cache
def _rgb(colour: str) -> str:
    return " ".join(f"{part:.3g}" for part in HexColor(colour).rgb())


@cache
def _setting(style: Style) -> tuple[str, str, float]:
    """A style's colour, its text matrix, and the millimetres from the top of a line to its baseline."""
    size = style.size * POINT
    em = f"{size * _UNITS:.1f}"
    turn = f"0 -{em} -{em} 0" if style.upright else f"{em} 0 0 -{em}"
    return _rgb(style.colour), turn, (1 + lettering.CAP_HEIGHT) / 2 * size


def _curves(text: str, bold: bool) -> str:
    """The outlines of letters. PDF has no quadratic curve."""
    from matplotlib.path import Path as Outline

    parts, last = [], np.zeros(2)
    for points, code in Outline(*lettering.outline(text, bold)).iter_segments(simplify=False):
        if code == Outline.CURVE3:
            points = np.concatenate([(last + 2 * points[:2]) / 3, (2 * points[:2] + points[2:]) / 3, points[2:]])
        operator = "m" if code == Outline.MOVETO else "l" if code == Outline.LINETO else "c"
        parts.append("h" if code == Outline.CLOSEPOLY else " ".join(f"{each:.3f}" for each in points) + f" {operator}")
        last = points[-2:]
    return " ".join([*parts, "f"]) if parts else ""
