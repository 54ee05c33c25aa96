"""A line for a job that has no drawn alignment: through its pits, or straight if they have only chainages.

Either way, distance along the line is chainage, so coordinates change the picture and never the design.
"""

from itertools import compress

import numpy as np
import pandas as pd
from pyproj import CRS

from cbr_gis.alignment.drawing import chosen
from cbr_gis.alignment.network import Alignment, Origin, route_key
from cbr_gis.alignment.plane import Plane, transform
from cbr_gis.alignment.reading import LONGEST_JOB, MOST_ROUTES, ROUTES_DESCRIBED
from cbr_gis.alignment.reference import could_be_in
from cbr_gis.alignment.route import Route, Stationing
from cbr_gis.chainage import FOOT, KM_PLUS_M, Notation
from cbr_gis.chainage.units import job_units
from cbr_gis.errors import InputError
from cbr_gis.messages import WarningNote, count, listing
from cbr_gis.settings import Settings

_SHORTEST = 100.0  # metres: a route with one pit is given this length
_BETWEEN_ROUTES = 1000.0  # metres between the straight lines
_ABREAST = 100.0  # metres of chainage within which pits may lie side by side, and so share a vertex
_STRETCH = 1.25  # pits further apart than this many times their chainage cannot both be right
_NEIGHBOURS = 3  # pits on each side that vouch for a pit's coordinates


def line_of_pits(pits: pd.DataFrame, crs: CRS | None, notation: Notation, name: str, settings: Settings) -> Alignment:
    """A route for each that the pits name, or one called `name`, from its first pit to its last.

    `pits` has `hole`, `route`, `chainage`, `offset`, and `x` and `y` in `crs`. `--start-chainage` and `--limits`
    lengthen a route.
    """
    every = _by_route(pits, name)
    routes = dict(compress(every.items(), chosen(list(every), settings.route)))
    if len(routes) > MOST_ROUTES:
        raise InputError(f"The samples name over {MOST_ROUTES:,} routes. Choose some with --route.")
    unit = job_units(notation).length.size
    ends = {name: _ends(name, own["chainage"], notation, settings) for name, own in routes.items()}
    if sum(last - first for first, last in ends.values()) > LONGEST_JOB:
        raise InputError(f"The chainages span over {job_units(notation).road.text(LONGEST_JOB)}. Mend the wrong one.")

    notes = [warning for name, own in routes.items() for warning in _stray_ends(name, own, notation)]
    left_out = tuple(name for name in every if name not in routes)
    plane, vertices = _vertices(routes, crs, unit, settings.max_offset, notes)
    origin = Origin.pits if vertices else Origin.chainage
    if not vertices:
        plane = Plane(None, unit)
        for row, (name, span) in enumerate(ends.items()):
            vertices[name] = np.array([[at, at, -row * _BETWEEN_ROUTES] for at in span])
    lines = tuple(_route(name, vertices[name], *ends[name], plane) for name in routes)
    return Alignment(lines, plane, unit, (_described(ends, origin, plane, notation), *notes), left_out, origin=origin)


def _by_route(pits: pd.DataFrame, fallback: str) -> dict[str, pd.DataFrame]:
    """The pits of each route, in order of chainage. Among several routes, a pit that names none shapes none."""
    keys = pits["route"].map(route_key)
    names = pits["route"][keys != ""].groupby(keys, sort=False).first()
    if len(names) < 2:
        return {next(iter(names), fallback): pits.sort_values("chainage", kind="stable")}
    groups = pits.sort_values("chainage", kind="stable").groupby(keys)
    return {name: groups.get_group(key) for key, name in names.items()}


def _ends(name: str, chainages: pd.Series, notation: Notation, settings: Settings) -> tuple[float, float]:
    wanted = [chainages.iloc[0], chainages.iloc[-1]]
    if settings.start_chainage is not None:
        text = settings.start_chainage
        wanted.append((KM_PLUS_M if text.replace(".", "").isdigit() else notation).parse(text))  # a number is metres
    for route, _, limits in (entry.rpartition("=") for entry in settings.limits):
        if route_key(route) in ("", route_key(name)) and limits.count(":") == 1:
            low, high = sorted(map(notation.parse, limits.split(":")))
            wanted += [low, high] if low <= wanted[1] and high >= wanted[0] else []
    first, last = float(min(wanted)), float(max(wanted))
    if last - first < 1:
        first = max(first - _SHORTEST / 2, min(first, 0))
        last = first + _SHORTEST
    return first, last


def _stray_ends(name: str, pits: pd.DataFrame, notation: Notation) -> list[str]:
    """A warning for an end pit far beyond the others. With no line, that is the only sign of a mistyped chainage."""
    pits = pits.drop_duplicates("chainage")
    gaps = np.diff(pits["chainage"])
    return [
        WarningNote(
            f"{pits['hole'].iloc[end] or 'A pit'} at {notation.format(pits['chainage'].iloc[end])} is "
            f"{job_units(notation).road.text(gaps[end])} beyond the other pits of {name}, and the road is mapped as "
            "far as it. If its chainage is wrong, mend it."
        )
        for end in ((0, -1) if len(gaps) >= 4 else ())
        if gaps[end] > max(gaps.sum() / 2, 10 * np.median(gaps), 1000)
    ]


def _vertices(
    routes: dict[str, pd.DataFrame], crs: CRS | None, unit: float, max_offset: float, notes: list[str]
) -> tuple[Plane, dict[str, np.ndarray]]:
    """Each route's vertices, as rows of chainage, x and y; or none, if any route lacks them. Adds to `notes`."""
    located = {name: own.dropna(subset=["x", "y"]) for name, own in routes.items()}
    if not any(map(len, located.values())):
        return Plane(None), {}
    plane = _plane(list(located.values()), crs, unit)
    vertices = {}
    for name, own in located.items():
        points = plane.forward(transform(own[["x", "y"]], crs, plane.crs))
        pits = np.column_stack([own["chainage"], points])
        believed = _fit_their_neighbours(pits, max_offset)
        pits, offset = pits[believed], own["offset"].fillna(0).to_numpy()[believed]
        line = _merged(pits)
        if len(line) > 1 and offset.any():
            line = _merged(_on_centreline(pits, offset, _merged(_on_centreline(pits, offset, line))))
        if len(line) > 1 and 1 / 3 < _stretch(line) < 2:
            vertices[name] = line
    if lacking := [name for name in routes if name not in vertices]:
        notes.append(
            WarningNote(
                f"The coordinates were not used, since those of {listing(lacking)} are too few, or do not fit the "
                "chainages. Check them and --samples-crs" + (", or choose routes with --route." if vertices else ".")
            )
        )
        return plane, {}
    return plane, vertices


def _plane(routes: list[pd.DataFrame], crs: CRS | None, unit: float) -> Plane:
    """The grid to draw on. With no CRS, it is in feet if the pits lie over twice as far apart as their chainages."""
    if crs is None:
        stretch = np.median([_stretch(own[["chainage", "x", "y"]].to_numpy()) for own in routes if len(own)])
        return Plane(None, (unit if unit != 1 else FOOT) if stretch > 2 else 1.0)
    middle = pd.concat(routes)[["x", "y"]].median().to_numpy()
    near_middle = [np.array([middle, middle + (0.001 if crs.is_geographic else 100)])]
    if not could_be_in(near_middle, crs):
        raise InputError(
            f"The samples' coordinates, such as ({middle[0]:.10g}, {middle[1]:.10g}), cannot be in {crs.name}. "
            "Give their CRS with --samples-crs."
        )
    return Plane.on_grid(Plane.for_lines(near_middle, crs).projection or crs)


def _stretch(pits: np.ndarray) -> float:
    """The usual ratio of the distance between pits to their difference in chainage, over a quarter of the pits."""
    lag = len(pits) // 4 + 1
    along, east, north = (pits[lag:] - pits[:-lag]).T
    return float(np.median(np.hypot(east, north)[along > 0] / along[along > 0])) if along.any() else 1.0


def _fit_their_neighbours(pits: np.ndarray, max_offset: float) -> np.ndarray:
    """Whether each pit could be where its chainage says, as seen from at least half of the pits around it."""
    votes = np.zeros(len(pits))
    for lag in range(1, _NEIGHBOURS + 1):
        with np.errstate(invalid="ignore", over="ignore"):
            along, east, north = (pits[lag:] - pits[:-lag]).T
            vote = np.where(np.hypot(east, north) <= _STRETCH * along + 2 * max_offset, 1, -1)
        votes[lag:] += vote
        votes[:-lag] += vote
    return (votes >= 0) & np.isfinite(pits).all(axis=1)


def _merged(pits: np.ndarray) -> np.ndarray:
    """A vertex at each pit, but one between pits that lie side by side, where the line would zigzag."""
    groups: list[list[list[float]]] = []
    for pit in pits.tolist():
        first = groups[-1][0] if groups else [-np.inf] * 3
        along, apart = pit[0] - first[0], abs(complex(pit[1] - first[1], pit[2] - first[2]))
        if along < 1 or (along < _ABREAST and not 0.5 * along < apart < 1.05 * along):
            groups[-1].append(pit)
        elif apart > 1:  # else it has the coordinates of the row above, by a slip
            groups.append([pit])
    return np.array([np.mean(group, axis=0) if len(group) > 1 else group[0] for group in groups]).reshape(-1, 3)


def _on_centreline(pits: np.ndarray, offset: np.ndarray, line: np.ndarray) -> np.ndarray:
    """The pits, each moved by its offset at right angles to `line`."""
    reach = np.maximum(_ABREAST, 3 * np.abs(offset))
    ahead, behind = (np.interp(pits[:, 0] + side * reach, line[:, 0], line[:, 1:] @ [1, 1j]) for side in (1, -1))
    leftwards = 1j * np.exp(1j * np.angle(ahead - behind)) * offset
    return pits + np.column_stack([np.zeros(len(pits)), leftwards.real, leftwards.imag])


def _route(name: str, vertices: np.ndarray, first: float, last: float, plane: Plane) -> Route:
    """The route from chainage `first` to `last`. Beyond its outermost vertices it runs straight on."""
    if first < vertices[0, 0]:
        vertices = np.vstack([_straight_on(vertices[1], vertices[0], first), vertices])
    if last > vertices[-1, 0]:
        vertices = np.vstack([vertices, _straight_on(vertices[-2], vertices[-1], last)])
    stationing = Stationing.with_equations(first, last - first, [])
    xy, turn = plane.back(vertices[:, 1:]), np.zeros(len(vertices) - 1)
    return Route(name, xy, vertices[:, 0] - first, turn, stationing, plane, "the samples")


def _straight_on(before: np.ndarray, end: np.ndarray, chainage: float) -> np.ndarray:
    heading = np.arctan2(end[2] - before[2], end[1] - before[1])
    return np.array([chainage, *(end[1:] + abs(chainage - end[0]) * np.array([np.cos(heading), np.sin(heading)]))])


def _described(ends: dict[str, tuple[float, float]], origin: Origin, plane: Plane, notation: Notation) -> str:
    spans = [f"{name!r} from {notation.format(a)} to {notation.format(b)}" for name, (a, b) in ends.items()]
    more = f", and {count(len(spans) - ROUTES_DESCRIBED, 'other route')}" * (len(spans) > ROUTES_DESCRIBED)
    how = "the road is mapped by chainage alone"
    if origin is Origin.pits:
        how = "the road is drawn through the pits and keeps their chainages. This is not the design line"
    note = f"No alignment was given, so {how}. It covers {', '.join(spans[:ROUTES_DESCRIBED])}{more}."
    if origin is Origin.pits and plane.crs is None:
        note += " The pits' CRS is not known, so there is no base map; --samples-crs would give one."
    return note
