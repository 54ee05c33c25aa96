"""The ground of a whole job: each strip's units, soft spots and hazards, and which samples are dug out."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cbr_gis.alignment import Route
from cbr_gis.chainage.units import METRIC, Units, job_units
from cbr_gis.errors import InputError
from cbr_gis.ground.extents import Strip, halfway, with_exposed, with_topsoil
from cbr_gis.ground.findings import SIDES, STRIPPED, Source, findings, in_strip
from cbr_gis.ground.hazards import ground_hazards, hole_hazards
from cbr_gis.ground.runs import middles
from cbr_gis.ground.soft_spots import dug_to, find_soft_spots
from cbr_gis.ground.soils import Unit, problem_soils, unit_of
from cbr_gis.ground.units import governing_layers, unit_table, units_along, with_exposed_units
from cbr_gis.locate.intake import Intake
from cbr_gis.messages import listing
from cbr_gis.settings import OPTIONS, Settings

_PROBLEMS = {"swelling": "swelling soil", "organic": "organic or peaty soil", "highly_plastic": "highly plastic soil"}


@dataclass(frozen=True, eq=False)
class StripGround:
    """The ground of one strip of one route, within the limits."""

    route: Route
    strip: Strip
    found: pd.DataFrame
    """Its `findings`, with whether each is its `own`, and is `dug_out`."""
    holes: pd.DataFrame
    """The layer that governs in each hole."""
    remaining: np.ndarray
    """For each cell, the position in `UNITS` of what is there once the soft spots are dug out."""
    units: pd.DataFrame
    spots: pd.DataFrame
    undecided: pd.DataFrame
    """The soft spots as they were found, before any decision."""
    hazards: pd.DataFrame

    def unit_at(self, distance: np.ndarray) -> np.ndarray:
        """The position in `UNITS` of what remains at each distance. At a contact it is the weaker unit."""
        return self.remaining[np.searchsorted(self.strip.edges[1:-1], [distance - 1e-6, distance + 1e-6])].min(axis=0)


@dataclass(frozen=True, eq=False)
class Ground:
    """`samples` and `strata` are the job's, with the `unit` of each and whether it is `dug_out`."""

    samples: pd.DataFrame
    strata: pd.DataFrame
    strips: list[str]
    """The values of `--by`; one empty name if the road is not split."""
    parts: list[StripGround]
    unplaced_peat: list[str]
    """The holes that met peat, and have no position."""


def read_ground(
    intake: Intake,
    settings: Settings,
    limits: dict[str, tuple[float, float]],
    decided: Callable[[str, str], pd.DataFrame],
) -> Ground:
    """Divide each route and strip into units, and find what is dug out.

    Parameters
    ----------
    intake : Intake
    settings : Settings
    limits : dict
        By route, the distances between which it is mapped.
    decided : callable
        Gives the engineer's soft spots on a route and strip.
    """
    assert intake.alignment is not None
    samples, strata = (table.assign(unit=unit_of(table)) for table in (intake.table, intake.strata))
    samples = with_topsoil(samples, strata)
    found, units = findings(samples, intake.holes, strata, _cuts_around(intake), settings), job_units(intake.notation)
    strips = sorted(set(found["strip"][found["in_window"]]) - {""}) or [""]
    holes = intake.holes[intake.holes["distance"].notna()]
    in_rock = found["hole_id"][np.isinf(found["base"])]
    holes = holes.assign(depth=holes["depth"].mask(holes["hole_id"].isin(in_rock), np.inf))
    at_holes = hole_hazards(holes, _formation_at(holes, intake) + settings.depth[0])
    of_holes, none = at_holes.groupby("route").indices, np.empty(0, int)

    parts = {}
    for name, width in strip_widths(settings, strips).items():
        rows = found.assign(own=in_strip(found, name))
        rows = rows[rows["own"] | (name in SIDES)]
        on_route = rows.groupby("route").indices
        for route in intake.alignment.routes:
            own = decided(route.name, name)
            strip = Strip(_cells(route, limits[route.name], own, units), name, width)
            cut = np.nan_to_num(intake.formation.cut_at(route, middles(strip.edges)))
            here, hazards = rows.iloc[on_route.get(route.name, none)], at_holes.iloc[of_holes.get(route.name, none)]
            parts[route.name, name] = _strip_ground(route, strip, here, hazards, own, cut, settings, units)

    def dug_out(table: pd.DataFrame, source: Source) -> np.ndarray:
        dug = np.zeros(len(table), bool)
        for each in parts.values():
            row, kind, own, out = (each.found[name].to_numpy() for name in ("row", "source", "own", "dug_out"))
            dug[row[own & out & (kind == source)]] = True
        return dug

    problems = problem_soils(samples)
    hazard = np.select(
        [samples["unit"] == Unit.PEAT, *(problems[name] for name in _PROBLEMS)], ["peat", *_PROBLEMS.values()], ""
    )
    return Ground(
        samples.assign(dug_out=dug_out(samples, Source.SAMPLE), hazard=hazard),
        strata.assign(dug_out=dug_out(strata, Source.LOG)),
        strips,
        [parts[route.name, name] for route in intake.alignment.routes for name in strips],
        _unplaced_peat(intake.holes, samples, strata),
    )


def _strip_ground(
    route: Route,
    strip: Strip,
    found: pd.DataFrame,
    hazards: pd.DataFrame,
    decided: pd.DataFrame,
    cut: np.ndarray,
    settings: Settings,
    units: Units,
) -> StripGround:
    window = np.maximum(cut, 0) + np.array(settings.depth)[:, None]
    spots = undecided = find_soft_spots(found, decided.head(0), strip, window, units)
    if len(decided):
        spots = find_soft_spots(found, decided, strip, window, units)
    found = with_exposed(found, strip.edges, window, np.maximum(cut, 0))
    dug, depth = dug_to(found, spots, settings.depth[0]), found["depth"].to_numpy(float)
    # A sample is dug out with its middle, and a stratum only if none of it is left in the window.
    base = np.fmin(found["base"].to_numpy(float), found["cut"].to_numpy(float) + settings.depth[1])
    middle = (depth + np.fmax(found["depth_to"].to_numpy(float), depth)) / 2
    reaches = np.where(found["source"].to_numpy() == Source.SAMPLE, np.nan_to_num(middle) + 2e-6, base)
    found = found.assign(dug_out=reaches <= dug + 1e-6)
    holes = governing_layers(found)
    remaining = with_exposed_units(units_along(holes, strip, cut + settings.depth[0]), found, strip.edges)
    # A hole to one side that a spot rests on speaks for the road as much as one under it.
    under = strip.holds(found) | np.isfinite(dug)
    hazards = pd.concat([ground_hazards(found, dug, under, settings), hazards], ignore_index=True)
    table = unit_table(found, remaining, spots, strip.edges)
    return StripGround(route, strip, found, holes, remaining, table, spots, undecided, hazards)


def _cells(route: Route, limits: tuple[float, float], decided: pd.DataFrame, units: Units) -> np.ndarray:
    """The edges that a unit may end at: every 5 m or 10 ft of the first chainage, and the engineer's own ends."""
    size, (first, last) = 5.0 if units is METRIC else 10 * units.length.size, limits
    grid = np.arange(first - route.chainage_at(first) % size, last, size)
    inner = np.r_[grid, decided["distance_from"], decided["distance_to"]].round(6)
    return np.r_[first, np.unique(inner[(inner > first + 1e-3) & (inner < last - 1e-3)]), last]


def _cuts_around(intake: Intake) -> pd.DataFrame:
    """By hole, the `least` and `deepest` cut up to halfway to the next, where formation may meet its other layers."""
    holes = intake.holes[intake.holes["distance"].notna()]
    deepest, distance = holes["cut"].to_numpy(float).copy(), holes["distance"].to_numpy(float)
    least = deepest.copy()
    for name, rows in holes.groupby("route").indices.items():
        if intake.formation.cuts and name in intake.formation.cuts:
            (knots, cuts), at = intake.formation.cuts[str(name)], distance[rows]
            back, on = halfway(at, at)
            within = [cuts[slice(*each)] for each in np.c_[knots.searchsorted(back), knots.searchsorted(on)]]
            ends = intake.formation.cut_at(str(name), np.array([back, on]).clip(knots[0], knots[-1]))
            for cut, extreme in ((least, np.fmin), (deepest, np.fmax)):
                inside = [extreme.reduce(each, initial=np.nan) for each in within]
                cut[rows] = extreme.reduce([cut[rows], inside, *ends]).clip(0)
    return pd.DataFrame({"least": least, "deepest": deepest}, holes["hole_id"].to_numpy())


def _formation_at(holes: pd.DataFrame, intake: Intake) -> np.ndarray:
    """The depth of formation at each hole, which on fill is negative."""
    depth, distance = np.zeros(len(holes)), holes["distance"].to_numpy(float)
    for name, rows in holes.groupby("route").indices.items():
        depth[rows] = np.nan_to_num(intake.formation.cut_at(str(name), distance[rows]))
    return depth


def _unplaced_peat(holes: pd.DataFrame, samples: pd.DataFrame, strata: pd.DataFrame) -> list[str]:
    met = [each["hole_id"][(each["unit"] == Unit.PEAT) & ~(each["depth_to"] <= STRIPPED)] for each in (samples, strata)]
    peat = holes["hole_id"].isin(pd.concat(met)) | (holes["peat_depth"] > STRIPPED)
    return holes["hole"][peat & holes[["chainage", "x"]].isna().all(axis=1) & (holes["hole"] != "")].tolist()


def strip_widths(settings: Settings, strips: list[str]) -> dict[str, float]:
    """The treated width of each strip. Those with no `--strip-width` share what is left of `--width`.

    >>> strip_widths(Settings(width=11, strip_width="left=4"), ["left", "right"])
    {'left': 4.0, 'right': 7.0}
    """
    named, given = {strip.casefold(): strip for strip in strips if strip}, {}
    narrowest, widest = OPTIONS["width"].limits
    for entry in settings.strip_width:
        name, _, typed = (part.strip() for part in entry.rpartition("="))
        if name.casefold() not in named:
            known = f"The strips are {listing(strips)}." if named else "Split the road into strips with --by."
            raise InputError(f"--strip-width {entry} names no strip. {known}")
        metres = float(typed.replace(",", ".")) if re.fullmatch(r"\d+[.,]?\d*|[.,]\d+", typed) else np.nan
        if not narrowest <= metres <= widest:
            raise InputError(f"--strip-width {entry} must give {narrowest:g} to {widest:g} metres, as in {name}=3.5.")
        given[named[name.casefold()]] = metres
    share = (settings.width - sum(given.values())) / max(len(strips) - len(given), 1)
    if len(given) < len(strips) and share < narrowest:
        raise InputError(
            f"--width {settings.width:g} leaves no width for {listing([each for each in strips if each not in given])}."
            " Raise it, or give each strip a --strip-width."
        )
    return {strip: given.get(strip, share) for strip in strips}
