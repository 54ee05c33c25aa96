import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from cbr_gis.study import boosting, papers, tuning
from cbr_gis.study.boosting import Boosting
from cbr_gis.study.plan import FULL
from cbr_gis.study.workers import Stage


def bowl(candidate, done):
    return abs(candidate.rounds - 140) / 200 + abs(candidate.learning_rate - 0.3) + abs(candidate.minibatch_frac - 0.8)


def test_the_untuned_preset_is_that_of_tables_2_and_3():
    model = Boosting().base_learner(0)
    assert type(model).__name__ == "ExtraTreesRegressor"
    names = ["n_estimators", "max_depth", "min_samples_split", "min_samples_leaf", "max_features"]
    assert [getattr(model, name) for name in names] == [51, 10, 10, 4, None]
    assert (Boosting().rounds, Boosting().minibatch_frac, Boosting().learning_rate) == (50, 0.5, 0.05)


def test_the_colony_finds_a_known_optimum_and_repeats_for_a_seed():
    first, again = (tuning.search(tuning.STEPS[2], Boosting(), bowl, trials=200, bees=12, seed=3) for _ in range(2))
    assert first == again
    assert (len(first.errors), first.out_of_time) == (200, False)
    assert bowl(first.best, 0) < 0.05


def test_every_trial_is_within_the_papers_ranges():
    tried = []

    def record(candidate, done):
        tried.append(candidate)
        return 1 + np.sin(len(tried)) ** 2

    tuning.search(tuning.STEPS[0], Boosting(), record, trials=150, bees=12, seed=0)
    assert {each.base for each in tried} == {"random forest", "extra trees", "decision tree"}
    assert all(getattr(each, name) in span for each in tried for name, span in tuning.BASE_RANGES.items())


def test_a_search_that_finds_nothing_better_keeps_its_start():
    start = Boosting(rounds=140, learning_rate=0.3, minibatch_frac=0.8)
    assert tuning.search(tuning.STEPS[2], start, bowl, trials=20, bees=4, seed=0).best == start


def test_with_no_time_the_papers_values_stand(simulate, dataset):
    plan = replace(FULL, tuning_seconds=1e-9)
    result = tuning.tune(dataset(simulate(30)).tests, papers.DIAZ_INPUTS, plan, 0, Stage(0, 1))
    assert (result.out_of_time, result.used) == (True, Boosting())


def test_a_fit_stops_at_its_deadline():
    with pytest.raises(TimeoutError):
        boosting.fit(Boosting(), np.eye(10), np.arange(10.0), seed=0, deadline=0)


def test_thinning_bounds_the_trees():
    assert Boosting(trees=200, rounds=100).thinned(2000).trees == 10
    assert Boosting().thinned(10_000) == Boosting()


def test_screening_removes_a_planted_outlier(simulate, dataset):
    frame = simulate(100)
    frame.loc[17, ["ll", "pl", "pi", "mdd", "omc", "cbr"]] = [110, 40, 70, 1.15, 40, 90]
    tests = dataset(frame).tests
    removed = tests.index.difference(papers.screen(tests, papers.DIAZ_INPUTS, trees=100, seed=0).index)
    assert len(removed) == 3
    assert 17 in removed


def test_tuning_leaves_the_logging_of_the_program_alone():
    script = (
        "import logging; from cbr_gis.study.tuning import import_niapy; import_niapy(); print(logging.root.handlers)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
