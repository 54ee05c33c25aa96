"""Write a simulated corridor whose CBR is known at every station.

    python simulate.py DIR --km 50 --seed 1

DIR gets alignment.gpkg, samples.csv and truth.csv. The numbers are invented:
they measure a method and say nothing about any real road.
"""

import argparse
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from scipy.signal import lfilter
from scipy.special import expit

STEP = 10.0
CRS = 32644


def field(rng: np.random.Generator, n: int, range_m: float) -> np.ndarray:
    """A unit-variance field with exponential correlation along the road."""
    rho = np.exp(-STEP / range_m)
    noise = rng.normal(size=n) * np.sqrt(1 - rho**2)
    noise[0] = rng.normal()
    return lfilter([1], [1, -rho], noise)


def units(rng: np.random.Generator, n: int, mean_length_m: float) -> np.ndarray:
    """Geological units: a level that jumps at random contacts."""
    unit = np.cumsum(rng.random(n) < STEP / mean_length_m)
    return rng.normal(size=unit[-1] + 1)[unit]


def centreline(rng: np.random.Generator, n: int) -> np.ndarray:
    """Vertices STEP apart, winding north-east within one UTM zone."""
    heading = 1.4 + 0.5 * np.convolve(field(rng, n + 60, 3000), np.ones(61) / 61, "valid")
    steps = STEP * np.c_[np.cos(heading), np.sin(heading)]
    return np.vstack([[0, 0], steps.cumsum(axis=0)]) + np.array([420_000, 2_000_000])


def soils(rng: np.random.Generator, n: int) -> pd.DataFrame:
    """What a laboratory would report for a pit at each station."""

    def noise(sd: float) -> np.ndarray:
        return rng.normal(scale=sd, size=n)

    pockets = field(rng, n, 400) > 1.7
    fineness = 0.8 * units(rng, n, 2500) + 0.5 * field(rng, n, 350) + 1.3 * pockets + noise(0.15)
    plasticity = 0.5 * fineness + 0.6 * units(rng, n, 4000) + 0.4 * field(rng, n, 300)
    fines = 8 + 88 * expit(0.2 + 1.1 * fineness)
    gravel = (100 - fines) * expit(-1 - 0.8 * fineness + noise(0.5))
    pi = 13 * np.exp(0.45 * plasticity)
    ll = 17 + 1.35 * pi + noise(2)
    omc = 5.5 + 0.07 * fines + 0.3 * pi + noise(0.8)
    mdd = 2.68 / (1 + 2.68 * omc / 85) + noise(0.025)
    log_cbr = 3.75 - 0.62 * np.log1p(pi * fines / 100) - 0.007 * fines + 0.012 * gravel
    log_cbr += 1.2 * (mdd - 1.87) + 0.15 * field(rng, n, 1500) + noise(0.15)
    table = pd.DataFrame({"gravel": gravel, "fines": fines, "ll": ll + noise(1), "pi": pi + noise(1)})
    table = table.clip(lower=0).round(0)
    table.insert(1, "sand", 100 - table.gravel - table.fines)
    table["pl"] = table.ll - table.pi
    return table.assign(mdd=mdd.round(3), omc=omc.round(1), cbr=np.exp(log_cbr).round(1).clip(0.5))


def write(out: Path, rng: np.random.Generator, lab: pd.DataFrame, spacing: float, share: float) -> None:
    """Dig pits about `spacing` apart, keep the CBR of a `share` of them, and save the corridor."""
    out.mkdir(parents=True, exist_ok=True)
    n = len(lab)
    line = shapely.LineString(centreline(rng, n))
    gpd.GeoDataFrame({"route": ["R1"]}, geometry=[line], crs=CRS).to_file(out / "alignment.gpkg")
    lab = lab.assign(chainage=(np.arange(n) + 0.5) * STEP)
    gaps = np.maximum(1, rng.normal(spacing, 0.2 * spacing, n) / STEP).astype(int)
    at = gaps.cumsum()[gaps.cumsum() < n]
    pits = lab.iloc[at].copy()
    pits.loc[rng.random(len(pits)) >= share, "cbr"] = np.nan
    pits.insert(0, "chainage", pits.pop("chainage"))
    pits.insert(0, "sample_id", [f"TP{i + 1}" for i in range(len(pits))])
    pits.to_csv(out / "samples.csv", index=False)
    lab.drop(lab.index[at])[["chainage", "cbr"]].to_csv(out / "truth.csv", index=False)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--km", type=float, default=50)
    parser.add_argument("--spacing", type=float, default=100, help="metres between pits")
    parser.add_argument("--share", type=float, default=0.2, help="share of pits with a CBR test")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    generator = np.random.default_rng(args.seed)
    write(args.out, generator, soils(generator, int(args.km * 1000 / STEP)), args.spacing, args.share)
