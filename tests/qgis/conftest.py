"""Installs the plugin into a clean profile with the real engine, and gives it a window to live in."""

import os
import shutil
import sys
import tempfile
from pathlib import Path

import pytest
from driving import Window, engine, write_simulated_job
from qgis.core import QgsProject, QgsSettings
from qgis.PyQt.QtWidgets import QApplication


def pytest_configure(config):
    if "CBR_GIS_PYTHON" not in os.environ:
        raise pytest.UsageError("Set CBR_GIS_PYTHON to the engine's Python, or run .ci/qgis.")
    config.qgis_home = Path(tempfile.mkdtemp(prefix="Zoë's QGIS "))
    config.add_cleanup(lambda: shutil.rmtree(config.qgis_home))
    profile = config.qgis_home / "profiles" / "default"
    (profile / "QGIS").mkdir(parents=True)
    shutil.copy(Path(__file__).with_name("QGIS3.ini"), profile / "QGIS")
    engine("qgis", "install", "--profile", profile)
    sys.path.insert(0, str(profile / "python" / "plugins"))


@pytest.fixture(autouse=True)
def project(qgis_app, monkeypatch):
    """An empty project. An error in a Qt slot fails the test, where it would otherwise abort the process."""
    errors = []
    monkeypatch.setattr(sys, "excepthook", lambda kind, error, trace: errors.append(error))
    yield QgsProject.instance()
    QgsProject.instance().clear()
    QgsSettings().remove("cbr_corridor")
    if errors:
        raise errors[0]


@pytest.fixture(scope="session")
def job(tmp_path_factory):
    """A simulated road, and in `out` the command line's map of it, all under a path with spaces and accents."""
    folder = tmp_path_factory.mktemp("job") / "Étude de chaussée"
    write_simulated_job(folder)
    engine("map", folder / "pits.csv", "--alignment", folder / "road.geojson", "--out", folder / "out")
    return folder


@pytest.fixture
def result(job, tmp_path):
    """A copy of that map's GeoPackage, in a folder that a test may write to."""
    return Path(shutil.copytree(job / "out", tmp_path / "résultats #1"), "corridor.gpkg")


@pytest.fixture
def window():
    window = Window()
    yield window
    window.close()


@pytest.fixture
def plugin(window, project):
    import cbr_corridor

    plugin = cbr_corridor.classFactory(window)
    plugin.initGui()
    yield plugin
    plugin.unload()


@pytest.fixture
def desktop(plugin):
    return plugin.desktop


@pytest.fixture
def shown(desktop, result):
    """The desktop with the result in it."""
    desktop.show_result(result)
    QApplication.processEvents()
    return desktop


@pytest.fixture
def dock(shown, job, result):
    """The panel with the job filled in, and its earlier result showing."""
    from cbr_corridor.gui.sources import Source

    form = shown.dock.form
    form.samples.add([Source(str(job / "pits.csv"))])
    form.alignment.add([Source(str(job / "road.geojson"))])
    form.output.setFilePath(str(result.parent))
    form.settings.set_value("only", ["html"])
    return shown.dock


@pytest.fixture
def stand_in(tmp_path):
    """Makes a shell script the engine's interpreter."""
    from cbr_corridor.engine import remember_python

    def use(script):
        path = tmp_path / "python"
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)
        remember_python(str(path))
        return path

    return use
