"""Whole studies, with the searches cut short."""

import io
import os
import re
import shlex
import shutil
import sys
import unicodedata
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from pypdf import PdfReader

from cbr_gis import CbrGisError, InputError, OutputError, load_model, run_study
from cbr_gis.cli.main import main
from cbr_gis.settings import METHODS, Settings
from cbr_gis.study import conduct, papers, run, verdict
from cbr_gis.study.dataset import grouped_folds
from cbr_gis.study.method import our_methods, run_trial
from cbr_gis.study.report import charts, tables
from cbr_gis.study.scores import score
from tests.study.conftest import SHORT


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


def test_the_saved_model_is_the_one_recommended_and_is_fitted_on_every_test(whole):
    model, (headline, *rest) = load_model(whole.study.outputs["model"]), whole.study.summary()
    assert (model.method, model.tests_) == (whole.study.findings.standings["winner"].idxmax(), 60)
    assert {name for name in METHODS if re.search(rf"\b{name}\b", " ".join(rest))} == {model.method}
    assert model.method in headline


def test_the_weak_soils_sentence_follows_from_the_predictions(whole):
    rows = whole.predictions.query("split == 'grouped' and subset == 'test' and method == @whole.study.findings.winner")
    weak, sound = rows[rows["actual"] < 5], rows[rows["actual"] >= 5]
    assert re.findall(r"\d[\d.]*", whole.study.summary()[2]) == [
        *map(str, (len(weak), 5, (weak["predicted"] > weak["actual"]).sum())),
        f"{(weak['predicted'] / weak['actual']).median():.1f}",
        *map(str, ((weak["prob_low"] >= 0.2).sum(), (sound["prob_low"] >= 0.2).sum(), len(sound))),
    ]


def test_the_printed_command_gives_the_ranges_that_were_scored(whole, tmp_path):
    factor, command = re.search(r"×/÷ (\d+\.\d).*`(.*)`", whole.study.summary()[1]).groups()
    assert main([*shlex.split(command, posix=os.name != "nt")[1:], "--out", str(tmp_path / "new.csv")]) == 0
    new = pd.read_csv(tmp_path / "new.csv")[whole.frame["cbr"].notna()]
    held_out = whole.study.findings.rows(whole.study.findings.winner)
    assert new.eval("(cbr_p95 / cbr_p05) ** 0.5").median() == pytest.approx(float(factor), abs=0.051)
    assert held_out.eval("(cbr_p95 / cbr_p05) ** 0.5").median() == pytest.approx(float(factor), rel=0.15)
    assert "cbr-gis predict soils.csv --model best.cbrmodel --same-ground</code>" in whole.html


def test_the_printed_command_reads_samples_as_the_study_did():
    settings = Settings(soil_terms="office/terms.csv", cbr_kind="unsoaked", quick=True)
    command = run._command([Path("lab/soils.csv")], Path("out/best.cbrmodel"), settings, os.path.basename)
    assert command.endswith("soils.csv --model best.cbrmodel --same-ground --soil-terms terms.csv --cbr-kind unsoaked")


def test_algorithms_that_chance_could_part_tie(whole):
    found = whole.study.findings
    rows = found.predictions.copy()
    for name, miss in {"verma-krr": 1.0, "verma-gpr": 1.001, "verma-knn": 2.0}.items():
        rows["predicted"] = rows["predicted"].mask(rows["method"] == name, rows["actual"] + miss)
    assert verdict.verma(replace(found, predictions=rows)).startswith("KRR and GPR tie")
    rows["predicted"] += (rows["method"] == "verma-krr") * 0.5
    assert verdict.verma(replace(found, predictions=rows)).startswith("GPR won")


def test_a_non_plastic_soil_is_not_called_untested(whole):
    found = whole.study.findings
    data = replace(found.data, table=found.data.table.assign(ll=np.nan, pi=0.0, non_plastic=True))
    shown = tables.screened(replace(found, data=data))
    assert shown.rows[0].count("non-plastic") == 2 and not shown.note


def test_the_density_of_a_forest_with_three_results_is_a_smooth_curve_of_unit_area():
    cbr, density = charts.density(np.repeat([10.0, 20, 30], [25, 50, 25]))
    assert np.trapezoid(density, cbr) == pytest.approx(1, abs=0.02) and density.max() < 0.1


def test_the_users_column_is_scored(whole):
    mine = whole.metrics.set_index("method").loc["column-mine"]
    assert mine[["n", "mape", "a20"]].tolist() == pytest.approx([60, 10, 1])
    assert any(each.startswith("A correlation wins here: Your column") for each in whole.study.summary())


def test_the_report_opens_with_the_verdict_needs_no_other_file_and_keeps_text_as_text(whole):
    assert re.search("<h1>(.*)</h1>", whole.html)[1] == whole.study.summary()[0]
    addresses = re.findall(r'(?:src|href)="(.{5})', whole.html)
    assert {address for address in addresses if not address.startswith("#")} == {"data:"}
    assert all(f'alt="{title}' in whole.html for title in ("Calibration", "K-NN, FCM", "Tests ranked", "Forecast"))
    assert "&lt;b&gt;$1$" in whole.html
    assert "<b>$1$" not in whole.html


def test_a_dozen_tests_with_only_moisture_and_no_pattern(tmp_path):
    frame = pd.DataFrame({"moisture": np.repeat([10, 14, 18, 22, 26, 30], 2), "cbr": [3, 20, 18, 4, 2, 25] * 2})
    frame = pd.concat([frame, pd.DataFrame({"moisture": [30, 28, 12], "cbr": ["too soft to test", "<2", "<8"]})])
    study = run_study(frame, tmp_path)
    assert "leaves out 2 weak results that cannot be scored, being too soft to test or given only" in study.summary()[2]
    assert study.summary()[0].startswith("Do not predict CBR from these index tests")
    assert "is not recommended" in study.summary()[1]
    assert "With only 12 tests" in " ".join(study.summary())
    assert "Not run: most CBR tests here lack sand, fines, PL, PI, MDD and OMC." in study.outputs["html"].read_text(
        "utf-8"
    )


def test_a_quick_study_of_25_sound_soils_shows_nothing_empty_or_unexplained(simulate, tmp_path):
    frame = simulate(25)
    frame["cbr"] = (75 / (1 + 0.728 * frame["pi"] * frame["fines"] / 100)).round(1)
    study = run_study(frame, tmp_path, quick=True, threshold=1)
    html = study.outputs["html"].read_text("utf-8")
    offered = study.findings.scores()["crps_ln"].filter([*METHODS, "nchrp"])
    assert "nchrp" in offered and study.summary()[0] == f"Use --method {offered.idxmin()}."
    assert "No row was screened out" in html
    assert "Left out as undefined: Adj. R²" in html
    assert not re.search(r">0 of 0|\bnan\b|<tbody>\s*</tbody>|<ul>\s*</ul>", re.sub('src="[^"]*"', "", html))


def test_bounds_are_not_scored_as_values(simulate, dataset):
    frame = simulate(20).astype({"cbr": str})
    frame.loc[:2, "cbr"] = "<8"
    assert dataset(frame).tests["sample_id"].tolist() == frame["sample_id"][3:].tolist()


def test_one_hole_under_two_spellings_stays_in_one_fold(simulate, dataset):
    frame = (
        simulate(20).drop(columns="report").assign(hole=[f"TP{n}" for n in range(10)] + [f"tp-0{n}" for n in range(10)])
    )
    groups = dataset(frame, "hole").tests["group"].tolist()
    assert groups[:10] == groups[10:]


@pytest.mark.parametrize(
    ("change", "message"),
    [(lambda soils: soils[:9], "at least 10 samples"), (lambda soils: soils.assign(cbr=7), "Every CBR is 7")],
)
def test_data_that_cannot_be_studied_are_refused_and_nothing_is_written(simulate, tmp_path, change, message):
    with pytest.raises(InputError, match=message):
        run_study(change(simulate(20)), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_folder_that_cannot_be_made_is_refused_before_any_fitting(simulate, tmp_path, monkeypatch):
    monkeypatch.setattr(conduct, "conduct", None)
    (tmp_path / "out").touch()
    with pytest.raises(OutputError, match="a file stands"):
        run_study(simulate(20), tmp_path / "out")


def test_a_missing_extra_is_named_before_any_fitting(simulate, tmp_path, monkeypatch):
    monkeypatch.setattr(conduct, "conduct", None)
    monkeypatch.setitem(sys.modules, "skfuzzy", None)
    with pytest.raises(CbrGisError, match=r"needs skfuzzy.*\[study\]"):
        run_study(simulate(20), tmp_path)


def test_a_real_investigation_with_little_but_moisture(real_data, dataset):
    data = dataset(real_data / "uk" / "a9_samples.csv")
    methods, remarks = papers.paper_methods(data.tests, SHORT)
    assert (len(data.tests), data.grouped_by) == (87, "stretch")
    assert [method.name for method in methods] == [papers.SELECTED]
    assert [remark[:7] for remark in remarks.values()] == ["Not run"] * 2


def test_an_input_is_never_replaced(whole, tmp_path, monkeypatch):
    monkeypatch.setattr(conduct, "conduct", None)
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
        fold = grouped_folds(data.tests["group"], 5, seed=0)[0]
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
        methods = {each.name: each for each in [*our_methods(), *papers.paper_methods(case.data.tests, SHORT)[0]]}
        assert not self.leaks(methods[name], case)

    def test_in_tuning(self, case):
        before, after = (conduct.tune_on(case.fold, data, SHORT, 0) for data in (case.data, case.changed))
        assert before == after
        assert [len(search.errors) for search in before.searches] == [3, 3, 2]

    def test_and_this_check_sees_one(self, case, monkeypatch):
        monkeypatch.setattr(type(case.data), "training", lambda data, fold: data.table)
        assert self.leaks(papers.paper_methods(case.data.tests, SHORT)[0][0], case)


class TestInChromium:
    """The report on paper and on a phone."""

    @pytest.fixture
    def page(self, whole):
        if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
            pytest.skip("Chromium is not on the PATH")
        from playwright.sync_api import sync_playwright

        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-background-networking"])
            page, faults = browser.new_page(viewport={"width": 390, "height": 664}, offline=True), []
            page.on("console", lambda message: faults.append(message.text))
            page.goto(whole.study.outputs["html"].as_uri())
            yield page
            assert faults == []

    def test_a4_has_the_last_column_and_the_last_row_of_every_table(self, page):
        rows = page.evaluate(
            "[...document.querySelectorAll('table')].flatMap(table => [table.rows[0], [...table.rows].at(-1)])"
            ".map(row => row.textContent)"
        )
        sheets = PdfReader(io.BytesIO(page.pdf(prefer_css_page_size=True))).pages
        printed = _squeezed("".join(sheet.extract_text() for sheet in sheets))
        assert float(sheets[0].mediabox.width) == pytest.approx(595, abs=2)
        assert len(rows) > 30
        assert [row for row in rows if _squeezed(row) not in printed] == []

    def test_a_phone_shows_the_weak_soils_first_and_nothing_scrolls_sideways(self, page):
        box = page.locator("#weak").bounding_box()
        assert box["y"] + box["height"] < 664
        page.evaluate("document.querySelectorAll('details').forEach(part => { part.open = true; })")
        assert page.evaluate(
            "[...document.querySelectorAll('body *')].every(each => each.getBoundingClientRect().right <= 390)"
        )
        label = page.locator("#correlations td.n").first.evaluate("cell => getComputedStyle(cell, '::before').content")
        assert "Tests" in label


def _squeezed(text):
    return "".join(unicodedata.normalize("NFKC", text).split())
