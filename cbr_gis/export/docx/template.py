"""The empty document that the report is written into: the office's template, or the report's own styles."""

import zipfile
import zlib
from copy import deepcopy
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

from docx.document import Document
from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import PartFactory
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.package import Package
from docx.parts.document import DocumentPart
from docx.shared import Mm
from lxml.etree import LxmlError

from cbr_gis.errors import InputError
from cbr_gis.export.docx.sentences import say

MOST_BYTES, MOST_PARTS = 50_000_000, 2000
"""Of a template, unpacked."""
W = nsdecls("w")
_A4, _LETTER, _MARGIN, _NARROWEST_TEXT = (210, 297), (215.9, 279.4), 20, 120  # mm
_STYLES = files(__package__).joinpath("styles.xml").read_bytes()
_NO_LISTS = f"<w:numbering {W}/>"
_DAMAGE = (OSError, ValueError, LookupError, SyntaxError, RuntimeError, EOFError, AttributeError, TypeError, zlib.error)
_REMEDY = "Open it in Word or LibreOffice and save it as a Word document (.docx), with no password or macros."
# What the template's own text brought with it, by the last word of its relationship.
_OF_THE_TEXT = (
    *("image", "hyperlink", "chart", "diagram", "oleObject", "package", "header", "footer", "footnotes", "endnotes"),
    *("comments", "people", "thumbnail", "core-properties", "extended-properties"),
)

# A .dotx differs from a .docx only in its content type, and python-docx knows only the second.
PartFactory.part_type_for[CONTENT_TYPE.WML_DOCUMENT_MAIN.replace("document.main", "template.main")] = DocumentPart


@dataclass(frozen=True)
class Template:
    """A document with no text, and what its styles and lists are called."""

    document: Document
    styles: dict[str, str]
    """The document's id for each style of styles.xml. Word translates ids, but not names."""
    lists: dict[str, int]
    """The numbering of `bullets`, `chapters` and `appendices`."""

    @property
    def text_width(self) -> int:
        """Twentieths of a point between the margins."""
        page: Any = self.document.sections[0]
        return page.page_width.twips - page.left_margin.twips - page.right_margin.twips

    @property
    def text_height(self) -> int:
        """The same, from the top margin to the bottom one."""
        page: Any = self.document.sections[0]
        return page.page_height.twips - abs(page.top_margin.twips) - abs(page.bottom_margin.twips)

    @property
    def text_size(self) -> int:
        """That of the body text, in twentieths of a point."""
        styles = self.document.styles.element
        owners = (styles.get_by_id(self.styles[name]) for name in ("BodyText", "Normal"))
        sizes = [size for owner in owners for size in owner.xpath("w:rPr/w:sz/@w:val")]
        sizes += styles.xpath("w:docDefaults//w:sz/@w:val")
        return 10 * int(next(filter(str.isdigit, sizes), "20"))


def open_template(path: str | None, letter_paper: bool = False) -> Template:
    """The template at `path` without its text, or a blank document. Styles that it lacks are added."""
    if path is None:
        return _prepared(_blank(), letter_paper)
    file = Path(path).expanduser()
    if not file.is_file():
        raise InputError(f"The template {path} is not a file. Check the path.")
    try:
        with zipfile.ZipFile(file) as archive:
            members = archive.infolist()
        if len(members) > MOST_PARTS or sum(member.file_size for member in members) > MOST_BYTES:
            raise InputError(
                f"The template {path} unpacks to over {MOST_BYTES / 1e6:g} MB or {MOST_PARTS:,} parts. "
                "Delete its text and pictures, which the report does not use, and save it again."
            )
        part = Package.open(str(file)).main_document_part
        if not isinstance(part, DocumentPart):
            raise InputError(f"The template {path} is not a Word document, or it has macros. {_REMEDY}")
        if not _has(part, RELATIONSHIP_TYPE.STYLES) or not len(part.styles):
            raise InputError(f"The template {path} has no styles for the report to take. {_REMEDY}")
        part._content_type = CONTENT_TYPE.WML_DOCUMENT_MAIN
        template = _prepared(_emptied(part.document), letter_paper)
    except InputError:
        raise
    except (*_DAMAGE, zipfile.BadZipFile, LxmlError) as error:  # python-docx has no error of its own for a damaged part
        raise InputError(f"The template {path} is damaged, or is in another format. {_REMEDY}") from error
    if template.text_width < Mm(_NARROWEST_TEXT).twips:
        raise InputError(
            f"The template {path} leaves less than {_NARROWEST_TEXT} mm between its margins, which is too narrow for "
            "the report's tables. Give it a larger page or smaller margins."
        )
    return template


def _has(part: Any, relationship: str) -> bool:
    return any(each.reltype == relationship for each in part.rels.values())


def _add_part(owner: Any, name: str, content_type: str, relationship: str, xml: Any) -> Any:
    package = getattr(owner, "package", owner)
    part = PartFactory.part_type_for[content_type].load(PackURI(f"/word/{name}.xml"), content_type, xml, package)
    owner.relate_to(part, relationship)
    return part


def _blank() -> Document:
    """python-docx's own blank has 900 kB of styles, and opens in Word's compatibility mode."""
    body = f"<w:document {nsdecls('w', 'r')}><w:body><w:sectPr><w:titlePg/></w:sectPr></w:body></w:document>"
    part = _add_part(Package(), "document", CONTENT_TYPE.WML_DOCUMENT_MAIN, RELATIONSHIP_TYPE.OFFICE_DOCUMENT, body)
    _add_part(part, "styles", CONTENT_TYPE.WML_STYLES, RELATIONSHIP_TYPE.STYLES, _STYLES)
    mode = '<w:compatSetting w:name="compatibilityMode" w:uri="http://schemas.microsoft.com/office/word" w:val="15"/>'
    settings = f"<w:settings {W}><w:compat>{mode}</w:compat></w:settings>"
    _add_part(part, "settings", CONTENT_TYPE.WML_SETTINGS, RELATIONSHIP_TYPE.SETTINGS, settings)
    return part.document


def _emptied(document: Document) -> Document:
    """Only the last section's page stays, with the headers and footers that it shows."""
    body = document.element.body
    page = body.get_or_add_sectPr()
    shown = {
        (each.tag, each.get(qn("w:type"))): each
        for each in body.xpath(".//w:sectPr/w:headerReference | .//w:sectPr/w:footerReference")
    }
    for reference in shown.values():
        page.insert(0, reference)
    body.clear_content()
    kept = {reference.rId for reference in shown.values()}
    for owner in (document.part, document.part.package):
        for key, relationship in list(owner.rels.items()):
            stays = owner is document.part and key in kept
            if not stays and relationship.reltype.rpartition("/")[2].startswith(_OF_THE_TEXT):
                del owner.rels[key]
    for notes in document.settings.element.xpath("w:footnotePr | w:endnotePr"):
        notes.getparent().remove(notes)
    return document


def _prepared(document: Document, letter_paper: bool) -> Template:
    page = document.sections[0]
    if not (page.page_width and page.page_height):
        page.page_width, page.page_height = map(Mm, _LETTER if letter_paper else _A4)
    for name, size in {"top": 25, "bottom": 22, "left": _MARGIN, "right": _MARGIN}.items():
        if getattr(page, f"{name}_margin") is None:
            setattr(page, f"{name}_margin", Mm(size))
            page.header_distance, page.footer_distance, page.gutter = Mm(12), Mm(10), Mm(0)
    styles = _complete_styles(document.styles.element)
    return Template(document, styles, _add_lists(document, styles))


def _complete_styles(theirs: Any) -> dict[str, str]:
    """Word stores only the styles that a document has used, so nearly every template lacks some."""
    by_name = {(style.name_val or "").lower(): style.styleId for style in theirs.style_lst}
    taken, ids, added = set(by_name.values()), {}, []
    for style in parse_xml(_STYLES).style_lst:
        own = style.styleId
        ids[own] = by_name.get(style.name_val.lower()) or own + "Report" * (own in taken)
        if ids[own] not in taken:
            added.append(deepcopy(style))
    for style in added:
        style.styleId = ids[style.styleId]
        for link in style.xpath("w:basedOn | w:next"):
            link.set(qn("w:val"), ids[link.get(qn("w:val"))])
        theirs.append(style)
    return ids


def _add_lists(document: Document, styles: dict[str, str]) -> dict[str, int]:
    """Headings and bullets keep the template's numbering, if it gives them any."""
    if not _has(document.part, RELATIONSHIP_TYPE.NUMBERING):
        _add_part(document.part, "numbering", CONTENT_TYPE.WML_NUMBERING, RELATIONSHIP_TYPE.NUMBERING, _NO_LISTS)
    numbering, lists = document.part.numbering_part.element, {}
    hanging = '<w:lvlJc w:val="left"/><w:pPr><w:ind w:left="{0}" w:hanging="{0}"/></w:pPr>'.format
    definitions = {
        "bullets": (["ListBullet"], [("bullet", "•", 340)]),
        "chapters": (["Heading1", "Heading2"], [("decimal", "%1", 624), ("decimal", "%1.%2", 624)]),
        "appendices": ([], [("upperLetter", say("label.appendix", letter="%1"), 1900), ("decimal", "%1.%2", 624)]),
    }
    for name, (numbered, levels) in definitions.items():
        linked = [document.styles.element.get_by_id(styles[each]) for each in numbered]
        if linked and (own := linked[0].xpath("w:pPr/w:numPr/w:numId/@w:val[. != '0']")):
            lists[name] = int(own[0])
            continue
        abstract = 1 + max(map(int, numbering.xpath("w:abstractNum/@w:abstractNumId")), default=0)
        xml = "".join(
            f'<w:lvl w:ilvl="{level}"><w:start w:val="1"/><w:numFmt w:val="{kind}"/>'
            + "".join(f'<w:pStyle w:val="{style.styleId}"/>' for style in linked[level : level + 1])
            + f'<w:lvlText w:val="{text}"/>{hanging(indent)}</w:lvl>'
            for level, (kind, text, indent) in enumerate(levels)
        )
        definition = parse_xml(f'<w:abstractNum {W} w:abstractNumId="{abstract}">{xml}</w:abstractNum>')
        numbering.insert_element_before(definition, "w:num", "w:numIdMacAtCleanup")
        lists[name] = numbering.add_num(abstract).numId
        for level, style in enumerate(linked):
            number = style.get_or_add_pPr().get_or_add_numPr()
            number.get_or_add_ilvl().val, number.get_or_add_numId().val = level, lists[name]
    return lists
