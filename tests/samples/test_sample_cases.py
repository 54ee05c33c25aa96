"""Tables that once made weak ground look sound, read through the command line."""

import codecs
import io
from pathlib import Path

import pandas as pd
import pytest

from cbr_gis.cli.main import main
from cbr_gis.samples import read_samples
from cbr_gis.settings import Settings

CASES = Path(__file__).parent / "cases"


@pytest.fixture
def check(capfd):
    """The table that `check` prints, by hole if it names them, and its messages."""

    def run(name, *options, road="road.geojson", status=0):
        assert main(["check", str(CASES / name), "--alignment", str(CASES / road), *options]) == status
        out, err = capfd.readouterr()
        return None if status else pd.read_csv(io.StringIO(out)).set_index("hole"), err

    return run


@pytest.mark.parametrize(
    ("name", "cbr"),
    [
        ("percent_with_bound.xlsx", [4, 2, 7, 12]),
        ("percent_cells.xlsx", [8, 15, 22, 35, 60, 80]),
        ("percent_among_numbers.xlsx", [4, 12, 7, 25, 9]),
        ("html_named.xls", [4, 5, 6, 7]),
        ("repeated_rows.csv", [12.8, 11.2, 16.5, 12.6, 9.2, 14.4]),
    ],
)
def test_the_results_are_those_that_the_file_shows(check, name, cbr):
    table, said = check(name)
    assert table["cbr"].tolist() == cbr
    assert set(table["status"]) == {"used"}
    assert ("6 repeated rows" in said) == (name == "repeated_rows.csv")


def test_a_bound_keeps_its_own_number(check):
    assert check("percent_with_bound.xlsx")[0].loc["B", ["cbr", "cbr_bound"]].tolist() == [2, "<"]
    table = check("less_than_8.csv")[0]
    assert table.loc[table["cbr_soaked_bound"] == "<", "cbr_soaked"].tolist() == [8] * 10


def test_numbers_shown_as_stations_beside_feet(check):
    assert check("formatted_stations.xlsx", road="road.kml")[0]["chainage"].tolist() == [152.4, 457.2, 762]


def test_centimetres_with_no_unit_stop_the_run(check):
    assert "80 m or 80 cm" in check("depth_cm.csv", status=2)[1]


def test_a_letter_in_a_chainage_is_reported(check):
    table, said = check("letter_in_chainage.csv", "--quiet")
    assert table.index[table["chainage"].isna()].tolist() == ["TP15", "TP25"]
    assert table.loc["TP15", "status"] != "used"
    assert "row 16" in said


def test_a_remark_beside_a_result(check):
    table = check("cbr_with_remark.csv")[0].loc[["TP14", "TP15", "TP16"]]
    assert table["cbr"].fillna(0).tolist() == [1.5, 0, 2]
    assert table["too_soft"].tolist() == [False, True, False]


@pytest.mark.parametrize(
    ("name", "lowest"),
    [("untreated_beside_lime.csv", 1.4), ("to_be_stabilised.csv", 1.8), ("impossible_cell.csv", 1.5)],
)
def test_weak_results_are_not_set_aside(check, name, lowest):
    table = check(name)[0]
    assert table["status"].tolist() == ["used"] * 30
    assert table["cbr"].min() <= lowest


@pytest.mark.parametrize("name", ["sub_base_in_description.csv", "layer_stabilised.csv"])
def test_pavement_and_treated_layers_are_not_mapped(check, name):
    table = check(name)[0]
    assert ((table["status"] == "used") == (table["cbr"] < 5)).all()


def test_the_results_of_a_hidden_sheet_are_accounted_for(check):
    table, said = check("hidden_sheet.xlsx", "--quiet")
    assert table.loc[table["cbr"] < 5, "status"].tolist() == ["set_aside"] * 10
    assert "[Batch 2] is hidden, so its 10 CBR results" in said


@pytest.mark.parametrize(
    "name", ["gps_dashes.csv", "gps_ddmm.csv", "gps_hemisphere_column.csv", "gps_three_columns.xlsx"]
)
def test_positions_from_a_gps(check, name):
    # The road runs east along 1.3° S from 36.8° E, and 0.005° there is 556 m.
    first = check(name, road="road.kml")[0].iloc[0]
    assert [first["chainage"], first["offset"]] == pytest.approx([556.5, 0], abs=1)


def test_results_in_the_balloons_of_placemarks(check):
    table = check("results_in_description.kml", road="road.kml")[0]
    assert table[["sample_id", "depth", "cbr"]].to_numpy().tolist() == [["TP1", 0.5, 3], ["TP2", 0.5, 8]]


def test_a_written_table_opens_in_excel_with_its_accents(saved, tmp_path):
    assert main(["check", str(saved("Pit,CBR\nCalicata Nº1,4")), "--out", str(out := tmp_path / "out.csv")]) == 0
    assert out.read_bytes().startswith(codecs.BOM_UTF8 + b"sample_id,")
    assert read_samples(out).table["hole"].tolist() == ["Calicata Nº1"]


@pytest.mark.parametrize(
    "name", ["cbr_with_remark.csv", "less_than_8.csv", "sub_base_in_description.csv", "hidden_sheet.xlsx"]
)
def test_a_table_that_was_placed_on_the_road_reads_back_the_same(check, tmp_path, name):
    first = check(name)[0]
    first.to_csv(tmp_path / "checked.csv")
    again = check(tmp_path / "checked.csv")[0]
    pd.testing.assert_frame_equal(first.drop(columns=["source", "row"]), again.drop(columns=["source", "row"]))


def test_sides_and_free_swell():
    table = read_samples(CASES / "sides.csv", Settings(by="side")).table
    assert table.loc[:1, ["side", "strip", "free_swell"]].to_numpy().tolist() == [
        ["left", "left", 85],
        ["right", "right", 17],
    ]


def test_a_widening_has_two_layers_and_borrow_areas():
    samples = read_samples(CASES / "widening_simulated.xlsx", Settings(by="layer"))
    mapped = samples.table[samples.table["status"] == "used"]
    assert mapped["strip"].value_counts().to_dict() == {"natural ground": 81, "existing subgrade": 40}
    assert set(mapped["compaction"]) == {"modified"}
    assert (len(samples.holes), len(samples.borrow_areas)) == (121, 8)
    first = samples.borrow_areas.loc[0, ["name", "chainage", "side", "lead", "quantity", "cbr", "row"]]
    assert first.tolist() == ["BA-1", 152_300, "right", 3000, 173_000, 8.6, 7]


def test_the_nil_results_of_togo_are_its_weakest(real_data):
    table = read_samples(real_data / "togo/roads.csv").table
    assert (table["cbr"].count(), table["too_soft"].sum(), len(table)) == (93, 5, 98)
