"""Tell specimens mixed with cement, lime or another binder from the natural ground."""

import re

from cbr_gis.samples.vocabulary import WORDS, words


def says_stabilised(text: str) -> bool:
    """Whether a description is of soil mixed with a binder.

    >>> says_stabilised("Gravel + 3% lime"), says_stabilised("Clay with lime nodules")
    (True, False)
    """
    plain = words(text)
    dosed = any(float(dose) > 0 and name in WORDS["binder"] for dose, name in _dosages(text))
    return dosed or (WORDS["stabilised"].found_in(plain) and not WORDS["untreated"].found_in(plain))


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
