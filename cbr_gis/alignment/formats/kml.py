"""Paths from KML and KMZ files, as Google Earth and GIS programs write them."""

import math
import re
import zipfile
import zlib
from pathlib import Path
from typing import IO
from xml.etree.ElementTree import Element

import geopandas as gpd
import numpy as np
import shapely

from cbr_gis.alignment.drawing import Drawing
from cbr_gis.alignment.formats.gis import read_frame
from cbr_gis.errors import InputError
from cbr_gis.io.gdal import refuse_oversized_archive
from cbr_gis.io.xml_stream import read_elements
from cbr_gis.settings import Settings

_UNUSED = ("description", "Style", "StyleMap", "Polygon", "Point", "LookAt", "when")


def read(path: Path, settings: Settings) -> Drawing:
    """Every path and track, whatever folder it is in."""
    if path.suffix.lower() == ".kmz":
        placemarks = _unpack(path)
    else:
        with path.open("rb") as file:
            placemarks = _placemarks(file)
    rows = [
        _attributes(placemark) | {"geometry": shapely.LineString(xy)}
        for placemark in placemarks
        for shape in placemark.iter()
        if shape.tag in ("LineString", "Track") and len(xy := _vertices(shape, placemark)) > 1
    ]
    if not rows:
        raise InputError("It holds no path, but an alignment must be a line. Give the road's centreline.")
    return read_frame(gpd.GeoDataFrame(rows, crs=4326), settings)


def _placemarks(file: IO[bytes]) -> list[Element]:
    return list(read_elements(file, lambda tag, _: tag == "Placemark", _UNUSED))


def _unpack(path: Path) -> list[Element]:
    refuse_oversized_archive(path)
    try:
        with zipfile.ZipFile(path) as archive:
            placemarks = []
            for member in archive.infolist():
                if member.filename.lower().endswith(".kml") and "__MACOSX" not in member.filename:
                    with archive.open(member) as file:
                        placemarks += _placemarks(file)
            return placemarks
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise InputError(f"It is not a whole KMZ archive ({error}). Save it again.") from error


def _attributes(placemark: Element) -> dict[str, str]:
    attributes = {each.get("name", ""): each.text or "" for each in placemark.iter("SimpleData")}
    attributes |= {each.get("name", ""): each.findtext("value", "") for each in placemark.iter("Data")}
    name = placemark.findtext("name", "").strip()
    # Neither is a name: they are what ArcGIS and Google Earth write when there is none.
    return {"name": "" if re.fullmatch(r"0|untitled.*", name, re.I) else name} | attributes


def _vertices(shape: Element, placemark: Element) -> np.ndarray:
    if shape.tag == "Track":
        tuples = [(each.text or "").split() for each in shape.iter("coord")]
    else:
        text = " ".join(shape.findtext("coordinates", "").split()).replace(", ", ",").replace(" ,", ",")
        tuples = [each.strip(",").split(",") for each in text.split()]
    try:
        if any(len(each) > 3 for each in tuples):
            return _run_together([number for each in tuples for number in each])
        return np.array([_position(*each) for each in tuples])
    except (ValueError, TypeError) as error:
        name = placemark.findtext("name", "")
        raise InputError(f"The coordinates of path {name!r} are not longitude,latitude. Save it again.") from error


def _run_together(numbers: list[str]) -> np.ndarray:
    """Points with commas between them. Taken in the wrong twos or threes, they would zigzag across the globe."""
    if not any("." in number for number in numbers):
        raise ValueError("the commas may be decimal marks")
    readings = [
        np.array([_position(*pair) for pair in zip(numbers[::size], numbers[1::size], strict=True)])
        for size in (2, 3)
        if len(numbers) % size == 0
    ]
    return min(readings, key=lambda xy: np.abs(np.diff(xy, axis=0)).sum())


def _position(longitude: str, latitude: str, _altitude: str = "") -> tuple[float, float]:
    position = float(longitude), float(latitude)
    if not math.isfinite(sum(position)):
        raise ValueError(position)
    return position
