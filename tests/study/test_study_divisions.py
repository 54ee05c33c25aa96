import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cbr_gis import InputError
from cbr_gis.study import learning, soils
from cbr_gis.study.dataset import fcm_division, grouped_folds, kfold_division


@given(st.lists(st.integers(0, 12), min_size=10).filter(lambda labels: len(set(labels)) > 2), st.integers(0, 99))
def test_grouped_folds_test_each_row_once_and_never_part_a_group(labels, seed):
    groups = pd.Series(labels, index=np.arange(len(labels)) * 3)
    folds = grouped_folds(groups, 5, seed)
    assert sorted(row for fold in folds for row in fold.test) == list(groups.index)
    assert not any(set(groups[fold.train]) & set(groups[fold.test]) for fold in folds)


def test_kfold_division_is_80_to_20():
    fold = kfold_division(pd.RangeIndex(100), seed=0)
    assert (len(fold.train), len(fold.test), len(fold.train.union(fold.test))) == (80, 20, 100)


def test_fcm_finds_three_clusters_and_tests_a_fifth_of_each():
    truth = np.repeat([0, 1, 2], [50, 30, 20])
    points = np.array([[0, 0], [10, 0], [5, 10]])[truth] + np.random.default_rng(0).normal(0, 0.7, (100, 2))
    fold, silhouettes = fcm_division(pd.DataFrame(points), seed=0)
    assert max(silhouettes, key=silhouettes.get) == 3
    assert np.bincount(truth[fold.test]).tolist() == [10, 6, 4]


def test_soils_that_are_all_alike_make_one_cluster():
    fold, silhouettes = fcm_division(pd.DataFrame({"pi": [12.0] * 20}), seed=0)
    assert (len(fold.test), silhouettes) == (4, {})


@pytest.mark.parametrize(
    ("columns", "expected"),
    [(["report", "chainage", "hole"], "report"), (["chainage", "hole"], "stretch"), (["hole"], "hole"), ([], "sample")],
)
def test_groups_are_the_broadest_that_the_samples_name(simulate, dataset, columns, expected):
    frame = simulate(60).assign(chainage=np.arange(60) // 2 * 200.0, hole=[f"TP{row // 2}" for row in range(60)])
    assert dataset(frame[["sample_id", "pi", "cbr", *columns]]).grouped_by == expected


def test_stretches_are_unbroken_and_on_one_route(simulate, dataset):
    frame = simulate(120).assign(route=np.repeat(["A", "B"], 60), chainage=np.tile(np.arange(60) * 100.0, 2))
    tests = dataset(frame, "stretch").tests
    assert (tests["group"] != tests["group"].shift()).sum() == tests["group"].nunique() == 20
    assert tests.groupby("group")["route"].nunique().max() == 1


def test_grouping_by_what_is_not_there_is_refused(simulate, dataset):
    with pytest.raises(InputError, match="--group-by stretch needs chainages or coordinates"):
        dataset(simulate(30), "stretch")


def test_a_large_file_is_drawn_from_and_says_so(simulate, dataset):
    data = dataset(simulate(50), most_tests=20)
    assert len(data.tests) == 20
    assert "20 of the 50" in data.notes[0]


def test_the_learning_curve_trains_on_nested_parts_of_the_training_rows():
    groups = pd.Series(np.arange(100) // 4)
    folds = grouped_folds(groups, 5, seed=0)
    quarter, half = (point[0] for point in learning.smaller_folds(folds, groups, (0.01, 0.25, 0.5), seed=0))
    assert set(quarter.train) < set(half.train) < set(folds[0].train)
    assert (len(quarter.train), groups[quarter.train].nunique()) == (20, 5)
    assert half.test.equals(folds[0].test)


def test_input_selection_drops_the_weak_and_the_repeated():
    fines, pi, noise, small = np.random.default_rng(0).normal(size=(4, 500))
    tests = pd.DataFrame({"fines": fines, "pi": pi, "ll": pi + 0.3 * small, "mdd": noise, "cbr": -fines - 2 * pi})
    assert soils.select_inputs(tests, ["fines", "ll", "pi", "mdd"]) == ("pi", "fines")


def test_one_report_with_most_of_the_tests_is_not_used_for_groups(simulate, dataset):
    frame = simulate(30).assign(report=["big"] * 26 + list("abcd"))
    assert dataset(frame).grouped_by == "sample"
    with pytest.raises(InputError, match="5 tests outside the largest"):
        dataset(frame, "report")
