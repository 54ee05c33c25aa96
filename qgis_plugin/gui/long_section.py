"""The long-section panel, and "Go to chainage"."""

from __future__ import annotations

from qgis.gui import QgsDockWidget
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QLineEdit, QWidget

from ..results import Results, wording
from ..results.corridor import Corridor, Place
from . import typed
from .chart import Chart, Plots
from .chart_view import ChartView
from .pick import Pick
from .widgets import LEVEL, Messages, icon_button, lines_label, list_of, refill, row, stack

_HINT = "Wheel to zoom, click for why, right-click to decide, or drag a boundary."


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
        route = refill(self.routes, corridor.routes if corridor else [])
        strips = corridor.strips_of(route) if corridor else []
        strip = refill(self.strips, strips, _weakest(corridor, route) if corridor else "")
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
