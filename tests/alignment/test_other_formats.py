"""DXF, KML and IFC, and damaged files of every format."""

import zipfile

import ezdxf
import geopandas as gpd
import numpy as np
import pytest
from numpy.testing import assert_allclose

from cbr_gis import read_alignment
from cbr_gis.errors import InputError
from cbr_gis.io import gdal as layers
from cbr_gis.settings import Settings

KML = """<kml xmlns="http://www.opengis.net/kml/2.2" xmlns:gx="http://www.google.com/kml/ext/2.2"><Document>
<Folder><Placemark><name>Pit</name><Point><coordinates>0,0</coordinates></Point></Placemark>
<Placemark><name>Coast road</name><LineString><coordinates>0,0,0
 0.01, 0, 0</coordinates></LineString></Placemark></Folder>
<Folder><Placemark><gx:Track><gx:coord>0.02 0 5</gx:coord><gx:coord>0.01 0 5</gx:coord></gx:Track></Placemark></Folder>
</Document></kml>"""

# 100 m east, then a quarter circle to the right, in millimetres and degrees, turned a quarter left onto the map.
IFC = """ISO-10303-21;
HEADER;FILE_DESCRIPTION((''),'2;1');FILE_NAME('','',(''),(''),'','','');FILE_SCHEMA(('IFC4X3_ADD1'));ENDSEC;
DATA;
#1=IFCPROJECT('0000000000000000000001',$,'Job',$,$,$,$,(#8),#2);
#2=IFCUNITASSIGNMENT((#3,#4));
#3=IFCSIUNIT(*,.LENGTHUNIT.,.MILLI.,.METRE.);
#4=IFCCONVERSIONBASEDUNIT(#5,.PLANEANGLEUNIT.,'degree',#6);
#5=IFCDIMENSIONALEXPONENTS(0,0,0,0,0,0,0);
#6=IFCMEASUREWITHUNIT(IFCPLANEANGLEMEASURE(0.0174532925199433),#7);
#7=IFCSIUNIT(*,.PLANEANGLEUNIT.,$,.RADIAN.);
#8=IFCGEOMETRICREPRESENTATIONCONTEXT($,'Model',3,1.E-5,#9,$);
#9=IFCAXIS2PLACEMENT3D(#10,$,$);
#10=IFCCARTESIANPOINT((0.,0.,0.));
#11=IFCPROJECTEDCRS('EPSG:27700',$,$,$,$,$,$);
#12=IFCMAPCONVERSION(#8,#11,400000.,300000.,0.,0.,1.,0.001);
#20=IFCALIGNMENT('0000000000000000000002',$,'Link',$,$,$,$,$);
#21=IFCALIGNMENTHORIZONTAL('0000000000000000000003',$,$,$,$,$,$);
#22=IFCRELNESTS('0000000000000000000004',$,$,$,#20,(#21));
#23=IFCRELNESTS('0000000000000000000005',$,$,$,#21,(#30,#33));
#30=IFCALIGNMENTSEGMENT('0000000000000000000006',$,$,$,$,$,$,#31);
#31=IFCALIGNMENTHORIZONTALSEGMENT($,$,#32,360.,0.,0.,100000.,$,.LINE.);
#32=IFCCARTESIANPOINT((0.,0.));
#33=IFCALIGNMENTSEGMENT('0000000000000000000007',$,$,$,$,$,$,#34);
#34=IFCALIGNMENTHORIZONTALSEGMENT($,$,#35,360.,-100000.,-100000.,157079.633,$,.CIRCULARARC.);
#35=IFCCARTESIANPOINT((100000.,0.));
ENDSEC;
END-ISO-10303-21;
"""


@pytest.fixture
def drawing(tmp_path):
    """Draw in a new DXF, and save it."""

    def save(draw, units=6):
        document = ezdxf.new(units=units)
        draw(document.modelspace())
        document.saveas(tmp_path / "plan.dxf")
        return tmp_path / "plan.dxf"

    return save


def half_circle(space, **attributes):
    space.add_lwpolyline([(0, 0, 1), (200, 0, 0)], "xyb", dxfattribs=attributes)


def in_a_block(space):
    half_circle(space.doc.blocks.new("road"))
    space.add_blockref("road", (0, 0))


def in_two_arcs(space):
    space.add_arc((100, 0), 100, 180, 270)
    space.add_arc((100, 0), 100, 270, 360)


@pytest.mark.parametrize(
    "draw",
    [
        half_circle,
        in_a_block,
        in_two_arcs,
        lambda space: space.add_ellipse((100, 0), (100, 0), 1, np.pi, 2 * np.pi),
        lambda space: space.add_polyline2d([(0, 0, 1), (200, 0, 0)], format="xyb"),
        lambda space: space.add_lwpolyline([(0, 0, -1), (-200, 0, 0)], "xyb", dxfattribs={"extrusion": (0, 0, -1)}),
    ],
    ids=["bulge", "block", "arcs", "ellipse", "old polyline", "mirrored"],
)
def test_a_dxf_half_circle(drawing, draw):
    alignment = read_alignment(drawing(draw))
    (route,) = alignment.routes
    assert alignment.crs is None and route.length == pytest.approx(314.159, abs=0.002)
    assert_allclose(route.point_at([0, route.length / 2]), [[0, 0], [100, -100]], atol=0.002)


@pytest.mark.parametrize(
    ("units", "drawn", "metres"), [(2, 1000, 304.8), (4, 2_000_000, 2000), (4, 2000, 2000), (1, 2000, 2000)]
)
def test_dxf_units_count_only_when_believable(drawing, units, drawn, metres):
    path = drawing(lambda space: space.add_line((0, 0), (drawn, 0)), units)
    assert read_alignment(path).routes[0].length == pytest.approx(metres)


def test_a_dxf_layer_is_asked_for_longest_first(drawing):
    def draw(space):
        space.add_line((0, 0), (5, 0), dxfattribs={"layer": "Fence"})
        half_circle(space, layer="Design|Road")

    path = drawing(draw)
    with pytest.raises(InputError, match=r"--layer.*'Road', 'Fence'"):
        read_alignment(path)
    assert read_alignment(path, Settings(layer="road")).routes[0].length == pytest.approx(314.159, abs=0.001)


@pytest.mark.parametrize(
    ("west", "east", "other"),
    [("C-ROAD-CNTR", "C-ROAD-CNTR", "C-ROAD-CNTR-TEXT"), ("Axis 1|Road", "Axis 2|Road", "Axis 1|Construction")],
)
def test_a_centreline_is_told_from_its_labels_and_construction_lines(drawing, west, east, other):
    def draw(space):
        space.add_line((0, 0), (300, 0), dxfattribs={"layer": west})
        space.add_line((300, 0), (500, 0), dxfattribs={"layer": east})
        space.add_line((0, 50), (900, 50), dxfattribs={"layer": other})

    assert [route.length for route in read_alignment(drawing(draw)).routes] == [500]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "road.gpx",
            '<gpx><trk><trkseg><trkpt lat="0" lon="36"/><trkpt lat="0" lon="36.02"/></trkseg></trk></gpx>',
        ),
        (
            "road.osm",
            '<osm version="0.6"><node id="1" lat="0" lon="36"/><node id="2" lat="0" lon="36.02"/>'
            '<way id="3"><nd ref="1"/><nd ref="2"/><tag k="highway" v="primary"/></way></osm>',
        ),
    ],
    ids=["gpx", "osm"],
)
def test_the_empty_layers_of_a_format_need_no_option(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert read_alignment(tmp_path / name).routes[0].length == pytest.approx(2226.39, abs=0.01)


def test_a_block_that_holds_itself_is_refused(drawing):
    def draw(space):
        space.doc.blocks.new("loop").add_blockref("loop", (1, 0))
        space.add_blockref("loop", (0, 0))

    with pytest.raises(InputError):
        read_alignment(drawing(draw))


def save_kmz(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("doc.kml", KML)
    return path


def test_kml_paths_join_across_folders(tmp_path):
    (tmp_path / "road.kml").write_text(KML)
    for path in (tmp_path / "road.kml", save_kmz(tmp_path / "road.kmz")):
        (route,) = read_alignment(path).routes
        assert (route.name, route.length) == ("Coast road", pytest.approx(2226.39, abs=0.01))


def test_an_oversized_kmz_is_refused(tmp_path, monkeypatch):
    monkeypatch.setitem(layers.LARGEST_UNPACKED_MB, ".kmz", (len(KML) - 1) / 1e6)
    with pytest.raises(InputError, match="unpacks to over"):
        read_alignment(save_kmz(tmp_path / "road.kmz"))


def test_ifc_units_and_map_conversion(tmp_path):
    pytest.importorskip("ifcopenshell")
    (tmp_path / "road.ifc").write_text(IFC)
    alignment = read_alignment(tmp_path / "road.ifc")
    route = alignment.route("Link")
    assert alignment.crs.to_epsg() == 27700 and route.length == pytest.approx(257.080, abs=0.001)
    assert_allclose(route.point_at([100, route.length]), [[400000, 300100], [400100, 300200]], atol=0.001, rtol=0)


@pytest.mark.parametrize(
    ("old", "new", "start"),
    [
        ("03',$,$,$,$,$,$)", "03', $, 'Plan; (new)', $, $, $, $, 1.25E6)", 1250),
        ("(#30,#33)", "(#33,#30)", 0),
        ("EPSG:27700", "National Grid (EPSG 27700)", 0),
    ],
    ids=["start station of the drafts", "out of order", "code in a name"],
)
def test_ifc_as_other_programs_write_it(tmp_path, old, new, start):
    pytest.importorskip("ifcopenshell")
    (tmp_path / "road.ifc").write_text(IFC.replace("IFC4X3_ADD1", "IFC4X3_RC3").replace(old, new))
    alignment = read_alignment(tmp_path / "road.ifc")
    route = alignment.route("Link")
    assert alignment.crs.to_epsg() == 27700
    assert_allclose(route.point_at(route.distance_at(start + 100)), [[400000, 300100]], atol=0.001, rtol=0)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [(".CIRCULARARC.", ".BLOSSCURVE.", "BLOSSCURVE is not supported"), ("IFC4X3_ADD1", "IFC2X3", "IFC 4.3")],
)
def test_ifc_that_cannot_be_followed_is_refused_by_name(tmp_path, old, new, message):
    pytest.importorskip("ifcopenshell")
    (tmp_path / "road.ifc").write_text(IFC.replace(old, new))
    with pytest.raises(InputError, match=message):
        read_alignment(tmp_path / "road.ifc")


@pytest.fixture(params=["xml", "kml", "kmz", "dxf", "ifc", "geojson", "gpkg"])
def whole_file(request, tmp_path, landxml, drawing):
    path = tmp_path / f"road.{request.param}"
    match request.param:
        case "xml":
            return landxml(extra='<StaEquation staInternal="400" staAhead="900"/>')
        case "dxf":
            return drawing(half_circle)
        case "kmz":
            return save_kmz(path)
        case "kml":
            path.write_text(KML)
        case "ifc":
            pytest.importorskip("ifcopenshell")
            path.write_text(IFC)
        case _:
            gpd.GeoSeries.from_wkt(["LINESTRING(400000 300000, 401000 300000)"], crs=27700).to_file(path)
    return path


def test_a_file_that_is_cut_short_is_refused(whole_file):
    content = whole_file.read_bytes()
    for share in (0, 0.1, 0.5, 0.9):
        whole_file.write_bytes(content[: int(share * len(content))])
        with pytest.raises(InputError, match=whole_file.name):
            read_alignment(whole_file)


def test_a_garbled_file_gives_a_sound_route_or_a_message(whole_file):
    content, random = np.frombuffer(whole_file.read_bytes(), np.uint8), np.random.default_rng(0)
    for _ in range(40):
        garbled = content.copy()
        garbled[random.integers(len(content), size=2)] = random.choice(content, 2)
        whole_file.write_bytes(garbled.tobytes())
        try:
            routes = read_alignment(whole_file).routes
        except InputError as error:
            assert whole_file.name in str(error)
        else:
            assert all(np.isfinite(route.point_at(route.edges(1000))).all() for route in routes)
