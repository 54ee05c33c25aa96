"""Each paper's own set-up: its inputs, min-max scaling and raw CBR as the target.

Everything is learnt from the training rows alone. The papers' data had no gaps; here a gap takes the training median.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.linalg import cho_factor, cho_solve
from scipy.spatial.distance import cdist
from sklearn.ensemble import IsolationForest
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel
from sklearn.impute import SimpleImputer
from sklearn.linear_model import BayesianRidge
from sklearn.model_selection import KFold, ParameterGrid
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import MinMaxScaler

from cbr_gis.errors import import_extra
from cbr_gis.study import boosting, soils
from cbr_gis.study.method import LEVELS, Fitted, Forecast, Method, Predictor
from cbr_gis.study.plan import StudyPlan

VERMA_INPUTS = ("sand", "fines", "pl", "pi", "mdd", "omc")
DIAZ_INPUTS = ("gravel", "sand", "fines", "ll", "pi", "mdd", "omc")
FEWEST_INPUTS = 3
VERMA = ("verma-krr", "verma-knn", "verma-gpr")
DIAZ = ("diaz-ngboost", "diaz-qrf", "diaz-bayesian-ridge", "diaz-gpr")
SELECTED, TUNED = "verma-gpr-selected", "diaz-ngboost-tuned"
OUTLIER_SHARE = 64 / 2130  # what Díaz and Spagnoli removed
SEARCH_ROWS = 500  # a kernel's settings are searched for on at most this many training rows

Learner = Callable[[np.ndarray, np.ndarray, int], tuple[Predictor, dict[str, object]]]


def paper_methods(tests: pd.DataFrame, plan: StudyPlan) -> tuple[list[Method], dict[str, str]]:
    """The set-ups that these tests can support, and a remark on each that is left out or cut down."""
    theirs = boosting.Boosting().thinned(plan.boosted_trees)
    verma: dict[str, tuple[str, Learner]] = {
        "verma-krr": ("Kernel ridge regression, grid search", _grid_krr),
        "verma-knn": ("Nearest neighbours, grid search", _grid_knn),
        "verma-gpr": ("Gaussian process, grid search", _grid_gpr),
    }
    diaz: dict[str, tuple[str, Learner]] = {
        "diaz-ngboost": ("NGBoost with the values of their Tables 2 and 3", partial(_ngboost, theirs)),
        "diaz-qrf": ("Quantile regression forest", partial(_qrf, plan.forest_trees)),
        "diaz-bayesian-ridge": ("Bayesian ridge regression", _bayesian_ridge),
        "diaz-gpr": ("Gaussian process", _gpr),
    }
    methods, remarks = [], {}
    for paper, wanted, learners, trees in (
        ("Verma et al.", VERMA_INPUTS, verma, 0),
        ("Díaz and Spagnoli", DIAZ_INPUTS, diaz, plan.forest_trees),
    ):
        inputs = soils.usable_inputs(tests, wanted)
        lacking = soils.named([name for name in wanted if name not in inputs])
        if len(inputs) < FEWEST_INPUTS:
            remarks[f"The set-up of {paper}"] = f"Not run: most CBR tests here lack {lacking}."
            continue
        methods += [Method(name, about, partial(_fit, each, inputs, trees)) for name, (about, each) in learners.items()]
        if lacking:
            remarks[f"The set-up of {paper}"] = f"Run without {lacking}, which most CBR tests here lack."
    if candidates := soils.usable_inputs(tests):
        about = "Gaussian process, grid search, inputs chosen by Pearson's r"
        methods.append(Method(SELECTED, about, partial(_fit_selected, candidates)))
    return methods, remarks


def tuned_method(inputs: tuple[str, ...], settings: boosting.Boosting, plan: StudyPlan) -> Method:
    fit = partial(_fit, partial(_ngboost, settings), inputs, plan.forest_trees)
    return Method(TUNED, "NGBoost as the bee colony tuned it", fit)


def screen(tests: pd.DataFrame, inputs: Sequence[str], trees: int, seed: int) -> pd.DataFrame:
    """The tests without the 3% whose inputs and CBR an isolation forest finds easiest to set apart."""
    if not (outliers := int(OUTLIER_SHARE * len(tests))):
        return tests
    values = soils.inputs_of(tests, [*inputs, "cbr"])
    x = scaler().fit_transform(values)
    normality = IsolationForest(n_estimators=trees, random_state=seed).fit(x).score_samples(x)
    return tests.drop(tests.index[np.argsort(normality, kind="stable")[:outliers]])


def scaler() -> Pipeline:
    return make_pipeline(SimpleImputer(strategy="median", keep_empty_features=True), MinMaxScaler())


def _fit(learner: Learner, inputs: tuple[str, ...], trees: int, training: pd.DataFrame, seed: int) -> Fitted:
    """`trees` is the size of the forest that screens out outliers first, or 0 for none."""
    tests, scale = training.dropna(subset="cbr"), scaler()
    kept = screen(tests, inputs, trees, seed) if trees else tests
    predict, chosen = learner(scale.fit_transform(soils.inputs_of(kept, inputs)), kept["cbr"].to_numpy(), seed)
    screened = tuple(tests.index.difference(kept.index))
    return Fitted(lambda table: predict(scale.transform(soils.inputs_of(table, inputs))), inputs, screened, chosen)


def _fit_selected(candidates: tuple[str, ...], training: pd.DataFrame, seed: int) -> Fitted:
    return _fit(_grid_gpr, soils.select_inputs(training.dropna(subset="cbr"), candidates), 0, training, seed)


def _search_rows(y: np.ndarray, seed: int) -> np.ndarray:
    return np.random.default_rng(seed).permutation(len(y))[:SEARCH_ROWS]


def _grid_search(
    predict: Callable[..., np.ndarray], grid: dict[str, Any], x: np.ndarray, y: np.ndarray, seed: int
) -> dict[str, Any]:
    """The values with the least squared error in five folds. `predict` takes x, y, new rows and the values."""
    rows = _search_rows(y, seed)
    folds = [(rows[train], rows[test]) for train, test in KFold(min(5, len(y))).split(rows)]

    def error(values: dict[str, Any]) -> float:
        return sum(np.mean((predict(x[train], y[train], x[test], **values) - y[test]) ** 2) for train, test in folds)

    return min(ParameterGrid(grid), key=error)


def _kernel_ridge(x: np.ndarray, y: np.ndarray, new: np.ndarray, alpha: float, gamma: float) -> np.ndarray:
    """k(new, x) (K + αI)⁻¹ y. A search makes thousands of small fits, for which an estimator is mostly overhead."""
    kernel, across = (np.exp(-gamma * cdist(rows, x, "sqeuclidean")) for rows in (x, new))
    return across @ cho_solve(cho_factor(kernel + alpha * np.eye(len(x))), y)


def _grid_krr(x: np.ndarray, y: np.ndarray, seed: int) -> tuple[Predictor, dict[str, object]]:
    best = _grid_search(_kernel_ridge, {"alpha": (0.001, 0.01, 0.1, 1), "gamma": (0.1, 0.5, 2, 8)}, x, y, seed)
    return lambda new: Forecast(_kernel_ridge(x, y, new, **best)), best


def _neighbours(x: np.ndarray, y: np.ndarray, new: np.ndarray, n_neighbors: int) -> np.ndarray:
    return KNeighborsRegressor(n_neighbors, weights="distance", algorithm="kd_tree").fit(x, y).predict(new)


def _grid_knn(x: np.ndarray, y: np.ndarray, seed: int) -> tuple[Predictor, dict[str, object]]:
    choices = [k for k in (1, 3, 5, 8, 12, 20, 30) if k <= len(y) // 2]
    best = _grid_search(_neighbours, {"n_neighbors": choices}, x, y, seed)
    return lambda new: Forecast(_neighbours(x, y, new, **best)), best


def _process_mean(x: np.ndarray, y: np.ndarray, new: np.ndarray, length_scale: float, noise_level: float) -> np.ndarray:
    return y.mean() + _kernel_ridge(x, y - y.mean(), new, noise_level, 0.5 / length_scale**2)


def _grid_gpr(x: np.ndarray, y: np.ndarray, seed: int) -> tuple[Predictor, dict[str, object]]:
    grid = {"length_scale": (0.25, 0.5, 1, 2), "noise_level": (0.03, 0.15, 0.5)}
    best = _grid_search(_process_mean, grid, x, y, seed)
    kernel = RBF(best["length_scale"]) + WhiteKernel(best["noise_level"])
    model = GaussianProcessRegressor(kernel, optimizer=None, normalize_y=True).fit(x, y)
    # The search judges the mean alone, and says nothing of the spread's size. That is set by maximum likelihood.
    return _normal(model, np.sqrt(model.y_train_ @ model.alpha_ / len(y))), best


def _normal(model: Any, size: float = 1.0) -> Predictor:
    def predict(new: np.ndarray) -> Forecast:
        mean, sd = model.predict(new, return_std=True)
        return Forecast.normal(mean, size * sd)

    return predict


def _gpr(x: np.ndarray, y: np.ndarray, seed: int) -> tuple[Predictor, dict[str, object]]:
    rows = _search_rows(y, seed)
    start = ConstantKernel() * RBF(1.0, (0.05, 20)) + WhiteKernel(0.3, (1e-3, 2))
    kernel = GaussianProcessRegressor(start, normalize_y=True).fit(x[rows], y[rows]).kernel_
    return _normal(GaussianProcessRegressor(kernel, optimizer=None, normalize_y=True).fit(x, y)), {}


def _bayesian_ridge(x: np.ndarray, y: np.ndarray, seed: int) -> tuple[Predictor, dict[str, object]]:
    return _normal(BayesianRidge().fit(x, y)), {}


def _qrf(trees: int, x: np.ndarray, y: np.ndarray, seed: int) -> tuple[Predictor, dict[str, object]]:
    model = import_extra("quantile_forest", "study").RandomForestQuantileRegressor(trees, random_state=seed).fit(x, y)
    return lambda new: Forecast(model.predict(new, 0.5), model.predict(new, LEVELS.tolist())), {}


def _ngboost(settings: boosting.Boosting, x: np.ndarray, y: np.ndarray, seed: int) -> tuple[Predictor, dict]:
    return boosting.fit(settings, x, y, seed), {}
