"""One route's profile in memory, as columns, with the look-ups between distance and chainage."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from itertools import groupby
from typing import Any

from .notation import Notation

COLUMNS = (
    "fid", "distance_from", "distance_to", "chainage_from", "chainage_to",
    "cbr_p05", "cbr_p10", "cbr_p50", "cbr_p95", "prob_low", "evidence", "earthworks",
)  # fmt: skip
_JUMP = 0.001  # metres of chainage between two steps that make an equation


class Profile:
    """Steps in order of distance, which is metres from the start. Chainage may jump or repeat at an equation."""

    def __init__(self, route: str, rows: Sequence[Sequence[Any]]) -> None:
        self.route = route
        self.columns: dict[str, Sequence[Any]] = dict(zip(COLUMNS, zip(*rows)))
        self.length: float = self.columns["distance_to"][-1]
        starts, ends = self.columns["chainage_from"], self.columns["chainage_to"]
        jumps = [step for step in range(1, len(rows)) if abs(starts[step] - ends[step - 1]) > _JUMP]
        self._unbroken = list(zip([0, *jumps], [*jumps, len(rows)]))

    def step_at(self, distance: float) -> int:
        """The index of the step that holds a distance."""
        return max(bisect_right(self.columns["distance_from"], distance) - 1, 0)

    def step(self, index: int) -> dict[str, Any]:
        """Every column of one step."""
        return {name: column[index] for name, column in self.columns.items()}

    def chainage_at(self, distance: float) -> float:
        """The chainage of a place."""
        return self._convert(distance, self.step_at(distance), "distance", "chainage")

    def distances_at(self, chainage: float) -> list[float]:
        """Where a chainage is: nowhere in the gap of an equation, and twice in an overlap."""
        starts, ends = self.columns["chainage_from"], self.columns["chainage_to"]
        return [
            self._convert(chainage, max(bisect_right(starts, chainage, first, stop) - 1, first), "chainage", "distance")
            for first, stop in self._unbroken
            if starts[first] - _JUMP <= chainage <= ends[stop - 1] + _JUMP
        ]

    def distances_shown_as(self, chainage: float, notation: Notation) -> list[float]:
        """As `distances_at`. The ends are shown rounded, and what is shown must be found."""
        ends = {notation.format(self.chainage_at(distance)): [distance] for distance in (0.0, self.length)}
        return self.distances_at(chainage) or ends.get(notation.format(chainage), [])

    def why_absent(self, chainage: float, notation: Notation) -> str:
        """A sentence on a chainage that is not on the route."""
        start, end = self.chainage_at(0), self.chainage_at(self.length)
        cause = f"it runs from {notation.format(start)} to {notation.format(end)}"
        cause = "a station equation skips it" if start < chainage < end else cause
        return f"{self.route} has no chainage {notation.format(chainage)}: {cause}."

    def marks(self, interval: float, start: float, end: float) -> list[tuple[float, float]]:
        """Distance and chainage of each round chainage between two distances."""
        starts, ends = self.columns["chainage_from"], self.columns["chainage_to"]
        marks: set[tuple[float, float]] = set()
        for first, stop in self._unbroken:
            first, last = max(first, self.step_at(start)), min(stop - 1, self.step_at(end))
            if first <= last:
                for chainage in range(int(starts[first] // interval), int(ends[last] // interval) + 1):
                    marks.update((distance, chainage * interval) for distance in self.distances_at(chainage * interval))
        return sorted(mark for mark in marks if start <= mark[0] <= end)

    def spans(self, column: str, value: str) -> list[tuple[float, float]]:
        """The ranges of distance over which a column has a value."""
        spans, first = [], 0
        for each, steps in groupby(self.columns[column]):
            stop = first + len(list(steps))
            if each == value:
                spans.append((self.columns["distance_from"][first], self.columns["distance_to"][stop - 1]))
            first = stop
        return spans

    def _convert(self, value: float, step: int, given: str, wanted: str) -> float:
        low, high = (self.columns[f"{given}_{end}"][step] for end in ("from", "to"))
        start, end = (self.columns[f"{wanted}_{end}"][step] for end in ("from", "to"))
        return start + (end - start) * (value - low) / (high - low)
