"""From an unbroken line to a route: true distances, and chainage from design stations or M values."""

from dataclasses import replace

import numpy as np

from cbr_gis.alignment.drawing import Line
from cbr_gis.alignment.plane import Plane, ground_lengths
from cbr_gis.alignment.route import Route
from cbr_gis.alignment.stationing import Stationing
from cbr_gis.chainage import FOOT

_LONGEST_CHORD = 250.0  # metres: over this length, what is straight in one CRS is straight in any other
_M_UNITS = {"metres": 1.0, "kilometres": 1000.0, "feet": FOOT, "miles": 1609.344}
_M_STRETCH = 1.2  # M values may differ from length by this factor, and still be chainage
_M_ROUNDING = 1.0  # metres by which M may disagree where two parts meet


def measure(name: str, line: Line, plane: Plane, reverse: bool) -> Route:
    """The route along a line whose vertices are on the plane."""
    line = replace(line, xy=plane.back(line.xy))
    if plane.projection is not None:
        line = _densified(line, plane)
    measured = np.isfinite(line.m).all() and not reverse
    if measured and line.m[-1] < line.m[0] and _from_m_values(line.reversed(), plane):
        line = line.reversed()
    follows = "the design stations" if line.stationing else "its length"
    if reverse:
        line, follows = line.reversed(), "its length, reversed"
    elif measured and (found := _from_m_values(line, plane)):
        line, follows = replace(line, stationing=found[0]), f"its M values, in {found[1]}"
    elif np.nan_to_num(line.m).any():
        follows = "its length, as its M values are incomplete, restart or do not match that length"
    steps = _steps(line, plane)
    kept = np.concatenate([[True], steps > 1e-6])
    distance = np.concatenate([[0], np.cumsum(steps[kept[1:]])])
    stationing = line.stationing or Stationing.with_equations(0, distance[-1], [])
    if len(distance) > 1:
        stationing = Stationing(stationing.distance / stationing.distance[-1] * distance[-1], stationing.chainage)
    return Route(name, line.xy[kept], distance, line.turn[kept[1:]], stationing, plane, follows)


def _steps(line: Line, plane: Plane) -> np.ndarray:
    if plane.crs is None or plane.projection is None:
        return line.segment_lengths * plane.unit
    return ground_lengths(line.xy, plane.crs)


def _densified(line: Line, plane: Plane) -> Line:
    """With vertices added along each segment as the file's own CRS draws it."""
    xy = line.xy.copy()
    if plane.crs is not None and plane.crs.is_geographic:
        xy[:, 0] = np.unwrap(xy[:, 0], period=360)
    pieces = np.ceil(_steps(line, plane) / _LONGEST_CHORD).clip(1).astype(int)
    old = np.concatenate([[0], np.cumsum(pieces)])
    x, y, m = (np.interp(np.arange(old[-1] + 1), old, values) for values in (*xy.T, line.m))
    return replace(line, xy=np.column_stack([x, y]), turn=np.zeros(old[-1]), m=m)


def _from_m_values(line: Line, plane: Plane) -> tuple[Stationing, str] | None:
    """M values are chainage if they only rise, and at about the rate of length in some usual unit."""
    steps, rises = _steps(line, plane), np.diff(line.m)
    along = steps > 1e-6
    for unit, metres in _M_UNITS.items():
        if not 1 / _M_STRETCH <= rises[along].sum() * metres / max(steps.sum(), 1e-9) <= _M_STRETCH:
            continue
        if (rises * metres < -_M_ROUNDING).any():
            return None
        distance = np.concatenate([[0], np.cumsum(steps * along)])
        chainage = np.maximum.accumulate(line.m * metres)
        # A jump where two parts meet is an equation. Other repeats of a distance or an M value are dropped.
        jump = ~along & (np.diff(chainage) > _M_ROUNDING) & (distance[1:] > 0) & (distance[1:] < distance[-1])
        kept = np.concatenate([[True], along & (np.diff(chainage) > 0) | jump])
        distance, chainage = distance[kept], chainage[kept]
        distance[-1] = steps[along].sum()
        return Stationing(distance, chainage), unit
    return None
