"""Building the engine's environment. The wheel is made here, so nothing is downloaded."""

import json
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from cbr_corridor.engine import engine_python as chosen_python
from cbr_corridor.engine import install, libraries, pythons, run_engine
from cbr_corridor.errors import Cancelled, PluginError
from driving import engine_python, finish
from qgis.core import QgsApplication, QgsProcessingFeedback


@pytest.fixture
def wheels(tmp_path, monkeypatch):
    """A folder with two releases of one wheel. The pinned one lends the real engine's libraries."""
    lent = engine_python("-c", "import pathlib, numpy; print(pathlib.Path(numpy.__file__).parents[1])")
    for version, content in (("1.0", lent), ("2.0", "")):
        with zipfile.ZipFile(tmp_path / f"libraries-{version}-py3-none-any.whl", "w") as wheel:
            info = f"libraries-{version}.dist-info"
            wheel.writestr("libraries.pth", content)
            wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: libraries\nVersion: {version}\n")
            wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
            wheel.writestr(f"{info}/RECORD", "")
    (tmp_path / "requirements.txt").write_text("libraries\n")
    (tmp_path / "constraints.txt").write_text("libraries==1.0\n")
    monkeypatch.setattr(libraries, "PINS", tmp_path)
    base = Path(engine_python("-c", "import sys; print(sys.executable)").strip())
    monkeypatch.setattr(pythons, "candidates", lambda *_: [tmp_path / "absent", Path("/bin/false"), base])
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
    with pytest.raises(PluginError, match=r"could not be installed\. Check the folder of wheels\..*libraries"):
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
    monkeypatch.setattr(pythons, "candidates", lambda *_: [Path("/bin/false")])
    with pytest.raises(PluginError, match=r"needs 64-bit Python 3\.11"):
        pythons.find_python(QgsProcessingFeedback())


def test_an_interpreter_without_the_libraries_is_not_taken(desktop, window):
    before = chosen_python()
    desktop.setup.python.setFilePath(sys.executable)
    desktop.setup.use_button.click()
    finish(desktop.setup.background)
    assert sys.executable in window.message
    assert chosen_python() == before


SUITABLE = {"version": [3, 12], "build": "", "wide": True, "machine": "arm64", "macos": "", "pip": True, "home": ""}


@pytest.mark.parametrize(
    ("platform", "difference", "words"),
    [
        ("win32", {"build": "win-arm64"}, r"is for ARM64.*\(x64\) one from python\.org"),
        ("win32", {"wide": False}, "is 32-bit"),
        ("darwin", {"version": [3, 15]}, r"is Python 3\.15\. Install one from python\.org"),
        ("darwin", {"macos": "13.6"}, "need macOS 14"),
        ("darwin", {"macos": "14.2", "machine": "x86_64"}, "need macOS 15"),
        ("linux", {"pip": False}, "cannot make an environment.*python3-venv"),
    ],
)
def test_a_system_with_no_wheels_is_named_as_the_cause(monkeypatch, platform, difference, words):
    monkeypatch.setattr(pythons, "candidates", lambda *_: [Path(sys.executable)])
    monkeypatch.setattr(pythons, "run_process", lambda _, __, read, ___: read(json.dumps(SUITABLE | difference)))
    with monkeypatch.context() as patch, pytest.raises(PluginError, match=words):
        patch.setattr(sys, "platform", platform)
        pythons.find_python(QgsProcessingFeedback())


def test_on_windows_an_independent_python_comes_before_that_of_qgis():
    environment = {
        "LOCALAPPDATA": "C:/Users/Zoë B/AppData/Local",
        "PROGRAMFILES": "C:/Program Files",
        "OSGEO4W_ROOT": "C:/Q",
        "PATH": "C:/Q/bin;C:/Users/Zoë B/AppData/Local/Microsoft/WindowsApps;D:/Tools",
    }
    found = [str(each) for each in pythons.candidates("win32", environment, "C:/Q/apps/Python312", "C:/Q/qgis.exe")]
    assert found[0] == "C:/Users/Zoë B/AppData/Local/Python/pythoncore-3.13-64/python.exe"
    assert "C:/Users/Zoë B/AppData/Local/Programs/Python/Python312/python.exe" in found
    assert found[-3:] == [
        "C:/Program Files/Python314/python.exe",
        "D:/Tools/python.exe",
        "C:/Q/apps/Python312/python.exe",
    ]


def test_on_windows_the_engine_stays_out_of_the_roaming_profile():
    homes = {install.engine_home(f"/Roaming/{name}", "win32", {"LOCALAPPDATA": "/Local"}) for name in "ab"}
    assert len(homes) == 2 and all(home.is_relative_to("/Local") for home in homes)


def test_on_macos_qgis_itself_is_never_run():
    found = list(pythons.candidates("darwin", {"PATH": "/usr/bin"}, "/QGIS.app/MacOS", "/QGIS.app/MacOS/QGIS"))
    assert found[-2:] == [Path("/QGIS.app/MacOS/bin/python3"), Path("/QGIS.app/MacOS/python")]
    assert all(each.name.startswith("python") for each in found)


def test_a_python_behind_a_script_keeps_the_home_that_the_script_gives_it(wheels, monkeypatch):
    """As in QGIS's bundle for macOS."""
    real, prefix = engine_python(
        "-c", "import os, sys; print(os.path.realpath(sys.executable), sys.base_prefix)"
    ).split()
    home, script = wheels / "QGIS Zoë's.app", wheels / "python"
    home.symlink_to(prefix)
    script.write_text(f'#!/bin/sh\nexport PYTHONHOME="{home}"\nexec {real} "$@"\n')
    script.chmod(0o755)
    monkeypatch.setattr(pythons, "candidates", lambda *_: [script])
    python = install.build_engine(wheels / "engine", str(wheels), QgsProcessingFeedback())
    found = subprocess.check_output([python, "-c", "import os, sys; print(os.__file__); print(sys.prefix)"], text=True)
    assert found.startswith(str(home)) and str(wheels / "engine") in found


@pytest.mark.parametrize("own", [True, False])
def test_an_extra_is_installed_when_first_needed_but_only_in_the_plugins_own_environment(tmp_path, own):
    python = tmp_path / "bin" / "python"
    python.parent.mkdir()
    python.write_text(
        f"""#!/bin/sh
        case "$*" in *"pip install"*) echo "$*" > {tmp_path}/installed; exit;; esac
        [ -e {tmp_path}/installed ] && echo '{{"event": "result", "summary": ["Read"]}}' && exit
        echo '{{"event": "error", "text": "This needs ifcopenshell", "extra": "ifc"}}'; exit 2"""
    )
    python.chmod(0o755)
    if not own:
        with pytest.raises(PluginError, match="needs ifcopenshell"):
            run_engine(["check"], QgsProcessingFeedback(), str(python))
        return
    libraries.install_libraries(str(python), "/wheels", QgsProcessingFeedback())
    (tmp_path / "installed").unlink()
    assert run_engine(["check"], QgsProcessingFeedback(), str(python))["summary"] == ["Read"]
    assert all(words in (tmp_path / "installed").read_text() for words in ("requirements-ifc.txt", "links /wheels"))


@pytest.mark.parametrize(("base", "told"), [("/Zoë/OSGeo4W/apps/python.exe", True), ("/Python312/python.exe", False)])
def test_only_an_environment_from_osgeo4w_is_told_of_its_dlls(tmp_path, base, told):
    packages = tmp_path / "Lib" / "site-packages"
    packages.mkdir(parents=True)
    python = install.prepare_environment(
        tmp_path, pythons.Python(base, **SUITABLE), "win32", {"OSGEO4W_ROOT": "/Zoë/OSGeo4W"}
    )
    assert python == str(tmp_path / "Scripts" / "python.exe")
    lines = ["import os; os.add_dll_directory('/Zo\\xeb/OSGeo4W/bin')\n"]
    assert [each.read_text() for each in packages.iterdir()] == (lines if told else [])
