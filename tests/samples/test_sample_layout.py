import zipfile

import geopandas as gpd
import numpy as np
import pandas as pd
import pyogrio
import pytest
import shapely
import xlsxwriter

from cbr_gis.errors import InputError
from cbr_gis.io import text as files
from cbr_gis.samples import read_samples
from cbr_gis.samples.tables.layout import read_table
from cbr_gis.settings import Settings

SAVED_AS = {
    "plain": "id,chainage,ll,cbr\nTP1,12+350.5,40,4.5\nTP2,13+000,30,8",
    "semicolons": "id;chainage;ll;cbr\nTP1;12+350,5;40;4,5\nTP2;13+000;30;8",
    "tabs": "id\tchainage\tll\tcbr\nTP1\t12+350,5\t40\t4,5\nTP2\t13+000\t30\t8",
    "sep line": "sep=;\nid;chainage;ll;cbr\nTP1;12+350,5;40;4,5\nTP2;13+000;30;8",
    "titles": "Road A, Lot 2\nChainage:,0+000,Depth:,1\n\nid,chainage,ll,cbr\nTP1,12+350.5,40,4.5\nTP2,13+000,30,8",
    "units row": "id,chainage,ll,cbr\n-,km+m,%,(%)\nTP1,12+350.5,40,4.5\nTP2,13+000,30,8",
    "numbered": "id,chainage,ll,cbr\n1,2,3,4\nTP1,12+350.5,40,4.5\nTP2,13+000,30,8",
    "split": "Sample,Chainage,Liquid,CBR\nNo.,,limit,value\nTP1,12+350.5,40,4.5\nTP2,13+000,30,8",
    "groups": ",,Atterberg,Strength\nid,chainage,ll,cbr\nTP1,12+350.5,40,4.5\nTP2,13+000,30,8",
    "notes": "id,chainage,ll,cbr\nSection A\nTP1,12+350.5,40,4.5\nNote: pit 2 was wet,,,\nid,chainage,ll,cbr\n"
    "TP2,13+000,30,8\nAverage,,35,6.25\nTested by:,A,Date:,1/2/2020",
    "units in cells": "id,chainage,ll,cbr\nTP1,12+350.5,40 %,4.5%\nTP2,13+000,30 %,8%",
    "two tables": "id,chainage,ll,cbr\nTP1,12+350.5,40,4.5\n\nLot 2\nid,cbr,chainage,ll\nTP2,8,13+000,30",
    "across": "Summary of tests\nSample,,TP1,TP2\nChainage,,12+350.5,13+000\nLiquid limit,%,40,30\nCBR,%,4.5,8",
    "margin": ",,,,\n,id,chainage,ll,cbr,\n,TP1,12+350.5,40,4.5,\n,TP2,13+000,30,8,",
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_table_as_people_save_it(read, form):
    assert read(SAVED_AS[form])[["sample_id", "chainage", "ll", "cbr", "status"]].to_numpy().tolist() == [
        ["TP1", 12350.5, 40, 4.5, "used"],
        ["TP2", 13000, 30, 8, "used"],
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings(saved, encoding):
    table = read_samples(saved("Muestra;Límite líquido;CBR\nCañada Nº1 – “a”;40;4,5", encoding=encoding)).table
    assert table.loc[0, ["sample_id", "ll", "cbr"]].tolist() == ["Cañada Nº1 – “a”", 40, 4.5]


def test_rows_keep_their_numbers_and_pits_awaiting_results_are_kept(read):
    table = read("Title\n\nid,chainage,cbr\nTP0,,\nTP1,100,4\n\nTP2,200,\nspare,,")
    assert table[["sample_id", "row"]].to_numpy().tolist() == [["TP0", 4], ["TP1", 5], ["TP2", 7], ["spare", 8]]


def test_a_first_row_of_text_alone_is_not_taken_for_a_header(read):
    table = read("chainage,side,description,ll,pi,cbr\n,LHS,Sand,NP,NP,\n100,RHS,Clay,40,20,4")
    assert table["non_plastic"].tolist() == [True, False]


def test_merged_headers_over_several_rows(workbook):
    rows = [
        ["County laboratory"],
        ["Pit", "Chainage", "Depth", "% passing", None, None, "Proctor T99", None, "CBR", None, "LL"],
        [None, None, None, 2, 0.425, 0.075, "MDD", "OMC", "Unsoaked", "Soaked", None],
        [None, None, "m", None, None, None, "kN/m3", "%", "%", "%", "%"],
        ["TP1", "1+200", 0.5, 90, 70, 55, 17.652, 15, 9, 4, 41],
        [None, None, 0.4, 80, 60, 45, 17.652, 14, None, 6, 35],
    ]
    table = read_samples(workbook({"Tests": rows}, merged=["A2:A4", "D2:F2", "I2:J2", "A5:A6", "B5:B6"])).table
    assert table.loc[0, ["gravel", "sand", "fines", "p425", "mdd", "ll"]].tolist() == [10, 35, 55, 70, 1.8, 41]
    assert table.loc[0, ["cbr", "cbr_kind", "cbr_unsoaked", "compaction"]].tolist() == [4, "soaked", 9, "standard"]
    assert table.loc[1, ["hole", "chainage", "cbr", "row"]].tolist() == ["TP1", 1200, 6, 6]


def test_subheadings_of_depth_and_cbr(read):
    table = read("Pit,Depth (m),,CBR (%),,,Remarks\n,From,To,90%,95%,100%,\nTP1,0.5,1.0,3,5,8,wet\nTP2,0.2,1,4,6,9,")
    assert table[["depth", "cbr"]].to_numpy().tolist() == [[0.5, 5], [0.2, 6]]


def test_a_pit_typed_once_holds_for_its_deeper_samples(read):
    table = read("pit,chainage,depth,cbr\nTP1,100,0.5,4\n,,1.0,5\n,,1.5,6\n,,0.5,7")
    assert table["hole"].tolist() == ["TP1", "TP1", "TP1", ""]
    assert table["chainage"].tolist() == pytest.approx([100, 100, 100, np.nan], nan_ok=True)


def test_sheets(workbook):
    lot = [["id", "chainage", "cbr"], [1, 100, 4]]
    sheets = {"Cover": [["Report"]], "Lot 1": lot, "Lot 2": [lot[0], [1, 900, 8]], "Old": [lot[0], [2, 500, 1]]}
    path = workbook(sheets, hidden=["Old"])
    assert read_samples(path).table[["source", "status"]].to_numpy().tolist() == [
        ["results.xlsx [Lot 1]", "used"],
        ["results.xlsx [Lot 2]", "used"],
        ["results.xlsx [Old]", "set_aside"],
    ]
    assert read_samples(path, Settings(sheet="old")).table.loc[0, ["cbr", "status"]].tolist() == [1, "used"]
    with pytest.raises(InputError, match="Cover, Lot 1, Lot 2, Old"):
        read_samples(path, Settings(sheet="Lot 3"))


def test_a_numeric_route_in_a_workbook_is_named_as_shown(workbook):
    assert read_samples(workbook({"A": [["route", "cbr"], [10000, 4]]})).table["route"].tolist() == ["10000"]


def test_a_row_with_a_cell_too_many_is_set_aside(read):
    table = read("id,ll,pi,cbr\nTP1,40,20,4\nTP2,40,20,4,5\nTP3,40,20,6")
    assert table["status"].tolist() == ["used", "set_aside", "used"]


def test_a_comma_in_a_description_does_not_turn_omc_into_cbr(read):
    table = read("id,soil,omc,cbr\nTP1,clay,20,4\nTP2,soft, wet,22,\nTP3,clay,18,\nTP4,clay,18\nTP5,sand,9,30")
    assert table["status"].tolist() == ["used", "set_aside", "used", "used", "used"]


def test_workings_beside_a_table_do_not_cost_its_rows(workbook):
    table = read_samples(workbook({"A": [["id", "cbr"], ["TP1", 4, 3.14], ["TP2", 5], ["TP3", 6]]})).table
    assert set(table["status"]) == {"used"}


def test_a_file_cut_in_its_last_row(tmp_path):
    (tmp_path / "cut.csv").write_text("id,cbr,ll\nTP1,14,40\nTP2,1")
    assert read_samples(tmp_path / "cut.csv").table["status"].tolist() == ["used", "set_aside"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", " ", "a.csv is empty"),
        ("a.csv", "id,cbr", "no rows of samples"),
        ("a.csv", "id,chainage\nTP1,100", "no usable column"),
        ("a.csv", 'id,cbr\nTP1,4\n"TP2,5\nTP3,6\nTP4,7', "row 3.*quotation mark"),
        ("a.xlsx", "PK\x03\x04 cut short", "cannot be read as a workbook"),
        ("a.gpkg", "id,cbr\nTP1,4", "a.gpkg.*GIS file"),
        ("a.csv", "," * 5000 + "cbr", "limits are 2,000 columns"),
    ],
)
def test_bad_files(saved, name, text, message):
    with pytest.raises(InputError, match=message):
        read_samples(saved(text, name))


def test_missing_file_and_folder(tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        read_samples(tmp_path / "none.csv")
    with pytest.raises(InputError, match="is a folder"):
        read_samples(tmp_path)


def test_an_archive_that_unpacks_too_large_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "LARGEST_FILE", 1_000_000)
    with zipfile.ZipFile(tmp_path / "big.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", b" " * 3_000_000)
    with pytest.raises(InputError, match="holds 3 MB, and the limit is 1 MB"):
        read_samples(tmp_path / "big.xlsx")


def test_a_stray_cell_in_the_far_corner_is_refused_before_it_fills_memory(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "far.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "cbr")
        sheet.write("XFD1048576", 4)
    with pytest.raises(InputError, match="1,048,576 rows and 16,384 columns"):
        read_samples(tmp_path / "far.xlsx")


def open_document(path, rows):
    space = "urn:oasis:names:tc:opendocument:xmlns"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", f'<manifest:manifest xmlns:manifest="{space}:manifest:1.0"/>')
        archive.writestr(
            "content.xml",
            f'<office:document-content xmlns:office="{space}:office:1.0" xmlns:table="{space}:table:1.0">'
            f'<office:body><office:spreadsheet><table:table table:name="A">{rows}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    return path


def test_open_document_spreadsheet(tmp_path):
    rows = (
        '<table:table-row><table:table-cell office:value-type="string" office:string-value="CBR"/></table:table-row>'
        '<table:table-row><table:table-cell office:value-type="float" office:value="4.5"/></table:table-row>'
    )
    assert read_samples(open_document(tmp_path / "a.ods", rows)).table["cbr"].tolist() == [4.5]


def test_a_cell_repeated_without_end_is_refused(tmp_path):
    rows = (
        '<table:table-row table:number-rows-repeated="1000000"><table:table-cell office:value-type="float" '
        'office:value="1" table:number-columns-repeated="16000"/></table:table-row>'
    )
    with pytest.raises(InputError, match="1,000,001 rows and 16,000 columns"):
        read_samples(open_document(tmp_path / "a.ods", rows))


def test_a_dataframe_is_read_and_left_unchanged():
    frame = pd.DataFrame({"Pit": ["A", None], "Depth": [1, 2], "PI": pd.array([12, None], "Int64"), "CBR": ["<2", 5]})
    before = frame.copy()
    table = read_samples(frame.set_axis([7, 7])).table
    assert table[["row", "depth", "cbr"]].to_numpy().tolist() == [[1, 1, 2], [2, 2, 5]]
    pd.testing.assert_frame_equal(frame, before)


def test_a_point_layer_gives_its_geometry_and_crs(tmp_path):
    points = [shapely.Point(400_100, 100_200, 35), None]
    gpd.GeoDataFrame({"cbr": [4, 5], "x": [1, 2], "y": [3, 4]}, geometry=points, crs=27700).to_file(tmp_path / "a.gpkg")
    samples = read_samples(tmp_path / "a.gpkg")
    assert samples.crs.to_epsg() == 27700
    assert samples.table.loc[0, ["x", "y"]].tolist() == [400_100, 100_200]
    assert samples.table["x"].isna().tolist() == [False, True]


def test_a_geopackage_table_with_no_geometry_joins_its_points(tmp_path):
    path = tmp_path / "a.gpkg"
    gpd.GeoDataFrame({"pit": ["TP1"]}, geometry=[shapely.Point(400_100, 100_200)], crs=27700).to_file(
        path, layer="pits"
    )
    pyogrio.write_dataframe(pd.DataFrame({"pit": ["TP1", "TP1"], "cbr": [4, 6]}), path, layer="results")
    assert read_samples(path).table[["x", "cbr"]].to_numpy().tolist() == [[400_100, 4], [400_100, 6]]


def test_a_line_given_as_samples_is_refused():
    road = gpd.GeoDataFrame({"cbr": [4]}, geometry=[shapely.LineString([(0, 0), (9, 9)])])
    with pytest.raises(InputError, match=r"LineString.*--alignment"):
        read_samples(road)


@pytest.mark.parametrize(
    ("text", "simulated"),
    [
        ("Simulated data\nid,cbr\nA,4", True),
        ("id,cbr,origin\nA,4,simulated", True),
        ("id,cbr,simulated\nA,4,yes", True),
        ("id,cbr,simulated\nA,4,False", False),
        ("id,cbr\nA,4", False),
    ],
)
def test_simulated_data_says_so(saved, text, simulated):
    assert read_samples(saved(text)).simulated is simulated


def test_any_small_table(saved):
    table = read_table(saved("Levels\n\nPlace;Cut (m);Soil\n0+100;1,5;clay\n0+200;-0,25;sand"), Settings())
    assert table.to_dict("index") == {
        4: {"Place": "0+100", "Cut (m)": 1.5, "Soil": "clay"},
        5: {"Place": "0+200", "Cut (m)": -0.25, "Soil": "sand"},
    }
