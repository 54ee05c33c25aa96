import numpy as np
import pytest

from cbr_gis import InputError
from tests.works.given_road import TABLE, area, billed, cautions, planned, treat

CUBE_ROOT = {"design_rule": "austroads"}


def test_volume_is_length_times_width_times_thickness():
    sections = planned([2.2, 3, 9], [1000, 600, 1000], treatment=TABLE).sections
    assert sections[["treatment", "thickness", "volume"]].to_numpy().tolist() == [
        ["cap", 600, 6000],
        ["cap", 300, 1800],
        ["none", 0, 0],
    ]


def test_with_no_table_there_is_no_thickness_and_no_bill():
    works = planned([2, 9])
    assert works.sections[["thickness", "volume", "provisional"]].isna().all(axis=None)
    assert works.bill.empty
    assert works.totals.empty
    assert np.isnan(works.quantities["volume_design"]).all()


def test_no_strength_is_credited_to_material_that_is_not_billed():
    sections = planned([3, 7], treatment=TABLE, areas=[area("BA1", 0, 200, 10)], **CUBE_ROOT).sections
    # (0.3 × ∛10 + 0.7 × ∛3)³ = 4.54
    assert sections["effective_cbr"].tolist() == [4.5, 7]
    assert sections["borrow_area"].tolist() == ["BA1", ""]


def test_capping_with_no_borrow_area_is_of_an_assumed_cbr_and_says_so():
    works = planned([3], treatment=TABLE, **CUBE_ROOT)
    # (0.3 × ∛15 + 0.7 × ∛3)³ = 5.35
    assert works.sections[["material_cbr", "effective_cbr"]].to_numpy().tolist() == [[15, 5.3]]
    assert any("assumed to have a CBR of 15" in sentence for sentence in works.basis)
    assert not works.shortfalls


def test_a_target_thickens_the_treatment_just_enough():
    works = planned([1, 4.5, 6, 7.5, 9], treatment=TABLE, target_cbr=8, areas=[area("BA1", 0, 0, 27)], **CUBE_ROOT)
    # The part of a metre is (∛8 − ∛ground) / (∛27 − ∛ground): 0.5, 0.259, 0.155 and 0.04.
    assert works.sections["thickness"].tolist() == [600, 300, 175, 150, 0]
    assert (works.sections["effective_cbr"] >= 8).all()
    assert not cautions(works, 1)


def test_a_target_is_met_with_the_weaker_material_once_the_best_runs_out():
    areas = [area("best", 0, 0, 27, 1000), area("next", 0, 0, 15.625)]
    section = planned([1], target_cbr=8, areas=areas, **CUBE_ROOT).sections.iloc[0]
    # (∛8 − 1) / (2.5 − 1) = 0.667
    assert section[["thickness", "borrow_area", "material_cbr"]].tolist() == [675, "next, best", 15.625]


def test_a_target_passes_over_nearer_material_that_cannot_reach_it():
    areas = [area("near", 500, 0, 7), area("far", 500, 9000, 20)]
    assert planned([3], treatment=TABLE, target_cbr=8, areas=areas).sections["borrow_area"][0] == "far"


def test_a_target_that_no_material_reaches_is_not_built_towards_and_is_said():
    works = planned([3], treatment=TABLE, target_cbr=16, areas=[area("BA1", 0, 0, 10)], **CUBE_ROOT)
    assert works.sections["thickness"][0] == 300
    assert cautions(works, 1) == [[1, "still below the target CBR of 16 after treatment, at 4.5"]]


@pytest.mark.parametrize("proof_tested", [False, True])
@pytest.mark.parametrize("more", [[], [area("small", 0, 0, 15, 1000)]])
def test_a_shortfall_is_stated_before_capping_is_made_of_what_cannot_reach_the_target(more, proof_tested):
    given = {"areas": [area("weak", 0, 0, 9), *more], "spots": [(100, 200, 1, 0)], "proof_tested": proof_tested}
    works = planned([6, 11], medians=[6.1, 11], target_cbr=10, **given, **CUBE_ROOT)
    # (∛10 − ∛6) / (∛15 − ∛6) = 0.520
    assert works.sections.loc[0, ["thickness", "material_cbr", "effective_cbr"]].tolist() == [525, 15, 10]
    assert works.haulage.query("borrow_area == 'weak'")["item"].tolist() == ["fill"]
    assert f"{5250 - 1000 * len(more):,} m³ of the firm" in works.shortfalls[0]


def test_material_too_weak_for_one_section_to_meet_its_rule_still_serves_another():
    works = planned([2, 4.8], treatment=TABLE, design_rule="irc37", areas=[area("BA1", 0, 0, 6)])
    assert works.sections[["borrow_area", "material_cbr"]].to_numpy().tolist() == [["", 15], ["BA1", 6]]
    assert not cautions(works, 1)


def test_a_section_that_fails_its_rule_says_so_before_and_after_treatment():
    works = planned([1, 4, 6], treatment=["3=300"], design_rule="irc37", areas=[area("BA1", 0, 0, 6)])
    (_, treated), (_, untreated) = cautions(works, 1)
    assert treated.startswith("still below the rule's minimum CBR of 5 after treatment")
    assert untreated == "below the rule's minimum CBR of 5, so it must be improved"


def test_the_source_that_meets_the_rule_is_taken_before_a_nearer_one():
    areas = [area("near", 500, 0, 6), area("far", 500, 9000, 30)]
    assert not cautions(planned([2], treatment=TABLE, design_rule="irc37", areas=areas), 1)


def test_ground_far_below_the_table_says_so():
    ((section, text),) = cautions(planned([0.3, 2, 0.9], medians=[0.4, 3, 3], treatment=TABLE), 1)
    assert section == 1
    assert text.startswith("its design CBR is far below the treatment table")


def test_a_rules_own_capping_is_billed(tmp_path):
    (tmp_path / "rules.toml").write_text("[own]\ncapping = { thickness_mm = 500, cbr = 10 }")
    sections = planned([2, 7, 12], treatment=TABLE, rules=tmp_path / "rules.toml", areas=[area("A", 0, 0, 30)]).sections
    assert sections["thickness"].tolist() == [600, 500, 0]
    assert sections["material_cbr"][:2].tolist() == [10, 10]


def test_cuttings_and_swelling_soil_are_replaced_and_sound_rock_is_left():
    columns = {"unit": ["fine", "expansive", "rock", "rock"]}
    works = planned([4, 4, 30, 4], treatment=["50=300"], earthworks=["cut", "", "cut", ""], columns=columns)
    assert works.sections["treatment"].tolist() == ["replace", "replace", "none", "cap"]
    assert billed(works) == {"excavation": 6000, "disposal": 6000, "capping": 9000}


def test_decisions_set_the_kind_the_thickness_and_the_source():
    decided = [
        treat(0, 1000, "stabilise", 350),
        treat(1000, 2000, "geogrid", 400, "far"),
        treat(2000, 3000, "replace"),
        treat(3000, 4000, "none"),
    ]
    works = planned([2] * 4, treatment=TABLE, decided=decided, areas=[area("near", 0, 0, 20), area("FAR", 0, 9000, 20)])
    assert works.sections[["treatment", "thickness", "borrow_area"]].to_numpy().tolist() == [
        ["stabilise", 350, ""],
        ["geogrid", 400, "FAR"],
        ["replace", 600, "near"],
        ["none", 0, ""],
    ]
    assert billed(works) == {
        "excavation": 6000, "disposal": 6000, "capping": 10_000, "stabilisation": 3500, "geogrid": 10_000,
        "haul": 4000 * 10.5 + 6000 * 2.5,
    }  # fmt: skip
    assert not billed(works, "provisional")
    assert [each[2:] for each in works.decided] == [("600 mm", "")] * 4


@pytest.mark.parametrize(
    ("source", "problem"), [("small", "does not hold enough"), ("clay", "no suitable borrow area")]
)
def test_a_decided_source_that_cannot_serve_is_reported(source, problem):
    areas = [area("small", 0, 0, 20, 100), area("clay", 0, 0, 20, pi=50), area("other", 0, 0, 20)]
    works = planned([2], treatment=TABLE, decided=[treat(0, 1000, "cap", source=source)], areas=areas)
    assert problem in works.decided[0][3]
    assert works.sections["borrow_area"][0].startswith("other")


def test_high_fill_takes_its_sources_cbr_and_its_top_is_billed():
    areas = [area("weak", 500, 0, 3), area("far lead", 600, 5000, 30), area("near", 2000, 400, 12)]
    works = planned([5, 20], earthworks=["high_fill", ""], treatment=["10=150"], areas=areas)
    fill = works.sections.iloc[0]
    assert fill[["design_cbr", "thickness", "borrow_area", "borrow_lead"]].tolist() == [12, 0, "near", 1500 + 400]
    assert billed(works) == {"fill": 10_000, "haul": 19_000}
    assert works.sections["fill_volume"].tolist() == [10_000, 0]


def test_high_fill_that_its_source_cannot_supply_keeps_the_assumed_cbr():
    works = planned([5], earthworks="high_fill", areas=[area("small", 0, 0, 30, 500)])
    assert works.sections["design_cbr"][0] == 5
    assert cautions(works, 2) == [[1, "the fill's CBR is assumed, so specify it"]]


BACKFILLED = {"spots": [(200, 400, 2.5, 0)], "treatment": TABLE, "traffic": "3msa", "pavement": "austroads"} | CUBE_ROOT


@pytest.mark.parametrize("proof_tested", [False, True])
@pytest.mark.parametrize("fill", [{"areas": [area("BA1", 0, 0, 6)]}, {"fill_cbr": 6}])
def test_a_section_rests_on_backfill_that_is_weaker_than_its_ground(fill, proof_tested):
    works = planned([19, 19], proof_tested=proof_tested, **BACKFILLED, **fill)
    assert works.sections[["design_cbr", "effective_cbr"]].to_numpy().tolist() == [[19, 6], [19, 19]]
    # (219 − 211 log 6 + 58 log² 6) × log(3,000,000 / 120) = 395.5
    assert works.pavement.working["cover_needed"][0] == pytest.approx(395.5, abs=0.1)
    ((section, text),) = cautions(works, 1)
    assert section == 1
    assert text.startswith("a soft spot's backfill has a CBR of only 6")


@pytest.mark.parametrize("proof_tested", [False, True])
@pytest.mark.parametrize(("given", "thickness"), [({"fill_cbr": 4}, 300), ({"fill_cbr": 6, "target_cbr": 10}, 525)])
def test_weak_backfill_is_treated_by_the_table_and_the_target(given, thickness, proof_tested):
    # (∛10 − ∛6) / (∛15 − ∛6) = 0.520
    assert planned([19], proof_tested=proof_tested, **BACKFILLED, **given).sections["thickness"][0] == thickness


@pytest.mark.parametrize(("far", "effective"), [(20, 19), (12, 12)])
def test_backfill_comes_from_a_source_that_is_strong_enough_or_else_the_strongest(far, effective):
    works = planned([19], areas=[area("near", 300, 0, 6), area("far", 300, 9000, far)], **BACKFILLED)
    assert works.haulage["borrow_area"].tolist() == ["far"]
    assert works.sections["effective_cbr"][0] == effective


def test_backfill_that_no_strong_source_supplies_is_to_be_specified():
    areas = [area("weak", 300, 0, 6), area("small", 300, 0, 20, 4000)]
    works = planned([19], spots=[(200, 400, 2.5, 1000)], areas=areas)
    assert works.haulage[["borrow_area", "volume"]].to_numpy().tolist() == [["small", 4000], ["", 1000]]
    assert works.sections["effective_cbr"][0] == 19
    assert any("backfill must have at least the design CBR" in sentence for sentence in works.basis)


def test_proof_testing_needs_a_table_or_a_target():
    with pytest.raises(InputError, match="--treatment or --target-cbr"):
        planned([2], proof_tested=True)
