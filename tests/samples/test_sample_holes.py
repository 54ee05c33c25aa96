"""Holes, logs, strips and borrow areas from ordinary tables, and where each value came from."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cbr_gis.errors import InputError
from cbr_gis.io.csv_output import write_csv
from cbr_gis.samples import read_samples
from cbr_gis.samples.holes import hole_ids
from cbr_gis.settings import Settings


@pytest.fixture
def files(saved):
    return lambda *texts, **options: read_samples(
        [saved(text, f"{name}.csv") for name, text in zip("abc", texts, strict=False)], Settings(**options)
    )


def rows(table, *names):
    return table[list(names)].fillna(-1).to_numpy().tolist()


@pytest.mark.parametrize(
    ("text", "holes"),
    [
        ("Pit,Chainage\nTP-01,100\ntp 1,102\nTP1,\nTP11,100", [0, 0, 0, 1]),
        ("Pit,Chainage\nTP1,100\nTP1,9000\nTP1,100", [0, 1, 0]),
        ("Pit,Route\nTP1,A\nTP1,B\nTP1,a", [0, 1, 0]),
        ("Pit,Lat,Long\nTP1,-1.3,36.8\nTP1,-1.3,36.81\nTP1,-1.3,36.80001", [0, 1, 0]),
        ("Chainage,Side\n100,L\n100,R\n100,L\n,\n,", [0, 1, 0, 2, 3]),
    ],
)
def test_which_rows_share_a_hole(read, text, holes):
    table = read("\n".join(f"{line},{at or 'CBR'}" for at, line in enumerate(text.split("\n"))))
    assert pd.factorize(table["hole_id"])[0].tolist() == holes


@given(st.permutations(range(6)))
def test_the_id_of_a_hole_does_not_depend_on_the_order_of_rows(order):
    table = pd.DataFrame({"hole": ["A", "a", "A", "B", "", ""], "chainage": [0, 10, 900, 0, 5, 5.0]})
    assert hole_ids([table.iloc[order]])[0].tolist() == hole_ids([table])[0][order].tolist()


@pytest.mark.parametrize("depths", ["Depth from,Depth to", "From,To", "Top (m),Base (m)"])
def test_a_log_beside_the_results(files, depths):
    samples = files(
        f"""
        Hole,Chainage,Ground level,Water strike (m),{depths},Description
        TP1,1+000,52.4,0.8,0,1.3,Soft fibrous PEAT
        ,,,,1.3,2.5,Stiff CLAY
        TP2,2+000,55,Dry,0,2,Dense GRAVEL
        """,
        "Pit,Depth,CBR\nTP-01,0.5,1\nTP-01,1.5,6",
    )
    assert rows(samples.table, "chainage", "soil", "stratum") == [[1000, "peat", 0], [1000, "clay", 1]]
    assert rows(samples.strata, "hole", "depth", "depth_to", "row") == [
        ["TP1", 0, 1.3, 2],
        ["TP1", 1.3, 2.5, 3],
        ["TP2", 0, 2, 4],
    ]
    assert rows(samples.holes, "chainage", "level", "depth", "water_depth") == [
        [1000, 52.4, 2.5, 0.8],
        [2000, 55, 2, -1],
    ]


def test_a_log_with_results_on_some_of_its_rows(files):
    samples = files("""
        Chainage,Depth,Description,CBR
        100,0-0.4,Peat,
        100,0.4-1,Soft clay,2
        100,1-3,Sand,
        100,1.5-2,Sand,9
        200,0-1,Gravel,30
    """)
    assert samples.table["cbr"].tolist() == [2, 9, 30]
    assert rows(samples.strata, "depth", "soil") == [[0, "peat"], [0.4, "clay"], [1, "sand"]]
    assert len(samples.holes) == 2


def test_a_schedule_of_pits_places_a_log(files):
    samples = files(
        "Pit,Chainage,Total depth\nTP1,500,3\nTP2,900,2", "Pit,Depth,Description\nTP1,0-1,Peat", "Pit,CBR\nTP2,4"
    )
    hole = samples.holes.set_index("hole_id").loc[samples.strata["hole_id"][0]]
    assert hole[["chainage", "depth"]].tolist() == [500, 3]


@pytest.mark.parametrize("planned", ["Pit,Depth\nTP1,1.2", "Chainage,Depth\n100,1.2"])
def test_a_planned_sample(files, planned):
    table = files("Pit,Chainage,Depth,CBR\nTP1,100,0.5,4", planned).table
    assert rows(table, "chainage", "depth", "cbr", "status") == [[100, 0.5, 4, "used"], [100, 1.2, -1, "used"]]


def test_each_value_names_its_own_file_and_row(files):
    table = files(
        "Pit,Chainage,Depth,LL,DCP CBR\nTP1,100,0.5,40,\nTP2,200,0.5,60,1",
        "Pit,Depth,Soaked CBR\nTP2,0.5,28\nTP1,0.5,9",
    ).table
    assert rows(table, "cbr", "source", "row", "joined") == [
        [9, "b.csv", 3, "a.csv, row 2 (chainage, ll)"],
        [1, "a.csv", 3, ""],
        [28, "b.csv", 2, "a.csv, row 3 (chainage)"],
    ]


def test_a_second_phase_is_not_credited_to_the_first(real_data, saved):
    first = read_samples(real_data / "uk/a9.ags").table
    later = saved("Hole,Depth (m),Soaked CBR (%)\nTPKD025,0.50,28\nBHKD001,0.50,18", "later.csv")
    both = read_samples([real_data / "uk/a9.ags", later]).table.dropna(subset="cbr").groupby("source")["cbr"]
    assert sorted(both.get_group("later.csv")) == [18, 28]
    assert sorted(both.get_group("a9.ags")) == sorted(first["cbr"].dropna())


def test_rows_that_two_files_share_count_once(files):
    first, more = "Pit,Depth,CBR\nA,1,4\nA,1,6", "\nB,1,4"
    assert rows(files(first, first + more).table, "hole", "cbr") == [["A", 4], ["A", 6], ["B", 4]]


def test_rows_pasted_twice_count_once_though_they_are_numbered_anew(read):
    assert read("Sl. No.,Pit,CBR\n1,A,4\n2,B,4\n3,A,4.0")["hole"].tolist() == ["A", "B"]
    assert len(read("LL,CBR\n40,4\n40,4")) == 2


def test_tests_on_different_sides_or_layers_are_not_joined(files):
    assert len(files("Chainage,Side,LL\n100,L,60", "Chainage,Side,CBR\n100,R,9").table) == 2


@pytest.mark.parametrize(
    "text",
    ["Side\nL.H.S.\nRight shoulder\nB/S", "Offset\nLHS\nRT\nboth", "Lado\nizq\nder\nambos",
     "Chainage\n1+000 LHS\n2+000 (R)\n3+000 BHS",
     "Chainage\n1000 L\n2000 RHS\n3000 b/s", "Location\nKm 1+000 LHS\nKm 2+000 RHS\nKm 3+000 both sides"],
)  # fmt: skip
def test_the_side_wherever_it_is_typed(read, text):
    table = read("\n".join(f"{line},{at or 'CBR'}" for at, line in enumerate(text.split("\n"))))
    assert table["side"].tolist() == ["left", "right", "both"]


def test_a_column_for_each_side_is_split_on_request(read):
    table = read("Chainage,CBR LHS,CBR RHS\n100,3,9\n200,4,8", by="side")
    assert rows(table, "chainage", "strip", "cbr") == [
        [100, "left", 3],
        [100, "right", 9],
        [200, "left", 4],
        [200, "right", 8],
    ]


@pytest.mark.parametrize("header", ["Layer", "Material", "Location", "Sampled from", "Position", "Remarks"])
def test_a_column_of_layers_however_it_is_headed(read, header):
    table = read(f"{header},CBR\nExisting subgrade,9\nNatural Ground,2\nexisting sub-grade,8\nGSB,7", by="layer")
    assert table["strip"].tolist() == ["existing subgrade", "natural ground", "existing subgrade", "gsb"]
    assert table["status"].tolist() == ["used", "used", "used", "training_only"]


def test_a_proposed_use_is_no_layer(read):
    assert rows(read("Suitable for,CBR\nSubgrade,9\nSub-base,30"), "layer", "status") == [["", "used"]] * 2


def test_strips_by_any_column(read, tmp_path):
    table = read("Carriageway,Compaction,CBR\nNB,heavy,3\nnb,light,4\nSB,light,5", by="carriageway")
    assert table["strip"].tolist() == ["nb", "nb", "sb"]
    write_csv(table, tmp_path / "checked.csv")
    assert read_samples(tmp_path / "checked.csv", Settings(by="carriageway")).table["strip"].tolist() == [
        "nb",
        "nb",
        "sb",
    ]


@pytest.mark.parametrize("by", ["lane", "layer", "side"])
def test_strips_by_a_column_that_is_not_there(read, by):
    with pytest.raises(InputError, match=f"--by is '{by}'.*'Chainage', 'CBR'"):
        read("Chainage,CBR\n100,3", by=by)


@pytest.mark.parametrize(
    "text",
    [
        "Borrow area,Chainage,Lead (km),Quantity (m3),CBR\nBA 1,2+600,0.8,45000,22\nBA-1,2+600,,,12",
        'Quarry,Chainage,Haul distance (m),Qty,CBR\nBA 1,2+600,800,"45,000",12',
        "Pit,Material,Chainage,Lead,Volume,CBR\nBA 1,Borrow soil,2+600,800 m,45 000 cum,12",
        "Name,Chainage,Lead,Quantity (lakh cum),CBR\nBA 1,2+600,0.8,0.45,12",
    ],
)
def test_a_borrow_area(files, tmp_path, text):
    samples = files(text, "Chainage,CBR\n2+600,3")
    write_csv(samples.table, tmp_path / "checked.csv")
    for each in (samples, read_samples(tmp_path / "checked.csv")):
        assert each.borrow_areas["name"].str.replace("-", " ").tolist() == ["BA 1"]
        np.testing.assert_allclose(each.borrow_areas[["chainage", "lead", "quantity", "cbr"]], [[2600, 800, 45000, 12]])
        assert each.table.loc[each.table["status"] == "used", "cbr"].tolist() == [3]
        assert len(each.holes) == 1


def test_a_schedule_of_borrow_areas_joins_their_results(files):
    samples = files("Borrow area,Chainage,Lead (km)\nBA1,2+600,1.5\nBA2,9+000,3", "Borrow area,CBR\nBA1,20\nBA1,14")
    assert rows(samples.borrow_areas, "name", "chainage", "lead", "cbr") == [
        ["BA1", 2600, 1500, 14],
        ["BA2", 9000, 3000, -1],
    ]


@pytest.mark.parametrize(
    ("text", "effort"),
    [
        ("MDD (modified),CBR (standard)\n1.9,4", "standard"),
        ("CBR at 95% of modified Proctor,LL\n4,40", "modified"),
        ("Results at standard compaction\nLL,PI,CBR\n40,20,4", "standard"),
        ("Standard test sheet\nLL,PI,CBR\n40,20,4", ""),
        ("MDD IS 2720 Part 8,CBR\n1.9,4", "modified"),
    ],
)
def test_the_compaction_effort(read, text, effort):
    assert read(text)["compaction"].tolist() == [effort]


def test_logs_alone_ask_for_the_results(read):
    with pytest.raises(InputError, match="Add the file that has the laboratory's results"):
        read("Hole,Chainage,From,To,Description\nTP1,100,0,1.2,PEAT\nTP2,200,0,1.2,Firm CLAY")


@pytest.mark.parametrize(
    "text",
    [
        "Probe,Chainage,Peat depth (m)\nP1,100,1.5\nP2,150,0\nP3,200,>3",
        "ID,Ch,Depth of peat (cm)\nP1,100,150\nP2,150,nil\nP3,200,300",
    ],
)
def test_a_table_of_peat_probes_gives_holes_and_no_samples(saved, text):
    samples = read_samples([saved("Hole,Chainage,CBR\nTP1,50,9"), saved(text, "probes.csv")])
    assert samples.holes.set_index("hole")["peat_depth"].dropna().to_dict() == {"P1": 1.5, "P2": 0, "P3": 3}
    assert samples.table["hole"].tolist() == ["TP1"]


def test_peat_depths_that_could_be_centimetres_stop_the_run(read):
    with pytest.raises(InputError, match="150 m or 150 cm"):
        read("Probe,Chainage,Peat depth\nP1,100,150\nP2,150,40")


def test_a_log_whose_strata_all_start_at_ground_level(saved):
    log = saved("Hole,From,To,Geology\nTP1,0,1.2,PEAT\nTP2,0,2,Firm CLAY", "log.csv")
    strata = read_samples([saved("Hole,Chainage,CBR\nTP1,50,2\nTP2,150,9"), log]).strata
    assert strata[["depth", "depth_to", "soil"]].to_numpy().tolist() == [[0, 1.2, "peat"], [0, 2, "clay"]]


def test_a_column_with_a_value_for_each_pit_makes_no_strips(read):
    with pytest.raises(InputError, match="21 different values"):
        read("Pit,Chainage,CBR\n" + "\n".join(f"TP{at},{100 * at},5" for at in range(21)), by="pit")


@pytest.mark.parametrize(
    ("typed", "water", "peat"),
    [
        ("0.8 m bgl", 0.8, 0.8),
        ("1.2 (soft)", 1.2, 1.2),
        ("2.0+", np.nan, 2),
        ("1.0-1.5", 1, 1.5),
        ("GL", 0, 0),
        ("dry", np.nan, np.nan),
        ("-999", np.nan, np.nan),
    ],
)
def test_the_depths_of_water_and_peat_are_typed_as_any_other_depth(saved, typed, water, peat):
    holes = read_samples(saved(f"Hole,CBR,Water depth (m),Peat depth (m)\nTP1,5,{typed},{typed}\nTP2,6,3,0.5")).holes
    assert holes.set_index("hole").loc["TP1", ["water_depth", "peat_depth"]].tolist() == pytest.approx(
        [water, peat], nan_ok=True
    )


def test_a_depth_of_peat_that_cannot_be_read_is_noted(read):
    assert "'1.2 or 2.4' could not be read" in read("Hole,CBR,Peat depth (m)\nTP1,5,1.2 or 2.4")["note"][0]


def test_a_code_for_no_data_is_no_place_or_level(saved):
    samples = read_samples(saved("Hole,CBR,Offset,Lat,Long,Ground level\nA,5,-999,-999,-999,-9999\nB,6,-99,30,-99,210"))
    places = samples.holes.set_index("hole")[["offset", "x", "y", "level"]]
    assert places.loc["A"].isna().all() and places.loc["B"].tolist() == [-99, -99, 30, 210]
