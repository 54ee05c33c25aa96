"""No way of typing a weak result loses it, or makes it strong."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cbr_gis.errors import InputError
from cbr_gis.messages import WarningNote
from cbr_gis.samples import read_samples
from cbr_gis.samples.kinds import CbrKind, is_weak, result_text
from cbr_gis.settings import CBR_KINDS


def shown(**columns):
    return result_text(read_samples(pd.DataFrame(columns)).table).tolist()


REMARKED = {
    "1.5 (peat)": "1.5", "1,5 (turba)": "1.5", "1.5 peat": "1.5", "1.5 - very soft": "1.5", "2% (swell 4%)": "2",
    "approx. 2": "2", "c. 2": "2", "CBR=2": "2", "2 @ 95% MDD": "2", "4 days: 2.5": "2.5", "2.5 at 2.5mm": "2.5",
    "12 (see note 1)": "12", "Top 5, base 3": "3", "5 (top) 3 (base)": "3", "6 & 3": "3", "6; 3; 4": "3", "6/3/4": "3",
    "(2)": "2", "2?": "2", "2†": "2", "Peat (1.5)": "1.5", "<1 (too soft)": "<1", "too soft (<1)": "<1", "< 2 %": "<2",
    "less than 2 (wet)": "<2", "50+": ">50", "2 [retest]": "2", "2, sample disturbed": "2", "2.5\nsoaked": "2.5",
    "2²": "2", "2.5¹": "2.5", "2±1": "2", "up to 8": "<8", "8 or less": "<8", "max 8": "<8",
    "8 max": "<8", "&lt;2": "<2", "1·5": "1.5", "12 (retest 1.5)": "1.5", "9, repeat 2": "2", "T 3.4 B 2.1": "2.1",
    "too soft": "too soft", "Too wet to compact": "too soft", "Nil": "too soft", "Nul": "too soft", "0": "too soft",
    "specimen collapsed": "too soft", "not tested - too soft": "too soft", "cone sank": "too soft", "0.0%": "too soft",
    "see note 3": "", "not tested": "", "12/03/2021": "", "1O": "", "l.5": "", "TP3": "", "95% MDD not reached": "",
}  # fmt: skip


def test_results_with_remarks():
    assert dict(zip(REMARKED, shown(CBR=list(REMARKED)), strict=True)) == REMARKED


def test_two_kinds_in_one_cell_give_the_soaked(read):
    assert read('id,CBR\nA,"12 unsoaked, 3 soaked"').loc[0, ["cbr", "cbr_kind"]].tolist() == [3, "soaked"]


def test_a_cbr_that_is_lost_is_a_warning(saved):
    notes = read_samples(saved("Pit,LL,CBR\nA,4O,4\nB,40,l.5")).notes
    assert [isinstance(note, WarningNote) for note in notes] == [True, False]
    assert "row 3" in notes[0]


def test_a_remark_can_say_why_a_cbr_is_blank():
    remarks = ["Too soft to test", "CBR nil", "printed Nul", "Nil", "Swell nil", "Pit collapsed", "Too soft to test"]
    assert shown(CBR=[None] * 6 + [3], LL=[40] * 7, Remarks=remarks) == [*["too soft"] * 3, "", "", "", "3"]


def test_too_soft_keeps_its_kind_beside_another_result(read):
    table = read("Pit,Soaked CBR,Unsoaked CBR\nA,0,12\nB,<8,12\nC,8,12")
    assert result_text(table, "soaked").tolist() == result_text(table).tolist() == ["too soft", "<8", "8"]
    assert result_text(table, "unsoaked").tolist() == ["12"] * 3
    assert (table["cbr_kind"].tolist(), is_weak(table, 8).tolist()) == (["soaked"] * 3, [True, True, False])


def test_a_bound_in_a_column_of_its_own():
    assert shown(Sign=["<", "="], CBR=[8, 9]) == shown(CBR=[8, 9], Qualifier=["≤", ""]) == ["<8", "9"]
    assert shown(CBR=[8, 9], Sign=["<", ""], LL=[20, 30]) == ["8", "9"]


def test_bounds_on_a_dcp_rate():
    assert shown(**{"DCP (mm/blow)": [">100", "<10", "self weight", 25]}) == ["<2.32", ">26.5", "too soft", "10.1"]
    assert shown(**{"Blows/100mm": ["<1"]}) == ["<2.32"]


def test_peat_may_be_weaker_than_any_fraction():
    assert shown(CBR=[0.1, 0.12, 0.09], Description="PEAT") == ["0.1", "0.12", "0.09"]


def test_an_impossible_sieve_costs_only_itself(read):
    table = read("Passing 2 mm,Passing 0.425 mm,Passing 0.075 mm,CBR\n90,800,60,1.5")
    assert table.loc[0, ["gravel", "fines", "cbr", "status"]].tolist() == [10, 60, 1.5, "used"]


@pytest.mark.parametrize("header", ["Treatment", "Condition", "Remarks"])
def test_a_binder_beside_a_weak_result_is_advice(read, header):
    assert read(f"Pit,{header},CBR\nA,4% lime,2\nB,4% lime,30")["status"].tolist() == ["used", "set_aside"]


def test_lead_in_the_soil_makes_no_borrow_area(read):
    assert read("Lead (mg/kg),Volume (cm3),Location,CBR\n40,2300,Quarry,3")["status"].tolist() == ["used"]


def test_the_settings_offer_every_kind():
    assert tuple(CbrKind) == CBR_KINDS


def test_some_zeros_are_results_and_a_column_of_them_beside_other_results_is_not():
    assert shown(CBR=[0] * 7 + [6] * 13).count("too soft") == 7
    assert shown(**{"Soaked CBR": [6] * 6, "Field CBR": [0] * 6}) == ["6"] * 6


@pytest.mark.parametrize(
    ("cells", "readings"), [([0.04, 0.12, 0.07], r"0\.04%.*4%"), (["400%", "250%", "1200%"], "400, or 4")]
)
def test_two_readings_of_a_percentage_are_both_named(cells, readings):
    with pytest.raises(InputError, match=readings):
        shown(CBR=cells)
    assert shown(**{"CBR (%)": [0.04, 0.12, 0.07]}) == ["0.04", "0.12", "0.07"]


@pytest.mark.parametrize(
    "depths",
    [["0-15", "15-30"], ["10", "20", "30"], ["0-6", "6-18"], ["0 a 20", "20 a 60"], ["0", "0", "0", "50"], ["150"]],
)
def test_depths_that_may_not_be_metres_stop_the_run(depths):
    with pytest.raises(InputError, match="Add the unit"):
        shown(Depth=depths, CBR=3)


def test_depths_whose_unit_is_stated_anywhere(read):
    assert read("Depth from,Depth to (cm),CBR\n20,80,3").loc[0, ["depth", "depth_to"]].tolist() == [0.2, 0.8]
    assert read('Depth,CBR\n20-80cm,3\n12 in,4\n"6""-18""",5')["depth"].tolist() == [0.2, 0.3048, 0.1524]
    assert read("Depth,CBR\n20 - 80 cms,3\n0.5 m bgl,4\n0.7 (B1),5")["depth"].tolist() == [0.2, 0.5, 0.7]
    assert read("Depth (centimetres),CBR\n20,3")["depth"][0] == read("Depth in metres,CBR\n20,3")["depth"][0] / 100
    assert read("Depth,CBR\n1,3\n2,4\n3,5")["depth"].tolist() == [1, 2, 3]


GROUND = [
    "Soft clay to be stabilised", "Clay, lime stabilisation recommended", "Clay (needs 3% lime)", "Unstabilised clay",
    "Clay with 10% lime concretions", "Clay with 5% lime nodules", "Clay requires capping", "Clay below sub-base",
    "Clay with fragments of asphalt", "Gravel, suitable for sub-base", "Sub-base over soft clay",
    "MADE GROUND: sand with occasional concrete", "Sandy GRAVEL. Gravel is of brick and asphalt", "Limestone gravel",
    "Silt, to be cement treated", "Clay with quarry waste", "Arcilla por estabilizar",
    "Black cotton soil - to be replaced with GSB",
]  # fmt: skip
OTHER = [
    "Crushed stone sub-base", "Type 1", "MOT Type 1", "Type 1 sub-base", "Soil-cement", "CTB", "Asphalt", "6F2 capping",
    "Asphalt concrete", "Cement treated base", "Lime stabilised subgrade", "Granular Sub Base (GSB)", "WMM",
    "Grey sandy GRAVEL (sub-base)", "Crusher run", "Graded crushed stone base", "Clay + 4% lime",
    "Existing base course",
]  # fmt: skip


@pytest.mark.parametrize("header", ["Description", "Material", "Soil type", "Stratum", "Sample type", "Remarks"])
def test_only_the_ground_is_mapped(header):
    table = read_samples(pd.DataFrame({header: GROUND + OTHER, "CBR": 30})).table
    assert [text for text, status in zip(GROUND + OTHER, table["status"], strict=True) if status == "used"] == GROUND


def test_a_column_of_layers_names_pavement_in_any_words():
    assert "used" not in set(read_samples(pd.DataFrame({"Layer": OTHER, "CBR": 30})).table["status"])


def test_a_description_does_not_take_a_weak_result_off_the_map(read):
    assert read("Soil type,CBR\nType 1,3\nType 2,4")["status"].tolist() == ["used", "used"]


@pytest.mark.parametrize(
    "headers",
    ["CBR,Lime (%),Treated CBR", "Natural CBR,Cement %,UCS", "CBR,Dosage,CBR with lime", "CBR,Lime required (%),UCS",
     "CBR before treatment,Binder,CBR after treatment"],
)  # fmt: skip
def test_an_untreated_result_beside_a_dosage(read, headers):
    assert read(f"{headers}\n2,4,35").loc[0, ["cbr", "status"]].tolist() == [2, "used"]


def test_a_row_of_impossible_values_has_shifted(read):
    table = read("ll,mdd,omc,swell,cbr\n40,1.8,15,1,4\n40,1.8,15,1,5\n1.8,15,0.5,400,20")
    assert table["status"].tolist() == ["used", "used", "set_aside"]


@given(st.sampled_from(["LL", "PI", "MDD", "OMC", "Fines", "Swell", "Depth (m)"]), st.floats() | st.text(max_size=8))
def test_no_other_cell_costs_a_row_its_cbr(column, cell):
    row = {"Pit": "A", "LL": 50, "PI": 25, "MDD": 1.6, "OMC": 20, "Fines": 80, "Swell": 1, "Depth (m)": 1, "CBR": 1.5}
    table = read_samples(pd.DataFrame([row | {column: cell}, row | {"Pit": "B"}, row | {"Pit": "C"}])).table
    assert table[["cbr", "status"]].to_numpy().tolist() == [[1.5, "used"]] * 3


@pytest.mark.parametrize(
    "text",
    [
        "Lat,Long\n1 18 00 S,36 48 18 E", "Lat,Long\nS 01 18.000,E 036 48.300", "Lat,Long\n011800S,0364818E",
        "Lat,Long\n1d18m00s S,36d48m18s E", "Lat,Long\n1.18.00 S,36.48.18 E", "Lat,Long\n-118.0,3648.3",
        "Lat,Long\n01-18-00S,036-48-18E", "Lat,Long\n1.3 South,36.805 East", "Latitude (S),Longitude (E)\n1.3,36.805",
        "Lat,Long\n1 deg 18 min S,36 deg 48.3 min E", "Lat,,Lon,\n0118.000,S,03648.300,E", "Lat,Long\n-1.3,+36.805",
        "Lat,Long\n(1.3),3.6805E+01", "Lat,Long\n1.3-,36.805",
        "N/S,Lat,E/W,Long\nS,1.3,E,36.805", "Lat,Hemisphere,Long\n1.3,South,36.805", "Lat,Long\n1°18′ S,36°48.3′ E",
        "Lat deg,Lat min,Lat sec,Long deg,Long min,Long sec\n-1,18,0,36,48,18", "Lat,,Long,\n-1,18,36,48.3",
        "Lat deg,Lat min,Lat N/S,Long deg,Long min,Long E/W\n1,18,S,36,48.3,E", "GPS\n0118.000S 03648.300E",
    ],
)  # fmt: skip
def test_a_position_as_any_gps_gives_it(read, text):
    header, row = text.split("\n")
    np.testing.assert_allclose(read(f"Pit,{header},CBR\nA,{row},4")[["x", "y"]], [[36.805, -1.3]])
