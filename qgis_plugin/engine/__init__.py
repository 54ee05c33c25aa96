"""The one gateway to the engine, which runs as a child process in a Python of its own."""

from __future__ import annotations

import json
import threading
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from qgis.core import QgsProcessingFeedback, QgsSettings

from ..description import FOLDER, INSTALLED_BY, NAME, VERSION, name_the_fields
from ..errors import Cancelled, PluginError
from .libraries import install_extra
from .process import Child

Result = dict[str, Any]
NOT_SET_UP = f"The engine is not set up. In QGIS, choose Plugins > {NAME} > Set up the engine."

_LAUNCHER = str(FOLDER / "engine" / "launcher.py")
# A new release has new pins, and a new `qgis install` names its own engine: neither inherits an earlier choice.
_SETTING = f"cbr_corridor/python/{VERSION}/{INSTALLED_BY.encode().hex()}".rstrip("/")


def engine_python() -> str | None:
    """The engine's interpreter, or None if there is none or it has gone."""
    python = QgsSettings().value(_SETTING, "", type=str) or INSTALLED_BY
    return python if python and Path(python).is_file() else None


def remember_python(python: str) -> None:
    """Use this interpreter for every later run."""
    QgsSettings().setValue(_SETTING, python)


def run_engine(arguments: Sequence[str], feedback: QgsProcessingFeedback, python: str | None = None) -> Result:
    """Run one command, relay its progress and messages, and give its result. Raises PluginError or Cancelled."""

    def run(python: str) -> Result:
        child = Child(python, [_LAUNCHER, VERSION, arguments[0], "--json", *arguments[1:]])
        try:
            return _result(child, feedback, once=True)
        finally:
            child.stop()

    return _with_extras(run, python, feedback)


class KeptEngine:
    """An engine that stays alive with its fitted job, from the first request until `close`, a cancel or a crash."""

    def __init__(self) -> None:
        self._child: Child | None = None
        self._python = ""
        self._turn = threading.Lock()

    def run(self, arguments: Sequence[str], feedback: QgsProcessingFeedback, trial: bool = False) -> Result:
        """As `run_engine`, for `map` and `compare`. A `trial` writes nothing. Threads take turns."""
        while not self._turn.acquire(timeout=0.05):
            if feedback.isCanceled():
                raise Cancelled
        try:
            request = json.dumps({"arguments": list(arguments), "trial": trial})
            return _with_extras(partial(self._ask, request, feedback), None, feedback)
        finally:
            self._turn.release()

    def close(self) -> None:
        """End the process, which frees the job's memory."""
        child, self._child = self._child, None
        if child:
            child.stop()

    def _ask(self, request: str, feedback: QgsProcessingFeedback, python: str) -> Result:
        child = self._child
        if child is None or child.exit_code is not None or python != self._python:
            self.close()
            child = self._child = Child(python, [_LAUNCHER, VERSION, "serve"], listens=True)
            self._python = python
        child.send(request)
        try:
            return _result(child, feedback, once=False)
        except BaseException as error:
            # After a plain refusal it is ready for more. A library that is installed next needs a fresh start.
            if not isinstance(error, PluginError) or "extra" in error.details:
                self.close()
            raise


def _with_extras(run: Callable[[str], Result], python: str | None, feedback: QgsProcessingFeedback) -> Result:
    """If the command needs an extra that the plugin's own environment lacks, that is installed first."""
    python = python or engine_python()
    if python is None:
        raise PluginError(NOT_SET_UP)
    try:
        return run(python)
    except PluginError as error:
        if "extra" not in error.details or not install_extra(python, error.details["extra"], feedback):
            raise
    return run(python)


def _result(child: Child, feedback: QgsProcessingFeedback, once: bool) -> Result:
    """Relay the child's events until its result or error. If it runs only `once`, wait for it to exit too."""
    last: Result = {}
    other_line = ""
    # Once the result is written it is too late to cancel, and saying otherwise would hide that files have changed.
    for line in child.lines(lambda: feedback.isCanceled() and not last):
        event = _event(line)
        if event is None:
            other_line = line
            feedback.pushConsoleInfo(line)
        elif event["event"] == "progress":
            feedback.setProgress(100 * event["fraction"])
            feedback.setProgressText(event["text"])
        elif event["event"] == "message":
            (feedback.pushWarning if event["level"] == "warning" else feedback.pushInfo)(event["text"])
        else:
            last.update(event)
            if not once:
                break
    if last.get("event") == "error":
        raise PluginError(name_the_fields(last["text"]), last)
    if child.exit_code or not last:
        raise PluginError(f"The engine stopped unexpectedly (exit code {child.exit_code}). {other_line}".strip())
    return last


def _event(line: str) -> dict[str, Any] | None:
    try:
        event = json.loads(line)
    except ValueError:
        return None
    return event if isinstance(event, dict) and "event" in event else None
