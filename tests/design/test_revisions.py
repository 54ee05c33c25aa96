"""`--previous`: what is held as issued, and the table of what is not."""

import shutil
from dataclasses import replace
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest

from cbr_gis import InputError, OutputError, compare_maps, map_corridor
from cbr_gis.alignment.reading import read_routes
from cbr_gis.alignment.route import Stationing
from cbr_gis.cli.main import main
from cbr_gis.io.result_file import TESTS
from cbr_gis.messages import WarningNote
from tests.jobs import EAST, NORTH, pits, straight_road

HERE = Path(__file__).parent
RATES = {"capping": 20, "excavation": 5, "disposal": 3, "fill": 10, "surfacing": 200, "base": 40, "sub_base": 30}
FIGURES = ["chainage_from", "chainage_to", "design_cbr", "mean_cbr", "modulus", "thickness", "volume", "effective_cbr"]
WORKS = [*FIGURES, "provisional", "borrow_area", "borrow_lead", "material_cbr", "treatment_cost"]
CHAINAGE = np.arange(50.0, 9000, 100)
SAMPLES = pits(CHAINAGE, np.select([CHAINAGE < 2000, CHAINAGE < 3500], [0.2, 0.9], 0.55), every=2)
ROAD = straight_road(9000)


@pytest.fixture(scope="module")
def issued(tmp_path_factory):
    """P01 of a simulated road: strong to 2+000, weak to 3+500, and then fair."""
    folder = tmp_path_factory.mktemp("P01")
    pd.Series(RATES, name="rate").rename_axis("item").to_csv(folder / "rates.csv")
    options = {"treatment": {3: 600, 5: 300}, "pavement": "aashto93", "traffic": "5msa", "rates": folder / "rates.csv"}
    return map_corridor(SAMPLES, ROAD, folder, only="gpkg", revision="P01", next_tests=0, **options)


def revised(issued, samples=SAMPLES, road=ROAD, **options):
    options = {"previous": issued.outputs["gpkg"], "revision": "P02"} | options
    if samples is SAMPLES and road is ROAD:
        return issued.redesign(**options)
    return map_corridor(samples, road, settings=issued.settings, **options)


def with_tests(chainages, cbr):
    names = [f"N{at + 1}" for at in range(len(chainages))]
    return [SAMPLES, pd.DataFrame({"sample_id": names, "chainage": chainages, "cbr": cbr})]


def figures(result, start=0, end=np.inf):
    sections = result.design_sections
    return sections.loc[(sections["chainage_from"] >= start) & (sections["chainage_to"] <= end), FIGURES].to_numpy()


def cbr_at(result, chainages):
    sections = result.design_sections
    return sections["design_cbr"].to_numpy()[np.searchsorted(sections["chainage_to"], chainages)]


def changes(result):
    return result.revisions.query("not review and route != '' and change != 'No change'")


def assert_adds_up(old, new):
    assert new.revisions["volume_change"].sum() == pytest.approx(new.volume_design - old.volume_design, abs=1)
    assert new.revisions["cost_change"].sum() == pytest.approx(new.cost - old.cost, abs=1)


def test_without_a_previous_issue_there_is_no_revision(issued):
    assert (len(issued.revisions), issued.revision_notes, issued.design_sections["held"].any()) == (0, (), False)


def test_the_same_evidence_in_another_order_and_under_other_names_changes_nothing(issued):
    again = revised(issued, SAMPLES[::-1].assign(sample_id="Pit " + SAMPLES["sample_id"]), straight_road(9000, "R1"))
    assert again.design_sections["held"].all()
    assert again.design_sections["reason"].str.contains("kept").sum() == 0
    assert changes(again).empty
    assert not again.revisions["review"].any()
    np.testing.assert_array_equal(figures(again), figures(issued))


@pytest.mark.parametrize("seed", range(2))
def test_only_the_ground_of_new_tests_changes_and_nothing_lower_is_silently_kept(issued, seed):
    random = np.random.default_rng(seed)
    at = random.uniform(300, 8700) + np.array([-60, 0, 60])
    new = revised(issued, with_tests(at, random.choice([1.0, 25.0])))
    places, afresh = np.arange(5, 9000, 10), new.redesign(previous=None)
    far = np.abs(places[:, None] - at).min(axis=1) > 1700
    assert cbr_at(new, places[far]).tolist() == cbr_at(issued, places[far]).tolist()
    for row in issued.design_sections.itertuples():
        if not ((at > row.chainage_from - 1) & (at < row.chainage_to + 1)).any():
            ends = row.chainage_from, row.chainage_to
            np.testing.assert_array_equal(figures(new, *ends), figures(issued, *ends))

    sections = new.design_sections.iloc[np.searchsorted(new.design_sections["chainage_to"], places)]
    lower = sections[sections["held"] & (cbr_at(afresh, places) < cbr_at(new, places))]
    assert set(lower["chainage_from"]) <= set(new.revisions.query("review")["chainage_from"])
    assert changes(new)["cause"].str.fullmatch(r"New or changed evidence at N\d(, N\d)*").all()
    assert_adds_up(issued, new)


@pytest.fixture(scope="module")
def supplied(issued, tmp_path_factory):
    """P01 with peat at 5+050, high fill from 7+000 to 7+600, and too little of the best borrow material."""
    folder = tmp_path_factory.mktemp("supplied")
    (folder / "formation.csv").write_text("chainage,cut\n0,0\n6990,0\n7000,-3\n7600,-3\n7610,0\n9000,0")
    logs = pd.DataFrame({"hole": ["B1"], "chainage": 5050, "depth": 0, "depth_to": 1.2, "description": "PEAT"})
    areas = pd.DataFrame({"Borrow area": ["A", "B", "C"], "Chainage": [1000, 6000, 9000], "Lead (km)": [0, 1, 9]})
    areas = areas.assign(**{"CBR": [30, 22, 12], "Quantity (m3)": [7000, 9000, 1e6]})
    options = {"settings": issued.settings, "formation": folder / "formation.csv", "target_cbr": 7, "only": "gpkg"}
    return map_corridor([SAMPLES, logs, areas], ROAD, folder, **options), [logs, areas]


def test_new_ground_that_needs_material_takes_none_from_what_is_held(supplied):
    old, more = supplied
    new = revised(old, [*with_tests([900, 1000, 1100], 1.0), *more])
    was, now, afresh = (
        each.design_sections.query("chainage_from > 1900") for each in (old, new, new.redesign(previous=None))
    )
    assert {"fill", "model"} <= set(now["basis"])
    assert now["held"].all()
    sure = now["review_cbr"].isna().to_numpy()
    pd.testing.assert_frame_equal(*(each[sure][WORKS].reset_index(drop=True) for each in (now, was)))
    assert now["borrow_area"].tolist() == was["borrow_area"].tolist() != afresh["borrow_area"].tolist()
    assert len(old.soft_spots) == 1
    assert new.soft_spots.equals(old.soft_spots)
    loads = [each.haulage.query("chainage_from > 1900 and basis == 'firm'").to_numpy().tolist() for each in (old, new)]
    assert loads[0] == loads[1]
    assert (new.borrow_areas["used"] <= new.borrow_areas["quantity"] + 1).all()
    assert changes(new)["chainage_to"].max() < 2100
    assert_adds_up(old, new)


def test_proof_tested_works_on_scarce_material_stay_as_issued(supplied, tmp_path):
    old = supplied[0].redesign(proof_tested=True)
    new = old.redesign(previous=old.write(tmp_path)["gpkg"])
    assert new.revisions.empty
    assert new.bill.equals(old.bill)
    (fill,) = old.design_sections.query("basis == 'fill'").itertuples()
    assert fill.design_cbr == old.borrow_areas.set_index("name")["cbr"][fill.borrow_area.split(", ")].min()


def test_a_rejected_borrow_area_frees_what_it_supplied(supplied, tmp_path):
    old, more = supplied
    (path := tmp_path / "d.toml").write_text('[[reject]]\nhole = "C"\nreason = "No permit"')
    new = revised(old, [SAMPLES, *more], decisions=path)
    (was,), (now,) = (each.design_sections.query("basis == 'fill'").itertuples() for each in (old, new))
    # What is left is too little for the fill, whose CBR is then the lowest that is suitable.
    assert (was.borrow_area, was.design_cbr, now.design_cbr) == ("C, B", 12, 5)
    assert new.borrow_areas["used"].tolist() == [7000, 9000, 0]
    assert set(changes(new)["cause"]) == {"The supply of borrow material"}


def test_a_weak_patch_is_listed_with_its_cause_and_cost(issued):
    new = revised(issued, with_tests([900, 1000, 1100], 1.0))
    worst = changes(new).loc[changes(new)["volume_change"].idxmax()]
    assert 400 <= worst["chainage_from"] < worst["chainage_to"] <= 1600
    assert "untreated" in worst["old"]
    assert "600 mm of capping" in worst["new"]
    assert worst["volume_change"] == pytest.approx((worst["chainage_to"] - worst["chainage_from"]) * 10 * 0.6)
    assert worst["cost_change"] >= 20 * worst["volume_change"]
    assert new.revision_notes[0].startswith("Since revision P01")
    assert set(new.revision_notes) <= set(new.summary())


def test_a_held_figure_that_is_too_high_is_a_warning(issued, tmp_path):
    high = issued.design_sections.assign(design_cbr=issued.design_sections["design_cbr"] + 10)
    old = replace(issued, design_sections=high).write(tmp_path)["gpkg"]
    new = revised(issued, previous=old)
    assert new.design_sections["design_cbr"].tolist() == high["design_cbr"].tolist()
    assert new.design_sections["review_cbr"].tolist() == issued.design_sections["design_cbr"].tolist()
    assert new.design_sections["caution"].str.contains("kept as issued").all()
    assert (
        new.revisions["review"].sum() == sum(isinstance(note, WarningNote) for note in new.revision_notes) == len(high)
    )
    (path := tmp_path / "d.toml").write_text('[[accept]]\nfrom = "0+000"\nto = "9+000"\nreason = "Already built"')
    accepted = revised(issued, previous=old, decisions=path)
    assert accepted.revisions["new"].str.endswith("Accepted: Already built").sum() == len(high)
    assert not any(isinstance(note, WarningNote) for note in accepted.revision_notes)
    # It stays on the list at the next issue.
    assert revised(issued, previous=new.write(tmp_path / "P02")["gpkg"]).revisions["review"].sum() == len(high)


def test_a_withdrawn_sample_frees_its_own_ground(issued):
    new = revised(issued, SAMPLES[~SAMPLES["chainage"].between(2300, 2600)])
    sections = new.design_sections
    free = sections[~sections["held"]]
    assert 1500 < free["chainage_from"].min() < 2300 < 2600 < free["chainage_to"].max() < 4000
    assert changes(new)["cause"].str.startswith("Evidence withdrawn at TP24").all()


def test_a_decision_is_a_cause_when_it_is_made_and_when_it_is_withdrawn(issued, tmp_path):
    (path := tmp_path / "d.toml").write_text('[[adopt]]\nfrom = "0+500"\nto = "0+800"\ncbr = 2\nreason = "Old tip"')
    new = revised(issued, decisions=path)
    (row,) = changes(new).itertuples()
    assert (row.chainage_from, row.chainage_to, row.volume_change) == (500, 800, 1800)
    assert row.cause == "The decision to adopt CBR 2 from 0+500 to 0+800 (Old tip)"
    assert_adds_up(issued, new)

    second = new.write(tmp_path / "P02")["gpkg"]
    assert changes(revised(issued, previous=second, decisions=path)).empty
    undone = revised(issued, previous=second)
    assert cbr_at(undone, 600) > 5
    assert changes(undone)["cause"].str.startswith("Withdrawal of the decision to adopt").all()


def test_a_boundary_that_is_moved_frees_both_its_sections_and_then_holds(issued, tmp_path):
    old = issued.design_sections["chainage_to"].iloc[0]
    (path := tmp_path / "d.toml").write_text(
        f'[[boundary]]\nat = "{old - 300:.0f}"\nreplaces = "{old:.0f}"\nreason = "Culvert"'
    )
    new = revised(issued, decisions=path)
    assert new.design_sections["chainage_to"].iloc[0] == old - 300
    assert old not in new.design_sections["chainage_to"].tolist()
    assert changes(new)["cause"].str.contains("Culvert").all()
    third = revised(issued, previous=new.write(tmp_path / "P02")["gpkg"], decisions=path)
    assert third.revisions.empty
    assert third.decisions["outcome"].tolist() == [""]


def test_another_treatment_table_keeps_the_design_cbr_and_changes_the_thickness(issued):
    new = revised(issued, treatment={3: 900, 5: 300})
    assert new.design_sections["held"].all()
    assert set(changes(new)["cause"]) == {"A change in 'Treatment thickness'"}
    weak = issued.design_sections.query("design_cbr < 3")
    assert changes(new)["volume_change"].sum() == pytest.approx(weak["length"].sum() * 10 * 0.3)
    assert_adds_up(issued, new)


def test_new_rates_change_no_section(issued, tmp_path):
    (2 * pd.Series(RATES, name="rate")).rename_axis("item").to_csv(tmp_path / "rates.csv")
    new = revised(issued, rates=tmp_path / "rates.csv")
    assert changes(new).empty
    assert new.revisions["cause"].str.startswith("A change in 'Rates'").all()
    assert_adds_up(issued, new)


def test_another_percentile_holds_nothing(issued):
    new = revised(issued, design_percentile=60)
    np.testing.assert_array_equal(figures(new), figures(issued.redesign(design_percentile=60)))
    assert "Nothing is kept as issued" in new.revision_notes[0]
    assert set(changes(new)["cause"]) == {"A change in 'Design percentile'"}


def test_a_rules_file_is_judged_by_its_content(issued, tmp_path):
    (rules := tmp_path / "rules.toml").write_text("[ours]\npercentile = 85")
    first = issued.redesign(rules=rules).write(tmp_path)["gpkg"]
    assert revised(issued, previous=first, rules=shutil.copy(rules, tmp_path / "copy.toml")).revisions.empty
    rules.write_text("[ours]\npercentile = 60")
    assert not revised(issued, previous=first, rules=rules).design_sections["held"].any()


def test_other_limits_hold_what_is_still_mapped(issued, tmp_path):
    part = revised(issued, limits="1+000:6+000")
    places = np.arange(1005, 6000, 10)
    assert part.design_sections["held"].all()
    assert cbr_at(part, places).tolist() == cbr_at(issued, places).tolist()
    assert set(changes(part)["new"]) == {"not mapped"}
    assert_adds_up(issued, part)

    whole = revised(issued, previous=part.write(tmp_path)["gpkg"])
    np.testing.assert_array_equal(figures(whole, 1000, 6000), figures(part))
    assert set(changes(whole)["old"]) == {"not mapped"}


def test_nothing_is_held_at_a_chainage_that_now_names_other_ground(issued):
    by_position = SAMPLES.drop(columns="chainage").assign(easting=EAST + SAMPLES["chainage"], northing=NORTH)
    new = revised(issued, by_position, start_chainage="0+730")
    assert not new.design_sections["held"].any()
    assert changes(new)["cause"].str.contains("A new chainage for").any()


def test_a_proof_tested_thickness_is_held_too(issued, tmp_path):
    first = issued.redesign(proof_tested=True)
    thick = first.design_sections.assign(thickness=600.0)
    assert (first.design_sections["thickness"] < 600).any()
    old = replace(first, design_sections=thick).write(tmp_path)["gpkg"]
    assert set(revised(issued, previous=old, proof_tested=True).design_sections["thickness"]) == {600}


@pytest.mark.parametrize("as_folder", [False, True])
def test_the_previous_issue_is_never_written_over(issued, as_folder):
    file = issued.outputs["gpkg"]
    before, previous = file.read_bytes(), file.parent if as_folder else file
    with pytest.raises(InputError, match="its own --out"):
        map_corridor(SAMPLES, ROAD, file.parent, previous=previous)
    with pytest.raises(OutputError, match="is an input"):
        revised(issued, previous=previous).write(file.parent)
    assert file.read_bytes() == before


def test_the_result_of_another_road_is_refused(issued):
    with pytest.raises(InputError, match="last issue of this road"):
        revised(issued, SAMPLES.assign(sample_id="X" + SAMPLES["sample_id"]), straight_road(9000, "R2"))


@pytest.mark.parametrize(("version", "start"), [(1, 0), (2, 7500), (3, 7500)])
def test_what_an_earlier_release_issued_is_held(version, start, tmp_path):
    old = HERE.parent / "stored" / f"format_{version}.gpkg"
    layers = {name: gpd.read_file(old, layer=name) for name in gpd.list_layers(old)["name"]}
    given = [layers["samples"].filter(["sample_id", "hole", "chainage", "depth", *TESTS]).dropna(axis=1, how="all")]
    given[0] = given[0].rename(columns={"cbr_as_tested": "cbr"})
    options = {"treatment": {3: 600, 5: 300}, "start_chainage": str(start), "next_tests": 0}
    if version > 1:
        logs = layers["strata"][["hole", "chainage", "depth", "depth_to", "description"]]
        given.append(logs.merge(layers["holes"][["hole", "water_depth"]]))
    new = map_corridor(given, layers["alignment"][["route", "geometry"]], previous=old, **options)
    # The third section of format 2 was adopted, and that decision is not given again.
    assert new.design_sections["held"].tolist() == {1: [True] * 3, 2: [True, True, False], 3: [True] * 2}[version]
    was, now = (each[FIGURES[:3]].to_numpy().tolist() for each in (layers["design_sections"], new.design_sections))
    assert now[:2] == was[:2]


def test_the_a9s_second_phase_changes_only_its_own_ground(real_data, tmp_path, capfd):
    (phase := tmp_path / "phase.csv").write_text(
        "Hole,Depth (m),Soaked CBR (%)\nTPKD025,0.50,28\nTPKD012,0.40,9\nBHKD001,0.50,18\n"
    )
    ags, line = (str(real_data / "uk" / name) for name in ("a9.ags", "a9_centreline.geojson"))
    options = ["--alignment", line, "--treatment", "3=600,5=300", "--only", "gpkg", "--next-tests", "0"]
    first, second = tmp_path / "P01", tmp_path / "P02"
    assert main(["map", ags, *options, "--out", str(first), "--revision", "P01"]) == 0
    assert main(["map", ags, str(phase), *options, "--out", str(second), "--previous", str(first)]) == 0
    assert "Since revision P01" in "".join(capfd.readouterr())
    # The last of the three holes is at 1+830.
    assert (compare_maps(first, second).changes["chainage_to"] < 3400).all()
    table = gpd.read_file(second / "corridor.gpkg", layer="revisions").query("route != '' and not review")
    assert table["cause"].str.fullmatch("New or changed evidence at [A-Z0-9, ]+").all()
    assert all(hole in " ".join(table["cause"]) for hole in ("TPKD025", "TPKD012", "BHKD001"))
    sections = gpd.read_file(second / "corridor.gpkg", layer="design_sections")
    assert sections.query("chainage_to > 3400")["held"].all()
    assert not sections["held"].iloc[0]


def test_a_chainage_that_an_equation_repeats_holds_each_of_its_places(tmp_path):
    road = read_routes(straight_road(9000))
    (route,) = road.routes
    road = replace(road, routes=(replace(route, stationing=Stationing.with_equations(0, 9000, [(3000, 1000)])),))
    by_position = SAMPLES.drop(columns="chainage").assign(easting=EAST + SAMPLES["chainage"], northing=NORTH)
    first = map_corridor(by_position, road, tmp_path, only="gpkg", next_tests=0)
    # This pit is at the second 2+550, in the fair ground. The first is in the weak.
    new = map_corridor(by_position.drop(index=45), road, previous=tmp_path, next_tests=0).design_sections
    assert new["held"].tolist() == (~new["distance_from"].between(3100, 4550)).tolist()
    old, kept = (
        each.query("distance_to < 4000")[FIGURES[:3]].to_numpy().tolist() for each in (first.design_sections, new)
    )
    assert kept == old


def test_a_deeper_cutting_frees_only_its_own_length(issued, tmp_path):
    path, cuts = tmp_path / "formation.csv", "chainage,cut\n0,0\n7000,0\n7100,{0}\n7400,{0}\n7500,0\n9000,0"
    path.write_text(cuts.format(0))
    old = issued.redesign(formation=path).write(tmp_path)["gpkg"]
    path.write_text(cuts.format(1))
    sections = revised(issued, previous=old, formation=path).design_sections
    free = sections[~sections["held"]]
    assert 5400 <= free["chainage_from"].min() <= 7000 < 7500 <= free["chainage_to"].max()


def test_a_pavement_that_is_lost_is_not_passed_off_as_a_saving(issued, tmp_path):
    (path := tmp_path / "d.toml").write_text('[[treat]]\nfrom = "2+200"\nto = "2+700"\nkind = "none"\nreason = "Trial"')
    old = issued.redesign(pavement="irc37").write(tmp_path)["gpkg"]
    new = revised(issued, previous=old, pavement="irc37", decisions=path)
    assert changes(new)["new"].str.endswith("no pavement, so none is billed").tolist() == [True]
    assert new.revision_notes[0].endswith("That bills no pavement on 0.50 km which had one.")
