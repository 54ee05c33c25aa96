"""AGS headings and codes mean what the standard dictionary says. The files in ags_cases are made up."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cbr_gis.cli.main import main
from cbr_gis.messages import WarningNote
from cbr_gis.samples import read_samples
from cbr_gis.settings import Settings
from tests.samples.ags_text import ags4

CASES = Path(__file__).with_name("ags_cases")
HOLES = "LOCA|LOCA_ID,LOCA_NATE,LOCA_NATN|,m,m|TP1,400100,100200"
TEST = "CBRT|LOCA_ID,SAMP_TOP,CBRT_TOP|,m,%|TP1,0.5,4"


@pytest.fixture
def checked(capsys):
    """The table that `cbr-gis check` prints for a case."""

    def check(name):
        assert main(["check", str(CASES / name)]) == 0
        return pd.read_csv(io.StringIO(capsys.readouterr().out))

    return check


@pytest.fixture
def samples_of(saved):
    return lambda *groups, **options: read_samples(saved(ags4(*groups), "job.ags"), Settings(**options))


def test_a_dcp_begun_in_a_pit_stays_within_its_hole(checked):
    """240 mm in four blows is CBR 3.99."""
    assert checked("dcp_from_ground.ags")[["depth", "depth_to", "cbr"]].to_numpy().tolist() == [[1.21, 1.45, 3.99]]


def test_an_in_situ_test_among_the_laboratory_ones(checked):
    assert checked("in_situ_in_cbrt.ags")[["cbr", "cbr_kind"]].to_numpy().tolist() == [[3.5, "in_situ"]]


def test_an_in_situ_test_in_two_groups_is_counted_once(samples_of):
    table = samples_of(
        HOLES,
        "CBRG|LOCA_ID,SAMP_TOP,CBRG_METH|,m,|TP1,0.6,In-situ Test|TP1,1.2,Recompacted at in situ moisture",
        "CBRT|LOCA_ID,SAMP_TOP,CBRT_TOP|,m,%|TP1,0.6,3.5|TP1,1.2,3.5",
        "ICBR|LOCA_ID,ICBR_DPTH,ICBR_ICBR|,m,%|TP1,0.5,3.50",
    ).table
    assert table[["depth", "cbr_kind"]].to_numpy().tolist() == [[0.5, "in_situ"], [1.2, "as_tested"]]


def test_a_blank_result_that_was_too_soft_to_test(samples_of):
    table = samples_of(
        HOLES,
        "CBRG|LOCA_ID,SAMP_TOP,CBRG_REM|,m,|TP1,1,Too wet to compact|TP1,2,Insufficient material",
        "CBRT|LOCA_ID,SAMP_TOP,CBRT_TOP,CBRT_REM|,m,%,|TP1,3,,Too soft to test|TP1,4,,Cancelled",
        "ICBR|LOCA_ID,ICBR_DPTH,ICBR_ICBR,ICBR_REM|,m,%,|TP1,5,,Plunger sank under its own weight|TP1,6,,Too stony",
    ).table
    assert table[["depth", "too_soft"]].to_numpy().tolist() == [[1, True], [3, True], [5, True]]


def test_wordings_of_a_soak(checked):
    table = checked("soaking.ags")
    assert set(table.loc[table["cbr_kind"] == "soaked", "hole"]) == {f"S{each}" for each in (*range(9), 15, 16)}


def test_organic_matter_natural_moisture_and_specimens_of_a_long_core(checked):
    table = checked("organic_and_moisture.ags")
    assert table["organic"].tolist()[:2] == [18, 18]
    assert table["moisture"].isna().all()
    assert table.dropna(subset="cbr")[["depth", "ll", "cbr"]].to_numpy().tolist() == [[1.9, 90, 1.5]]


def test_degrees_on_the_british_datum(checked):
    """In London, WGS 84 reads about 0.0016° further west and 0.0005° further north."""
    table = checked("osgb36_degrees.ags")
    assert table.loc[0, ["x", "y"]].tolist() == pytest.approx([-0.126175 - 0.0016, 51.481249 + 0.0005], abs=5e-5)


def test_a_hole_with_degrees_alone_joins_the_grid_of_the_others(checked):
    assert checked("mixed_coordinates.ags").loc[1, ["x", "y"]].tolist() == pytest.approx([530_290, 177_570], abs=5)


def test_degrees_among_holes_on_an_unnamed_grid(samples_of):
    holes = "LOCA|LOCA_ID,LOCA_NATE,LOCA_NATN,LOCA_LAT,LOCA_LON|,m,m,,|A,500100,200,,|TP1,,,0:00:00,3:00:00"
    assert any(isinstance(note, WarningNote) and "--samples-crs" in note for note in samples_of(holes, TEST).notes)
    place = samples_of(holes, TEST, samples_crs="EPSG:32631").table.loc[0, ["x", "y"]].tolist()
    assert place == pytest.approx([500_000, 0], abs=0.01)


def test_organic_matter_comes_before_loss_on_ignition(samples_of):
    rows = "TP1,0.5,LOI,22,%|TP1,0.5,OGM,18,%|TP1,1,OGM,900,mg/kg|TP1,1,PH,7,"
    table = samples_of(HOLES, f"GCHM|LOCA_ID,SAMP_TOP,GCHM_CODE,GCHM_RESL,GCHM_UNIT|,m,,,|{rows}").table
    assert table["organic"].tolist() == [18]


def test_every_hole_probe_strike_and_stratum(samples_of):
    samples = samples_of(
        "ABBR|ABBR_HDNG,ABBR_CODE,ABBR_DESC|,,|LOCA_TYPE,X,Peat probing|LOCA_TYPE,PP,Percolation pit|GEOL_LEG,601,PEAT",
        "LOCA|LOCA_ID,LOCA_TYPE,LOCA_GL,LOCA_FDEP|,,m,m|TP1,TP,51.5,2|TP2,PP,,1|P1,PPR,,0.8|P2,X,,0",
        "GEOL|LOCA_ID,GEOL_TOP,GEOL_BASE,GEOL_DESC,GEOL_LEG|,m,m,,|TP1,0,2,Soft CLAY,|TP2,0,1,,601",
        "WSTG|LOCA_ID,WSTG_DPTH,WSTG_REM|,m,|TP1,1.8,|TP1,1.1,|TP2,0,Dry",
        TEST,
    )
    assert samples.holes["hole"].tolist() == ["TP1", "TP2", "P1", "P2"]
    nan = np.nan
    np.testing.assert_array_equal(
        samples.holes[["level", "depth", "water_depth", "peat_depth"]],
        [[51.5, 2, 1.1, nan], [nan, 1, nan, nan], [nan, 0.8, nan, 0.8], [nan, 0, nan, 0]],
    )
    assert samples.strata[["hole", "soil", "row"]].to_numpy().tolist() == [["TP1", "clay", 17], ["TP2", "peat", 18]]
    assert samples.table[["soil", "consistency", "stratum"]].to_numpy().tolist() == [["clay", "soft", 0]]


def test_a_series_with_a_moisture_missing(samples_of):
    series = "CBRT|LOCA_ID,SAMP_TOP,CBRT_TOP,CBRT_MCT|,m,%,%|TP1,1,29,8|TP1,1,13,|TP1,1,6,17"
    assert "(29 at 8%, 13 with no moisture given, 6 at 17%)" in samples_of(HOLES, series).table.loc[0, "note"]


def test_a_broken_line_of_index_tests_costs_only_itself(samples_of):
    samples = samples_of(HOLES, "LLPL|LOCA_ID,SAMP_TOP,LLPL_LL|,m,%|TP1,0.5,4,0|TP1,1,#50", TEST)
    assert samples.table[["cbr", "ll"]].fillna(0).to_numpy().tolist() == [[4, 0], [0, 50]]
    assert any(isinstance(note, WarningNote) and "line 8, in group LLPL" in note for note in samples.notes)


def test_the_dictionary_of_an_ags3_file_opens_no_group(saved):
    text = """
        "**DICT"
        "*DICT_TYPE","*DICT_GRP"
        "GROUP","ICBR"
        "HEADING","ICBR"
        "HEADING","ICBR"

        "**ICBR"
        "*HOLE_ID","*ICBR_DPTH","*ICBR_ICBR"
        "TP1","0.5","7"
    """
    assert read_samples(saved(text, "job.ags")).table["cbr"].tolist() == [7]
