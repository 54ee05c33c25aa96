"""Tell specimens mixed with a binder, and pavement or borrow material, from the ground under the road."""

import re

from cbr_gis.samples.vocabulary import LAYERS, WORDS, words

# What follows one of these words, to the end of its clause, is not the specimen itself.
_ELSEWHERE = re.compile(rf"(?i)\b(?:{'|'.join(sorted(WORDS['beside'].all))})\b(?:[^,.;+]|(?<=\d)[.,](?=\d))*")
_CLAUSE_END = re.compile(r"[;:()]|[,.](?!\d)| - ")


def _statements(text: str) -> list[str]:
    """The clauses that say what the specimen is, and not what lies beside it or is to be done to it."""
    clauses = _CLAUSE_END.split(_ELSEWHERE.sub("", text[:300]))
    return [clause for clause in clauses if not WORDS["proposed"].found_in(words(clause))]


def says_stabilised(text: str) -> bool:
    """Whether a description is of soil mixed with a binder.

    >>> says_stabilised("Gravel + 3% lime"), says_stabilised("Clay with 10% lime nodules")
    (True, False)
    >>> says_stabilised("Clay below cement stabilised base"), says_stabilised("Clay, to be lime treated")
    (False, False)
    """
    text = "; ".join(_statements(text))
    plain = words(text)
    dosed = any(dose > 0 for dose in _binder_doses(text))
    return dosed or (WORDS["stabilised"].found_in(plain) and not WORDS["untreated"].found_in(plain))


def heads_treated(text: str) -> bool:
    """Whether a header, or the name of a sheet, is of results after treatment.

    >>> heads_treated("Treated CBR"), heads_treated("CBR 0% lime"), heads_treated("CBR before treatment")
    (True, False, False)
    """
    if doses := _binder_doses(text):
        return max(doses) > 0
    return WORDS["treated"].found_in(words(text)) and not WORDS["untreated"].found_in(words(text))


def _binder_doses(text: str) -> list[float]:
    stated = re.findall(
        r"(\d+(?:\.\d+)?) ?% ?(?:of |de )?(fly ash|\w+)(?= ?(\w*))", text[:300].lower().replace(",", ".")
    )
    return [float(dose) for dose, name, after in stated if name in WORDS["binder"] and after not in WORDS["inclusions"]]


def has_dosage(text: str) -> bool:
    """Whether a cell of a stabiliser column says that any was added."""
    plain = words(text)
    if WORDS["proposed"].found_in(plain):
        return False
    if doses := re.findall(r"[\d.]+", plain):
        return any(float(dose) > 0 for dose in doses)
    return not WORDS["untreated"].found_in(plain) and (
        WORDS["binder"].found_in(plain) or plain in WORDS["yes"].all - {"x"}
    )


def names_only(text: str, material: str) -> bool:
    """Whether a title or cell names a "pavement" or "borrow" material, and nothing else.

    >>> names_only("Borrow area 2 test results", "borrow"), names_only("Quarry Road", "borrow")
    (True, False)
    """
    if not WORDS[material].found_in(rest := words(text)):
        return False
    for name in (material, "about_material", "filler"):
        rest = WORDS[name].removed_from(rest)
    return not re.search(r"[a-z]{2}", rest)


def describes_pavement(text: str) -> bool:
    """Whether a description is of a pavement layer, and not of a soil that holds pieces of one.

    >>> describes_pavement("Grey crushed stone (sub-base)"), describes_pavement("Soft clay with some sub-base")
    (True, False)
    """
    if not WORDS["pavement"].found_in(words(text)):
        return False
    clauses = _statements(text)
    plain = words("; ".join(clauses))
    if WORDS["fine_soil"].found_in(plain) or WORDS["inclusions"].found_in(plain) or ground_layer_in(plain):
        return False
    return any(names_only(clause, "pavement") for clause in clauses[:2]) or WORDS["courses"].found_in(plain)


def layer_is(text: str, material: str) -> bool:
    """Whether a cell in a column of layers names a "pavement" or "borrow" material.

    >>> layer_is("Crushed stone base", "pavement"), layer_is("Base of cutting", "pavement")
    (True, False)
    """
    plain = WORDS["ground"].removed_from(words(_ELSEWHERE.sub("", text)))
    if material == "borrow":
        return WORDS["borrow"].found_in(plain)
    return (WORDS["pavement"].found_in(plain) or "base" in plain.split()) and not LAYERS["subgrade"].found_in(plain)


def ground_layer_in(text: str) -> str:
    """The ground under the road that a title or cell names, or "".

    >>> ground_layer_in("OGL (Widening)"), ground_layer_in("Existing sub-grade soil"), ground_layer_in("Sheet 1")
    ('natural ground', 'existing subgrade', '')
    """
    named = [layer for layer, phrases in LAYERS.items() if phrases.found_in(words(text))]
    return named[0] if len(set(named) - {"subgrade"}) < 2 and named else ""


def names_only_ground(text: str) -> bool:
    """Whether a cell is nothing but the name of such a layer."""
    rest = words(text)
    for phrases in (*LAYERS.values(), WORDS["about_material"], WORDS["filler"]):
        rest = phrases.removed_from(rest)
    return bool(ground_layer_in(text)) and not re.search(r"[a-z]{2}", rest)
