"""Read back the tables of a corridor.gpkg that this or an earlier release wrote. No geometry is needed."""

import json
import os
import sqlite3
import tomllib
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pandas as pd

from cbr_gis.errors import InputError

FORMAT_VERSIONS = (1, 2, 3)
_LINE = ["route", "strip", "chainage_from", "chainage_to", "distance_from", "distance_to"]
_SAMPLE = ["sample_id", "hole", "route", "chainage", "depth", "cbr", "cbr_bound", "source", "row"]
_TEXTS = ("route", "strip", "sample_id", "hole", "cbr_bound", "source")


@dataclass(frozen=True)
class StoredResult:
    """What a comparison needs of a result. A column that its format lacks is blank."""

    format_version: int
    notation: dict[str, Any]
    cbr_kind: str
    settings: dict[str, Any]
    sections: pd.DataFrame
    steps: pd.DataFrame
    samples: pd.DataFrame
    volume_design: float


def read_result(path: Path) -> StoredResult:
    """Open a corridor.gpkg, or the folder that holds one, without changing it."""
    path = path / "corridor.gpkg" if path.is_dir() else path
    if not path.is_file():
        raise InputError(f"{path} does not exist. Give the corridor.gpkg that `cbr-gis map` wrote.")
    try:
        with closing(
            sqlite3.connect(f"file:{quote(os.fsencode(path.resolve()), safe='')}?mode=ro", uri=True)
        ) as database:
            run = _table(database, "run", ["format_version", "notation", "cbr_kind", "settings"]).iloc[0]
            if run["format_version"] not in FORMAT_VERSIONS:
                raise InputError(f"{path} has format version {run['format_version']}. Upgrade cbr-gis to read it.")
            return StoredResult(
                int(run["format_version"]),
                json.loads(run["notation"]),
                run["cbr_kind"],
                tomllib.loads(run["settings"]),
                _table(database, "design_sections", [*_LINE, "design_cbr"]),
                _table(database, "profile", _LINE),
                _table(database, "samples", _SAMPLE),
                float(_table(database, "quantities", ["volume_design"]).astype(float).iloc[-1, 0]),
            )
    except InputError:
        raise
    except (sqlite3.Error, LookupError, TypeError, ValueError) as error:
        raise InputError(f"{path} is not a whole result of cbr-gis ({error}). Give a corridor.gpkg.") from error


def _table(database: sqlite3.Connection, name: str, wanted: list[str]) -> pd.DataFrame:
    # Only a plain table is read, since a view could run any query.
    if not database.execute("SELECT 1 FROM sqlite_master WHERE type = 'table' AND name = ?", (name,)).fetchone():
        raise LookupError(f"it has no table {name}")
    present = {row[1] for row in database.execute(f"PRAGMA table_info({name})")}
    columns = ", ".join(f'"{column}"' if column in present else "NULL" for column in wanted)
    table = pd.DataFrame(database.execute(f"SELECT {columns} FROM {name} ORDER BY rowid").fetchall(), columns=wanted)
    return table.assign(**{column: table[column].fillna("").astype(str) for column in wanted if column in _TEXTS})
