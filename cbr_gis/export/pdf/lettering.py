"""The sheets' typeface: styles, widths, wrapping, and outlines for the scripts that reportlab cannot set."""

import re
import unicodedata
from bisect import bisect
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import numpy as np
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont

from cbr_gis.export import palette
from cbr_gis.messages import log

POINT = 25.4 / 72
SMALL = 6.0  # points
LEFT, CENTRE, RIGHT = 0.0, 0.5, 1.0
CAP_HEIGHT = 0.73
"""Of the font size."""
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_BREAK = re.compile(r" (?!(?:km|m|mm|m³|MPa)\b)")  # a unit stays with its number
_LONGEST = 5000  # characters: more than any box on a sheet can show


class Style(NamedTuple):
    """How text is set. `upright` turns it to read from the bottom up."""

    size: float = SMALL
    colour: str = palette.INK
    bold: bool = False
    upright: bool = False

    @property
    def leading(self) -> float:
        """Millimetres from one line to the next."""
        return 1.4 * self.size * POINT


PLAIN, QUIET, STRONG = Style(), Style(colour=palette.MUTED), Style(bold=True)
HEADING = Style(7, palette.ACCENT, bold=True)


@cache
def font(bold: bool) -> TTFont:
    """DejaVu Sans, from matplotlib's files. Importing matplotlib would take longer than drawing the sheets."""
    name = "DejaVuSans-Bold" if bold else "DejaVuSans"
    spec = find_spec("matplotlib")
    assert spec is not None and spec.origin is not None
    face = TTFont(name, Path(spec.origin).parent / "mpl-data" / "fonts" / "ttf" / f"{name}.ttf", asciiReadable=True)
    pdfmetrics.registerFont(face)
    return face


def one_line(text: str) -> str:
    """Text as it can be set: accents joined to their letters, and line breaks and control codes as spaces."""
    if text.isascii() and text.isprintable() and "  " not in text:
        return text[:_LONGEST].strip()
    return re.sub(r"[\x00-\x20\x7f-\x9f\ud800-\udfff]+", " ", unicodedata.normalize("NFC", text[:_LONGEST])).strip()


def is_plain(text: str, bold: bool) -> bool:
    """Whether the text is a row of this font's letters from left to right."""
    return text.isascii() or not (_RIGHT_TO_LEFT.search(text) or _lacking(text, bold))


@lru_cache(maxsize=50_000)
def width(text: str, size: float, bold: bool = False) -> float:
    """The width in millimetres at a size in points."""
    if is_plain(text, bold):
        return sum(map(font(bold).face.charWidths.__getitem__, map(ord, text))) / 1000 * size * POINT
    return float(outline(text, bold)[0][:, 0].max(initial=0)) * size * POINT


@lru_cache(maxsize=5000)
def shortened(text: str, room: float, size: float, bold: bool = False) -> str:
    """The text on one line, ending in an ellipsis if it is wider than `room`."""
    text = one_line(text)
    return text if width(text, size, bold) <= room else text[: _fitting(text, room, size, bold, "…")].rstrip() + "…"


def wrapped(text: str, room: float, size: float, bold: bool = False, most: int = 100) -> list[str]:
    """The text in at most `most` lines no wider than `room`, broken at spaces where there are any."""
    text = one_line(text)
    if width(text, size, bold) <= room:
        return [text]
    lines, used, space = [""], 0.0, width(" ", size, bold)
    for word in _BREAK.split(text):
        length = width(word, size, bold)
        if lines[-1] and (used + space + length <= room or len(lines) == most):
            lines[-1], used = f"{lines[-1]} {word}", used + space + length
            continue
        lines[-1:] = [lines[-1], word] if lines[-1] else [word]
        while (used := width(lines[-1], size, bold)) > room and len(lines) < most and len(lines[-1]) > 1:
            end = max(_fitting(lines[-1], room, size, bold), 1)
            lines[-1:] = lines[-1][:end], lines[-1][end:]
    return [*lines[:-1], shortened(lines[-1], room, size, bold)]


def _fitting(text: str, room: float, size: float, bold: bool, ending: str = "") -> int:
    """How many of the first characters fit."""
    lengths = range(1, min(len(text), int(6 * room / (size * POINT))) + 1)
    return bisect(lengths, room, key=lambda length: width(text[:length] + ending, size, bold))


@lru_cache(maxsize=1000)
def outline(text: str, bold: bool) -> tuple[np.ndarray, np.ndarray]:
    """Vertices and matplotlib path codes of the text at size 1, shaped and set in this computer's fonts."""
    from matplotlib.font_manager import FontProperties
    from matplotlib.textpath import TextPath

    others = {_family_with(letter) for letter in _lacking(text, bold)}
    families = ["DejaVu Sans", *sorted(family for family in others if family)]
    drawable = "".join(
        "□" if letter in _lacking(text, bold) and not _family_with(letter) else letter for letter in text
    )
    # Few fonts of other scripts have a bold face, and matplotlib complains of each that has none.
    style = FontProperties(family=families, weight="bold" if bold and not others else "normal")
    path = TextPath((0, 0), drawable.replace("$", r"\$"), size=1, prop=style)
    return np.asarray(path.vertices), np.asarray(path.codes)


def _lacking(text: str, bold: bool) -> set[str]:
    known = font(bold).face.charToGlyph
    return {letter for letter in set(text) if ord(letter) not in known}


@cache
def _family_with(letter: str) -> str | None:
    family = next((name for name, letters in _installed().items() if ord(letter) in letters), None)
    if family is None:
        _report_missing(unicodedata.name(letter, "unnamed").split()[0])
    return family


@cache
def _report_missing(script: str) -> None:
    log.warning(
        f"No font on this computer has some of the letters used ({script}), so strip_plan.pdf shows boxes for them. "
        "Install a font for that script, such as Noto Sans. The other outputs have the text."
    )


@cache
def _installed() -> dict[str, set[int]]:
    """The letters of each regular font. They are listed afresh, as matplotlib's own list misses new fonts."""
    from matplotlib import font_manager

    letters = {}
    for path in sorted(font_manager.findSystemFonts()):
        try:
            face = font_manager.get_font(path)
            entry = font_manager.ttfFontProperty(face)
        except (OSError, RuntimeError):  # a broken or bitmap font
            continue
        if entry.style == "normal" and entry.weight in (400, "normal") and entry.name not in letters:
            font_manager.fontManager.addfont(path)
            letters[entry.name] = set(face.get_charmap())
    return letters
