"""Proof-testing on real roads, the provisional quantity and tests' savings on known truth, and the works' time."""

import os
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import cbr_gis
from benchmarks import corridors, real_roads, yardstick
from benchmarks.corridors import STATION, Corridor

TREATMENT, REMEDY = ["3=600", "5=300"], 2
RATES = {
    "excavation": 6, "disposal": 4, "fill": 9, "capping": 20, "haul": 0.5,
    "surfacing": 200, "base": 45, "sub_base": 30, "pit": 180, "cbr_test": 120,
}  # fmt: skip
"""Invented."""
ROADS = 112


def tables() -> Iterator[tuple[str, pd.DataFrame]]:
    """The real roads, if their files are at hand, then the simulated ones, then the time."""
    if "CBR_GIS_DATA" in os.environ:
        found = {name: hidden_tests(name, real_roads.SHUFFLES) for name in real_roads.ROADS}
        rows = [
            {"Road": name} | {key: f"{value:.2f}" if "÷" in key else f"{value:.0f}" for key, value in of(tests).items()}
            for name, tests in (found | {"All": pd.concat(found.values())}).items()
        ]
        yield "Proof-tested real roads, a third of the CBR tests hidden", pd.DataFrame(rows)

    with tempfile.TemporaryDirectory() as folder:
        rates, rows = write_rates(Path(folder)), []
        roads = pd.DataFrame(each for seed in range(ROADS) for each in simulated(road(seed), rates))
        for way, found in roads.groupby("way"):
            material, ratio = found[found["provisional"] > 0], found["realised"].sum() / found["promised"].sum()
            error = (found["realised"] - ratio * found["promised"]).sem() / found["promised"].mean()
            rows.append(
                {
                    "Way": way,
                    "Roads": str(len(material)),
                    "True quantity in its 80% range": f"{material['within'].mean():.0%}",
                    "Above it": f"{material['above'].mean():.0%}",
                    "True ÷ provisional": f"{found['true'].sum() / found['provisional'].sum():.2f}",
                    "Saving promised": f"{found['promised'].mean():,.0f}",
                    "Realised ÷ promised": f"{ratio:.2f} ± {error:.2f}",
                }
            )
        yield "The provisional quantity and the next 20 tests, on simulated roads", pd.DataFrame(rows)
        yield "Time of pavement and bill on 1,000 km", pd.DataFrame(added_time(rates))


def needed(cbr: pd.Series) -> np.ndarray:
    """Millimetres, by `TREATMENT`."""
    return np.select([cbr < 3, cbr < 5], [600, 300], 0)


def write_rates(folder: Path) -> Path:
    """The file of `RATES`."""
    pd.Series(RATES, name="rate").rename_axis("item").to_csv(folder / "rates.csv")
    return folder / "rates.csv"


def hidden_tests(name: str, shuffles: int = 1) -> pd.DataFrame:
    """Millimetres at each hidden test outside the soft spots: `needed`, `built`, `provisional` and `usual`."""
    parts = []
    for result, hidden, seen in real_roads.thirds(name, shuffles, treatment=TREATMENT, proof_tested=True):
        tests, sections = real_roads.scored(result, hidden, seen), result.design_sections
        steps = result.profile.assign(distance=result.profile[["distance_from", "distance_to"]].mean(axis=1))
        steps = steps[real_roads.row_at(result.soft_spots, steps) < 0]
        lengths = steps["distance_to"] - steps["distance_from"]
        undug = np.bincount(real_roads.row_at(sections, steps), lengths, len(sections)).clip(1)
        provisional = 1000 * sections["provisional"] / sections["width"] / undug
        at = real_roads.row_at(sections, tests)
        figures = {"built": sections["thickness"].to_numpy()[at], "provisional": provisional.to_numpy()[at]}
        parts.append(pd.DataFrame(figures | {"needed": needed(tests["cbr"]), "usual": needed(tests["usual"])}))
    return pd.concat(parts)


def of(tests: pd.DataFrame) -> dict[str, float]:
    """The mean figures of `hidden_tests`, with what is missing added at the price of a remedy."""
    missing = {name: (tests["needed"] - tests[name]).clip(0).mean() for name in ("built", "usual")}
    tested, usual = (tests[name].mean() + REMEDY * missing[name] for name in ("built", "usual"))
    return {
        "Built (mm)": tests["built"].mean(),
        "Provisional (mm)": tests["provisional"].mean(),
        "Found (mm)": missing["built"],
        "Provisional ÷ found": tests["provisional"].mean() / missing["built"],
        "With remedies ÷ the usual rule": tested / usual,
    }


def road(seed: int) -> Corridor:
    """Each kind of simulated road in turn, 10 to 30 km long."""
    km, kind = 10 * (1 + seed % 3), seed % (len(corridors.KINDS) + 1)
    return corridors.simulate(corridors.KINDS[kind - 1], km, seed) if kind else yardstick.corridor(km, seed)


def simulated(corridor: Corridor, rates: Path) -> Iterator[dict[str, object]]:
    """For each way, the provisional quantity against the truth, and the fall in true cost once the tests are made."""
    blanket = cbr_gis.map_corridor(corridor.samples, corridor.alignment, treatment=TREATMENT, rates=rates)
    for way, before in (("blanket", blanket), ("proof-tested", blanket.redesign(proof_tested=True))):
        # At a station that has a pit already, this adds the CBR test of its stored sample.
        stations = np.unique(before.next_tests["chainage"] // STATION).astype(int)
        samples = corridor.samples.combine_first(corridor.ground.iloc[stations])
        samples["sample_id"] = [f"S{station}" for station in samples.index]
        after = cbr_gis.map_corridor(samples, corridor.alignment, settings=before.settings, next_tests=0)

        true, total = true_volume(before, corridor), before.quantities.iloc[-1]
        costs = [each.volume_design + REMEDY * true_volume(each, corridor) for each in (before, after)]
        yield {
            "way": way,
            "true": true,
            "provisional": before.volume_provisional,
            "within": total["volume_provisional_low"] <= true <= total["volume_provisional_high"],
            "above": true > total["volume_provisional_high"],
            "promised": before.next_tests["saving"].sum(),
            "realised": RATES["capping"] * (costs[0] - costs[1]),
        }


def true_volume(result: cbr_gis.CorridorMap, corridor: Corridor) -> float:
    """What the true ground outside the soft spots needs beyond the design."""
    ground = corridor.ground.assign(route="R1", distance=corridor.ground["chainage"])
    ground = ground[real_roads.row_at(result.soft_spots, ground) < 0]
    sections = result.design_sections.iloc[real_roads.row_at(result.design_sections, ground)]
    missing = (needed(ground["cbr"]) - sections["thickness"]).clip(0)
    return float((missing / 1000 * sections["width"]).sum() * STATION)


def added_time(rates: Path) -> Iterator[dict[str, str]]:
    """CPU time with each pavement method and rates, over that with a treatment table alone. No file is written."""
    corridor = corridors.simulate("smooth", 1000, 1, 100, 0.2)

    def seconds(*more: pd.DataFrame, **options: object) -> float:
        start = time.process_time()
        cbr_gis.map_corridor([corridor.samples, *more], corridor.alignment, treatment=TREATMENT, **options)
        return time.process_time() - start

    plain = min(seconds() for _ in range(3))
    for method in ("irc37", "aashto93", "austroads"):
        taken = min(seconds(traffic="20msa", pavement=method, rates=rates) for _ in range(2))
        yield {"Method": method, "Time ÷ that without": f"{taken / plain:.2f}"}
    # Together these hold less than the road needs, which is the hardest case to share out.
    values = np.random.default_rng(0).uniform([0, 0, 6, 2e3], [1e6, 5, 30, 3e4], (100, 4)).round()
    areas = pd.DataFrame(values, columns=["Chainage", "Lead (km)", "CBR", "Quantity (m3)"])
    taken = min(seconds(areas.assign(**{"Borrow area": areas.index + 1}), target_cbr=10) for _ in range(2))
    yield {"Method": "A target, with 100 scarce borrow areas", "Time ÷ that without": f"{taken / plain:.2f}"}
