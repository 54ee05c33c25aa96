"""Why the map says what it does: the tests, strata and probes that govern each length of road."""

import numpy as np
import pandas as pd

from cbr_gis.corridor.profile import TESTED_WITHIN, UNSAMPLED_BEYOND, RouteProfile
from cbr_gis.design.extents import under_earthworks
from cbr_gis.design.findings import Source
from cbr_gis.samples.descriptions import Consistency, Soil
from cbr_gis.settings import Settings

_COLUMNS = ["hole_id", "hole", "chainage", "offset", "depth", "depth_to", "description", "result"]
_PROBE_REACH = 10.0
_RANKS = {
    name: {each.value: at for at, each in enumerate(kinds)}
    for name, kinds in (("soil", Soil), ("consistency", Consistency))
}


def with_causes(found: pd.DataFrame) -> pd.DataFrame:
    """The findings, with which are a `cause` of weakness, and which `govern`: those, and the weakest of other holes."""
    peat, source = found["lasting_peat"], found["source"]
    cause = peat | (found["in_window"] & (found["weak"] | found["very_soft"]))
    # A sample that only repeats its hole's log of peat adds nothing.
    repeats = (source == Source.SAMPLE) & (found["result"] == "") & found["stratum_base"].notna() & cause
    repeats &= found["hole_id"].isin(found["hole_id"][cause & (source == Source.LOG)])
    rows = (found["own"] | peat) & (cause | (found["in_window"] & (source != Source.PROBE))) & ~repeats
    return found.assign(cause=cause, govern=rows & (cause | found.index.isin(_weakest_of_each_hole(found[rows]))))


def governing(profile: RouteProfile, found: pd.DataFrame, spots: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    """A row for each weak finding, and for the weakest of every other hole, with the length that it speaks for.

    A hole speaks as far as the next one each way, and a tested hole as far as the next tested one. A weak finding in
    a soft spot speaks for all of it.

    Parameters
    ----------
    profile : RouteProfile
    found : DataFrame
        The strip's `findings`.
    spots : DataFrame
        Its soft spots.
    settings : Settings
    """
    rows = found[found["govern"]]
    # Probes are many, so those further off are listed only for a spot that nothing else explains.
    first, last = _spots_at(rows["distance"].to_numpy(float), spots)
    causes, probe = rows["cause"].to_numpy() & ~np.isnan(first), rows["source"].to_numpy() == Source.PROBE
    near = under_earthworks(rows, settings)
    listed = ~probe | (causes & (near | ~np.isin(first, first[causes & (near | ~probe)])))
    causes &= ~probe | ~np.isin(first, first[causes & ~probe])
    start, end = _reach(rows, profile.edges[1] - profile.edges[0])
    start = np.where(causes, np.fmin(start, first), start).clip(*profile.edges[[0, -1]])
    end = np.where(causes, np.fmax(end, last), end).clip(*profile.edges[[0, -1]])
    table = {"distance_from": start, "distance_to": end} | {name: rows[name].to_numpy() for name in _COLUMNS}
    table["weak"], kept = rows["cause"].to_numpy(), listed & (end > start)
    return pd.DataFrame({name: values[kept] for name, values in table.items()})


def _spots_at(distance: np.ndarray, spots: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """The ends of the spot at each distance, or NaN."""
    ends = np.vstack([np.c_[spots["distance_from"], spots["distance_to"]], [np.inf, np.inf]])
    first, last = ends[np.searchsorted(ends[:, 1], distance)].T
    return np.where(first <= distance, first, np.nan), np.where(first <= distance, last, np.nan)


def _reach(rows: pd.DataFrame, step: float) -> tuple[np.ndarray, np.ndarray]:
    """The distances from and to which each finding speaks."""
    distance, probe = rows["distance"].to_numpy(float), rows["source"].to_numpy() == Source.PROBE
    tested = ~np.isnan(rows["lowest"].to_numpy())
    least = np.where(probe, _PROBE_REACH, np.fmax(TESTED_WITHIN, np.nan_to_num(rows["span"]) / 2 + step))
    start, end = distance - least, distance + least
    for among, most in ((~probe, UNSAMPLED_BEYOND[1]), (tested, UNSAMPLED_BEYOND[0])):
        places = np.r_[-np.inf, np.unique(distance[among]), np.inf]
        before, after = (
            places[np.searchsorted(places, distance) - 1],
            places[np.searchsorted(places, distance, "right")],
        )
        start = np.where(among, np.minimum(start, np.maximum(before, distance - most)), start)
        end = np.where(among, np.maximum(end, np.minimum(after, distance + most)), end)
    return start, end


def _weakest_of_each_hole(rows: pd.DataFrame) -> pd.Index:
    """Its lowest result; else, below what is stripped, its lowest prediction or its weakest soil."""
    ranks = {name: rows[name].map(rank) for name, rank in _RANKS.items()}
    order = rows[["hole_id", "lowest", "stripped", "predicted"]].assign(**ranks)
    return order.sort_values(list(order)[1:], kind="stable").drop_duplicates("hole_id").index
