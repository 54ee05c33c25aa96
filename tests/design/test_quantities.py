import numpy as np
import pandas as pd
import pytest

from cbr_gis import map_corridor
from tests.jobs import small_job, straight_road


def test_expected_length_is_the_sum_of_the_chances(small_map):
    total = small_map.quantities.iloc[-1]
    assert total["weak_length_expected"] == pytest.approx(10 * small_map.profile["prob_low"].sum(), abs=0.1)
    assert total["weak_length_low"] < 600 < total["weak_length_high"]
    stretches = small_map.low_stretches
    assert (stretches["weak_length_low"] <= stretches["weak_length_expected"]).all()
    assert (stretches["weak_length_high"] <= stretches["length"]).all()


def test_volume_of_ground_that_is_surely_weak():
    samples = pd.DataFrame({"chainage": np.arange(5.0, 400, 10), "cbr": 1.0})
    total = map_corridor(samples, straight_road(400), treatment=["5=350", "15=150"], width=11).quantities.iloc[-1]
    assert total[["volume_low", "volume_expected", "volume_high"]].tolist() == pytest.approx(
        [400 * 11 * 0.35] * 3, abs=1
    )


def test_a_stretch_is_treated_whole_at_the_thickness_of_its_weakest_result():
    samples = pd.DataFrame({"chainage": np.arange(5.0, 1000, 10), "cbr": np.where(np.arange(100) == 50, 2.0, 20)})
    stretch = map_corridor(samples, straight_road(1000), treatment=["3=600", "5=300"], width=11).low_stretches.iloc[0]
    assert stretch["volume_whole"] == pytest.approx(50 * 11 * 0.6)
    assert stretch["volume_expected"] < stretch["volume_whole"]


def test_no_treatment_table_gives_no_volume():
    assert map_corridor(*small_job()).quantities["volume_expected"].isna().all()


def test_errors_along_the_road_are_correlated():
    samples = pd.DataFrame({"chainage": [100.0, 300, 500, 700], "cbr": [4, 6, 4.5, 5.5]})
    result = map_corridor(samples, straight_road(3000))
    chance, total = result.profile["prob_low"], result.quantities.iloc[-1]
    independent = 2 * 1.2816 * 10 * np.sqrt((chance * (1 - chance)).sum())
    assert total["weak_length_high"] - total["weak_length_low"] > 4 * independent
