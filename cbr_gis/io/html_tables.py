"""The rows of an HTML table, as web exports and the balloons of placemarks hold them."""

from html.parser import HTMLParser

from cbr_gis.io.text import MOST_COLUMNS


class _Rows(HTMLParser):
    """Text outside a cell is a row for each line. A cell that spans rows repeats, as a merged cell does."""

    def __init__(self) -> None:
        super().__init__()
        self.rows: list[list[str]] = [[]]
        self._cell: int | None = None
        self._hidden = False
        self._spans: dict[int, int] = {}

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._hidden = tag in ("style", "script", "title", "xml") or self._hidden
        if tag == "tr" or (self._cell is None and tag in ("br", "p", "div", "li")):
            self.rows.append([])
            self._cell = None
        elif tag in ("td", "th"):
            row = self.rows[-1]
            while self._spans.get(len(row), 0) >= len(self.rows) and len(row) < len(self.rows[-2]):
                row.append(self.rows[-2][len(row)])
            spans = {name: int(value[:4]) for name, value in attrs if value and value.isascii() and value.isdigit()}
            self._cell = len(row)
            self._spans[self._cell] = len(self.rows) + spans.get("rowspan", 1) - 1
            row += [""] * max(1, min(spans.get("colspan", 1), MOST_COLUMNS + 1 - len(row)))
        elif tag == "br":
            self.handle_data(" ")

    def handle_endtag(self, tag: str) -> None:
        self._hidden &= tag not in ("style", "script", "title", "xml")
        if tag in ("tr", "table"):
            self._cell = None
        if tag == "table":
            self.rows.append([])
            self._spans.clear()

    def handle_data(self, data: str) -> None:
        row = self.rows[-1]
        if self._hidden or (self._cell is None and not data.strip()):
            return
        if not row:
            row.append("")
        row[-1 if self._cell is None else self._cell] += data


def html_rows(text: str) -> list[list[str]]:
    """The text of each cell of each row.

    >>> html_rows("<b>Pit:</b> 4<table><tr><td>CBR</td><td>&lt;2</td></tr></table>")
    [['Pit: 4'], ['CBR', '<2']]
    """
    parser = _Rows()
    parser.feed(text)
    parser.close()
    return [[cell.strip() for cell in row] for row in parser.rows if row]
