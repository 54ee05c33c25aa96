"""The .cbrmodel file: a NumPy archive of numeric arrays, with a JSON header. Nothing in it is pickled.

The keys below are the format, which docs/soil-model.md describes. They are written out one by one, so that renaming
anything in the code cannot change it.
"""

import io
import json
import os
import zipfile
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cbr_gis import __version__
from cbr_gis.errors import InputError
from cbr_gis.io.publish import publishing
from cbr_gis.samples.kinds import CbrKind
from cbr_gis.settings import METHODS
from cbr_gis.soil.format_1 import Format1Model
from cbr_gis.soil.gaussian_process import Kernel, Posterior
from cbr_gis.soil.imputation import Imputer
from cbr_gis.soil.kinds import Effort
from cbr_gis.soil.nchrp import Nchrp
from cbr_gis.soil.noise import Noise
from cbr_gis.soil.novelty import KnownSoils
from cbr_gis.soil.predictor import FittedModel
from cbr_gis.soil.values import Predictor, lineage

FORMAT_VERSION = 2
MAX_BYTES = 500_000_000
MAX_BASES = 20

# For each section of a model: the attribute and class that hold it, and the field that each of its keys is read into.
_SECTIONS: dict[str, tuple[str, type, dict[str, str]]] = {
    "inputs": ("imputer", Imputer, {"names": "names", "mean": "centre", "unit": "scale", "covariance": "covariance"}),
    "training_soils": ("known", KnownSoils, {"points": "soils", "min": "low", "max": "high", "reach": "reach"}),
    "kernel": (
        "kernel",
        Kernel,
        {"level_sd": "level", "linear_sd": "linear", "matern_sd": "curved", "length": "length"}
        | {"relevance": "relevance", "centres": "centres", "whitening": "whitening"},
    ),
    "weights": ("posterior", Posterior, {"mean": "mean", "covariance_root": "root"}),
    "noise": (
        "noise",
        Noise,
        {"least_sd": "least", "sd": "sd", "slopes": "slopes", "centre": "centre", "min": "low", "max": "high"}
        | {"missing_factor": "missing_factor"},
    ),
}
_KEYS = {
    "method": "method",
    "kind": "kind",
    "effort": "effort",
    "tests": "tests",
    "usual_sd": "sd",
    "novel_sd": "novel_sd",
    "prior_intercept": "intercept",
    "prior_slopes": "prior_slopes",
    "learners": "learners",
    "overall_slopes": "slopes",
    "degrees_of_freedom": "degrees_of_freedom",
    "skew": "skew",
    "peat_mean": "peat_mean",
    "peat_sd": "peat_sd",
}


def write_model(model: Predictor, path: str | os.PathLike[str], inputs: Iterable[Path] = ()) -> None:
    """Write a model and its bases, replacing the file only once the new one is whole, and never one of `inputs`."""
    path = Path(path)
    arrays: dict[str, Any] = {}

    def stored(array: np.ndarray) -> dict[str, str]:
        arrays[key := f"a{len(arrays)}"] = array
        return {"$array": key}

    if len(lineage(model)) > MAX_BASES:
        raise InputError(
            f"This model is corrected more than {MAX_BASES} times over. Train one on all the tests instead."
        )
    header = {"format_version": FORMAT_VERSION, "version": __version__, "models": _entries(model)}
    text = json.dumps(header, default=stored)
    with publishing(path.parent, inputs) as staging, (staging / path.name).open("wb") as file:
        np.savez_compressed(file, header=np.frombuffer(text.encode(), np.uint8), **arrays)


def _entries(model: Predictor) -> list[dict[str, Any]]:
    """An entry for the model, after those of its bases."""
    if isinstance(model, Format1Model):
        file = np.frombuffer(model.file, np.uint8)
        return [{"type": "format_1", "file": file, "models": len(lineage(model))}]
    if not isinstance(model, FittedModel):
        return [{"type": "nchrp"}]
    entry = {"type": "fitted"} | {key: getattr(model, name) for key, name in _KEYS.items()}
    for section, (part, _, keys) in _SECTIONS.items():
        entry[section] = {key: getattr(getattr(model, part), name) for key, name in keys.items()}
    return [*(_entries(model.base) if model.base else []), entry]


def read_model(path: str | os.PathLike[str]) -> Predictor:
    """Read a model of any format up to `FORMAT_VERSION`."""
    try:
        _check_size(Path(path).stat().st_size, path)
        file = Path(path).read_bytes()
        version, entries = _unpack(file, path)
        model = _format_1(entries, file) if version == 1 else _format_2(entries, path)
        if any(each.kind not in list(CbrKind) or each.method not in (*METHODS, "nchrp") for each in lineage(model)):
            raise ValueError("unknown kind or method")
        # Arrays that do not fit together should fail here, not in the middle of a job.
        median = model.distribution(model.values(pd.DataFrame({"fines": [50.0]}))).quantile(0.5)
        if model.effort not in ("", *Effort) or not np.isfinite([*median, model.sd, model.tests]).all():
            raise ValueError("no prediction")
        return model
    except InputError:
        raise
    except OSError as error:
        raise InputError(
            f"{path} cannot be read: {error.strerror or error}. Check the path given to --model."
        ) from error
    except (zipfile.BadZipFile, zlib.error, ValueError, LookupError, TypeError, AttributeError, RuntimeError, EOFError,
            MemoryError, ImportError, ArithmeticError) as error:  # fmt: skip
        raise InputError(f"{path} is not a soil model, or is damaged. Make it again with `cbr-gis train`.") from error


def _check_size(size: int, path: str | os.PathLike[str]) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{path} unpacks to more than {MAX_BYTES // 10**6} MB, which no soil model does.")


def _unpack(file: bytes, path: str | os.PathLike[str]) -> tuple[int, list[dict[str, Any]]]:
    """The format's version, and the header's list of models with their arrays in place."""
    with zipfile.ZipFile(io.BytesIO(file)) as archive:
        _check_size(sum(member.file_size for member in archive.infolist()), path)
    with np.load(io.BytesIO(file), allow_pickle=False) as archived:
        text = archived["header"].tobytes()
        if (version := json.loads(text)["format_version"]) > FORMAT_VERSION:
            raise InputError(f"{path} has format version {version}, which is newer than this cbr-gis. Upgrade cbr-gis.")
        arrays = dict(archived)
    entries = json.loads(text, object_hook=lambda each: arrays[each["$array"]] if "$array" in each else each)["models"]
    if not 0 < len(entries) <= MAX_BASES:
        raise ValueError("wrong number of models")
    return version, entries


def _format_1(entries: list[dict[str, Any]], file: bytes) -> Format1Model:
    base = _format_1(entries[:-1], file) if len(entries) > 1 else None
    return Format1Model(entries[-1]["settings"]["method"], entries[-1]["fitted"], base, file)


def _format_2(entries: list[dict[str, Any]], path: str | os.PathLike[str]) -> Predictor:
    *earlier, entry = entries
    if entry["type"] == "nchrp":
        return Nchrp()
    if entry["type"] == "format_1":
        file = entry["file"].tobytes()
        return _format_1(_unpack(file, path)[1][: entry["models"]], file)
    fields = {name: entry[key] for key, name in _KEYS.items()}
    for section, (part, kind, keys) in _SECTIONS.items():
        fields[part] = kind(**{name: entry[section][key] for key, name in keys.items()})
    return FittedModel(base=_format_2(earlier, path) if earlier else None, **fields)
