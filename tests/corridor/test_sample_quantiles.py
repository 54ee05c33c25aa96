"""A sample's quantiles use all the evidence, but never its own CBR."""

import numpy as np
import pandas as pd
import pytest

from cbr_gis import map_corridor
from tests.jobs import small_job, straight_road


def test_a_rows_own_result_does_not_move_its_quantiles():
    samples, road = small_job()
    changed = samples.assign(cbr=samples["cbr"].mask(samples.index == 6, samples["cbr"] / 2))
    before, after = (map_corridor(each, road, next_tests=0).samples["cbr_p50"][6] for each in (samples, changed))
    assert after == pytest.approx(before, rel=0.05)


def test_a_planned_sample_gets_the_quantiles_of_its_depth():
    chainage = np.arange(50.0, 2000, 100).repeat(2)
    cbr = np.tile([15, 3], 20) * np.exp(np.random.default_rng(0).normal(0, 0.1, 40))
    tested = pd.DataFrame({"chainage": chainage, "depth": np.tile([0.3, 1.2], 20), "cbr": cbr})
    planned = pd.DataFrame({"chainage": 1000.0, "depth": [0.3, 1.2]})
    samples = map_corridor(pd.concat([tested, planned]), straight_road(2000), next_tests=0).samples
    assert samples["cbr_p50"][samples["cbr"].isna()].tolist() == pytest.approx([15, 3], rel=0.15)


def test_the_tests_around_correct_what_index_tests_miss():
    # The same soil all along, but twice as strong on the second half.
    chainage = np.arange(50.0, 6000, 100)
    cbr = np.where(chainage < 3000, 5, 10) * np.exp(np.random.default_rng(0).normal(0, 0.1, 60))
    samples = pd.DataFrame({"chainage": chainage, "pi": 15 + np.arange(60) % 3, "cbr": cbr})
    samples.loc[[10, 50], "cbr"] = np.nan
    found = map_corridor(samples, straight_road(6000), next_tests=0).samples
    assert found["cbr_p50"][[10, 50]].tolist() == pytest.approx([5, 10], rel=0.2)
