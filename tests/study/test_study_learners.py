import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from quantile_forest import RandomForestQuantileRegressor
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import BayesianRidge

from cbr_gis import map_corridor
from cbr_gis.soil.learners import learner
from cbr_gis.soil.model import SoilModel, load_model, save_model
from tests.jobs import small_job

METHODS = ["krr", "knn", "qrf", "bayesian-ridge"]


def noisy_plane(rows, seed=0):
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, 3))
    return x, x @ [0.8, -0.4, 0] + random.normal(0, 0.2, rows)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("rows", [150, 2500])
def test_recovers_a_known_plane(method, rows):
    state = learner(method).fit(*noisy_plane(rows), {}, 0)
    x, y = noisy_plane(300, seed=1)
    assert np.std(y - learner(method).predict(state, x)[0]) < 0.36  # the noise is 0.2, and y's spread 0.92


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("x", "y"),
    [([[-1], [1]], [-0.5, 0.5]), ([[0], [0], [0]], [-1, 0, 1]), ([[-1], [0], [1]], [0, 0, 0])],
    ids=["two rows", "one soil", "one result"],
)
def test_the_least_data_give_finite_answers(method, x, y):
    state = learner(method).fit(np.array(x, float), np.array(y, float), {}, 0)
    mean, sd = learner(method).predict(state, np.array([[0.0], [1.0]]))
    assert all(np.issubdtype(array.dtype, np.number) for array in state.values())
    assert np.all(np.abs(mean) <= 1)
    assert np.all((sd > 0) & np.isfinite(sd))


@pytest.mark.parametrize("method", METHODS)
def test_intervals_hold_about_nine_new_results_in_ten(method, simulate):
    new = simulate(1000, seed=99)
    bands = [SoilModel(method).fit(simulate(120, seed)).predict_distribution(new) for seed in range(4)]
    assert 0.86 < np.mean([new["cbr"].between(each.quantile(0.05), each.quantile(0.95)) for each in bands]) < 0.95


@pytest.mark.parametrize("method", METHODS)
def test_a_saved_model_predicts_the_same(method, simulate, tmp_path):
    model, new = SoilModel(method).fit(simulate(60)), simulate(20, seed=1)
    save_model(model, tmp_path / "soil.cbrmodel")
    loaded = load_model(tmp_path / "soil.cbrmodel")
    pd.testing.assert_frame_equal(loaded.predict_distribution(new).table(5), model.predict_distribution(new).table(5))


@pytest.mark.parametrize("method", METHODS)
def test_a_map_by_each_method_finds_the_weak_clay(method):
    likely = map_corridor(*small_job(), method=method).low_stretches.query("level == 'likely'")
    assert likely["chainage_from"].min() == pytest.approx(1500, abs=120)
    assert likely["chainage_to"].max() == pytest.approx(2100, abs=120)


def test_knn_weighs_by_inverse_distance():
    knn = learner("knn")
    state = knn.fit(np.array([[0.0], [4], [50]]), np.array([1.0, 5, -9]), {"n_neighbors": 2}, 0)
    assert knn.predict(state, np.array([[1.0]]))[0] == pytest.approx((1 / 1.1 + 5 / 3.1) / (1 / 1.1 + 1 / 3.1))


def test_krr_agrees_with_exact_kernel_ridge():
    (x, y), params = noisy_plane(80), {"gamma": 0.3, "alpha": 0.5}
    state = learner("krr").fit(x, y, params, 0)
    exact = state["intercept"] + KernelRidge(kernel="rbf", **params).fit(x, y - state["intercept"]).predict(x + 0.1)
    assert learner("krr").predict(state, x + 0.1)[0] == pytest.approx(exact, abs=1e-6)


def test_bayesian_ridge_agrees_with_scikit_learn():
    x, y = noisy_plane(40)
    x -= x.mean(axis=0)
    priors = dict.fromkeys(["alpha_1", "alpha_2", "lambda_1", "lambda_2"], 1e-6)
    ours = learner("bayesian-ridge").predict(learner("bayesian-ridge").fit(x, y, priors, 0), 3 * x)
    np.testing.assert_allclose(ours, BayesianRidge().fit(x, y).predict(3 * x, return_std=True))


def test_qrf_has_the_moments_of_a_quantile_forest():
    x, y = noisy_plane(400)
    params = {"n_estimators": 30, "min_samples_leaf": 25, "max_features": 1.0, "bootstrap": False, "max_samples": None}
    mean, sd = learner("qrf").predict(learner("qrf").fit(x, y, params, 0), x[:20])
    forest = RandomForestQuantileRegressor(**params, max_samples_leaf=None, random_state=0).fit(x, y)
    quantiles = forest.predict(x[:20], ((np.arange(500) + 0.5) / 500).tolist())
    assert mean == pytest.approx(quantiles.mean(axis=1), abs=0.03)
    assert sd == pytest.approx(quantiles.std(axis=1), rel=0.06)


def test_no_learner_needs_an_extra():
    script = (
        "import sys; sys.modules.update(dict.fromkeys(['quantile_forest', 'psutil', 'niapy', 'skfuzzy']))\n"
        "import pandas as pd; from cbr_gis import SoilModel\n"
        "soils = pd.DataFrame({'pi': [5, 10, 20, 30], 'cbr': [20, 12, 6, 3]})\n"
        f"print([len(SoilModel(method).fit(soils).predict(soils)) for method in {METHODS}])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[4, 4, 4, 4]"
