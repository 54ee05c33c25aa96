"""The one gateway to the engine, which runs as a child process in a Python of its own."""

from __future__ import annotations

import json
from collections import deque
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from qgis.core import QgsProcessingFeedback, QgsSettings

from ..description import FOLDER, INSTALLED_BY, NAME, VERSION, name_the_fields
from .libraries import install_extra
from .process import EngineError, run_process

NOT_SET_UP = f"The engine is not set up. In QGIS, choose Plugins > {NAME} > Set up the engine."

# A new release has new pins, and a new `qgis install` names its own engine: neither inherits an earlier choice.
_SETTING = f"cbr_corridor/python/{VERSION}/{INSTALLED_BY.encode().hex()}".rstrip("/")


def engine_python() -> str | None:
    """The engine's interpreter, or None if there is none or it has gone."""
    python = QgsSettings().value(_SETTING, "", type=str) or INSTALLED_BY
    return python if python and Path(python).is_file() else None


def remember_python(python: str) -> None:
    """Use this interpreter for every later run."""
    QgsSettings().setValue(_SETTING, python)


def run_engine(arguments: Sequence[str], feedback: QgsProcessingFeedback, python: str | None = None) -> dict[str, Any]:
    """Run one command, relay its progress and messages, and give its result. Raises EngineError or Cancelled.

    If the command needs an extra that the plugin's own environment lacks, that is installed first.
    """
    python = python or engine_python()
    if python is None:
        raise EngineError(NOT_SET_UP)
    try:
        return _run(python, arguments, feedback)
    except EngineError as error:
        if "extra" not in error.details or not install_extra(python, error.details["extra"], feedback):
            raise
    return _run(python, arguments, feedback)


def _run(python: str, arguments: Sequence[str], feedback: QgsProcessingFeedback) -> dict[str, Any]:
    last: dict[str, dict[str, Any]] = {}
    other_lines: deque[str] = deque(maxlen=1)

    def read(line: str) -> None:
        event = _event(line)
        if event is None:
            other_lines.append(line)
            feedback.pushConsoleInfo(line)
        elif event["event"] == "progress":
            feedback.setProgress(100 * event["fraction"])
            feedback.setProgressText(event["text"])
        elif event["event"] == "message":
            (feedback.pushWarning if event["level"] == "warning" else feedback.pushInfo)(event["text"])
        else:
            last[event["event"]] = event

    launcher = [str(FOLDER / "engine" / "launcher.py"), VERSION]
    # Once the result is written it is too late to cancel, and saying otherwise would hide that files have changed.
    code = run_process(
        python,
        [*launcher, arguments[0], "--json", *arguments[1:]],
        read,
        lambda: feedback.isCanceled() and "result" not in last,
    )
    if "error" in last:
        raise EngineError(name_the_fields(last["error"]["text"]), last["error"])
    if code or "result" not in last:
        raise EngineError(f"The engine stopped unexpectedly (exit code {code}). {''.join(other_lines)}".strip())
    return last["result"]


def _event(line: str) -> dict[str, Any] | None:
    try:
        event = json.loads(line)
    except ValueError:
        return None
    return event if isinstance(event, dict) and "event" in event else None
