"""Small simulated jobs with known truth."""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

EAST, NORTH = 500_000, 4_000_000


def straight_road(length, name="R1"):
    line = shapely.LineString([(EAST, NORTH), (EAST + length, NORTH)])
    return gpd.GeoDataFrame({"route": [name]}, geometry=[line], crs=32630)


def soils(clay, seed=0, scatter=0.15):
    """Index tests and CBR for soils from sandy gravel (`clay` 0, CBR 30) to fat clay (`clay` 1, CBR 2)."""
    random = np.random.default_rng(seed)
    fines = (15 + 75 * clay + random.normal(0, 3, len(clay))).clip(2, 98).round()
    gravel = ((100 - fines) * random.uniform(0.2, 0.5, len(clay))).round()
    pi = (4 + 34 * clay + random.normal(0, 1.5, len(clay))).clip(1).round()
    pl = (17 + 8 * clay + random.normal(0, 1, len(clay))).round()
    cbr = np.exp(np.log(30) + clay * np.log(2 / 30) + random.normal(0, scatter, len(clay))).round(1).clip(0.1)
    return pd.DataFrame(
        {"gravel": gravel, "sand": 100 - gravel - fines, "fines": fines, "ll": pl + pi, "pl": pl, "pi": pi, "cbr": cbr}
    )


def pits(chainage, clay, every=3, seed=0):
    """A pit at each chainage, with a CBR test in one of `every`."""
    table = soils(np.asarray(clay, float), seed)
    table["cbr"] = table["cbr"].where(table.index % every == 0)
    return table.assign(sample_id=[f"TP{number + 1}" for number in table.index], chainage=chainage)


def small_job():
    """Samples and alignment of a 4 km road with weak clay from 1+500 to 2+100."""
    chainage = np.arange(50.0, 4000, 100)
    clay = np.where((chainage > 1500) & (chainage < 2100), 0.9, 0.25 + 0.15 * np.sin(chainage / 400))
    return pits(chainage, clay), straight_road(4000)
