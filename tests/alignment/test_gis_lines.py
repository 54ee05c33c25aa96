import http.server
import json
import threading

import geopandas as gpd
import numpy as np
import pyogrio
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from pyproj import Geod

from cbr_gis import read_alignment
from cbr_gis.errors import InputError
from cbr_gis.settings import Settings

IN_BRITAIN = "LINESTRING(400000 300000, 401000 300000)"


def geojson(path, coordinates, **members):
    feature = {"type": "Feature", "properties": {}, "geometry": {"type": "LineString", "coordinates": coordinates}}
    path.write_text(json.dumps({"type": "FeatureCollection", **members, "features": [feature]}))
    return path


def test_parts_drawn_from_their_middle_make_one_route_and_say_where_zero_is(lines):
    alignment = lines("MULTILINESTRING((100 0,200 0),(100 0,0 0))")
    assert [route.length for route in alignment.routes] == [200]
    assert "zero at its west end (E 0.0, N 0.0)" in alignment.notes[-1]


@given(st.permutations(range(6)), st.lists(st.booleans(), min_size=6, max_size=6))
def test_parts_join_in_any_order_and_direction(lines, order, flipped):
    vertices = np.array([[0, 0], [30, 40], [130, 40], [130, 50], [100, 90], [100, 300], [400, 700]])
    parts = [shapely.LineString(vertices[at : at + 2][:: -1 if flipped[at] else 1]).wkt for at in order]
    (route,) = lines(*parts).routes
    assert route.xy.tolist() in (vertices.tolist(), vertices[::-1].tolist())


@pytest.mark.parametrize(
    "parts",
    [
        ["LINESTRING(0 0,100 0)", "LINESTRING(103 0,200 0)"],
        ["LINESTRING(0 0,104 0)", "LINESTRING(100 0,200 0)"],
        ["LINESTRING(0 0,100 0)", "LINESTRING(100 0,200 0)", "LINESTRING(200 0,100 0)"],
        ["LINESTRING(0 0,100 0)", "LINESTRING(100 0,200 0)", "LINESTRING(100 0,101 2)"],
        ["LINESTRING(0 0,0 0,100 0,100 0)", "LINESTRING(100 0,100 0)", "LINESTRING(100 0,200 0)"],
        ["GEOMETRYCOLLECTION(POINT(5 5),MULTILINESTRING Z((0 0 1,200 0 90)))", "LINESTRING EMPTY", None],
    ],
    ids=["gap", "overlap", "copy", "stub", "repeated vertices", "mixed"],
)
def test_untidy_drawing_gives_the_clean_route(lines, parts):
    (route,) = lines(*parts).routes
    assert_allclose(route.point_at([0, 150, route.length]), [[0, 0], [150, 0], [200, 0]])
    assert route.length == pytest.approx(200)


def test_a_feature_with_no_line_is_a_warning(lines):
    assert any("1 feature with no readable line" in note for note in lines("LINESTRING(0 0,100 0)", None).notes)


def test_carriageways_told_apart_by_a_sign_stay_apart(lines):
    alignment = lines("LINESTRING(0 0,100 0)", "LINESTRING(100 0,50 9,0 0)", attributes={"route": ["7+", "7-"]})
    assert (alignment.find("07-"), alignment.find("7")) == (1, None)


def test_a_ring_starts_where_its_first_part_does(lines):
    (route,) = lines("LINESTRING(0 0,100 0,100 100)", "LINESTRING(0 0,0 100)", "LINESTRING(100 100,0 100)").routes
    assert_allclose(route.point_at([0, 50, 400]), [[0, 0], [50, 0], [0, 0]])


def test_a_branch_is_refused_with_its_place(lines):
    with pytest.raises(InputError, match=r"branches at E 100.0, N 0.0.*--route-field"):
        lines("LINESTRING(0 0,100 0)", "LINESTRING(100 0,200 0)", "LINESTRING(100 0,100 90)")


def test_names_settle_a_branch(lines):
    parts = "LINESTRING(0 0,100 0)", "LINESTRING(100 0,200 0)", "LINESTRING(100 0,100 90)"
    layer = lines(*parts, attributes={"name": ["Main", "Main", "Spur"]}).layer()
    assert layer[["route", "length"]].to_numpy().tolist() == [["Main", 200], ["Spur", 90]]


def test_lines_side_by_side_are_not_joined_into_a_hairpin(lines):
    assert [route.length for route in lines("LINESTRING(0 0,500 0)", "LINESTRING(0 10,500 10)").routes] == [500, 500]


def test_a_wide_gap_splits_a_route_and_says_where(lines):
    alignment = lines("LINESTRING(0 0,100 0)", "LINESTRING(400 0,900 0)", attributes={"route": ["A", "A"]})
    assert [route.name for route in alignment.routes] == ["A (1)", "A (2)"]
    assert any("a gap of 300 m at E 400.0" in note for note in alignment.notes)


IN_A_ROW = "LINESTRING(0 0,100 0)", "LINESTRING(100 0,300 0)", "LINESTRING(300 0,700 0)"
TEE = *IN_A_ROW[:2], "LINESTRING(200 0,200 400)"
FORK = *IN_A_ROW[:2], "LINESTRING(100 0,100 400)"


@pytest.mark.parametrize("parts", [IN_A_ROW, TEE, FORK])
@pytest.mark.parametrize(
    "names", [["A9", "A1", "B851"], ["Mill Lane", "Link", "Ramp 2"], ["Road 1", "Road 2", "Road 3"]]
)
def test_touching_lines_with_their_own_names_are_each_a_route(lines, parts, names):
    routes = lines(*parts, attributes={"name": names}).routes
    assert {route.name: route.length for route in routes} == dict(zip(names, [100, 200, 400], strict=True))


@pytest.mark.parametrize(
    ("parts", "attributes", "lengths"),
    [
        (IN_A_ROW, {"name": ["A9 part 1", "A9 (2)", "A9 km 0.3 to 0.7"]}, {"route": 700}),
        (IN_A_ROW, {"name": ["A9", "", "A9"]}, {"A9": 700}),
        (IN_A_ROW, {"id": ["L1", "L2", "L3"]}, {"route": 700}),
        (IN_A_ROW, {"name": ["A9, section A", "A9, section B", "B851"]}, {"A9": 300, "B851": 400}),
        (TEE, {"name": ["Line 1", "Line 2", "Line 3"]}, {"Line 1": 100, "Line 2": 200, "Line 3": 400}),
    ],
)
def test_names_that_number_the_parts_of_a_line_do_not_split_it(lines, parts, attributes, lengths):
    assert {route.name: route.length for route in lines(*parts, attributes=attributes).routes} == lengths


def test_a_route_attribute_splits_lines_that_touch(lines):
    parts = "LINESTRING(0 0,100 0)", "LINESTRING(100 0,300 0)"
    assert len(lines(*parts, attributes={"ROUTE_ID": [7, 8]}).routes) == 2
    assert len(lines(*parts, attributes={"name": ["Part 1", "Part 2"]}).routes) == 1
    assert len(lines(*parts, attributes={"name": ["A", "B"]}, route_field="NAME").routes) == 2
    assert lines(*parts, attributes={"name": ["A", "B"]}, route="b").route("B").length == 200


def test_an_unknown_route_lists_the_known_ones(lines):
    with pytest.raises(InputError, match=r"no route 'C'.*'A'"):
        lines("LINESTRING(0 0,100 0)", attributes={"route": ["A"]}, route="C")


@pytest.mark.parametrize("start", ["12+350", "12350", "Km 12+350"])
def test_start_chainage_and_reverse(lines, start):
    route = lines("LINESTRING(0 0,1000 0)", start_chainage=start, reverse=True).routes[0]
    assert_allclose(route.point_at(route.distance_at(12_450), 5), [[900, 5]])


@pytest.mark.parametrize("suffix", ["gpkg", "shp"])
def test_m_values_in_a_file_are_chainage(tmp_path, suffix):
    wkb = shapely.to_wkb(shapely.from_wkt(["LINESTRING M(0 0 5000,1000 0 6100)"]), flavor="iso")
    path = tmp_path / f"road.{suffix}"
    pyogrio.raw.write(path, wkb, [], [], geometry_type="Unknown", crs="EPSG:27700")
    route = read_alignment(path).routes[0]
    assert route.chainage_at(500) == pytest.approx(5550)
    assert_allclose(route.point_at(route.distance_at(5550)), [[500, 0]])


@pytest.mark.parametrize(
    ("wkt", "at_x_250"),
    [
        ("LINESTRING M(0 0 5,1000 0 6)", 5250),
        ("LINESTRING M(0 0 6000,1000 0 5000)", 5750),
        ("MULTILINESTRING M((0 0 0,200 0 200),(200 0 3000,1000 0 3800))", 3050),
        ("MULTILINESTRING M((0 0 0,200 0 200),(200 0 0,1000 0 800))", 250),
        ("LINESTRING M(0 0 5000,500 0 NaN,1000 0 6000)", 250),
        ("LINESTRING M(0 0 0,1000 0 0)", 250),
        ("LINESTRING M(0 0 0,1000 0 100)", 250),
    ],
    ids=["kilometres", "falling", "equation", "restart", "missing", "zeros", "percent"],
)
def test_m_values_count_only_when_they_are_a_valid_chainage(lines, wkt, at_x_250):
    route = lines(wkt).routes[0]
    assert route.chainage_at(route.project([250, 0])[0]) == pytest.approx(at_x_250)


@pytest.mark.parametrize("crs", [4326, 4269, 3857, 3395, 2163])
def test_degrees_and_grids_that_are_out_of_scale_give_ground_length(crs):
    road = gpd.GeoSeries([shapely.LineString([(-70.0, 44.0), (-70.0, 44.1)])], crs=4326).to_crs(crs)
    route, ellipsoid = read_alignment(road).routes[0], Geod(ellps="WGS84")
    assert route.length == pytest.approx(ellipsoid.inv(-70, 44, -70, 44.1)[2], rel=2e-3 if crs == 2163 else 1e-6)
    pit = gpd.GeoSeries([shapely.Point(ellipsoid.fwd(-70, 44.05, 90, 100)[:2])], crs=4326).to_crs(crs)
    assert route.project(pit.get_coordinates())[1] == pytest.approx(100, abs=0.5 if crs == 2163 else 0.01)


def test_web_mercator_gives_ground_length_even_at_the_equator(lines):
    # A degree of latitude is 110,574 m there, and 111,325 m on the map.
    assert lines("LINESTRING(0 0, 0 111325.14)", stated=3857).routes[0].length == pytest.approx(110_574, abs=1)


def test_a_grid_that_is_true_to_scale_gives_grid_length(lines):
    assert lines(IN_BRITAIN, stated=27700).routes[0].length == 1000


def test_a_grid_in_feet_gives_metres(lines):
    alignment = lines("LINESTRING(1000000 200000, 1003937 200000)", stated=2263)
    assert_allclose(alignment.routes[0].project([1003937, 199606.3]), [[1200], [120]])


@pytest.mark.parametrize(("crs", "start"), [(2048, (18.5, -33.9)), (5513, (15.0, 50.0))])
def test_right_stays_right_on_grids_that_face_south(crs, start):
    east, north = start
    shapes = [shapely.LineString([start, (east, north + 0.01)]), shapely.Point(east + 0.001, north + 0.005)]
    road = gpd.GeoSeries(shapes, crs=4326).to_crs(crs)
    assert read_alignment(road).routes[0].project(road[1:].get_coordinates())[1] > 70


def test_a_road_may_cross_the_antimeridian(lines):
    route = lines("LINESTRING(179.99 0, -179.99 0)", stated=4326).routes[0]
    assert route.length == pytest.approx(2226.39, abs=0.01)
    assert route.project([-179.995, 0])[0] == pytest.approx(1669.79, abs=0.01)


def test_offsets_are_true_on_a_road_across_a_continent(lines):
    route = lines("LINESTRING(0 0, 8 0, 16 0, 24 0, 32 0, 40 0)", stated=4326).routes[0]
    assert route.project([39.9, -0.001])[1] == pytest.approx(110.574, abs=0.02)


@pytest.mark.parametrize("coordinates", [[[400000, 300000], [401000, 300000]], [[0, 0], [60, 80]]])
def test_a_geojson_on_a_grid_is_not_taken_for_degrees(tmp_path, coordinates):
    path = geojson(tmp_path / "road.geojson", coordinates)
    with pytest.raises(InputError, match="--crs"):
        read_alignment(path)
    assert read_alignment(path, Settings(crs="27700")).routes[0].length == shapely.LineString(coordinates).length


def test_a_layer_keeps_its_own_crs(lines):
    alignment = lines(IN_BRITAIN, stated=27700, crs="EPSG:32630")
    assert alignment.crs.to_epsg() == 27700 and "--crs was ignored" in alignment.notes[0]


@pytest.mark.parametrize(
    ("wkt", "stated", "options", "message"),
    [
        (IN_BRITAIN, None, {"crs": None}, "states no CRS.*--crs"),
        (IN_BRITAIN, None, {"crs": "EPSG:4326"}, "cannot be in EPSG:4326"),
        (IN_BRITAIN, None, {"crs": "British"}, "not a known map CRS"),
        (IN_BRITAIN, 27700, {"start_chainage": "soon"}, "--start-chainage"),
        (IN_BRITAIN, 27700, {"route_field": "road"}, "No attribute 'road'"),
        ("POINT(1 2)", 4326, {}, "holds points"),
        ("POLYGON((0 0,1 0,1 1,0 0))", 4326, {}, "holds polygons"),
        ("LINESTRING(-33 151, -33.1 151)", 4326, {}, "latitude and longitude look swapped"),
        ("LINESTRING(5 5, 5 5)", None, {}, "under 1 m"),
        ("LINESTRING(0 0, 1e9 0)", None, {}, "over 50,000 km"),
    ],
)
def test_bad_lines_are_refused_with_the_cause(lines, wkt, stated, options, message):
    with pytest.raises(InputError, match=message):
        lines(wkt, stated=stated, **options)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"road\.gpkg: There is no such file"):
        read_alignment(tmp_path / "road.gpkg")


def test_the_layer_is_chosen_or_asked_for(tmp_path):
    path = tmp_path / "job.gpkg"
    gpd.GeoSeries.from_wkt(["POINT(1 1)"], crs=27700).to_file(path, layer="pits")
    gpd.GeoSeries.from_wkt([IN_BRITAIN], crs=27700).to_file(path, layer="option a")
    assert read_alignment(path).routes[0].length == 1000
    gpd.GeoSeries.from_wkt([IN_BRITAIN.replace("401", "402")], crs=27700).to_file(path, layer="option b")
    with pytest.raises(InputError, match=r"--layer.*'option a', 'option b'"):
        read_alignment(path)
    assert read_alignment(path, Settings(layer="Option B")).routes[0].length == 2000


def test_a_file_cannot_make_gdal_fetch(tmp_path):
    requests = []

    class Recorder(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_error(404)

    with http.server.HTTPServer(("127.0.0.1", 0), Recorder) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}/crs"
        link = {"type": "link", "properties": {"href": address}}
        read_alignment(geojson(tmp_path / "road.geojson", [[0, 0], [0, 0.01]], crs=link))
        pointer = tmp_path / "road.vrt"
        pointer.write_text(f"<OGRVRTDataSource><OGRVRTLayer name='a'><SrcDataSource>{address}")
        for source in (address, pointer):
            with pytest.raises(InputError):
                read_alignment(source)
        server.shutdown()
    assert requests == []
