from dataclasses import replace

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from cbr_gis import read_alignment
from cbr_gis.errors import InputError
from cbr_gis.locate.join import locate
from cbr_gis.locate.placement import AGREEMENT, END_REACH
from cbr_gis.messages import WarningNote
from cbr_gis.samples import read_samples
from cbr_gis.samples.schema import BORROW_COLUMNS, HOLE_COLUMNS, STRATUM_COLUMNS, typed
from cbr_gis.settings import Settings

EAST = "LINESTRING(0 0, 1000 0)"
NAN = np.nan


@pytest.fixture
def road(lines):
    return lines(EAST)


@pytest.fixture
def pair(lines):
    return lines(EAST, "LINESTRING(0 10, 2000 10)", attributes={"route": ["10000", "NH-53"]})


@pytest.fixture
def kenya(lines):
    return lines("LINESTRING(36.8 -1.3, 36.9 -1.3)", stated=4326)


def test_chainage_gives_position_and_position_gives_chainage(road, located):
    table = located(road, chainage=[200, NAN], offset=[-7, NAN], easting=[NAN, 640], northing=[NAN, -12])
    assert_allclose(
        table[["chainage", "distance", "offset", "x", "y"]], [[200, 200, -7, 200, 7], [640, 640, 12, 640, -12]]
    )
    assert table[["route", "status", "note"]].to_numpy().tolist() == [["route", "used", ""]] * 2


def test_the_first_and_last_chainage_are_used(road, located):
    table = located(road, chainage=[0, 1000])
    assert table[["distance", "status", "note"]].to_numpy().tolist() == [[0, "used", ""], [1000, "used", ""]]


def test_samples_past_the_ends(road, located):
    table = located(road, chainage=[1004, -60, NAN, NAN], easting=[NAN, NAN, -3, 1100], northing=[NAN, NAN, 0, 0])
    assert table["status"].tolist() == ["used", "set_aside", "used", "training_only"]
    assert_allclose(table["distance"], [1000, NAN, 0, NAN])
    assert "4 m beyond" in table["note"][0] and "runs from 0 to 1000" in table["note"][1]


def test_far_and_unlocated_samples_are_accounted_for(road, located):
    table = located(
        road, chainage=[5, 5, NAN, NAN], offset=[250, 251, NAN, NAN], x=[NAN, NAN, 500, NAN], y=[NAN, NAN, 5000, NAN]
    )
    assert table["status"].tolist() == ["used", "set_aside", "set_aside", "training_only"]
    assert "5,000 m from the road" in table["note"][2] and table["note"][3] == "no location"


def test_a_sample_joins_its_named_route_or_else_the_nearest(pair, located):
    table = located(pair, route=["", "10000", "Lane"], x=[500, 500, 500], y=[9, 9, 9])
    assert table["route"].tolist() == ["NH-53", "10000", "NH-53"]
    assert_allclose(table["offset"], [1, -9, 1])
    assert "no route 'Lane'" in table["note"][2]


@pytest.mark.parametrize(("typed", "name"), [(10000, "10000"), (10000.0, "10000"), ("nh 53", "NH-53")])
def test_route_names_match_as_people_type_them(pair, located, typed, name):
    assert located(pair, route=[typed], chainage=[300])["route"].tolist() == [name]


def test_one_road_needs_no_matching_name(road, located):
    assert located(road, route=["A9", "A9"], chainage=[100, 300])["status"].tolist() == ["used", "used"]


def test_samples_of_a_route_that_is_left_out_only_train(lines, located):
    alignment = lines(EAST, "LINESTRING(0 10, 2000 10)", attributes={"route": ["A", "B"]}, route="A")
    assert located(alignment, route=["A", "B"], chainage=[100, 100])["status"].tolist() == ["used", "training_only"]
    with pytest.raises(InputError, match="samples name 'B'"):
        located(alignment, route=["B"], chainage=[100])


def test_chainage_alone_cannot_choose_between_routes(pair, located):
    assert located(pair, chainage=[1500])["route"].tolist() == ["NH-53"]
    with pytest.raises(InputError, match="Choose one with --route"):
        located(pair, chainage=[500, 1500])


def test_chainage_and_coordinates_that_disagree_get_a_note(road, located):
    table = located(road, chainage=[300, 300, 300], x=[304, 700, 300], y=[2, 2, 90_000])
    assert_allclose(table[["chainage", "x"]], [[300, 304], [700, 700], [300, 300]])
    assert table["note"][0] == "" and "given as 300" in table["note"][1] and "chainage was used" in table["note"][2]


def test_a_stated_chainage_picks_the_limb_of_a_hairpin(lines, located):
    table = located(lines("LINESTRING(0 0, 500 0, 500 20, 0 20)"), chainage=[100, NAN], x=[100, 100], y=[12, 12])
    assert table[["chainage", "offset", "note"]].to_numpy().tolist() == [[100, -12, ""], [920, -8, ""]]


def test_an_overlap_is_settled_only_by_coordinates(landxml, located):
    alignment = read_alignment(landxml(extra='<StaEquation staInternal="600" staAhead="400"/>'))
    table = located(alignment, chainage=[500, 500, 500, 700], x=[NAN, 501, 702, NAN], y=[NAN, 0, 0, NAN])
    assert_allclose(table["distance"], [NAN, 500, 700, 900])
    assert table["status"][0] == "training_only" and "occurs more than once" in table["note"][0]


def test_a_chainage_that_an_equation_skips_is_set_aside(landxml, located):
    alignment = read_alignment(landxml(extra='<StaEquation staInternal="600" staAhead="900"/>'))
    table = located(alignment, chainage=[100, 700])
    assert table["status"][1] == "set_aside" and "does not exist" in table["note"][1]


def test_latitude_and_longitude_join_a_projected_road(lines, located):
    alignment = lines("LINESTRING(500000 0, 500000 2000)", stated=32631)
    table = located(alignment, latitude=[0.01], longitude=[3.0])
    assert_allclose(table[["chainage", "offset", "x"]], [[1105.743 * 0.9996, 0, 500_000]], atol=0.01)


def test_swapped_latitude_and_longitude_are_named(kenya, located):
    with pytest.raises(InputError, match="latitude and longitude are swapped"):
        located(kenya, latitude=[36.81, 36.85], longitude=[-1.3, -1.3])
    table = located(kenya, latitude=[-1.3, -1.3, 36.85], longitude=[36.81, 36.82, -1.3])
    assert table["status"][2] == "set_aside" and "swapped" in table["note"][2]


def test_other_usual_slips_are_named(road, kenya, lines, located):
    with pytest.raises(InputError, match="easting and northing are swapped"):
        located(road, easting=[0, 5], northing=[600, 800])
    with pytest.raises(InputError, match="latitude has the wrong sign"):
        located(kenya, latitude=[1.3], longitude=[36.85])
    utm = gpd.GeoSeries.from_xy([36.85], [-1.3], crs=4326).to_crs(32737)
    with pytest.raises(InputError, match=r"EPSG:32737.*--samples-crs"):
        located(kenya, easting=utm.x, northing=utm.y)
    with pytest.raises(InputError, match=r"no CRS.*--crs"):
        located(road, latitude=[1.3], longitude=[36.85])


def test_every_sample_far_from_the_road_is_an_error(road, located):
    with pytest.raises(InputError, match=r"No sample lies on the road.*90 km.*--samples-crs"):
        located(road, x=[500, 600], y=[90_000, 95_000])
    with pytest.raises(InputError, match="--start-chainage"):
        located(road, chainage=[12_000, 12_500])


def test_chainages_that_would_fit_a_later_start_are_not_misplaced(lines, road, located):
    chainages = np.arange(600, 1601, 100)
    with pytest.raises(InputError, match=r"run from 600 to 1600.*--start-chainage"):
        located(road, chainage=chainages)
    assert (located(road, {"start_chainage": "0"}, chainage=chainages)["status"] == "used").sum() == 5


def test_a_weak_result_in_an_overlap_is_at_both_places(landxml, located):
    alignment = read_alignment(landxml(extra='<StaEquation staInternal="600" staAhead="400"/>'))
    table = located(alignment, chainage=[100, 450, 550], cbr=[2, 2, 20])
    assert_allclose(table[["chainage", "distance", "x"]], [[100] * 3, [450] * 3, [550, NAN, NAN], [450, 650, 650]])
    assert table["second_place"].tolist() == [False, False, False, True] and table["hole_id"].is_unique


def test_only_weak_ground_is_carried_back_from_well_past_the_end(road, located):
    table = located(road, x=[1015, 1015, 1060, NAN], y=[0, 9, 0, NAN], chainage=[NAN] * 3 + [1040], cbr=[2, 20, 2, 2])
    assert_allclose(table["distance"], [1000, NAN, NAN, 1000])


def test_the_side_is_that_of_the_offset_unless_it_is_stated(road, located):
    table = located(
        road, {"by": "side"}, chainage=[1, 2, 3, 4, 5], offset=[-6, 6, 0, NAN, NAN], side=[""] * 4 + ["LHS"]
    )
    assert table["side"].tolist() == ["left", "right", "centre", "", "left"]
    assert table["strip"][:4].tolist() == ["left", "right", "", ""]


def with_logs(alignment, holes, strata=(), areas=()):
    samples = replace(
        read_samples({"chainage": ["0+100"], "cbr": 8}),
        holes=typed(pd.DataFrame(holes).assign(hole=lambda table: table["hole_id"]), HOLE_COLUMNS),
        strata=typed(pd.DataFrame(strata), STRATUM_COLUMNS),
        borrow_areas=typed(pd.DataFrame(areas), BORROW_COLUMNS),
    )
    return locate(samples, alignment, Settings())


def test_holes_far_from_the_road_share_one_note_and_are_not_drawn(road):
    holes = {"hole_id": [f"P{at}" for at in range(50)], "x": 300.0, "y": [-4, 400] + [723_000] * 48}
    placed = with_logs(road, holes, {"hole_id": ["P2", "P0"], "soil": ["peat", "clay"]})
    assert_allclose(placed.holes[["distance", "y"]][:3], [[300, -4], [NAN, 400], [NAN, NAN]])
    assert_allclose(placed.strata[["distance", "offset"]], [[NAN, NAN], [300, 4]])
    hazard, note = [note for note in placed.notes if "hole" in note]
    assert isinstance(hazard, WarningNote) and hazard.startswith("Peat or soft ground") and "'P2'" in hazard
    assert "49 holes" in note and "723 km" in note


def test_peat_in_an_overlap_is_logged_at_both_places(landxml):
    alignment = read_alignment(landxml(extra='<StaEquation staInternal="600" staAhead="400"/>'))
    placed = with_logs(
        alignment, {"hole_id": ["A", "B"], "chainage": 450}, {"hole_id": ["A", "B"], "soil": ["peat", "sand"]}
    )
    for table in (placed.holes, placed.strata):
        assert_allclose(table["distance"], [450, NAN, 650])
    assert placed.strata["hole_id"].tolist() == placed.holes["hole_id"].tolist()


def test_a_borrow_area_is_drawn_where_its_haul_meets_the_road(road):
    areas = with_logs(
        road, {"hole_id": []}, areas={"name": ["B1", "B2"], "chainage": [700, 5000], "lead": 3000}
    ).borrow_areas
    assert_allclose(areas[["chainage", "distance", "x", "y"]], [[700, 700, 700, 0], [5000, NAN, NAN, NAN]])


@given(
    st.lists(
        st.tuples(
            *(st.floats(*span) | st.just(NAN) for span in [(-99, 1300), (-400, 400), (-99, 1300), (-4000, 4000)])
        ),
        max_size=6,
    )
)
@settings(max_examples=20)
def test_each_sample_is_on_the_road_where_it_is_drawn_or_says_why_not(lines, located, rows):
    chainage, offset, x, y = np.array([*[(500, 0, 500, 0)] * 8, *rows]).round(1).T
    names = [f"TP{number}" for number in range(len(x))]
    table = located(lines(EAST), {"start_chainage": "0"}, hole=names, chainage=chainage, offset=offset, x=x, y=y)
    placed = table["distance"].notna()
    assert len(table) == len(x) and (placed == (table["status"] == "used")).all() and all(table["note"][~placed])
    assert (table["x"] - table["distance"])[placed].abs().max() <= AGREEMENT + END_REACH
