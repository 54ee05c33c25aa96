import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import fresnel

from cbr_gis import read_alignment
from cbr_gis.alignment.formats import curves
from cbr_gis.errors import InputError
from cbr_gis.settings import Settings

# A quarter circle of radius 100 that turns left from east to north.
ARC = '<Curve rot="ccw" {}><Start>0 0</Start><Center>100 0</Center><End>100 100</End></Curve>'


def clothoid(along, parameter):
    """By Fresnel integrals, which the reader does not use."""
    y, x = fresnel(np.asarray(along) / (parameter * np.sqrt(np.pi)))
    return (x + 1j * y) * parameter * np.sqrt(np.pi)


def spiral(start, end, attributes):
    return f"<Spiral {attributes}><Start>{start.imag} {start.real}</Start><End>{end.imag} {end.real}</End></Spiral>"


def only_route(path, **options):
    (route,) = read_alignment(path, Settings(**options)).routes
    return route


@pytest.mark.parametrize(
    "geometry",
    [
        ARC.format('length="157.0796"'),
        ARC.format(""),
        ARC.format('radius="100"').replace("<Center>100 0</Center>", ""),
        "<Line><Start>0 0</Start><End>0 0</End></Line>" + ARC.format(""),
    ],
    ids=["whole", "no length", "no centre", "empty element"],
)
def test_an_arc_is_followed_with_true_offsets(landxml, geometry):
    route = only_route(landxml(geometry))
    angles = np.linspace(0, np.pi / 2, 50)
    outside = np.column_stack([150 * np.sin(angles), 100 - 150 * np.cos(angles)])
    assert route.length == pytest.approx(50 * np.pi, abs=1e-6)
    assert_allclose(route.point_at(100 * angles, 50), outside, atol=0.002)
    assert_allclose(route.project(outside), [100 * angles, np.full(50, 50)], atol=0.002)


def test_an_arc_may_turn_more_than_half_a_circle(landxml):
    assert only_route(landxml(ARC.format("").replace("ccw", "cw"))).length == pytest.approx(150 * np.pi)


@pytest.mark.parametrize(("first", "radius"), [(0, "INF"), (0, "0"), (0, "1E+30"), (100, "900")])
def test_a_clothoid_matches_the_fresnel_integrals(landxml, first, radius):
    along = np.linspace(first, 300, 21)
    true = clothoid(along, 300)
    attributes = f'rot="ccw" spiType="clothoid" radiusStart="{radius}" radiusEnd="300" length="{300 - first}"'
    route = only_route(landxml(spiral(true[0], true[-1], attributes)))
    assert_allclose(route.point_at(along - first) @ [1, 1j], true, atol=0.0011)


def test_chainage_is_true_to_a_centimetre_over_20_km_of_curves(landxml):
    half = '<Curve rot="{}"><Start>0 {}</Start><Center>0 {}</Center><End>0 {}</End></Curve>'
    geometry = "".join(half.format("c" * (n % 2) + "cw", 200 * n, 200 * n + 100, 200 * n + 200) for n in range(64))
    route = only_route(landxml(geometry))
    assert route.project([12_700, -130])[0] == pytest.approx(63.5 * 100 * np.pi, abs=0.001)


@given(st.floats(1, 1000), st.floats(-0.005, 0.005), st.floats(-0.005, 0.005))
def test_any_curve_has_its_stated_length_and_turn(length, first, last):
    line = curves.through(*curves.trace(length, first, last))
    assert (line.length, line.turn.sum()) == pytest.approx((length, length * (first + last) / 2), abs=1e-6)


@pytest.mark.parametrize(
    "equation",
    [
        'staInternal="1400" staAhead="2000"',
        'staBack="1400" staAhead="2000"',
        'staInternal="400" staBack="1400" staAhead="2000"',
    ],
)
def test_a_station_equation_leaves_a_gap(landxml, equation):
    route = only_route(landxml(extra=f"<StaEquation {equation}/>", attributes='staStart="1000"'))
    assert_allclose(route.distance_at([1000, 1400, 1700, 2000, 2600, 2601]), [0, 400, np.nan, 400, 1000, np.nan])


@pytest.mark.parametrize(("internal", "distance", "basis"), [(2300, 700, "back"), (900, 900, "internal")])
def test_an_equation_that_contradicts_itself_is_placed_with_a_warning(landxml, internal, distance, basis):
    first = '<StaEquation staInternal="400" staBack="400" staAhead="2000"/>'
    alignment = read_alignment(
        landxml(extra=f'{first}<StaEquation staInternal="{internal}" staBack="2300" staAhead="5000"/>')
    )
    assert alignment.routes[0].distance_at(5000) == distance
    assert f"placed by its {basis} station" in alignment.notes[0]


def test_elements_may_be_out_of_order(landxml):
    line = '<Line staStart="{}"><Start>0 {}</Start><End>0 {}</End></Line>'
    geometry = line.format(150, 100, 300) + line.format(350, 300, 400) + line.format(50, 0, 100)
    route = only_route(landxml(geometry, attributes=""))
    assert_allclose(route.point_at(route.distance_at([50, 450])), [[0, 0], [400, 0]])


@pytest.mark.parametrize(
    "sliver",
    [
        '<Curve rot="ccw" length="0"><Start>0 100</Start><Center>500 100</Center><End>0 99.999</End></Curve>',
        spiral(100 + 0j, 100.001 + 0j, 'rot="cw" length="0" radiusStart="INF" radiusEnd="500"'),
    ],
    ids=["arc", "spiral"],
)
def test_an_empty_element_whose_ends_were_rounded_apart_adds_nothing(landxml, sliver):
    line = "<Line><Start>0 {}</Start><End>0 {}</End></Line>"
    assert only_route(landxml(line.format(0, 100) + sliver + line.format(100, 300))).length == pytest.approx(300)


@pytest.mark.parametrize("system", ['desc="National Grid (EPSG: 27700)"', 'epsgCode="0" horizontalDatum="EPSG:27700"'])
def test_a_crs_may_be_given_only_in_a_description(landxml, system):
    assert read_alignment(landxml(before=f"<CoordinateSystem {system}/>")).crs.to_epsg() == 27700


def test_stations_of_elements_that_jump_are_an_equation(landxml):
    line = '<Line staStart="{}"><Start>0 {}</Start><End>0 {}</End></Line>'
    route = only_route(landxml(line.format(50, 0, 100) + line.format(700, 100, 300), attributes=""))
    assert_allclose(route.chainage_at([0, 150]), [50, 750])


@pytest.mark.parametrize(("unit", "metres"), [("foot", 0.3048), ("USSurveyFoot", 1200 / 3937)])
def test_feet_become_metres_but_coordinates_stay(landxml, unit, metres):
    alignment = read_alignment(landxml(attributes='staStart="500"', units=f'<Imperial linearUnit="{unit}"/>'))
    route = alignment.routes[0]
    assert (alignment.crs, alignment.metres_per_unit) == (None, metres)
    assert_allclose(route.chainage_at([0, route.length]), [500 * metres, 1500 * metres])
    assert_allclose(route.point_at(route.length, 10 * metres), [[1000, -10]])


def test_crs_option_overrides_a_design_file_with_a_warning(landxml):
    path = landxml(before='<CoordinateSystem epsgCode="27700"/>')
    assert read_alignment(path).crs.to_epsg() == 27700
    alignment = read_alignment(path, Settings(crs="local"))
    assert alignment.crs is None and "--crs was used instead" in alignment.notes[0]


def test_points_may_be_named_and_lines_irregular(landxml):
    geometry = (
        '<Line><Start pntRef="P1"/><End>0 100</End></Line>'
        "<IrregularLine><Start>0 100</Start><End>40 200</End><PntList2D>0 100 40 130 40 200</PntList2D></IrregularLine>"
    )
    assert only_route(landxml(geometry, before='<CgPoints><CgPoint name="P1">0 0</CgPoint></CgPoints>')).length == 220


def test_a_wrong_total_length_is_a_warning(landxml):
    alignment = read_alignment(landxml(attributes='length="1200"'))
    assert alignment.routes[0].length == 1000
    assert alignment.notes[0].startswith("Alignment A states a length of 1,200.000")


@pytest.mark.parametrize(
    ("declared", "saved", "name"),
    [
        ("utf-16", "utf-16", "Väylä"),
        ("utf-8", "utf-8-sig", "Väylä"),
        ("ISO-8859-1", "iso-8859-1", "Väylä"),
        ("Shift_JIS", "shift_jis", "国道"),
        ("utf-8", "utf-16", "Väylä"),
        ("utf-16", "utf-8", "Väylä"),
        ("ISO-8859-1", "utf-8-sig", "Väylä"),
        ("windows-1250", "cp1250", "Łódź–Kraków"),
        ("windows-1251", "cp1251", "Трасса"),
        ("GB2312", "gb2312", "国道"),
    ],
)
def test_the_declaration_or_the_byte_order_mark_gives_the_encoding(landxml, declared, saved, name):
    path = landxml()
    path.write_text(
        f'<?xml version="1.0" encoding="{declared}"?>' + path.read_text().replace('"A"', f'"{name}"'), saved
    )
    assert only_route(path).name == name


def test_a_character_may_lie_across_two_reads(landxml):
    path = landxml()
    text = path.read_text().replace('"A"', '"Väylä"')
    padding = " " * ((1 << 18) - 1 - text.index("ä"))
    path.write_text(text.replace("<Units>", f"{padding}<Units>"), "utf-8")
    assert only_route(path).name == "Väylä"


@pytest.mark.parametrize("declared", ["utf-8", "Shift_JIS", "no-such-code"])
def test_a_false_declaration_is_named_as_the_cause(landxml, declared):
    path = landxml()
    text = f'<?xml version="1.0" encoding="{declared}"?>' + path.read_text().replace('"A"', '"Voilà"')
    path.write_text(text, "cp1252")
    with pytest.raises(InputError, match="another encoding than its first line declares"):
        read_alignment(path)


@pytest.mark.parametrize("end", ["0 0", "0 0.001", "0 -0.001"])
@pytest.mark.parametrize(("rotation", "centre", "half_way"), [("ccw", "20 0", [0, 40]), ("cw", "-20 0", [0, -40])])
def test_a_whole_circle(landxml, end, rotation, centre, half_way):
    circle = (
        f'<Curve rot="{rotation}" length="125.664"><Start>0 0</Start><Center>{centre}</Center><End>{end}</End></Curve>'
    )
    route = only_route(landxml(circle))
    assert route.length == pytest.approx(40 * np.pi, abs=0.005)
    assert_allclose(route.point_at([10 * np.pi, 20 * np.pi]), [[20, half_way[1] / 2], half_way], atol=0.005)


@pytest.mark.parametrize(
    ("geometry", "message"),
    [
        (spiral(0j, 99 + 9j, 'spiType="bloss" rot="cw" length="100" radiusEnd="200"'), "'bloss' is not supported"),
        (spiral(0j, 80 + 9j, 'rot="cw" length="100" radiusEnd="200"'), "miss its end point"),
        ("<Chain>1 2 3</Chain>", r"\(a Chain\).*not supported"),
        (ARC.format('length="471.24"'), "northing first"),
        (ARC.format("") + "<Line><Start>105 100</Start><End>200 100</End></Line>", "gap of 5.00 at E 100.0, N 105.0"),
        ("<Line><Start>0,5 0,5</Start><End>0 100</End></Line>", "plain numbers"),
        ("<Line><Start>0 0</Start></Line>", "End is missing"),
    ],
)
def test_what_cannot_be_followed_is_refused_by_name(landxml, geometry, message):
    with pytest.raises(InputError, match=message):
        read_alignment(landxml(geometry))


def test_a_fault_in_another_alignment_does_not_matter(landxml):
    path = landxml(before='<Alignment name="Ramp"><CoordGeom><Chain>1 2</Chain></CoordGeom></Alignment>')
    alignment = read_alignment(path, Settings(route="A"))
    assert alignment.route("A").length == 1000 and alignment.is_left_out("Ramp")
    alignment = read_alignment(path)
    assert [route.name for route in alignment.routes] == ["A"] and "'Ramp' is left out" in alignment.notes[0]
    with pytest.raises(InputError, match="'Ramp' cannot be used"):
        read_alignment(path, Settings(route=("A", "Ramp")))


def test_samples_of_an_unreadable_alignment_are_not_put_on_another(landxml, located):
    path = landxml(before='<Alignment name="Main"><CoordGeom><Chain>1 2</Chain></CoordGeom></Alignment>')
    with pytest.raises(InputError, match="may belong to 'Main'"):
        located(read_alignment(path), chainage=[500, 1500, 2500])


def test_more_curves_than_memory_holds_are_refused(landxml, monkeypatch):
    monkeypatch.setattr(curves, "MOST_VERTICES", 100)
    with pytest.raises(InputError, match="over 100 vertices"):
        read_alignment(landxml(ARC.format("")))


def test_entities_and_deep_nesting_are_refused(landxml):
    path = landxml(before="&b;")
    path.write_text('<!DOCTYPE LandXML [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;&a;">]>' + path.read_text())
    with pytest.raises(InputError, match="entities"):
        read_alignment(path)
    with pytest.raises(InputError, match="nested over 200"):
        read_alignment(landxml(before="<a>" * 300 + "</a>" * 300))


def test_terrain_is_not_held_in_memory(landxml):
    points = '<P id="1">4217495.779147 488761.497434 100.000000 and some padding to save time</P>' * 100_000
    path = landxml(before=f"<Surfaces><Surface><Pnts>{points}</Pnts></Surface></Surfaces>")
    read_alignment(path)
    tracemalloc.start()
    length = only_route(path).length
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert length == 1000 and peak < 0.75 * path.stat().st_size
