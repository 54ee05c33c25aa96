"""The peer and its own generator. They are not part of the project: CBR_GIS_YARDSTICK names their folder."""

import importlib.util
import os
import tempfile
from functools import cache
from pathlib import Path
from types import ModuleType
from unittest import mock

import geopandas as gpd
import numpy as np
import pandas as pd

from benchmarks.corridors import STATION, Corridor


def script(name: str) -> Path:
    """The path of peer.py or simulate.py."""
    return Path(os.environ["CBR_GIS_YARDSTICK"]) / f"{name}.py"


@cache
def _module(name: str) -> ModuleType:
    spec = importlib.util.spec_from_file_location(name, script(name))
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def simulate(km: float, seed: int) -> Corridor:
    """The corridor that the yardstick's generator writes by default: a pit every 100 m, a fifth of them tested."""
    generator, random = _module("simulate"), np.random.default_rng(seed)
    ground = generator.soils(random, int(km * 1000 / STATION))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        generator.write(folder, random, ground, 100, 0.2)
        alignment, samples = gpd.read_file(folder / "alignment.gpkg"), pd.read_csv(folder / "samples.csv")
    samples.index = (samples["chainage"] // STATION).astype(int).to_numpy()
    return Corridor(alignment, ground.assign(chainage=(ground.index + 0.5) * STATION), samples)


def peer_profile(corridor: Corridor) -> pd.DataFrame:
    """The peer's profile. Its page is skipped, since only its numbers are scored here."""
    with tempfile.TemporaryDirectory() as name, mock.patch.object(gpd.GeoDataFrame, "explore"):
        folder = corridor.write(Path(name))
        _module("peer").main(folder, folder)
        return gpd.read_file(folder / "corridor.gpkg", layer="profile", ignore_geometry=True)
