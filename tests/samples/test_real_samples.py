import pandas as pd
import pytest

from cbr_gis.samples import read_samples


def test_kenyan_certificates(real_data):
    table = read_samples(real_data / "kenya/certificates.csv").table
    assert (len(table), table["non_plastic"].sum(), table["cbr"].count()) == (301, 7, 301)
    assert set(table["status"]) == {"used"}


def test_kenyan_laboratory_workbook(real_data):
    table = read_samples(real_data / "kenya/lab_sheet.xlsx").table
    assert len(table) == 90
    assert table.loc[table["status"] == "set_aside", "note"].tolist() == ["stabilised specimen"] * 8
    names = ["chainage", "mdd", "cbr", "cbr_kind", "compaction", "gravel", "fines"]
    assert table.set_index("sample_id").loc["1431/S/21", names].tolist() == [
        115,
        1.605,
        17,
        "soaked",
        "modified",
        38,
        32,
    ]


@pytest.mark.parametrize(("road", "rows", "tests"), [("a9", 701, 87), ("a1", 1159, 66)])
def test_ags3_agrees_with_the_table_made_from_it(real_data, road, rows, tests):
    flat = read_samples(real_data / f"uk/{road}_samples.csv").table
    assert (len(flat), flat["cbr"].count(), set(flat["status"])) == (rows, tests, {"used"})
    both = flat.merge(read_samples(real_data / f"uk/{road}.ags").table, on=["hole", "depth"], suffixes=("", "_ags"))
    assert len(both) == rows
    laboratory = both["cbr_soaked_ags"].fillna(both["cbr_as_tested_ags"])
    pd.testing.assert_series_equal(both["cbr"], laboratory, check_names=False, atol=0.005)
    assert both["x"].tolist() == pytest.approx(both["x_ags"].tolist(), abs=0.01, nan_ok=True)


@pytest.mark.parametrize(("name", "tests", "probes"), [("a96", 8, 85), ("blairtummock", 11, 3)])
def test_ags4_with_dcp(real_data, name, tests, probes):
    table = read_samples(real_data / f"uk/{name}.ags").table
    assert table["cbr_kind"].isin(["soaked", "as_tested"]).sum() == tests
    layers = table.groupby("hole")["cbr_dcp"].count()
    assert (layers > 0).sum() == probes
    assert layers.max() < 15
