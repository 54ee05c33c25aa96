"""The Check tab: what the engine understood, before a run, with the column matches open to correction."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtWidgets import (
    QAbstractItemView,
    QComboBox,
    QHeaderView,
    QSplitter,
    QTableWidget,
    QTableWidgetItem,
    QTabWidget,
    QTextBrowser,
)

from .widgets import Table, ignore_wheel, paragraphs

_SET_ASIDE = (
    ("Sample", "sample_id", str),
    ("Reason", "note", str),
    ("Row", "row", str),
    ("File", "source", lambda source: Path(source).name),
)


def corrected(matches: Sequence[str], header: str, was: str | None, field: str | None) -> list[str]:
    """The FIELD=HEADER matches after a header that held `was` is given to `field`, or to nothing.

    >>> corrected(["ll=WL"], "CBR 2.5", "cbr", "cbr_unsoaked")
    ['ll=WL', 'cbr=', 'cbr_unsoaked=CBR 2.5']
    """
    headers = dict(match.partition("=")[::2] for match in matches)
    # A proposal is refused outright, or it would come back. The user's own match is just withdrawn.
    if was and headers.pop(was, None) is None:
        headers[was] = ""
    if field:
        headers[field] = header
    return [f"{name}={text}" for name, text in headers.items()]


class Preview(QSplitter):
    """Shows the result of `check`, or what came with its error."""

    matched = pyqtSignal(str, object, object)
    """A header, the field that it held and the field that the user gave it."""

    def __init__(self) -> None:
        super().__init__(Qt.Orientation.Vertical)
        self.notes = QTextBrowser()
        self.columns = QTableWidget(0, 3)
        self.columns.setHorizontalHeaderLabels(["Header", "Read as", "Unit"])
        self.columns.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.columns.setSelectionMode(QAbstractItemView.SelectionMode.NoSelection)
        self.columns.setWordWrap(False)
        self.columns.verticalHeader().hide()
        for column, mode in enumerate([QHeaderView.ResizeMode.Stretch] * 2 + [QHeaderView.ResizeMode.ResizeToContents]):
            self.columns.horizontalHeader().setSectionResizeMode(column, mode)
        self.set_aside = Table()
        self.tabs = QTabWidget()
        self.tabs.addTab(self.columns, "Columns")
        self.tabs.addTab(self.set_aside, "Set aside")
        self.addWidget(self.notes)
        self.addWidget(self.tabs)
        self.setSizes([400, 600])
        self.clear()

    def clear(self) -> None:
        """Show that there is nothing to check."""
        self.show_check({}, ["Choose the samples on the Job tab."])

    def show_check(self, check: Mapping[str, Any], sentences: Sequence[str]) -> None:
        """Replace what is shown."""
        self.notes.setHtml(paragraphs(dict.fromkeys(sentences)))
        set_aside = check.get("set_aside", [])
        self.set_aside.fill(_SET_ASIDE, set_aside)
        self.tabs.setTabText(1, f"Set aside ({len(set_aside):,})" if "set_aside" in check else "Set aside")

        columns = check.get("columns", [])
        several = len({column["source"] for column in columns}) > 1
        self.columns.setRowCount(len(columns))
        for position, column in enumerate(columns):
            header = QTableWidgetItem(column["header"] + (f" ({Path(column['source']).name})" if several else ""))
            header.setToolTip(paragraphs([column["header"], column["source"]]))
            self.columns.setItem(position, 0, header)
            self.columns.setCellWidget(position, 1, self._choice(column["header"], column["field"], check["fields"]))
            self.columns.setItem(position, 2, QTableWidgetItem(column["unit"] or ""))
        self.columns.resizeRowsToContents()

    def _choice(self, header: str, field: str | None, fields: Mapping[str, str]) -> QComboBox:
        box = QComboBox()
        box.addItem("(not used)", "")
        for name, label in fields.items():
            box.addItem(label, name)
        if field and field not in fields:
            box.addItem(field, field)
        box.setCurrentIndex(box.findData(field or ""))
        box.setMaxVisibleItems(25)
        ignore_wheel(box)

        def choose() -> None:
            nonlocal field
            was, field = field, box.currentData() or None
            self.matched.emit(header, was, field)

        box.currentIndexChanged.connect(choose)
        return box
