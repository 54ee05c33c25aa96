"""Takes a run's steps in turn, reports them, and notices errors, freezes and hangs."""

import faulthandler
import os
import sys
import time
import traceback
from importlib import import_module
from pathlib import Path

from qgis.core import QgsApplication, QgsProject
from qgis.PyQt.QtCore import QPoint, QRect, QTimer
from qgis.PyQt.QtWidgets import QApplication, QDockWidget
from qgis.utils import iface, plugins

FOLDER = Path(os.environ["RUN_FOLDER"])
project, canvas, window = QgsProject.instance(), iface.mapCanvas(), iface.mainWindow()
_HANG = 120  # seconds without a turn of the event loop
_LONGEST_STEP = 900


def report(text):
    with (FOLDER / "report.txt").open("a") as file:
        print(text, file=file)


def pause(seconds):
    end = time.monotonic() + seconds
    return lambda: time.monotonic() > end


def screenshot(name, widget=None):
    yield pause(0.7)
    yield lambda: not canvas.isDrawing()
    yield pause(0.3)
    picture = QApplication.primaryScreen().grabWindow(0)
    if widget:
        picture = picture.copy(QRect(widget.mapToGlobal(QPoint()), widget.size()))
    picture.save(str(FOLDER / f"{name}.png"))
    report(f"{name}: {time.monotonic() - driver.since:.1f} s, longest freeze {driver.freeze:.2f} s")
    driver.since, driver.freeze = time.monotonic(), 0


def the_desktop():
    return plugins["cbr_corridor"].desktop


class Driver:
    """Any Python error in QGIS fails the run. So does a hang, which leaves every thread's stack in the report."""

    def start(self, name):
        self.steps, self.ready = self.run(name), pause(2)
        self.since = self.ticked = time.monotonic()
        self.freeze = 0
        self.stacks = (FOLDER / "report.txt").open("a")
        faulthandler.enable(self.stacks)
        self.timer = QTimer(singleShot=True, interval=20, timeout=self.tick)
        self.timer.start()
        self.watchdog = QTimer(interval=3000, timeout=self.watch)
        self.watchdog.start()
        sys.excepthook = lambda *error: self.end("failed: " + "".join(traceback.format_exception(*error)))

    def run(self, name):
        window.move(0, 0)
        window.setFixedSize(QApplication.primaryScreen().size())
        window.findChild(QDockWidget, "Browser").hide()
        yield from import_module(name).steps(*os.environ["RUN_ARGUMENTS"].splitlines())
        yield lambda: not QgsApplication.taskManager().countActiveTasks()  # or QGIS would ask before it exits

    def watch(self):
        faulthandler.dump_traceback_later(_HANG, file=self.stacks, exit=True)
        asking = QApplication.activeModalWidget()
        assert asking is None or type(asking).__name__ in ("DecisionDialog", "IssueDialog"), asking.windowTitle()

    def tick(self):
        self.freeze, self.ticked = max(self.freeze, time.monotonic() - self.ticked), time.monotonic()
        assert self.ticked - self.since < _LONGEST_STEP, "a step never ended"
        if self.ready():
            self.ready = next(self.steps, None)
        if self.ready is None:
            self.end("passed")
        else:
            self.timer.start()

    def end(self, outcome):
        self.timer.stop()
        report(outcome)
        QApplication.primaryScreen().grabWindow(0).save(str(FOLDER / "last.png"))
        if outcome != "passed":
            os._exit(1)  # A dialog may be waiting for an answer.
        project.setDirty(False)
        iface.actionExit().trigger()


driver = Driver()
