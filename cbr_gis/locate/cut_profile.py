"""Depth of cut along each route, from a LandXML design profile and a ground profile or terrain raster."""

import math
import re
from functools import cache
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np
from pyproj import CRS

from cbr_gis.alignment.drawing import Drawing, Line
from cbr_gis.alignment.formats.landxml import Document, centreline, number, numbers, read_document, start_station
from cbr_gis.alignment.network import Alignment, route_key
from cbr_gis.alignment.plane import transform
from cbr_gis.alignment.reference import unit_ratio
from cbr_gis.alignment.route import Route
from cbr_gis.chainage import FOOT
from cbr_gis.errors import InputError
from cbr_gis.io.gdal import local_file, naming
from cbr_gis.messages import WarningNote
from cbr_gis.settings import Settings

_SPACING = 5.0  # metres between the levels that are compared
_TIE_SPACING = 50.0  # metres between the points that tie the design to the route
_BESIDE = 30.0  # a design alignment this close to a route, and running with it, is that route's
_EXISTING = re.compile(r"exist|natural|ground|terrain|terren|(?<![a-z])(eg|egl|og|ogl|ngl|tn)(?![a-z])", re.I)


def read_cut_profile(path: Path, alignment: Alignment, settings: Settings) -> tuple[dict[str, np.ndarray], list[str]]:
    """For each route, rows of distance, metres of cut and ground level; and notes."""
    document = read_document(path)
    designs = [each for each in document.alignments if each.find("Profile/ProfAlign/*") is not None]
    if not designs:
        raise InputError("It has no design profile (ProfAlign). Export it again with the profile selected.")
    crs = alignment.crs if settings.crs or document.crs is None else document.crs
    cuts, notes = {}, []
    faults: list[str] = []

    @cache
    def drawn(design: Element) -> Line | None:
        try:
            return centreline(design, document, [])
        except InputError as error:
            faults.append(WarningNote(f"The profile of {design.get('name', '')!r} cannot be used, as {error}."))
            return None

    for route in alignment.routes:
        candidates = [each for each in designs if route_key(each.get("name")) == route_key(route.name)] or designs
        lines = {each: line for each in candidates if (line := drawn(each))}
        ties = {each: _tie(line, route, document, crs) for each, line in lines.items()}
        design = max(ties, key=lambda each: ties[each][2], default=None)
        if design is None or not ties[design][2]:
            continue
        try:
            along, road_level, ground_level, words = _levels(design, lines[design], document, settings)
        except InputError as error:
            raise InputError(f"The profile for {route.name} cannot be used, as {error}.") from error
        distance = np.interp(along, *ties[design][:2])
        order = np.argsort(distance, kind="stable")[: np.isfinite(distance).sum()]
        if settings.terrain:
            ground_level = _terrain(settings.terrain, route.point_at(distance), alignment, document)
        cut = ground_level - road_level + settings.pavement_depth
        cuts[route.name] = np.array([distance, cut, ground_level])[:, order]
        notes.append(f"Depth of cut on {route.name} is {words}, plus the depth of pavement.")
    if not cuts:
        remedy = "Give the same file as --alignment, or check --crs."
        raise InputError(f"None of its profiles follows the road. {faults[0] if faults else remedy}")
    return cuts, [*faults, *notes][:8]


def design_levels(profile: Element, station: np.ndarray) -> np.ndarray:
    """Levels along a ProfAlign, in the file's units. NaN beyond its ends."""
    rows = [numbers(each.text, each.tag)[:2] for each in profile]
    if len(rows) < 2 or any(len(row) < 2 for row in rows) or (np.diff([row[0] for row in rows]) < 0).any():
        raise InputError("its points are incomplete or out of order")
    at, level = np.array(rows).T
    grades = np.diff(level) / np.maximum(np.diff(at), 1e-9)
    levels = _interpolated(station, at, level)
    for element, middle, change in zip(profile[1:-1], at[1:-1], np.diff(grades), strict=True):
        before, after = _curve_lengths(element, change)
        if before > 0 and after > 0:
            on_curve = slice(*np.searchsorted(station, [middle - before, middle + after]))
            from_middle = station[on_curve] - middle
            share = 1 - np.where(from_middle < 0, -from_middle / before, from_middle / after)
            levels[on_curve] += change * before * after / (2 * (before + after)) * share**2
    return levels


def _curve_lengths(element: Element, change: float) -> tuple[float, float]:
    """Before and after the intersection point. At road gradients a circle is a parabola to a few millimetres."""
    match element.tag:
        case "PVI":
            return 0.0, 0.0
        case "UnsymParaCurve":
            return number(element, "lengthIn"), number(element, "lengthOut")
        case "ParaCurve" | "CircCurve":
            length = number(element, "length", abs(number(element, "radius", 0.0) * change))
            return length / 2, length / 2
    raise InputError(f"the vertical element {element.tag} is not supported")


def _interpolated(station: np.ndarray, at: np.ndarray, level: np.ndarray) -> np.ndarray:
    within = (station >= at[0] - 0.05) & (station <= at[-1] + 0.05)
    return np.where(within, np.interp(station, at, level), np.nan)


def _levels(
    design: Element, line: Line, document: Document, settings: Settings
) -> tuple[np.ndarray, np.ndarray, np.ndarray, str]:
    """Metres along the design alignment, the road and ground levels there, and words for where they came from."""
    length = line.length * document.unit
    along = np.linspace(0, length, math.ceil(length / _SPACING) + 1)
    profiles = [each for each in design.findall("Profile/ProfAlign") if len(each)]
    profile = max(
        profiles, key=lambda each: (each.get("state") != "existing", not any(_looks_existing(each)), _extent(each))
    )
    station = start_station(design, design.findall("CoordGeom/*")[0]) + along / document.unit
    assert line.stationing is not None
    equated = line.stationing.chainage_at(along) / document.unit
    # Profiles should ignore station equations, but some programs apply them.
    last = numbers(profile[-1].text, profile[-1].tag)[0]
    if abs(last - equated[-1]) < abs(last - station[-1]) and (np.diff(equated) > 0).all():
        station = equated
    ground, source = np.full(len(along), np.nan), "the terrain raster"
    if not settings.terrain:
        # Some programs write the ground as one more ProfAlign.
        others = [each for each in profiles if each is not profile and any(_looks_existing(each))]
        surfaces = design.findall("Profile/ProfSurf") or others
        if not surfaces:
            raise InputError("it has no ground profile (ProfSurf). Export one, or give a raster with --terrain")
        surface = max(surfaces, key=_looks_existing)
        source = f"ground profile {surface.get('name', '')!r}"
        if surface in others:
            ground = design_levels(surface, station)
        for points in surface.findall("PntList2D"):
            values = numbers(points.text, "ground profile")
            if len(values) % 2 or (np.diff(values[::2]) < 0).any():
                raise InputError("its ground profile is incomplete or out of order")
            if len(values):
                ground = np.fmax(ground, _interpolated(station, values[::2], values[1::2]))
    road = design_levels(profile, station) * document.level_unit
    return along, road, ground * document.level_unit, f"{source} less design profile {profile.get('name', '')!r}"


def _extent(profile: Element) -> int:
    stations = [numbers(each.text, each.tag)[:1] for each in profile]
    if not all(map(len, stations)):
        raise InputError("its points are incomplete or out of order")
    return round(float(np.ptp(stations)))


def _looks_existing(surface: Element) -> tuple[bool, bool]:
    return bool(_EXISTING.search(surface.get("name", ""))), surface.get("state") == "existing"


def _tie(line: Line, route: Route, document: Document, crs: CRS | None) -> tuple[np.ndarray, np.ndarray, float]:
    """Metres along the design, the distance on the route beside each (or NaN), and how well the two agree.

    They are matched by position, since the route may be reversed, have other chainage, or be from another file.
    """
    if crs is not None and crs.is_geographic:
        return np.zeros(1), np.full(1, np.nan), 0.0
    vertices = np.concatenate([[0], np.cumsum(line.segment_lengths)]) * document.unit
    along = np.linspace(0, vertices[-1], math.ceil(vertices[-1] / _TIE_SPACING) + 1)
    xy = np.column_stack([np.interp(along, vertices, axis) for axis in line.xy.T])
    ratio = unit_ratio(Drawing([], unit=document.unit), crs)
    distance, offset, beyond = route.measure(transform(xy * ratio, crs, route.plane.crs))
    distance, aside = distance + beyond, np.sqrt(np.maximum(offset**2 - beyond**2, 0))
    beside = (aside <= _BESIDE) & (np.abs(beyond) <= _TIE_SPACING)
    in_step = beside[1:] & beside[:-1] & (np.abs(np.abs(np.diff(distance)) / np.diff(along) - 1) < 0.2)
    tied = np.append(in_step, False) | np.append(False, in_step)
    return along, np.where(tied, distance, np.nan), float((along[1] / (1 + aside[tied])).sum())


def _terrain(source: str, xy: np.ndarray, alignment: Alignment, document: Document) -> np.ndarray:
    """Ground levels in metres. A raster that does not name its unit is in that of its grid."""
    from cbr_gis.alignment.rasters import open_raster, raster_crs, values_at

    with naming(f"terrain {source}"), open_raster(local_file(source)) as raster:
        levels, crs = values_at(raster, xy, alignment.crs, smooth=True), raster_crs(raster)
        if named := (raster.units[0] or "").lower():
            return levels * (FOOT if re.search("ft|foot|feet", named) else 1)
        if crs is None:
            return levels * document.level_unit
        return levels * (crs.axis_info[0].unit_conversion_factor if crs.is_projected else 1)
