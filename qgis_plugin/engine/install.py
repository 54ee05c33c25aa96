"""Building the engine's environment, outside QGIS's own Python."""

from __future__ import annotations

import os
import shlex
import shutil
import sys
import tempfile
import zlib
from collections.abc import Mapping
from pathlib import Path

from qgis.core import QgsProcessingFeedback, QgsProcessingMultiStepFeedback

from ..errors import PluginError
from . import run_engine
from .libraries import install_libraries
from .process import run_process
from .pythons import Python, find_python


def engine_home(profile: str, platform: str, environment: Mapping[str, str]) -> Path:
    """Where a QGIS profile keeps its engine. A Windows profile roams, and would be copied at every logon."""
    if platform == "win32" and "LOCALAPPDATA" in environment:
        return Path(environment["LOCALAPPDATA"], "cbr_engine", f"{zlib.crc32(profile.encode()):08x}")
    return Path(profile, "cbr_engine")


def build_engine(home: Path, wheels: str, feedback: QgsProcessingFeedback) -> str:
    """Build and check a new environment in `home`, and give its interpreter. An earlier one goes only on success."""
    steps = QgsProcessingMultiStepFeedback(3, feedback)
    feedback.setProgressText("Looking for Python")
    base = find_python(feedback)
    home.mkdir(parents=True, exist_ok=True)
    folder = Path(tempfile.mkdtemp(prefix="env-", dir=home))
    try:
        feedback.setProgressText(f"Making an environment from {base.path}")
        # pip is added apart, since venv would run the new interpreter before it is prepared.
        _make(base.path, ["-m", "venv", "--without-pip", str(folder)], feedback)
        python = prepare_environment(folder, base, sys.platform, os.environ)
        _make(python, ["-m", "ensurepip"], feedback)
        steps.setCurrentStep(1)
        feedback.setProgressText("Installing the libraries, which takes a few minutes")
        install_libraries(python, wheels, feedback)
        steps.setCurrentStep(2)
        self_check(python, steps)
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    for earlier in set(home.glob("env-*")) - {folder}:
        shutil.rmtree(earlier, ignore_errors=True)
    return python


def prepare_environment(folder: Path, base: Python, platform: str, environment: Mapping[str, str]) -> str:
    """The interpreter of a new environment. One made from QGIS's Python is told where the rest of that Python is."""
    if platform == "win32":
        root = environment.get("OSGEO4W_ROOT")
        if root and Path(base.path).resolve().is_relative_to(Path(root).resolve()):
            line = f"import os; os.add_dll_directory({str(Path(root, 'bin'))!a})\n"  # for SSL and SQLite
            (folder / "Lib" / "site-packages" / "osgeo4w.pth").write_text(line, encoding="ascii")
        return str(folder / "Scripts" / "python.exe")
    python = folder / "bin" / "python"
    if not base.home:
        return str(python)
    script = python.with_name("python-at-home")
    command = f'PYTHONHOME={shlex.quote(base.home)} exec {shlex.quote(str(python))} "$@"'
    script.write_text(f"#!/bin/sh\n{command}\n", encoding="utf-8")
    script.chmod(0o700)
    return str(script)


def self_check(python: str, feedback: QgsProcessingFeedback) -> str:
    """Check that `python` can run this version of the engine, and return it. Raises PluginError."""
    feedback.pushInfo(run_engine(["self-check"], feedback, python)["summary"][0])
    return python


def _make(python: str, arguments: list[str], feedback: QgsProcessingFeedback) -> None:
    lines: list[str] = []
    if run_process(python, arguments, lines.append, feedback.isCanceled):
        raise PluginError(f"The environment could not be made. {' '.join(lines[-3:])}")
