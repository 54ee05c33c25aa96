"""Real laboratory results and ground investigations, from the folder that CBR_GIS_DATA names."""

import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from ngboost import NGBRegressor
from scipy.stats import norm
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.model_selection import GroupKFold

import cbr_gis
from benchmarks.scoring import THRESHOLD, against, scored
from cbr_gis.stats.distribution import LEVELS

REPEATS = 4
SCORES = norm.ppf(list(LEVELS.values()))


def tables() -> Iterator[tuple[str, pd.DataFrame]]:
    """The soil model on Kenyan certificates, and the map on two British trunk roads."""
    data = Path(os.environ["CBR_GIS_DATA"])
    yield "Kenyan laboratory results, five folds by report", _kenya(data / "kenya")
    yield "British trunk roads, whole holes held out", pd.DataFrame([_road(data / "uk", name) for name in ("a9", "a1")])


def _splits(groups: pd.Series, folds: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    for repeat in range(REPEATS):
        yield from GroupKFold(folds, shuffle=True, random_state=repeat).split(groups, groups=groups)


def _tested(path: Path) -> pd.DataFrame:
    table = cbr_gis.check_samples(path).table
    return table[(table["status"] == "used") & table["cbr"].notna()]


def _blend(train: pd.DataFrame, test: pd.DataFrame) -> pd.DataFrame:
    return cbr_gis.SoilModel().fit(train).predict_distribution(test).table(THRESHOLD)


def _published_ngboost(train: pd.DataFrame, test: pd.DataFrame) -> pd.DataFrame:
    """Tables 2 and 3 of Díaz and Spagnoli. Its negative bounds are raised to CBR 0.5, in its favour."""
    inputs = ["gravel", "sand", "fines", "ll", "pi", "mdd", "omc"]
    known, new = (table[inputs].fillna(train[inputs].median()).to_numpy() for table in (train, test))
    base = ExtraTreesRegressor(51, max_depth=10, min_samples_split=10, min_samples_leaf=4, max_features=None)
    model = NGBRegressor(
        Base=base, n_estimators=50, minibatch_frac=0.5, learning_rate=0.05, verbose=False, random_state=0
    )
    normal = model.fit(known, train["cbr"].to_numpy()).pred_dist(new)
    return pd.DataFrame((normal.loc[:, None] + normal.scale[:, None] * SCORES).clip(0.5), columns=list(LEVELS))


def _kenya(folder: Path) -> pd.DataFrame:
    table, other = _tested(folder / "certificates.csv"), _tested(folder / "lab_sheet.xlsx")
    folds = [(table.iloc[train], table.iloc[test]) for train, test in _splits(table["report"], 5)]
    rows, losses = [], []
    for name, predict in (("NGBoost as published", _published_ngboost), ("`blend`", _blend)):
        scores = pd.concat(scored(predict(train, test), test["cbr"].to_numpy()) for train, test in folds)
        elsewhere = scored(predict(table, other), other["cbr"].to_numpy())
        losses.append(scores["loss"].mean())
        rows.append(
            {
                "Method": name,
                "Loss": f"{losses[-1]:.4f}",
                "÷ published": f"{losses[-1] / losses[0]:.3f}",
                "Cover": f"{scores['held'].mean():.1%}",
                "Cover on another batch": f"{elsewhere['held'].mean():.1%}",
            }
        )
    return pd.DataFrame(rows)


def _road(folder: Path, name: str) -> dict[str, str]:
    raw, road = (
        pd.read_csv(folder / f"{name}_samples.csv"),
        cbr_gis.read_alignment(folder / f"{name}_centreline.geojson"),
    )
    table = cbr_gis.check_samples(raw, road).table
    tests = table[(table["status"] == "used") & table["cbr"].notna()]
    ours, normal, ranked = [], [], []
    for train, _ in _splits(raw["hole"], 10):
        seen, hidden = tests[tests.index.isin(train)], tests[~tests.index.isin(train)]
        ours.append(against(cbr_gis.map_corridor(raw.iloc[train], road, next_tests=0).profile, hidden))
        logs = np.log(seen["cbr"])
        for scores, bounds in (
            (normal, logs.mean() + logs.std() * SCORES),
            (ranked, logs.quantile(list(LEVELS.values()))),
        ):
            everywhere = pd.DataFrame(np.tile(np.exp(bounds), (len(hidden), 1)), columns=list(LEVELS))
            scores.append(scored(everywhere, hidden["cbr"].to_numpy()))
    loss = pd.concat(ours)["loss"].mean()
    return {
        "Road": name.upper(),
        "CBR tests": str(len(tests)),
        "Cover": f"{pd.concat(ours)['held'].mean():.1%}",
        "Loss ÷ scheme's log-normal": f"{loss / pd.concat(normal)['loss'].mean():.3f}",
        "÷ scheme's own quantiles": f"{loss / pd.concat(ranked)['loss'].mean():.3f}",
    }
