"""Which holes found peat or other soft ground, and how deep it goes in each."""

import numpy as np
import pandas as pd

from cbr_gis.design.findings import STRIPPED, Source
from cbr_gis.settings import Settings

SOFT_CBR = 3.0
"""Ground is soft, and not only weak, below this CBR or the threshold, whichever is lower."""
THINNEST = 0.1
"""Metres. A thinner layer is not dug out."""
# Peat with no more mineral soil than this within it, in metres, is dug out as one.
_THICKEST_BAND = 0.5
# In robust standard deviations below the road's median hole: for a result alone, and for one in soil logged as soft.
_OUTLYING, _OUTLYING_IF_SOFT = 3.0, 2.0
_LEAST_SD = 0.35
# A soft spot is at least this many times weaker than the median of so many holes, on each side of it.
_WEAKER_BY, _HOLES_BESIDE = 2.0, 3


def soft_limit(settings: Settings) -> float:
    """The CBR below which ground is soft."""
    return min(SOFT_CBR, settings.threshold)


def with_layers(found: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    """The `findings`, with what a soft spot would dig out.

    `dig_to` is the depth of each layer of peat or other soft ground, and is otherwise NaN. `lasting_peat` is such peat
    that no cutting removes at its hole.
    """
    peat = _peat_layers(found, settings)["base"].reindex(found.index)
    return found.assign(
        dig_to=peat.fillna(_soft_layers(found, settings)["base"]), lasting_peat=peat > found["cut"] + settings.depth[0]
    )


def _peat_layers(found: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    """The findings of peat that starts above the bottom of the window, or that carries on down from such peat.

    Peat that ordinary stripping removes is left out. What a cutting removes is not, since the cut varies around a hole.
    """
    thick = (found["base"] > STRIPPED + 1e-6) & ~(found["base"] - found["depth"] < THINNEST - 1e-6)
    peat = found[found["peat"] & thick].sort_values(["hole_id", "depth"], kind="stable")
    reached = peat.groupby("hole_id")["base"].cummax().groupby(peat["hole_id"]).shift()
    body = (~(peat["depth"] <= reached + _THICKEST_BAND)).cumsum()
    starts_within = ~(peat["depth"] >= peat["cut"] + settings.depth[1]) | peat["in_window"]
    return peat[starts_within.groupby(body).transform("any")]


def _soft_layers(found: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    """The findings of mineral soil in the window that is logged as very soft, or tests far below the rest of the road.

    The `base` of each is no deeper than the window, its stratum, or the next result below it that is not weak.
    """
    rows = found[found["in_window"] & found["own"] & ~found["peat"] & ~found["stripped"]]
    tests = rows[rows["lowest"].notna()]
    score = _scores(tests).reindex(rows.index)
    outlying = (score < -_OUTLYING) | (rows["soft"] & (score < -_OUTLYING_IF_SOFT)) | (rows["lowest"] == 0)
    tested = outlying & rows["weak"] & (rows["lowest"] <= soft_limit(settings))
    tested &= ~(_WEAKER_BY * rows["lowest"] > rows["hole_id"].map(_ground_beside(tests, rows["hole_id"][tested])))
    soft = rows[tested | (rows["very_soft"] & (rows["weak"] | rows["lowest"].isna()))]
    if soft.empty:
        return soft
    sound = tests["depth"].where(~tests["weak"]).reindex(rows.index).groupby(rows["hole_id"]).bfill()[soft.index]
    bottom = soft["cut"] + settings.depth[1]
    below = np.fmin(np.fmin(soft["stratum_base"], sound.where(sound > soft["depth"])), bottom)
    soft = soft.assign(base=np.where(soft["source"] == Source.SAMPLE, below, np.fmin(soft["base"], bottom)))
    return soft[soft["base"] > STRIPPED + 1e-6]


def _scores(tests: pd.DataFrame) -> pd.Series:
    """Each result against the lowest of every hole on its route, by the median and its absolute deviation in ln CBR."""
    logs, route = np.log(tests["lowest"].clip(lower=0.1)), tests["route"]
    holes = logs.groupby([route, tests["hole_id"]]).min()
    spread = 1.4826 * (holes - holes.groupby("route").transform("median")).abs().groupby("route").median()
    return (logs - route.map(holes.groupby("route").median())) / route.map(spread.clip(lower=_LEAST_SD))


def _ground_beside(tests: pd.DataFrame, outlying: pd.Series) -> pd.Series:
    """By hole, the CBR of the weaker side: the median of the nearest few holes that way which are not `outlying`.

    In a long weak length of a road that is mostly sound, every result is far below the road's median.
    """
    holes = tests.groupby("hole_id", sort=False).agg({"route": "first", "lowest": "min"})
    sides = []
    for ordered in (holes, holes[::-1]):
        others = ordered[~ordered.index.isin(outlying)].groupby("route")["lowest"]
        median = others.rolling(_HOLES_BESIDE, min_periods=1).median().droplevel("route")
        sides.append(median.reindex(ordered.index).groupby(ordered["route"]).ffill())
    return pd.concat(sides, axis=1).min(axis=1)
