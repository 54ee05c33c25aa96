from dataclasses import replace
from types import SimpleNamespace

import joblib
import numpy as np
import pandas as pd
import pytest

from cbr_gis import Settings, run_study
from cbr_gis.samples import read_samples
from cbr_gis.soil.kinds import best_kind
from cbr_gis.study import plan
from cbr_gis.study.dataset import make_dataset

SHORT = replace(plan.QUICK, grouped_folds=3, comparison_folds=2, forest_trees=5, tuning_seconds=600, pace=0.008)
AWKWARD_NAME = "O'Neil <b>$1$</b>"


@pytest.fixture(scope="module", autouse=True)
def _short_and_in_one_process():
    with joblib.parallel_config(backend="sequential"), pytest.MonkeyPatch.context() as patch:
        patch.setattr(plan, "FULL", SHORT)
        yield


@pytest.fixture(scope="session")
def simulate():
    """Simulated soils, in reports of three. ln CBR falls with PI and fines, and has noise of 0.25."""

    def soils(rows, seed=0):
        random = np.random.default_rng(seed)
        fines, pi, pl = random.integers(10, 90, rows), random.integers(4, 36, rows), random.integers(15, 28, rows)
        gravel = ((100 - fines) * random.uniform(0, 0.7, rows)).round()
        return pd.DataFrame(
            {
                "sample_id": [f"S{row}" for row in range(rows)],
                "report": [f"R{row // 3}" for row in range(rows)],
                "gravel": gravel,
                "sand": 100.0 - fines - gravel,
                "fines": fines * 1.0,
                "ll": pl + pi * 1.0,
                "pl": pl * 1.0,
                "pi": pi * 1.0,
                "mdd": random.uniform(1.55, 1.8, rows).round(2),
                "omc": random.uniform(10, 17, rows).round(1),
                "cbr": np.exp(4.2 - 0.06 * pi - 0.015 * fines + random.normal(0, 0.25, rows)).round(1),
            }
        )

    return soils


@pytest.fixture(scope="session")
def dataset():
    """Read samples as a study would."""

    def read(frame, group_by="auto", most_tests=5000):
        table = read_samples(frame, Settings()).table
        return make_dataset(table, best_kind(table), group_by, threshold=5, most_tests=most_tests, seed=0)

    return read


@pytest.fixture(scope="session")
def whole(simulate, tmp_path_factory):
    """A whole study of 60 tests, with its searches cut short."""
    folder = tmp_path_factory.mktemp("study")
    frame = simulate(66).assign(
        mine=lambda soils: soils["cbr"] * 1.1, sample_id=lambda soils: AWKWARD_NAME + soils["sample_id"]
    )
    frame.loc[:5, "cbr"] = np.nan
    frame.to_csv(folder / "soils.csv", index=False)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(plan, "FULL", replace(SHORT, parallel=False))
        study = run_study(folder / "soils.csv", folder / "out", compare="mine")
    read = {name: pd.read_csv(study.outputs[name]) for name in ("predictions", "metrics")}
    return SimpleNamespace(study=study, frame=frame, html=study.outputs["html"].read_text("utf-8"), **read)
