"""A report read back with python-docx, as plain paragraphs and tables."""

import shutil
import subprocess
from typing import NamedTuple

import docx
import pytest
from docx.table import Table


class Report(NamedTuple):
    paragraphs: list[tuple[str, str]]
    """The style and text of each paragraph that is not in a table."""
    tables: dict[str, list[dict[str, str]]]
    """By caption, without its number: the rows, by heading. Remarks, `Place` and `Sum` are cells too."""

    @property
    def text(self):
        cells = [cell for rows in self.tables.values() for row in rows for cell in row.values()]
        return "\n".join([text for _, text in self.paragraphs] + cells)

    def styled(self, style):
        return [text for name, text in self.paragraphs if name == style]


def read_report(path):
    document = docx.Document(path)
    styles = {style.style_id: style.name for style in document.styles}
    paragraphs, tables = [], {}
    for block in document.iter_inner_content():
        if not isinstance(block, Table):
            paragraphs.append((styles[block._p.style], block.text))
        elif paragraphs[-1][0] == "Caption":
            tables[paragraphs[-1][1].partition(". ")[2]] = _rows(block._tbl)
    return Report(paragraphs, tables)


def _rows(table):
    headings, *body = ([[p.text for p in tc.p_lst] for tc in tr.tc_lst] for tr in table.tr_lst)
    rows, group = [], {}
    for row, cells in zip(table.tr_lst[1:], body, strict=True):
        if len(cells) == len(headings):
            rows.append(group | {heading: cell for [heading], [cell] in zip(headings, cells, strict=True)})
        elif len(cells) == 2:
            rows.append({"Sum": cells[0][0], headings[-1][0]: cells[1][0]})
        elif row.tc_lst[0].p_lst[0].style == "ReportCellGroup":
            group = {"Place": cells[0][0]}
        else:
            rows[-1].update(line.split(": ", 1) for line in cells[0])
    return rows


def printed_pages(path):
    """The text of each page, as LibreOffice lays it out."""
    if not shutil.which("soffice"):
        pytest.skip("LibreOffice is not installed")
    from pypdf import PdfReader

    profile = f"-env:UserInstallation={(path.parent / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "pdf", "--outdir", path.parent, path]
    subprocess.run(command, check=True, capture_output=True, timeout=300)
    return [page.extract_text() for page in PdfReader(path.with_suffix(".pdf")).pages]
