"""DataFrames and GIS point layers as sheets."""

import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyogrio
import shapely

from cbr_gis.errors import InputError
from cbr_gis.io.gdal import gdal, naming, read_layer
from cbr_gis.io.text import as_cell, html_rows
from cbr_gis.messages import WarningNote, count
from cbr_gis.samples.tables.headers import Header, meaning_of
from cbr_gis.samples.tables.layout import Sheet, fields_named
from cbr_gis.samples.tables.matching import CBR_FIELDS, RESULT_FIELDS

LAYER_FILES = (".gpkg", ".shp", ".geojson", ".json", ".fgb", ".kml", ".kmz", ".zip")
# These come from the program that saved a placemark; the pit is its name.
_KML_OWN = [
    "id", "timestamp", "begin", "end", "altitudeMode", "tessellate", "extrude", "visibility", "drawOrder", "icon",
]  # fmt: skip
# "CBR: 3", "CBR = 3" or "CBR <3", up to a comma that begins another label.
_LABELLED = re.compile(r"([^\W\d][^:=;\n]{0,60}?) ?(?:[:=]|(?= [<>]? ?\d[^:=;\n]*(?:[;\n]|$))) *([^;\n]*)")
_NEXT_LABEL = re.compile(r", (?=[^\W\d][^,:=]{0,40}[:=\d])| \| ")


def frame_sheet(frame: pd.DataFrame, source: str) -> Sheet:
    """A table in memory, with its rows numbered from 1. Points take the place of any columns of coordinates."""
    headers, columns = [], []
    for label, values in frame.reset_index(drop=not any(frame.index.names)).items():
        if values.dtype.name != "geometry":
            headers.append(Header(tuple(map(str, label if isinstance(label, tuple) else [label]))))
            columns.append(_cells(values))
    sheet = Sheet(source, headers, columns, np.arange(1, len(frame) + 1))
    if getattr(frame, "active_geometry_name", None) is None or frame.geometry.isna().all():
        return sheet
    return _with_points(sheet, frame)


def _cells(values: pd.Series) -> np.ndarray:
    if values.dtype.kind in "fiu":
        return values.to_numpy(dtype=float, na_value=np.nan)
    missing = values.isna().tolist()
    return np.array(["" if gap else as_cell(cell) for cell, gap in zip(values.tolist(), missing, strict=True)], object)


def _with_points(sheet: Sheet, frame: pd.DataFrame) -> Sheet:
    shapes = frame.geometry.to_numpy()
    several = shapely.get_num_coordinates(shapes) > 1
    if several.any():
        raise InputError(
            f"{sheet.source}, feature {several.argmax() + 1} is a {shapes[several.argmax()].geom_type}, but samples "
            "must be points. If this is the road, give it as --alignment."
        )
    x, y = shapely.bounds(shapes)[:, :2].T
    coordinates = ("x", "y", "latitude", "longitude")
    kept = [at for at, header in enumerate(sheet.headers) if meaning_of(header).field not in coordinates]
    return replace(
        sheet,
        headers=[*(sheet.headers[at] for at in kept), Header(("Point X",)), Header(("Point Y",))],
        columns=[*(sheet.columns[at] for at in kept), x, y],
        crs=frame.crs,
    )


def layer_sheets(path: Path, wanted: tuple[str, ...]) -> list[Sheet]:
    """The `wanted` layers of a GIS file; by default its points and its tables with no geometry."""
    path = path.absolute()
    with naming(path.name):
        with gdal(path) as file:
            shapes = dict(pyogrio.list_layers(file).tolist())
        if wanted:
            names = [name for name in shapes if name.casefold() in map(str.casefold, wanted)]
        elif {"samples", "run"} <= shapes.keys():
            names = ["samples"]  # a corridor that cbr-gis wrote
        else:
            shapes.pop("layer_styles", None)
            names = [name for name in shapes if not re.search("Line|Polygon", str(shapes[name]))] or list(shapes)[:1]
        if not names:
            raise InputError(f"Its layers are {', '.join(shapes) or 'none'}. Name one that holds samples with --sheet.")
        frames = {name: read_layer(path, name).reset_index(drop=True) for name in names}
    notes = _unread_features(path, *frames.values()) if path.suffix.lower() in (".geojson", ".json") else ()
    # One file may hold both the road and its pits.
    drawn = {name: frame.count_coordinates() for name, frame in frames.items() if hasattr(frame, "count_coordinates")}
    if any((corners == 1).any() for corners in drawn.values()):
        frames |= {name: _without_lines(frames[name], corners > 1) for name, corners in drawn.items()}
        frames = {name: frame for name, frame in frames.items() if len(frame)}
    if path.suffix.lower() in (".kml", ".kmz"):
        frames = {name: frame.drop(columns=_KML_OWN, errors="ignore") for name, frame in frames.items()}
    return [
        replace(_layer_sheet(frame, f"{path.name} [{name}]" if len(shapes) > 1 else path.name), notes=notes)
        for name, frame in frames.items()
    ]


def _unread_features(path: Path, frame: pd.DataFrame) -> tuple[str, ...]:
    """GDAL passes over a faulty feature or point of a GeoJSON file without a word, so look for them."""
    try:
        features = list(json.loads(path.read_bytes())["features"])
    except (ValueError, LookupError, TypeError, RecursionError):
        return ()
    if len(features) > len(frame):
        faulty = (
            at for at, each in enumerate(features, 1) if not isinstance(each, dict) or each.get("type") != "Feature"
        )
        raise InputError(
            f"{path.name}: only {len(frame):,} of its {len(features):,} features can be read. "
            f'Check that feature {next(faulty, 1):,} has "type": "Feature", or export the layer again.'
        )
    placed = frame.geometry.notna() if hasattr(frame, "count_coordinates") else [False] * len(frame)
    pairs = enumerate(zip(features, placed, strict=False), 1)
    if not (lost := [at for at, (each, read) in pairs if each.get("geometry") and not read]):
        return ()
    fault = f"the point of {count(len(lost), 'feature')} could not be read. The first is feature {lost[0]:,}"
    return (WarningNote(f"{path.name}: {fault}. A point needs the type Point and two numbers, not in quotes."),)


def _without_lines(frame: pd.DataFrame, lines: pd.Series) -> pd.DataFrame:
    """The layer less its lines. One that has a CBR is a trench or a pit, so it keeps its row, with no place."""
    cbr = [name for name in frame if _field(str(name)) in CBR_FIELDS and not lines.all()]
    tested = (frame[cbr].notna() & frame[cbr].ne("")).any(axis=1)
    return frame.set_geometry(frame.geometry.mask(lines))[~lines | tested]


def _layer_sheet(frame: pd.DataFrame, source: str) -> Sheet:
    """A layer as a sheet. Where the descriptions of its placemarks hold results, each of their labels is a column."""
    numbers = frame.index.to_numpy() + 1
    column = next((name for name in frame if str(name).lower() == "description"), None)
    records = [] if column is None else [_balloon(str(text)) for text in frame[column].fillna("")]
    labels = {label for each in records for record in each for label in record}
    own = {_field(str(name)) for name in frame if frame[name].notna().any()}
    if not {_field(label) for label in labels} & set(RESULT_FIELDS) - own:
        return replace(frame_sheet(frame, source), rows=numbers)
    features = np.repeat(np.arange(len(frame)), list(map(len, records)))
    found = pd.DataFrame([record for each in records for record in each], dtype=object)
    frame = frame.drop(columns=column).iloc[features].reset_index(drop=True)
    for label in found:
        frame[label] = found[label].fillna(frame[label]) if label in frame else found[label]
    return replace(frame_sheet(frame, source), rows=numbers[features])


def _field(label: str) -> str:
    return meaning_of(Header((label,))).field


def _balloon(text: str) -> list[dict[str, str]]:
    """The samples in a placemark's description: a table with a header, or labels beside their values."""
    rows = html_rows(text[:100_000])
    for at, row in enumerate(rows[:-1]):
        if fields_named(list(row), frozenset()) > 1 and len(rows[at + 1]) == len(row):
            return [dict(zip(row, cells, strict=True)) for cells in rows[at + 1 :] if len(cells) == len(row)]
    records: list[dict[str, str]] = [{}]
    for row in rows:
        for label, value in [row] if len(row) == 2 else _LABELLED.findall(_NEXT_LABEL.sub(";", " ".join(row)[:2000])):
            if (label := label.strip(" :")) in records[-1]:
                records.append({})
            records[-1][label] = value.strip()
    return records
