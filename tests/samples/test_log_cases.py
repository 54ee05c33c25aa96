"""Logs and soundings as other offices keep them, from the file to the design."""

from pathlib import Path

import numpy as np
import pytest

import cbr_gis
from cbr_gis.errors import InputError
from cbr_gis.io.csv_output import write_csv
from cbr_gis.messages import WarningNote
from cbr_gis.samples import read_samples
from cbr_gis.settings import Settings

CASES = Path(__file__).parent / "log_cases"


def mapped(*names, road="road.geojson", **options):
    files = [CASES / name for name in names]
    return cbr_gis.map_corridor(files, CASES / road, treatment=["3=600", "5=300"], next_tests=0, **options)


def read(name, **options):
    return read_samples(CASES / name, Settings(**options))


def design_at(result, chainage):
    return result.design_sections.query("chainage_from <= @chainage < chainage_to").iloc[0]


def warnings_of(samples):
    return " ".join(note for note in samples.notes if isinstance(note, WarningNote))


@pytest.mark.parametrize("log", ["log_control.csv", "log_uscs.csv", "log_tops.csv", "log_soft_after.csv"])
def test_the_log_gives_the_soft_spot_at_bh8(log):
    # Peat comes out to its base, and very soft clay no deeper than the window.
    (spot,) = mapped("lab.csv", "holes.csv", log, depth="0:2.5" if "soft" in log else "0:1.5").soft_spots.itertuples()
    assert spot.chainage_from < 1500 < spot.chainage_to
    assert spot.depth == pytest.approx(2.0, abs=0.06)


@pytest.mark.parametrize(
    "name",
    [
        "bases",
        "code_column",
        "export_headers",
        "hole_header",
        "levels",
        "negative",
        "swapped",
        "thickness",
        "unknown_header",
    ],
)
def test_the_other_logs_give_the_same_strata(name):
    control, other = (
        read_samples([CASES / "lab.csv", CASES / "holes.csv", CASES / f"log_{each}.csv"]).strata
        for each in ("control", name)
    )
    columns = ["hole_id", "depth", "depth_to", "soil"]
    assert other[columns].equals(control[columns])


def test_a_pit_that_ends_in_peat():
    result = mapped("lab.csv", "holes.csv", "log_open_base.csv")
    (spot,) = result.soft_spots.itertuples()
    assert spot.chainage_from < 1500 < spot.chainage_to
    assert "not proved" in design_at(result, 1500)["caution"]


def test_a_base_above_its_top_is_named():
    samples = read_samples([CASES / name for name in ("lab.csv", "log_swapped.csv")])
    assert "log_swapped.csv, row 24" in warnings_of(samples)


@pytest.mark.parametrize("name", ["consistency.csv", "consistency_column.csv", "unknown_soil.csv"])
def test_very_soft_ground_is_dug_out(name):
    (spot,) = mapped(name).soft_spots.itertuples()
    assert (spot.chainage_from, spot.chainage_to) == pytest.approx((1200, 1500), abs=50)


def test_black_cotton_soil_is_cautioned():
    assert "swelling" in design_at(mapped("bc_soil.csv"), 1500)["caution"]


def test_peat_that_was_not_encountered_is_not_dug():
    assert mapped("negation.csv").soft_spots.empty


def test_soft_clay_under_topsoil_keeps_its_results():
    assert design_at(mapped("topsoil_over_clay.csv"), 1500)["design_cbr"] == pytest.approx(1.5, abs=0.5)


def test_blows_belong_to_their_own_interval():
    # 600 mm in 2 blows: 10^(2.48 − 1.057 log 300) = 0.73.
    layers = read("dcp_intervals.csv").table.query("chainage == 500 and cbr < 5")
    assert (layers["depth"].min(), layers["depth_to"].max(), set(layers["cbr"])) == (0.3, 0.9, {0.73})


def test_the_light_hammer():
    # 20 mm a blow, doubled: 10^(2.48 − 1.057 log 40) = 6.12.
    assert set(read("dcp_hammer.csv").table["cbr"]) == {6.12}


def test_cbri_could_be_either_kind():
    with pytest.raises(InputError, match="'CBRi' could be immersed or immediate"):
        read("cbri.csv")
    assert read("cbri.csv", column="cbr_soaked=CBRi").table["cbr"].tolist() == [3, 12, 1.5]


def test_a_bare_depth_beside_imperial_units():
    with pytest.raises(InputError, match=r"feet or in metres.*--depth-unit"):
        read("feet_unstated.csv")
    assert read("feet_unstated.csv", depth_unit="ft").table["depth"][0] == pytest.approx(0.6096)
    assert read("feet_unstated.csv", depth_unit="m").table["depth"][0] == 2


def test_a_sheet_of_another_test_is_passed_over():
    samples = read("other_sheet.xlsx")
    assert len(samples.table) == 15
    assert any("[CPT]" in note and "passed over" in note for note in samples.notes)


def test_gravel_at_the_stated_sieve():
    # Between 22% at 0.425 mm and 55% at 4.75 mm, 43.2% passes 2 mm. USCS keeps the stated sieve, and 45 is not over 45.
    row = read("gravel_4_75.csv").table.iloc[0]
    assert (row["gravel"], row["sand"]) == pytest.approx((56.8, 33.2), abs=0.1)
    assert row["aashto"] == "A-1-a(0)" and row["uscs"].startswith("S")


def test_the_output_of_check_is_not_mapped_without_its_logs(tmp_path):
    table = cbr_gis.check_samples(CASES / "check_drops_logs.csv").table
    corrected = table["hole"] == "TP1"
    write_csv(
        table.assign(cbr=table["cbr"].mask(corrected, 2), cbr_soaked=table["cbr"].mask(corrected, 2)),
        tmp_path / "a.csv",
    )
    with pytest.raises(InputError, match="Give the files with the logs too"):
        cbr_gis.check_samples(tmp_path / "a.csv", CASES / "road.geojson")
    both = cbr_gis.check_samples([tmp_path / "a.csv", CASES / "check_drops_logs.csv"], CASES / "road.geojson")
    assert both.table["cbr"].tolist() == [2, *table["cbr"][1:]]
    assert (both.strata["soil"] == "peat").sum() == 3


def test_a_code_page_is_noted():
    assert any("'£êka'" in note and "UTF-8" in note for note in read("code_page.csv").notes)


def test_a_mistyped_heading_is_named():
    samples = read("ags_heading.ags")
    assert "'GEOL DESC'" in warnings_of(samples)
    assert (samples.strata["soil"] == "peat").sum() == 2


def test_a_grid_by_its_name():
    intake = cbr_gis.check_samples(CASES / "grid_name.ags", CASES / "grid_name.geojson")
    assert intake.read.crs.to_epsg() == 2193 and (intake.table["status"] == "used").all()


def test_an_in_situ_cbr_with_a_base_is_a_layer():
    result = mapped("icbr_base_42.ags", road="uk_road.geojson", depth="0.3:1.5")
    assert design_at(result, 1000)["design_cbr"] == pytest.approx(1.4, abs=0.3)


def test_a_derived_cbr_replaces_only_its_own_sounding():
    assert read("dcp_two_tests.ags").table[["depth", "cbr"]].to_numpy().tolist() == [
        [0.2, 25],
        [0.8, 1.92],
        [1.1, 1.92],
    ]


def test_the_datum_of_degrees_by_its_code():
    # In OSGB36 the grid's meridian is 2° W, and 50 seconds of longitude at 52.6° N are 941 m.
    table = cbr_gis.check_samples(CASES / "llsi_42.ags", CASES / "uk_road.geojson").table
    np.testing.assert_allclose(table["x"], 400_941, atol=5)


@pytest.mark.parametrize(("name", "code"), [("MGA94 Zone 56", 28356), ("HK1980", 2326), ("WGS84 / UTM 37S", 32737)])
def test_other_grids_by_name(saved, name, code):
    text = (CASES / "grid_name.ags").read_text().replace("NZTM", name)
    assert read_samples(saved(text, "job.ags")).crs.to_epsg() == code
