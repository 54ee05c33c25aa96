import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cbr_gis.stats.calibration import ErrorShape
from cbr_gis.stats.distribution import CbrDistribution, quantile_loss

components = st.lists(st.tuples(st.floats(0.01, 1), st.floats(-2, 5), st.floats(0.05, 2)), min_size=1, max_size=6)


def mixture(parts):
    weights, means, sds = np.array(parts).T
    return CbrDistribution(weights[None] / weights.sum(), means[None], sds[None])


def test_lognormal_matches_the_normal_table():
    row = CbrDistribution.lognormal(np.log([10.0]), np.array([0.5])).table(threshold=5).iloc[0]
    assert row["cbr_p05"] == pytest.approx(10 * np.exp(-1.6449 * 0.5), rel=1e-4)
    assert row["cbr_p90"] == pytest.approx(10 * np.exp(1.2816 * 0.5), rel=1e-4)
    assert row["prob_low"] == pytest.approx(0.0828, abs=1e-4)  # z = -1.386


@given(components, st.sampled_from([0.05, 0.1, 0.5, 0.9, 0.95]))
def test_quantile_inverts_cdf(parts, level):
    each = mixture(parts)
    assert each.cdf(each.quantile(level))[0] == pytest.approx(level, abs=1e-4)


@given(components, components)
def test_joining_changes_no_place(first, second):
    joined = CbrDistribution.join([mixture(first), mixture(second)])
    assert joined.cdf(5) == pytest.approx([mixture(first).cdf(5)[0], mixture(second).cdf(5)[0]])


def test_quantile_loss_by_hand():
    # The result is e times every quantile, so the loss is the mean of the levels.
    assert quantile_loss([[1, 1, 1, 1, 1]], [np.e]) == pytest.approx([0.5])
    assert quantile_loss([[1, 1, 1, 1, np.e]], [1]) == pytest.approx([0.05 / 5])


@given(st.floats(0.8, 3), st.floats(1, 4), st.floats(-2, 2))
def test_a_shape_keeps_the_mean_and_scales_the_spread(width, tail, lean):
    shaped = ErrorShape(width, tail, lean).apply(CbrDistribution.lognormal(np.array([2.0]), np.array([0.4])))
    assert shaped.log_mean == pytest.approx([2.0])
    assert shaped.log_sd == pytest.approx([0.4 * width])


def test_too_many_results_outside_widen_the_band_whatever_the_likelihood_says():
    claimed, random = CbrDistribution.lognormal(np.zeros(3000), np.ones(3000)), np.random.default_rng(0)
    results = random.choice([-1.75, 0, 1.75], 3000, p=[0.09, 0.82, 0.09]) * 1.3 + random.normal(0, 0.2, 3000)
    shape = ErrorShape.fit(claimed, results, width_spread=0.01)
    assert shape.width > 1.05


def test_a_band_that_is_too_narrow_is_widened():
    claimed = CbrDistribution.lognormal(np.zeros(2000), np.full(2000, 0.3))
    results = np.random.default_rng(0).normal(0, 0.45, 2000)
    assert ErrorShape.fit(claimed, results, width_spread=0.1).width == pytest.approx(1.5, abs=0.08)
