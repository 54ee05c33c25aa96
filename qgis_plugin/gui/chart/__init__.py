"""Drawing a long section: the CBR plot, the ground section and the bands, over one scale of chainage."""

from __future__ import annotations

import math
from collections.abc import Sequence
from enum import Enum
from functools import cached_property

from qgis.PyQt.QtCore import QLineF, QPointF, QRectF
from qgis.PyQt.QtGui import QColor, QPainter

from ...description import PALETTE
from ...results.chainage import round_step
from ...results.corridor import Corridor
from ...results.geopackage import Record
from .bands import Bands
from .cbr import CbrPlot
from .drawing import ALIGN, Axis, paint_key, pen
from .ground import GroundPlot

_LABEL_SPACING = 100  # pixels between chainages, at least
_SAMPLE_COLUMNS = (
    "fid", "sample_id", "hole_id", "hole", "route", "chainage", "distance", "depth", "depth_to",
    "shown_as", "shown_cbr", "shown_text", "cbr", "cbr_bound", "weak", "too_soft", "rejected",
)  # fmt: skip


class Plots(Enum):
    """What is drawn above the bands, by its name in the list."""

    CBR = "CBR"
    LEVELS = "Ground section"
    LOGS = "Logs by depth"
    BOTH = "CBR and logs"


class Chart:
    """One strip of one route, with the bands of all its strips."""

    def __init__(self, corridor: Corridor, route: str, strip: str, changes: Sequence[Record] = ()) -> None:
        self.route, self.strip = route, strip
        self.plots = Plots.CBR
        self.area = QRectF(0, 0, 1, 1)
        self.corridor, self._profile = corridor, corridor.profile(route, strip)
        self.axis = Axis(self._profile.length)
        where = "route = ? AND distance IS NOT NULL ORDER BY distance"
        self._samples = corridor.file.rows("samples", where, route, columns=_SAMPLE_COLUMNS)
        changes = [each for each in changes if each["route"] == route and each["distance_from"] is not None]
        self.cbr = CbrPlot(self.axis, corridor, route, strip, self._samples, changes)
        self.bands = Bands(self.axis, corridor, route)

    @cached_property
    def ground(self) -> GroundPlot:
        """Read when it is first shown, as a long road has many strata."""
        return GroundPlot(self.axis, self.corridor, self.route, self.strip, self._samples)

    def samples_at(self, point: QPointF) -> list[Record]:
        """The samples under the pointer, nearest first."""
        return self.cbr.samples_at(point) if self.cbr in self._shown() else []

    def hole_at(self, point: QPointF) -> Record | None:
        """The hole under the pointer."""
        return self.ground.hole_at(point) if self.plots is not Plots.CBR and self.ground.area.contains(point) else None

    def paint(self, painter: QPainter, area: QRectF) -> None:
        """Draw it all."""
        metrics, axis = painter.fontMetrics(), self.axis
        line = metrics.height()
        plots = self._shown()
        names = max(metrics.horizontalAdvance(each) for each in ("Ground", *self.bands.strips))
        axis.left, axis.right = area.left() + min(max(names, 2 * line), 8 * line) + 10, area.right() - 1.6 * line
        painter.fillRect(area, QColor("white"))
        key = list(dict(entry for each in (*plots, self.bands) for entry in each.key()).items())
        top, bottom = paint_key(painter, key, area.top() + 1, area.right()) + 5, area.bottom() - line - 2
        self.area = QRectF(axis.left, top, axis.width, bottom - top)
        self.bands.area = QRectF(axis.left, bottom - self.bands.height(line), axis.width, self.bands.height(line))
        self._paint_chainages(painter, line)
        pitch = max(self.bands.area.top() - top, 20) / len(plots)
        for row, plot in enumerate(plots):
            plot.area = QRectF(axis.left, top + row * pitch, axis.width, pitch - 8)
        for each in (*plots, self.bands):
            painter.save()
            each.paint(painter)
            painter.restore()

    def _shown(self) -> list[CbrPlot | GroundPlot]:
        if self.plots is Plots.CBR:
            return [self.cbr]
        self.ground.wants_levels = self.plots is Plots.LEVELS
        return [self.cbr, self.ground] if self.plots is Plots.BOTH else [self.ground]

    def _paint_chainages(self, painter: QPainter, line: float) -> None:
        axis, notation = self.axis, self.corridor.notation
        unit = min(notation.metres_per_unit, 1.0)
        interval = round_step(max((axis.end - axis.start) * _LABEL_SPACING / axis.width / unit, 1))
        taken = -math.inf
        for distance, chainage in self._profile.marks(interval * unit, axis.start, axis.end):
            x, text = axis.x(distance), notation.format(chainage)
            if x - taken >= 0.7 * _LABEL_SPACING:  # Marks may crowd at an equation.
                taken, box = x, QRectF(x - _LABEL_SPACING / 2, self.area.bottom(), _LABEL_SPACING, line)
                spill = x + painter.fontMetrics().horizontalAdvance(text) / 2 - axis.right - 1.6 * line
                painter.setPen(pen(PALETTE["GRID"]))
                painter.drawLine(QLineF(x, self.area.top(), x, self.bands.area.top()))
                painter.setPen(pen(PALETTE["MUTED"]))
                painter.drawText(box.translated(-max(spill, 0), 0), ALIGN.AlignCenter, text)
