"""The child process: its environment, its messages, and every way that it can end."""

import json
import threading
import time
from pathlib import Path

import pytest
from cbr_corridor import engine
from cbr_corridor.description import command_line, name_the_fields
from cbr_corridor.engine import run_engine
from cbr_corridor.engine.process import clean_environment
from cbr_corridor.errors import Cancelled, PluginError
from driving import wait_until
from qgis.core import QgsProcessingFeedback


def test_settings_become_options_and_defaults_are_left_out():
    values = {
        "threshold": 5.0,
        "depth": "0:1.5",
        "step": 20,
        "reverse": True,
        "start_chainage": "-0+150",
        "column": ["cbr=CBR 4 days", "ll="],
        "title": "",
        "quick": True,
    }
    assert command_line("map", ["/a b.csv"], {"out": "/o", "config": None}, values) == [
        *("map", "--out=/o", "--step=20", "--reverse", "--start-chainage=-0+150"),
        *("--column=cbr=CBR 4 days", "--column=ll=", "/a b.csv"),
    ]


def test_an_error_says_where_its_options_are_in_the_forms():
    message = "Give --samples-crs, or a larger --max-offset."
    places = (
        "--samples-crs is Advanced > Reading samples > CRS of the samples; "
        "--max-offset is Advanced > Alignment > Largest offset (m)"
    )
    assert name_the_fields(message) == f"{message} In QGIS, {places}."
    assert name_the_fields("Choose another --out.") == "Choose another --out."


def test_osgeo4w_is_taken_out_of_the_environment_but_for_its_c_runtime():
    inherited = {
        "OSGEO4W_ROOT": r"C:\PROGRA~1\QGIS34~1",
        "PATH": r"c:\progra~1\qgis34~1\bin;C:\PROGRA~1\QGIS34~1\apps\qt5\bin;C:\WINDOWS;C:\PROGRA~1\QGIS34~10",
        "PYTHONHOME": "x",
        "PYTHONEXECUTABLE": "x",
        "GDAL_DRIVER_PATH": "x",
        "PROJ_DATA": "x",
        "PROJ_NETWORK": "ON",
        "SYSTEMROOT": r"C:\WINDOWS",
    }
    assert clean_environment(inherited, "win32") == {
        "OSGEO4W_ROOT": r"C:\PROGRA~1\QGIS34~1",
        "PATH": r"C:\WINDOWS;C:\PROGRA~1\QGIS34~10;C:\PROGRA~1\QGIS34~1\bin",
        "PROJ_NETWORK": "OFF",
        "PYTHONSAFEPATH": "1",
        "SYSTEMROOT": r"C:\WINDOWS",
    }


def test_the_engine_passes_its_self_check_whatever_qgis_has_set(monkeypatch, tmp_path):
    (tmp_path / "numpy.py").write_text("raise ImportError('the wrong numpy')")
    for name in ("PYTHONPATH", "PYTHONHOME", "PYTHONEXECUTABLE", "PROJ_DATA", "PROJ_LIB"):
        monkeypatch.setenv(name, str(tmp_path))
    assert "is ready" in run_engine(["self-check"], QgsProcessingFeedback())["summary"][0]


def test_an_engine_of_another_version_is_refused(monkeypatch):
    monkeypatch.setattr(engine, "VERSION", "0.0.0")
    with pytest.raises(PluginError, match=r"plugin is version 0\.0\.0.*qgis install"):
        run_engine(["self-check"], QgsProcessingFeedback())


def test_progress_is_relayed_and_stray_output_does_no_harm(stand_in):
    events = [{"event": "progress", "fraction": 0.4, "text": "Fitting"}, [1], {"event": "result", "summary": ["Ça va"]}]
    stand_in("printf '\\377 not text\\n'; cat <<'END'\n" + "\n".join(map(json.dumps, events)) + "\nEND")
    feedback = QgsProcessingFeedback()
    assert run_engine(["map"], feedback)["summary"] == ["Ça va"]
    assert feedback.progress() == 40


def test_a_crash_is_reported_even_if_a_worker_lives_on(stand_in):
    stand_in("sleep 600 & echo MemoryError; kill -KILL $$")
    with pytest.raises(PluginError, match=r"stopped unexpectedly \(exit code -9\)\. MemoryError"):
        run_engine(["map"], QgsProcessingFeedback())


def test_a_file_that_is_no_program_is_reported(stand_in):
    stand_in("").chmod(0o644)
    with pytest.raises(PluginError, match="could not be started"):
        run_engine(["map"], QgsProcessingFeedback())


def test_cancel_ends_a_silent_stubborn_engine_and_its_workers(stand_in, tmp_path):
    worker = tmp_path / "worker"
    stand_in(f"trap '' INT TERM; sleep 600 & echo $! > {worker}.new; mv {worker}.new {worker}; wait")
    feedback = QgsProcessingFeedback()

    def cancel_once_started():
        while not worker.exists():
            time.sleep(0.01)
        feedback.cancel()

    threading.Thread(target=cancel_once_started, daemon=True).start()
    with pytest.raises(Cancelled):
        run_engine(["map"], feedback)
    program = Path("/proc", worker.read_text().strip(), "exe")
    wait_until(lambda: not program.exists(), 10)
