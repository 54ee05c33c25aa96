"""The Results tab: the answer, the schedules that zoom the map, and the files to issue."""

from __future__ import annotations

import math
from functools import partial
from pathlib import Path
from typing import Any

from qgis.core import QgsProject
from qgis.PyQt.QtCore import Qt, QUrl, pyqtSignal
from qgis.PyQt.QtGui import QDesktopServices
from qgis.PyQt.QtWidgets import QComboBox, QGridLayout, QSplitter, QTabWidget, QTextBrowser, QVBoxLayout, QWidget

from ..results import Results
from ..results.corridor import Corridor
from ..results.layers import result_layers
from .widgets import Column, Table, button, paragraphs, plain_label, row

_FILES = {"Web map": "map.html", "Strip plan": "strip_plan.pdf", "Workbook": "schedules.xlsx", "Folder": ""}
_TITLES = {"low_stretches": "Stretches", "design_sections": "Sections", "next_tests": "Next tests"}


def _columns(corridor: Corridor) -> dict[str, list[Column]]:
    chainage, whole, cbr = corridor.notation.format, "{:,.0f}".format, "{:.3g}".format
    route: list[Column] = [("Route", "route", str)] if len(corridor.routes) > 1 else []
    ends = [*route, ("From", "chainage_from", chainage), ("To", "chainage_to", chainage)]
    return {
        "low_stretches": [
            *ends,
            ("Length (m)", "length", whole),
            ("Level", "level", str),
            ("Basis", "basis", str),
            # Rounded down, so that a result just under the threshold does not read as on it.
            ("Lowest test", "min_cbr", lambda value: cbr(math.floor(value * 100 + 1e-6) / 100)),
            ("Expected volume (m³)", "volume_expected", whole),
        ],
        "design_sections": [
            *ends,
            ("Design CBR", "design_cbr", cbr),
            ("", "caution", lambda caution: "!" if caution else ""),
            ("By tests", "measured_cbr", cbr),
            ("Tests", "tests", whole),
            ("Class", "subgrade_class", str),
            ("Modulus (MPa)", "modulus", whole),
            ("Caution", "caution", str),
        ],
        "next_tests": [
            ("Rank", "rank", whole),
            *route,
            ("Chainage", "chainage", chainage),
            ("Test", "test", str),
            ("Sample", "sample_id", str),
            ("Reason", "reason", str),
        ],
    }


class Schedules(QWidget):
    """Follows the project's result."""

    chosen = pyqtSignal(str, float, float)
    """The route and the distances of the row that was chosen."""

    def __init__(self, project: QgsProject, results: Results) -> None:
        super().__init__()
        self._project, self._results = project, results
        self.summary = QTextBrowser()
        self.styles = QComboBox()
        self.styles.textActivated.connect(self._colour_by)
        self.remark = plain_label()
        self.tabs = QTabWidget()
        self.tabs.currentChanged.connect(self.remark.hide)
        self.tables = {name: Table() for name in _TITLES}
        for name, table in self.tables.items():
            self.tabs.addTab(table, _TITLES[name])
            table.chosen.connect(self._choose)
        splitter = QSplitter(Qt.Orientation.Vertical)
        splitter.addWidget(self.summary)
        splitter.addWidget(self.tabs)
        splitter.setSizes([400, 600])
        self.buttons = {name: button(label, partial(self.open, name), name) for label, name in _FILES.items()}
        files = QGridLayout()
        for position, each in enumerate(self.buttons.values()):
            files.addWidget(each, 0, position)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(4, 4, 4, 4)
        layout.addWidget(splitter, 1)
        layout.addWidget(self.remark)
        layout.addWidget(row(plain_label("Colour by"), self.styles, stretch=1))
        layout.addLayout(files)
        results.changed.connect(self._refresh)
        self._refresh()

    def open(self, name: str) -> None:
        """Open one of the result's files, or with no name its folder, in the system's own program."""
        if self._results.corridor:
            QDesktopServices.openUrl(QUrl.fromLocalFile(str(self._results.corridor.path.parent / name)))

    def _refresh(self) -> None:
        corridor = self._results.corridor
        run = corridor.run if corridor else {"summary": "There is no result yet.", "notes": ""}
        self.remark.hide()
        notes = paragraphs(run["notes"].splitlines())
        self.summary.setHtml(paragraphs(run["summary"].splitlines()) + (notes and f"<p><b>Notes</b></p>{notes}"))
        for position, (name, table) in enumerate(self.tables.items()):
            rows = corridor.rows(name) if corridor else []
            table.fill(_columns(corridor)[name] if corridor else [], rows)
            self.tabs.setTabText(position, _TITLES[name] + (f" ({len(rows):,})" if corridor else ""))
        for name, each in self.buttons.items():
            each.setEnabled(corridor is not None and _belongs(corridor, corridor.path.parent / name))
        profile = result_layers(self._project).get("profile") if corridor else None
        self.styles.clear()
        self.styles.setEnabled(profile is not None)
        if profile is not None:
            self.styles.addItems(profile.styleManager().styles())
            self.styles.setCurrentText(profile.styleManager().currentStyle())

    def _colour_by(self, style: str) -> None:
        profile = result_layers(self._project).get("profile")
        if profile is not None:
            profile.styleManager().setCurrentStyle(style)
            profile.triggerRepaint()

    def _choose(self, chosen: dict[str, Any]) -> None:
        start, end = (chosen.get(f"distance_{end}", chosen.get("distance")) for end in ("from", "to"))
        remark = f"Caution: {chosen['caution']}" if chosen.get("caution") else chosen.get("reason", "")
        self.remark.setText(remark)
        self.remark.setVisible(bool(remark))
        self.chosen.emit(chosen["route"], start, end)


def _belongs(corridor: Corridor, path: Path) -> bool:
    """A sheet that this run was not asked for is left from an earlier one, and must not be issued as this one's."""
    return path.exists() and (path.is_dir() or corridor.wrote(path.suffix[1:]))
