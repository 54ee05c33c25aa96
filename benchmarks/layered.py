"""Simulated corridors of several layers or strips, with known truth. The numbers say nothing about any real road."""

from dataclasses import dataclass

import geopandas as gpd
import numpy as np
import pandas as pd
from scipy.special import ndtri

from benchmarks.corridors import STATION, centreline, laboratory, soil_of_grade, wave

KINDS = ("three layers", "one sample a pit", "soft layer", "dipping layer, DCP", "weak side", "widening")
_DESCRIPTIONS = np.array(["Dense sandy GRAVEL", "Medium dense clayey SAND", "Firm SILT", "Firm CLAY", "Soft CLAY"])
_SCATTER = 0.22  # of a laboratory result, as `laboratory` draws it


@dataclass(frozen=True)
class LayeredCorridor:
    """`weakest` has, for each station, a new test in the weakest layer or strip and the true P10 of such tests."""

    alignment: gpd.GeoDataFrame
    samples: pd.DataFrame
    weakest: pd.DataFrame


def simulate(kind: str, km: float, seed: int, spacing: float = 150) -> LayeredCorridor:
    """Pits about `spacing` apart. Samples have index tests and a description, and a third of them a CBR test."""
    random, stations = np.random.default_rng([seed, 100 + KINDS.index(kind)]), int(km * 1000 / STATION)
    chainage = (np.arange(stations) + 0.5) * STATION
    grades = _grades(random, kind, stations)
    grounds = [laboratory(random, soil_of_grade(random, grade), "") for grade in grades]
    tests, true = (np.array([each[name] for each in grounds]) for name in ("cbr", "true_cbr"))
    weakest = true.argmin(axis=0), np.arange(stations)
    truth = {"chainage": chainage, "cbr": tests[weakest], "p10": true[weakest] * np.exp(ndtri(0.1) * _SCATTER)}

    pits = int(km * 1000 / spacing)
    at = ((np.arange(pits) + random.uniform(0.1, 0.9, pits)) * stations / pits).astype(int)
    rows = [
        ground.iloc[at].assign(hole=[f"P{number + 1}" for number in range(pits)], chainage=chainage[at], part=part)
        for part, ground in enumerate(grounds)
    ]
    samples = pd.concat(rows, ignore_index=True)
    described = (np.hstack(grades[:, at]) + random.normal(0, 0.5, len(samples))).round().clip(0, 4).astype(int)
    samples = samples.assign(
        description=_DESCRIPTIONS[described], cbr=samples["cbr"].where(random.random(len(samples)) < 1 / 3)
    )
    samples = _as_reported(random, kind, samples, pits).drop(columns=["part", "true_cbr"])
    return LayeredCorridor(centreline(random, stations), samples, pd.DataFrame(truth))


def _grades(random: np.random.Generator, kind: str, stations: int) -> np.ndarray:
    """(layers or strips, stations): from 0 for gravel to 4 for fat clay."""
    common = 0.5 * wave(random, stations, 2500) + 0.3 * wave(random, stations, 400)

    def own(size: float) -> np.ndarray:
        return size * (0.8 * wave(random, stations, 1500) + 0.6 * wave(random, stations, 300))

    if kind in ("three layers", "one sample a pit"):
        return np.array([mean + common + own(0.6) for mean in random.permutation([1.0, 2.0, 2.8])])
    if kind in ("weak side", "widening"):
        return np.array([3.1 + common + own(0.4), 1.3 + common + own(0.4)])
    firm = 1.0 + 0.6 * common
    return np.array([firm + own(0.15), np.where(wave(random, stations, 2500) > 0.2, 3.8, firm) + own(0.15), firm])


def _as_reported(random: np.random.Generator, kind: str, samples: pd.DataFrame, pits: int) -> pd.DataFrame:
    part = samples["part"]
    if kind == "weak side":
        return samples.assign(depth=0.5, side=np.array(["LHS", "RHS"])[part])[part == np.tile(np.arange(pits) % 2, 2)]
    if kind == "widening":
        samples = samples.assign(depth=0.5, layer=np.array(["Natural ground", "Existing subgrade"])[part])
        return samples.assign(hole=samples["hole"] + np.array(["N", "E"])[part])[random.random(len(part)) < 0.7]
    if kind == "dipping layer, DCP":
        # Ten readings to a sounding, of which one is in the middle layer.
        soft = (5 + 3 * np.sin(np.arange(pits) / 4) + random.normal(0, 0.7, pits)).round().clip(1, 8)
        reading = np.tile(np.arange(10), pits)
        pit = np.repeat(np.arange(pits), 10)
        rows = samples.iloc[pit + pits * (1 + np.sign(reading - soft[pit])).astype(int)]
        dcp = (rows["true_cbr"] * np.exp(random.normal(0, _SCATTER, len(rows)))).round(1)
        return rows[["hole", "chainage", "part", "true_cbr"]].assign(depth=0.07 + 0.15 * reading, cbr_dcp=dcp)
    samples = samples.assign(depth=(0.5 * part + random.uniform(0.05, 0.45, len(part))).round(2))
    return samples[part == np.tile(random.integers(0, 3, pits), 3)] if kind == "one sample a pit" else samples
