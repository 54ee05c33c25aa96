"""A result as a road: what is at a place on it, and the way between a place and a point on the map."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCoordinateTransformContext,
    QgsCsException,
    QgsFeatureRequest,
    QgsGeometry,
    QgsPointXY,
    QgsRectangle,
    QgsVectorLayer,
)

from .chainage import COLUMNS, Notation, Profile, Unit, round_step
from .geopackage import GeoPackage, Record

_MERCATOR = "EPSG:3395"
_MOST_NEAR = 50


@dataclass(frozen=True)
class Place:
    """A place by a route. Offset is metres to the right of rising chainage."""

    route: str
    distance: float
    offset: float | None = None


@dataclass(frozen=True)
class Pick:
    """What the engineer pointed at, on the map, in the long section or in a schedule.

    `strip` is None if none was singled out. `length` is a stretch, soft spot or section, chosen as a whole.
    """

    place: Place | None = None
    strip: str | None = None
    samples: Sequence[Record] = ()
    holes: Sequence[Record] = ()
    length: Record | None = None
    table: str = ""
    row: Record | None = None
    """The record behind a schedule's row, in `table`."""
    remarks: Sequence[str] = ()
    figures: Sequence[str] = ()
    """The prose of a schedule's row, and its other cells, each after its heading."""
    on_map: bool = False
    reach: float = 0.0
    """Metres of road that the pointer covered."""

    @property
    def span(self) -> tuple[float, float]:
        """The distances of the length, or that of the place twice."""
        if self.length:
            return self.length["distance_from"], self.length["distance_to"]
        distance = self.place.distance if self.place else 0.0
        return distance, distance

    @property
    def hole_ids(self) -> list[str]:
        """The holes of the samples, and then the others, nearest first."""
        return list(dict.fromkeys(filter(None, (each.get("hole_id") for each in (*self.samples, *self.holes)))))


class Corridor:
    """A result on disk. It holds the file open until `close`. Raises PluginError."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.file = GeoPackage(path)
        self.run = self.file.run
        self.notation = Notation(**self.run["notation"])
        self.units = {quantity: Unit(**unit) for quantity, unit in self.run["units"].items()}
        self._profiles: dict[tuple[str, str], Profile] = {}
        self._layers: dict[str, QgsVectorLayer] = {}
        self.strips: list[str] = self.run["strips"]
        mapped = dict.fromkeys(self.file.select("design_sections", ("route", "strip")))
        self._strips = {route: [each for each in self.strips if (route, each) in mapped] for route, _ in mapped}
        self.routes = list(self._strips)
        self.crs, self.extent = self._layer("alignment").crs(), self._layer("alignment").extent()
        # Nearest points and right angles are wrong in degrees, and right in any conformal projection.
        conformal = QgsCoordinateReferenceSystem(_MERCATOR) if self.crs.isGeographic() else self.crs
        self._to_plane = QgsCoordinateTransform(self.crs, conformal, QgsCoordinateTransformContext())
        self._from_plane = QgsCoordinateTransform(conformal, self.crs, QgsCoordinateTransformContext())
        lines = {each["route"]: each.geometry() for each in self._layer("alignment").getFeatures()}
        self._line_routes, self._lines = list(lines), self._in_plane(QgsGeometry.collectGeometry(lines.values()))

    def close(self) -> None:
        """Let go of the file."""
        self.file.close()
        self._layers.clear()

    def read_from(self, path: Path) -> None:
        """Go on with another copy of the same file."""
        file = GeoPackage(path)
        self.close()
        self.file = file

    def has_rows(self, table: str) -> bool:
        """Whether the result has this table, with anything in it."""
        return bool(self.file.select(table, ("fid",), "1 LIMIT 1"))

    def style_digest(self, table: str) -> str:
        """A checksum of a layer's stored styles."""
        styles = self.file.select("layer_styles", ("styleQML",), "f_table_name = ?", table)
        return hashlib.sha256(repr(styles).encode()).hexdigest()

    def strips_of(self, route: str) -> list[str]:
        """The strips of a route, which is one with no name unless the job was split."""
        return self._strips[route]

    def profile(self, route: str, strip: str | None = None) -> Profile:
        """The profile of a strip, or of the route's first, read when it is first wanted."""
        key = route, self._strips[route][0] if strip is None else strip
        if key not in self._profiles:
            rows = self.file.select("profile", (*COLUMNS, "strip"), "route = ? AND strip = ?", *key)
            self._profiles[key] = Profile(route, sorted(rows, key=lambda row: row[1]))
        return self._profiles[key]

    def chainage_text(self, route: str, distance: float) -> str:
        """The chainage of a place, in the job's notation."""
        return self.notation.format(self.profile(route).chainage_at(distance))

    def round_distance(self, place: Place, reach: float) -> float:
        """The distance of the nearest round chainage, at an interval that suits the pointer's reach: 10 or more."""
        unit, profile = min(self.notation.metres_per_unit, 1.0), self.profile(place.route)
        interval = round_step(max(reach / unit, 10)) * unit
        marks = profile.marks(interval, place.distance - interval, place.distance + interval)
        return min((each for each, _ in marks), key=lambda each: abs(each - place.distance), default=place.distance)

    def spanning(self, table: str, route: str, start: float, end: float, strip: str | None = None) -> list[Record]:
        """The lengths in a table that hold a place, or that overlap a span; on one strip, or on all."""
        # A neighbour only touches a span. The road's own end lies on its last length.
        start, end = (start + 0.01, end - 0.01) if end - start > 0.02 else (start - 1e-6, end + 1e-6)
        where = "route = ? AND distance_to >= ? AND distance_from <= ?"
        return [each for each in self.file.rows(table, where, route, start, end) if strip in (None, each["strip"])]

    def governing(self, route: str, start: float, end: float, strip: str | None = None) -> list[Record]:
        """What governs a place or a span, once each: the weak first, and among them holes before probes."""
        found = self.spanning("governing", route, start, end, strip)
        distinct = {(each["hole_id"], each["depth"], each["depth_to"], each["result"]): each for each in found}
        return sorted(distinct.values(), key=lambda each: (not each["weak"], each["hole_id"] in self._probes))

    def near(self, table: str, point: QgsPointXY, reach: float) -> list[Record]:
        """The points of a layer within reach of one in the corridor's CRS, nearest first."""
        if not self.has_rows(table):
            return []
        box = QgsRectangle(point.x() - reach, point.y() - reach, point.x() + reach, point.y() + reach)
        found = sorted(
            (each.geometry().asPoint().distance(point), each.id()) for each in self._layer(table).getFeatures(box)
        )
        return [row for _, fid in found[:_MOST_NEAR] for row in self.file.rows(table, "fid = ?", fid)]

    def point_at(self, place: Place) -> QgsPointXY:
        """The point on the centreline."""
        profile = self.profile(place.route)
        step = profile.step(profile.step_at(place.distance))
        share = (place.distance - step["distance_from"]) / (step["distance_to"] - step["distance_from"])
        line = self._layer("profile").getFeature(step["fid"]).geometry()
        return line.interpolate(line.length() * min(max(share, 0), 1)).asPoint()

    def nearest(self, point: QgsPointXY) -> Place | None:
        """The place on the nearest route, for a point in the corridor's CRS."""
        try:
            flat = self._to_plane.transform(point)
        except QgsCsException:  # Beyond a pole.
            return None
        target = QgsGeometry.fromPointXY(flat)
        squared, foot, after, left = self._lines.closestSegmentWithContext(flat)
        route = self._line_routes[self._lines.vertexIdFromVertexNr(after)[1].part]
        around = self._from_plane.transformBoundingBox(QgsGeometry.fromPointXY(foot).buffer(1, 1).boundingBox())
        nearby = self._layer("profile").getFeatures(QgsFeatureRequest(around))
        steps = [(self._in_plane(each.geometry()), each) for each in nearby if each["route"] == route]
        if not steps:
            return None
        line, step = min(steps, key=lambda each: each[0].distance(target))
        metres_per_unit = (step["distance_to"] - step["distance_from"]) / line.length()
        distance = step["distance_from"] + line.lineLocatePoint(target) * metres_per_unit
        return Place(route, distance, squared**0.5 * metres_per_unit * (-1 if left < 0 else 1))

    @cached_property
    def borrow_areas(self) -> list[str]:
        """Their names."""
        return [name for (name,) in self.file.select("borrow_areas", ("name",))]

    @cached_property
    def _probes(self) -> set[str]:
        return {hole for (hole,) in self.file.select("holes", ("hole_id",), "peat_depth IS NOT NULL")}

    def _layer(self, table: str) -> QgsVectorLayer:
        """A layer of our own, so that the user's filters on the project's make no difference."""
        if table not in self._layers:
            self._layers[table] = open_layer(self.file.path, table, styled=False)
        return self._layers[table]

    def _in_plane(self, geometry: QgsGeometry) -> QgsGeometry:
        geometry.transform(self._to_plane)
        return geometry


def open_layer(path: Path, table: str, styled: bool) -> QgsVectorLayer:
    """One layer of a result. QGIS does not ask for the CRS of one that has none."""
    options = QgsVectorLayer.LayerOptions(styled)
    options.skipCrsValidation = True
    layer = QgsVectorLayer(f"{path}|layername={table}", table, "ogr", options)
    drop_undefined_crs(layer)
    return layer


def drop_undefined_crs(layer: QgsVectorLayer) -> None:
    """A file with no CRS holds a placeholder, which QGIS would fail to transform, and say so in red."""
    if layer.crs().description().startswith("Undefined"):
        layer.setCrs(QgsCoordinateReferenceSystem())
