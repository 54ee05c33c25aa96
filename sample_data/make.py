"""Write the simulated demo road's tables and alignment, beside this script or in the folder given.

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
# The name, chainage and depth of peat of the hand augers across a bog that no pit touched.
BOG = (("HA1", 8_470, 0), ("HA2", 8_495, 0.9), ("HA3", 8_525, 1.4), ("HA4", 8_555, 1.1), ("HA5", 8_580, 0))
# The name, chainage, side, lead in km, quantity in m³ and soaked CBR of each borrow area.
BORROW_AREAS = (
    ("BA1", 2_600, "LHS", 0.8, 45_000, 22),
    ("BA2", 13_400, "RHS", 0.4, 30_000, 7),
    ("BA3", 16_200, "RHS", 1.5, 60_000, 17),
    ("BA4", 26_100, "LHS", 2.2, 25_000, 28),
)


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


def written(chainage: int) -> str:
    return f"{chainage // 1000}+{chainage % 1000:03}"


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
            "Chainage": samples["chainage"].map(written),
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


def logs(rng: np.random.Generator, samples: pd.DataFrame, names: pd.Series) -> pd.DataFrame:
    """A row for each stratum: topsoil, then the soils that were sampled. Valleys are low, and wet."""
    along = np.arange(LENGTH + 1)
    valley = sum(strength * np.exp(-(((along - middle) / (2 * half)) ** 2)) for middle, half, strength in POCKETS)
    level = 1180 + 5 * drift(rng, 900) - 9 * valley
    holes = []
    for pit, rows in samples.assign(name=names).groupby("pit"):
        depths = rows["depth"].to_numpy()
        bases = [*(depths[:-1] + depths[1:]) / 2, max(depths[-1] + 0.4, 1.6)]
        strata = [("TOPSOIL", rng.choice([0.1, 0.15, 0.2]))]
        for name, base in zip(rows["name"], bases, strict=True):
            state = "Firm" if name.endswith("clay") else "Medium dense"
            text = f"{state} {name.lower()}"
            strata = [*(strata[:-1] if strata[-1][0] == text else strata), (text, base)]
        at = rows["chainage"].iloc[0]
        holes.append((pit, at, rows["offset"].iloc[0], 1.1 if valley[at] > 0.8 else None, strata))
    for name, at, peat in BOG:
        top = ("Spongy dark brown fibrous PEAT", peat) if peat else ("TOPSOIL", 0.2)
        holes.append((name, at, 0.0, 0.3 if peat else None, [top, ("Medium dense brown clayey sand", 1.8)]))
    table = [
        (name, written(at), offset, round(level[at], 1), water, round(top, 2), round(base, 2), text, "simulated")
        for name, at, offset, water, strata in sorted(holes, key=lambda hole: hole[1])
        for top, (text, base) in zip([0, *(base for _, base in strata)], strata, strict=False)
    ]
    headers = "Pit,Chainage,Offset (m),Ground level (m),Water depth (m),Depth from (m),Depth to (m),Description,Data"
    return pd.DataFrame(table, columns=headers.split(","))


def borrow_areas() -> pd.DataFrame:
    headers = ["Borrow area", "Chainage", "Side", "Lead (km)", "Quantity (m3)", "Soaked CBR (%)"]
    table = pd.DataFrame(BORROW_AREAS, columns=headers)
    return table.assign(Chainage=table["Chainage"].map(written), Data="simulated")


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
    typed = as_typed(rng, samples, soils(rng, samples))
    tables = {"samples": typed, "logs": logs(rng, samples, typed["Description"]), "borrow_areas": borrow_areas()}
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.csv", index=False, lineterminator="\n")


if __name__ == "__main__":
    write(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent)
