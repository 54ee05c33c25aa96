"""The Check tab: what the engine understood, before a run, with the column matches open to correction."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtWidgets import QComboBox, QHeaderView, QSplitter, QTabWidget, QTreeWidget, QTreeWidgetItem

from ..results.wording import joined
from .table import Table
from .widgets import TextBox, ignore_wheel, paragraphs, refill

_MOST_WRAPPED = 1000  # rows, as each takes a moment to fit


def corrected(matches: Sequence[str], header: str, was: str | None, field: str | None) -> list[str]:
    """The FIELD=HEADER matches after a header that held `was` is given to `field`, or to nothing."""
    others = [match for match in matches if match.partition("=")[2] != header]
    if field:
        return [*(match for match in others if match.partition("=")[0] != field), f"{field}={header}"]
    # The user's own match is just withdrawn. The engine's is refused outright, or it would come back.
    return others if len(others) < len(matches) else [*others, f"{was}="]


class Preview(QSplitter):
    """Shows the result of `check`, or what came with its error."""

    matched = pyqtSignal(str, object, object)
    """A header, the field that it held and the field that the user gave it."""

    def __init__(self) -> None:
        super().__init__(Qt.Orientation.Vertical)
        self.notes = TextBox()
        self.columns = QTreeWidget(rootIsDecorated=False, indentation=0)
        self.columns.setHeaderLabels(["Header and unit", "Read as"])
        self.columns.setSelectionMode(QTreeWidget.SelectionMode.NoSelection)
        self.columns.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.columns.header().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.set_aside = Table()
        self.set_aside.setWordWrap(True)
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
        set_aside = [
            [each["sample_id"] or "", f"{each['source']}, row {each['row']}: {each['note']}"]
            for each in check.get("set_aside", [])
        ]
        modes = QHeaderView.ResizeMode
        fit = modes.ResizeToContents if len(set_aside) <= _MOST_WRAPPED else modes.Fixed
        self.set_aside.verticalHeader().setSectionResizeMode(fit)
        self.set_aside.fill(["Sample", "Reason"], [{"cells": each, "values": each} for each in set_aside])
        self.set_aside.horizontalHeader().setSectionResizeMode(1, modes.Stretch)
        self.tabs.setTabText(1, f"Set aside ({len(set_aside):,})" if "set_aside" in check else "Set aside")

        self.columns.clear()
        for source, columns in groupby(check.get("columns", []), key=lambda column: column["source"]):
            heading = QTreeWidgetItem(self.columns, [source])
            heading.setFirstColumnSpanned(True)
            heading.setBackground(0, self.palette().window())
            for column in columns:
                text = joined([column["header"], column["unit"]], " → ")
                item = QTreeWidgetItem(heading, [text])
                item.setToolTip(0, paragraphs([text, source]))
                self.columns.setItemWidget(item, 1, self._choice(column, check["fields"]))
        self.columns.expandAll()

    def _choice(self, column: Mapping[str, Any], fields: Mapping[str, str]) -> QComboBox:
        header, field = column["header"], column["field"]
        labels = {"": "(not used)", **fields}
        labels.setdefault(field or "", (field or "").capitalize())
        box = refill(QComboBox(maxVisibleItems=25), labels, field)
        box.setEnabled(not column["source"].lower().endswith(".ags"))  # The format fixes what its headings mean.
        ignore_wheel(box)

        def choose() -> None:
            nonlocal field
            was, field = field, box.currentData() or None
            self.matched.emit(header, was, field)

        box.currentIndexChanged.connect(choose)
        return box
