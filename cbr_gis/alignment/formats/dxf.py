"""Centrelines from a DXF drawing: polylines with bulges, lines, arcs and splines on one layer."""

import logging
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import islice, pairwise
from pathlib import Path
from typing import Any

import ezdxf
import numpy as np
from ezdxf.document import Drawing as Document
from ezdxf.lldxf.const import DXFError
from pyproj import CRS

from cbr_gis.alignment.drawing import US_SURVEY_FOOT, Drawing, Line
from cbr_gis.alignment.formats import curves
from cbr_gis.alignment.formats.gis import centreline_layers, choose_layer
from cbr_gis.alignment.plane import Plane
from cbr_gis.alignment.reference import stated_crs
from cbr_gis.chainage import FOOT
from cbr_gis.errors import InputError
from cbr_gis.io.gdal import refuse_larger
from cbr_gis.settings import Settings

LARGEST_MB = 200
_MOST_IN_BLOCKS = 50_000
_MOST_IN_A_SPLINE = 100_000
_KINDS = ("LWPOLYLINE", "POLYLINE", "LINE", "ARC", "SPLINE", "ELLIPSE")
_FEET = {2: FOOT, 21: US_SURVEY_FOOT}  # by $INSUNITS
_MILLIMETRES = 4
# What ezdxf lets through from a damaged file, besides its own errors.
_DAMAGE = (DXFError, ValueError, LookupError, ArithmeticError, AttributeError, TypeError, AssertionError, StopIteration)

logging.getLogger("ezdxf").addHandler(logging.NullHandler())


def read(path: Path, settings: Settings) -> Drawing:
    """The lines on the centreline's layer of model space."""
    refuse_larger(path, LARGEST_MB)
    try:
        document = ezdxf.readfile(path)  # type: ignore[attr-defined]
        layers = _chosen_layers(document, settings)
        lines = curves.limited(
            replace(line, label="" if name == "0" else _own_name(name))
            for name, entities in layers.items()
            for entity in entities
            if (line := _draw(entity)) is not None
        )
        crs = _crs(document)
    except InputError:
        raise
    except (*_DAMAGE, RecursionError) as error:
        raise InputError(f"It is not a whole DXF file ({error}). Save it again from the CAD program.") from error
    if not lines:
        raise InputError("The layer holds no line with a length. Give --layer the centreline's layer.")
    unit = _unit(document.units, lines, stated_crs(settings.crs) or crs, settings.crs)
    words = {1.0: "metres", 0.001: "millimetres"}.get(unit, "feet")
    note = f"The alignment is layer {' and '.join(map(repr, layers))} of the drawing, taken to be in {words}."
    return Drawing(lines, crs, unit, [note])


def _chosen_layers(document: Document, settings: Settings) -> dict[str, list[Any]]:
    layers = _by_layer((entity.dxf.layer, entity) for entity in document.modelspace())
    if not (_matching(layers, settings.layer) if settings.layer else layers):
        # An exploded alignment is often left as a block.
        inserts = document.modelspace().query("INSERT")
        inside = list(islice(_inside_blocks(inserts, "0"), _MOST_IN_BLOCKS + 1))
        if len(inside) > _MOST_IN_BLOCKS:
            raise InputError(
                f"Its blocks hold over {_MOST_IN_BLOCKS:,} entities. Check --layer, or explode the centreline."
            )
        layers |= _by_layer(inside)
    if not layers:
        raise InputError("It holds no polyline, line or arc. Explode the alignment to a polyline and save it again.")
    names = _matching(layers, settings.layer) if settings.layer else []
    return {name: layers[name] for name in names or _matching(layers, _likeliest_layer(layers, settings))}


def _likeliest_layer(layers: dict[str, list[Any]], settings: Settings) -> str:
    """The centreline's layer. Layers of one name in several external references count as one."""
    likely = {_own_name(name) for name in centreline_layers(list(layers))}
    if len(likely) == 1 and not settings.layer:
        return likely.pop()
    longest_first = sorted(layers, key=lambda name: -max(map(_span, layers[name])))
    return choose_layer(list(dict.fromkeys(map(_own_name, longest_first))), settings)


def _by_layer(entities: Iterable[tuple[str, Any]]) -> dict[str, list[Any]]:
    layers = defaultdict(list)
    for layer, entity in entities:
        kind = entity.dxftype()
        if kind in _KINDS and (kind != "POLYLINE" or entity.is_2d_polyline or entity.is_3d_polyline):
            layers[layer].append(entity)
    return dict(layers)


def _inside_blocks(entities: Iterable[Any], outer_layer: str) -> Iterator[tuple[str, Any]]:
    for entity in entities:
        layer = outer_layer if entity.dxf.layer == "0" else entity.dxf.layer
        yield layer, entity
        if entity.dxftype() == "INSERT":
            yield from _inside_blocks(entity.virtual_entities(), layer)


def _own_name(layer: str) -> str:
    """Without the name of the external reference that it came from."""
    return layer.rpartition("$0$")[2].rpartition("|")[2]


def _matching(layers: Iterable[str], pattern: str) -> list[str]:
    wanted = pattern.casefold()
    exact = [name for name in layers if name.casefold() == wanted]
    return exact or [n for n in layers if _own_name(n).casefold() == wanted or fnmatchcase(n.casefold(), wanted)]


def _span(entity: Any) -> float:
    """Roughly how far a polyline or line reaches, to list the likeliest layers first."""
    if entity.dxftype() == "LINE":
        return float((entity.dxf.end - entity.dxf.start).magnitude)
    if entity.dxftype() in ("LWPOLYLINE", "POLYLINE") and len(vertices := _polyline_vertices(entity)[0]):
        return float(np.abs(vertices - vertices[0]).max())
    return 0.0


def _flat(points: Iterable[Any]) -> np.ndarray:
    flat = np.array([complex(point.x, point.y) for point in points])
    if not (np.abs(flat) < 1e12).all():
        raise ValueError("a coordinate is out of range")
    return flat


def _polyline_vertices(entity: Any) -> tuple[np.ndarray, np.ndarray]:
    """World coordinates, and the bulge that follows each."""
    if entity.dxftype() == "LWPOLYLINE":
        return _flat(entity.vertices_in_wcs()), np.array([bulge for (bulge,) in entity.get_points("b")])
    vertices = [each for each in entity.vertices if not each.dxf.flags & 16]  # 16 marks a spline's control points
    points = [each.dxf.location for each in vertices]
    world = entity.ocs().points_to_wcs(points) if entity.is_2d_polyline else points
    return _flat(world), np.array([each.dxf.bulge for each in vertices])


def _draw(entity: Any) -> Line | None:
    kind = entity.dxftype()
    # An entity that was mirrored is stored as seen from below.
    left = math.copysign(1, entity.dxf.extrusion.z)
    if kind in ("SPLINE", "ELLIPSE"):
        points = _flat(islice(entity.flattening(curves.SAGITTA), _MOST_IN_A_SPLINE + 1))
        if len(points) > _MOST_IN_A_SPLINE:
            raise InputError("A spline or ellipse on the layer is too long to follow. Convert it to a polyline.")
        return curves.through(points) if len(points) > 1 else None
    if kind == "LINE":
        return curves.through(_flat([entity.dxf.start, entity.dxf.end]))
    if kind == "ARC":
        sweep = math.radians((entity.dxf.end_angle - entity.dxf.start_angle) % 360)
        start, end = _flat([entity.start_point, entity.end_point])
        return curves.arc(start, end, left * sweep)
    points, bulges = _polyline_vertices(entity)
    points = np.append(points, points[:1]) if entity.is_closed else points
    if len(points) < 2:
        return None
    if not bulges.any():
        return curves.through(points)
    arcs = zip(pairwise(points), left * 4 * np.arctan(bulges), strict=False)
    return Line.linking(curves.limited(curves.arc(start, end, sweep) for (start, end), sweep in arcs))


def _crs(document: Document) -> CRS | None:
    """From the drawing's geographic location, if it has one."""
    geodata = document.modelspace().get_geodata()
    with suppress(*_DAMAGE, SyntaxError):
        if geodata is not None and geodata.dxf.coordinate_type == geodata.PROJECTED_GRID:
            return stated_crs(str(geodata.get_crs()[0]))
    return None


def _unit(header: int, lines: list[Line], crs: CRS | None, given: str | None) -> float:
    """Metres in the drawing's unit. Templates say millimetres whatever is drawn, so the numbers must bear that out."""
    xy = np.concatenate([line.xy for line in lines])
    far_out, long = np.abs(xy).max() > 1e8, np.ptp(xy, axis=0).max() > 300_000
    if header == _MILLIMETRES and (far_out or (long and crs is None and given is None)):
        return 0.001
    if crs is not None and crs.is_projected:
        return Plane.on_grid(crs).unit
    return _FEET.get(header, 1.0)
