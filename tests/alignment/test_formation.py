import numpy as np
import pytest
from numpy.testing import assert_allclose

from cbr_gis import read_alignment
from cbr_gis.errors import InputError
from cbr_gis.locate.formation import apply_depth_window, read_formation
from cbr_gis.settings import Settings

NAN = np.nan
# Up at 2% to level 110 at station 500, then down at 2%. A 200 m curve passes 4% × 200 / 8 = 1 m below that corner.
DESIGN = "<ProfAlign name='FRL'><PVI>0 100</PVI>{}<PVI>1000 100</PVI></ProfAlign>"
CREST = DESIGN.format("<ParaCurve length='200'>500 110</ParaCurve>")
GROUND = "<ProfSurf name='Topsoil strip'><PntList2D>0 0 1000 0</PntList2D></ProfSurf>"
GROUND += "<ProfSurf name='EG'><PntList2D>0 106 1000 106</PntList2D></ProfSurf>"


@pytest.fixture
def road(lines):
    return lines("LINESTRING(0 0, 1000 0)")


@pytest.fixture
def from_table(tmp_path, road):
    def read(text, alignment=road, **options):
        (tmp_path / "formation.csv").write_text(text, encoding="utf-8")
        return read_formation(alignment, Settings(formation=tmp_path / "formation.csv", **options))

    return read


def from_profile(path, alignment=None, **options):
    settings = Settings(formation=path, **options)
    return read_formation(alignment or read_alignment(path, settings), settings)


def test_without_a_formation_the_window_is_below_the_ground(road, located):
    table = located(road, chainage=[100, 200, 300, 400], depth=[0, 1.5, 1.6, NAN])
    windowed = apply_depth_window(table, read_formation(road, Settings()), Settings())
    assert windowed["status"].tolist() == ["used", "used", "training_only", "used"]
    assert "outside the window of 0 to 1.5 m" in windowed["note"][2] and table["status"][2] == "used"


def test_the_window_follows_the_formation_down_but_not_up(road, located, from_table):
    formation = from_table("chainage,cut\n0,6\n400,6\n600,-4\n1000,-4\n")
    table = located(road, chainage=[100, 110, 120, 800], depth=[0.5, 6.5, 8, 0.5])
    windowed = apply_depth_window(table, formation, Settings())
    assert windowed["status"].tolist() == ["training_only", "used", "training_only", "used"]
    assert formation.earthworks_at(road.routes[0], [100, 520, 540, 800]).tolist() == ["cut", "", "fill", "high_fill"]


@pytest.mark.parametrize(
    "text",
    [
        "Chainage,Depth to formation (m)\n0+000,3\n0+800,-1\n",
        "chainage,formation_depth\n800,-1\n-200,4\n",
        "Ch;Cut (m);Fill (m)\n0+000;3,0;\n0+800;;1,0\n",
        "Chainage,Fill (+) / Cut (-)\n0+000,-3\n0+800,1\n",
        "Chainage,Cut/fill (mm)\n0+000,3000\n0+800,-1000\n",
        "Chainage,Ground level,Formation level\n0+000,103,100\n0+800,101,102\n",
        "Chainage,Pavement depth (m),Topsoil depth (m),Cut (m)\n0+000,0.6,0.3,3\n0+800,0.6,0.3,-1\n",
        "Chainage,Ground water level,Ground level,Formation level\n0+000,99,103,100\n0+800,98,101,102\n",
        "Progresiva,Cota terreno,Cota rasante\n0+000,103,100.5\n0+800,101,102.5\n",
    ],
)
def test_a_table_as_offices_write_it(from_table, text):
    assert_allclose(from_table(text, pavement_depth=0.5).cut_at("route", [0, 400, 800, 900]), [3, 1, -1, NAN])


def test_a_code_for_no_data_is_no_high_fill(from_table):
    formation = from_table("Chainage,Ground level,Formation level\n0,103,100\n400,101,100\n800,-9999,100\n")
    assert_allclose(formation.cut_at("route", [200, 600]), [2, NAN])


def test_ranges_hold_their_depth_and_leave_the_rest_unknown(from_table):
    formation = from_table("From,To,Cut\n0+100,0+300,4\n0+300,0+500,-3\n0+700,0+900,2\n")
    assert_allclose(formation.cut_at("route", [50, 200, 400, 600, 800, 950]), [NAN, 4, -3, NAN, 2, NAN])


def test_each_route_has_its_own_rows(lines, from_table):
    pair = lines("LINESTRING(0 0, 900 0)", "LINESTRING(0 99, 900 99)", attributes={"route": ["7", "8"]})
    formation = from_table("route,chainage,cut\n8,0,2\n8,900,2\n", pair)
    assert_allclose([formation.cut_at("7", 50), formation.cut_at("8", 50)], [NAN, 2])
    with pytest.raises(InputError, match="needs a route column"):
        from_table("chainage,cut\n0,2\n900,2\n", pair)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("chainage,colour\n0,red\n900,blue\n", "no depth to formation"),
        ("chainage,cut\n0,1\n900,deep\n", "Row 3 has 'deep'"),
        ("chainage,cut\n0,1650\n900,1655\n", "depths and not levels"),
        ("chainage,cut\n5+000,1\n6+000,2\n", "no depth anywhere"),
    ],
)
def test_a_table_that_cannot_be_right_is_refused(from_table, text, message):
    with pytest.raises(InputError, match=message):
        from_table(text)


@pytest.mark.parametrize(
    ("curve", "road_levels"),
    [
        ("<ParaCurve length='200'>500 110</ParaCurve>", [108, 108.75, 109]),
        ("<CircCurve radius='-5000'>500 110</CircCurve>", [108, 108.75, 109]),
        ("<UnsymParaCurve lengthIn='100' lengthOut='300'>500 110</UnsymParaCurve>", [108, 108.625, 108.5]),
        ("<PVI>500 110</PVI>", [108, 109, 110]),
    ],
)
def test_vertical_curves(landxml, curve, road_levels):
    formation = from_profile(landxml(extra=f"<Profile>{GROUND}{DESIGN.format(curve)}</Profile>"), pavement_depth=0.6)
    assert_allclose(formation.cut_at("A", [400, 450, 500]), 106.6 - np.array(road_levels), atol=0.002)


def test_a_profile_is_tied_to_the_route_by_position(landxml, lines):
    path = landxml(extra=f"<Profile>{GROUND}{CREST}</Profile>")
    backwards = lines("LINESTRING(720 2, -200 2)", start_chainage="5000")
    assert_allclose(from_profile(path, backwards).cut_at("route", [0, 220, 620, 900]), [0.4, -3, 4, NAN], atol=0.002)
    with pytest.raises(InputError, match="follows the road"):
        from_profile(path, lines("LINESTRING(500 -300, 500 300)"))


def test_a_profile_in_feet(landxml):
    path = landxml(extra=f"<Profile>{GROUND}{CREST}</Profile>", units='<Imperial linearUnit="foot"/>')
    assert from_profile(path).cut_at("A", 100 * 0.3048) == pytest.approx(4 * 0.3048)


def test_a_terrain_raster_gives_the_ground(landxml, raster):
    path = landxml(extra=f"<Profile>{CREST}</Profile>")
    with pytest.raises(InputError, match="--terrain"):
        from_profile(path)
    rising_east = np.tile(100 + np.arange(10, 800, 20) / 100, (4, 1))
    formation = from_profile(path, terrain=raster(rising_east, 0, 40, 20))
    assert_allclose(formation.cut_at("A", [103, 500, 900]), [-1.03, -4, NAN], atol=0.002)


@pytest.mark.parametrize(("name", "station", "level"), [("stn02.xml", 500, 3.499), ("inframodel_m3.xml", 3.78, 16.933)])
def test_real_design_profiles(real_data, raster, name, station, level):
    path = real_data / "alignments" / name
    route = read_alignment(path).routes[0]
    west, north = route.xy[0] + [-2000, 2000]
    formation = from_profile(path, terrain=raster(np.full((40, 40), 10.0), west, north, 100))
    assert formation.cut_at(route, route.distance_at(station)) == pytest.approx(10 - level, abs=0.03)


def test_ground_that_is_written_as_a_longer_design_profile_is_still_the_ground(landxml):
    profile = '<ProfAlign name="{0}"><PVI>0 {1}</PVI><PVI>{2} {1}</PVI></ProfAlign>'
    path = landxml(
        extra=f"<Profile>{profile.format('CL_EG', 54, 1000)}{profile.format('Terrace Road', 50, 900)}</Profile>"
    )
    formation = read_formation(read_alignment(path), Settings(formation=path))
    assert formation.cut_at("A", 500) == pytest.approx(4)


def test_levels_are_known_only_where_the_file_gives_them(from_table, landxml):
    levels = from_table("Chainage,Ground level,Formation level\n0+000,103,100\n0+800,101,102\n").levels_at
    assert_allclose(levels("route", [400, 900]), [[102, NAN], [101, NAN]])
    assert np.isnan(from_table("Chainage,Cut\n0+000,3\n0+800,1\n").levels_at("route", 400)).all()
    profile = from_profile(landxml(extra=f"<Profile>{GROUND}{CREST}</Profile>"), pavement_depth=0.6)
    assert_allclose(profile.levels_at("A", 500), [106, 108.4], atol=0.002)
