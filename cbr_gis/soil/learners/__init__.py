"""The regression algorithms that `--method` offers beside the Gaussian process, one to a module.

Each has `fit(x, y, params, seed)`, which returns plain arrays, and `predict(state, x)`, which gives the mean and the
standard deviation from those arrays with NumPy and SciPy alone. So a saved model outlives any scikit-learn release.
`x` is standardised and complete, and `y` is centred ln CBR.
"""

from dataclasses import dataclass
from importlib import import_module
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd

LEARNERS = ("ngboost", "krr", "knn", "qrf", "bayesian-ridge")
_FOLDS = 4

State = dict[str, np.ndarray]


def learner(method: str) -> ModuleType:
    """The module that implements a method."""
    return import_module(f"{__name__}.{method.replace('-', '_')}")


def ask(method: str, states: list[State], x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The learners' average mean, and the log of their average sd. Both are zero if there are no learners."""
    if not states or not len(x):
        return np.zeros(len(x)), np.zeros(len(x))
    mean, sd = np.mean([learner(method).predict(state, x) for state in states], axis=0)
    return mean, np.log(sd)


@dataclass(frozen=True)
class FoldLearners:
    """A learner fitted without each fold in turn. New soils get their average. `folds` gives each group's fold."""

    method: str
    states: list[State]
    folds: pd.Series

    @classmethod
    def fit(
        cls, method: str, x: np.ndarray, y: np.ndarray, groups: np.ndarray, params: dict[str, Any], seed: int
    ) -> "FoldLearners":
        """There are none for a method that is no learner, or if a fold would leave too little to learn from."""
        codes, names = pd.factorize(groups)
        fold = deal_folds(codes, _FOLDS, seed)
        states = []
        if method in LEARNERS and x.size and len(y) - np.bincount(fold[codes]).max() >= 2:
            y = y - y.mean()
            for number in range(fold.max() + 1):
                kept = fold[codes] != number
                states.append(learner(method).fit(x[kept], y[kept], params, seed + number))
        return cls(method, states, pd.Series(fold, names))

    def held_out(self, x: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """As `ask`, but each row from the learner that did not see its group."""
        answers, fold = np.zeros((2, len(x))), self.folds[groups].to_numpy()
        for number, state in enumerate(self.states):
            answers[:, fold == number] = ask(self.method, [state], x[fold == number])
        return answers


def deal_folds(groups: np.ndarray, folds: int, seed: int) -> np.ndarray:
    """The fold of each group, given each row's group counted from zero. The largest are dealt first."""
    sizes = np.bincount(groups)
    order = np.random.default_rng(seed).permutation(len(sizes))
    fold = np.empty(len(sizes), int)
    fold[order[np.argsort(-sizes[order], kind="stable")]] = np.arange(len(sizes)) % folds
    return fold
