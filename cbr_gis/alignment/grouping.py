"""Which lines make up which route, and what each route is called."""

from collections import Counter
from dataclasses import replace

import numpy as np
import shapely

from cbr_gis.alignment.drawing import Line
from cbr_gis.alignment.joining import LARGEST_GAP, BranchError, Chain, join
from cbr_gis.alignment.network import route_key
from cbr_gis.alignment.plane import Plane
from cbr_gis.messages import WarningNote, count


def split_by_label(lines: list[Line]) -> list[Line]:
    """Take each label as the name of a route."""
    return [replace(line, route=line.route or line.label) for line in lines]


def route_lines(lines: list[Line], plane: Plane, fallback: str, notes: list[str]) -> dict[str, Line]:
    """An unbroken line for each route, by a name that no other has. Adds to `notes`."""
    try:
        chains = _chains(lines, plane)
    except BranchError:
        chains = _chains(split_by_label(lines), plane)
    names = [chain.line.route or chain.line.label or fallback for chain in chains]
    repeats: Counter[str] = Counter(names)
    named: dict[str, Line] = {}
    number: Counter[str] = Counter()
    for stem, chain in zip(names, chains, strict=True):
        name = stem
        while name in named or (name == stem and repeats[stem] > 1) or (name != stem and name in repeats):
            number[stem] += 1
            name = f"{stem} ({number[stem]})"
        named[name] = chain.line
        if chain.parts > 1:
            gaps = f", closing {count(len(chain.gaps), 'gap')} of up to {max(chain.gaps):.2f} m" if chain.gaps else ""
            notes.append(f"Route {name} was joined from {chain.parts:,} parts{gaps}.")
    for stem in [stem for stem, times in repeats.items() if times > 1]:
        pieces = [chain.line for name, chain in zip(names, chains, strict=True) if name == stem]
        notes.append(_broken(stem, pieces, plane))
    return named


def _chains(lines: list[Line], plane: Plane) -> list[Chain]:
    groups: dict[str | int, list[Line]] = {}
    for number, line in enumerate(lines):
        groups.setdefault(number if line.stationing else route_key(line.route), []).append(line)
    return [chain for parts in groups.values() for chain in join(parts, plane)]


def _broken(name: str, pieces: list[Line], plane: Plane) -> str:
    """Say where the pieces of one road come closest to meeting."""
    ends = np.concatenate([piece.xy[[0, -1]] for piece in pieces[1:]])
    gaps = shapely.distance(shapely.LineString(pieces[0].xy), shapely.points(ends))
    place = plane.place(plane.back(ends[gaps.argmin()])[0])
    fault = f"a gap of {gaps.min():,.0f} m" if gaps.min() > LARGEST_GAP else "a branch or a line alongside"
    return WarningNote(
        f"{name} is {len(pieces):,} separate lines, with {fault} at {place}. Each is taken as a route with "
        f"its own chainage, from '{name} (1)'. If they are one road, join them in a GIS."
    )
