import numpy as np
import pytest
from scipy.optimize import linprog

from cbr_gis.works.borrow import NO_AREA, least_haul
from tests.works.given_road import TABLE, area, billed, cautions, planned


def used(works):
    return works.borrow_areas.set_index("name")["used"].to_dict()


def test_an_area_gives_no_more_than_it_holds():
    works = planned([2], 3000, treatment=TABLE, areas=[area("BA1", 1500, 500, 15, 500), area("BA2", 2900, 3000, 14)])
    assert used(works) == {"BA1": 500, "BA2": 17_500}
    assert works.sections.loc[0, ["borrow_area", "material_cbr"]].tolist() == ["BA2, BA1", 14]


def test_a_shortfall_is_stated():
    works = planned([2], treatment=TABLE, areas=[area("BA1", 0, 0, 20, 500)])
    assert works.shortfalls == ("Borrow shortfall: no suitable area supplies 5,500 m³ of the firm quantity.",)
    assert "5,500 m³" in cautions(works, 2)[0][1]
    assert billed(works) == {"capping": 6000, "haul": 250}


def test_a_scarce_area_goes_where_it_saves_most_haul():
    # The first section is nearer to A, but the second has much further to go to B.
    areas = [area("A", 900, 0, 20, 6000), area("B", 0, 1000, 20)]
    assert planned([2, 2], treatment=TABLE, areas=areas).sections["borrow_area"].tolist() == ["B", "A"]


def test_haul_is_the_lead_and_the_mean_distance_along_the_road():
    works = planned([2], 4000, treatment=TABLE, areas=[area("BA1", 1000, 700, 20)])
    assert works.sections["borrow_lead"][0] == 700 + (1000 * 500 + 3000 * 1500) / 4000


def test_an_area_beyond_the_end_of_the_road_is_hauled_from_its_chainage():
    assert planned([2], treatment=TABLE, areas=[area("BA1", 3500, 0, 20)]).sections["borrow_lead"][0] == 3000


def test_an_area_with_no_place_and_no_lead_is_not_hauled_for_free():
    works = planned([2], treatment=TABLE, areas=[area("BA1", np.nan, np.nan, 20)])
    assert used(works) == {"BA1": 6000}
    assert "No haul is billed from 'BA1'" in works.shortfalls[0]


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ({"free_swell": 90}, "swelling"),
        ({"expansive": True}, "swelling"),
        ({"organic": 8}, "organic"),
        ({"pi": 40}, "highly plastic"),
        ({"rejected": True}, "rejected"),
        ({"quantity": 0}, "no quantity"),
        ({"cbr": 4}, "CBR below 5"),
    ],
)
def test_an_unsuitable_area_is_not_used_whatever_its_cbr(fault, reason):
    sound = {"expansive": False, "rejected": False}
    areas = [area("bad", 500, 0, 30) | sound | fault, area("good", 500, 9000, 12) | sound]
    works = planned([2], treatment=TABLE, spots=[(100, 200, 1, 50)], areas=areas)
    assert set(works.haulage["borrow_area"]) == {"good"}
    assert reason in works.borrow_areas["reason"][0]


@pytest.mark.parametrize("seed", range(4))
def test_scarce_material_is_all_accounted_for_and_no_section_is_thicker_than_its_own_needs(seed):
    random = np.random.default_rng(seed)
    areas = [
        area(f"B{at}", *each) for at, each in enumerate(random.uniform([0, 0, 10, 2e3], [8e3, 2e3, 30, 9e3], (6, 4)))
    ]
    given = {"spots": [(900, 1200, 1.0, 0)], "earthworks": "cut", "design_rule": "austroads"}
    works = planned(random.uniform(1, 6, 8).round(1), target_cbr=8, areas=areas, **given)
    assert (works.borrow_areas["used"] <= works.borrow_areas["quantity"] + 0.1).all()
    firm, sections = billed(works), works.sections
    hauled = works.haulage.query("basis == 'firm'").groupby("item")["volume"].sum()
    assert hauled.to_dict() == pytest.approx({item: firm[item] for item in hauled.index}, abs=1)
    part = (2 - np.cbrt(sections["design_cbr"])) / (np.cbrt(sections["material_cbr"]) - np.cbrt(sections["design_cbr"]))
    assert sections["thickness"].tolist() == (25 * np.ceil(40 * part)).clip(150).tolist()


@pytest.mark.parametrize("seed", range(12))
def test_least_haul_equals_that_of_the_whole_problem(seed):
    random = np.random.default_rng(seed)
    cost = np.abs(random.uniform(0, 100, (30, 1)) - random.uniform(0, 100, 12)) + random.uniform(0, 5, 12)
    needed = random.uniform(1, 10, 30)
    left = random.dirichlet(np.full(12, 0.5)) * needed.sum() * random.uniform(0.7, 1.4)
    row, source, taken = least_haul(cost, needed, left)
    supplied = source != NO_AREA
    assert np.bincount(row, taken) == pytest.approx(needed)
    assert (np.bincount(source[supplied], taken[supplied], 12) <= left + 1e-6).all()
    limits = np.r_[np.kron(np.eye(30), np.ones(12)), np.tile(np.eye(12), 30)], np.r_[needed, left]
    whole = linprog(cost.ravel(), *limits, np.ones((1, 360)), min(needed.sum(), left.sum()))
    assert cost[row, source][supplied] @ taken[supplied] == pytest.approx(whole.fun)
