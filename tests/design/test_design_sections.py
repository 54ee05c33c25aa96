"""Where sections break, and the design CBR, treatment and volume of each."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter1d

from cbr_gis.chainage import KM_PLUS_M, notation_named
from cbr_gis.design.boundaries import read_boundaries
from cbr_gis.errors import InputError
from cbr_gis.stats.distribution import CbrDistribution
from tests.design.known_ground import TREATMENT, alignment, limits_and_cbr, log, results, schedule

EXACT = 1e-4  # a spread so small that the design CBR is the median, rounded down
either_method = pytest.mark.parametrize("sectioning", ["changepoint", "cumulative"])


@either_method
def test_design_cbr_is_the_tenth_percentile_of_the_ground_rounded_down(sectioning):
    # exp(-1.2816 × 0.3) = 0.681, so the medians 10, 4 and 25 give 6.81, 2.72 and 17.02.
    sections = schedule([10, 4, 25], [2000, 800, 1200], sectioning=sectioning)
    assert limits_and_cbr(sections) == [[2000, 6.5], [2800, 2.7], [4000, 17]]
    assert sections["subgrade_class"].tolist() == ["S3", "S1", "S5"]
    assert sections["modulus"].tolist() == [58.3, 33.2, 107.9]


def test_a_weak_part_of_a_section_counts_by_its_length():
    # A fifth of the ground has median 4.2, and half of that is the lowest tenth.
    assert schedule([4.2, 40], [200, 800], sd=0.1, min_section=1000)["design_cbr"].tolist() == [4]


def test_a_step_across_a_boundary_counts_in_part():
    sections = schedule([3.25, 20.5], [1000, 1000], sd=EXACT, step=1000, boundary=["0+950"])
    assert sections["design_cbr"].tolist() == [3.2, 20]
    sections = schedule([3.25, 20.5], [1000, 1000], sd=EXACT, step=1000, boundary=["0+850"])
    assert sections["design_cbr"].tolist() == [3.2, 3.2]


def test_a_lower_percentile_gives_a_higher_design_cbr():
    assert schedule([10.2], [1000], design_percentile=50)["design_cbr"].tolist() == [10]


def test_design_cbr_is_below_one_only_as_far_as_a_result_is():
    assert schedule([0.02], [1000])["design_cbr"].tolist() == [1]
    assert schedule([0.02], [1000], pits=results(0.8))["design_cbr"].tolist() == [0.8]
    assert schedule([0.02], [1000], pits=results(0.3))["design_cbr"].tolist() == [0.3]


def test_untested_ground_may_be_as_very_soft_as_the_tests_of_the_road_are():
    """Of the eleven tests, the second lowest is the value that 90% meet."""
    pits = results(0.4, 0.6, *[2] * 9)
    assert schedule([0.02], [2000], pits=pits, boundary=["1000"])["design_cbr"].tolist()[1] == 0.6


def test_ground_of_one_median_is_split_where_its_lower_tail_differs():
    # 10 × exp(-1.2816 × 0.2) = 7.7, and 10 × exp(-1.2816 × 0.9) = 3.16.
    assert limits_and_cbr(schedule([10, 10], [2000, 2000], sd=[0.2, 0.9])) == [[2000, 7.5], [4000, 3.1]]


def test_weak_ground_as_long_as_a_section_is_a_section_of_its_own():
    sections = schedule([8.2, 5.2, 8.2], [30_000, 500, 30_000], sd=EXACT)
    assert limits_and_cbr(sections) == [[30_000, 8], [30_500, 5], [60_500, 8]]


def test_differences_between_strong_soils_make_no_boundary():
    assert len(schedule([50, 120], [2000, 2000])) == 1


def test_a_strong_section_does_not_reach_into_unsampled_ground():
    sections = schedule([20, 16, 12, 9, 6, 5], [1000, 500, 500, 500, 500, 1000], unsampled=(1000, 3000))
    assert sections["distance_to"].tolist() == [1000, 4000]


def test_boundaries_fall_on_round_chainages():
    assert schedule([10, 3], [1010, 990], start="12+337")["distance_to"].tolist() == [13_350 - 12_337, 2000]
    in_feet = schedule([10, 3], [1010, 990], notation=notation_named("us-station"))["distance_to"] / 0.3048
    assert in_feet[0] == pytest.approx(3300)


@given(
    medians=st.lists(st.floats(2, 80), min_size=1, max_size=8),
    length=st.integers(3, 900),
    sd=st.floats(0.05, 1),
    sectioning=st.sampled_from(["changepoint", "cumulative"]),
    treatment=st.sampled_from([[], TREATMENT]),
)
def test_sections_tile_the_route_and_nine_tenths_of_each_meets_its_design_cbr(
    medians, length, sd, sectioning, treatment
):
    sections = schedule(medians, [10 * length] * len(medians), sd, sectioning=sectioning, treatment=treatment)
    assert [0, *sections["distance_to"]] == [*sections["distance_from"], 10 * length * len(medians)]
    assert len(sections) == 1 or sections["length"].min() >= 500
    ground = CbrDistribution.lognormal(np.log(medians).repeat(length), np.full(length * len(medians), sd))
    for row in sections.itertuples():
        below = ground[int(row.distance_from / 10) : int(row.distance_to / 10)].cdf(row.model_cbr).mean()
        assert below <= 0.1 + 1e-9
        assert row.design_cbr == max(row.model_cbr, 1)


def test_own_boundaries_are_kept_however_short_or_alike():
    sections = schedule([8], [3000], boundary=["1+050", "A=1+000", "1000", "0+000", "3+000"], treatment=TREATMENT)
    assert sections["distance_to"].tolist() == [1000, 1050, 3000]


@pytest.mark.parametrize(
    ("names", "boundary", "message"),
    [
        (["A"], "9+000", r"runs from 0\+000 to 3\+000"),
        (["A"], "B=1+000", "names no route"),
        (["A", "B"], "1+000", r"as in A=1\+000"),
        (["A"], "bridge", "bridge"),
    ],
)
def test_a_boundary_that_is_on_no_one_route_is_refused(names, boundary, message):
    with pytest.raises(InputError, match=message):
        read_boundaries((boundary,), alignment(3000, names), KM_PLUS_M)


def test_the_design_is_for_the_ground_that_remains_when_soft_spots_are_out():
    pits = [*results(9, 11), *results(1, start=1100)]
    (section,) = schedule([10.2], [2000], EXACT, pits=pits, spots=[(1000, 1300, 1.5)]).itertuples()
    assert (section.design_cbr, section.results) == (10, "9, 11")
    assert "assumes the removal of 300 m of soft spots, with 1 test" in section.reason


def test_a_test_below_the_depth_that_is_dug_out_still_counts():
    pits = [each | {"depth": 1.2} for each in results(2)]
    assert schedule([2], [1000], pits=pits, spots=[(0, 50, 0.5)])["results"][0] == "2"


def test_a_road_that_is_dug_out_from_end_to_end_still_has_a_design_cbr():
    assert limits_and_cbr(schedule([6.2], [800], EXACT, spots=[(0, 800, 2)])) == [[800, 6]]


def test_sections_break_at_high_fill_which_takes_the_stated_cbr():
    sections = schedule([2.25], [3000], EXACT, high_fill=(1230, 1520), fill_cbr=8, treatment=TREATMENT)
    assert limits_and_cbr(sections) == [[1230, 2.2], [1520, 8], [3000, 2.2]]
    assert sections.loc[1, ["basis", "model_cbr"]].tolist() == ["fill", 2.2]
    assert "the ground under the fill is weak, CBR 2.2" in sections["caution"][1]


def test_fill_of_no_known_material_is_assumed_to_meet_the_threshold():
    fill = schedule([20.5], [3000], EXACT, high_fill=(0, 1000), threshold=4).iloc[0]
    assert (fill["distance_to"], fill["design_cbr"]) == (1000, 4)


def test_fill_too_short_to_be_a_section_is_designed_as_the_ground():
    assert limits_and_cbr(schedule([2.25], [3000], EXACT, high_fill=(1000, 1060), fill_cbr=8)) == [[3000, 2.2]]


def test_a_weak_result_governs_halfway_to_the_next_holes_and_leaves_the_rest():
    pits = [*results(12, start=1000), *results(2.45, start=3000), *results(14, start=3400)]
    sections = schedule([10.2], [5000], EXACT, pits=pits, strata=[])
    assert limits_and_cbr(sections) == [[2000, 10], [3200, 2.4], [5000, 10]]
    assert "P2, CBR 2.45, is well below the design around it" in sections["reason"][1]
    assert "from 0+000 to 5+000" in sections["reason"][0]


@pytest.mark.parametrize(
    ("predicted", "expected"),
    [(2.45, [[2000, 10], [3200, 2.4], [5000, 10]]), (5.5, [[2000, 10], [3200, 5.5], [5000, 10]]), (7.5, [[5000, 10]])],
)
def test_index_tests_that_predict_weak_soil_govern_as_a_result_does(predicted, expected):
    untested = {"distance": 3000.0, "ll": 60.0, "cbr_p50": predicted, "prob_low": 0.9 if predicted < 5 else 0.4}
    sections = schedule(
        [10.2], [5000], EXACT, pits=[*results(12, start=1000), untested, *results(14, start=3400)], strata=[]
    )
    assert limits_and_cbr(sections) == expected
    assert set(sections["basis"]) == {"model"}


@pytest.mark.parametrize(
    ("median", "test", "cbr"), [(1.55, 1.2, 1.2), (1.25, 0.2, 0.5), (1.55, 4, 1.5), (3.05, 2.5, 2.5), (5.05, 4.5, 5)]
)
def test_weak_ground_is_not_designed_above_its_tests(median, test, cbr):
    assert limits_and_cbr(schedule([median], [1000], EXACT, pits=results(test))) == [[1000, cbr]]


def test_among_nine_samples_the_model_stands_unless_the_ground_is_very_weak():
    assert limits_and_cbr(schedule([3.05], [1000], EXACT, pits=results(2.5, 2.6, *[4] * 7))) == [[1000, 3]]


def test_a_weak_result_that_own_boundaries_pass_over_is_the_first_caution():
    (section,) = schedule([10.2], [5000], EXACT, pits=results(2, start=1000), boundary=["0+000"]).itertuples()
    assert (section.design_cbr, section.caution_rank) == (10, 1)
    assert section.caution.startswith("P1, CBR 2, is well below the design CBR")


def test_sections_follow_the_units():
    soils = ["gravel"] * 10 + ["clay"] * 10 + ["rock"] * 2 + ["clay"] * 8
    strata = [stratum for at, soil in enumerate(soils) for stratum in log(50 + 100 * at, (3, {"soil": soil}))]
    sections = schedule([8.2, 60, 8.2], [2000, 200, 800], EXACT, strata=strata)
    assert limits_and_cbr(sections) == [[1000, 8], [2000, 8], [2200, 30], [3000, 8]]
    assert sections["unit"].tolist() == ["coarse", "fine", "rock", "fine"]
    assert sections["reason"][0].startswith("Sand or gravel in 10 holes, with no CBR test; the figure is predicted")


@pytest.mark.parametrize(("tests", "cbr"), [(12, 6.2), (9, 6.2), (8, 5.5), (7, 4.5), (6, 4), (5, 3.4), (4, 3.2)])
def test_enough_tests_are_not_designed_below_their_lowest(tests, cbr):
    """With too few tests the limit is a ninth of 6.25 for each: 5.56, 4.86, 4.17, 3.47 and 2.78, rounded down."""
    (section,) = schedule([3.25], [1000], EXACT, pits=results(6.25, *[9] * (tests - 1))).itertuples()
    assert (section.design_cbr, section.model_cbr) == (cbr, 3.2)


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"pits": [{"distance": 500.0, "ll": 60.0, "cbr_p50": 3.0}]}, "the index tests of P1, predicted CBR 3"),
        ({"pits": [{"distance": 500.0, "cbr_dcp": 3.0}]}, "the result of P1, CBR 3"),
        ({"pits": [], "unsampled": (400, 1000)}, "60% of it lies in gaps"),
    ],
)
def test_a_design_below_the_lowest_of_nine_names_its_cause(given, words):
    (section,) = schedule([3.25], [1000], EXACT, **given | {"pits": given["pits"] + results(*[9] * 9)}).itertuples()
    assert section.design_cbr == 3.2
    assert words in section.reason


@pytest.mark.parametrize(("soundings", "cbr"), [(1, 3.2), (9, 6)])
def test_the_readings_of_one_sounding_are_one_test(soundings, cbr):
    readings = [
        {"hole_id": f"D{hole}", "distance": 100.0 * hole + 50, "depth": 0.2 + 0.1 * at, "cbr_dcp": 6.0 + at}
        for hole in range(soundings)
        for at in range(10)
    ]
    (section,) = schedule([3.25], [1000], EXACT, pits=readings, kind="dcp").itertuples()
    assert section.design_cbr == cbr


def wandering(seed, length=20_000):
    """The median of each 50 m of a road whose ground drifts and has pockets."""
    noise = np.random.default_rng(seed).normal(size=(2, length // 50))
    broad, local = (gaussian_filter1d(row, scale) for row, scale in zip(noise, (20, 4), strict=True))
    return np.exp(1.7 + 0.5 * broad / broad.std() + 0.3 * local / local.std())


def cbr_of_each_50_m(medians, **options):
    sections = schedule(medians, [50] * len(medians), 0.4, step=50, **options)
    return sections["design_cbr"].to_numpy().repeat((sections["length"] / 50).round().astype(int))


@either_method
@pytest.mark.parametrize("seed", range(6))
def test_the_direction_of_the_road_changes_nothing(sectioning, seed):
    medians, options = wandering(seed, 60_000), {"sectioning": sectioning, "treatment": TREATMENT}
    assert cbr_of_each_50_m(medians, **options).tolist() == cbr_of_each_50_m(medians[::-1], **options)[::-1].tolist()


def test_a_section_is_centred_on_a_pocket_shorter_than_itself():
    assert schedule([12, 2, 12], [2000, 300, 1500])["distance_to"].tolist() == [1900, 2400, 3800]


def test_a_slight_change_in_the_profile_moves_little_of_the_design():
    moved = []
    for seed in range(12):
        medians, change = wandering(seed), np.log(wandering(seed + 100))
        nudged = medians * np.exp(0.02 * (change - change.mean()) / change.std())
        before, after = (cbr_of_each_50_m(each) for each in (medians, nudged))
        moved.append(np.mean(np.abs(np.log(after / before)) > np.log(1.15)))
    assert np.mean(moved) <= 0.05
