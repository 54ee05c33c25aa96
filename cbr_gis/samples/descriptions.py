"""What a description says of the ground: its principal soil, its consistency, and whether it is organic or made.

The text is cut into the terms of vocabulary.toml, and those into layers and clauses. The first clause that names a
soil gives the principal one, and the others may qualify it. Where two readings remain, the weaker is taken.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cache, lru_cache
from typing import NamedTuple

import pandas as pd

from cbr_gis.samples.vocabulary import DESCRIPTIONS, WORDS, words


class Soil(StrEnum):
    """The principal soils, weakest first."""

    PEAT = "peat"
    TOPSOIL = "topsoil"
    CLAY = "clay"
    SILT = "silt"
    SAND = "sand"
    GRAVEL = "gravel"
    COBBLES = "cobbles"
    ROCK = "rock"


class Consistency(StrEnum):
    """The consistency of fine soil and the density of coarse soil, each weakest first."""

    VERY_SOFT = "very soft"
    SOFT = "soft"
    FIRM = "firm"
    STIFF = "stiff"
    VERY_STIFF = "very stiff"
    HARD = "hard"
    VERY_LOOSE = "very loose"
    LOOSE = "loose"
    MEDIUM_DENSE = "medium dense"
    DENSE = "dense"
    VERY_DENSE = "very dense"


class Ground(NamedTuple):
    """The meaning of one description. `soil` and `consistency` are "" where it names none."""

    soil: str = ""
    consistency: str = ""
    organic_soil: bool = False
    made_ground: bool = False
    expansive: bool = False


FINE = (Soil.CLAY, Soil.SILT)
SOFT = (Consistency.VERY_SOFT, Consistency.SOFT)
# Both scales as one, weakest first.
_STRENGTHS = (
    *("very soft", "soft", "very loose", "loose", "firm", "medium dense"),
    *("stiff", "dense", "very stiff", "very dense", "hard", ""),
)
_SOILS = (*Soil, "")
_FLAGS = ("organic", "made", "expansive")
_LONGEST = 600
# An AASHTO group, a word, a share under 30%, a number or a mark. "V. soft" and "non-organic" hold no mark.
_TOKEN = re.compile(
    r"\b[Aa]-[1-8]\b|[^\W\d_]+|[12]?\d ?%|\d+(?:[.,]\d+)?|\.(?<!\b[A-Za-z]\.)|[,;:()\[\]/&+\n]|(?<= )[-–—](?= )"
)
_STOPS = frozenset(".;:()[]-–—\n")
_MARKS = {",": "comma", "%": "share"} | dict.fromkeys("/&+", "and") | dict.fromkeys(_STOPS, "stop")
# A size in brackets does not end a clause: "lenses (up to 50 mm) of clay".
_SIZE = re.compile(r"\((?:up to |[<>~])? ?\d[\d.,\s–x-]*(?:mm|cm|m|ft|in|%)\)")
_ACCENT = re.compile("[\u0300-\u036f]")


class _Term(NamedTuple):
    """A phrase of the vocabulary. Its `role` is soil, likely, symbol, quality, stop, or a key of the grammar."""

    role: str
    ground: Ground = Ground()
    key: str = ""
    capitals: bool = False


_WORD = _Term("word")
_INCLUSIONS = ("trace", "pocket", "bed")


def weakest(consistencies: Iterable[str]) -> str:
    """The weakest that is stated, or ""."""
    return min(consistencies, key=_STRENGTHS.index, default="")


@lru_cache(maxsize=20_000)
def _key(word: str) -> str:
    word = "%" if word[-1] == "%" else word.lower()
    return word[:-1] if len(word) > 3 and word[-1] == "s" else word


def _tokens(text: str) -> list[str]:
    text = _SIZE.sub(" ", text[:_LONGEST]).strip()
    return _TOKEN.findall(text if text.isascii() else _ACCENT.sub("", unicodedata.normalize("NFKD", text)))


def _keys(phrase: str) -> tuple[str, ...]:
    return tuple(map(_key, _tokens(phrase)))


def _meaning(key: str) -> Ground:
    """A key of the vocabulary, such as "soft organic clay"."""
    said = key.split()
    soil = said[-1] if said[-1] in _SOILS else ""
    return Ground(soil, key if key in _STRENGTHS else "soft" * ("soft" in said), *(each in said for each in _FLAGS))


@cache
def _vocabulary() -> dict[tuple[str, ...], tuple[_Term, ...]]:
    terms: dict[tuple[str, ...], _Term] = {(mark,): _Term(role, key=mark) for mark, role in _MARKS.items()}
    for role, phrases in DESCRIPTIONS["grammar"].items():
        terms |= {_keys(phrase): _Term(role) for phrase in phrases}
    for role, name in (
        ("soil", "soils"),
        ("likely", "likely_soils"),
        ("symbol", "soil_symbols"),
        ("quality", "qualities"),
    ):
        for key, phrases in DESCRIPTIONS[name].items():
            terms |= {_keys(phrase): _Term(role, _meaning(key)) for phrase in phrases}
    return {keys: (term,) for keys, term in terms.items()}


class DescriptionReader:
    """Reads descriptions. `own` gives an office's own words and codes, each with a description that it stands for."""

    def __init__(self, own: Mapping[str, str] | None = None) -> None:
        self._phrases = dict(_vocabulary())
        # A short code, such as "A" or "12", counts only as a clause by itself.
        self._codes: dict[tuple[str, ...], tuple[_Term, ...]] = {}
        self._longest = self._lengths()
        meanings = {_keys(phrase): self._stands_for(meaning) for phrase, meaning in (own or {}).items()}
        for keys, terms in meanings.items():
            is_code = len(joined := "".join(keys)) < 3 or joined.isdigit()
            (self._codes if is_code else self._phrases)[keys] = terms
        self._longest = self._lengths()

    def _stands_for(self, meaning: str) -> tuple[_Term, ...]:
        ground = self.read(meaning)
        return (_Term("soil", ground),) if ground.soil else tuple(self._terms(meaning))

    def _lengths(self) -> dict[str, int]:
        """The length of the longest phrase that starts with each word."""
        return {keys[0]: len(keys) for keys in sorted(filter(None, [*self._phrases, *self._codes]), key=len)}

    def read(self, text: str) -> Ground:
        """The meaning of a description.

        >>> DescriptionReader().read("FAT CLAY (CH) with pockets of peat, gray, very soft")[:3]
        ('clay', 'very soft', False)
        >>> DescriptionReader({"moya": "soft organic silt"}).read("Topsoil over grey moya")[:3]
        ('silt', 'soft', True)
        """
        layers = [_layer(terms) for terms in _layers(_without_denied(self._terms(text)))]
        # Topsoil is stripped, so what counts is the ground beneath it.
        beneath = [each for each in layers[:-1] if each.soil != Soil.TOPSOIL] + layers[-1:]
        ground = min(beneath, key=_weakness)
        return ground._replace(
            organic_soil=ground.organic_soil or ground.soil in (Soil.PEAT, Soil.TOPSOIL),
            made_ground=any(each.made_ground for each in layers),
            expansive=any(each.expansive for each in layers),
        )

    def read_all(self, texts: pd.Series) -> pd.DataFrame:
        """The fields of `Ground` as columns, with a row for each description."""
        codes, distinct = pd.factorize(texts.fillna(""))
        meanings = pd.DataFrame(map(self.read, distinct.tolist()), columns=list(Ground._fields))
        return meanings.astype(Ground.__annotations__).iloc[codes].set_axis(texts.index)

    def _terms(self, text: str) -> list[_Term]:
        """The text as terms, the longest first. Capitals mark the principal soil, unless the whole text is in them."""
        typed = _tokens(text)
        keys, mixed = tuple(map(_key, typed)), not text.isupper()
        terms: list[_Term] = []
        end = 0
        for at, key in enumerate(keys):
            if at < end:
                continue
            if key not in self._longest:
                terms.append(_WORD)
                continue
            for end in range(min(at + self._longest[key], len(keys)), at, -1):
                alone = _STOPS.issuperset(keys[at - 1 : at] + keys[end : end + 1])
                if found := (alone and self._codes.get(keys[at:end])) or self._phrases.get(keys[at:end]):
                    break
            for term in found or (_WORD,):
                if term.role == "soil" and mixed and typed[end - 1].isupper():
                    term = term._replace(capitals=True)
                elif term.role == "symbol" and not (typed[at].isupper() or typed[at] == "Pt" or alone):
                    term = _WORD
                terms.append(term)
        return terms


@cache
def _usual_reader() -> DescriptionReader:
    return DescriptionReader()


def read_description(text: str) -> Ground:
    """The meaning of a description, with no terms of the office's own."""
    return _usual_reader().read(text)


def names_weak_rock(text: str) -> bool:
    """Whether the description of a rock is of one that softens to a soil once it is exposed.

    >>> names_weak_rock("Medium strong grey MUDSTONE"), names_weak_rock("Strong GRANITE")
    (True, False)
    """
    return WORDS["weak_rock"].found_in(words(text[:_LONGEST]))


def _weakness(ground: Ground) -> tuple[bool, int, int]:
    softness = SOFT.index(ground.consistency) if ground.consistency in SOFT and ground.soil in (*FINE, "") else 2
    return ground.soil != Soil.PEAT, softness, _SOILS.index(ground.soil)


def _without_denied(terms: list[_Term]) -> list[_Term]:
    """The terms, with what "no peat" or "peat not encountered" denies turned to plain words."""
    terms = list(terms)
    for start in [at for at, term in enumerate(terms) if term.role in ("no", "absent")]:
        forward = terms[start].role == "no" or start == 0
        passed = ("linking", "of", *_INCLUSIONS) if forward else ("linking", "bed", "stop")
        done = False
        for at in range(start + 1, len(terms)) if forward else range(start - 1, -1, -1):
            role, ground = terms[at][:2]
            if role == "and" and done:
                done = False
            elif role == "quality" and ground.consistency and not (done and forward):
                terms[at] = _WORD
            elif done or role not in (*passed, "soil", "quality"):
                break
            elif role not in passed:
                # "SAND, no organic clay" denies the clay, but "non-organic clay" does not.
                names_minor = role == "quality" and any(each.role == "soil" for each in terms[:start])
                terms[at], done = (
                    _WORD,
                    not (names_minor and any(each.role == "soil" for each in terms[at + 1 : at + 2])),
                )
    return terms


def _layers(terms: list[_Term]) -> Iterator[list[_Term]]:
    """The parts of "A over B". In "TOPSOIL: stubble over clay", the clay is what the topsoil is made of."""
    start, above = 0, ""
    for at, term in enumerate(terms):
        if term.role == "soil":
            above = above or term.ground.soil
        elif term.role == "stop" and not any(each.role == "over" for each in terms[at + 1 : at + 2]):
            above = ""
        elif above and (term.role == "over" or (term.role == "and" and terms[at - 1].ground.soil == Soil.TOPSOIL)):
            below = next(_clauses(terms[at + 1 :]), _Clause())
            if below.soil != Soil.ROCK and (below.soils or (above == Soil.TOPSOIL and term.role == "over")):
                yield terms[start:at]
                start, above = at + 1, ""
    yield terms[start:]


@dataclass
class _Clause:
    """The principal soils of a clause, and what it says of them. A label, such as "(TOPSOIL)", has no other words."""

    soils: list[_Term] = field(default_factory=list)
    likely: list[Ground] = field(default_factory=list)
    qualities: list[Ground] = field(default_factory=list)
    roles: set[str] = field(default_factory=set)

    @property
    def is_label(self) -> bool:
        return self.roles <= {"soil", "symbol", "quality", "linking", "and"}

    @property
    def soil(self) -> str:
        named = [term for term in self.soils if term.capitals] or self.soils
        soils = {term.ground.soil for term in named}
        # In "0.2 m of topsoil, soft clay below", the clay must not be stripped with the topsoil.
        if soils.intersection(FINE) and any(each.consistency in SOFT for each in self.qualities):
            soils.discard(Soil.TOPSOIL)
        return min(soils, key=_SOILS.index, default="")


def _clauses(terms: list[_Term]) -> Iterator[_Clause]:
    stops = [at for at, term in enumerate(terms) if term.role == "stop"]
    for start, end in zip([-1, *stops], [*stops, len(terms)], strict=True):
        if end > start + 1:
            yield _clause(terms[start + 1 : end])


def _clause(terms: list[_Term]) -> _Clause:
    clause, minor = _Clause(), _minor(terms)
    for at, (term, how) in enumerate(zip(terms, minor, strict=True)):
        role, ground = term.role, term.ground
        if role == "word":
            pass
        elif at and terms[at - 1].role == "slightly" and not ground.consistency and role != "soil":
            continue
        elif role == "soil" and not how:
            clause.soils.append(term)
        elif role in ("likely", "symbol") and how != "pocket":
            clause.likely.append(ground)
        elif role == "rubble" and not how:
            clause.qualities.append(Ground(made_ground=True))
        elif role == "quality" and ground.consistency:
            clause.qualities += [ground] * _of_principal(at, terms, minor)
        elif role == "quality" and how in ("", "with"):
            clause.qualities.append(ground._replace(made_ground=ground.made_ground and not how))
        elif role == "soil" and how == "with":
            # Clay with peat is organic.
            clause.qualities.append(Ground(organic_soil=ground.soil == Soil.PEAT, expansive=ground.expansive))
        clause.roles.add(role)
    return clause


def _minor(terms: list[_Term]) -> list[str]:
    """For each term, what makes it a minor part of the ground: "with", "scant" or "pocket"; or "" if nothing does."""
    roles = [*(term.role for term in terms), "comma", "comma"]
    minor = []
    named = awaited = False
    aside, since = "", 0
    for at, term in enumerate(terms):
        role, since = term.role, since + 1
        if role == "word":
            minor.append(aside)
            continue
        role = "scant" if role == "share" and named and roles[at + 1] == "soil" else role
        if role in ("with", "scant") or (role == "of" and named and not aside and roles[at - 1] == "soil"):
            aside, since = "with" if role == "with" else "scant", 0
        elif role == "comma" and aside and not awaited:
            aside = "with" if named else ""
        elif role in _INCLUSIONS and (roles[at + 1] == "of" or (role == "trace" and roles[at + 1] != "comma")):
            aside, awaited = "pocket", True
        elif role in ("weathered", "decomposed") and aside == "scant" and since > 1:
            aside = ""
        # Before the principal soil, "with" may only add a colour, as in "grey with some orange silty CLAY".
        how = aside if named or aside == "pocket" or (since <= 3 and not term.capitals) else ""
        leads_on = roles[at + 2] == "of" or (roles[at + 1] == "trace" and roles[at + 2] != "comma")
        if roles[at + 1] in _INCLUSIONS and not leads_on and not term.capitals:
            how = "pocket"
        if role == "soil" or (role in ("quality", "rubble") and not term.ground.consistency):
            awaited = False
            if role == "soil" and not how:
                named, aside = True, ""
        minor.append(how)
    return minor


def _of_principal(at: int, terms: list[_Term], minor: list[str]) -> bool:
    """Whether a consistency is the principal soil's, and not that of a minor one in the same phrase."""
    if at and terms[at - 1].role in ("with", "scant") and any(term.role == "soil" for term in terms[:at]):
        return False
    if at + 1 < len(terms) and terms[at + 1].role in ("pocket", "bed"):
        return False
    of_coarse = terms[at].ground.consistency.endswith(("loose", "dense"))
    # English puts it before its noun. The other languages put it after.
    for others, minors in (
        (range(at + 1, len(terms)), ("with", "scant", "pocket")),
        (range(at - 1, -1, -1), ("pocket",)),
    ):
        for other in others:
            role, ground = terms[other][:2]
            if role in ("with", "scant") or (role == "comma" and minor[other] != "pocket"):
                break
            if role == "soil":
                suits = ground.soil == Soil.ROCK or of_coarse != (ground.soil in (*FINE, Soil.PEAT))
                if minor[other] in minors and minor[at] and suits:
                    return False
                break
    return True


def _layer(terms: list[_Term]) -> Ground:
    """The meaning of the description of one layer."""
    clauses = list(_clauses(terms))
    if not any(clause.soils for clause in clauses):
        clauses = list(_clauses([term for term in terms if term.role != "bed"]))
    at = next((at for at, clause in enumerate(clauses) if clause.soils), len(clauses))
    heading, later = clauses[: at + 1], clauses[at + 1 :]
    likely = [ground for clause in clauses for ground in clause.likely]
    # "Grass, CH" is clay.
    beneath = [each for each in likely if each.soil not in (Soil.TOPSOIL, "")] or likely
    soil = clauses[at].soil if at < len(clauses) else min((each.soil for each in beneath), key=_SOILS.index, default="")
    if soil == Soil.ROCK:
        soil, heading = _weathered(heading, later)
    if soil == Soil.TOPSOIL and later and later[0].soils:
        # "TOPSOIL (fibrous peat)" gives the layer, and then what it is made of.
        soil, heading = Soil.PEAT if later[0].soil == Soil.PEAT else soil, [*heading, later[0]]
    for clause in later:
        labels = [*(term.ground for term in clause.soils), *clause.likely] * clause.is_label
        capitals = [term.ground for term in clause.soils if term.capitals]
        if any(each.soil == Soil.PEAT for each in (*labels, *capitals)):
            soil = Soil.PEAT
        elif any(each.soil == Soil.TOPSOIL for each in labels) and soil != Soil.PEAT:
            soil = Soil.TOPSOIL
    # Any other clause speaks of the principal soil unless it names another, as "Gravel is loose" does.
    kin = ("", soil, *(FINE if soil in FINE else ()))
    said = [*heading, *(clause for clause in later if clause.soil in kin)]
    named = [term.ground for clause in said for term in clause.soils]
    stated = [each for clause in said for each in clause.qualities]
    every = [*named, *stated, *(each for each in likely if each.soil in kin)]
    consistency = weakest(each.consistency for each in stated) or weakest(each.consistency for each in named)
    made = [each for clause in (*heading, *filter(_names_origin, later)) for each in clause.qualities]
    return Ground(
        str(soil),
        consistency if soil != Soil.ROCK else "",
        any(each.organic_soil for each in every) and soil != Soil.ROCK,
        any(each.made_ground for each in (*named, *likely, *made)),
        any(each.expansive for each in every),
    )


def _names_origin(clause: _Clause) -> bool:
    """Whether "fill" in a later clause is said of the stratum, and not of its joints or its gravel."""
    return not clause.roles & {"soil", "rubble", *_INCLUSIONS}


def _weathered(heading: list[_Clause], later: list[_Clause]) -> tuple[str, list[_Clause]]:
    """Rock, or the soil that it has weathered to ("" if that is not named); and the clauses that describe it."""
    roles = set().union(*(clause.roles for clause in (*heading, *later[:1])))
    for clause in (heading[-1], *later[:1]):
        soil = min((term.ground.soil for term in clause.soils), key=_SOILS.index, default="")
        described = "weathered" in roles or any(each.consistency for each in clause.qualities)
        if soil not in ("", Soil.ROCK) and ("decomposed" in roles or (described and soil in (*FINE, Soil.SAND))):
            return soil, [*heading, clause]
    very_soft = any(each.consistency == Consistency.VERY_SOFT for each in heading[-1].qualities)
    return "" if "decomposed" in roles or (very_soft and "weathered" in roles) else Soil.ROCK, heading
