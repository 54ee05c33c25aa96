"""What each hole found: its samples, its strata and its probe, as one table."""

from enum import StrEnum
from typing import Any

import numpy as np
import pandas as pd

from cbr_gis.chainage.units import Units
from cbr_gis.ground.soils import BELOW_A_BOUND, DUG_OUT, SKIN, TOO_SOFT_CBR, Unit, problem_soils
from cbr_gis.samples.descriptions import Soil
from cbr_gis.samples.kinds import BOUNDS, CBR_COLUMNS, TOO_SOFT, is_weak, lowest_results, result_text
from cbr_gis.samples.schema import Status, has_results
from cbr_gis.settings import Settings

SIDES = {"left": -1.0, "right": 1.0}
STRIPPED = 0.305
"""Metres of topsoil and surface peat that any road loses before earthworks: 300 mm, or a foot."""
THINNEST = 0.1
"""Metres. A thinner layer neither governs nor is dug out."""
SAME_SOIL = 0.5
"""Metres of depth over which the soil of one hole is taken to be the same, where no log says otherwise."""
NAMED_BY = ("hole_id", "hole", "source", "depth", "base", "result", "unit", "soil", "consistency")
"""The columns that `named` and `listed` read."""
_PLACE = ("route", "hole_id", "chainage", "distance", "offset", "side", "cut")
_DESCRIBED = ("depth", "depth_to", "description", "soil", "consistency", "unit")
_BLANKS: dict[str, Any] = {
    **dict.fromkeys(("sample_id", "result", "strip", "consistency", "geology"), ""),
    **dict.fromkeys(("weak", "measured", "bounded", "open", "used", "exposed"), False),
    **dict.fromkeys(("organic", "highly_plastic", "swelling"), False),
    **dict.fromkeys(("lowest", "cbr", "span", "predicted", "stratum_base"), np.nan),
    "row": -1,
}


class Source(StrEnum):
    """Where a finding comes from."""

    SAMPLE = "sample"
    LOG = "log"
    PROBE = "probe"


def findings(
    samples: pd.DataFrame, holes: pd.DataFrame, strata: pd.DataFrame, cuts: pd.DataFrame, settings: Settings
) -> pd.DataFrame:
    """A row for each sample, stratum and peat probe that is on the road, in order of distance and depth.

    Parameters
    ----------
    samples, holes, strata : DataFrame
        The job's rows, placed on its routes. Samples and strata have their `unit`.
    cuts : DataFrame
        By hole, the `least` and the `deepest` cut along the road that it speaks for.
    settings : Settings
        For the threshold and the depth window.

    Returns
    -------
    DataFrame
        Each row has its place, its description, its `source` and its `row` in that table. Depths are below the
        ground: `base` is that of the layer that it speaks for, which is `open` if the hole ended in it, and `dig_to`
        is that of peat or very soft ground that has to come out. Flags say whether it is `stripped` before earthworks
        and `in_window`, and hold its `problem_soils`. A sample has its `stratum_base`, its `lowest` CBR and that
        `result` as text, and the `cbr` that it is taken to be. The result may be `weak`, or only `bounded` above, and
        is `measured` unless it is only a lower bound. `predicted` is blank, and none is yet `exposed`.
    """
    bases = _bases(strata, holes, settings)
    parts = [_samples(samples, bases, settings), _strata(strata, bases), _probes(holes)]
    rows = pd.DataFrame(
        {
            name: np.concatenate([_column(part.get(name, _BLANKS.get(name)), len(part["base"])) for part in parts])
            for name in parts[0] | _BLANKS
        }
    )
    rows = rows[rows["distance"].notna()].sort_values(
        ["distance", "hole_id", "depth"], kind="stable", ignore_index=True
    )
    top, bottom = (rows["cut"] + depth for depth in settings.depth)
    within = np.minimum(rows["base"], bottom) - np.maximum(rows["depth"], top)
    logged = within >= min(THINNEST, settings.depth[1] - settings.depth[0]) - 1e-6
    rows["in_window"] = np.where(rows["source"] == Source.SAMPLE, rows.pop("used"), logged)
    soft_skin, cover = _skins(rows, top + SKIN + 1e-6)
    topsoil = (rows["soil"] == Soil.TOPSOIL) & (rows["unit"] != Unit.VERY_SOFT)
    rows["stripped"] = (rows["base"] <= STRIPPED + 1e-6) | topsoil | cover
    highest = rows["hole_id"].map(cuts["least"]).fillna(rows["cut"]) + settings.depth[0]
    lowest = rows["hole_id"].map(cuts["deepest"]).fillna(rows["cut"]) + settings.depth[1]
    # What is cut away at its hole is met where the cutting runs out, as far down as it was seen.
    cut_away = ~rows["in_window"] & (rows["depth"] < top) & (highest < top)
    seen = np.fmin(rows["base"], rows["depth_to"].fillna(rows["depth"] + SAME_SOIL))
    base = rows["base"].mask(cut_away & (rows["source"] == Source.SAMPLE), seen)
    reached = rows["in_window"] | (cut_away & (base >= highest + THINNEST))
    reached |= (rows["depth"] >= bottom - THINNEST) & (rows["depth"] <= lowest - THINNEST)
    very_soft = ((rows["unit"] == Unit.VERY_SOFT) | soft_skin) & reached & ~rows["stripped"]
    # A little more digging takes out a layer that ends just below the window.
    deepest = np.fmin(base, lowest + SAME_SOIL)
    rows["dig_to"] = _peat_bases(rows, lowest).reindex(rows.index).fillna(deepest[very_soft])
    # Text is held as objects in one block, from which each route's rows are taken many times faster.
    return rows.astype({name: object for name in rows if rows[name].dtype.kind == "O"}).copy()


def _skins(rows: pd.DataFrame, limit: pd.Series) -> tuple[pd.Series, pd.Series]:
    """What ends above a depth `limit`: soft soil with firmer ground shown beneath it, and sand or gravel on rock."""
    soft, unit = rows["in_window"] & rows["unit"].isin([*DUG_OUT, Unit.SOFT]), rows["unit"]
    depths = {"soft": rows["base"].where(soft), "seen": rows["base"], "rock": -rows["depth"].where(unit == Unit.ROCK)}
    hole = pd.DataFrame(depths).groupby(rows["hole_id"]).transform("max")
    soft_skin = (unit == Unit.SOFT) & (rows["base"] <= limit) & (hole["soft"] <= limit) & (hole["seen"] > limit)
    on_rock = (rows["base"] <= 1e-6 - hole["rock"]) & (-hole["rock"] <= limit)
    return soft_skin, (unit == Unit.COARSE) & on_rock & ~rows["weak"]


def _column(values: Any, size: int) -> np.ndarray:
    return np.broadcast_to(np.array(values, object) if isinstance(values, str) else values, size)


def _bases(strata: pd.DataFrame, holes: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    """The `base` of each stratum, and whether it is `open`. Rock that a hole ended in goes on down."""
    last = strata["depth"] == strata.groupby("hole_id")["depth"].transform("max")
    reached = strata["hole_id"].map(holes.set_index("hole_id")["depth"])
    unstated = np.fmax(np.fmax(reached, strata["depth"] + SAME_SOIL), settings.depth[1])
    base = strata["depth_to"].fillna(unstated).mask(last & (strata["unit"] == Unit.ROCK), np.inf)
    return pd.DataFrame({"base": base, "open": last})


def _samples(samples: pd.DataFrame, bases: pd.DataFrame, settings: Settings) -> dict[str, Any]:
    kept = (samples["status"] != Status.SET_ASIDE) & ~samples["not_subgrade"]
    kept &= has_results(samples) | (samples["description"] != "")
    rows = samples[kept]
    bottom = rows["cut"] + settings.depth[1]
    # With no log to show where it ends, very soft ground is taken to fill the window.
    own = rows["depth_to"].fillna(rows["depth"] + SAME_SOIL).fillna(bottom)
    own = own.mask((rows["unit"] == Unit.VERY_SOFT) & rows["depth_to"].isna(), np.fmax(own, bottom))
    logged = np.append(bases["base"].to_numpy(float), np.nan)[rows["stratum"].to_numpy()]
    lowest, results = lowest_results(rows).mask(rows["too_soft"], 0.0), rows[list(CBR_COLUMNS)].to_numpy(float)
    bounds = rows[list(BOUNDS)].to_numpy(object)
    bounded = bounds == "<"
    taken = np.where(bounded, BELOW_A_BOUND * np.nan_to_num(results, nan=TOO_SOFT_CBR), results)
    return _described(rows, Source.SAMPLE) | {
        "hole": rows["hole"].mask(rows["hole"] == "", rows["sample_id"]).to_numpy(object),
        **{name: rows[name].to_numpy() for name in ("sample_id", "strip", "span")},
        "row": np.flatnonzero(kept),
        "base": np.fmin(own.to_numpy(float), logged),
        "stratum_base": logged,
        "used": (rows["status"] == Status.USED).to_numpy(),
        "lowest": lowest.to_numpy(float),
        "cbr": np.fmin.reduce(taken, axis=1),
        "result": result_text(rows).to_numpy(object),
        "weak": is_weak(rows, settings.threshold).to_numpy(bool),
        "measured": lowest.notna().to_numpy() & (bounds != ">").all(axis=1),
        "bounded": bounded.any(axis=1),
    }


def _strata(strata: pd.DataFrame, bases: pd.DataFrame) -> dict[str, Any]:
    kept = ((strata["description"] != "") & strata["depth"].notna()).to_numpy()
    return _described(strata[kept], Source.LOG) | {
        "row": np.flatnonzero(kept),
        "geology": strata["geology"].to_numpy(object)[kept],
        **{name: bases[name].to_numpy()[kept] for name in bases},
    }


def _probes(holes: pd.DataFrame) -> dict[str, Any]:
    rows = holes[holes["peat_depth"].notna()]
    depth = rows["peat_depth"].to_numpy(float)
    texts = {"source": Source.PROBE.value, "soil": Soil.PEAT.value, "unit": Unit.PEAT.value}
    return (
        _places(rows) | texts | {"description": "Peat, by probe", "depth": 0 * depth, "depth_to": depth, "base": depth}
    )


def _places(rows: pd.DataFrame) -> dict[str, Any]:
    hole = rows["hole"].mask(rows["hole"] == "", "row " + rows["row"].astype(str))
    return {name: rows[name].to_numpy() for name in _PLACE} | {"hole": hole.to_numpy(object)}


def _described(rows: pd.DataFrame, source: Source) -> dict[str, Any]:
    columns = {**{name: rows[name] for name in _DESCRIBED}, **problem_soils(rows)}
    return _places(rows) | {name: values.to_numpy() for name, values in columns.items()} | {"source": source.value}


def _peat_bases(rows: pd.DataFrame, bottom: pd.Series) -> pd.Series:
    """Of peat that starts above the `bottom` of the window, or that carries on down from such peat.

    Peat that ordinary stripping removes is left out. What a cutting removes is not, since the cut varies around a hole.
    """
    thick = (rows["base"] > STRIPPED + 1e-6) & ~(rows["base"] - rows["depth"] < THINNEST - 1e-6)
    peat = rows[(rows["unit"] == Unit.PEAT) & thick].sort_values(["hole_id", "depth"], kind="stable")
    reached = peat.groupby("hole_id")["base"].cummax().groupby(peat["hole_id"]).shift()
    body = (~(peat["depth"] <= reached + SAME_SOIL)).cumsum()
    starts_within = ~(peat["depth"] >= bottom[peat.index]) | peat["in_window"]
    return peat["base"][starts_within.groupby(body).transform("any")]


def in_strip(rows: pd.DataFrame, strip: str) -> np.ndarray:
    """Which findings are a strip's own. A log or probe belongs to its side, or to the strips of its hole's samples."""
    if not strip:
        return np.ones(len(rows), bool)
    if strip in SIDES:
        logged = ~rows["side"].isin(SIDES.keys() - {strip})
    else:
        hole = rows["hole_id"]
        logged = ~hole.isin(hole[rows["strip"] != ""]) | hole.isin(hole[rows["strip"] == strip])
    return np.where(rows["source"] == Source.SAMPLE, rows["strip"].isin([strip, ""]), logged)


def named(row: Any, units: Units) -> str:
    """A finding in a few words, as in "TP3 at 0.50 m, CBR 2.1" or "TP4, peat to 1.30 m"."""
    where = row.hole if np.isnan(row.depth) else f"{row.hole} at {units.depth.text(row.depth)}"
    soil = Soil.PEAT.value if row.unit == Unit.PEAT else " ".join(filter(None, (row.consistency, row.soil)))
    soil, predicted = soil or Unit(row.unit).label.lower(), getattr(row, "predicted", np.nan)
    if row.result:
        # A sound result does not say why its ground is dug out.
        where += f", {soil}" * bool(row.unit in DUG_OUT and not row.weak)
        return f"{where}, {TOO_SOFT} to test" if row.result == TOO_SOFT else f"{where}, CBR {row.result}"
    guess = f"predicted CBR {predicted:.2g}" * bool(row.unit not in DUG_OUT and predicted > 0)
    if row.source == Source.SAMPLE:
        return f"{where}, {guess or soil}"
    base = f" to {units.depth.text(row.base)}" * bool(np.isfinite(row.base))
    return ", ".join(filter(None, (row.hole, soil + base, guess)))


def listed(rows: list[Any], units: Units, most: int = 3) -> str:
    """The first finding of each of the first few holes, and how many other holes there are."""
    first: dict[str, Any] = {}
    for row in rows:
        first.setdefault(row.hole_id, row)
    shown = [named(row, units) for row in list(first.values())[:most]]
    return "; ".join(shown + [f"and {len(first) - most} more"] * (len(first) > most))


def few(names: Any, most: int = 3) -> str:
    """Some names, each once.

    >>> few(["A", "B", "A"]), few("ABCDE")
    ('A, B', 'A, B, C and 2 more')
    """
    names = list(dict.fromkeys(names))
    return ", ".join(names[:most]) + f" and {len(names) - most} more" * (len(names) > most)
