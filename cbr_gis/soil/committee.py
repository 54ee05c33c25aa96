"""One or more learners, weighted and scaled by how they did on folds that they had not seen."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import lsq_linear
from scipy.special import ndtri, stdtrit

from cbr_gis.soil.learners import State, learner

_BLEND = {"gpr": 0.7, "ngboost": 0.3}  # the weights before any evidence
_WEIGHT_SPREAD = 0.15
TESTS_FOR_TREES = 60
"""With fewer tests than this, trees are mostly noise and the blend is its Gaussian process alone."""
_BAGGED = "ngboost"  # its fold models together beat one more fit on all rows

LEAST_SD = 0.12
"""About the repeatability of the CBR test, in ln CBR. No prediction is surer."""
_PRIOR_SD, _PRIOR_TESTS = 0.55, 1.5
_ROWS = 5000  # predicted together, to bound memory


@dataclass(frozen=True)
class Committee:
    """Fitted learners. `members[name]` are averaged; `weights` and `spreads` have an entry for each name."""

    level: float
    members: dict[str, list[State]]
    weights: np.ndarray
    spreads: np.ndarray
    sd: float
    """The usual error of a prediction."""

    def predict(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Mean and standard deviation of ln CBR."""
        return self.combine(self.level, _ask(self.members, x))

    def combine(self, level: float | np.ndarray, answers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Join the learners' answers: (learner, mean or sd, row)."""
        if not self.members:
            return level + np.zeros(answers.shape[2]), np.full(answers.shape[2], self.sd)
        # A learner's own spread is noisy, so it moves the usual error only half way.
        relative = np.mean((answers[:, 1] / self.spreads[:, None]) ** 2, axis=0)
        return level + self.weights @ answers[:, 0], (self.sd * np.sqrt((1 + relative) / 2)).clip(LEAST_SD)


@dataclass(frozen=True)
class FoldFits:
    """Learners fitted without each fold in turn, and what they said of the fold left out."""

    y: np.ndarray
    folds: np.ndarray
    levels: np.ndarray
    members: list[dict[str, list[State]]]
    answers: np.ndarray

    def committee(self, level: float, members: dict[str, list[State]], rows: np.ndarray) -> Committee:
        """Weigh and scale `members` by the out-of-fold errors of `rows`."""
        target, answers = (self.y - self.levels[self.folds])[rows], self.answers[:, :, rows]
        weights = np.array([_BLEND[name] for name in members] if len(members) > 1 else [1.0] * len(members))
        if members and len(target):
            pull = max(np.std(target - weights @ answers[:, 0]), LEAST_SD) / _WEIGHT_SPREAD
            design = np.vstack([answers[:, 0].T, pull * np.eye(len(weights))])
            weights = lsq_linear(design, np.r_[target, pull * weights], bounds=(0, 1.1), method="bvls").x
        errors = target - weights @ answers[:, 0]
        tests = len(errors) + _PRIOR_TESTS
        sd = np.sqrt((errors @ errors + _PRIOR_TESTS * _PRIOR_SD**2) / tests)
        # The spread is itself an estimate, so widen it as Student would.
        sd *= stdtrit(tests, 0.95) / ndtri(0.95)
        spreads = np.sqrt(np.mean(self.answers[:, 1] ** 2, axis=1))
        return Committee(level, members, weights, spreads, float(max(sd, LEAST_SD)))


def fit_committee(
    method: str, x: np.ndarray, y: np.ndarray, folds: np.ndarray, params: dict[str, Any], seed: int, shrink: float
) -> tuple[Committee, FoldFits]:
    """Fit on each fold's complement and on all rows. The level is the mean of `y` and of `shrink` more zeros."""
    names = [method] if method != "blend" else list(_BLEND)[: 1 + (len(y) >= TESTS_FOR_TREES)]
    if not x.shape[1] or len(y) - np.bincount(folds).max() < 2:
        names = []

    def fit(rows: np.ndarray, names: list[str], seed: int) -> tuple[float, dict[str, list[State]]]:
        level = float(y[rows].sum() / (rows.sum() + shrink)) if rows.any() else float(y.mean() * (not shrink))
        return level, {name: [learner(name).fit(x[rows], y[rows] - level, params, seed)] for name in names}

    fitted = [fit(folds != fold, names, seed + fold) for fold in range(folds.max() + 1)]
    answers = np.empty((len(names), 2, len(y)))
    for fold, (_, members) in enumerate(fitted):
        answers[:, :, folds == fold] = _ask(members, x[folds == fold])
    fits = FoldFits(y, folds, np.array([level for level, _ in fitted]), [members for _, members in fitted], answers)

    everything = np.ones(len(y), bool)
    level, refitted = fit(everything, [name for name in names if name != _BAGGED], seed)
    members = {name: refitted.get(name) or [fold[name][0] for fold in fits.members] for name in names}
    # With one fold nothing was held out, and its errors say nothing.
    return fits.committee(level, members, everything & bool(folds.any() or shrink)), fits


def _ask(members: dict[str, list[State]], x: np.ndarray) -> np.ndarray:
    answers = np.empty((len(members), 2, len(x)))
    for answer, (name, states) in zip(answers, members.items(), strict=True):
        for start in range(0, len(x), _ROWS):
            rows = slice(start, start + _ROWS)
            answer[:, rows] = np.mean([learner(name).predict(state, x[rows]) for state in states], axis=0)
    return answers
