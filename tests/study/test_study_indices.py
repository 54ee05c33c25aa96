"""Every expected value here is worked by hand from four results.

measured   2    4    5    9     mean 5, squared deviations 9 + 1 + 0 + 16 = 26
predicted  3    4    6    5     mean 4.5, squared deviations 2.25 + 0.25 + 2.25 + 0.25 = 5
residual  −1    0   −1    4     mean 0.5, squares 18, squared deviations 17
"""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cbr_gis.study import scores
from cbr_gis.study.method import Forecast

ACTUAL, PREDICTED = np.array([2.0, 4, 5, 9]), np.array([3.0, 4, 6, 5])
BY_HAND = {
    "r2": 1 - 18 / 26,
    "adj_r2": 1 - (3 / 2) * (18 / 26),
    "r": (4.5 + 0.5 + 0 + 2) / math.sqrt(26 * 5),
    "mae": 6 / 4,
    "mape": 100 * (1 / 2 + 0 + 1 / 5 + 4 / 9) / 4,
    "rmse": math.sqrt(18 / 4),
    "vaf": 100 * (1 - 17 / 26),
    "ip": -1 / 26 + 9 / 26 - math.sqrt(4.5),
    "ioa": 1 - 18 / (5**2 + 2**2 + 1**2 + 4**2),
    "ios": math.sqrt(4.5) / 4.5,
    "a20": 2 / 4,  # 6 for 5 is exactly 20% out, and counts
}


@pytest.mark.parametrize("name", scores.INDICES)
def test_index_matches_hand_calculation(name):
    assert scores.indices(ACTUAL, PREDICTED, inputs=1)[name] == pytest.approx(BY_HAND[name])


@given(st.lists(st.integers(1, 100), min_size=4, unique=True))
def test_a_perfect_model_has_every_ideal_value(results):
    cbr = np.array(results, float)
    perfect = scores.indices(cbr, cbr, inputs=2)
    assert perfect == pytest.approx({name: index.ideal for name, index in scores.INDICES.items()})
    assert scores.performance_strength(perfect, perfect, perfect) == pytest.approx(1)
    assert [scores.accuracy(name, value) for name, value in perfect.items()] == pytest.approx([100] * 11)


def test_performance_strength():
    train, test = {"adj_r2": 0.72, "r2": 0.8}, {"adj_r2": 0.35, "r2": 0.5}
    assert scores.performance_strength({"ip": 0.7 + 0.75 - 0.65}, train, test) == pytest.approx(0.8 / (0.9 + 0.7))


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [("mae", 0.3, 70), ("mape", 6, 94), ("r2", 0.758, 75.8), ("vaf", 80, 80), ("ip", 1.2, 60)],
)
def test_accuracy(name, value, expected):
    assert scores.accuracy(name, value) == pytest.approx(expected)


@pytest.mark.parametrize(("name", "value"), [("rmse", 2), ("r2", -1), ("mape", 200)])
def test_accuracy_does_not_reward_a_very_bad_model(name, value):
    assert math.isnan(scores.accuracy(name, value))


def test_overfitting_ratio():
    assert scores.overfitting_ratio(2, 3) == 1.5
    assert scores.overfitting_ratio(0, 3) == math.inf


def test_durbin_watson():
    assert scores.durbin_watson(ACTUAL - PREDICTED) == pytest.approx((1 + 1 + 25) / 18)


def test_rec_area():
    # The curve steps to 1/4, 2/4, 3/4 and 1 at tolerances of 0, 1/5, 4/9 and 1/2.
    area = 0.25 * 0.2 + 0.5 * (4 / 9 - 0.2) + 0.75 * (0.5 - 4 / 9) + 0.5
    assert scores.rec_area(ACTUAL, PREDICTED) == pytest.approx(area)
    assert scores.rec_area(np.array([1.0, 1]), np.array([1.0, 50])) == 0.5


def test_undefined_indices_are_nan():
    same = scores.indices(np.full(3, 0.1), np.array([1.0, 2, 3]), inputs=5)
    assert [name for name, value in same.items() if math.isnan(value)] == ["r2", "adj_r2", "r", "vaf", "ip"]


def test_a_normal_forecast_is_scored_as_its_closed_form():
    columns = Forecast.normal(np.full(2, 10.0), np.full(2, 2.0)).columns(np.array([10.0, 12]), threshold=8)
    # sd × (z (2Φ(z) − 1) + 2φ(z) − 1/√π), at z = 0 and 1
    assert columns["crps"] == pytest.approx([2 * 0.23369, 2 * 0.60244], rel=2e-3)
    assert columns["pit"] == pytest.approx([0.5, 0.84])
    assert columns["prob_low"] == pytest.approx([0.16, 0.16])
    assert [columns[name][0] for name in ("low_2sd", "low_1sd", "high_1sd", "high_2sd")] == pytest.approx(
        [6, 8, 12, 14]
    )


def test_crps_of_a_forecast_with_no_spread_is_its_error():
    columns = Forecast.normal(np.array([3.0, -2]), np.zeros(2)).columns(np.array([6.0, 1]), threshold=5)
    assert columns["crps"] == pytest.approx([3, 3])
    assert columns["crps_ln"] == pytest.approx(np.log([2, 10]))  # a negative CBR counts as 0.1
