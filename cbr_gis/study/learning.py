"""The learning curve: what more CBR tests would buy."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.optimize import nnls

from cbr_gis.study.divisions import Fold
from cbr_gis.study.trials import Trial

FEWEST_ROWS = 5
POWER = -0.5


@dataclass(frozen=True)
class LearningCurve:
    """Held-out error (CRPS of ln CBR) by the number of training tests, and the fit error = floor + scale / √tests."""

    tests: np.ndarray
    errors: np.ndarray
    floor: float
    scale: float

    def at(self, tests: float | np.ndarray) -> np.ndarray:
        return self.floor + self.scale * np.power(tests, POWER)

    def gain_from_doubling(self, tests: int) -> float:
        """The share by which the error would fall, if the trend holds."""
        return float(1 - self.at(2 * tests) / self.at(tests))


def smaller_folds(folds: list[Fold], groups: pd.Series, shares: tuple[float, ...], seed: int) -> list[list[Fold]]:
    """For each share, the folds with only that much of their training rows, taken group by group.

    Test rows stay the same, so the points of the curve differ only in what was learnt from.
    """
    random = np.random.default_rng(seed)
    orders = []
    for fold in folds:
        codes, names = pd.factorize(groups[fold.train])
        orders.append(fold.train[np.argsort(random.permutation(len(names))[codes], kind="stable")])
    return [
        [
            replace(fold, train=rows[: round(share * len(rows))].sort_values())
            for fold, rows in zip(folds, orders, strict=True)
        ]
        for share in shares
        if share * min(map(len, orders)) >= FEWEST_ROWS
    ]


def learning_curve(points: list[list[Trial]]) -> LearningCurve | None:
    """Each point is one trial for each fold. With fewer than three points there is no trend to speak of."""
    if len(points) < 3:
        return None
    tests = np.array([np.mean([len(trial.fold.train) for trial in point]) for point in points])
    held_out = [pd.concat(trial.rows for trial in point).query("subset == 'test'") for point in points]
    errors = np.array([rows["crps_ln"].mean() for rows in held_out])
    weights = np.sqrt(tests)  # the small end of the curve is the noisy one
    (floor, scale), _ = nnls(np.column_stack([weights, weights * tests**POWER]), weights * errors)
    return LearningCurve(tests, errors, floor, scale)
