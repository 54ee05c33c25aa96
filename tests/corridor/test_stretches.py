from itertools import pairwise

import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from cbr_gis.design.stretches import low_stretches

NO_TESTS = pd.DataFrame({"distance": [], "lowest": []})


def schedule(prob_low, tests=NO_TESTS, shortest=30):
    samples = tests.reindex(columns=["distance", "span", "lowest", "prob_low"])
    found = low_stretches(10.0 * np.arange(len(prob_low) + 1), np.array(prob_low, float), samples, 5, shortest)
    return found[["distance_from", "distance_to", "level", "basis"]].to_numpy().tolist()


def test_two_levels_side_by_side():
    assert schedule([0, 0.2, 0.3, 0.4, 0.5, 0.9, 0.6, 0, 0]) == [
        [10, 40, "possible", "predicted"],
        [40, 70, "likely", "predicted"],
    ]


def test_a_short_gap_is_merged():
    assert schedule([0.9, 0.9, 0.9, 0, 0, 0.9, 0.9, 0.9, 0, 0]) == [[0, 80, "likely", "predicted"]]


def test_a_short_stretch_at_the_end_grows_inwards():
    assert schedule([0, 0, 0, 0, 0.9]) == [[20, 50, "likely", "predicted"]]


def test_a_result_at_the_threshold_is_not_weak():
    assert schedule([0.1] * 9, pd.DataFrame({"distance": [45.0], "lowest": [5.0]})) == []


def test_a_weak_result_in_ground_predicted_weak():
    assert schedule([0.8] * 3, pd.DataFrame({"distance": [15.0], "lowest": [2.0]})) == [[0, 30, "likely", "both"]]


def test_a_weak_result_for_a_range_flags_all_of_it():
    tests = pd.DataFrame({"distance": [50.0], "span": 60.0, "lowest": 4.0})
    assert schedule([0] * 12, tests) == [[20, 80, "likely", "measured"]]


def test_a_sample_predicted_weak_is_flagged_though_the_profile_is_not():
    assert schedule([0] * 9, pd.DataFrame({"distance": [45.0], "prob_low": 0.9})) == [[30, 60, "possible", "predicted"]]


@given(
    st.lists(st.sampled_from([0, 0, 0, 0.3, 0.8]), min_size=1, max_size=60),
    st.lists(st.floats(0, 1), max_size=4),
    st.sampled_from([0, 25, 50, 120]),
)
@settings(max_examples=300)
def test_nothing_weak_is_dropped_and_everything_can_be_built(prob_low, weak_at, shortest):
    length = 10.0 * len(prob_low)
    found = schedule(prob_low, pd.DataFrame({"distance": length * np.array(weak_at), "lowest": 2.0}), shortest)

    def levels(distance):
        return {level for start, end, level, _ in found if start <= distance <= end}

    assert all("likely" in levels(length * share) for share in weak_at)
    for step, chance in enumerate(prob_low):
        assert chance < 0.5 or levels(10 * step + 5) == {"likely"}
        assert chance < 0.2 or levels(10 * step + 5)
    assert all(end - start >= min(shortest, length) for start, end, *_ in found)
    assert all(before[1] <= after[0] for before, after in pairwise(found))
