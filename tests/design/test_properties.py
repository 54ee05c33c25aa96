"""What any design must satisfy, on twenty simulated roads, on the small cases that once broke it, and on real roads."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from benchmarks import properties, real_roads
from benchmarks.scoring import design_at
from cbr_gis import map_corridor
from tests.design.known_ground import TREATMENT
from tests.jobs import straight_road

FILES = Path(__file__).with_name("files")


@pytest.mark.parametrize("seed", properties.SEEDS)
def test_the_properties_hold(seed):
    # Nine tests set a limit, and two sections that a rejection joins share the lower one, so both cannot always hold.
    assert set(properties.failures(seed)) <= {properties.MOVES_LITTLE}


def case(name, length=3000, **options):
    return map_corridor(FILES / f"{name}.csv", straight_road(length), treatment=TREATMENT, next_tests=0, **options)


def test_sparse_peat_is_peat_throughout_and_partly_provisional():
    """Four pits 510 m apart, each confirming 200 m, and 255 m on to halfway at each end."""
    (spot,) = case("sparse_peat", 5000).soft_spots.itertuples()
    assert (spot.chainage_from, spot.chainage_to, spot.volume, spot.provisional) == (1375, 3415, 20_000, 31_000)


def test_a_soft_layer_on_one_side_leaves_the_other():
    assert case("soft_layer_one_side", by="side").design_sections.groupby("strip")["thickness"].max().tolist() == [
        600,
        0,
    ]


def test_rock_needs_no_capping():
    sections = case("rock").design_sections
    assert sections[["chainage_to", "unit", "thickness"]].to_numpy().tolist() == [
        [1000, "fine", 600],
        [2000, "rock", 0],
        [3000, "fine", 600],
    ]


def logged(descriptions, results, **options):
    """A pit every 100 m, logged to 3 m, with a result or None."""
    pits = pd.DataFrame(
        {"hole": [f"P{at}" for at in range(len(results))], "chainage": 50 + 100 * np.arange(len(results))}
    )
    rows = pits.assign(depth=0, depth_to=3, description=descriptions), pits.assign(depth=0.5, cbr=results).dropna()
    return map_corridor(
        pd.concat(rows), straight_road(100 * len(results)), treatment=TREATMENT, next_tests=0, **options
    )


def test_soft_clay_is_not_designed_on_its_strong_specimens():
    result = logged(["Stiff CLAY"] * 8 + ["Soft CLAY"] * 4 + ["Stiff CLAY"] * 8, [11, 13] * 10)
    soft = result.design_sections.iloc[1]
    assert soft[["chainage_from", "chainage_to", "design_cbr", "basis"]].tolist() == [800, 1200, 2, "presumed"]
    assert "logged as soft" in soft["reason"]
    assert soft["mean_cbr"] == 2  # AASHTO's pavement is designed on this


@pytest.mark.parametrize(("result", "design"), [(None, 1), (0.6, 0.6)])
def test_soft_clay_is_not_very_soft_unless_a_result_says_so(result, design):
    """The scatter of the other ground alone would put it near 0.5."""
    around = [6, 40, 9, 55, 7, 30, 5, 60]
    sections = logged(
        ["Stiff CLAY"] * 8 + ["Soft CLAY"] * 4 + ["Stiff CLAY"] * 8, [*around, result, None, None, None, *around]
    )
    assert design_at(sections.design_sections, [1000]).tolist() == [design]


def test_sand_is_never_given_less_than_soft_clay_by_a_wide_band_alone():
    """Four tests with a spread of 1.1 in ln CBR, about a median of 3.3, would put a tenth below 0.8."""
    results = [1.4, *[None] * 6, 15, *[None] * 6, 1.5, *[None] * 4, 3.8]
    sections = logged(["Loose SAND"] * 20, results).design_sections
    assert sections["model_cbr"].min() < 1 <= sections["design_cbr"].min()


def test_weak_pits_that_are_sections_do_not_also_widen_the_ground_between():
    """The rest test 14 to 28 evenly in ln CBR, so a tenth of them is below 14 × 2^0.1 = 15."""
    results = np.where(np.arange(40) % 10 == 6, 2, 14 * 2 ** (np.arange(40) * 7 % 9 / 8)).round(1)
    sections = logged(["Stiff CLAY"] * 40, results).design_sections
    assert sections.query("design_cbr == 2")["length"].tolist() == [100] * 4
    assert sections.query("design_cbr > 2")["model_cbr"].between(13, 15).all()


def test_a_result_far_below_its_neighbours_is_a_section_even_above_the_threshold():
    """With a target of 10, the two pits of 6 need capping halfway to their neighbours, and the rest do not."""
    pits = pd.DataFrame({"chainage": 250 + 500 * np.arange(20), "cbr": [36, 44, 40] * 3 + [6, 6] + [40, 44, 36] * 3})
    result = map_corridor(pits, straight_road(10_000), target_cbr=10, next_tests=0)
    capped = result.design_sections.query("thickness > 0")
    assert capped[["chainage_from", "chainage_to", "design_cbr"]].to_numpy().tolist() == [[4500, 5500, 6]]
    assert result.profile.set_index("chainage_from")["cbr_p10"][4750] < 6


def test_tests_of_gravel_set_no_limit_for_clay_that_was_only_logged():
    logs = ["Dense GRAVEL", "Firm CLAY", "Dense GRAVEL"] * 10
    (section,) = logged(logs, [36, None, 44] * 10).design_sections.itertuples()
    assert section.design_cbr == section.model_cbr < 15
    assert "which shows clay or silt" in section.reason


def test_a_result_of_another_kind_governs_as_its_pairs_convert_it():
    """The DCP reads 2.5 times the soaked CBR, so the three pits that read 5.5 have about 2.2."""
    soaked = pd.Series([8, 10, 12] * 10, dtype=float).mask(lambda each: each.index.isin([14, 15, 16]))
    pits = {"chainage": 50 + 100 * soaked.index, "cbr_soaked": soaked, "cbr_dcp": (2.5 * soaked).fillna(5.5)}
    result = map_corridor(pd.DataFrame(pits), straight_road(3000), treatment=TREATMENT, next_tests=0)
    (weak,) = result.design_sections.query("thickness > 0").itertuples()
    assert (weak.chainage_from, weak.chainage_to, weak.thickness) == (1400, 1700, 600)
    assert weak.design_cbr == pytest.approx(2.2, abs=0.15)
    assert "CBR 5.5 (2." in weak.reason
    assert result.lengths["likely"] >= 3 * 50  # the shortest stretch, at each pit


def sound_pits(**tenth):
    """Twenty pits of 11 to 15, but for what the one at 950 m has instead."""
    pits = pd.DataFrame({"hole": range(20), "chainage": 50 + 100 * np.arange(20), "cbr_soaked": [11, 15, 13, 12] * 5})
    return pd.concat([pits.drop(9), pd.DataFrame([{"hole": 9, "chainage": 950} | tenth])])


def treated(pits, **options):
    sections = map_corridor(pits, straight_road(2000), treatment=TREATMENT, next_tests=0, **options).design_sections
    return sections.query("thickness > 0")[["chainage_from", "chainage_to", "thickness"]].to_numpy().tolist()


def test_a_lone_result_at_modified_effort_is_not_taken_at_its_face():
    """That effort about doubles CBR, so 7 stands for 3.5."""
    pits = sound_pits(cbr_soaked=7, compaction="modified").fillna({"compaction": "standard"})
    assert treated(pits) == [[900, 1000, 300]]


@pytest.mark.parametrize(("pairs", "unsoaked", "expected"), [(8, "7", 600), (8, "<7", 600), (1, "7", 0)])
def test_three_pairs_convert_a_result_or_a_bound_and_one_does_not(pairs, unsoaked, expected):
    pits = sound_pits(cbr_unsoaked=unsoaked)
    pits["cbr_unsoaked"] = np.where(pits["hole"] < pairs, 3 * pits["cbr_soaked"], pits["cbr_unsoaked"])
    assert max((row[2] for row in treated(pits)), default=0) == expected


def test_less_than_six_is_designed_no_higher_than_six():
    assert treated(sound_pits(cbr_soaked="<6"), target_cbr=8)[0][:2] == [900, 1000]


def test_a_pit_on_the_centreline_speaks_for_both_sides():
    pits = sound_pits(cbr_soaked=2.5, side="C/L")
    pits["side"] = pits["side"].fillna(pits["hole"].mod(2).map({0: "LHS", 1: "RHS"}))
    sections = map_corridor(pits, straight_road(2000), by="side", next_tests=0).design_sections
    assert sections.groupby("strip")["design_cbr"].min().to_dict() == {"left": 2.5, "right": 2.5}


@pytest.mark.parametrize(("base", "expected"), [(5, True), (2.9, False)])
def test_a_weak_test_above_formation_governs_if_its_stratum_goes_on_down(base, expected, tmp_path):
    pits = sound_pits(cbr_soaked=2, depth=2.5).fillna({"depth": 3.5})
    log = pd.DataFrame({"hole": 9, "chainage": 950, "depth": [0, base], "depth_to": [base, 6]})
    (formation := tmp_path / "cut.csv").write_text("Chainage,Cut (m)\n0,3\n2000,3\n")
    found = treated([pits, log.assign(description=["Firm CLAY", "Dense GRAVEL"])], formation=formation)
    assert ([900, 1000, 600] in found) == expected


def test_a_weak_layer_governs_where_its_cutting_runs_out(tmp_path):
    """The cut is 3 m at the pit, and shallower than its clay, which ends at 1.3 m, from 15 m each side."""
    (formation := tmp_path / "cut.csv").write_text("Chainage,Cut (m)\n0,0\n925,0\n950,3\n975,0\n2000,0\n")
    found = treated(sound_pits(cbr_soaked=2).assign(depth=0.8), formation=formation)
    assert all(any(start <= at <= end and depth == 600 for start, end, depth in found) for at in (905, 930, 970, 995))


def through_a_cutting(tmp_path, description, depths=(0, 1.5), cuts="0,0\n800,0\n950,3\n1100,0\n2000,0"):
    """Gravel, but for one layer in TP9 at 950 m, which speaks for the road from 800 to 1,100 m."""
    pits = (
        sound_pits(cbr_soaked=12)
        .query("hole not in (7, 8, 10, 11)")
        .assign(hole=lambda t: t["hole"].map("TP{}".format))
    )
    top, base = depths
    layers = [(0, top, "Dense GRAVEL"), (top, base, description), (base, 9, "Dense GRAVEL")][top == 0 :]
    logs = pits[["hole", "chainage"]].assign(depth=0, depth_to=9, description="Dense GRAVEL").query("hole != 'TP9'")
    log = pd.DataFrame(layers, columns=["depth", "depth_to", "description"]).assign(hole="TP9", chainage=950)
    (formation := tmp_path / "cut.csv").write_text(f"Chainage,Cut (m)\n{cuts}\n")
    tables = [pits.assign(depth=0.8), pd.concat([logs, log])]
    return map_corridor(tables, straight_road(2000), formation=formation, treatment=TREATMENT, next_tests=0)


def test_soft_clay_that_is_cut_away_at_its_hole_governs_where_the_cutting_runs_out(tmp_path):
    """The cut deepens 1 m in 50, so 0.1 m of the clay is left below formation up to 70 m from each end."""
    weak = through_a_cutting(tmp_path, "Soft CLAY").design_sections.query("thickness > 0")
    assert weak[["chainage_from", "chainage_to", "thickness"]].to_numpy().tolist() == [
        [800, 870, 600],
        [1030, 1100, 600],
    ]
    assert weak["reason"].str.startswith("Soft clay or silt in TP9,").all()


def test_soft_clay_below_the_window_at_its_hole_governs_where_a_cutting_reaches_it(tmp_path):
    """The window, 1.5 m deep, is 0.1 m into the clay once the cut is 1.5 m."""
    sections = through_a_cutting(tmp_path, "Soft CLAY", (2.9, 6), "0,0\n950,0\n1100,3\n1200,0\n2000,0").design_sections
    assert (design_at(sections, np.array([950.0, 1035, 1095])) <= 2).tolist() == [False, True, True]


@pytest.mark.parametrize("description", ["Very soft CLAY", "PEAT"])
def test_ground_that_is_cut_away_at_its_hole_is_dug_out_where_the_cutting_runs_out(description, tmp_path):
    """Over those 70 m the cut averages 0.7 m, which leaves 0.8 m to dig."""
    spots = through_a_cutting(tmp_path, description).soft_spots
    assert spots[["chainage_from", "chainage_to", "depth"]].to_numpy().tolist() == [[800, 870, 0.8], [1030, 1100, 0.8]]


@pytest.mark.parametrize("description", ["Soft CLAY", "Very soft CLAY"])
def test_ground_that_is_cut_away_all_along_has_no_say(description, tmp_path):
    result = through_a_cutting(tmp_path, description, cuts="0,0\n700,0\n750,2\n950,3\n1150,2\n1200,0\n2000,0")
    assert result.soft_spots.empty
    assert not result.design_sections["thickness"].any()


def test_a_soft_spot_with_a_sound_result_names_its_soil():
    pits = sound_pits(cbr_soaked=11, description="Very soft CLAY").assign(depth=0.8)
    (spot,) = map_corridor(pits, straight_road(2000), next_tests=0).soft_spots.itertuples()
    assert spot.reason.startswith("9 at 0.80 m, very soft clay, CBR 11")


def test_a_test_of_topsoil_is_not_one_of_its_sections_tests():
    topsoil = pd.DataFrame([{"hole": 9, "chainage": 950, "depth": 0.1, "description": "TOPSOIL", "cbr_soaked": 2}])
    pits = pd.concat([sound_pits(cbr_soaked=12).assign(depth=0.8), topsoil])
    (section,) = map_corridor(pits, straight_road(2000), next_tests=0).design_sections.itertuples()
    assert (section.tests, section.design_cbr) == (20, 11)


def test_a_soft_spot_with_weaker_backfill_is_a_section_of_its_own():
    logs, results = (
        ["Dense GRAVEL"] * 10 + ["PEAT"] * 2 + ["Dense GRAVEL"] * 10,
        [19, 22] * 5 + [None] * 2 + [19, 22] * 5,
    )
    sections = logged(logs, results, fill_cbr=6).design_sections
    assert sections[["chainage_to", "design_cbr"]].to_numpy().tolist() == [[1000, 19], [1200, 6], [2200, 19]]
    assert "backfill" in sections["reason"].iloc[1]
    assert len(logged(logs, results, fill_cbr=30).design_sections) == 1


def graded(classes):
    """The P10 beside the middle pit of 36 that are 2 km apart. Gravel tests 14 to 28, and clay 1.5 to 3."""
    fine, step = np.array(classes) == "c", np.arange(36) * 7 % 10 / 9
    pits = {
        "chainage": 1000 + 2000 * np.arange(36),
        "fines": np.where(fine, 70, 15),
        "cbr": np.where(fine, 1.5, 14) * 2**step,
    }
    return map_corridor(pd.DataFrame(pits), straight_road(72_000), next_tests=0, step=100).profile["cbr_p10"].iloc[372]


def test_gravel_has_its_own_scatter_where_units_persist():
    """The same pits, in runs and then with the clay scattered. A tenth of the gravel is below 14 × 2^0.1 = 15."""
    in_runs, scattered = (
        graded(list("ggggggcccggggggggggggcccggggggcccggg")),
        graded(list("gcgggcgggcgggcgggggggcgcgggcgggcgggc")),
    )
    assert 1.5 * scattered < in_runs < 15


def test_one_weak_test_in_rock_stands_for_its_own_hole():
    sections = logged(
        ["Stiff CLAY"] * 5 + ["Strong GRANITE"] * 10, [9] * 5 + [None] * 5 + [2.5] + [None] * 4
    ).design_sections
    assert sections.query("thickness > 0")[["chainage_from", "chainage_to"]].to_numpy().tolist() == [[1000, 1100]]


def test_rock_is_less_sure_towards_a_hole_that_met_soil():
    """At 495 m the last clay is 45 m back and the first rock 55 m on, so the unit is clay. At 505 m it is rock."""
    result = logged(["Stiff CLAY"] * 5 + ["Strong GRANITE"] * 10, [2.9, 3.1, 3, 2.8, 3.2] + [None] * 10)
    chance = result.profile.set_index("chainage_from")["prob_low"]
    assert chance[[500, 1000]].to_numpy() / chance[490] == pytest.approx([1 - 0.9 * 0.55, 0.1], rel=0.15)
    assert result.design_sections["design_cbr"].iloc[-1] == 30


def with_layer_on_top(top, base, beneath="Stiff CLAY"):
    """Twenty tested pits in stiff clay, but that the middle four have a layer on top, and no test."""
    pits = pd.DataFrame({"hole": [f"P{at}" for at in range(20)], "chainage": 50 + 100 * np.arange(20)})
    middle = pits.index.isin(range(8, 12))
    rows = [
        pits[middle].assign(depth=0, depth_to=base, description=top),
        pits.assign(depth=base * middle, depth_to=3, description=np.where(middle, beneath, "Stiff CLAY")),
        pits.assign(depth=1, cbr=[9, 11] * 10)[~middle],
    ]
    return map_corridor(pd.concat(rows), straight_road(2000), treatment=TREATMENT, next_tests=0)


@pytest.mark.parametrize(
    ("top", "base", "dug"),
    [
        ("Soft CLAY", 0.5, [0.5]),
        ("Topsoil", 1.2, [1.2]),
        ("MADE GROUND: domestic refuse", 1.4, [1.4]),
        ("Topsoil", 0.5, []),
        ("Soft CLAY", 0.3048, []),
    ],
)
def test_a_soft_skin_thick_topsoil_and_refuse_are_dug_out_and_leave_sound_ground(top, base, dug):
    result = with_layer_on_top(top, base)
    assert result.soft_spots["depth"].tolist() == dug
    assert result.volume_design == pytest.approx(400 * 10 * sum(dug))


def test_soft_clay_that_goes_on_down_is_no_skin():
    result = with_layer_on_top("Soft SILT", 0.5, "Soft CLAY")
    assert result.soft_spots.empty
    assert design_at(result.design_sections, [1000])[0] <= 2


@pytest.mark.parametrize(("cover", "unit"), [("Dense GRAVEL", "rock"), ("Firm CLAY", "fine")])
def test_rock_under_a_little_gravel_is_rock(cover, unit):
    units = with_layer_on_top(cover, 0.5, "Strong GRANITE").ground_units
    assert units.query("chainage_from < 1000 < chainage_to")["unit"].tolist() == [unit]


def test_how_far_below_the_window_a_bulk_sample_goes_makes_no_layer():
    pits = pd.DataFrame({"chainage": np.arange(0, 6001, 250), "depth": 0, "cbr": np.resize([9.0, 11, 10], 25)})
    weak = pits["chainage"].between(2000, 3000)
    pits["cbr"] /= 1 + 3 * weak
    level, deeper = (
        map_corridor(pits.assign(depth_to=2 + more * weak), straight_road(6000), next_tests=0).design_sections
        for more in (0, 0.5)
    )
    assert deeper[["chainage_to", "design_cbr"]].equals(level[["chainage_to", "design_cbr"]])


def test_a_road_that_is_all_dug_out_rests_on_its_backfill():
    result = logged("PEAT", [0.6, 0.8, None, 0.5, None])
    assert result.design_sections[["design_cbr", "thickness"]].to_numpy().tolist() == [[5, 0]]
    assert result.volume_design == 500 * 10 * 3


def test_peat_under_weak_clay_is_the_first_thing_said():
    assert "peat to 5.00 m is left below formation" in case("peat_under_spot").summary()[1]


def test_a_slight_change_leaves_the_bill():
    assert case("nudge_after", 5000).volume_design == pytest.approx(case("nudge_before", 5000).volume_design, rel=0.1)


def test_a_distant_result_leaves_the_first_section():
    before, after = (design_at(case(f"distant_{each}", 5000).design_sections, [800])[0] for each in ("before", "after"))
    assert after == pytest.approx(before, rel=0.1)


def test_the_gravel_and_the_flood_plain_of_the_a9(real_data):
    sections = real_roads.mapped(real_roads.road("A9")).design_sections
    assert design_at(sections, np.arange(0, 2950, 10)).min() >= 3
    assert design_at(sections, np.arange(6650, 7300, 10)).max() < 1.5


def test_rejecting_a_weak_test_on_the_a9_moves_little(real_data):
    assert np.max(list(real_roads.rejections("A9", every=2))) <= 0.1


def test_a_weak_pit_in_togo_is_treated_until_more_pits_bound_it(real_data):
    result = real_roads.mapped(real_roads.road("Togo"))
    sections = result.design_sections.query("route == 'PC06'")
    assert result.profile.query("route == 'PC06' and 7900 < chainage_from < 8100")["prob_low"].min() > 0.4
    assert [7000, 9000, 2] in sections[["chainage_from", "chainage_to", "design_cbr"]].to_numpy().tolist()


def test_hidden_tests_on_real_roads_meet_the_design(real_data):
    tests = [real_roads.scored(*fold) for name in real_roads.ROADS for fold in real_roads.thirds(name)]
    tests = pd.concat(tests)
    assert 0.87 <= (tests["cbr"] >= tests["design"]).mean() <= 0.94
    assert real_roads.loss_ratio(tests) < 0.8
