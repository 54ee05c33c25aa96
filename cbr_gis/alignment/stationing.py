"""Between distance along a route and chainage: start value, station equations and calibration."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

ROUNDING = 0.005  # metres: a chainage printed to the centimetre may be this far past the end that it names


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
