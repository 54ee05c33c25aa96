import ast
import configparser
import json
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from cbr_gis import __version__
from cbr_gis.cli import qgis_bundle
from cbr_gis.errors import InputError, OutputError
from cbr_gis.settings import OPTIONS


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    with zipfile.ZipFile(qgis_bundle.build_zip(tmp_path_factory.mktemp("zip") / "plugin.zip")) as opened:
        yield opened


def test_the_zip_meets_the_rules_of_the_plugin_repository(archive):
    names = archive.namelist()
    assert {name.split("/")[0] for name in names} == {"cbr_corridor"}
    assert not [name for name in names if re.search(r"/\.|__pycache__|\.(pyc|so|dll|exe|whl)$", name)]
    assert Path(archive.filename).stat().st_size < 25e6

    metadata = configparser.ConfigParser()
    metadata.read_string(archive.read("cbr_corridor/metadata.txt").decode())
    general = metadata["general"]
    assert (general["version"], general["qgisMinimumVersion"]) == (__version__, "3.22")
    assert {"name", "description", "about", "author", "email", "repository", "tracker"} <= set(general)
    assert {"cbr_corridor/LICENSE", f"cbr_corridor/{general['icon']}"} <= set(names)


def test_the_zip_describes_every_setting_and_names_no_interpreter(archive):
    description = json.loads(archive.read("cbr_corridor/description.json"))
    assert (set(description["settings"]), description["python"]) == (set(OPTIONS), "")


def test_every_requirement_is_pinned(archive):
    def names(file):
        lines = archive.read(f"cbr_corridor/engine/source/{file}").decode().lower().splitlines()
        return {re.split(r"[^\w.-]", line)[0] for line in lines}

    main, ifc, study = (names(f"requirements{suffix}.txt") for suffix in ("", "-ifc", "-study"))
    assert "geopandas" in main and "ifcopenshell" in ifc - main and "niapy" in study - main
    assert main | ifc | study <= names("constraints.txt")


def test_the_plugin_suits_python_3_9_and_imports_only_qgis_and_the_standard_library(archive):
    imported = set()
    for name in archive.namelist():
        if name.endswith(".py") and "/engine/source/" not in name:
            for node in ast.walk(ast.parse(archive.read(name), feature_version=(3, 9))):
                if isinstance(node, ast.Import):
                    imported.update(each.name.split(".")[0] for each in node.names)
                elif isinstance(node, ast.ImportFrom) and not node.level:
                    imported.add(node.module.split(".")[0])
    assert imported - sys.stdlib_module_names == {"qgis"}


def test_the_carried_source_runs_where_no_engine_is_installed(archive, tmp_path):
    archive.extractall(tmp_path)
    launcher = tmp_path / "cbr_corridor" / "engine" / "launcher.py"
    done = subprocess.run([sys.executable, "-I", "-S", launcher, __version__, "--version"], capture_output=True)
    assert __version__.encode() in done.stdout
    assert (launcher.parent / "source" / "sample_data" / "samples.csv").exists()


def test_install_points_at_this_engine_and_replaces_an_earlier_copy(tmp_path):
    (folder,) = qgis_bundle.install(tmp_path)
    (folder / "stale.py").touch()
    assert qgis_bundle.install(tmp_path) == [tmp_path / "python" / "plugins" / "cbr_corridor"]
    assert json.loads((folder / "description.json").read_text())["python"] == sys.executable
    assert not (folder / "stale.py").exists()


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (b"[a]\nb=@Byte(\\0%)\n", b"[a]\nb=@Byte(\\0%)\n\n[PythonPlugins]\ncbr_corridor=true\n"),
        (
            b"[PythonPlugins]\nother=true\ncbr_corridor=false\n\n[b]\ncbr_corridor=1\n",
            b"[PythonPlugins]\ncbr_corridor=true\nother=true\n\n[b]\ncbr_corridor=1\n",
        ),
    ],
)
def test_install_enables_the_plugin_and_keeps_other_settings(tmp_path, monkeypatch, before, after):
    monkeypatch.setattr(sys, "platform", "linux")
    ini = tmp_path / "QGIS" / "QGIS3.ini"
    ini.parent.mkdir()
    ini.write_bytes(before)
    qgis_bundle.install(tmp_path)
    assert ini.read_bytes() == after


@pytest.mark.parametrize(("platform", "variable"), [("win32", "APPDATA"), ("linux", "XDG_DATA_HOME")])
def test_install_finds_the_profile_that_qgis_opens(tmp_path, monkeypatch, platform, variable):
    profiles = tmp_path / "QGIS" / "QGIS3" / "profiles"
    profiles.mkdir(parents=True)
    (profiles / "profiles.ini").write_text("[core]\ndefaultProfile=Roads\n")
    monkeypatch.delenv("QGIS_CUSTOM_CONFIG_PATH", raising=False)
    monkeypatch.setenv(variable, str(tmp_path))
    monkeypatch.setattr(sys, "platform", platform)
    assert qgis_bundle.install() == [profiles / "Roads" / "python" / "plugins" / "cbr_corridor"]


@pytest.mark.parametrize(("present", "served"), [("", "3"), ("4", "4"), ("34", "34")])
def test_install_serves_each_release_of_qgis_that_is_there(tmp_path, monkeypatch, caplog, present, served):
    for major in present:
        (tmp_path / "QGIS" / f"QGIS{major}" / "profiles").mkdir(parents=True)
    monkeypatch.delenv("QGIS_CUSTOM_CONFIG_PATH", raising=False)
    monkeypatch.setenv("APPDATA", str(tmp_path))
    monkeypatch.setattr(sys, "platform", "win32")
    assert len(qgis_bundle.install()) == len(served)
    assert ("For QGIS 4, open it once" in caplog.text) == ("4" not in served)
    enabled = sorted(ini.relative_to(tmp_path).as_posix() for ini in tmp_path.rglob("*.ini"))
    assert enabled == [f"QGIS/QGIS{major}/profiles/default/QGIS/QGIS{major}.ini" for major in served]


def test_install_leaves_a_folder_that_is_not_the_plugin(tmp_path):
    (tmp_path / "python" / "plugins" / "cbr_corridor").mkdir(parents=True)
    with pytest.raises(InputError, match="is not this plugin"):
        qgis_bundle.install(tmp_path)


def test_a_profile_that_cannot_be_written_is_reported(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(OutputError, match="--profile"):
        qgis_bundle.install(tmp_path / "file")
