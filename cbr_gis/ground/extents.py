"""How far a hole speaks for the road: halfway to the next that says otherwise, however far that is.

Halfway is measured in plan, so a hole far to one side yields to one on the line. What lies further than `REACH` from
any hole is not confirmed.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from cbr_gis.ground.findings import SIDES, THINNEST, Source
from cbr_gis.ground.runs import middles, runs
from cbr_gis.ground.soils import DUG_OUT, SKIN, Unit
from cbr_gis.samples.descriptions import Soil

REACH = 100.0
"""Metres from a hole within which it confirms the ground."""
VERGE = 15.0
"""Verges, drains and slopes take about this many metres beyond the treated width."""
NONE = -1


class Strip(NamedTuple):
    """The cells into which a strip is cut along its route, its name and its treated width."""

    edges: np.ndarray
    name: str
    width: float

    def holds(self, holes: pd.DataFrame) -> np.ndarray:
        """Which holes lie under the strip or its verge."""
        return holes["own"].to_numpy() & ~(np.abs(holes["offset"].to_numpy(float)) > self.width / 2 + VERGE)

    def speaking(self, holes: pd.DataFrame) -> np.ndarray:
        """Which holes speak for the strip: those under it, and those with no other nearer to it at their chainage."""
        places, under = self._in_plan(holes), self.holds(holes)
        if under.all():
            return under
        line = np.c_[places[:, 0], np.full(len(places), self.width * SIDES.get(self.name, 0) / 2)]
        return under | (KDTree(places).query(line)[0] >= np.abs(places - line)[:, 1] - 1e-6)

    def nearest(self, holes: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """The nearest hole to each third of the width in each cell, as a position in `holes`, and how far it is.

        Of holes at one place, the first counts. One under the strip has at least the cell that it lies in.
        """
        along, across = self._in_plan(holes).T
        places, first = np.unique(np.c_[along, across], axis=0, return_index=True)
        thirds = np.array([0, -1, 1] if across.any() else [0]) / 3 + SIDES.get(self.name, 0) / 2
        points = np.stack(np.broadcast_arrays(middles(self.edges), self.width * thirds[:, None]), axis=-1)
        gap, nearest = KDTree(places).query(points)
        nearest, gap = np.vstack([first[nearest], first[nearest[0]]]), np.vstack([gap, gap[0]])
        under = np.flatnonzero(self.holds(holes) & (along >= self.edges[0]) & (along <= self.edges[-1]))
        cells, at = np.unique(np.searchsorted(self.edges[1:-1], along[under]), return_index=True)
        nearest[-1, cells], gap[-1, cells] = under[at], 0
        return nearest, gap

    def _in_plan(self, holes: pd.DataFrame) -> np.ndarray:
        """Distance and offset. A hole that only states its side is taken to be in the middle of that side."""
        offset, side = holes["offset"].fillna(0).to_numpy(float), holes["side"].map(SIDES).fillna(0).to_numpy(float)
        return np.c_[holes["distance"].to_numpy(float), np.where(offset == 0, side * self.width / 2, offset)]


def halfway(holes: np.ndarray, at: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From each distance `at`, halfway back and halfway on to the next of `holes`.

    >>> [each.tolist() for each in halfway(np.array([0.0, 100, 400]), np.array([100.0, 400]))]
    [[50.0, 250.0], [250.0, inf]]
    """
    places = np.r_[-np.inf, np.unique(holes), np.inf]
    return (at + places[np.searchsorted(places, at) - 1]) / 2, (at + places[np.searchsorted(places, at, "right")]) / 2


def with_exposed(found: pd.DataFrame, edges: np.ndarray, window: np.ndarray, cut: np.ndarray) -> pd.DataFrame:
    """The findings, with each weak one that is outside the window at its hole repeated wherever it is `exposed`.

    That is a weak result, or soft or swelling soil. It stands for its stratum, a result only down to the next, along
    the road that its hole speaks for. `window` is (top or bottom, cells), below the ground, and follows the `cut`.
    """
    if not cut.any():
        return found
    holes = found[found["own"] & (found["source"] != Source.PROBE) & ~(found["offset"].abs() > REACH)]
    following = holes[holes["result"] != ""].groupby("hole_id")["depth"].shift(-1).reindex(holes.index)
    base, along = np.fmin(holes[["base", "stratum_base"]].max(axis=1), following), middles(edges)
    weak = (holes["weak"] & ~holes["unit"].isin(DUG_OUT)) | holes["unit"].isin([Unit.SOFT, Unit.EXPANSIVE])
    hidden = holes[weak & ~holes["in_window"] & ~holes["stripped"]]
    reach = np.searchsorted(along, halfway(holes["distance"].to_numpy(float), hidden["distance"].to_numpy(float)))
    rows, cells = [], []
    for label, depth, first, last in zip(hidden.index, hidden["depth"], *reach, strict=True):
        top, bottom = window[:, first:last]
        for run in runs((top <= base[label] - THINNEST) & (bottom >= depth + THINNEST)):
            rows.append(label)
            cells.append(first + np.array(run))
    if not rows:
        return found
    ends, middle = edges[cells], np.sum(cells, axis=1) // 2
    place = {"distance": ends.mean(axis=1), "span": np.ptp(ends, axis=1), "cut": cut[middle]}
    exposed = found.loc[rows].assign(**place, in_window=True, exposed=True)
    return pd.concat([found, exposed]).sort_values("distance", kind="stable", ignore_index=True)


def with_topsoil(samples: pd.DataFrame, strata: pd.DataFrame) -> pd.DataFrame:
    """The samples, with topsoil as the `soil` of each DCP reading that the nearest log within `REACH` puts in it.

    A sounding is driven blind from the surface, so it reads what will be stripped as if that were subgrade.
    """
    blind = samples[samples["cbr_dcp"].notna() & (samples["soil"] == "") & ~samples["hole_id"].isin(strata["hole_id"])]
    if blind.empty:
        return samples
    logs = strata[(strata["soil"] != "") & strata["distance"].notna()]
    logs = logs[logs["soil"] != Soil.TOPSOIL].sort_values("depth").drop_duplicates("hole_id")
    covered = logs["hole_id"].isin(strata["hole_id"][(strata["soil"] == Soil.TOPSOIL) & (strata["depth"] < THINNEST)])
    logs, topsoil = logs.assign(topsoil=logs["depth"].clip(upper=SKIN) * covered), pd.Series(0.0, samples.index)
    for route, rows in blind[blind["distance"].notna()].groupby("route"):
        own = logs[logs["route"] == route]
        known, wanted = (each[["distance", "offset"]].fillna(0).to_numpy(float) for each in (own, rows))
        topsoil[rows.index] = np.append(own["topsoil"], 0)[KDTree(known).query(wanted, distance_upper_bound=REACH)[1]]
    within = (topsoil > 0) & (samples["depth_to"] < topsoil + THINNEST)
    return samples.assign(soil=samples["soil"].mask(within, Soil.TOPSOIL.value))
