import numpy as np
import pandas as pd
import pytest

import cbr_gis
from cbr_gis.soil.kinds import best_kind
from tests.jobs import straight_road

CHAINAGE = np.arange(50.0, 6000, 100)
SOAKED = np.where((CHAINAGE > 3000) & (CHAINAGE < 3800), 2.5, 12) * np.exp(np.random.default_rng(0).normal(0, 0.1, 60))


def table(**counts):
    rows = [
        {"hole": f"{kind}{number}", f"cbr_{kind}": 8.0} for kind, count in counts.items() for number in range(count)
    ]
    return cbr_gis.check_samples(pd.DataFrame(rows)).table


@pytest.mark.parametrize(
    ("counts", "model_kind", "expected"),
    [
        ({"soaked": 5, "unsoaked": 50}, None, "soaked"),
        ({"soaked": 2, "unsoaked": 50}, None, "unsoaked"),
        ({"soaked": 3, "in_situ": 3}, None, "soaked"),
        ({"soaked": 3, "in_situ": 100}, None, "soaked"),
        ({"as_tested": 20, "in_situ": 200}, None, "as_tested"),
        ({"in_situ": 30}, "soaked", "soaked"),
    ],
)
def test_the_kind_that_is_mapped(counts, model_kind, expected):
    assert best_kind(table(**counts), model_kind) == expected


def test_a_job_with_only_dcp_is_mapped_as_dcp():
    result = cbr_gis.map_corridor(
        pd.DataFrame({"chainage": CHAINAGE, "DCP (mm/blow)": 250 / SOAKED}), straight_road(6000)
    )
    assert (result.cbr_kind, result.effort) == ("dcp", "")
    assert "DCP" in " ".join(result.summary())
