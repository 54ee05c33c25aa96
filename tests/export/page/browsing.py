"""Devices, and ways to find things on the page."""

import io

from PIL import Image

LAPTOP = {"viewport": {"width": 1366, "height": 768}}
PHONE = {"viewport": {"width": 390, "height": 844}, "is_mobile": True, "has_touch": True}
PHONE_ON_ITS_SIDE = PHONE | {"viewport": {"width": 844, "height": 390}}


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


def on_section(page, distance):
    """Where a distance lies in the window, at the foot of the long section, where no sample is."""
    chart = page.locator("#section").bounding_box()
    x, y = page.evaluate("distance => [section.x(distance), section.foot + 2]", distance)
    return [chart["x"] + x, chart["y"] + y]


def in_section(page):
    return page.evaluate("[section.from, section.to]")


def colours_on_screen(page, left, right, y):
    screen = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
    return {"#" + bytes(screen.getpixel((x, int(y)))).hex() for x in range(int(left), int(right) + 1)}


def colours_on_map(page, start, end, down=0):
    """The colours of the screen's pixels along a road that runs east, `down` pixels to the right of its middle."""
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")  # after any resize
    (left, y), (right, _) = on_map(page, start), on_map(page, end)
    return colours_on_screen(page, left, right, y + down)


def all_tabs(page):
    if (more := page.locator("#more-tabs")).is_visible():
        more.click()
    return page.get_by_role("tab").all()


def open_tab(page, title):
    """Open a schedule, and return its rows."""
    all_tabs(page)
    page.get_by_role("tab", name=title, exact=False).filter(has_text=title).last.click()
    return page.locator(".schedule.chosen tbody:visible")


def column(page, heading):
    """The cells under a heading of the open schedule."""
    headings = page.locator(".schedule.chosen th").all_text_contents()
    cells = f".schedule.chosen tbody:visible tr:first-child td:nth-child({headings.index(heading) + 1})"
    return page.locator(cells).all_text_contents()


def find(page, text):
    page.get_by_label("Chainage or hole").fill(text)
    page.keyboard.press("Enter")
