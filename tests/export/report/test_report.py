"""subgrade_report.docx as a document: its structure, its text, and the jobs that it must cope with."""

import re
import zipfile
from dataclasses import replace
from pathlib import Path

import docx
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cbr_gis
from cbr_gis.errors import InputError, OutputError
from cbr_gis.export import docx as report
from cbr_gis.export.docx import sentences
from cbr_gis.export.docx.document import Document
from cbr_gis.export.docx.template import open_template
from cbr_gis.export.docx.writer import Writer
from tests.export.awkward_job import NAMES, SPUR
from tests.export.report.reading import printed_pages, read_report
from tests.jobs import small_job


def written(result, folder):
    report.write(result, folder / "report.docx")
    return read_report(folder / "report.docx")


@pytest.fixture(scope="module")
def demo(demo_map, tmp_path_factory):
    return demo_map.write(tmp_path_factory.mktemp("report"), "docx")["docx"]


def test_the_chapters_and_the_places_for_the_engineer(demo):
    read = read_report(demo)
    assert read.styled("Heading 1") == [
        *("Summary", "The site", "The investigation", "Ground units", "Soft ground and other hazards", "Design"),
        *("Bill of quantities", "The engineer's decisions", "Further tests", "What must be checked on site"),
        *("Test results", "Calculation record"),
    ]
    assert {"Sources and their standing", "Held-out check", "The pavement's working"} <= set(read.styled("Heading 2"))
    sign, site, geology = read.styled("Engineer To Write")
    assert ("sign" in sign, "site" in site, "geology" in geology) == (True, True, True)
    assert read.styled("Report Warning")[0].startswith("Simulated data")


def test_each_table_and_figure_is_numbered_and_introduced(demo):
    read = read_report(demo)
    texts = [text for _, text in read.paragraphs]
    for kind, least in {"Table": 20, "Figure": 5}.items():
        labels = [text.partition(".")[0] for text in read.styled("Caption") if text.startswith(kind)]
        assert labels == [f"{kind} {number + 1}" for number in range(len(labels))]
        assert len(labels) >= least
    for at, (style, text) in enumerate(read.paragraphs):
        if style == "Caption":
            assert re.search(rf"{text.partition('.')[0]}\b", texts[at - 1] or texts[at - 2]), text
    body = docx.Document(demo).element.body
    codes = [code.split() for code in body.xpath(".//w:instrText/text()")]
    assert {code[1] for code in codes if code[0].endswith("REF")} <= set(body.xpath(".//w:bookmarkStart/@w:name"))
    assert [code[0] for code in codes].count("TOC") == 1


def test_in_libreoffice_the_contents_are_right_and_the_summary_is_one_page(demo):
    pages = printed_pages(demo)
    entries = re.findall(r"^(\d[\d.]*|Appendix \w|\w\.\d+) *(.+?)\.{3,} *(\d+)$", pages[1], re.MULTILINE)
    read = read_report(demo)
    assert [title for _, title, _ in entries] == [text for style, text in read.paragraphs if style[:7] == "Heading"]
    for number, title, page in entries:
        assert f"{number}{title}".replace(" ", "") in pages[int(page) - 1].replace(" ", "")
    assert [page for *_, page in entries[:2]] == ["3", "4"]


def test_word_is_given_every_heading_and_no_page_number_that_could_be_wrong(demo):
    document = docx.Document(demo)
    for unseen in document.element.xpath("//*[local-name() = 'Fallback']"):
        unseen.getparent().remove(unseen)
    entries = [each.text.split("\t")[1:] for each in document.paragraphs if each.style.name.startswith("toc")]
    assert entries == [[each.text] for each in document.paragraphs if each.style.name.startswith("Heading")]
    assert not document.element.xpath("//w:instrText[contains(., 'PAGEREF')]")
    assert document.settings.element.xpath("w:updateFields/@w:val") == ["true"]


def test_the_same_result_gives_the_same_bytes(demo, demo_map, tmp_path):
    import matplotlib

    with matplotlib.rc_context({"font.size": 20, "axes.facecolor": "red"}):
        assert demo_map.write(tmp_path, "docx")["docx"].read_bytes() == demo.read_bytes()
    with zipfile.ZipFile(demo) as archive:
        assert {member.date_time[0] for member in archive.infolist()} == {2000}


def test_users_text_stays_text(awkward_map, tmp_path):
    title = "{0} {table} {{ 7 * 7 }} $x^ </w:t><w:br/> &amp;"
    settings = awkward_map.settings.updated(title=title, firm="A\x00B\x1b\u202eC\ud800" + "x" * 300, client="{n:>99}")
    read = written(replace(awkward_map, settings=settings), tmp_path)
    assert read.styled("Title") == [title]
    assert set(NAMES) <= {row["Sample"] for row in read.tables["CBR results"]}
    assert f"CBR along the road ({SPUR})" in read.text
    cover = [cell.text for cell in docx.Document(tmp_path / "report.docx").tables[0].column_cells(1)]
    assert cover == ["A B C " + "x" * 300, "{n:>99}"]


@given(st.text(st.characters(exclude_categories=())))
def test_any_text_can_be_written(text):
    document = Document(open_template(None))
    document.paragraph(sentences.say("label.remark", heading="{text}", text=text))
    [paragraph] = document.template.document.paragraphs
    printable = [letter for letter in f"{{text}}:{text}" if letter.isprintable() and letter != " "]
    assert [letter for letter in paragraph.text if letter.isprintable() and letter != " "] == printable


def test_a_job_in_feet_has_no_metres_in_its_tables(map_in_feet, tmp_path):
    read = written(map_in_feet, tmp_path)
    headings = {heading for rows in read.tables.values() for heading in rows[0]}
    assert not [heading for heading in headings if re.search(r"\((m|mm|km|m³|MPa)\)", heading)]
    # 100 m × 5 m × 1.5 m is 750 m³.
    assert [(row["Length (ft)"], row["Volume (yd³)"]) for row in read.tables["Soft spots"]] == [("328", "981")]
    assert docx.Document(tmp_path / "report.docx").sections[0].page_width.inches == pytest.approx(8.5, abs=0.01)


def test_cbr_tests_alone_by_chainage_alone(tmp_path):
    """Nothing is said of what was not given, but that it was not."""
    samples = small_job()[0][["chainage", "cbr"]].dropna()
    result = cbr_gis.map_corridor(samples, None, tmp_path, only="docx", next_tests=0)
    read = read_report(result.outputs["docx"])
    for absent in ("by chainage alone", "No logs", "no depth to water", "no treatment is", "no pavement is"):
        assert absent in read.text
    assert not {"Bill of quantities", "Further tests"} & set(read.styled("Heading 1"))
    assert not re.search(r"\bnan\b|Plasticity", read.text)
    with pytest.raises(InputError, match=r"no cbr\.tif"):
        result.write(tmp_path, "tif")


def test_the_typical_section_rests_on_weaker_backfill_when_the_strong_runs_out(tmp_path):
    spot = 'format_version = 1\nsoft_spot = [{ from = "0+200", to = "0+400", depth = 2.5, reason = "Pond" }]'
    (tmp_path / "decisions.toml").write_text(spot)
    areas = "Borrow area,Chainage,Lead (km),Quantity (m3),Soaked CBR\nStrong,0+300,1,100,30\nWeak,0+300,1,90000,6\n"
    (tmp_path / "borrow.csv").write_text(areas)
    samples = pd.DataFrame({"chainage": range(0, 1001, 100), "soaked cbr": [19, 20] * 5 + [19]})
    options = {"traffic": "3msa", "pavement": "austroads", "decisions": tmp_path / "decisions.toml", "next_tests": 0}
    result = cbr_gis.map_corridor([samples, tmp_path / "borrow.csv"], None, tmp_path, only="docx", **options)
    assert result.design_sections["design_cbr"].min() > 6
    words = docx.Document(result.outputs["docx"]).element.xpath("//wp:docPr/@descr")
    assert words[-1].endswith("Backfill of a soft spot, CBR 6%")


def test_long_tables_are_left_to_the_workbook(demo_map, tmp_path, monkeypatch):
    monkeypatch.setattr(Writer, "most_rows", 3)
    monkeypatch.setattr("cbr_gis.export.docx._MOST_SAMPLES", 3)
    outputs = demo_map.write(tmp_path, "docx,xlsx")
    read = read_report(outputs["docx"])
    named = set(re.findall(r"the sheet “(.+?)” of schedules\.xlsx", read.text))
    assert {"Sections", "Pavement", "Samples"} <= named <= set(pd.ExcelFile(outputs["xlsx"], "calamine").sheet_names)
    assert "Design sections" not in read.tables
    assert "The design in brief" in read.tables
    assert [row["No."] for row in read.tables["Hazards and cautions"]] == ["C1", "C2", "C3"]
    assert f"the first 3 of {len(demo_map.cautions)} rows" in read.text


def test_an_edited_report_is_kept(demo_map, demo, tmp_path):
    for file in demo.parent.glob("*.*"):
        if file.is_file():
            (tmp_path / file.name).write_bytes(file.read_bytes())
    document = docx.Document(path := tmp_path / demo.name)
    document.add_paragraph("The site is a flood plain.")
    document.save(path)
    edited = path.read_bytes()
    with pytest.raises(OutputError, match="edited"):
        demo_map.write(tmp_path, "docx")
    assert path.read_bytes() == edited


def test_every_sentence_is_whole():
    """A translator can work on none that is a piece of another."""
    labels = ("heading", "cover", "engineer", "caption", "column", "test", "short", "chart", "label")
    for group, entries in sentences.SENTENCES.items():
        for entry in entries.values() if group not in labels else ():
            for sentence in [entry] if isinstance(entry, str) else entry:
                assert re.fullmatch(r"([A-Z]|\{(table|figure)\}).*\.", sentence), sentence
    code = "".join(path.read_text("utf-8") for path in Path(sentences.__file__).parent.glob("*.py"))
    for group, name in re.findall(r'(?:say|cite|tell)\(\s*"(\w+)\.(\w+)"', code):
        assert name in sentences.SENTENCES[group]
