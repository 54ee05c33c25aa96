"""A first user's hour: the zip, the engine's set-up, the demo, a job, failures, the toolbox and a batch.

Arguments: SAMPLES ALIGNMENT [WHEELS]. Without a folder of wheels, the set-up downloads them.
"""

import time

import pyplugin_installer
import qgis.utils
from driver import FOLDER, pause, project, report, screenshot, the_desktop, window
from qgis.core import QgsApplication, QgsVectorLayer
from qgis.gui import QgsCollapsibleGroupBoxBasic
from qgis.PyQt.QtWidgets import QDockWidget, QToolBar
from qgis.utils import iface


def finished(background):
    yield lambda: background.busy
    yield lambda: not background.busy


def click_the_road(desktop, share):
    from cbr_corridor.results.corridor import Place
    from hands import click_map

    corridor = desktop.results.corridor
    route = corridor.routes[0]
    click_map(corridor.point_at(Place(route, corridor.profile(route).length * share)))
    [callout] = desktop.link.callouts["place"]
    report(callout.text.replace("\n", " | "))


def set_up(desktop, wheels):
    desktop.actions["panel"].trigger()
    assert not desktop.dock.run_button.isEnabled()
    desktop.dock.setup_button.click()
    yield from screenshot("01 no engine")
    desktop.setup.wheels.setFilePath(wheels)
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


def job(desktop, samples, alignment):
    from cbr_corridor.gui.sources import Source

    dock, form = desktop.dock, desktop.dock.form
    line = QgsVectorLayer(alignment, "Centreline")
    form.samples.add([Source(samples)])
    if line.isValid():
        project.addMapLayer(line)
    form.alignment.add([Source(layer_id=line.id()) if line.isValid() else Source(alignment)])
    form.output.setFilePath(str(FOLDER / "résultats du projet"))
    dock.tabs.setCurrentWidget(form)
    yield from finished(dock.background)
    yield from screenshot("06 job")
    for box in form.findChildren(QgsCollapsibleGroupBoxBasic):
        box.setCollapsed(box.title() not in ("Advanced", "Outputs"))
    yield pause(0.3)
    form.verticalScrollBar().setValue(form.verticalScrollBar().maximum())
    yield from screenshot("06 advanced")
    dock.tabs.setCurrentWidget(dock.preview)
    yield from screenshot("07 columns")
    dock.preview.tabs.setCurrentIndex(1)
    yield from screenshot("08 set aside")

    dock.run_button.click()
    yield pause(0.7)
    yield from screenshot("09 running")
    yield lambda: not dock.background.busy
    yield from screenshot("10 mapped")
    assert all(button.isEnabled() for button in dock.results_tab.buttons.values())
    click_the_road(desktop, 0.5)
    yield from screenshot("11 clicked")
    for number in range(dock.results_tab.schedules.count()):
        dock.results_tab.schedules.setCurrentIndex(number)
        dock.results_tab.table.selectRow(0)
        yield pause(1.5)
        yield from screenshot(f"12 table {number}")


def again(desktop):
    from hands import reopen

    dock, layers = desktop.dock, project.count()
    dock.form.settings.set_value("threshold", "-1")
    dock.run_button.click()
    yield lambda: not dock.background.busy
    yield from screenshot("13 refused")
    assert project.count() == layers

    dock.form.settings.set_value("threshold", "8")
    dock.run_button.click()
    yield pause(0.2)
    started = time.monotonic()
    dock.background.cancel_button.click()
    yield lambda: not dock.background.busy
    report(f"cancelled in {time.monotonic() - started:.2f} s")
    assert project.count() == layers

    dock.run_button.click()
    yield from finished(dock.background)
    desktop.link.zoom_to_result()
    dock.results_tab.styles.setCurrentText("Probability")
    dock.results_tab.styles.textActivated.emit("Probability")
    yield from screenshot("14 second run")
    assert (project.count(), desktop.results.corridor.run["threshold"]) == (layers, 8)

    yield from reopen()
    dock.tabs.setCurrentWidget(dock.form)
    yield from finished(dock.background)
    yield from screenshot("15 reopened")
    assert dock.form.settings.values() == {"threshold": "8"}


def toolbox(desktop, samples, alignment):
    import processing

    dialog = processing.createAlgorithmDialog("cbr_gis:map", {"ONLY": ["gpkg", "html"], "THRESHOLD": 4})
    dialog.setParameters({"SAMPLES": samples, "ALIGNMENT": alignment})
    dialog.show()
    yield from screenshot("16 algorithm")
    dialog.runButton().click()
    yield lambda: dialog.wasExecuted()
    yield from screenshot("17 algorithm run")
    dialog.close()
    assert desktop.results.corridor.run["threshold"] == 4

    results = {"OLD": str(FOLDER / "résultats du projet" / "corridor.gpkg"), "NEW": str(desktop.results.corridor.path)}
    dialog = processing.createAlgorithmDialog("cbr_gis:compare", results)
    dialog.show()
    yield from screenshot("17 compare")
    dialog.runButton().click()
    yield lambda: dialog.wasExecuted()
    assert "SUMMARY" in dialog.results()
    dialog.close()


def batch(desktop, samples, alignment):
    from processing.gui.BatchAlgorithmDialog import BatchAlgorithmDialog

    dialog = BatchAlgorithmDialog(QgsApplication.processingRegistry().createAlgorithmById("cbr_gis:map"), window)
    panel = dialog.mainWidget()
    values = {"SAMPLES": samples, "ALIGNMENT": alignment, "THRESHOLD": 3}
    for wrapper in filter(None, panel.wrappers[0]):
        if wrapper.parameterDefinition().name() in values:
            wrapper.setParameterValue(values[wrapper.parameterDefinition().name()], panel.processing_context)
    panel.tblParameters.cellWidget(1, panel.parameter_to_column["OUTPUT"]).setValue(str(FOLDER / "batch"))
    dialog.show()
    dialog.runButton().click()
    yield lambda: desktop.results.corridor.run["threshold"] == 3
    yield from screenshot("18 batch")
    dialog.close()


def steps(samples, alignment, wheels=""):
    pyplugin_installer.instance().installFromZipFile(str(FOLDER / "cbr_corridor.zip"))
    yield from set_up(the_desktop(), wheels)
    yield from demo(the_desktop())
    yield from job(the_desktop(), samples, alignment)
    yield from again(the_desktop())
    yield from toolbox(the_desktop(), samples, alignment)
    yield from batch(the_desktop(), samples, alignment)
    assert qgis.utils.unloadPlugin("cbr_corridor")
    yield from screenshot("19 unloaded")
    assert QgsApplication.processingRegistry().providerById("cbr_gis") is None
    assert not [each for each in window.findChildren((QDockWidget, QToolBar)) if "CbrCorridor" in each.objectName()]
