"""Artificial bee colony tuning of NGBoost in the three stages of Díaz and Spagnoli, on training rows only.

The first two stages try the base learner by itself, by RMSE. The third tries the whole of NGBoost, by CRPS, so that a
spread that is too sure loses. Each stage ends after a number of trials that is in proportion to the time allowed,
which makes the search repeatable. The clock stops it only on a slow or busy machine, or with many rows.
"""

import logging
import math
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import KFold

from cbr_gis.errors import import_extra
from cbr_gis.study import boosting, papers, soils
from cbr_gis.study.boosting import Boosting
from cbr_gis.study.plan import StudyPlan
from cbr_gis.study.workers import Stage, run_jobs

MOST_ROWS = 1000
_LEAST_COSTED_ROWS = 250  # a tree on fewer rows is no quicker to grow
FAILED = 1e9  # the error of a trial that diverged; the search needs a finite one

# Their Tables 2 and 3. Whole numbers and words are choices; a pair of floats is a range.
BASE_RANGES: dict[str, Any] = {
    "trees": range(1, 201),
    "max_depth": range(1, 21),
    "min_samples_split": range(2, 16),
    "min_samples_leaf": range(1, 16),
    "max_features": ["sqrt", "log2", None],
}
BOOSTING_RANGES: dict[str, Any] = {"rounds": range(1, 201), "minibatch_frac": (0.0, 1.0), "learning_rate": (0.005, 0.5)}


@dataclass(frozen=True)
class Step:
    """One stage of the search. It runs between two shares of the time allowed."""

    name: str
    measure: str
    ranges: dict[str, Any]
    trials_a_second: float
    begins: float
    ends: float


STEPS = (
    Step("Base learner", "RMSE", {"base": list(boosting.BASES)} | BASE_RANGES, 0.6, 0.0, 0.2),
    Step("Its parameters", "RMSE", BASE_RANGES, 0.6, 0.2, 0.4),
    Step("NGBoost's parameters", "CRPS", BOOSTING_RANGES, 0.25, 0.4, 1.0),
)


@dataclass(frozen=True)
class Search:
    """The error of each trial in turn (the first is of the values that the stage began with), and the best values."""

    step: Step
    errors: list[float]
    best: Boosting
    out_of_time: bool


@dataclass(frozen=True)
class Tuning:
    """`used` is the last stage's best, with its forests thinned if the final fit would otherwise take too long."""

    searches: list[Search]
    used: Boosting

    @property
    def out_of_time(self) -> bool:
        return any(search.out_of_time for search in self.searches)


def tune(training: pd.DataFrame, inputs: tuple[str, ...], plan: StudyPlan, seed: int, stage: Stage) -> Tuning:
    """Search from the paper's values. A stage keeps what it began with unless it finds better."""
    tests = papers.screen(training.dropna(subset="cbr"), inputs, plan.forest_trees, seed)
    drawn = tests.sample(min(len(tests), MOST_ROWS), random_state=seed)
    x, y = papers.scaler().fit_transform(soils.inputs_of(drawn, inputs)), drawn["cbr"].to_numpy()
    folds = [(x[train], y[train], x[test], y[test]) for train, test in KFold(plan.tuning_folds).split(x)]

    def cross_validate(step: Step, candidate: Boosting, done: float) -> float:
        deadline = started + step.ends * plan.tuning_seconds
        if time.time() > deadline:
            raise TimeoutError
        stage.report(step.begins + (step.ends - step.begins) * done, f"Bee colony. {step.name}: {done:.0%} of trials")
        if step.measure == "RMSE":
            error_in = partial(_base_rmse, replace(candidate, trees=min(candidate.trees, plan.search_forest)), seed)
        else:
            error_in = partial(_boosting_crps, candidate.thinned(plan.search_trees), seed, deadline)
        error = float(np.mean(run_jobs([partial(error_in, fold) for fold in folds])))
        if np.isnan(error):
            raise TimeoutError
        return error

    started, best, searches = time.time(), Boosting(), []
    for step in STEPS:
        trials = math.ceil(step.trials_a_second * plan.pace * plan.tuning_seconds)
        searches.append(search(step, best, partial(cross_validate, step), trials, plan.bees, seed))
        best = searches[-1].best
    most_trees = plan.final_tree_rows // max(len(tests), _LEAST_COSTED_ROWS)
    return Tuning(searches, best.thinned(max(most_trees, plan.boosted_trees)))


def search(
    step: Step, start: Boosting, error_of: Callable[[Boosting, float], float], trials: int, bees: int, seed: int
) -> Search:
    """One stage. `error_of` takes a candidate and the share of trials done, and may raise TimeoutError."""
    niapy = import_niapy()
    errors: dict[Boosting, float] = {}

    def trial(candidate: Boosting) -> float:
        if candidate not in errors:
            if len(errors) == trials:  # the time allowed is counted in trials
                raise TimeoutError
            errors[candidate] = error_of(candidate, len(errors) / trials)
        return errors[candidate]

    class Objective(niapy.problems.Problem):  # type: ignore[name-defined]
        def _evaluate(self, position: np.ndarray) -> float:
            return trial(_candidate(start, step.ranges, position))

    colony = niapy.algorithms.basic.ArtificialBeeColonyAlgorithm(bees, limit=2 * len(step.ranges), seed=seed)
    with suppress(TimeoutError):
        trial(start)
        colony.run(niapy.task.Task(Objective(len(step.ranges), lower=0, upper=1), max_iters=10 * trials))
        if colony.exception:  # off the main thread, niapy keeps it instead of raising it
            raise colony.exception
    best = min(errors, key=errors.__getitem__, default=start)
    return Search(step, list(errors.values()), best, out_of_time=len(errors) < trials)


def import_niapy() -> ModuleType:
    """On import it gives the root logger a handler, unless there is one. Every message would then show twice."""
    placeholder = logging.NullHandler()
    logging.root.addHandler(placeholder)
    try:
        return import_extra("niapy", "study")
    finally:
        logging.root.removeHandler(placeholder)


def _candidate(start: Boosting, ranges: dict[str, Any], position: np.ndarray) -> Boosting:
    """The values at a position in the unit cube."""
    values: dict[str, Any] = {}
    for (name, span), share in zip(ranges.items(), position, strict=True):
        if isinstance(span, tuple):
            values[name] = round(float(np.interp(share, (0, 1), span)), 3)
        else:
            values[name] = span[min(int(share * len(span)), len(span) - 1)]
    return replace(start, **values)


def _base_rmse(candidate: Boosting, seed: int, fold: tuple[np.ndarray, ...]) -> float:
    x, y, x_held, y_held = fold
    return root_mean_squared_error(y_held, candidate.base_learner(seed).fit(x, y).predict(x_held))


def _boosting_crps(candidate: Boosting, seed: int, deadline: float, fold: tuple[np.ndarray, ...]) -> float:
    """NaN if time ran out: an exception would take the worker down with it."""
    x, y, x_held, y_held = fold
    try:
        forecast = boosting.fit(candidate, x, y, seed, deadline)(x_held)
    except TimeoutError:
        return np.nan
    except (ValueError, np.linalg.LinAlgError):  # large steps on small batches can diverge
        return FAILED
    return float(np.fmin(forecast.columns(y_held, threshold=0)["crps"].mean(), FAILED))
