"""What the tests share: a simulated job, the command line, and a window with the parts of QGIS's that are used."""

import json
import math
import os
import random
import sqlite3
import subprocess
import time
from contextlib import closing
from pathlib import Path

from qgis.core import QgsCoordinateReferenceSystem
from qgis.gui import QgsMapCanvas, QgsMessageBar
from qgis.PyQt.QtCore import QEvent
from qgis.PyQt.QtGui import QContextMenuEvent
from qgis.PyQt.QtWidgets import QApplication, QMainWindow

EAST, NORTH = 400_000, 300_000
"""The road runs 3 km due east from here, on the British grid. It is weak from 1+200 to 1+700."""
PITS = 41


def write_simulated_job(folder):
    folder.mkdir()
    rng = random.Random(1)
    rows = ["sample_id,easting,northing,depth,fines,ll,pi,cbr"]
    for pit in range(PITS - 1):
        distance = 30 + 75 * pit
        pi = rng.gauss(38 if 1200 < distance < 1700 else 12, 2)
        cbr = f"{math.exp(3.6 - 0.075 * pi + rng.gauss(0, 0.1)):.1f}" if pit % 3 else ""
        rows.append(f"TP{pit},{EAST + distance},{NORTH + 5},0.5,{25 + 1.5 * pi:.0f},{pi + 20:.0f},{pi:.0f},{cbr}")
    rows.append(f"<b>Far</b>,{EAST + 500},{NORTH + 90_000},0.5,40,30,10,12")
    (folder / "pits.csv").write_text("\n".join(rows) + "\n")
    line = {"type": "LineString", "coordinates": [[EAST, NORTH], [EAST + 3000, NORTH]]}
    road = {
        "type": "FeatureCollection",
        "crs": {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::27700"}},
        "features": [{"type": "Feature", "properties": {"route": "B1"}, "geometry": line}],
    }
    (folder / "road.geojson").write_text(json.dumps(road))


def engine_python(*arguments):
    """Run the engine's Python as a terminal would, with nothing of QGIS about it, and give what it printed."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "PROJ", "GDAL"))}
    command = [os.environ["CBR_GIS_PYTHON"], *map(str, arguments)]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, cwd=Path(__file__).parents[2])
    assert done.returncode == 0, done.stderr
    return done.stdout


def engine(*arguments):
    return engine_python("-m", "cbr_gis", *arguments)


def query(path, sql):
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        return database.execute(sql).fetchall()


def numbers(path):
    """The figures of a map that an engineer would use."""
    return [
        query(path, "SELECT chainage_from, cbr_p05, cbr_p50, cbr_p95, prob_low FROM profile"),
        query(path, "SELECT chainage_from, chainage_to, level FROM low_stretches"),
        query(path, "SELECT chainage_from, design_cbr FROM design_sections"),
    ]


def is_open(path):
    """Whether this process holds the file, which on Windows would stop it being replaced."""
    return any(Path(os.path.realpath(each)) == path for each in Path("/proc/self/fd").iterdir())


def wait_until(condition, seconds=120):
    end = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < end, "waited too long"
        QApplication.processEvents()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        time.sleep(0.01)


def finish(background):
    wait_until(lambda: not background.busy)


def settle(dock):
    """Wait for a run and for the comparison after it."""
    wait_until(lambda: not dock.background.busy and not dock.runs.comparing.busy)


def cells(table, column):
    model = table.model()
    return [model.index(row, column).data() for row in range(model.rowCount())]


def entries(menu):
    return [each.text() for each in menu.actions() if not each.isSeparator()]


def right_click(widget, pixel):
    """The menu that pops up."""
    QApplication.sendEvent(widget, QContextMenuEvent(QContextMenuEvent.Reason.Mouse, pixel, widget.mapToGlobal(pixel)))
    return QApplication.activePopupWidget()


def choose(menu, start):
    """Choose the first entry of a menu that starts with these words."""
    matching = [each for each in menu.actions() if each.text().startswith(start)]
    assert matching, entries(menu)
    menu.close()
    matching[0].trigger()


def fill_in(dialog, reason, **fields):
    """Type in a decision's dialog."""
    dialog.reason.setText(reason)
    for name, text in fields.items():
        if name in dialog.lists:
            dialog.lists[name].setCurrentText(text)
        else:
            dialog.fields[name.rstrip("_")].setText(text)


class Window(QMainWindow):
    """Stands for `iface`. Unlike pytest-qgis's, its docks, toolbar and message bar are real."""

    def __init__(self):
        super().__init__()
        self.canvas, self.bar, self.menu = QgsMapCanvas(), QgsMessageBar(), []
        self.canvas.setDestinationCrs(QgsCoordinateReferenceSystem("EPSG:27700"))
        self.setCentralWidget(self.canvas)
        self.resize(1400, 900)
        self.show()

    def mainWindow(self):
        return self

    def mapCanvas(self):
        return self.canvas

    def messageBar(self):
        return self.bar

    def addPluginToMenu(self, name, action):
        self.menu.append(action)

    def removePluginMenu(self, name, action):
        self.menu.remove(action)

    @property
    def message(self):
        return self.bar.currentItem().text()
