"""Read back the tables of a corridor.gpkg that this or an earlier release wrote. No geometry is needed."""

import json
import os
import sqlite3
import tomllib
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any
from urllib.parse import quote

import numpy as np
import pandas as pd

from cbr_gis.errors import InputError
from cbr_gis.io.authorship import checksum
from cbr_gis.settings import CBR_KINDS, OPTIONS, Settings

FORMAT_VERSIONS = (1, 2, 3)
TESTS = ["gravel", "sand", "fines", "ll", "pl", "mdd", "omc", "swell", *(f"cbr_{kind}" for kind in CBR_KINDS)]
_NAME = "corridor.gpkg"
_LINE = ["route", "strip", "chainage_from", "chainage_to", "distance_from", "distance_to"]
_POINT = ["hole", "route", "chainage", "distance", "side", "cut"]
_SOIL = ["depth", "description", "soil", "consistency"]
_COLUMNS = {
    "design_sections": [
        *_LINE, "section", "design_cbr", "mean_cbr", "basis", "treatment", "thickness", "width", "borrow_lead",
        "borrow_area", "provisional", "material_cbr", "effective_cbr", "proof_cbr", "held", "review_cbr", "review_at",
    ],
    "profile": [*_LINE, "earthworks"],
    "soft_spots": [*_LINE, "depth", "volume"],
    "borrow_areas": ["name", "chainage", "lead", "cbr", "quantity", "suitable"],
    "haulage": [*_LINE, "item", "basis", "borrow_area", "volume", "lead"],
    "pavement": ["route", "strip", "section", "layer", "thickness"],
    "samples": [
        *_POINT, *_SOIL, *TESTS, "sample_id", "strip", "cbr", "cbr_bound", "status", "rejected", "source", "row",
    ],
    "holes": [*_POINT, "peat_depth", "water_depth"],
    "strata": [*_POINT, *_SOIL],
    "decisions": [*_LINE, "kind", "target", "value", "reason", "applied"],
    "quantities": ["volume_design", "volume_provisional"],
    "bill": ["basis", "amount"],
}  # fmt: skip
_IN_EVERY_FORMAT = ("run", "design_sections", "profile", "samples", "quantities")
_TEXTS = {
    "route", "strip", "hole", "side", "description", "soil", "consistency", "basis", "treatment", "earthworks", "layer",
    "sample_id", "cbr_bound", "status", "source", "kind", "target", "value", "reason", "review_at", "name", "item",
    "borrow_area",
}  # fmt: skip


@dataclass(frozen=True)
class StoredResult:
    """What a comparison needs of a result. A table that its format lacks is empty, and such a column is blank.

    `checksums` are those of its input files, by name.
    """

    format_version: int
    version: str
    notation: dict[str, Any]
    cbr_kind: str
    settings: Settings
    checksums: dict[str, str]
    tables: dict[str, pd.DataFrame]


@dataclass(frozen=True)
class Previous:
    """The last issue, and the settings that have `changed` since. A file is judged by its content, not its name."""

    path: Path
    result: StoredResult
    changed: tuple[str, ...]

    def check_outside(self, out: Path) -> None:
        """Refuse a run that would write over it. The next run would then have nothing to be compared with."""
        if (out / _NAME).exists() and (out / _NAME).samefile(self.path):
            raise InputError(
                f"--previous is {self.path}, an input that this run would replace. "
                "Give each revision its own --out, or give --previous a copy of that file."
            )


def read_result(path: Path) -> StoredResult:
    """Open a corridor.gpkg, or the folder that holds one, without changing it."""
    path = _file(path)
    try:
        with closing(
            sqlite3.connect(f"file:{quote(os.fsencode(path.resolve()), safe='')}?mode=ro", uri=True)
        ) as database:
            facts = ["format_version", "version", "notation", "cbr_kind", "settings", "inputs"]
            run = _table(database, "run", facts).iloc[0]
            if run["format_version"] not in FORMAT_VERSIONS:
                raise InputError(f"{path} has format version {run['format_version']}. Upgrade cbr-gis to read it.")
            return StoredResult(
                int(run["format_version"]),
                str(run["version"]),
                json.loads(run["notation"]),
                run["cbr_kind"],
                _settings(run["settings"]),
                {each["name"]: each["sha256"] for each in json.loads(run["inputs"])},
                as_stored({name: _table(database, name, columns) for name, columns in _COLUMNS.items()}),
            )
    except InputError:
        raise
    except (sqlite3.Error, pd.errors.DatabaseError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"{path} is not a whole result of cbr-gis ({error}). Give a corridor.gpkg.") from error


def read_previous(settings: Settings) -> Previous | None:
    """The result that `--previous` names, if any."""
    if not settings.previous:
        return None
    path = _file(Path(settings.previous))
    result = read_result(path)
    was = _by_content(result.settings, lambda name: result.checksums.get(PureWindowsPath(name).name, name))
    now = _by_content(settings, lambda name: checksum(Path(name)) if Path(name).is_file() else name)
    return Previous(path, result, tuple(name for name in OPTIONS if was[name] != now[name]))


def as_stored(tables: Mapping[str, Any]) -> dict[str, pd.DataFrame]:
    """Those of a result's tables that a comparison needs, each with just its columns, as text or as numbers."""

    def column(table: pd.DataFrame, name: str) -> pd.Series:
        cells = table[name] if name in table else pd.Series(np.nan, table.index)
        return cells.astype(object).where(cells.notna(), "").astype(str) if name in _TEXTS else cells.astype(float)

    return {
        name: pd.DataFrame({each: column(tables[name], each) for each in columns}).reset_index(drop=True)
        for name, columns in _COLUMNS.items()
        if name in tables
    }


def _file(path: Path) -> Path:
    path = path / _NAME if path.is_dir() else path
    if not path.is_file():
        raise InputError(f"{path} does not exist. Give the corridor.gpkg that `cbr-gis map` wrote.")
    return path


def _table(database: sqlite3.Connection, name: str, wanted: list[str]) -> pd.DataFrame:
    # Only a plain table is read, since a view could run any query.
    if not database.execute("SELECT 1 FROM sqlite_master WHERE type = 'table' AND name = ?", (name,)).fetchone():
        if name in _IN_EVERY_FORMAT:
            raise LookupError(f"it has no table {name}")
        return pd.DataFrame()
    present = {row[1] for row in database.execute(f"PRAGMA table_info({name})")}
    columns = [f'"{column}"' for column in wanted if column in present]
    return pd.read_sql(f"SELECT {', '.join(['rowid', *columns])} FROM {name} ORDER BY rowid", database)


def _settings(text: str) -> Settings:
    try:
        return Settings(**{name: value for name, value in tomllib.loads(text).items() if name in OPTIONS})
    except (InputError, RecursionError) as error:
        raise ValueError(f"its settings cannot be read: {error}") from error


def _by_content(settings: Settings, content: Callable[[str], str]) -> dict[str, Any]:
    """Each setting, in a form that neither a file's name, nor case, nor the order of entries affects."""
    return {
        name: sorted(map(str, value)) if OPTIONS[name].many else str(value).strip().lower()
        for name, value in vars(settings.with_files(content)).items()
    }
