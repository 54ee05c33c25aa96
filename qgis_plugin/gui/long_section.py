"""The long-section panel: its lists, "Go to chainage", and what the mouse does on the chart."""

from __future__ import annotations

from qgis.gui import QgsDockWidget
from qgis.PyQt.QtCore import QEvent, QLineF, QPoint, QPointF, QRectF, QSize, Qt, pyqtSignal
from qgis.PyQt.QtGui import QContextMenuEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPixmap, QWheelEvent
from qgis.PyQt.QtWidgets import QComboBox, QLineEdit, QWidget

from ..description import PALETTE
from ..results import Results, wording
from ..results.corridor import Corridor, Pick, Place
from ..results.geopackage import Record
from . import typed
from .chart import Chart, Plots
from .chart.drawing import pen
from .widgets import LEVEL, Messages, icon_button, lines_label, list_of, refill, row, stack

_HINT = "Wheel to zoom, click for why, right-click to decide, or drag a boundary."
_DRAG = 4  # pixels before a press is a drag and not a click
_LETTERING = 0.85  # of the window's font


class LongSection(QgsDockWidget):
    """One route at a time. `picked` carries a Pick, for the map to go to."""

    picked = pyqtSignal(object)

    def __init__(self, results: Results, messages: Messages, parent: QWidget) -> None:
        super().__init__("CBR long section", parent)
        self.setObjectName("CbrCorridorLongSection")
        self._results, self._messages = results, messages
        self.routes, self.strips = list_of("Route"), list_of("The strip that is plotted")
        self.plots = list_of("What is plotted")
        self.plots.addItems([each.value for each in Plots])
        self.chainage = QLineEdit(placeholderText="Go to chainage")
        self.chainage.setFixedWidth(self.fontMetrics().horizontalAdvance("Go to chainage") + 16)
        self.readout = lines_label(2)
        self.view = ChartView()
        whole = icon_button("mActionZoomFullExtent.svg", "Show the whole route", lambda: self.view.look_at(0, 1e12))
        tools = row(self.routes, self.strips, self.plots, self.chainage, whole, self.readout, stretch=5)
        self.setWidget(stack(tools, self.view, stretch=1))

        results.changed.connect(self._refresh)
        results.compared.connect(self._refresh)
        self.routes.currentIndexChanged.connect(self._refresh)
        self.strips.currentIndexChanged.connect(self._refresh)
        self.plots.currentIndexChanged.connect(lambda: self._show(self.view.chart))
        self.chainage.returnPressed.connect(self._go_to_chainage)
        self.view.hovered.connect(self._read_out)
        self.view.clicked.connect(self.picked)
        self._refresh()

    def follow(self, pick: Pick | None) -> None:
        """Put the cursor at a place, on whichever route and strip it is."""
        if pick and pick.place:
            self.routes.setCurrentText(pick.place.route)
            if pick.strip:
                self.strips.setCurrentText(pick.strip)
        self._read_out(pick)

    def show_span(self, start: float, end: float) -> None:
        """Zoom to a part of the route that is shown, with the ground on either side."""
        span = max(3 * (end - start), 1000.0)
        self.view.look_at((start + end - span) / 2, span)

    def _read_out(self, pick: Pick | None) -> None:
        corridor, chart, place = self._results.corridor, self.view.chart, pick.place if pick else None
        if corridor and chart and pick and place and place.route == chart.route:
            self.readout.setText("  ·  ".join(_under_pointer(corridor, pick, place, pick.strip or chart.strip)))
            self.view.move_cursor(place.distance)
        else:
            self.readout.setText(_HINT if corridor else "")
            self.view.move_cursor(None)

    def _refresh(self) -> None:
        """Draw the chosen route and strip. Another run, or another strip, of the same road keeps the view."""
        corridor, changes, earlier = self._results.corridor, self._results.changes, self.view.chart
        route = _offer(self.routes, corridor.routes if corridor else [])
        strips = corridor.strips_of(route) if corridor else []
        strip = _offer(self.strips, strips, _weakest(corridor, route) if corridor else "")
        self.plots.setVisible(corridor is not None and corridor.has_rows("holes"))
        chart = Chart(corridor, route, strip, changes.lengths if changes else ()) if corridor else None
        if chart and earlier and (chart.route, chart.axis.length) == (earlier.route, earlier.axis.length):
            chart.axis.look_at(earlier.axis.start, earlier.axis.end - earlier.axis.start)
        self._show(chart)
        self._read_out(None)

    def _show(self, chart: Chart | None) -> None:
        if chart and not self.plots.isHidden():
            chart.plots = Plots(self.plots.currentText())
        self.view.show_chart(chart)

    def _go_to_chainage(self) -> None:
        corridor, text = self._results.corridor, self.chainage.text()
        if corridor is None:
            return
        route, here = self.routes.currentText(), self.view.cursor_distance
        with self._messages.reporting(LEVEL.Warning, 8):
            distances = typed.chainage(corridor, route, "at", text)[1]
            place = Place(route, next((each for each in distances if here is not None and each > here), distances[0]))
            if len(distances) > 1:
                repeated = f"{text} occurs {len(distances)} times, at station equations. Press Enter for the next."
                self._messages.say(repeated, LEVEL.Warning, 8)
            self.follow(Pick(place))
            self.picked.emit(Pick(place))


def _offer(box: QComboBox, entries: list[str], otherwise: str = "") -> str:
    """Refill a list, and give what is chosen. One entry is no choice, so the list is then hidden."""
    box.setVisible(len(entries) > 1)
    return refill(box, {each: each for each in entries}, otherwise).currentText()


def _weakest(corridor: Corridor, route: str) -> str:
    """The strip to plot until another is chosen."""
    return min(corridor.strips_of(route), key=lambda strip: -sum(corridor.profile(route, strip).columns["prob_low"]))


def _under_pointer(corridor: Corridor, pick: Pick, place: Place, strip: str) -> list[str]:
    where = wording.where(corridor, place)
    if pick.samples:
        return [where, *(wording.sample_text(corridor, each) for each in pick.samples[:2])]
    if pick.holes:
        return [where, f"{wording.hole_name(pick.holes[0])}: click for its log"]
    return [where, *wording.ground_at(corridor, place, strip)]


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
