"""What the plugin draws on the map canvas, and the map tool."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCsException,
    QgsGeometry,
    QgsPointXY,
    QgsProject,
)
from qgis.gui import QgsMapCanvas, QgsMapCanvasItem, QgsMapMouseEvent, QgsMapTool, QgsMapToolEmitPoint, QgsVertexMarker
from qgis.PyQt.QtCore import QLineF, QObject, QPointF, QRectF, Qt, pyqtSignal
from qgis.PyQt.QtGui import QColor, QFontMetricsF, QPainter
from qgis.PyQt.QtWidgets import QMenu

from ..description import PALETTE
from ..results import Results, wording
from ..results.corridor import Pick, Place

_FOLLOW_WITHIN = 60  # pixels from the road
_ON_A_POINT = 8  # pixels
_GAP = 28  # pixels from a point to its text
_LEAST_VIEW = 400.0  # metres of road that a zoom shows


class Callout(QgsMapCanvasItem):
    """A dot at a point of the map, with a few lines of text beside it, on the side away from the `road` if it fits."""

    def __init__(self, canvas: QgsMapCanvas, point: QgsPointXY, lines: Sequence[str], road: Any = None) -> None:
        super().__init__(canvas)
        self.point, self.text = point, "\n".join(lines)
        self._canvas, self._road = canvas, point if road is None else road
        self._box = QRectF()
        self.setZValue(100)
        self.updatePosition()

    def updatePosition(self) -> None:
        self.prepareGeometryChange()
        at = self.toCanvasCoordinates(self.point)
        size = QFontMetricsF(self._canvas.font()).size(0, self.text)
        width, height = size.width() + 14, size.height() + 10
        away = at - self.toCanvasCoordinates(self._road)
        left = _beside(at.x(), width, self._canvas.width(), away.x() >= 0)
        self._box = QRectF(left, _beside(at.y(), height, self._canvas.height(), away.y() > 0), width, height)
        self.setPos(at)

    def boundingRect(self) -> QRectF:
        return self._box.united(QRectF(-6, -6, 12, 12)).adjusted(-2, -2, 2, 2)

    def paint(self, painter: QPainter, *_: Any) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setFont(self._canvas.font())
        painter.setPen(QColor(PALETTE["INK"]))
        painter.setBrush(QColor("white"))
        corner = QPointF(
            min(self._box.left(), self._box.right(), key=abs), min(self._box.top(), self._box.bottom(), key=abs)
        )
        painter.drawLine(QLineF(QPointF(), corner))
        painter.drawEllipse(QPointF(), 4, 4)
        painter.drawRect(self._box)
        painter.drawText(self._box.adjusted(7, 5, 0, 0), Qt.AlignmentFlag.AlignLeft, self.text)


class _Tool(QgsMapToolEmitPoint):
    def flags(self) -> Any:
        return QgsMapTool.Flags(QgsMapTool.Flag.ShowContextMenu)  # As the pan tool has, for the decisions.


class MapLink(QObject):
    """Joins the result to the canvas: the cursor both ways, the map tool, and zooming."""

    hovered = pyqtSignal(object)
    """The Pick under the pointer, or None."""
    clicked = pyqtSignal(object)
    menu_wanted = pyqtSignal(object, QMenu)

    def __init__(self, canvas: QgsMapCanvas, results: Results, parent: QObject) -> None:
        super().__init__(parent)
        self.following = False
        self.callouts: dict[str, list[Callout]] = {"place": [], "starts": []}
        self._canvas, self._results = canvas, results
        self.marker = QgsVertexMarker(canvas)
        self.marker.setIconType(QgsVertexMarker.IconType.ICON_CIRCLE)
        self.marker.setColor(QColor(PALETTE["INK"]))
        self.marker.setIconSize(16)
        self.marker.setPenWidth(2)
        self.marker.hide()
        self.tool = _Tool(canvas)
        self.tool.canvasClicked.connect(self._identify)
        self.tool.deactivated.connect(self._clear_place)
        canvas.xyCoordinates.connect(self._hover)
        canvas.contextMenuAboutToShow.connect(self._extend_menu)
        canvas.destinationCrsChanged.connect(self.clear)
        results.changed.connect(self.clear)
        results.releasing.connect(canvas.stopRendering)

    def close(self) -> None:
        """Take everything off the canvas."""
        self._canvas.xyCoordinates.disconnect(self._hover)
        self._canvas.contextMenuAboutToShow.disconnect(self._extend_menu)
        self._canvas.unsetMapTool(self.tool)
        self.clear()
        self._canvas.scene().removeItem(self.marker)
        self.tool.deleteLater()

    def clear(self) -> None:
        """Remove the marks, which no longer apply."""
        self.marker.hide()
        for kind in self.callouts:
            self._call_out(kind, [])

    def mark(self, pick: Pick | None) -> None:
        """Show where the long section's cursor is."""
        point = self._point(pick.place if pick else None)
        self.marker.setVisible(point is not None)
        if point is not None:
            self.marker.setCenter(point)

    def go_to(self, pick: Pick) -> None:
        """Centre the map on a place, and say what is there."""
        point, corridor = self._point(pick.place), self._results.corridor
        if point is not None and pick.place and corridor:
            self._canvas.setCenter(point)
            self._canvas.refresh()
            self._call_out("place", [Callout(self._canvas, point, wording.describe(corridor, pick.place))])

    def zoom_to(self, route: str, start: float, end: float) -> None:
        """Fit a part of a route to the canvas, and flash it."""

        def line(first: float, last: float) -> list[QgsPointXY]:
            points = (self._point(Place(route, first + (last - first) * part / 60)) for part in range(61))
            return [point for point in points if point is not None]

        margin = max((_LEAST_VIEW - (end - start)) / 2, 0.0)
        self._clear_place()
        self._fit(line(start - margin, end + margin), 1.5)
        shape = line(start, end)
        flashed = QgsGeometry.fromPolylineXY(shape) if end > start else QgsGeometry.fromMultiPointXY(shape[:1])
        self._canvas.flashGeometries([flashed], self._crs)

    def zoom_to_result(self) -> None:
        """Fit the roads, and not a sample with a mistyped coordinate far away."""
        if corridor := self._results.corridor:
            self._fit(_moved(QgsGeometry.fromRect(corridor.extent).asPolygon()[0], corridor.crs, self._crs), 1.25)

    def show_starts(self, crs: QgsCoordinateReferenceSystem, starts: Sequence[tuple[QgsPointXY, str]]) -> None:
        """Label the end from which each route is measured."""
        starts = starts if self._canvas.layerCount() else []  # There is no map, and its CRS means nothing yet.
        points = _moved([point for point, _ in starts], crs, self._crs)
        self._call_out("starts", [Callout(self._canvas, point, [text]) for point, (_, text) in zip(points, starts)])

    def _fit(self, points: Sequence[QgsPointXY], room: float) -> None:
        if points:
            extent = QgsGeometry.fromMultiPointXY(points).boundingBox()
            extent.grow(max(extent.width(), extent.height()) / 100)  # A road due north has no width.
            extent.scale(room)
            self._canvas.setExtent(extent)
            self._canvas.refresh()

    def _hover(self, point: QgsPointXY) -> None:
        if self.following and self._results.corridor:
            place = self._on_road(point)
            self.mark(Pick(place))
            self.hovered.emit(Pick(place))

    def _identify(self, point: QgsPointXY, button: Any) -> None:
        place, corridor = self._nearest(point), self._results.corridor
        if place and corridor and button == Qt.MouseButton.LeftButton:
            lines = wording.describe(corridor, place)
            self._call_out("place", [Callout(self._canvas, QgsPointXY(point), lines, self._point(place))])
            self.mark(Pick(place))
            self.hovered.emit(Pick(place))
            self.clicked.emit(self._pick(point, place))
        else:
            self._clear_place()

    def _extend_menu(self, menu: QMenu, event: QgsMapMouseEvent) -> None:
        self.menu_wanted.emit(self._pick(event.mapPoint(), self._on_road(event.mapPoint())), menu)

    def _pick(self, point: QgsPointXY, place: Place | None) -> Pick:
        """The place, with the samples and holes that are drawn at this point of the map."""
        corridor = self._results.corridor
        beside = QgsPointXY(point.x() + _ON_A_POINT * self._canvas.mapUnitsPerPixel(), point.y())
        if corridor is None or not (points := _moved([point, beside], self._crs, corridor.crs)):
            return Pick(place)
        centre, edge = points
        samples, holes = (corridor.near(table, centre, centre.distance(edge)) for table in ("samples", "holes"))
        reach = _ON_A_POINT * self._canvas.scale() * 0.0254 / self._canvas.mapSettings().outputDpi()
        reach = reach if corridor.crs.isValid() else centre.distance(edge)  # With no CRS, the scale means nothing.
        return Pick(place, samples=samples, holes=holes, on_map=True, reach=reach)

    def _on_road(self, point: QgsPointXY) -> Place | None:
        place = self._nearest(point)
        foot = self._point(place)
        near = foot is not None and foot.distance(point) < _FOLLOW_WITHIN * self._canvas.mapUnitsPerPixel()
        return place if near else None

    def _clear_place(self) -> None:
        self._call_out("place", [])

    def _call_out(self, kind: str, callouts: list[Callout]) -> None:
        for old in self.callouts[kind]:
            self._canvas.scene().removeItem(old)
        self.callouts[kind] = callouts

    def _nearest(self, point: QgsPointXY) -> Place | None:
        corridor = self._results.corridor
        points = _moved([point], self._crs, corridor.crs) if corridor else []
        return corridor.nearest(points[0]) if corridor and points else None

    def _point(self, place: Place | None) -> QgsPointXY | None:
        corridor = self._results.corridor
        points = _moved([corridor.point_at(place)], corridor.crs, self._crs) if corridor and place else []
        return points[0] if points else None

    @property
    def _crs(self) -> QgsCoordinateReferenceSystem:
        return self._canvas.mapSettings().destinationCrs()


def _beside(at: float, size: float, room: float, after: bool) -> float:
    """Where a box starts, relative to a point: after or before it as asked, unless it would not fit there."""
    fits_after, fits_before = at + _GAP + size < room, at - _GAP - size > 0
    return _GAP if (after and fits_after) or not fits_before else -_GAP - size


def _moved(
    points: Sequence[QgsPointXY], source: QgsCoordinateReferenceSystem, target: QgsCoordinateReferenceSystem
) -> list[QgsPointXY]:
    """The points in another CRS, or none if it does not reach that far."""
    try:
        return list(map(QgsCoordinateTransform(source, target, QgsProject.instance()).transform, points))
    except QgsCsException:
        return []
