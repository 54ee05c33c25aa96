"""The page on a phone."""

import pytest
from playwright.sync_api import expect

from tests.export.page.browsing import PHONE, PHONE_ON_ITS_SIDE, all_tabs, in_section, on_map, on_section, open_tab

BOTH_WAYS_UP = pytest.mark.parametrize("device", [PHONE, PHONE_ON_ITS_SIDE], ids=["portrait", "landscape"])


def tap(page, part, where, distance):
    page.locator(part).evaluate("part => part.scrollIntoView({block: 'center'})")
    place = where(page, distance)
    if page.evaluate("([x, y]) => Boolean(document.elementFromPoint(x, y).closest('#readout'))", place):
        page.locator("#readout .close").dispatch_event("click")  # the last reading is in the way
    page.touchscreen.tap(*place)


def slide(page, *fingers):
    """Move each finger from one distance on the long section to where another is at the start."""
    page.locator("#section").evaluate("part => part.scrollIntoView({block: 'center'})")
    paths = [[on_section(page, distance) for distance in finger] for finger in fingers]
    screen = page.context.new_cdp_session(page)
    for kind, share in [("touchStart", 0), *(("touchMove", step / 5) for step in range(1, 6))]:
        points = [{"id": n, "x": x + share * (to - x), "y": y} for n, ((x, y), (to, _)) in enumerate(paths)]
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


@BOTH_WAYS_UP
def test_taps_that_alternate_between_the_map_and_the_long_section_each_give_a_reading(show, small_map, device):
    page = show(small_map, device)
    readout = page.locator("#readout")
    for km in (0, 1, 2, 3, 0, 1):
        tap(page, *(("#section", on_section) if km % 2 else ("#map", on_map)), 1000 * km + 500)
        page.wait_for_timeout(100)  # for the mouse events that a browser makes up after a tap
        expect(readout.locator(".title").first).to_contain_text(f"{km}+")
        expect(readout).to_be_in_viewport(ratio=1)
    readout.get_by_label("Close").tap()
    expect(readout).to_be_hidden()


def test_a_tap_on_a_reading_does_not_reach_what_lies_beneath_it(show, small_map):
    page = show(small_map, PHONE_ON_ITS_SIDE)
    page.locator("#long-section").evaluate("part => part.scrollIntoView()")
    page.touchscreen.tap(*on_section(page, 1800))
    readout = page.locator("#readout")
    expect(readout).to_be_visible()
    text, box = readout.text_content(), readout.bounding_box()
    for share in (0.3, 0.6, 0.95):
        page.touchscreen.tap(box["x"] + box["width"] / 2, box["y"] + box["height"] * share)
        page.wait_for_timeout(100)
        assert readout.is_visible() and readout.text_content() == text
    expect(page.locator("tbody.chosen")).to_have_count(0)


@BOTH_WAYS_UP
def test_a_reading_leads_to_the_holes_and_both_close(show, small_map, device):
    page = show(small_map, device)
    tap(page, "#section", on_section, 1800)
    page.locator("#readout").get_by_role("button", name="Holes").tap()
    expect(page.locator("#holes")).to_be_in_viewport(ratio=1)
    expect(page.locator("#readout")).to_be_hidden()
    page.locator("#holes").get_by_label("Close").tap()
    expect(page.locator("#holes")).to_be_hidden()

    tap(page, "#section", on_section, 1800)
    expect(page.locator("#readout")).to_be_visible()
    page.locator("footer h2").first.tap()
    expect(page.locator("#readout")).to_be_hidden()


@pytest.mark.parametrize(
    ("fingers", "shown"),
    [([(1000, 3000)], [1000, 3000]), ([(1500, 1000), (2500, 3000)], [1000, 3000])],
    ids=["drag", "pinch"],
)
def test_fingers_zoom_the_long_section(show, small_map, fingers, shown):
    page = show(small_map, PHONE)
    slide(page, *fingers)
    assert in_section(page) == pytest.approx(shown, abs=50)


def test_a_row_brings_the_map_into_view_with_its_reason(show, small_map):
    page = show(small_map, PHONE)
    open_tab(page, "Stretches").first.tap()
    expect(page.locator("#map")).to_be_in_viewport(ratio=0.9)
    expect(page.locator("#holes").get_by_text(small_map.low_stretches["reason"][0])).to_be_in_viewport()


@pytest.mark.parametrize("width", [390, 1280])
@pytest.mark.parametrize("job", ["demo_map", "network_map"])
def test_no_schedule_is_wider_than_the_screen(show, job, width, request):
    page = show(request.getfixturevalue(job), PHONE | {"viewport": {"width": width, "height": 844}})
    expect(page.locator("#answer")).to_be_in_viewport()
    for tab in all_tabs(page):
        tab.tap()
        assert page.locator(".schedule.chosen").evaluate("panel => panel.scrollWidth - panel.clientWidth") == 0, (
            tab.text_content()
        )
        assert page.evaluate("document.documentElement.scrollWidth") == width
