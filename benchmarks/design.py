"""Design CBR, quantities and next tests against known truth."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

import cbr_gis
from benchmarks import corridors, yardstick
from benchmarks.accuracy import LENGTHS
from benchmarks.corridors import STATION, Corridor
from benchmarks.scoring import THRESHOLD, against

NEW_TESTS = 20


def tables() -> Iterator[tuple[str, pd.DataFrame]]:
    """Fifty of the yardstick's corridors, and thirty of the other kinds."""
    sets = {
        "yardstick": (yardstick.corridor(LENGTHS[seed % 5], seed) for seed in range(1, 51)),
        "the others": (corridors.simulate(kind, km, km) for kind in corridors.KINDS for km in LENGTHS),
    }
    rows = []
    for name, each in sets.items():
        found = pd.DataFrame(map(_score, each))
        mean, met = found.mean(), found["met"]
        rows.append(
            {
                "Corridors": f"{name} ({len(found)})",
                "Ground at or above design CBR": f"{met.mean():.1%} ({met.min():.0%} to {met.max():.0%})",
                "True weak length in the 80% range": f"{mean['within']:.0%}",
                "Above it": f"{mean['above']:.0%}",
                "Wrongly classed": f"{mean['wrong']:,.0f} m",
                "Cut by 20 recommended tests": f"{mean['recommended']:,.0f} m",
                "By 20 evenly spaced": f"{mean['even']:,.0f} m",
            }
        )
    yield "Design", pd.DataFrame(rows)


def _score(corridor: Corridor) -> dict[str, float]:
    ground, result = corridor.ground, cbr_gis.map_corridor(corridor.samples, corridor.alignment, next_tests=NEW_TESTS)
    sections = result.design_sections
    design = sections["design_cbr"].to_numpy()[
        np.searchsorted(sections["chainage_from"], ground["chainage"], "right") - 1
    ]
    total = result.quantities.iloc[-1]
    weak_length = STATION * (ground["cbr"] < THRESHOLD).sum()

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
    within = total["weak_length_low"] <= weak_length <= total["weak_length_high"]
    above = weak_length > total["weak_length_high"]
    return {"met": (ground["cbr"] >= design).mean(), "within": within, "above": above, "wrong": wrong, **cuts}


def _wrongly_classed(result: cbr_gis.CorridorMap, corridor: Corridor) -> float:
    scores = against(result.profile, corridor.truth)
    return STATION * ((scores["prob_low"] >= 0.5) != scores["weak"]).sum()
