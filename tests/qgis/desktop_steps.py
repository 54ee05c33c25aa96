"""Drives the QGIS desktop as a user would. Started by desktop.sh, not by pytest.

`steps` yields what it waits for, so QGIS's own event loop runs throughout, and the longest freeze can be measured.
"""

import os
import sys
import time
import traceback
from pathlib import Path

import pyplugin_installer
import qgis.utils
from qgis.core import QgsApplication, QgsProject, QgsVectorLayer
from qgis.PyQt.QtCore import QPoint, Qt, QTimer
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QApplication, QDockWidget, QToolBar

FOLDER = Path(os.environ["RUN_FOLDER"])
iface, project = qgis.utils.iface, QgsProject.instance()
canvas, window = iface.mapCanvas(), iface.mainWindow()


def report(text):
    with (FOLDER / "report.txt").open("a") as file:
        print(text, file=file)


def pause(seconds):
    end = time.monotonic() + seconds
    return lambda: time.monotonic() > end


def screenshot(name):
    yield pause(0.7)
    yield lambda: not canvas.isDrawing()
    yield pause(0.3)
    QApplication.primaryScreen().grabWindow(0).save(str(FOLDER / f"{name}.png"))
    report(f"{name}: {time.monotonic() - driver.since:.1f} s, longest freeze {driver.freeze:.2f} s")
    driver.since, driver.freeze = time.monotonic(), 0


def finished(background):
    yield lambda: background.busy
    yield lambda: not background.busy


def click_the_road(desktop, share):
    from cbr_corridor.results.corridor import Place

    corridor = desktop.results.corridor
    route = corridor.routes[0]
    point = corridor.point_at(Place(route, corridor.profile(route).length * share))
    point = canvas.mapSettings().layerToMapCoordinates(project.mapLayersByName("CBR profile")[0], point)
    pixel = canvas.getCoordinateTransform().transform(point)
    desktop.actions["identify"].trigger()
    QTest.mouseClick(canvas.viewport(), Qt.MouseButton.LeftButton, pos=QPoint(int(pixel.x()) - 3, int(pixel.y()) - 3))
    [callout] = desktop.link.callouts["place"]
    report(callout.text.replace("\n", " | "))


def set_up(desktop):
    desktop.actions["panel"].trigger()
    assert not desktop.dock.run_button.isEnabled()
    desktop.dock.setup_button.click()
    yield from screenshot("01 no engine")
    desktop.setup.wheels.setFilePath(os.environ["RUN_WHEELS"])
    desktop.setup.build_button.click()
    yield pause(15)
    yield from screenshot("02 setting up")
    yield lambda: not desktop.setup.background.busy
    yield from screenshot("03 set up")
    assert desktop.dock.run_button.isEnabled(), desktop.setup.status.text()
    desktop.setup.close()


def demo(desktop):
    desktop.actions["demo"].trigger()
    yield from finished(desktop.dock.background)
    yield from screenshot("04 demo")
    iface.messageBar().clearWidgets()
    click_the_road(desktop, 0.743)
    yield from screenshot("05 demo clicked")
    iface.newProject(False)
    yield pause(0.5)
    assert desktop.results.corridor is None


def job(desktop):
    from cbr_corridor.gui.sources import Source

    dock, form = desktop.dock, desktop.dock.form
    line = QgsVectorLayer(os.environ["RUN_ALIGNMENT"], "Centreline")
    form.samples.add([Source(os.environ["RUN_SAMPLES"])])
    if line.isValid():
        project.addMapLayer(line)
    form.alignment.add([Source(layer_id=line.id()) if line.isValid() else Source(os.environ["RUN_ALIGNMENT"])])
    form.output.setFilePath(str(FOLDER / "résultats du projet"))
    dock.tabs.setCurrentWidget(form)
    yield from finished(dock.background)
    yield from screenshot("06 job")
    dock.tabs.setCurrentWidget(dock.preview)
    yield from screenshot("07 columns")
    dock.preview.tabs.setCurrentIndex(1)
    yield from screenshot("08 set aside")

    dock.run_button.click()
    yield pause(0.7)
    yield from screenshot("09 running")
    yield lambda: not dock.background.busy
    yield from screenshot("10 mapped")
    assert all(button.isEnabled() for button in dock.schedules.buttons.values())
    click_the_road(desktop, 0.5)
    yield from screenshot("11 clicked")
    for number, table in enumerate(dock.schedules.tables.values()):
        dock.schedules.tabs.setCurrentWidget(table)
        table.selectRow(0)
        yield pause(1.5)
        yield from screenshot(f"12 table {number}")


def again(desktop):
    dock, layers = desktop.dock, project.count()
    dock.form.settings.set_value("threshold", "-1")
    dock.run_button.click()
    yield from finished(dock.background)
    yield from screenshot("13 refused")
    assert project.count() == layers

    dock.form.settings.set_value("threshold", "8")
    dock.run_button.click()
    yield pause(0.7)
    started = time.monotonic()
    dock.background.cancel_button.click()
    yield lambda: not dock.background.busy
    report(f"cancelled in {time.monotonic() - started:.2f} s")
    assert project.count() == layers

    dock.run_button.click()
    yield from finished(dock.background)
    desktop.link.zoom_to_result()
    dock.schedules.styles.setCurrentText("Probability")
    dock.schedules.styles.textActivated.emit("Probability")
    yield from screenshot("14 second run")
    assert (project.count(), desktop.results.corridor.run["threshold"]) == (layers, 8)

    assert project.write(str(FOLDER / "job.qgz"))
    iface.newProject(False)
    yield pause(0.5)
    assert not project.isDirty()
    assert iface.addProject(str(FOLDER / "job.qgz"))
    dock.tabs.setCurrentWidget(dock.form)
    yield from finished(dock.background)
    yield from screenshot("15 reopened")
    assert dock.form.settings.values() == {"threshold": "8"}
    assert desktop.results.corridor is not None


def toolbox(desktop):
    import processing

    dialog = processing.createAlgorithmDialog("cbr_gis:map", {"ONLY": ["gpkg", "html"], "THRESHOLD": 4})
    dialog.setParameters({"SAMPLES": os.environ["RUN_SAMPLES"], "ALIGNMENT": os.environ["RUN_ALIGNMENT"]})
    dialog.show()
    yield from screenshot("16 algorithm")
    dialog.runButton().click()
    yield lambda: dialog.wasExecuted()
    yield from screenshot("17 algorithm run")
    dialog.close()
    assert desktop.results.corridor.run["threshold"] == 4


def batch(desktop):
    from processing.gui.BatchAlgorithmDialog import BatchAlgorithmDialog

    dialog = BatchAlgorithmDialog(QgsApplication.processingRegistry().createAlgorithmById("cbr_gis:map"), window)
    panel = dialog.mainWidget()
    values = {"SAMPLES": os.environ["RUN_SAMPLES"], "ALIGNMENT": os.environ["RUN_ALIGNMENT"], "THRESHOLD": 3}
    for wrapper in filter(None, panel.wrappers[0]):
        if wrapper.parameterDefinition().name() in values:
            wrapper.setParameterValue(values[wrapper.parameterDefinition().name()], panel.processing_context)
    panel.tblParameters.cellWidget(1, panel.parameter_to_column["OUTPUT"]).setValue(str(FOLDER / "batch"))
    dialog.show()
    dialog.runButton().click()
    yield lambda: desktop.results.corridor.run["threshold"] == 3
    yield from screenshot("18 batch")
    dialog.close()


def steps():
    window.move(0, 0)
    window.setFixedSize(1600, 1000)
    window.findChild(QDockWidget, "Browser").hide()
    pyplugin_installer.instance().installFromZipFile(str(FOLDER / "cbr_corridor.zip"))
    for part in (set_up, demo, job, again, toolbox, batch):
        yield from part(qgis.utils.plugins["cbr_corridor"].desktop)
    assert qgis.utils.unloadPlugin("cbr_corridor")
    yield from screenshot("19 unloaded")
    assert QgsApplication.processingRegistry().providerById("cbr_gis") is None
    assert not [each for each in window.findChildren((QDockWidget, QToolBar)) if "CbrCorridor" in each.objectName()]


class Driver:
    """Takes the next step whenever the last one's wait is over. Any Python error in QGIS fails the run."""

    def __init__(self):
        self.steps, self.ready = steps(), pause(2)
        self.since = self.ticked = time.monotonic()
        self.freeze = 0
        self.timer = QTimer(singleShot=True, interval=20, timeout=self.tick)
        self.timer.start()
        self.watchdog = QTimer(interval=3000, timeout=self.watch)
        self.watchdog.start()
        sys.excepthook = lambda *error: self.end("failed: " + "".join(traceback.format_exception(*error)))

    def watch(self):
        assert QApplication.activeModalWidget() is None, QApplication.activeModalWidget().windowTitle()

    def tick(self):
        self.freeze, self.ticked = max(self.freeze, time.monotonic() - self.ticked), time.monotonic()
        assert self.ticked - self.since < 600, "a step never ended"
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
