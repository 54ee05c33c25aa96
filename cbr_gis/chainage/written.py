"""Find the chainages in a cell, before it is known what they mean."""

import math
import re
from typing import NamedTuple

from cbr_gis.io.numerals import NUMBER, tidy, to_float

_RUN_ON = r"(?!m\b|ft\b|to\b)(?:[.,]?[^\s.,;)/-]+| \d+)"
_PREFIX = r"(?:(?<![a-z])(?P<prefix>km|[a-z]?k|p\.? ?k|pr|ch(?:ainage)?|sta(?:tion)?|est(?:aca)?|prog|sv)[.:]? ?)"
_STATION = r"(?P<sign>(?<!\w)-)?(?<![\d.,/+])(?P<whole>\d{1,6}) ?(?P<mark>[+/]) ?(?P<rest>\d{1,3}(?:[.,]\d+)?)(?![\d+])"
# A letter against the digits may be a mistyped one of them, as in I2+350 or 1+45O.
_STATIONS = re.compile(rf"(?:{_PREFIX}|(?<!\b[oil])(?<!\d[a-z])){_STATION}(?!/\d)(?=(?P<run_on>{_RUN_ON})?)")
_SIDE = r"(?:[ ,(]+(?:[lr](?:hs|t)?|left|right|c/?l|bhs|b/s|l[de]|m[di])\b\)?)?"
_PLAIN = re.compile(
    rf"{_PREFIX}?(?P<sign>-)?\+?(?P<number>{NUMBER})(?: ?(?:-|to|a|à) ?(?P<upper>{NUMBER}))? ?(?P<unit>km|m|ft)?{_SIDE}"
)
_PLAIN_IN_TEXT = re.compile(r"\b(?:km|pk|ch|chainage)[.:]? ?\d+(?:[.,]\d+)*(?![\w+/]|[.,]\w)")
_BEFORE_ZERO = re.compile(r"^0 ?- ?(0\d\d(?:[.,]\d+)?)$")
KM_WORDS = re.compile(r"\b(km|kms|[a-z]?k|p\.? ?k|pr|kilomet\w+|quilomet\w+)\b")
_LONGEST_TEXT = 300


class Written(NamedTuple):
    """One chainage before its notation is known. A plain number has no `mark`, and is all in `rest`.

    `run_on` says that other characters follow the last digit, so that one may have been meant for a digit.
    """

    rest: float
    whole: int = 0
    sign: int = 1
    mark: str = ""
    digits: int = 0
    unit: str = ""
    run_on: bool = False


def read_written(cell: str | float, decimal: str) -> tuple[Written, ...]:
    """The chainage in a cell, or both ends of a range; empty if there is none."""
    if isinstance(cell, float):
        return (Written(cell),) if math.isfinite(cell) else ()
    if decimal != "comma" and len(cell) < 20 and cell.replace(".", "", 1).isdecimal():
        return (Written(float(cell)),)
    text = _BEFORE_ZERO.sub(r"-0+\1", tidy(cell[:_LONGEST_TEXT]))
    if plain := _PLAIN.fullmatch(text):
        unit = plain["unit"] or _prefix_unit(plain["prefix"])
        sign = -1 if plain["sign"] else 1
        numbers = [to_float(each, "" if unit == "km" else decimal) for each in plain.group("number", "upper") if each]
        return tuple(Written(number, sign=sign, unit=unit) for number in numbers if not math.isnan(number))
    ends: list[Written] = []
    for match in _STATIONS.finditer(text):
        rest = match["rest"].replace(",", ".")
        # The dash of "12+350 -12+450" joins a range; it is not a sign.
        sign = -1 if match["sign"] and not (ends and ends[0].sign > 0) else 1
        digits, unit = len(rest.partition(".")[0]), _prefix_unit(match["prefix"])
        ends.append(Written(float(rest), int(match["whole"]), sign, match["mark"], digits, unit, bool(match["run_on"])))
    if not ends and (inside := chainage_in(text)) and inside != text:
        return read_written(inside, decimal)
    return tuple(ends) if len(ends) <= 2 else ()


def _prefix_unit(prefix: str | None) -> str:
    return "km" if prefix and KM_WORDS.fullmatch(prefix) else "estaca" if prefix in ("est", "estaca") else ""


def chainage_in(text: str) -> str:
    """The chainage inside a free-text reference, or "".

    >>> chainage_in("Pit 4, Km 0+115 RHS"), chainage_in("1431/S/21")
    ('km 0+115', '')
    """
    text = tidy(text[:_LONGEST_TEXT])
    found = [
        match[0] + (match["run_on"] or "")
        for match in _STATIONS.finditer(text)
        if match["prefix"] or (match["mark"] == "+" and len(match["rest"]) > 1)
    ]
    return " to ".join(found[:2] or _PLAIN_IN_TEXT.findall(text)[:1])


def beside_chainage(text: str) -> str:
    """What follows the chainage in a cell, such as an offset.

    >>> beside_chainage("11+68.26 82.40R")
    '82.40r'
    """
    text = tidy(text[:_LONGEST_TEXT])
    ends = [match.end() for match in _STATIONS.finditer(text)]
    if not ends and (plain := _PLAIN.fullmatch(text)):
        ends = [max(plain.end(name) for name in ("number", "upper", "unit"))]
    return text[ends[-1] :].strip(" ,;()@") if ends else ""
