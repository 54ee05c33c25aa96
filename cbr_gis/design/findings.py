"""What each hole found below formation: its tests, its strata and its probe, as one table."""

from enum import StrEnum
from typing import Any

import numpy as np
import pandas as pd

from cbr_gis.chainage.units import Units
from cbr_gis.samples.descriptions import Consistency, Soil
from cbr_gis.samples.kinds import BOUNDS, TOO_SOFT, is_weak, lowest_results, result_text
from cbr_gis.samples.logs import stratum_of
from cbr_gis.samples.schema import Status, has_results
from cbr_gis.settings import Settings
from cbr_gis.soil.experience import is_peat

SIDES = {"left": -1.0, "right": 1.0}
STRIPPED = 0.3
"""Metres of topsoil and surface peat that any road loses before earthworks."""
# How far below its depth a sample speaks for, when no log says.
_SAMPLE_THICKNESS = 0.5
NAMED_BY = ("hole_id", "hole", "source", "depth", "base", "result", "predicted", "peat", "soil", "consistency")
"""The columns that `named` and `listed` read."""
_PLACE = ("route", "hole_id", "chainage", "distance", "offset", "side", "cut")


class Source(StrEnum):
    """Where a finding comes from."""

    SAMPLE = "sample"
    LOG = "log"
    PROBE = "probe"


def findings(
    samples: pd.DataFrame, holes: pd.DataFrame, strata: pd.DataFrame, strip: str, settings: Settings
) -> pd.DataFrame:
    """A row for each sample, stratum and peat probe that bears on a strip, in order of distance.

    Parameters
    ----------
    samples, holes, strata : DataFrame
        The job's rows, placed on its routes. Those of other strips and those set aside are left out here.
    strip : str
        The strip, or "" for the whole road.
    settings : Settings
        For the threshold and the depth window.

    Returns
    -------
    DataFrame
        Each row has its place, `depth`, `depth_to`, `description`, `soil` and `source`, and the `base` of the layer
        that it speaks for. Flags say whether it is `peat`, described as `soft` or `very_soft`, `stripped` before
        earthworks, `in_window`, and the strip's `own` and not from the other side of the road. A sample has its
        `lowest` CBR and that `result` as text, which may be `weak` or only `bounded` above; or else its `predicted`
        median and `prob_low`.
    """
    parts = [_samples(samples, strata, settings), _strata(strata), _probes(holes)]
    blanks: dict[str, Any] = dict.fromkeys(("result", "strip", "consistency"), "")
    blanks |= dict.fromkeys(("weak", "bounded", "soft", "very_soft"), False)
    blanks |= dict.fromkeys(("lowest", "predicted", "prob_low", "span", "stratum_base"), np.nan)
    rows = pd.DataFrame(
        {
            name: np.concatenate([np.broadcast_to((blanks | part)[name], len(part["base"])) for part in parts])
            for name in parts[0]
        }
    )
    top, bottom = (rows["cut"] + depth for depth in settings.depth)
    logged = (rows["depth"] < bottom) & (rows["base"] > top + 1e-6)
    rows["in_window"] = np.where(rows["source"] == Source.SAMPLE, rows["in_window"], logged)
    rows["stripped"] = (rows["base"] <= STRIPPED + 1e-6) | (rows["soil"] == Soil.TOPSOIL)
    rows["own"] = _in_strip(rows, strip)
    kept = rows["distance"].notna() & (rows["own"] | (strip in SIDES))
    rows = rows[kept].sort_values(["distance", "hole_id", "depth"], kind="stable", ignore_index=True)
    # Text is held as objects in one block, from which each route's rows are taken many times faster.
    return rows.astype({name: object for name in rows if rows[name].dtype.kind == "O"}).copy()


def _samples(samples: pd.DataFrame, strata: pd.DataFrame, settings: Settings) -> dict[str, np.ndarray]:
    kept = (samples["status"] != Status.SET_ASIDE) & ~samples["not_subgrade"]
    rows = samples[kept & (has_results(samples) | (samples["description"] != ""))]
    lowest = lowest_results(rows).mask(rows["too_soft"], 0.0)
    untested = rows.reindex(columns=["cbr_p50", "prob_low"]).where(lowest.isna(), axis=0)
    unlogged = rows["depth_to"].fillna(rows["depth"] + _SAMPLE_THICKNESS).fillna(rows["cut"] + settings.depth[1])
    logged = np.append(strata["depth_to"].to_numpy(float), np.nan)[stratum_of(rows, strata) if len(strata) else -1]
    return _described(rows, Source.SAMPLE) | {
        "hole": rows["hole"].mask(rows["hole"] == "", rows["sample_id"]).to_numpy(object),
        "strip": rows["strip"].to_numpy(object),
        "span": rows["span"].to_numpy(float),
        "base": np.fmin(unlogged.to_numpy(float), logged),
        "stratum_base": logged,
        "in_window": (rows["status"] == Status.USED).to_numpy(),
        "peat": np.asarray(is_peat(rows), bool),
        "lowest": lowest.to_numpy(float),
        "result": result_text(rows).to_numpy(object),
        "weak": is_weak(rows, settings.threshold).to_numpy(bool),
        "bounded": (rows[list(BOUNDS)].to_numpy(object) == "<").any(axis=1),
        "predicted": untested["cbr_p50"].to_numpy(float),
        "prob_low": untested["prob_low"].to_numpy(float),
    }


def _strata(strata: pd.DataFrame) -> dict[str, np.ndarray]:
    rows = strata[(strata["description"] != "") & strata["depth"].notna()]
    return _described(rows, Source.LOG) | {
        "base": rows["depth_to"].fillna(rows["depth"] + _SAMPLE_THICKNESS).to_numpy(float),
        "peat": (rows["soil"] == Soil.PEAT).to_numpy(),
        "in_window": np.ones(len(rows), bool),
    }


def _probes(holes: pd.DataFrame) -> dict[str, np.ndarray]:
    rows = holes[holes["peat_depth"].notna()]
    depth, every = rows["peat_depth"].to_numpy(float), np.ones(len(rows), bool)
    probed = {"depth": 0 * depth, "depth_to": depth, "base": depth, "peat": every, "in_window": every}
    texts = {"source": Source.PROBE.value, "soil": Soil.PEAT.value, "description": "Peat, by probe"}
    return _places(rows) | probed | {name: np.full(len(rows), text, object) for name, text in texts.items()}


def _places(rows: pd.DataFrame) -> dict[str, np.ndarray]:
    hole = rows["hole"].mask(rows["hole"] == "", "row " + rows["row"].astype(str))
    return {name: rows[name].to_numpy() for name in _PLACE} | {"hole": hole.to_numpy(object)}


def _described(rows: pd.DataFrame, source: Source) -> dict[str, np.ndarray]:
    """Soft soil that is also organic is as bad as very soft soil."""
    soil, consistency = rows["soil"].to_numpy(object), rows["consistency"].to_numpy(object)
    fine = (soil == Soil.CLAY) | (soil == Soil.SILT) | (soil == "")
    soft, very_soft = fine & (consistency == Consistency.SOFT), fine & (consistency == Consistency.VERY_SOFT)
    return (
        _places(rows)
        | {name: rows[name].to_numpy() for name in ("depth", "depth_to", "description", "consistency")}
        | {"source": np.full(len(rows), source.value, object), "soil": soil, "soft": soft | very_soft}
        | {"very_soft": very_soft | (soft & rows["organic_soil"].to_numpy(bool))}
    )


def _in_strip(rows: pd.DataFrame, strip: str) -> np.ndarray:
    """A log or probe belongs to its side of the road, or else to the strips of its hole's samples."""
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
    if row.result:
        return f"{where}, {TOO_SOFT} to test" if row.result == TOO_SOFT else f"{where}, CBR {row.result}"
    soil = Soil.PEAT.value if row.peat else " ".join(filter(None, (row.consistency, row.soil)))
    if row.source != Source.SAMPLE:
        return f"{row.hole}, {soil or 'logged'} to {units.depth.text(row.base)}"
    return f"{where}, {soil}" if row.peat or np.isnan(row.predicted) else f"{where}, predicted CBR {row.predicted:.2g}"


def listed(rows: list[Any], units: Units, most: int = 3) -> str:
    """The first finding of each of the first few holes, and how many other holes there are."""
    first: dict[str, Any] = {}
    for row in rows:
        first.setdefault(row.hole_id, row)
    shown = [named(row, units) for row in list(first.values())[:most]]
    return "; ".join(shown + [f"and {len(first) - most} more"] * (len(first) > most))
