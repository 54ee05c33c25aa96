"""Soft spots: from/to lengths of peat and other local soft ground, which are dug out and scheduled apart.

Each place on the road takes after its nearest hole or probe, so a spot ends halfway to one that found sound ground.
Soft ground that was seen under the earthworks is a spot whatever its neighbours found.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from cbr_gis.chainage import Notation
from cbr_gis.chainage.units import METRIC, Units, job_units
from cbr_gis.corridor.profile import RouteProfile, middles
from cbr_gis.design.findings import SIDES, Source, listed
from cbr_gis.design.runs import runs, tidy, touched
from cbr_gis.design.soft_ground import THINNEST, peat_layers, soft_layers, soft_limit, under_earthworks
from cbr_gis.locate.formation import Formation
from cbr_gis.samples.descriptions import Soil
from cbr_gis.settings import Settings
from cbr_gis.stats.distribution import CbrDistribution

# In metres: how far one hole speaks for the road, and how far when the next hole found the same.
_REACH, _REACH_BETWEEN = 100.0, 250.0
_SHORTEST = 20.0
_SOFT_MEDIAN, _SOFT_SD = 1.0, 0.7
_TYPES = dict.fromkeys(("distance_from", "distance_to", "length", "depth", "volume"), float)
_TYPES |= {"soil": str, "reason": str, "decided": bool}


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
    layers = pd.concat([peat_layers(found, settings), soft_layers(found, settings)])
    spots: list[tuple[float, float, float, str, str, bool]] = []
    if len(layers) or len(decided):
        units = job_units(notation)
        edges = _cells(profile, decided, units)
        owner = np.full(len(edges) - 1, -1)
        for at, ends in enumerate(decided[["distance_from", "distance_to"]].to_numpy(float)):
            owner[slice(*np.searchsorted(edges, ends - 1e-6))] = at
        for start, end in _changes(owner):
            own = decided.iloc[owner[start]]
            spots.append((edges[start], edges[end], own["depth"], "", own["reason"], True))
        if len(layers):
            top = np.fmax(formation.cut_at(profile.route, middles(edges)), 0) + settings.depth[0]
            spots += _spots_found(profile, found, layers, edges, top, owner < 0, settings, units)
    table = pd.DataFrame(sorted(spots), columns=[name for name in _TYPES if name not in ("length", "volume")])
    length = table["distance_to"] - table["distance_from"]
    return table.assign(length=length, volume=length * settings.width * table["depth"])[list(_TYPES)].astype(_TYPES)


def with_soft_spots(profile: RouteProfile, spots: pd.DataFrame) -> RouteProfile:
    """The profile with its `distribution` made weak in every step that a spot touches. `remaining` is kept."""
    if spots.empty:
        return profile
    ground, median = profile.distribution, np.log(_SOFT_MEDIAN)
    soft = touched(profile.edges, spots["distance_from"].to_numpy(), spots["distance_to"].to_numpy())
    soft = (soft & (ground.log_mean > median))[:, None]
    weakened = CbrDistribution(
        ground.weights, np.where(soft, median, ground.means), np.where(soft, _SOFT_SD, ground.sds)
    )
    return replace(profile, distribution=weakened)


def _cells(profile: RouteProfile, decided: pd.DataFrame, units: Units) -> np.ndarray:
    """The edges that a spot may end at: every 5 m or 10 ft of the first chainage, and the engineer's own ends."""
    size, (first, last) = 5.0 if units is METRIC else 10 * units.length.size, profile.edges[[0, -1]]
    grid = np.arange(first - profile.route.chainage_at(first) % size, last, size)
    ends = decided[["distance_from", "distance_to"]].to_numpy(float).ravel()
    return np.unique(np.r_[first, grid, ends, last].clip(first, last).round(6))


def _changes(owner: np.ndarray) -> list[tuple[int, int]]:
    """The runs of cells that have one owner."""
    starts = np.flatnonzero(np.diff(owner, prepend=-2))
    return [(start, end) for start, end in zip(starts, [*starts[1:], len(owner)], strict=True) if owner[start] >= 0]


def _spots_found(
    profile: RouteProfile,
    found: pd.DataFrame,
    layers: pd.DataFrame,
    edges: np.ndarray,
    top: np.ndarray,
    free: np.ndarray,
    settings: Settings,
    units: Units,
) -> list[tuple[float, float, float, str, str, bool]]:
    """The spots among the `free` cells. `top` is the depth below the ground of the window's top in each cell."""
    across = settings.width * (np.array([-1, 0, 1]) / 3 + SIDES.get(profile.strip, 0) / 2)
    layers = layers.sort_values(["base", "lowest"], ascending=[False, True], kind="stable", ignore_index=True)
    # A weak result with no description may itself be of peat.
    mineral = (found["soil"] != "") | ((found["source"] == Source.SAMPLE) & ~found["weak"])
    peat = _nearest(edges, across, layers[layers["peat"]], found[mineral], settings)
    witnesses = found[found["in_window"] & found["own"] & (found["source"] != Source.PROBE)]
    soft = _nearest(edges, across, layers[~layers["peat"]], witnesses, settings)
    if (soft >= 0).any():
        soft[:, _sections(profile, edges, across, witnesses, soft, settings)] = -1

    nearest = np.vstack([peat, soft])
    depths = np.append(layers["base"].to_numpy(), -np.inf)[nearest] - top
    nearest[depths < THINNEST - 1e-6] = -1
    dug, rows = (nearest >= 0).any(axis=0), list(layers.itertuples())
    grain = 0.1 if units is METRIC else units.depth.size / 2
    logged = layers["distance"][(layers["source"] != Source.PROBE) & layers["own"]].sort_values()
    spots = []
    for start, end in runs(tidy(dug, np.ones(len(dug), bool), edges, _SHORTEST) & free):
        if not (inside := dug[start:end]).any():
            continue
        mean = np.average(depths[:, start:end].max(axis=0)[inside], weights=np.diff(edges[start : end + 1])[inside])
        within = logged.index[slice(*logged.searchsorted(edges[[start, end]]))]
        causes = [rows[at] for at in np.union1d(nearest[:, start:end], within) if at >= 0]
        # Peat is named first, and a log says more than a probe.
        causes.sort(key=lambda row: (not row.peat, row.source == Source.PROBE))
        soil = Soil.PEAT.value if any(row.peat for row in causes) else causes[0].soil
        depth = round(np.ceil(mean / grain - 1e-6) * grain, 6)
        spots.append((edges[start], edges[end], depth, soil, listed(causes, units), False))
    return spots


def _nearest(
    edges: np.ndarray, across: np.ndarray, layers: pd.DataFrame, witnesses: pd.DataFrame, settings: Settings
) -> np.ndarray:
    """(offsets `across` the road, cells): the label of the first of `layers` in the nearest hole; -1 if it has none."""
    along, labels = middles(edges), np.full((len(across), len(edges) - 1), -1)
    holes = layers.drop_duplicates("hole_id")
    if holes.empty:
        return labels
    places = _in_plan(holes, settings)
    cells = np.flatnonzero(touched(edges, places[:, 0] - _REACH_BETWEEN, places[:, 0] + _REACH_BETWEEN))
    points = np.stack(np.broadcast_arrays(along[cells], across[:, None]), axis=-1)
    gap, hole = KDTree(places).query(points)
    others = witnesses[~witnesses["hole_id"].isin(holes["hole_id"])].drop_duplicates("hole_id")
    nearer = gap <= KDTree(_in_plan(others, settings)).query(points)[0] + 1e-6
    labels[:, cells] = np.where(nearer & (gap <= _REACH_BETWEEN), holes.index.to_numpy()[hole], -1)

    reached = np.zeros(len(along), bool)
    reached[cells] = (nearer & (gap <= _REACH)).any(axis=0)
    for start, end in runs((labels >= 0).any(axis=0)):
        within = reached[start:end]
        labels[:, start:end][:, ~(np.maximum.accumulate(within) & np.maximum.accumulate(within[::-1])[::-1])] = -1

    seen = holes[under_earthworks(holes, settings) & holes["distance"].between(edges[0], edges[-1])]
    cells, deepest = np.unique(np.searchsorted(edges[1:-1], seen["distance"]), return_index=True)
    labels[1, cells] = seen.index[deepest]
    return labels


def _in_plan(holes: pd.DataFrame, settings: Settings) -> np.ndarray:
    """Distance and offset. A hole that only states its side is taken to be in the middle of that side."""
    offset, side = holes["offset"].fillna(0).to_numpy(float), holes["side"].map(SIDES).fillna(0).to_numpy(float)
    return np.c_[holes["distance"].to_numpy(float), np.where(offset == 0, side * settings.width / 2, offset)]


def _sections(
    profile: RouteProfile,
    edges: np.ndarray,
    across: np.ndarray,
    witnesses: pd.DataFrame,
    soft: np.ndarray,
    settings: Settings,
) -> np.ndarray:
    """The cells where soft ground goes on for as long as a section, by the holes or by the profile."""
    tests, limit = witnesses[witnesses["lowest"].notna()], soft_limit(settings)
    tested = _nearest(edges, across, tests[tests["weak"] & (tests["lowest"] <= limit)], tests, settings)
    predicted = (profile.distribution.log_mean < np.log(limit))[np.searchsorted(profile.edges[1:-1], middles(edges))]
    long = np.zeros(len(predicted), bool)
    for start, end in runs((soft >= 0).any(axis=0) | (tested >= 0).any(axis=0) | predicted):
        long[start:end] = edges[end] - edges[start] >= min(settings.min_section, edges[-1] - edges[0])
    return long
