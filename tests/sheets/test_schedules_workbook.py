"""schedules.xlsx, read back as a spreadsheet program would."""

from dataclasses import replace

import numpy as np
import openpyxl
import pandas as pd
import pytest

from cbr_gis.export import xlsx


@pytest.fixture(scope="module")
def demo_book(demo_map, tmp_path_factory):
    path = tmp_path_factory.mktemp("book") / "schedules.xlsx"
    xlsx.write(demo_map, path)
    return path


@pytest.fixture
def written(tmp_path):
    def write(result):
        xlsx.write(result, tmp_path / "schedules.xlsx")
        return openpyxl.load_workbook(tmp_path / "schedules.xlsx")

    return write


def test_schedules_hold_the_results_as_numbers(demo_map, demo_book):
    sheets = pd.read_excel(demo_book, sheet_name=None, header=1, engine="openpyxl")
    assert list(sheets) == ["Summary", "Sections", "Stretches", "Quantities", "Next tests", "Samples", "Settings"]
    for sheet, header, values in [
        ("Sections", "Chainage to (m)", demo_map.design_sections["chainage_to"]),
        ("Sections", "Design CBR, predicted (%)", demo_map.design_sections["design_cbr"]),
        ("Sections", "Design CBR from tests alone (%)", demo_map.design_sections["measured_cbr"]),
        ("Stretches", "Weak length, high (m)", demo_map.low_stretches["weak_length_high"]),
        ("Quantities", "Weak length, expected (m)", demo_map.quantities["weak_length_expected"]),
        ("Next tests", "Chainage (m)", demo_map.next_tests["chainage"]),
        ("Samples", "MDD (Mg/m³)", demo_map.samples["mdd"]),
    ]:
        np.testing.assert_allclose(sheets[sheet][header], values, err_msg=header)
    assert sheets["Quantities"]["Route"].iloc[-1] == "Whole job"
    assert sheets["Settings"].set_index("Option").loc["--threshold", "Value"] == demo_map.settings.threshold


def test_measured_and_predicted_cbr_never_share_a_column(demo_map, demo_book):
    rows = pd.read_excel(demo_book, "Samples", header=1, engine="openpyxl")
    assert rows["Sample"].tolist() == demo_map.samples["sample_id"].tolist()
    np.testing.assert_allclose(rows[f"Measured {demo_map.cbr_label} (%)"], demo_map.samples[f"cbr_{demo_map.cbr_kind}"])
    np.testing.assert_allclose(rows[f"Predicted {demo_map.cbr_label}, P50 (%)"], demo_map.samples["cbr_p50"])


def test_warnings_stand_on_top_of_every_sheet(small_map, written):
    summary, *tables = written(replace(small_map, calibrated=False, simulated=False))
    assert summary["B1"].value.startswith("Uncalibrated")
    assert all(sheet["A1"].value.startswith("Uncalibrated") and sheet.freeze_panes == "B3" for sheet in tables)


def test_with_no_warning_the_header_is_the_first_row(small_map, written):
    sheet = written(replace(small_map, simulated=False))["Sections"]
    assert (sheet["A1"].value, sheet.freeze_panes) == ("Route", "B2")


def test_users_text_stays_text(small_map, written):
    names = ["=1+1", "{=SUM(A1)}", "@A1", "007", "http://example.org", "O'Neil <b>1</b>", "<r><t>x</t></r>", "试坑 1"]
    samples = small_map.samples.iloc[: len(names)].assign(sample_id=names)
    book = written(replace(small_map, samples=samples, settings=small_map.settings.updated(title="=A1 & B\x07")))
    cells = book["Samples"]["A"][-len(names) :]
    assert [cell.value for cell in cells] == names
    assert {cell.data_type for sheet in book for row in sheet for cell in row} == {"s", "n"}
    assert not any(cell.hyperlink for cell in cells)


def test_empty_schedules_keep_their_headers(small_map, written):
    empty = replace(small_map, low_stretches=small_map.low_stretches[:0], next_tests=small_map.next_tests[:0])
    book = written(replace(empty, simulated=False))
    assert [(book[name].max_row, book[name]["A1"].value) for name in ("Stretches", "Next tests")] == [
        (1, "Route"),
        (1, "Rank"),
    ]


def test_same_result_same_bytes_whenever_it_is_written(demo_map, demo_book, tmp_path):
    xlsx.write(demo_map, tmp_path / "again.xlsx")
    assert (tmp_path / "again.xlsx").read_bytes() == demo_book.read_bytes()
    assert openpyxl.load_workbook(demo_book, read_only=True).properties.created.year == 2000
