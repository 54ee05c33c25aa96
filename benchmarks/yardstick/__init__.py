"""The peer to beat, the generator that came with it, and a script that scores either GeoPackage."""

import tempfile
from pathlib import Path
from unittest import mock

import geopandas as gpd
import numpy as np
import pandas as pd

from benchmarks.corridors import STATION, Corridor
from benchmarks.yardstick import simulate as generator

PEER = Path(__file__).with_name("peer.py")


def corridor(km: float, seed: int, ground: pd.DataFrame | None = None) -> Corridor:
    """What the generator writes by default: a pit every 100 m, a fifth of them tested. `ground` replaces its soils."""
    random = np.random.default_rng(seed)
    ground = generator.soils(random, int(km * 1000 / STATION)) if ground is None else ground
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        generator.write(folder, random, ground, 100, 0.2)
        alignment, samples = gpd.read_file(folder / "alignment.gpkg"), pd.read_csv(folder / "samples.csv")
    samples.index = (samples["chainage"] // STATION).astype(int).to_numpy()
    return Corridor(alignment, ground.assign(chainage=(ground.index + 0.5) * STATION), samples)


def real_soils(soils: pd.DataFrame, km: float, seed: int) -> Corridor:
    """Real laboratory rows drawn along a simulated road, by their rank in a field with contacts.

    On odd seeds the rows are ranked by plasticity and fines, and on even ones by CBR.
    """
    random, stations = np.random.default_rng([seed, 1]), int(km * 1000 / STATION)
    field = 0.8 * generator.units(random, stations, 2000) + 0.55 * generator.field(random, stations, 350)
    rank = pd.Series(field + random.normal(0, 0.25, stations)).rank(pct=True)
    ordered = soils.iloc[np.argsort(soils["pi"] * soils["fines"] if seed % 2 else soils["cbr"], kind="stable")]
    return corridor(km, seed, ordered.iloc[(rank * (len(soils) - 1)).round().astype(int)].reset_index(drop=True))


def peer_profile(job: Corridor) -> pd.DataFrame:
    """The peer's profile. Its page is skipped, since only its numbers are scored here."""
    from benchmarks.yardstick import peer

    with tempfile.TemporaryDirectory() as name, mock.patch.object(gpd.GeoDataFrame, "explore"):
        folder = job.write(Path(name))
        peer.main(folder, folder)
        return gpd.read_file(folder / "corridor.gpkg", layer="profile", ignore_geometry=True)
