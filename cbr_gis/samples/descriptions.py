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


def _any_of(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})\b", re.IGNORECASE)


def _named(patterns: dict[Soil, str] | dict[Consistency, str]) -> re.Pattern[str]:
    return _any_of("|".join(f"(?P<{each.name}>{pattern})" for each, pattern in patterns.items()))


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
_SOILS, _ANY_SOIL = _named(_SOIL_WORDS), "|".join(_SOIL_WORDS.values())
_VERY = "(?:very|extremely|v|muy|muito|tres) "
_SOFT, _STIFF = "soft|bland[ao]|mole|molle|mou", "stiff|rigid[ao]|rij[ao]|raide"
_LOOSE, _DENSE = "loose|suelt[ao]|fof[ao]|lache", "dens[eao]|compact[ao]"
_CONSISTENCIES = _named({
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
})  # fmt: skip
_INCLUSION = (
    "pockets?|lens(?:es)?|bands?|laminae|laminations?|partings?|seams?|traces?|inclusions?|fragments?|lumps?|nodules?"
    "|lentes?|bolsas?|bolsoes|trazas?|vestigios?|poches?|lentilles?"
)
# A soil that is only an inclusion, a size or a smell, or is denied, with the words that say so.
_MINOR_SOIL = _any_of(
    rf"(?:{_INCLUSION}|free) (?:of|de) (?:(?!in )\w+ ){{0,4}}?(?:{_ANY_SOIL})"
    rf"|(?:trace|no|not|non|without|sin|sem|sans|pas de) (?:{_ANY_SOIL})"
    rf"|(?:{_ANY_SOIL}) (?:{_INCLUSION}|sized?|free|bound|like|odou?r|stain\w*|probe)"
)
# What follows one of these qualifies the soil before it, or is another stratum.
_AFTERWORD = _any_of(
    "with|w|containing|including|occasional|rare|frequent|some|little|over|overlying|on|onto|above|below|under|underlain"
    "|beneath|recovered|con|com|avec|sobre|sur|bajo|sob|sous"
)
_ACCENT = re.compile("[\u0300-\u036f]")
_CLAUSE_END = re.compile(r"(?<!\b[A-Za-z])\.(?!\d)|[;()\[\]]")
_ORGANIC = _any_of("organic[ao]?|organique|peaty|turbos[ao]|turfos[ao]|tourbeu(?:x|se)")
_HARDLY_ORGANIC = _any_of(
    r"(?:slightly|low|no|non|not|rare|occasional|traces?(?: of)?|sin|sem|sans|peu) (?:mati?er\w+ )?\w+"
)
_MADE_GROUND = _any_of("made (?:up )?ground")
_FILL = _any_of(r"(?:back)?fill|tarmac\w*|asphalt|concrete|hardcore|rellenos?|aterros?|remblais?")
_LONGEST = 600


@lru_cache(maxsize=20_000)
def read_description(text: str) -> Ground:
    """The meaning of a description.

    >>> read_description("Soft to firm grey peaty CLAY with pockets of PEAT")
    Ground(soil='clay', consistency='soft', organic_soil=True, made_ground=False)
    >>> read_description("MADE GROUND (loose sand and gravel)")
    Ground(soil='sand', consistency='loose', organic_soil=False, made_ground=True)
    """
    plain = _ACCENT.sub("", unicodedata.normalize("NFKD", text[:_LONGEST]))
    clauses = [" ".join(re.findall(r"\w+|,", clause)) for clause in _CLAUSE_END.split(plain)]
    soil, leading = None, ""
    for at, clause in enumerate(clauses):
        soil, words = _principal(clause)
        leading += f" {words}"
        if soil:
            # "TOPSOIL (fibrous peat)" gives the layer, and then what it is made of.
            if soil is Soil.TOPSOIL and _principal(" ".join(clauses[at + 1 : at + 2]))[0] is Soil.PEAT:
                soil = Soil.PEAT
            break
    said = {match.lastgroup for match in _CONSISTENCIES.finditer(leading)} if soil is not Soil.ROCK else set()
    organic = _ORGANIC.search(_HARDLY_ORGANIC.sub("", leading)) or "high organic" in plain.lower()
    made = _MADE_GROUND.search(plain) or _FILL.search(leading) or any(map(_FILL.fullmatch, clauses))
    return Ground(
        soil=str(soil or ""),
        consistency=next((each.value for each in Consistency if each.name in said), ""),
        organic_soil=soil in (Soil.PEAT, Soil.TOPSOIL) or bool(organic),
        made_ground=bool(made),
    )


def _principal(clause: str) -> tuple[Soil | None, str]:
    """The principal soil of a clause, and the words that describe it."""
    clause = _MINOR_SOIL.sub("with", clause)
    soils = list(_SOILS.finditer(clause))
    if not clause.isupper():
        soils = [each for each in soils if each[0].isupper()] or soils
    if not soils:
        return None, _AFTERWORD.split(clause)[0]
    afterword = _AFTERWORD.search(clause, soils[0].end())
    end = afterword.start() if afterword else len(clause)
    named = {each.lastgroup for each in soils if each.start() < end}
    return next(soil for soil in Soil if soil.name in named), clause[:end]


def read_descriptions(texts: pd.Series) -> pd.DataFrame:
    """The fields of `Ground` as columns, with a row for each description."""
    codes, distinct = pd.factorize(texts.fillna(""))
    meanings = pd.DataFrame([read_description(text) for text in distinct.tolist()], columns=list(Ground._fields))
    types = {"soil": str, "consistency": str, "organic_soil": bool, "made_ground": bool}
    return meanings.astype(types).iloc[codes].set_axis(texts.index)
