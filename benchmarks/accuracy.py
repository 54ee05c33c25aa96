"""The profile against known truth, beside the peer."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

import cbr_gis
from benchmarks import corridors, yardstick
from benchmarks.corridors import Corridor
from benchmarks.scoring import THRESHOLD, against

LENGTHS = (20, 35, 50, 65, 80)
FEW_TESTS = (10, 15, 20)


def tables() -> Iterator[tuple[str, pd.DataFrame]]:
    """A row for each kind of corridor, and the reliability of `prob_low` over all of them."""
    rows, everything = [], []
    for kind in ("yardstick", *corridors.KINDS):
        seeds = range(1, 16 if kind == "yardstick" else 6)
        runs = [_runs(kind, LENGTHS[seed % len(LENGTHS)], seed) for seed in seeds]
        scores = {case: [run[case] for run in runs] for case in runs[0]}
        loss = {case: np.mean([each["loss"].mean() for each in found]) for case, found in scores.items()}
        cover = {case: np.mean([each["held"].mean() for each in found]) for case, found in scores.items()}
        ours = pd.concat(scores["all"])
        everything.append(ours)
        weak = ours[ours["cbr_p50"] < THRESHOLD]
        rows.append(
            {
                "Corridors": f"{kind} ({len(runs)})",
                "Loss ÷ peer's": f"{loss['all'] / loss['peer']:.3f}",
                "With half the tests": f"{loss['half'] / loss['peer']:.3f}",
                "Cover": f"{cover['all']:.1%}",
                "Half the tests": f"{cover['half']:.1%}",
                "10 to 20 tests": f"{cover['few']:.1%}",
                "Where the median is weak": f"{weak['held'].mean():.1%}" if len(weak) > 100 else "",
                "Peer's cover": f"{cover['peer']:.1%}",
            }
        )
    yield "Simulated corridors", pd.DataFrame(rows)

    reliability = []
    for name, scores in (("yardstick", everything[0]), ("the others", pd.concat(everything[1:]))):
        near = {said: scores["weak"][(scores["prob_low"] - said).abs() < 0.05] for said in (0.1, 0.3, 0.5, 0.7, 0.9)}
        reliability.append(
            {"`prob_low` says": name} | {f"{said:.0%}": f"{low.mean():.0%}" for said, low in near.items()}
        )
    yield "Share of ground that is truly low", pd.DataFrame(reliability)


def _runs(kind: str, km: float, seed: int) -> dict[str, pd.DataFrame]:
    corridor = yardstick.corridor(km, seed) if kind == "yardstick" else corridors.simulate(kind, km, seed)
    tests = corridor.samples["cbr"].count()
    kept = {"all": tests, "half": tests // 2, "few": FEW_TESTS[seed % len(FEW_TESTS)]}
    profiles = {case: _profile(corridor, number, seed) for case, number in kept.items()}
    return {
        case: against(profile, corridor.truth)
        for case, profile in (profiles | {"peer": yardstick.peer_profile(corridor)}).items()
    }


def _profile(corridor: Corridor, tests: int, seed: int) -> pd.DataFrame:
    samples = corridor.samples.assign(cbr=corridor.samples["cbr"].dropna().sample(tests, random_state=seed))
    return cbr_gis.map_corridor(samples, corridor.alignment, next_tests=0).profile
