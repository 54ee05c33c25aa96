"""The page printed on A4."""

import io
import re

import pytest
from pypdf import PdfReader

from tests.export.page.browsing import in_section, open_tab


def printed(page):
    sheets = PdfReader(io.BytesIO(page.pdf(format="A4"))).pages
    return " ".join(" ".join(sheet.extract_text() for sheet in sheets).split()), sheets


def test_paper_has_every_row_and_a_long_section_of_each_route_whatever_is_chosen(show, network_map):
    page = show(network_map)
    page.get_by_label("Route", exact=True).select_option(label="North")
    open_tab(page, "Stretches").first.click()
    before = in_section(page)
    text, sheets = printed(page)

    assert re.findall(r"P(\d+)P", text) == [str(number) for number in range(600)]
    assert re.search(r"South 3\+980 3\+990 .{0,40} 1\.599 Pit P599P", text)  # the last row, to its last column
    assert "Set aside (1)" in text and "Lost in transit" in text
    assert network_map.answer in text and "Made with cbr-gis" in text
    for name in ("North", "Middle", "South"):
        assert f"Long section of {name}" in text
    pictures = [picture.image for sheet in sheets[:2] for picture in sheet.images]
    assert sum(picture.size == (1400, 380) and bool(picture.getbbox()) for picture in pictures) == 3
    assert in_section(page) == pytest.approx(before)


def test_no_schedule_is_wider_than_the_paper(show, demo_map):
    page = show(demo_map, {"viewport": {"width": 703, "height": 1000}})  # 210 mm, less the margins
    page.emulate_media(media="print")
    assert page.evaluate("document.documentElement.scrollWidth") == 703
