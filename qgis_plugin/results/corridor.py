"""Reading a corridor.gpkg: its tables, and the way between a point on the map and a place on the road."""

from __future__ import annotations

import json
import re
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCoordinateTransformContext,
    QgsFeatureRequest,
    QgsGeometry,
    QgsPointXY,
    QgsVectorLayer,
)

from ..description import PALETTE
from .notation import Notation
from .profile import COLUMNS, Profile

_EVIDENCE = {"tested": "CBR tested nearby", "inferred": "Inferred from the samples around"}
_FORMAT_VERSION = 1
_MERCATOR = "EPSG:3395"


class UnreadableResult(Exception):
    """A file is not a result of `map`. The message is fit to show."""


@dataclass(frozen=True)
class Place:
    """A place by a route. Offset is metres to the right of rising chainage."""

    route: str
    distance: float
    offset: float | None = None


class Corridor:
    """A result on disk. It holds the file open until `close`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        # With an empty host, since SQLite refuses the server of a network share there.
        uri = f"file://{'' if path.as_posix().startswith('/') else '/'}{quote(path.as_posix())}?mode=ro"
        try:
            self._database = sqlite3.connect(uri, uri=True)
            self.run = self.rows("run")[0]
            if self.run["format_version"] != _FORMAT_VERSION:
                raise UnreadableResult(f"{path} was made by cbr-gis {self.run['version']}. Map the job again.")
            self.notation = Notation(**json.loads(self.run["notation"]))
        except (sqlite3.Error, LookupError, TypeError, ValueError) as error:
            raise UnreadableResult(f"{path} is not a corridor map. Choose the corridor.gpkg of a run.") from error
        self._profiles: dict[str, Profile] = {}
        # Layers of our own, so that the user's filters on the project's make no difference.
        self._layers = {table: open_layer(path, table, styled=False) for table in ("alignment", "profile")}
        self.crs, self.extent = self._layers["alignment"].crs(), self._layers["alignment"].extent()
        # Nearest points and right angles are wrong in degrees, and right in any conformal projection.
        conformal = QgsCoordinateReferenceSystem(_MERCATOR) if self.crs.isGeographic() else self.crs
        self._to_plane = QgsCoordinateTransform(self.crs, conformal, QgsCoordinateTransformContext())
        self._from_plane = QgsCoordinateTransform(conformal, self.crs, QgsCoordinateTransformContext())
        self._lines = {
            each["route"]: self._in_plane(each.geometry()) for each in self._layers["alignment"].getFeatures()
        }
        self.routes = list(self._lines)

    @property
    def headline(self) -> list[str]:
        """The answer, after any warnings that must go before it."""
        warnings = bool(self.run["simulated"]) + (not self.run["calibrated"])
        return self.run["summary"].splitlines()[: warnings + 1]

    def close(self) -> None:
        """Let go of the file."""
        self._database.close()
        self._layers.clear()

    def wrote(self, kind: str) -> bool:
        """Whether the run was asked for this kind of output, such as pdf."""
        only = re.search(r"^only = \[([^]]*)\]", self.run["settings"], re.MULTILINE)
        return only is None or not only[1].strip() or f'"{kind}"' in only[1]

    def rows(self, table: str, route: str | None = None, columns: Sequence[str] = ("*",)) -> list[dict[str, Any]]:
        """The attributes of one of the result's tables, or of one route's part of it."""
        names, rows = self._select(table, columns, route)
        return [dict(zip(names, row)) for row in rows]

    def profile(self, route: str) -> Profile:
        """A route's profile, read when it is first wanted."""
        if route not in self._profiles:
            rows = self._select("profile", COLUMNS, route)[1]
            self._profiles[route] = Profile(route, sorted(rows, key=lambda row: row[1]))
        return self._profiles[route]

    def point_at(self, place: Place) -> QgsPointXY:
        """The point on the centreline."""
        profile = self.profile(place.route)
        step = profile.step(profile.step_at(place.distance))
        share = (place.distance - step["distance_from"]) / (step["distance_to"] - step["distance_from"])
        line = self._layers["profile"].getFeature(step["fid"]).geometry()
        return line.interpolate(line.length() * min(max(share, 0), 1)).asPoint()

    def nearest(self, point: QgsPointXY) -> Place | None:
        """The place on the nearest route, for a point in the corridor's CRS."""
        target = self._in_plane(QgsGeometry.fromPointXY(point))
        flat = target.asPoint()
        best = None
        for route, line in sorted(self._lines.items(), key=lambda each: each[1].boundingBox().distance(flat)):
            if best and line.boundingBox().distance(flat) > best[0]:
                break
            squared, foot, _, left = line.closestSegmentWithContext(flat)
            if best is None or squared**0.5 < best[0]:
                best = squared**0.5, route, foot, left
        if best is None:
            return None
        away, route, foot, left = best

        around = self._from_plane.transformBoundingBox(QgsGeometry.fromPointXY(foot).buffer(1, 1).boundingBox())
        nearby = self._layers["profile"].getFeatures(QgsFeatureRequest(around))
        steps = [(self._in_plane(each.geometry()), each) for each in nearby if each["route"] == route]
        if not steps:
            return None
        line, step = min(steps, key=lambda each: each[0].distance(target))
        metres_per_unit = (step["distance_to"] - step["distance_from"]) / line.length()
        distance = step["distance_from"] + line.lineLocatePoint(target) * metres_per_unit
        return Place(route, distance, away * metres_per_unit * (-1 if left < 0 else 1))

    def describe(self, place: Place) -> list[str]:
        """Chainage, offset, CBR range and evidence, in a few short lines."""
        profile = self.profile(place.route)
        step = profile.step(profile.step_at(place.distance))
        where = self.notation.format(profile.chainage_at(place.distance))
        if len(self.routes) > 1:
            where = f"{place.route} {where}"
        if place.offset is not None and round(place.offset):
            side = "right" if place.offset > 0 else "left"
            at_end = not 0.001 < place.distance < profile.length - 0.001
            where += f", {abs(place.offset):,.0f} m {'beyond the end' if at_end else side}"
        label = self.run["cbr_label"]
        lines = [
            where,
            f"{label[0].upper()}{label[1:]}: median {cbr_text(step['cbr_p50'])}%, "
            f"90% range {cbr_text(step['cbr_p05'])} to {cbr_text(step['cbr_p95'])}%",
            f"Chance below {self.run['threshold']:g}%: {_chance_text(step['prob_low'])}",
            _EVIDENCE.get(step["evidence"], PALETTE["UNSAMPLED_LABEL"]),
        ]
        return lines + [PALETTE["HIGH_FILL_LABEL"]] * (step["earthworks"] == "high_fill")

    def _select(self, table: str, columns: Sequence[str], route: str | None) -> tuple[list[str], list[Any]]:
        # Only the plugin's own names reach the query's text.
        query = f"SELECT {', '.join(columns)} FROM {table}"  # nosec B608
        query += "" if route is None else " WHERE route = ?"
        cursor = self._database.execute(query, () if route is None else (route,))
        return [column[0] for column in cursor.description], cursor.fetchall()

    def _in_plane(self, geometry: QgsGeometry) -> QgsGeometry:
        geometry.transform(self._to_plane)
        return geometry


def open_layer(path: Path, table: str, styled: bool) -> QgsVectorLayer:
    """One layer of a result. A local grid is left with no CRS, and QGIS does not ask for one."""
    options = QgsVectorLayer.LayerOptions(styled)
    options.skipCrsValidation = True
    return QgsVectorLayer(f"{path}|layername={table}", table, "ogr", options)


def cbr_text(cbr: float) -> str:
    """A predicted CBR to no more figures than it deserves."""
    return f"{cbr:.1f}" if cbr < 9.95 else f"{cbr:.0f}"


def _chance_text(chance: float) -> str:
    return "under 1%" if chance < 0.01 else "over 99%" if chance > 0.99 else f"{chance:.0%}"
