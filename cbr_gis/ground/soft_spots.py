"""Soft spots: the lengths of peat and very soft ground, which are dug out however long they are."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cbr_gis.chainage.units import METRIC, Units
from cbr_gis.ground.extents import NONE, REACH, Strip
from cbr_gis.ground.findings import SAME_SOIL, THINNEST, Source, listed
from cbr_gis.ground.runs import changes, holding, runs, tidy, typed_table
from cbr_gis.ground.soils import Unit
from cbr_gis.messages import count

SHORTEST = 20.0
"""Metres, of a spot and of the gap between two."""


class _Spot(NamedTuple):
    distance_from: float
    distance_to: float
    confirmed_length: float
    depth: float
    soil: str
    unit: str
    reason: str
    decided: bool


def find_soft_spots(
    found: pd.DataFrame, decided: pd.DataFrame, strip: Strip, window: np.ndarray, units: Units
) -> pd.DataFrame:
    """The soft spots of one route and strip, in order and never overlapping.

    Parameters
    ----------
    found : DataFrame
        The strip's `findings`.
    decided : DataFrame
        The engineer's own: `distance_from`, `distance_to`, `depth` and `reason`. Over its length, each takes the place
        of what was found and of those before it. A depth of 0 says that there is none.
    strip : Strip
        Its edges include the ends of `decided`.
    window : ndarray
        The depths of the window's top and bottom below the ground, in each cell.
    units : Units
        For the reasons, and the rounding.

    Returns
    -------
    DataFrame
        `depth` is the mean, from the top of the window. `volume` is that of the `confirmed_length`, and `provisional`
        that of the rest.
    """
    spots, free = _decided_spots(decided, strip.edges)
    if found["dig_to"].notna().any():
        spots += _found_spots(found, strip, window, free, units)
    table = typed_table(sorted(spots), _Spot.__annotations__)
    start, end, confirmed, depth = (table[name].to_numpy() for name in _Spot._fields[:4])
    table.insert(2, "length", end - start)
    unconfirmed = (end - start - confirmed).round(3).clip(0)
    volume, provisional = np.array([confirmed, unconfirmed]) * strip.width * depth
    return table.assign(width=strip.width, volume=volume, provisional=provisional)


def dug_to(found: pd.DataFrame, spots: pd.DataFrame, window_top: float) -> np.ndarray:
    """The depth below the ground that the spots take out at each finding; -inf where they take nothing.

    A spot that was found follows the base of its soft ground from hole to hole, and its `depth` is only the mean.
    """
    if spots.empty:
        return np.full(len(found), -np.inf)
    spot = holding(spots, found["distance"].to_numpy(float))
    stated = found["cut"].to_numpy(float) + window_top + spots["depth"].to_numpy()[spot]
    own = found["dig_to"].groupby(found["hole_id"]).transform("max").fillna(-np.inf).to_numpy()
    return np.where(spot < 0, -np.inf, np.where(spots["decided"].to_numpy()[spot], stated, own))


def _decided_spots(decided: pd.DataFrame, edges: np.ndarray) -> tuple[list[_Spot], np.ndarray]:
    """The engineer's spots, and the cells that they leave free."""
    owner, rows = np.full(len(edges) - 1, NONE), list(decided.itertuples()) if len(decided) else []
    for at, row in enumerate(rows):
        owner[slice(*np.searchsorted(edges, [row.distance_from - 1e-6, row.distance_to - 1e-6]))] = at
    spots = []
    for start, end in pairwise(changes(owner)):
        if owner[start] != NONE and (row := rows[owner[start]]).depth > 0:
            length = edges[end] - edges[start]
            spots.append(_Spot(edges[start], edges[end], length, row.depth, "", Unit.VERY_SOFT, row.reason, True))
    return spots, owner == NONE


def _found_spots(found: pd.DataFrame, strip: Strip, window: np.ndarray, free: np.ndarray, units: Units) -> list[_Spot]:
    """The spots among the `free` cells."""
    layers = found[found["dig_to"].notna()].assign(base=lambda rows: rows["dig_to"])
    layers = layers.sort_values(["base", "lowest"], ascending=[False, True], kind="stable", ignore_index=True)
    # A weak result with no description may itself be of soft ground, and a probe sees nothing but peat.
    sound = found[(found["soil"] != "") | ((found["source"] == Source.SAMPLE) & ~found["weak"])]
    peat = layers["unit"] == Unit.PEAT
    in_window = sound[sound["in_window"] & sound["own"] & (sound["source"] != Source.PROBE)]
    parts = _extents(layers[peat], sound, strip), _extents(layers[~peat & layers["own"]], in_window, strip)
    labels, gaps = (np.vstack(each) for each in zip(*parts, strict=True))
    # The window follows the cut, so a layer may lie in it at one place and below it at another.
    head = layers["depth"].fillna(0).groupby([layers["hole_id"], peat]).transform("min")
    base, head, is_peat = (np.append(each.to_numpy(), 0)[labels] for each in (layers["base"], head, peat))
    depths = np.where(is_peat, base, np.minimum(base, window[1] + SAME_SOIL)) - window[0]
    labels = np.where((depths < THINNEST - 1e-6) | (head > window[1] + 1e-6), NONE, labels)
    depths[labels == NONE] = -np.inf

    edges, dug, rows = strip.edges, labels.max(axis=0) > NONE, list(layers.itertuples())
    confirmed = ~dug | ((labels > NONE) & (gaps <= REACH)).any(axis=0)
    logged = layers["distance"][(layers["source"] != Source.PROBE) & layers["own"]].sort_values()
    rounding = 0.1 if units is METRIC else units.depth.size / 2
    spots = []
    for start, end in runs(tidy(dug, np.ones(len(dug), bool), edges, SHORTEST) & free):
        if not (inside := dug[start:end]).any():
            continue
        lengths = np.diff(edges[start : end + 1])
        mean = np.average(depths[:, start:end].max(axis=0)[inside], weights=lengths[inside])
        depth = round(np.ceil(mean / rounding - 1e-6) * rounding, 6)
        along = logged.index[slice(*logged.searchsorted(edges[[start, end]]))]
        causes = [rows[at] for at in np.union1d(labels[:, start:end], along) if at != NONE]
        # Peat is named first, and a log says more than a probe.
        causes.sort(key=lambda row: (row.unit != Unit.PEAT, row.source == Source.PROBE))
        sure, unit = float(lengths @ confirmed[start:end]), causes[0].unit
        reason = ". ".join(_reason(causes, depth, lengths.sum() - sure, strip, units))
        soil = Unit.PEAT.value if unit == Unit.PEAT else causes[0].soil
        spots.append(_Spot(edges[start], edges[end], sure, depth, soil, unit, reason, decided=False))
    return spots


def _extents(layers: pd.DataFrame, others: pd.DataFrame, strip: Strip) -> tuple[np.ndarray, np.ndarray]:
    """The label of the layer that each part of the strip takes after, or `NONE`, and the distance to its hole."""
    soft = layers.drop_duplicates("hole_id")
    if soft.empty:
        return np.full((1, len(strip.edges) - 1), NONE), np.zeros((1, len(strip.edges) - 1))
    sound = others[~others["hole_id"].isin(soft["hole_id"])].drop_duplicates("hole_id")
    nearest, gap = strip.nearest(pd.concat([each[["distance", "offset", "side", "own"]] for each in (soft, sound)]))
    return np.r_[soft.index, np.full(len(sound), NONE)][nearest], gap


def _reason(causes: list[Any], depth: float, unconfirmed: float, strip: Strip, units: Units) -> list[str]:
    sentences, holes = [listed(causes, units)], {row.hole_id for row in causes}
    aside = min((np.nan_to_num(row.offset) for row in causes), key=abs)
    probed = all(row.source == Source.PROBE for row in causes)
    if abs(aside) > strip.width / 2:
        where = f"{units.length.text(abs(aside))} {'left' if aside < 0 else 'right'} of the line"
        evidence = count(len(holes), "probe" if probed else "hole")
        sentences.append(f"It rests on {evidence}, {'the nearest ' * (len(holes) > 1)}{where}")
    elif probed:
        sentences.append(f"It rests on {count(len(holes), 'probe')}")
    if max(row.base for row in causes) > depth + 1e-6:
        sentences.append(f"On average {units.depth.text(depth)} below formation")
    if unconfirmed >= 1:
        sentences.append(
            f"{units.length.text(unconfirmed)} of it is over {units.length.text(REACH)} from a hole, so is provisional"
        )
    return sentences
