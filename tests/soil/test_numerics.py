"""The soil model's algebra, against brute force and known answers."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.optimize import approx_fprime
from sklearn.ensemble import ExtraTreesRegressor

from cbr_gis.soil.gaussian_process import Observations, Posterior, negative_log_likelihood, pseudo_observations
from cbr_gis.soil.imputation import Imputer
from cbr_gis.soil.learners import deal_folds, ngboost, trees
from cbr_gis.soil.noise import student_misfit, student_mixture
from cbr_gis.soil.priors import SitePrior, real_sites


@given(st.lists(st.integers(0, 4), min_size=1, max_size=14), st.integers(0, 99))
def test_leaving_a_group_out_in_closed_form_equals_fitting_again(groups, seed):
    random, groups = np.random.default_rng(seed), np.array(groups)
    features, asked = random.normal(size=(len(groups), 3)), random.normal(size=(6, 3))
    seen = Observations(random.normal(size=len(groups)), random.uniform(0.05, 1, len(groups)))
    found = np.array(Posterior.fit(features, seen).leave_group_out(features, seen, groups, asked, np.arange(6)))
    for group in range(6):
        kept = groups != group
        again = Posterior.fit(features[kept], Observations(seen.value[kept], seen.variance[kept]))
        assert found[:, group] == pytest.approx(np.ravel(again.predict(asked[[group]])))


@pytest.mark.parametrize("side", [-1, 1])
def test_one_bound_gives_the_moments_of_a_truncated_normal(side):
    """With w ~ N(0, 1) and unit noise, E(w | w + ε > 0) is 1 ÷ √π and the variance is 1 − 1 ÷ π."""
    features, zero, one = np.ones((1, 1)), np.zeros(1), np.ones(1)
    seen = pseudo_observations(features, zero, side * one, one, 1e6, Observations(zero, one))
    moments = np.ravel(Posterior.fit(features, seen).predict(features))
    assert moments == pytest.approx([side / np.sqrt(np.pi), 1 - 1 / np.pi], abs=0.01)


def test_the_marginal_likelihoods_gradient():
    random = np.random.default_rng(0)
    data = 1.2, random.normal(size=(25, 3)), random.normal(size=25), random.uniform(0.1, 1, 25)
    logs = random.normal(0, 0.3, 7)
    numerical = approx_fprime(logs, lambda each: negative_log_likelihood(each, *data)[0], 1e-7)
    assert negative_log_likelihood(logs, *data)[1] == pytest.approx(numerical, abs=1e-4)


def test_the_likelihood_of_errors_and_bounds_is_students():
    error, bound, t = np.array([0.7, 0.7, 0.7]), np.array([0, -1, 1]), stats.t(8, scale=np.sqrt(0.3 * 6 / 8))
    misfit, slope = student_misfit(error, bound, np.full(3, 0.3), 8)
    assert np.exp(-misfit) == pytest.approx([t.pdf(0.7) * np.sqrt(6 / 8), t.cdf(0.7), t.sf(0.7)])
    assert (student_misfit(error, bound, np.full(3, 0.3 * np.exp(1e-6)), 8)[0] - misfit) / 1e-6 == pytest.approx(
        slope, abs=1e-4
    )


@pytest.mark.parametrize("level", [0.05, 0.1, 0.9])
def test_three_normals_give_students_quantiles(level):
    mixture = student_mixture(np.zeros(1), np.ones(1), 8)
    assert np.log(mixture.quantile(level)) == pytest.approx(stats.t.ppf(level, 8) * np.sqrt(6 / 8), rel=0.01)


def test_imputation_follows_the_known_regression():
    fines = np.random.default_rng(0).normal(50, 15, 4000)
    inputs = pd.DataFrame({"fines": fines, "pi": 0.4 * fines + np.random.default_rng(1).normal(0, 3, 4000)})
    imputer = Imputer.fit(inputs.assign(pi=inputs["pi"].where(inputs.index % 2 == 0)), SitePrior.flat(), 3)
    row = pd.DataFrame({"fines": [80.0]})
    assert (imputer.fill(row) * imputer.scale + imputer.centre)[0, 1] == pytest.approx(32, abs=0.5)
    assert imputer.variance(row, np.array([0, imputer.scale[1]])) == pytest.approx([9], rel=0.1)


def test_the_prior_from_real_sites_is_a_covariance_and_agrees_with_experience():
    prior = real_sites()
    assert np.linalg.eigvalsh(prior.covariance).min() > 0
    assert all(prior.slopes([name]) < 0 for name in ("fines", "pi", "ln_moisture", "moisture_over_pl"))
    assert all(prior.slopes([name]) > 0 for name in ("gravel", "mdd", "grain", "consistency"))


def test_folds_are_even():
    assert np.bincount(deal_folds(np.repeat(np.arange(40), 3), 4, seed=0)).tolist() == [10] * 4


def test_packed_trees_agree_with_scikit_learn():
    x = np.random.default_rng(0).normal(size=(300, 3))
    forest = ExtraTreesRegressor(7, max_depth=6, random_state=0).fit(x[:200], x[:200, 0] ** 2)
    assert trees.leaf_values(trees.pack(forest.estimators_), x).mean(axis=1) == pytest.approx(forest.predict(x))


def test_stored_ngboost_agrees_with_the_library():
    from ngboost import NGBRegressor
    from sklearn.tree import ExtraTreeRegressor

    x = np.random.default_rng(0).normal(size=(120, 3))
    y = x[:, 0] + x[:, 1] * x[:, 2]
    tree = ExtraTreeRegressor(max_depth=5, min_samples_leaf=5, max_features=None)
    library = NGBRegressor(
        Base=tree, n_estimators=15, learning_rate=0.2, minibatch_frac=0.7, verbose=False, random_state=1
    )
    expected = library.fit(x, y).pred_dist(x)
    mean, sd = ngboost.predict(ngboost.fit(x, y, {}, 1), x)
    assert mean == pytest.approx(expected.loc)
    assert sd == pytest.approx(expected.scale)
