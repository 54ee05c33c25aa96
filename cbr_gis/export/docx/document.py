"""Headings, paragraphs, tables, figures and contents in a Word document. Nothing here knows about roads.

Paragraphs and tables are made as XML, since python-docx takes about a millisecond for each cell.
"""

import heapq
import math
import re
import zipfile
from collections.abc import Iterable, Sequence
from datetime import datetime
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple
from xml.sax.saxutils import escape

import numpy as np
from docx.oxml import parse_xml
from docx.shared import Twips
from reportlab.pdfbase.pdfmetrics import stringWidth

from cbr_gis import __version__
from cbr_gis.export.columns import NO_NUMBER, Column
from cbr_gis.export.docx.sentences import Next, Text, say
from cbr_gis.export.docx.template import Template, W

_DATE = datetime(2000, 1, 1)  # in place of the time of writing
# XML cannot hold most of these, and the rest would turn a line round.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]+")
# In twentieths of a point. The gutter parts words from a figure on their left.
_CELL_SIZE, _PADDING, _GUTTER, _LONGEST_WORD, _LONGEST_LINE = 160, 150, 100, 1600, 6000
_ROW, _SPACE, _HEADS = 260, 200, 2200  # a row; between paragraphs; a heading, and all that stands above a first row
_MOST_STRETCH = 2  # any wider, and the eye loses its row between the columns
_KEPT_WHOLE = 12  # rows: a table as short as this, with no remarks, is not split between pages
_END = '<w:fldChar w:fldCharType="end"/>'
_SETTINGS_AFTER_UPDATE = (
    *("w:hdrShapeDefaults", "w:footnotePr", "w:endnotePr", "w:compat", "w:docVars", "w:rsids", "m:mathPr"),
    *("w:themeFontLang", "w:clrSchemeMapping", "w:shapeDefaults", "w:decimalSymbol", "w:listSeparator"),
)


class _Heading(NamedTuple):
    level: int
    number: str
    text: str


class Document:
    """A report that is written from front to back."""

    def __init__(self, template: Template) -> None:
        self.template, self._word = template, template.document
        self._headings: list[_Heading] = []
        self._captions = dict.fromkeys(Next, 0)
        self._chapter, self._section, self._list, self._bookmarks = 0, 0, "chapters", 1_000_000
        self._contents: Any = None

    def describe(self, title: str, author: str, header: str) -> None:
        """Set the file's properties, and give the pages a header and a number unless the template does."""
        properties = self._word.core_properties
        properties.title, properties.author = (printable(each)[:255] for each in (title, author))
        properties.comments = properties.last_modified_by = f"cbr-gis {__version__}"
        properties.created = properties.modified = _DATE
        page = self._word.sections[0]
        own = {"Header": (page.header, _run(header)), "Footer": (page.footer, _field("PAGE", "1"))}
        for style, (part, content) in own.items():
            if part.is_linked_to_previous:
                part._element[:] = [_element(self._paragraph(style, content))]

    def heading(self, text: str, level: int = 1, new_page: bool = False) -> None:
        """A numbered heading, which the contents list."""
        self._chapter, self._section = (self._chapter + 1, 0) if level == 1 else (self._chapter, self._section + 1)
        number = chapter = str(self._chapter) if self._list == "chapters" else chr(ord("A") + self._chapter - 1)
        if level > 1:
            number = f"{chapter}.{self._section}"
        elif self._list == "appendices":
            number = say("label.appendix", letter=chapter)
        self._headings.append(_Heading(level, number, text))
        numbering = f'<w:ilvl w:val="{level - 1}"/><w:numId w:val="{self.template.lists[self._list]}"/>'
        layout = "<w:pageBreakBefore/>" * new_page + f"<w:numPr>{numbering}</w:numPr>"
        self._add(self._paragraph(f"Heading{level}", self._marked(f"_Toc{len(self._headings):09}", _run(text)), layout))

    def begin_appendices(self) -> None:
        """Headings from here on have letters."""
        self._list, self._chapter = "appendices", 0

    def paragraph(self, *sentences: Text, style: str = "BodyText", leads: bool = False) -> None:
        """Sentences, of which empty ones are left out. One that `leads` stays on the page of what follows."""
        if written := [self._sentence(each) for each in sentences if each]:
            after_table = self._word.element.xpath("boolean(w:body/*[last() - 1][self::w:tbl])")
            layout = "<w:keepNext/>" * leads + '<w:spacing w:before="200"/>' * after_table
            self._add(self._paragraph(style, _run(" ").join(written), layout))

    def bullets(self, items: Iterable[Text]) -> None:
        """A list."""
        for item in items:
            self.paragraph(item, style="ListBullet")

    def rows_beside(self, paragraphs: Iterable[str]) -> int:
        """About how many rows of a table fit on one page with a heading and these paragraphs."""
        size, width = self.template.text_size, self.template.text_width
        lines = [math.ceil(1.05 * stringWidth(printable(text), "Helvetica", size) / width) for text in paragraphs]
        return int((self.template.text_height - _HEADS - 1.3 * size * sum(lines) - _SPACE * len(lines)) / _ROW)

    def contents(self) -> None:
        """The place for the table of contents, on a new page."""
        # A template's style for this heading is often based on that of the chapters, and would take their first number.
        layout = '<w:pageBreakBefore/><w:numPr><w:ilvl w:val="0"/><w:numId w:val="0"/></w:numPr>'
        self._contents = self._add(self._paragraph("TOCHeading", _run(say("heading.contents")), layout))

    def table(
        self,
        caption: str,
        columns: Sequence[Column],
        groups: Sequence[str] = (),
        totals: Sequence[tuple[str, str]] = (),
    ) -> None:
        """A table whose headings repeat on each page.

        `groups` names the group of each row, and `totals` are labels with figures for the last column.
        """
        beside, beneath = _arranged(columns, self.template.text_width)
        length, across = len(beside[0].cells), f'<w:gridSpan w:val="{len(beside)}"/>'
        whole = length <= _KEPT_WHOLE and not beneath and not any(column.remark for column in beside)
        foot = '<w:vAlign w:val="bottom"/>'
        rows = [_row(self._cells([each.heading for each in beside], beside, "ReportCellHeading", foot), repeats=True)]
        for at, texts in enumerate(zip(*(column.cells for column in beside), strict=True)):
            if groups and (not at or groups[at] != groups[at - 1]):
                rows.append(_row(_cell(self._paragraph("ReportCellGroup", _run(groups[at])), across)))
            notes = [
                self._paragraph(
                    "ReportCellRemark", _run(say("label.remark", heading=each.heading, text=each.cells[at]))
                )
                for each in beneath
                if each.cells[at] not in ("", NO_NUMBER)
            ]
            with_next = bool(totals) if at == length - 1 else whole or at == length - 2  # no last row stands alone
            keep = bool(notes) or with_next
            rows.append(_row(self._cells(texts, beside, "ReportCell", _open("bottom") * bool(notes), keep)))
            if notes:
                rows.append(_row(_cell("".join(notes), across + _open("top"))))
        for at, total in enumerate(totals, 1):
            layout = "<w:keepNext/>" * (at < len(totals)) + '<w:jc w:val="right"/>'
            label, figure = (self._paragraph("ReportCell", _run(text, bold=True), layout) for text in total)
            spans = (f'<w:gridSpan w:val="{each}"/>' for each in (len(beside) - 2, 2))
            rows.append(_row("".join(map(_cell, (label, figure), spans))))
        self._caption(Next.TABLE, caption)
        self._add_table(_widths(beside, self.template.text_width), rows)

    def form(self, rows: Sequence[Sequence[str]], shares: Sequence[float]) -> None:
        """A table with no caption, whose first column names its rows."""
        cells = [[self._paragraph("BodyText", _run(text, not at)) for at, text in enumerate(row)] for row in rows]
        widths = [round(share * self.template.text_width) for share in shares]
        self._add_table(widths, [_row("".join(map(_cell, each))) for each in cells], headed=False)

    def figure(self, caption: str, picture: BytesIO, width: float = 1, words: str = "") -> None:
        """A picture as wide as this share of the text, and its caption, if any. `words` are for a screen reader."""
        paragraph = self._word.add_paragraph()
        paragraph._p.style = self.template.styles["ReportFigure"]
        widest = min(self.template.text_width, 10_000)  # on a wide page, a chart would otherwise be too tall for it
        shape = paragraph.add_run().add_picture(picture, width=Twips(round(widest * width)))
        shape._inline.docPr.set("descr", printable(words or caption))
        if caption:
            self._caption(Next.FIGURE, caption)

    def save(self, path: Path) -> None:
        """Fill the contents and write the file, with no trace of when."""
        for entry in reversed(self._entries()):
            self._contents.addnext(_element(entry))
        settings = self._word.settings.element
        if not settings.xpath("w:updateFields"):  # Word then works out the page numbers on opening
            settings.insert_element_before(parse_xml(f'<w:updateFields {W} w:val="true"/>'), *_SETTINGS_AFTER_UPDATE)
        self._word.save(stamped := BytesIO())
        with zipfile.ZipFile(stamped) as source, zipfile.ZipFile(path, "w") as target:
            for name in source.namelist():
                packing = zipfile.ZIP_STORED if name.endswith(".png") else zipfile.ZIP_DEFLATED
                target.writestr(zipfile.ZipInfo(name, _DATE.timetuple()[:6]), source.read(name), packing)

    def _entries(self) -> list[str]:
        """Only a program that lays out the pages can number the contents, and a guess could be wrong.

        Word is given a TOC field that holds the headings alone, and numbers it on opening. LibreOffice never updates
        such a field unasked, so it is given a page reference on each line instead.
        """
        entries, tab = [], "<w:tab/>"
        for at, (level, number, text) in enumerate(self._headings, 1):
            mark = f"_Toc{at:09}"
            page = "".join(_either(others=each) for each in (tab, *_opening(rf"PAGEREF {mark} \h"), _END))
            content = f'<w:hyperlink w:anchor="{mark}">{_run(number)}<w:r>{tab}</w:r>{_run(text)}{page}</w:hyperlink>'
            if at == 1:
                content = "".join(_either(word=each) for each in _opening(r'TOC \o "1-2" \h \z')) + content
            if at == len(self._headings):
                content += _either(word=_END)
            indent = 1200 if level > 1 else 500 if number.isdigit() else 1700
            tabs = (
                f'<w:tabs><w:tab w:val="left" w:pos="{indent}"/>'
                f'<w:tab w:val="right" w:leader="dot" w:pos="{self.template.text_width}"/></w:tabs>'
            )
            entries.append(self._paragraph(f"TOC{level}", content, tabs))
        return entries

    def _add(self, xml: str) -> Any:
        element = _element(xml)
        self._word.element.body[-1].addprevious(element)
        return element

    def _paragraph(self, style: str, content: str, layout: str = "") -> str:
        name = escape(self.template.styles[style], {'"': "&quot;"})
        return f'<w:p><w:pPr><w:pStyle w:val="{name}"/>{layout}</w:pPr>{content}</w:p>'

    def _sentence(self, sentence: Text) -> str:
        return "".join(
            self._reference(part) if isinstance(part, Next) else _run(part)
            for part in ([sentence] if isinstance(sentence, str) else sentence)
        )

    def _reference(self, kind: Next) -> str:
        number = self._captions[kind] + 1
        return _field(rf"REF _Ref{kind.value}{number} \h", f"{say(f'label.{kind.value}')} {number}")

    def _caption(self, kind: Next, text: str) -> None:
        self._captions[kind] += 1
        number, name = self._captions[kind], kind.value
        label = _run(say(f"label.{name}") + " ") + _field(rf"SEQ {name.capitalize()} \* ARABIC", str(number))
        content = self._marked(f"_Ref{name}{number}", label) + _run(f". {text}")
        self._add(self._paragraph("Caption", content, "<w:keepNext/>" * (kind is Next.TABLE)))

    def _marked(self, name: str, content: str) -> str:
        self._bookmarks += 1
        key = f'w:id="{self._bookmarks}"'
        return f'<w:bookmarkStart {key} w:name="{name}"/>{content}<w:bookmarkEnd {key}/>'

    def _cells(self, texts: Sequence[str], columns: list[Column], style: str, look: str, keep: bool = False) -> str:
        cells = []
        for at, (text, column) in enumerate(zip(texts, columns, strict=True)):
            layout = '<w:jc w:val="right"/>' if column.numeric else f'<w:ind w:left="{_GUTTER}"/>' * bool(at)
            content = _run(text, column.issued)
            cells.append(_cell(self._paragraph(style, content, "<w:keepNext/>" * keep + layout), look))
        return "".join(cells)

    def _add_table(self, widths: list[int], rows: list[str], headed: bool = True) -> None:
        grid = "".join(f'<w:gridCol w:w="{width}"/>' for width in widths)
        look = (
            f'<w:tblStyle w:val="{self.template.styles["ReportTable"]}"/><w:tblW w:w="{sum(widths)}" w:type="dxa"/>'
            f'<w:tblLayout w:type="fixed"/><w:tblLook w:val="{"0620" if headed else "0600"}" w:firstRow="{headed:d}"/>'
        )
        self._add(f"<w:tbl><w:tblPr>{look}</w:tblPr><w:tblGrid>{grid}</w:tblGrid>{''.join(rows)}</w:tbl>")


def printable(text: str) -> str:
    """Text with a space for each run of control characters.

    >>> printable("TP\\x001\\r\\n{0}")
    'TP 1 {0}'
    """
    return _UNPRINTABLE.sub(" ", text)


def _element(xml: str) -> Any:
    return parse_xml(xml.replace(">", f" {W}>", 1))


def _run(text: str, bold: bool = False) -> str:
    return f'<w:r>{"<w:rPr><w:b/></w:rPr>" * bold}<w:t xml:space="preserve">{escape(printable(text))}</w:t></w:r>'


def _cell(paragraphs: str, look: str = "") -> str:
    return f"<w:tc><w:tcPr>{look}</w:tcPr>{paragraphs}</w:tc>"


def _open(edge: str) -> str:
    return f'<w:tcBorders><w:{edge} w:val="nil"/></w:tcBorders>'


def _row(cells: str, repeats: bool = False) -> str:
    return f"<w:tr><w:trPr><w:cantSplit/>{'<w:tblHeader/>' * repeats}</w:trPr>{cells}</w:tr>"


def _opening(code: str) -> tuple[str, str, str]:
    """The three runs that stand before what a field shows."""
    begin, separate = (f'<w:fldChar w:fldCharType="{kind}"/>' for kind in ("begin", "separate"))
    return begin, f'<w:instrText xml:space="preserve"> {code} </w:instrText>', separate


def _field(code: str, shown: str) -> str:
    return "".join(f"<w:r>{each}</w:r>" for each in _opening(code)) + _run(shown) + f"<w:r>{_END}</w:r>"


def _either(word: str = "", others: str = "") -> str:
    """A run with one content for Word, and another for other programs."""
    return (
        '<w:r><mc:AlternateContent xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006" '
        'xmlns:w15="http://schemas.microsoft.com/office/word/2012/wordml">'
        f'<mc:Choice Requires="w15">{word}</mc:Choice><mc:Fallback>{others}</mc:Fallback></mc:AlternateContent></w:r>'
    )


def _needs(column: Column) -> tuple[float, float]:
    """The width in which no word of a column breaks, and that in which no cell wraps."""

    def widest(texts: Iterable[str], bold: bool) -> float:
        longest = heapq.nlargest(20, dict.fromkeys(texts), key=len)
        font = "Helvetica-Bold" if bold else "Helvetica"  # which has Arial's widths
        return max((stringWidth(printable(text[:200]), font, _CELL_SIZE) for text in longest), default=0)

    line, heading = widest(column.cells, column.issued), widest([column.heading], True)
    word = line if column.numeric else widest(" ".join(column.cells).split(), column.issued)
    least = max(min(word, _LONGEST_WORD), widest(column.heading.split(), True))
    padding = _PADDING + _GUTTER * (not column.numeric)
    return least + padding, max(least, min(line, _LONGEST_LINE), 0.6 * heading) + padding


def _arranged(columns: Sequence[Column], total: int) -> tuple[list[Column], list[Column]]:
    """The columns that stand side by side, and those that go beneath their row: long remarks, and what has no room."""
    remarks, beside = ([each for each in columns if each.remark == remark] for remark in (True, False))
    least, most = np.cumsum([_needs(each) for each in beside], axis=0).T
    if len(remarks) == 1 and total - most[-1] >= min(_needs(remarks[0])[1], 0.45 * total):
        return [*beside, *remarks], []
    room = max(int((least <= total).sum()), 3)
    return beside[:room], [*beside[room:], *remarks]


def _widths(columns: list[Column], total: int) -> list[int]:
    """Each column gets what keeps its words whole, or its cells if they are short. The rest is shared by need."""
    needs = np.array([_needs(column) for column in columns], float)
    least, most = needs[:, 0], needs[:, 1]
    unwrapped = np.where(most <= _LONGEST_WORD, most, least)
    least = unwrapped if unwrapped.sum() < total else least
    if least.sum() < total < most.sum():
        most = least + (most - least) * (total - least.sum()) / (most - least).sum()
    widths = least if least.sum() >= total else most
    return (widths * min(total / widths.sum(), _MOST_STRETCH)).astype(int).tolist()
