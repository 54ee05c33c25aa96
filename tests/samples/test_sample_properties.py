"""Whatever the bytes, reading gives a sound table or an InputError; and a checked table reads back the same."""

import contextlib
import runpy
import tempfile
from pathlib import Path

import pandas as pd
import pytest
import xlwt
from hypothesis import given
from hypothesis import strategies as st

from cbr_gis.cli.bundle import bundled
from cbr_gis.errors import InputError
from cbr_gis.io.csv_output import write_csv
from cbr_gis.io.numerals import read_cell
from cbr_gis.samples import read_samples
from cbr_gis.samples.schema import COLUMNS

TABLE = b"""Road A
Pit,Chainage,Offset,Depth,% passing,,Limits,,MDD,CBR,
,,,m,2,0.075,LL,PI,kg/m3,Soaked,DCP
TP1,12+350,3 L,0.5-1,90,55,45,20,1800,<2,7
=1+1,12+900,2,1.2,60,12,NP,NP,2050,0,
O'Neil <b>1</b>,13+100,,0.4,80,140,30,12,1900,>80,
"""
AGS = b""""GROUP","LOCA"
"HEADING","LOCA_ID","LOCA_NATE","LOCA_NATN"
"DATA","TP1","400100","100200"
"GROUP","GRAT"
"HEADING","LOCA_ID","SAMP_TOP","GRAT_SIZE","GRAT_PERP"
"UNIT","","m","mm","%"
"DATA","TP1","0.5","0.063","40"
"GROUP","CBRT"
"HEADING","LOCA_ID","SAMP_TOP","CBRT_TOP","CBRT_MCT"
"DATA","TP1","0.5","4","20"
"GROUP","DCPT"
"HEADING","LOCA_ID","DCPT_CBLO","DCPT_PEN"
"DATA","TP1","0","0"
"DATA","TP1","9","400"
"""
DAMAGE = st.lists(
    st.tuples(
        st.floats(0, 1),
        st.sampled_from([0, 1, 5, 40, 100_000]),
        st.sampled_from([b"", b'"', b",", b"\n", b"-", b".", b"0", b"1e999", b"\xff", b"\0"]) | st.binary(max_size=4),
    ),
    min_size=1,
    max_size=3,
)


def read_damaged(data, name, damage):
    for place, lost, added in damage:
        at = int(place * len(data))
        data = data[:at] + added + data[at + lost :]
    with tempfile.TemporaryDirectory() as folder, contextlib.suppress(InputError):
        (Path(folder) / name).write_bytes(data)
        table = read_samples(Path(folder) / name).table
        assert tuple(table) == COLUMNS
        assert (table["cbr"].dropna() > 0).all()
        assert (table.loc[table["status"] == "set_aside", "note"] != "").all()


@given(DAMAGE)
def test_a_damaged_table(damage):
    read_damaged(TABLE, "a.csv", damage)


@given(DAMAGE)
def test_a_damaged_ags_file(damage):
    read_damaged(AGS, "a.ags", damage)


def test_a_damaged_workbook(workbook):
    data = workbook({"A": [line.split(",") for line in TABLE.decode().splitlines()]}).read_bytes()
    given(DAMAGE)(lambda damage: read_damaged(data, "a.xlsx", damage))()


def test_a_damaged_xls(tmp_path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("A")
    for row, line in enumerate(TABLE.decode().splitlines()):
        for column, cell in enumerate(line.split(",")):
            sheet.write(row, column, cell)
    book.save(tmp_path / "a.xls")
    given(DAMAGE)(lambda damage: read_damaged((tmp_path / "a.xls").read_bytes(), "a.xls", damage))()


@given(DAMAGE)
def test_a_damaged_html_table(damage):
    read_damaged(
        b"<table><tr><td rowspan=2>" + TABLE.replace(b",", b"<td>").replace(b"\n", b"<tr><td>"), "a.xls", damage
    )


@given(st.integers(0, 10**10), st.sampled_from([",.", ".,", " ,", "'."]))
def test_numbers_with_any_marks(hundredths, marks):
    text = f"{hundredths / 100:,.2f}".translate(str.maketrans(",.", marks))
    assert read_cell(text)[0] == hundredths / 100


@pytest.mark.parametrize("source", ["small", "demo", "kenya/lab_sheet.xlsx", "uk/blairtummock.ags"])
def test_a_checked_table_reads_back_the_same(tmp_path, request, source):
    (tmp_path / "small.csv").write_bytes(TABLE)
    own = {"small": tmp_path / "small.csv", "demo": bundled("sample_data") / "samples.csv"}
    first = read_samples(own.get(source) or request.getfixturevalue("real_data") / source).table
    write_csv(first, tmp_path / "checked.csv")
    second = read_samples(tmp_path / "checked.csv").table
    own = ["source", "row", "stratum"]
    pd.testing.assert_frame_equal(first.drop(columns=own), second.drop(columns=own))


def test_the_demo_road_is_what_its_script_makes(tmp_path):
    folder = bundled("sample_data")
    runpy.run_path(folder / "make.py")["write"](tmp_path)
    assert (tmp_path / "samples.csv").read_text() == (folder / "samples.csv").read_text()
    assert read_samples(folder / "samples.csv").simulated
