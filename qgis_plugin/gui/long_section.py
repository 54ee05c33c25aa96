"""The long-section panel, and "Go to chainage"."""

from __future__ import annotations

from qgis.gui import QgsDockWidget
from qgis.PyQt.QtCore import QEvent, QLineF, QRectF, QSize, Qt, pyqtSignal
from qgis.PyQt.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPixmap, QWheelEvent
from qgis.PyQt.QtWidgets import QComboBox, QLineEdit, QSizePolicy, QVBoxLayout, QWidget

from ..description import PALETTE
from ..results import Results
from ..results.corridor import Place
from .chart import Chart
from .widgets import icon_button, plain_label, row

_DRAG = 4  # pixels before a press is a drag and not a click


class ChartView(QWidget):
    """The wheel zooms, a drag pans, and a click picks. The picture is kept, so the cursor moves over it freely."""

    hovered = pyqtSignal(object)
    clicked = pyqtSignal(object)

    def __init__(self) -> None:
        super().__init__()
        self.chart: Chart | None = None
        self.cursor_distance: float | None = None
        self._picture: QPixmap | None = None
        self._pressed: tuple[int, float] | None = None
        self._dragged = False
        self.setMouseTracking(True)
        self.setMinimumSize(300, 140)

    def sizeHint(self) -> QSize:
        return QSize(800, 200)

    def show_chart(self, chart: Chart | None) -> None:
        """Draw another route, or nothing."""
        self.chart, self.cursor_distance, self._picture = chart, None, None
        self.update()

    def look_at(self, start: float, span: float) -> None:
        """Zoom to part of the route."""
        if self.chart:
            self.chart.look_at(start, span)
            self.show_chart(self.chart)

    def move_cursor(self, distance: float | None) -> None:
        """Mark a distance, and bring it into view."""
        chart = self.chart
        if chart and distance is not None and not chart.start <= distance <= chart.end:
            self.look_at(distance - (chart.end - chart.start) / 2, chart.end - chart.start)
        self.cursor_distance = distance
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        painter = QPainter(self)
        if self.chart is None:
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, "There is no result to show.")
            return
        ratio = self.devicePixelRatioF()
        if self._picture is None or self._picture.size() != self.size() * ratio:
            self._picture = QPixmap(self.size() * ratio)
            self._picture.setDevicePixelRatio(ratio)
            with QPainter(self._picture) as drawing:
                drawing.setFont(self.font())
                self.chart.paint(drawing, QRectF(self.rect()))
        painter.drawPixmap(0, 0, self._picture)
        if self.cursor_distance is not None:
            x = self.chart.x(self.cursor_distance)
            painter.setPen(QColor(PALETTE["INK"]))
            painter.drawLine(QLineF(x, self.chart.plot.top(), x, self.chart.plot.bottom() + 10))

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self.chart:
            pivot, factor = self.chart.distance(event.position().x()), 0.7 ** (event.angleDelta().y() / 120)
            self.look_at(pivot - (pivot - self.chart.start) * factor, (self.chart.end - self.chart.start) * factor)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed, self._dragged = (event.pos().x(), self.chart.start) if self.chart else None, False

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        chart, x = self.chart, event.pos().x()
        if chart and self._pressed and (self._dragged or abs(x - self._pressed[0]) > _DRAG):
            self._dragged = True
            moved = chart.distance(x) - chart.distance(self._pressed[0])
            self.look_at(self._pressed[1] - moved, chart.end - chart.start)
        else:
            self.hovered.emit(self._place(x))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._pressed and not self._dragged:
            self.clicked.emit(self._place(event.pos().x()))
        self._pressed = None

    def leaveEvent(self, event: QEvent) -> None:
        self.hovered.emit(None)

    def _place(self, x: int) -> Place | None:
        chart = self.chart
        return Place(chart.profile.route, min(max(chart.distance(x), chart.start), chart.end)) if chart else None


class LongSection(QgsDockWidget):
    """One route at a time. `hovered` and `picked` carry a Place, for the map to show."""

    hovered = pyqtSignal(object)
    picked = pyqtSignal(object)
    warned = pyqtSignal(str)

    def __init__(self, results: Results, parent: QWidget) -> None:
        super().__init__("CBR long section", parent)
        self.setObjectName("CbrCorridorLongSection")
        self._results = results
        self.routes = QComboBox()
        self.routes.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.chainage = QLineEdit()
        self.chainage.setPlaceholderText("Go to chainage")
        self.chainage.setFixedWidth(self.fontMetrics().horizontalAdvance("Go to chainage") + 24)
        self.readout = plain_label()
        # A size of its own, or the panel would jump as the text changes.
        self.readout.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.readout.setFixedHeight(2 * self.fontMetrics().lineSpacing() + 2)
        self.view = ChartView()
        whole = icon_button("mActionZoomFullExtent.svg", "Show the whole route", lambda: self.view.look_at(0, 1e12))
        body = QWidget()
        layout = QVBoxLayout(body)
        layout.setContentsMargins(4, 0, 4, 0)
        layout.setSpacing(2)
        layout.addWidget(row(self.routes, self.chainage, whole, self.readout, stretch=3))
        layout.addWidget(self.view, 1)
        self.setWidget(body)

        results.changed.connect(self._list_routes)
        self.routes.currentIndexChanged.connect(self._show_route)
        self.chainage.returnPressed.connect(self._go_to_chainage)
        self.view.hovered.connect(self.follow)
        self.view.hovered.connect(self.hovered)
        self.view.clicked.connect(self.picked)

    def follow(self, place: Place | None) -> None:
        """Put the cursor at a place, on whichever route it is."""
        corridor = self._results.corridor
        if place and corridor:
            self.routes.setCurrentIndex(corridor.routes.index(place.route))
            self.readout.setText("  ·  ".join(corridor.describe(place)))
        else:
            self.readout.setText("Wheel to zoom, drag to pan, click to go there." if corridor else "")
        self.view.move_cursor(place.distance if place else None)

    def show_span(self, route: str, start: float, end: float) -> None:
        """Zoom to a part of a route, with the ground on either side."""
        self.follow(Place(route, (start + end) / 2))
        span = max(3 * (end - start), 1000.0)
        self.view.look_at((start + end - span) / 2, span)

    def _list_routes(self) -> None:
        routes = self._results.corridor.routes if self._results.corridor else []
        self.routes.clear()
        self.routes.addItems(routes)
        self.routes.setVisible(len(routes) > 1)
        self.follow(None)

    def _show_route(self, index: int) -> None:
        corridor = self._results.corridor
        self.view.show_chart(Chart(corridor, corridor.routes[index]) if corridor and index >= 0 else None)

    def _go_to_chainage(self) -> None:
        corridor, text = self._results.corridor, self.chainage.text()
        if corridor is None:
            return
        profile, notation = corridor.profile(self.routes.currentText()), corridor.notation
        start, end = (notation.format(profile.chainage_at(distance)) for distance in (0, profile.length))
        chainage = notation.parse(text)
        if chainage is None:
            self.warned.emit(f"'{text}' cannot be read as a chainage. Write it like {end}.")
            return
        # The ends are shown rounded, and what is shown must be found.
        distances = profile.distances_at(chainage) or {start: [0.0], end: [profile.length]}.get(
            notation.format(chainage)
        )
        if not distances:
            inside = profile.chainage_at(0) < chainage < profile.chainage_at(profile.length)
            cause = "a station equation skips it" if inside else f"it runs from {start} to {end}"
            self.warned.emit(f"{profile.route} has no chainage {notation.format(chainage)}: {cause}.")
            return
        here = self.view.cursor_distance
        place = Place(
            profile.route, next((each for each in distances if here is not None and each > here), distances[0])
        )
        if len(distances) > 1:
            self.warned.emit(f"{text} occurs {len(distances)} times, at station equations. Press Enter for the next.")
        self.follow(place)
        self.picked.emit(place)
