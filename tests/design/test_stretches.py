"""Stretches, from a profile's chances and the results along it."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cbr_gis import read_alignment
from cbr_gis.chainage import KM_PLUS_M
from cbr_gis.design.stretches import find_stretches, scatter_note
from cbr_gis.settings import Settings
from tests.design.logged_road import Hole, LoggedRoad, flat_profile, sound
from tests.jobs import straight_road

ROUTE = read_alignment(straight_road(2000)).routes[0]
NO_TESTS = pd.DataFrame({"distance": [], "lowest": []})
NO_SPOTS = pd.DataFrame(columns=["distance_from", "distance_to", "reason"])


def schedule(prob_low, tests=NO_TESTS, shortest=30, **profile):
    found = tests.reindex(columns=["distance", "span", "lowest", "prob_low", "predicted", "depth"]).sort_values(
        "distance"
    )
    found = found.assign(
        weak=found["lowest"] < 5, result=[f"{each:g}" * (each > 0) for each in found["lowest"]], hole_id="A", hole="A",
        source="sample", soil="", consistency="", unit="unknown", bounded=False, stripped=False, base=1.0,
    )  # fmt: skip
    ground = flat_profile(ROUTE, prob_low, edges=10.0 * np.arange(len(prob_low) + 1), **profile)
    # Sound pits on every step, so that a weak result speaks for no more than its own place.
    found = pd.concat([found, pd.DataFrame({"distance": np.arange(0.0, 1000, 2), "source": "log", "unit": "coarse"})])
    flags = {name: found[name].eq(True) for name in ("weak", "bounded", "stripped")}
    found = found.assign(**flags).sort_values("distance", kind="stable")
    stretches = find_stretches(
        ground, {name: found[name].to_numpy() for name in found}, NO_SPOTS, Settings(min_stretch=shortest), KM_PLUS_M
    )
    return stretches[["distance_from", "distance_to", "level", "basis"]].to_numpy().tolist()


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


def test_ordinary_scatter_is_said_once_and_not_flagged():
    """The odds of 0.25 are 1 to 3. Half as high again is 1 to 2, a chance of a third."""
    assert schedule([0.25] * 3 + [0.3] * 3 + [0.34] * 3, usual=0.25) == [[60, 90, "possible", "predicted"]]
    note = scatter_note([flat_profile(ROUTE, 0.25, usual=0.25)], Settings())
    assert "about 25% of results below CBR 5" in note and "from a chance of 33%" in note
    assert scatter_note([flat_profile(ROUTE, 0.1, usual=0.1)], Settings()) == ""


def test_a_weak_length_does_not_make_its_own_edges_ordinary():
    assert schedule([0.02] * 7 + [0.3] * 3 + [0.9] * 3, usual=0.4)[0] == [70, 100, "possible", "predicted"]


def test_unsampled_ground_is_not_also_possibly_weak():
    assert schedule([0.4] * 6, evidence=["inferred"] * 3 + ["unsampled"] * 3) == [[0, 30, "possible", "predicted"]]


def test_a_weak_result_beyond_the_profile_is_not_moved_onto_it():
    assert schedule([0] * 9, pd.DataFrame({"distance": [95.0], "lowest": 2.0})) == []


@pytest.mark.parametrize(
    ("cbr", "level", "shown", "reason"),
    [
        ("<8", "possible", "<8", "H1005 at 0.50 m, CBR <8."),
        ("<5", "likely", "<5", "H1005 at 0.50 m, CBR <5."),
        (4.5, "likely", "4.5", "H1005 at 0.50 m, CBR 4.5."),
        (0, "likely", "too soft", "H1005 at 0.50 m, too soft to test."),
    ],
)
def test_a_stretch_names_its_result(tmp_path, cbr, level, shown, reason):
    stretches = LoggedRoad(tmp_path, [*sound(985, 1025), Hole(1005, tests=((0.5, cbr),))]).stretches
    assert stretches[["level", "min_result", "reason"]].to_numpy().tolist() == [[level, shown, reason]]


def test_untested_soft_clay_is_flagged(tmp_path):
    found = LoggedRoad(tmp_path, [*sound(0), *(Hole(each, ((2, "Soft CLAY"),)) for each in range(505, 1200, 50))])
    assert found.dug == []
    assert found.flagged == [[500, 1160, "possible", "predicted"]]


def test_a_weak_pit_is_possibly_weak_halfway_to_the_next(tmp_path):
    found = LoggedRoad(tmp_path, [*sound(205, 1805), Hole(1005, tests=((0.5, 2),))])
    assert [each[:3] for each in found.flagged] == [
        [600, 980, "possible"],
        [980, 1030, "likely"],
        [1030, 1410, "possible"],
    ]


def test_a_stretch_with_no_pit_names_its_neighbours_and_its_gap(tmp_path):
    gap = (np.arange(200) >= 80) & (np.arange(200) < 120)
    profile = {"prob_low": 0.6 * gap, "evidence": np.where(gap, "unsampled", "inferred")}
    holes = [*sound(0, 1800), Hole(200, tests=((1, 5.5),))]
    assert LoggedRoad(tmp_path, holes, profile=profile).stretches["reason"].tolist() == [
        "Predicted from H200 at 1.00 m, CBR 5.5; H1800 at 0.50 m, CBR 12. Unsampled from 800 to 1200."
    ]


@given(
    st.lists(st.sampled_from([0, 0, 0, 0.3, 0.8]), min_size=1, max_size=60),
    st.lists(st.floats(0, 1), max_size=4),
    st.sampled_from([0, 25, 50, 120]),
)
@settings(max_examples=100)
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
