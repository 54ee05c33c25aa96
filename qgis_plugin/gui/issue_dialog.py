"""The dialog that issues a job: its title block, and the folder in which that revision is kept."""

from __future__ import annotations

import datetime
from collections.abc import Callable
from pathlib import Path

from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QDialog, QDialogButtonBox, QFormLayout, QLineEdit, QWidget

from ..description import SETTINGS
from ..results.earlier import ISSUED, issue_folder
from .settings_form import SettingsForm
from .widgets import fault_label, plain_label

_TITLE_BLOCK = (
    "revision",
    "status",
    "date",
    "drawing_number",
    "firm",
    "client",
    "drawn_by",
    "checked_by",
    "approved_by",
)
_ABOUT = (
    f"The sheets, the report and the other outputs are written, and copied with the decisions to {ISSUED}/REVISION in "
    "the output folder. No later run changes that copy."
)


class IssueDialog(QDialog):
    """What is typed goes into the job's settings. `issue` is then called with the revision's folder."""

    def __init__(self, out: Path, settings: SettingsForm, issue: Callable[[Path], None], parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Issue")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(26 * self.fontMetrics().height())
        self._out, self._settings, self._issue = out, settings, issue
        values = settings.values()
        if not values.get("date") or issue_folder(out, values.get("revision", "")).exists():
            values["date"] = datetime.date.today().isoformat()
        self.fields = {name: QLineEdit(values.get(name, "")) for name in _TITLE_BLOCK}
        self.fault = fault_label()
        choices = QDialogButtonBox.StandardButton
        buttons = QDialogButtonBox(choices.Ok | choices.Cancel)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        form = QFormLayout(self)
        form.addRow(plain_label(_ABOUT))
        for name, each in self.fields.items():
            form.addRow(SETTINGS[name]["label"], each)
        form.addRow(self.fault)
        form.addRow(buttons)

    def accept(self) -> None:
        revision = self.fields["revision"].text().strip()
        folder = issue_folder(self._out, revision)
        if not revision or folder.exists():
            self.fault.setText(f"{revision} has been issued. Give a new revision." if revision else "Give a revision.")
            self.fault.show()
            self.adjustSize()
            return
        for name, each in self.fields.items():
            self._settings.set_value(name, each.text().strip())
        super().accept()
        self._issue(folder)
