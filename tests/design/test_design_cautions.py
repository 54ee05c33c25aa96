"""Cautions: what a design CBR does not show, the worst first."""

import pytest

from tests.design.known_ground import log, results, schedule

CLAY, PEAT = {"soil": "clay"}, {"soil": "peat", "organic_soil": True}
VERY_SOFT = CLAY | {"consistency": "very soft"}


def cautions(*lengths, **given):
    return schedule([10, 25][: len(lengths)], lengths, **given)["caution"].tolist()


def test_cautions_are_ranked_by_what_they_could_do():
    pits = [{"distance": 10.0, "organic": 8.0}, *results(5, 9)]
    options = {"unsampled": (600, 1000), "high_fill": (0, 300), "boundary": ["0+000"]}
    strata = log(500, (1.6, CLAY), (5, PEAT), (6, CLAY))
    (section,) = schedule([10], [1000], pits=pits, strata=strata, **options).itertuples()
    assert (section.share_unsampled, section.share_high_fill, section.caution_rank) == (0.4, 0.3, 1)
    assert section.caution.split("; ") == [
        "peat to 5.00 m is left below formation in H500, so dig it out or design for settlement",
        "the tests alone give a lower CBR, 5",
        "40% of it is unsampled",
        "organic or peaty soil in P1",
        "30% on high fill, which the ground does not govern",
    ]


def test_a_gap_is_not_lost_in_a_long_section():
    assert cautions(10_000, unsampled=(2000, 2400)) == ["4% of it is unsampled"]


def test_a_section_with_no_test_near_it_says_so():
    assert cautions(2000, 1000, untested=(2000, 3000)) == ["", "no CBR test near it"]


@pytest.mark.parametrize(
    ("layers", "words"),
    [
        ([(1.5, CLAY), (6, VERY_SOFT)], "very soft ground to 6.00 m is left below formation in H500"),
        ([(4, VERY_SOFT)], "very soft ground to 4.00 m is left below formation in H500"),
        ([(8, CLAY), (9, PEAT)], "peat or very soft ground lies deeper, to 9.00 m, in H500"),
        ([(2.5, PEAT)], "the base of the peat was not reached in H500"),
        ([(1.6, CLAY), (3, CLAY | {"consistency": "soft"})], "soft clay or silt goes on below the depth window"),
        ([(3, CLAY | {"expansive": True})], "swelling soil in H500"),
        ([(3, CLAY | {"made_ground": True})], "made ground in H500"),
        ([(3, {"soil": "sand", "consistency": "very loose"})], "very loose soil in H500"),
        ([(3, {})], "the log names no known soil for part of H500"),
    ],
)
def test_a_hazard_in_a_log_is_named(layers, words):
    (caution,) = cautions(1000, strata=log(500, *layers))
    assert caution.startswith(words)


def test_a_decided_spot_that_leaves_peat_beneath_it_says_so():
    holes = [
        {"hole_id": "a", "distance": 100.0, "peat_depth": 3.0, "cut": 5},
        {"hole_id": "b", "distance": 500.0, "peat_depth": 3.0},
    ]
    assert cautions(1000, holes=holes, spots=[(480, 520, 3)]) == [""]
    assert cautions(1000, holes=holes, spots=[(480, 520, 2)])[0].startswith(
        "peat to 3.00 m is left below formation in b"
    )


def test_weak_results_just_below_the_window_are_named():
    depths = (1.6, 2.5, 9.0, 1.7)
    pits = [
        pit | {"depth": depth, "status": "training_only"}
        for pit, depth in zip(results(3, "<2", 1, 12), depths, strict=True)
    ]
    assert cautions(1000, pits=pits) == ["2 weak results just below the depth window, the lowest <2, in P1, P2"]


def test_pits_that_stop_above_formation_are_named():
    holes = [
        {"hole_id": str(at), "distance": at, "depth": depth, "cut": 8} for at, depth in ((100, 2), (300, 3), (500, 9))
    ]
    assert cautions(1000, holes=holes) == ["2 pits stop above formation, at 0+100 to 0+300"]


def test_water_near_formation_is_named():
    holes = [{"hole_id": f"W{at}", "distance": at, "water_depth": depth} for at, depth in ((100, 0.4), (300, 2))]
    assert cautions(1000, holes=holes) == ["water at or near formation in W100, so drain it or raise the road"]
