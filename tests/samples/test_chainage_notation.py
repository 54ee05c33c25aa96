import csv
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from cbr_gis import read_alignment
from cbr_gis.chainage import KM_PLUS_M, chainage_in, notation_named, read_chainages
from cbr_gis.errors import InputError
from cbr_gis.settings import CHAINAGE_FORMATS, Settings


def column(values, header="Chainage", road=None, **options):
    line = road and gpd.GeoSeries([shapely.LineString([(400_000, 100_000), (400_000, 100_000 + road)])], crs=27700)
    alignment = read_alignment(line) if road else None
    metres, notation = read_chainages(pd.Series(values), header, Settings(**options), alignment, "pits.csv")
    return pytest.approx(metres.tolist(), nan_ok=True), notation.name


@pytest.mark.parametrize(
    "text",
    [
        "12+350", "Km 12+350 RHS", "12/350", "K12+350", "ZK12+350", "Ch. 12/345 to 12/355", "12 + 350.00", "Ch 12350",
        "SV 12 350", "km 12.350", "P.K. 12,350", "12+300 - 12+400", "12+300-12+400", "12300-12400", "12350 m",
        "Pit 4 at km 12+350, left", "１２＋３５０", "12350 LHS", "CH12+350",
    ],
)  # fmt: skip
def test_ways_of_writing_one_chainage(text):
    assert column([text]) == ([12350], "km+m")


@pytest.mark.parametrize(
    ("values", "header", "metres", "name"),
    [
        (["PK 12+350,5"], "PK", [12350.5], "km+m"),
        (["-0+153.1", "0-050", "0+020", "−1+000"], "Station", [-153.1, -50, 20, -1000], "km+m"),
        (["0+50", "12+350"], "Chainage", [50, 12350], "km+m"),
        (["0+500", 750.0, "1+000"], "Chainage", [500, 750, 1000], "km+m"),
        ([12.35, 13.0], "Chainage (km)", [12350, 13000], "km"),
        (["449,600", "450,100"], "P.K.", [449600, 450100], "km"),
        ([0.25, 0.5, 0.75, 1.0], "Chainage", [250, 500, 750, 1000], "km"),
        ([0.25, 0.5, 0.75, 1.0], "Chainage (m)", [0.25, 0.5, 0.75, 1], "km+m"),
        (["850", "12,350.5", "13,000"], "Chainage", [850, 12350.5, 13000], "km+m"),
        (["850,5", "12.350"], "Chainage", [850.5, 12350], "km+m"),
        (["8+35.67"], "Station (ft)", [835.67 * 0.3048], "us-station"),
        (["52 + 00,00", "12+5,600"], "Estaca", [1040, 245.6], "estaca"),
        ([52, 60], "Estaca", [1040, 1200], "estaca"),
        (["1+02", "3+15", "5+10", "9+07", "12+19", "20+00"], "Ch", [22, 75, 110, 187, 259, 400], "estaca"),
        (["12+350", "", "n/a", "near the bridge", "12/03/2021", None], "Ch", [12350, *[np.nan] * 5], "km+m"),
    ],
)
def test_header_and_values_decide_the_notation(values, header, metres, name):
    assert column(values, header) == (metres, name)


def test_a_bare_number_among_stations_that_could_be_kilometres_is_not_guessed():
    assert column(["12+100", "12.35", "12+600"])[0] == [12100, np.nan, 12600]


def test_two_readings_are_both_named():
    with pytest.raises(InputError, match=r"pits.csv.*123\+45.67.*12,345.7 m \(hm\+m\).*3,763.0 m.*--chainage-format"):
        column(["100+00", "123+45.67"])
    assert column(["123+45.67"], chainage_format="us-station") == ([12345.67 * 0.3048], "us-station")


def test_a_comma_that_could_be_either_mark_names_the_option():
    with pytest.raises(InputError, match="--decimal"):
        column(["12,350", "13,100"])
    assert column(["12,350", "13,100"], decimal="point")[0] == [12350, 13100]


def test_the_alignment_rules_out_readings_that_leave_it():
    assert column(["100+00", "110+50", "123+45.67"], road=4000)[1] == "us-station"
    assert column([1500, 2500, 3500], "Km", road=4000)[0] == [1500, 2500, 3500]
    assert column([1, 2, 3], road=4000)[0] == [1000, 2000, 3000]
    assert column([100, 200, 90_000], road=4000)[0] == [100, 200, 90_000]


def test_a_few_small_numbers_on_a_long_road_could_be_either_unit():
    with pytest.raises(InputError, match=r"20.0 m \(m\) or 20,000.0 m \(km\)"):
        column([2, 7, 12, 20], road=30_000)


def test_plain_metres_that_miss_the_road_are_not_taken_for_kilometres_by_one_value():
    assert column([0, 5000, 6000, 7000], road=4000)[0] == [0, 5000, 6000, 7000]


@pytest.mark.parametrize("text", ["1431/S/21", "12/03/2021", "TP 12/350", "Sand + 5 gravel", "CH", "Batch 12"])
def test_references_with_no_chainage(text):
    assert chainage_in(text) == ""


@pytest.mark.parametrize(
    ("name", "metres", "decimals", "text"),
    [
        ("km+m", 999.6, 0, "1+000"),
        ("km+m", -153.1, 1, "-0+153.1"),
        ("km+m", -0.2, 0, "0+000"),
        ("estaca", 245.6, 2, "12+05.60"),
        ("us-station", 254.712216, 2, "8+35.67"),
        ("km", 12350, 0, "12.350"),
    ],
)
def test_format(name, metres, decimals, text):
    assert notation_named(name).format(metres, decimals) == text


with (Path(__file__).parents[1] / "chainage_cases.csv").open(encoding="utf-8") as file:
    CASES = [tuple(case.values()) for case in csv.DictReader(file)]


@pytest.mark.parametrize(("name", "text", "metres", "shown"), CASES)
def test_the_cases_that_the_page_and_the_plugin_share(name, text, metres, shown):
    notation = notation_named(name)
    if metres:
        assert notation.parse(text) == pytest.approx(float(metres))
        assert notation.format(float(metres)) == shown
    else:
        with pytest.raises(InputError, match="is not a chainage"):
            notation.parse(text)


@pytest.mark.parametrize(
    "text",
    ["1+45O", "1+4O5", "1+45l", "1+4S0", "1+O45", "l1+450", "1O1+450", "1+45 0", "1+45?", "1+45.O", "Km 1.4O", "145O"],
)
def test_a_letter_for_a_digit_is_never_read_as_another_place(text):
    assert column(["1+350", text, "1+550L"])[0] == [1350, np.nan, 1550]
    assert column(["1+350", chainage_in(f"Pit at {text}")])[0] == [1350, np.nan]


def test_a_missing_digit_is_told_from_a_habit_of_no_leading_zeros():
    assert column(["2+050", "2+45", "2+550"])[0] == [2050, np.nan, 2550]
    assert column(["1+250", "1+750", "2+45", "2+750", "3+250"])[0] == [1250, 1750, np.nan, 2750, 3250]
    assert column(["0+50", "0+550", "1+000", "1+50", "1+550", "2+00"])[0] == [50, 550, 1000, 1050, 1550, 2000]


def test_survey_feet_follow_the_design_file():
    assert notation_named("us-station", 1200 / 3937).parse("39+37") == pytest.approx(1200, abs=1e-9)


def test_parse_refuses_other_text():
    with pytest.raises(InputError, match=r"like 12\+350"):
        KM_PLUS_M.parse("the bridge")


@given(st.sampled_from(CHAINAGE_FORMATS[1:]), st.floats(-5e4, 5e6))
def test_what_is_formatted_parses_back(name, metres):
    notation = notation_named(name)
    assert notation.parse(notation.format(metres, 3)) == pytest.approx(metres, abs=1e-3)


def test_a_column_that_no_notation_can_read_is_blank():
    assert pd.isna(read_chainages(pd.Series(["0+1x"]), "Chainage", Settings())[0]).all()
