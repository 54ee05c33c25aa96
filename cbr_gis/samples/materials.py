"""Tell specimens mixed with a binder, and pavement or borrow material, from the ground under the road."""

import re

from cbr_gis.samples.vocabulary import WORDS, words

_OTHER_LAYER = re.compile(rf"(?i)\b(?:{'|'.join(sorted(WORDS['beside'].all))})\b(?:[^,.;+]|(?<=\d)[.,](?=\d))*")


def says_stabilised(text: str) -> bool:
    """Whether a description is of soil mixed with a binder.

    >>> says_stabilised("Gravel + 3% lime"), says_stabilised("Clay with lime nodules")
    (True, False)
    >>> says_stabilised("Clay below cement stabilised base")
    False
    """
    text = _OTHER_LAYER.sub("", text)
    plain = words(text)
    dosed = any(float(dose) > 0 and name in WORDS["binder"] for dose, name in _dosages(text))
    return dosed or (WORDS["stabilised"].found_in(plain) and not WORDS["untreated"].found_in(plain))


def heads_treated(text: str) -> bool:
    """Whether a header, or the name of a sheet, is of results after treatment.

    >>> heads_treated("Treated CBR"), heads_treated("CBR 0% lime"), heads_treated("CBR before treatment")
    (True, False, False)
    """
    if doses := [float(dose) for dose, name in _dosages(text) if name in WORDS["binder"]]:
        return max(doses) > 0
    return WORDS["treated"].found_in(words(text)) and not WORDS["untreated"].found_in(words(text))


def names_other_material(text: str) -> bool:
    """Whether a title or description names a pavement or borrow material, and nothing else.

    >>> names_other_material("Borrow area 2 test results"), names_other_material("Quarry Road")
    (True, False)
    """
    if not WORDS["not_subgrade"].found_in(words(text)):
        return False
    rest = words(text)
    for name in ("not_subgrade", "about_material", "filler"):
        rest = WORDS[name].removed_from(rest)
    return not re.search(r"[a-z]{2}", rest)


def is_other_layer(text: str) -> bool:
    """Whether a cell in a column of layers names any but the subgrade.

    >>> is_other_layer("Crushed stone base"), is_other_layer("Base of cutting")
    (True, False)
    """
    plain = WORDS["ground"].removed_from(words(_OTHER_LAYER.sub("", text)))
    named = WORDS["not_subgrade"].found_in(plain) or "base" in plain.split()
    return named and not WORDS["subgrade"].found_in(plain)


def _dosages(text: str) -> list[tuple[str, str]]:
    return re.findall(r"(\d+(?:\.\d+)?) ?% ?(?:of |de )?(fly ash|\w+)", text[:300].lower().replace(",", "."))


def has_dosage(text: str) -> bool:
    """Whether a cell of a stabiliser column says that any was added."""
    plain = words(text)
    if doses := re.findall(r"[\d.]+", plain):
        return any(float(dose) > 0 for dose in doses)
    return not WORDS["untreated"].found_in(plain) and (
        WORDS["binder"].found_in(plain) or plain in WORDS["yes"].all - {"x"}
    )
