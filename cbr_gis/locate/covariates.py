"""Terrain, geology and soil maps that may explain how CBR varies along the road."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pyogrio
import shapely
from pyproj import CRS

from cbr_gis.alignment import Alignment
from cbr_gis.alignment.network import route_label
from cbr_gis.alignment.plane import transform
from cbr_gis.alignment.reference import stated_crs
from cbr_gis.errors import InputError
from cbr_gis.io.gdal import gdal, layers_holding, local_file, naming, read_layer
from cbr_gis.messages import listing
from cbr_gis.settings import Settings

MOST_CLASSES = 24  # a raster of whole numbers with more values than this along the road is a quantity
_PROBES = 5_000
_LAYER_FILES = (".gpkg", ".shp", ".geojson", ".json", ".fgb", ".kml", ".kmz", ".gml", ".tab", ".mif", ".gdb", ".zip")
_CLASS_FIELD = re.compile(r"geol|lith|lito|soil|suelo|solo|rock|lex|formation|unit|class|type|symbol|legend", re.I)
_BOOKKEEPING = re.compile(r"^(\w*_|f|g|object)?id(_\d)?$|area|leng|perim", re.I)


@dataclass(frozen=True)
class Covariate:
    """One map, to be looked up at any points."""

    name: str
    categorical: bool
    at: Callable[[np.ndarray], np.ndarray]
    """From (n, 2) coordinates in the alignment's CRS to values or class codes; NaN where the map has none."""


def read_covariates(alignment: Alignment, settings: Settings) -> list[Covariate]:
    """The rasters and polygon layers in `settings.covariate`, in any CRS."""
    if not settings.covariate:
        return []
    spacing = max(sum(route.length for route in alignment.routes) / _PROBES, 10)
    road = np.concatenate([route.point_at(route.edges(spacing)) for route in alignment.routes])
    covariates = []
    unused = {field.casefold(): field for field in settings.covariate_field}
    for source in dict.fromkeys(settings.covariate):
        with naming(source):
            path = local_file(source)
            if _holds_layers(path):
                polygons = _polygons_near(path, alignment, settings.max_offset + spacing, road)
                fields = _fields(polygons, settings)
                found = [_polygon_covariate(path.stem, polygons, field, alignment.crs) for field in fields]
                unused = {key: field for key, field in unused.items() if key not in map(str.casefold, fields)}
            else:
                found = [_raster_covariate(path, alignment.crs, road)]
            if all(np.isnan(covariate.at(road)).all() for covariate in found):
                raise _misses_road(alignment)
            covariates += found
    if unused:
        raise InputError(
            f"No polygon covariate has the attribute {listing(list(unused.values()))}. Check --covariate-field."
        )
    return covariates


def _misses_road(alignment: Alignment) -> InputError:
    remedy = "Give the alignment a CRS with --crs." if alignment.crs is None else "Check its extent and its CRS."
    return InputError(f"It has no data along the road. {remedy}")


def _holds_layers(path: Path) -> bool:
    if path.suffix.lower() == ".gpkg":  # which may hold a raster instead
        try:
            return bool(layers_holding(path, "Polygon"))
        except InputError:
            return False
    return path.suffix.lower() in _LAYER_FILES


def _raster_covariate(path: Path, crs: CRS | None, road: np.ndarray) -> Covariate:
    from cbr_gis.alignment.rasters import open_raster, values_at

    with open_raster(path) as raster:
        values = values_at(raster, road, crs, smooth=False)
        has_palette = raster.colorinterp[0].name == "palette"
    distinct = np.unique(values[np.isfinite(values)])
    categorical = has_palette or (len(distinct) <= MOST_CLASSES and bool((distinct == distinct.round()).all()))

    def at(xy: np.ndarray) -> np.ndarray:
        with naming(str(path)), open_raster(path) as raster:
            return values_at(raster, xy, crs, smooth=not categorical)

    return Covariate(path.stem, categorical, at)


def _polygons_near(path: Path, alignment: Alignment, margin: float, road: np.ndarray) -> gpd.GeoDataFrame:
    layers = layers_holding(path, "Polygon")
    if len(layers) > 1:
        raise InputError(f"It has several layers: {listing(layers)}. Save the one that is wanted to its own file.")
    with gdal(path) as file:
        crs = stated_crs(pyogrio.read_info(file, layer=layers[0])["crs"])
    corners = [alignment.to_plane(road) + margin * np.array(side) for side in ((1, 1), (1, -1), (-1, 1), (-1, -1))]
    around = transform(alignment.plane.back(np.concatenate(corners)), alignment.crs, crs)
    if not np.isfinite(around).all():
        raise _misses_road(alignment)
    frame = read_layer(path, layers[0], bbox=(*around.min(axis=0), *around.max(axis=0)))
    if not len(frame):
        raise _misses_road(alignment)
    polygons = frame[shapely.get_dimensions(frame.geometry.to_numpy()) == 2]
    if not len(polygons):
        raise InputError("It holds no polygons. A covariate is a raster or a layer of polygons.")
    return polygons.set_crs(crs, allow_override=True)


def _fields(polygons: gpd.GeoDataFrame, settings: Settings) -> list[str]:
    """Those asked for, or else the attribute most like a class. "" stands for inside against outside."""
    columns = [str(column) for column in polygons.columns if column != polygons.active_geometry_name]
    asked = [column for column in columns if column.casefold() in map(str.casefold, settings.covariate_field)]
    varied = [
        column for column in columns if _labels(polygons[column]).nunique() > 1 and not _BOOKKEEPING.search(column)
    ]
    ranked = sorted(varied, key=lambda column: (not _CLASS_FIELD.search(column), polygons[column].dtype.kind in "fiu"))
    return asked or ranked[:1] or [""]


def _labels(values: pd.Series) -> pd.Series:
    """Text that is the same whatever the case and spacing; NaN for blanks."""
    labels = values.map(lambda value: route_label(value).casefold())
    return labels.mask(labels == "")


def _polygon_covariate(stem: str, polygons: gpd.GeoDataFrame, field: str, crs: CRS | None) -> Covariate:
    # Where polygons overlap, the smallest is taken to lie on top.
    polygons = polygons.iloc[np.argsort(-shapely.area(polygons.geometry.to_numpy()), kind="stable")]
    column = polygons[field] if field else pd.Series(1, polygons.index)
    categorical = column.dtype.kind != "f" or bool((column.dropna() % 1 == 0).all())
    codes = pd.factorize(_labels(column), sort=True)[0]
    values = np.where(codes < 0, np.nan, codes + 1.0) if categorical else column.to_numpy(float)
    # A map of one class, such as peat, says as much about the ground outside it.
    outside = 0.0 if categorical and codes.max() == 0 else np.nan

    def at(xy: np.ndarray) -> np.ndarray:
        placed = transform(xy, crs, polygons.crs)
        known = np.isfinite(placed).all(axis=1)
        points = np.where(known, shapely.points(placed), None)
        polygon, point = shapely.STRtree(points).query(polygons.geometry.to_numpy(), "intersects")
        top = np.full(len(points), -1)
        np.maximum.at(top, point, polygon)
        return np.select([top >= 0, known], [values[top], outside], np.nan)

    return Covariate(f"{stem} ({field})" if field else stem, categorical, at)
