"""One road: between coordinates, distance and offset, and chainage."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np
import shapely
from numpy.typing import ArrayLike

from cbr_gis.alignment.plane import Plane

ROUNDING = 0.005  # metres: a chainage printed to the centimetre may be this far past the end that it names
_CLOSED = 1.0  # metres between the ends of a ring
_OFF_THE_MAP = 1e12  # metres; the square of anything much larger overflows
_RUN = 16  # segments to a leaf of the tree: fewer make it slow to build, more make it slow to search


@dataclass(frozen=True, eq=False)
class Stationing:
    """Chainage at known distances, linear between them. A distance that is given twice is a station equation.

    >>> skip = Stationing.with_equations(0, 300, [(100, 500)])
    >>> skip.chainage_at([50, 150]).tolist(), skip.distance_at([300, 550]).tolist()
    ([50.0, 550.0], [nan, 150.0])
    """

    distance: np.ndarray
    chainage: np.ndarray

    @classmethod
    def with_equations(cls, start: float, length: float, equations: list[tuple[float, float]]) -> "Stationing":
        """From the first chainage, and the distance and ahead chainage of each equation."""
        knots = [(0.0, start)]
        for distance, ahead in sorted(equations):
            back = knots[-1][1] + distance - knots[-1][0]
            if abs(distance - knots[-1][0]) <= ROUNDING:
                knots[-1] = (knots[-1][0], ahead)
            elif 0 < distance < length - ROUNDING and abs(ahead - back) > ROUNDING:
                knots += [(distance, back), (distance, ahead)]
        knots.append((length, knots[-1][1] + length - knots[-1][0]))
        return cls(*np.array(knots, float).T)

    @cached_property
    def equations(self) -> np.ndarray:
        """Distances at which chainage jumps."""
        return self.distance[1:][np.diff(self.distance) == 0]

    @cached_property
    def _runs(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """Distances and chainages of each unbroken run."""
        breaks = np.flatnonzero(np.diff(self.distance) == 0) + 1
        return list(zip(np.split(self.distance, breaks), np.split(self.chainage, breaks), strict=True))

    def starting_at(self, start: float) -> "Stationing":
        """With another first chainage. What follows an equation is fixed by that equation."""
        first_run = np.arange(len(self.chainage)) < len(self._runs[0][0])
        return Stationing(self.distance, self.chainage + first_run * (start - self.chainage[0]))

    def chainage_at(self, distance: ArrayLike, side: Literal["ahead", "back"] = "ahead") -> np.ndarray:
        """Chainage at each distance. `side` picks between the two chainages of an equation."""
        distance = np.clip(np.asarray(distance, float), 0, self.distance[-1])
        after = np.searchsorted(self.distance, distance, "right" if side == "ahead" else "left")
        knot = np.clip(after - 1, 0, len(self.distance) - 2)
        rate = (self.chainage[knot + 1] - self.chainage[knot]) / (self.distance[knot + 1] - self.distance[knot])
        return self.chainage[knot] + (distance - self.distance[knot]) * rate

    def distances_at(self, chainage: ArrayLike) -> np.ndarray:
        """Every place with each chainage: the last axis has an entry for each unbroken run, NaN if it is not there."""
        chainage = np.asarray(chainage, float)
        places = []
        for distances, chainages in self._runs:
            inside = (chainage >= chainages[0] - ROUNDING) & (chainage <= chainages[-1] + ROUNDING)
            places.append(np.where(inside, np.interp(chainage, chainages, distances), np.nan))
        return np.stack(places, axis=-1)

    def distance_at(self, chainage: ArrayLike) -> np.ndarray:
        """The first place with each chainage, or NaN."""
        return np.fmin.reduce(self.distances_at(chainage), axis=-1)

    def marks(self, interval: float) -> tuple[np.ndarray, np.ndarray]:
        """Distance and chainage of each multiple of `interval`."""
        found = []
        for distances, chainages in self._runs:
            first, last = np.ceil((chainages[0] - ROUNDING) / interval), np.floor((chainages[-1] + ROUNDING) / interval)
            rounds = np.arange(first, last + 1) * interval + 0.0  # adding zero turns -0.0 into 0.0
            found.append((np.interp(rounds, chainages, distances), rounds))
        distance, chainage = np.concatenate(found, axis=1)
        return distance, chainage

    def edges(self, step: float) -> np.ndarray:
        """Distances that cut the route at round chainages and at equations, leaving no sliver beside either."""
        fixed = np.concatenate([[0], self.equations, self.distance[-1:]])
        rounds = self.marks(step)[0]
        after = np.searchsorted(fixed, rounds).clip(1, len(fixed) - 1)
        clear = np.minimum(rounds - fixed[after - 1], fixed[after] - rounds) >= step / 4
        return np.union1d(fixed, rounds[clear])


@dataclass(frozen=True, eq=False)
class Route:
    """A centreline with its chainage. Every method takes arrays, and gives NaN for NaN.

    Distance is metres from the start, along the true curve. Offset is metres to the right of it.
    """

    name: str
    xy: np.ndarray = field(repr=False)
    """Vertices, in the alignment's CRS."""
    distance: np.ndarray = field(repr=False)
    """Distance of each vertex."""
    turn: np.ndarray = field(repr=False)
    """For each segment, the angle through which the true curve turns left along it. Zero on a plain line."""
    stationing: Stationing = field(repr=False)
    plane: Plane = field(repr=False)
    follows: str = field(default="its length", repr=False)
    """What its chainage was taken from, for a message."""

    @property
    def length(self) -> float:
        """Metres from end to end."""
        return float(self.distance[-1])

    @property
    def is_ring(self) -> bool:
        """Whether it ends where it began."""
        return bool(np.hypot(*(self.points[0] - self.points[-1])) < _CLOSED)

    @property
    def equations(self) -> np.ndarray:
        """Distances at which chainage jumps."""
        return self.stationing.equations

    @cached_property
    def points(self) -> np.ndarray:
        """The vertices on the plane, in metres."""
        return self.plane.forward(self.xy)

    def chainage_at(self, distance: ArrayLike, side: Literal["ahead", "back"] = "ahead") -> np.ndarray:
        """Chainage at each distance. `side` picks between the two chainages of an equation."""
        return self.stationing.chainage_at(distance, side)

    def distance_at(self, chainage: ArrayLike) -> np.ndarray:
        """Distance of each chainage: NaN where it does not exist, and the first place where an equation repeats it."""
        return self.stationing.distance_at(chainage)

    def edges(self, step: float) -> np.ndarray:
        """Distances from 0 to `length` that cut the route at round chainages and at equations, with no slivers."""
        return self.stationing.edges(step)

    def marks(self, interval: float) -> tuple[np.ndarray, np.ndarray]:
        """Distance and chainage of each multiple of `interval`."""
        return self.stationing.marks(interval)

    def point_at(self, distance: ArrayLike, offset: ArrayLike = 0.0) -> np.ndarray:
        """Coordinates in the alignment's CRS, a row for each distance. Distances past an end are held at it."""
        distance, offset = (np.ravel(each) for each in np.broadcast_arrays(np.asarray(distance, float), offset))
        segment, share = self._segment_at(distance)
        chord = self.points[segment + 1] - self.points[segment]
        heading = np.arctan2(chord[:, 1], chord[:, 0]) + (share - 0.5) * self.turn[segment]
        sideways = np.column_stack([np.sin(heading), -np.cos(heading)]) * (offset * self._scale[segment])[:, None]
        return self.plane.back(self.points[segment] + share[:, None] * chord + sideways)

    def project(self, xy: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """Distance of the nearest place on the route to each point, and the point's offset from that place."""
        distance, offset, _ = self.measure(xy)
        return distance, offset

    def measure(self, xy: ArrayLike) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """As `project`, and also the metres by which each point is past the end, or (negative) before the start."""
        points = self.plane.forward(xy)
        known = on_the_map(points)
        result = np.full((3, len(points)), np.nan)
        result[:, known] = self._measure(points[known])
        return result[0], result[1], result[2]

    def cut(self, distance_from: ArrayLike, distance_to: ArrayLike) -> np.ndarray:
        """A LineString for each pair of distances, following the curve."""
        start, end = np.atleast_1d(np.asarray(distance_from, float)), np.atleast_1d(np.asarray(distance_to, float))
        first = np.searchsorted(self.distance, start + 1e-6, "right")
        sizes = np.maximum(np.searchsorted(self.distance, end - 1e-6) - first, 0) + 2
        heads = np.cumsum(sizes) - sizes
        line = np.repeat(np.arange(len(start)), sizes)
        coordinates = self.xy[(np.arange(len(line)) + (first - heads - 1)[line]).clip(0, len(self.xy) - 1)]
        for rows, distance in ((heads, start), (heads + sizes - 1, end)):
            coordinates[rows] = np.column_stack([np.interp(distance, self.distance, axis) for axis in self.xy.T])
        return shapely.linestrings(coordinates, indices=line) if len(start) else np.empty(0, object)

    def reversed(self) -> "Route":
        """The same line from its other end, with chainage from zero."""
        stationing = Stationing.with_equations(0, self.length, [])
        return Route(
            self.name, self.xy[::-1], self.length - self.distance[::-1], -self.turn[::-1], stationing, self.plane
        )

    @cached_property
    def _index(self) -> "SegmentIndex":
        return SegmentIndex([self.points])

    @cached_property
    def _scale(self) -> np.ndarray:
        """Metres on the plane for a metre of offset, beside each segment."""
        if self.plane.projection is None:
            return np.ones(len(self.turn))
        return np.hypot(*np.diff(self.points, axis=0).T) / np.diff(self.distance)

    def _segment_at(self, distance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        segment = (np.searchsorted(self.distance, distance, "right") - 1).clip(0, len(self.turn) - 1)
        share = (distance - self.distance[segment]) / (self.distance[segment + 1] - self.distance[segment])
        return segment, share.clip(0, 1)

    def _measure(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        segment = self._index.nearest(points)[1]
        chord, to_point = self.points[segment + 1] - self.points[segment], points - self.points[segment]
        size = np.hypot(*chord.T)
        along = (chord * to_point).sum(axis=1) / size
        right = (chord[:, 1] * to_point[:, 0] - chord[:, 0] * to_point[:, 1]) / size
        past = along - along.clip(0, size)
        # Off the outside of a corner, one segment alone cannot tell the side: the corner's own turn does.
        corner = np.where(past > 0, segment + 1, segment)
        inner = (past != 0) & (corner > 0) & (corner < len(self.turn))
        side = np.where(right < 0, -1.0, 1.0)
        side[inner] = self._outside_of(corner[inner], side[inner])
        # On a curve the normals fan out, so a metre of chord covers more ground on the outside.
        fan = np.maximum(right * self.turn[segment], -0.9 * size)
        share = (along.clip(-np.abs(fan), size + np.abs(fan)) + fan / 2) / (size + fan)
        distance = self.distance[segment] + share * (self.distance[segment + 1] - self.distance[segment])
        scale = self._scale[segment]
        return distance.clip(0, self.length), side * np.hypot(right, past) / scale, past * ~inner / scale

    def _outside_of(self, corner: np.ndarray, straight: np.ndarray) -> np.ndarray:
        before, after = self.points[corner] - self.points[corner - 1], self.points[corner + 1] - self.points[corner]
        sharp = (before * after).sum(axis=1) <= 0
        return np.where(sharp, np.copysign(1, before[:, 0] * after[:, 1] - before[:, 1] * after[:, 0]), straight)


def on_the_map(points: np.ndarray) -> np.ndarray:
    """Which points have coordinates that can be measured from."""
    return (np.abs(points) < _OFF_THE_MAP).all(axis=1)


class SegmentIndex:
    """Finds the nearest segment of many lines to many points, in about linear time."""

    def __init__(self, lines: Sequence[np.ndarray]) -> None:
        firsts = [np.arange(0, len(line) - 1, _RUN) for line in lines]
        self._line = np.repeat(np.arange(len(lines)), [len(each) for each in firsts])
        self._first = np.concatenate(firsts)
        runs = np.concatenate([
            line[np.minimum(first[:, None] + np.arange(_RUN + 1), len(line) - 1)]
            for line, first in zip(lines, firsts, strict=True)
        ])  # fmt: skip
        self._ends = np.hypot(*np.diff(runs, axis=1).T).T.cumsum(axis=1)  # of each segment, along its run
        self._tree = shapely.STRtree(shapely.linestrings(runs), node_capacity=4)

    def nearest(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each point, which must be finite: the number of its nearest line, and of the segment in that line."""
        places, place = np.unique(points @ [1, 1j], return_inverse=True)  # a hole's samples share one
        shapes = shapely.points(places.real, places.imag)
        run = self._tree.query_nearest(shapes, all_matches=False)[1]
        along = shapely.line_locate_point(self._tree.geometries[run], shapes)
        segment = self._first[run] + (self._ends[run] < along[:, None] - 1e-7).sum(axis=1)
        return self._line[run][place], segment[place]

    def within(self, points: np.ndarray, reach: float) -> np.ndarray:
        """Whether each point is within `reach` of a line."""
        near = np.zeros(len(points), bool)
        near[self._tree.query(shapely.points(points), "dwithin", distance=reach)[0]] = True
        return near
