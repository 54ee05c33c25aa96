"""Real Kenyan results drawn along simulated roads, beside the peer."""

import os
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

import cbr_gis
from benchmarks import yardstick
from benchmarks.accuracy import LENGTHS, beside_peer
from benchmarks.corridors import Corridor
from benchmarks.schemes import unseen

COLUMNS = ["gravel", "sand", "fines", "ll", "pl", "pi", "mdd", "omc", "cbr"]


def tables() -> Iterator[tuple[str, pd.DataFrame]]:
    """Ten roads. The Kenyan results are left out of the soil model's prior."""
    jobs = roads(range(1, 11))
    with unseen("kenya"):
        yield "Real soils on simulated roads", pd.DataFrame([beside_peer("Kenyan soils", jobs)[0]])


def roads(seeds: range) -> list[Corridor]:
    """A road for each seed."""
    soils = cbr_gis.check_samples(Path(os.environ["CBR_GIS_DATA"]) / "kenya" / "certificates.csv").table[COLUMNS]
    return [yardstick.real_soils(soils.dropna(), LENGTHS[seed % 5], seed) for seed in seeds]
