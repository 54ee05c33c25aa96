"""strip_plan.pdf: what it says, and that no text runs into other text or off the sheet."""

import logging
from collections import defaultdict
from dataclasses import replace
from itertools import pairwise

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from pypdf import PdfReader

from cbr_gis import map_corridor
from cbr_gis.alignment import read_alignment
from cbr_gis.chainage import KM_PLUS_M
from cbr_gis.errors import InputError
from cbr_gis.export import pdf
from cbr_gis.export.pdf import lettering
from cbr_gis.export.pdf.frame import BORDER
from cbr_gis.export.pdf.layout import STRIP_RIGHT, strips
from cbr_gis.export.pdf.page import Box, Page
from cbr_gis.export.pdf.plan import View
from cbr_gis.settings import Settings

EQUATION = """<LandXML xmlns="http://www.landxml.org/schema/LandXML-1.2"><Units><Metric linearUnit="meter"/></Units>
<Alignments><Alignment name="Link" staStart="0" length="2000">
<CoordGeom><Line><Start>0 0</Start><End>1200 1600</End></Line></CoordGeom>
<StaEquation staInternal="900" staBack="900" staAhead="5000"/></Alignment></Alignments></LandXML>"""


def local_lines(**lines):
    return gpd.GeoDataFrame({"route": list(lines)}, geometry=[shapely.LineString(each) for each in lines.values()])


def straight(length, **options):
    return read_alignment(local_lines(A=[(0, 0), (length, 0)]), Settings(crs="local", **options))


def pits(chainages, **columns):
    cbr = np.resize([3.0, 9, 6, 14, 4.5], len(chainages))
    return pd.DataFrame({"chainage": chainages, "cbr": cbr, **columns})


@pytest.fixture
def drawn(tmp_path, monkeypatch):
    """Write the sheets, check that each line of text stands clear, and give the text of each page."""
    written = defaultdict(list)
    write_text = Page.text

    def recording(page, x, y, text, *args, **options):
        box = write_text(page, x, y, text, *args, **options)
        written[page].append((text, box))
        return box

    def draw(result):
        pdf.write(result, tmp_path / "strip_plan.pdf")
        for lines in written.values():
            texts, boxes = zip(*lines, strict=True)
            assert [text for text, box in lines if not BORDER.holds(box)] == []
            left, top, right, bottom = np.array(boxes).T
            overlap = (left < right[:, None]) & (top < bottom[:, None])
            assert [(texts[a], texts[b]) for a, b in np.argwhere(np.triu(overlap & overlap.T, 1))] == []
        return [" ".join(text for text, _ in lines) for lines in written.values()]

    monkeypatch.setattr(Page, "text", recording)
    return draw


def test_demo_has_a_summary_then_schedules_then_the_whole_road(demo_map, drawn, tmp_path):
    pages = drawn(demo_map)
    assert demo_map.answer in pages[0]
    assert demo_map.rule.statement in pages[0]
    assert all(demo_map.warnings[0] in page for page in pages)
    assert all(f"{number} of {len(pages)}" in page for number, page in enumerate(pages, 1))
    sheets = " ".join(page for page in pages if "Key plan" in page)
    for row in demo_map.design_sections.itertuples():
        limits = " ".join(demo_map.notation.format(each) for each in (row.chainage_from, row.chainage_to))
        assert f"{row.section} {limits} {row.length:,.0f} {row.design_cbr:g} {row.subgrade_class}" in " ".join(pages)
        assert f"No. {row.section}: " in sheets

    document = PdfReader(tmp_path / "strip_plan.pdf")
    assert len(document.pages) == len(document.outline) == len(pages)
    assert [round(side * lettering.POINT) for side in document.pages[-1].mediabox[2:]] == [420, 297]
    assert "Design sections" in document.pages[1].extract_text()


def test_same_result_same_bytes(small_map, tmp_path):
    for name in "ab":
        pdf.write(small_map, tmp_path / name)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


def test_every_page_of_an_uncalibrated_map_says_so(small_map, drawn):
    assert all("Uncalibrated" in page for page in drawn(replace(small_map, calibrated=False, simulated=True)))


@pytest.mark.parametrize(
    "title", ["Very long name " * 60, "x" * 900, "Дорога (М-4) <b>\\ %s\n\t$5", "طريق الشمال", "国道"]
)
def test_any_title_fits(small_map, drawn, title):
    assert len(drawn(replace(small_map, settings=small_map.settings.updated(title=title)))) >= 3


def test_users_text_is_printed_as_typed(small_map, tmp_path):
    title = "Дорога O'Neil (a) <b>1</b> \\ é"
    pdf.write(replace(small_map, settings=small_map.settings.updated(title=title)), tmp_path / "a.pdf")
    assert title in PdfReader(tmp_path / "a.pdf").pages[-1].extract_text()


def test_letters_that_no_font_has_are_boxes_with_a_warning(caplog, monkeypatch):
    monkeypatch.setattr(lettering, "_installed", dict)
    with caplog.at_level(logging.WARNING, "cbr_gis"):
        assert lettering.width("ᚠ𒀀", 10) == lettering.outline("ᚠ□", False)[0][:, 0].max() * 10 * lettering.POINT
    assert "CUNEIFORM" in caplog.text


def test_many_notes_are_cut_short_with_a_pointer(small_map, drawn):
    assert "The rest is on the Summary sheet" in drawn(replace(small_map, notes=("A note.",) * 500))[0]


def test_long_schedules_run_on_and_lose_no_row(small_map, drawn):
    tests = small_map.next_tests.iloc[[0] * 120].assign(rank=range(1, 121), reason=[f"why-{n}." for n in range(120)])
    text = " ".join(drawn(replace(small_map, next_tests=tests)))
    assert "Next tests, continued" in text
    assert all(text.count(f"why-{n}.") == 1 for n in range(120))


def test_several_routes_on_a_site_grid_with_a_loop_a_stub_and_no_samples(drawn):
    turn = np.linspace(0, 2 * np.pi, 60)
    loop = np.column_stack([300 * np.cos(turn), 900 + 300 * np.sin(turn)]).round(6)
    lines = local_lines(Main=[(0, 0), (4020, 0)], Loop=loop, Stub=[(0, -400), (0, -412)])
    pages = drawn(map_corridor(pits(np.arange(50, 4000, 200), route="Main"), lines, crs="local", next_tests=0))
    sheets = [page for page in pages if "Key plan" in page]
    headings = ["Main, 0+000 to 3+400", "Main, 3+400 to 4+020", "Loop, 0+000 to 1+884", "Stub, 0+000 to 0+012"]
    assert len(sheets) == 4
    assert all(any(heading in sheet for sheet in sheets) for heading in headings)
    assert all("Site north" in sheet for sheet in sheets)


def test_a_station_equation_shows_both_chainages(drawn, tmp_path):
    (tmp_path / "link.xml").write_text(EQUATION)
    result = map_corridor(pits([50, 300, 600, 850, 5100, 5400, 5700, 6000]), tmp_path / "link.xml", crs="local")
    sheet = drawn(result)[-1]
    assert "0+900.0 back = 5+000.0 ahead" in sheet
    assert "Link, 0+000 to 6+100" in sheet


@pytest.mark.parametrize("sheet_km", [0.5, 100])
def test_text_stands_clear_at_any_scale(small_map, drawn, sheet_km):
    assert drawn(replace(small_map, settings=small_map.settings.updated(sheet_km=sheet_km)))


def test_text_stands_clear_on_a_crowded_real_investigation(real_data, drawn):
    result = map_corridor(real_data / "uk" / "a1_samples.csv", real_data / "uk" / "a1_centreline.geojson")
    assert sum("Key plan" in page for page in drawn(result)) == 4


def test_a_bound_and_a_stated_soil_class_are_shown_as_reported(drawn):
    samples = pits([100, 300, 500, 700, 900], uscs="CH").assign(cbr=["<2", "6", "7", "5.5", "9"])
    sheet = drawn(map_corridor(samples, local_lines(A=[(0, 0), (1000, 0)]), crs="local"))[-1].split()
    assert "<2" in sheet
    assert sheet.count("CH") == 5


def test_a_long_road_is_numbered_in_us_stations_on_round_joins(drawn):
    samples = pits([f"{station}+00" for station in range(5, 7400, 25)])
    lines = local_lines(A=[(0, 0), (100_000, 90_000), (190_000, 70_000)])
    text = " ".join(drawn(map_corridor(samples, lines, crs="local", chainage_format="us-station", sheet_km=8, step=50)))
    assert "A, 0+00 to 260+00" in text
    assert "A, 260+00 to 520+00" in text


def test_own_rule_boundaries_and_formation_reach_the_sheets(drawn, tmp_path):
    (tmp_path / "rules.toml").write_text('[county]\nlayered = "cube-root"\ncapping = { thickness_mm = 1000, cbr = 17 }')
    (tmp_path / "cut.csv").write_text("chainage,cut\n0,0.5\n500,-4\n1000,-4\n")
    options = {"rules": tmp_path / "rules.toml", "formation": tmp_path / "cut.csv", "boundary": ["0+420"]}
    result = map_corridor(pits(np.arange(50, 1000, 100)), local_lines(A=[(0, 0), (1000, 0)]), crs="local", **options)
    summary, schedules, sheet = drawn(result)
    assert result.design_sections["effective_cbr"].tolist() == [17, 17]  # the top metre is all capping
    assert "Boundaries are the engineer's own." in summary
    assert "Effective CBR" in schedules
    assert "100% on high fill" in schedules
    assert "Cut and fill" in sheet


@given(length=st.floats(1, 50_000), sheet_km=st.floats(0.1, 100), start=st.integers(0, 5000))
def test_sheets_cover_the_route_and_fit_the_paper(length, sheet_km, start):
    route = straight(length, start_chainage=str(start)).routes[0]
    sheets = strips(route, Settings(sheet_km=sheet_km), KM_PLUS_M)
    assert (sheets[0].start, sheets[-1].end) == (0, route.length)
    assert all(first.end == second.start for first, second in pairwise(sheets))
    assert all(sheet.start < sheet.end and sheet.right <= STRIP_RIGHT + 0.01 for sheet in sheets)


def test_the_plan_is_to_scale_and_not_mirrored():
    road = np.array([[0.0, 0], [0, 1000]])  # running north, so east is on its right, which is down the page
    view = View.fitting(road, Box(0, 0, 320, 60), along=road[1], scale=12_500)
    assert view(np.array([[0, 0], [0, 1000], [125, 500]])).round(6).tolist() == [[120, 30], [200, 30], [160, 40]]


def test_an_absurd_number_of_sheets_is_refused_but_not_ten_thousand_kilometres():
    alignment = straight(10_000_000)
    pdf.check_size(alignment, Settings())
    with pytest.raises(InputError, match=r"100,000 sheets.*5,000.*--sheet-km"):
        pdf.check_size(alignment, Settings(sheet_km=0.1))
