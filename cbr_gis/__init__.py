"""Subgrade CBR along a road, with honest uncertainty, from test pits and an alignment.

`map_corridor` does the whole job, and `check_samples` shows how the inputs were understood.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.3.0"

# Loaded on first use, so that `--help` and `check` do not pay for libraries that they never call.
_HOMES = {
    "CbrGisError": "errors",
    "Comparison": "compare",
    "CorridorMap": "pipeline",
    "InputError": "errors",
    "OutputError": "errors",
    "Settings": "settings",
    "SoilModel": "soil.model",
    "check_samples": "locate.intake",
    "compare_maps": "compare",
    "load_model": "soil.model",
    "map_corridor": "pipeline",
    "predict_cbr": "soil.training",
    "read_alignment": "locate.road",
    "run_study": "study",
    "save_model": "soil.model",
    "train_model": "soil.training",
}

if TYPE_CHECKING:
    from cbr_gis.compare import Comparison as Comparison
    from cbr_gis.compare import compare_maps as compare_maps
    from cbr_gis.errors import CbrGisError as CbrGisError
    from cbr_gis.errors import InputError as InputError
    from cbr_gis.errors import OutputError as OutputError
    from cbr_gis.locate.intake import check_samples as check_samples
    from cbr_gis.locate.road import read_alignment as read_alignment
    from cbr_gis.pipeline import CorridorMap as CorridorMap
    from cbr_gis.pipeline import map_corridor as map_corridor
    from cbr_gis.settings import Settings as Settings
    from cbr_gis.soil.model import SoilModel as SoilModel
    from cbr_gis.soil.model import load_model as load_model
    from cbr_gis.soil.model import save_model as save_model
    from cbr_gis.soil.training import predict_cbr as predict_cbr
    from cbr_gis.soil.training import train_model as train_model
    from cbr_gis.study import run_study as run_study
else:
    __all__ = list(_HOMES)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'cbr_gis' has no attribute {name!r}")
        return getattr(import_module(f"cbr_gis.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return [*_HOMES, "__version__"]
