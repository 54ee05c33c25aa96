"""Soft spots, against lengths and volumes worked out by hand."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from cbr_gis import map_corridor
from tests.design.logged_road import SAND, Hole, LoggedRoad, peat, sound
from tests.jobs import straight_road


@pytest.fixture
def road(tmp_path):
    return partial(LoggedRoad, tmp_path)


def test_a_spot_ends_halfway_to_the_sound_holes_and_is_likely_weak(road):
    found = road([*sound(900, 1060), peat(1000)], width=8)
    assert found.spots.to_dict("records") == [
        {
            "distance_from": 950, "distance_to": 1030, "length": 80, "confirmed_length": 80, "depth": 1.2,
            "soil": "peat", "unit": "peat", "reason": "H1000, peat to 1.20 m", "decided": False, "width": 8,
            "volume": 80 * 8 * 1.2, "provisional": 0,
        }
    ]  # fmt: skip
    assert [each[:3] for each in found.flagged] == [[950, 1030, "likely"]]
    assert found.stretches["reason"].tolist() == ["Soft spot: H1000, peat to 1.20 m."]
    assert np.flatnonzero(found.profile.distribution.cdf(5) > 0.7).tolist() == list(range(95, 103))
    assert found.profile.remaining.cdf(5).max() < 0.03


@pytest.mark.parametrize(
    ("holes", "dug"),
    [
        ([peat(1000)], [[500, 1500, 1.2]]),
        ([peat(600, 1), peat(1400, 2)], [[300, 1700, 1.5]]),
        ([peat(600), *sound(800), peat(1000)], [[300, 700, 1.2], [900, 1500, 1.2]]),
        ([peat(1000, 0.3)], []),
        ([Hole(1000, ((0.6, "Peaty TOPSOIL"), (2, "Firm peaty CLAY with pockets of peat")))], []),
        ([Hole(1000, ((1, SAND), (2.5, "PEAT"), (2.7, SAND), (3, "PEAT"), (5, SAND), (6, "PEAT")))], [[500, 1500, 3]]),
        ([Hole(1000, ((2, SAND), (3, "PEAT")))], []),
        ([peat(1000, offset=60), *sound(1000)], []),
        ([Hole(each, probe=0.8 * (1000 <= each <= 1040)) for each in range(980, 1061, 10)], [[995, 1045, 0.8]]),
        ([peat(1002, offset=10), *(Hole(each, probe=0) for each in range(900, 1101, 5))], [[990, 1010, 1.2]]),
        ([peat(1000), Hole(1040, (), ((0.5, 4),))], [[500, 1500, 1.2]]),
    ],
    ids=[
        "alone", "between two, at their mean depth", "parted by a sound hole",
        "stripped", "not peat", "buried, and followed down", "below the window",
        "beside a road that is sound", "probes", "probes cannot overrule a log",
        "an undescribed weak test does not end it",
    ],
)  # fmt: skip
def test_peat(road, holes, dug):
    assert road([*sound(0, 2000), *holes]).dug == dug


def test_the_reason_says_when_the_depth_is_a_mean(road):
    assert road([*sound(500, 800), peat(600, 1), peat(700, 2)]).spots["reason"].tolist() == [
        "H700, peat to 2.00 m; H600, peat to 1.00 m. On average 1.50 m below formation"
    ]


def test_what_no_hole_confirms_is_provisional(road):
    (spot,) = road([*sound(0, 2000), peat(600), peat(1400)]).spots.itertuples()
    assert (spot.length, spot.confirmed_length) == (1400, 400)
    assert (spot.volume, spot.provisional) == pytest.approx((400 * 10 * 1.2, 1000 * 10 * 1.2))


def test_a_spot_says_how_little_it_rests_on(road):
    (reason,) = road([*sound(900, 1100), Hole(1000, probe=1, offset=-46)]).spots["reason"]
    assert reason.endswith("It rests on 1 probe, 46 m left of the line")


def test_the_engineer_can_delete_a_spot_and_its_peat_is_then_a_hazard(road):
    found = road([*sound(900, 1100), peat(1000)], decided=[(950, 1050, 0, "Dug in the first contract")])
    assert found.dug == []
    assert found.ground.hazards[["hazard", "hole"]].to_numpy().tolist() == [["peat", "H1000"]]


def test_a_spot_takes_the_cbr_of_its_own_tests(road):
    clay = [Hole(each, ((1.2, "Very soft CLAY"), (3, SAND)), ((0.5, cbr),)) for each, cbr in ((980, 2), (1020, 3))]
    found = road([*sound(900, 1100), *clay])
    assert 2 <= found.profile.distribution.quantile(0.5)[100] <= 3
    assert found.samples["dug_out"].tolist() == (found.samples["cbr"] < 5).tolist()


def test_a_cutting_removes_what_lies_above_formation(road, tmp_path):
    """The cut deepens from 0 at 1000 to 2.2 m at 1100. Peat to 1.2 m is left for 50 m, 0.65 m deep on average."""
    (tmp_path / "cut.csv").write_text("chainage,cut\n0,0\n1000,0\n1100,2.2\n2000,2.2\n")
    assert road([*sound(0, 960), peat(1040), peat(1500)], formation=tmp_path / "cut.csv").dug == [[1000, 1050, 0.7]]


@pytest.mark.parametrize(("strip", "dug"), [("left", [[950, 1050, 1.2]]), ("right", [])])
def test_peat_on_one_side_is_a_spot_of_that_strip(road, strip, dug):
    sides = [Hole(each, tests=((0.5, 12),), offset=offset) for each in (900, 1100) for offset in (-3, 3)]
    holes = [*sides, peat(1000, offset=-3), Hole(1000, offset=3)]
    assert road(holes, profile={"strip": strip}, by="side").dug == dug


def test_a_decided_spot_replaces_what_it_overlaps_and_hides_no_peat(road):
    found = road([*sound(800, 1200), peat(1000)], decided=[(1052, 1300, 2, "Probes"), (1250, 1400, 0.5, "Ditch")])
    assert found.dug == [[900, 1052, 1.2], [1052, 1250, 2], [1250, 1400, 0.5]]
    assert found.spots["decided"].tolist() == [False, True, True]
    assert found.spots["volume"].sum() == pytest.approx(10 * (152 * 1.2 + 198 * 2 + 150 * 0.5))


@pytest.mark.parametrize(
    ("log", "dug"),
    [
        (((0.8, "Very soft CLAY"), (2, SAND)), [[150, 250, 0.8]]),
        (((4, "Very soft CLAY"),), [[150, 250, 2]]),
        (((1, "Soft organic SILT"), (2, SAND)), [[150, 250, 1]]),
        (((0.8, "Soft to firm CLAY"), (2, SAND)), []),
    ],
    ids=["to its base", "to half a metre below the window", "soft and organic", "only soft to firm"],
)
def test_very_soft_ground(road, log, dug):
    assert road([*sound(0, 100, 300), Hole(200, log)]).dug == dug


def test_a_cutting_between_two_holes_reaches_their_deeper_layers(road, tmp_path):
    """The cut of 3 m puts formation 1 m into the clay, which is dug to 2 m below it."""
    (tmp_path / "cut.csv").write_text("chainage,cut\n0,0\n749,0\n750,3\n850,3\n851,0\n2000,0\n")
    holes = [Hole(each, ((2, "Stiff CLAY"), (6, "Very soft CLAY")), ((0.5, 12),)) for each in (600, 1000)]
    assert road(holes, formation=tmp_path / "cut.csv").dug == [[750, 850, 2]]


def test_a_log_that_states_only_its_side_is_of_that_side():
    pits = pd.DataFrame({"hole": list("ABCDEF"), "chainage": np.repeat([100, 200, 300], 2), "side": ["L", "R"] * 3})
    logs = pits.assign(depth=0, depth_to=1, description=["SAND", "SAND", "PEAT", "SAND", "SAND", "SAND"])
    result = map_corridor(pd.concat([logs, pits.drop(2).assign(depth=0.5, cbr=12)]), straight_road(400), by="side")
    assert result.soft_spots[["strip", "chainage_from", "chainage_to"]].to_numpy().tolist() == [["left", 150, 250]]


def test_a_road_in_feet_has_whole_feet(road):
    spots = road([*sound(2340, 3660), peat(3000, 1)], chainage_format="ft").spots
    assert (spots[["distance_from", "distance_to", "depth"]] / 0.3048).round(3).values.tolist() == [[2670, 3330, 3.5]]
    assert spots["reason"].tolist() == ["H3000, peat to 3.3 ft"]


def test_why_a_place_is_as_it_is(road):
    rows = road(
        [*sound(700, 1300, 1500), peat(960), peat(1100), Hole(1800, ((0.3, "TOPSOIL"), (2, "Firm CLAY")))]
    ).governing

    def at(distance):
        spanning = rows[(rows["distance_from"] <= distance) & (distance <= rows["distance_to"])]
        return spanning[["hole", "description", "result", "weak"]].to_numpy().tolist()

    assert at(1000) == [["H960", "Fibrous PEAT", "", True], ["H1100", "Fibrous PEAT", "", True]]
    assert at(1400) == [["H1300", SAND, "12", False], ["H1500", SAND, "12", False]]
    assert at(1900) == [["H1800", "Firm CLAY", "", False]]


@given(st.dictionaries(st.integers(1, 1999), st.sampled_from([0, 0.2, 0.6, 2]), min_size=1, max_size=12))
@settings(max_examples=8, phases=[Phase.generate])
def test_all_peat_on_the_road_is_dug_out_once_and_flagged(tmp_path_factory, probes):
    holes = [*sound(0), *(Hole(chainage, probe=depth) for chainage, depth in probes.items())]
    found = LoggedRoad(tmp_path_factory.mktemp("road"), holes)
    spots = found.spots
    assert (spots["distance_from"].to_numpy()[1:] >= spots["distance_to"].to_numpy()[:-1]).all()
    assert (spots["volume"] + spots["provisional"]).tolist() == pytest.approx(
        (spots["length"] * 10 * spots["depth"].round(1)).tolist()
    )
    for chainage in (each for each, depth in probes.items() if depth > 0.3):
        assert any(start <= chainage <= end for start, end, _ in found.dug)
        assert any(start <= chainage <= end and level == "likely" for start, end, level, _ in found.flagged)


@pytest.mark.parametrize("second_phase", [False, True])
def test_the_peat_of_the_a9(real_data, second_phase):
    """Three invented sound tests elsewhere must not dissolve it."""
    later = pd.DataFrame({"hole": ["N1", "N2", "N3"], "chainage": [500, 2700, 5200], "depth": 0.6, "soaked cbr": 25})
    sources = [real_data / "uk/a9.ags", *[later] * second_phase]
    result = map_corridor(sources, real_data / "uk/a9_centreline.geojson", next_tests=0)

    def holding(layer, chainage):
        return layer[(layer["chainage_from"] <= chainage) & (chainage <= layer["chainage_to"])]

    for chainage, hole in ((2055, "BHKD110"), (6049, "TPKD098")):
        assert hole in holding(result.soft_spots, chainage)["reason"].item()
    assert result.low_stretches["length"].sum() < result.lengths["total"] / 2
    weak = result.samples.query("status == 'used' and cbr < 5")["chainage"]
    assert len(weak) >= 10 and all(len(holding(result.low_stretches, each)) for each in weak)
