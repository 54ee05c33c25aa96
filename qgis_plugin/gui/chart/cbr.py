"""The CBR plot of a long section: the band, the samples, the threshold and the design steps."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

from qgis.PyQt.QtCore import QLineF, QPointF, QRectF, Qt
from qgis.PyQt.QtGui import QBrush, QColor, QPainter

from ...description import PALETTE
from ...results.chainage import Profile
from ...results.corridor import Corridor
from ...results.geopackage import Record
from ...results.wording import capital, result_text
from .drawing import REACH, Axis, Entry, Marker, paint_marker, paint_rule, pen

_LABELS = PALETTE["KEY_LABELS"]
_SIGNS = {"<": Marker.BELOW, ">": Marker.ABOVE}
_SHAPES = {"circle": Marker.MEASURED, "square": Marker.OTHER_KIND, "diamond": Marker.PREDICTED}
_KINDS = {kind: _SHAPES[shape] for kind, shape in PALETTE["SAMPLE_MARKERS"].items() if shape in _SHAPES}
_MEDIAN = pen(PALETTE["ACCENT"], 1.6)
_OTHER_STRIP = pen(PALETTE["MUTED"])
_THRESHOLD = pen(PALETTE["THRESHOLD"], 1.5, Qt.PenStyle.DashLine)
_DESIGN = pen(PALETTE["DESIGN"], 2)
_BEFORE = pen(PALETTE["DECISION"], 2, Qt.PenStyle.DotLine)
_HATCHES = {
    "UNSAMPLED": ("evidence", "unsampled", Qt.BrushStyle.BDiagPattern),
    "HIGH_FILL": ("earthworks", "high_fill", Qt.BrushStyle.FDiagPattern),
}


class CbrPlot:
    """One strip, on a logarithmic scale, with the medians of the others for comparison."""

    def __init__(
        self,
        axis: Axis,
        corridor: Corridor,
        route: str,
        strip: str,
        samples: Sequence[Record],
        changes: Sequence[Record],
    ) -> None:
        self.area = QRectF(0, 0, 1, 1)
        self._axis, self._threshold = axis, corridor.run["threshold"]
        self._low, self._high, self._ticks = (corridor.run["long_section"][name] for name in ("low", "high", "ticks"))
        self._title = f"{capital(corridor.run['cbr_label'])} (%)"
        self._profile = corridor.profile(route, strip)
        self._others = {each: corridor.profile(route, each) for each in corridor.strips_of(route) if each != strip}
        self._sections = corridor.spanning("design_sections", route, 0, axis.length, strip)
        self._before = [each for each in changes if each["strip"] == strip and each["design_cbr_old"] is not None]
        self._samples: dict[Marker, list[Record]] = {marker: [] for marker in Marker}
        for each in samples:
            if each["strip"] not in self._others and (marker := _marker(each)):
                self._samples[marker].append(each)
        self._hatched = {name: self._profile.lengths(column, value) for name, (column, value, _) in _HATCHES.items()}

    def y(self, cbr: float | None) -> float:
        """The pixel row of a CBR. Ground that was too soft to test has none."""
        share = math.log(min(max(cbr or 0, self._low), self._high) / self._low) / math.log(self._high / self._low)
        return self.area.bottom() - share * self.area.height()

    def key(self) -> list[Entry]:
        """What the symbols mean."""
        markers = {marker: _LABELS[kind] for kind, marker in _KINDS.items()}
        markers.update({Marker.BELOW: "Less than", Marker.ABOVE: "More than", Marker.REJECTED: _LABELS["rejected"]})
        return [
            (self._title, None),
            (_LABELS["median"], _MEDIAN),
            (_LABELS["band"], QColor(PALETTE["BAND"])),
            *([(f"Median, {' and '.join(self._others)}", _OTHER_STRIP)] if self._others else []),
            *((text, marker) for marker, text in markers.items() if self._samples[marker]),
            (f"Threshold {self._threshold:g}%", _THRESHOLD),
            (_LABELS["design"], _DESIGN),
            *([("Design before", _BEFORE)] if self._before else []),
            *((PALETTE[f"{name}_LABEL"].partition(":")[0], _hatch(name)) for name in _HATCHES if self._hatched[name]),
        ]

    def samples_at(self, point: QPointF) -> list[Record]:
        """The samples under the pointer, nearest first."""
        near = [
            (QLineF(point, self._centre(each)).length(), each)
            for points in self._samples.values()
            for each in self._axis.near(points, point.x())
        ]
        return [each for away, each in sorted(near, key=lambda pair: pair[0]) if away <= REACH]

    def paint(self, painter: QPainter) -> None:
        """Draw it in `area`."""
        ticks, line = [self._threshold], painter.fontMetrics().height()
        for cbr in self._ticks:
            if all(abs(self.y(cbr) - self.y(each)) > 0.8 * line for each in ticks):
                ticks.append(cbr)
        for cbr in ticks:
            paint_rule(painter, self._axis, self.y(cbr), f"{cbr:g}")
        painter.setClipRect(self.area.adjusted(-4, -4, 4, 5))
        self._paint_profile(painter)
        for lengths, column, style in (
            (self._before, "design_cbr_old", _BEFORE),
            (self._sections, "design_cbr", _DESIGN),
        ):
            painter.setPen(style)
            for each in self._axis.lengths(lengths):
                box = self._axis.box(each, self.y(each[column]), self.y(each[column]))
                painter.drawLine(QLineF(box.topLeft(), box.topRight()))
        painter.setPen(_THRESHOLD)
        painter.drawLine(QLineF(self._axis.left, self.y(self._threshold), self._axis.right, self.y(self._threshold)))
        self._paint_samples(painter)

    def _centre(self, sample: Record) -> QPointF:
        return QPointF(self._axis.x(sample["distance"]), self.y(sample["shown_cbr"]))

    def _envelope(self, profile: Profile) -> Iterator[tuple[Record, list[float]]]:
        """Each run of steps about a pixel wide, and its extremes: P5, least median, greatest median and P95.

        Extremes, not averages, so that a short weak stretch still shows on a long road.
        """
        columns = profile.columns
        first, stop = profile.step_at(self._axis.start), profile.step_at(self._axis.end) + 1
        stride = max((stop - first) // int(self._axis.width), 1)
        for step in range(first, stop, stride):
            part = slice(step, min(step + stride, stop))
            median = columns["cbr_p50"][part]
            run = {
                "distance_from": columns["distance_from"][step],
                "distance_to": columns["distance_to"][part.stop - 1],
                "sampled": set(columns["evidence"][part]) != {"unsampled"},
            }
            yield run, [min(columns["cbr_p05"][part]), min(median), max(median), max(columns["cbr_p95"][part])]

    def _paint_profile(self, painter: QPainter) -> None:
        for run, (low, _, _, high) in self._envelope(self._profile):
            painter.fillRect(self._axis.box(run, self.y(high), self.y(low)), QColor(PALETTE["BAND"]))
        for name, spans in self._hatched.items():
            for span in self._axis.lengths(spans):
                painter.fillRect(self._axis.box(span, self.area.top(), self.area.bottom()), _hatch(name))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for profile in (*self._others.values(), self._profile):
            median = [
                QPointF(self._axis.box(run, 0, 0).center().x(), self.y(cbr)) if run["sampled"] else None
                for run, extremes in self._envelope(profile)
                for cbr in extremes[1:3]
            ]
            painter.setPen(_MEDIAN if profile is self._profile else _OTHER_STRIP)
            # As separate lines: Qt takes seconds over a wide polyline that doubles back on itself.
            for start, end in zip(median, median[1:]):
                if start is not None and end is not None:
                    painter.drawLine(start, end)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)

    def _paint_samples(self, painter: QPainter) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for marker in Marker:
            seen = self._axis.points(self._samples[marker])
            # So as not to bury the band, crowded markers shrink and predictions wait for a closer view.
            if marker is Marker.PREDICTED and len(seen) > self._axis.width:
                continue
            size, free = 1.0 if len(seen) < self._axis.width / 3 else 0.45, -math.inf
            for each in seen:
                centre = self._centre(each)
                paint_marker(painter, marker, centre, size)
                if marker in _SIGNS.values() and centre.x() > free:
                    painter.drawText(centre + QPointF(6, 3), result_text(each))
                    free = centre.x() + painter.fontMetrics().horizontalAdvance(result_text(each)) + 12


def _hatch(name: str) -> QBrush:
    return QBrush(QColor(PALETTE[name]), _HATCHES[name][2])


def _marker(sample: Record) -> Marker | None:
    """None for a sample that the map does not use, unless it was the engineer who set it aside."""
    if sample["rejected"]:
        return Marker.REJECTED if result_text(sample) else None
    if sample["shown_as"] not in _KINDS:
        return None
    if sample["too_soft"]:
        return Marker.BELOW
    return _SIGNS.get(result_text(sample)[:1], _KINDS[sample["shown_as"]])
