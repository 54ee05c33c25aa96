"""What every reader hands over: lines as the file draws them, before they are joined and measured."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from pyproj import CRS

from cbr_gis.alignment.network import route_key
from cbr_gis.alignment.route import Stationing
from cbr_gis.chainage import FOOT
from cbr_gis.errors import InputError
from cbr_gis.messages import listing

US_SURVEY_FOOT = 1200 / 3937


@dataclass(frozen=True, eq=False)
class Line:
    """A run of vertices. Curves are drawn as short chords, each with the angle that the true curve turns along it."""

    xy: np.ndarray
    turn: np.ndarray
    m: np.ndarray
    """The M value of each vertex, or NaN."""
    route: str = ""
    """The route that the file says it belongs to."""
    label: str = ""
    """A name that may be the route's, or only this part's."""
    stationing: Stationing | None = None
    """Design stations in metres. A line that has them is a whole route."""

    @classmethod
    def linking(cls, lines: list["Line"]) -> "Line":
        """The lines one after another, with a straight segment across any gap."""
        turn = np.concatenate([each for line in lines for each in (line.turn, [0.0])])[:-1]
        xy, m = np.concatenate([line.xy for line in lines]), np.concatenate([line.m for line in lines])
        return replace(lines[0], xy=xy, turn=turn, m=m)

    @property
    def segment_lengths(self) -> np.ndarray:
        """Along the true curve, in the unit of `xy`."""
        return np.hypot(*np.diff(self.xy, axis=0).T) / np.sinc(self.turn / (2 * np.pi))

    @cached_property
    def length(self) -> float:
        """Along the true curve, in the unit of `xy`."""
        return float(self.segment_lengths.sum())

    def reversed(self) -> "Line":
        """From the other end. Design stations do not apply to it."""
        return replace(self, xy=self.xy[::-1], turn=-self.turn[::-1], m=self.m[::-1], stationing=None)


@dataclass
class Drawing:
    """The lines of one file."""

    lines: list[Line]
    crs: CRS | None = None
    unit: float | None = None
    """Metres in the unit of a design file. None for a GIS file, whose unit is that of its CRS."""
    notes: list[str] = field(default_factory=list)
    every_route: list[str] = field(default_factory=list)
    """The names of a design file's alignments, including those that were not asked for and so not drawn."""
    unreadable: list[str] = field(default_factory=list)
    """Those of them that could not be drawn."""
    named: bool = False
    """Whether the labels are names that a person gave, and not ids or layers."""

    @property
    def station_unit(self) -> float:
        """A design in feet stays in feet. Any other is worked in metres."""
        return self.unit if self.unit and abs(self.unit - FOOT) < 1e-4 else 1.0


def chosen(names: list[str], wanted: tuple[str, ...]) -> list[bool]:
    """Which of a file's routes `--route` asks for."""
    keep = [not wanted] * len(names)
    for name in wanted:
        found = [each == name for each in names] if name in names else [route_key(n) == route_key(name) for n in names]
        if not any(found):
            raise InputError(f"There is no route {name!r}. Give --route one of {listing(list(dict.fromkeys(names)))}.")
        keep = [before or now for before, now in zip(keep, found, strict=True)]
    return keep
