"""What the page shows, and how its parts follow each other, with a mouse."""

from dataclasses import replace

import geopandas as gpd
import numpy as np
import pytest
import shapely
from playwright.sync_api import expect

import cbr_gis
from cbr_gis.export import palette
from cbr_gis.export.html import tables
from cbr_gis.messages import WarningNote
from tests.export.awkward_job import NAMES, SPUR
from tests.export.page.browsing import (
    PHONE,
    all_tabs,
    colours_on_map,
    column,
    find,
    in_section,
    on_map,
    on_section,
    open_tab,
)
from tests.jobs import pits, small_job


def with_profile(result, **columns):
    return replace(result, profile=result.profile.assign(**columns))


def test_a_laptop_opens_on_the_answer_with_the_long_section_in_view(show, demo_map):
    page = show(demo_map)
    for text in (demo_map.answer, demo_map.check.headline, *demo_map.warnings):
        expect(page.get_by_text(text, exact=True)).to_be_in_viewport(ratio=1)
    expect(page.locator("#section")).to_be_in_viewport(ratio=1)
    assert column(page, "Design CBR (%)") == [f"{cbr:g}" for cbr in demo_map.design_sections["design_cbr"]]
    assert in_section(page) == pytest.approx([0, demo_map.lengths["total"]])


def test_the_switch_recolours_the_road_and_the_keys(show, small_map):
    page = show(with_profile(small_map, cbr_p50=10.0, cbr_p10=4.9999, prob_low=0.3))
    cbr = palette.cbr_classes(5).colours
    for view, colour, keys in [
        ("Median", cbr[3], ["Median"]),
        ("Cautious (P10)", cbr[1], ["9 tests in 10"]),
        ("Probability", palette.LEVEL_COLOURS["possible"], ["Chance of a result below 5%", "Samples: CBR"]),
    ]:
        page.get_by_label(view, exact=True).check()
        assert colours_on_map(page, 100, 3900) == {colour}
        expect(page.locator(".classes:visible")).to_have_count(len(keys))
        expect(page.locator(".classes:visible")).to_contain_text(keys)


def test_one_weak_step_shows_when_it_is_far_smaller_than_a_pixel(show, small_map):
    page = show(with_profile(small_map, cbr_p50=np.where(small_map.profile.index == 301, 1.0, 40.0)))
    page.evaluate("() => { map.setZoom(map.getZoom() - 2.5, {animate: false}) }")
    darkest = min(colours_on_map(page, 500, 3700))
    assert int(darkest[3:5], 16) < 0x50  # the green of the weakest class is 0x0a, and of the strongest 0xf6


def test_a_predicted_pit_shows_on_a_road_of_its_own_colour(show, small_map):
    samples = small_map.samples.assign(cbr_p50=1.0)
    page = show(replace(with_profile(small_map, cbr_p50=1.0), samples=samples))
    find(page, "0+150")  # the second pit has no CBR test
    page.keyboard.press("Escape")
    expect(page.locator(".map-cursor")).to_have_count(0)
    assert colours_on_map(page, 180, 220) == {palette.cbr_classes(5).colours[0]}
    assert max(int(colour[3:5], 16) for colour in colours_on_map(page, 140, 160)) > 0xA0


def test_unsampled_ground_has_no_class_colour(show, awkward_map):
    page = show(awkward_map)
    seen = colours_on_map(page, 7000, 7900)
    assert palette.UNSAMPLED in seen
    assert not seen & set(palette.cbr_classes(5).colours)
    page.mouse.move(*on_map(page, 7500))
    expect(page.locator("#readout")).to_contain_text("Unsampled: not known")


def test_a_row_zooms_the_map_and_the_long_section(show, small_map):
    page = show(small_map)
    open_tab(page, "Stretches").filter(has_text="Likely weak").first.click()
    start, end = in_section(page)
    assert 1000 < start < 1600 and 2000 < end < 2600
    page.get_by_text("Whole road").click()
    assert in_section(page) == pytest.approx([0, 4000])


def test_hover_links_the_map_and_the_long_section_and_gives_the_reason_for_a_flag(show, small_map):
    page = show(replace(small_map, low_stretches=small_map.low_stretches.assign(reason="TP19 gave 2.4 at 0.5 m")))
    page.mouse.move(*on_section(page, 1800))
    expect(page.locator("#readout")).to_contain_text("Likely weak. TP19 gave 2.4 at 0.5 m")
    cursor = page.locator(".map-cursor").bounding_box()
    assert [cursor["x"] + 8, cursor["y"] + 8] == pytest.approx(on_map(page, 1800), abs=2)

    page.mouse.move(*on_map(page, 3000))
    expect(page.locator("#readout")).not_to_contain_text("weak")
    assert page.locator("#section-cursor").bounding_box()["x"] == pytest.approx(on_section(page, 3000)[0], abs=4)
    page.mouse.move(5, 5)
    expect(page.locator("#readout")).to_be_hidden()


def test_dragging_across_the_long_section_zooms_and_so_do_its_buttons(show, small_map):
    page = show(small_map)
    page.mouse.move(*on_section(page, 1000))
    page.mouse.down()
    page.mouse.move(*on_section(page, 2000))
    page.mouse.up()
    assert in_section(page) == pytest.approx([1000, 2000], abs=10)
    page.get_by_label("Zoom the long section out").click()
    assert in_section(page) == pytest.approx([500, 2500], abs=20)


def test_a_schedule_sorts_by_value_both_ways_with_blanks_last(show, small_map):
    stretches = small_map.low_stretches.iloc[[0] * 4].reset_index(drop=True)
    results = {"min_cbr": [10, np.nan, 8, np.nan], "min_result": ["10", "", "<8", "too soft"]}
    page = show(replace(small_map, low_stretches=stretches.assign(max_prob_low=[0.9, 0.25, 1, 0.3], **results)))
    open_tab(page, "Stretches")
    for heading, expected in [
        ("Highest chance", ["25%", "30%", "90%", "100%"]),
        ("Lowest test (%)", ["too soft", "<8", "10", "–"]),
        ("Lowest test (%)", ["10", "<8", "too soft", "–"]),
    ]:
        page.get_by_role("columnheader", name=heading).click()
        assert column(page, heading) == expected


def test_the_schedules_follow_the_chosen_route_and_a_passing_mouse_does_not_change_it(show, network_map):
    page = show(network_map)
    open_tab(page, "Stretches")
    assert set(column(page, "Route")) == {"North", "Middle", "South"}
    page.get_by_label("Route", exact=True).select_option(label="Middle")
    assert column(page, "Route") == ["Middle"] * 200

    page.mouse.move(*on_map(page, 2000, route=2))
    expect(page.locator("#readout")).to_contain_text("South, ")
    expect(page.locator("#section-name")).to_have_text("Middle")
    assert set(column(page, "Route")) == {"Middle"}

    page.mouse.click(*on_map(page, 2000, route=2))
    expect(page.locator("#section-name")).to_have_text("South")
    assert set(column(page, "Route")) == {"South"}


def test_a_typed_chainage_is_read_beyond_an_equation(show, awkward_map):
    page = show(awkward_map)
    find(page, "ch 5+550")
    expect(page.locator("#holes h2")).to_have_text("Main, 5+550")
    expect(page.locator("#holes")).to_contain_text("High fill")
    assert np.mean(in_section(page)) == pytest.approx(2550)
    find(page, "3+000")
    expect(page.locator("#find-fault")).to_contain_text("no 3+000: chainage jumps at the equation 2+000 = 5+000")
    assert np.mean(in_section(page)) == pytest.approx(2000)
    find(page, "12+000")
    expect(page.locator("#find-fault")).to_contain_text("12+000 is not on the mapped road")
    find(page, "by the bridge")
    expect(page.locator("#find-fault")).to_contain_text("not a chainage")


def test_a_chainage_on_several_routes_goes_to_each_in_turn(show, network_map):
    page = show(network_map)
    for name in ("North", "Middle", "South", "North"):
        find(page, "1+500")
        expect(page.locator("#holes h2")).to_have_text(f"{name}, 1+500")


def test_a_hole_name_that_routes_share_means_the_chosen_route_or_else_each_in_turn(show, network_map):
    holes = network_map.holes
    names = (
        holes.groupby("route").cumcount().map("TP{}".format).mask(holes["route"] == "South", lambda name: name + " ")
    )
    page = show(replace(network_map, holes=holes.assign(hole=names)))
    for name in ("North", "Middle", "North"):
        find(page, "TP4")
        expect(page.locator("#holes .aside").first).to_contain_text(f"{name} · 0+850")
    for name in ("Middle", "South"):  # South's is spelt a little differently, and is still the one that is meant
        page.get_by_label("Route", exact=True).select_option(label=name)
        for _ in range(2):
            find(page, "TP4")
            expect(page.locator("#holes .aside").first).to_contain_text(f"{name} · 0+850")


def test_a_row_that_is_clicked_stays_in_view_when_the_holes_open_below_it(show, network_map):
    page = show(network_map, {"viewport": {"width": 1280, "height": 800}})
    row = open_tab(page, "Stretches").nth(40)
    row.evaluate("row => row.scrollIntoView({block: 'end'})")
    row.click()
    expect(page.locator("#holes")).to_be_in_viewport()
    expect(row).to_be_in_viewport(ratio=0.98)
    expect(page.locator("#answer")).to_be_in_viewport(ratio=1)


def test_the_design_stays_on_the_map_whichever_tab_is_open(show, small_map):
    page = show(small_map)
    for tab in all_tabs(page):
        tab.click()
        assert palette.TREATMENT in colours_on_map(page, 1700, 1900, down=34), tab.text_content()


def test_a_warning_about_the_inputs_is_at_the_top(show, small_map):
    warning = WarningNote("Peat was found in 'PP7', and is not mapped.")
    page = show(replace(small_map, notes=("The grid is UTM.", warning)))
    expect(page.locator("#alerts")).to_contain_text(warning)
    expect(page.locator("#alerts")).to_be_in_viewport()
    expect(page.locator("#alerts")).not_to_contain_text("UTM")


def test_names_are_shown_as_typed(show, awkward_map):
    page = show(awkward_map)
    expect(page.locator("h1")).to_have_text("<b>Job</b> & co")
    rows = open_tab(page, "Weak results")
    for name, distance in zip(NAMES, (50, 350, 650, 950), strict=True):
        rows.filter(has_text=name).click()
        expect(page.locator("#holes h2")).to_have_text(f"Log of {name}")
        page.mouse.move(*on_map(page, distance))
        expect(page.locator("#readout .title").last).to_have_text(name)
        expect(page.locator("#readout")).to_contain_text("Measured CBR as tested")
    page.mouse.move(*on_map(page, 1050))
    expect(page.locator("#readout")).to_contain_text("Predicted, not tested")


def test_routes_and_equations_on_a_local_grid(show, awkward_map):
    page = show(awkward_map)
    expect(page.locator("#base-map")).to_have_count(0)
    assert "2+000 = 5+000" in page.evaluate("section.labels.taken.map(label => label.text)")
    page.get_by_label("Route", exact=True).select_option(label=SPUR)
    assert in_section(page) == pytest.approx([0, 1000])


def test_the_road_is_where_it_is_on_the_earth(show, small_map):
    # Easting 500 000 in UTM zone 30 is 3° W, and northing 4 000 000 is 36.1447° N.
    start = show(small_map).evaluate("plan.latLng(routes[0].pointAt(0))")
    assert start == pytest.approx({"lat": 36.1447, "lng": -3}, abs=1e-4)


def test_a_road_across_the_date_line_is_drawn_in_one_piece(show):
    road = gpd.GeoDataFrame(geometry=[shapely.LineString([(817_000, 8_140_000), (823_000, 8_140_000)])], crs=32760)
    page = show(cbr_gis.map_corridor(pits(np.arange(50.0, 6000, 300), np.full(20, 0.3)), road, method="gpr"))
    start, end = page.evaluate("[0, 6000].map((distance) => plan.latLng(routes[0].pointAt(distance)).lng)")
    assert 179.9 < start < 180 < end < 180.1


def test_the_answer_and_schedules_read_without_scripts(show, small_map):
    page = show(small_map, PHONE, java_script_enabled=False)
    for part in ("#answer", "#design_sections table", "#low_stretches table", "#next_tests table"):
        assert page.locator(part).is_visible()


def test_an_uncalibrated_map_with_nothing_to_list(show):
    samples, road = small_job()
    page = show(cbr_gis.map_corridor(samples.drop(columns="cbr"), road, method="nchrp", threshold=0.1, next_tests=0))
    expect(page.get_by_role("alert")).to_contain_text("Uncalibrated")
    expect(page.locator(".classes:visible")).to_contain_text("uncalibrated")
    open_tab(page, "Soft spots")
    expect(page.locator("#soft_spots .none")).to_be_visible()


def test_a_schedule_too_long_for_the_page_keeps_the_worst_and_says_so(show, demo_map, monkeypatch):
    monkeypatch.setattr(tables, "MOST_ROWS", 3)
    page = show(demo_map)
    sections = demo_map.design_sections
    assert sorted(map(float, column(page, "Design CBR (%)"))) == sorted(sections["design_cbr"])[:3]
    expect(page.locator("#design_sections .bar")).to_contain_text(f"Only 3 of {len(sections)}")


def test_the_whole_road_stays_in_sight_when_a_tiny_window_grows_and_then_turns(show, small_map):
    page = show(small_map, {"viewport": {"width": 1, "height": 1}})
    for width, height in ((800, 360), (360, 800)):
        page.set_viewport_size({"width": width, "height": height})
        page.wait_for_function("width => Math.abs(section.right - width) < 40", arg=width)
        assert in_section(page) == pytest.approx([0, 4000])
        assert on_map(page, 4000)[0] - on_map(page, 0)[0] > width / 2
