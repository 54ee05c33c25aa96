"""The bands under a long section: for each strip, its weak ground, its ground units and its design."""

from __future__ import annotations

from qgis.PyQt.QtCore import QLineF, QPointF, QRectF, Qt
from qgis.PyQt.QtGui import QColor, QPainter

from ...description import MUST_ACT, PALETTE, UNITS
from ...results.corridor import Corridor
from ...results.geopackage import Record
from ...results.wording import design_text, unit_text
from .drawing import ALIGN, REACH, Axis, Entry, pen

_WEAK = 7  # pixels high
_GAP = 3


class Bands:
    """Draws the bands, and finds the strip or the boundary under the pointer."""

    def __init__(self, axis: Axis, corridor: Corridor, route: str) -> None:
        self.area = QRectF(0, 0, 1, 1)
        self.strips = corridor.strips_of(route)
        self._axis = axis
        self._sections, stretches, spots, self._units = (
            corridor.spanning(table, route, 0, axis.length)
            for table in ("design_sections", "low_stretches", "soft_spots", "ground_units")
        )
        self._texts = {each["fid"]: design_text(corridor, each) for each in self._sections}
        # From the bottom up, so that the worst shows.
        self._weak = {
            (label, PALETTE["LEVEL_COLOURS"][level]): [each for each in stretches if each["level"] == level]
            for level, label in reversed(PALETTE["LEVEL_LABELS"].items())
        } | {("Soft spot", PALETTE["SOFT_SPOT"]): spots}

    def height(self, line: float) -> float:
        """The pixels that it needs, for text of this height."""
        return len(self.strips) * (_WEAK + (1 + bool(self._units)) * (line + 2) + _GAP)

    def key(self) -> list[Entry]:
        """What the colours mean."""
        units = {each["unit"] for each in self._units}
        treated = any(each.get("thickness") for each in self._sections)
        urgent = any(each.get("caution_rank") == MUST_ACT for each in self._sections)
        return [
            *((label, QColor(colour)) for (label, colour), rows in sorted(self._weak.items()) if rows),
            *((UNITS[unit], QColor(colour)) for unit, colour in PALETTE["UNIT_COLOURS"].items() if unit in units),
            *[("Treated", QColor(PALETTE["TREATMENT"]))] * treated,
            *[("Must be acted on", pen(PALETTE["THRESHOLD"], 3))] * urgent,
        ]

    def strip_at(self, point: QPointF) -> str | None:
        """The strip whose band is under the pointer."""
        row = int((point.y() - self.area.top()) / self.area.height() * len(self.strips))
        return self.strips[min(row, len(self.strips) - 1)] if self.area.contains(point) else None

    def boundary_at(self, point: QPointF) -> tuple[Record, Record] | None:
        """The sections before and after the boundary under the pointer."""
        sections = self._in_view(self._sections, self.strip_at(point))
        pairs = [
            (away, pair)
            for pair in zip(sections, sections[1:])
            if (away := abs(self._axis.x(pair[1]["distance_from"]) - point.x())) <= REACH
        ]
        return min(pairs, key=lambda each: each[0])[1] if pairs else None

    def paint(self, painter: QPainter) -> None:
        """Draw it in `area`."""
        pitch = self.area.height() / len(self.strips)
        for row, strip in enumerate(self.strips):
            top = round(self.area.top() + row * pitch)
            for (_, colour), rows in self._weak.items():
                for each in self._in_view(rows, strip):
                    painter.fillRect(self._axis.box(each, top, top + _WEAK - 1), QColor(colour))
            height = (pitch - _WEAK - _GAP) / (1 + bool(self._units))
            band = QRectF(self._axis.left, top + _WEAK, self._axis.width, height)
            if self._units:
                self._paint_name(painter, band, "Ground")
                self._paint_units(painter, band, self._in_view(self._units, strip))
                band.translate(0, height)
            self._paint_name(painter, band, strip or "Design")
            self._paint_sections(painter, band, self._in_view(self._sections, strip))

    def _in_view(self, lengths: list[Record], strip: str | None) -> list[Record]:
        return [each for each in self._axis.lengths(lengths) if each["strip"] == strip]

    @staticmethod
    def _paint_name(painter: QPainter, band: QRectF, name: str) -> None:
        name = painter.fontMetrics().elidedText(name, Qt.TextElideMode.ElideRight, int(band.left()) - 6)
        painter.setPen(pen(PALETTE["MUTED"]))
        painter.drawText(QRectF(0, band.top(), band.left() - 6, band.height()), ALIGN.AlignRight, name)

    def _paint_units(self, painter: QPainter, band: QRectF, units: list[Record]) -> None:
        """The weakest last, so that a short length of peat is not painted over."""
        weakest_first = list(PALETTE["UNIT_COLOURS"])
        for each in sorted(units, key=lambda each: -weakest_first.index(each["unit"])):
            box, colour = self._axis.box(each, band.top(), band.bottom()), QColor(PALETTE["UNIT_COLOURS"][each["unit"]])
            painter.fillRect(box, colour)
            if painter.fontMetrics().horizontalAdvance(unit_text(each)) + 4 < box.width():
                painter.setPen(pen("white" if colour.lightness() < 150 else PALETTE["INK"]))
                painter.drawText(box, ALIGN.AlignCenter, unit_text(each))

    def _paint_sections(self, painter: QPainter, band: QRectF, sections: list[Record]) -> None:
        for each in sections:
            if each.get("thickness"):
                painter.fillRect(self._axis.box(each, band.top(), band.bottom()), QColor(PALETTE["TREATMENT"]))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRect(band)
        if len(sections) > band.width() / 4:
            return  # The boundaries would black the band out.
        for each in sections:
            box = self._axis.box(each, band.top(), band.bottom())
            painter.setPen(pen(PALETTE["INK"], 2))
            if each["distance_from"] > self._axis.start:
                painter.drawLine(QLineF(box.topLeft(), box.bottomLeft()))
            if each.get("caution_rank") == MUST_ACT:
                painter.fillRect(box.adjusted(1, box.height() - 3, 0, 0), QColor(PALETTE["THRESHOLD"]))
            painter.setPen(pen(PALETTE["DECISION" if each.get("basis") == "adopted" else "INK"]))
            for text in (self._texts[each["fid"]], f"CBR {each['design_cbr']:g}", f"{each['design_cbr']:g}"):
                if painter.fontMetrics().horizontalAdvance(text) + 4 < box.width():
                    painter.drawText(box, ALIGN.AlignCenter, text)
                    break
