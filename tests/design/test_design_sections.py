"""The schedule of design sections, on profiles whose answers can be worked by hand."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from cbr_gis.alignment import read_alignment
from cbr_gis.chainage import KM_PLUS_M, notation_named
from cbr_gis.corridor.profile import RouteProfile
from cbr_gis.design.boundaries import check_boundaries
from cbr_gis.design.cautions import peat_beneath, soil_cautions
from cbr_gis.design.rules import load_rule
from cbr_gis.design.sections import design_sections
from cbr_gis.errors import InputError
from cbr_gis.locate.formation import Formation
from cbr_gis.settings import Settings
from cbr_gis.stats.distribution import CbrDistribution

BLANK = dict.fromkeys(["distance", "cbr_soaked", "cbr_dcp", "ll", "pi", "swell", "organic"], np.nan)
BLANK |= dict.fromkeys(["uscs", "description", "compaction"], "")


def alignment(length, names=("A",), **options):
    lines = [shapely.LineString([(0, 500 * row), (length, 500 * row)]) for row in range(len(names))]
    return read_alignment(gpd.GeoDataFrame({"route": names}, geometry=lines), Settings(crs="local", **options))


def samples(*rows):
    return pd.DataFrame([BLANK, *(BLANK | row for row in rows)]).iloc[1:]


def schedule(
    medians, lengths, sd=0.3, pits=(), unsampled=(0, 0), high_fill=0, notation=KM_PLUS_M, start=None, peat=(), **options
):
    """Ground of these medians over these lengths, unsampled between two distances and on high fill up to one."""
    route = alignment(sum(lengths), start_chainage=start).routes[0]
    settings = Settings(**options)
    edges = route.edges(settings.step)
    middles = (edges[1:] + edges[:-1]) / 2
    log_cbr = np.log(medians)[np.searchsorted(np.cumsum(lengths), middles)]
    profile = RouteProfile(
        route,
        edges,
        CbrDistribution.lognormal(log_cbr, np.full(len(middles), sd)),
        np.where((middles > unsampled[0]) & (middles < unsampled[1]), "unsampled", "inferred"),
        np.where(middles < high_fill, "high_fill", ""),
    )
    return design_sections(profile, samples(*pits), load_rule(settings), settings, notation, "soaked", peat)


@pytest.mark.parametrize("sectioning", ["changepoint", "cumulative"])
def test_design_cbr_is_the_tenth_percentile_of_the_ground_rounded_down(sectioning):
    # exp(-1.2816 × 0.3) = 0.681, so the medians 10, 4 and 25 give 6.81, 2.72 and 17.02.
    sections = schedule([10, 4, 25], [2000, 800, 1200], sectioning=sectioning)
    assert sections["chainage_to"].tolist() == [2000, 2800, 4000]
    assert sections["design_cbr"].tolist() == [6.5, 2.5, 17]
    assert sections["subgrade_class"].tolist() == ["S3", "S1", "S5"]
    assert sections["modulus"].tolist() == [58.3, 31.6, 107.9]


def test_a_weak_part_of_a_section_counts_by_its_length():
    # A fifth of the ground has median 4.2, and half of that is the lowest tenth.
    assert schedule([4.2, 40], [200, 800], sd=0.1, min_section=1000)["design_cbr"].tolist() == [4]


def test_a_step_across_a_boundary_counts_in_part():
    sections = schedule([3.2, 20.5], [1000, 1000], sd=0.001, step=1000, boundary=["0+950"])
    assert sections["design_cbr"].tolist() == [3, 20]
    sections = schedule([3.2, 20.5], [1000, 1000], sd=0.001, step=1000, boundary=["0+850"])
    assert sections["design_cbr"].tolist() == [3, 3]


def test_a_lower_percentile_gives_a_higher_design_cbr():
    assert schedule([10.2], [1000], design_percentile=50)["design_cbr"].tolist() == [10]


def test_design_cbr_is_never_zero():
    assert schedule([0.05], [1000])["design_cbr"].tolist() == [0.1]


def test_neighbours_with_one_design_cbr_are_one_section():
    assert len(schedule([4.05, 4.45], [20_000, 20_000], sd=0.001)) == 1


def test_differences_between_strong_soils_make_no_boundary():
    assert len(schedule([35, 90], [2000, 2000])) == 1


def test_a_strong_section_does_not_reach_into_unsampled_ground():
    sections = schedule([20, 16, 12, 9, 6, 5], [1000, 500, 500, 500, 500, 1000], unsampled=(1000, 3000))
    assert sections["chainage_to"].tolist() == [1000, 4000]


def test_boundaries_fall_on_round_chainages():
    assert schedule([10, 3], [1010, 990], start="12+337")["chainage_to"].tolist() == [13_350, 14_337]
    in_feet = schedule([10, 3], [1010, 990], notation=notation_named("us-station"))["chainage_to"] / 0.3048
    assert in_feet[0] == pytest.approx(3300)


@given(
    medians=st.lists(st.floats(0.5, 80), min_size=1, max_size=8),
    length=st.integers(3, 900),
    sd=st.floats(0.05, 1),
    sectioning=st.sampled_from(["changepoint", "cumulative"]),
)
def test_sections_tile_the_route_and_nine_tenths_of_each_meets_its_design_cbr(medians, length, sd, sectioning):
    sections = schedule(medians, [10 * length] * len(medians), sd, sectioning=sectioning)
    assert [0, *sections["distance_to"]] == [*sections["distance_from"], 10 * length * len(medians)]
    assert len(sections) == 1 or sections["length"].min() >= 500
    ground = CbrDistribution.lognormal(np.log(medians).repeat(length), np.full(length * len(medians), sd))
    for row in sections.itertuples():
        below = ground[int(row.distance_from / 10) : int(row.distance_to / 10)].cdf(row.design_cbr).mean()
        assert below <= 0.1 + 1e-9


def test_own_boundaries_are_kept_however_short_or_alike():
    sections = schedule([8], [3000], boundary=["1+050", "A=1+000", "1000", "0+000", "3+000"])
    assert sections["chainage_to"].tolist() == [1000, 1050, 3000]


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
        check_boundaries(alignment(3000, names), Settings(boundary=[boundary]), KM_PLUS_M)


def test_measured_figures_count_only_tests_of_the_mapped_kind():
    tests = [{"distance": 100.0 * at, "cbr_soaked": cbr} for at, cbr in enumerate([6, 7, 8, 8, 9, 10, 11, 12, 14, 15])]
    others = [{"distance": 50.0, "cbr_dcp": 1.0}, {"distance": 2000.0, "ll": 30.0}]
    first, second = schedule([9], [2000], pits=tests + others, boundary=["1+000"]).itertuples()
    assert (first.tests, first.samples, first.measured_cbr, first.measured_min) == (10, 11, 6.9, 6)
    assert (first.measured_mean, first.measured_variation) == (10, 0.298)
    assert (second.tests, second.samples) == (0, 1)
    assert np.isnan(second.measured_cbr)
    assert first.caution == ""


def test_cautions_name_what_the_design_cbr_does_not_show():
    pits = [
        {"distance": 10.0, "uscs": "Pt", "description": "Spongy black PEAT"},
        {"distance": 20.0, "cbr_soaked": 2.0, "compaction": "standard"},
        {"distance": 30.0, "cbr_soaked": 9.0, "compaction": "modified"},
    ]
    (section,) = schedule([6], [1000], pits=pits, unsampled=(0, 400), high_fill=300, design_rule="irc37").itertuples()
    assert (section.share_unsampled, section.share_high_fill) == (0.4, 0.3)
    assert section.caution.split("; ") == [
        "peat in 1 sample",
        "the tests alone give a lower CBR, 2",
        "the tests mix standard and modified compaction",
        "below the rule's minimum CBR of 5",
        "40% unsampled",
        "30% on high fill, which the ground does not govern",
    ]


def test_peat_below_the_window_is_a_caution_unless_it_is_dug_out_or_off_the_road():
    peat = {"route": "A", "uscs": "Pt", "depth": 3.0, "status": "training_only"}
    pits = samples(
        peat | {"distance": 100.0},  # above the floor of the cutting
        peat | {"distance": 2500.0},
        peat | {"distance": 2600.0, "uscs": "CH"},
        peat | {"distance": 2700.0, "status": "set_aside"},
        peat,
    )
    cutting = Formation({"A": (np.array([0, 1000]), np.array([5, 5]))})
    found = peat_beneath(pits, cutting, Settings())
    assert {route: distances.tolist() for route, distances in found.items()} == {"A": [2500]}
    cautions = schedule([10, 25], [2000, 1000], peat=found["A"])["caution"]
    assert cautions.tolist() == ["", "peat below the depth window in 1 sample, so check settlement"]


@pytest.mark.parametrize(
    ("sample", "expected"),
    [
        ({"uscs": "Pt", "organic": 60.0}, ["peat"]),
        ({"moisture": 150.5}, ["peat"]),
        ({"uscs": "Pt", "moisture": 30.0}, ["organic or peaty soil"]),
        ({"description": "Soft peaty CLAY"}, ["organic or peaty soil"]),
        ({"description": "Grey organic SILT"}, ["organic or peaty soil"]),
        ({"organic": 6.0}, ["organic or peaty soil"]),
        ({"ll": 75.0}, ["highly plastic soil"]),
        ({"pi": 35.0, "swell": 3.0}, ["highly plastic soil", "swelling soil"]),
        ({"description": "Black cotton soil"}, ["swelling soil"]),
        ({"description": "Inorganic, non-expansive CLAY, no peat. Repeat test", "ll": 45.0, "swell": 1.0}, []),
        ({"description": "Slightly organic SAND"}, []),
    ],
)
def test_soils_that_cbr_alone_should_not_pass(sample, expected):
    marks = soil_cautions(samples(sample)).iloc[0]
    assert marks.index[marks].tolist() == expected
