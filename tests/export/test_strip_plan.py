"""strip_plan.pdf: what it says, and that no text runs into other text or off the sheet."""

import io
import logging
import re
from collections import defaultdict
from dataclasses import replace
from itertools import pairwise

import geopandas as gpd
import numpy as np
import openpyxl
import pandas as pd
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from pypdf import PdfReader

from cbr_gis import map_corridor, read_alignment
from cbr_gis.alignment import Origin
from cbr_gis.chainage import KM_PLUS_M
from cbr_gis.chainage.units import METRIC
from cbr_gis.errors import InputError
from cbr_gis.export import dxf, pdf, tif, xlsx
from cbr_gis.export.pdf import lettering
from cbr_gis.export.pdf.frame import BORDER
from cbr_gis.export.pdf.ground import spread_logs
from cbr_gis.export.pdf.layout import ROAD_RIGHT, extents
from cbr_gis.export.pdf.page import Box, Page
from cbr_gis.export.pdf.plan import View
from cbr_gis.export.wording import calculation_record
from cbr_gis.result import Rank, Unit
from cbr_gis.settings import Settings
from tests.export.designed_job import DECISIONS, TITLE_BLOCK
from tests.jobs import small_job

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


def picture(kind, size=100):
    stream = io.BytesIO()
    (Image.new("1", (size, size)) if size > 100 else Image.radial_gradient("L")).save(stream, kind)
    return stream.getvalue()


@pytest.fixture
def drawn(tmp_path, monkeypatch):
    """Write the sheets, check that each line of text stands clear, and give the text of each page."""
    written = defaultdict(list)
    write_text = Page.write

    def recording(page, box, text, style):
        write_text(page, box, text, style)
        written[page].append((text, box))

    def draw(result):
        written.clear()
        pdf.write(result, tmp_path / "strip_plan.pdf")
        frame, key, *own = written.values()
        pages = [[*lines, *frame, *key * any(text in ("Plan", "Straight line") for text, _ in lines)] for lines in own]
        for lines in pages:
            texts, boxes = zip(*lines, strict=True)
            assert [text for text, box in lines if not BORDER.holds(box)] == []
            left, top, right, bottom = np.array(boxes).T
            overlap = (left < right[:, None]) & (top < bottom[:, None])
            assert [(texts[a], texts[b]) for a, b in np.argwhere(np.triu(overlap & overlap.T, 1))] == []
        return [" ".join(text for text, _ in lines) for lines in pages]

    monkeypatch.setattr(Page, "write", recording)
    return draw


def with_settings(result, **options):
    return replace(result, settings=result.settings.updated(**options))


def test_demo_has_a_summary_then_schedules_then_the_whole_road(demo_map, drawn, tmp_path):
    pages = drawn(demo_map)
    assert demo_map.answer in pages[0]
    assert all(sentence in pages[0] for sentence in demo_map.design_basis)
    assert all(demo_map.warnings[0] in page for page in pages)
    assert all(f"{number} of {len(pages)}" in page for number, page in enumerate(pages, 1))
    sheets = " ".join(page for page in pages if "Key plan" in page)
    for row in demo_map.design_sections.itertuples():
        limits = " ".join(demo_map.notation.format(each) for each in (row.chainage_from, row.chainage_to))
        assert f"{row.section} {limits} {row.length:,.0f} {Unit(row.unit).label} {row.design_cbr:g} " in " ".join(pages)
        assert f"No. {row.section}: " in sheets or row.length < 500

    document = PdfReader(tmp_path / "strip_plan.pdf")
    assert len(document.pages) == len(document.outline) == len(pages)
    assert [round(side * lettering.POINT) for side in document.pages[-1].mediabox[2:]] == [420, 297]
    assert "Sections" in document.pages[1].extract_text()


def test_every_page_has_the_title_block_as_typed(designed_map, tmp_path):
    Image.new("RGBA", (60, 20), (200, 0, 0, 128)).save(tmp_path / "logo.png")
    pdf.write(with_settings(designed_map, logo=tmp_path / "logo.png"), tmp_path / "a.pdf")
    for page in PdfReader(tmp_path / "a.pdf").pages:
        text = " ".join(page.extract_text().split())
        assert [value for value in TITLE_BLOCK.values() if value not in text] == []
        assert [image.image.getpixel((0, 0)) for image in page.images] == [(227, 127, 127)]  # half red, on white


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "is not a file"),
        (b"", "is damaged"),
        (b"<svg xmlns='http://www.w3.org/2000/svg'/>", "Give a PNG or JPEG"),
        (picture("GIF"), "Give a PNG or JPEG"),
        (picture("PNG")[:60], "is damaged"),
        (picture("JPEG")[:-40], "is damaged"),
        (picture("PNG", size=6000), "25 megapixels"),
    ],
    ids=["missing", "empty", "svg", "gif", "cut png", "cut jpeg", "huge"],
)
def test_a_bad_logo_is_refused_before_any_work(tmp_path, monkeypatch, content, message):
    if content is not None:
        (tmp_path / "logo.png").write_bytes(content)
    monkeypatch.delattr("cbr_gis.pipeline.map_job")
    with pytest.raises(InputError, match=message):
        map_corridor(*small_job(), out=tmp_path / "out", logo=tmp_path / "logo.png")
    assert not (tmp_path / "out").exists()


def test_the_bill_leads_and_can_be_redone_from_the_sheet(designed_map, drawn):
    summary, schedules, *_, sheet = drawn(designed_map)
    assert "Firm volume 6,750 m³" in summary
    assert "left 1+200 1+300 100 5 1.50 750" in schedules
    assert "1,500 m × 5 m × 600 mm = 4,500 m³" in sheet
    assert "1+200 to 1+300 1.50 m deep, 750 m³" in sheet


def test_each_strip_has_its_bands_under_the_ground_section(designed_map, drawn):
    sheet = drawn(designed_map)[-1]
    assert "Clay or silt" in sheet.partition("Right")[0] and "Sand or gravel" in sheet
    titles = re.findall(r"Ground section|Logs and CBR|Left|Right|Design section|Treatment|Soft spots|Decisions", sheet)
    assert ", ".join(titles) == (
        "Ground section, Logs and CBR, Left, Design section, Treatment, Soft spots, "
        "Right, Design section, Treatment, Decisions"
    )
    assert all(entry in sheet for entry in ("<8", "Topsoil Clay Gravel Water", "Ground level Formation", "levels 1:"))


def test_more_strips_than_a_sheet_holds_go_on_further_sheets(drawn):
    samples = pits(np.arange(50, 1000, 30), zone=np.resize(["a", "b", "c"], 32))
    pages = drawn(map_corridor(samples, local_lines(A=[(0, 0), (1000, 0)]), crs="local", by="zone"))
    assert "0+000 to 1+000: a and b" in pages[-2] and "0+000 to 1+000: c" in pages[-1]
    assert f"{len(pages)} of {len(pages)}" in pages[-1]


def test_a_section_too_short_for_its_figures_has_them_upright(designed_map, drawn):
    rows = designed_map.design_sections.assign(design_cbr=[2, 0.85, 6, 11], thickness=[600.0, 750, 0, 0])
    rows.loc[0, "distance_to"] = rows.loc[1, "distance_from"] = 1975
    sheet = drawn(replace(designed_map, design_sections=rows))[-1]
    assert "CBR 0.85" in sheet and " 750 " in sheet.partition("Soft spots")[0].replace("750 m³", "")


def test_decisions_stand_beside_the_figures_that_they_replaced(designed_map, drawn):
    pages = drawn(designed_map)
    model = designed_map.design_sections.query("basis == 'adopted'")["model_cbr"].item()
    assert f"CBR 6 adopted, in place of CBR {model:g}" in pages[-1]
    assert "design CBR 6, adopted" in pages[-1] and f"model {model:g};" in pages[-1]
    assert all(reason in pages[1] + pages[2] for reason in designed_map.decisions["reason"])
    assert "1 decision needs attention" in pages[0] and "Gone" in pages[1] + pages[2] and "Gone" not in pages[-1]


def test_what_must_be_acted_on_stands_apart_until_it_is_accepted(designed_map, drawn):
    cautions = designed_map.cautions.iloc[[0, 0]].assign(
        rank=[Rank.NOTE, Rank.ACT], text=["a small matter", "peat below the dig"], accepted=""
    )
    summary, *tables, sheet = drawn(replace(designed_map, cautions=cautions))
    assert re.search("Act before building .*peat below the dig", summary) and "small matter" not in summary + sheet
    assert re.search("C1 ACT .* Peat below the dig C2 Note .* A small matter", " ".join(tables))
    assert re.search(r"C1 \(\w+\): peat below the dig", " ".join([*tables, sheet]))

    accepted = replace(designed_map, cautions=cautions.assign(accepted=["", "Piled"]))
    assert not re.search("(?i)peat below|Piled|Act before", " ".join(drawn(accepted)))
    assert "peat below the dig. Accepted: Piled" in calculation_record(accepted)["Accepted warnings"][0]


def test_the_proof_test_is_on_every_sheet_and_in_every_file(designed_map, drawn, tmp_path):
    result = replace(designed_map, design_sections=designed_map.design_sections.assign(proof_cbr=4.0))
    assert "CBR 4" in result.proof_test and all(result.proof_test in page for page in drawn(result))
    for module, name in ((xlsx, "a.xlsx"), (dxf, "a.dxf"), (tif, "a.tif")):
        module.write(result, tmp_path / name)
    assert all(
        sheet[1][0].value == result.proof_test or sheet[1][1].value == result.proof_test
        for sheet in openpyxl.load_workbook(tmp_path / "a.xlsx")
    )
    assert all(result.proof_test.encode() in (tmp_path / name).read_bytes() for name in ("a.dxf", "a.tif"))


def test_a_revision_is_listed_and_marked_with_its_cause_and_cost(designed_map, drawn, tmp_path):
    """The soft spot goes from 1.5 to 2 m deep: 100 m × 5 m × 0.5 m = 250 m³ more, at 10 to dig."""
    (tmp_path / "rates.csv").write_text("item,rate\nexcavation,10\ndisposal,0\nfill,0\ncapping,0\nhaul,0\n")
    issued = designed_map.redesign(rates=tmp_path / "rates.csv").write(tmp_path / "P01", only="gpkg")["gpkg"]
    (tmp_path / "deeper.toml").write_text(DECISIONS.replace("depth = 1.5", "depth = 2"))
    result = designed_map.redesign(rates=tmp_path / "rates.csv", previous=issued, decisions=tmp_path / "deeper.toml")
    pages = drawn(result)
    assert result.revision_notes[0] in pages[0]
    assert re.search(r"R\d left 1\+200 1\+300 Soft spot .{,150} 250 2,500 .{,120}Silted pond", " ".join(pages))
    assert " (left): Soft spot" in " ".join(pages)
    xlsx.write(result, tmp_path / "a.xlsx")
    assert pd.read_excel(tmp_path / "a.xlsx", "Revisions", engine="openpyxl")["Change in cost"].sum() == 2500


def test_an_unmapped_weak_result_is_named(designed_map, drawn):
    summary, *rest = drawn(designed_map)
    assert "The design does not allow for 1 weak result" in summary
    assert re.search(r"Beyond 9\+000 0\.80 too soft", " ".join(rest))


def test_the_lead_chart_has_every_borrow_area(designed_map, drawn):
    assert "BA1 at 0+400 CBR 20 holds 45,000 m³ used " in next(
        page for page in drawn(designed_map) if "Lead chart, R1" in page
    )
    names = [f"Quarry-{number}." for number in range(30)]
    many = designed_map.borrow_areas.iloc[[0] * 30].assign(name=names, distance=np.linspace(300, 900, 30))
    charts = [page for page in drawn(replace(designed_map, borrow_areas=many)) if "Lead chart, R1" in page]
    assert len(charts) == 3
    assert all(" ".join(charts).count(name) == 1 for name in names)


def test_a_job_in_feet_is_drawn_in_feet(map_in_feet, drawn):
    sheet = drawn(map_in_feet)[-1]
    assert "4,921 ft × 16.4 ft × 23.62 in = 5,886 yd³" in sheet
    assert "Level (ft)" in sheet and "Depth (ft)" in sheet and "(m)" not in sheet


def test_bands_with_nothing_to_show_are_left_out(small_map, drawn):
    plain = drawn(small_map)[-1]
    assert not re.search("Cumulative|Next tests|Soft spots|Decisions|Cut and fill|Ground section", plain)


def test_the_cumulative_difference_is_the_results_own(small_map, drawn):
    curve = np.linspace(-777, 4321, len(small_map.profile))
    result = replace(small_map, profile=small_map.profile.assign(cumulative_difference=curve))
    summary, *_, sheet = drawn(with_settings(result, sectioning="cumulative", sheet_km=100))
    assert "4,321 −777" in summary and "4,321 −777" in sheet


def test_chance_next_tests_and_predictions_are_drawn_only_when_asked_for(demo_map, drawn):
    extras = {"chance": "Chance below|Highest chance", "next-tests": "Next test", "predicted": "Predicted from index"}
    for asked in (None, *extras):
        text = " ".join(drawn(with_settings(demo_map, sheet_extras=asked, sheet_km=100)))
        assert [name for name, words in extras.items() if re.search(words, text)] == [asked] * bool(asked)


def test_what_belongs_to_the_calculation_record_is_on_no_sheet(designed_map, drawn):
    text = " ".join(drawn(designed_map))
    assert not re.search(r"--[a-z]|\[\[|tests\.csv|\b[Rr]ow \d|SHA-256|would have missed|for the bill\.", text)


def test_a_job_by_chainage_alone_has_no_geography(small_map, drawn):
    geography = "north|Key plan|Plan 1:"
    straight = replace(small_map, alignment=replace(small_map.alignment, origin=Origin.chainage))
    assert re.search(geography, " ".join(drawn(small_map)))
    pages = drawn(straight)
    assert "Straight line" in pages[-1] and not re.search(geography, " ".join(pages))


@pytest.mark.parametrize(("sheet_km", "scale", "first_join"), [(1.5, 5000, 1500), (4, 12_500, 4000), (1, 4000, 1000)])
def test_scales_are_round_and_sheets_hold_what_was_asked(sheet_km, scale, first_join):
    first = extents(straight(9000).routes[0], Settings(sheet_km=sheet_km), KM_PLUS_M)[0]
    assert (first.scale, first.end) == (scale, first_join)


def test_where_holes_crowd_the_one_that_governs_is_named(drawn):
    deep = pd.DataFrame({"hole": [f"BH{n}" for n in range(8)], "depth": 6.0, "cbr": 1.0, "chainage": 1000.0})
    shallow = pd.DataFrame({"hole": "TP1", "depth": [0.4, 0.9], "cbr": [3.0, 3.5], "chainage": 1001.0})
    samples = pd.concat([deep, shallow, pits([100, 400, 1600, 1900], depth=0.5, hole=list("ABCD"))], ignore_index=True)
    sheet = drawn(map_corridor(samples, local_lines(A=[(0, 0), (4000, 0)]), crs="local"))[-1]
    assert sheet.split().count("TP1") == 2  # on the plan, and over its log
    assert "No room for 7 logs" in sheet  # of the nine there, one stands on each side of the place


@given(st.lists(st.floats(0, 30), max_size=40))
def test_logs_never_overlap_and_stay_near_their_places(wanted):
    places = spread_logs(wanted, 1.5)
    assert (np.diff(np.sort(places[np.isfinite(places)])) >= 1.5 - 1e-9).all()
    assert not (np.abs(places - wanted) > 1.5 + 1e-9).any()
    assert places[:1].tolist() == wanted[:1]


@given(st.text("ab³ ", max_size=200), st.floats(3, 60))
def test_wrapping_keeps_every_letter_within_the_room(text, room):
    lines = lettering.wrapped(text, room, 7, most=1000)
    assert "".join(lines).replace(" ", "") == text.replace(" ", "")
    assert all(lettering.width(line, 7) <= room + 1e-9 for line in lines)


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
    assert len(drawn(with_settings(small_map, title=title, **dict.fromkeys(TITLE_BLOCK, title)))) >= 3


def test_users_text_is_printed_as_typed(small_map, tmp_path):
    title = "Дорога O'Neil (a) <b>1</b> \\ é"
    pdf.write(with_settings(small_map, title=title), tmp_path / "a.pdf")
    assert title in PdfReader(tmp_path / "a.pdf").pages[-1].extract_text()


def test_letters_that_no_font_has_are_boxes_with_a_warning(caplog, monkeypatch):
    monkeypatch.setattr(lettering, "_installed", dict)
    with caplog.at_level(logging.WARNING, "cbr_gis"):
        assert lettering.width("ᚠ𒀀", 10) == lettering.outline("ᚠ□", False)[0][:, 0].max() * 10 * lettering.POINT
    assert "CUNEIFORM" in caplog.text


def test_notes_run_on_and_none_is_lost(small_map, drawn):
    notes = tuple(f"Note-{number}." for number in range(150))
    text = " ".join(drawn(replace(small_map, design_basis=notes)))
    assert [note for note in notes if text.count(note) != 1] == []


def test_long_schedules_run_on_and_lose_no_row(small_map, drawn):
    tests = small_map.next_tests.iloc[[0] * 120].assign(rank=range(1, 121), reason=[f"why-{n}." for n in range(120)])
    text = " ".join(drawn(with_settings(replace(small_map, next_tests=tests), sheet_extras="next-tests")))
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
    assert drawn(with_settings(small_map, sheet_km=sheet_km))


def test_text_stands_clear_on_a_crowded_real_investigation(real_data, drawn):
    result = map_corridor(real_data / "uk" / "a1.ags", real_data / "uk" / "a1_centreline.geojson")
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
    assert "A, 0+00 to 250+00" in text
    assert "A, 250+00 to 500+00" in text and "1 in = 2,000 ft" in text


def test_own_rule_boundaries_and_formation_reach_the_sheets(drawn, tmp_path):
    (tmp_path / "rules.toml").write_text('[county]\nlayered = "cube-root"\ncapping = { thickness_mm = 1000, cbr = 17 }')
    (tmp_path / "cut.csv").write_text("chainage,cut\n0,0.5\n500,-4\n1000,-4\n")
    options = {"rules": tmp_path / "rules.toml", "formation": tmp_path / "cut.csv", "boundary": ["0+420"]}
    result = map_corridor(pits(np.arange(50, 1000, 100)), local_lines(A=[(0, 0), (1000, 0)]), crs="local", **options)
    _, schedules, sheet = drawn(result)
    assert result.design_sections["effective_cbr"].tolist() == [17, 17]  # the top metre is all capping
    assert "Effective CBR" in schedules
    assert "high fill" in schedules.lower()
    assert "Cut and fill" in sheet


@given(length=st.floats(1, 50_000), sheet_km=st.floats(0.1, 100), start=st.integers(0, 5000))
def test_sheets_cover_the_route_and_fit_the_paper(length, sheet_km, start):
    route = straight(length, start_chainage=str(start)).routes[0]
    sheets = extents(route, Settings(sheet_km=sheet_km), KM_PLUS_M)
    assert (sheets[0].start, sheets[-1].end) == (0, route.length)
    assert all(first.end == second.start for first, second in pairwise(sheets))
    assert all(sheet.start < sheet.end and sheet.right <= ROAD_RIGHT + 0.01 for sheet in sheets)


def test_the_plan_is_to_scale_and_not_mirrored():
    road = np.array([[0.0, 0], [0, 1000]])  # running north, so east is on its right, which is down the page
    view = View.fitting(road, Box(0, 0, 320, 60), METRIC, along=road[1], scale=12_500)
    assert view(np.array([[0, 0], [0, 1000], [125, 500]])).round(6).tolist() == [[120, 30], [200, 30], [160, 40]]


def test_an_absurd_number_of_sheets_is_refused_but_not_ten_thousand_kilometres():
    alignment = straight(10_000_000)
    pdf.check(alignment, Settings())
    with pytest.raises(InputError, match=r"100,000 sheets.*5,000.*--sheet-km"):
        pdf.check(alignment, Settings(sheet_km=0.1))
