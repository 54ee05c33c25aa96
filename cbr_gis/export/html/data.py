"""What the page's scripts draw from: tables of packed numbers, sorted by route and distance."""

from base64 import b64encode
from typing import Any

import numpy as np
import pandas as pd
import pyproj
import shapely
from numpy.typing import ArrayLike

from cbr_gis.alignment import Alignment
from cbr_gis.export import palette
from cbr_gis.export.html.steps import chainage_pieces, page_steps
from cbr_gis.export.sample_kinds import shown_samples
from cbr_gis.result import KIND_LABELS, CorridorMap

_MOST_VERTICES = 80_000
_CLOSEST_VERTICES = 4.0  # metres
_MERCATOR_WIDTH = 2 * np.pi * 6_378_137
_COLOURS = ("INK", "MUTED", "CASING", "ACCENT", "BAND", "THRESHOLD", "UNSAMPLED", "HIGH_FILL", "DESIGN", "NEXT_TEST")


def page_data(result: CorridorMap) -> dict[str, Any]:
    """Plain data for JSON. `road.js` unpacks it."""
    views = palette.views(result.settings.threshold, result.cbr_label)
    canvas = _Canvas(result.alignment)
    route_of_step = route_numbers(result, result.profile)
    steps = page_steps(result.profile, route_of_step)
    pieces = chainage_pieces(result.profile, route_of_step)
    stretches, sections, next_tests = (
        along_road(result, layer) for layer in (result.low_stretches, result.design_sections, result.next_tests)
    )
    return {
        "threshold": result.settings.threshold,
        "cbrLabel": result.cbr_label,
        "notation": result.notation.describe(),
        "colours": {name.lower(): getattr(palette, name) for name in _COLOURS} | palette.LEVEL_COLOURS,
        "labels": {"unsampled": palette.UNSAMPLED_LABEL, "highFill": palette.HIGH_FILL_LABEL} | palette.LEVEL_LABELS,
        "cbrColours": views[0].classes.colours,
        "views": [
            # A step's grade is its class, counted from the weakest.
            {"column": view.column, "colours": view.classes.colours[:: -1 if view.column == "prob_low" else 1]}
            for view in views
        ],
        "origin": canvas.origin.tolist(),
        "routes": [{"name": route.name, "length": route.length} for route in result.alignment.routes],
        "vertices": canvas.vertices(),
        "pieces": _lengths(
            pieces, chainageFrom=_pack(pieces["chainage_from"]), chainageTo=_pack(pieces["chainage_to"])
        ),
        "steps": _steps(steps, views),
        "samples": _samples(result, canvas, views[0].classes),
        "stretches": _lengths(stretches, level=_pack_text(stretches["level"])),
        "sections": _lengths(sections, cbr=_pack(sections["design_cbr"])),
        "nextTests": {
            "route": _routes(next_tests["route"]),
            "distance": _pack(next_tests["distance"]),
            "rank": _pack(next_tests["rank"], "u2"),
        },
    }


def route_numbers(result: CorridorMap, layer: pd.DataFrame) -> np.ndarray:
    """The position of each row's route in the alignment."""
    return pd.Index([route.name for route in result.alignment.routes]).get_indexer(layer["route"])


def along_road(result: CorridorMap, layer: pd.DataFrame) -> pd.DataFrame:
    """A layer with its routes as numbers, in the order in which a driver would meet its rows."""
    distance = "distance_from" if "distance_from" in layer else "distance"
    return pd.DataFrame(layer).assign(route=route_numbers(result, layer)).sort_values(["route", distance])


class _Canvas:
    """Coordinates on the page: decimetres of Web Mercator, or of a local grid, from the start of the first route."""

    def __init__(self, alignment: Alignment) -> None:
        self.alignment = alignment
        self.mercator = alignment.crs and pyproj.Transformer.from_crs(alignment.crs, 3857, always_xy=True)
        self.origin = self._metres(alignment.routes[0].point_at(np.zeros(1)))[0]

    def _metres(self, xy: np.ndarray) -> np.ndarray:
        return np.column_stack(self.mercator.transform(*xy.T)) if self.mercator else self.alignment.to_plane(xy)

    def pack(self, xy: np.ndarray) -> dict[str, Any]:
        x, y = (self._metres(xy) - self.origin).T
        if self.mercator:
            x = (x + _MERCATOR_WIDTH / 2) % _MERCATOR_WIDTH - _MERCATOR_WIDTH / 2  # a road may cross 180°
        return {"x": _pack((x * 10).round(), "i4", 0.1), "y": _pack((y * 10).round(), "i4", 0.1)}

    def vertices(self) -> dict[str, Any]:
        """Evenly spaced points on each route, so that a script finds any distance without a search."""
        routes = self.alignment.routes
        spacing = max(_CLOSEST_VERTICES, sum(route.length for route in routes) / _MOST_VERTICES)
        lines = [route.point_at(np.linspace(0, route.length, int(route.length / spacing) + 2)) for route in routes]
        return {"route": [len(line) for line in lines], **self.pack(np.concatenate(lines))}


def _pack(values: ArrayLike, kind: str = "f8", unit: float = 1) -> dict[str, Any]:
    """A column of numbers, each to be multiplied by `unit`."""
    return {"kind": kind, "unit": unit, "base64": b64encode(np.asarray(values, f"<{kind}").tobytes()).decode()}


def _pack_text(values: pd.Series) -> dict[str, Any]:
    """A column of text with few different values."""
    codes, texts = pd.factorize(values)
    return _pack(codes, "u1" if len(texts) <= 256 else "u4") | {"texts": texts.tolist()}


def _pack_cbr(cbr: pd.Series) -> dict[str, Any]:
    """Rounded down, so that 4.999 is never read as 5."""
    return _pack(np.floor(cbr.fillna(0).clip(upper=655) * 100), "u2", 0.01)


def _routes(route: pd.Series) -> list[int]:
    """The number of rows on each route."""
    return np.bincount(route.to_numpy(int)).tolist()


def _lengths(layer: pd.DataFrame, **columns: object) -> dict[str, Any]:
    ends = {"from": _pack(layer["distance_from"]), "to": _pack(layer["distance_to"])}
    return {"route": _routes(layer["route"]), **ends, **columns}


def _steps(steps: pd.DataFrame, views: tuple[palette.View, ...]) -> dict[str, Any]:
    grades = {view.column: view.classes.index(steps[view.column]) for view in views}
    grades["prob_low"] = len(palette.PROBABILITY.breaks) - grades["prob_low"]
    return {
        "route": _routes(steps["route"]),
        "to": _pack((steps["distance_to"] * 100).round(), "u4", 0.01),
        **{name: _pack_cbr(steps[f"cbr_{name}"]) for name in ("p05", "p10", "p50", "p95")},
        "chance": _pack(np.floor(steps["prob_low"] * 100), "u1"),
        "ground": _pack(steps["unsampled"] * 1 + steps["high_fill"] * 2 + steps["tested"] * 4, "u1"),
        **{column: _pack(grade, "u1") for column, grade in grades.items()},
    }


def _samples(result: CorridorMap, canvas: _Canvas, classes: palette.Classes) -> dict[str, Any]:
    samples = result.samples.assign(**shown_samples(result))
    samples = along_road(result, samples[(samples["shown_as"] != "set_aside") & samples["distance"].notna()])
    kind = samples["cbr_kind"].mask(samples[f"cbr_{result.cbr_kind}"].notna(), result.cbr_kind)
    return {
        "route": _routes(samples["route"]),
        "kindsPresent": [each for each in palette.SAMPLE_LABELS if (samples["shown_as"] == each).any()],
        **canvas.pack(shapely.get_coordinates(samples["geometry"].to_numpy())),
        **{name: _pack(samples[name], "f4") for name in ("distance", "offset", "depth")},
        "name": samples["sample_id"].tolist(),
        "shownAs": _pack_text(samples["shown_as"]),
        "cbr": _pack(samples["shown_cbr"], "f4"),
        "grade": _pack(classes.index(samples["shown_cbr"]), "u1"),
        "cbrKind": _pack_text(kind.map(KIND_LABELS).fillna("")),
        **{name: _pack_cbr(samples[f"cbr_{name}"]) for name in ("p05", "p95")},
        "soil": _pack_text(samples["uscs"]),
        "note": _pack_text(samples["note"]),
    }
