"""Subgrade CBR along a road, with honest uncertainty, from test pits and an alignment."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Loaded on first use, so that `--help` and `check` do not pay for libraries that they never call.
_PUBLIC = {
    "CbrGisError": "errors",
    "CorridorMap": "result",
    "InputError": "errors",
    "OutputError": "errors",
    "Settings": "settings",
    "SoilModel": "soil.model",
    "check_samples": "locate.intake",
    "load_model": "soil.storage",
    "map_corridor": "pipeline",
    "predict_cbr": "soil.training",
    "read_alignment": "locate.road",
    "run_study": "study",
    "save_model": "soil.storage",
    "train_model": "soil.training",
}
__all__ = list(_PUBLIC)


def __getattr__(name: str) -> Any:
    if name not in _PUBLIC:
        raise AttributeError(f"module 'cbr_gis' has no attribute {name!r}")
    return getattr(import_module(f"cbr_gis.{_PUBLIC[name]}"), name)
