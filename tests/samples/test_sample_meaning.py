"""Columns and cells that look like one thing and mean another."""

import logging
import zipfile

import geopandas as gpd
import numpy as np
import openpyxl
import pandas as pd
import pytest
import shapely

from cbr_gis.errors import InputError
from cbr_gis.locate.intake import check_samples
from cbr_gis.samples import LOCATION_FIELDS, STRENGTH_FIELDS, read_samples
from cbr_gis.samples.tables.headers import Header, meaning_of
from cbr_gis.settings import Settings


@pytest.mark.parametrize(
    ("header", "cell"),
    [
        ("DN (mm/blow)", 25), ("DCP index (cm/blow)", 2.5), ("Penetration rate (in./blow)", 25 / 25.4),
        ("Blows/100mm", 4), ("Golpes por 10 cm", 4), ("DCP blows per 300 mm", 12), ("DCP index (cm)", 2.5),
    ],
)  # fmt: skip
def test_a_dcp_rate_of_25_mm_a_blow_in_any_unit(read, header, cell):
    assert read(f"Chainage,{header}\n1+000,{cell}")["cbr_dcp"][0] == 10.05


@pytest.mark.parametrize(
    ("text", "field"),
    [
        *[(text, "") for text in (
            "Treated CBR", "CBR (stabilised)", "Soaked CBR with 3% lime", "LL (stabilised)", "Gravel thickness (mm)",
            "Pavement depth (mm)", "Adopted CBR", "Effective CBR", "CBR density", "CBR compaction %",
            "No. of CBR tests", "SPT blows/300mm",
        )],
        ("Untreated CBR", "cbr"), ("CBR 0% lime", "cbr"), ("CBR before soaking", "cbr_unsoaked"), ("ICBR", "cbr"),
        ("CBR non immergé", "cbr_unsoaked"), ("CBR immergé", "cbr_soaked"), ("Plate CBR", "cbr_in_situ"),
        ("Mexe probe CBR", "cbr_in_situ"), ("H. ópt (%)", "omc"), ("Hum. óptima", "omc"), ("Hinch.", "swell"),
        ("Coordenada E (m)", "x"), ("Coordenada N", "y"), ("CBR at 95% of MDD", "cbr"), ("MAX_DRY_DE", "mdd"),
    ],
)  # fmt: skip
def test_headers_that_mislead(text, field):
    assert meaning_of(Header((text,))).field == field


@pytest.mark.parametrize(
    ("text", "name", "expected"),
    [
        ("LL,CBR,Soaked CBR with 3% lime\n50,3,30", "cbr", [3]),
        ("CBR before soaking,CBR\n12,3", "cbr", [3]),
        ("CBR at 10 blows,CBR at 30 blows,CBR at 65 blows,CBR at 97% MDD\n2,4,7,5.5", "cbr", [5.5]),
        ("Pit,CBR LHS,CBR RHS\nA,3.5,8\nB,9,2", "cbr", [3.5, 2]),
        ("Pit,CBR\nA,2.5 (soaked)\nB,less than 2\nC,more than 80", "cbr", [2.5, 2, 80]),
        ("MDD,% of MDD,CBR\n1.6,92,3", "mdd", [1.6]),
        ("LL,% of MDD,CBR\n50,92,3", "mdd", [np.nan]),
        ("D. máx,CBR\n1.85,3", "mdd", [1.85]),
        ("Dmax,CBR\n31.5,3", "mdd", [np.nan]),
        ("LL,-200 (%),CBR\n40,60,3", "fines", [60]),
        ("LL,Minus 200,CBR\n40,60,3", "fines", [60]),
        ("Pit,Km,m,CBR\nA,1,200,4\nB,3,50,6", "chainage", [1200, 3050]),
        ("Km,m,CBR\n1,200,4\n1,700,4\n2,50,6\n2,500,4\n3,100,4", "chainage", [1200, 1700, 2050, 2500, 3100]),
        ("Pit,Chainage,,,CBR\nA,1,+,200,3\nB,3,+,50,5", "chainage", [1200, 3050]),
        ("Pit,Chainage,,CBR\n,Km,m,\nA,1,200,3\nB,3,50,5", "chainage", [1200, 3050]),
        ("Furo;Estaca;;ISC\n;Inteira;Fração;\nST1;10;15,0;8\nST2;30;0;9", "chainage", [215, 600]),
        ("Sondage;PR;Abscisse;CBR\nPM1;1;250;4\nPM2;2;50;9", "chainage", [1250, 2050]),
        ("Chainage,CBR\n1-200,3\n2-400,4", "chainage", [1200, 2400]),
        ("Chainage,CBR\n0-200,3\n200-400,4\n400-1000,4", "chainage", [100, 300, 700]),
        ("Chainage,CBR\n0-200,3\n200-400,4\n400-1000,4", "span", [200, 200, 600]),
        ("Chainage from,Chainage to,CBR\n0+400,1+000,4\n1+200,,5", "span", [600, np.nan]),
        ("Chainage (miles),CBR\n1,3\n2.5,4", "chainage", [1609.344, 4023.36]),
        ("Milepost,CBR\n1,3\n2.5,4", "chainage", [1609.344, 4023.36]),
        ('Pit,Chainage,CBR\nA,1+000,8\n"""",-do-,2', "chainage", [1000, 1000]),
        ("Pit,Top (m),Base (m),CBR\nA,0.5,0.8,8", "depth", [0.5]),
        ("Pit,From (m),To (m),CBR\nA,0.5,0.8,8", "depth_to", [0.8]),
        ("Pit,From (m),To (m),CBR\nA,200,400,8", "depth", [np.nan]),
        ("Pit,Depth (mm),,CBR\n,From,To,\nA,300,900,8", "depth_to", [0.9]),
        ("Pit,Depth,CBR\nA,GL-1.5,8\nB,0.5,3", "depth_to", [1.5, np.nan]),
        ("Station (ft),Depth,CBR\n12+50,2,3", "depth", [0.6096]),
        ("Chainage,Offset,CBR\n1+000,4.5m L/S,3\n2+000,L-4.5,3\n3+000,2 R/S,3", "offset", [-4.5, -4.5, 2]),
        ("Lat,Long,CBR\n18º30’00”N,75º01’48”E,5", "x", [75.03]),
        ("Easting,Northing,CBR\n43Q 501000 mE,2000001 mN,3", "y", [2000001]),
        ('Pit,GPS Coordinates,CBR\nA,"18.5, 75.01",3', "x", [75.01]),
        ("Pit,Coordinates,CBR\nA,18 30 00 N 75 01 48 E,3", "x", [75.03]),
        ('Pit,Long/Lat,CBR\nA,"75.01,18.5",3', "x", [75.01]),
        ("Pit;Coordenadas UTM;CBR\nA;501000 / 2000001;3", "x", [501000]),
        ("LL,PI,Fines\n40,20,50\n-,-,-\nn/a,n/a,n/a\n35,15,30", "ll", [40, np.nan, np.nan, 35]),
        ("Sample,Chainage,CBR\nS1,1+000,3\nMoRTH limit,,8\n90th percentile,,3.2", "cbr", [3]),
    ],
)
def test_the_value_that_was_meant(read, text, name, expected):
    np.testing.assert_allclose(read(text)[name], expected)


@pytest.mark.parametrize(
    "text",
    [
        "Soaked?,CBR\nY,3\nN,14\nNo,12",
        "Days soaked,CBR\n4,3\n0,14\n0,12",
        "Pit,CBR\nA,3 (soaked)\nB,14 unsoaked\nC,12 (unsoaked)",
    ],
)
def test_kinds_are_not_pooled(read, text):
    assert read(text)["cbr_kind"].tolist() == ["soaked", "unsoaked", "unsoaked"]


def test_imm_could_be_immersed_or_immediate(read):
    with pytest.raises(InputError, match="immersed or immediate"):
        read("IP,CBR imm.\n20,4")
    assert read("IP,CBR imm.\n20,4", column=("cbr_soaked=CBR imm.",))["cbr_soaked"][0] == 4


def test_an_unquoted_decimal_comma_is_not_cut_off(read):
    table = read("Pit,Chainage,CBR\nA,1+000,3,5\nB,2+000,14\nC,3+000,2,5")
    assert table["status"].tolist() == ["set_aside", "used", "set_aside"]


def test_only_subgrade_is_mapped(workbook, read):
    rows = [["Chainage", "CBR"], ["1+000", 30]]
    names = ("Quarry Road", "Borrow areas", "GSB", "Lime treated")
    sheets = {name: [*rows, [f"{at + 2}+000", 3]] for at, name in enumerate(names)}
    statuses = read_samples(workbook(sheets)).table.groupby("source", sort=False)["status"].last()
    assert statuses.tolist() == ["used", "training_only", "training_only", "set_aside"]
    table = read("Layer,Description,CBR\nBase,,85\nSub-base,,40\nSubgrade,Clay below cement stabilised base,3")
    assert table["status"].tolist() == ["training_only", "training_only", "used"]


def test_new_columns_read_back(read):
    first = read("Chainage,Depth,Layer,CBR\n0+400 - 1+000,0-1.5,Base,80\n1+200,0.5,Subgrade,3")
    again = read(first.to_csv(index=False))
    names = ["chainage", "span", "depth", "depth_to", "cbr", "status"]
    pd.testing.assert_frame_equal(first[names], again[names])


def test_the_depth_of_a_pit_is_not_that_of_its_sample(saved):
    table = read_samples([saved("Pit,Chainage,Depth (m)\nTP1,1+000,3.0", "pits.csv"), saved("Pit,CBR\nTP1,3")]).table
    assert table["chainage"].tolist() == [1000]
    assert table["depth"].isna().all()


def test_unneeded_fields_do_not_stop_the_run(saved):
    path = saved("Station,LL,CBR\n" + "".join(f"1{at}+50,40,0\n" for at in range(5)))
    with pytest.raises(InputError, match="are 0"):
        read_samples(path, unneeded=LOCATION_FIELDS)
    samples = read_samples(path, unneeded=LOCATION_FIELDS | STRENGTH_FIELDS)
    assert samples.table[["chainage", "cbr"]].isna().all(axis=None)
    assert samples.table["ll"].tolist() == [40] * 5
    assert sum("left blank" in note for note in samples.notes) == 2


def test_what_was_matched_is_logged_and_what_was_ignored_is_kept(saved, caplog):
    with caplog.at_level(logging.INFO, "cbr_gis"):
        intake = check_samples(saved("Depth (mm),Colour,LL,CBR\n500,red,,3"), sheet="q")
    assert "'Depth (mm)' → depth (mm)" in caplog.text
    assert "→" not in " ".join(intake.notes)
    for said in ("ignored 'Colour'", "no values under 'LL'", "--sheet was not used"):
        assert said in " ".join(intake.notes)


def test_formulas_with_no_saved_value_are_reported(tmp_path):
    book = openpyxl.Workbook()
    for row in (["Pit", "CBR"], ["A", "=1+2"], ["B", 4]):
        book.active.append(row)
    book.save(tmp_path / "lab.xlsx")
    assert "1 formula with no saved value, first in cell B2" in read_samples(tmp_path / "lab.xlsx").notes[0]


def test_a_dict_of_columns():
    assert read_samples({"hole": ["A", "B"], "cbr": [3, 4]}).table["cbr"].tolist() == [3, 4]
    with pytest.raises(InputError, match="a dict of columns"):
        read_samples(7)


def test_points_are_found_among_other_things(tmp_path):
    pits = gpd.GeoDataFrame({"CBR": [3.0]}, geometry=[shapely.Point(36.8, -1.3)], crs=4326)
    road = gpd.GeoDataFrame(geometry=[shapely.LineString([(36, -1), (37, -1)])], crs=4326)
    pd.concat([road, pits]).to_file(tmp_path / "both.geojson")
    pits.to_file(tmp_path / "pits.shp")
    with zipfile.ZipFile(tmp_path / "shapes.zip", "w") as archive:
        for part in tmp_path.glob("pits.*"):
            archive.write(part, part.name)
    for layer in ("samples", "next_tests", "run"):
        pits.assign(CBR=3 if layer == "samples" else 9).to_file(tmp_path / "corridor.gpkg", layer=layer)
    for name in ("both.geojson", "shapes.zip", "corridor.gpkg"):
        assert read_samples(tmp_path / name, Settings()).table[["x", "cbr"]].to_numpy().tolist() == [[36.8, 3]]
