"""schedules.xlsx, read back as a spreadsheet program would."""

import shutil
import subprocess
from dataclasses import replace

import numpy as np
import openpyxl
import pandas as pd
import pytest

from cbr_gis.alignment import Origin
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
    assert {"Summary", "Sections", "Stretches", "Quantities", "Next tests", "Samples", "Settings"} <= sheets.keys()
    for sheet, header, values in [
        ("Sections", "Chainage to (m)", demo_map.design_sections["chainage_to"]),
        ("Sections", "Design CBR (%)", demo_map.design_sections["design_cbr"]),
        ("Sections", "Tests alone (%)", demo_map.design_sections["measured_cbr"]),
        ("Stretches", "Highest chance", demo_map.low_stretches["max_prob_low"]),
        ("Next tests", "Chainage (m)", demo_map.next_tests["chainage"]),
        ("Samples", "MDD (Mg/m³)", demo_map.samples["mdd"]),
    ]:
        np.testing.assert_allclose(sheets[sheet][header], values, err_msg=header)
    assert sheets["Quantities"]["Route"].iloc[-1] == "Whole job"
    assert sheets["Settings"].set_index("Option").loc["--threshold", "Value"] == demo_map.settings.threshold


def test_measured_and_predicted_cbr_never_share_a_column(demo_map, demo_book):
    rows = pd.read_excel(demo_book, "Samples", header=1, engine="openpyxl")
    assert rows["Sample"].tolist() == demo_map.samples["sample_id"].tolist()
    np.testing.assert_allclose(rows["Measured soaked CBR (%)"], demo_map.samples["cbr_soaked"])
    np.testing.assert_allclose(rows[f"Predicted {demo_map.cbr_label}, P50 (%)"], demo_map.samples["cbr_p50"])


def test_warnings_stand_on_top_of_every_sheet(small_map, written):
    summary, *tables, record = written(replace(small_map, calibrated=False, simulated=False))
    assert summary["B1"].value.startswith("Uncalibrated") and record["B1"].value == summary["B1"].value
    assert all(sheet["A1"].value.startswith("Uncalibrated") and sheet.freeze_panes == "B3" for sheet in tables)


def test_with_no_warning_the_header_is_the_first_row(small_map, written):
    sheet = written(replace(small_map, simulated=False))["Sections"]
    assert (sheet["A1"].value, sheet.freeze_panes) == ("Route", "B2")


def test_sections_are_a_plain_table_from_which_the_bill_can_be_worked(designed_map, written):
    book = written(designed_map)
    sections, spots = (
        pd.DataFrame(list(book[name].values)[1:], columns=next(book[name].values))
        for name in ("Sections", "Soft spots")
    )
    assert sections[["Strip", "From", "To"]][:2].to_numpy().tolist() == [
        ["left", "0+000", "1+500"],
        ["left", "1+500", "2+000"],
    ]
    assert not book["Sections"].merged_cells.ranges
    length = sections["Chainage to (m)"] - sections["Chainage from (m)"]
    assert (length * sections["Width (m)"] * sections["Thickness (mm)"] / 1000).tolist() == sections[
        "Volume (m³)"
    ].tolist()
    assert (sections["Volume (m³)"].sum(), spots["Volume (m³)"].sum()) == (6000, 750)


def test_the_summary_has_the_title_block_and_names_what_is_left_out(designed_map, written):
    rows = list(written(designed_map)["Summary"].values)
    assert {("Drawn by", "=A1"), ("Revision", "P02"), ("Result", designed_map.answer)} <= set(rows)
    warnings = " ".join(text for name, text in rows if name == "Check before use")
    assert "Beyond" in warnings and "Gone" in warnings


def test_the_calculation_record_has_what_the_sheets_leave_out(designed_map, written):
    record = " ".join(text for _, text in written(designed_map)["Calculation record"].values)
    wanted = [designed_map.rule.source, *designed_map.check.sentences(), *designed_map.notes, designed_map.inputs[0][1]]
    assert [text for text in wanted if text not in record] == []


def test_a_job_by_chainage_alone_is_given_no_coordinates(small_map, written):
    def headings(result):
        return {cell.value for sheet in written(replace(result, simulated=False)) for cell in sheet[1]}

    straight = replace(small_map, alignment=replace(small_map.alignment, origin=Origin.chainage))
    assert "Easting (m)" in headings(small_map) - headings(straight)


def test_the_bill_has_its_amounts_before_it_is_recalculated(demo_map, demo_book):
    bill = pd.read_excel(demo_book, "Bill", header=1, engine="openpyxl")
    np.testing.assert_allclose(bill["Amount (USD)"][: len(demo_map.bill)].astype(float), demo_map.bill["amount"])
    assert bill.set_index("Rate (USD)")["Amount (USD)"]["Total"] == pytest.approx(demo_map.cost, abs=1)


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
def test_the_bill_follows_rates_that_are_typed_in(designed_map, written, tmp_path):
    """6,000 m³ of capping at 20 and 750 m³ of fill at 8 are 126,000. The other items are left with no rate."""
    book = written(designed_map)
    for item, _, rate in book["Rates"].iter_rows(min_row=2):
        rate.value = {"Capping": 20, "Fill": 8, "Remedy factor": 3}.get(item.value)
    book.save(tmp_path / "typed.xlsx")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = ["soffice", profile, "--convert-to", "xlsx", "--outdir", tmp_path / "out", tmp_path / "typed.xlsx"]
    subprocess.run(command, check=True, capture_output=True)
    rows = list(openpyxl.load_workbook(tmp_path / "out" / "typed.xlsx", data_only=True)["Bill"].values)
    totals, bill = {row[-2]: row[-1] for row in rows[-4:]}, designed_map.bill
    provisional = 3 * (bill["quantity"] * bill["item"].map({"capping": 20, "fill": 8}))[bill["basis"] != "firm"].sum()
    assert (totals["Firm"], totals["Total"]) == (126_000, pytest.approx(126_000 + provisional)) and provisional > 0
    unpriced = (~bill["item"].isin(["capping", "fill"])).sum()
    assert [row[-1] for row in rows].count("no rate") == int(totals["Lines with no rate"]) == unpriced


def test_a_bound_is_text_among_numbers(designed_map, written):
    header, *rows = written(designed_map)["Samples"].values
    cbr = {row[header.index("Hole")]: row[header.index("Measured soaked CBR (%)")] for row in rows}
    assert (cbr["L1"], cbr["L4"], cbr["Beyond"]) == (2, "<8", "too soft")


def test_another_process_writes_the_same_bytes(designed_map, tmp_path, monkeypatch):
    xlsx.write(designed_map, tmp_path / "here.xlsx")
    monkeypatch.setattr(xlsx, "_WORTH_A_PROCESS", 0)
    with pytest.raises(FileNotFoundError):
        xlsx.write(designed_map, tmp_path / "no folder" / "apart.xlsx")
    monkeypatch.delattr(xlsx.writer, "write")
    xlsx.write(designed_map, tmp_path / "apart é.xlsx")
    assert (tmp_path / "apart é.xlsx").read_bytes() == (tmp_path / "here.xlsx").read_bytes()


def test_users_text_stays_text(small_map, written):
    names = ["=1+1", "{=SUM(A1)}", "@A1", "007", "http://example.org", "O'Neil <b>1</b>", "<r><t>x</t></r>", "试坑 1"]
    samples = small_map.samples.iloc[: len(names)].assign(sample_id=names)
    book = written(replace(small_map, samples=samples, settings=small_map.settings.updated(title="=A1 & B\x07")))
    cells = book["Samples"]["A"][-len(names) :]
    assert [cell.value for cell in cells] == names
    formulas = {
        (sheet.title, cell.value[:4]) for sheet in book for row in sheet for cell in row if cell.data_type == "f"
    }
    assert formulas == {("Bill", "=IF("), ("Bill", "=COU")}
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
