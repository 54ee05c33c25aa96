"""The profile of one-layer roads against known truth, beside the peer."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

import cbr_gis
from benchmarks import corridors, yardstick
from benchmarks.corridors import Corridor
from benchmarks.scoring import against

LENGTHS = (20, 35, 50, 65, 80)
FEW_TESTS = 15


def tables() -> Iterator[tuple[str, pd.DataFrame]]:
    """A row for each kind of corridor, and the reliability of `prob_low` over all of them."""
    sets = {"yardstick": (yardstick.corridor(LENGTHS[seed % 5], seed) for seed in range(1, 11))}
    sets |= {kind: [corridors.simulate(kind, km, km) for km in LENGTHS[:3]] for kind in corridors.KINDS}
    rows, scores = zip(*(beside_peer(name, jobs) for name, jobs in sets.items()), strict=True)
    yield "Simulated corridors", pd.DataFrame(rows)

    everything = pd.concat(scores)
    near = {said: everything["weak"][(everything["prob_low"] - said).abs() < 0.05] for said in np.arange(0.1, 1, 0.2)}
    row = {"`prob_low` says": "Truly low"} | {f"{said:.0%}": f"{low.mean():.0%}" for said, low in near.items()}
    yield "Reliability", pd.DataFrame([row])


def beside_peer(name: str, jobs: Iterable[Corridor]) -> tuple[dict[str, str], pd.DataFrame]:
    """A row of the table, and the scores of every station with all the tests."""
    runs = [_runs(job) for job in jobs]
    loss, cover = (
        {case: np.mean([run[case][column].mean() for run in runs]) for case in runs[0]} for column in ("loss", "held")
    )
    row = {
        "Corridors": f"{name} ({len(runs)})",
        "Loss ÷ peer's": f"{loss['all'] / loss['peer']:.3f}",
        "With half the tests": f"{loss['half'] / loss['peer']:.3f}",
        "Cover": f"{cover['all']:.1%}",
        "Half the tests": f"{cover['half']:.1%}",
        f"{FEW_TESTS} tests": f"{cover['few']:.1%}",
        "Peer's cover": f"{cover['peer']:.1%}",
    }
    return row, pd.concat(run["all"] for run in runs)


def _runs(job: Corridor) -> dict[str, pd.DataFrame]:
    tests = job.samples["cbr"].dropna()
    profiles = {"peer": yardstick.peer_profile(job)}
    for case, kept in {"all": len(tests), "half": len(tests) // 2, "few": FEW_TESTS}.items():
        samples = job.samples.assign(cbr=tests.sample(kept, random_state=0))
        profiles[case] = cbr_gis.map_corridor(samples, job.alignment, next_tests=0).profile
    return {case: against(profile, job.truth) for case, profile in profiles.items()}
