"""The design sections of one route and strip: their limits and design CBR."""

from enum import StrEnum
from typing import NamedTuple

import numpy as np
import pandas as pd

from cbr_gis.chainage.units import job_units
from cbr_gis.corridor.evidence import Evidence
from cbr_gis.corridor.profile import RouteProfile
from cbr_gis.design.boundaries import (
    STRONG_CBR,
    contacts,
    covering,
    move_boundaries,
    overlay,
    response,
    uniform_lengths,
    with_ends,
)
from cbr_gis.design.brief import Brief
from cbr_gis.design.change_points import cumulative_difference
from cbr_gis.design.decisions import Decision, Outcome
from cbr_gis.design.design_cbr import Pocket, SectionGround, logged_weak, weak_pockets
from cbr_gis.design.limits import SAME_PLACE
from cbr_gis.design.rules import HIGHEST_CBR
from cbr_gis.design.section_tests import SectionTests, least_design, section_tests
from cbr_gis.ground.runs import changes, middles, touched
from cbr_gis.ground.site import StripGround
from cbr_gis.ground.soils import UNITS, Unit
from cbr_gis.io.decisions_file import Kind
from cbr_gis.locate.formation import Earthworks

_WHOLLY = 0.99


class Basis(StrEnum):
    """What sets a section's design CBR."""

    MODEL = "model"
    TESTS = "tests"
    PRESUMED = "presumed"
    FILL = "fill"
    ADOPTED = "adopted"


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


class Figures(NamedTuple):
    """The design CBR of each section between `bounds`, and what stands behind it."""

    bounds: np.ndarray
    design: np.ndarray
    basis: np.ndarray
    model: np.ndarray
    tests: list[SectionTests]
    ground: SectionGround
    pocket: list[Pocket | None]
    """The weakest pocket in each."""
    part_of: np.ndarray
    """(sections, 2): the uniform length whose figure each takes, where a pocket has cut it in pieces; else NaN."""


class Sections(NamedTuple):
    """The sections as issued. `stated` has the reason of each that was adopted or held, and is otherwise ""."""

    table: pd.DataFrame
    figures: Figures
    stated: list[str]
    outcomes: list[Outcome]
    cumulative: np.ndarray
    """At the end of each step, AASHTO's cumulative difference of the response that set the boundaries."""


def design_sections(
    profile: RouteProfile, ground: StripGround, evidence: dict[str, np.ndarray], brief: Brief, held: list[Held]
) -> Sections:
    """Find the sections, lay the engineer's decisions and then the `held` ones over them, and give each its figure.

    `evidence` is the strip's `design_evidence`.
    """
    found = _Found(profile, ground.found, evidence, brief)
    moves, adoptions, treated = (
        brief.decisions.on(profile.route.name, profile.strip, kind) for kind in (Kind.BOUNDARY, Kind.ADOPT, Kind.TREAT)
    )
    ends = np.ravel([(each.start, each.end) for each in (*adoptions, *treated)])
    moved, kept, outcomes = move_boundaries(found.carved, moves, ends, profile, brief.settings, brief.notation)
    spans = [(each.start, each.end) for each in adoptions]
    bounds = overlay(moved, [(each.start, each.end) for each in treated], kept)
    kept += [end for each in treated for end in (each.start, each.end)]
    afresh = overlay(bounds, spans, kept)
    bounds = found.holding(afresh, held, [*kept, *np.ravel(spans)]) if held else afresh
    figures, adopted = found.figures(bounds), covering(bounds, spans)
    design, basis, stated = figures.design.copy(), figures.basis.copy(), [""] * len(adopted)
    tested = [each.measured_mean if each.tests >= 3 else np.nan for each in figures.tests]
    mean = np.maximum(np.fmin(figures.ground.mean(np.exp(profile.remaining.log_mean)), tested).round(1), design)
    # One result or a description is all that is known of such a section, so it is the mean too.
    alone = [bool(each and each.cause and each.cbr == cbr) for each, cbr in zip(figures.pocket, design, strict=True)]
    mean = np.where((basis == Basis.FILL) | (basis == Basis.PRESUMED) | alone, design, mean)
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
    for at in np.flatnonzero(adopted >= 0):
        entry = adoptions[adopted[at]].entry
        design[at], mean[at], basis[at], stated[at] = entry.cbr, entry.cbr, Basis.ADOPTED, f"Adopted: {entry.reason}"
    if adoptions:
        before = found.figures(moved).design
        outcomes += _adoption_outcomes(adoptions, profile.strip, moved, before, np.diff(bounds), adopted)

    rule, tests = brief.rule, SectionTests._make(zip(*figures.tests, strict=True))
    measured = ("measured_cbr", "tests", "measured_min", "measured_mean", "measured_variation", "results", "samples")
    table = pd.DataFrame(
        {
            "section": np.arange(1, len(bounds)),
            "distance_from": bounds[:-1],
            "distance_to": bounds[1:],
            "length": np.diff(bounds),
            "unit": UNITS[
                np.argmax([figures.ground.mean(profile.unit == each).round(6) for each in UNITS], axis=0)
            ].astype(str),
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
    return Sections(table, figures, stated, outcomes, cumulative_difference(profile.edges, found.level)[1:])


class _Found:
    """The sections that the ground and the profile give, before any decision."""

    def __init__(
        self, profile: RouteProfile, found: pd.DataFrame, evidence: dict[str, np.ndarray], brief: Brief
    ) -> None:
        self.profile, self.evidence, self.brief = profile, evidence, brief
        settings, edges = brief.settings, profile.edges
        self.on_fill, self.rock = profile.earthworks == Earthworks.HIGH_FILL, profile.unit == Unit.ROCK
        apart = logged_weak(profile) | self.rock
        self.level = response(profile, apart, brief.rule.share)
        given = brief.boundaries.get(profile.route.name)
        if given is None:
            fixed = contacts(profile, settings, brief.notation)
            bounds = uniform_lengths(profile, self.level, fixed, evidence["distance"], settings, brief.notation)
        else:
            bounds = fixed = with_ends(np.array(given), edges[0], edges[-1])
        ground = SectionGround(profile, bounds)
        around = ground.design_cbr(brief.rule, apart)[np.searchsorted(bounds[1:-1], middles(edges))]
        self.pockets = weak_pockets(profile, found, around, brief.rule, settings.min_stretch)
        in_pocket = touched(edges, *np.reshape([each[:2] for each in self.pockets], (-1, 2)).T)
        model = ground.design_cbr(brief.rule, (in_pocket & (given is None)) | self.rock)
        differs = np.union1d(changes(model), np.flatnonzero(np.isin(bounds, fixed)))
        self.uniform, self.model = bounds[differs], model[differs[:-1]]
        self.carved = self.uniform if given is not None else self._carved()
        self.soft_bounds = np.setdiff1d(self.uniform, fixed)

    def holding(self, bounds: np.ndarray, held: list[Held], decided: list[float]) -> np.ndarray:
        """The boundaries with the `held` sections laid over them.

        One that only the model put there gives way to a held limit nearby, and so leaves no sliver.
        """
        limits = np.unique([each[:2] for each in held])
        reach = self.brief.settings.min_section / 2
        near = np.searchsorted(limits, bounds - reach, side="right") < np.searchsorted(limits, bounds + reach)
        yields = near & np.isin(bounds, self.soft_bounds) & ~np.isin(bounds, decided)
        return overlay(bounds[~yields], [each[:2] for each in held], decided)

    def _carved(self) -> np.ndarray:
        """The uniform lengths, with each pocket made a section."""
        spans = [each[:2] for each in self.pockets]
        bounds = overlay(self.uniform, spans, [])
        # A sliver between a pocket and a boundary goes with the pocket.
        weak = covering(bounds, spans) >= 0
        sliver = ~weak & (np.diff(bounds) < self.brief.settings.min_stretch - 1e-6)
        sliver &= SectionGround(self.profile, bounds).mean(self.on_fill) < _WHOLLY
        return bounds[~np.r_[False, (weak[:-1] & sliver[1:]) | (sliver[:-1] & weak[1:]), False]]

    def figures(self, bounds: np.ndarray) -> Figures:
        """Of the sections between any boundaries."""
        brief, ground, rule = self.brief, SectionGround(self.profile, bounds), self.brief.rule
        pocket, share = self._pockets_in(bounds)
        # What is left of a uniform length beside its pockets keeps the figure of the whole.
        piece, whole = (np.searchsorted(each[1:-1], middles(bounds)) for each in (self.carved, self.uniform))
        as_found = np.isclose(self.carved[[piece, piece + 1]], [bounds[:-1], bounds[1:]], rtol=0).all(axis=0)
        as_found &= share <= 1 - rule.share
        model = self.model[whole] if as_found.all() else np.where(as_found, self.model[whole], ground.design_cbr(rule))
        ends = self.uniform[[whole, whole + 1]].T
        part_of = np.where((as_found & (np.diff(ends).ravel() > np.diff(bounds) + SAME_PLACE))[:, None], ends, np.nan)

        tests = section_tests(self.evidence, bounds, rule, job_units(brief.notation))
        rock = ground.mean(self.rock) >= _WHOLLY
        model = np.where(rock, np.minimum(model, STRONG_CBR), model)
        least = [least_design(each, rule) for each in tests]
        least = np.where(ground.mean(self.profile.gap) > 1 - rule.share, 0, least)
        design, by_tests = np.maximum(model, least), least > model
        weakest = np.array([each.cbr if each else np.inf for each in pocket])
        governs = (share > 1 - rule.share) & (weakest < design)
        design = np.where(governs, weakest, design)
        by_tests = np.where(governs, [bool(each and each.cause) for each in pocket], by_tests)
        if brief.settings.design_from != "model":
            # An upper bound can only lower the figure.
            measured, at_most = np.array([(each.measured_cbr, each.at_most) for each in tests]).T
            taken = ((at_most > 0) & (at_most < design)) | (
                ~np.isnan(measured) & (brief.settings.design_from == "tests")
            )
            design, by_tests = np.where(taken, at_most, design), by_tests | taken

        fill = ground.mean(self.on_fill) >= _WHOLLY
        presumed = rock & np.array([not each.tests for each in tests])
        basis = np.select([fill, by_tests, presumed], [Basis.FILL, Basis.TESTS, Basis.PRESUMED], Basis.MODEL)
        design = np.minimum(np.where(fill, brief.settings.fill_cbr or brief.suitable_cbr, design), HIGHEST_CBR)
        return Figures(bounds, design, basis.astype(object), model, tests, ground, pocket, part_of)

    def _pockets_in(self, bounds: np.ndarray) -> tuple[list[Pocket | None], np.ndarray]:
        """The weakest pocket in each section, and the share of the section that pockets take."""
        weakest: list[Pocket | None] = [None] * (len(bounds) - 1)
        length = np.zeros(len(weakest))
        for each in sorted(self.pockets, key=lambda pocket: -pocket.cbr):
            first, last = np.searchsorted(bounds[1:-1], [each.start + SAME_PLACE, each.end - SAME_PLACE])
            length[first : last + 1] += np.diff(bounds[first : last + 2].clip(each.start, each.end))
            weakest[first : last + 1] = [each] * (last + 1 - first)
        return weakest, length / np.diff(bounds)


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


def _adoption_outcomes(
    adoptions: list[Decision], strip: str, bounds: np.ndarray, design: np.ndarray, lengths: np.ndarray, by: np.ndarray
) -> list[Outcome]:
    """The `design` CBRs between `bounds` that each replaced, and whether it still sets all of its `lengths`."""
    outcomes = []
    for at, each in enumerate(adoptions):
        kept, shared = lengths[by == at].sum(), np.diff(bounds.clip(each.start, each.end))
        old = design[shared >= min(SAME_PLACE, shared.max())]
        replaced = f"CBR {old.min():g}" + f" to {old.max():g}" * bool(old.max() > old.min())
        problem = f"a later decision adopts another CBR over {'part' if kept else 'all'} of it"
        problem += f" on strip {strip}" * bool(strip)
        overridden = not kept or kept < each.end - each.start - 2 * SAME_PLACE
        outcomes.append(Outcome(each, strip, bool(kept), replaced * bool(kept), problem * bool(overridden)))
    return outcomes
