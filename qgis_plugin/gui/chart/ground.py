"""The ground section: holes with their strata, water and results, the ground and formation, and the soft spots."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby

from qgis.PyQt.QtCore import QLineF, QPointF, QRectF, Qt
from qgis.PyQt.QtGui import QBrush, QColor, QPainter, QPolygonF

from ...description import PALETTE
from ...results.chainage import round_step
from ...results.corridor import Corridor
from ...results.geopackage import Record
from ...results.wording import result_text
from .drawing import ALIGN, Axis, Entry, Marker, paint_marker, paint_rule, pen

_DEEPEST = 4.0  # metres drawn below the ground or the formation: a subgrade does not rest on a borehole's foot
_NARROWEST, _WIDEST = 2, 10  # pixels across a log
_GROUND = pen(PALETTE["BORROW"], 1.5)
_FORMATION = pen(PALETTE["INK"], 1.5, Qt.PenStyle.DashLine)
_WATER = pen(PALETTE["WATER"], 2)
_SOFT_SPOT = QBrush(QColor(PALETTE["SOFT_SPOT"]), Qt.BrushStyle.Dense6Pattern)


class GroundPlot:
    """Draws the holes at their levels if `wants_levels` and any are known, and otherwise by depth below the ground."""

    def __init__(self, axis: Axis, corridor: Corridor, route: str, strip: str, samples: Sequence[Record]) -> None:
        self.area = QRectF(0, 0, 1, 1)
        self.wants_levels = True
        self._axis, self._unit = axis, corridor.units["depth"]
        on_route = "route = ? AND distance IS NOT NULL"
        self._holes = corridor.file.rows("holes", f"{on_route} ORDER BY distance", route)
        self._spots = corridor.spanning("soft_spots", route, 0, axis.length, strip)
        self._strata, self._results = defaultdict(list), defaultdict(list)
        on_holes = f"hole_id IN (SELECT hole_id FROM holes WHERE {on_route})"
        for each in corridor.file.rows("strata", on_holes, route, columns=("hole_id", "depth", "depth_to", "soil")):
            self._strata[each["hole_id"]].append(each)
        for each in samples:
            if result_text(each) and each["depth"] is not None and each["shown_as"] != "set_aside":
                self._results[each["hole_id"]].append(each)
        self._levels = corridor.file.rows("levels", "route = ? ORDER BY distance", route)
        self._surveyed = [each for each in self._levels if each["ground"] is not None]
        # With no ground line, a hole that has no level is put among its neighbours that have.
        known = [(each["distance"], each["ground"]) for each in self._surveyed]
        self._surface = known or [
            (each["distance"], each["level"]) for each in self._holes if each["level"] is not None
        ]
        self._top, self._bottom = 0.0, -_DEEPEST

    @property
    def by_level(self) -> bool:
        """Whether the holes stand at their levels."""
        return self.wants_levels and bool(self._surface)

    def y(self, level: float) -> float:
        """The pixel row of a level. By depth, the ground is at level 0."""
        return self.area.top() + (self._top - level) / (self._top - self._bottom) * self.area.height()

    def key(self) -> list[Entry]:
        """What the symbols mean."""
        soils = {each["soil"] or "" for strata in self._strata.values() for each in strata}
        soils |= {"peat" for each in self._holes if each["peat_depth"]}
        return [
            *(
                (PALETTE["SOIL_LABELS"][soil], QColor(colour))
                for soil, colour in PALETTE["SOIL_COLOURS"].items()
                if soil in soils
            ),
            *([("Water", _WATER)] if any(each["water_depth"] is not None for each in self._holes) else []),
            *([("CBR result", Marker.MEASURED)] if self._results else []),
            *([("Ground", _GROUND)] if self._surveyed else []),
            *([("Formation", _FORMATION)] if any(each["formation"] is not None for each in self._levels) else []),
            *([("To dig out", _SOFT_SPOT)] if self._spots else []),
        ]

    def hole_at(self, point: QPointF) -> Record | None:
        """The hole under the pointer. One with a log or a result comes before a probe beside it."""
        return min(
            self._axis.near(self._holes, point.x()),
            key=lambda each: (not self._logged(each), abs(self._axis.x(each["distance"]) - point.x())),
            default=None,
        )

    def paint(self, painter: QPainter) -> None:
        """Draw it in `area`."""
        line, holes = painter.fontMetrics().height(), self._axis.points(self._holes)
        self._choose_scale(holes, line)
        size = self._unit.size
        step = round_step((self._top - self._bottom) / size * 1.3 * line / max(self.area.height(), 1))
        for tick in range(math.ceil(self._bottom / size / step), math.floor(self._top / size / step) + 1):
            figure = tick * step if self.by_level else -tick * step
            if self.by_level or figure >= 0:
                paint_rule(painter, self._axis, self.y(tick * step * size), f"{figure:g}")
        painter.setClipRect(self.area.adjusted(-4, 0, 4, 0))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        self._paint_spots(painter)
        self._paint_lines(painter)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        self._paint_holes(painter, holes)
        title = f"{'Level' if self.by_level else 'Depth'} ({self._unit.symbol})"
        box = painter.boundingRect(self.area.adjusted(3, 0, 0, 0), ALIGN.AlignLeft | ALIGN.AlignBottom, title)
        painter.fillRect(box, QColor(255, 255, 255, 220))
        painter.setPen(pen(PALETTE["MUTED"]))
        painter.drawText(box, ALIGN.AlignLeft, title)

    def _logged(self, hole: Record) -> bool:
        return hole["hole_id"] in self._strata or hole["hole_id"] in self._results

    def _surface_at(self, distance: float) -> float:
        after = min(bisect_left(self._surface, (distance,)), len(self._surface) - 1)
        (start, low), (end, high) = self._surface[max(after - 1, 0)], self._surface[after]
        return high if end == start else low + (high - low) * min(max((distance - start) / (end - start), 0), 1)

    def _ground(self, distance: float, level: float | None = None) -> float:
        return 0.0 if not self.by_level else self._surface_at(distance) if level is None else level

    def _choose_scale(self, holes: Sequence[Record], line: float) -> None:
        steps = [each for each in self._axis.points(self._levels) if each["formation"] is not None]
        if self.by_level:
            columns = range(int(self._axis.left), int(self._axis.right) + 1, 8)
            levels = [self._surface_at(self._axis.distance(x)) for x in columns]
            levels += [each["level"] for each in holes if each["level"] is not None]
            levels += [each["formation"] for each in steps]
        else:
            levels = [0.0, *(each["formation"] - each["ground"] for each in steps if each["ground"] is not None)]
        room = max(self.area.height() - line, 1)
        self._bottom = min(levels) - _DEEPEST
        self._top = max(levels) + (max(levels) - self._bottom) * line / room  # room for the holes' names

    def _paint_spots(self, painter: QPainter) -> None:
        painter.setPen(pen(PALETTE["SOFT_SPOT"]))
        painter.setBrush(_SOFT_SPOT)
        for spot in self._axis.lengths(self._spots):
            box = self._axis.box(spot, 0, 0)
            columns = [*range(int(box.left()), int(box.right()), 8), box.right()]
            top = [(x, self._ground(self._axis.distance(x))) for x in columns]
            outline = [*top, *((x, level - (spot["depth"] or 0)) for x, level in reversed(top))]
            painter.drawPolygon(QPolygonF([QPointF(x, self.y(level)) for x, level in outline]))

    def _paint_lines(self, painter: QPainter) -> None:
        def at(step: Record, column: str) -> QPointF | None:
            datum = 0.0 if self.by_level else step["ground"]
            known = step[column] is not None and datum is not None
            return QPointF(self._axis.x(step["distance"]), self.y(step[column] - datum)) if known else None

        distances = [each["distance"] for each in self._levels]
        steps = self._levels[
            max(bisect_left(distances, self._axis.start) - 1, 0) : bisect_left(distances, self._axis.end) + 1
        ]
        steps = [*steps[:: max(2 * len(steps) // int(self._axis.width), 1)], *steps[-1:]]
        for column, style in (("ground", _GROUND), ("formation", _FORMATION)):
            painter.setPen(style)
            for known, run in groupby((at(step, column) for step in steps), key=lambda point: point is not None):
                if known:
                    painter.drawPolyline(QPolygonF(list(run)))

    def _paint_holes(self, painter: QPainter, holes: Sequence[Record]) -> None:
        def weakest(hole: Record) -> float:
            peat = hole["peat_depth"] or any(each["soil"] == "peat" for each in self._strata.get(hole["hole_id"], ()))
            results = [each["shown_cbr"] or 0 for each in self._results.get(hole["hole_id"], ())]
            return 0 if peat else min(results, default=math.inf)

        logged = [each for each in holes if self._logged(each)]
        width = min(max(self._axis.width / max(len(logged), 1) / 3, _NARROWEST), _WIDEST)
        # Where there are more holes than pixels, the weakest in each column is drawn.
        probes = sorted((each for each in holes if not self._logged(each)), key=lambda each: each["peat_depth"] or 0)
        logged.sort(key=weakest, reverse=True)
        for group, wide in ((probes, 1.0), (logged, width)):
            for hole in {round(self._axis.x(each["distance"])): each for each in group}.values():
                self._paint_log(painter, hole, wide)
        taken: list[QRectF] = []
        for hole in logged[::-1][: int(self._axis.width / 4)]:
            self._paint_labels(painter, hole, width, taken)

    def _paint_log(self, painter: QPainter, hole: Record, width: float) -> None:
        x, level = round(self._axis.x(hole["distance"])), self._ground(hole["distance"], hole["level"])

        def box(top: float, foot: float) -> QRectF:
            return QRectF(QPointF(x - width / 2, self.y(level - top)), QPointF(x + width / 2, self.y(level - foot)))

        strata, results = self._strata.get(hole["hole_id"], ()), self._results.get(hole["hole_id"], ())
        foot = max([hole["depth"] or 0, *(each["depth_to"] or each["depth"] or 0 for each in (*strata, *results))])
        painter.fillRect(
            box(0, foot).adjusted(*((-1, 0, 1, 1) if width > _NARROWEST else (0,) * 4)), QColor(PALETTE["UNSAMPLED"])
        )
        for each in strata:
            top = each["depth"] or 0
            painter.fillRect(box(top, each["depth_to"] or top), QColor(PALETTE["SOIL_COLOURS"][each["soil"] or ""]))
        if hole["peat_depth"]:
            painter.fillRect(box(0, hole["peat_depth"]), QColor(PALETTE["SOIL_COLOURS"]["peat"]))
        if hole["water_depth"] is not None:
            y = self.y(level - hole["water_depth"])
            painter.setPen(_WATER)
            painter.drawLine(QLineF(x - width / 2 - 3, y, x + width / 2 + 3, y))
        for each in results:
            paint_marker(painter, Marker.MEASURED, QPointF(x, self.y(level - each["depth"])), min(width / 8, 0.7))

    def _paint_labels(self, painter: QPainter, hole: Record, width: float, taken: list[QRectF]) -> None:
        """Its name and results, as far as they are clear of those of weaker holes."""
        metrics, x = painter.fontMetrics(), self._axis.x(hole["distance"])
        level, line = self._ground(hole["distance"], hole["level"]), metrics.height()
        name = hole["hole"] or ""
        labels = [(name, x - metrics.horizontalAdvance(name) / 2, self.y(level) - line, "MUTED")]
        for each in sorted(self._results.get(hole["hole_id"], ()), key=lambda each: each["shown_cbr"] or 0):
            if each["weak"] or width > _NARROWEST:  # Among crowded logs, only the weak results are written.
                top = self.y(level - each["depth"]) - line / 2
                labels.append((result_text(each), x + width / 2 + 3, top, "THRESHOLD" if each["weak"] else "INK"))
        for text, left, top, colour in labels:
            box = QRectF(left, top, metrics.horizontalAdvance(text) + 4, line)
            if text and not any(box.adjusted(0, 2, 0, -2).intersects(each) for each in taken):
                taken.append(box)
                painter.fillRect(box.adjusted(-1, 2, -3, -2), QColor(255, 255, 255, 190))
                painter.setPen(pen(PALETTE[colour]))
                painter.drawText(box, ALIGN.AlignLeft, text)
