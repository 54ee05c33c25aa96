import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cbr_gis.stats.calibration import ErrorShape, ShapePriors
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
def test_a_shape_keeps_the_mean_and_scales_the_spread(width, tail, skew):
    shaped = ErrorShape(width, tail, skew, width_slope=0.1).apply(np.array([2.0]), np.array([0.4]), np.array([-1.0]))
    assert shaped.log_mean == pytest.approx([2.0])
    assert shaped.log_sd == pytest.approx([0.4 * width * np.exp(-0.1)])


def fitted(errors, strength=None):
    return ErrorShape.fit(errors, 0 * errors if strength is None else strength, len(errors), ShapePriors())


def test_a_band_that_is_too_narrow_is_widened_but_never_the_reverse():
    errors = np.random.default_rng(0).normal(size=2000)
    assert fitted(1.5 * errors).width == pytest.approx(1.5, abs=0.1)
    assert fitted(0.5 * errors).width == 1


def test_the_band_follows_a_scatter_that_changes_with_strength():
    errors, strength = np.random.default_rng(0).normal(size=(2, 2000))
    shape = fitted(errors * np.exp(-0.25 * strength.clip(-2, 2)), strength)
    assert shape.width_slope == pytest.approx(-0.25, abs=0.04)


def test_errors_with_a_long_lower_tail_lower_the_cautious_value():
    errors = (2 - np.random.default_rng(0).gamma(2, size=2000)) / np.sqrt(2)
    band = fitted(errors).apply(np.zeros(1), np.ones(1), np.zeros(1))
    assert np.log([band.quantile(0.05)[0], band.quantile(0.95)[0]]) == pytest.approx([-1.94, 1.16], abs=0.2)
