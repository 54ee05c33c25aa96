"""IFC 4.3 alignments: horizontal segments, stationing referents and the map conversion."""

import cmath
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from pyproj import CRS

from cbr_gis.alignment.drawing import Drawing, Line
from cbr_gis.alignment.formats import curves
from cbr_gis.alignment.plane import Plane
from cbr_gis.alignment.reference import epsg_codes, stated_crs
from cbr_gis.alignment.route import Stationing
from cbr_gis.errors import InputError, import_extra
from cbr_gis.io.gdal import refuse_larger
from cbr_gis.settings import Settings

LARGEST_MB = 500
_SCHEMA = re.compile(r"(FILE_SCHEMA\s*\(\s*\(\s*')([^']*)")
# The drafts of 4.3 give the start station as a last attribute of the horizontal layout, which the final issue dropped.
_DRAFT_START = re.compile(
    r"#(\d+) *= *IFCALIGNMENTHORIZONTAL *\((?:'[^']*'|[^';])*?, *([-+]?\d+\.\d*(?:E[-+]?\d+)?)\s*\)\s*;"
)
_STATION_ROUNDING = 0.05
# What a damaged model raises when an attribute is missing or of the wrong kind.
_DAMAGE = (RuntimeError, AttributeError, TypeError, ValueError, LookupError, ArithmeticError, AssertionError)


def read(path: Path, settings: Settings) -> Drawing:
    """The alignments that the settings ask for, in map coordinates."""
    ifcopenshell = import_extra("ifcopenshell", "ifc")
    text = _text(path)
    starts = {int(number): float(start) for number, start in _DRAFT_START.findall(text)}
    try:
        return _read_model(ifcopenshell.file.from_string(text), starts, path.stem, settings)
    except InputError:
        raise
    except (ifcopenshell.Error, *_DAMAGE) as error:
        raise InputError(f"It is not a whole IFC model ({error}). Export it again.") from error


def _text(path: Path) -> str:
    refuse_larger(path, LARGEST_MB)
    text = path.read_text("utf-8-sig", errors="replace")
    schema = _SCHEMA.search(text)
    if schema is None or "END-ISO-10303-21" not in text[-1000:]:
        raise InputError("It is not a whole IFC file: its header or its end is missing. Export it again.")
    if not schema[2].upper().startswith("IFC4X3"):
        raise InputError(f"It is {schema[2]}, but alignments are read from IFC 4.3. Export IFC 4.3 or LandXML.")
    # IfcOpenShell knows only the final issue of 4.3. The drafts describe their geometry in the same way.
    return _SCHEMA.sub(r"\1IFC4X3_ADD2", text, count=1)


def _read_model(model: Any, starts: dict[int, float], fallback_name: str, settings: Settings) -> Drawing:
    from ifcopenshell.util.unit import calculate_unit_scale

    found = [
        (alignment, part)
        for alignment in model.by_type("IfcAlignment")
        for part in _nested(alignment, "IfcAlignmentHorizontal")[:1]
    ]
    if not found:
        raise InputError("It holds no IfcAlignment with horizontal segments. Export it with the alignment selected.")
    names = [alignment.Name or fallback_name for alignment, _ in found]
    if len(set(names)) < len(names) == len({horizontal.Name for _, horizontal in found} - {None}):
        # Civil 3D names each IfcAlignment after its profile.
        names = [horizontal.Name for _, horizontal in found]
    unit, angle_unit = calculate_unit_scale(model), calculate_unit_scale(model, "PLANEANGLEUNIT")
    systems = [each.Name for each in model.by_type("IfcProjectedCRS")]
    definitions = [each.WellKnownText for each in model.by_type("IfcWellKnownText")]
    crs = stated_crs(*epsg_codes(*systems), *definitions, *systems)
    origin, rotation = _map_conversion(model, unit, crs)

    def draw(position: int) -> Line:
        alignment, horizontal = found[position]
        line = _centreline(horizontal, unit, angle_unit)
        stationing = _stationing(alignment, starts.get(horizontal.id(), 0.0), line.length, unit)
        mapped = origin + rotation * _placed(line.xy / unit, alignment)
        return replace(curves.through(mapped, line.turn), stationing=stationing)

    return replace(curves.draw_alignments(names, draw, settings.route), crs=crs, unit=unit)


def _nested(parent: Any, kind: str) -> list[Any]:
    return [child for nest in parent.IsNestedBy for child in nest.RelatedObjects if child.is_a(kind)]


def _centreline(horizontal: Any, unit: float, angle_unit: float) -> Line:
    """In metres, since a model may be in millimetres."""
    segments = (each.DesignParameters for each in _nested(horizontal, "IfcAlignmentSegment"))
    elements = curves.limited(
        _draw(each, unit, angle_unit) for each in segments if abs(each.SegmentLength) * unit > 1e-4
    )
    if not elements:
        raise InputError("none of its segments has a length")
    return curves.end_to_end([elements[each] for each in curves.running_order(elements)])


def _draw(segment: Any, unit: float, angle_unit: float) -> Line:
    radii = segment.StartRadiusOfCurvature, segment.EndRadiusOfCurvature
    first, last = (1 / (radius * unit) if radius else 0.0 for radius in radii)
    curvatures = {"LINE": (0.0, 0.0), "CIRCULARARC": (first, first), "CLOTHOID": (first, last)}
    if segment.PredefinedType not in curvatures:
        raise InputError(f"the segment type {segment.PredefinedType} is not supported")
    points, turn = curves.trace(abs(segment.SegmentLength) * unit, *curvatures[segment.PredefinedType])
    start = complex(*segment.StartPoint.Coordinates[:2]) * unit
    return curves.through(start + points * cmath.rect(1, segment.StartDirection * angle_unit), turn)


def _stationing(alignment: Any, default_start: float, length: float, unit: float) -> Stationing:
    """A referent whose station is not what the distance along would give is an equation."""
    from ifcopenshell.util.element import get_pset

    positioned = [product for relation in alignment.Positions for product in relation.RelatedProducts]
    known: list[tuple[float, float, bool]] = []
    for referent in dict.fromkeys(_nested(alignment, "IfcReferent") + [p for p in positioned if p.is_a("IfcReferent")]):
        properties = get_pset(referent, "Pset_Stationing") or {}
        if properties.get("Station") is None:
            continue
        if properties.get("HasIncreasingStation") is False:
            raise InputError("its stations decrease, which is not supported")
        placement = referent.ObjectPlacement
        if placement is not None and placement.is_a("IfcLinearPlacement"):
            along = placement.RelativePlacement.Location.DistanceAlong.wrappedValue
        elif properties.get("IncomingStation") is None and referent.PredefinedType == "STATION" and not known:
            along = 0.0
        elif referent.PredefinedType == "STATION":
            raise InputError(f"station {referent.Name!r} does not say how far along it is")
        else:
            continue
        known.append((along * unit, properties["Station"] * unit, referent.PredefinedType == "STATION"))
    # Other referents, such as kilometre signs, count only where the model has no station of its own.
    stations = sorted(row[:2] for row in known if row[2]) or sorted(row[:2] for row in known)
    start = lead = stations[0][1] - stations[0][0] if stations else default_start * unit
    equations = []
    for distance, station in stations:
        if abs(station - distance - lead) > _STATION_ROUNDING:
            equations.append((distance, station))
            lead = station - distance
    return Stationing.with_equations(start, length, equations)


def _placed(xy: np.ndarray, alignment: Any) -> np.ndarray:
    from ifcopenshell.util.placement import get_local_placement

    matrix = get_local_placement(alignment.ObjectPlacement)
    x, y = (xy @ matrix[:2, :2].T + matrix[:2, 3]).T
    return x + 1j * y


def _map_conversion(model: Any, unit: float, crs: CRS | None) -> tuple[complex, complex]:
    """The shift, and the rotation with its grid scale, from model to map. Both keep the model's unit."""
    from ifcopenshell.util.geolocation import get_helmert_transformation_parameters, get_wcs

    helmert = get_helmert_transformation_parameters(model)
    if helmert is None:
        return 0j, 1 + 0j
    origin = complex(helmert.e, helmert.n)
    # Exporters seldom agree with their own MapUnit, but no map coordinate in metres or feet reaches 100 million.
    map_unit = Plane.on_grid(crs).unit if crs is not None and crs.is_projected else unit if unit > 0.1 else 1.0
    if abs(origin) > 1e8 or abs(map_unit / unit - 1) < 1e-5:
        map_unit = unit
    # Scale holds the grid's scale factor, and should hold the change of unit as well.
    scales = [helmert.scale * helmert.factor_x * each for each in (1, map_unit / unit)]
    scale = next((each for each in scales if abs(each - 1) < 0.01), 1.0)
    rotation = cmath.rect(scale, cmath.phase(complex(helmert.xaa, helmert.xao)))
    world = get_wcs(model)
    shift = 0j if world is None else complex(*world[:2, 3])
    return origin * map_unit / unit - rotation * shift, rotation
