"""LandXML alignments: their units, CRS, stations and elements."""

import cmath
import math
import re
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np
from pyproj import CRS

from cbr_gis.alignment.drawing import US_SURVEY_FOOT, Drawing, Line
from cbr_gis.alignment.formats import curves
from cbr_gis.alignment.reference import epsg_codes, stated_crs
from cbr_gis.alignment.route import Stationing
from cbr_gis.chainage import FOOT
from cbr_gis.chainage.notation import MILE
from cbr_gis.errors import InputError
from cbr_gis.io.xml_stream import Wanted, read_elements
from cbr_gis.messages import WarningNote
from cbr_gis.settings import Settings

_METRES = {
    "meter": 1.0, "metre": 1.0, "millimeter": 0.001, "centimeter": 0.01, "kilometer": 1000.0,
    "foot": FOOT, "feet": FOOT, "internationalfoot": FOOT, "ussurveyfoot": US_SURVEY_FOOT, "inch": FOOT / 12,
    "mile": MILE,
}  # fmt: skip
_BULKY = ("Surfaces", "CrossSects", "Cant", "Superelevation", "Feature")
_STATION_ROUNDING = 0.1
_NO_LENGTH = 0.005  # rounding can put the ends of a shorter arc in the wrong order, which would make it a whole circle
_ENDLESS = re.compile(r"inf|e\+?0*[1-9]\d", re.I)  # INF, 1.#INF, Infinity, or a huge number such as 1E+30


@dataclass(frozen=True)
class Document:
    """What a LandXML file says about its alignments. Lengths in it are in its own `unit`."""

    alignments: list[Element]
    points: dict[str, str]
    """The text of each named point that an alignment refers to."""
    unit: float
    level_unit: float
    crs: CRS | None


def read(path: Path, settings: Settings) -> Drawing:
    """The alignments that the settings ask for."""
    document = read_document(path)
    names = [each.get("name", "").strip() or path.stem for each in document.alignments]
    notes: list[str] = []
    drawing = curves.draw_alignments(
        names, lambda at: centreline(document.alignments[at], document, notes), settings.route
    )
    return replace(drawing, crs=document.crs, unit=document.unit, notes=[*notes, *drawing.notes])


def read_document(path: Path) -> Document:
    """Stream the file, keeping only what alignments need."""
    root = _read(path, lambda tag, _: tag in ("Alignment", "Metric", "Imperial", "CoordinateSystem"))
    if root.tag != "LandXML":
        raise InputError(f"It is XML, but its root is <{root.tag}>, not <LandXML>. Give a LandXML file.")
    alignments = [each for each in root.findall("Alignment") if each.find("CoordGeom/*") is not None]
    if not alignments:
        raise InputError("It holds no alignment. Export it again with the alignment selected.")
    units = next((each for each in root if each.tag in ("Metric", "Imperial")), None)
    if units is None:
        raise InputError("It has no <Units>, so it could be in metres or feet. Export it again.")
    linear = units.get("linearUnit", "meter" if units.tag == "Metric" else "")
    references = {each.get("pntRef") for each in root.iter() if not (each.text or "").strip()} - {None}
    points: list[Element] = []
    if references:
        points += _read(path, lambda tag, attributes: tag == "CgPoint" and attributes.get("name") in references)
    system = root.find("CoordinateSystem")
    unit = _metres(linear)
    # Programs leave the schema's default of metres on levels that are in feet.
    level_unit = unit if units.tag == "Imperial" else _metres(units.get("elevationUnit", linear))
    return Document(
        alignments,
        {point.get("name", ""): point.text or "" for point in points},
        unit,
        level_unit,
        None if system is None else _crs(system),
    )


def centreline(alignment: Element, document: Document, notes: list[str]) -> Line:
    """One alignment with its stations. Adds to `notes`."""
    elements = alignment.findall("CoordGeom/*")
    drawn = curves.limited(_draw(position, each, document) for position, each in enumerate(elements, 1))
    has_length = [len(line.xy) > 1 for line in drawn]
    elements, lines = list(compress(elements, has_length)), list(compress(drawn, has_length))
    if not lines:
        raise InputError("none of its elements has a length")
    order = curves.running_order(lines)
    elements, lines = [elements[each] for each in order], [lines[each] for each in order]
    line = curves.end_to_end(lines)
    stated = number(alignment, "length", line.length)
    if abs(stated - line.length) > _STATION_ROUNDING:
        notes.append(
            WarningNote(
                f"Alignment {alignment.get('name', '')} states a length of {stated:,.3f}, but its elements add "
                f"up to {line.length:,.3f}. The elements were used."
            )
        )
    start = start_station(alignment, elements[0])
    equations = _equations(alignment, start, line.length, notes) or _implied_equations(elements, lines, start)
    in_metres = [(distance * document.unit, ahead * document.unit) for distance, ahead in equations]
    stationing = Stationing.with_equations(start * document.unit, line.length * document.unit, in_metres)
    return replace(line, stationing=stationing)


def start_station(alignment: Element, first_element: Element) -> float:
    """In the file's unit."""
    return number(alignment, "staStart", number(first_element, "staStart", 0.0))


def _draw(position: int, element: Element, document: Document) -> Line:
    try:
        return _geometry(element, document.points)
    except InputError as error:
        raise InputError(f"in element {position} (a {element.tag}), {error}") from error


def _read(path: Path, wanted: Wanted) -> Element:
    with path.open("rb") as file:
        return read_elements(file, wanted, _BULKY)


def _metres(unit: str) -> float:
    metres = _METRES.get(re.sub(r"\W|s$", "", unit.lower()))
    if metres is None:
        raise InputError(f"Its linear unit is {unit!r}. Export it in metres, feet or US survey feet.")
    return metres


def _crs(system: Element) -> CRS | None:
    names = map(system.get, ("horizontalCoordinateSystemName", "name", "desc", "horizontalDatum"))
    return stated_crs(system.get("epsgCode"), system.get("ogcWktCode"), *epsg_codes(*names))


def _equations(alignment: Element, start: float, length: float, notes: list[str]) -> list[tuple[float, float]]:
    """The distance and ahead station of each equation. Adds to `notes`."""
    equations: list[tuple[float, float]] = []
    stated = alignment.findall("StaEquation")
    for equation in sorted(stated, key=lambda each: number(each, "staInternal", 0.0)):
        if equation.get("staIncrement") == "decreasing":
            raise InputError("its stations decrease after an equation, which is not supported")
        last_distance, last_ahead = equations[-1] if equations else (0.0, start)
        by_back = last_distance + number(equation, "staBack", math.nan) - last_ahead
        internal = number(equation, "staInternal", by_back + start)
        # The internal station counts on from the start station, though some programs count it from zero.
        distance = by_back if abs(internal - by_back) < _STATION_ROUNDING else internal - start
        if abs(distance - by_back) > _STATION_ROUNDING:
            by_internal = 0 <= distance <= length
            distance = distance if by_internal else by_back
            notes.append(
                WarningNote(
                    f"In alignment {alignment.get('name', '')}, the back and internal stations of the equation to "
                    f"{equation.get('staAhead')} disagree. It was placed by its "
                    f"{'internal' if by_internal else 'back'} station: check the chainage beyond it."
                )
            )
        if not distance >= last_distance - _STATION_ROUNDING:
            raise InputError("a station equation does not say where it is, or lies before the start")
        equations.append((max(distance, 0.0), number(equation, "staAhead")))
    return equations


def _implied_equations(elements: list[Element], lines: list[Line], start: float) -> list[tuple[float, float]]:
    """Some programs write no equation, and only let the stations of the elements jump."""
    equations = []
    distance, expected = 0.0, math.nan
    stations = [number(element, "staStart", math.nan) for element in elements]
    if not abs(stations[0] - start) <= _STATION_ROUNDING or len(set(stations)) < len(stations):
        return []
    for station, line in zip(stations, lines, strict=True):
        if abs(station - expected) > _STATION_ROUNDING:
            equations.append((distance, station))
        distance, expected = distance + line.length, station + line.length
    return equations


def _geometry(element: Element, points: dict[str, str]) -> Line:
    """From the element's points, since vendors disagree on what `dir` means. A single point if it has no length."""
    if element.tag not in ("Line", "Curve", "Spiral", "IrregularLine"):
        raise InputError("the kind of element is not supported")
    start, end = (_point(element, tag, points) for tag in ("Start", "End"))
    if start is None or end is None:
        raise InputError("the Start or End is missing")
    if element.tag == "IrregularLine":
        return curves.through([start, *_point_list(element), end])
    if abs(end - start) < _NO_LENGTH and number(element, "length", 0.0) < curves.LARGEST_MISFIT:
        return curves.through([start])
    if element.tag == "Line":
        return curves.through([start, end])
    if element.tag == "Curve":
        return _arc(element, start, end, _point(element, "Center", points))
    return _spiral(element, start, end)


def number(element: Element, attribute: str, default: float | None = None) -> float:
    """A numeric attribute."""
    text = element.get(attribute, "").strip()
    if not text and default is not None:
        return default
    values = numbers(text, f"{attribute} of {element.tag}")
    if len(values) != 1:
        raise InputError(f"the {attribute} of {element.tag} is {repr(text) if text else 'missing'}")
    return float(values[0])


def numbers(text: str | None, what: str) -> np.ndarray:
    """A list of numbers with spaces between them."""
    try:
        values = np.array((text or "").split(), float)
    except ValueError:
        values = np.array([math.nan])
    if not (np.abs(values) < 1e12).all():
        raise InputError(f"the {what} is {(text or '').strip()[:60]!r}, where plain numbers are needed")
    return values


def _point(element: Element, tag: str, points: dict[str, str]) -> complex | None:
    child = element.find(tag)
    if child is None:
        return None
    values = numbers((child.text or "").strip() or points.get(child.get("pntRef", "")), f"{tag} point")
    if len(values) not in (2, 3):
        raise InputError(f"the {tag} point is not a northing and an easting")
    return complex(values[1], values[0])


def _point_list(element: Element) -> np.ndarray:
    for tag, size in (("PntList2D", 2), ("PntList3D", 3)):
        values = numbers(element.findtext(tag), tag)
        if len(values) and len(values) % size == 0:
            return values[1::size] + 1j * values[::size]
    raise InputError("the list of points is missing or incomplete")


def _left(element: Element) -> int:
    rotation = element.get("rot", "").strip().lower()
    if rotation not in ("cw", "ccw"):
        raise InputError("rot is neither cw nor ccw")
    return 1 if rotation == "ccw" else -1


def _curvature(element: Element, attribute: str) -> float:
    if _ENDLESS.search(element.get(attribute, "")):
        return 0.0
    radius = abs(number(element, attribute, 0.0))
    return _left(element) / radius if radius else 0.0


def _arc(element: Element, start: complex, end: complex, centre: complex | None) -> Line:
    left, length = _left(element), abs(number(element, "length", 0.0))
    if centre is None or centre in (start, end):
        curvature = _curvature(element, "radius")
        if not curvature:
            raise InputError("there is neither a Center nor a radius")
        length = length or 2 * math.asin(min(abs((end - start) * curvature) / 2, 1)) / abs(curvature)
        return curves.between(start, end, length, curvature, curvature)
    if abs(abs(start - centre) - abs(end - centre)) > curves.LARGEST_MISFIT:
        raise InputError("the Start and End are not equally far from the Center")
    sweep = (left * cmath.phase((end - centre) / (start - centre))) % math.tau
    if abs(end - start) < curves.LARGEST_MISFIT and sweep < math.pi < length / abs(start - centre):
        sweep += math.tau  # a whole circle, such as a roundabout
    line = curves.around(centre, start, end, left * sweep)
    if length and abs(line.length - length) > curves.LARGEST_MISFIT + 0.01 * length:
        raise InputError(
            f"the length is {length:,.2f} but the points and rot give {line.length:,.2f} "
            "(points must be northing first)"
        )
    return line


def _spiral(element: Element, start: complex, end: complex) -> Line:
    kind = element.get("spiType", "clothoid").strip()
    if kind.lower() != "clothoid":
        raise InputError(f"the spiral type {kind!r} is not supported")
    curvatures = _curvature(element, "radiusStart"), _curvature(element, "radiusEnd")
    if not any(curvatures):
        raise InputError("neither end has a radius")
    return curves.between(start, end, number(element, "length"), *curvatures)
