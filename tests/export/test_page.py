"""The page in headless Chromium, opened from a file. Every request is answered here, so none leaves the machine."""

import io
import shutil
from dataclasses import replace

import geopandas as gpd
import numpy as np
import pytest
import shapely
from PIL import Image
from playwright.sync_api import expect, sync_playwright

import cbr_gis
from cbr_gis.chainage import notation_named
from cbr_gis.export import html, palette
from cbr_gis.export.html import tables
from cbr_gis.settings import CHAINAGE_FORMATS
from tests.export.awkward_job import NAMES, SPUR
from tests.jobs import pits, small_job

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not on the PATH")

DESKTOP = {"viewport": {"width": 1400, "height": 900}}
PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True}


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=offline)


@pytest.fixture
def requests():
    return []


@pytest.fixture
def show(browser, tmp_path, requests):
    """Opens the page of a result. A script error, or a request that the test does not account for, fails it."""
    faults, pages = [], []

    def answer(route):
        requests.append(route.request)
        tile = io.BytesIO()
        Image.new("RGB", (256, 256), "green").save(tile, "png")
        route.fulfill(body=tile.getvalue(), content_type="image/png")

    def show(result, device=DESKTOP, **options):
        html.write(result, tmp_path / "map.html")
        page = browser.new_page(**device, **options)
        page.route(lambda url: not url.startswith("file:"), answer)
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", faults.append)
        page.on("dialog", faults.append)
        page.goto((tmp_path / "map.html").as_uri())
        pages.append(page)
        return page

    yield show
    for page in pages:
        page.close()
    assert faults == []
    assert requests == []


def on_map(page, distance, route=0):
    """Where a distance along a route lies in the window."""
    return page.evaluate(
        """([route, distance]) => {
            const at = map.latLngToContainerPoint(plan.latLng(routes[route].pointAt(distance)));
            const box = map.getContainer().getBoundingClientRect();
            return [box.x + at.x, box.y + at.y];
        }""",
        [route, distance],
    )


def colours_on_map(page, start, end):
    """The colours of the screen's pixels along the middle of a road that runs east."""
    (left, y), (right, _) = on_map(page, start), on_map(page, end)
    screen = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
    return {"#" + bytes(screen.getpixel((x, int(y)))).hex() for x in range(int(left), int(right) + 1)}


def in_section(page):
    return page.evaluate("[section.from, section.to]")


def with_profile(result, **columns):
    return replace(result, profile=result.profile.assign(**columns))


def test_it_opens_on_the_answer(show, demo_map):
    page = show(demo_map)
    for text in (demo_map.answer, demo_map.check.headline, "Simulated data: this is not a real road."):
        expect(page.get_by_text(text, exact=True)).to_be_in_viewport()
    expect(page.locator("#stretches tbody")).to_have_count(len(demo_map.low_stretches))
    assert in_section(page) == pytest.approx([0, demo_map.lengths["total"]])


def test_the_switch_recolours_the_road_and_the_legend(show, small_map):
    page = show(with_profile(small_map, cbr_p50=10.0, cbr_p10=4.9999, prob_low=0.3))
    cbr = palette.cbr_classes(5).colours
    for view, colour, legend in [
        ("Median", cbr[3], "Median"),
        ("Cautious (P10)", cbr[1], "9 tests in 10"),
        ("Probability", palette.LEVEL_COLOURS["possible"], "Chance of a result below 5%"),
    ]:
        page.get_by_label(view, exact=True).check()
        assert colours_on_map(page, 100, 3900) == {colour}
        expect(page.locator(".classes:visible")).to_contain_text(legend)


def test_one_weak_step_shows_when_it_is_far_smaller_than_a_pixel(show, small_map):
    page = show(with_profile(small_map, cbr_p50=np.where(small_map.profile.index == 301, 1.0, 40.0)))
    page.evaluate("() => { map.setZoom(map.getZoom() - 3.5, {animate: false}) }")
    darkest = min(colours_on_map(page, 500, 3700))
    assert int(darkest[3:5], 16) < 0x50  # the green of the weakest class is 0x0a, and of the strongest 0xf6


def test_unsampled_ground_has_no_class_colour(show, awkward_map):
    page = show(awkward_map)
    seen = colours_on_map(page, 7000, 7900)
    assert palette.UNSAMPLED in seen
    assert not seen & set(palette.cbr_classes(5).colours)
    page.mouse.move(*on_map(page, 7500))
    expect(page.locator("#readout")).to_contain_text("Unsampled: not known")


@pytest.mark.parametrize("device", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_a_stretch_zooms_the_map_and_the_long_section(show, small_map, device):
    page = show(small_map, device)
    page.locator("#stretches tbody.likely").first.click()
    start, end = in_section(page)
    assert 1000 < start < 1600 and 2000 < end < 2600
    expect(page.locator(".folium-map")).to_be_in_viewport(ratio=0.9)
    page.get_by_text("Whole road").click()
    assert in_section(page) == pytest.approx([0, 4000])


def test_hover_links_the_map_and_the_long_section(show, small_map):
    page = show(small_map)
    chart = page.locator("#section").bounding_box()
    x = chart["x"] + page.evaluate("section.x(1800)")

    page.mouse.move(x, chart["y"] + 8)
    expect(page.locator("#readout")).to_contain_text("Likely weak")
    cursor = page.locator(".map-cursor").bounding_box()
    assert [cursor["x"] + 8, cursor["y"] + 8] == pytest.approx(on_map(page, 1800), abs=2)

    page.mouse.move(*on_map(page, 1800))
    assert page.locator("#section-cursor").bounding_box()["x"] == pytest.approx(x, abs=4)
    page.mouse.move(5, 5)
    expect(page.locator("#readout")).to_be_hidden()


def test_dragging_across_the_long_section_zooms(show, small_map):
    page = show(small_map)
    chart = page.locator("#section").bounding_box()
    page.mouse.move(chart["x"] + page.evaluate("section.x(1000)"), chart["y"] + 50)
    page.mouse.down()
    page.mouse.move(chart["x"] + page.evaluate("section.x(2000)"), chart["y"] + 50)
    page.mouse.up()
    assert in_section(page) == pytest.approx([1000, 2000], abs=150)


def test_names_are_shown_as_typed(show, awkward_map):
    page = show(awkward_map)
    expect(page.locator("h1")).to_have_text("<b>Job</b> & co")
    page.get_by_role("tab", name="Weak results").click()
    for row, (name, distance) in enumerate(zip(NAMES, (50, 350, 650, 950), strict=True)):
        cell = page.locator("#weak-results tbody").nth(row).locator("td").first
        expect(cell).to_have_text(name)
        cell.click()
        page.mouse.move(*on_map(page, distance))
        expect(page.locator("#readout .title").last).to_have_text(name)
        expect(page.locator("#readout")).to_contain_text("Measured CBR as tested")
    page.mouse.move(*on_map(page, 1050))
    expect(page.locator("#readout")).to_contain_text("Predicted, not tested")


def test_routes_equations_and_high_fill_on_a_local_grid(show, awkward_map):
    page = show(awkward_map)
    expect(page.locator("#base-map")).to_have_count(0)
    assert page.evaluate("equations(routes[0], 0, 8000)") == [{"distance": 2000, "text": "2+000 = 5+000"}]
    page.mouse.move(*on_map(page, 2550))
    expect(page.locator("#readout")).to_contain_text("Main, 5+5")
    expect(page.locator("#readout")).to_contain_text("High fill")
    page.get_by_label("Route", exact=True).select_option(label=SPUR)
    assert in_section(page) == pytest.approx([0, 1000])


@pytest.mark.parametrize("name", CHAINAGE_FORMATS[1:])
def test_scripts_write_chainage_as_the_sheets_do(browser, name):
    notation, metres = notation_named(name), [-153.1, -0.1, 0, 19.9, 999.7, 12350.2, 1234567.8]
    page = browser.new_page()
    page.add_script_tag(content=f"const data = {{notation: {notation.describe()}}};")
    page.add_script_tag(path=html.SCRIPTS / "chainage.js")
    assert page.evaluate("metres => metres.map(formatChainage)", metres) == [notation.format(each) for each in metres]
    page.close()


def test_the_road_is_where_it_is_on_the_earth(show, small_map):
    # Easting 500 000 in UTM zone 30 is 3° W, and northing 4 000 000 is 36.1447° N.
    start = show(small_map).evaluate("plan.latLng(routes[0].pointAt(0))")
    assert start == pytest.approx({"lat": 36.1447, "lng": -3}, abs=1e-4)


def test_a_road_across_the_date_line_is_drawn_in_one_piece(show):
    road = gpd.GeoDataFrame(geometry=[shapely.LineString([(817_000, 8_140_000), (823_000, 8_140_000)])], crs=32760)
    page = show(cbr_gis.map_corridor(pits(np.arange(50.0, 6000, 300), np.full(20, 0.3)), road, method="gpr"))
    start, end = page.evaluate("[0, 6000].map((distance) => plan.latLng(routes[0].pointAt(distance)).lng)")
    assert 179.9 < start < 180 < end < 180.1


def test_tiles_are_fetched_only_once_a_base_map_is_chosen(show, small_map, requests):
    page = show(small_map)
    assert requests == []
    for number in range(3):
        with page.expect_response(lambda response: response.url.startswith("https://")):
            page.get_by_label("Base map").select_option(str(number))
        expect(page.locator(".leaflet-tile-loaded").first).to_be_visible()
        expect(page.locator(".leaflet-tile:not(.leaflet-tile-loaded)")).to_have_count(0)
        expect(page.locator(".leaflet-control-attribution")).to_contain_text("©")
    assert not any("referer" in request.headers for request in requests)
    requests.clear()


def test_it_fits_a_phone_and_answers_a_tap(show, demo_map):
    page = show(demo_map, PHONE)
    expect(page.locator("#answer")).to_be_in_viewport()
    for tab in page.get_by_role("tab").all():
        tab.tap()
        assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.locator("#section").scroll_into_view_if_needed()
    page.locator("#section").tap()
    expect(page.locator("#readout")).to_be_in_viewport(ratio=1)


def test_the_answer_and_schedules_read_without_scripts(show, small_map):
    page = show(small_map, PHONE, java_script_enabled=False)
    for part in ("#answer", "#stretches table", "#sections table", "#next-tests table"):
        assert page.locator(part).is_visible()


def test_an_uncalibrated_map_with_nothing_to_list(show):
    samples, road = small_job()
    page = show(cbr_gis.map_corridor(samples.drop(columns="cbr"), road, method="nchrp", threshold=0.1, next_tests=0))
    expect(page.get_by_role("alert")).to_contain_text("Uncalibrated")
    expect(page.locator(".classes:visible")).to_contain_text("uncalibrated")
    page.get_by_role("tab", name="Next tests").click()
    expect(page.locator("#next-tests")).to_contain_text("None.")


def test_a_schedule_too_long_for_the_page_keeps_the_worst_and_says_so(show, demo_map, monkeypatch):
    monkeypatch.setattr(tables, "MOST_ROWS", 3)
    page = show(demo_map)
    expect(page.locator("#stretches tbody.likely")).to_have_count(3)
    expect(page.locator("#stretches")).to_contain_text(f"the worst 3 of {len(demo_map.low_stretches)}")


def test_the_whole_road_stays_in_sight_when_a_tiny_window_grows_and_then_turns(show, small_map):
    page = show(small_map, {"viewport": {"width": 1, "height": 1}})
    for width, height in ((800, 360), (360, 800)):
        page.set_viewport_size({"width": width, "height": height})
        page.wait_for_function("width => Math.abs(section.right - width) < 40", arg=width)
        assert in_section(page) == pytest.approx([0, 4000])
        assert on_map(page, 4000)[0] - on_map(page, 0)[0] > width / 2
