"""What the parts of a long section share: the scale of distance, pens, markers and the key."""

from __future__ import annotations

from collections.abc import Sequence
from enum import Enum
from typing import Any, Union

from qgis.PyQt.QtCore import QLineF, QPointF, QRectF, Qt
from qgis.PyQt.QtGui import QBrush, QColor, QPainter, QPen, QPolygonF

from ...description import PALETTE
from ...results.geopackage import Record

ALIGN = Qt.AlignmentFlag
REACH = 6.0
"""Pixels within which the pointer is on something."""


class Marker(Enum):
    """The corners of each shape. A measurement of the map's kind is solid, and nothing else is."""

    PREDICTED = ((-1, 0), (0, -1), (1, 0), (0, 1))
    OTHER_KIND = ((-1, -1), (1, -1), (1, 1), (-1, 1))
    MEASURED = ()
    BELOW = ((-1.4, -1), (1.4, -1), (0, 1.6))
    ABOVE = ((-1.4, 1), (1.4, 1), (0, -1.6))
    REJECTED = ((-1.3, -1.3), (1.3, 1.3), (0, 0), (-1.3, 1.3), (1.3, -1.3), (0, 0))


Entry = tuple[str, Union[QPen, QBrush, QColor, Marker, None]]
"""A text in the key, and its symbol."""


class Axis:
    """The part of a route between the distances `start` and `end`, drawn from the pixel `left` to `right`."""

    def __init__(self, length: float) -> None:
        self.length, self.start, self.end = length, 0.0, length
        self.left, self.right = 0.0, 1.0

    @property
    def width(self) -> float:
        """In pixels."""
        return max(self.right - self.left, 1.0)

    @property
    def reach(self) -> float:
        """Metres of road that the pointer covers."""
        return REACH * (self.end - self.start) / self.width

    def x(self, distance: float) -> float:
        """The pixel column of a distance."""
        return self.left + (distance - self.start) / (self.end - self.start) * self.width

    def distance(self, x: float) -> float:
        """The distance at a pixel column."""
        return self.start + (x - self.left) / self.width * (self.end - self.start)

    def look_at(self, start: float, span: float) -> None:
        """Show this part of the route, or the nearest that exists."""
        span = min(max(span, 50.0), self.length)
        self.start = min(max(start, 0.0), self.length - span)
        self.end = self.start + span

    def points(self, records: Sequence[Record]) -> list[Record]:
        """Those in view."""
        return [each for each in records if self.start <= each["distance"] <= self.end]

    def near(self, records: Sequence[Record], x: float) -> list[Record]:
        """The points within reach of a pixel column."""
        start, end = self.distance(x - REACH), self.distance(x + REACH)
        return [each for each in records if start <= each["distance"] <= end]

    def lengths(self, records: Sequence[Record]) -> list[Record]:
        """Those in view, in whole or in part."""
        return [each for each in records if each["distance_from"] < self.end and each["distance_to"] > self.start]

    def box(self, length: Record, top: float, bottom: float) -> QRectF:
        """The part of a length that is in view, at least a pixel wide."""
        left, right = self.x(max(length["distance_from"], self.start)), self.x(min(length["distance_to"], self.end))
        return QRectF(left, top, max(right - left, 1.0), bottom - top)


def pen(colour: str, width: float = 1.0, style: Any = Qt.PenStyle.SolidLine) -> QPen:
    """A pen."""
    return QPen(QBrush(QColor(colour)), width, style)


def paint_rule(painter: QPainter, axis: Axis, y: float, text: str) -> None:
    """A level line across a plot, with its figure in the margin."""
    line = painter.fontMetrics().height()
    painter.setPen(pen(PALETTE["GRID"]))
    painter.drawLine(QLineF(axis.left, y, axis.right, y))
    painter.setPen(pen(PALETTE["MUTED"]))
    painter.drawText(QRectF(0, y - line / 2, axis.left - 6, line), ALIGN.AlignRight | ALIGN.AlignVCenter, text)


def paint_marker(painter: QPainter, marker: Marker, centre: QPointF, size: float = 1.0) -> None:
    """A sample."""
    painter.setPen(pen(PALETTE["MUTED" if marker is Marker.PREDICTED else "INK"], min(size + 0.2, 1.0)))
    painter.setBrush(QColor(PALETTE["INK"] if marker is Marker.MEASURED else "white"))
    reach = 3.0 * size
    if marker is Marker.MEASURED:
        painter.drawEllipse(centre, reach, reach)
    else:
        painter.drawPolygon(QPolygonF([centre + QPointF(*corner) * reach for corner in marker.value]))


def paint_key(painter: QPainter, entries: Sequence[Entry], top: float, right: float) -> float:
    """Draw a key, over as many lines as it needs, and give the pixel row below it."""
    line = painter.fontMetrics().height()
    x, y = 6.0, top + line / 2
    for text, symbol in entries:
        width = painter.fontMetrics().horizontalAdvance(text)
        if x + width + 18 > right:
            x, y = 6.0, y + line
        if isinstance(symbol, QPen):
            painter.setPen(symbol)
            painter.drawLine(QLineF(x, y, x + 14, y))
        elif isinstance(symbol, Marker):
            paint_marker(painter, symbol, QPointF(x + 9, y))
        elif symbol is not None:
            painter.setPen(pen(PALETTE["MUTED"], 0.5))
            painter.setBrush(symbol)
            painter.drawRect(QRectF(x + 2, y - 4, 12, 8))
        x += 18 * (symbol is not None)
        painter.setPen(pen(PALETTE["INK"]))
        painter.drawText(QRectF(x, y - line / 2, width + 2, line), ALIGN.AlignVCenter, text)
        x += width + 8
    return y + line / 2
