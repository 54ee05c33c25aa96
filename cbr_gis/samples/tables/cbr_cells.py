"""A CBR as it is typed: with a remark beside it, as several readings, or as words that mean too soft to test."""

import math
import re
from html import unescape
from typing import NamedTuple

from cbr_gis.io.numerals import read_cell, tidy
from cbr_gis.samples.materials import says_stabilised
from cbr_gis.samples.vocabulary import ANY_NAME, KINDS, WORDS, kind_in, words

# Numbers that say how the test was done, and words that only introduce a result.
_CONDITIONS = re.compile(
    r"(?:@|\bat\b|±|\+/-) ?[\d.,]+ ?%?|[\d.,]+ ?(?:-? ?days?\b|d\b|h(?:ou)?rs?\b|mm\b|blows\b|% ?(?:of )?mdd)"
    r"|^(?:cbr|approx\w*|about|ca?|circa|say|est\w*)\b[ .:=]*"
)
_RESULT = re.compile(r"(?<![\w.,])(?:(?:[<>]=?|less than|more than) ?)?\.?\d+(?:[.,]\d+)?(?![.,]?\w) ?[%+]?")
_BOUND_AFTER = re.compile(r"^(.*\d ?%?) (?:or (?:less|lower|below)|max(?:imum)?|at most)\b")
_JOINING = {"and", "or", "cbr", "soft", "t", "b", "test", "re", "retest", "retested", "repeat", "duplicate", "check"}
_DATE_OR_NEGATIVE = re.compile(r"\d{4}|[/-]0\d|\d:\d|^-\d")


class CbrCell(NamedTuple):
    """What a cell says. Too soft to test is "<" 0, and a cell that says nothing is NaN."""

    value: float = math.nan
    bound: str = ""
    kind: str = ""
    stabilised: bool = False


def read_cbr_cell(text: str) -> CbrCell:
    """Read a cell that is no plain number. Of several readings, the lowest stands.

    >>> read_cbr_cell("2 (swell 4%)").value, read_cbr_cell("Top 5, base 3").value, read_cbr_cell("see note 3").value
    (2.0, 3.0, nan)
    """
    plain = _CONDITIONS.sub(" ", _BOUND_AFTER.sub(r"<\1", tidy(unescape(text[:200])))).strip()
    found = [] if _DATE_OR_NEGATIVE.search(plain[:10]) else list(_RESULT.finditer(plain))
    soft = WORDS["too_soft"].found_in(words(text)) or WORDS["no_strength"].found_in(words(text))
    if found and not _only_labels(_RESULT.sub(" ", plain)):
        # Any later number belongs to the remark.
        found = found[:1] if _only_labels(plain[: found[0].start()]) else []
    if not found:
        return CbrCell(0.0, "<", kind_in(text)) if soft else CbrCell()
    results = [read_cell(">" + each[0][:-1] if each[0].endswith("+") else each[0])[:2] for each in found]
    value, bound = min(results, key=lambda result: (result[0], result[1] != "<"))
    both_kinds = len(found) > 1 and re.search(r"(?<!un)(?<!un-)soaked", plain)
    return CbrCell(value, bound, "soaked" if both_kinds else kind_in(text), says_stabilised(text))


def _only_labels(text: str) -> bool:
    rest = words(text)
    for phrases in (*KINDS.values(), *(WORDS[name] for name in ("specimen", "too_soft", "fine_soil", "filler"))):
        rest = phrases.removed_from(rest)
    return set(rest.split()) <= _JOINING


def remark_says_too_soft(text: str) -> bool:
    """Whether a remark explains a blank CBR by the soil's weakness. "Nil" alone only says that there is no remark.

    >>> remark_says_too_soft("Too soft to test"), remark_says_too_soft("Nil"), remark_says_too_soft("Gonflement nul")
    (True, False, False)
    """
    plain = words(text)
    if WORDS["too_soft"].found_in(plain):
        return not re.search(r"\bnot too\b", plain)
    about, rest = ANY_NAME.split(plain)
    nil = {"nul", "nula", "nulo"} | ({"nil", "zero"} if about else set())
    return set(about) <= {"cbr"} and len(plain.split()) > 1 and not nil.isdisjoint(rest.split())
