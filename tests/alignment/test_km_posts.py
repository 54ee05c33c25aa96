import geopandas as gpd
import pytest
from numpy.testing import assert_allclose

from cbr_gis.errors import InputError
from cbr_gis.messages import WarningNote

ROAD = "LINESTRING(0 0, 3000 0)"


@pytest.fixture
def posts(tmp_path):
    def write(text):
        (tmp_path / "posts.csv").write_text(text)
        return tmp_path / "posts.csv"

    return write


@pytest.mark.parametrize(
    "text",
    [
        "km,easting,northing\n12,500,8\n13,1600,-8\n14,2500,8\n",
        "Chainage;X;Y\n14+000;2500;8\n12+000;500;8\n13+000;1599;-8\n13+000;1601;8\n",
        "Post,E,N\n12,500,8\n13,1600,-8\n14,2500,8\n15,9000,9000\n",
    ],
)
def test_chainage_is_exact_at_posts_and_stretched_between(lines, posts, text):
    route = lines(ROAD, km_posts=posts(text)).routes[0]
    assert_allclose(route.chainage_at([0, 500, 1050, 2050, 3000]), [11_500, 12_000, 12_500, 13_500, 14_500])


def test_posts_that_count_the_other_way_turn_the_route(lines, posts):
    route = lines(ROAD, km_posts=posts("km,x,y\n5,2800,0\n6,1800,0\n")).routes[0]
    assert_allclose(route.point_at(route.distance_at(5500), 10), [[2300, 10]])


def test_posts_may_be_a_layer_in_another_crs(lines, tmp_path):
    points = gpd.GeoSeries.from_xy([500_000, 500_000], [100, 1200], crs=32631).to_crs(4326)
    gpd.GeoDataFrame({"name": ["Km 7", "Km 8"]}, geometry=points).to_file(tmp_path / "posts.geojson")
    alignment = lines("LINESTRING(500000 0, 500000 2000)", stated=32631, km_posts=tmp_path / "posts.geojson")
    assert alignment.routes[0].chainage_at(650) == pytest.approx(7500, abs=0.01)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("km,x,y\n1,100,0\n3,1100,0\n2,2100,0\n", "1.000 and 2.000 are 2,000 m apart"),
        ("km,x,y\n1,100,9000\n2,1100,9000\n", "No post lies on the road"),
        ("km,height\n1,100\n2,110\n", "no post with a chainage and a position"),
    ],
)
def test_posts_that_cannot_be_right_are_refused(lines, posts, text, message):
    with pytest.raises(InputError, match=message):
        lines(ROAD, km_posts=posts(text))


RING = "LINESTRING(0 0, 1000 0, 1000 1000, 0 1000, 0 0)"


@pytest.mark.parametrize(
    ("text", "at_500"),
    [
        ("km,x,y\n0,0,0\n4,0,0\n", [500, 0]),
        ("km,x,y\n0,0,3\n2,1000,1000\n4,3,0\n", [500, 0]),
        ("km,x,y\n0,0,0\n1,0,1000\n3,1000,0\n4,0,0\n", [0, 500]),
    ],
)
def test_the_first_and_last_posts_of_a_ring_stand_together(lines, posts, text, at_500):
    route = lines(RING, km_posts=posts(text)).routes[0]
    assert_allclose(route.chainage_at([0, route.length]), [0, 4000], atol=3.1)
    assert_allclose(route.point_at(route.distance_at(500)), [at_500], atol=3.1)


def test_a_post_that_cannot_be_read_is_not_dropped_in_silence(lines, posts):
    notes = lines(ROAD, km_posts=posts("km,x,y\n12,#REF!,8\n13,1600,-8\n14,2500,8\n")).notes
    assert [note[:17] for note in notes if isinstance(note, WarningNote)] == ["1 kilometre post "]
