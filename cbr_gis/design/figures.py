"""The sections that the ground and the profile give, and the design CBR of any length."""

from enum import StrEnum
from typing import NamedTuple

import numpy as np

from cbr_gis.chainage.units import job_units
from cbr_gis.corridor.profile import RouteProfile
from cbr_gis.design.boundaries import STRONG_CBR, contacts, covering, overlay, response, uniform_lengths, with_ends
from cbr_gis.design.brief import Brief
from cbr_gis.design.design_cbr import (
    HIGHEST_IF_SOFT,
    LOWEST_CBR,
    Pocket,
    SectionGround,
    logged_weak,
    tenths_down,
    weak_pockets,
)
from cbr_gis.design.limits import SAME_PLACE
from cbr_gis.design.rules import HIGHEST_CBR
from cbr_gis.design.section_tests import SectionTests, least_design, section_tests
from cbr_gis.ground.runs import changes, middles, touched
from cbr_gis.ground.site import StripGround
from cbr_gis.ground.soils import Unit
from cbr_gis.locate.formation import Earthworks

_WHOLLY = 0.99


class Basis(StrEnum):
    """What sets a section's design CBR."""

    MODEL = "model"
    TESTS = "tests"
    PRESUMED = "presumed"
    FILL = "fill"
    ADOPTED = "adopted"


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
    backfill: np.ndarray
    """Whether each is dug out through the whole window, and so rests on its backfill."""


class FoundSections:
    """The sections that the ground and the profile give, before any decision.

    `uniform` bounds the lengths of one predicted figure, and `carved` the same once each weak pocket is a section.
    """

    def __init__(self, profile: RouteProfile, site: StripGround, evidence: dict[str, np.ndarray], brief: Brief) -> None:
        self.profile, self.evidence, self.brief = profile, evidence, brief
        settings, edges = brief.settings, profile.edges
        self.on_fill, self.rock = profile.earthworks == Earthworks.HIGH_FILL, profile.unit == Unit.ROCK
        deep = site.spots[site.spots["depth"] >= settings.depth[1] - settings.depth[0] - 1e-6]
        self.backfilled = touched(edges, deep["distance_from"].to_numpy(), deep["distance_to"].to_numpy())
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
        self.pockets = weak_pockets(profile, evidence, around, brief.rule, settings.min_stretch)
        in_pocket = touched(edges, *np.reshape([each[:2] for each in self.pockets], (-1, 2)).T)
        model = ground.design_cbr(brief.rule, (in_pocket & (given is None)) | self.rock)
        differs = np.union1d(changes(model), np.flatnonzero(np.isin(bounds, fixed)))
        self.uniform, self.model = bounds[differs], model[differs[:-1]]
        self.carved = self.uniform if given is not None else self._carved()
        self.modelled = np.setdiff1d(self.uniform, fixed)
        """The boundaries that only the model put there."""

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
        # A wide band alone does not make ground weaker than any that can be tested.
        found = np.array([each.least_result for each in tests])
        model = np.maximum(model, [tenths_down(min(each, LOWEST_CBR)) for each in found])
        in_gaps = ground.mean(self.profile.gap) > 1 - rule.share
        least = np.where(in_gaps, 0, [least_design(each, rule) for each in tests])
        design, by_tests = np.maximum(model, least), least > model
        weakest = np.array([each.cbr if each else np.inf for each in pocket])
        by_result = np.array([bool(each and each.cause and each.cause.weak) for each in pocket])
        governs = (share > 1 - rule.share) & (weakest < design)
        design = np.where(governs, weakest, design)
        by_tests = np.where(governs, by_result, by_tests)
        measured, at_most = np.array([(each.measured_cbr, each.at_most) for each in tests]).T
        # The model knows least about soft ground, and makes few pockets in it, so its tests have their say here.
        taken = (design <= HIGHEST_IF_SOFT) & (np.maximum(at_most, LOWEST_CBR) < design)
        design, by_tests = np.where(taken, np.maximum(at_most, LOWEST_CBR), design), by_tests | taken
        if brief.settings.design_from != "model":
            # An upper bound can only lower the figure.
            taken = (at_most > 0) & (at_most < design)
            taken |= ~np.isnan(measured) & (brief.settings.design_from == "tests")
            design, by_tests = np.where(taken, at_most, design), by_tests | taken

        fill = ground.mean(self.on_fill) >= _WHOLLY
        material = brief.settings.fill_cbr or brief.suitable_cbr
        backfill = (ground.mean(self.backfilled) >= _WHOLLY) & (design < material) & ~by_tests
        presumed = (rock & np.isinf(found)) | backfill
        presumed |= governs & (design == HIGHEST_IF_SOFT) & [not (each and each.cause) for each in pocket]
        basis = np.select([fill, by_tests, presumed], [Basis.FILL, Basis.TESTS, Basis.PRESUMED], Basis.MODEL)
        design = np.minimum(np.where(fill | backfill, material, design), HIGHEST_CBR)
        return Figures(bounds, design, basis.astype(object), model, tests, ground, pocket, part_of, backfill)

    def _pockets_in(self, bounds: np.ndarray) -> tuple[list[Pocket | None], np.ndarray]:
        """The weakest pocket in each section, and the share of the section that pockets take."""
        weakest: list[Pocket | None] = [None] * (len(bounds) - 1)
        length = np.zeros(len(weakest))
        for each in sorted(self.pockets, key=lambda pocket: -pocket.cbr):
            first, last = np.searchsorted(bounds[1:-1], [each.start + SAME_PLACE, each.end - SAME_PLACE])
            length[first : last + 1] += np.diff(bounds[first : last + 2].clip(each.start, each.end))
            weakest[first : last + 1] = [each] * (last + 1 - first)
        return weakest, length / np.diff(bounds)
