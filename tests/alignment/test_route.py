import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from cbr_gis.alignment.route import Stationing

CORNER = "LINESTRING(0 0, 100 0, 100 100)"


def test_offset_is_positive_to_the_right(lines):
    route = lines(CORNER).routes[0]
    assert_allclose(route.point_at([30, 150], [5, -5]), [[30, -5], [95, 50]])
    assert_allclose(route.project([[30, -5], [95, 50]]), [[30, 150], [5, -5]])


def test_a_point_outside_a_hairpin_is_on_the_outer_side(lines):
    route = lines("LINESTRING(0 0, 100 0, 0 10)").routes[0]
    assert_allclose(route.project([[104, 3]]), [[100], [5]])


def test_points_past_the_ends_say_how_far(lines):
    distance, offset, beyond = lines(CORNER).routes[0].measure([[-3, 4], [100, 120], [110, -10]])
    assert_allclose([distance, offset, beyond], [[0, 200, 100], [-5, 20, 200**0.5], [-3, 20, 0]])


def test_no_points_and_unknown_points_have_defined_results(lines):
    route = lines(CORNER).routes[0]
    assert np.isnan(route.project([[np.nan, 1], [np.inf, 1], [1e300, 0]])).all()
    assert np.isnan(route.point_at([np.nan])).all()
    assert route.project(np.empty((0, 2)))[0].shape == route.cut([], []).shape == (0,)


def test_cuts_follow_the_line(lines):
    cuts = lines(CORNER).routes[0].cut([0, 90, 100], [10, 110, 200])
    assert [cut.wkt for cut in cuts] == [
        "LINESTRING (0 0, 10 0)",
        "LINESTRING (90 0, 100 0, 100 10)",
        "LINESTRING (100 0, 100 100)",
    ]


def test_edges_fall_on_round_chainages_and_equations_without_slivers():
    stationing = Stationing.with_equations(-11, 62, [(35, 105)])
    assert_allclose(stationing.edges(10), [0, 11, 21, 31, 35, 40, 50, 62])
    assert_allclose([stationing.chainage_at(35, "back"), stationing.chainage_at(35)], [24, 105])


def test_marks_skip_a_gap_and_repeat_in_an_overlap():
    distance, chainage = Stationing.with_equations(0, 500, [(150, 80), (300, 950)]).marks(100)
    assert_allclose([distance, chainage], [[0, 100, 170, 270, 350, 450], [0, 100, 100, 200, 1000, 1100]])


@given(st.integers(0, 10_000), st.integers(2, 80))
def test_projection_agrees_with_shapely(lines, seed, vertices):
    random = np.random.default_rng(seed)
    line = shapely.LineString(random.normal(20, 40, (vertices, 2)).cumsum(axis=0))
    points = random.uniform(-200, 1500, (30, 2))
    distance, offset = lines(line.wkt).routes[0].project(points)
    assert_allclose(np.abs(offset), shapely.distance(line, shapely.points(points)), atol=1e-6)
    assert_allclose(distance, shapely.line_locate_point(line, shapely.points(points)), atol=1e-6)


@given(st.floats(-5000, 5000), st.lists(st.tuples(st.integers(1, 999), st.floats(-5000, 5000)), max_size=4))
def test_every_distance_is_among_the_places_of_its_chainage(start, equations):
    stationing = Stationing.with_equations(start, 1000, equations)
    distance = np.linspace(0, 1000, 41)
    places = stationing.distances_at(stationing.chainage_at(distance))
    assert np.nanmin(np.abs(places - distance[:, None]), axis=1) == pytest.approx(0, abs=1e-6)
    edges = stationing.edges(25)
    assert (edges[0], edges[-1]) == (0, 1000) and set(stationing.equations) <= set(edges)
