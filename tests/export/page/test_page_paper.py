"""The page printed on A4."""

import io
import re

import pytest
from pypdf import PdfReader

from tests.export.page.browsing import in_section, open_tab

# Whether each printed long section has anything on it.
NOTE_PAINTED = """addEventListener("beforeprint", () => {
    const pixels = (canvas) => canvas.getContext("2d").getImageData(600, 0, 1, canvas.height).data;
    window.painted = [...document.querySelectorAll("figure canvas")].map((canvas) => pixels(canvas).some(Boolean));
})"""


def printed(page):
    sheets = PdfReader(io.BytesIO(page.pdf(format="A4"))).pages
    return " ".join(" ".join(sheet.extract_text() for sheet in sheets).split()), sheets


def test_paper_has_every_row_and_a_long_section_of_each_route_whatever_is_chosen(show, network_map):
    page = show(network_map)
    page.get_by_label("Route", exact=True).select_option(label="North")
    open_tab(page, "Stretches").first.click()
    before = in_section(page)
    page.evaluate(NOTE_PAINTED)
    text, sheets = printed(page)

    assert re.findall(r"P(\d+)P", text) == [str(number) for number in range(600)]
    assert re.search(r"South 3\+980 3\+990 .{0,40} 1\.599 Pit P599P", text)  # the last row, to its last column
    assert "Set aside (1)" in text and "Lost in transit" in text
    assert network_map.answer in text and "Made with cbr-gis" in text
    for name in ("North", "Middle", "South"):
        assert f"Long section of {name}" in text
    assert page.evaluate("painted") == [True] * 3
    assert "Highest chance" in " ".join(sheets[len(sheets) // 2].extract_text().split())  # headings are repeated
    assert in_section(page) == pytest.approx(before)


def test_no_schedule_is_wider_than_the_paper(show, demo_map):
    page = show(demo_map, {"viewport": {"width": 703, "height": 1000}})  # 210 mm, less the margins
    page.emulate_media(media="print")
    assert page.evaluate("document.documentElement.scrollWidth") == 703
