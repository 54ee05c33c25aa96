"""The ground unit that governs at formation along a strip."""

from itertools import pairwise

import numpy as np
import pandas as pd

from cbr_gis.ground.extents import REACH, Strip
from cbr_gis.ground.findings import STRIPPED, Source, few
from cbr_gis.ground.runs import changes, holding, middles, rows_between, runs, typed_table
from cbr_gis.ground.soils import DUG_OUT, ORDER, SKIN, UNITS, Unit
from cbr_gis.messages import count

_ROCK, _UNKNOWN = ORDER[Unit.ROCK], ORDER[Unit.UNKNOWN]
_TYPES: dict[str, type] = dict.fromkeys(("distance_from", "distance_to", "length"), float)
_TYPES |= {"unit": str, "geology": str, "holes": int, "tests": int, "reason": str}


def governing_layers(found: pd.DataFrame) -> pd.DataFrame:
    """For each hole, the finding of its weakest unit in the window that is not dug out. The weakest holes come first.

    A hole's log decides, and its samples' grading only where it has none. A sample can still show it to be weak.
    """
    rows = found[found["own"] & found["in_window"] & ~found["stripped"] & ~found["dug_out"] & ~found["exposed"]]
    order, logged = rows["unit"].map(ORDER).to_numpy(int), (rows["source"] == Source.LOG).to_numpy()
    has_log = rows["hole_id"].isin(rows["hole_id"][logged & (order != _UNKNOWN)]).to_numpy()
    counts = logged | (order < _UNKNOWN) | (~has_log & (order != _UNKNOWN))
    # A log that was not understood yields to a grading.
    graded = rows["hole_id"].isin(rows["hole_id"][counts & ~logged]).to_numpy()
    counts &= ~rows["unit"].isin(DUG_OUT).to_numpy() & ~((order == _UNKNOWN) & graded & ~has_log)
    return rows.iloc[np.flatnonzero(counts)[np.argsort(order[counts], kind="stable")]].drop_duplicates("hole_id")


def units_along(holes: pd.DataFrame, strip: Strip, top: np.ndarray) -> np.ndarray:
    """The position in `UNITS` of each cell's unit, from the `governing_layers` of the holes.

    `top` is the depth of the window's top, which on fill is negative. Rock is taken to be there only where it is shown:
    at formation, and near or between holes that met it.
    """
    order = holes["unit"].map(ORDER).to_numpy(int)
    if not len(order) or order.min() == order.max() != _ROCK:
        return np.full(len(top), order[0] if len(order) else _UNKNOWN)
    speaks = np.flatnonzero(strip.speaking(holes))
    # Of holes at one chainage, the weakest comes first.
    at, first = np.unique(holes["distance"].to_numpy(float)[speaks].round(), return_index=True)
    along = middles(strip.edges)
    nearest = np.searchsorted(middles(at), along)
    unit, head = order[speaks[first]][nearest], holes["depth"].to_numpy(float)[speaks[first]][nearest]
    rock = (unit == _ROCK) & ~(head > top + SKIN + 1e-6) & (top >= -STRIPPED)
    unit[unit == _ROCK] = _UNKNOWN
    for start, end in runs(rock):
        if len(near := start + np.flatnonzero(np.abs(along - at[nearest])[start:end] <= REACH)):
            unit[near[0] : near[-1] + 1] = _ROCK
    return unit


def with_exposed_units(units: np.ndarray, found: pd.DataFrame, edges: np.ndarray) -> np.ndarray:
    """The cells' units, with that of each layer that is exposed away from its hole, where it is the weaker."""
    units, along = units.copy(), middles(edges)
    for row in found[found["exposed"] & ~found["dug_out"] & (found["unit"] != Unit.UNKNOWN)].itertuples():
        cells = slice(*np.searchsorted(along, [row.distance - row.span / 2, row.distance + row.span / 2]))
        units[cells] = units[cells].clip(max=ORDER[row.unit])
    return units


def unit_table(found: pd.DataFrame, remaining: np.ndarray, spots: pd.DataFrame, edges: np.ndarray) -> pd.DataFrame:
    """A row for each length of one unit, as it lies before the soft spots are dug out."""
    spot = holding(spots, middles(edges))
    unit = np.where(spot < 0, remaining, np.append(spots["unit"].map(ORDER).to_numpy(int), 0)[spot])
    at = changes(unit)
    own = found[found["own"] & found["in_window"] & (found["source"] != Source.PROBE)]
    column = {
        name: own[name].to_numpy() for name in ("hole_id", "hole", "unit", "source", "geology", "result", "stripped")
    }
    table = []
    for (start, end), rows in zip(pairwise(at), rows_between(own["distance"].to_numpy(float), edges[at]), strict=True):
        name = UNITS[unit[start]]
        alike = rows[(column["unit"][rows] == name) & ~column["stripped"][rows]]
        geology = list(filter(None, column["geology"][alike]))
        holes, tests = len(set(column["hole_id"][rows])), int((column["result"][rows] != "").sum())
        if spot[start] >= 0:
            reason = spots["reason"].iloc[spot[start]]
        else:
            reason = _reason(name, column["hole"][alike], column["source"][alike])
        commonest = max(dict.fromkeys(geology), key=geology.count, default="")
        table.append((edges[start], edges[end], edges[end] - edges[start], name, commonest, holes, tests, reason))
    return typed_table(table, _TYPES)


def _reason(unit: str, holes: np.ndarray, sources: np.ndarray) -> str:
    logged = holes[sources == Source.LOG]
    if unit == Unit.UNKNOWN:
        return f"The log of {few(logged)} was not understood" if len(logged) else "No log or grading shows the soil"
    if not len(holes):
        return "As in the nearest hole, which lies beyond this length"
    how, names = ("Logged", logged) if len(logged) else ("Classed from samples", holes)
    return f"{how} in {count(len(set(names)), 'hole')}: {few(names)}"
