"""The main panel: a job, its check and its result, and the buttons that map and issue it."""

from __future__ import annotations

import datetime
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from qgis.core import QgsCoordinateReferenceSystem, QgsPointXY, QgsProject
from qgis.gui import QgsDockWidget
from qgis.PyQt.QtCore import QTimer, pyqtSignal
from qgis.PyQt.QtWidgets import QApplication, QCheckBox, QFileDialog, QLineEdit, QTabWidget, QWidget

from ..description import FILES, NAME, SETTINGS
from ..engine import Result, engine_python
from ..errors import PluginError
from ..results import Results, earlier
from ..results.chainage import Notation
from ..results.earlier import ISSUED, issue_folder
from .background import Background
from .job_form import JobForm
from .preview import Preview, corrected
from .results_tab import ResultsTab
from .runs import Runs
from .settings_form import SettingsForm
from .widgets import LEVEL, FormDialog, Messages, button, lines_label, menu_text, paragraphs, row, say, stack

_PAUSE = 700  # milliseconds without an edit before the inputs are checked
_TITLE_BLOCK = (
    "revision", "status", "date", "drawing_number", "firm", "client", "drawn_by", "checked_by", "approved_by",
)  # fmt: skip
_ABOUT = (
    f"The sheets, the report and the other outputs are written, and copied with the decisions to {ISSUED}/REVISION in "
    "the output folder. No later run changes that copy."
)


class CorridorDock(QgsDockWidget):
    """The tabs Job, Check and Results, over the buttons that start a run."""

    setup_wanted = pyqtSignal()
    starts_found = pyqtSignal(object, object)
    """A CRS, and the start of each route with its label."""

    def __init__(self, project: QgsProject, results: Results, messages: Messages, parent: QWidget) -> None:
        super().__init__(NAME, parent)
        self.setObjectName("CbrCorridorDock")
        self._project, self._messages = project, messages
        self._unchecked = False
        self._starts: list[tuple[QgsPointXY, str]] = []
        self._starts_crs = QgsCoordinateReferenceSystem()
        self.form = JobForm(project)
        self.form.keep_in_project()
        self.preview = Preview()
        self.results_tab = ResultsTab(project, results)
        self.tabs = QTabWidget()
        for title, page in {"Job": self.form, "Check": self.preview, "Results": self.results_tab}.items():
            self.tabs.addTab(page, title)
        self.tabs.setMinimumWidth(21 * self.fontMetrics().height())
        self.background = Background()
        self.runs = Runs(project, results, self.form, self.background)
        self.setup_button = button("Set up the engine…", self.setup_wanted.emit, "Needed once, before the first run")
        self.check_button = button("Check", self.check, "See how the inputs are read, without mapping")
        self.run_button = button("Map CBR", self.run, "Map the job, or show the effect of a change to it")
        self.issue_button = button("Issue…", self.issue, "Write every output, and keep a copy as a revision")
        self.hold = QCheckBox()
        self.hold.setToolTip(paragraphs([SETTINGS["previous"]["help"]]))
        self.status = lines_label(2)
        # One strip of one height, so that the form above stays put while it is typed in.
        progress = row(self.status, self.background, self.runs.comparing)
        progress.setFixedHeight(max(self.status.height(), self.background.sizeHint().height()))
        buttons = row(self.check_button, self.run_button, self.issue_button)
        self.setWidget(stack(self.setup_button, self.tabs, self.hold, progress, buttons, stretch=1))

        self._timer = QTimer(self, singleShot=True, interval=_PAUSE, timeout=self._check_if_due)
        self.form.reading_changed.connect(self._outdate_check)
        self.visibilityChanged.connect(self._check_if_due)
        self.visibilityChanged.connect(self._label_starts)
        self.tabs.currentChanged.connect(self._label_starts)
        self.preview.matched.connect(self._correct_match)
        self.runs.state_changed.connect(self.update_buttons)
        self.runs.cancelled.connect(lambda: messages.say("Cancelled. Earlier results are unchanged.", LEVEL.Info, 5))
        self.runs.failed.connect(self._show_failure)
        for each in (self.background, self.runs.comparing):
            each.busy_changed.connect(lambda: self.status.setHidden(self.background.busy or self.runs.comparing.busy))
        self.hold.clicked.connect(self._hold_to_issue)
        # The decisions file may have been edited in another program.
        QApplication.instance().applicationStateChanged.connect(self.update_buttons)
        self.results_tab.open_wanted.connect(self.open)
        self.results_tab.renew_button.clicked.connect(lambda: self.runs.renew(draft=False))
        project.cleared.connect(self._outdate_check)
        self.update_buttons()

    def update_buttons(self) -> None:
        """Offer what can be done now."""
        ready = engine_python() is not None
        self.setup_button.setVisible(not ready)
        for each in (self.check_button, self.run_button):
            each.setEnabled(ready and not self.runs.mapping)
        out, outdated = self.form.out(), self.runs.outdated
        seen = self.runs.shown is self.form and not outdated  # Nobody issues a design unseen.
        self.issue_button.setEnabled(self.run_button.isEnabled() and seen)
        issue = earlier.last_issue(out) if out else None
        self.hold.setVisible(issue is not None)
        if issue:
            self.hold.setText(menu_text(f"Revise issue {issue.parent.name}: hold what nothing new touches"))
            self.hold.setChecked(Path(self.form.settings.values().get("previous", "")) == issue)
        if self.runs.mapping:
            self.results_tab.fault.hide()
        else:
            self.results_tab.show_stale(outdated, self.runs.stale)
        self._timer.start()

    def check(self) -> None:
        """Check the inputs, and show the outcome."""
        self.tabs.setCurrentWidget(self.preview)
        self._start_check()

    def run(self) -> None:
        """Map the job."""
        with self._messages.reporting():
            self.form.job("map")
            home = self._project.homePath()
            out = self.form.out() or QFileDialog.getExistingDirectory(self, "Choose a folder for the results", home)
            if out:
                self.form.output.setFilePath(str(out))
                self.tabs.setCurrentWidget(self.results_tab)  # Now, since the user may be typing when it ends.
                self.runs.map_job(Path(out))

    def issue(self) -> None:
        """Ask for the title block, and then write and keep a revision."""
        if out := self.form.out():
            IssueDialog(out, self.form.settings, self._issue_to, self).open()

    def open(self, kind: str) -> None:
        """Open an output or the folder. Sheets that lack a decision are never opened: they are written first."""
        if self.runs.stale and kind in FILES:
            self.runs.renew(draft=False, then=lambda _: self.results_tab.open(kind))
        else:
            self.results_tab.open(kind)

    def stop(self) -> None:
        """End any run, before the panel goes."""
        self._unchecked = False
        self.runs.stop()

    def _issue_to(self, folder: Path) -> None:
        self.runs.renew(draft=False, then=partial(self._keep_issue, folder))

    def _keep_issue(self, folder: Path, mapped: Result) -> None:
        try:
            files = [*map(Path, mapped["outputs"].values()), *filter(Path.is_file, [self.runs.decisions_file()])]
            earlier.keep_issue(folder, files)
        except (OSError, PluginError) as error:
            self._messages.say(f"The outputs are written, but could not be copied to {folder}: {error}")
        else:
            self._messages.say(f"Issued to {folder}.", LEVEL.Success, 10)

    def _hold_to_issue(self, held: bool) -> None:
        out = self.form.out()
        self.form.settings.set_value("previous", str(earlier.last_issue(out) or "") if held and out else "")

    def _show_failure(self, error: PluginError) -> None:
        self._messages.say(str(error))
        if "columns" in error.details:
            self._end_check(None, error)
            if self.tabs.currentWidget() is self.results_tab:
                self.tabs.setCurrentWidget(self.preview)
        else:
            self.results_tab.fault.setText(str(error))  # The message bar shows only its first line.
            self.results_tab.fault.show()

    def _outdate_check(self) -> None:
        self._unchecked = True
        say(self.status, "")
        self._starts = []
        self._label_starts()
        if not self.runs.mapping:
            self.background.cancel()
        if not self.form.samples.sources:
            self.preview.clear()
        self._timer.start()

    def _check_if_due(self) -> None:
        if self._unchecked and self.isVisible() and self.check_button.isEnabled() and self.form.samples.sources:
            self._start_check()

    def _start_check(self) -> None:
        self._unchecked = False
        try:
            self.background.start("Checking the inputs", self.form.job("check").run, self._end_check)
        except PluginError as error:
            self._end_check(None, error)

    def _end_check(self, check: dict[str, Any] | None, error: PluginError | None) -> None:
        if error:
            say(self.status, str(error), fault=True)
            self.preview.show_check(error.details, [str(error)])
        elif check and not self._unchecked:
            say(self.status, " ".join(check["summary"]))
            self.preview.show_check(check, [*check["summary"], *check["notes"]])
            notation = Notation(**check["notation"])
            self._starts_crs = QgsCoordinateReferenceSystem(check["crs"] or "")
            self._starts = [
                (QgsPointXY(*each["start"]), f"{each['route']} starts at {notation.format(each['chainage_from'])}")
                for each in check["routes"]
            ]
            self._label_starts()

    def _label_starts(self) -> None:
        """Label the start of each route, but not on the Results tab, where the labels would cover the result."""
        wanted = self.isVisible() and self.tabs.currentWidget() is not self.results_tab
        self.starts_found.emit(self._starts_crs, self._starts if wanted else [])

    def _correct_match(self, header: str, was: str | None, field: str | None) -> None:
        matches = self.form.settings.values().get("column", [])
        self.form.settings.set_value("column", corrected(matches, header, was, field))


class IssueDialog(FormDialog):
    """What is typed goes into the job's settings. `issue` is then called with the revision's folder."""

    def __init__(self, out: Path, settings: SettingsForm, issue: Callable[[Path], None], parent: QWidget) -> None:
        super().__init__("Issue", _ABOUT, parent)
        self._out, self._settings, self._issue = out, settings, issue
        values = settings.values()
        if not values.get("date") or issue_folder(out, values.get("revision", "")).exists():
            values["date"] = datetime.date.today().isoformat()
        self.fields = {name: QLineEdit(values.get(name, "")) for name in _TITLE_BLOCK}
        for name, each in self.fields.items():
            self.form.addRow(SETTINGS[name]["label"], each)

    def confirm(self) -> None:
        revision = self.fields["revision"].text().strip()
        folder = issue_folder(self._out, revision)
        if not revision or folder.exists():
            raise PluginError(f"{revision} has been issued. Give a new revision." if revision else "Give a revision.")
        for name, each in self.fields.items():
            self._settings.set_value(name, each.text().strip())
        self._issue(folder)
