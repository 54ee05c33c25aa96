"""The learning curve: what more CBR tests would buy."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
from scipy.optimize import nnls

from cbr_gis.study.dataset import Dataset, Fold
from cbr_gis.study.method import Method, Trial, run_trial
from cbr_gis.study.scores import resampled
from cbr_gis.study.workers import Stage, run_jobs

FEWEST_ROWS = 5
POWER = -0.5
_RESAMPLES, _WIDEST_RANGE = 200, 0.1


@dataclass(frozen=True)
class LearningCurve:
    """Held-out error (CRPS of ln CBR) by the number of training tests, and the fit error = floor + scale / √tests."""

    tests: np.ndarray
    errors: np.ndarray
    floor: float
    scale: float
    gain_range: tuple[float, float] = (0.0, 1.0)
    """A 90% interval for `gain_from_doubling`, from resampling whole groups."""

    @property
    def clear(self) -> bool:
        """Whether the error falls at every step, and the gain is known closely enough to be quoted."""
        return bool((np.diff(self.errors) < 0).all() and np.ptp(self.gain_range) < _WIDEST_RANGE)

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


def learning_curve(
    method: Method, trials: list[Trial], data: Dataset, shares: tuple[float, ...], seed: int
) -> LearningCurve | None:
    """A point for each share, and one from the method's `trials` on whole folds. Under three points show no trend."""
    whole = [trial for trial in trials if (trial.method, trial.fold.split) == (method.name, "grouped")]
    smaller = smaller_folds([trial.fold for trial in whole], data.tests["group"], shares, seed)
    if len(smaller) < 2:
        return None
    jobs = [partial(run_trial, method, fold, data, seed, False) for folds in smaller for fold in folds]
    done = run_jobs(jobs, Stage(0.8, 0.85), "Drawing the learning curve")
    points = [*(done[at : at + len(whole)] for at in range(0, len(done), len(whole))), whole]
    tests = np.array([np.mean([len(trial.fold.train) for trial in point]) for point in points])
    held_out = [pd.concat(trial.rows for trial in point).query("subset == 'test'") for point in points]
    by_group = pd.concat([rows.groupby("group")["crps_ln"].sum() for rows in held_out], axis=1) / len(held_out[0])
    draws = resampled(by_group, seed).to_numpy()[:_RESAMPLES]
    gains = [_fitted(tests, errors).gain_from_doubling(data.available) for errors in draws]
    return replace(_fitted(tests, by_group.sum().to_numpy()), gain_range=tuple(np.quantile(gains, [0.05, 0.95])))


def _fitted(tests: np.ndarray, errors: np.ndarray) -> LearningCurve:
    weights = np.sqrt(tests)  # the small end of the curve is the noisy one
    (floor, scale), _ = nnls(np.column_stack([weights, weights * tests**POWER]), weights * errors)
    return LearningCurve(tests, errors, floor, scale)
