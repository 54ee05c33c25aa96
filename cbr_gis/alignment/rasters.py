"""Values of a raster at scattered points, reading only the windows that hold them."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import rasterio
from pyproj import CRS
from rasterio.errors import RasterioError
from rasterio.windows import Window

from cbr_gis.alignment.plane import transform
from cbr_gis.alignment.reference import stated_crs
from cbr_gis.errors import InputError
from cbr_gis.io.gdal import OFFLINE, refuse_pointers

_WINDOW = 256
_CACHE_BYTES = 128_000_000
_FILL_VALUES = (-9999.0, -32767.0, -32768.0, -99999.0)  # in common use, and often not declared


@contextmanager
def open_raster(path: Path) -> Iterator[rasterio.DatasetReader]:
    """A georeferenced raster on this machine."""
    refuse_pointers(path)
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            rasterio.Env(GDAL_CACHEMAX=_CACHE_BYTES, **OFFLINE),
            rasterio.open(path) as raster,
        ):
            if not raster.count or raster.transform.is_identity or raster.transform.is_degenerate:
                raise InputError("It has no band, or does not say where it lies. Give a georeferenced raster.")
            yield raster
    except RasterioError as error:
        reason = str(error.__cause__ or error).replace(str(path), path.name).rstrip(". ")
        raise InputError(f"It cannot be read as a raster ({reason}). Export it again as a GeoTIFF.") from error


def raster_crs(raster: rasterio.DatasetReader) -> CRS | None:
    """None if it states none."""
    return stated_crs(raster.crs.to_wkt()) if raster.crs else None


def values_at(raster: rasterio.DatasetReader, xy: np.ndarray, crs: CRS | None, smooth: bool) -> np.ndarray:
    """The first band at each point, or NaN. With `smooth`, it is interpolated between the centres of cells."""
    with np.errstate(invalid="ignore"):
        column, row = ~raster.transform * tuple(transform(xy, crs, raster_crs(raster)).T)
    inside = np.flatnonzero((column >= 0) & (column < raster.width) & (row >= 0) & (row < raster.height))
    values = np.full(len(column), np.nan)
    windows = pd.DataFrame({"row": row[inside] // _WINDOW, "column": column[inside] // _WINDOW})
    for each in windows.groupby(["row", "column"]).indices.values():
        points = inside[each]
        values[points] = _window_values(raster, column[points], row[points], smooth)
    return values * raster.scales[0] + raster.offsets[0]


def _window_values(raster: rasterio.DatasetReader, column: np.ndarray, row: np.ndarray, smooth: bool) -> np.ndarray:
    left, top = max(int(column.min()) - 1, 0), max(int(row.min()) - 1, 0)
    right, bottom = min(int(column.max()) + 2, raster.width), min(int(row.max()) + 2, raster.height)
    cells = raster.read(1, window=Window(left, top, right - left, bottom - top), masked=True)
    cells = cells.astype(float).filled(np.nan)
    cells[np.isin(cells, _FILL_VALUES) | (np.abs(cells) > 1e30)] = np.nan
    nearest = cells[(row - top).astype(int), (column - left).astype(int)]
    if not smooth:
        return nearest
    from scipy.ndimage import map_coordinates

    between = map_coordinates(cells, [row - top - 0.5, column - left - 0.5], order=1, mode="nearest")
    return np.where(np.isnan(between), nearest, between)
