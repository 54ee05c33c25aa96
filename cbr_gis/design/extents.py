"""How far along a strip the ground of each hole extends.

Each place takes after its nearest hole or probe, so soft ground ends halfway to a hole that found none. What was seen
under the earthworks is there whatever its neighbours found.
"""

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from cbr_gis.corridor.profile import middles
from cbr_gis.design.findings import SIDES
from cbr_gis.design.runs import runs, touched
from cbr_gis.settings import Settings

NONE = -1
# In metres: how far one hole speaks for the road, and how far when the next hole found the same.
_REACH, _REACH_BETWEEN = 100.0, 250.0
# Verges, drains and slopes take about this many metres beyond the treated width.
_VERGE = 15.0


def under_earthworks(found: pd.DataFrame, settings: Settings) -> np.ndarray:
    """Which findings lie under the strip or its verge."""
    return found["own"].to_numpy() & ~(np.abs(found["offset"].to_numpy()) > settings.width / 2 + _VERGE)


def extents(
    layers: pd.DataFrame, others: pd.DataFrame, edges: np.ndarray, strip: str, settings: Settings
) -> np.ndarray:
    """Which layer each third of the strip's width takes after, in each cell between `edges`.

    Parameters
    ----------
    layers : DataFrame
        Findings of one kind of ground, with labels from 0. The first of each hole stands for it.
    others : DataFrame
        Findings of the holes that would have seen that ground if it were there.
    edges, strip, settings
        The cells along the route, and the strip and its width.

    Returns
    -------
    ndarray
        (3, cells): a label of `layers`, or `NONE`.
    """
    labels, holes = np.full((3, len(edges) - 1), NONE), layers.drop_duplicates("hole_id")
    if holes.empty:
        return labels
    places = in_plan(holes, settings)
    cells = np.flatnonzero(touched(edges, places[:, 0] - _REACH_BETWEEN, places[:, 0] + _REACH_BETWEEN))
    across = settings.width * (np.array([-1, 0, 1]) / 3 + SIDES.get(strip, 0) / 2)
    points = np.stack(np.broadcast_arrays(middles(edges)[cells], across[:, None]), axis=-1)
    gap, hole = KDTree(places).query(points)
    sound = others[~others["hole_id"].isin(holes["hole_id"])].drop_duplicates("hole_id")
    nearer = gap <= KDTree(in_plan(sound, settings)).query(points)[0] + 1e-6
    labels[:, cells] = np.where(nearer & (gap <= _REACH_BETWEEN), holes.index.to_numpy()[hole], NONE)

    # The longer reach only bridges between holes: each run is cut back to its first and last cell within the shorter.
    reached = np.zeros(labels.shape[1], bool)
    reached[cells] = (nearer & (gap <= _REACH)).any(axis=0)
    for start, end in runs(covered(labels)):
        after_first, before_last = (np.maximum.accumulate(reached[start:end][::way])[::way] for way in (1, -1))
        labels[:, start:end][:, ~(after_first & before_last)] = NONE

    seen = holes[under_earthworks(holes, settings) & holes["distance"].between(edges[0], edges[-1])]
    cells, first = np.unique(np.searchsorted(edges[1:-1], seen["distance"]), return_index=True)
    labels[1, cells] = seen.index[first]
    return labels


def covered(labels: np.ndarray) -> np.ndarray:
    """The cells in which any part of the width has a layer."""
    return labels.max(axis=0) > NONE


def in_plan(holes: pd.DataFrame, settings: Settings) -> np.ndarray:
    """Distance and offset. A hole that only states its side is taken to be in the middle of that side."""
    offset, side = holes["offset"].fillna(0).to_numpy(float), holes["side"].map(SIDES).fillna(0).to_numpy(float)
    return np.c_[holes["distance"].to_numpy(float), np.where(offset == 0, side * settings.width / 2, offset)]
