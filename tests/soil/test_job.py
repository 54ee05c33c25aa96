"""The soil model of a job, on simulated soils with known truth."""

import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import cbr_gis
from cbr_gis import Settings
from cbr_gis.messages import WarningNote
from cbr_gis.soil.holes import borrow_index_tests
from cbr_gis.soil.job import fit_soil, ready_model
from tests.jobs import soils, straight_road

CLAY = np.random.default_rng(7).uniform(0, 1, 200)


def read(sheet):
    sheet = pd.DataFrame(sheet).reset_index(drop=True)
    return cbr_gis.check_samples(sheet if "hole" in sheet else sheet.assign(hole=sheet.index + 1)).table


def fit(sheet, **options):
    settings = Settings(**options)
    return fit_soil(read(sheet), settings, ready_model(settings))


def medians(found):
    return np.exp(found.values.mean)


@pytest.fixture(scope="module")
def job():
    return read(soils(CLAY)), fit(soils(CLAY))


@pytest.fixture(scope="module")
def model_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "soil.cbrmodel"
    cbr_gis.train_model(soils(CLAY[:80]).assign(compaction="modified"), path)
    return path


def test_neither_the_seed_nor_the_order_of_rows_matters(job):
    table, found = job
    order = np.random.default_rng(0).permutation(len(table))
    shuffled = fit_soil(table.iloc[order], Settings(seed=5)).values
    assert shuffled.mean == pytest.approx(found.values.mean[order], abs=1e-5)
    assert shuffled.sd == pytest.approx(found.values.sd[order], abs=1e-5)


def test_it_loads_no_learning_library_and_another_processor_gives_the_same(job, tmp_path):
    soils(CLAY).assign(hole=np.arange(200) + 1).to_csv(tmp_path / "soils.csv", index=False)
    code = (
        "import sys, cbr_gis; from cbr_gis.soil.job import fit_soil;"
        "print(*fit_soil(cbr_gis.check_samples(sys.argv[1]).table, cbr_gis.Settings()).values.mean);"
        "sys.exit('sklearn' in sys.modules or 'ngboost' in sys.modules)"
    )
    environment = os.environ | {"OPENBLAS_CORETYPE": "Nehalem"}
    run = subprocess.run([sys.executable, "-c", code, tmp_path / "soils.csv"], capture_output=True, env=environment)
    assert run.returncode == 0
    assert np.array(run.stdout.split(), float) == pytest.approx(job[1].values.mean, abs=1e-5)


@pytest.mark.parametrize("factor", [0.05, 20])
def test_one_wild_result_barely_moves_the_others(job, factor):
    table, found = job
    changed = fit_soil(table.assign(cbr_as_tested=table["cbr_as_tested"] * np.r_[factor, np.ones(199)]), Settings())
    assert np.abs(changed.values.mean - found.values.mean).max() < 0.03
    assert changed.sd == pytest.approx(found.sd, rel=0.05)


def test_hiding_results_is_like_never_having_had_them():
    sheet, hidden = soils(CLAY[:40]), CLAY[:40] > 0.5
    sheet.loc[hidden, "cbr"] *= 0.5
    found, blind = fit(sheet), fit(sheet.assign(cbr=sheet["cbr"].mask(hidden)))
    gap = (blind.values.mean - found.values.mean)[hidden].mean()
    assert gap > 0.5
    assert (found.without(hidden).mean - found.values.mean)[hidden].mean() == pytest.approx(gap, rel=0.25)


def test_hiding_among_some_rows_reads_no_others(job):
    found, among = job[1], np.arange(0, 200, 4)
    hidden = np.arange(200) < 40
    others = ~np.isin(np.arange(200), among)
    assert found.without(hidden, among).mean == pytest.approx(found.without(hidden | others).mean[among], abs=1e-6)


def test_a_long_tail_of_weak_results_is_learned():
    sheet = soils(CLAY, scatter=0.15)
    sheet["cbr"] *= np.where(sheet.index % 7 == 0, 0.45, 1)
    found = fit(sheet)
    low, median, high = (found.distribution(found.values).quantile(level) for level in (0.05, 0.5, 0.95))
    assert np.median(np.log(median / low) / np.log(high / median)) > 1.2  # with no skew it is 1


def test_bounds_are_censored():
    sheet = soils(CLAY[:100], scatter=0.2)
    found = fit(sheet.assign(cbr=sheet["cbr"].astype(str).mask(sheet["cbr"] < 8, "<8")))
    fat = CLAY[:100] > 0.85  # their true CBR is 2 to 3
    assert found.cbr[fat].tolist() == [8] * fat.sum()
    assert medians(found)[fat].mean() < 4.5


def test_too_soft_to_test_is_learned_from():
    table = read(soils(CLAY[:60]))
    table.loc[CLAY[:60] > 0.75, ["cbr_as_tested", "cbr_as_tested_bound", "too_soft"]] = np.nan, "<", True
    found = fit_soil(table, Settings())
    assert medians(found)[CLAY[:60] > 0.9].max() < 1.3


def test_three_tests_on_good_ground_do_not_pass_a_fat_clay():
    sheet = soils(np.array([0.2, 0.25, 0.3, 1.0]))
    sheet.loc[3, "cbr"] = np.nan
    assert medians(fit(sheet))[3] < 0.5 * sheet["cbr"].min()


def test_wet_soil_is_weaker_before_any_test_shows_it():
    sheet = {"moisture": [14, 15, 14, 15, 28], "pl": 18, "ll": 35, "cbr": [8, 9, 10, 9, None]}
    assert medians(fit(sheet))[4] < 4.5


def test_a_description_alone_gives_a_value_with_a_wider_spread():
    sheet = soils(CLAY[:60]).assign(description=np.where(CLAY[:60] > 0.5, "Firm CLAY", "Dense GRAVEL"))
    table = read(sheet)
    strata = table.iloc[[CLAY[:60].argmax(), CLAY[:60].argmin()]].assign(hole_id=["A", "B"])
    strata[[*sheet.columns[:7], "cbr_as_tested"]] = np.nan
    values = fit_soil(pd.concat([table, strata], ignore_index=True), Settings()).values
    clay, gravel = np.exp(values.mean[-2:])
    assert values.informed.all()
    assert (clay, gravel) == pytest.approx((2 * 15**0.25, 2 * 15**0.75), rel=0.25)
    # Within each half, ln CBR is uniform over ln(15) ÷ 2, so its sd is 0.39.
    assert np.sqrt(values.missing[-2:]) == pytest.approx(0.39, rel=0.35)


def test_a_relation_that_is_not_straight_is_followed():
    moisture = np.linspace(8, 24, 60)
    truth = 3 + 17 * np.exp(-(((moisture - 14) / 3) ** 2))  # strongest near the optimum
    assert medians(fit({"moisture": moisture, "cbr": truth.round(1)}))[3:-3] == pytest.approx(truth[3:-3], rel=0.15)


def test_the_spread_follows_the_material():
    scatter = np.where(CLAY > 0.5, 0.6, 0.15)
    sd = fit(soils(CLAY, scatter=scatter)).values.sd
    assert np.median(sd[CLAY > 0.7]) > 2 * np.median(sd[CLAY < 0.3])


def test_an_input_that_few_rows_have_does_not_widen_the_rest(job):
    found = fit(soils(CLAY).assign(moisture=[12, 30, 20, *[np.nan] * 197]))
    assert found.sd < 1.15 * job[1].sd


def test_peat_neither_sets_nor_takes_the_level_of_mineral_soils():
    sheet, peat = soils(CLAY[:30]), pd.DataFrame({"description": "Fibrous PEAT", "cbr": [0.1, 0.12, 0.09] * 10})
    alone, both = fit(sheet), fit(pd.concat([sheet, peat]))
    assert both.values.mean[:30] == pytest.approx(alone.values.mean, abs=1e-5)
    assert both.sd == pytest.approx(alone.sd, abs=1e-5)
    assert medians(both)[30:] == pytest.approx(0.1, rel=0.15)
    assert medians(fit_soil(read(pd.concat([sheet, peat]))[30:], Settings())) == pytest.approx(0.1, rel=0.15)


def test_index_tests_are_borrowed_within_a_stratum_or_else_from_like_soil_nearby():
    table = read({"hole": "TP1", "depth": [0.2, 1.4, 1.6, 3.0, 3.4, 4.5], "cbr": 5}).assign(
        moisture=[21, None, None, 33, None, None],
        stratum=[0, 0, 1, -1, -1, -1],
        soil=["clay", "clay", "gravel", "", "", ""],
        pi=[None, 12, None, None, None, None],
    )
    filled = borrow_index_tests(table)
    assert filled["moisture"].fillna(0).tolist() == [21, 21, 0, 33, 33, 0]
    assert filled["pi"].fillna(0).tolist() == [12, 12, 0, 0, 0, 0]


@pytest.mark.parametrize(("pairs", "kind"), [(2, "unsoaked"), (3, "soaked")])
def test_three_soaked_tests_with_pairs_are_enough(pairs, kind):
    assert fit({"cbr_unsoaked": [12.0] * 20, "cbr_soaked": [5.0] * pairs + [None] * (20 - pairs)}).kind == kind


def efforts(gain, modified=20):
    sheet = soils(CLAY[:60], scatter=0.1).assign(compaction=["modified"] * modified + ["standard"] * (60 - modified))
    return sheet.assign(cbr=sheet["cbr"] * np.where(sheet["compaction"] == "modified", gain, 1))


def test_the_other_effort_is_converted_and_the_doubt_goes_against_the_ground():
    truth = soils(CLAY[:60], scatter=0.1)["cbr"].to_numpy()
    standard, modified = fit(efforts(2)), fit(efforts(2), compaction="modified")
    assert (standard.effort, modified.effort) == ("standard", "modified")
    assert "20 tests at modified" in standard.notes[0]
    assert standard.cbr[20:] == pytest.approx(truth[20:])
    assert 0.85 < np.median(standard.cbr[:20] / truth[:20]) < 1
    assert np.median(medians(standard)[:20] / truth[:20]) == pytest.approx(1, abs=0.15)
    assert 1.7 < np.median(modified.cbr[20:] / truth[20:]) < 2


def test_the_conversion_follows_the_jobs_own_tests():
    small, large = (efforts(gain)["cbr"][0] / fit(efforts(gain)).cbr[0] for gain in (1.3, 3))
    assert 1.3 < small < 1.8
    assert 2.6 < large < 3.3


def test_modified_is_mapped_when_few_tests_are_standard():
    assert fit(efforts(2, modified=55)).effort == "modified"
    assert fit(efforts(2).drop(columns="compaction")).effort == ""


def test_a_model_of_modified_tests_is_lowered_for_standard_samples(model_file):
    sheet = soils(CLAY[:5]).drop(columns="cbr")
    modified, standard = (
        cbr_gis.predict_cbr(sheet.assign(compaction=effort), model_file)["cbr_p50"]
        for effort in ("modified", "standard")
    )
    assert (standard < 0.55 * modified).all()


def test_another_jobs_model_is_uncalibrated_and_wider_unless_the_ground_is_the_same(model_file):
    sheet = soils(CLAY[:30]).drop(columns="cbr")
    same, other = (fit(sheet, model=model_file, same_ground=flag) for flag in (True, False))
    assert (same.calibrated, other.calibrated, same.effort) == (True, False, "modified")
    assert isinstance(other.notes[0], WarningNote)
    assert other.values.mean == pytest.approx(same.values.mean)
    assert (other.values.sd > 0.6).all()
    assert same.bias_sd < 0.2 < 0.5 < other.bias_sd
    assert not cbr_gis.predict_cbr(sheet, model_file)["calibrated"].any()
    mapped = cbr_gis.map_corridor(sheet.assign(chainage=np.arange(30) * 100.0), straight_road(3000), model=model_file)
    assert not mapped.calibrated


def test_a_model_that_memorised_these_tests_is_not_taken_to_be_exact(tmp_path):
    sheet = soils(CLAY, scatter=0.5)
    model = cbr_gis.train_model(sheet, tmp_path / "knn.cbrmodel", method="knn")
    assert fit(sheet, model=tmp_path / "knn.cbrmodel").sd > 0.7 * model.sd_


def test_a_kenyan_model_covers_togolese_soils(real_data):
    model = cbr_gis.train_model(real_data / "kenya" / "certificates.csv")
    found = cbr_gis.predict_cbr(real_data / "togo" / "roads.csv", model).dropna(subset="cbr")
    assert found["cbr"].between(found["cbr_p05"], found["cbr_p95"]).mean() >= 0.8
