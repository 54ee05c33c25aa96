"""Small pieces that several panels share."""

from __future__ import annotations

import html
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from qgis.core import QgsApplication
from qgis.PyQt.QtCore import QAbstractTableModel, QEvent, QModelIndex, QObject, Qt, pyqtSignal
from qgis.PyQt.QtWidgets import (
    QAbstractItemView,
    QHBoxLayout,
    QLabel,
    QPushButton,
    QTableView,
    QToolButton,
    QWidget,
)

Column = tuple[str, str, Callable[[Any], str]]
"""A heading, the key of its value in a row, and how to show that value."""


def plain_label(text: str = "") -> QLabel:
    """A wrapped label that never reads its text as markup, since it may hold the user's names."""
    label = QLabel(text)
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    label.setWordWrap(True)
    return label


def paragraphs(sentences: Iterable[str]) -> str:
    """Plain sentences as markup, for a tooltip or a text box."""
    return "".join(f"<p>{html.escape(sentence)}</p>" for sentence in sentences)


def button(text: str, clicked: Callable[[], Any], tip: str = "") -> QPushButton:
    """A push button."""
    made = QPushButton(text)
    made.setToolTip(tip)
    made.clicked.connect(lambda: clicked())
    return made


def icon_button(theme_icon: str, tip: str, clicked: Callable[[], Any]) -> QToolButton:
    """A small button with one of QGIS's icons."""
    made = QToolButton()
    made.setIcon(QgsApplication.getThemeIcon(theme_icon))
    made.setToolTip(tip)
    made.setAutoRaise(True)
    made.clicked.connect(lambda: clicked())
    return made


def row(*widgets: QWidget, stretch: int | None = None) -> QWidget:
    """Widgets side by side. The one at index `stretch` takes the spare width."""
    holder = QWidget()
    layout = QHBoxLayout(holder)
    layout.setContentsMargins(0, 0, 0, 0)
    for index, widget in enumerate(widgets):
        layout.addWidget(widget, int(index == stretch))
    return holder


class _WheelGuard(QObject):
    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Wheel:
            event.ignore()
            return True
        return False


def ignore_wheel(widget: QWidget) -> None:
    """Scrolling a form must not change a value that passes under the pointer."""
    widget.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
    widget.installEventFilter(_WheelGuard(widget))


class _Rows(QAbstractTableModel):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.columns: Sequence[Column] = ()
        self.rows: list[dict[str, Any]] = []

    def rowCount(self, parent: QModelIndex | None = None) -> int:
        return len(self.rows)

    def columnCount(self, parent: QModelIndex | None = None) -> int:
        return len(self.columns)

    def headerData(self, section: int, orientation: Any, role: Any = Qt.ItemDataRole.DisplayRole) -> Any:
        shown = orientation == Qt.Orientation.Horizontal and role == Qt.ItemDataRole.DisplayRole
        return self.columns[section][0] if shown and section < len(self.columns) else None

    def data(self, index: QModelIndex, role: Any = Qt.ItemDataRole.DisplayRole) -> Any:
        _, key, show = self.columns[index.column()]
        value = self.rows[index.row()].get(key)
        if value is None:
            return None
        if role == Qt.ItemDataRole.TextAlignmentRole and not isinstance(value, str):
            return Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        if role == Qt.ItemDataRole.ToolTipRole and isinstance(value, str):
            return paragraphs([value])
        return show(value) if role == Qt.ItemDataRole.DisplayRole else None

    def sort(self, column: int, order: Any = Qt.SortOrder.AscendingOrder) -> None:
        if 0 <= column < len(self.columns):
            key = self.columns[column][1]
            self.beginResetModel()
            known = [each for each in self.rows if each.get(key) is not None]
            known.sort(key=lambda each: each[key], reverse=order == Qt.SortOrder.DescendingOrder)
            self.rows = known + [each for each in self.rows if each.get(key) is None]
            self.endResetModel()


class Table(QTableView):
    """A read-only, sortable table that stays quick with many rows."""

    chosen = pyqtSignal(object)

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
        self.horizontalHeader().setResizeContentsPrecision(100)
        self.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        self.selectionModel().selectionChanged.connect(self._choose)

    def fill(self, columns: Sequence[Column], rows: Iterable[dict[str, Any]]) -> None:
        """Show these rows, without the columns that are empty in all of them."""
        self._rows.beginResetModel()
        self._rows.rows = list(rows)
        self._rows.columns = [
            column for column in columns if any(each.get(column[1]) not in (None, "") for each in self._rows.rows)
        ]
        self._rows.endResetModel()
        self.horizontalHeader().setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self.resizeColumnsToContents()

    def _choose(self) -> None:
        for index in self.selectionModel().selectedRows():
            self.chosen.emit(self._rows.rows[index.row()])
