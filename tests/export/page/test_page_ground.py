"""Logs, soft spots, strips, decisions and units on the page."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from playwright.sync_api import expect

import cbr_gis
from cbr_gis.chainage import notation_named
from cbr_gis.export import palette
from cbr_gis.result import Unit
from tests.export.page.browsing import (
    PHONE,
    colours_on_map,
    colours_on_screen,
    column,
    find,
    in_section,
    on_map,
    on_section,
    open_tab,
)
from tests.jobs import pits, small_job, straight_road

DECISIONS = """format_version = 1
[[adopt]]
from = "0+000"
to = "1+000"
cbr = 7
reason = "As the <next> contract"
[[reject]]
sample = "TP99"
reason = "Disturbed"
"""


@pytest.fixture(scope="module")
def logged_map(tmp_path_factory):
    """The small job with peat logged at 3+000, a result of <2 at 0+650, and a weak result far below the road."""
    samples, road = small_job()
    samples = samples.assign(hole=samples["sample_id"], depth=0.6, cbr=samples["cbr"].astype(object))
    samples.loc[6, "cbr"] = "<2"
    samples.loc[9, ["depth", "cbr"]] = 6.0, 1.5
    layers = [(0.0, 1.22, "Black fibrous PEAT <b>wet</b>"), (1.22, 3.0, "Dense brown sandy GRAVEL")]
    logs = pd.DataFrame(layers, columns=["depth", "depth_to", "description"]).assign(hole="BH-07", chainage=3000)
    decisions = tmp_path_factory.mktemp("logged") / "decisions.toml"
    decisions.write_text(DECISIONS)
    return cbr_gis.map_corridor([samples, logs], road, treatment=["3=600", "5=300"], decisions=decisions)


@pytest.fixture(scope="module")
def two_sided_map():
    """Clay of CBR 2 on the right, and gravel of CBR 30 on the left."""
    chainage = np.arange(50.0, 4000, 100)
    sides = [pits(chainage, np.full(40, clay)).assign(side=side) for side, clay in (("right", 1.0), ("left", 0.0))]
    samples = pd.concat(sides, ignore_index=True)
    return cbr_gis.map_corridor(
        samples.assign(sample_id=samples["side"] + samples["sample_id"]),
        straight_road(4000),
        by="side",
        treatment="5=300",
    )


def test_a_click_lists_the_holes_that_govern_and_each_opens_its_log(show, logged_map):
    page = show(logged_map)
    panel = page.locator("#holes")
    page.mouse.click(*on_section(page, 3005))
    expect(panel).to_contain_text("Soft spot")
    expect(panel.locator(".hole").first).to_contain_text("BH-07 3+000")
    expect(panel.locator(".hole li").first).to_have_text("0.00 to 1.22 mBlack fibrous PEAT <b>wet</b>")
    panel.get_by_role("button", name="BH-07").click()
    expect(panel.locator(".log li")).to_contain_text(["PEAT", "1.22 to 3.00 mDense brown sandy GRAVEL"])
    panel.get_by_role("button", name="Back").click()
    expect(panel).to_contain_text("Holes that govern here")


def test_a_click_on_a_pit_gives_its_log_and_what_governs_the_road_there(show, logged_map):
    page = show(logged_map)
    find(page, "0+600")
    page.mouse.click(*on_map(page, 650))
    expect(page.locator("#holes h2")).to_have_text("Log of TP7")
    expect(page.locator("#holes .log")).to_contain_text("Measured CBR as tested: <2")
    expect(page.locator("#holes .hole").first).to_contain_text("CBR <2")


def test_a_rejected_result_stays_in_sight_with_its_reason(show, designed_map):
    [rejected] = designed_map.samples.query("rejected").itertuples()
    page = show(designed_map)
    page.get_by_label("Strip").select_option(label="right")
    expect(page.locator(".legend")).to_contain_text("Rejected")
    assert page.evaluate("plan.picture.samples.map(({ route, i }) => route.samples.shownAs[i])").count("rejected") == 1
    chart = page.locator("#section").bounding_box()
    x, y = page.evaluate("([at, cbr]) => [section.x(at), section.y(cbr)]", [rejected.distance, rejected.cbr])
    page.mouse.move(chart["x"] + x, chart["y"] + y)
    expect(page.locator("#readout")).to_contain_text("A stone lay under the plunger")

    ax = designed_map.plot(Figure().subplots(), strip="right")
    drawn = dict(zip(*reversed(ax.get_legend_handles_labels()), strict=True))
    assert drawn["Rejected"].get_offsets().tolist() == [[rejected.distance, rejected.cbr]]


def test_a_tap_names_the_holes_that_govern(show, logged_map):
    page = show(logged_map, PHONE)
    page.locator("#section").evaluate("part => part.scrollIntoView({block: 'center'})")
    page.touchscreen.tap(*on_section(page, 3005))
    expect(page.locator("#readout .clipped").first).to_contain_text("BH-07 0.00 to 1.22 m · Black fibrous PEAT")


def test_a_row_lists_its_weak_holes_first(show, logged_map):
    page = show(logged_map)
    open_tab(page, "Sections").first.click()
    expect(page.locator("#holes h2")).to_have_text("0+000 to 1+000")
    names = page.locator("#holes .link").all_text_contents()
    assert names[:3] == ["TP7", "TP1", "TP2"] and "TP30" not in names


def test_a_hole_is_found_however_its_name_is_typed(show, logged_map):
    page = show(logged_map)
    find(page, "bh 7")
    expect(page.locator("#holes h2")).to_have_text("Log of BH-07")
    assert np.mean(in_section(page)) == pytest.approx(3000)


def test_a_bound_is_shown_as_a_bound(show, logged_map):
    page = show(logged_map)
    open_tab(page, "Weak results")
    assert column(page, "CBR (%)")[column(page, "Sample").index("TP7")] == "<2"
    open_tab(page, "Stretches")
    assert "<2" in column(page, "Lowest test (%)")


def test_what_the_map_leaves_out_is_said_at_the_top_and_listed(show, logged_map):
    page = show(logged_map)
    expect(page.locator("#alerts summary")).to_contain_text("1 weak result is in no stretch")
    expect(page.locator("#alerts summary")).to_be_in_viewport()
    expect(page.locator("#alerts")).to_contain_text("TP99 no longer applies")
    expect(page.locator(".tabs .attention")).to_contain_text(["Decisions", "Unmapped weak results"])
    expect(open_tab(page, "Unmapped weak results")).to_contain_text(["TP10"])


def test_a_decision_is_shown_with_its_reason_and_where_it_applies(show, logged_map):
    page = show(logged_map)
    open_tab(page, "Decisions").filter(has_text="As the <next> contract").click()
    expect(page.locator("#holes h2")).to_have_text("0+000 to 1+000")
    page.mouse.move(*on_section(page, 300))
    expect(page.locator("#readout")).to_contain_text("Design CBR 7 (adopted) · no treatment")


def test_the_ground_units_are_drawn_under_the_long_section_keyed_and_read(show, logged_map):
    page = show(logged_map)
    units = logged_map.ground_units
    unit = Unit(units["unit"][units["distance_to"] > 1800].iloc[0])
    row = page.locator("#section").bounding_box()["y"] + page.evaluate("section.bottom") + 4
    for distance, expected in ((3000, Unit.PEAT), (1800, unit)):
        x = on_section(page, distance)[0]
        assert colours_on_screen(page, x, x, row) == {palette.UNIT_COLOURS[expected]}
    assert set(page.locator("#units li").all_text_contents()) == {Unit(each).label for each in units["unit"]}
    page.mouse.move(*on_section(page, 1800))
    expect(page.locator("#readout")).to_contain_text(unit.label)


def test_the_notebook_draws_the_ground_units_too(logged_map):
    handles, labels = logged_map.plot(Figure().subplots()).get_legend_handles_labels()
    (peat,) = handles[labels.index(Unit.PEAT.label)].get_paths()
    assert 2900 < peat.vertices[:, 0].min() < 3000 < peat.vertices[:, 0].max() < 3100
    assert palette.UNIT_COLOURS["peat"] in logged_map.explore().get_root().render()


def test_a_caution_to_act_on_stands_apart_from_the_others_and_an_accepted_one_leaves_the_top(show, small_map):
    section = small_map.design_sections.iloc[0]
    place = section[["route", "strip", "section", "distance_from", "distance_to", "chainage_from", "chainage_to"]]
    ranked = {
        "rank": [3, 2, 1, 1],
        "text": ["organic", "wet", "<peat> below", "swelling"],
        "accepted": ["", "", "", "Seen"],
    }
    page = show(replace(small_map, cautions=pd.DataFrame(ranked).assign(**place)))
    expect(page.locator("#urgent")).to_be_in_viewport(ratio=1)
    expect(page.locator("#urgent")).to_have_text(re.compile(r"^Act before building: 0\+000 to \S+: <peat> below.$"))
    row = open_tab(page, "Sections").first
    expect(row.locator("p:visible:has(b)")).to_have_text(["Act: <peat> below", "Check: wet"])
    page.mouse.move(*on_section(page, 20))
    expect(page.locator("#readout .act")).to_have_text(["Act: <peat> below"])
    expect(open_tab(page, "Cautions")).to_contain_text(["<peat> below", "Wet", "Organic", "Accepted because: Seen"])
    expect(page.locator("#cautions .urgent")).to_have_count(1)


def test_a_road_in_feet_has_lengths_and_depths_in_feet(show, logged_map):
    page = show(replace(logged_map, notation=notation_named("us-station")))
    assert column(page, "Length (ft)")[0] == "3,281"
    find(page, "BH-07")
    expect(page.locator("#holes .aside").first).to_contain_text("98+43")  # 3,000 m
    expect(page.locator("#holes .log li").first).to_contain_text("0.0 to 4.0 ft")  # 1.22 m
    assert page.locator(".leaflet-control-scale").text_content().endswith(" ft")
    expect(page.locator("header")).to_contain_text("yd³")


@pytest.fixture(scope="module")
def borings_map():
    """Simulated borings every 300 ft. Three find very soft clay of CBR 2 to 3, and one has a weak result far down."""
    station = np.arange(1000, 9000, 300)
    soft = (station >= 4000) & (station <= 4600)
    borings = pd.DataFrame(
        {
            "Boring": [f"B-{number}" for number in range(len(station))],
            "Station": [f"{feet // 100}+00" for feet in station],
            "Depth (ft)": np.where(station == 1600, 20, 2.5),
            "Soaked CBR": np.where(soft | (station == 1600), 2 + station % 900 / 900, 12 + station % 7),
            "Description": np.where(soft, "Very soft grey CLAY", "Dense SAND"),
        }
    )
    return cbr_gis.map_corridor(borings, chainage_format="us-station", treatment=["3=600", "5=300"])


def test_a_job_in_feet_has_no_metres_anywhere(show, borings_map):
    page = show(borings_map)
    find(page, "B-11")
    expect(page.locator("#holes")).to_contain_text("B-11 2.5 ft")
    text = " ".join(page.locator("header, .bar, .words, main, footer").all_text_contents())
    assert "20.0 ft" in text
    assert re.findall(r".{0,30}(?:\d (?:k?m|mm|m³)\b|\((?:k?m|mm|m³|MPa)\))", text) == []


def test_the_median_in_a_soft_spot_agrees_with_its_tests(show, borings_map):
    assert len(borings_map.soft_spots) == 1
    page = show(borings_map)
    at_4300_feet = (4300 - 1000) * 0.3048
    median = page.evaluate("at => section.strip.steps.p50[section.route.rowAt(section.strip.steps, at)]", at_4300_feet)
    assert 1.8 <= median <= 3


def test_strips_lie_side_by_side_and_the_weaker_is_in_the_long_section(show, two_sided_map):
    page = show(two_sided_map)
    colours = palette.cbr_classes(5).colours
    left, right = (colours_on_map(page, 200, 3800, down) & set(colours) for down in (-3.5, 3.5))
    assert left and left <= set(colours[3:])
    assert right and right <= set(colours[:2])
    expect(page.get_by_label("Strip", exact=True).locator(":checked")).to_have_text("right")

    page.mouse.move(*on_section(page, 2000))
    expect(page.locator("#readout .strip")).to_have_text(["left", "right"])
    open_tab(page, "Sections").nth(column(page, "Strip").index("left")).click()
    assert page.evaluate("section.strip.name") == "left"
    expect(page.locator("#holes .link").first).to_contain_text("leftTP")


def test_each_strip_has_its_design_and_its_flags_on_its_own_side_and_is_named(show, two_sided_map):
    page = show(two_sided_map)
    for colour, offset in ((palette.TREATMENT, 46), (palette.LEVEL_COLOURS["likely"], 11.5)):
        assert colour in colours_on_map(page, 200, 900, offset)
        assert colour not in colours_on_map(page, 200, 900, -offset)
    middle = page.evaluate("plan.picture.frame.pixel(routes[0].pointAt(2000))[1]")
    labels = page.evaluate("plan.picture.labels.taken")
    below = {label["text"].partition(" · ")[0]: label["y"] > middle for label in labels if "Design" in label["text"]}
    sections = two_sided_map.design_sections
    assert below == {
        f"{row.strip}: Design CBR {row.design_cbr:g}": row.strip == "right" for row in sections.itertuples()
    }


def test_only_the_road_within_the_limits_is_drawn(show):
    page = show(cbr_gis.map_corridor(*small_job(), limits="1+000:2+500"))
    assert in_section(page) == pytest.approx([0, 1500])
    assert column(page, "From")[0] == "1+000"
    find(page, "0+500")
    expect(page.locator("#find-fault")).to_have_text("0+500 is not on the mapped road (1+000 to 2+500).")
    find(page, "TP1")
    expect(page.locator("#holes h2")).to_have_text("Log of TP1")
