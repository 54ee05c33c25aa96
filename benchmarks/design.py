"""Design CBR and next tests against known truth."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

import cbr_gis
from benchmarks import corridors, layered, yardstick
from benchmarks.accuracy import LENGTHS
from benchmarks.corridors import STATION, Corridor
from benchmarks.scoring import against, design_at

NEW_TESTS = 20


def tables() -> Iterator[tuple[str, pd.DataFrame]]:
    """One-layer roads, and then layered ones."""
    sets = {
        "yardstick": (yardstick.corridor(LENGTHS[seed % 5], seed) for seed in range(1, 21)),
        "the others": (corridors.simulate(kind, km, km) for kind in corridors.KINDS for km in LENGTHS),
    }
    rows = []
    for name, each in sets.items():
        found = pd.DataFrame(map(_score, each))
        mean = found.mean()
        rows.append(
            {
                "Corridors": f"{name} ({len(found)})",
                "Ground at or above design CBR": _with_range(found["met"]),
                "Wrongly classed": f"{mean['wrong']:,.0f} m",
                "Cut by 20 recommended tests": f"{mean['recommended']:,.0f} m",
                "By 20 evenly spaced": f"{mean['even']:,.0f} m",
            }
        )
    yield "Design of one-layer roads", pd.DataFrame(rows)

    found = {kind: pd.DataFrame(_layered(kind, seed) for seed in range(1, 6)) for kind in layered.KINDS}
    rows = [
        {
            "Corridors": f"{kind} ({len(each)})",
            "Weakest layer at or above design CBR": _with_range(each["met"]),
            "Design CBR ÷ true local P10": f"{each['ratio'].mean():.2f}",
            "Cover": f"{each['cover'].mean():.0%}",
        }
        for kind, each in (found | {"All": pd.concat(found.values())}).items()
    ]
    yield "Design of layered roads", pd.DataFrame(rows)


def _with_range(shares: pd.Series) -> str:
    return f"{shares.mean():.1%} ({shares.min():.0%} to {shares.max():.0%})"


def _layered(kind: str, seed: int) -> dict[str, float]:
    road = layered.simulate(kind, 20, seed)
    result, truth = cbr_gis.map_corridor(road.samples, road.alignment, next_tests=0), road.weakest
    design, cover = design_at(result.design_sections, truth["chainage"]), against(result.profile, truth)["held"].mean()
    return {"met": (truth["cbr"] >= design).mean(), "ratio": np.median(design / truth["p10"]), "cover": cover}


def _score(corridor: Corridor) -> dict[str, float]:
    ground, result = corridor.ground, cbr_gis.map_corridor(corridor.samples, corridor.alignment, next_tests=NEW_TESTS)
    design = design_at(result.design_sections, ground["chainage"])

    wrong = _wrongly_classed(result, corridor)
    plans = {
        "recommended": (result.next_tests["chainage"].to_numpy() // STATION).astype(int),
        "even": ((np.arange(NEW_TESTS) + 0.5) * len(ground) / NEW_TESTS).astype(int),
    }
    cuts = {}
    for plan, stations in plans.items():
        # At a station that has a pit already, this adds the CBR test of its stored sample.
        samples = corridor.samples.combine_first(ground.iloc[np.unique(stations)])
        samples["sample_id"] = [f"S{station}" for station in samples.index]
        after = cbr_gis.map_corridor(samples, corridor.alignment, next_tests=0)
        cuts[plan] = wrong - _wrongly_classed(after, corridor)
    return {"met": (ground["cbr"] >= design).mean(), "wrong": wrong, **cuts}


def _wrongly_classed(result: cbr_gis.CorridorMap, corridor: Corridor) -> float:
    scores = against(result.profile, corridor.truth)
    return STATION * ((scores["prob_low"] >= 0.5) != scores["weak"]).sum()
