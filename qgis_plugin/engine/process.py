"""Running another Python without QGIS's environment, in a way that can be cancelled at any moment."""

from __future__ import annotations

import contextlib
import os
import queue
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import PureWindowsPath
from typing import Any

# Each of these points a library at QGIS's own copy of something, which breaks the engine's.
_INHERITED = ("PYTHON", "PROJ_", "GDAL_", "QGIS_", "QT_", "LD_LIBRARY_PATH", "DYLD_")
_CREATE_NO_WINDOW = 0x08000000
_POLL_SECONDS = 0.05
_GRACE_SECONDS = 1


class EngineError(Exception):
    """A run failed. The message is fit to show; `details` holds whatever else the engine sent with it."""

    def __init__(self, message: str, details: dict[str, Any] | None = None) -> None:
        super().__init__(message)
        self.details = details or {}


class Cancelled(Exception):
    """The user stopped the run."""


def clean_environment(inherited: Mapping[str, str], platform: str) -> dict[str, str]:
    """The environment with QGIS taken out of it."""
    environment = {name: value for name, value in inherited.items() if not name.upper().startswith(_INHERITED)}
    environment.update(PROJ_NETWORK="OFF", PYTHONSAFEPATH="1")
    if platform == "win32" and environment.get("OSGEO4W_ROOT"):
        root = PureWindowsPath(environment["OSGEO4W_ROOT"])
        folders = environment.get("PATH", "").split(";")
        others = [each for each in folders if not PureWindowsPath(each).is_relative_to(root)]
        # OSGeo4W's Python cannot start without the C runtime in bin. As the last folder, it hides nothing.
        environment["PATH"] = ";".join([*others, str(root / "bin")])
    return environment


def run_process(
    python: str, arguments: Sequence[str], read: Callable[[str], None], cancelled: Callable[[], bool]
) -> int:
    """Run `python` in isolation, pass each line that it prints to `read`, and give its exit code."""
    try:
        child = subprocess.Popen(
            # Not -I, which would also ignore the PYTHONHOME that QGIS's own `python` sets on macOS.
            [python, "-s", "-X", "utf8", "-u", *arguments],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            env=clean_environment(os.environ, sys.platform),
            start_new_session=True,
            creationflags=_CREATE_NO_WINDOW if sys.platform == "win32" else 0,
        )
    except OSError as error:
        raise EngineError(f"{python} could not be started: {error.strerror}.") from error

    # A thread does the blocking reads, so that a child that prints nothing can still be cancelled.
    lines: queue.SimpleQueue[str | None] = queue.SimpleQueue()
    threading.Thread(target=_relay, args=(child.stdout, lines), daemon=True).start()
    try:
        while not cancelled():
            try:
                line = lines.get(timeout=_POLL_SECONDS)
            except queue.Empty:
                if child.poll() is not None:
                    _stop(child)  # Workers that outlive a crashed engine would hold the pipe open.
                continue
            if line is None:
                return child.wait()
            if line.strip():
                read(line.rstrip())
        raise Cancelled
    finally:
        _stop(child)


def _relay(stream: Any, lines: queue.SimpleQueue[str | None]) -> None:
    with stream:
        for line in stream:
            lines.put(line)
    lines.put(None)


def _stop(child: subprocess.Popen[str]) -> None:
    """End the child and the workers that it started."""
    if sys.platform == "win32":
        if child.poll() is None:
            taskkill = PureWindowsPath(os.environ["SYSTEMROOT"], "System32", "taskkill.exe")
            subprocess.run([str(taskkill), "/T", "/F", "/PID", str(child.pid)], creationflags=_CREATE_NO_WINDOW)
    else:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGINT)  # As Ctrl+C, on which the engine clears up after itself.
            with contextlib.suppress(subprocess.TimeoutExpired):
                child.wait(_GRACE_SECONDS)
            os.killpg(child.pid, signal.SIGKILL)
    child.wait()
