"""The wanted elements of an XML file of any size. The rest is passed over without being kept."""

import io
from collections.abc import Callable
from typing import IO
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

import charset_normalizer

from cbr_gis.errors import InputError

DEEPEST = 200
MOST_KEPT = 200_000_000  # bytes, roughly, that the wanted elements may take in memory
_ELEMENT_SIZE = 400
_ENCODINGS = ["utf_8", "utf_16", "cp1252", "latin_1", "cp1251", "shift_jis", "gb2312"]
_CHUNK = 1 << 18
_LONGEST_TAG = 16 << 20

Wanted = Callable[[str, dict[str, str]], bool]


def read_elements(file: IO[bytes], wanted: Wanted, skipped: tuple[str, ...] = ()) -> Element:
    """The root, holding each element that `wanted(tag, attributes)` accepts, less any `skipped` tags inside those.

    Tags lose their namespace, as every vendor has its own.
    """
    collector = _Collector(wanted, skipped)
    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = collector.start, collector.end
    parser.CharacterDataHandler = collector.text
    parser.EntityDeclHandler = parser.AttlistDeclHandler = _refuse_definitions
    # Files are often saved again in another encoding than they declare, so the declaration is only a hint.
    found = charset_normalizer.from_bytes(file.read(_CHUNK), threshold=10, cp_isolation=_ENCODINGS).best()
    if found is None:
        raise InputError("It is not a text file, so it cannot be XML. Export it again.")
    file.seek(0)
    fed = 0
    try:
        with io.TextIOWrapper(file, found.encoding, errors="replace") as text:
            while chunk := text.read(_CHUNK):
                parser.Parse(chunk if fed else chunk.lstrip("\ufeff \t\n"), False)
                fed += len(chunk)
                if fed - parser.CurrentByteIndex > _LONGEST_TAG:
                    raise InputError("It has a tag or comment of over 16 MB, so it is damaged. Export it again.")
        parser.Parse("", True)
    except expat.ExpatError as error:
        raise InputError(f"It is not well-formed XML ({error}). It may be cut short: export it again.") from error
    return collector.builder.close()


def _refuse_definitions(*_: object) -> None:
    raise InputError(
        "It defines XML entities or defaults, which can exhaust memory and are not read. Remove its DOCTYPE."
    )


class _Collector:
    def __init__(self, wanted: Wanted, skipped: tuple[str, ...]) -> None:
        self.wanted, self.skipped = wanted, skipped
        self.builder = TreeBuilder()
        self.depth = self.size = 0
        # The depths at which a wanted and a skipped element were opened, or zero outside one.
        self.keeping = self.skipping = 0

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self.depth += 1
        if self.depth > DEEPEST:
            raise InputError(f"Its elements are nested over {DEEPEST} deep, so it is damaged. Export it again.")
        if self.skipping:
            return
        tag = tag.rpartition(":")[2]
        if tag in self.skipped:
            self.skipping = self.depth
        elif self.keeping or self.depth == 1 or self.wanted(tag, attributes):
            self.keeping = self.keeping or (self.depth if self.depth > 1 else 0)
            self._count(_ELEMENT_SIZE + sum(map(len, attributes.values())))
            self.builder.start(tag, attributes)

    def end(self, tag: str) -> None:
        if self.skipping:
            self.skipping *= self.skipping != self.depth
        elif self.keeping or self.depth == 1:
            self.builder.end(tag.rpartition(":")[2])
            self.keeping *= self.keeping != self.depth
        self.depth -= 1

    def text(self, text: str) -> None:
        if self.keeping and not self.skipping:
            self._count(len(text))
            self.builder.data(text)

    def _count(self, size: int) -> None:
        self.size += size
        if self.size > MOST_KEPT:
            raise InputError("Its lines alone would take over 200 MB. Export only the alignments that the job needs.")
