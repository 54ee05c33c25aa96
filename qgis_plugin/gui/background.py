"""Work on another thread, with a bar that shows its progress and cancels it."""

from __future__ import annotations

import traceback
from collections.abc import Callable
from typing import Any

from qgis.core import Qgis, QgsMessageLog, QgsProcessingFeedback
from qgis.PyQt.QtCore import Qt, QThread, pyqtSignal
from qgis.PyQt.QtWidgets import QGridLayout, QLabel, QProgressBar, QPushButton, QSizePolicy, QWidget

from ..description import NAME
from ..errors import Cancelled, PluginError

Work = Callable[[QgsProcessingFeedback], Any]
Outcome = Callable[[Any, "PluginError | None"], None]
"""Called with the result, or with the error, or with neither after a cancel."""


class _Feedback(QgsProcessingFeedback):
    text = pyqtSignal(str)
    line = pyqtSignal(str)

    def setProgressText(self, text: str) -> None:
        self.text.emit(text)

    def pushInfo(self, info: str, level: Any = Qgis.MessageLevel.Info) -> None:
        QgsMessageLog.logMessage(info, NAME, level, False)
        self.line.emit(info)

    def pushConsoleInfo(self, info: str) -> None:
        self.pushInfo(info)

    def pushWarning(self, warning: str) -> None:
        self.pushInfo(warning, Qgis.MessageLevel.Warning)


class _Thread(QThread):
    """A thread of its own: QGIS's task manager shares its few with drawing, and a run would wait its turn there."""

    def __init__(self, work: Work, outcome: Outcome) -> None:
        super().__init__()
        self.work, self.outcome = work, outcome
        self.feedback = _Feedback()
        self.result: Any = None
        self.error: PluginError | None = None
        self.done = False

    def run(self) -> None:
        try:
            self.result = self.work(self.feedback)
        except Cancelled:
            pass
        except PluginError as error:
            self.error = PluginError(str(error), error.details)  # Without the traceback, which holds layers open.
        except Exception as error:  # One that left the thread would take QGIS down with it.
            self.feedback.pushWarning(traceback.format_exc())
            self.error = PluginError(str(error))
        self.done = True


class Background(QWidget):
    """Runs one piece of work at a time, and is hidden while there is none."""

    busy_changed = pyqtSignal(bool)
    line = pyqtSignal(str)

    def __init__(self, visible: bool = True) -> None:
        super().__init__()
        self._visible = visible
        self._thread: _Thread | None = None
        self._text = QLabel(textFormat=Qt.TextFormat.PlainText)
        self._text.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._bar = QProgressBar(textVisible=False, maximumHeight=8)
        self.cancel_button = QPushButton("Cancel")
        self.cancel_button.clicked.connect(self.cancel)
        layout = QGridLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setVerticalSpacing(2)
        layout.addWidget(self._text, 0, 0)
        layout.addWidget(self._bar, 1, 0)
        layout.addWidget(self.cancel_button, 0, 1, 2, 1)
        layout.setColumnStretch(0, 1)
        self.hide()

    @property
    def busy(self) -> bool:
        """Whether work is under way."""
        return self._thread is not None

    def start(self, text: str, work: Work, outcome: Outcome) -> None:
        """Start the work, in place of any that is under way. `outcome` is called on the main thread."""
        self.stop()
        self._thread = _Thread(work, outcome)
        self._thread.feedback.text.connect(self._show_text)
        self._thread.feedback.line.connect(self.line)
        self._thread.feedback.progressChanged.connect(self._show_progress)
        self._thread.finished.connect(self._finish)
        self._text.setText(text)
        self._bar.setRange(0, 0)
        self.cancel_button.setEnabled(True)
        self.setVisible(self._visible)
        self._thread.start()
        self.busy_changed.emit(True)

    def cancel(self) -> None:
        """Ask the work to stop, without waiting."""
        if self._thread is not None:
            self._thread.feedback.cancel()
            self._text.setText("Cancelling")
            self.cancel_button.setEnabled(False)

    def stop(self) -> None:
        """Cancel, and wait for the child process to go."""
        if self._thread is not None:
            self.cancel()
            self._thread.wait()
            self._finish()

    def _show_text(self, text: str) -> None:
        if self.cancel_button.isEnabled():
            self._text.setText(text)

    def _show_progress(self, percent: float) -> None:
        self._bar.setRange(0, 100)
        self._bar.setValue(round(percent))

    def _finish(self) -> None:
        thread = self._thread
        if thread is None or not thread.done:
            return  # The late signal of one that was stopped.
        thread.wait()
        self._thread = None
        self.hide()
        self.busy_changed.emit(False)
        thread.outcome(thread.result, thread.error)
