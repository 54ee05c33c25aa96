"""Whether a laboratory CBR was soaked. AGS has no flag for it, only free text."""

import re

from cbr_gis.samples.kinds import CbrKind
from cbr_gis.samples.vocabulary import WORDS, words

_SOAK = r"(?:soak|immers|submer[gs]|saturat)\w*"
# A blank on a laboratory's form, or a standard that only allows soaking.
_UNDECIDED = re.compile(
    rf"{_SOAK}[a-z ]{{0,12}}?(?:[:=] *(?:-+ *)?(?=$|[.;,)])"
    r"|[:= (]+(?:n/?a\b|not applicable|optional|(?:if|where|as) (?:req|appl|spec)))"
)
_NOT_SOAKED = re.compile(
    rf"\b(?:un|non|not?|without|before|prior to)[ -]?(?:been |any )?{_SOAK}"
    rf"|(?<![\d.])\b0 (?:days?|h\w*) {_SOAK}"
    rf"|{_SOAK}(?: details| time| period| was)?[:=? -]+"
    r"(?:(?:no|n|none|nil)\b(?! *(?:change|swell|movement))|false|not\b|0(?:\.0+)?(?!\.?\d))"
)
_SOAKED = re.compile(
    rf"\b(?:pre)?{_SOAK}|\b(?:under ?|in (?:tap )?)water\b(?! content)"
    r"|\b(?:swell|consolidat|height|movement).{0,60}\bdays?\b"
)
_PERIOD = re.compile(r"(?:yes\W*)?(?:[1-9][\d.]*|four|seven) ?-?(?:$|(?:d|days?|h|hrs?|hours?|weeks?)\b)")
_LONGEST = 2000


def soaking_kind(details: str, remarks: str) -> CbrKind:
    """The kind of a laboratory CBR. Silence means that it is only known as tested.

    `details` is the cell for details of soaking. It comes before the remarks, and there a period alone is enough.

    >>> [soaking_kind(*said).value for said in [("96 hrs", ""), ("", "Swell over 4 days"), ("", "Cured 4 days")]]
    ['soaked', 'soaked', 'as_tested']
    """
    stated = words(details)
    if stated in WORDS["no"] or re.fullmatch(r"none|nil|0(\.0+)?( [dh]\w*)?", stated):
        return CbrKind.UNSOAKED
    for text, affirmed in ((details, stated in WORDS["yes"] or _PERIOD.match(details.lower())), (remarks, False)):
        said = _UNDECIDED.sub("", text[:_LONGEST].lower())
        if _NOT_SOAKED.search(said):
            return CbrKind.UNSOAKED
        if affirmed or _SOAKED.search(said):
            return CbrKind.SOAKED
    return CbrKind.AS_TESTED
