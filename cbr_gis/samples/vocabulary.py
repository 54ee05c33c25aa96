"""The words of sample tables, read from vocabulary.toml, and how to look for them in a cell."""

import re
import tomllib
import unicodedata
from functools import lru_cache
from importlib.resources import files

_DATA = tomllib.loads(files("cbr_gis.samples").joinpath("vocabulary.toml").read_text(encoding="utf-8"))
_SPELT_OUT = str.maketrans({"γ": " gamma ", "ρ": " rho ", "μ": "u", "@": " at ", "&": " and ", "°": "o "})
_ABBREVIATION = re.compile(r"\b(?:[a-z]\. ?)+[a-z]\b")
_LONGEST_TEXT = 300


@lru_cache(maxsize=20_000)
def words(text: str) -> str:
    """The words and numbers of a cell, without case, accents or punctuation.

    >>> words("Índice C.B.R. (4days)"), words("LiquidLimit_%"), words("Pasa 0,075mm")
    ('indice cbr 4 days', 'liquid limit', 'pasa 0.075 mm')
    """
    text = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", text[:_LONGEST_TEXT])
    # "M+C" is silt and clay, and "M/C" is moisture content.
    text = re.sub(r"(?<=\b[A-Z]) ?\+ ?(?=[A-Z]\b)", "&", text)
    text = unicodedata.normalize("NFKD", text).lower().translate(_SPELT_OUT)
    text = text if text.isascii() else "".join(letter for letter in text if not unicodedata.combining(letter))
    text = _ABBREVIATION.sub(lambda match: re.sub(r"[. ]", "", match[0]), text)
    text = re.sub(r"(?<=[a-z]{4})(?=cbr)|(?<=cbr)(?=[a-z]{3})", " ", text)
    return " ".join(re.findall(r"[^\W\d_]+|\d+(?:[.,]\d+)?", text)).replace(",", ".")


class Phrases:
    """A list of phrases, looked for as whole words. Its methods take text that has been through `words`."""

    def __init__(self, listed: str) -> None:
        self.all = frozenset(" ".join(phrase.split()) for phrase in listed.split(",") if phrase.strip())
        self._by_first_word: dict[str, list[str]] = {}
        for phrase in self.all:
            self._by_first_word.setdefault(phrase.partition(" ")[0], []).append(phrase)

    def __contains__(self, text: str) -> bool:
        return text in self.all

    def _candidates(self, text: str) -> list[str]:
        return [phrase for word in set(text.split()) for phrase in self._by_first_word.get(word, ())]

    def found_in(self, text: str) -> bool:
        return any(f" {phrase} " in f" {text} " for phrase in self._candidates(text))

    def starts(self, text: str) -> bool:
        return any(f"{text} ".startswith(f"{phrase} ") for phrase in self._candidates(text))

    def split(self, text: str) -> tuple[list[str], str]:
        """The phrases in the text, longest first and never overlapping, and the words that are left."""
        found, rest = [], f" {text} "
        for phrase in sorted(self._candidates(text), key=lambda phrase: (-len(phrase), phrase)):
            while f" {phrase} " in rest:
                found.append(phrase)
                rest = rest.replace(f" {phrase} ", " ")
        return found, rest.strip()

    def removed_from(self, text: str) -> str:
        return self.split(text)[1]


def _field_by_phrase(key: str) -> dict[str, str]:
    return {phrase: name for name, entry in _DATA["fields"].items() for phrase in Phrases(entry.get(key, "")).all}


WORDS = {name: Phrases(listed) for name, listed in _DATA["words"].items()}
WORDS["pavement"] = Phrases(",".join(WORDS["courses"].all | WORDS["pavement_materials"].all))
NAMES = _field_by_phrase("names") | dict.fromkeys(WORDS["other"].all, "")
ALONE = _field_by_phrase("alone") | dict.fromkeys(WORDS["other_alone"].all, "")
WEAK = _field_by_phrase("weak")
ANY_NAME = Phrases(",".join(NAMES))
KINDS = {name: Phrases(listed) for name, listed in _DATA["kinds"].items()}
LAYERS = {name: Phrases(listed) for name, listed in _DATA["layers"].items()}
DESCRIPTIONS = {
    name: {key: Phrases(listed).all for key, listed in _DATA[name].items()}
    for name in ("soils", "likely_soils", "soil_symbols", "qualities", "consistency_codes", "grammar")
}
_EFFORTS = {name: Phrases(listed) for name, listed in _DATA["efforts"].items()}


def is_yes(text: str) -> bool:
    return words(text) in WORDS["yes"]


def is_no(text: str) -> bool:
    return words(text) in WORDS["no"]


def kind_in(text: str) -> str:
    """The kind of CBR that a header or remark names, or "".

    >>> kind_in("4days Soak"), kind_in("CBR (un-soaked)"), kind_in("CBR")
    ('soaked', 'unsoaked', '')
    """
    plain = WORDS["as_found"].removed_from(words(text))
    return next((kind for kind, phrases in KINDS.items() if phrases.found_in(plain)), "")


def effort_in(text: str) -> str:
    """The compaction effort that a header or cell names: "standard", "modified", or "" for neither or both."""
    named = [effort for effort, phrases in _EFFORTS.items() if phrases.found_in(words(text))]
    return "standard" if words(text) == "2.5" else named[0] if len(named) == 1 else ""
