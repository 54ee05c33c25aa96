"""Decisions files: TOML with a table for each of the engineer's decisions. docs/design.md gives the format."""

import datetime
import difflib
import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any

from cbr_gis.errors import InputError
from cbr_gis.io.settings_file import in_lower_case, read_toml

MAX_BYTES = 5_000_000
MOST_DECISIONS = 10_000


class Kind(StrEnum):
    """The kinds of decision, as the file names them."""

    REJECT = "reject"
    BOUNDARY = "boundary"
    ADOPT = "adopt"
    SOFT_SPOT = "soft_spot"
    TREAT = "treat"
    ACCEPT = "accept"


@dataclass(frozen=True)
class Entry:
    """One decision as typed. Chainages stay text until the job's notation is known. `start` and `end` are from and to.

    `number` counts from 1 among the entries of its kind, and `where` names the file and line.
    """

    kind: Kind
    number: int
    where: str
    reason: str
    route: str = ""
    strip: str = ""
    by: str = ""
    date: str = ""
    sample: str = ""
    hole: str = ""
    at: str = ""
    replaces: str = ""
    start: str = ""
    end: str = ""
    cbr: float = math.nan
    depth: float = math.nan
    depth_unit: str = ""
    treatment: str = ""
    thickness: float = math.nan
    """In millimetres."""
    source: str = ""


_ANY_KIND = ("reason", "route", "strip", "by", "date")
_REQUIRED = {
    Kind.REJECT: (),
    Kind.BOUNDARY: ("at",),
    Kind.ADOPT: ("from", "to", "cbr"),
    Kind.SOFT_SPOT: ("from", "to", "depth"),
    Kind.TREAT: ("from", "to", "kind"),
    Kind.ACCEPT: (),
}
_OPTIONAL = {
    Kind.REJECT: ("sample", "hole", "at", "depth"),
    Kind.BOUNDARY: ("replaces",),
    Kind.TREAT: ("thickness", "source"),
    Kind.ACCEPT: ("sample", "hole", "from", "to"),
}
_FIELDS = {"from": "start", "to": "end", "kind": "treatment"}
_TREATMENTS = {
    **{name: name for name in ("none", "cap", "replace", "stabilise", "geogrid")},
    **{"capping": "cap", "replacement": "replace", "stabilize": "stabilise", "stabilisation": "stabilise"},
}
_UNITS: dict[str, dict[str, float]] = {
    "cbr": {"": 1, "%": 1},
    "depth": {"": 1, "m": 1, "cm": 0.01, "mm": 0.001, "ft": 0.3048, "in": 0.0254},
    "thickness": {"": 1, "m": 1000, "cm": 10, "mm": 1, "ft": 304.8, "in": 25.4},
}
_LIMITS = {
    (Kind.ADOPT, "cbr"): (0.05, 100, "a CBR from 0.05 to 100"),
    (Kind.SOFT_SPOT, "depth"): (0.05, 30, 'from 0.05 to 30 metres, as in 1.5 or "5 ft", or 0 for no soft spot'),
    (Kind.TREAT, "thickness"): (20, 10_000, 'from 20 to 10,000 millimetres, as in 350 or "14 in"'),
    (Kind.REJECT, "depth"): (0, 1000, 'a depth in metres, as in 1.5 or "5 ft"'),
}


def read_decisions(path: Path) -> list[Entry]:
    """The entries of a decisions file, by kind and then in the file's order. Any fault in it stops the run."""
    advice = (
        "Start each decision with a line such as [[adopt]], and put names, chainages and reasons in straight quotes, "
        'as in from = "3+900".'
    )
    tables, text = read_toml(path, "--decisions", MAX_BYTES, advice)
    entries: list[Entry] = []
    for name, value in tables.items():
        rows = value if isinstance(value, list) else [value]
        if name not in list(Kind) or not all(isinstance(row, dict) for row in rows):
            raise InputError(
                f"{path}: {name!r} is not a kind of decision.{_nearest(name, Kind)} "
                f"Start each with one of {', '.join(f'[[{kind}]]' for kind in Kind)}."
            )
        if len(entries) + len(rows) > MOST_DECISIONS:
            raise InputError(f"{path} has over {MOST_DECISIONS:,} decisions. Split the job with --route or --limits.")
        lines = [at for at, line in enumerate(text.split("\n"), 1) if re.match(rf"\s*\[+\s*{name}\s*\]", line)]
        for number, row in enumerate(rows, 1):
            line = f", line {lines[number - 1]}" if len(lines) == len(rows) else ""
            entries.append(_entry(Kind(name), number, f"{path}{line}: [[{name}]] number {number}", row))
    return entries


def _entry(kind: Kind, number: int, where: str, typed: dict[str, Any]) -> Entry:
    keys, values = (*_REQUIRED[kind], *_OPTIONAL.get(kind, ()), *_ANY_KIND), dict[str, Any]()
    for key, value in in_lower_case(typed, where).items():
        if key not in keys:
            raise InputError(
                f"{where} has the unknown key {key!r}.{_nearest(key, keys)} Its keys are {', '.join(keys)}."
            )
        if isinstance(value, bool) or not isinstance(value, str | int | float | datetime.date):
            raise InputError(f"{where}: {key} must be one text or number. Write a separate [[{kind}]] for each.")
        if key in _UNITS:
            values[key], unit = _number(value, key, where, *_LIMITS[kind, key])
            values |= {"depth_unit": unit} if key == "depth" else {}
        elif text := " ".join(str(value).split()):
            values[key] = text
    if missing := [key for key in (*_REQUIRED[kind], "reason") if key not in values]:
        raise InputError(f"{where} has no {' or '.join(missing)}. Add a line for each, as in {missing[0]} = ….")
    if kind is Kind.REJECT and not values.keys() & {"sample", "hole", "at"}:
        raise InputError(f'{where} names no test. Add sample = "TP16/A", hole = "TP16" or at = "2+350".')
    if kind is Kind.ACCEPT and (("from" in values) != ("to" in values) or values.keys() <= set(_ANY_KIND)):
        raise InputError(f'{where} names no warning. Add sample = "TP16/A", hole = "TP16", or both from and to.')
    if kind is Kind.TREAT:
        if values["kind"].lower() not in _TREATMENTS:
            known = ", ".join(dict.fromkeys(_TREATMENTS.values()))
            raise InputError(f"{where}: kind is {values['kind']!r}, but must be one of {known}.")
        values["kind"] = _TREATMENTS[values["kind"].lower()]
    return Entry(kind, number, where, **{_FIELDS.get(key, key): value for key, value in values.items()})


def _number(value: Any, key: str, where: str, low: float, high: float, wanted: str) -> tuple[float, str]:
    """The value in the key's own unit, and the unit as typed."""
    match = re.fullmatch(r"\s*(\d{1,9}(?:\.\d*|,\d\d?)?)\s*(\S*)\s*", str(value))
    number = float(match[1].replace(",", ".")) * _UNITS[key].get(match[2].lower(), math.nan) if match else math.nan
    if not match or not (low <= number <= high or (number == 0 and key != "cbr")):
        raise InputError(f"{where}: {key} is {value!r}, but must be {wanted}.")
    return number, match[2]


def _nearest(name: str, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(name, [each for each in map(str, known) if each != name], n=1)
    return f" Did you mean {close[0]!r}?" if close else ""
