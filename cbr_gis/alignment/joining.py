"""Which lines make up which route. Parts may be out of order, reversed or not quite touching. All in metres."""

import re
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
import shapely

from cbr_gis.alignment.drawing import Line
from cbr_gis.alignment.network import route_key
from cbr_gis.alignment.plane import Plane
from cbr_gis.chainage.units import Unit
from cbr_gis.errors import InputError
from cbr_gis.messages import WarningNote, count

TOUCH = 0.05
LARGEST_GAP = 25.0
_MOST_ENDS_AT_A_PLACE = 64
# What tells one part of a road from the next, in a name: "part 2", "km 4 to 9", "0+000-2+500", "(3)" or a bare number.
_PART = re.compile(
    r"(?<![a-z])(part|pt|sec(tion)?|seg(ment)?|piece|leg|stage|phase|lot|package|sheet|(poly)?line|path|track|feature"
    r"|tramo|trecho|tron[cç]on|km|ch)[\W_]*(\d.*|(?<![a-z])([a-z]|[ivx]+)$)|\d+\+\d.*|\(\d+\)$|^\d+$",
    re.I,
)


class BranchError(InputError):
    """Three or more parts meet, so there is no single way along them."""


@dataclass(frozen=True)
class Chain:
    """An unbroken line, and what it was made from."""

    line: Line
    parts: int = 1
    gaps: tuple[float, ...] = ()
    """The length of each gap that was closed."""


def split_by_label(lines: list[Line]) -> list[Line]:
    """Take each label as the name of a route."""
    return [replace(line, route=line.route or line.label) for line in lines]


def route_lines(
    lines: list[Line], plane: Plane, fallback: str, by_name: bool, length: Unit, notes: list[str]
) -> dict[str, Line]:
    """An unbroken line for each route, by a name that no other has. Adds to `notes`.

    With `by_name`, lines that are named as different roads stay apart though they touch.
    """
    try:
        chains = _named_chains(lines, plane) if by_name else _chains(lines, plane)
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
            widest = f"{length.convert(max(chain.gaps, default=0)):.2f} {length.symbol}"
            gaps = f", closing {count(len(chain.gaps), 'gap')} of up to {widest}" if chain.gaps else ""
            notes.append(f"Route {name} was joined from {chain.parts:,} parts{gaps}.")
    for stem in [stem for stem, times in repeats.items() if times > 1]:
        pieces = [chain.line for name, chain in zip(names, chains, strict=True) if name == stem]
        notes.append(_broken(stem, pieces, plane, length))
    return named


def _named_chains(lines: list[Line], plane: Plane) -> list[Chain]:
    """Join each named road apart from the others. "A9 part 1" and "A9 part 2" are one road, if they meet."""
    roads: dict[str, list[Line]] = {}
    for line in lines:
        roads.setdefault(route_key(line.route or _road_in(line.label)), []).append(line)
    chains = []
    for parts in roads.values() if len(roads.keys() - {""}) > 1 else [lines]:
        joined = _chains(parts, plane)
        if len(joined) > 1 and len({part.label for part in parts} - {""}) == len(parts):
            joined = _chains(split_by_label(parts), plane)
        elif len(joined) == 1 and parts is not lines and not joined[0].line.label:
            joined = [replace(joined[0], line=replace(joined[0].line, label=_road_in(parts[0].label)))]
        chains += joined
    return chains


def _road_in(name: str) -> str:
    return _PART.sub("", name).strip(" ,:;_-–(")


def _chains(lines: list[Line], plane: Plane) -> list[Chain]:
    groups: dict[str | int, list[Line]] = {}
    for number, line in enumerate(lines):
        groups.setdefault(number if line.stationing else route_key(line.route), []).append(line)
    return [chain for parts in groups.values() for chain in _join(parts, plane)]


def _broken(name: str, pieces: list[Line], plane: Plane, length: Unit) -> str:
    """Say where the pieces of one road come closest to meeting."""
    ends = np.concatenate([piece.xy[[0, -1]] for piece in pieces[1:]])
    gaps = shapely.distance(shapely.LineString(pieces[0].xy), shapely.points(ends))
    place = plane.place(plane.back(ends[gaps.argmin()])[0])
    fault = f"a gap of {length.text(gaps.min())}" if gaps.min() > LARGEST_GAP else "a branch or a line alongside"
    return WarningNote(
        f"{name} is {len(pieces):,} separate lines, with {fault} at {place}. Each is taken as a route with "
        f"its own chainage, from '{name} (1)'. If they are one road, join them in a GIS."
    )


def _join(parts: list[Line], plane: Plane) -> list[Chain]:
    """Join whatever meets end to end. Each chain runs the way that most of its length was drawn."""
    if len(parts) == 1:
        return [Chain(parts[0])]
    parts = _without_stubs(_without_copies(parts), plane)
    ends = _ends(parts)
    touching = _pairs(ends, TOUCH, plane)
    meetings = np.bincount(touching.ravel(), minlength=len(ends))
    if meetings.max(initial=0) > 1:
        raise _branching(ends[meetings.argmax()], plane)
    free = np.flatnonzero(meetings == 0)
    near = free[_pairs(ends[free], LARGEST_GAP, plane)]
    # Lines that end side by side are two roads, not one that doubles back.
    onward = near[[_outward(parts, one) @ _outward(parts, other) < 0.5 for one, other in near]]
    partner = _link(np.concatenate([touching, onward]), len(parts))
    return [_chain(parts, walk) for walk in _walks(partner)]


def _branching(point: np.ndarray, plane: Plane) -> BranchError:
    return BranchError(
        f"The line branches at {plane.place(plane.back(point)[0])}, so chainage could run more than one way. "
        "Delete the side branches, or give each road its own name and say which attribute holds it with --route-field."
    )


def _ends(parts: list[Line]) -> np.ndarray:
    """Ends 2n and 2n + 1 are the start and finish of part n."""
    return np.concatenate([part.xy[[0, -1]] for part in parts])


def _outward(parts: list[Line], end: int) -> np.ndarray:
    """The direction in which an end points away from its part."""
    return _heading(parts[end // 2].xy[:: 1 if end % 2 else -1])


def _heading(xy: np.ndarray) -> np.ndarray:
    """The direction of the last few metres, which a stray final vertex does not upset."""
    back = xy[-1] - xy[-2:-50:-1]
    size = np.hypot(*back.T)
    far = int(np.argmax(size >= min(5.0, size.max())))
    return back[far] / max(size[far], 1e-9)


def _pairs(ends: np.ndarray, reach: float, plane: Plane) -> np.ndarray:
    """Ends within `reach` of each other, nearest first."""
    cells, first, crowd = np.unique(np.floor(ends / reach), axis=0, return_index=True, return_counts=True)
    if len(cells) and crowd.max() > _MOST_ENDS_AT_A_PLACE:
        raise _branching(ends[first[crowd.argmax()]], plane)
    points = shapely.points(ends)
    pairs = shapely.STRtree(points).query(points, "dwithin", distance=reach).T
    pairs = pairs[pairs[:, 0] < pairs[:, 1]]
    gap = np.hypot(*(ends[pairs[:, 0]] - ends[pairs[:, 1]]).T)
    # A ring is left open at the start of its first part, by linking that end last.
    return pairs[np.lexsort([gap, (pairs[:, 0] == 0) & (reach == TOUCH)])]


def _without_copies(parts: list[Line]) -> list[Line]:
    unique: dict[bytes, Line] = {}
    for part in parts:
        rounded = part.xy.round(2) + 0.0
        unique.setdefault(min(rounded.tobytes(), rounded[::-1].tobytes()), part)
    return [part for part in unique.values() if part.length > TOUCH] or parts[:1]


def _without_stubs(parts: list[Line], plane: Plane) -> list[Line]:
    """Drop short dead ends at junctions: they are overshoots, not roads."""
    meetings = np.bincount(_pairs(_ends(parts), TOUCH, plane).ravel(), minlength=2 * len(parts)).reshape(-1, 2)
    spurs = (meetings.min(axis=1) == 0) & (meetings.max(axis=1) > 1)
    kept = [part for part, spur in zip(parts, spurs, strict=True) if not spur or part.length > LARGEST_GAP]
    return kept or parts


def _link(pairs: np.ndarray, parts: int) -> list[int]:
    """The end that each end is joined to, or -1. No link closes a ring."""
    partner = [-1] * (2 * parts)
    far_end = [end ^ 1 for end in range(2 * parts)]
    for one, other in pairs.tolist():
        if partner[one] < 0 and partner[other] < 0 and far_end[one] != other:
            partner[one], partner[other] = other, one
            first, last = far_end[one], far_end[other]
            far_end[first], far_end[last] = last, first
    return partner


def _walks(partner: list[int]) -> list[list[int]]:
    """For each chain, the end by which each of its parts is entered, in the order of the file."""
    walks, finished = [], set()
    for end in range(len(partner)):
        if partner[end] < 0 and end not in finished:
            walk = [end]
            while partner[walk[-1] ^ 1] >= 0:
                walk.append(partner[walk[-1] ^ 1])
            finished.add(walk[-1] ^ 1)
            walks.append(walk)
    return sorted(walks, key=min)


def _chain(parts: list[Line], walk: list[int]) -> Chain:
    as_drawn = sum(parts[end // 2].length * (-1 if end % 2 else 1) for end in walk)
    if as_drawn < -TOUCH or (as_drawn <= TOUCH and min(walk) % 2):
        walk = [end ^ 1 for end in reversed(walk)]
    lines: list[Line] = []
    gaps = []
    for end in walk:
        line = parts[end // 2].reversed() if end % 2 else parts[end // 2]
        gap = float(np.hypot(*(line.xy[0] - lines[-1].xy[-1]))) if lines else 0.0
        if gap > TOUCH:
            gaps.append(gap)
            line = _without_overlap(line, lines[-1])
        elif lines:
            line = replace(line, xy=np.concatenate([lines[-1].xy[-1:], line.xy[1:]]))
        lines.append(line)
    labels = {line.label for line in lines} - {""}
    joined = replace(Line.linking(lines), label=labels.pop() if len(labels) == 1 else "")
    return Chain(joined, len(lines), tuple(gaps))


def _without_overlap(line: Line, before: Line) -> Line:
    """Drop the vertices that lie behind the end of the part before, so that the route does not zigzag."""
    from_end = line.xy - before.xy[-1]
    behind = (from_end @ _heading(before.xy) < 0) & (np.hypot(*from_end.T) <= LARGEST_GAP)
    first = int(behind.argmin())
    return replace(line, xy=line.xy[first:], turn=line.turn[first:], m=line.m[first:])
