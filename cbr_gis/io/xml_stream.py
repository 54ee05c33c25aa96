"""The wanted elements of an XML file of any size. The rest is passed over without being kept."""

import io
import re
from collections.abc import Callable
from contextlib import suppress
from typing import IO
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from cbr_gis.errors import InputError

DEEPEST = 200
MOST_KEPT = 200_000_000  # bytes, roughly, that the wanted elements may take in memory
_ELEMENT_SIZE = 400
# A byte order mark outranks the declaration, which an editor leaves as it was; expat reads the mark itself. And .NET
# declares UTF-16 in files that it saves as UTF-8.
_UNICODE_ANYWAY = re.compile(rb"\xef\xbb\xbf|\xff\xfe|\xfe\xff|<\?xml[^>]*utf-16", re.I)
_CHUNK = 1 << 18
_LONGEST_TAG = 16 << 20

Wanted = Callable[[str, dict[str, str]], bool]


def read_elements(file: IO[bytes], wanted: Wanted, skipped: tuple[str, ...] = ()) -> Element:
    """The root, holding each element that `wanted(tag, attributes)` accepts, less any `skipped` tags inside those.

    Tags lose their namespace, as every vendor has its own. The text is in the encoding that the file declares.
    """
    parser = expat.ParserCreate("UTF-8" if _UNICODE_ANYWAY.match(file.read(100)) else None)
    declared = []
    parser.XmlDeclHandler = lambda _version, encoding, _standalone: declared.append(encoding)
    file.seek(0)
    try:
        try:
            return _parse(parser, file, _Collector(wanted, skipped))
        except InputError:
            raise
        except ValueError:  # expat leaves encodings of several bytes to a character, such as Shift JIS, to its caller
            file.seek(0)
            with io.TextIOWrapper(file, declared[0]) as text:
                return _parse(expat.ParserCreate(), text, _Collector(wanted, skipped))
    except (expat.ExpatError, UnicodeError, LookupError) as error:
        raise InputError(
            f"It is not well-formed XML ({error}). It may be cut short, or saved in another encoding than its first "
            "line declares: export it again."
        ) from error


def _parse(parser: expat.XMLParserType, file: IO[bytes] | IO[str], collector: "_Collector") -> Element:
    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = collector.start, collector.end
    parser.CharacterDataHandler = collector.text
    parser.EntityDeclHandler = parser.AttlistDeclHandler = _refuse_definitions
    fed = 0
    while chunk := file.read(_CHUNK):
        parser.Parse(chunk if fed else chunk.lstrip(), False)
        fed += len(chunk)
        if fed - parser.CurrentByteIndex > _LONGEST_TAG:
            raise InputError("It has a tag or comment of over 16 MB, so it is damaged. Export it again.")
    parser.Parse(b"", True)
    return collector.builder.close()


def without_definitions(file: IO[bytes]) -> IO[bytes]:
    """The file again from its start, for another parser, once its prolog is known to define no entity."""
    parser, elements = expat.ParserCreate(), []
    parser.EntityDeclHandler = parser.AttlistDeclHandler = _refuse_definitions
    parser.StartElementHandler = lambda tag, _: elements.append(tag)
    with suppress(expat.ExpatError):  # the other parser stops at the same place, and says why
        while not elements and (chunk := file.read(1024)):
            parser.Parse(chunk, False)
    file.seek(0)
    return file


def _refuse_definitions(*_: object) -> None:
    raise InputError(
        "It defines XML entities or defaults, which can exhaust memory and are not read. Save it with no DOCTYPE."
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
