"""What a workbook's number formats say of its numbers: that 0.12 is 12%, or that 500 is station 5+00."""

import re
import zipfile
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple
from xml.etree import ElementTree

from cbr_gis.errors import InputError
from cbr_gis.io.text import Cell
from cbr_gis.io.xml_stream import without_definitions

_BUILT_IN = {"9": "0%", "10": "0.00%"}
_LITERAL = re.compile(r'"[^"]*"|\\.')
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"


class NumberFormat(NamedTuple):
    """The part of a format that bears on a number's meaning. `digits` follow the plus sign of a station."""

    percent: bool = False
    digits: int = 0
    bound: str = ""
    unit: str = ""

    def shown(self, cell: Cell) -> Cell:
        """A number as the text that it stands for, at full precision."""
        if isinstance(cell, str):
            return cell
        if self.digits:
            whole, rest = divmod(round(abs(cell), 6), 10**self.digits)
            rest_text = f"{rest:0{self.digits + 7}.6f}".rstrip("0").rstrip(".")
            return f"{'-' * (cell < 0)}{whole:.0f}+{rest_text}"
        number = f"{cell * (100 if self.percent else 1):.12g}"
        # A fourth decimal keeps 1.250 from being read as 1,250.
        return self.bound + number + "0" * bool(re.search(r"\.\d{3}$", number)) + ("%" if self.percent else self.unit)


Formats = dict[tuple[int, int], NumberFormat]


@lru_cache(maxsize=1000)
def number_format(code: str) -> NumberFormat | None:
    """What a format code states; None if it only rounds or decorates.

    >>> number_format("0.0%").shown(0.125), number_format('"Km "0"+"000').shown(12050.5), number_format("#,##0")
    ('12.5%', '12+050.5', None)
    """
    code = re.sub(r"\[[^]]*\]|[_*].", "", code[:255]).partition(";")[0]
    plain = re.sub(r'["\\]', "", code).strip().lower()
    station = re.search(r"[0#] ?\+ ?([0#]{2,3})(?![0#])", plain)
    unit = re.search(r"[0#l] ?(%|[cmk]m|ft|in)$", plain)
    stated = NumberFormat(
        percent="%" in _LITERAL.sub("", code),
        digits=len(station[1]) if station else 0,
        bound=plain[:1] if plain[:1] in "<>" else "",
        unit=unit[1] if unit else "",
    )
    return stated if any(stated) else None


def archive_formats(archive: zipfile.ZipFile) -> dict[str, Formats]:
    """For each sheet of an .xlsx or .ods file, the row and column of each cell whose format states something."""
    try:
        if "content.xml" in archive.namelist():
            return dict(_open_document_formats(archive))
        return dict(_excel_formats(archive)) if "xl/styles.xml" in archive.namelist() else {}
    except InputError as error:
        raise InputError(f"{archive.filename}: {error}") from error


def _root(archive: zipfile.ZipFile, name: str) -> ElementTree.Element:
    with archive.open(name) as file:
        return ElementTree.parse(without_definitions(file)).getroot()


def _excel_formats(archive: zipfile.ZipFile) -> Iterator[tuple[str, Formats]]:
    styles = _root(archive, "xl/styles.xml")
    codes = _BUILT_IN | {
        each.get("numFmtId", ""): each.get("formatCode", "") for each in styles.findall("{*}numFmts/*")
    }
    by_style = {
        str(at): stated
        for at, style in enumerate(styles.findall("{*}cellXfs/*"))
        if (stated := number_format(codes.get(style.get("numFmtId", ""), "")))
    }
    if not by_style:
        return
    links = _root(archive, "xl/_rels/workbook.xml.rels")
    paths = {link.get("Id"): "xl/" + link.get("Target", "").removeprefix("/").removeprefix("xl/") for link in links}
    for sheet in _root(archive, "xl/workbook.xml").findall("{*}sheets/*"):
        path = next((paths[value] for name, value in sheet.items() if name.endswith("}id")), "")
        if path in archive.namelist():
            yield sheet.get("name", ""), dict(_excel_cells(archive, path, by_style))


def _excel_cells(
    archive: zipfile.ZipFile, path: str, by_style: dict[str, NumberFormat]
) -> Iterator[tuple[tuple[int, int], NumberFormat]]:
    """A row or cell that gives no address follows the one before it."""
    row = -1
    with archive.open(path) as file:
        for _, element in ElementTree.iterparse(without_definitions(file)):
            if element.tag.endswith("}row"):
                row, column = int(element.get("r", row + 2)) - 1, -1
                for cell in element:
                    column = column_number(cell.get("r", "")) - 1 if cell.get("r") else column + 1
                    if len(cell) and (stated := by_style.get(cell.get("s", "0"))):
                        yield (row, column), stated
                element.clear()


def column_number(address: str) -> int:
    """The column of a cell's address, from 1."""
    number = 0
    for letter in address.rstrip("0123456789")[:4]:
        number = 26 * number + ord(letter) - 64
    return number


def _open_document_formats(archive: zipfile.ZipFile) -> Iterator[tuple[str, Formats]]:
    """This format stores each number's text as it is shown, which stands in for its format."""
    found: Formats = {}
    row = 0
    with archive.open("content.xml") as file:
        for _, element in ElementTree.iterparse(without_definitions(file)):
            if element.tag == f"{_TABLE}table":
                yield element.get(f"{_TABLE}name", ""), found
                found, row = {}, 0
            elif element.tag == f"{_TABLE}table-row":
                rows, column = range(row, row + int(element.get(f"{_TABLE}number-rows-repeated", 1))), 0
                for cell in element:
                    columns = range(column, column + int(cell.get(f"{_TABLE}number-columns-repeated", 1)))
                    kind, column = cell.get(f"{_OFFICE}value-type"), columns.stop
                    pattern = re.sub(r"\d", "0", "".join(cell.itertext()))
                    code = "0%" if kind == "percentage" else f'"{pattern}"' if kind == "float" else ""
                    if stated := number_format(code):
                        found.update({(down, across): stated for down in rows for across in columns})
                row = rows.stop
                element.clear()
