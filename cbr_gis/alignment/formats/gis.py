"""Lines from a GIS layer, with their route names and M values."""

import re
from itertools import compress
from pathlib import Path

import geopandas as gpd
import numpy as np
import pyogrio
import shapely

from cbr_gis.alignment.drawing import Drawing, Line
from cbr_gis.alignment.network import route_key, route_label
from cbr_gis.errors import InputError
from cbr_gis.io.gdal import gdal, layers_holding, named_layer, read_layer
from cbr_gis.messages import WarningNote, count, listing
from cbr_gis.settings import Settings

# Attributes that say which route a line belongs to, best first.
_ROUTE_FIELDS = (
    "route", "routeid", "routename", "routeno", "routenumber", "rid", "road", "roadid", "roadno", "roadnumber",
    "roadname", "alignment", "alignmentname", "ruta", "carretera", "eje", "rodovia", "eixo", "axe",
)  # fmt: skip
_NAME_FIELDS = ("name", "ref", "nombre", "nome", "nom", "label", "title")  # of a road, or of a part of one
_CENTRELINE = re.compile(r"align|cent(re|er)[ _-]?line|(?<![a-z])(cl|cntr|axis|axe|eje|eixo|asse|achse)(?![a-z])", re.I)
_DRAFTING = re.compile(r"constr|anno|label|te?xt|tick|hatch|(?<![a-z])(dims?|stan|stations?)(?![a-z])", re.I)
_FORMATS_WITHOUT_M = (".geojson", ".json", ".gpx", ".osm", ".pbf")


def read_gis(path: Path, settings: Settings) -> Drawing:
    """The lines of any file that GDAL reads."""
    names = layers_holding(path, "LineString")
    if len(names) > 1 and not settings.layer:
        with gdal(path) as file:
            sizes = [pyogrio.read_info(file, layer=name, force_feature_count=True)["features"] for name in names]
        names = list(compress(names, sizes)) or names[:1]
    layer = choose_layer(names, settings)
    frame = read_layer(path, layer)
    if len(frame) and path.suffix.lower() not in _FORMATS_WITHOUT_M:
        measured = _with_m_values(path, layer)
        frame.geometry = np.where(shapely.has_m(measured), measured, frame.geometry.to_numpy())
    drawing = read_frame(frame, settings)
    if len(names) > 1:
        drawing.notes.append(f"The alignment is layer {layer!r}; --layer chooses another.")
    return drawing


def choose_layer(names: list[str], settings: Settings) -> str:
    """The layer asked for, the only one, or the only one named like a centreline."""
    if settings.layer:
        return named_layer(names, settings.layer)
    likely = names if len(names) == 1 else centreline_layers(names)
    if len(likely) != 1:
        raise InputError(f"Several layers hold lines. Give --layer the centreline's: one of {listing(names, 30)}.")
    return likely[0]


def centreline_layers(names: list[str]) -> list[str]:
    """Those named like a centreline. Its labels and construction lines count only if there is nothing else."""
    named = [name for name in names if _CENTRELINE.search(name)]
    return [name for name in named if not _DRAFTING.search(name)] or named


def read_frame(frame: gpd.GeoDataFrame, settings: Settings) -> Drawing:
    """The lines of a layer in memory."""
    if frame.active_geometry_name is None:
        raise InputError("It holds no geometry. Give a layer of lines.")
    shapes, rows = frame.geometry.to_numpy(), np.arange(len(frame))
    while (shapely.get_type_id(shapes) >= shapely.GeometryType.MULTIPOINT).any():
        shapes, whole = shapely.get_parts(shapes, return_index=True)
        rows = rows[whole]
    is_line = (shapely.get_dimensions(shapes) == 1) & ~shapely.is_empty(shapes)
    blank = int(frame.geometry.isna().sum())
    if blank == len(frame):
        raise InputError("It is empty, or its coordinates cannot be read. Export the road's centreline again.")
    if not is_line.any():
        found = {0: "points", 2: "polygons"}.get(int(shapely.get_dimensions(shapes).max(initial=-1)), "nothing")
        raise InputError(f"It holds {found}, but an alignment must be a line. Give the road's centreline.")
    attributes = frame.drop(columns=frame.active_geometry_name).iloc[rows[is_line]]
    routes = _first_filled(attributes, (settings.route_field,) if settings.route_field else _ROUTE_FIELDS)
    if settings.route_field and not any(routes):
        raise InputError(
            f"No attribute {settings.route_field!r} holds a name. "
            f"Give --route-field one of its attributes: {listing(list(map(str, attributes.columns)), 30) or 'none'}."
        )
    names = _first_filled(attributes, _NAME_FIELDS)
    labels = names if any(names) else _first_filled(attributes, ("id",))
    lines = []
    for shape, route, label in zip(shapes[is_line], routes, labels, strict=True):
        vertices = shapely.get_coordinates(shape, include_m=True)
        lines.append(Line(vertices[:, :2], np.zeros(len(vertices) - 1), vertices[:, 2], route, label))
    warning = WarningNote(
        f"The alignment has {count(blank, 'feature')} with no readable line. Check that no part is missing."
    )
    return Drawing(lines, frame.crs, notes=[warning] if blank else [], named=any(names))


def _first_filled(attributes: gpd.GeoDataFrame, fields: tuple[str, ...]) -> list[str]:
    """Each line's value in the first of these attributes that holds any."""
    columns = {route_key(column).replace(" ", ""): column for column in reversed(attributes.columns)}
    for field in fields:
        column = columns.get(route_key(field).replace(" ", ""))
        values = [] if column is None else [route_label(value) for value in attributes[column]]
        if set(values) - {"", "road"}:  # OpenStreetMap tags every road as route=road
            return values
    return [""] * len(attributes)


def _with_m_values(path: Path, layer: str) -> np.ndarray:
    """The geometry again. Only GDAL's Arrow interface keeps M values."""
    import nanoarrow

    with gdal(path) as file, pyogrio.raw.open_arrow(file, layer=layer, columns=[], use_pyarrow=False) as (_, stream):
        encoded = [row[-1] for row in nanoarrow.Array(stream).iter_tuples()]
    # Shapely has no curves. Their type is 8 or more, and GDAL has drawn them as lines in the first reading.
    plain = [wkb if wkb and int.from_bytes(wkb[1:5], "little") % 1000 in (2, 5) else None for wkb in encoded]
    return shapely.from_wkb(plain, on_invalid="ignore")
