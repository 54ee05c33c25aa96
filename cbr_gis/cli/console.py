"""Messages on standard error: as text for a person, or as JSON lines for a program."""

import json
import logging
import sys
from argparse import Namespace
from collections.abc import Callable
from typing import Any

from cbr_gis.errors import CbrGisError


class Console(logging.Handler):
    """Shows the log, and then one result or one error."""

    def __init__(self, as_json: bool, quiet: bool) -> None:
        super().__init__(logging.WARNING if quiet else logging.INFO)
        self.as_json = as_json

    def emit(self, record: logging.LogRecord) -> None:
        """Show progress or a message."""
        text, fraction = record.getMessage(), getattr(record, "fraction", None)
        if fraction is not None:
            self._show(f"[{fraction:4.0%}] {text}", event="progress", fraction=fraction, text=text)
        elif record.levelno >= logging.WARNING:
            self._show(f"Warning: {text}", event="message", level="warning", text=text)
        else:
            self._show(f"       {text}", event="message", level="info", text=text)

    def report(self, command: Callable[[Namespace], dict[str, Any]], args: Namespace) -> int:
        """Run a command, show its result or its refusal, and give the exit status."""
        try:
            self._result(**command(args))
        except CbrGisError as error:
            self.error(str(error), **getattr(error, "details", {}))
            return 2
        return 0

    def _result(self, summary: list[str], outputs: dict[str, Any], **details: Any) -> None:
        paths = {name: str(path) for name, path in outputs.items()}
        lines = ["", *summary, *(f"Wrote {path}" for path in paths.values())]
        self._show(*lines, event="result", summary=summary, outputs=paths, **details)

    def error(self, text: str, **details: Any) -> None:
        """Close a command that failed."""
        self._show(f"Error: {text}", event="error", text=text, **details)

    def _show(self, *lines: str, **event: Any) -> None:
        # Text from users' files must not reach a terminal as control codes.
        plain = "\n".join(
            "".join(char if char.isprintable() or char == "\n" else " " for char in line) for line in lines
        )
        print(json.dumps(event, default=str) if self.as_json else plain, file=sys.stderr, flush=True)
