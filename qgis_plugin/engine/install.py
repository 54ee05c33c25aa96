"""Building the engine's environment from pinned wheels, outside QGIS's own Python."""

from __future__ import annotations

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

from qgis.core import QgsProcessingFeedback, QgsProcessingMultiStepFeedback

from . import run_engine
from .process import EngineError, run_process

PINS = Path(__file__).parent / "source"
MINOR_VERSIONS = (13, 12, 11, 14)
"""The releases of Python 3 that have a wheel for every pin, in order of choice."""
NO_PYTHON = (
    "The engine needs 64-bit Python 3.11 to 3.14, and none was found. Install one (on Debian or Ubuntu, "
    "with its python3-venv package) and try again. QGIS keeps its own Python."
)
_SUITS = f"import ensurepip, sys; sys.exit(sys.version_info[1] not in {MINOR_VERSIONS} or sys.maxsize < 2**32)"


def candidates(platform: str, environment: Mapping[str, str], prefix: str, executable: str) -> Iterator[Path]:
    """Where a Python may be, best first. On Windows and macOS, `executable` is QGIS itself."""
    if platform == "win32":
        # An independent Python comes first, as OSGeo4W's keeps its DLLs where an environment cannot see them.
        for minor in MINOR_VERSIONS:
            for variable, folder in (("LOCALAPPDATA", "Programs/Python"), ("PROGRAMFILES", "")):
                if variable in environment:
                    yield Path(environment[variable], folder, f"Python3{minor}", "python.exe")
        yield Path(prefix, "python.exe")
        return
    yield Path(prefix, "bin", "python3")
    yield Path(executable).with_name("python")
    # A program started from the macOS Finder does not have the last two on its PATH.
    folders = [*environment.get("PATH", "").split(":"), "/usr/local/bin", "/opt/homebrew/bin"]
    for minor in MINOR_VERSIONS:
        yield from (Path(folder, f"python3.{minor}") for folder in folders if folder)


def find_python(feedback: QgsProcessingFeedback) -> str:
    """The first candidate that runs and suits the pins."""
    for path in candidates(sys.platform, os.environ, sys.prefix, sys.executable):
        if path.is_file() and not run_process(str(path), ["-c", _SUITS], feedback.pushConsoleInfo, feedback.isCanceled):
            return str(path)
    raise EngineError(NO_PYTHON)


def prepare_environment(folder: Path, base: str, platform: str, environment: Mapping[str, str]) -> str:
    """The interpreter of a new environment. One made from OSGeo4W's Python is told where its SSL and SQLite are."""
    if platform != "win32":
        return str(folder / "bin" / "python")
    root = environment.get("OSGEO4W_ROOT")
    if root and Path(base).resolve().is_relative_to(Path(root).resolve()):
        line = f"import os; os.add_dll_directory({str(Path(root, 'bin'))!a})\n"
        (folder / "Lib" / "site-packages" / "osgeo4w.pth").write_text(line, encoding="ascii")
    return str(folder / "Scripts" / "python.exe")


def pip_arguments(wheels: str) -> list[str]:
    """Pinned wheels only, so that nothing needs a compiler. With a folder of `wheels`, nothing is downloaded."""
    offline = ["--no-index", "--find-links", wheels] if wheels else []
    pins = ["-r", str(PINS / "requirements.txt"), "-c", str(PINS / "constraints.txt")]
    return ["-m", "pip", "install", "--only-binary=:all:", "--no-input", "--disable-pip-version-check", *offline, *pins]


def build_engine(home: Path, wheels: str, feedback: QgsProcessingFeedback) -> str:
    """Build and check a new environment in `home`, and give its interpreter. An earlier one goes only on success."""
    steps = QgsProcessingMultiStepFeedback(3, feedback)
    feedback.setProgressText("Looking for Python")
    base = find_python(feedback)
    home.mkdir(parents=True, exist_ok=True)
    folder = Path(tempfile.mkdtemp(prefix="env-", dir=home))
    try:
        feedback.setProgressText(f"Making an environment from {base}")
        _run_step(base, ["-m", "venv", str(folder)], "The environment could not be made.", feedback)
        python = prepare_environment(folder, base, sys.platform, os.environ)
        steps.setCurrentStep(1)
        feedback.setProgressText("Installing the libraries, which takes a few minutes")
        remedy = "Check the folder of wheels." if wheels else "Behind a firewall, use a folder of wheels."
        _run_step(python, pip_arguments(wheels), f"The libraries could not be installed. {remedy}", feedback)
        steps.setCurrentStep(2)
        self_check(python, steps)
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    for earlier in set(home.glob("env-*")) - {folder}:
        shutil.rmtree(earlier, ignore_errors=True)
    return python


def self_check(python: str, feedback: QgsProcessingFeedback) -> str:
    """Give `python` back if it can run this version of the engine."""
    feedback.pushInfo(run_engine(["self-check"], feedback, python)["summary"][0])
    return python


def _run_step(python: str, arguments: list[str], failure: str, feedback: QgsProcessingFeedback) -> None:
    last_line = ""

    def read(line: str) -> None:
        nonlocal last_line
        last_line = line
        feedback.pushConsoleInfo(line)

    if run_process(python, arguments, read, feedback.isCanceled):
        raise EngineError(f"{failure} {last_line}")
