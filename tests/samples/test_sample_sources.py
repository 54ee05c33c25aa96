"""Tables as databases, old spreadsheets and multi-road offices give them."""

import geopandas as gpd
import numpy as np
import pytest
import shapely
import xlwt

from cbr_gis import read_alignment
from cbr_gis.errors import InputError
from cbr_gis.locate.intake import check_samples
from cbr_gis.samples import read_samples
from cbr_gis.settings import Settings


def line(name):
    """A kilometre of road in UTM zone 37S."""
    shape = shapely.LineString([(250_000, 9_850_000), (251_000, 9_850_000)])
    return gpd.GeoDataFrame({"route": [name]}, geometry=[shape], crs=32737)


def road(name):
    return read_alignment(line(name))


def test_a_row_for_each_test(read):
    table = read("""
        Hole,Depth,Test,Value,Unit,Condition
        TP1,0.5,Liquid limit,40,%,
        TP1,0.5,CBR,4,%,Soaked
        ,,Passing 0.075 mm,62,%,
        TP1,0.5,CBR,9,%,Unsoaked
        TP1,0.5,pH,7,,
        TP2,0.5,liquid limit,NP,%,
        TP2,0.5,MDD,1850,kg/m3,
    """)
    assert table[["hole", "row", "cbr_kind", "non_plastic"]].to_numpy().tolist() == [
        ["TP1", 2, "soaked", False],
        ["TP1", 5, "unsoaked", False],
        ["TP2", 7, "", True],
    ]
    assert table.loc[0, ["ll", "fines", "cbr"]].tolist() == [40, 62, 4]
    assert (table["cbr"][1], table["mdd"][2]) == (9, 1.85)


def test_a_row_for_each_test_is_not_taken_for_a_table_that_runs_across(read):
    table = read("Hole,Test,Value\nTP1,LL,40\nTP1,PL,22\nTP1,CBR,4\nTP2,CBR,5")
    assert (table["cbr"].tolist(), table["pi"][0]) == ([4, 5], 18)


def test_a_column_of_verdicts_is_not_a_row_for_each_test(read):
    table = read("Hole,Test type,CBR,Result\nTP1,Soaked,3,Fail\nTP2,Soaked,8,Pass")
    assert table["cbr_soaked"].tolist() == [3, 8]


@pytest.fixture
def old_workbook(tmp_path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Results")
    sheet.write_merge(1, 2, 0, 0, "1+200")
    for row, cells in enumerate([["Chainage", "Depth", "CBR"], [None, 0.5, 4.5], [None, 1.0, "<2"]]):
        for column, cell in enumerate(cells):
            if cell:
                sheet.write(row, column, cell)
    book.save(path := tmp_path / "results.xls")
    return path


def test_xls(old_workbook):
    table = read_samples(old_workbook).table
    assert table[["chainage", "depth", "cbr"]].to_numpy().tolist() == [[1200, 0.5, 4.5], [1200, 1, 2]]


def test_a_garbled_xls_is_refused_with_nothing_else_printed(old_workbook, capfd):
    # The record of merged cells is cut short.
    old_workbook.write_bytes(old_workbook.read_bytes().replace(b"\xe5\0\x0a\0", b"\xe5\0\0\0"))
    with pytest.raises(InputError, match="cannot be read as a workbook"):
        read_samples(old_workbook)
    assert capfd.readouterr() == ("", "")


def test_a_sheet_of_another_road_stays_off_the_only_line(workbook):
    names = ("A9", "A96", "Mill Road", "Lot 2", "A9 link road")
    path = workbook({name: [["Chainage", "CBR"], [f"0+{at + 1}00", 3]] for at, name in enumerate(names)})
    table = check_samples(path, line("A9")).table
    assert table["status"].tolist() == ["used", "set_aside", "set_aside", "used", "set_aside"]
    assert "A9, A96, Mill Road" in read_samples(path, Settings(), road("centreline")).notes[0]


@pytest.mark.parametrize(
    "text",
    [
        "Zone,Easting,Northing,CBR\n{zone}M,250100,9850000,4",
        "Easting,Northing,CBR\n{zone}M 250100,9850000,4",
        "Easting (UTM {zone}S),Northing,CBR\n250100,9850000,4",
    ],
)
@pytest.mark.parametrize("zone", [36, 37])
def test_a_utm_zone_that_is_not_the_alignments_is_warned_of(saved, text, zone):
    samples = read_samples(saved(text.format(zone=zone)), Settings(), road("A9"))
    assert samples.table["x"][0] == 250_100
    assert any("UTM zone 36" in note for note in samples.notes) == (zone == 36)


@pytest.mark.parametrize("header", ["Layer", "Material"])
def test_ordinary_ground_is_mapped(read, header):
    ground = ("base of cutting", "Pit base", "gravel", "sub-grade", "fill", "Clay with quarry waste", "Formation")
    assert set(read(f"Chainage,{header},CBR\n" + "\n".join(f"1+000,{each},3" for each in ground))["status"]) == {"used"}


def test_the_base_of_a_pit_is_no_base_course(read):
    assert read("Chainage,Layer,CBR\n1+000,Top,3\n1+000,Base,4")["status"].tolist() == ["used", "used"]


def test_a_column_of_borrow_pits_marks_only_its_own_rows(read):
    table = read("Chainage,Borrow pit,Depth,CBR\n1+000,BP1,0.5,30\n,,1.5,40\n2+000,,0.5,3\n3+000,No,0.5,4")
    assert table["status"].tolist() == ["training_only", "training_only", "used", "used"]


@pytest.mark.parametrize("headers", ["G,S,M+C", "% > 2 mm,Sand,FC", "Gravel,Sand,F200"])
def test_fractions_as_papers_head_them(read, headers):
    table = read(f"{headers},Sand and gravel,S-CBR,US-CBR\n5,30,65,35,3,8")
    assert table.loc[0, ["gravel", "sand", "fines", "cbr_soaked", "cbr_unsoaked"]].tolist() == [5, 30, 65, 3, 8]
    assert np.isnan(table["moisture"][0])


def test_peat_in_lower_case(read):
    table = read("Description,CBR\nSoft brown fibrous peat,1\nSoft clay with pockets of peat,2")
    assert table["uscs"].tolist() == ["Pt", ""]
