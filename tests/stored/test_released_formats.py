"""Files as released versions wrote them, from simulated data. Never regenerate them: add new ones beside them."""

from pathlib import Path

import pandas as pd
import pytest

from cbr_gis import load_model
from cbr_gis.io.settings_file import load_settings

HERE = Path(__file__).parent


def test_a_format_1_model_still_predicts_what_it_did():
    """A blend with a local correction on top."""
    then = pd.read_csv(HERE / "format_1_predictions.csv")
    now = load_model(HERE / "format_1.cbrmodel").predict_distribution(then).table(threshold=5)
    assert now.to_numpy() == pytest.approx(then[now.columns].to_numpy(), rel=1e-5)


def test_format_1_settings_still_open():
    settings = load_settings(HERE / "format_1.toml")
    assert (settings.threshold, settings.depth, settings.treatment) == (3, (0.3, 2), ("3=600",))
    assert Path(settings.model) == HERE / "format_1.cbrmodel"
