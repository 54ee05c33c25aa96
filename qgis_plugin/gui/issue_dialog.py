"""The dialog that issues a job: its title block, and the folder in which that revision is kept."""

from __future__ import annotations

import datetime
from collections.abc import Callable
from pathlib import Path

from qgis.PyQt.QtWidgets import QLineEdit, QWidget

from ..description import SETTINGS
from ..results.earlier import ISSUED, issue_folder
from .settings_form import SettingsForm
from .widgets import FormDialog

_TITLE_BLOCK = (
    "revision", "status", "date", "drawing_number", "firm", "client", "drawn_by", "checked_by", "approved_by",
)  # fmt: skip
_ABOUT = (
    f"The sheets, the report and the other outputs are written, and copied with the decisions to {ISSUED}/REVISION in "
    "the output folder. No later run changes that copy."
)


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

    def accept(self) -> None:
        revision = self.fields["revision"].text().strip()
        folder = issue_folder(self._out, revision)
        if not revision or folder.exists():
            self.refuse(f"{revision} has been issued. Give a new revision." if revision else "Give a revision.")
            return
        for name, each in self.fields.items():
            self._settings.set_value(name, each.text().strip())
        super().accept()
        self._issue(folder)
