"""The two ways in which the plugin's work can stop."""

from __future__ import annotations

from typing import Any


class PluginError(Exception):
    """The message is fit to show. `details` holds whatever else the engine sent with it."""

    def __init__(self, message: str, details: dict[str, Any] | None = None) -> None:
        super().__init__(message)
        self.details = details or {}


class Cancelled(Exception):
    """The user stopped the run."""
