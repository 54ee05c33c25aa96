"""NGBoost as Díaz and Spagnoli set it up: a normal distribution of raw CBR, boosted with a forest at each round."""

import math
import time
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor, RandomForestRegressor
from sklearn.tree import DecisionTreeRegressor, ExtraTreeRegressor

from cbr_gis.study.method import Forecast, Predictor

BASES: dict[str, tuple[Any, Any]] = {
    "random forest": (RandomForestRegressor, DecisionTreeRegressor),
    "extra trees": (ExtraTreesRegressor, ExtraTreeRegressor),
    "decision tree": (None, DecisionTreeRegressor),
}


@dataclass(frozen=True)
class Boosting:
    """The defaults are the optimal values of their Tables 2 and 3, where `trees` and `rounds` are both n_estimators."""

    base: str = "extra trees"
    trees: int = 51
    max_depth: int = 10
    min_samples_split: int = 10
    min_samples_leaf: int = 4
    max_features: str | None = None
    rounds: int = 50
    minibatch_frac: float = 0.5
    learning_rate: float = 0.05

    def base_learner(self, seed: int) -> Any:
        forest, tree = BASES[self.base]
        # A forest of one tree is several times slower than the tree alone.
        learner, size = (forest, {"n_estimators": self.trees}) if forest and self.trees > 1 else (tree, {})
        return learner(
            **size,
            max_depth=self.max_depth,
            min_samples_split=self.min_samples_split,
            min_samples_leaf=self.min_samples_leaf,
            max_features=self.max_features,
            random_state=seed,
        )

    def thinned(self, most_trees: int) -> "Boosting":
        """The same with smaller forests, if that is needed to keep to so many trees. Each round grows two."""
        most = 1 if self.base == "decision tree" else max(most_trees // (2 * self.rounds), 1)
        return replace(self, trees=min(self.trees, most))


def fit(settings: Boosting, x: np.ndarray, y: np.ndarray, seed: int, deadline: float = math.inf) -> Predictor:
    """Raises TimeoutError if the clock passes `deadline`."""
    from ngboost import NGBRegressor

    def loss(distribution: Any, actual: np.ndarray, weights: None) -> float:
        if time.time() > deadline:
            raise TimeoutError
        return distribution.total_score(actual)

    model = NGBRegressor(
        Base=settings.base_learner(seed),
        n_estimators=settings.rounds,
        minibatch_frac=min(max(settings.minibatch_frac, 2.5 / len(y)), 1.0),  # a batch has at least two rows
        learning_rate=settings.learning_rate,
        random_state=seed,
        verbose=False,
    )
    # The normal curve that boosting starts from needs some spread, even if every result is the same.
    y = y + np.resize([1e-3, -1e-3], len(y)) * (np.ptp(y) == 0)
    model.fit(x, y, train_loss_monitor=loss)
    return lambda new: Forecast.normal(**model.pred_dist(new).params)
