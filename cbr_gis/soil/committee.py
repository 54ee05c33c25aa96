"""One or more learners, weighted and scaled by how they did on folds that they had not seen."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import lsq_linear

from cbr_gis.soil.learners import State, learner
from cbr_gis.soil.spread import LEAST_SD, Spread

_BLEND = {"gpr": 0.6, "ngboost": 0.4}  # the weights before any evidence
_WEIGHT_SPREAD = 0.15
TESTS_FOR_TREES = 60
"""With fewer tests than this, trees are mostly noise and the blend is its Gaussian process alone."""
_BAGGED = "ngboost"  # its fold models together beat one more fit on all rows

_ROWS = 5000  # predicted together, to bound memory


@dataclass(frozen=True)
class Tests:
    """What is learned from: standardised inputs, the target in ln CBR, and each row's fold and hole."""

    x: np.ndarray
    y: np.ndarray
    folds: np.ndarray
    holes: np.ndarray


@dataclass(frozen=True)
class Committee:
    """Fitted learners. `members[name]` are averaged, and `weights` has an entry for each name."""

    level: float
    members: dict[str, list[State]]
    weights: np.ndarray
    spread: Spread

    def predict(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Mean and standard deviation of ln CBR."""
        return self.combine(self.level, _ask(self.members, x))

    def combine(self, level: float | np.ndarray, answers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Join the learners' answers: (learner, mean or sd, row)."""
        shift = self.weights @ answers[:, 0]
        return level + shift, self.spread.at(shift, answers[:, 1])


@dataclass(frozen=True)
class FoldFits:
    """Learners fitted without each fold in turn, and what they said of the fold left out."""

    tests: Tests
    prior_sd: float | None
    levels: np.ndarray
    members: list[dict[str, list[State]]]
    answers: np.ndarray

    def committee(self, level: float, members: dict[str, list[State]], rows: np.ndarray) -> Committee:
        """Weigh and scale `members` by the out-of-fold errors of `rows`."""
        target, answers = (self.tests.y - self.levels[self.tests.folds])[rows], self.answers[:, :, rows]
        weights = np.array([_BLEND[name] for name in members] if len(members) > 1 else [1.0] * len(members))
        if members and len(target):
            pull = max(np.std(target - weights @ answers[:, 0]), LEAST_SD) / _WEIGHT_SPREAD
            design = np.vstack([answers[:, 0].T, pull * np.eye(len(weights))])
            weights = lsq_linear(design, np.r_[target, pull * weights], bounds=(0, 1.1), method="bvls").x
        shift = weights @ answers[:, 0]
        holes = len(np.unique(self.tests.holes[rows]))
        return Committee(
            level, members, weights, Spread.fit(target - shift, shift, answers[:, 1], holes, self.prior_sd)
        )


def fit_committee(
    method: str, tests: Tests, params: dict[str, Any], seed: int, prior_sd: float | None
) -> tuple[Committee, FoldFits]:
    """Fit on each fold's complement and on all rows.

    With `prior_sd`, the target is the error of a ready model that usually misses by that much, and that model's own
    level counts as one more test.
    """
    x, y, folds, shrink = tests.x, tests.y, tests.folds, prior_sd is not None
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
    fits = FoldFits(
        tests, prior_sd, np.array([level for level, _ in fitted]), [members for _, members in fitted], answers
    )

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
