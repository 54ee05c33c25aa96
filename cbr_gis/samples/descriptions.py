"""What a description says of the ground: its principal soil and consistency, and whether it is organic or made.

A description in the style of BS 5930 writes the principal soil in capitals, with adjectives before it and minor
constituents after it. Ordinary descriptions keep that order without the capitals. Where two readings remain, as in
"SAND and GRAVEL" or "soft to firm", the weaker is taken.
"""

import re
import unicodedata
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

import pandas as pd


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

    soil: str
    consistency: str
    organic_soil: bool
    made_ground: bool
    expansive: bool


def _any_of(pattern: str) -> re.Pattern[str]:
    """For text in lower case, which is several times quicker to search than any case."""
    return re.compile(rf"\b(?=[a-z])(?:{pattern})\b")


# The words are English, Spanish, Portuguese and French, without accents.
_SOIL_WORDS = {
    Soil.PEAT: "peats?|muskeg|muck|turbas?|turfas?|tourbes?",
    Soil.TOPSOIL: "top ?soil|(?:tierra|terra|terre|capa|camada|suelo|solo) vegetale?",
    Soil.CLAY: "clays?|clayey soil|marl|black cotton|b ?c soil|arcillas?|argilas?|argiles?|marne|marga"
    "|(?:suelo|solo|sol) (?:arcilloso|argiloso|argileux)",
    Soil.SILT: "silts?|silty soil|loam|loess|limos?|siltes?|limons?|(?:suelo|solo|sol) (?:limoso|siltoso|limoneux)",
    Soil.SAND: "sands?|sandy soil|arenas?|areias?|sables?|(?:suelo|solo|sol) (?:arenoso|sableux)",
    Soil.GRAVEL: "gravels?|gravelly soil|hardcore|m(?:oo|u)rr?[au]m|gravas?|cascalhos?|pedregulhos?|graviers?|graves?"
    "|graveleux",
    Soil.COBBLES: "cobbles?|boulders?|bolos|bolones|matacoes|galets|blocs",
    Soil.ROCK: "(?:bed|seat)?rock|[a-z]{3,9}stone|basalt|granite|granodiorite|dolerite|gabbro|andesite|rhyolite"
    "|trachyte|tuff|gneiss|schist|slate|shale|chalk|coal|(?:meta)?quartzite|psammite|(?:semi)?pelite|greywacke"
    "|conglomerate|agglomerate|breccia|roca|rocha|roche|rocher",
}
_SOILS = _any_of("|".join(_SOIL_WORDS.values()))
_VERY = "(?:very|extremely|v|muy|muito|tres) "
_SOFT, _STIFF = "soft|bland[ao]|mole|molle|mou", "stiff|rigid[ao]|rij[ao]|raide"
_LOOSE, _DENSE = "loose|suelt[ao]|fof[ao]|lache", "dens[eao]|compact[ao]"
_CONSISTENCY_WORDS = {
    Consistency.VERY_SOFT: f"{_VERY}(?:{_SOFT}|low strength)",
    Consistency.SOFT: f"{_SOFT}|low strength",
    Consistency.FIRM: "firme?|ferme|medium (?:stiff|strength)",
    Consistency.STIFF: f"{_STIFF}|high strength",
    Consistency.VERY_STIFF: f"{_VERY}(?:{_STIFF}|high strength)",
    Consistency.HARD: "hard|dur[aoe]?",
    Consistency.VERY_LOOSE: f"{_VERY}(?:{_LOOSE})",
    Consistency.LOOSE: _LOOSE,
    Consistency.MEDIUM_DENSE: f"(?:medium|moderately|medianamente|moyennement) (?:{_DENSE})",
    Consistency.DENSE: _DENSE,
    Consistency.VERY_DENSE: f"{_VERY}(?:{_DENSE})",
}
_CONSISTENCIES = _any_of("|".join(_CONSISTENCY_WORDS.values()))
_INCLUSION = (
    "pockets?|lens(?:es)?|bands?|laminae|laminations?|partings?|seams?|traces?|inclusions?|fragments?|lumps?|nodules?"
    "|lentes?|bolsas?|bolsoes|trazas?|vestigios?|poches?|lentilles?"
)
# The words before or after a soil that make it only an inclusion, a size or a smell, or that deny it.
_MINOR_BEFORE = _any_of(
    rf"(?:{_INCLUSION}|free) (?:of|de)(?: (?!in )\w+){{0,4}}(?= $)"
    r"|(?:trace|no|not|non|without|sin|sem|sans|pas de)(?= $)"
)
_MINOR_AFTER = re.compile(rf" (?:{_INCLUSION}|sized?|free|bound|like|odou?r|stain\w*|probe)\b")
# What follows one of these qualifies the soil before it, or is another stratum.
_AFTERWORD = _any_of(
    "with|w|containing|including|occasional|rare|frequent|some|little|over|overlying|on|onto|above|below|under|underlain"
    "|beneath|recovered|con|com|avec|sobre|sur|bajo|sob|sous"
)
_OVER = _any_of("over|overlying|onto|underlain by|sobre")
_ACCENT = re.compile("[\u0300-\u036f]")
_CLAUSE_END = re.compile(r"\.(?<!\b[A-Za-z]\.)(?!\d)|[;()\[\]]")
_ORGANIC = _any_of("organic[ao]?|organique|peaty|turbos[ao]|turfos[ao]|tourbeu(?:x|se)")
_HARDLY = _any_of(r"(?:slightly|low|no|non|not|rare|occasional|traces?(?: of)?|sin|sem|sans|peu) (?:mati?er\w+ )?\w+")
_MADE_GROUND = re.compile(r"made[ -]?(?:up )?ground|\((?:back)?fill\)")
_FILL = _any_of(r"(?:back)?fill|tarmac\w*|asphalt|concrete|hardcore|rellenos?|aterros?|remblais?")
_EXPANSIVE = re.compile(r"(?<!no )(?<!not )(?<!non[ -])(?<!slightly )\b(?:expansive|swelling|black.cotton|b ?c soil)")
_LONGEST = 600


@lru_cache(maxsize=20_000)
def read_description(text: str) -> Ground:
    """The meaning of a description.

    >>> read_description("Soft to firm grey peaty CLAY with pockets of PEAT")
    Ground(soil='clay', consistency='soft', organic_soil=True, made_ground=False, expansive=False)
    >>> read_description("MADE GROUND (loose sand and gravel)")
    Ground(soil='sand', consistency='loose', organic_soil=False, made_ground=True, expansive=False)
    """
    plain = text[:_LONGEST]
    if not plain.isascii():
        plain = _ACCENT.sub("", unicodedata.normalize("NFKD", plain))
    clauses = map(_principal, _CLAUSE_END.split(plain))
    soil, leading = None, ""
    for soil, words in clauses:
        leading += f" {words}"
        if soil:
            break
    # "TOPSOIL (fibrous peat)" gives the layer, and then what it is made of.
    if soil is Soil.TOPSOIL and next(clauses, (None,))[0] is Soil.PEAT:
        soil = Soil.PEAT
    said = set(map(_meaning, _CONSISTENCIES.findall(leading))) if soil is not Soil.ROCK else set()
    lower = plain.lower()
    organic = "high organic" in lower or (_ORGANIC.search(leading) and _ORGANIC.search(_HARDLY.sub("", leading)))
    return Ground(
        soil=str(soil or ""),
        consistency=next((each.value for each in _CONSISTENCY_WORDS if each in said), ""),
        organic_soil=soil in (Soil.PEAT, Soil.TOPSOIL) or bool(organic),
        made_ground=bool(_MADE_GROUND.search(lower) or _FILL.search(leading)),
        expansive=bool(_EXPANSIVE.search(lower)),
    )


@lru_cache(maxsize=20_000)
def _principal(clause: str) -> tuple[Soil | None, str]:
    """The principal soil of a clause, and the words that describe it, in lower case."""
    typed = " ".join(re.findall(r"[A-Za-z0-9]+|,", clause))
    clause, soils, minor, previous = typed.lower(), [], [], 0
    for soil in _SOILS.finditer(clause):
        said = _MINOR_BEFORE.search(clause, max(previous, soil.start() - 60), soil.start())
        if said or _MINOR_AFTER.match(clause, soil.end()):
            minor.append((said or soil).start())
        else:
            soils.append(soil)
        previous = soil.end()
    # One entry that runs down into peat holds peat.
    if (over := _OVER.search(clause)) and any(_meaning(each[0]) is Soil.PEAT for each in soils):
        below = _principal(typed[over.end() :])
        if below[0] is Soil.PEAT:
            return below
    if not typed.isupper():
        soils = [each for each in soils if typed[each.start() : each.end()].isupper()] or soils
    start = soils[0].end() if soils else 0
    afterword = _AFTERWORD.search(clause, start)
    end = min([afterword.start() if afterword else len(clause), *(at for at in minor if at >= start)])
    named = {_meaning(each[0]) for each in soils if each.start() < end}
    return next((soil for soil in _SOIL_WORDS if soil in named), None), clause[:end]


@lru_cache(maxsize=1000)
def _meaning(words: str) -> StrEnum:
    """The soil or consistency that these words name."""
    patterns: list[tuple[StrEnum, str]] = [*_SOIL_WORDS.items(), *_CONSISTENCY_WORDS.items()]
    return next(meaning for meaning, pattern in patterns if re.fullmatch(pattern, words))


def read_descriptions(texts: pd.Series) -> pd.DataFrame:
    """The fields of `Ground` as columns, with a row for each description."""
    codes, distinct = pd.factorize(texts.fillna(""))
    meanings = pd.DataFrame([read_description(text) for text in distinct.tolist()], columns=list(Ground._fields))
    types = {"soil": str, "consistency": str, "organic_soil": bool, "made_ground": bool, "expansive": bool}
    return meanings.astype(types).iloc[codes].set_axis(texts.index)
