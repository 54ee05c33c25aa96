"""The Results tab: the answer, the why, the schedules that zoom the map, and the files to issue."""

from __future__ import annotations

from functools import partial
from html import escape

from qgis.core import QgsProject
from qgis.PyQt.QtCore import QPoint, Qt, QUrl, pyqtSignal
from qgis.PyQt.QtGui import QDesktopServices
from qgis.PyQt.QtWidgets import QSplitter, QTabWidget, QVBoxLayout, QWidget

from ..description import FILES
from ..results import Results, wording
from ..results.corridor import Corridor, Pick, Place
from ..results.geopackage import Record
from ..results.group import result_layers
from ..results.schedules import Schedule, read_schedules, schedule_of_changes
from .table import Table
from .why import Why
from .widgets import TextBox, button, fault_label, list_of, paragraphs, plain_label, refill, row, stack

FOLDER = ""
_BUTTONS = {"pdf": "Sheets", "docx": "Report", "xlsx": "Workbook", "html": "Page", FOLDER: "Folder"}
_NO_RESULT = "There is no result yet. Fill in the Job tab, and press Map CBR."
_OUTDATED = "The job has changed since this result. Press Map CBR."
_UNWRITTEN = "No sheets or report show this design yet."


class ResultsTab(QWidget):
    """Shows the project's result, and is filled again whenever that changes."""

    chosen = pyqtSignal(object)
    """The Pick of a row."""
    menu_wanted = pyqtSignal(object, QPoint)
    open_wanted = pyqtSignal(str)
    """A kind of output, or FOLDER."""

    def __init__(self, project: QgsProject, results: Results) -> None:
        super().__init__()
        self._project, self._results = project, results
        self._schedules: dict[str, Schedule] = {}
        self._filled: object = None
        self.summary, self.why = TextBox(), Why(results)
        self.texts = QTabWidget()
        self.texts.setDocumentMode(True)
        self.texts.addTab(self.summary, "Summary")
        self.texts.addTab(self.why, "Why")
        self.styles = list_of("Colour the map by")
        self.texts.setCornerWidget(row(plain_label("Colour"), self.styles))
        self.schedules, self.table = list_of("Schedule"), Table()
        self.schedules.setSizeAdjustPolicy(self.schedules.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.schedules.setMaxVisibleItems(20)
        self.edit_button = button("Edit", tip="Edit the design sections in a table")
        self.undo_button = button("Undo")
        for each in (self.edit_button, self.undo_button):
            each.setMaximumWidth(self.fontMetrics().horizontalAdvance("Undo") + 20)
        self.totals = plain_label()
        self.totals.setAlignment(Qt.AlignmentFlag.AlignRight)
        tools = row(self.schedules, self.edit_button, self.undo_button, stretch=0)
        splitter = QSplitter(Qt.Orientation.Vertical)
        splitter.addWidget(self.texts)
        splitter.addWidget(stack(tools, self.table, self.totals, margin=0))
        splitter.setSizes([500, 500])
        self.renew_button = button("Write", tip="Write the sheets, the report and every other output")
        self._notice, self.fault = plain_label(), fault_label()
        self._notice.setStyleSheet("font-weight: bold")
        self.stale_notice = row(self._notice, self.renew_button, stretch=0)
        self.buttons = {
            kind: button(label, partial(self.open_wanted.emit, kind), FILES.get(kind, ""))
            for kind, label in _BUTTONS.items()
        }
        for each in self.buttons.values():
            each.setMinimumWidth(self.fontMetrics().horizontalAdvance(each.text()) + 12)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(4, 4, 4, 4)
        for part in (self.fault, splitter, self.stale_notice, row(*self.buttons.values())):
            layout.addWidget(part, part is splitter)

        self.styles.textActivated.connect(self._colour_by)
        self.schedules.currentIndexChanged.connect(self._fill)
        self.table.chosen.connect(lambda chosen: self.chosen.emit(self._pick(chosen)))
        self.table.menu_wanted.connect(lambda chosen, at: self.menu_wanted.emit(self._pick(chosen), at))
        results.changed.connect(self._refresh)
        results.changed.connect(lambda: self.texts.setCurrentWidget(self.summary))
        results.compared.connect(self._refresh)
        self._refresh()

    def show_schedule(self, layer: str) -> None:
        """Bring up the schedule of a layer, if it has rows."""
        if layer in self._schedules:
            self.schedules.setCurrentIndex(self.schedules.findData(layer))

    def explain(self, pick: Pick) -> None:
        """Bring up the why of something."""
        self.why.explain(pick)
        self.texts.setCurrentWidget(self.why)

    def show_stale(self, outdated: bool, stale: bool) -> None:
        """Say whether the result is behind the job, or else whether the other outputs are behind the result."""
        corridor = self._results.corridor
        self._notice.setText(_OUTDATED if outdated else _UNWRITTEN)
        self.edit_button.setEnabled(corridor is not None)
        self.stale_notice.setVisible(stale)
        for kind, each in self.buttons.items():
            each.setEnabled(corridor is not None and (stale or _belongs(corridor, kind)))

    def open(self, kind: str) -> None:
        """Open one of the result's files, or its folder, in the system's own program."""
        corridor = self._results.corridor
        if corridor and _belongs(corridor, kind):
            QDesktopServices.openUrl(QUrl.fromLocalFile(str(corridor.path.parent / FILES.get(kind, ""))))

    def _refresh(self) -> None:
        corridor, changes = self._results.corridor, self._results.changes
        schedules = [each for each in read_schedules(corridor) if each.rows] if corridor else []
        if corridor and changes:
            schedules.append(schedule_of_changes(corridor, changes))
        self.summary.setHtml(_summary(corridor, schedules[-1].note if changes else "") if corridor else _NO_RESULT)

        shown, scrolled = self.schedules.currentData() or "design_sections", self.table.verticalScrollBar().value()
        self._schedules = {each.layer: each for each in schedules}
        refill(self.schedules, {each.layer: f"{each.title} ({len(each.rows):,})" for each in schedules}, shown)
        self._fill()
        self.table.verticalScrollBar().setValue(scrolled if shown in self._schedules else 0)

        profile = result_layers(self._project).get("profile") if corridor else None
        self.styles.clear()
        self.styles.setEnabled(profile is not None)
        if profile is not None:
            self.styles.addItems(profile.styleManager().styles())
            self.styles.setCurrentText(profile.styleManager().currentStyle())

    def _fill(self) -> None:
        layer, path = self.schedules.currentData(), self._results.corridor and self._results.corridor.path
        schedule = self._schedules.get(layer)
        columns, rows = (schedule.columns, schedule.rows) if schedule else ((), ())
        lapsed = [number for number, each in enumerate(columns) if each["name"] == "outcome"]
        flagged = [{**each, "flagged": each.get("urgent") or any(each["cells"][at] for at in lapsed)} for each in rows]
        self.totals.setText("\n".join(": ".join(each) for each in schedule.totals) if schedule else "")
        self.totals.setVisible(bool(self.totals.text()))
        self.table.fill([each["heading"] for each in columns], flagged, keep_widths=self._filled == (path, layer))
        self._filled = path, layer
        self.schedules.setToolTip(paragraphs([schedule.note or schedule.title]) if schedule else "")

    def _colour_by(self, style: str) -> None:
        profile = result_layers(self._project).get("profile")
        if profile is not None:
            profile.styleManager().setCurrentStyle(style)
            profile.triggerRepaint()

    def _pick(self, chosen: Record) -> Pick:
        corridor, schedule = self._results.corridor, self._schedules[self.schedules.currentData()]
        if corridor is None:
            return Pick()
        layer = "samples" if schedule.layer == "weak_results" else schedule.layer
        stored = corridor.file.rows(layer, "fid = ?", chosen.get("fid"))
        record = stored[0] if stored else chosen
        start, end = chosen["distance_from"], chosen["distance_to"]
        placed = start is not None and chosen["route"] in corridor.routes
        if placed and not stored:
            at = corridor.profile(chosen["route"]).chainage_at
            record = {"chainage_from": at(start), "chainage_to": at(end), **chosen}
        samples = [record] if layer == "samples" else []
        if layer == "weak_unmapped":
            where = "sample_id = ? AND source = ? AND row = ?"
            samples = corridor.file.rows("samples", where, record["sample_id"], record["source"], record["row"])
        return Pick(
            Place(chosen["route"], (start + end) / 2) if placed else None,
            chosen["strip"] if placed and chosen["strip"] in corridor.strips_of(chosen["route"]) else None,
            samples,
            length=record if placed and end > start and "chainage_from" in record else None,
            table=layer,
            row=record,
            remarks=schedule.worded(chosen, remarks=True),
            figures=schedule.worded(chosen, remarks=False),
        )


def _summary(corridor: Corridor, changes: str) -> str:
    parts = wording.summary(corridor, changes).items()
    return "".join(f"<p><b>{escape(name)}</b></p>" * bool(name) + paragraphs(texts) for name, texts in parts)


def _belongs(corridor: Corridor, kind: str) -> bool:
    """Whether this run wrote the file. One that is left from an earlier run must not be opened as this one's."""
    return kind == FOLDER or (corridor.file.wrote(kind) and (corridor.path.parent / FILES[kind]).exists())
