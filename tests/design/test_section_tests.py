"""What a section's own tests give, and designing on them."""

import numpy as np
import pytest

from tests.design.known_ground import TREATMENT, results, schedule

TEN = (15, 6, 8, 7, 14, 8, 9, 11, 10, 12)


def only(median, pits, **options):
    (section,) = schedule([median], [1000], sd=1e-4, pits=pits, boundary=["0+000"], **options).itertuples()
    return section


def test_measured_figures_count_only_tests_of_the_mapped_kind():
    others = [{"distance": 50.0, "cbr_dcp": 20.0}, {"distance": 2000.0, "ll": 30.0}]
    first, second = schedule([9], [2000], pits=results(*TEN) + others, boundary=["1+000"]).itertuples()
    assert (first.tests, first.samples, first.measured_cbr, first.measured_min) == (10, 11, 6.9, 6)
    assert (first.measured_mean, first.measured_variation) == (10, 0.298)
    assert first.results == "6, 7, 8, 8, 9, 10, 11, 12, 14, 15"
    assert (second.tests, second.samples, second.results) == (0, 1, "")
    assert np.isnan(second.measured_cbr)
    assert first.caution == ""


@pytest.mark.parametrize(
    ("design_from", "median", "expected"),
    [
        ("model", 9.2, (9, "model")),
        ("tests", 9.2, (6.9, "tests")),
        ("tests", 4.2, (6.9, "tests")),
        ("lower", 9.2, (6.9, "tests")),
        ("lower", 6.7, (6.5, "model")),
    ],
)
def test_what_sets_the_design_cbr(design_from, median, expected):
    section = only(median, results(*TEN), design_from=design_from)
    assert (section.design_cbr, section.basis, section.model_cbr) == (*expected, round(median - 0.2, 1))


def test_too_few_tests_give_the_lowest_with_a_caution():
    section = only(4.2, results(12, 7, 9), design_from="tests", treatment=TREATMENT)
    assert section.design_cbr == 7
    assert section.reason.endswith("with 3 CBR tests from 7 to 12; the figure is the lowest of the tests")
    assert section.caution == "the model gives a lower CBR, 4; too few tests for the rule, which needs 5"


def test_with_no_test_the_model_stands_and_says_so():
    section = only(4.2, [], design_from="tests")
    assert (section.design_cbr, section.basis) == (4, "model")
    assert "the tests give no figure" in section.caution


def test_a_section_with_no_test_is_not_joined_to_one_designed_on_tests():
    sections = schedule(
        [8.2, 13.5], [1000, 1000], 1e-4, pits=results(14, start=1500), design_from="tests", treatment=TREATMENT
    )
    assert sections["design_cbr"].tolist() == [8, 14]


@pytest.mark.parametrize(("median", "expected"), [(3.25, (3.2, "model")), (20, (8, "tests"))])
def test_an_upper_bound_can_lower_a_design_but_never_raise_it(median, expected):
    section = only(median, results(12, "<8", 8), design_from="tests")
    assert (section.design_cbr, section.basis) == expected
    assert section.results == "<8, 8, 12"
    assert np.isnan([section.measured_cbr, section.measured_min, section.measured_mean]).all()
    assert "1 result is only an upper bound" in section.caution


def test_a_bound_below_the_percentile_does_not_hide_it():
    # Two places up from the lowest of 21 is 5, wherever the first lies.
    assert only(9, results("<2", 4, 5, *[9] * 18)).measured_cbr == 5


def test_a_specimen_too_soft_to_test_is_never_designed_around():
    pits = [*results(12, 14), {"distance": 5.0, "too_soft": True, "cbr_soaked_bound": "<"}]
    section = only(2.25, pits, design_from="tests")
    assert (section.design_cbr, section.results) == (0.5, "too soft, 12, 14")


def test_tests_at_the_other_compaction_effort_are_not_pooled():
    pits = [
        pit | {"compaction": effort} for pit, effort in zip(results(3, 4, 9), ("standard", "", "modified"), strict=True)
    ]
    section = only(2, pits, effort="standard")
    assert section.results == "3, 4"
    assert "1 test at the other compaction effort" in section.caution


def test_equilibrium_cbr_is_from_the_most_plastic_fine_soil():
    pits = [
        {"distance": 10.0, "pi": 15.0},
        {"distance": 20.0, "pi": 24.0},
        {"distance": 30.0, "pi": 40.0, "fines": 12.0},
    ]
    section = only(6.2, pits, design_rule="uk")
    assert (section.design_cbr, section.equilibrium_cbr) == (6, 3)
    assert "plasticity index of 24" in section.reason
    assert "lower equilibrium CBR, 3" in section.caution
    assert np.isnan(only(6.2, pits).equilibrium_cbr)


def test_a_weak_layer_in_every_hole_is_not_outnumbered_by_the_readings_above_and_below_it():
    """One reading in twelve is weak, so the 90% value of them all is 14. That of the six lowest is 2.05."""
    pits = [
        {"hole_id": f"P{hole}", "distance": 100.0 * hole, "cbr_soaked": cbr}
        for hole in range(6)
        for cbr in [2 + hole / 10, *[14] * 11]
    ]
    section = only(9.2, pits, design_from="tests")
    assert (section.design_cbr, section.results) == (2, "2, 2.1, 2.2, 2.3, 2.4, 2.5")
    assert "only the lowest tests of the holes count" in section.reason


@pytest.mark.parametrize(
    ("column", "weak", "sound"), [("side", "left", "right"), ("layer", "natural ground", "subgrade")]
)
def test_a_weak_strip_is_not_outnumbered_by_a_sound_one(column, weak, sound):
    pits = [each | {column: weak} for each in results(3, 3.5, 4)]
    pits += [each | {column: sound} for each in results(*[12] * 40, start=100)]
    section = only(9.2, pits, design_from="tests")
    assert (section.design_cbr, section.results) == (3, "3, 3.5, 4")
    assert f"{weak} count" in section.reason
