"""The design sections as issued: those found, with the engineer's decisions and the last issue laid over them."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from cbr_gis.corridor.evidence import Evidence
from cbr_gis.corridor.profile import RouteProfile
from cbr_gis.design.boundaries import covering, move_boundaries, overlay
from cbr_gis.design.brief import Brief
from cbr_gis.design.change_points import cumulative_difference
from cbr_gis.design.decisions import Decision, Outcome
from cbr_gis.design.design_cbr import HIGHEST_IF_SOFT
from cbr_gis.design.figures import Basis, Figures, FoundSections, SetBy
from cbr_gis.design.limits import SAME_PLACE
from cbr_gis.design.section_tests import SectionTests
from cbr_gis.ground.site import StripGround
from cbr_gis.ground.soils import UNITS
from cbr_gis.io.decisions_file import Kind

_FEWEST_FOR_A_MEAN = 3
_ONE_VALUE = (SetBy.ROCK, SetBy.WEAK_RESULT, SetBy.WEAK_PREDICTION, SetBy.BACKFILL, SetBy.FILL)


class Held(NamedTuple):
    """A section of the previous issue that keeps its limits and figures.

    `mean_cbr` may be NaN, and so is `thickness` unless the design CBR does not settle it.
    """

    distance_from: float
    distance_to: float
    design_cbr: float
    mean_cbr: float
    thickness: float
    basis: str
    reason: str


class Sections(NamedTuple):
    """The sections as issued. `stated` has the reason of each that was adopted or held, and is otherwise ""."""

    table: pd.DataFrame
    figures: Figures
    stated: list[str]
    replaced: np.ndarray
    """The lowest design CBR that each adopted section takes the place of; NaN for the others."""
    outcomes: list[Outcome]
    cumulative: np.ndarray
    """At the end of each step, AASHTO's cumulative difference of the response that set the boundaries."""


def design_sections(
    profile: RouteProfile,
    ground: StripGround,
    evidence: dict[str, np.ndarray],
    brief: Brief,
    held: list[Held],
    backfill: float = np.inf,
) -> Sections:
    """Find the sections, lay the engineer's decisions and then the `held` ones over them, and give each its figure.

    `evidence` is the strip's `design_evidence`, and `backfill` the CBR of the best that its soft spots can have.
    """
    found = FoundSections(profile, ground, evidence, brief, backfill)
    moves, adoptions, treated = (
        brief.decisions.on(profile.route.name, profile.strip, kind) for kind in (Kind.BOUNDARY, Kind.ADOPT, Kind.TREAT)
    )
    ends = np.ravel([(each.start, each.end) for each in (*adoptions, *treated)])
    moved, kept, outcomes = move_boundaries(found.carved, moves, ends, profile, brief.settings, brief.notation)
    spans = [(each.start, each.end) for each in adoptions]
    bounds = overlay(moved, [(each.start, each.end) for each in treated], kept)
    kept += [end for each in treated for end in (each.start, each.end)]
    afresh = overlay(bounds, spans, kept)
    bounds = _holding(found, afresh, held, [*kept, *np.ravel(spans)]) if held else afresh
    figures, adopted = found.figures(bounds), covering(bounds, spans)
    design, basis, stated = figures.design.copy(), figures.basis, [""] * len(adopted)
    mean = _mean_cbr(figures, profile)
    is_held, (thickness, review) = np.zeros(len(design), bool), np.full((2, len(design)), np.nan)
    where, unheld = [""] * len(design), found.figures(afresh) if held else figures
    for at, old in _unchanged(bounds, held):
        lowest, ends = _lowest(unheld, old, design[at])
        if lowest < old.design_cbr:
            chainages = profile.route.chainage_at(ends[0]), profile.route.chainage_at(ends[1], "back")
            review[at], where[at] = lowest, " to ".join(brief.notation.format(float(each)) for each in chainages)
        if design[at] != old.design_cbr:
            design[at], basis[at], stated[at] = old.design_cbr, old.basis, old.reason
        is_held[at], thickness[at] = True, old.thickness
        mean[at] = np.nan_to_num(old.mean_cbr, nan=max(mean[at], old.design_cbr))
    before, replaced = found.figures(moved).design if adoptions else design, np.full(len(design), np.nan)
    for at in np.flatnonzero(adopted >= 0).tolist():
        entry = adoptions[adopted[at]].entry
        design[at], mean[at], basis[at], stated[at] = entry.cbr, entry.cbr, Basis.ADOPTED, f"Adopted: {entry.reason}"
        replaced[at] = _within(moved, before, bounds[at], bounds[at + 1]).min()
    outcomes += _adoption_outcomes(adoptions, profile.strip, moved, before, np.diff(bounds), adopted)

    rule, tests = brief.rule, SectionTests._make(zip(*figures.tests, strict=True))
    measured = ("measured_cbr", "tests", "measured_min", "measured_mean", "measured_variation", "results", "samples")
    shares = [figures.ground.mean(profile.unit == each).round(6) for each in UNITS]
    table = pd.DataFrame(
        {
            "section": np.arange(1, len(bounds)),
            "distance_from": bounds[:-1],
            "distance_to": bounds[1:],
            "length": np.diff(bounds),
            "unit": UNITS[np.argmax(shares, axis=0)].astype(str),
            "design_cbr": design,
            "basis": basis.astype(str),
            "model_cbr": figures.model,
            "mean_cbr": mean,
            "held": is_held,
            "review_cbr": review,
            "review_at": where,
            "held_thickness": thickness,
            "subgrade_class": rule.class_of(design),
            "modulus": rule.modulus_of(design).round(1),
            "width": ground.strip.width,
            "equilibrium_cbr": np.where(basis == Basis.FILL, np.nan, rule.equilibrium_of(tests.plasticity)),
            **{name: np.array(getattr(tests, name)) for name in measured},
            "share_unsampled": figures.ground.mean(profile.evidence == Evidence.UNSAMPLED).round(3),
            "share_high_fill": figures.ground.mean(found.on_fill).round(3),
        }
    )
    return Sections(table, figures, stated, replaced, outcomes, cumulative_difference(profile.edges, found.level)[1:])


def _holding(found: FoundSections, bounds: np.ndarray, held: list[Held], decided: list[float]) -> np.ndarray:
    """The boundaries with the `held` sections laid over them.

    One that only the model put there gives way to a held limit nearby, and so leaves no sliver.
    """
    limits, reach = np.unique([each[:2] for each in held]), found.brief.settings.min_section / 2
    near = np.searchsorted(limits, bounds - reach, side="right") < np.searchsorted(limits, bounds + reach)
    yields = near & np.isin(bounds, found.modelled) & ~np.isin(bounds, decided)
    return overlay(bounds[~yields], [each[:2] for each in held], decided)


def _mean_cbr(figures: Figures, profile: RouteProfile) -> np.ndarray:
    """The geometric mean along each section, unless its tests give less, or one value is all that is known."""
    tested = [each.measured_mean if each.tests >= _FEWEST_FOR_A_MEAN else np.nan for each in figures.tests]
    mean = np.fmin(np.exp(figures.ground.mean(profile.remaining.log_mean)), tested).round(1)
    capped = (figures.set_by == SetBy.WEAK_LOG) & (figures.design == HIGHEST_IF_SOFT)
    alone = np.isin(figures.set_by, _ONE_VALUE) | capped
    return np.where(alone, figures.design, np.maximum(mean, figures.design))


def _unchanged(bounds: np.ndarray, held: list[Held]) -> list[tuple[int, Held]]:
    """The held sections that still have their limits, each with its position."""
    places = np.searchsorted(bounds[1:-1], [(each.distance_from + each.distance_to) / 2 for each in held])
    pairs = zip(places.tolist(), held, strict=True)
    return [(at, each) for at, each in pairs if np.abs(bounds[at : at + 2] - each[:2]).max() < SAME_PLACE]


def _lowest(unheld: Figures, held: Held, whole: float) -> tuple[float, np.ndarray]:
    """The lowest CBR that a held section would be given now, as a `whole` or in part, and the ends of that part."""
    first, last = np.searchsorted(unheld.bounds[1:-1], [held.distance_from + 1e-3, held.distance_to - 1e-3])
    at = first + unheld.design[first : last + 1].argmin()
    if whole <= unheld.design[at]:
        return whole, np.array(held[:2])
    return unheld.design[at], unheld.bounds[at : at + 2].clip(*held[:2])


def _within(bounds: np.ndarray, design: np.ndarray, start: float, end: float) -> np.ndarray:
    """The `design` CBRs of those sections between `bounds` that have more than a sliver of a length."""
    shared = np.diff(bounds.clip(start, end))
    return design[shared >= min(SAME_PLACE, shared.max())]


def _adoption_outcomes(
    adoptions: list[Decision], strip: str, bounds: np.ndarray, design: np.ndarray, lengths: np.ndarray, by: np.ndarray
) -> list[Outcome]:
    """The `design` CBRs between `bounds` that each replaced, and whether it still sets all of its `lengths`."""
    outcomes = []
    for at, each in enumerate(adoptions):
        kept, old = lengths[by == at].sum(), _within(bounds, design, each.start, each.end)
        replaced = f"CBR {old.min():g}" + f" to {old.max():g}" * bool(old.max() > old.min())
        problem = f"a later decision adopts another CBR over {'part' if kept else 'all'} of it"
        problem += f" on strip {strip}" * bool(strip)
        overridden = not kept or kept < each.end - each.start - 2 * SAME_PLACE
        outcomes.append(Outcome(each, strip, bool(kept), replaced * bool(kept), problem * bool(overridden)))
    return outcomes
