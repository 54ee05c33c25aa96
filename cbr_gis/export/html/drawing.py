"""What the page's scripts draw from: tables of packed numbers, for each route or strip, in order along it."""

from typing import Any

import numpy as np
import pandas as pd
import pyproj

from cbr_gis.alignment import Alignment, Origin
from cbr_gis.chainage.units import job_units
from cbr_gis.export import long_section, palette
from cbr_gis.export.html.numbering import Numbering
from cbr_gis.export.html.packing import Packed, differences, floats, integers, predictions, texts
from cbr_gis.result import Evidence, MapResult, Rank, Treatment, Unit

MOST_STEPS = 120_000
_WORST: dict[str, np.ufunc] = dict.fromkeys(("cbr_p05", "cbr_p10", "cbr_p50"), np.minimum)
_WORST |= dict.fromkeys(("cbr_p95", "prob_low", "distance_to"), np.maximum)
_MOST_VERTICES = 30_000
_CLOSEST_VERTICES = 4.0  # metres
_MERCATOR_WIDTH = 2 * np.pi * 6_378_137
_COLOURS = (
    "INK", "MUTED", "CASING", "ACCENT", "BAND", "THRESHOLD", "UNSAMPLED", "HIGH_FILL", "DESIGN", "NEXT_TEST",
    "SOFT_SPOT", "TREATMENT", "BORROW",
)  # fmt: skip


def drawing_data(result: MapResult, samples: pd.DataFrame, numbering: Numbering) -> dict[str, Any]:
    """Plain data for JSON, which `road.js` reads. `samples` has the columns of `shown_samples` too."""
    views, canvas = palette.views(result.settings.threshold, result.cbr_label), _Canvas(result.alignment)
    sections = result.design_sections
    strength = (np.log(sections["design_cbr"]) * sections["length"]).groupby(numbering.strip(sections)).sum()
    return {
        "threshold": result.settings.threshold,
        "cbrLabel": result.cbr_label,
        "notation": result.notation.describe(),
        "units": {
            name: {"symbol": unit.symbol, "size": unit.size, "decimals": len(unit.number(0).partition(".")[2])}
            for name, unit in vars(job_units(result.notation)).items()
        },
        "colours": {name.lower(): getattr(palette, name) for name in _COLOURS} | palette.LEVEL_COLOURS,
        "treatments": {kind: kind.label for kind in Treatment},
        "labels": {"unsampled": palette.UNSAMPLED_LABEL, "highFill": palette.HIGH_FILL_LABEL} | palette.LEVEL_LABELS,
        "longSection": long_section.described(result),
        "ground": _ground(result),
        "cbrColours": views[0].classes.colours,
        "soilColours": palette.SOIL_COLOURS,
        "views": [
            # A step's grade is its class, counted from the weakest.
            {"column": view.column, "colours": view.classes.colours[:: -1 if view.column == "prob_low" else 1]}
            for view in views
        ],
        "treated": result.treated,
        "onEarth": result.alignment.crs is not None,
        "straight": result.alignment.origin == Origin.chainage,
        "origin": canvas.origin.tolist(),
        "routes": [{"name": route.name, "length": route.length} for route in result.alignment.routes],
        "strips": numbering.strips.tolist(),
        "weakestStrip": int(strength.idxmin()),
        "ofRoutes": {
            "vertices": canvas.vertices(),
            "pieces": _chainage_pieces(result.alignment),
            **_points(result, samples, numbering, canvas, views[0].classes),
        },
        "ofStrips": _lengths(result, numbering, views),
    }


def _ground(result: MapResult) -> dict[str, dict[str, str]]:
    """The job's kinds of ground unit, from the worst; none if no ground is known."""
    found = set(result.ground_units["unit"])
    units = [unit for unit in Unit if unit in found and found != {Unit.UNKNOWN}]
    return {unit: {"label": unit.label, "colour": palette.UNIT_COLOURS[unit]} for unit in units}


class _Canvas:
    """Coordinates on the page: metres of Web Mercator, or of a local grid, from the start of the first route."""

    def __init__(self, alignment: Alignment) -> None:
        self.alignment = alignment
        self.mercator = alignment.crs and pyproj.Transformer.from_crs(alignment.crs, 3857, always_xy=True)
        self.origin = self._metres(alignment.routes[0].point_at(np.zeros(1)))[0]
        self.spread = 1.0
        if alignment.origin == Origin.chainage and len(alignment.routes) > 1:
            # The gaps between straight lines mean nothing, so they are stretched to fill a wide frame.
            ends = np.concatenate([route.point_at(np.array([0, route.length])) for route in alignment.routes])
            width, height = np.ptp(ends, axis=0)
            self.spread = 0.3 * width / height

    def _metres(self, xy: np.ndarray) -> np.ndarray:
        return np.column_stack(self.mercator.transform(*xy.T)) if self.mercator else self.alignment.to_plane(xy)

    def pack(self, xy: np.ndarray) -> dict[str, Packed]:
        x, y = (self._metres(xy) - self.origin).T
        if self.mercator:
            x = (x + _MERCATOR_WIDTH / 2) % _MERCATOR_WIDTH - _MERCATOR_WIDTH / 2  # a road may cross 180°
        return {"x": differences(x, 0.1), "y": differences(y * self.spread, 0.1)}

    def vertices(self) -> dict[str, Any]:
        """Evenly spaced points on each route, so that a script finds any distance without a search."""
        routes = self.alignment.routes
        spacing = max(_CLOSEST_VERTICES, sum(route.length for route in routes) / _MOST_VERTICES)
        lines = [route.point_at(np.linspace(0, route.length, int(route.length / spacing) + 2)) for route in routes]
        return {"counts": [len(line) for line in lines], **self.pack(np.concatenate(lines))}


def _grouped(table: pd.DataFrame, groups: int, **columns: Packed) -> dict[str, Any]:
    return {"counts": np.bincount(table["group"].to_numpy(int), minlength=groups).tolist(), **columns}


def _chainage_pieces(alignment: Alignment) -> dict[str, Any]:
    """The lengths over which chainage runs evenly. An equation, or a calibration point, starts a new one."""
    pieces = []
    for route in alignment.routes:
        distance, chainage = route.stationing.distance, route.stationing.chainage
        pieces.append(np.array([distance[:-1], distance[1:], chainage[:-1], chainage[1:]])[:, np.diff(distance) > 0])
    columns = zip(("from", "to", "chainageFrom", "chainageTo"), np.hstack(pieces), strict=True)
    return {"counts": [each.shape[1] for each in pieces], **{name: floats(values, "f8") for name, values in columns}}


def _points(
    result: MapResult, samples: pd.DataFrame, numbering: Numbering, canvas: _Canvas, classes: palette.Classes
) -> dict[str, Any]:
    def table(rows: pd.DataFrame, **columns: Packed) -> dict[str, Any]:
        return _grouped(rows, len(numbering.routes), distance=differences(rows["distance"], 0.01), **columns)

    def placed(rows: pd.DataFrame) -> dict[str, Packed]:
        return {"number": differences(rows["number"], 1), **canvas.pack(rows[["x", "y"]].to_numpy(float))}

    drawn = samples[["route", "strip", "distance", "x", "y", "hole_id", "shown_as", "shown_text", "shown_cbr"]]
    samples, holes = (numbering.points(each).dropna(subset=["x", "y"]) for each in (drawn, result.holes))
    samples = samples[samples["shown_as"] != "set_aside"]
    bound = samples["shown_text"].str[:1].map({"<": -1, ">": 1}).fillna(0)
    cbr = samples["shown_cbr"].fillna(np.inf)
    peat = numbering.hole(result.strata[result.strata["soil"] == "peat"])
    tests, borrow = numbering.points(result.next_tests), numbering.points(result.borrow_areas)
    holes = holes[~holes["number"].isin(numbering.hole(samples))]
    return {
        "samples": table(
            samples,
            **placed(samples),
            shownAs=texts(samples["shown_as"]),
            strip=integers(numbering.strip(samples)),
            cbr=floats(cbr),
            bound=integers(bound),
            grade=integers(classes.index(np.nextafter(cbr, cbr + bound))),  # <5 is in the class below 5
        ),
        "holes": table(holes, **placed(holes), peat=integers(holes["number"].isin(peat) | (holes["peat_depth"] > 0))),
        "nextTests": table(tests, rank=integers(tests["rank"])),
        "borrowAreas": table(
            borrow,
            name=texts(borrow["name"]),
            side=integers(np.where((borrow["side"] == "left") | (borrow["offset"] < 0), -1, 1)),
        ),
    }


def _lengths(result: MapResult, numbering: Numbering, views: tuple[palette.View, ...]) -> dict[str, Any]:
    groups = len(numbering.routes) * len(numbering.strips)

    def table(rows: pd.DataFrame, **columns: Packed) -> dict[str, Any]:
        ends = {end: floats(rows[f"distance_{end}"], "f8") for end in ("from", "to")}
        return _grouped(rows, groups, **ends, **columns)

    layers = (result.low_stretches, result.design_sections, result.soft_spots, result.ground_units)
    stretches, sections, spots, units = map(numbering.lengths, layers)
    profile = pd.DataFrame(result.profile)[["route", "strip", "distance_from", *_WORST, "evidence", "earthworks"]]
    steps = page_steps(numbering.lengths(profile))
    grades = {view.column: view.classes.index(steps[view.column]) for view in views}
    grades["prob_low"] = len(palette.PROBABILITY.breaks) - grades["prob_low"]
    return {
        "steps": _grouped(
            steps,
            groups,
            to=differences(steps["distance_to"], 0.01),
            **{name: predictions(steps[f"cbr_{name}"]) for name in ("p05", "p10", "p50", "p95")},
            chance=integers(np.floor(steps["prob_low"] * 100)),
            ground=integers(steps["unsampled"] * 1 + steps["high_fill"] * 2 + steps["tested"] * 4),
            **{column: integers(grade) for column, grade in grades.items()},
        ),
        "stretches": table(stretches, level=texts(stretches["level"])),
        "units": table(units, unit=texts(units["unit"])),
        "softSpots": table(spots, depth=floats(spots["depth"])),
        "sections": table(
            sections,
            cbr=floats(sections["design_cbr"], "f8"),
            treatment=texts(sections["treatment"]),
            thickness=floats(sections["thickness"]),
            urgent=integers(sections["caution_rank"] == Rank.ACT),
            adopted=integers(sections["basis"] == "adopted"),
        ),
    }


def page_steps(profile: pd.DataFrame, most: int = MOST_STEPS) -> pd.DataFrame:
    """Join steps until about `most` are left. A joined step has the lowest CBR and the highest chance of its parts.

    Steps of different `group` are never joined, nor are unsampled ground and high fill to other ground.
    """
    group, evidence = profile["group"].to_numpy(), np.asarray(profile["evidence"])
    unsampled, tested = evidence == Evidence.UNSAMPLED.value, evidence == Evidence.TESTED.value
    high_fill = np.asarray(profile["earthworks"]) == "high_fill"
    flags = {"unsampled": unsampled, "high_fill": high_fill, "tested": tested}
    if len(profile) <= most:
        return profile.assign(**flags)
    differs = np.diff(group * 4 + unsampled * 2 + high_fill, prepend=-1) != 0
    together = -(-len(profile) // most)
    first = np.flatnonzero(differs | (np.arange(len(profile)) % together == 0))
    joined = {column: worst.reduceat(profile[column].to_numpy(), first) for column, worst in _WORST.items()}
    flags = {name: np.logical_and.reduceat(flag, first) for name, flag in flags.items()}
    return pd.DataFrame({"group": group[first], **joined, **flags})
