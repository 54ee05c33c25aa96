"""The geometry of LandXML elements. It is taken from their points, since vendors disagree on what `dir` means."""

import cmath
import math
import re
from xml.etree.ElementTree import Element

import numpy as np

from cbr_gis.alignment.drawing import Line
from cbr_gis.alignment.formats import curves
from cbr_gis.errors import InputError

_NO_LENGTH = 0.005  # rounding can put the ends of a shorter arc in the wrong order, which would make it a whole circle
_ENDLESS = re.compile(r"inf|e\+?0*[1-9]\d", re.I)  # INF, 1.#INF, Infinity, or a huge number such as 1E+30


def draw(element: Element, points: dict[str, str]) -> Line:
    """A Line, Curve, Spiral or IrregularLine. A single point if it has no length."""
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
