"""Building the engine's environment. The wheel is made here, so nothing is downloaded."""

import sys
import zipfile
from pathlib import Path

import pytest
from cbr_corridor.engine import engine_python as chosen_python
from cbr_corridor.engine import install
from cbr_corridor.engine.process import Cancelled, EngineError
from driving import engine_python, finish
from qgis.core import QgsApplication, QgsProcessingFeedback


@pytest.fixture
def wheels(tmp_path, monkeypatch):
    """A folder with two releases of one wheel. The pinned one lends the real engine's libraries."""
    libraries = engine_python("-c", "import sysconfig; print(sysconfig.get_path('purelib'))")
    for version, content in (("1.0", libraries), ("2.0", "")):
        with zipfile.ZipFile(tmp_path / f"libraries-{version}-py3-none-any.whl", "w") as wheel:
            info = f"libraries-{version}.dist-info"
            wheel.writestr("libraries.pth", content)
            wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: libraries\nVersion: {version}\n")
            wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
            wheel.writestr(f"{info}/RECORD", "")
    (tmp_path / "requirements.txt").write_text("libraries\n")
    (tmp_path / "constraints.txt").write_text("libraries==1.0\n")
    monkeypatch.setattr(install, "PINS", tmp_path)
    base = Path(engine_python("-c", "import sys; print(sys.executable)").strip())
    monkeypatch.setattr(install, "candidates", lambda *_: [tmp_path / "absent", Path("/bin/false"), base])
    return tmp_path


def test_one_button_builds_a_checked_engine_in_place_of_the_last(desktop, window, wheels, monkeypatch):
    home = wheels / "profile of Zoë" / "cbr_engine"
    (home / "env-earlier").mkdir(parents=True)
    monkeypatch.setattr(QgsApplication, "qgisSettingsDirPath", lambda: str(home.parent))
    desktop.setup.wheels.setFilePath(str(wheels))
    desktop.setup.build_button.click()
    finish(desktop.setup.background)

    assert window.message == "The engine is ready."
    [environment] = home.iterdir()
    assert chosen_python() == str(environment / "bin" / "python")


def test_a_failed_set_up_says_why_and_keeps_the_earlier_engine(wheels):
    (wheels / "home" / "env-earlier").mkdir(parents=True)
    (wheels / "libraries-1.0-py3-none-any.whl").write_text("truncated")
    with pytest.raises(EngineError, match=r"could not be installed\. Check the folder of wheels\..*libraries"):
        install.build_engine(wheels / "home", str(wheels), QgsProcessingFeedback())
    assert [each.name for each in (wheels / "home").iterdir()] == ["env-earlier"]


def test_a_cancelled_set_up_leaves_nothing(wheels):
    class Impatient(QgsProcessingFeedback):
        def setProgressText(self, text):
            if text.startswith("Making"):
                self.cancel()

    with pytest.raises(Cancelled):
        install.build_engine(wheels / "home", str(wheels), Impatient())
    assert list((wheels / "home").iterdir()) == []


def test_with_no_suitable_python_it_says_what_to_install(monkeypatch):
    monkeypatch.setattr(install, "candidates", lambda *_: [Path("/bin/false")])
    with pytest.raises(EngineError, match=r"needs 64-bit Python 3\.11"):
        install.find_python(QgsProcessingFeedback())


def test_an_interpreter_without_the_libraries_is_not_taken(desktop, window):
    before = chosen_python()
    desktop.setup.python.setFilePath(sys.executable)
    desktop.setup.use_button.click()
    finish(desktop.setup.background)
    assert sys.executable in window.message
    assert chosen_python() == before


def test_on_windows_an_independent_python_comes_before_that_of_qgis():
    environment = {"LOCALAPPDATA": "C:/Users/Zoë B/AppData/Local", "PROGRAMFILES": "C:/Program Files"}
    found = [str(each) for each in install.candidates("win32", environment, "C:/Q/apps/Python312", "C:/Q/qgis.exe")]
    assert found[0] == "C:/Users/Zoë B/AppData/Local/Programs/Python/Python313/python.exe"
    assert "C:/Program Files/Python311/python.exe" in found
    assert found[-1] == "C:/Q/apps/Python312/python.exe"


def test_on_macos_qgis_itself_is_never_run():
    found = list(install.candidates("darwin", {"PATH": "/usr/bin"}, "/QGIS.app/MacOS", "/QGIS.app/MacOS/QGIS"))
    assert found[:2] == [Path("/QGIS.app/MacOS/bin/python3"), Path("/QGIS.app/MacOS/python")]
    assert all(each.name.startswith("python") for each in found)


@pytest.mark.parametrize(("base", "told"), [("/Zoë/OSGeo4W/apps/python.exe", True), ("/Python312/python.exe", False)])
def test_only_an_environment_from_osgeo4w_is_told_of_its_dlls(tmp_path, base, told):
    packages = tmp_path / "Lib" / "site-packages"
    packages.mkdir(parents=True)
    python = install.prepare_environment(tmp_path, base, "win32", {"OSGEO4W_ROOT": "/Zoë/OSGeo4W"})
    assert python == str(tmp_path / "Scripts" / "python.exe")
    lines = ["import os; os.add_dll_directory('/Zo\\xeb/OSGeo4W/bin')\n"]
    assert [each.read_text() for each in packages.iterdir()] == (lines if told else [])
