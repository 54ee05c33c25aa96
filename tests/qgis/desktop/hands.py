"""What a user does in the desktop, with the mouse and the keyboard where that matters."""

import os
import time
from pathlib import Path

from cbr_corridor.gui.sources import Source
from driver import FOLDER, canvas, pause, project, report, screenshot, the_desktop
from driving import choose, fill_in
from qgis.core import QgsCoordinateTransform
from qgis.PyQt.QtCore import QItemSelectionModel, QPoint, Qt, QTimer
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QApplication, QComboBox
from qgis.utils import iface


def settled():
    """Until the check, the run and the comparison have all ended."""
    dock = the_desktop().dock
    yield lambda: not dock.background.busy and not dock.runs.comparing.busy


def enter_job(samples, alignment, out, **settings):
    dock = the_desktop().dock
    dock.setUserVisible(True)
    dock.tabs.setCurrentWidget(dock.form)
    dock.form.samples.add([Source(str(each)) for each in samples])
    dock.form.alignment.add([Source(str(each)) for each in filter(None, [alignment])])
    dock.form.output.setFilePath(str(FOLDER / out))
    for name, value in settings.items():
        dock.form.settings.set_value(name, value)
    yield lambda: dock.background.busy
    yield from settled()


def map_job():
    earlier = the_desktop().results.corridor
    the_desktop().dock.run_button.click()
    yield from settled()
    assert the_desktop().results.corridor is not earlier, message()


def message():
    item = iface.messageBar().currentItem()
    return item.text() if item else ""


def pixel_of(point):
    """Where a point of the result is on the canvas."""
    view = QgsCoordinateTransform(the_desktop().results.corridor.crs, canvas.mapSettings().destinationCrs(), project)
    pixel = canvas.getCoordinateTransform().transform(view.transform(point))
    return QPoint(round(pixel.x()), round(pixel.y()))


def click_map(point):
    the_desktop().actions["identify"].trigger()
    QTest.mouseClick(canvas.viewport(), Qt.MouseButton.LeftButton, pos=pixel_of(point))


def right_click_map(point):
    # From the event loop, as the press returns only when the menu closes.
    QTimer.singleShot(0, lambda: QTest.mousePress(canvas.viewport(), Qt.MouseButton.RightButton, pos=pixel_of(point)))
    yield QApplication.activePopupWidget


def decide(name, entry, reason, **fields):
    """Choose from the menu that is open, if an entry is given, fill in the dialog, and wait for the effect."""
    if entry:
        yield from screenshot(f"{name} menu")
        choose(QApplication.activePopupWidget(), entry)
    yield QApplication.activeModalWidget
    dialog, earlier = QApplication.activeModalWidget(), the_desktop().results.corridor
    fill_in(dialog, reason, **fields)
    yield lambda: not dialog.effect.text().startswith("Working")
    yield from screenshot(f"{name} dialog", dialog)
    QTest.keyClick(dialog.reason, Qt.Key.Key_Return)
    yield pause(0.1)
    assert QApplication.activeModalWidget() is None, dialog.fault.text()
    yield from settled()
    assert the_desktop().results.corridor is not earlier, message()
    yield from screenshot(f"{name} effect")


def type_in_sections(changes):
    """Open the table of sections, type each (row, key, text), and wait for the cost."""
    the_desktop().actions["sections"].trigger()
    panel = the_desktop().sections
    table = panel.table
    yield pause(0.3)
    for row, key, text in changes:
        table.setCurrentCell(row, panel.keys.index(key), QItemSelectionModel.SelectionFlag.ClearAndSelect)
        table.edit(table.currentIndex())
        editor = table.indexWidget(table.currentIndex())
        if isinstance(editor, QComboBox):
            editor.setCurrentText(text)
            editor.activated.emit(editor.currentIndex())
        else:
            QTest.keyClicks(editor, text)
            QTest.keyClick(editor, Qt.Key.Key_Return)
        yield pause(0.05)
        assert table.item(row, panel.keys.index(key)).text() == text, panel.effect.text()
    yield lambda: not panel.effect.text().startswith("Working")
    report(panel.effect.text())


def timed(click):
    """Seconds from a click to the new result in the panels: on the clock, and of CPU in QGIS and the engine."""
    results = the_desktop().results
    earlier, clock, cpu = results.corridor, time.monotonic(), _cpu()
    click()
    yield lambda: results.corridor is not earlier
    times = time.monotonic() - clock, _cpu() - cpu
    yield from settled()
    return times


def _cpu():
    """Of this process and of its children, whether they have ended or not."""
    children = [pid for task in Path("/proc/self/task").glob("*/children") for pid in task.read_text().split()]
    ticks = [Path("/proc", pid, "stat").read_text().rpartition(")")[2].split()[11:13] for pid in children]
    return sum(os.times()[:4]) + sum(int(each) for pair in ticks for each in pair) / os.sysconf("SC_CLK_TCK")


def issue(name, **title_block):
    the_desktop().dock.issue_button.click()
    yield QApplication.activeModalWidget
    dialog = QApplication.activeModalWidget()
    for field, text in title_block.items():
        dialog.fields[field].setText(text)
    yield from screenshot(name, dialog)
    dialog.accept()
    yield from settled()
    assert message().startswith("Issued to"), message()


def reopen():
    assert project.write(str(FOLDER / "job.qgz"))
    iface.newProject(False)
    yield pause(0.5)
    assert (the_desktop().results.corridor, project.isDirty()) == (None, False)
    assert iface.addProject(str(FOLDER / "job.qgz"))
    assert the_desktop().results.corridor is not None
