import joblib
import numpy as np
import pandas as pd
import pytest

from cbr_gis import Settings
from cbr_gis.samples import read_samples
from cbr_gis.study.dataset import make_dataset


@pytest.fixture(scope="module", autouse=True)
def _one_process():
    with joblib.parallel_config(backend="sequential"):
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
        return make_dataset(table, table["cbr"], group_by, threshold=5, most_tests=most_tests, seed=0)

    return read
