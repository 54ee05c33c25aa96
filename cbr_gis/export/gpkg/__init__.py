"""corridor.gpkg: every layer of the map, with the styles that QGIS needs to show it."""

import json
import os
import sqlite3
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

import nanoarrow as na
import numpy as np
import pandas as pd
import shapely
from nanoarrow.ipc import StreamWriter
from pyogrio.errors import DataLayerError, DataSourceError
from pyproj import CRS

from cbr_gis.export.gpkg import layer_writer
from cbr_gis.export.gpkg.contents import geometry_type, layers
from cbr_gis.export.gpkg.layer_writer import GEOMETRY, write_layer
from cbr_gis.export.gpkg.styles import layer_styles
from cbr_gis.io.authorship import GEOPACKAGE_DATE
from cbr_gis.io.gdal import writable_name
from cbr_gis.result import MapResult

WORTH_A_PROCESS = 20_000  # steps, which GDAL writes in about the time that a process takes to start
_ROWS_AT_ONCE = 50_000  # to bound memory
_SQL_TYPES = {"f": "REAL", "i": "INTEGER", "u": "INTEGER", "b": "BOOLEAN"}


def write(result: MapResult, path: Path, earlier: tuple[MapResult, bytes] | None = None) -> None:
    """Write a new GeoPackage. Given an `earlier` result with its file's bytes, only the layers that differ are made."""
    path.unlink(missing_ok=True)
    # Inside another program, such as QGIS, sys.executable is that program.
    apart = len(result.profile) > WORTH_A_PROCESS and Path(sys.executable).name.lower().startswith("python")
    with writable_name(path) as path:
        if earlier:
            path.write_bytes(earlier[1])
        file, drawn, tables = {"path": str(path), "crs": _crs_name(result.alignment.crs)}, [], {}
        try:
            with _writing_apart(path.parent) if apart else nullcontext(_write_here) as add:
                for name, layer in layers(result, earlier[0] if earlier else None):
                    if "geometry" in layer:
                        add(layer, date=GEOPACKAGE_DATE, layer=name, geometry_type=geometry_type(layer), **file)
                        drawn.append(name)
                    else:
                        tables[name] = layer
                tables["layer_styles"] = layer_styles(result).assign(update_time=GEOPACKAGE_DATE)
            with closing(sqlite3.connect(path)) as database, database:
                database.executescript("PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY; BEGIN")
                _check_indexes(database, drawn)
                for name, table in tables.items():
                    _write_table(table, name, database)
        except (DataSourceError, DataLayerError, sqlite3.Error) as error:
            # SQLite gives back the room that it took, so the disk no longer looks full.
            raise OSError(f"{path.name} could not be completed ({str(error)[:200]})") from error


def _write_here(table: pd.DataFrame, **options: Any) -> None:
    write_layer(_as_arrow(table), **options)


@contextmanager
def _writing_apart(folder: Path) -> Iterator[Callable[..., None]]:
    """Yield a `_write_here` that hands its work to another process and returns at once. Leaving waits for the work."""
    with tempfile.TemporaryDirectory(dir=folder) as scratch, tempfile.TemporaryFile(dir=scratch) as complaints:
        process = subprocess.Popen(
            [sys.executable, "-P", layer_writer.__file__],
            bufsize=0,
            stdin=subprocess.PIPE,
            stderr=complaints,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},  # to find the same libraries
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )

        def add(table: pd.DataFrame, **options: str) -> None:
            assert process.stdin
            with StreamWriter.from_path(file := str(Path(scratch, options["layer"]))) as writer:
                for start in range(0, len(table) or 1, _ROWS_AT_ONCE):
                    writer.write_stream(_as_arrow(table.iloc[start : start + _ROWS_AT_ONCE]))
            with suppress(OSError):  # it has stopped, and its status says so
                process.stdin.write(json.dumps([file, options]).encode() + b"\n")

        try:
            yield add
            process.communicate()
        finally:
            process.kill()  # if the run was stopped
            process.wait()
        if process.returncode:
            complaints.seek(0)
            raise DataLayerError(complaints.read().decode(errors="replace").strip().rpartition("\n")[2])


def _write_table(table: pd.DataFrame, name: str, database: sqlite3.Connection) -> None:
    """A table with no geometry is plain SQLite. GDAL would open the file for each, which takes longer than its rows."""
    types = {column: _SQL_TYPES.get(dtype.kind, "TEXT") for column, dtype in table.dtypes.items()}
    types |= {"update_time": "DATETIME"} if name == "layer_styles" else {}
    columns = "".join(f', "{column}" {kind}' for column, kind in types.items())
    database.execute(f'DROP TABLE IF EXISTS "{name}"')
    database.execute(f'CREATE TABLE "{name}" (fid INTEGER PRIMARY KEY AUTOINCREMENT NOT NULL{columns})')
    rows = zip(*(_plain_values(values) for _, values in table.items()), strict=True)
    database.executemany(f'INSERT INTO "{name}" VALUES (NULL{", ?" * len(types)})', rows)
    database.execute(
        "INSERT OR IGNORE INTO gpkg_contents (table_name, data_type, identifier, last_change, srs_id) "
        "VALUES (?, 'attributes', ?, ?, 0)",
        (name, name, GEOPACKAGE_DATE),
    )


def _as_arrow(table: pd.DataFrame) -> na.ArrayStream:
    """GDAL writes Arrow columns twice as fast as it does rows. SQLite stores NaN as NULL."""
    columns = {name: _column(values) for name, values in pd.DataFrame(table).items() if name != "geometry"}
    columns[GEOMETRY] = na.c_array(shapely.to_wkb(table["geometry"].to_numpy()).tolist(), na.binary())
    schema = na.struct({name: column.schema for name, column in columns.items()})
    return na.ArrayStream(na.c_array_from_buffers(schema, len(table), [None], children=list(columns.values())))


def _column(column: pd.Series) -> Any:
    kind = column.dtype.kind
    if kind in "fiu":
        dtype, schema = (np.float64, na.float64()) if kind == "f" else (np.int64, na.int64())
        return na.c_array(np.ascontiguousarray(column, dtype) if len(column) else [], schema)
    return na.c_array(_plain_values(column), na.bool_() if kind == "b" else na.string())


def _plain_values(column: pd.Series) -> list[Any]:
    """Python's own numbers, flags or text. Missing text is None."""
    if column.dtype.kind in "fiub":
        return column.tolist()
    cells = np.asarray(column, object)
    if pd.api.types.infer_dtype(cells, skipna=False) == "string":  # the usual case, and several times quicker
        return cells.tolist()
    return column.astype("string").to_numpy(object, na_value=None).tolist()


def _check_indexes(database: sqlite3.Connection, drawn: list[str]) -> None:
    """GDAL builds a layer's index as it closes the file, and does not report a failure then."""
    tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
    for name in drawn:
        if f"rtree_{name}_{GEOMETRY}" not in tables:
            raise DataLayerError(f"no spatial index for {name}")


def _crs_name(crs: CRS | None) -> str | None:
    """By its code where it has one, so that QGIS knows it."""
    if crs is None:
        return None
    return f"EPSG:{code}" if (code := crs.to_epsg()) else crs.to_wkt()
