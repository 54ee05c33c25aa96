"""A read-only, sortable table that stays quick with many rows."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

from qgis.core import QgsApplication
from qgis.PyQt.QtCore import QAbstractTableModel, QModelIndex, QObject, QPoint, Qt, pyqtSignal
from qgis.PyQt.QtGui import QContextMenuEvent
from qgis.PyQt.QtWidgets import QAbstractItemView, QTableView

from ..results.geopackage import Record
from .widgets import paragraphs

_ROLE = Qt.ItemDataRole
_WIDEST = 24  # heights of a line of text


class _Rows(QAbstractTableModel):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.headings: Sequence[str] = ()
        self.rows: list[Record] = []

    def rowCount(self, parent: QModelIndex | None = None) -> int:
        return len(self.rows)

    def columnCount(self, parent: QModelIndex | None = None) -> int:
        return len(self.headings)

    def headerData(self, section: int, orientation: Any, role: Any = _ROLE.DisplayRole) -> Any:
        shown = orientation == Qt.Orientation.Horizontal and role == _ROLE.DisplayRole
        return self.headings[section] if shown and section < len(self.headings) else None

    def data(self, index: QModelIndex, role: Any = _ROLE.DisplayRole) -> Any:
        row, column = self.rows[index.row()], index.column()
        is_text = isinstance(row["values"][column], str)
        if role == _ROLE.TextAlignmentRole and not is_text:
            return Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        if role == _ROLE.ToolTipRole and is_text and row["cells"][column]:
            return paragraphs([row["cells"][column]])
        if role == _ROLE.DecorationRole and column == 0 and row.get("flagged"):
            return QgsApplication.getThemeIcon("mIconWarning.svg")
        return row["cells"][column] if role == _ROLE.DisplayRole else None

    def sort(self, column: int, order: Any = Qt.SortOrder.AscendingOrder) -> None:
        if 0 <= column < len(self.headings):
            self.beginResetModel()
            known = [each for each in self.rows if each["values"][column] is not None]
            known.sort(
                key=lambda each: (isinstance(each["values"][column], str), each["values"][column]),
                reverse=order == Qt.SortOrder.DescendingOrder,
            )
            self.rows = known + [each for each in self.rows if each["values"][column] is None]
            self.endResetModel()


class Table(QTableView):
    """Each row has `cells` to show and `values` to sort by, and may be `flagged` with a warning sign."""

    chosen = pyqtSignal(object)
    menu_wanted = pyqtSignal(object, QPoint)

    def __init__(self) -> None:
        super().__init__()
        self._rows = _Rows(self)
        self.setModel(self._rows)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setAlternatingRowColors(True)
        self.setWordWrap(False)
        self.setSortingEnabled(True)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        self.horizontalHeader().setStretchLastSection(True)
        self.horizontalHeader().setResizeContentsPrecision(30)
        self.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        self.horizontalHeader().sectionClicked.connect(lambda: self.horizontalHeader().setSortIndicatorShown(True))
        self.selectionModel().selectionChanged.connect(self._choose)

    def fill(self, headings: Sequence[str], rows: Iterable[Record], keep_widths: bool = False) -> None:
        """Show these rows. With `keep_widths`, columns that are the same as before stay as wide as they were."""
        before = self._rows.headings
        self._rows.beginResetModel()
        self._rows.headings, self._rows.rows = [in_two_lines(each) for each in headings], list(rows)
        self._rows.endResetModel()
        self.horizontalHeader().setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self.horizontalHeader().setSortIndicatorShown(False)  # Room for it would widen every column.
        if before != self._rows.headings or not keep_widths:
            self.resizeColumnsToContents()
            for column in range(len(headings) - 1):
                self.setColumnWidth(column, min(self.columnWidth(column), _WIDEST * self.fontMetrics().height()))

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        by_key = event.reason() == QContextMenuEvent.Reason.Keyboard
        index = self.currentIndex() if by_key else self.indexAt(event.pos())
        if index.isValid():
            self.menu_wanted.emit(self._rows.rows[index.row()], event.globalPos())

    def _choose(self) -> None:
        for index in self.selectionModel().selectedRows():
            self.chosen.emit(self._rows.rows[index.row()])


def in_two_lines(heading: str) -> str:
    """So that a column of figures is not as wide as its heading."""
    wrapped = (textwrap.wrap(heading, width, break_long_words=False) for width in range(6, len(heading) + 7))
    return "\n".join(next(lines for lines in wrapped if len(lines) <= 2))
