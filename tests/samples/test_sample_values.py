import numpy as np
import pandas as pd
import pytest

from cbr_gis.errors import InputError
from cbr_gis.samples import add_note, read_samples
from cbr_gis.settings import Settings

NAN = np.nan


def values(table, *names, row=0):
    return pytest.approx(table.loc[row, list(names)].tolist(), nan_ok=True, abs=1e-3)


@pytest.mark.parametrize("cell", ["1.8", "1800", '"1,800"', "17.652", "112.37", "1.8 g/cc", "1 800 kg/m³"])
def test_density_in_any_unit(read, cell):
    assert values(read(f"id,mdd\nA,{cell}"), "mdd") == [1.8]


@pytest.mark.parametrize("cell", ["NP", "N.P.", "n/p", "Non-Plastic", "non plastic", "NL", "Não plástico", "0", "Nil"])
def test_spellings_of_non_plastic(read, cell):
    assert values(read(f"id,ll,pl,pi\nA,24,{cell},{cell}"), "non_plastic", "ll", "pl", "pi") == [True, 24, NAN, 0]


def test_a_liquid_limit_of_zero_means_non_plastic(read):
    assert values(read("id,ll,pl\nA,0,0"), "non_plastic", "ll", "pi", "status") == [True, NAN, 0, "used"]


def test_missing_limits_and_fractions_are_worked_out(read):
    assert values(read("id,ll,pi,gravel,fines\nA,45,20,10,60"), "pl", "sand", "note") == [25, 30, ""]


@pytest.mark.parametrize(
    ("cell", "cbr", "bound"), [("<2", 2, "<"), ("≤ 1", 1, "<"), (">100", 100, ">"), ("3/4", 3, "")]
)
def test_weak_and_bounded_results_are_kept(read, cell, cbr, bound):
    table = read(f"id,cbr\nA,{cell}")
    assert values(table, "cbr", "cbr_bound", "status") == [cbr, bound, "used"]


def test_zeros_that_may_stand_for_untested_samples_are_not_guessed(read):
    with pytest.raises(InputError, match=r"8 of the 10 values of 'cbr' are 0, first in row 3"):
        read("ll,cbr\n40,6\n" + "40,0\n" * 8 + "30,12")


def test_peat_and_outliers_are_real_ground(read):
    table = read(
        "id,moisture,ll,pl,cbr,description\nA,850,620,310,0.3,Soft fibrous PEAT\nB,9,25,15,30,\nC,9,25,15,250,"
    )
    assert table["status"].tolist() == ["used"] * 3
    assert table.loc[0, "uscs"] == "Pt"


@pytest.mark.parametrize(
    ("row", "reason", "lost"),
    [
        ("140,40,20,20,1.8,15,4", "Fines of 140", ["fines"]),
        ("60,40,20,20,1.8,15,-4", "'-4' could not be read", ["cbr"]),
        ("60,40,20,20,1.8,15,4000", "of 4000", ["cbr"]),
        ("60,40,20,20,15,15,4", "Maximum dry density of 15", ["mdd"]),
        ("60,30,,45,1.8,15,4", "PI is above", ["ll", "pi"]),
    ],
)
def test_an_impossible_value_costs_only_its_own_cell(read, row, reason, lost):
    sound = "60,40,20,20,1.8,15,4"
    table = read(f"fines,ll,pl,pi,mdd,omc,cbr\n{sound}\n{sound}\n{row}")
    assert table["status"].tolist() == ["used"] * 3
    assert table.loc[2, lost].isna().all()
    assert table.loc[2].drop(lost).loc[lambda row: row.index.isin(["omc", "cbr"])].notna().all()
    assert reason in table.loc[2, "note"]


@pytest.mark.parametrize(
    ("row", "note"),
    [
        ("10,30,60,40,20,12", "PI is not LL − PL"),
        ("10,30,80,40,20,20", "add up to 120%"),
        ("10,30,60,20,40,", "PL is above LL"),
        ("10,30,60,4O,20,20", "Liquid limit '4O' could not be read"),
    ],
)
def test_a_doubtful_cell_does_not_cost_the_row_its_cbr(read, row, note):
    table = read(f"gravel,sand,fines,ll,pl,pi,cbr\n{row},4")
    assert values(table, "status", "cbr") == ["used", 4]
    assert note in table.loc[0, "note"]


def test_stabilised_specimens_are_set_aside(read):
    table = read(
        """
        description,cement (%),cbr
        Gravel,Neat,20
        Gravel,0,20
        Gravel,2.5,160
        Clay + 3% lime,,45
        Clay with lime nodules,-,4
        """
    )
    assert table["status"].tolist() == ["used", "used", "set_aside", "set_aside", "used"]


def test_sieves_are_interpolated_in_the_logarithm_of_size(read):
    table = read("id,Passing 5 mm,Passing 1.25 mm,Passing 0.15 mm,Passing 0.063 mm\nA,90,70,55,40")
    assert table.loc[0, "fines"] == pytest.approx(43.0, abs=0.05)
    assert table.loc[0, "gravel"] == pytest.approx(30 - 20 * np.log(1.6) / np.log(4), abs=0.01)


@pytest.mark.parametrize(
    "text",
    [
        "id,% que pasa,,,\n,4,10,40,200\nA,95,80,60,35",
        "id,,% passing,,\n,4.75,2,0.425,0.075\nA,95,80,60,35",
        "id,No.4,No.10,No.40,No.200\nA,95,80,60,35",
        "id,% retained,,,\n,4.75,2,0.425,0.075\nA,5,20,40,65",
        "id,% retained,,,\n,4.75,2,0.425,0.075\nA,5,15,20,25\nB,30,5,10,5",
        "id,Passing 2 mm,Passing 0.4 mm,Passing 0.08 mm\nA,80,59.2,35",
    ],
)
def test_sieve_series(read, text):
    assert read(text).loc[0, ["gravel", "sand", "fines", "p425"]].tolist() == pytest.approx([20, 45, 35, 60], abs=0.1)


def test_silt_and_clay_make_fines(read):
    assert values(read("id,silt,clay\nA,30,25"), "fines") == [55]


def test_a_table_of_fractions(workbook):
    path = workbook({"A": [["LL", "PI", "Fines", "CBR"], [0.45, 0.2, 0.6, 0.04], [0.3, 0.1, 0.35, 0.12]]})
    assert values(read_samples(path).table, "ll", "pi", "fines", "cbr") == [45, 20, 60, 4]


def test_a_job_of_very_weak_results_is_not_taken_for_fractions(read):
    assert read("cbr\n0.2\n0.1\n0.3\n0.2\n0.25\n0.9")["cbr"].max() == 0.9


@pytest.mark.parametrize(
    ("text", "cbr"),
    [
        ("CBR top,CBR base\n5,4", 4),
        ("CBR 2.5mm,CBR 5.0mm\n5,6", 6),
        ("CBR 1,CBR 2,CBR 3\n5,4,6", 4),
        ("CBR top,CBR base,CBR mean\n5,4,4.5", 4.5),
        ('CBR 95% 0.1",CBR 95% 0.2",CBR 100% 0.1"\n5,6,9', 6),
    ],
)
def test_several_readings_of_one_test(read, text, cbr):
    assert read(text)["cbr"].tolist() == [cbr]


def test_kinds_are_kept_apart(read):
    table = read("id,condition,cbr\nA,4 day soak,3\nB,Unsoaked,9\nC,In situ,12\nD,,5")
    assert table["cbr_kind"].tolist() == ["soaked", "unsoaked", "in_situ", "as_tested"]
    assert table["cbr_soaked"].count() == 1


def test_soaked_alone_heads_results_or_a_yes_or_no(read):
    assert read("id,4 days soak (%)\nA,3\nB,9\nC,12")["cbr_soaked"].tolist() == [3, 9, 12]
    assert read("id,CBR,Soaked?\nA,3,Y\nB,9,N")["cbr_kind"].tolist() == ["soaked", "unsoaked"]


def test_dcp_rates_follow_the_published_table(read):
    table = read("id,DN (mm/blow)\nA,10\nB,25\nC,50\nD,0")
    assert table["cbr"].tolist() == pytest.approx([26.5, 10.1, 4.8, 100], abs=0.05)
    assert set(table["cbr_kind"]) == {"dcp"}


def test_a_cbr_worked_out_from_the_dcp_is_not_a_laboratory_result(read):
    assert set(read("id,DN,CBR\nA,10,22\nB,25,8\nC,50,4")["cbr_kind"]) == {"dcp"}


@pytest.mark.parametrize(
    "rows",
    [
        "A,100,0,0\n,,15,150\n,,30,300\n,,33,450\n,,36,600",
        "A,100,15,150\nA,100,15,300\nA,100,3,450\nA,100,3,600",
        "A,100,15,150\nA,100,15,150\nA,100,3,150\nA,100,3,150",
    ],
)
def test_dcp_readings_become_layers(read, rows):
    table = read(f"Test pit,Chainage,Blows,Penetration (mm)\n{rows}")
    assert table[["hole", "chainage", "depth"]].to_numpy().tolist() == [["A", 100, 0], ["A", 100, 0.3]]
    assert table["cbr_dcp"].tolist() == pytest.approx([26.5, 4.8], abs=0.05)


@pytest.mark.parametrize(
    ("text", "offset"),
    [
        ("offset\n3.5 L", -3.5), ("offset\nRHS 4m", 4), ("offset\n3.5m LHS", -3.5), ("offset\nC/L", 0),
        ("offset\n−2", -2), ("offset (ft)\n10R", 3.048), ("offset,side\n3,LE", -3), ("offset,side\n-3,Left", -3),
        ("offset\nLHS", NAN), ("chainage\n12+350 4.5 LHS", -4.5), ("offset\n2.5mR", 2.5), ("offset\n3 (L)", -3),
    ],
)  # fmt: skip
def test_offsets_are_positive_to_the_right(read, text, offset):
    header, row = text.split("\n")
    assert values(read(f"cbr,{header}\n4,{row}"), "offset") == [offset]


@pytest.mark.parametrize(
    ("header", "cell", "depth"),
    [("depth", "0.5-1.0", 0.5), ("depth (cm)", "20 a 60", 0.2), ("depth", "450 mm", 0.45), ("depth", "GL - 0.3", 0),
     ("Depth (ft)", "2", 0.6096), ("Depth in m", "1", 1), ("Depth (mm)", '"1,200"', 1.2),
     ("depth", "0.5m - 1.0m", 0.5)],
)  # fmt: skip
def test_depth_is_the_top_in_metres(read, header, cell, depth):
    assert values(read(f"cbr,{header}\n4,{cell}"), "depth") == [depth]


def test_depths_too_great_for_metres_are_not_guessed(read):
    with pytest.raises(InputError, match=r"Depth.*unit"):
        read("cbr,Depth\n4,300\n5,450\n6,600")


def test_latitude_and_longitude(saved):
    samples = read_samples(saved("cbr;Lat;Long\n4;1°30'36\" S;36,8"))
    assert values(samples.table, "x", "y") == [36.8, -1.51]
    assert samples.crs.to_epsg() == 4326


def test_thousands_in_coordinates_follow_the_table(read):
    assert values(read("cbr;easting;northing\n4,5;356.967;9.418.200"), "x", "y") == [356_967, 9_418_200]


def test_the_stated_crs_of_the_samples(saved):
    path = saved("cbr,x,y\n4,400000,100000")
    assert read_samples(path).crs is None
    assert read_samples(path, Settings(samples_crs="27700")).crs.to_epsg() == 27700
    with pytest.raises(InputError, match="--samples-crs"):
        read_samples(path, Settings(samples_crs="nowhere"))


def test_a_soft_layer_in_a_sounding_is_not_averaged_away(read):
    # 10 mm a blow, but for 200 mm at 100 mm a blow: 10^(2.48 − 1.057 × 2) = 2.32.
    readings = [
        *((2 * at, 20 * at) for at in range(21)),
        (41, 500),
        (42, 600),
        *((42 + 2 * at, 600 + 20 * at) for at in range(1, 16)),
    ]
    table = read("Hole,Cumulative blows,Penetration (mm)\n" + "\n".join(f"D1,{n},{mm}" for n, mm in readings))
    assert table[["depth", "depth_to", "cbr"]].to_numpy().tolist() == [
        [0, 0.4, 26.49],
        [0.4, 0.6, 2.32],
        [0.6, 0.9, 26.49],
    ]


def test_a_stretch_is_placed_at_its_middle(read):
    assert read("Sample,From,To,CBR\nA,0+200,0+600,4")["chainage"].tolist() == [400]
    assert read("Chainage from,Chainage to,CBR\n200,600,4")["chainage"].tolist() == [400]


def test_dcp_layers_that_the_contractor_chose_are_kept(read):
    table = read("Test ref,Depth from,Depth to,Blows,Rate (mm/blow),CBR\nD1,0,0.3,10,30,8.3\nD1,0.3,0.9,10,60,4")
    assert table[["depth", "cbr", "cbr_kind"]].to_numpy().tolist() == [[0, 8.3, "dcp"], [0.3, 4, "dcp"]]


def test_chainage_inside_a_reference(read):
    table = read("Location,cbr\nPit at Km 0+115 RHS,4\nBorrow pit A,30")
    assert table["chainage"].tolist() == pytest.approx([115, NAN], nan_ok=True)


@pytest.mark.parametrize(
    ("ll", "pl", "fines", "sand", "symbol"),
    [
        (35, 15, 50, 40, "CL"), (18, 16, 30, 60, "SM"), (0, 0, 30, 60, "SM"), (22, 17, 30, 60, "SC-SM"),
        (29, 25, 70, 25, "ML"), (70, 25, 90, 10, "CH"), (70, 45, 90, 10, "MH"), (35, 15, 20, 20, "GC"),
        ("", "", 3, 80, "SW or SP"), (35, 15, 8, 20, "GW-GC or GP-GC"), ("", "", 60, 30, ""),
    ],
)  # fmt: skip
def test_uscs(read, ll, pl, fines, sand, symbol):
    assert read(f"ll,pl,fines,sand\n{ll},{pl},{fines},{sand}").loc[0, "uscs"] == symbol


def test_uscs_from_a_grading_curve(read):
    # A has Cu = 1.18 / 0.15 = 7.9 and Cc = 0.425² / (0.15 × 1.18) = 1.02. B has Cu under 3.
    table = read("id,4.75 mm,1.18 mm,0.425 mm,0.15 mm,0.075 mm\nA,100,60,30,10,3\nB,100,100,70,10,3")
    assert table["uscs"].tolist() == ["SW", "SP"]


@pytest.mark.parametrize(
    ("row", "group"),
    [
        ("70,32,80,,", "A-7-5(34)"), ("25,24,60,,", "A-4(0)"), ("55,30,55,,", "A-7-5(12)"), ("50,20,30,,", "A-2-7(3)"),
        ("NP,NP,10,25,60", "A-1-a(0)"), ("NP,NP,20,45,10", "A-1-b(0)"), ("NP,NP,8,80,0", "A-3(0)"), ("NP,NP,8,,", ""),
        ("40,15,55,,", "A-6(10)"),
    ],
)  # fmt: skip
def test_aashto(read, row, group):
    assert read(f"ll,pl,fines,p425,gravel\n{row}").loc[0, "aashto"] == group


def test_a_note_is_given_once_and_setting_aside_is_never_undone():
    table = pd.DataFrame({"note": ["", ""], "status": ["used", "used"]})
    add_note(table, [True, False], "far", "set_aside")
    add_note(table, [True, True], pd.Series(["far", "deep"]), "training_only")
    assert table.to_numpy().tolist() == [["far", "set_aside"], ["deep", "training_only"]]
