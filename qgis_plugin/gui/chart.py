"""Drawing a long section: the band, the samples, the threshold and the design steps against chainage."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import Any

from qgis.PyQt.QtCore import QLineF, QPointF, QRectF, Qt
from qgis.PyQt.QtGui import QBrush, QColor, QPainter, QPen, QPolygonF

from ..description import PALETTE
from ..results.corridor import Corridor

_SAMPLE_KINDS = ("predicted", "other_kind", "measured")  # in drawing order
_CBR_TICKS = [digit * 10.0**power for power in range(-2, 4) for digit in (1, 2, 5)]
_LABEL_SPACING = 110  # pixels between chainages, at least
_MARGIN = 1.6  # right of the plot, in heights of a line of text
_ALIGN = Qt.AlignmentFlag


def _pen(colour: str, width: float = 1.0, style: Any = Qt.PenStyle.SolidLine) -> QPen:
    return QPen(QBrush(QColor(colour)), width, style)


class Chart:
    """One route between the distances `start` and `end`, with CBR on a logarithmic scale."""

    def __init__(self, corridor: Corridor, route: str) -> None:
        self.profile = corridor.profile(route)
        self.start, self.end = 0.0, self.profile.length
        self.plot = QRectF(0, 0, 1, 1)
        self._notation, self._threshold = corridor.notation, corridor.run["threshold"]
        self._label = f"{corridor.run['cbr_label']} (%)"
        self._stretches = corridor.rows("low_stretches", route)
        self._sections = corridor.rows("design_sections", route)
        samples = corridor.rows("samples", route, ("distance", "shown_cbr", "shown_as"))
        self._samples = {
            kind: [(each["distance"], each["shown_cbr"]) for each in samples if each["shown_as"] == kind]
            for kind in _SAMPLE_KINDS
        }
        self._hatched = {
            "UNSAMPLED": (self.profile.spans("evidence", "unsampled"), Qt.BrushStyle.BDiagPattern),
            "HIGH_FILL": (self.profile.spans("earthworks", "high_fill"), Qt.BrushStyle.FDiagPattern),
        }
        shown = [self._threshold, min(self.profile.columns["cbr_p05"]), max(self.profile.columns["cbr_p95"])]
        shown += [cbr for points in self._samples.values() for _, cbr in points]
        shown += [each["design_cbr"] for each in self._sections if each["design_cbr"] > 0]
        self._low, self._high = min(shown) / 1.2, max(shown) * 1.2

    def x(self, distance: float) -> float:
        """The pixel column of a distance."""
        return self.plot.left() + (distance - self.start) / (self.end - self.start) * self.plot.width()

    def y(self, cbr: float) -> float:
        """The pixel row of a CBR."""
        share = math.log(max(cbr, self._low) / self._low) / math.log(self._high / self._low)
        return self.plot.bottom() - share * self.plot.height()

    def distance(self, x: float) -> float:
        """The distance at a pixel column."""
        return self.start + (x - self.plot.left()) / self.plot.width() * (self.end - self.start)

    def look_at(self, start: float, span: float) -> None:
        """Show this part of the route, or the nearest that exists."""
        span = min(max(span, 50.0), self.profile.length)
        self.start = min(max(start, 0.0), self.profile.length - span)
        self.end = self.start + span

    def paint(self, painter: QPainter, area: QRectF) -> None:
        """Draw it all."""
        line = painter.fontMetrics().height()
        self.plot = area.adjusted(2.6 * line, 1.6 * line, -_MARGIN * line, -(line + 16))
        painter.fillRect(area, QColor("white"))
        self._paint_legend(painter, line)
        self._paint_axes(painter, line)
        painter.setClipRect(self.plot.adjusted(-4, 0, 4, 10))
        self._paint_profile(painter)
        self._paint_design(painter)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for kind, points in self._samples.items():
            seen = [(distance, cbr) for distance, cbr in points if self.start <= distance <= self.end]
            # So as not to bury the band, crowded markers shrink and predictions wait for a closer view.
            if kind == "predicted" and len(seen) > self.plot.width():
                continue
            size = 1.0 if len(seen) < self.plot.width() / 3 else 0.45
            for distance, cbr in seen:
                _paint_marker(painter, kind, QPointF(self.x(distance), self.y(cbr)), size)
        painter.setPen(_pen(PALETTE["THRESHOLD"], 1.5, Qt.PenStyle.DashLine))
        painter.drawLine(self._level(self.start, self.end, self._threshold))

    def envelope(self) -> Iterator[tuple[float, float, list[float]]]:
        """From, to, and the extremes (P5, least median, greatest median, P95) of each run of steps about a pixel wide.

        Extremes, not averages, so that a short weak stretch still shows on a long road.
        """
        columns = self.profile.columns
        first, stop = self.profile.step_at(self.start), self.profile.step_at(self.end) + 1
        stride = max((stop - first) // max(int(self.plot.width()), 1), 1)
        for step in range(first, stop, stride):
            part = slice(step, min(step + stride, stop))
            median = columns["cbr_p50"][part]
            extremes = [min(columns["cbr_p05"][part]), min(median), max(median), max(columns["cbr_p95"][part])]
            yield columns["distance_from"][step], columns["distance_to"][part.stop - 1], extremes

    def _level(self, start: float, end: float, cbr: float) -> QLineF:
        return QLineF(self.x(max(start, self.start)), self.y(cbr), self.x(min(end, self.end)), self.y(cbr))

    def _fill(self, painter: QPainter, span: Sequence[float], top: float, bottom: float, brush: Any) -> None:
        if span[0] < self.end and span[1] > self.start:
            left, right = self.x(max(span[0], self.start)), self.x(min(span[1], self.end))
            painter.fillRect(QRectF(left, top, max(right - left, 1.0), bottom - top), brush)

    def _paint_profile(self, painter: QPainter) -> None:
        median = []
        for start, end, (low, least, most, high) in self.envelope():
            self._fill(painter, (start, end), self.y(high), self.y(low), QColor(PALETTE["BAND"]))
            middle = self.x(min(max((start + end) / 2, self.start), self.end))
            median += [QPointF(middle, self.y(least)), QPointF(middle, self.y(most))]
        for name, (spans, pattern) in self._hatched.items():
            for span in spans:
                self._fill(painter, span, self.plot.top(), self.plot.bottom(), QBrush(QColor(PALETTE[name]), pattern))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(_pen(PALETTE["ACCENT"], 1.6))
        # As separate lines: Qt takes seconds over a wide polyline that doubles back on itself.
        painter.drawLines([QLineF(*pair) for pair in zip(median, median[1:])])
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)

    def _paint_design(self, painter: QPainter) -> None:
        for stretch in sorted(self._stretches, key=lambda each: each["level"] == "likely"):
            span, colour = (
                (stretch["distance_from"], stretch["distance_to"]),
                PALETTE["LEVEL_COLOURS"][stretch["level"]],
            )
            self._fill(painter, span, self.plot.bottom() + 2, self.plot.bottom() + 9, QColor(colour))
        painter.setPen(_pen(PALETTE["DESIGN"], 2))
        for section in self._sections:
            if section["distance_from"] < self.end and section["distance_to"] > self.start:
                painter.drawLine(self._level(section["distance_from"], section["distance_to"], section["design_cbr"]))

    def _paint_axes(self, painter: QPainter, line: float) -> None:
        def rule(grid: QLineF, box: QRectF, align: Any, text: str) -> None:
            painter.setPen(_pen("#e3e7ea"))
            painter.drawLine(grid)
            painter.setPen(_pen(PALETTE["MUTED"]))
            painter.drawText(box, align | _ALIGN.AlignVCenter, text)

        ticks = [self._threshold]
        for cbr in _CBR_TICKS:
            if self._low <= cbr <= self._high and all(abs(self.y(cbr) - self.y(each)) > 0.8 * line for each in ticks):
                ticks.append(cbr)
        for cbr in ticks:
            box = QRectF(0, self.y(cbr) - line / 2, self.plot.left() - 6, line)
            rule(self._level(self.start, self.end, cbr), box, _ALIGN.AlignRight, f"{cbr:g}")

        unit = min(self._notation.metres_per_unit, 1.0)
        least = (self.end - self.start) * _LABEL_SPACING / max(self.plot.width(), 1) / unit
        interval = next(step * 10**power for power in range(9) for step in (1, 2, 5) if step * 10**power >= least)
        taken = -math.inf
        for distance, chainage in self.profile.marks(interval * unit, self.start, self.end):
            x = self.x(distance)
            if x - taken >= 0.7 * _LABEL_SPACING:  # Marks may crowd at an equation.
                taken, box = x, QRectF(x - _LABEL_SPACING / 2, self.plot.bottom() + 12, _LABEL_SPACING, line)
                spill = (
                    x + painter.fontMetrics().horizontalAdvance(self._notation.format(chainage)) / 2 - self.plot.right()
                )
                box.translate(-max(spill - _MARGIN * line, 0), 0)
                grid = QLineF(x, self.plot.top(), x, self.plot.bottom())
                rule(grid, box, _ALIGN.AlignHCenter, self._notation.format(chainage))

    def _paint_legend(self, painter: QPainter, line: float) -> None:
        levels = {each["level"] for each in self._stretches}
        entries: list[tuple[str, Any]] = [
            (self._label[0].upper() + self._label[1:], None),
            ("Median", _pen(PALETTE["ACCENT"], 2)),
            ("90% range", QColor(PALETTE["BAND"])),
            *((PALETTE["SAMPLE_LABELS"][kind], kind) for kind in _SAMPLE_KINDS[::-1] if self._samples[kind]),
            (f"Threshold {self._threshold:g}", _pen(PALETTE["THRESHOLD"], 1.5, Qt.PenStyle.DashLine)),
            ("Design CBR", _pen(PALETTE["DESIGN"], 2)),
            *((PALETTE["LEVEL_LABELS"][each], QColor(PALETTE["LEVEL_COLOURS"][each])) for each in sorted(levels)),
            *(
                (PALETTE[f"{name}_LABEL"].partition(":")[0], QBrush(QColor(PALETTE[name]), pattern))
                for name, (spans, pattern) in self._hatched.items()
                if spans
            ),
        ]
        x, y = 6.0, 0.8 * line
        for text, symbol in entries:
            width = painter.fontMetrics().horizontalAdvance(text)
            if x + width + 20 > self.plot.right():
                x, y = 6.0, y + line
                self.plot.setTop(self.plot.top() + line)
            if isinstance(symbol, QPen):
                painter.setPen(symbol)
                painter.drawLine(QLineF(x, y, x + 16, y))
            elif isinstance(symbol, str):
                _paint_marker(painter, symbol, QPointF(x + 10, y), 1.0)
            elif symbol is not None:
                painter.fillRect(QRectF(x, y - 5, 16, 10), symbol)
            x += 20 * (symbol is not None)
            painter.setPen(_pen(PALETTE["INK"]))
            painter.drawText(QRectF(x, y - line / 2, width + 2, line), _ALIGN.AlignVCenter, text)
            x += width + 12


def _paint_marker(painter: QPainter, kind: str, centre: QPointF, size: float) -> None:
    """A measurement of the map's kind is solid. Nothing else is."""
    painter.setPen(_pen(PALETTE["MUTED" if kind == "predicted" else "INK"], min(size + 0.2, 1.0)))
    painter.setBrush(QColor(PALETTE["INK"] if kind == "measured" else "white"))
    reach = 3.0 * size
    if kind == "measured":
        painter.drawEllipse(centre, reach, reach)
    elif kind == "predicted":
        corners = ((-reach, 0), (0, -reach), (reach, 0), (0, reach))
        painter.drawPolygon(QPolygonF([centre + QPointF(*corner) for corner in corners]))
    else:
        painter.drawRect(QRectF(centre.x() - reach, centre.y() - reach, 2 * reach, 2 * reach))
