"""Running another Python without QGIS's environment, in a way that can be cancelled at any moment."""

from __future__ import annotations

import contextlib
import os
import queue
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import PureWindowsPath
from typing import Any

from ..errors import Cancelled, PluginError

# Each of these points a library at QGIS's own copy of something, which breaks the engine's.
_INHERITED = ("PYTHON", "PROJ_", "GDAL_", "QGIS_", "QT_", "LD_LIBRARY_PATH", "DYLD_")
_CREATE_NO_WINDOW = 0x08000000
_POLL_SECONDS = 0.05
_GRACE_SECONDS = 1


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


class Child:
    """`python` running in isolation. One thread at a time talks to it, and any may stop it."""

    def __init__(self, python: str, arguments: Sequence[str], listens: bool = False) -> None:
        try:
            # No shell, and the program is the interpreter that the user chose.
            self._process = subprocess.Popen(
                # Not -I, which would also ignore the PYTHONHOME that QGIS's own `python` sets on macOS.
                [python, "-s", "-X", "utf8", "-u", *arguments],
                stdin=subprocess.PIPE if listens else subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
                errors="replace",
                env=clean_environment(os.environ, sys.platform),
                start_new_session=True,
                creationflags=_CREATE_NO_WINDOW if sys.platform == "win32" else 0,
            )
        except OSError as error:
            raise PluginError(f"{python} could not be started: {error.strerror}.") from error
        self._stopped = False
        # A thread does the blocking reads, so that a child that prints nothing can still be cancelled.
        self._lines: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        threading.Thread(target=_relay, args=(self._process.stdout, self._lines), daemon=True).start()

    @property
    def exit_code(self) -> int | None:
        """None while it runs."""
        return self._process.poll()

    def send(self, line: str) -> None:
        """Write to its standard input. If it has died, `lines` will show that."""
        with contextlib.suppress(OSError, ValueError):
            print(line, file=self._process.stdin, flush=True)

    def lines(self, cancelled: Callable[[], bool]) -> Iterator[str]:
        """What it prints, until it ends. Raises Cancelled."""
        while not cancelled():
            try:
                line = self._lines.get(timeout=_POLL_SECONDS)
            except queue.Empty:
                if self.exit_code is not None:
                    self.stop()  # Workers that outlive a crashed engine would hold the pipe open.
                continue
            if line is None:
                self._process.wait()
                return
            if line.strip():
                yield line.rstrip()
        raise Cancelled

    def stop(self) -> None:
        """End it, and the workers that it started."""
        process, stopped, self._stopped = self._process, self._stopped, True
        if stopped:
            return  # Its number may be another process's by now.
        if sys.platform == "win32":
            if process.poll() is None:
                taskkill = PureWindowsPath(os.environ["SYSTEMROOT"], "System32", "taskkill.exe")
                command = [str(taskkill), "/T", "/F", "/PID", str(process.pid)]
                subprocess.run(command, creationflags=_CREATE_NO_WINDOW)
        else:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGINT)  # As Ctrl+C, on which the engine clears up after itself.
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.wait(_GRACE_SECONDS)
                os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        if process.stdin:
            with contextlib.suppress(OSError):
                process.stdin.close()


def run_process(
    python: str, arguments: Sequence[str], read: Callable[[str], None], cancelled: Callable[[], bool]
) -> int | None:
    """Run `python` to its end, pass each line that it prints to `read`, and give its exit code."""
    child = Child(python, arguments)
    try:
        for line in child.lines(cancelled):
            read(line)
        return child.exit_code
    finally:
        child.stop()


def _relay(stream: Any, lines: queue.SimpleQueue[str | None]) -> None:
    with stream:
        for line in stream:
            lines.put(line)
    lines.put(None)
