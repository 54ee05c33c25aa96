"""Write the simulated demo road: samples.csv and alignment.geojson, beside this script or in the folder given.

Every number is invented. The road runs over ridges of lateritic gravel and down through valleys of plastic clay.
"""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d

SEED = 7
LENGTH = 30_400
EPSG = 32736
ORIGIN = (612_400.0, 9_418_200.0)
NO_ACCESS = (17_300, 19_400)
# The middle and half-width in metres, and the strength, of each pocket of valley clay.
POCKETS = ((4_250, 330, 1.0), (11_800, 620, 1.1), (14_900, 190, 0.8), (22_650, 420, 1.0), (27_900, 240, 0.7))


def centreline(rng: np.random.Generator) -> np.ndarray:
    """A vertex every 20 m on straights and eased circular curves that hold a course to the east-north-east."""
    curvature: list[float] = []
    while len(curvature) < LENGTH:
        turn = np.clip(rng.normal(-0.9 * sum(curvature), 0.55), -1.2, 1.2)
        radius = rng.uniform(450, 1500)
        curvature += [0.0] * int(rng.uniform(250, 1300)) + [np.sign(turn) / radius] * int(abs(turn) * radius)
    heading = 0.4 + np.cumsum(gaussian_filter1d(curvature[:LENGTH], 30))
    path = np.cumsum(np.column_stack([np.cos(heading), np.sin(heading)]), axis=0)
    return (np.vstack([[0, 0], path])[::20] + ORIGIN).round(3)


def drift(rng: np.random.Generator, scale: float) -> np.ndarray:
    """A value for each metre of road, of unit spread, that changes over about `scale` metres."""
    smooth = gaussian_filter1d(rng.normal(size=LENGTH + 1), scale)
    return (smooth - smooth.mean()) / smooth.std()


def pits(rng: np.random.Generator) -> pd.DataFrame:
    """A row for each sample: pits about 150 m apart on alternate sides, sampled at one to three depths."""
    planned = np.arange(50, LENGTH, 150)
    chainage = planned + 5 * rng.integers(-5, 6, len(planned))
    chainage = chainage[(chainage < NO_ACCESS[0]) | (chainage > NO_ACCESS[1])]
    rows = []
    for number, at in enumerate(chainage, start=1):
        offset = rng.choice([2.5, 3.0, 3.5, 4.5, 6.0]) * (-1) ** number
        depths = [rng.choice([0.4, 0.5, 0.6]), rng.choice([1.0, 1.2]), 2.0][: rng.choice([1, 2, 3], p=[0.5, 0.4, 0.1])]
        rows += [(f"TP{number:03}", letter, at, offset, depth) for letter, depth in zip("ABC", depths, strict=False)]
    return pd.DataFrame(rows, columns=["pit", "letter", "chainage", "offset", "depth"])


def soils(rng: np.random.Generator, samples: pd.DataFrame) -> pd.DataFrame:
    """What a laboratory would find for each sample, if it ran every test."""

    def scatter(spread: float) -> np.ndarray:
        return rng.normal(0, spread, len(samples))

    at = samples["chainage"].to_numpy()
    valley = sum(strength * np.exp(-(((at - middle) / half) ** 4)) for middle, half, strength in POCKETS)
    upland = 0.33 + 0.13 * drift(rng, 900)[at] + 0.06 * drift(rng, 150)[at] + 0.04 * samples["depth"].to_numpy()
    clayey = np.clip(upland + valley * (0.88 - upland) + scatter(0.045), 0.02, 1)
    fines = np.clip(10 + 84 * clayey + scatter(3.5), 4, 98).round()
    gravel = ((100 - fines) * np.clip(0.62 - 0.55 * clayey + scatter(0.08), 0, 0.8)).round()
    pi = np.clip(-2 + 40 * clayey + 1.8 * drift(rng, 1200)[at] + scatter(2), 0, None).round()
    ll = (19 + 1.25 * pi + scatter(2)).round()
    omc = 7.5 + 0.05 * fines + 0.36 * pi + scatter(0.9)
    log_cbr = 3.75 - 0.047 * pi - 0.015 * fines + 0.13 * drift(rng, 700)[at] + scatter(0.17)
    return pd.DataFrame(
        {
            "Gravel (%)": gravel,
            "Sand (%)": 100 - gravel - fines,
            "Fines (%)": fines,
            "LL (%)": ll,
            "PL (%)": ll - pi,
            "PI (%)": pi,
            "MDD (kg/m3)": (2700 / (1 + 0.0325 * omc) + scatter(22)).round(),
            "OMC (%)": omc.round(1),
            "Natural moisture (%)": (omc * (0.85 + 0.3 * valley) + scatter(1.4)).round(1),
            "Soaked CBR (%)": np.exp(log_cbr).round(1),
            "Swell (%)": (0.1 + 3 * clayey**3 * np.exp(scatter(0.25))).round(1),
        }
    )


def as_typed(rng: np.random.Generator, samples: pd.DataFrame, tests: pd.DataFrame) -> pd.DataFrame:
    """The office's table: few CBR tests, some tests not run, NP, a bound and two slips of the keyboard."""
    names = np.select(
        [tests["PI (%)"] > 27, tests["Fines (%)"] >= 50, tests["PI (%)"] < 4, tests["Gravel (%)"] > tests["Sand (%)"]],
        ["Dark grey plastic clay", "Red-brown sandy clay", "Silty sand and gravel", "Clayey lateritic gravel"],
        "Brown clayey sand",
    )
    table = tests.map("{:g}".format)
    table.loc[tests["PI (%)"] < 4, ["LL (%)", "PL (%)", "PI (%)"]] = ["", "NP", "NP"]
    tested = rng.random(len(table)) < np.where(samples["letter"] == "A", 0.27, 0.1)
    table.loc[tests["Soaked CBR (%)"] < 2, "Soaked CBR (%)"] = "<2"
    table.loc[~tested, ["Soaked CBR (%)", "Swell (%)"]] = ""
    table.loc[~tested & (rng.random(len(table)) < 0.35), ["MDD (kg/m3)", "OMC (%)"]] = ""
    table.loc[rng.random(len(table)) < 0.15, "Natural moisture (%)"] = ""
    table.loc[rng.random(len(table)) < 0.04, ["Gravel (%)", "Sand (%)", "Fines (%)"]] = ""
    place = pd.DataFrame(
        {
            "Sample": samples["pit"] + "/" + samples["letter"],
            "Pit": samples["pit"],
            "Chainage": [f"{at // 1000}+{at % 1000:03}" for at in samples["chainage"]],
            "Offset (m)": samples["offset"].abs(),
            "Side": np.where(samples["offset"] < 0, "LHS", "RHS"),
            "Depth (m)": samples["depth"],
            "Description": names,
        }
    )
    table = pd.concat([place, table], axis=1).assign(Data="simulated")
    slips = table.index[~tested & (table["PI (%)"] != "NP") & (table["Fines (%)"] != "")]
    table.loc[slips[60], "Fines (%)"] += "0"
    table.loc[slips[170], "PI (%)"] = f"{tests.loc[slips[170], 'PI (%)'] + 10:g}"
    return table


def write(folder: Path) -> None:
    rng = np.random.default_rng(SEED)
    road = {
        "type": "FeatureCollection",
        "name": "Simulated road",
        "crs": {"type": "name", "properties": {"name": f"urn:ogc:def:crs:EPSG::{EPSG}"}},
        "features": [
            {
                "type": "Feature",
                "properties": {"route": "Demo road", "data": "simulated"},
                "geometry": {"type": "LineString", "coordinates": centreline(rng).tolist()},
            }
        ],
    }
    (folder / "alignment.geojson").write_text(json.dumps(road, separators=(",", ":")) + "\n", encoding="utf-8")
    samples = pits(rng)
    as_typed(rng, samples, soils(rng, samples)).to_csv(folder / "samples.csv", index=False, lineterminator="\n")


if __name__ == "__main__":
    write(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent)
