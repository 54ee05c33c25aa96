"""The alignments of design files: straights, arcs and clothoids, drawn as chords within a millimetre of the curve.

Points here are complex numbers, easting + i × northing. Curvature is positive to the left.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import compress

import numpy as np
import shapely

from cbr_gis.alignment.drawing import Drawing, Line, chosen
from cbr_gis.errors import InputError
from cbr_gis.messages import WarningNote, listing

SAGITTA = 0.001
LARGEST_MISFIT = 0.25  # in the file's unit: more than rounding can explain between the ends of two elements
_MOST_CHORDS = 20_000
MOST_VERTICES = 10_000_000
_REMEDY = "Export it again with only straights, arcs and clothoids, or as a DXF polyline"


def through(points: np.ndarray | list[complex], turn: np.ndarray | None = None) -> Line:
    """The line through some points, with no name and no M values."""
    xy = np.column_stack([np.real(points), np.imag(points)])
    return Line(xy, np.zeros(len(xy) - 1) if turn is None else turn, np.full(len(xy), np.nan))


def trace(length: float, curvature_start: float, curvature_end: float) -> tuple[np.ndarray, np.ndarray]:
    """Points from the origin, heading east, as curvature changes evenly; and the turn along each chord.

    >>> points, _ = trace(np.pi * 100, 0.01, 0.01)
    >>> round(float(points[-1].imag), 6)
    200.0
    """
    sharpest = max(abs(curvature_start), abs(curvature_end))
    if not (length > 0 and sharpest * length < 8 * np.pi):
        raise InputError(f"a length of {length:g} and a radius of {1 / max(sharpest, 1e-300):g} are not possible")
    chords = int(np.clip(np.ceil(length * np.sqrt(sharpest / (8 * SAGITTA))), 1, _MOST_CHORDS))
    along = np.linspace(0, length, 2 * chords + 1)
    heading = along * (curvature_start + (curvature_end - curvature_start) * along / (2 * length))
    turn = np.diff(heading[::2])
    mean_heading = (heading[:-1:2] + 4 * heading[1::2] + heading[2::2]) / 6
    steps = length / chords * np.sinc(turn / (2 * np.pi)) * np.exp(1j * mean_heading)
    return np.concatenate([[0], np.cumsum(steps)]), turn


def between(start: complex, end: complex, length: float, curvature_start: float, curvature_end: float) -> Line:
    """A curve that is turned to fit between its two ends."""
    points, turn = trace(length, curvature_start, curvature_end)
    misfit = abs(abs(points[-1]) - abs(end - start))
    if misfit > LARGEST_MISFIT:
        raise InputError(f"its length and radius miss its end point by {misfit:,.2f}")
    return through(start + points * (end - start) / points[-1], turn)


def arc(start: complex, end: complex, sweep: float) -> Line:
    """The arc between two points that turns left through `sweep` radians."""
    if abs(sweep) < 1e-9 or abs(end - start) < 1e-9:
        return through([start, end])
    length = abs(end - start) / np.sinc(sweep / (2 * np.pi))
    return between(start, end, length, sweep / length, sweep / length)


def around(centre: complex, start: complex, end: complex, sweep: float) -> Line:
    """The arc about a centre that turns left through `sweep` radians. It may be a whole circle."""
    if abs(sweep) < np.pi:
        return arc(start, end, sweep)
    # The ends of a long arc are too close together to fix its direction.
    radius, left = abs(start - centre), np.sign(sweep)
    points, turn = trace(radius * abs(sweep), left / radius, left / radius)
    points = start + points * 1j * left * (start - centre) / radius
    return through(points + np.linspace(0, 1, len(points)) * (end - points[-1]), turn)


def limited(lines: Iterable[Line]) -> list[Line]:
    """The lines, counted as they are drawn: a small file can describe more curves than memory holds."""
    kept, vertices = [], 0
    for line in lines:
        if (vertices := vertices + len(line.xy)) > MOST_VERTICES:
            raise InputError(f"its curves need over {MOST_VERTICES:,} vertices, which is more than one job can hold")
        kept.append(line)
    return kept


def running_order(elements: list[Line]) -> list[int]:
    """The order in which each element starts where the one before ends. That of the file, unless only another fits."""
    starts, ends = (shapely.points([each.xy[end] for each in elements]) for end in (0, -1))
    as_written = list(range(len(elements)))
    if (shapely.distance(ends[:-1], starts[1:]) <= LARGEST_MISFIT).all():
        return as_written
    meeting = shapely.STRtree(starts).query_nearest(ends, max_distance=LARGEST_MISFIT, all_matches=False)
    following = dict(meeting.T.tolist())
    order = list(set(as_written) - set(following.values()))[:1]
    while order and order[-1] in following:
        order.append(following.pop(order[-1]))
    return order if sorted(order) == as_written else as_written


def end_to_end(elements: list[Line]) -> Line:
    """Design elements as one line. Each must start where the one before ends."""
    closed = []
    for element, following in zip(elements, [*elements[1:], None], strict=True):
        end = element.xy[-1] if following is None else following.xy[0]
        if not (gap := np.hypot(*(end - element.xy[-1]))) <= LARGEST_MISFIT:
            raise InputError(
                f"its elements do not meet: there is a gap of {gap:,.2f} at E {end[0]:.1f}, N {end[1]:.1f}"
            )
        # Rounding is spread along the element, so that it leaves no kink.
        share = np.linspace(0, 1, len(element.xy))[:, None]
        closed.append(replace(element, xy=element.xy + share * (end - element.xy[-1])))
    return Line.linking(closed)


def draw_alignments(names: list[str], draw: Callable[[int], Line], wanted: tuple[str, ...]) -> Drawing:
    """Draw each wanted alignment by its position. One that cannot be is left out, unless it was asked for by name."""
    faults: dict[str, InputError] = {}

    def lines() -> Iterator[Line]:
        for position, name in compress(enumerate(names), chosen(names, wanted)):
            try:
                yield replace(draw(position), route=name)
            except InputError as error:
                faults[name] = error

    drawing = Drawing(limited(lines()), every_route=names, unreadable=list(faults))
    if faults:
        (name, error), *others = faults.items()
        if wanted or not drawing.lines:
            raise InputError(
                f"Alignment {name!r} cannot be used, as {error}. {_REMEDY}; or choose other alignments with --route."
            ) from error
        more = f" Also left out: {listing([other for other, _ in others])}." if others else ""
        drawing.notes.append(WarningNote(f"Alignment {name!r} is left out, as {error}. {_REMEDY}.{more}"))
    return drawing
