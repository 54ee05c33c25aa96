"""Simulated corridors with known truth, each awkward in its own way. The numbers say nothing about any real road."""

from dataclasses import dataclass
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from scipy.ndimage import gaussian_filter1d

STATION = 10.0
KINDS = ("smooth", "contacts", "no pattern", "clustered pits", "wild laboratory", "poor soils tested")

# Typical fines, share of the rest that is gravel, and PI of: gravel, sand, silt, lean clay, fat clay.
_SOILS = np.array([[14, 0.65, 6], [24, 0.1, 8], [66, 0.05, 9], [62, 0.2, 19], [86, 0.1, 36]])


@dataclass(frozen=True)
class Corridor:
    """`ground` is what a pit at each station would report, and `samples` is what was reported."""

    alignment: gpd.GeoDataFrame
    ground: pd.DataFrame
    samples: pd.DataFrame

    @property
    def truth(self) -> pd.DataFrame:
        """The stations where no pit was dug."""
        return self.ground.drop(self.samples.index)

    def write(self, folder: Path) -> Path:
        """Save the inputs of a job."""
        folder.mkdir(parents=True, exist_ok=True)
        self.alignment.to_file(folder / "alignment.gpkg")
        self.samples.to_csv(folder / "samples.csv", index=False)
        return folder


def simulate(kind: str, km: float, seed: int, spacing: float = 120, share: float = 0.25) -> Corridor:
    """A road with pits about `spacing` apart, a `share` of which have a CBR test."""
    random = np.random.default_rng([seed, KINDS.index(kind)])
    stations = int(km * 1000 / STATION)
    ground = laboratory(random, _soil(random, kind, stations), kind).drop(columns="true_cbr")
    ground.insert(0, "chainage", (np.arange(stations) + 0.5) * STATION)

    pits = int(km * 1000 / spacing)
    if kind == "clustered pits":
        at = random.choice(random.uniform(0, stations, pits // 8), pits) + random.normal(0, 12, pits)
    else:
        at = (np.arange(pits) + random.uniform(0.1, 0.9, pits)) * stations / pits
    samples = ground.iloc[np.unique(at.astype(int).clip(0, stations - 1))]
    appeal = random.gumbel(size=len(samples))
    if kind == "poor soils tested":
        appeal += 5 * (samples["pi"] * samples["fines"]).rank(pct=True)
    samples = samples.assign(cbr=samples["cbr"].where(appeal > np.quantile(appeal, 1 - share)))
    samples.insert(0, "sample_id", [f"P{number + 1}" for number in range(len(samples))])

    return Corridor(centreline(random, stations), ground, samples)


def centreline(random: np.random.Generator, stations: int) -> gpd.GeoDataFrame:
    """A winding road."""
    heading = 1.2 + 0.4 * wave(random, stations, 1500)
    points = np.vstack([[0, 0], STATION * np.c_[np.cos(heading), np.sin(heading)]]).cumsum(axis=0)
    line = shapely.LineString(points + np.array([400_000, 1_500_000]))
    return gpd.GeoDataFrame({"route": ["R1"]}, geometry=[line], crs=32637)


def network(routes: int, km: float, seed: int) -> Corridor:
    """Parallel routes a kilometre apart, with a pit every 100 m."""
    parts = {f"R{number + 1}": simulate("smooth", km, seed + number, 100, 0.2) for number in range(routes)}
    lines = [
        shapely.transform(part.alignment.geometry[0], lambda xy, n=n: xy + np.array([1000 * n, 0]))
        for n, part in enumerate(parts.values())
    ]
    samples = pd.concat(
        part.samples.assign(route=name, sample_id=name + part.samples["sample_id"]) for name, part in parts.items()
    )
    return Corridor(gpd.GeoDataFrame({"route": list(parts)}, geometry=lines, crs=32637), pd.DataFrame(), samples)


def wave(random: np.random.Generator, stations: int, metres: float) -> np.ndarray:
    """Smooth variation of unit variance."""
    width = metres / STATION / 2
    return gaussian_filter1d(random.normal(size=stations), width, mode="wrap") * np.sqrt(2 * np.sqrt(np.pi) * width)


def _soil(random: np.random.Generator, kind: str, stations: int) -> np.ndarray:
    if kind == "contacts":
        ends = np.cumsum(random.lognormal(np.log(70), 0.9, stations))
        return soil_of_grade(random, random.choice(len(_SOILS), stations)[np.searchsorted(ends, np.arange(stations))])
    blend = 0.7 * wave(random, stations, 2500) + 0.6 * wave(random, stations, 400) + 0.3 * wave(random, stations, 60)
    return soil_of_grade(random, 1.9 + 1.2 * (random.normal(size=stations) if kind == "no pattern" else blend))


def soil_of_grade(random: np.random.Generator, grade: np.ndarray) -> np.ndarray:
    """Fines, gravel share and PI at each station, from 0 for gravel to 4 for fat clay."""
    typical = np.array([np.interp(grade, range(len(_SOILS)), column) for column in _SOILS.T]).T
    return typical * np.exp(random.normal(0, [0.1, 0.2, 0.12], typical.shape))


def laboratory(random: np.random.Generator, soil: np.ndarray, kind: str) -> pd.DataFrame:
    """What would be reported at each station, and `true_cbr`, which is free of the CBR test's own error."""
    stations = len(soil)
    fines, pi = soil[:, 0].clip(3, 98).round(), soil[:, 2].round()
    gravel = ((100 - fines) * soil[:, 1].clip(0, 0.9)).round()
    pl = (15 + 0.25 * pi + 0.05 * fines + random.normal(0, 1.5, stations)).round()
    omc = 0.62 * pl + 0.12 * pi - 0.06 * gravel + random.normal(0, 1, stations)
    mdd = 2.33 - 0.036 * omc + random.normal(0, 0.03, stations)
    # Strength falls steeply once the fines part the coarse grains, and then with their plasticity.
    parted = 1 / (1 + np.exp((38 - fines) / 7))
    log_cbr = (1 - parted) * (2.7 + 0.018 * gravel) + parted * (2.75 - 0.052 * pi) + 0.8 * (mdd - 1.8)
    if kind != "no pattern":
        log_cbr += 0.18 * wave(random, stations, 900)
    true_cbr = np.exp(log_cbr)
    log_cbr += (
        0.17 * random.standard_t(2.5, stations).clip(-12, 12)
        if kind == "wild laboratory"
        else random.normal(0, 0.22, stations)
    )
    table = {"gravel": gravel, "sand": 100 - gravel - fines, "fines": fines, "ll": pl + pi, "pl": pl, "pi": pi}
    cbr = np.exp(log_cbr).round(1).clip(0.3, 150)
    return pd.DataFrame(table).assign(mdd=mdd.round(3), omc=omc.round(1), cbr=cbr, true_cbr=true_cbr)
