import numpy as np
import pytest
from scipy.stats import norm

from tests.works.given_road import PAVING, RATES, TABLE, area, billed, planned, rates_file


def below(cbr, median, sd):
    return norm.cdf(np.log(cbr / median) / sd)


def test_provisional_is_what_the_ground_is_expected_to_need_beyond_the_design():
    sections = planned([5, 3, 2], medians=[9, 5.5, 4], sd=0.45, treatment=TABLE).sections
    by_hand = [3000 * (below(5, 9, 0.45) + below(3, 9, 0.45)), 3000 * below(3, 5.5, 0.45), 0]
    assert sections["provisional"].tolist() == pytest.approx(by_hand, abs=0.06)


def test_nothing_more_is_found_in_soft_spots_or_under_high_fill():
    given = {"medians": [4, 4], "treatment": TABLE, "earthworks": ["", "high_fill"]}
    assert planned([5, 5], spots=[(105, 505, 1, 0)], **given).sections["provisional"].tolist() == [600 * 3, 0]


def test_the_range_is_binomial_where_errors_are_independent():
    total = planned([5], 4000, medians=[5], sd=0.1, treatment=["5=300"]).quantities.iloc[-1]
    by_hand = 30 * (200 + np.array([-1, 1]) * 1.2816 * np.sqrt(400 / 4))
    assert total[["volume_provisional_low", "volume_provisional_high"]].tolist() == pytest.approx(by_hand, rel=0.01)


def test_the_range_is_wide_where_the_whole_road_may_be_wrong():
    total = planned([5], 4000, medians=[5], sd=0.1, parts=(1, 0, 0, 1), treatment=["5=300"]).quantities.iloc[-1]
    # With half the variance common to all, the weak share is uniform from 0 to 1.
    assert total[["volume_provisional_low", "volume_provisional_high"]].tolist() == pytest.approx(
        [1200, 10_800], abs=200
    )


@pytest.mark.parametrize(
    ("spot", "holes", "metres"),
    [
        # Two ends, each within 300 m either way, sum to a triangle whose 90% point is 600 × (1 − √0.2) = 332 m.
        ((700, 1300, 1, 4000), [400, 1000, 1600], [400 - 332, 400 + 332]),
        # The ends are the road's, and the 1,800 m between two holes is sound one time in four.
        ((0, 2000, 1, 18_000), [0, 2000], [0, 1800]),
    ],
)
def test_an_unconfirmed_soft_spot_has_a_range_though_no_other_ground_is_in_doubt(spot, holes, metres):
    total = planned([20], 2000, treatment=TABLE, spots=[spot], holes=holes).quantities.iloc[-1]
    found = total[["volume_provisional_low", "volume_provisional_high"]] / 10
    assert found.tolist() == pytest.approx(metres, abs=30)


def test_a_target_sets_what_weaker_ground_needs():
    given = {"target_cbr": 8, "design_rule": "austroads", "areas": [area("BA1", 0, 0, 27)]}
    section = planned([6], medians=[1.05], **given).sections.iloc[0]
    # 175 mm reaches 8 on CBR 6, and 500 mm on CBR 1.
    assert section[["thickness", "provisional"]].tolist() == [175, 10_000 * (0.5 - 0.175)]


@pytest.mark.parametrize(("factor", "thickness", "proof"), [(1, 0, 5), (2, 300, 3), (5, 600, 1)])
def test_proof_testing_builds_each_layer_that_would_cost_more_to_find(factor, thickness, proof):
    # 67% of the ground is below 5, and 28% below 3.
    works = planned([2], medians=[4], sd=0.5, treatment=TABLE, proof_tested=True, remedy_factor=factor)
    assert works.sections.loc[0, ["thickness", "proof_cbr"]].tolist() == [thickness, proof]
    assert works.totals["volume_design"].tolist() == [6000, 10 * thickness]


def test_both_totals_are_the_same_whichever_way_is_chosen(tmp_path):
    given = {"medians": [4, 8], "sd": 0.5, "treatment": TABLE, "rates": rates_file(tmp_path)}
    blanket, tested = (planned([2, 4], proof_tested=each, **given) for each in (False, True))
    assert blanket.totals.drop(columns="chosen").equals(tested.totals.drop(columns="chosen"))
    assert [each.bill["amount"].sum() for each in (blanket, tested)] == pytest.approx(blanket.totals["cost"].tolist())
    assert blanket.sections["proof_cbr"].isna().all()


def test_untreated_ground_that_is_proof_tested_has_the_cbr_that_it_is_tested_to():
    section = planned([4], medians=[8], sd=0.5, treatment=TABLE, proof_tested=True).sections.iloc[0]
    assert section[["thickness", "proof_cbr", "effective_cbr"]].tolist() == [0, 5, 5]


@pytest.mark.parametrize(
    ("design", "known"),
    [(2, {"basis": "adopted"}), (2, {"basis": "tests", "model_cbr": 9}), (2, {"unit": "soft"}), (0.6, {})],
)
def test_proof_testing_never_thins_the_treatment_of_ground_that_is_known_to_be_weak(design, known):
    works = planned([design], medians=[20], treatment=TABLE, proof_tested=True, columns=known)
    assert works.sections["thickness"][0] == 600


def test_proof_testing_keeps_capping_that_saves_more_in_pavement(tmp_path):
    given = {"medians": [8], "sd": 0.5, "treatment": TABLE, "proof_tested": True, "areas": [area("BA1", 0, 0, 30)]}
    given |= {"traffic": "10msa", "pavement": "austroads"}
    thickness = [
        planned([4], rates=rates_file(tmp_path, PAVING | {"capping": rate}), **given).sections["thickness"][0]
        for rate in (10, 100)
    ]
    assert thickness == [300, 0]


@pytest.mark.parametrize("seed", range(8))
def test_proof_testing_never_costs_more_nor_misses_a_target(seed, tmp_path):
    random = np.random.default_rng(seed)
    medians, sd, target = random.lognormal(1.7, 0.7, 5), random.uniform(0.2, 0.8), [None, 7][seed % 2]
    design = np.floor(10 * medians * np.exp(-1.2816 * sd)).clip(1) / 10
    given = {"treatment": TABLE, "target_cbr": target, "rates": rates_file(tmp_path, RATES)}
    works = planned(design, 500, medians, sd, proof_tested=True, **given)
    assert works.totals["cost"][1] <= works.totals["cost"][0]
    assert (works.sections["effective_cbr"] >= (target or design)).all()
    low, expected, high = (
        sum(billed(works, "provisional", f"quantity{end}").values()) for end in ("_low", "", "_high")
    )
    assert low <= expected <= high


def test_patches_do_not_take_material_too_weak_for_the_rule(tmp_path):
    areas = [area("near", 500, 0, 5.5), area("far", 500, 9000, 20)]
    given = {"design_rule": "irc37", "traffic": "20msa", "rates": rates_file(tmp_path, RATES | PAVING), "areas": areas}
    works = planned([2.5], medians=[7], sd=0.8, treatment=TABLE, proof_tested=True, **given)
    assert set(works.haulage["borrow_area"]) == {"far"}
    assert works.totals["unpaved"].tolist() == [0, 0]
