"""Each decision takes effect where it says, moves nothing else, and is reported if it no longer applies."""

import pandas as pd
import pytest
import tomli_w
from hypothesis import given, settings
from hypothesis import strategies as st

from cbr_gis import InputError, check_samples, map_corridor
from cbr_gis.chainage import notation_named
from cbr_gis.job import read_brief
from cbr_gis.settings import Settings
from tests.design.known_ground import TREATMENT, alignment, design, limits_and_cbr, log
from tests.jobs import small_job, straight_road

GROUND = [10.2, 2.25, 20.5], [2000, 1000, 2000], 1e-4
FOUND = [[2000, 10], [3000, 2.2], [5000, 20]]


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    def write(**kinds):
        path = tmp_path_factory.getbasetemp() / "decisions.toml"
        entries = {kind: [{"reason": "Judged"} | each for each in rows] for kind, rows in kinds.items()}
        path.write_text(tomli_w.dumps(entries), "utf-8")
        return path

    return write


def adopt(start, end, cbr, **more):
    return {"from": start, "to": end, "cbr": cbr} | more


@settings(max_examples=15)
@given(at=st.integers(1, 4999))
def test_an_added_boundary_leaves_the_others_and_their_figures(file, at):
    sections, decided = design(*GROUND, treatment=TREATMENT, decisions=file(boundary=[{"at": at}]))
    cbr = next(cbr for end, cbr in FOUND if at <= end)
    assert limits_and_cbr(sections) == sorted(map(list, {*map(tuple, FOUND), (at, cbr)}))
    assert decided[["applied", "outcome"]].to_numpy().tolist() == [[True, ""]]


def test_a_moved_boundary_leaves_the_others(file):
    sections, decided = design(*GROUND, decisions=file(boundary=[{"at": "1+900", "replaces": "2+000"}]))
    assert limits_and_cbr(sections) == [[1900, 10], [3000, 2.2], [5000, 20]]
    assert decided.loc[0, ["value", "replaced", "outcome"]].tolist() == ["boundary at 1+900", "boundary at 2+000", ""]


def test_a_boundary_moved_a_little_into_weak_ground_does_not_hand_its_figure_to_the_strong_section(file):
    sections, _ = design(*GROUND, decisions=file(boundary=[{"at": "2+050", "replaces": "2+000"}]))
    assert limits_and_cbr(sections)[0] == [2050, 10]


def test_a_boundary_moved_far_into_weak_ground_lowers_the_strong_section(file):
    sections, _ = design(*GROUND, decisions=file(boundary=[{"at": "2+600", "replaces": "2+000"}]))
    assert limits_and_cbr(sections)[0] == [2600, 2.2]


def test_a_boundary_can_be_moved_again_or_onto_another(file):
    moves = [{"at": "1+900", "replaces": "2+000"}, {"at": "3+000", "replaces": "1+900"}]
    sections, decided = design(*GROUND, decisions=file(boundary=moves))
    assert limits_and_cbr(sections) == [[3000, 2.2], [5000, 20]]
    assert decided["outcome"].tolist() == ["", ""]


@pytest.mark.parametrize(
    ("replaces", "ends", "outcome"),
    [("2+050", [1800, 3000, 5000], "boundary at 2+000 was moved"), ("1+500", [1800, 2000, 3000, 5000], "none moved")],
)
def test_a_boundary_stays_in_force_when_the_one_that_it_moved_has_shifted(file, replaces, ends, outcome):
    sections, decided = design(*GROUND, decisions=file(boundary=[{"at": "1+800", "replaces": replaces}]))
    assert sections["distance_to"].tolist() == ends
    assert decided["applied"][0]
    assert outcome in decided["outcome"][0]


def test_an_adopted_length_becomes_one_section(file):
    decisions = file(adopt=[adopt("1+500", "3+000", 4, reason="Replaced in the first contract")])
    sections, decided = design(*GROUND, treatment=TREATMENT, decisions=decisions)
    assert limits_and_cbr(sections) == [[1500, 10], [3000, 4], [5000, 20]]
    figures = sections.loc[1, ["basis", "model_cbr", "subgrade_class"]]
    assert figures.tolist() == ["adopted", 2.2, "S2"]
    assert "Replaced in the first contract" in sections["reason"][1]
    assert "it replaces a lower CBR, 2.2" in sections["caution"][1]
    assert decided.loc[0, ["value", "replaced"]].tolist() == ["CBR 4", "CBR 2.2 to 10"]


def test_an_adopted_length_is_not_joined_to_a_neighbour_that_is_built_alike(file):
    sections, _ = design(*GROUND, treatment=TREATMENT, decisions=file(adopt=[adopt("2+000", "2+400", 2.2)]))
    assert sections["distance_to"].tolist() == [2000, 2400, 3000, 5000]


def test_a_decided_boundary_stays_within_an_adopted_length(file):
    sections, _ = design(*GROUND, decisions=file(adopt=[adopt(0, 5000, 6)], boundary=[{"at": 700}]))
    assert limits_and_cbr(sections) == [[700, 6], [5000, 6]]


def test_a_later_adoption_overrides_and_the_earlier_says_so(file):
    sections, decided = design(
        *GROUND, decisions=file(adopt=[adopt(0, 900, 5), adopt(500, 2000, 6), adopt(0, 1000, 7)])
    )
    assert limits_and_cbr(sections)[:2] == [[1000, 7], [2000, 6]]
    assert decided["applied"].tolist() == [False, True, True]
    assert [each.partition(" over ")[2] for each in decided["outcome"]] == ["all of it", "part of it", ""]


def test_chainages_are_in_the_notation_of_the_job(file):
    options = {"notation": notation_named("us-station"), "decisions": file(adopt=[adopt("10+00", "20+00", 5)])}
    assert limits_and_cbr(design(*GROUND, **options)[0])[:2] == [[304.8, 10], [609.6, 5]]


@pytest.mark.parametrize(
    ("entry", "options", "applied", "outcome"),
    [
        (adopt("6+000", "7+000", 5), {}, False, "runs from 0+000 to 5+000"),
        (adopt("4+000", "7+000", 5), {}, True, "only 4+000 to 5+000 is mapped"),
        (adopt(0, 900, 5), {"limits": "1+000:4+000"}, False, "outside the length that is mapped"),
        (adopt(0, 900, 5, route="B"), {}, False, "no route 'B'"),
        (adopt(0, 900, 5, strip="left"), {}, False, "no strip 'left'"),
    ],
)
def test_a_decision_that_the_job_has_outgrown_is_reported(file, entry, options, applied, outcome):
    sections, decided = design(*GROUND, decisions=file(adopt=[entry]), **options)
    assert decided["applied"].tolist() == [applied] == [(sections["basis"] == "adopted").any()]
    assert outcome in decided["outcome"][0]


@pytest.mark.parametrize(
    ("entry", "names", "message"),
    [
        (adopt("2+000", "1+000", 5), ["A"], "lower chainage first"),
        (adopt("bridge", "1+000", 5), ["A"], "'bridge' is not a chainage"),
        (adopt(0, 900, 5), ["A", "B"], 'as in route = "A"'),
    ],
)
def test_a_decision_with_no_clear_place_stops_the_run(file, entry, names, message):
    with pytest.raises(InputError, match=rf"decisions\.toml.*number 1.*{message}"):
        read_brief(alignment(3000, names), notation_named("km+m"), Settings(decisions=file(adopt=[entry])))


PITS = pd.DataFrame(
    [
        ("TP1/A", "TP1", 100, 0.5, 3),
        ("TP1/B", "TP1", 100, 1.0, 4),
        ("S", "TP2", 300, 0.5, 5),
        ("S", "TP3", 500, 0.5, 6),
    ],
    columns=["Sample", "Pit", "Chainage", "Depth", "CBR"],
)


@pytest.mark.parametrize(
    ("entry", "rejected", "words"),
    [
        ({"sample": "TP1/B"}, [4], "CBR 4"),
        ({"sample": "tp01 b"}, [4], "CBR 4"),
        ({"hole": "tp-01"}, [3, 4], "CBR 3, 4"),
        ({"hole": "TP1", "depth": 0.5}, [3], "CBR 3"),
        ({"at": "0+300"}, [5], "CBR 5"),
        ({"sample": "S", "at": "0+500"}, [6], "CBR 6"),
        ({"sample": "S"}, [], "fits 2 holes"),
        ({"sample": "TP9/A"}, [], "no sample or hole fits"),
        ({"sample": "row 2"}, [], "row number"),
    ],
)
def test_a_rejection_takes_only_what_it_names(file, entry, rejected, words):
    intake = check_samples(PITS, straight_road(1000))
    decisions = read_brief(intake.alignment, intake.notation, Settings(decisions=file(reject=[entry]))).decisions
    rest, outcomes = decisions.reject(intake)
    table = rest.table
    assert table.loc[table["rejected"] & (table["status"] == "set_aside"), "cbr"].tolist() == rejected
    (decided,) = decisions.table(outcomes, [""]).itertuples()
    assert decided.applied == bool(rejected)
    assert words in (decided.replaced if rejected else decided.outcome)


@pytest.mark.parametrize("name", ["B-14 2.5 ft", "B-14 0.76 m"])
def test_a_name_that_was_stored_in_metres_still_rejects_its_sample(file, name):
    pits = {"Boring": ["B-14"] * 2, "Station": ["10+00"] * 2, "Depth (ft)": [2.5, 4], "CBR": [3, 9]}
    intake = check_samples(pits, straight_road(1000), chainage_format="us-station")
    decisions = read_brief(
        intake.alignment, intake.notation, Settings(decisions=file(reject=[{"sample": name}]))
    ).decisions
    assert decisions.reject(intake)[0].table["rejected"].tolist() == [True, False]


def test_a_rejection_on_one_strip_leaves_the_other(file):
    pits = {"Pit": ["TP1", "TP1"], "Chainage": [100, 100], "Layer": ["Subgrade", "OGL"], "CBR": [9, 2]}
    intake = check_samples(pits, straight_road(1000), by="layer")
    entries = file(reject=[{"hole": "TP1", "strip": "Subgrade"}])
    table = read_brief(intake.alignment, intake.notation, Settings(decisions=entries)).decisions.reject(intake)[0].table
    assert table.set_index("cbr")["rejected"].to_dict() == {9: True, 2: False}


def test_decisions_of_every_kind_outlive_new_data(file):
    samples, road = small_job()
    decisions = file(
        reject=[{"sample": "TP4"}, {"sample": "TP99"}],
        boundary=[{"at": "3+210"}],
        adopt=[adopt("0+000", "0+800", 4)],
        soft_spot=[{"from": "3+400", "to": "3+500", "depth": 1.5}],
    )
    second_phase = pd.DataFrame({"sample_id": ["N1", "N2"], "chainage": [420, 3000], "cbr": [25, 9]})
    result = map_corridor([second_phase, samples[::-1]], road, decisions=decisions, treatment=TREATMENT, next_tests=0)
    sections, spots = result.design_sections, result.soft_spots
    assert result.decisions["applied"].tolist() == [True, False, True, True, True]
    assert result.samples.set_index("sample_id").loc["TP4", "status"] == "set_aside"
    assert sections.loc[0, ["chainage_to", "design_cbr", "volume"]].tolist() == [800, 4, 2400]
    assert 3210 in sections["chainage_to"].tolist()
    assert spots.query("chainage_from == 3400")[["chainage_to", "volume"]].to_numpy().tolist() == [[3500, 1500]]
    assert result.volume_design == pytest.approx(sections["volume"].sum() + spots["volume"].sum())
    assert any("TP99 no longer applies" in sentence for sentence in result.summary())


def test_a_rejected_hole_takes_its_log_with_it_and_a_decided_spot_says_what_it_replaced(file):
    samples, road = small_job()
    logs = pd.DataFrame(
        {"Hole": ["HA1", "HA2"], "Chainage": [600, 3000], "Depth from": 0, "Depth to": 1.2, "Description": "PEAT"}
    )
    decisions = file(reject=[{"hole": "HA1"}], soft_spot=[{"from": "2+900", "to": "3+100", "depth": 2}])
    result = map_corridor([samples, logs], road, decisions=decisions, next_tests=0)
    peat = result.soft_spots.query("chainage_to < 1400 or chainage_from > 2200")
    assert peat[["chainage_from", "chainage_to", "volume"]].to_numpy().tolist() == [[2900, 3100, 200 * 10 * 2]]
    assert result.decisions["applied"].all()
    assert result.decisions["replaced"][1].startswith("1.20 m deep over ")


def test_a_treated_length_becomes_a_section(file):
    sections, _ = design(*GROUND, decisions=file(treat=[{"from": 500, "to": 900, "kind": "stabilise"}]))
    assert sections["distance_to"].tolist() == [500, 900, 2000, 3000, 5000]


@pytest.mark.parametrize("entry", [{"hole": "h-1025"}, {"from": "1+000", "to": "1+100"}])
def test_an_accepted_warning_leaves_the_section(file, entry):
    swelling = [*log(1025, (2, {"soil": "clay", "expansive": True})), *log(25, (2, {"soil": "clay"}))]
    before, _ = design([10], [1100], strata=swelling)
    after, decided = design([10], [1100], strata=swelling, decisions=file(accept=[entry, {"hole": "H9"}]))
    assert before["caution"].str.contains("swelling soil in H1025").any()
    assert not after["caution"].str.contains("swelling").any()
    assert decided["applied"].tolist() == [True, False]
    assert "no warning fits" in decided["outcome"][1]


@pytest.mark.parametrize(("depth", "metres"), [("3 ft", 0.9144), ("3 m", 3), (0.9144, 0.9144), (3.81, 3.81), (0, 0)])
def test_a_depth_in_a_job_in_feet(file, depth, metres):
    """QGIS has always stored feet as bare metres, and 3.81 m is 12.5 ft."""
    settings = Settings(decisions=file(soft_spot=[{"from": "10+00", "to": "12+00", "depth": depth}]))
    decisions = read_brief(alignment(3000), notation_named("us-station"), settings).decisions
    assert decisions.soft_spots("A", "")["depth"].tolist() == pytest.approx([metres])


@pytest.mark.parametrize("depth", [3, 1.5, 2.5, 1])
def test_a_bare_depth_in_a_job_in_feet_stops_the_run(file, depth):
    settings = Settings(decisions=file(soft_spot=[{"from": "10+00", "to": "12+00", "depth": depth}]))
    with pytest.raises(InputError, match=f'"{depth} ft" or "{depth} m"'):
        read_brief(alignment(3000), notation_named("us-station"), settings)
