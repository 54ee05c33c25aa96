"""Made-up files with faults and oddities of real ones, through the command line."""

import json
import shutil
from pathlib import Path

import geopandas as gpd
import pandas as pd
import pytest

from cbr_gis import InputError, read_alignment
from cbr_gis.cli.main import main

FILES = Path(__file__).parent / "files"


@pytest.fixture(autouse=True)
def job(tmp_path, monkeypatch):
    shutil.copytree(FILES, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    Path("pit.csv").write_text("chainage,cbr\n0+300,8\n")


@pytest.fixture
def understood(capsys):
    def check(options):
        assert main(f"check pit.csv --json --out understood.csv --alignment {options}".split()) == 0
        return json.loads(capsys.readouterr().err.splitlines()[-1])

    return check


def weak_at(samples, alignment, distances):
    assert main(f"map {samples} --alignment {alignment} --only gpkg --out out".split()) == 0
    stretches = gpd.read_file("out/corridor.gpkg", layer="low_stretches")
    return [((stretches["distance_from"] <= at) & (at <= stretches["distance_to"])).any() for at in distances]


def test_a_weak_pit_just_past_the_end_is_mapped_there():
    assert weak_at("past_end.csv", "road.geojson", [1500, 2999]) == [False, True]


def test_weak_pits_in_an_overlap_are_mapped_at_both_places():
    assert weak_at("overlap.csv", "overlap.xml", [500, 1450, 1550, 1650, 1750]) == [False, True, True, True, True]


@pytest.mark.parametrize(
    ("options", "lengths"),
    [
        ("full_circle.xml", [500, 125.664]),
        ("commas_between_points.kml", [3794.7]),
        ("ring.geojson --km-posts ring_posts.csv", [4000]),
    ],
)
def test_routes_have_their_true_lengths(understood, options, lengths):
    routes = understood(options)["routes"]
    assert [route["length"] for route in routes] == pytest.approx(lengths, abs=0.05)
    assert [route["chainage_to"] for route in routes] == pytest.approx(lengths, abs=0.05)


def test_an_ifc_model_may_give_its_crs_as_well_known_text(understood):
    Path("pit.csv").write_text("chainage,cbr\n12+300,8\n")
    assert understood("wkt_crs.ifc")["crs"] == "EPSG:27700"


def test_a_grid_that_counts_westwards(understood):
    assert "zero at its west end (W 80298.1, S 2843842.0)" in " ".join(understood("lo29.geojson")["notes"])


@pytest.mark.parametrize(
    "coordinates",
    [
        "36.8,-1.3,36.81,-1.3,36.82,-1.3",
        "36.8,-1.3,1650.5,36.82,-1.3,1651",
        "36.8,-1.3,0,\n36.81,-1.3,0, 36.82,-1.3,0,",
    ],
)
def test_commas_between_points_with_or_without_heights(coordinates):
    Path("a.kml").write_text(
        f"<kml><Placemark><LineString><coordinates>{coordinates}</coordinates></LineString></Placemark></kml>"
    )
    assert read_alignment("a.kml").routes[0].length == pytest.approx(2225.8, abs=0.1)


def test_decimal_commas_in_kml_are_refused():
    Path("a.kml").write_text(
        "<kml><Placemark><LineString><coordinates>6,8,1,3 6,9,1,3</coordinates></LineString></Placemark></kml>"
    )
    with pytest.raises(InputError, match="not longitude,latitude"):
        read_alignment("a.kml")


@pytest.mark.parametrize(
    "name", ["urgent!/road.gpkg", "a;b/road!.shp", "urgent!/road;2.geojson", "urgent!/road.shp.zip"]
)
def test_signs_in_a_path_mean_nothing(understood, name):
    Path("made").mkdir()
    path = Path(name)
    gpd.read_file("road.geojson").to_file(Path("made", "road" + "".join(path.suffixes)))
    path.parent.mkdir()
    for part in Path("made").iterdir():
        part.rename(path.with_name(part.name.replace("road", name.partition("/")[2].partition(".")[0])))
    assert understood(name)["routes"][0]["length"] == 3000
    assert pd.read_csv("understood.csv")["x"].tolist() == [500_300]
