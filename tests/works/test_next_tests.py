import numpy as np
import pytest

from cbr_gis import map_corridor
from cbr_gis.works.next_tests import wrongly_classed
from tests.jobs import pits, small_job, straight_road


def test_wrongly_classed_against_simulation():
    known, unknown = np.random.default_rng(0).normal(size=(2, 400_000)) * np.sqrt([[0.6], [0.4]])
    simulated = np.mean((0.7 + known < 0) != (0.7 + known + unknown < 0))
    assert wrongly_classed(np.array([0.7]), np.array([0.6])) == pytest.approx([simulated], abs=0.002)


def test_the_first_tests_fix_the_two_ends_of_the_weak_clay(small_map):
    tests = small_map.next_tests
    assert tests["rank"].tolist() == [1, 2, 3, 4, 5]
    assert sorted(tests["chainage"][:2]) == pytest.approx([1500, 2100], abs=50)
    assert tests["reason"][:2].str.contains("end of a weak stretch").all()
    assert tests["chainage"].is_unique


def test_a_gap_in_doubtful_ground_gets_spread_out_pits():
    chainage = np.r_[50:2000:100, 6050:8000:100].astype(float)
    tests = map_corridor(
        pits(chainage, 0.62 + 0.3 * np.sin(chainage / 300)), straight_road(8000), next_tests=4
    ).next_tests
    assert tests["chainage"].between(2000, 6000).all()
    assert set(tests["test"]) == {"new pit"}
    assert np.diff(np.sort(tests["chainage"])).min() > 200


def test_stored_samples_come_first_when_cbr_tests_are_what_is_lacking():
    chainage = np.arange(50.0, 4000, 100)
    samples = pits(chainage, np.full(len(chainage), 0.65)).drop(columns="cbr")
    tests = map_corridor(samples, straight_road(4000), method="nchrp", next_tests=3).next_tests
    assert set(tests["test"]) == {"CBR on stored sample"}
    assert tests["chainage"].tolist() == samples.set_index("sample_id")["chainage"][tests["sample_id"]].tolist()


def test_none_wanted():
    assert map_corridor(*small_job(), next_tests=0).next_tests.empty
