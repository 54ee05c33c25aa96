"""Installing pinned wheels: those of the main job at set-up, and those of an extra when a job first needs them."""

from __future__ import annotations

import re
from pathlib import Path

from qgis.core import QgsProcessingFeedback

from ..errors import PluginError
from .process import run_process

PINS = Path(__file__).parent / "source"
# Marks an environment as the plugin's own, and holds the folder of wheels that it was built from, if any.
_WHEELS_FILE = "cbr_corridor_wheels.txt"
_NO_CONNECTION = re.compile(r"Retrying|Connection|Proxy|SSL|timed out|HTTP error")


def install_libraries(python: str, wheels: str, feedback: QgsProcessingFeedback) -> None:
    """Fill a new environment. With a folder of `wheels`, nothing is downloaded, now or for an extra."""
    _wheels_file(python).write_text(wheels, encoding="utf-8")
    _pip_install(python, "requirements.txt", feedback)


def install_extra(python: str, extra: str, feedback: QgsProcessingFeedback) -> bool:
    """Add an extra's libraries. False if the environment is someone else's, and so is left alone."""
    if not _wheels_file(python).is_file():
        return False
    feedback.setProgressText(f"Installing the libraries for {extra}, which is done only once")
    _pip_install(python, f"requirements-{extra}.txt", feedback)
    return True


def _wheels_file(python: str) -> Path:
    return Path(python).parent.parent / _WHEELS_FILE


def _pip_install(python: str, requirements: str, feedback: QgsProcessingFeedback) -> None:
    """Wheels only, so that nothing needs a compiler. Python compiles the few modules that it uses when it does."""
    wheels = _wheels_file(python).read_text(encoding="utf-8")
    arguments = [
        *("-m", "pip", "install", "--only-binary=:all:", "--no-compile", "--no-input", "--disable-pip-version-check"),
        *(("--no-index", "--find-links", wheels) if wheels else ()),
        *("-r", str(PINS / requirements), "-c", str(PINS / "constraints.txt")),
    ]
    lines = [""]

    def read(line: str) -> None:
        lines.append(line)
        feedback.pushConsoleInfo(line)

    if not run_process(python, arguments, read, feedback.isCanceled):
        return
    if wheels:
        remedy = f"Check the folder of wheels. It must hold those of {requirements}, for this system and Python."
    elif _NO_CONNECTION.search("\n".join(lines)):
        remedy = "They could not be downloaded. Behind a firewall, set up the engine from a folder of wheels."
    else:
        remedy = "One may have no wheel for this system, or the disk may be full."
    cause = next((line for line in lines if line.startswith("ERROR")), lines[-1])
    raise PluginError(f"The libraries could not be installed. {remedy} {cause}")
