"""A small NGBoost of extra trees: the winner of Díaz and Spagnoli (2024), here on ln CBR."""

from typing import Any

import numpy as np

from cbr_gis.soil.learners import State, trees

_BATCH_ROWS = 1000  # each tree sees at most this many rows, so large jobs cost little more


def fit(x: np.ndarray, y: np.ndarray, params: dict[str, Any], seed: int) -> State:
    """`params` may hold n_estimators, learning_rate, minibatch_frac, max_depth and min_samples_leaf."""
    from ngboost import NGBRegressor
    from sklearn import config_context
    from sklearn.tree import ExtraTreeRegressor

    if len(y) < 8 or np.std(y) < 1e-6:
        return {"start": np.array([np.mean(y), np.log(max(np.std(y), 0.1))])}
    tree = ExtraTreeRegressor(
        max_depth=params.get("max_depth", 5), min_samples_leaf=params.get("min_samples_leaf", 5), max_features=None
    )
    model = NGBRegressor(
        Base=tree,
        n_estimators=params.get("n_estimators", 15),
        learning_rate=params.get("learning_rate", 0.2),
        minibatch_frac=params.get("minibatch_frac", min(0.7, _BATCH_ROWS / len(y))),
        verbose=False,
        random_state=seed,
    )
    with config_context(assume_finite=True, skip_parameter_validation=True):
        model.fit(x, y)
    state = trees.pack([tree for pair in model.base_models for tree in pair])
    return state | {"start": model.init_params, "steps": model.learning_rate * np.array(model.scalings, float)}


def predict(state: State, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Add up the trees of the mean and of the log of the standard deviation."""
    both = np.tile(state["start"], (len(x), 1))
    if "steps" in state:
        both -= state["steps"] @ trees.leaf_values(state, x).reshape(len(x), len(state["steps"]), 2)
    return both[:, 0], np.exp(both[:, 1].clip(-5, 2))
