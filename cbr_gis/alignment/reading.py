"""From any kind of alignment file to routes, with true distances, and chainage from design stations or M values."""

from dataclasses import replace
from importlib import import_module
from itertools import compress
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import geopandas as gpd
import numpy as np
import pandas as pd

from cbr_gis.alignment.drawing import Drawing, Line, chosen
from cbr_gis.alignment.formats.gis import read_frame, read_gis
from cbr_gis.alignment.joining import route_lines, split_by_label
from cbr_gis.alignment.network import Alignment, route_key
from cbr_gis.alignment.plane import Plane, ground_lengths
from cbr_gis.alignment.reference import choose_plane, unit_ratio
from cbr_gis.alignment.route import Route, Stationing
from cbr_gis.chainage import FOOT, Notation, notation_named, read_chainages
from cbr_gis.chainage.notation import MILE
from cbr_gis.chainage.units import Unit, job_units
from cbr_gis.errors import InputError
from cbr_gis.io.gdal import local_file, naming
from cbr_gis.messages import count, listing
from cbr_gis.settings import Settings

SHORTEST_ROUTE = 1.0
LONGEST_JOB = 50_000_000.0
MOST_ROUTES = 5_000
ROUTES_DESCRIBED = 8
# Each module has `read(path, settings) -> Drawing`, and is imported only for its own files.
_READERS = {".xml": "landxml", ".landxml": "landxml", ".ifc": "ifc", ".dxf": "dxf", ".kml": "kml", ".kmz": "kml"}
_CLOSED_FORMATS = (".dwg", ".alg", ".12da", ".rvt")

AlignmentSource: TypeAlias = str | PathLike[str] | gpd.GeoDataFrame | gpd.GeoSeries
_LONGEST_CHORD = 250.0  # metres: over this length, what is straight in one CRS is straight in any other
_M_UNITS = {"metres": 1.0, "kilometres": 1000.0, "feet": FOOT, "miles": MILE}
_M_STRETCH = 1.2  # M values may differ from length by this factor, and still be chainage
_M_ROUNDING = 1.0  # metres by which M may disagree where two parts meet


def read_routes(source: AlignmentSource, settings: Settings | None = None, as_one: bool = False) -> Alignment:
    """The routes of a LandXML, IFC, DXF, KML or GIS file, or of a layer in memory, before any calibration to posts.

    With `as_one`, lines that meet end to end are joined whatever their names.
    """
    settings = settings or Settings()
    if isinstance(source, gpd.GeoSeries):
        source = gpd.GeoDataFrame(geometry=source)
    if isinstance(source, gpd.GeoDataFrame):
        with naming("The alignment"):
            alignment = _assemble(read_frame(source, settings), "route", settings, as_one)
    elif isinstance(source, str | PathLike):
        with naming(str(source)):
            path = local_file(Path(source))
            alignment = _assemble(_read_file(path, settings), path.stem, settings, as_one)
    else:
        raise InputError(f"The alignment must be a path or a GeoDataFrame of lines, not a {type(source).__name__}.")
    if settings.start_chainage is None:
        return alignment
    start = _start_chainage(alignment, settings)
    routes = [replace(route, stationing=route.stationing.starting_at(start)) for route in alignment.routes]
    return replace(alignment, routes=tuple(routes))


def _read_file(path: Path, settings: Settings) -> Drawing:
    suffix = path.suffix.lower()
    if suffix in _CLOSED_FORMATS:
        raise InputError(f"{suffix[1:].upper()} files cannot be read. Export the alignment as LandXML or DXF.")
    if suffix in _READERS:
        return import_module(f"cbr_gis.alignment.formats.{_READERS[suffix]}").read(path, settings)
    return read_gis(path, settings)


def _assemble(drawing: Drawing, fallback_name: str, settings: Settings, as_one: bool) -> Alignment:
    plane = choose_plane(drawing, settings.crs)
    unit = _station_unit(drawing, plane)
    units = job_units(notation_named(settings.chainage_format, unit))
    lines, left_out = _wanted(_on_plane(drawing, plane, units.road), settings.route)
    named = route_lines(lines, plane, fallback_name, drawing.named and not as_one, units.length, drawing.notes)
    if not {route_key(name) for name in settings.route} <= {route_key(line.route) for line in lines}:
        taken = dict(compress(named.items(), chosen(list(named), settings.route)))
        named, left_out = taken, [name for name in named if name not in taken]
    left_out += [name for name in drawing.every_route if name not in named]
    if len(named) > MOST_ROUTES:
        raise InputError(f"It has over {MOST_ROUTES:,} routes. Choose some with --route, --route-field or --layer.")
    short = [name for name, line in named.items() if line.length < SHORTEST_ROUTE]
    if len(short) == len(named):
        raise InputError(
            f"Its lines are under {units.length.text(SHORTEST_ROUTE)} long. If they are in degrees, give --crs 4326."
        )
    if short:
        drawing.notes.append(f"Lines under {units.length.text(SHORTEST_ROUTE)} long were left out: {listing(short)}.")
    routes = tuple(measure(name, line, plane, settings.reverse) for name, line in named.items() if name not in short)
    return Alignment(routes, plane, unit, tuple(drawing.notes), tuple(left_out), tuple(drawing.unreadable))


def _station_unit(drawing: Drawing, plane: Plane) -> float:
    """A design file says its own unit. A plain line on an American grid in feet has its stations in feet too."""
    axis = plane.crs.axis_info[0] if plane.crs and drawing.unit is None else None
    return (
        axis.unit_conversion_factor if axis and axis.unit_name in ("foot", "US survey foot") else drawing.station_unit
    )


def _on_plane(drawing: Drawing, plane: Plane, road: Unit) -> list[Line]:
    points = plane.forward(np.concatenate([line.xy for line in drawing.lines]) * unit_ratio(drawing, plane.crs))
    breaks = np.cumsum([len(line.xy) for line in drawing.lines])[:-1]
    lines = [replace(line, xy=xy) for line, xy in zip(drawing.lines, np.split(points, breaks), strict=True)]
    if not sum(line.length for line in lines) <= LONGEST_JOB:
        raise InputError(
            f"Its lines are over {road.convert(LONGEST_JOB):,.0f} {road.symbol} long, more than one job can hold. "
            "Look for a stray vertex or a wrong CRS, or split the network."
        )
    return lines


def _wanted(lines: list[Line], wanted: tuple[str, ...]) -> tuple[list[Line], list[str]]:
    """The lines that `--route` asks for, and the other routes' names; or all lines, if that cannot yet be told.

    They are chosen before they are joined, so that a branch in a route that is not wanted does not matter.
    """
    asked = {route_key(name) for name in wanted}
    if any(route_key(line.label) in asked for line in lines):
        lines = split_by_label(lines)
    if not asked or not asked <= {route_key(line.route) for line in lines}:
        return lines, []
    others = {line.route for line in lines if route_key(line.route) not in asked}
    return [line for line in lines if route_key(line.route) in asked], sorted(others)


def _start_chainage(alignment: Alignment, settings: Settings) -> float:
    text = str(settings.start_chainage)
    try:
        start = float(text)
    except ValueError:
        # The line has no chainage yet to test a notation against, so it is passed only to say that it is in feet.
        in_feet = alignment if alignment.metres_per_unit != 1 else None
        start = read_chainages(pd.Series([text]), "chainage", settings, in_feet, "--start-chainage")[0][0]
    if not abs(start) < 1e8:
        raise InputError(f"--start-chainage is {text!r}, but must be a chainage, as in 12+000 or 12000.")
    return float(start)


def describe_routes(alignment: Alignment, notation: Notation) -> list[str]:
    """Say how each route is measured, and which end chainage starts from."""
    notes, units = [], job_units(notation)
    for route in alignment.routes[:ROUTES_DESCRIBED]:
        first = float(route.chainage_at(0))
        start = notation.format(first, 2) if first else "zero"
        equations = f", with {count(len(route.equations), 'station equation')}" if len(route.equations) else ""
        notes.append(
            f"Route {route.name} is {units.length.convert(route.length):,.1f} {units.length.symbol} long. "
            f"Chainage is {start} at its {_start_end(route)} ({alignment.plane.place(route.xy[0])}) "
            f"and follows {route.follows}{equations}."
        )
    if rest := alignment.routes[ROUTES_DESCRIBED:]:
        notes.append(f"The other {count(len(rest), 'route')} come to {units.road.text(sum(r.length for r in rest))}.")
    return notes


def _start_end(route: Route) -> str:
    if route.is_ring:
        return "start"
    east, north = route.plane.east_and_north(route.xy[-1], route.xy[0])
    compass = ("east", "north-east", "north", "north-west", "west", "south-west", "south", "south-east")
    return f"{compass[round(np.arctan2(north, east) / (np.pi / 4)) % 8]} end"


def measure(name: str, line: Line, plane: Plane, reverse: bool) -> Route:
    """The route along a line whose vertices are on the plane."""
    line = replace(line, xy=plane.back(line.xy))
    if plane.projection is not None:
        line = _densified(line, plane)
    measured = np.isfinite(line.m).all() and not reverse
    if measured and line.m[-1] < line.m[0] and _from_m_values(line.reversed(), plane):
        line = line.reversed()
    follows = "the design stations" if line.stationing else "its length"
    if reverse:
        line, follows = line.reversed(), "its length, reversed"
    elif measured and (found := _from_m_values(line, plane)):
        line, follows = replace(line, stationing=found[0]), f"its M values, in {found[1]}"
    elif np.nan_to_num(line.m).any():
        follows = "its length, as its M values are incomplete, restart or do not match that length"
    steps = _steps(line, plane)
    kept = np.concatenate([[True], steps > 1e-6])
    distance = np.concatenate([[0], np.cumsum(steps[kept[1:]])])
    stationing = line.stationing or Stationing.with_equations(0, distance[-1], [])
    if len(distance) > 1:
        stationing = Stationing(stationing.distance / stationing.distance[-1] * distance[-1], stationing.chainage)
    return Route(name, line.xy[kept], distance, line.turn[kept[1:]], stationing, plane, follows)


def _steps(line: Line, plane: Plane) -> np.ndarray:
    if plane.crs is None or plane.projection is None:
        return line.segment_lengths * plane.unit
    return ground_lengths(line.xy, plane.crs)


def _densified(line: Line, plane: Plane) -> Line:
    """With vertices added along each segment as the file's own CRS draws it."""
    xy = line.xy.copy()
    if plane.crs is not None and plane.crs.is_geographic:
        xy[:, 0] = np.unwrap(xy[:, 0], period=360)
    pieces = np.ceil(_steps(line, plane) / _LONGEST_CHORD).clip(1).astype(int)
    old = np.concatenate([[0], np.cumsum(pieces)])
    x, y, m = (np.interp(np.arange(old[-1] + 1), old, values) for values in (*xy.T, line.m))
    return replace(line, xy=np.column_stack([x, y]), turn=np.zeros(old[-1]), m=m)


def _from_m_values(line: Line, plane: Plane) -> tuple[Stationing, str] | None:
    """M values are chainage if they only rise, and at about the rate of length in some usual unit."""
    steps, rises = _steps(line, plane), np.diff(line.m)
    along = steps > 1e-6
    for unit, metres in _M_UNITS.items():
        if not 1 / _M_STRETCH <= rises[along].sum() * metres / max(steps.sum(), 1e-9) <= _M_STRETCH:
            continue
        if (rises * metres < -_M_ROUNDING).any():
            return None
        distance = np.concatenate([[0], np.cumsum(steps * along)])
        chainage = np.maximum.accumulate(line.m * metres)
        # A jump where two parts meet is an equation. Other repeats of a distance or an M value are dropped.
        jump = ~along & (np.diff(chainage) > _M_ROUNDING) & (distance[1:] > 0) & (distance[1:] < distance[-1])
        kept = np.concatenate([[True], along & (np.diff(chainage) > 0) | jump])
        distance, chainage = distance[kept], chainage[kept]
        distance[-1] = steps[along].sum()
        return Stationing(distance, chainage), unit
    return None
