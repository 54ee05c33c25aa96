import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.utils.estimator_checks import estimator_checks_generator

import cbr_gis
from cbr_gis import InputError, SoilModel
from cbr_gis.soil.inputs import input_matrix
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
    assert np.median(unlike.unusual) > np.median(like.sd) ** 2
    assert unlike.sd.min() > 2 * np.median(like.sd)


def test_local_tests_correct_another_jobs_bias(blend):
    local, new = (
        some_soils(number, seed).assign(cbr=lambda table: table["cbr"] / 2) for number, seed in ((12, 3), (500, 4))
    )
    corrected = SoilModel("gpr", base=blend).fit(local)
    assert np.median(blend.predict(new) / new["cbr"]) == pytest.approx(2, rel=0.1)
    assert np.median(corrected.predict(new) / new["cbr"]) == pytest.approx(1, rel=0.2)
    assert cover(corrected, new) > 0.85


def test_identical_results_still_give_a_band():
    assert SoilModel().fit(some_soils(40, 0).assign(cbr=7.0)).values(some_soils(5, 1)).sd.min() >= 0.12


def test_it_is_a_repeatable_scikit_learn_estimator(blend):
    new = some_soils(20, 1)
    assert clone(blend).fit(some_soils(200, 0)).predict(new).tolist() == blend.predict(new).tolist()


def test_no_cbr_is_refused():
    with pytest.raises(InputError, match="at least one CBR test"):
        SoilModel().fit(some_soils(10, 0).drop(columns="cbr"))


def test_nchrp_holds_a_silt_down():
    table = pd.DataFrame({"gravel": [0, 60], "fines": [80, 5], "pi": [1, 0]})
    silt, gravel = cautious_nchrp_cbr(table)
    assert silt == 15  # the bare equation gives 47
    assert gravel == pytest.approx(28.09 * (2 * 18.75 ** (1 / 3)) ** 0.358)


@pytest.mark.parametrize("method", ["blend", "knn"])
def test_out_of_fold_predictions_have_not_seen_their_own_hole(method):
    table = some_soils(40, 0).assign(hole=[f"TP{number // 2}" for number in range(40)])
    table.loc[1, "hole"] = "tp-00"
    table.loc[1, table.columns[:6]] = table.loc[0, table.columns[:6]]
    table.loc[:1, "cbr"] *= 2.5
    model = SoilModel(method).fit(table)
    without = SoilModel(method).fit(table.assign(cbr=table["cbr"].mask(table.index < 2)))
    unseen = without.predict(table[:1])[0]
    assert model.predict_out_of_fold().quantile(0.5)[0] == pytest.approx(unseen, rel=0.1)


@pytest.mark.filterwarnings("ignore:Can't test estimator")
def test_scikit_learn_checks_that_need_no_unnamed_array():
    from sklearn.utils import estimator_checks as checks

    for estimator, check in estimator_checks_generator(SoilModel()):
        check(estimator)
    for name in (
        *("estimator_repr", "no_attributes_set_in_init", "parameters_default_constructible", "get_params_invariance"),
        *("set_params", "do_not_raise_errors_in_init_or_set_params", "mixin_order", "valid_tag_types"),
        "estimators_unfitted",
    ):
        getattr(checks, f"check_{name}")("SoilModel", SoilModel())


def test_it_works_in_scikit_learns_cross_validation(blend):
    table, error = some_soils(30, 0), "neg_root_mean_squared_log_error"  # the soils' own scatter is 0.2
    assert (
        cross_val_score(SoilModel(base=blend), table.drop(columns="cbr"), table["cbr"], cv=2, scoring=error).min()
        > -0.25
    )
    with pytest.raises(NotFittedError):
        clone(blend).predict(table)


def test_samples_from_one_hole_are_held_out_one_at_a_time():
    assert SoilModel().fit(some_soils(20, 0).assign(hole="BH1")).sd_ < 0.4


def test_kinds_of_cbr_are_never_pooled():
    soils = some_soils(60, 0)
    sheet = soils.drop(columns="cbr").assign(
        cbr_soaked=soils["cbr"].where(soils.index < 30), cbr_unsoaked=3 * soils["cbr"].where(soils.index >= 30)
    )
    table, expected = cbr_gis.check_samples(sheet).table, cbr_gis.train_model(sheet).predict(soils)
    for model in (SoilModel().fit(table), SoilModel().fit(table, table["cbr"]), SoilModel().fit(sheet)):
        assert (model.kind_, model.tests_) == ("soaked", 30)
        assert model.predict(soils) == pytest.approx(expected, rel=0.01)
    assert SoilModel().fit(table, table["cbr_unsoaked"]).kind_ == "unsoaked"


def test_columns_are_read_in_any_case_and_unknown_ones_are_refused(blend):
    table = some_soils(20, 0)
    upper = table.rename(columns=str.upper)
    assert SoilModel().fit(upper).predict(upper).tolist() == SoilModel().fit(table).predict(table).tolist()
    with pytest.raises(InputError, match="No column is one"):
        blend.predict(table.add_prefix("lab "))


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


def test_tests_on_peat_alone_leave_mineral_soil_to_the_prior():
    table = pd.DataFrame({"soil": ["peat", "clay", "clay"], "pi": [None, 10, 30], "cbr": [0.6, None, None]})
    peat, lean, fat = SoilModel().fit(table).predict(table)
    assert peat < 1.5 < fat < lean
