"""The panel in which the design sections are edited: change several cells, see the cost move, and apply once."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from qgis.gui import QgsDockWidget
from qgis.PyQt.QtCore import QModelIndex, QPoint, Qt, QTimer, pyqtSignal
from qgis.PyQt.QtGui import QBrush, QColor
from qgis.PyQt.QtWidgets import (
    QAbstractItemView,
    QComboBox,
    QHeaderView,
    QLabel,
    QLineEdit,
    QStyledItemDelegate,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
)

from ..description import MUST_ACT, PALETTE
from ..engine import Result
from ..errors import PluginError
from ..results import Results, wording
from ..results.corridor import Corridor, Pick, Place
from ..results.geopackage import Record
from . import typed
from .deciding import WORKING, Deciding, author_field, signed
from .section_edits import SectionEdits
from .table import in_two_lines
from .widgets import button, lines_label, refill, row, say, stack

_HINT = "Type over a chainage, CBR or treatment. Clear a cell to give it back to the design."
_TYPED = "#fff1b8"
_FIGURES = ("from", "to", "cbr", "thickness", "volume")
_PROSE = ("reason", "caution")
_EDITABLE = Qt.ItemFlag.ItemIsEditable
_LEFT, _RIGHT = (side | Qt.AlignmentFlag.AlignTop for side in (Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignRight))


class _Choices(QStyledItemDelegate):
    """Edits a cell from a list."""

    choices: Sequence[str] = typed.TREATMENTS

    def createEditor(self, parent: QWidget, option: Any, index: QModelIndex) -> QComboBox:
        box = refill(QComboBox(parent), {"": "(by the design)", **{each: each for each in self.choices}})
        box.view().setMinimumWidth(box.sizeHint().width())
        box.activated.connect(lambda: (self.commitData.emit(box), self.closeEditor.emit(box)))
        return box

    def setEditorData(self, box: QComboBox, index: QModelIndex) -> None:
        box.setCurrentIndex(box.findData(index.data()))

    def setModelData(self, box: QComboBox, model: Any, index: QModelIndex) -> None:
        if box.currentIndex() >= 0:
            model.setData(index, box.currentData())


class SectionsTable(QgsDockWidget):
    """The editable table. Typed cells are yellow, and cells that would change because of them are in italics."""

    chosen = pyqtSignal(object)
    """The Pick of a row."""
    menu_wanted = pyqtSignal(object, QPoint)

    def __init__(self, results: Results, deciding: Deciding, parent: QWidget) -> None:
        super().__init__("CBR design sections", parent)
        self.setObjectName("CbrCorridorSections")
        self._results, self._deciding = results, deciding
        self._edits: SectionEdits | None = None
        self._filled_from: Corridor | None = None
        self.keys: list[str] = []
        self.table = QTableWidget()
        self._lists = {"kind": _Choices(self.table), "source": _Choices(self.table)}
        self.table.verticalHeader().hide()
        self.table.setVerticalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.table.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.effect = lines_label(2)
        self.reason, self.by = QLineEdit(placeholderText="For all the changes. Printed on the sheets"), author_field()
        self.by.setMaximumWidth(7 * self.fontMetrics().height())
        self.apply_button, self.discard_button = button("Apply", self.apply), button("Discard", self.discard)
        self.undo_button = button("Undo", deciding.undo)
        buttons = self.apply_button, self.discard_button, self.undo_button
        signature = row(QLabel("Reason"), self.reason, QLabel("By"), self.by, *buttons, stretch=1)
        self.setWidget(stack(self.table, self.effect, signature, stretch=0))

        results.changed.connect(self._refresh)
        self.visibilityChanged.connect(self._refresh)
        self.reason.returnPressed.connect(self.apply)
        self.table.itemChanged.connect(self._take_typed)
        self.table.currentCellChanged.connect(self._choose)
        self.table.customContextMenuRequested.connect(self._ask_menu)
        # Once all the columns have their new widths.
        self._fit_rows = QTimer(self, singleShot=True, interval=0, timeout=self.table.resizeRowsToContents)
        self.table.horizontalHeader().sectionResized.connect(lambda: self._fit_rows.start())

    def apply(self) -> None:
        """Write what was typed as decisions, with one reason and one Undo."""
        entries = self._edits.entries() if self._edits else []
        if not entries:
            return
        try:
            name = f"{len(entries)} change{'s' * (len(entries) > 1)} to the sections"
            self._deciding.apply(signed(entries, self.reason.text(), self.by.text()), name)
        except PluginError as error:
            say(self.effect, str(error), fault=True)
            self.reason.setFocus()
            return
        self._deciding.drop_trial(self._show_trial)
        self._edits = None  # The cells stay as they are, and locked, until the new result comes.
        self.reason.clear()
        self._enable()

    def discard(self) -> None:
        """Forget what was typed."""
        self._edits = self._filled_from = None
        self._refresh()

    def _refresh(self) -> None:
        """A long road has many rows, so they are made only while the panel shows."""
        corridor = self._results.corridor
        if corridor is None:
            self._edits = self._filled_from = None
            self.table.setRowCount(0)
            self._try()
        elif corridor is not self._filled_from and self.isVisible():
            self._edits, self._filled_from = SectionEdits(corridor, self._edits), corridor
            self._lay_out(self._edits)
            self._try()

    def _lay_out(self, edits: SectionEdits) -> None:
        corridor, table = edits.corridor, self.table
        known = {
            "route": len(corridor.routes) > 1,
            "strip": len(corridor.strips) > 1,
            "unit": "unit" in corridor.file.columns("design_sections"),
            "source": corridor.borrow_areas,
        }
        keys = ("route", "strip", "from", "to", "unit", "cbr", "kind", "thickness", "source", "volume", *_PROSE)
        self.keys = [key for key in keys if known.get(key, True)]
        headings = {"unit": "Ground unit", "volume": f"Volume ({corridor.units['volume'].symbol})"}
        self._lists["source"].choices = corridor.borrow_areas
        table.blockSignals(True)
        table.setColumnCount(len(self.keys))
        table.setRowCount(len(edits.sections))
        table.setHorizontalHeaderLabels(
            [in_two_lines(headings.get(key, typed.label(corridor, key))) for key in self.keys]
        )
        table.blockSignals(False)
        self._fill(edits, range(len(edits.sections)))
        for column, key in enumerate(self.keys):
            table.setItemDelegateForColumn(column, self._lists.get(key))
            mode = QHeaderView.ResizeMode.Stretch if key in _PROSE else QHeaderView.ResizeMode.Interactive
            table.horizontalHeader().setSectionResizeMode(column, mode)
            if key not in _PROSE:
                table.resizeColumnToContents(column)
        self._fit_rows.start()

    def _fill(self, edits: SectionEdits, rows: Sequence[int], tried: Sequence[Record] = ()) -> None:
        self.table.blockSignals(True)
        for number in rows:
            section = tried[number] if tried else edits.sections[number]
            for column, key in enumerate(self.keys):
                if self.table.item(number, column) is None:
                    self.table.setItem(number, column, QTableWidgetItem())
                item, text = self.table.item(number, column), edits.text(number, key, section)
                editable, changed = edits.holder(number, key) is not None, edits.is_changed(number, key)
                urgent = key == "caution" and section.get("caution_rank") == MUST_ACT
                item.setText(text)
                item.setFlags(item.flags() | _EDITABLE if editable else item.flags() & ~_EDITABLE)
                item.setBackground(QColor(_TYPED) if changed else QBrush())
                item.setForeground(QColor(PALETTE["THRESHOLD" if urgent else "INK"]) if urgent or changed else QBrush())
                item.setTextAlignment(_RIGHT if key in _FIGURES else _LEFT)
                font = self.table.font()
                font.setItalic(bool(tried) and text != edits.text(number, key))
                font.setBold(key == "cbr" and section.get("basis") == "adopted")
                item.setFont(font)
        self.table.blockSignals(False)

    def _take_typed(self, item: QTableWidgetItem) -> None:
        """Copy what was typed into every selected cell of its column too, unless it is a chainage."""
        edits, key, text = self._edits, self.keys[item.column()], item.text()
        if edits is None:
            return
        others = [each.row() for each in self.table.selectedItems() if each.column() == item.column()]
        rows = others if item.row() in others and key not in ("from", "to") else [item.row()]
        try:
            for number in rows:
                edits.type(number, key, text)
        except PluginError as error:
            say(self.effect, str(error), fault=True)
        else:
            self._try()
        self._fill(edits, range(max(min(rows) - 1, 0), min(max(rows) + 2, len(edits.sections))))

    def _try(self) -> None:
        edits = self._edits
        self._enable()
        self._deciding.drop_trial(self._show_trial)
        if edits and edits.changes:
            say(self.effect, WORKING)
            self._deciding.try_out(edits.entries(), self._show_trial)
        else:
            say(self.effect, f"{wording.totals(edits.corridor)}\n{_HINT}".strip() if edits else "")
            self._show_tried([])

    def _show_trial(self, trial: Result | None, effect: str) -> None:
        count = len(self._edits.entries()) if self._edits else 0
        changes = f"With {count} change{'s' * (count > 1)}, not yet applied: " * bool(trial)
        say(self.effect, changes + effect, fault=not trial)
        self._show_tried(trial["design_sections"] if trial else [])

    def _show_tried(self, sections: Sequence[Record]) -> None:
        """Show in each row the trial's section that covers its middle. With no trial, show the row's own again."""
        edits = self._edits
        if edits is None:
            return
        by_strip: dict[tuple[str, str], list[Record]] = {}
        for each in sections:
            by_strip.setdefault((each["route"], each["strip"]), []).append(each)
        tried = []
        for number, own in enumerate(edits.sections):
            middle = sum(edits.span(number)) / 2
            later = (each for each in by_strip.get((own["route"], own["strip"]), ()) if each["distance_to"] > middle)
            tried.append(next(later, own))
        behind = [
            number
            for number, section in enumerate(tried)
            if any(
                self.table.item(number, at).text() != edits.text(number, key, section)
                for at, key in enumerate(self.keys)
            )
        ]
        self._fill(edits, behind, tried)
        for number in behind:
            self.table.resizeRowToContents(number)

    def _enable(self) -> None:
        self.table.setEnabled(self._edits is not None)
        self.apply_button.setEnabled(bool(self._edits and self._edits.changes))
        self.discard_button.setEnabled(self._edits is None or bool(self._edits.changes))

    def _pick(self, edits: SectionEdits, number: int) -> Pick:
        section = edits.sections[number]
        place = Place(section["route"], (section["distance_from"] + section["distance_to"]) / 2)
        remarks = [section["reason"]] if section.get("reason") else []
        return Pick(place, section["strip"], length=section, remarks=remarks)

    def _choose(self, number: int, _column: int, before: int) -> None:
        if self._edits and number >= 0 and number != before:
            self.chosen.emit(self._pick(self._edits, number))

    def _ask_menu(self, at: QPoint) -> None:
        if self._edits and self.table.rowAt(at.y()) >= 0:
            pick = self._pick(self._edits, self.table.rowAt(at.y()))
            self.menu_wanted.emit(pick, self.table.viewport().mapToGlobal(at))
