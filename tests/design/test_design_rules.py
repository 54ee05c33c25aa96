"""Presets, and the published worked examples that they must reproduce."""

import tomllib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cbr_gis.chainage import notation_named
from cbr_gis.chainage.units import job_units
from cbr_gis.design import rules
from cbr_gis.design.measured import CONVENTIONS
from cbr_gis.design.rules import load_rule
from cbr_gis.errors import InputError
from cbr_gis.settings import PRESETS, Settings

AIRFIELD = np.repeat([4, 5, 6, 7, 8, 10, 11], [4, 5, 5, 2, 2, 1, 1])  # UFC 3-260-02, which prints 4.7 at 85%
HANDBOOK = [7, 5, 7, 2, 8, 6, 5, 3, 4, 3, 6]  # The Civil Engineering Handbook, which prints 4 at 75%
TEN = [6, 7, 8, 8, 9, 10, 11, 12, 14, 15]


def preset(name, **options):
    return load_rule(Settings(design_rule=name, **options))


@pytest.fixture
def own_rule(tmp_path):
    def load(text, **options):
        path = tmp_path / "county.toml"
        path.write_text(text, encoding="utf-8-sig")
        return load_rule(Settings(rules=path, **options))

    return load


@pytest.mark.parametrize(
    ("results", "share", "convention", "expected"),
    [
        (AIRFIELD, 0.85, "exceedance", 4.75),
        (AIRFIELD, 0.85, "linear", 4.0),
        (HANDBOOK, 0.75, "exceedance", 3.875),
        (HANDBOOK, 0.75, "linear", 3.5),
        (TEN, 0.9, "exceedance", 7.0),
        (TEN, 0.9, "linear", 6.9),
        (TEN, 0.9, "rank", 6.1),
        (TEN, 0.9, "normal", 6.12),
    ],
)
def test_worked_percentiles(results, share, convention, expected):
    assert CONVENTIONS[convention].value(np.array(results, float), share) == pytest.approx(expected, abs=0.005)


@pytest.mark.parametrize(("name", "expected"), [("default", 6.9), ("irc37", 7.0), ("austroads", 6.12)])
def test_each_preset_uses_its_own_convention(name, expected):
    assert preset(name).measured_cbr(TEN) == pytest.approx(expected, abs=0.005)


def test_few_tests_give_the_lowest_and_none_give_nothing():
    assert preset("austroads").measured_cbr([9, 4, 7, 12]) == 4
    assert np.isnan(preset("default").measured_cbr([]))


@pytest.mark.parametrize("name", PRESETS)
@given(results=st.lists(st.floats(0.1, 200), min_size=1, max_size=40))
def test_measured_figure_is_positive_and_never_above_the_best_test(name, results):
    assert 0 < preset(name).measured_cbr(results) <= max(results) * (1 + 1e-9)


@pytest.mark.parametrize(
    ("name", "cbr", "megapascals"),
    [
        ("irc37", 5, 50.0),
        ("irc37", 5.01, 49.4),
        ("irc37", 5.11, 50.0),
        ("irc37", 8, 66.6),
        ("irc37", 20, 100),
        ("default", 20, 119.7),
        ("uk", 2.5, 31.6),
        ("uk", 12, 86.3),
        ("asphalt-institute", 4, 41.4),  # 6,000 psi
        ("austroads", 4.5, 45),
        ("austroads", 20, 150),
    ],
)
def test_worked_moduli(name, cbr, megapascals):
    assert preset(name).modulus_of(cbr) == pytest.approx(megapascals, abs=0.05)


@pytest.mark.parametrize(("name", "cbr"), [("default", 1.9), ("uk", 1.9), ("uk", 13), ("asphalt-institute", 11)])
def test_no_modulus_is_given_outside_the_range_of_its_formula(name, cbr):
    assert np.isnan(preset(name).modulus_of(cbr))


def test_an_own_formula_does_not_take_the_range_of_the_one_that_it_replaces(own_rule):
    assert own_rule("[county]\nmodulus = [[0, 10, 1]]").modulus_of(1.5) == 15


def test_the_uk_preset_speaks_in_its_own_terms():
    rule = preset("uk")
    assert rule.class_of([2.4, 2.5, 15, 16]).tolist() == ["improve", "capping", "capping", "no capping"]
    assert "Overseas" not in rule.statement
    found = rule.equilibrium_of([np.nan, 9, 10, 19.5, 20, 30, 49, 50])
    assert found == pytest.approx([np.nan, np.nan, 4, 4, 3, 2, 2, 1.9], nan_ok=True)


def test_the_presets_on_offer_are_those_that_exist():
    assert tuple(tomllib.loads(rules.PRESETS.read_text("utf-8"))) == PRESETS


def test_no_step_of_rounding_moves_a_usual_design_cbr_by_over_15_percent():
    values = preset("default").design_values
    assert (values[1:] / values[:-1])[values[:-1] >= 0.35].max() < 1.15


def test_classes_never_round_up():
    cbr = [0.5, 2.99, 3, 4.9, 5, 7.9, 8, 14.9, 15, 29.9, 30]
    assert " ".join(preset("orn31").class_of(cbr)) == "S1 S1 S2 S2 S3 S3 S4 S4 S5 S5 S6"
    assert preset("irc37").class_of([6.9, 7, 10]).tolist() == ["S3", "S4", "S5"]


def test_a_job_in_feet_has_its_modulus_in_psi():
    rule = load_rule(Settings(design_rule="asphalt-institute"), job_units(notation_named("us-station")))
    assert "in psi: 1500 × CBR, at most 14,997" in rule.statement


@pytest.mark.parametrize("name", PRESETS)
def test_statement_gives_the_rule_and_claims_nothing(name):
    rule = preset(name)
    assert f"{rule.percentile:g}% of the section's ground" in rule.statement
    assert rule.statement.endswith("No compliance with any standard is claimed.")


def test_design_values_hold_every_class_limit_but_not_zero():
    values = preset("default").design_values
    assert values[0] == 0.05
    assert {3, 5, 8, 15, 30, 100} <= set(values)


def test_a_changed_percentile_is_used_and_declared():
    rule = preset("IRC37", design_percentile=80)
    assert rule.share == 0.8
    assert "percentile of 90 was changed" in rule.source


def test_own_file_with_one_rule_is_used_without_naming_it(own_rule):
    rule = own_rule('[county]\nbased_on = "uk"\npercentile = 85\nclasses = { poor = 0, fair = 4 }')
    assert (rule.name, rule.percentile, rule.minimum_cbr) == ("county", 85, 2.5)
    assert rule.class_of([3.9, 4]).tolist() == ["poor", "fair"]
    assert "county.toml" in rule.source
    assert "Road Note" not in rule.statement


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[a]\npercentile = 10", "percentile is 10"),
        ("[a]\npercentil = 90", "unknown key 'percentil'"),
        ("[a]\nmodulus = [[5, 10, 1]]", "modulus is"),
        ("[a]\nmodulus_range = [12, 2]", "modulus_range is"),
        ("[a]\nequilibrium = [[20, 3], [10, 4]]", "equilibrium is"),
        ("[a]\nrounding = [[0, 0]]", "rounding is"),
        ("[a]\nmeasured = ['rank']", "measured is"),
        ("[a]\ncapping = { thickness_mm = 0.5, cbr = 10 }", "capping is"),
        ("[a]\nbased_on = 'era'", "based on 'era'"),
        ("[a]\n[b]", "Choose one with --design-rule"),
        ("percentile = 90", "name in brackets"),
        ("[a", "cannot be read"),
    ],
)
def test_a_faulty_rules_file_is_named_with_its_fault(own_rule, text, message):
    with pytest.raises(InputError, match=message) as error:
        own_rule(text)
    assert "county.toml" in str(error.value)


def test_unknown_rule_and_missing_file_are_refused():
    with pytest.raises(InputError, match="default, irc37, orn31"):
        preset("irc")
    with pytest.raises(InputError, match=r"nowhere\.toml"):
        load_rule(Settings(rules="nowhere.toml"))
