"""The table of treatment thickness, as people type and save it."""

import math

import pytest

from cbr_gis.errors import InputError
from cbr_gis.settings import Settings
from cbr_gis.works.thickness_table import read_treatment


def read(*entries):
    treatment = read_treatment(Settings(treatment=entries))
    return dict(zip(treatment.below.tolist(), treatment.thickness.round(4).tolist(), strict=True))


@pytest.fixture
def table(tmp_path):
    def save(text):
        path = tmp_path / "capping.csv"
        path.write_text(text, encoding="utf-8")
        return path

    return save


def test_no_table_is_none():
    assert read_treatment(Settings()) is None


@pytest.mark.parametrize(
    "entries",
    [
        ["5=300", "2.5=600"],
        ["2.5=600,5=300"],
        ["2.5=600, 5=300"],
        ["5=300,2.5=600"],
        ["2,5=600;5=300"],
        ["2.5 = 600 mm 5 = 300 mm"],
        ["<2,5=0,6 m", "2.5-5=30cm"],
        ["<=2.5=600", "5%=300", "15=0"],
    ],
)
def test_typed_entries(entries):
    assert list(read(*entries).items()) == [(2.5, 0.6), (5, 0.3)]


@pytest.mark.parametrize(
    "text",
    [
        "CBR below,Thickness (mm)\n2.5,600\n5,300\n",
        "Thickness (m);CBR (%)\n0,3;5\n0,6;2,5\n",
        "cbr,thickness_cm,material\n2.5,60,rock fill\n5,30,6F2\n",
        "Subgrade CBR,Capping (mm)\n< 2.5,600\n2.5 - 5,300\n> 5,none\n",
        "CBR from,CBR to,Depth (mm)\n0,2.5,600\n2.5,5,300\n5,,0\n",
    ],
)
def test_table_files(table, text):
    assert read(table(text)) == {2.5: 0.6, 5: 0.3}


def test_ground_between_whole_number_classes_belongs_to_the_weaker():
    assert read("<3=600", "3-4=350", "5-7=250", ">8=150") == {3: 0.6, 5: 0.35, 8: 0.25, math.inf: 0.15}


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        (["3=0.6"], "state the unit"),
        (["600=3"], "not a CBR"),
        (["3=300", "5=600"], "stronger ground has a thicker"),
        (["<2=600", "2=450"], "second thickness"),
        (["3="], "not a"),
        (["3=0"], "zero"),
        (["600"], "neither a file nor"),
    ],
)
def test_doubtful_entries_are_refused(entries, message):
    with pytest.raises(InputError, match=message):
        read(*entries)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("CBR,Thickness\n3,600\n5,thick\n", r"capping\.csv, row 3"),
        ("CBR from,Thickness\n2,600\n5,300\n", "lower limits"),
        ("Class,Thickness\nS1,600\nS2,300\n", "one column of CBR"),
    ],
)
def test_doubtful_tables_are_refused(table, text, message):
    with pytest.raises(InputError, match=message):
        read(table(text))
