"""Whole studies, with the searches cut short."""

import re
import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from cbr_gis import CbrGisError, InputError, OutputError, load_model, run_study
from cbr_gis.settings import METHODS
from cbr_gis.study import boosting, conduct, divisions, papers, run, tuning
from cbr_gis.study.method import our_methods
from cbr_gis.study.plan import QUICK
from cbr_gis.study.scores import score
from cbr_gis.study.trials import run_trial

SHORT = replace(QUICK, grouped_folds=3, comparison_folds=2, explained=3, search_trees=20, tuning_seconds=600)
AWKWARD_NAME = "O'Neil <b>$1$</b>"


@pytest.fixture(scope="module", autouse=True)
def _short_searches():
    fit = boosting.fit
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(run, "plan_for", lambda settings: SHORT)
        patch.setattr(tuning, "STEPS", [replace(step, trials_a_second=0.005) for step in tuning.STEPS])
        patch.setattr(boosting, "fit", lambda settings, *rest: fit(replace(settings, trees=2, rounds=5), *rest))
        yield


@pytest.fixture(scope="module")
def whole(simulate, tmp_path_factory, _short_searches):
    folder = tmp_path_factory.mktemp("study")
    frame = simulate(66).assign(
        mine=lambda soils: soils["cbr"] * 1.1, sample_id=lambda soils: AWKWARD_NAME + soils["sample_id"]
    )
    frame.loc[:5, "cbr"] = np.nan
    frame.to_csv(folder / "soils.csv", index=False)
    study = run_study(folder / "soils.csv", folder / "out", compare="mine")
    read = {name: pd.read_csv(study.outputs[name]) for name in ("predictions", "metrics")}
    return SimpleNamespace(study=study, frame=frame, html=study.outputs["html"].read_text("utf-8"), **read)


def test_the_files_have_their_promised_shape(whole):
    assert list(whole.predictions)[:6] == ["method", "split", "subset", "sample_id", "actual", "predicted"]
    keys = set(zip(whole.metrics["method"], whole.metrics["split"], whole.metrics["subset"], strict=True))
    assert len(keys) == len(whole.metrics)
    for method in (*METHODS, *papers.VERMA, *papers.DIAZ):
        assert {
            (method, split, subset) for split in ("kfold", "fcm", "grouped") for subset in ("train", "test")
        } <= keys


def test_metrics_follow_exactly_from_the_file_of_predictions(whole):
    pd.testing.assert_frame_equal(score(whole.predictions), whole.metrics, check_dtype=False, rtol=1e-11, atol=0)
    squares = whole.predictions.eval("(actual - predicted) ** 2")
    rmse = squares.groupby([whole.predictions[key] for key in ("method", "split", "subset")], sort=False).mean() ** 0.5
    assert whole.metrics["rmse"].tolist() == pytest.approx(rmse.tolist())


def test_no_fold_has_a_sample_on_both_sides_nor_a_grouped_fold_a_report(whole):
    rows = whole.predictions.merge(whole.frame[["sample_id", "report", "cbr"]])
    assert (rows["actual"] == rows["cbr"]).all()
    assert not rows.duplicated(["method", "split", "fold", "sample_id"]).any()
    assert rows.query("split == 'grouped'").groupby(["method", "fold", "report"])["subset"].nunique().max() == 1
    assert not rows.query("subset == 'test'")["screened"].any()


def test_the_saved_model_is_the_winner_of_the_grouped_folds_fitted_on_every_test(whole):
    held_out = whole.metrics.query("split == 'grouped' and subset == 'test'").set_index("method")
    model = load_model(whole.study.outputs["model"])
    assert (model.method, model.tests_) == (held_out.loc[list(METHODS), "crps_ln"].idxmin(), 60)
    assert whole.study.summary()[0].startswith(f"The best method here is {model.method}.")


def test_the_users_column_is_scored(whole):
    mine = whole.metrics.set_index("method").loc["column-mine"]
    assert mine[["n", "mape", "a20"]].tolist() == pytest.approx([60, 10, 1])


def test_the_report_opens_with_the_verdict_needs_no_other_file_and_keeps_text_as_text(whole):
    assert re.search("<h1>(.*)</h1>", whole.html)[1] == whole.study.summary()[0]
    addresses = re.findall(r'(?:src|href)="(.{5})', whole.html)
    assert {address for address in addresses if not address.startswith("#")} == {"data:"}
    assert addresses.count("data:") == 18
    assert "&lt;b&gt;$1$" in whole.html
    assert "<b>$1$" not in whole.html


def test_a_dozen_tests_with_only_moisture_and_no_pattern(tmp_path):
    frame = pd.DataFrame({"moisture": np.repeat([10, 14, 18, 22, 26, 30], 2), "cbr": [3, 20, 18, 4, 2, 25] * 2})
    study = run_study(frame, tmp_path)
    assert "no method is shown to predict" in study.summary()[0]
    assert "With only 12 tests" in " ".join(study.summary())
    assert "Not run: most CBR tests here lack sand, fines, PL, PI, MDD and OMC." in study.outputs["html"].read_text(
        "utf-8"
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [(lambda soils: soils[:9], "at least 10 samples"), (lambda soils: soils.assign(cbr=7), "Every CBR is 7")],
)
def test_data_that_cannot_be_studied_are_refused_and_nothing_is_written(simulate, tmp_path, change, message):
    with pytest.raises(InputError, match=message):
        run_study(change(simulate(20)), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_folder_that_cannot_be_made_is_refused_before_any_fitting(simulate, tmp_path, monkeypatch):
    monkeypatch.delattr(run, "conduct")
    (tmp_path / "out").touch()
    with pytest.raises(OutputError, match="a file stands"):
        run_study(simulate(20), tmp_path / "out")


def test_a_missing_extra_is_named_before_any_fitting(simulate, tmp_path, monkeypatch):
    monkeypatch.delattr(run, "conduct")
    monkeypatch.setitem(sys.modules, "skfuzzy", None)
    with pytest.raises(CbrGisError, match=r"needs skfuzzy.*\[study\]"):
        run_study(simulate(20), tmp_path)


def test_a_real_investigation_with_little_but_moisture(real_data, dataset):
    data = dataset(real_data / "uk" / "a9_samples.csv")
    methods, remarks = papers.paper_methods(data.tests)
    assert (len(data.tests), data.grouped_by) == (87, "stretch")
    assert [method.name for method in methods] == [papers.SELECTED]
    assert [remark[:7] for remark in remarks.values()] == ["Not run"] * 2


def test_an_input_is_never_replaced(whole, tmp_path, monkeypatch):
    monkeypatch.setattr(run, "conduct", lambda *_: whole.study.findings)
    monkeypatch.setattr(run, "page", lambda *_: "")
    whole.frame.to_csv(tmp_path / "predictions.csv", index=False)
    with pytest.raises(OutputError, match="is an input"):
        run_study(tmp_path / "predictions.csv", tmp_path)
    assert (tmp_path / "predictions.csv").read_text("utf-8") == whole.frame.to_csv(index=False, lineterminator="\n")


class TestNoLeak:
    """Change the held-out rows wildly. Whatever was learnt from them, in any step, would change too."""

    @pytest.fixture(scope="class")
    @classmethod
    def case(cls, simulate, dataset):
        frame = simulate(80)
        frame.loc[::7, ["mdd", "omc"]] = np.nan  # so that gaps must be filled
        frame.loc[::10, "cbr"] = np.nan
        data = dataset(frame)
        fold = divisions.grouped_folds(data.tests["group"], 5, seed=0)[0]
        table = data.table.copy()
        held_out = table["group"].isin(table.loc[fold.test, "group"])
        witness = fold.test[0]
        table.loc[held_out, "cbr"] *= 9
        table.loc[held_out & (table.index != witness), ["sand", "fines", "pi", "ll", "mdd", "omc"]] *= 3
        return SimpleNamespace(data=data, changed=replace(data, table=table), fold=fold, witness=witness)

    @staticmethod
    def leaks(method, case):
        before, after = (run_trial(method, case.fold, data, 0).rows for data in (case.data, case.changed))
        rows, columns = [*case.fold.train, case.witness], ["predicted", "cbr_p05", "cbr_p95", "screened", "inputs"]
        return not before.loc[rows, columns].round(9).equals(after.loc[rows, columns].round(9))

    @pytest.mark.parametrize("name", [*METHODS, "baseline-average", *papers.VERMA, papers.SELECTED, *papers.DIAZ])
    def test_in_any_method(self, case, name):
        methods = {each.name: each for each in [*our_methods(), *papers.paper_methods(case.data.tests)[0]]}
        assert not self.leaks(methods[name], case)

    def test_in_tuning(self, case):
        before, after = (conduct.tune_on(case.fold, data, SHORT, 0) for data in (case.data, case.changed))
        assert before == after
        assert [len(search.errors) for search in before.searches] == [3, 3, 3]

    def test_and_this_check_sees_one(self, case, monkeypatch):
        monkeypatch.setattr(type(case.data), "training", lambda data, fold: data.table)
        assert self.leaks(papers.paper_methods(case.data.tests)[0][0], case)
