"""The one family of errors. Each message names the cause and the remedy, and is fit to show to the user."""

from importlib import import_module
from types import ModuleType


class CbrGisError(Exception):
    """A fault that the user can mend."""


class InputError(CbrGisError, ValueError):
    """An input file or a setting cannot be used."""


class OutputError(CbrGisError):
    """A result could not be written. Earlier outputs are whole."""


class MissingExtraError(CbrGisError):
    """An optional library is not installed. `details` names the extra that brings it."""

    def __init__(self, module: str, extra: str) -> None:
        super().__init__(
            f"This needs {module}, which is not installed. "
            f'In the cbr-gis source folder, run: python -m pip install ".[{extra}]"'
        )
        self.details = {"extra": extra}


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional library, or say which extra brings it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise MissingExtraError(module, extra) from error
