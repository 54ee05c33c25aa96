"""Files as released versions wrote them, from simulated data. Never regenerate them: add new ones beside them."""

from pathlib import Path

import pandas as pd
import pytest

from cbr_gis import SoilModel, load_model, predict_cbr, save_model
from cbr_gis.io.settings_file import load_settings

HERE = Path(__file__).parent


@pytest.mark.parametrize("version", [1, 2])
def test_a_stored_model_still_predicts_what_it_did(version):
    """A blend with a local correction on top."""
    then = pd.read_csv(HERE / f"format_{version}_predictions.csv")
    now = load_model(HERE / f"format_{version}.cbrmodel").predict_distribution(then).table(threshold=5)
    assert now.to_numpy() == pytest.approx(then[now.columns].to_numpy(), rel=1e-5)


THEN = pd.read_csv(HERE / "format_1_methods" / "predictions.csv")


@pytest.mark.parametrize("name", THEN["model"].unique())
def test_format_1_models_of_every_method_and_with_bases_predict_as_before(name, tmp_path):
    then, model = THEN[THEN["model"] == name], load_model(HERE / "format_1_methods" / f"{name}.cbrmodel")
    save_model(model, tmp_path / "again.cbrmodel")
    for each in (model, load_model(tmp_path / "again.cbrmodel")):
        now = each.predict_distribution(then).table(threshold=5)
        assert now.to_numpy() == pytest.approx(then[now.columns].to_numpy(), rel=1e-5, abs=1e-9)


def test_predict_gives_format_1_quantiles_on_the_same_ground_and_wider_ones_elsewhere():
    then = THEN[THEN["model"] == "blend"].iloc[:3]
    soils, model = then[["gravel", "sand", "fines", "ll", "pl", "pi", "compaction"]], "format_1_methods/blend.cbrmodel"
    same, other = (predict_cbr(soils, HERE / model, same_ground=flag) for flag in (True, False))
    assert same["cbr_p05"].tolist() == pytest.approx(then["cbr_p05"].tolist(), rel=1e-5)
    assert (other["cbr_p05"] < 0.7 * same["cbr_p05"]).all()


def test_a_format_1_model_can_be_corrected_and_saved(tmp_path):
    soils = pd.DataFrame({"pi": [5, 15, 30], "cbr": [12, 5, 2]})
    model = SoilModel(base=load_model(HERE / "format_1.cbrmodel")).fit(soils)
    save_model(model, tmp_path / "corrected.cbrmodel")
    assert load_model(tmp_path / "corrected.cbrmodel").predict(soils).tolist() == model.predict(soils).tolist()


def test_format_1_settings_still_open():
    settings = load_settings(HERE / "format_1.toml")
    assert (settings.threshold, settings.depth, settings.treatment) == (3, (0.3, 2), ("3=600",))
    assert Path(settings.model) == HERE / "format_1.cbrmodel"
