"""The widget that shows a long section, and what the mouse does there."""

from __future__ import annotations

from qgis.PyQt.QtCore import QEvent, QLineF, QPoint, QPointF, QRectF, QSize, Qt, pyqtSignal
from qgis.PyQt.QtGui import QContextMenuEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPixmap, QWheelEvent
from qgis.PyQt.QtWidgets import QWidget

from ..description import PALETTE
from ..results.corridor import Place
from ..results.geopackage import Record
from .chart import Chart
from .chart.drawing import pen
from .pick import Pick

_DRAG = 4  # pixels before a press is a drag and not a click
_LETTERING = 0.85  # of the window's font


class ChartView(QWidget):
    """The wheel zooms, a drag pans or moves a boundary, and a click picks.

    The picture is kept, so the cursor moves over it freely.
    """

    hovered = pyqtSignal(object)
    """A Pick, or None."""
    clicked = pyqtSignal(object)
    menu_wanted = pyqtSignal(object, QPoint)
    boundary_dragged = pyqtSignal(object, float)
    """The section that it starts, and the distance at which it was let go."""

    def __init__(self) -> None:
        super().__init__()
        self.chart: Chart | None = None
        self.cursor_distance: float | None = None
        self._picture: QPixmap | None = None
        self._pressed: tuple[int, float] | None = None
        self._held: tuple[Record, Record] | None = None
        self._dragged = False
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setMinimumSize(300, 170)

    def sizeHint(self) -> QSize:
        return QSize(800, 230)

    def show_chart(self, chart: Chart | None) -> None:
        """Draw a chart afresh, or nothing."""
        if chart is not self.chart:
            self._pressed = self._held = None
        self.chart, self.cursor_distance, self._picture = chart, None, None
        self.update()

    def look_at(self, start: float, span: float) -> None:
        """Zoom to part of the route."""
        if self.chart:
            self.chart.axis.look_at(start, span)
            self.show_chart(self.chart)

    def move_cursor(self, distance: float | None) -> None:
        """Mark a distance, and bring it into view."""
        axis = self.chart.axis if self.chart else None
        if axis and distance is not None and not axis.start <= distance <= axis.end:
            self.look_at(distance - (axis.end - axis.start) / 2, axis.end - axis.start)
        self.cursor_distance = distance
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if self.chart is None:
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, "There is no result to show.")
                return
            painter.drawPixmap(0, 0, self._drawn(self.chart))
            if self.cursor_distance is not None:
                x = self.chart.axis.x(self.cursor_distance)
                painter.setPen(pen(PALETTE["DECISION"], 3) if self._held else pen(PALETTE["INK"]))
                painter.drawLine(QLineF(x, self.chart.area.top(), x, self.chart.area.bottom()))

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self.chart:
            axis = self.chart.axis
            pivot, factor = axis.distance(event.position().x()), 0.7 ** (event.angleDelta().y() / 120)
            self.look_at(pivot - (pivot - axis.start) * factor, (axis.end - axis.start) * factor)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.chart and event.button() == Qt.MouseButton.LeftButton:
            self._pressed, self._dragged = (event.pos().x(), self.chart.axis.start), False
            self._held = self.chart.bands.boundary_at(QPointF(event.pos()))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        chart, x = self.chart, event.pos().x()
        if chart is None:
            return
        self._dragged = self._pressed is not None and (self._dragged or abs(x - self._pressed[0]) > _DRAG)
        if self._held and self._dragged:
            self.hovered.emit(Pick(Place(chart.route, self._between(chart, self._held, x)), self._held[0]["strip"]))
        elif self._pressed and self._dragged:
            moved = chart.axis.distance(x) - chart.axis.distance(self._pressed[0])
            self.look_at(self._pressed[1] - moved, chart.axis.end - chart.axis.start)
        else:
            on_boundary = chart.bands.boundary_at(QPointF(event.pos()))
            self.setCursor(Qt.CursorShape.SplitHCursor if on_boundary else Qt.CursorShape.ArrowCursor)
            self.hovered.emit(self._pick(chart, event.pos()))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        pressed, held = self._pressed, self._held
        self._pressed = self._held = None
        if self.chart and pressed and not self._dragged:
            self.clicked.emit(self._pick(self.chart, event.pos()))
        elif self.chart and held:
            self.boundary_dragged.emit(held[1], self._between(self.chart, held, event.pos().x()))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape and self._held:
            self._pressed = self._held = None
            self.update()
        else:
            super().keyPressEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if self.chart:
            self.menu_wanted.emit(self._pick(self.chart, event.pos()), event.globalPos())

    def leaveEvent(self, event: QEvent) -> None:
        self.hovered.emit(None)

    def _drawn(self, chart: Chart) -> QPixmap:
        ratio = self.devicePixelRatioF()
        if self._picture is None or self._picture.size() != self.size() * ratio:
            self._picture = QPixmap(self.size() * ratio)
            self._picture.setDevicePixelRatio(ratio)
            font = self.font()
            font.setPointSizeF(self.fontInfo().pointSizeF() * _LETTERING)
            with QPainter(self._picture) as painter:
                painter.setFont(font)
                chart.paint(painter, QRectF(self.rect()))
        return self._picture

    @staticmethod
    def _between(chart: Chart, sections: tuple[Record, Record], x: int) -> float:
        """A boundary goes to a round chainage. It stays short of the next on either side, and in view."""
        axis, step = chart.axis, max(2 * chart.axis.reach, 10.0)
        low, high = sections[0]["distance_from"], sections[1]["distance_to"]
        within = min(max(axis.distance(x), low + step, axis.start), high - step, axis.end)
        rounded = chart.corridor.round_distance(Place(chart.route, within), axis.reach / 2)
        return rounded if low < rounded < high else sections[1]["distance_from"]

    @staticmethod
    def _pick(chart: Chart, pixel: QPoint) -> Pick:
        point, axis = QPointF(pixel), chart.axis
        place = Place(chart.route, min(max(axis.distance(point.x()), axis.start), axis.end))
        strip, hole = chart.bands.strip_at(point), chart.hole_at(point)
        strip = chart.strip if strip is None else strip
        return Pick(place, strip, chart.samples_at(point), [hole] if hole else [], reach=axis.reach)
