"""What the alignment and the samples tell each other."""

import re

import geopandas as gpd
import pandas as pd
import pytest
import shapely

from cbr_gis.errors import InputError
from cbr_gis.locate.intake import check_samples

SURVEY_FOOT = 1200 / 3937


@pytest.fixture
def road(lines):
    return lines("LINESTRING (0 0, 2000 0)")


def test_a_range_of_depth_counts_if_it_reaches_into_the_window(road):
    columns = {"chainage": [100, 300, 500, 700], "depth": ["0-1.5", "0-0.3", "0.1", "1.6-2"], "cbr": 2}
    table = check_samples(columns, road, depth="0.3:1.5").table
    assert table["status"].tolist() == ["used", "training_only", "training_only", "training_only"]


@pytest.mark.parametrize("station", [1250, "12+50"])
def test_a_line_on_a_grid_in_feet_has_stations_in_feet(lines, station):
    road = lines("LINESTRING (6500000 1800000, 6510000 1800000)", stated=2229)
    row = check_samples({"Station": [station], "Offset": 25, "Depth": 2, "CBR": 3}, road).table.iloc[0]
    assert [row["distance"], row["offset"], row["depth"]] == pytest.approx([1250 * SURVEY_FOOT, 7.62, 0.6096])


def test_back_and_ahead_stations_in_an_overlap(tmp_path):
    path = tmp_path / "road.xml"
    path.write_text(
        '<LandXML><Units><Metric linearUnit="meter"/></Units><Alignments><Alignment name="A" staStart="0" '
        'length="1000"><CoordGeom><Line><Start>0 0</Start><End>0 1000</End></Line></CoordGeom>'
        '<StaEquation staInternal="500" staBack="500" staAhead="400"/></Alignment></Alignments></LandXML>'
    )
    table = check_samples({"chainage": ["0+450 BK", "0+450 AH", "0+450"], "cbr": [3, 4, 9]}, path).table
    assert table["distance"].fillna(-1).tolist() == pytest.approx([450, 550, -1])


def test_a_sheet_named_after_a_route_is_on_it(lines, tmp_path):
    both = ("LINESTRING (0 0, 2000 0)", "LINESTRING (0 900, 2000 900)")
    road = lines(*both, attributes={"route": ["Road A", "Road B"]}, route=("Road A",))
    with pd.ExcelWriter(tmp_path / "lab.xlsx") as book:
        for name, cbr in (("Road A", 3), ("Road B", 13)):
            pd.DataFrame({"Chainage": ["0+100"], "CBR": cbr}).to_excel(book, sheet_name=name, index=False)
    table = check_samples(tmp_path / "lab.xlsx", road).table
    assert table[["route", "status"]].to_numpy().tolist() == [["Road A", "used"], ["Road B", "training_only"]]


def test_a_distant_borrow_pit_still_trains(road):
    columns = {"x": [500, 500], "y": [5, 9000], "layer": ["Subgrade", "Borrow pit"], "cbr": [3, 30]}
    assert check_samples(columns, road).table["status"].tolist() == ["used", "training_only"]


def test_a_start_chainage_is_in_the_notation_of_the_samples():
    line = gpd.GeoSeries([shapely.LineString([(400_000, 300_000), (402_000, 300_000)])], crs=27700)
    table = check_samples({"Estaca": ["10+5"], "ISC": 3}, line, start_chainage="5+10").table
    assert table["distance"][0] == pytest.approx(205 - 110)


def test_no_location_column_is_named_as_the_cause(road):
    with pytest.raises(InputError, match=r"No column of chainage or coordinates.*'Where'.*--column"):
        check_samples({"Where": ["by the bridge"], "CBR": 3}, road)


def test_a_rejected_row_is_set_aside_with_its_reason(road):
    intake = check_samples({"chainage": [100, 300], "cbr": [2, 9]}, road)
    table = intake.rejecting([True, False], "Specimen disturbed").table
    assert table[["status", "rejected"]].to_numpy().tolist() == [["set_aside", True], ["used", False]]
    assert table["note"][0] == "rejected: Specimen disturbed" and not intake.table["rejected"].any()


def test_one_run_of_chainage_along_streets_of_two_names_is_one_road():
    shapes = shapely.from_wkt(["LINESTRING(0 0,1000 0)", "LINESTRING(1000 0,2000 0)"])
    streets = gpd.GeoDataFrame({"name": ["High Street", "Mill Lane"]}, geometry=shapes)
    pits = {"chainage": [200, 1500], "cbr": 5}
    assert check_samples(pits, streets, crs="local").table["x"].tolist() == [200, 1500]
    named = check_samples({"route": "Mill Lane", "chainage": [200], "cbr": 5}, streets, crs="local")
    assert named.table["x"].tolist() == [1200]


@pytest.mark.parametrize(("crs", "header"), [(2229, "Station"), (32611, "Station (ft)")])
def test_the_road_of_a_job_in_feet_is_described_in_feet(crs, header):
    parts = ["LINESTRING (6500000 1800000, 6505000 1800000)", "LINESTRING (6505010 1800000, 6510000 1800000)"]
    road = gpd.GeoSeries.from_wkt(parts, crs=2229).to_crs(crs)
    notes = " ".join(check_samples({header: ["12+50"], "CBR": 3}, road).alignment.notes)
    assert re.search(r"up to 10\.0\d ft.* is (10,00\d|9,99\d)\.\d ft long", notes) and not re.search(r"\d k?m\b", notes)
