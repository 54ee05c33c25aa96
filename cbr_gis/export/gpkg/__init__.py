"""corridor.gpkg: every layer of the map, with the styles that QGIS needs to show it."""

import sqlite3
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import pandas as pd
import pyogrio
from pyogrio.errors import DataLayerError, DataSourceError
from pyproj import CRS

from cbr_gis.export.gpkg.arrow import GEOMETRY, as_arrow
from cbr_gis.export.gpkg.contents import geometry_type, layers
from cbr_gis.export.gpkg.styles import layer_styles
from cbr_gis.io.authorship import GEOPACKAGE_DATE
from cbr_gis.io.gdal import writable_name
from cbr_gis.result import MapResult

_VERSION = "1.2"  # the GDAL of QGIS 3.22 warns about later versions
# The file is new, and is flushed whole before it replaces another, so SQLite need not guard each step against a crash.
_OPTIONS = {"OGR_CURRENT_DATE": GEOPACKAGE_DATE, "OGR_SQLITE_SYNCHRONOUS": "OFF", "OGR_SQLITE_JOURNAL": "MEMORY"}


def write(result: MapResult, path: Path, earlier: tuple[MapResult, bytes] | None = None) -> None:
    """Write a new GeoPackage. Given an `earlier` result with its file's bytes, only the layers that differ are made."""
    path.unlink(missing_ok=True)
    crs, drawn = _crs_name(result.alignment.crs), []
    with writable_name(path) as path, _configured(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "'crs' was not provided")  # a local grid has none
        if earlier:
            path.write_bytes(earlier[1])
        for name, layer in layers(result, earlier[0] if earlier else None):
            _write_layer(layer, name, path, crs)
            drawn += [name] * ("geometry" in layer)
        _write_layer(layer_styles(result).assign(update_time=pd.Timestamp(GEOPACKAGE_DATE)), "layer_styles", path)
        _check_indexes(path, drawn)


def _write_layer(layer: pd.DataFrame, name: str, path: Path, crs: str | None = None) -> None:
    kind = geometry_type(layer)
    try:
        pyogrio.write_arrow(
            as_arrow(layer),
            path,
            layer=name,
            driver="GPKG",
            geometry_name=GEOMETRY if kind else None,
            geometry_type=kind,
            crs=crs if kind else None,
            dataset_options={"VERSION": _VERSION},
        )
    except (DataSourceError, DataLayerError) as error:
        # SQLite gives back the room that it took, so the disk no longer looks full.
        raise OSError(f"{path.name} could not be completed ({str(error)[:200]})") from error


def _check_indexes(path: Path, drawn: list[str]) -> None:
    """GDAL builds a layer's index as it closes the file, and does not report a failure then."""
    with closing(sqlite3.connect(path)) as database:
        tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
    for name in drawn:
        if f"rtree_{name}_{GEOMETRY}" not in tables:
            raise OSError(f"{path.name} could not be completed (no spatial index for {name})")


def _crs_name(crs: CRS | None) -> str | None:
    """By its code where it has one, so that QGIS knows it."""
    if crs is None:
        return None
    return f"EPSG:{code}" if (code := crs.to_epsg()) else crs.to_wkt()


@contextmanager
def _configured() -> Iterator[None]:
    before = {name: pyogrio.get_gdal_config_option(name) for name in _OPTIONS}
    pyogrio.set_gdal_config_options(_OPTIONS)
    try:
        yield
    finally:
        pyogrio.set_gdal_config_options(before)
