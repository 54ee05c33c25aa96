"""What one header means: a field, a sieve size or nothing."""

import re
from dataclasses import dataclass
from difflib import get_close_matches
from functools import lru_cache

from cbr_gis.io.numerals import tidy
from cbr_gis.samples.materials import heads_treated
from cbr_gis.samples.vocabulary import ALONE, ANY_NAME, KINDS, NAMES, WEAK, WORDS, kind_in, words

WEAK_MATCH, PARTIAL_MATCH, FULL_MATCH = 1, 2, 3

MESH_SIZES = {
    4: 4.75, 8: 2.36, 10: 2.0, 16: 1.18, 20: 0.85, 30: 0.6, 40: 0.425, 50: 0.3, 60: 0.25, 80: 0.18, 100: 0.15,
    140: 0.106, 200: 0.075,
}  # fmt: skip
_SIEVE_SIZES = {
    *MESH_SIZES.values(), 0.002, 0.02, 0.05, 0.06, 0.063, 0.074, 0.08, 0.1, 0.125, 0.16, 0.2, 0.212, 0.315, 0.4, 0.42,
    0.5, 0.63, 1, 1.2, 1.25, 2.4, 2.5, 3.35, 4, 4.76, 4.8, 5, 6.3, 6.7, 8, 9.5, 10, 12.5, 13.2, 14, 16, 19, 20, 25,
    25.4, 26.5, 28, 31.5, 37.5, 38, 38.1, 40, 50, 50.8, 53, 63, 75, 80, 100, 125,
}  # fmt: skip
_MICRONS = {63, 75, 80, 150, 300, 425, 600}
_INCHES = re.compile(r"(?:(\d)[ -])?(\d)(?:/([1-9]))? ?(?:\"|''|in\b|inch|pulg)")
_TEXT_FIELDS = {"sample_id", "hole", "route", "description", "report", "remark", "uscs", "aashto"}
_PLACE_FIELDS = {"chainage", "chainage_to", "depth", "depth_to"}
_ABOUT_THE_SAMPLE = {*_TEXT_FIELDS, *_PLACE_FIELDS, "stabiliser", "layer", "borrow_area"}
_PER_BLOW = re.compile(r"\b(mm|cm|in|inch|inches) (?:per |por |par )?(?:blows?|golpes?|coups?)\b")
_BLOWS_PER = re.compile(r"\b(?:blows|golpes|coups) (?:per |por |par )?(?:([\d.]+) (mm|cm|in|inch|inches)|(inch))\b")
_MILLIMETRES = {"mm": 1, "cm": 10}
_CONDITION = re.compile(r" (?:at|al|a|au|apres|after) ")


@dataclass(frozen=True)
class Header:
    """A column's heading: its `own` cells from the top down, and the `group` heading that spans it, if any."""

    own: tuple[str, ...]
    group: str = ""

    @property
    def text(self) -> str:
        return " ".join(" ".join((self.group, *self.own)).split())


@dataclass(frozen=True)
class Meaning:
    """The field of a header ("" for none), how fully it matched, and for a sieve its size in millimetres."""

    field: str = ""
    strength: int = 0
    size: float = 0.0


def meaning_of(header: Header) -> Meaning:
    """The lowest cell that names a field decides; the cells above it may qualify it.

    >>> meaning_of(Header(("4 days soak", "(%)"), group="CBR")).field
    'cbr_soaked'
    >>> meaning_of(Header(("No. 200",), group="% passing")).size
    0.075
    """
    if size := _sieve_size(header):
        if ">" in "".join(header.own) and not WORDS["retained"].found_in(words(header.text)):
            return Meaning("gravel", PARTIAL_MATCH) if 2 <= size <= 5 else Meaning()
        return Meaning("sieve", FULL_MATCH, size)
    if rate_unit(header.text):
        return Meaning("dcp_rate", FULL_MATCH)
    own = [text for text in header.own if not is_unit(text)] or [" ".join(header.own)]
    meaning = _named(" ".join(own))
    if _qualifies(own[-1]) and (as_part := _named(header.text)).strength:
        meaning = as_part
    elif meaning.field or not meaning.strength:
        meaning = max([meaning, *map(_named, reversed(own))], key=lambda each: each.strength)
    if meaning.field == "cbr" and (kind := kind_in(" ".join(own)) or kind_in(header.group)):
        meaning = Meaning(f"cbr_{kind}", meaning.strength)
    if not meaning.strength and not header.group and (kind := kind_in(header.text)) in ("soaked", "unsoaked"):
        only_the_kind = is_unit(KINDS[kind].removed_from(words(header.text)))
        return Meaning(f"cbr_{kind}", WEAK_MATCH) if only_the_kind else meaning
    if meaning.field == "moisture" and WORDS["of_specimen"].found_in(words(header.text)):
        return Meaning("", PARTIAL_MATCH)
    treated = meaning.field not in _ABOUT_THE_SAMPLE and heads_treated(header.text)
    return Meaning() if treated or _is_ruled_out(meaning.field, words(header.group)) else meaning


def rate_unit(header: str) -> tuple[float, bool] | None:
    """The millimetres in the unit of a DCP rate, and whether it counts blows for that length; None if there is none.

    >>> rate_unit("DCPI (in./blow)"), rate_unit("Blows/100mm"), rate_unit("SPT blows/300 mm")
    ((25.4, False), (100.0, True), None)
    """
    plain = words(header)
    if WORDS["other_probes"].found_in(plain):
        return None
    if unit := _PER_BLOW.search(plain):
        return _MILLIMETRES.get(unit[1], 25.4), False
    if unit := _BLOWS_PER.search(plain):
        length = float(unit[1] or 1) * _MILLIMETRES.get(unit[2], 25.4)
        # The standard penetration test is counted over longer drives.
        return (length, True) if length <= 100 or KINDS["dcp"].found_in(plain) else None
    return None


def is_unit(text: str) -> bool:
    """Whether a cell holds nothing but a unit, such as (%) or kg/m3."""
    return not words(text) or words(text) in WORDS["units"] or words(text) in ("percent", "pct")


def is_sieve_size(text: str) -> bool:
    """Whether a cell could head a sieve column."""
    return bool(_sieve_size(Header((text,), "sieve")))


def says_sieves(text: str) -> bool:
    """Whether a heading speaks of grading."""
    return WORDS["passing"].found_in(words(text)) or WORDS["retained"].found_in(words(text))


def _qualifies(text: str) -> bool:
    """Whether the text only says which of its group's columns this is."""
    plain = words(text)
    if re.match(r"(at |a )?\d", plain):
        return True
    bare = WORDS["units"].removed_from(plain)
    if bare in ("from", "de", "desde") or bare in WORDS["until"] or bare in WORDS["specimen"]:
        return True
    return not _named(text).field and (bool(kind_in(text)) or WORDS["specimen"].found_in(plain))


def _is_ruled_out(field: str, other_words: str) -> bool:
    """Whether the rest of a header shows that it is not a test result, as in "Design CBR"."""
    exempt = (*_TEXT_FIELDS, "chainage", "chainage_to", "cbr_dcp", "water_depth", "quantity")
    if field in exempt or KINDS["dcp"].found_in(other_words):
        return False
    if field == "lead" and re.search(r"\b(ppm|mg|ug|pb)\b", other_words):
        return True
    numbers_the_test = field == "cbr" and re.search(r"\b(no|number|id|ref)$", other_words)
    return bool(numbers_the_test) or WORDS["not_a_result"].found_in(other_words)


@lru_cache(maxsize=5000)
def _named(text: str) -> Meaning:
    plain = words(text)
    bare = WORDS["units"].removed_from(plain)
    forms = (plain, bare, WORDS["filler"].removed_from(plain), WORDS["filler"].removed_from(bare))
    for form in forms:
        if form in ALONE or form in NAMES:
            return Meaning(ALONE[form] if form in ALONE else NAMES[form], FULL_MATCH)
        if form in WEAK and (form == bare or len(form) > 2):
            return Meaning(WEAK[form], WEAK_MATCH)

    # In "CBR at optimum moisture" the quantity comes before the condition.
    if "cbr" in plain:
        plain = WORDS["as_found"].removed_from(plain)
    found, rest = ANY_NAME.split(_CONDITION.split(plain)[0])
    if not found:
        found, rest = ANY_NAME.split(plain)
    # "LL (stabilised)" is a liquid limit, and no dosage.
    fields = sorted((NAMES[phrase] for phrase in found), key=lambda each: each == "stabiliser")
    if "cbr" in fields:
        fields = [each for each in fields if each in ("", "swell", "moisture", "dcp_rate", "depth")] or ["cbr"]
    elif not _TEXT_FIELDS.issuperset(fields):
        fields = [each for each in fields if each not in _TEXT_FIELDS]
    if not fields:
        misspelt = get_close_matches(forms[-1], NAMES, n=1, cutoff=0.88) if 7 <= len(forms[-1]) <= 30 else []
        return Meaning(NAMES[misspelt[0]], PARTIAL_MATCH) if misspelt else Meaning()
    if _is_ruled_out(fields[0], rest) or (fields[0] == "moisture" and kind_in(plain) == "soaked"):
        return Meaning("", PARTIAL_MATCH)
    for phrases in (*KINDS.values(), WORDS["units"], WORDS["filler"]):
        rest = phrases.removed_from(rest)
    return Meaning(fields[0], PARTIAL_MATCH if rest or len(found) > 1 else FULL_MATCH)


def _sieve_size(header: Header) -> float:
    own = tidy(" ".join(header.own)).replace("⁄", "/")
    plain, context = words(own), words(header.text)
    if not re.search(r"\d", plain) or (ANY_NAME.found_in(context) and _named(header.text).field.startswith("cbr")):
        return 0.0
    said = says_sieves(context) or bool(re.match(r"(-|minus) ?(#|no\.?)? ?(200|40)\b", own))
    if (field := _named(own).field) and not (field == "fines" and said) and field not in ("x", "y"):
        return 0.0
    if inches := _INCHES.search(own):
        return 25.4 * (int(inches[1] or 0) + int(inches[2]) / int(inches[3] or 1)) if said else 0.0
    if metric := re.search(r"([\d.]+) (mm|um|u|mic\w*)\b", plain):
        size = float(metric[1]) / (1 if metric[2] == "mm" else 1000)
        return size if said or (metric[0] == plain and size in _SIEVE_SIZES) else 0.0
    digits = re.findall(r"[\d.]+", plain)[-1]
    number = float(digits)
    numbered = "#" in own or re.search(r"\b(no|n|nro|num|mesh|malla) \d", plain)
    if number in MESH_SIZES and numbered and (said or number in (4, 10, 40, 200)):
        return MESH_SIZES[int(number)]
    if re.fullmatch(r"p [\d.]+", plain):
        if number in (4, 10, 40, 200):
            return MESH_SIZES[int(number)]
        return number / 1000 if number in _MICRONS else number if number in _SIEVE_SIZES and number < 5 else 0.0
    if number == 40 and own.startswith(("-", "minus")):
        return MESH_SIZES[40]
    if said and number in (200, 425, 600, 300, 150):
        return 0.075 if number == 200 else number / 1000
    return number if number in _SIEVE_SIZES and (said or words(header.own[-1]) == digits) else 0.0
