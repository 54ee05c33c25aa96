import numpy as np
import pytest

from cbr_gis.design.rules import load_rule
from cbr_gis.settings import PRESETS, Settings
from cbr_gis.works.pavement import effective_cbr, thickness_for_cbr


def preset(name):
    return load_rule(Settings(design_rule=name))


def test_irc37s_example_of_a_layer_on_weaker_ground():
    # Annex II.1 gives 105.1 MPa, which is CBR 16.3. IRC's cap of 100 MPa makes it 15.09.
    assert effective_cbr(preset("default"), 8, 20, 0.5) == pytest.approx(16.3, abs=0.11)
    assert effective_cbr(preset("irc37"), 8, 20, 0.5) == 15.0


def test_cube_root_mean_of_the_top_metre():
    assert effective_cbr(preset("austroads"), 3, 10, [0.3, 1, 1.5]).tolist() == [4.5, 10, 10]


def test_the_modulus_formula_is_not_carried_below_its_range():
    # 17.6 × 2^0.64 is 27.4 MPa. At CBR 0.5 the formula would give 11.3.
    assert preset("default").uncapped_modulus([0, 0.5, 2]) == pytest.approx([0, 6.86, 27.43], abs=0.01)


def test_nothing_is_credited_without_both_a_material_and_a_thickness():
    found = effective_cbr(preset("default"), 0.15, [20, 20, np.nan], [0, np.nan, 0.6])
    assert found.tolist() == [0.15] * 3


def test_a_rules_file_that_names_odemark_still_opens(tmp_path):
    (tmp_path / "rules.toml").write_text('[ours]\nbased_on = "austroads"\nlayered = "odemark"')
    assert load_rule(Settings(rules=tmp_path / "rules.toml")).layered == "elastic"


@pytest.mark.parametrize("name", PRESETS)
def test_more_or_better_material_never_does_harm(name):
    rule, random = preset(name), np.random.default_rng(1)
    cbr = np.exp(random.uniform(-3, 3.5, 200)).round(2)
    top, thickness = cbr + random.uniform(0, 60, 200), random.uniform(0.02, 2, 200)
    found = effective_cbr(rule, cbr, top, thickness)
    assert ((cbr <= found) & (found <= top)).all()
    assert (effective_cbr(rule, cbr, top, 1.2 * thickness) >= found).all()
    assert (effective_cbr(rule, cbr, 1.2 * top, thickness) >= found).all()


@pytest.mark.parametrize("name", ["default", "irc37", "austroads"])
def test_the_thickness_for_a_target_is_the_least_that_meets_it(name):
    rule, cbr = preset(name), np.arange(1, 8, 0.25)
    found = thickness_for_cbr(rule, cbr, 25, 8)
    assert (effective_cbr(rule, cbr, 25, found) >= 8).all()
    assert (effective_cbr(rule, cbr, 25, found - 0.025) < 8).all()


def test_a_target_that_is_met_needs_nothing_and_one_out_of_reach_has_no_thickness():
    found = thickness_for_cbr(preset("default"), [9, 9, 3, 3], [20, 4, 7, np.nan], 8)
    assert found.tolist() == pytest.approx([0, 0, np.nan, np.nan], nan_ok=True)
