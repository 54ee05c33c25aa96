"""How much of the design moves when something that should not matter is changed."""

import os
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd

import cbr_gis
from benchmarks import corridors, layered, yardstick
from benchmarks.running import map_command
from benchmarks.scoring import design_at

MOVED, DISTANT = 0.15, 2000.0


def tables() -> Iterator[tuple[str, pd.DataFrame]]:
    """The share of each road whose design CBR moves by over 15%."""
    jobs = [yardstick.corridor(30, seed) for seed in (1, 2, 3)]
    jobs += [corridors.simulate(kind, 30, 1) for kind in corridors.KINDS]
    jobs += [layered.simulate(kind, 15, 1) for kind in ("three layers", "soft layer", "weak side")]
    shares = []
    for job in jobs:
        stations = np.arange(5.0, job.alignment.length.sum() - 10, 10)
        before = _design(job.samples, job.alignment, stations)
        after = pd.DataFrame({name: change(job.samples, job.alignment, stations) for name, change in CHANGES.items()})
        shares.append((after.div(before, axis=0) - 1).abs().gt(MOVED).where(after.notna()).astype(float).mean())
    table = pd.DataFrame(shares).agg(["mean", "max"]).T.map("{:.1%}".format)
    yield (
        f"Road moved, of {len(jobs)} simulated",
        table.reset_index().set_axis(["Change", "Mean", "Worst road"], axis=1),
    )


def _design(samples: pd.DataFrame, alignment: gpd.GeoDataFrame, stations: np.ndarray, seed: int = 0) -> np.ndarray:
    return design_at(cbr_gis.map_corridor(samples, alignment, next_tests=0, seed=seed).design_sections, stations)


def _reversed(samples: pd.DataFrame, alignment: gpd.GeoDataFrame, stations: np.ndarray) -> np.ndarray:
    length = alignment.length.sum()
    backwards = alignment.set_geometry(alignment.reverse())
    return _design(samples.assign(chainage=(length - samples["chainage"]).round(3)), backwards, length - stations)


def _one_result(factor: float) -> Callable[[pd.DataFrame, gpd.GeoDataFrame, np.ndarray], np.ndarray]:
    def change(samples: pd.DataFrame, alignment: gpd.GeoDataFrame, stations: np.ndarray) -> np.ndarray:
        row = samples["cbr"].dropna().sample(random_state=round(10 * factor)).index[0]
        changed = samples.assign(cbr=samples["cbr"].mask(samples.index == row, (samples["cbr"] * factor).round(1)))
        far = np.abs(stations - samples["chainage"][row]) > DISTANT
        return np.where(far, _design(changed, alignment, stations), np.nan)

    return change


def _other_processor(samples: pd.DataFrame, alignment: gpd.GeoDataFrame, stations: np.ndarray) -> np.ndarray:
    with tempfile.TemporaryDirectory() as name:
        folder = corridors.Corridor(alignment, pd.DataFrame(), samples).write(Path(name))
        old = os.environ | {"OPENBLAS_CORETYPE": "Nehalem"}
        subprocess.run(map_command(folder, "--only", "gpkg", "--quiet"), env=old, check=True, capture_output=True)
        return design_at(gpd.read_file(folder / "out" / "corridor.gpkg", layer="design_sections"), stations)


CHANGES = {
    "seed": lambda samples, *rest: _design(samples, *rest, seed=7),
    "row order": lambda samples, *rest: _design(samples.sample(frac=1, random_state=0), *rest),
    "direction": _reversed,
    "repeated rows": lambda samples, *rest: _design(pd.concat([samples, samples[::7]]), *rest),
    "a result over 2 km away, quartered": _one_result(0.25),
    "a result over 2 km away, doubled": _one_result(2),
    "processor": _other_processor,
}
