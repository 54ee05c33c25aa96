"""Setting up the engine: one button, with two other ways for offices that need them."""

from __future__ import annotations

import os
import sys

from qgis.core import QgsApplication
from qgis.gui import QgsCollapsibleGroupBoxBasic, QgsFileWidget
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QDialog, QFormLayout, QPlainTextEdit, QVBoxLayout, QWidget

from ..description import NAME
from ..engine import engine_python, remember_python
from ..engine.install import build_engine, engine_home, self_check
from ..errors import PluginError
from .background import Background
from .widgets import LEVEL, Messages, button, plain_label, row

_ABOUT = (
    "The computing runs outside QGIS, in a Python environment of its own. Setting it up downloads about 200 MB of "
    "libraries, once, and takes about 700 MB on this computer. Those for IFC files and for the study are added when "
    "you first need them. Nothing is added to the Python of QGIS."
)


class SetupDialog(QDialog):
    """Builds the engine's environment, or checks the user's own. Closing the dialog leaves the work going."""

    ended = pyqtSignal()

    def __init__(self, messages: Messages, parent: QWidget) -> None:
        super().__init__(parent, windowTitle=f"{NAME}: set up the engine")
        self._messages = messages
        self.status = plain_label()
        self.wheels = QgsFileWidget()
        self.wheels.setStorageMode(QgsFileWidget.StorageMode.GetDirectory)
        self.python = QgsFileWidget()
        self.build_button = button("Set up the engine", self.build)
        self.use_button = button("Check and use", self.use_existing)
        self.background = Background()
        self.log = QPlainTextEdit(readOnly=True)

        other = QgsCollapsibleGroupBoxBasic("Other ways")
        form = QFormLayout(other)
        form.addRow("Offline, from a folder of wheels", self.wheels)
        form.addRow("A Python that has the libraries", row(self.python, self.use_button, stretch=0))
        other.setCollapsed(True)
        layout = QVBoxLayout(self)
        for widget in (plain_label(_ABOUT), self.status, self.build_button, other, self.background, self.log):
            layout.addWidget(widget)
        layout.addWidget(row(QWidget(), button("Close", self.close), stretch=0))
        self.resize(640, 440)

        self.background.line.connect(self.log.appendPlainText)
        self.background.busy_changed.connect(self.build_button.setDisabled)
        self.background.busy_changed.connect(other.setDisabled)
        self._show_engine()

    def build(self) -> None:
        """Build a new environment from the pinned wheels."""
        home = engine_home(QgsApplication.qgisSettingsDirPath(), sys.platform, os.environ)
        wheels = self.wheels.filePath()
        self.log.clear()
        self.background.start("Starting", lambda feedback: build_engine(home, wheels, feedback), self._end)

    def use_existing(self) -> None:
        """Use the chosen interpreter, if it passes the self-check."""
        python = self.python.filePath()
        if python:
            self.background.start("Checking", lambda feedback: self_check(python, feedback), self._end)

    def _end(self, python: str | None, error: PluginError | None) -> None:
        if python:
            remember_python(python)
            self._messages.say("The engine is ready.", LEVEL.Success, 5)
        self._show_engine()
        if error:
            self.status.setText(str(error))
            self._messages.say(str(error))
        self.ended.emit()

    def _show_engine(self) -> None:
        python = engine_python()
        self.status.setText("The engine is ready." if python else "The engine is not set up yet.")
        self.build_button.setText("Set up the engine again" if python else "Set up the engine")
        self.python.setFilePath(python or self.python.filePath())
