"""Which CRS a file's coordinates are in, and so which plane they are measured on."""

import re
from contextlib import suppress

import numpy as np
from pyproj import CRS
from pyproj.exceptions import CRSError, ProjError

from cbr_gis.alignment.drawing import Drawing
from cbr_gis.alignment.plane import Plane, to_degrees
from cbr_gis.errors import InputError
from cbr_gis.messages import WarningNote

_AREA_MARGIN = 5.0  # degrees beyond a CRS's area of use that still pass without a warning
_LONGEST_SEGMENT = 9.0  # degrees, about 1,000 km: a longer straight is a site grid taken for degrees


def given_crs(text: str | None, option: str) -> CRS | None:
    """The CRS that the user typed for an option. None for a local grid, or if the option was not given."""
    if text is None or text.strip().lower() == "local":
        return None
    crs = stated_crs(text)
    if crs is None:
        raise InputError(f"{option} is {text!r}, which is not a known map CRS. Give an EPSG code, as in EPSG:27700.")
    return crs


def stated_crs(*definitions: str | None) -> CRS | None:
    """The first of some codes or definitions that is a map CRS."""
    for definition in filter(None, definitions):
        with suppress(CRSError):
            if crs := horizontal(CRS.from_user_input(definition.strip())):
                return crs
    return None


def epsg_codes(*descriptions: str | None) -> list[str]:
    """The codes that some free text mentions.

    >>> epsg_codes("MGA zone 56 (EPSG: 7856)", None, "epsg_3878")
    ['7856', '3878']
    """
    return re.findall(r"(?i)EPSG[\W_]{0,3}(\d{4,5})\b", "; ".join(filter(None, descriptions)))


def horizontal(crs: CRS | None) -> CRS | None:
    """The plan part of a CRS. None if it is not tied to the earth, as is the 'undefined' CRS of a GeoPackage."""
    if crs is None or crs.name.lower().startswith("undefined") or not (crs.is_projected or crs.is_geographic):
        return None
    return crs.to_2d() if len(crs.axis_info) > 2 else crs


def crs_name(crs: CRS) -> str:
    """Its code and name, for a message."""
    code = crs.to_json_dict().get("id")
    return f"{code['authority']}:{code['code']} ({crs.name})" if code else crs.name


def choose_plane(drawing: Drawing, given: str | None) -> Plane:
    """From the file's own CRS or the one `given`. Adds to the drawing's notes."""
    lines = [line.xy for line in drawing.lines]
    if not all((np.abs(line) < 1e12).all() for line in lines):
        raise InputError("Some of its coordinates are not numbers, or are too large. Export it again.")
    crs = _settle(drawing, given)
    if crs is None:
        drawing.notes.append("The alignment is on a local grid, so there is no base map; --crs would give it one.")
        return Plane(None, drawing.station_unit)
    if drawing.unit is not None and crs.is_geographic:
        raise InputError(f"A design file is drawn on a grid, but {crs_name(crs)} is in degrees. Give --crs its grid.")
    lines = _in_units_of(crs, drawing)
    if not could_be_in(lines, crs):
        raise InputError(f"Its coordinates, such as {_example(lines)}, cannot be in {crs_name(crs)}. Check --crs.")
    if not _within_area(lines, crs):
        doubt = f"The alignment lies outside the area where {crs_name(crs)} is used."
        drawing.notes.append(WarningNote(f"{doubt} Check the CRS, and that easting and northing are not swapped."))
    plane = Plane.on_grid(crs) if drawing.unit is not None else Plane.for_lines(lines, crs)
    kind = "grid length" if plane.projection is None else "ground length, as that CRS is not true to scale here"
    drawing.notes.append(f"The alignment is in {crs_name(crs)}. Lengths are {kind}.")
    return plane


def unit_ratio(drawing: Drawing, crs: CRS | None) -> float:
    """Units of `crs` in one unit of a design file. Programs confuse the two kinds of foot, so those count as one."""
    if drawing.unit is None:
        return 1.0
    ratio = drawing.unit / (drawing.station_unit if crs is None else Plane.on_grid(crs).unit)
    return 1.0 if abs(ratio - 1) < 1e-5 else ratio


def _settle(drawing: Drawing, given: str | None) -> CRS | None:
    """The CRS to use, of the file's and that of `--crs`. None for a local grid."""
    stated = horizontal(drawing.crs)
    if stated is not None and drawing.unit is not None and stated.is_geographic:
        stated = None
    lines = _in_units_of(stated, drawing)
    possible = stated is not None and could_be_in(lines, stated)
    if given is not None:
        wanted = given_crs(given, "--crs")
        if stated is None or not possible or not _within_area(lines, stated):
            return wanted
        if wanted is not None and wanted.equals(stated, ignore_axis_order=True):
            return stated
        # The CRS of a design file is often left over from a template. That of a GIS layer is what its user sees.
        outcome = "--crs was ignored" if drawing.unit is None else "--crs was used instead"
        drawing.notes.append(WarningNote(f"The alignment states that it is in {crs_name(stated)}; {outcome}."))
        return stated if drawing.unit is None else wanted
    if possible or drawing.unit is not None:
        return stated
    remedy = "Give its CRS with --crs, as in --crs EPSG:27700, or --crs local for a site grid in metres."
    if stated is None:
        raise InputError(f"It states no CRS. {remedy}")
    if stated.is_geographic and could_be_in([line[:, ::-1] for line in lines], stated):
        raise InputError("Its latitude and longitude look swapped. Save it with longitude first.")
    claim = "degrees, which is what it implies" if stated.is_geographic else crs_name(stated)
    raise InputError(f"Its coordinates, such as {_example(lines)}, cannot be in {claim}. {remedy}")


def _in_units_of(crs: CRS | None, drawing: Drawing) -> list[np.ndarray]:
    ratio = unit_ratio(drawing, crs)
    return [line.xy * ratio for line in drawing.lines]


def _example(lines: list[np.ndarray]) -> str:
    return "({:.10g}, {:.10g})".format(*lines[0][-1])


def _corners(lines: list[np.ndarray]) -> np.ndarray:
    """The outermost vertices."""
    xy = np.concatenate(lines)
    return xy[np.concatenate([xy.argmin(axis=0), xy.argmax(axis=0)])]


def could_be_in(lines: list[np.ndarray], crs: CRS) -> bool:
    """Whether the lines would be on the earth, and of a road's size, in this CRS."""
    try:
        longitude, latitude = to_degrees(_corners(lines), crs).T
    except ProjError:
        return False
    if not ((np.abs(longitude) <= 360).all() and (np.abs(latitude) < 90).all()):
        return False
    if not crs.is_geographic:
        return True
    steps = np.abs(np.concatenate([np.diff(line, axis=0) for line in lines]))
    return bool(np.minimum(steps, np.abs(steps - 360)).max() <= _LONGEST_SEGMENT)


def _within_area(lines: list[np.ndarray], crs: CRS) -> bool:
    if crs.area_of_use is None:
        return True
    west, south, east, north = crs.area_of_use.bounds
    longitude, latitude = to_degrees(_corners(lines), crs).T
    width = east - west if east > west else east - west + 360
    across = (longitude - west + _AREA_MARGIN) % 360 <= width + 2 * _AREA_MARGIN
    return bool((across & (latitude >= south - _AREA_MARGIN) & (latitude <= north + _AREA_MARGIN)).all())
