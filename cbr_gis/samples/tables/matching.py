"""Decide which column of a sheet holds each field."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np

from cbr_gis.errors import InputError
from cbr_gis.io.numerals import cell_text, is_blank, read_numbers
from cbr_gis.samples.descriptions import read_description
from cbr_gis.samples.kinds import CBR_COLUMNS
from cbr_gis.samples.schema import COLUMNS, FIELDS, INDEX_TESTS
from cbr_gis.samples.tables.cells import read_cbr_cell
from cbr_gis.samples.tables.headers import (
    FULL_MATCH,
    MESH_SIZES,
    PARTIAL_MATCH,
    WEAK_MATCH,
    Header,
    Meaning,
    meaning_of,
    says_sieves,
)
from cbr_gis.samples.tables.layout import Sheet
from cbr_gis.samples.vocabulary import WEAK, WORDS, is_no, is_yes, kind_in, words
from cbr_gis.settings import Settings

CBR_FIELDS = ("cbr", *CBR_COLUMNS)
RESULT_FIELDS = (*INDEX_TESTS, *CBR_FIELDS, "silt", "clay", "dcp_rate")
_NUMERIC_FIELDS = (*RESULT_FIELDS, "x", "y", "depth", "depth_to", "level", "hole_depth")
_ONE_ONLY = (*_NUMERIC_FIELDS, "chainage", "latitude", "longitude", "offset")
_STRENGTHS = ("undrained_strength", "unconfined_strength")
_SEVERAL = (*CBR_FIELDS, *_STRENGTHS, "description")
_SOIL_FIELDS = {"description", "uscs", "geology"}
_DEPTH_FIELDS = {"depth", "depth_to", "thickness", "top_level", "base_level"}
_CAN_DO_WITHOUT = ("moisture", "swell", "free_swell", "organic", "depth_to", "level", "hole_depth")
_FRACTIONS = ("gravel", "sand", "fines")
_OTHER_SPELLINGS = {"easting": "x", "northing": "y", "lat": "latitude", "lon": "longitude", "sample": "sample_id"}


class ColumnError(InputError):
    """Columns could not be matched. `details` lets a form offer the correction."""

    def __init__(self, message: str, columns: list[dict[str, Any]]) -> None:
        super().__init__(message)
        self.details = {"columns": columns, "fields": FIELDS}


@dataclass
class Matches:
    """The columns of a sheet by field, its sieve sizes by column, and the unit that each column was read in.

    A CBR may have several columns, for its ends or penetrations. So may a strength, and a description with its codes.
    `searched` holds columns of free text in which a field was found, `unneeded` the fields that may be left blank,
    and `settled` those that --column has chosen or turned off, which are not looked for.
    """

    sheet: Sheet
    unneeded: frozenset[str] = frozenset()
    settled: set[str] = field(default_factory=set)
    fields: dict[str, list[int]] = field(default_factory=dict)
    sieves: dict[int, float] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)
    searched: dict[int, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    unitless_depth: str = ""

    def __contains__(self, name: str) -> bool:
        return name in self.fields

    def among(self, *names: str) -> list[str]:
        """Those of these fields that the sheet has."""
        return [name for name in names if name in self.fields]

    def forget(self, *names: str) -> None:
        """Take the columns of these fields as unread."""
        self.fields = {name: columns for name, columns in self.fields.items() if name not in names}

    def say(self, text: str, kind: type[str] = str) -> None:
        """Add a note on the sheet, which may be a `WarningNote`."""
        self.notes.append(kind(f"{self.sheet.source}: {text}"))

    @property
    def is_own_output(self) -> bool:
        """Whether cbr-gis wrote the table, so that its lengths are in metres."""
        return self.sheet.is_own_output

    @contextmanager
    def reading(self, *names: str) -> Iterator[None]:
        """If these fields cannot be read but are not needed, leave them blank with a note."""
        try:
            yield
        except InputError as error:
            if not self.unneeded.issuperset(names):
                raise
            self.forget(*names)
            self.notes.append(f"{FIELDS[names[0]]} is not needed here, and was left blank. {error}")

    def cells(self, name: str) -> np.ndarray:
        return self.sheet.columns[self.fields[name][0]]

    def header(self, name: str) -> str:
        return self.sheet.headers[self.fields[name][0]].text

    def column_of(self, name: str) -> int | None:
        """The column that holds a field, or in whose text it was found."""
        return next(iter(self.fields.get(name) or [at for at in self.searched if self.searched[at] == name]), None)

    def describe(self) -> list[dict[str, Any]]:
        """Every header, with the field and unit that it was read as."""
        read_as = {at: (name, "") for at, name in self.searched.items()}
        read_as |= {at: (name, self.units.get(name, "")) for name, columns in self.fields.items() for at in columns}
        read_as |= {at: ("sieve", f"% passing {size:g} mm") for at, size in self.sieves.items()}
        return [
            dict(zip(("source", "header", "field", "unit"), (self.sheet.source, header.text, *read), strict=True))
            for at, header in enumerate(self.sheet.headers)
            if header.text and (read := read_as.get(at, (None, "")))
        ]


def chosen_headers(settings: Settings) -> dict[str, list[str]]:
    """The headers that --column gives for each field; none for a field that it turns off."""
    chosen: dict[str, list[str]] = {}
    for pair in settings.column:
        name, equals, header = pair.partition("=")
        name = words(name).replace("p 425", "p425").replace("d 60", "d60").replace(" ", "_")
        name = f"cbr_{name}" if f"cbr_{name}" in FIELDS else _OTHER_SPELLINGS.get(name, name)
        if not equals or name not in (*FIELDS, "sieve"):
            raise InputError(f"--column is {pair!r}, but must be FIELD=HEADER. The fields are {', '.join(FIELDS)}.")
        chosen.setdefault(name, []).extend(filter(None, [header.strip().strip("'\"")]))
    return chosen


def columns_headed(sheet: Sheet, wanted: str) -> list[int]:
    """The columns whose header is `wanted`: exactly if any is, else apart from case, punctuation and other rows."""
    exact = [at for at, header in enumerate(sheet.headers) if header.text == wanted]
    return exact or [
        at
        for at, header in enumerate(sheet.headers)
        if words(wanted) in filter(None, map(words, (header.text, " ".join(header.own), *header.own)))
    ]


def match_columns(sheet: Sheet, settings: Settings, unneeded: frozenset[str] = frozenset()) -> Matches:
    """Match by --column, then by the vocabulary. Two equal claims to one measured field are an error."""
    matches = Matches(sheet, unneeded)
    chosen = chosen_headers(settings)
    for name, headers in chosen.items():
        if name != "sieve" and (columns := [at for header in headers for at in columns_headed(sheet, header)[:1]]):
            matches.fields[name] = columns if name in _SEVERAL else columns[:1]
    for header in settings.compare:
        if columns := columns_headed(sheet, header):
            matches.fields[f"compare:{header}"] = columns[:1]
    taken = {at for columns in matches.fields.values() for at in columns}
    settled = matches.settled = {name for name, headers in chosen.items() if not headers or name in matches}
    if not matches.is_own_output:
        settled.add("span")
    if "cbr" in settled:
        settled.update(("cbr_soaked", "cbr_as_tested", "cbr_unsoaked"))

    claims: dict[str, dict[int, int]] = {}
    meanings = _with_soil_found(sheet, list(map(meaning_of, sheet.headers)), settled)
    named = {meaning.field for meaning in meanings} | set(matches.fields)
    is_log = bool(named & _SOIL_FIELDS and named & {"hole", "sample_id", "chainage"})
    for at, meaning in enumerate(meanings):
        if matches.is_own_output and (name := sheet.headers[at].text) in COLUMNS:
            meaning = Meaning(name, FULL_MATCH)
        # "Soaked" alone heads either results, or a yes or no for the CBR beside it.
        if meaning == Meaning("cbr_soaked", WEAK_MATCH) and all(map(_says_if_soaked, _examples(sheet.columns[at]))):
            meaning = Meaning("cbr_kind", WEAK_MATCH)
        if at in taken or meaning.field in ("", *settled):
            continue
        if not _fits(meaning, sheet.headers[at], sheet.columns[at], is_log):
            continue
        if meaning.size:
            matches.sieves[at] = meaning.size
        else:
            claims.setdefault(meaning.field, {})[at] = meaning.strength
    if not any(size < 1 or says_sieves(sheet.headers[at].text) for at, size in matches.sieves.items()):
        matches.sieves.clear()
    _renumber_meshes(matches)
    for name, strengths in claims.items():
        filled = {at: strength for at, strength in strengths.items() if _examples(sheet.columns[at])} or strengths
        best = [at for at, strength in filled.items() if strength == max(filled.values()) or name in _STRENGTHS]
        if name == "description" and max(filled.values()) > WEAK_MATCH:
            matches.fields[name] = _descriptions(sheet, filled)
            continue
        with matches.reading(name):
            if columns := _settle(name, best, matches):
                matches.fields[name] = columns
    _forget_lone_headers(matches, claims)
    if settings.by and (columns := columns_headed(sheet, settings.by)):
        matches.fields = {"strip": columns[:1]} | {name: at for name, at in matches.fields.items() if name != "strip"}
    return matches


def _forget_lone_headers(matches: Matches, claims: dict[str, dict[int, int]]) -> None:
    """Some headers count only together: X with Y, and G with S and F, since G alone may be specific gravity."""
    lettered = [name for name in _FRACTIONS if max(claims.get(name, {0: 0}).values()) == WEAK_MATCH]
    # "From" and "To" alone are depths only in a log or a sounding. Beside results, it takes both.
    bare = [
        name for name in matches.among("depth", "depth_to") if name in claims and words(matches.header(name)) in WEAK
    ]
    logged = next((name for name in (*_SOIL_FIELDS, "dcp_blows", "dcp_rate") if name in matches), "description")
    ends = ("depth", "depth_to") if matches.among(*RESULT_FIELDS) else ()
    if "depth_to" in bare and words(matches.header("depth_to")) == "a" and "depth" not in bare:
        del matches.fields["depth_to"]
    for doubtful, together in (
        (claims.keys() & {"x", "y"}, ("x", "y")),
        (lettered, _FRACTIONS),
        (bare, (*ends, logged)),
    ):
        if not all(name in matches for name in together):
            matches.forget(*doubtful)


def _soil_share(cells: np.ndarray) -> float:
    """The share of a column's first cells that name a soil."""
    examples = _examples(cells)
    return sum(bool(read_description(text).soil) for text in examples) / max(len(examples), 1)


def _with_soil_found(sheet: Sheet, meanings: list[Meaning], settled: set[str]) -> list[Meaning]:
    """The meanings of the headers. In a table of depths, a column of soils is a description, whatever its header."""
    named = {meaning.field for meaning in meanings}
    if not named & _DEPTH_FIELDS or "description" in settled or sheet.is_own_output:
        return meanings
    spare = ("",) if named & set(RESULT_FIELDS) else ("", "remark", "note", "layer", "aashto")
    described = any(
        _soil_share(cells) > 0.5
        for meaning, cells in zip(meanings, sheet.columns, strict=True)
        if meaning.field == "description"
    )
    return [
        Meaning("description", PARTIAL_MATCH)
        if meaning.field in (("",) if described else spare)
        and not WORDS["proposed"].found_in(words(header.text))
        and _soil_share(cells) > 0.5
        else meaning
        for meaning, header, cells in zip(meanings, sheet.headers, sheet.columns, strict=True)
    ]


def _descriptions(sheet: Sheet, strengths: dict[int, int]) -> list[int]:
    """The description proper, which is the longest that names soils, and then any columns of codes."""
    soils = {at: _soil_share(sheet.columns[at]) > 0.5 for at in strengths}
    best = max(strengths.values())
    kept = [at for at, strength in strengths.items() if soils[at] or strength == best]
    return sorted(kept, key=lambda at: (not soils[at], -sum(map(len, _examples(sheet.columns[at])))))


def _examples(cells: np.ndarray) -> list[str]:
    """The first few cells that hold something."""
    filled = islice((cell for cell in cells if cell != "" and cell == cell), 60)
    return [text for text in map(cell_text, filled) if not is_blank(text)]


def _says_if_soaked(text: str) -> bool:
    return is_yes(text) or is_no(text) or text == "4" or bool(kind_in(text))


def _fits(meaning: Meaning, header: Header, cells: np.ndarray, is_log: bool) -> bool:
    """Whether the cells bear out a header that is not clear enough alone."""
    examples = _examples(cells)
    if meaning.field in ("x", "y") and meaning.strength == WEAK_MATCH:
        return any(re.search(r"\d{3}", text.lstrip("0.")) for text in examples)
    values = read_numbers(np.array(examples, dtype=object)).value
    typical = np.median(values[values > 0]) if (values > 0).any() else np.nan
    if meaning.field == "mdd" and meaning.strength == WEAK_MATCH:
        # Dmax is also the size of the largest stone.
        return bool((1 < typical < 2.8 and (values % 1 > 0).any()) or 1000 < typical < 2800)
    if meaning.field == "mdd" and re.search(r"(?i)%|percent|pct|relative", header.text) and 60 < typical < 110:
        return False
    if meaning.field in ("depth", "depth_to") and meaning.strength == WEAK_MATCH:
        # "From (m)" may head chainages, and "Top (m)" levels. Every stratum of a log may start at 0.
        typical = 0 if np.isnan(typical) and (values <= 0).any() else typical
        deepest = {"mm": 5000, "cm": 500, "ft": 20}.get(words(header.text).split()[-1], 6)
        return bool(typical < (np.inf if is_log else deepest))
    if meaning.field in ("consistency", "geology"):
        return 2 * np.isfinite(values).sum() < len(examples)
    if meaning.field in _STRENGTHS:
        return not WORDS["disturbed"].found_in(words(header.text))
    if meaning.field in CBR_FIELDS and meaning.strength == PARTIAL_MATCH:
        return 2 * sum(np.isnan(read_cbr_cell(text).value) for text in examples) < len(examples)
    if meaning.size or (meaning.field in _NUMERIC_FIELDS and meaning.strength < FULL_MATCH):
        return 2 * np.sum(read_numbers(np.array(examples, dtype=object)).form == "unreadable") < len(examples)
    if meaning.field in ("hole", "chainage") and meaning.strength == WEAK_MATCH:
        return 2 * sum(bool(re.search(r"\d", text)) for text in examples) > len(examples)
    return True


def _renumber_meshes(matches: Matches) -> None:
    """Bare 4, 10 and 40 beside a bare 200 are mesh numbers, not millimetres."""
    bare = {at: re.findall(r"[\d.]+( mm)?", words(matches.sheet.headers[at].text)) for at in matches.sieves}
    if any(re.search(r"\b200\b", words(matches.sheet.headers[at].text)) for at in bare):
        for at, size in matches.sieves.items():
            if not any(bare[at]) and size in MESH_SIZES:
                matches.sieves[at] = MESH_SIZES[int(size)]


def penetration_of(header: Header) -> str:
    """The plunger's penetration that a CBR header names, or ""."""
    named = re.search(r"\b(2\.54?|5(?:\.0+|\.08)?|0\.[12]0*)\b(?! (?:kg|days?|d)\b)", words(header.text))
    return named[1] if named else ""


def _settle(name: str, columns: list[int], matches: Matches) -> list[int]:
    """Choose among columns with equal claims."""
    sheet = matches.sheet
    if name in _STRENGTHS:
        return columns
    if name not in _ONE_ONLY or all(
        _examples(sheet.columns[at]) == _examples(sheet.columns[columns[0]]) for at in columns
    ):
        return columns[:1]
    if name in CBR_FIELDS:
        # The three points of a compaction series give way to the result that was read off them.
        columns = [at for at in columns if not WORDS["blows"].found_in(words(sheet.headers[at].text))] or columns
        at_95 = [at for at in columns if re.search(r"\b95\b", words(sheet.headers[at].text))]
        if at_95 and len(at_95) < len(columns):
            matches.notes.append(
                f"{sheet.source} gives CBR at several densities, and the one at 95% was read. "
                f"For another, use --column {name}=HEADER."
            )
            columns = at_95
        if len(columns) == 1 or all(_is_one_reading(sheet.headers[at]) for at in columns):
            return columns
    headers = [sheet.headers[at].text for at in columns]
    remedy = f'Choose one, as in --column "{name}={headers[0]}".' if len(set(headers)) > 1 else "Rename all but one."
    doubt = f"{sheet.source}: {' and '.join(map(repr, headers))} could each be the column for {name}"
    if name not in _CAN_DO_WITHOUT:
        raise ColumnError(f"{doubt}. {remedy}", matches.describe())
    matches.notes.append(f"{doubt}, so none was read. {remedy}")
    return []


def _is_one_reading(header: Header) -> bool:
    """Whether a CBR column is one end, penetration or repeat of a test, or one side of the road."""
    plain = words(header.text)
    sided = any(word in WORDS[side] for side in ("left", "right", "centre") for word in plain.split()[-1:])
    return bool(sided or penetration_of(header) or WORDS["specimen"].found_in(plain) or re.search(r"\b[1-6]$", plain))
