"""From what the engineer types to entries of the decisions file: labels, chainages, figures and replacements."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

from ..decisions import Entry, Kind
from ..errors import PluginError
from ..results.corridor import Corridor
from .widgets import with_decimal_point

TREATMENTS = ("none", "cap", "replace", "stabilise", "geogrid")
_LIMITS = {"cbr": (0.05, 100.0), "depth": (0.05, 30.0), "thickness": (20.0, 10_000.0)}  # percent, metres, millimetres
_OF_A_LENGTH = (Kind.ADOPT.value, Kind.TREAT.value)


def label(corridor: Corridor, key: str) -> str:
    """The words for one of an entry's keys."""
    return {
        "at": "Chainage",
        "cbr": "Design CBR (%)",
        "depth": f"Depth to dig out ({corridor.units['depth'].symbol})",
        "thickness": f"Thickness ({corridor.units['thickness'].symbol})",
        "kind": "Treatment",
    }.get(key, key.capitalize())


def chainage(corridor: Corridor, route: str, key: str, text: str) -> tuple[str, list[float]]:
    """A chainage in the job's notation, and its distances: two where an equation repeats it."""
    profile, notation = corridor.profile(route), corridor.notation
    metres = notation.parse(text)
    if metres is None:
        example = corridor.chainage_text(route, profile.length)
        raise PluginError(f"{label(corridor, key)} is '{text}', which cannot be read. Write it like {example}.")
    distances = profile.distances_shown_as(metres, notation)
    if not distances:
        raise PluginError(profile.why_absent(metres, notation))
    return notation.format(metres), distances


def figure(corridor: Corridor, key: str, text: str) -> str | float:
    """A CBR, or a depth or thickness with its unit, so that it means the same in any job."""
    unit = corridor.units.get(key)
    size, (low, high) = unit.size if unit else 1.0, _LIMITS[key]
    try:
        number = float(with_decimal_point(text))
    except ValueError:
        number = math.nan
    if not low <= number * size <= high:
        raise PluginError(f"{label(corridor, key)} must be a number from {low / size:.2g} to {high / size:.0f}.")
    return f"{number:g} {unit.symbol}" if unit else number


def reconciled(corridor: Corridor, entries: Sequence[Entry]) -> list[Entry]:
    """The entries to write, given the adoptions and treatments that are already in force.

    Moving a boundary also moves the ends of those that meet it. An entry for exactly the length of one replaces it,
    or withdraws it if the entry has no CBR or treatment.
    """
    moves = {
        (each.values["route"], each.values["strip"], each.values["replaces"]): each.values["at"]
        for each in entries
        if "replaces" in each.values
    }
    standing: dict[tuple[object, ...], Entry] = {}
    for row in corridor.file.rows("decisions", "applied AND kind IN (?, ?)", *_OF_A_LENGTH):
        was = {end: corridor.notation.format(row[f"chainage_{end}"]) for end in ("from", "to")}
        now = {end: moves.get((row["route"], row["strip"], text), text) for end, text in was.items()}
        moved = {end: text for end, text in now.items() if text != was[end]}
        entry = Entry(Kind(row["kind"]), moved, int(row["entry"]))
        standing[row["kind"], row["route"], row["strip"], now["from"], now["to"]] = entry
    written = []
    for each in entries:
        before = standing.pop((each.kind.value, *map(each.values.get, ("route", "strip", "from", "to"))), None)
        if each.kind.value not in _OF_A_LENGTH or each.values.get("cbr") or each.values.get("kind"):
            written.append(replace(each, earlier=before.earlier) if before else each)
        elif before:
            written.append(replace(before, values={}))
    return [*(each for each in standing.values() if each.values), *written]
