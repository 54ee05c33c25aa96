"""The office's template: what the report takes from it, and what is refused."""

import re
import zipfile
from dataclasses import replace
from io import BytesIO

import docx
import pytest
from docx.shared import Mm, Pt
from PIL import Image

import cbr_gis
from cbr_gis.errors import InputError
from cbr_gis.export import docx as report
from cbr_gis.export.docx.document import Document
from cbr_gis.export.docx.template import MOST_BYTES, open_template
from tests.export.report.reading import read_report
from tests.jobs import small_job


def picture(colour):
    Image.new("RGB", (40, 20), colour).save(stream := BytesIO(), "PNG")
    return stream


@pytest.fixture(scope="module")
def office(tmp_path_factory):
    """An old report in the office's style, whose second section shows the header of its first."""
    document = docx.Document()
    document.styles["Heading 1"].font.size = Pt(23)
    header = document.sections[0].header.paragraphs[0]
    header.add_run("Smith & {{ partners }} {0}").add_picture(picture("red"))
    document.add_paragraph("Another client's secret")
    document.core_properties.subject = "Another client's road"
    document.add_picture(picture("blue"))
    document.add_comment(document.paragraphs[0].runs, "Another client's remark")
    document.add_section().left_margin = Mm(35)
    document.save(path := tmp_path_factory.mktemp("office") / "office.docx")
    return path


def changed(source, target, change):
    """A copy of a document in which `change` has rewritten each part, or dropped it by returning None."""
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            if (content := change(name, old.read(name))) is not None:
                new.writestr(name, content)
    return target


def test_the_report_takes_the_styles_page_header_and_logo_but_not_the_text(designed_map, office, tmp_path):
    result = replace(designed_map, settings=designed_map.settings.updated(template=office))
    report.write(result, path := tmp_path / "report.docx")
    document = docx.Document(path)
    [page] = document.sections
    assert document.styles["Heading 1"].font.size == Pt(23)
    assert page.left_margin.mm == pytest.approx(35, abs=0.1)
    assert page.header.paragraphs[0].text == "Smith & {{ partners }} {0}"
    assert "Summary" in read_report(path).styled("Heading 1")
    assert document.element.xpath("//w:pStyle[@w:val='TOCHeading']/../w:numPr/w:numId/@w:val") == ["0"]
    room = page.page_width - page.left_margin - page.right_margin
    assert all(sum(column.width for column in table.columns) <= room + Pt(1) for table in document.tables)
    with zipfile.ZipFile(path) as archive:
        parts = [archive.read(name) for name in archive.namelist()]
    assert picture("red").getvalue() in parts
    assert picture("blue").getvalue() not in parts
    assert not any(b"Another client" in part for part in parts)


def test_the_tables_keep_the_font_that_they_are_measured_in_and_larger_text_leaves_the_summary_fewer_rows(tmp_path):
    office = docx.Document()
    office.styles["Normal"].font.name, office.styles["Normal"].font.size = "Verdana", Pt(12)
    office.save(tmp_path / "office.docx")
    theirs, own = (Document(open_template(path)) for path in (str(tmp_path / "office.docx"), None))
    assert theirs.template.document.styles["Report Cell"].font.name == "Arial"
    assert (theirs.template.text_size, own.template.text_size) == (240, 200)
    prose = ["The road has eight design sections. " * 10] * 3
    assert 0 < theirs.rows_beside(prose) < own.rows_beside(prose)


def short_report(template, path):
    document = Document(open_template(str(template)))
    document.contents()
    document.heading("Summary")
    document.bullets(["One"])
    document.save(path)
    return read_report(path)


@pytest.mark.parametrize(
    "change",
    [
        lambda _, part: part.replace(b'"Heading1"', b'"berschrift1"').replace(b'"Normal"', b'"Standard"'),
        lambda _, part: part.replace(b"document.main+xml", b"template.main+xml"),
        lambda _, part: part.replace(b'"heading 1"', b'"Something else"'),
        lambda _, part: re.sub(rb'<Relationship [^>]*numbering.xml"/>', b"", part),
    ],
    ids=["German Word", "dotx", "no heading style", "no lists"],
)
def test_templates_as_offices_have_them(office, tmp_path, change):
    read = short_report(changed(office, tmp_path / "template.docx", change), tmp_path / "report.docx")
    assert (read.styled("Heading 1"), read.styled("List Bullet")) == (["Summary"], ["One"])
    with zipfile.ZipFile(tmp_path / "report.docx") as archive:
        assert len(set(archive.namelist())) == len(archive.namelist())


def in_part(wanted, change):
    return lambda name, part: change(part) if name.endswith(wanted) else part


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (in_part("document.xml", lambda part: part[:500]), "damaged"),
        (in_part("styles.xml", lambda _: b"<a/>"), "damaged"),
        (in_part("settings.xml", lambda _: b"<a/>"), "damaged"),
        (in_part("document.xml", lambda _: None), "damaged"),
        (in_part("document.xml", lambda _: b"<a>" * 5000 + b"</a>" * 5000), "damaged"),
        (in_part(".xml.rels", lambda part: part.replace(b'relationships/styles"', b'other"')), "no styles"),
        (in_part("Types].xml", lambda part: part.replace(b"document.main", b"macroEnabled.main")), "macros"),
        (in_part("thumbnail.jpeg", lambda _: bytes(MOST_BYTES)), "over 50 MB"),
        (in_part("document.xml", lambda part: part.replace(b'w:w="12240"', b'w:w="6000"')), "too narrow"),
    ],
)
def test_a_template_that_cannot_be_used_is_named(office, tmp_path, change, cause):
    with pytest.raises(InputError, match=rf"bad\.docx .*{cause}"):
        open_template(str(changed(office, tmp_path / "bad.docx", change)))


@pytest.mark.parametrize("content", [None, b"", b"%PDF-1.7", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600)])
def test_a_bad_template_stops_the_job_before_the_fit(tmp_path, monkeypatch, content):
    if content is not None:
        (tmp_path / "bad.docx").write_bytes(content)
    monkeypatch.delattr("cbr_gis.pipeline.map_job")
    with pytest.raises(InputError, match=r"bad\.docx"):
        cbr_gis.map_corridor(*small_job(), tmp_path / "out", template=tmp_path / "bad.docx")
    assert not (tmp_path / "out").exists()
