"""The .cbrmodel file: a NumPy archive of numeric arrays, with a JSON description. Nothing in it is pickled."""

import json
import os
import zipfile
import zlib
from collections.abc import Iterable
from dataclasses import is_dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cbr_gis import __version__
from cbr_gis.errors import InputError
from cbr_gis.io.publish import publishing
from cbr_gis.settings import CBR_KINDS, METHODS
from cbr_gis.soil.committee import Committee
from cbr_gis.soil.experience import UsualTrend
from cbr_gis.soil.imputation import Imputer
from cbr_gis.soil.model import SoilModel
from cbr_gis.soil.novelty import KnownSoils
from cbr_gis.soil.spread import Spread
from cbr_gis.stats.calibration import ErrorShape

FORMAT_VERSION = 1
MAX_BYTES = 500_000_000
MAX_BASES = 20
_PARTS = {part.__name__: part for part in (Committee, ErrorShape, Imputer, KnownSoils, Spread, UsualTrend)}
_FITTED = ("kind_", "tests_", "imputer_", "used_", "shape_", "committee_")
_LEARNED = ("fingerprints_", "known_", "trend_", "held_out_", "slopes_", "usual_missing_")


def save_model(model: SoilModel, path: str | os.PathLike[str], inputs: Iterable[Path] = ()) -> None:
    """Write a fitted model, replacing the file only once the new one is whole, and never one of `inputs`."""
    path = Path(path)
    arrays: dict[str, Any] = {}

    def plain(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if isinstance(value, np.ndarray):
            arrays[key := f"a{len(arrays)}"] = value
            return {"$array": key}
        if is_dataclass(value):
            return {"$part": type(value).__name__, **vars(value)}
        raise TypeError(f"{type(value).__name__} cannot be stored in a .cbrmodel")

    chain = [model]
    while chain[0].base is not None:
        chain.insert(0, chain[0].base)
    if len(chain) > MAX_BASES:
        raise InputError(
            f"This model is corrected more than {MAX_BASES} times over. Train one on all the tests instead."
        )
    layers = [
        {
            "settings": each.get_params(deep=False) | {"base": None},
            "fitted": {name: getattr(each, name) for name in _FITTED + _LEARNED * bool(each.committee_)},
        }
        for each in chain
    ]
    header = json.dumps({"format_version": FORMAT_VERSION, "version": __version__, "models": layers}, default=plain)
    with publishing(path.parent, inputs) as staging, (staging / path.name).open("wb") as file:
        np.savez_compressed(file, header=np.frombuffer(header.encode(), np.uint8), **arrays)


def load_model(path: str | os.PathLike[str]) -> SoilModel:
    """Read a model that `save_model` wrote."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise InputError(f"{path} unpacks to more than {MAX_BYTES // 10**6} MB, which no soil model does.")
        with np.load(path, allow_pickle=False) as arrays:
            return _read(arrays, path)
    except InputError:
        raise
    except OSError as error:
        raise InputError(
            f"{path} cannot be read: {error.strerror or error}. Check the path given to --model."
        ) from error
    except (zipfile.BadZipFile, zlib.error, ValueError, LookupError, TypeError, AttributeError, RuntimeError, EOFError,
            MemoryError, ImportError) as error:  # fmt: skip
        raise InputError(f"{path} is not a soil model, or is damaged. Make it again with `cbr-gis train`.") from error


def _read(arrays: Any, path: str | os.PathLike[str]) -> SoilModel:
    def revive(entry: dict[str, Any]) -> Any:
        if "$array" in entry:
            return arrays[entry["$array"]]
        return _PARTS[entry.pop("$part")](**entry) if "$part" in entry else entry

    text = arrays["header"].tobytes()
    if (found := json.loads(text)["format_version"]) > FORMAT_VERSION:
        raise InputError(f"{path} has format version {found}, which is newer than this cbr-gis. Upgrade cbr-gis.")
    layers = json.loads(text, object_hook=revive)["models"]
    if not 0 < len(layers) <= MAX_BASES:
        raise ValueError("wrong number of models")
    chain: list[SoilModel] = []
    for layer in layers:
        model = SoilModel(**layer["settings"] | {"base": chain[-1] if chain else None})
        for name in _FITTED + _LEARNED * bool(layer["fitted"]["committee_"]):
            setattr(model, name, layer["fitted"][name])
        if model.kind_ not in CBR_KINDS or (model.committee_ and not set(model.committee_.members) <= set(METHODS)):
            raise ValueError("unknown kind or method")
        chain.append(model)
    # Arrays that do not fit together should fail here, not in the middle of a job.
    if not np.isfinite(chain[-1].predict(pd.DataFrame({"fines": [50.0]}))).all():
        raise ValueError("no prediction")
    return chain[-1]
