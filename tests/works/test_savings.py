import numpy as np
import pytest
from scipy.stats import norm

from cbr_gis.works.savings import expected_cost
from tests.works.given_road import PAVING, planned, rates_file

PRICES = {"capping": 20, "pit": 180, "cbr_test": 120}


@pytest.mark.parametrize(("share", "correlation", "allowed"), [(0.15, 0.5, 0.1), (0.5, 0.3, 0.5), (0.05, 0.8, 0.1)])
def test_expected_cost_against_simulation(share, correlation, allowed):
    result = norm.ppf((np.arange(100_000) + 0.5) / 100_000)
    after = norm.cdf((norm.ppf(share) + correlation * result) / np.sqrt(1 - correlation**2))
    simulated = np.where(after > allowed, 10, 20 * after).mean()
    assert expected_cost(norm.ppf(share), correlation, allowed, 10, 20) == pytest.approx(simulated, rel=1e-3)


def test_one_test_that_shows_all_saves_what_perfect_knowledge_would(tmp_path):
    given = {"treatment": ["5=300"], "proof_tested": True, "next_tests": 2, "rates": rates_file(tmp_path, PRICES)}
    tests = planned([2.6], medians=[5], sd=0.5, parts=(1, 0, 0, 4), **given).next_tests
    # The share is a half, and a result's correlation with it is 0.8, which saves asin(ρ)/π of the layer's 60,000.
    assert tests["saving"][0] == pytest.approx(
        60_000 * (np.arcsin(np.hypot(0.8, 0.1)) - np.arcsin(0.1)) / np.pi, rel=0.01
    )
    assert tests["saving"][1] < tests["saving"][0] / 4
    assert tests["cost"].tolist() == [300, 300]


def test_tests_go_where_the_design_could_change(tmp_path):
    given = {"treatment": ["5=300"], "next_tests": 6, "rates": rates_file(tmp_path, PRICES)}
    tests = planned([20, 4.5, 1], medians=[38, 8.8, 1.9], sd=0.5, parts=(1, 1, 1, 0), **given).next_tests
    assert tests["distance"].between(1000, 2000).all()
    assert tests["saving"].is_monotonic_decreasing
    assert tests["saving"].min() > 0


def test_a_test_is_worth_more_where_its_result_could_divide_the_section(tmp_path):
    given = {"treatment": ["5=300"], "next_tests": 1, "rates": rates_file(tmp_path, PRICES), "parts": (1, 1, 1, 0)}
    free, undivided, fixed = (
        planned([4], 4000, medians=[8], sd=0.5, **given, **options).next_tests["saving"][0]
        for options in ({}, {"min_section": 4000}, {"boundary": ["0"]})
    )
    assert free > 2 * undivided
    assert fixed == undivided


def test_a_test_can_pay_in_pavement_alone(tmp_path):
    given = {
        "traffic": "10msa",
        "pavement": "austroads",
        "next_tests": 1,
        "rates": rates_file(tmp_path, PRICES | PAVING),
    }
    assert planned([4.5], medians=[8.8], sd=0.5, parts=(1, 1, 1, 0), **given).next_tests["saving"][0] > 300


def test_with_no_rates_there_is_no_saving(small_map):
    assert small_map.next_tests["saving"].isna().all()
    assert small_map.testing_worth == ""


def test_a_pit_goes_where_it_confirms_most_of_a_soft_spot(tmp_path):
    rates = rates_file(tmp_path, PRICES | {"excavation": 6, "disposal": 4, "fill": 10})
    given = {"spots": [(100, 450, 1.5, 150 * 15)], "holes": [0, 200, 700], "next_tests": 1, "rates": rates}
    test = planned([20], treatment=["5=300"], **given).next_tests.iloc[0]
    assert 350 <= test["distance"] <= 400
    assert test[["saving", "cost"]].tolist() == [150 * 15 * 20, 180]


def test_a_pit_between_two_holes_that_found_a_soft_spot_saves_nothing(tmp_path):
    rates = rates_file(tmp_path, PRICES | {"excavation": 6, "disposal": 4, "fill": 10})
    given = {"spots": [(100, 750, 1.5, 250 * 15)], "holes": [0, 200, 600, 900], "next_tests": 2, "rates": rates}
    end, between = planned([20], treatment=["5=300"], **given).next_tests.itertuples()
    assert (end.distance > 700, end.saving) == (True, 50 * 15 * 20)
    assert (300 < between.distance < 500, between.saving) == (True, 0)


def test_pits_bound_a_long_section_that_one_result_sets():
    given = {"columns": {"basis": "tests", "model_cbr": 9}, "holes": [1000], "treatment": ["3=600"], "next_tests": 4}
    tests = planned([2], 2000, medians=[20], sd=0.5, parts=(1, 1, 1, 0), **given).next_tests
    assert tests["distance"][:2].tolist() == [500, 1500]


def test_capping_with_no_rate_is_not_taken_as_free(tmp_path):
    given = {"treatment": ["5=300"], "next_tests": 2, "rates": rates_file(tmp_path, {"pit": 180, "cbr_test": 120})}
    assert (
        planned([4.5], medians=[8.8], sd=0.5, parts=(1, 1, 1, 0), **given).next_tests["saving"].isna().tolist()
        == [True] * 2
    )
