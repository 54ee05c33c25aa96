"""Soft spots: from/to lengths of peat and other local soft ground, which are dug out and scheduled apart."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from cbr_gis.chainage import Notation
from cbr_gis.chainage.units import METRIC, Units, job_units
from cbr_gis.corridor.profile import RouteProfile, middles
from cbr_gis.design.extents import NONE, covered, extents
from cbr_gis.design.findings import Source, listed
from cbr_gis.design.runs import runs, tidy
from cbr_gis.design.soft_ground import THINNEST, soft_limit
from cbr_gis.design.tables import typed_table
from cbr_gis.locate.formation import Formation
from cbr_gis.samples.descriptions import Soil
from cbr_gis.settings import Settings

_SHORTEST = 20.0


class _Spot(NamedTuple):
    distance_from: float
    distance_to: float
    depth: float
    soil: str
    reason: str
    decided: bool


def find_soft_spots(
    profile: RouteProfile,
    found: pd.DataFrame,
    decided: pd.DataFrame,
    formation: Formation,
    settings: Settings,
    notation: Notation,
) -> pd.DataFrame:
    """The soft spots of one route and strip, in order and never overlapping.

    Parameters
    ----------
    profile : RouteProfile
    found : DataFrame
        The strip's `findings`.
    decided : DataFrame
        The engineer's own: `distance_from`, `distance_to`, `depth` and `reason`. Over its length, each takes the place
        of what was found and of those before it.
    formation : Formation
    settings : Settings
        Its `width` is that of the strip.
    notation : Notation
        For the units of the reasons, and of the rounding.

    Returns
    -------
    DataFrame
        `distance_from`, `distance_to`, `length`, `depth` (the mean, from the top of the window), `volume`, `soil`,
        `reason`, and whether each was `decided`.
    """
    dug = found["dig_to"].notna()
    spots: list[_Spot] = []
    if dug.any() or len(decided):
        layers = found[dug].assign(base=found["dig_to"][dug])
        layers = layers.sort_values(["base", "lowest"], ascending=[False, True], kind="stable", ignore_index=True)
        units = job_units(notation)
        edges = _cells(profile, decided, units)
        spots, free = _decided_spots(decided, edges)
        labels = _soft_cells(profile, found, layers, edges, settings)
        top = np.fmax(formation.cut_at(profile.route, middles(edges)), 0) + settings.depth[0]
        spots += _found_spots(layers, labels, edges, top, free, units)
    table = typed_table(sorted(spots), _Spot.__annotations__)
    length = table["distance_to"].to_numpy() - table["distance_from"].to_numpy()
    table.insert(2, "length", length)
    table.insert(4, "volume", length * settings.width * table["depth"].to_numpy())
    return table


def _cells(profile: RouteProfile, decided: pd.DataFrame, units: Units) -> np.ndarray:
    """The edges that a spot may end at: every 5 m or 10 ft of the first chainage, and the engineer's own ends."""
    size, (first, last) = 5.0 if units is METRIC else 10 * units.length.size, profile.edges[[0, -1]]
    grid = np.arange(first - profile.route.chainage_at(first) % size, last, size)
    ends = decided[["distance_from", "distance_to"]].to_numpy(float).ravel()
    return np.unique(np.r_[first, grid, ends, last].clip(first, last).round(6))


def _decided_spots(decided: pd.DataFrame, edges: np.ndarray) -> tuple[list[_Spot], np.ndarray]:
    """The engineer's spots, and the cells that they leave free."""
    owner, rows = np.full(len(edges) - 1, NONE), list(decided.itertuples())
    for at, row in enumerate(rows):
        owner[slice(*np.searchsorted(edges, [row.distance_from - 1e-6, row.distance_to - 1e-6]))] = at
    changes = np.flatnonzero(np.diff(owner, prepend=NONE, append=NONE))
    spots = [
        _Spot(edges[start], edges[end], rows[owner[start]].depth, "", rows[owner[start]].reason, decided=True)
        for start, end in pairwise(changes)
        if owner[start] != NONE
    ]
    return spots, owner == NONE


def _soft_cells(
    profile: RouteProfile, found: pd.DataFrame, layers: pd.DataFrame, edges: np.ndarray, settings: Settings
) -> np.ndarray:
    """The `extents` of peat, and below them those of other soft ground that is too short to be a section."""
    # A weak result with no description may itself be of peat, and a probe sees nothing else.
    for_peat = found[(found["soil"] != "") | ((found["source"] == Source.SAMPLE) & ~found["weak"])]
    for_soft = found[found["in_window"] & found["own"] & (found["source"] != Source.PROBE)]
    peat = extents(layers[layers["peat"]], for_peat, edges, profile.strip, settings)
    soft = extents(layers[~layers["peat"]], for_soft, edges, profile.strip, settings)
    if covered(soft).any():
        tests, limit = for_soft[for_soft["lowest"].notna()], soft_limit(settings)
        tested = extents(tests[tests["weak"] & (tests["lowest"] <= limit)], tests, edges, profile.strip, settings)
        predicted = profile.distribution.log_mean[np.searchsorted(profile.edges[1:-1], middles(edges))] < np.log(limit)
        for start, end in runs(covered(soft) | covered(tested) | predicted):
            if edges[end] - edges[start] >= min(settings.min_section, edges[-1] - edges[0]):
                soft[:, start:end] = NONE
    return np.vstack([peat, soft])


def _found_spots(
    layers: pd.DataFrame, labels: np.ndarray, edges: np.ndarray, top: np.ndarray, free: np.ndarray, units: Units
) -> list[_Spot]:
    """The spots among the `free` cells. `top` is the depth of the window's top below the ground, in each cell."""
    depths = np.append(layers["base"].to_numpy(), -np.inf)[labels] - top
    labels = np.where(depths < THINNEST - 1e-6, NONE, labels)
    dug, rows = covered(labels), list(layers.itertuples())
    logged = layers["distance"][(layers["source"] != Source.PROBE) & layers["own"]].sort_values()
    rounding = 0.1 if units is METRIC else units.depth.size / 2
    spots = []
    for start, end in runs(tidy(dug, np.ones(len(dug), bool), edges, _SHORTEST) & free):
        if not (inside := dug[start:end]).any():
            continue
        mean = np.average(depths[:, start:end].max(axis=0)[inside], weights=np.diff(edges[start : end + 1])[inside])
        depth = round(np.ceil(mean / rounding - 1e-6) * rounding, 6)
        along = logged.index[slice(*logged.searchsorted(edges[[start, end]]))]
        causes = [rows[at] for at in np.union1d(labels[:, start:end], along) if at != NONE]
        # Peat is named first, and a log says more than a probe.
        causes.sort(key=lambda row: (not row.peat, row.source == Source.PROBE))
        soil = Soil.PEAT.value if causes[0].peat else causes[0].soil
        reason = listed(causes, units)
        if max(row.base for row in causes) > depth + 1e-6:
            reason += f". On average {units.depth.text(depth)} below formation"
        spots.append(_Spot(edges[start], edges[end], depth, soil, reason, decided=False))
    return spots
