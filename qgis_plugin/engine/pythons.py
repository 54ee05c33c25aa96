"""Finding a Python on this machine for which every pinned library has a wheel."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path, PureWindowsPath

from qgis.core import QgsProcessingFeedback

from ..errors import PluginError
from .process import run_process

MINOR_VERSIONS = (13, 12, 11, 14)
"""The releases of Python 3 that have a wheel for every pin, in order of choice."""
OLDEST_MACOS = {"arm64": 14, "x86_64": 15}
_ADVICE = {
    "win32": "Install the 64-bit (x64) one from python.org",
    "darwin": "Install one from python.org",
    "linux": "Install one (on Debian or Ubuntu, with its python3-venv package)",
}
_PROBE = """import importlib.util, json, os, platform, sys, sysconfig
print(json.dumps(dict(
    version=sys.version_info[:2], build=sysconfig.get_platform(), wide=sys.maxsize > 2**32, machine=platform.machine(),
    macos=platform.mac_ver()[0], pip=bool(importlib.util.find_spec("ensurepip")), home=os.environ.get("PYTHONHOME", "")
)))"""


@dataclass(frozen=True)
class Python:
    """What an interpreter says of itself."""

    path: str
    version: list[int]
    build: str
    wide: bool
    machine: str
    macos: str
    pip: bool
    home: str
    """The PYTHONHOME that it needs. On macOS, QGIS's `python` is a script that sets one."""

    @property
    def fault(self) -> str:
        """Why the pinned wheels cannot be installed in it, or nothing."""
        if self.version[0] != 3 or self.version[1] not in MINOR_VERSIONS:
            return "is Python {}.{}".format(*self.version)
        if not self.wide:
            return "is 32-bit"
        if self.build == "win-arm64":
            return "is for ARM64, which has no wheels, though an x64 Python runs on such a computer"
        return "" if self.pip else "cannot make an environment"


def find_python(feedback: QgsProcessingFeedback) -> Python:
    """The first candidate that runs and suits the pins."""
    faults = []
    for path in dict.fromkeys(candidates(sys.platform, os.environ, sys.prefix, sys.executable)):
        if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises for a folder that may not be read)
            continue
        python = _probe(str(path), feedback)
        fault = python.fault if python else "does not start"
        if python and not fault:
            _check_macos(python)
            return python
        faults.append(f" {path} {fault}.")
        feedback.pushConsoleInfo(faults[-1].strip())
    raise PluginError(
        f"The engine needs 64-bit Python 3.{min(MINOR_VERSIONS)} to 3.{max(MINOR_VERSIONS)}.{''.join(faults[:3])} "
        f"{_ADVICE.get(sys.platform, _ADVICE['linux'])} and try again. QGIS keeps its own Python."
    )


def candidates(platform: str, environment: Mapping[str, str], prefix: str, executable: str) -> Iterator[Path]:
    """Where a Python may be, best first. On Windows and macOS, `executable` is QGIS itself.

    There an independent Python comes before QGIS's own, which goes away when QGIS is upgraded.
    """
    folders = [each for each in environment.get("PATH", "").split(";" if platform == "win32" else ":") if each]
    if platform == "win32":
        for minor in MINOR_VERSIONS:
            for variable, folder in (
                ("LOCALAPPDATA", f"Python/pythoncore-3.{minor}-64"),
                ("LOCALAPPDATA", f"Programs/Python/Python3{minor}"),
                ("PROGRAMFILES", f"Python3{minor}"),
            ):
                if variable in environment:
                    yield Path(environment[variable], folder, "python.exe")
        yield from _registered()
        # What is in WindowsApps may only open the Store, and OSGeo4W's bin has a python.exe that lacks its library.
        qgis = environment.get("OSGEO4W_ROOT") or prefix
        for path in map(PureWindowsPath, folders):
            if path.name != "WindowsApps" and not path.is_relative_to(qgis):
                yield Path(path.as_posix(), "python.exe")
        yield Path(prefix, "python.exe")
        return
    own = [Path(prefix, "bin", "python3"), Path(executable).with_name("python")]
    # A program started from the macOS Finder does not have the last two on its PATH.
    folders += ["/usr/local/bin", "/opt/homebrew/bin"]
    others = [Path(folder, f"python3.{minor}") for minor in MINOR_VERSIONS for folder in folders]
    yield from [*others, *own] if platform == "darwin" else [*own, *others]


def _registered() -> list[Path]:
    """The interpreters that installers have entered in the Windows registry, as PEP 514 sets out."""
    found: list[Path] = []
    if sys.platform == "win32":
        import winreg

        def below(root: int, key: str) -> Iterator[str]:
            with suppress(OSError), winreg.OpenKey(root, key) as opened:
                yield from (rf"{key}\{winreg.EnumKey(opened, position)}" for position in count())

        for root in (winreg.HKEY_CURRENT_USER, winreg.HKEY_LOCAL_MACHINE):
            for tag in [tag for company in below(root, r"Software\Python") for tag in below(root, company)]:
                with suppress(OSError), winreg.OpenKey(root, rf"{tag}\InstallPath") as opened:
                    found.append(Path(winreg.QueryValueEx(opened, "ExecutablePath")[0]))
    return found


def _probe(path: str, feedback: QgsProcessingFeedback) -> Python | None:
    lines = [""]
    try:
        run_process(path, ["-c", _PROBE], lines.append, feedback.isCanceled)
        return Python(path, **json.loads(lines[-1]))
    except (PluginError, ValueError, TypeError):
        return None


def _check_macos(python: Python) -> None:
    """A Python built for old releases reports every new one as 10.16."""
    needed = OLDEST_MACOS.get(python.machine, 0)
    if python.macos not in ("", "10.16") and int(python.macos.partition(".")[0]) < needed:
        raise PluginError(
            f"The engine's libraries need macOS {needed} or later on this kind of Mac, which has {python.macos}. "
            "Upgrade macOS, or give a Python that has the libraries, under Other ways."
        )
