"""Files from several vendors, against their published answers."""

from xml.etree import ElementTree

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from cbr_gis import read_alignment
from cbr_gis.locate.join import locate
from cbr_gis.samples import read_samples
from cbr_gis.settings import Settings


@pytest.fixture
def folder(real_data):
    return real_data / "alignments"


@pytest.mark.parametrize(
    ("name", "length", "within", "epsg"),
    [
        ("alignments/aplitop.xml", 5651.083, 0.001, None),
        ("alignments/indot.xml", 2796.679 * 1200 / 3937, 0.001, None),
        ("alignments/inframodel_m3.xml", 1266.246, 0.001, 3875),
        ("alignments/bc003.xml", 1709.845, 0.001, 3944),
        ("alignments/bc003.ifc", 1709.845, 0.001, 3944),
        ("alignments/stn02.ifc", 1458.595, 0.001, 3065),
        ("alignments/n5.geojson", 228_497, 1, 4326),
        ("alignments/nh53.kmz", 131_378, 1, 4326),
        ("uk/a9_centreline.geojson", 7587, 1, 27700),
        ("uk/a1_centreline.geojson", 14_204, 1, 27700),
    ],
)
def test_length_and_crs(real_data, name, length, within, epsg):
    alignment = read_alignment(real_data / name)
    assert max(route.length for route in alignment.routes) == pytest.approx(length, abs=within)
    assert (alignment.crs and alignment.crs.to_epsg()) == epsg


@pytest.mark.parametrize("name", ["aplitop.xml", "indot.xml", "inframodel_m3.xml", "bc003.xml", "stn02.xml"])
def test_each_element_ends_at_its_stated_point_after_its_stated_length(folder, name):
    alignment = read_alignment(folder / name)
    for stated in ElementTree.parse(folder / name).iterfind(".//{*}Alignment"):
        elements = stated.findall("{*}CoordGeom/*[@length]")
        distance = np.cumsum([float(each.get("length")) for each in elements]) * alignment.metres_per_unit
        ends = [[float(value) for value in each.findtext("{*}End").split()[1::-1]] for each in elements]
        assert_allclose(alignment.route(stated.get("name")).point_at(distance), ends, atol=0.001, rtol=0)


@pytest.mark.parametrize("name", ["stn02.xml", "stn02.ifc"])
def test_published_stations_across_an_equation(folder, name):
    route = read_alignment(folder / name).routes[0]
    stations = pd.read_csv(folder / "stn02_stations.csv")["From (mileage)"]
    points = pd.read_csv(folder / "stn02_coordinates.csv")[["Start Point X", "Start Point Y"]]
    assert_allclose(route.point_at(route.distance_at(stations)), points, atol=0.001, rtol=0)
    assert_allclose(route.distance_at([5430, 2000]), [1109.372, np.nan], atol=0.001)


def test_a_full_dxf_sheet_matches_the_design(folder):
    (drawn,) = read_alignment(folder / "stn02.dxf").routes
    (design,) = read_alignment(folder / "stn02.xml").routes
    assert_allclose(drawn.point_at(design.edges(50)), design.point_at(design.edges(50)), atol=0.02, rtol=0)


def test_ifc_and_landxml_of_one_design_agree(folder):
    from_ifc, from_xml = read_alignment(folder / "bc003.ifc"), read_alignment(folder / "bc003.xml")
    assert len(from_ifc.routes) == len(from_xml.routes) == 4
    for route in from_xml.routes:
        twin, (distance, chainage) = from_ifc.route(route.name), route.marks(10)
        assert_allclose(twin.point_at(twin.distance_at(chainage)), route.point_at(distance), atol=0.002, rtol=0)


def test_feet_start_at_the_stated_station(folder):
    assert read_alignment(folder / "indot.xml").routes[0].chainage_at(0) * 3937 / 1200 == pytest.approx(2103.72056)


def test_web_mercator_does_not_stretch_a_long_road(folder):
    alignment = read_alignment(gpd.read_file(folder / "n5.geojson").to_crs(3857))
    assert alignment.routes[0].length == pytest.approx(228_497, abs=1)
    assert "zero at its east end" in alignment.notes[-1]


def test_one_mistyped_hole_is_set_aside(real_data):
    alignment = read_alignment(real_data / "uk/a9_centreline.geojson")
    table = locate(read_samples(real_data / "uk/a9_samples.csv"), alignment, Settings()).table
    lost = table[table["distance"].isna()]
    assert len(table) == 701 and set(lost["hole"]) == {"TPKD110"} and set(lost["status"]) == {"set_aside"}
    assert lost["note"].str.contains("723 km").all()
