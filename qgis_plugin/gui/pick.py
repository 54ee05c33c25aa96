"""What the engineer pointed at, on the map, in the long section or in a schedule."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ..results.corridor import Place
from ..results.geopackage import Record


@dataclass(frozen=True)
class Pick:
    """`strip` is None if none was singled out. `length` is a stretch, soft spot or section, chosen as a whole."""

    place: Place | None = None
    strip: str | None = None
    samples: Sequence[Record] = ()
    holes: Sequence[Record] = ()
    length: Record | None = None
    table: str = ""
    row: Record | None = None
    """The record behind a schedule's row, in `table`."""
    remarks: Sequence[str] = ()
    figures: Sequence[str] = ()
    """The prose of a schedule's row, and its other cells, each after its heading."""
    on_map: bool = False
    reach: float = 0.0
    """Metres of road that the pointer covered."""

    @property
    def span(self) -> tuple[float, float]:
        """The distances of the length, or that of the place twice."""
        if self.length:
            return self.length["distance_from"], self.length["distance_to"]
        distance = self.place.distance if self.place else 0.0
        return distance, distance

    @property
    def hole_ids(self) -> list[str]:
        """The holes of the samples, and then the others, nearest first."""
        return list(dict.fromkeys(filter(None, (each.get("hole_id") for each in (*self.samples, *self.holes)))))
