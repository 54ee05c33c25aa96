import numpy as np
import pandas as pd
import pytest
from scipy.optimize import approx_fprime
from sklearn.base import clone
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.model_selection import GroupKFold

import cbr_gis
from cbr_gis import InputError, SoilModel
from cbr_gis.soil.folds import deal_folds
from cbr_gis.soil.imputation import Imputer
from cbr_gis.soil.inputs import input_matrix
from cbr_gis.soil.learners import gpr, ngboost, trees
from cbr_gis.soil.nchrp import cautious_nchrp_cbr
from cbr_gis.stats.distribution import LEVELS, quantile_loss
from tests.jobs import soils


def some_soils(number, seed, low=0.0, high=1.0, scatter=0.2):
    return soils(np.random.default_rng(seed + 100).uniform(low, high, number), seed, scatter)


def cover(model, table):
    band = model.predict_distribution(table)
    return np.mean((band.quantile(0.05) <= table["cbr"]) & (table["cbr"] <= band.quantile(0.95)))


@pytest.fixture(scope="module")
def blend():
    return SoilModel().fit(some_soils(200, 0))


def test_blend_recovers_the_truth_with_honest_intervals(blend):
    new = some_soils(2000, 1)
    assert set(blend.committee_.members) == {"gpr", "ngboost"}
    assert np.std(np.log(blend.predict(new) / new["cbr"])) < 0.25
    assert 0.86 < cover(blend, new) < 0.95


@pytest.mark.parametrize("tests", [3, 5, 10])
def test_few_tests_give_wide_intervals_that_hold(tests, blend):
    new = some_soils(500, 1)
    models = [SoilModel().fit(some_soils(tests, seed)) for seed in range(6)]
    assert np.mean([cover(model, new) for model in models]) > 0.87
    assert min(model.sd_ for model in models) > blend.sd_


def test_twenty_thousand_tests():
    assert 0.87 < cover(SoilModel().fit(some_soils(20_000, 0)), some_soils(2000, 1)) < 0.93


def test_fewer_inputs_give_a_wider_interval_that_still_holds(blend):
    new = some_soils(1000, 2)
    sds = [blend.values(new[columns]).sd.mean() for columns in (["fines", "ll", "pl", "gravel"], ["pl"], [])]
    assert sds[0] < sds[1] < sds[2]
    band = blend.predict_distribution(new[["pl"]])
    assert 0.85 < np.mean((band.quantile(0.05) <= new["cbr"]) & (new["cbr"] <= band.quantile(0.95))) < 0.97
    assert not blend.values(new[[]]).informed.any()


def test_non_plastic_is_not_missing(blend):
    rows = pd.DataFrame({"fines": [50.0, 50.0], "non_plastic": [True, False]})
    assert input_matrix(rows)["pi"].tolist()[0] == 0
    non_plastic, unknown = blend.predict(rows)
    assert non_plastic > 1.2 * unknown


def test_a_soil_unlike_the_training_set_is_marked_and_widened():
    model = SoilModel().fit(some_soils(100, 0, high=0.4))
    like, unlike = model.values(some_soils(100, 1, high=0.4)), model.values(some_soils(100, 1, low=0.9))
    assert like.novel.mean() < 0.1
    assert unlike.novel.all()
    assert unlike.sd.min() > 2 * np.median(like.sd)


def test_local_tests_correct_another_jobs_bias(blend):
    local, new = (
        some_soils(number, seed).assign(cbr=lambda table: table["cbr"] / 2) for number, seed in ((12, 3), (500, 4))
    )
    corrected = SoilModel("gpr", base=blend).fit(local)
    assert np.median(blend.predict(new) / new["cbr"]) == pytest.approx(2, rel=0.1)
    assert np.median(corrected.predict(new) / new["cbr"]) == pytest.approx(1, rel=0.2)
    assert cover(corrected, new) > 0.85


def test_a_test_the_model_learned_from_gets_its_out_of_fold_value():
    table = some_soils(30, 0)
    wild = table.assign(cbr=table["cbr"].mask(table.index == 0, 150))
    before, after = (SoilModel().fit(each).values(each, each["cbr"].to_numpy()).mean[0] for each in (table, wild))
    # Only the blend's weight, one number, has seen the changed result.
    assert abs(after - before) < 0.1


def test_identical_results_still_give_a_band():
    assert SoilModel().fit(some_soils(40, 0).assign(cbr=7.0)).values(some_soils(5, 1)).sd.min() >= 0.12


def test_it_is_a_repeatable_scikit_learn_estimator(blend):
    new = some_soils(20, 1)
    assert clone(blend).fit(some_soils(200, 0)).predict(new).tolist() == blend.predict(new).tolist()


def test_no_cbr_is_refused():
    with pytest.raises(InputError, match="at least one CBR test"):
        SoilModel().fit(some_soils(10, 0).drop(columns="cbr"))


def test_folds_keep_groups_whole_and_even():
    groups = np.repeat(np.arange(40), 3)
    folds = deal_folds(groups, 4, seed=0)
    assert (pd.Series(folds).groupby(groups).nunique() == 1).all()
    assert np.bincount(folds).tolist() == [30] * 4


def test_nchrp_holds_a_silt_down():
    table = pd.DataFrame({"gravel": [0, 60], "fines": [80, 5], "pi": [1, 0]})
    silt, gravel = cautious_nchrp_cbr(table)
    assert silt == 15  # the bare equation gives 47
    assert gravel == pytest.approx(28.09 * (2 * 18.75 ** (1 / 3)) ** 0.358)


def test_imputation_follows_the_known_regression():
    fines = np.random.default_rng(0).normal(50, 15, 4000)
    inputs = pd.DataFrame({"fines": fines, "pi": 0.4 * fines + np.random.default_rng(1).normal(0, 3, 4000)})
    imputer = Imputer.fit(inputs.assign(pi=inputs["pi"].where(inputs.index % 2 == 0)))
    row = pd.DataFrame({"fines": [80.0]})
    assert (imputer.fill(row) * imputer.scale + imputer.centre)[0, 1] == pytest.approx(32, abs=0.5)
    assert imputer.doubt(row, np.array([0, imputer.scale[1]])) == pytest.approx([9], rel=0.1)


def test_packed_trees_agree_with_scikit_learn():
    x = np.random.default_rng(0).normal(size=(300, 3))
    forest = ExtraTreesRegressor(7, max_depth=6, random_state=0).fit(x[:200], x[:200, 0] ** 2)
    assert trees.leaf_values(trees.pack(forest.estimators_), x).mean(axis=1) == pytest.approx(forest.predict(x))


def test_stored_ngboost_agrees_with_the_library():
    from ngboost import NGBRegressor
    from sklearn.tree import ExtraTreeRegressor

    x = np.random.default_rng(0).normal(size=(120, 3))
    y = x[:, 0] + x[:, 1] * x[:, 2]
    tree = ExtraTreeRegressor(max_depth=5, min_samples_leaf=5, max_features=None)
    library = NGBRegressor(
        Base=tree, n_estimators=30, learning_rate=0.1, minibatch_frac=0.7, verbose=False, random_state=1
    )
    expected = library.fit(x, y).pred_dist(x)
    mean, sd = ngboost.predict(ngboost.fit(x, y, {}, 1), x)
    assert mean == pytest.approx(expected.loc)
    assert sd == pytest.approx(expected.scale)


def test_gaussian_process_gradient():
    random = np.random.default_rng(0)
    x, y, logs = random.normal(size=(25, 3)), random.normal(size=25), random.normal(0, 0.3, 7)
    numerical = approx_fprime(logs, lambda each: gpr._block_cost(each, x, y)[0], 1e-7)
    assert gpr._block_cost(logs, x, y)[1] == pytest.approx(numerical, abs=1e-4)


def test_kenyan_results_folded_by_report(real_data):
    table = cbr_gis.check_samples(real_data / "kenya" / "certificates.csv").table
    table = table[table["status"] == "used"].reset_index(drop=True)
    quantiles = np.empty((len(table), len(LEVELS)))
    for train, test in GroupKFold(5).split(table, groups=table["report"]):
        quantiles[test] = (
            SoilModel().fit(table.iloc[train]).predict_distribution(table.iloc[test]).table(5)[list(LEVELS)]
        )
    assert 0.86 <= np.mean((quantiles[:, 0] <= table["cbr"]) & (table["cbr"] <= quantiles[:, -1])) <= 0.94
    average = np.tile(table["cbr"].quantile(list(LEVELS.values())), (len(table), 1))
    assert quantile_loss(quantiles, table["cbr"]).mean() < 0.6 * quantile_loss(average, table["cbr"]).mean()
