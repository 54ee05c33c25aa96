from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from cbr_gis import SoilModel
from cbr_gis.soil.explain import reasons
from tests.jobs import soils


class KnownModel:
    """CBR is 10, halved by a PI above 20 and raised by half with modified compaction. Nothing else matters."""

    def values(self, table):
        table = table.reindex(columns=["pi", "compaction"])
        cbr = 10 * np.where(table["pi"] > 20, 0.5, 1) * np.where(table["compaction"] == "modified", 1.5, 1)
        return SimpleNamespace(mean=np.log(cbr))


def test_factors_of_a_known_model():
    table = pd.DataFrame({"pi": [30, 10], "fines": [60, np.nan], "compaction": ["modified", ""]}, index=[7, 3])
    found = reasons(KnownModel(), table)
    assert found.loc[7].tolist() == [10, 1, 0.5, 1.5, "PI 30 lowers it by 50%; modified compaction raises it by 50%"]
    assert found.loc[3].dropna().to_dict() == {"cbr_base": 10, "factor_pi": 1, "reasons": "no test moves it much"}


def test_two_tests_that_only_act_together_share_the_credit():
    def values(table):
        return SimpleNamespace(mean=np.log(np.where(table.reindex(columns=["pi", "ll"]).notna().all(axis=1), 2.5, 10)))

    found = reasons(SimpleNamespace(values=values), pd.DataFrame({"pi": [30], "ll": [60], "soil": ["clay"]}))
    assert found[["factor_pi", "factor_ll", "factor_description"]].iloc[0].tolist() == [0.5, 0.5, 1]


def test_rows_with_nothing_to_explain_are_left_blank():
    table = pd.DataFrame({"pi": [30, np.nan, 900], "status": ["used", "used", "set_aside"]})
    assert reasons(KnownModel(), table)["cbr_base"].notna().tolist() == [True, False, False]
    assert reasons(KnownModel(), table[1:])["reasons"].tolist() == ["", ""]


def test_factors_multiply_to_the_prediction_whatever_else_is_in_the_file():
    model, new = SoilModel("krr").fit(soils(np.linspace(0, 1, 80))).fitted, soils(np.linspace(0, 1, 3), seed=1)
    new.loc[1, ["gravel", "sand"]] = np.nan
    together = reasons(model, new)
    product = together.drop(columns="reasons").prod(axis=1)
    assert product.to_numpy() == pytest.approx(np.exp(model.values(new).mean), rel=1e-3)
    assert reasons(model, new[1:2]).iloc[0].to_dict() == together.iloc[1].dropna().to_dict()
