"""The sections that the ground and the profile give, and the design CBR of any length."""

from enum import IntEnum, StrEnum, auto
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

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
from cbr_gis.design.section_tests import SectionTests, enough_tests, least_design, section_tests
from cbr_gis.ground.runs import changes, middles, share_within, touched
from cbr_gis.ground.site import StripGround
from cbr_gis.ground.soft_spots import SHORTEST
from cbr_gis.ground.soils import TOO_SOFT_CBR, Unit
from cbr_gis.locate.formation import Earthworks

_WHOLLY = 0.99


class Basis(StrEnum):
    """What sets a section's design CBR."""

    MODEL = "model"
    TESTS = "tests"
    PRESUMED = "presumed"
    FILL = "fill"
    ADOPTED = "adopted"


class SetBy(IntEnum):
    """The rules that may set a section's figure, in the order in which they are applied."""

    MODEL = auto()
    ROCK = auto()
    NOTHING_WEAKER = auto()
    LOWEST_TEST = auto()
    WEAK_RESULT = auto()
    WEAK_PREDICTION = auto()
    WEAK_LOG = auto()
    TESTS_OF_WEAK_GROUND = auto()
    TESTS_ALONE = auto()
    BACKFILL = auto()
    FILL = auto()


_BASES = {SetBy.FILL: Basis.FILL} | dict.fromkeys((SetBy.MODEL, SetBy.WEAK_PREDICTION), Basis.MODEL)
_BASES |= dict.fromkeys((SetBy.ROCK, SetBy.NOTHING_WEAKER, SetBy.WEAK_LOG, SetBy.BACKFILL), Basis.PRESUMED)


class Figures(NamedTuple):
    """The design CBR of each section between `bounds`, and what stands behind it."""

    bounds: np.ndarray
    design: np.ndarray
    set_by: np.ndarray
    model: np.ndarray
    tests: list[SectionTests]
    ground: SectionGround
    pocket: list[Pocket | None]
    """The weakest pocket in each."""
    part_of: np.ndarray
    """(sections, 2): the uniform length whose figure each takes, where a pocket has cut it in pieces; else NaN."""

    @property
    def basis(self) -> np.ndarray:
        """Of each section."""
        return np.array([_BASES.get(each, Basis.TESTS).value for each in self.set_by], object)


class FoundSections:
    """The sections that the ground and the profile give, before any decision.

    `uniform` bounds the lengths of one predicted figure, and `carved` the same once each weak pocket is a section.
    So is each soft spot, if the CBR of the best `backfill` to be had is below that of the ground around it.
    """

    def __init__(
        self, profile: RouteProfile, site: StripGround, evidence: dict[str, np.ndarray], brief: Brief, backfill: float
    ) -> None:
        self.profile, self.evidence, self.brief = profile, evidence, brief
        self.spots, self.backfill = site.spots, backfill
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
        sound = ground.design_cbr(brief.rule, apart)
        around = sound.clip(max=STRONG_CBR)[np.searchsorted(bounds[1:-1], middles(edges))]
        self.pockets = weak_pockets(profile, evidence, around, brief.rule, settings.min_stretch)
        in_pocket = touched(edges, *np.reshape([each[:2] for each in self.pockets], (-1, 2)).T)
        left_out = (in_pocket & (given is None)) | self.rock
        model = ground.design_cbr(brief.rule, left_out, np.where(ground.mean(left_out != apart) > 0, np.nan, sound))
        differs = np.union1d(changes(model), np.flatnonzero(np.isin(bounds, fixed)))
        self.uniform, self.model = bounds[differs], model[differs[:-1]]
        self.carved = self.uniform if given is not None else self._carved()
        if given is None and len(self.spots) and np.isfinite(backfill):
            self.carved = self._parted_at_spots()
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

    def _parted_at_spots(self) -> np.ndarray:
        """The carved lengths, parted at the ends of each soft spot whose backfill would lower one, with no sliver."""
        found, ends = self.figures(self.carved), self.spots[["distance_from", "distance_to"]].to_numpy().ravel()
        section = np.searchsorted(self.carved[1:-1], ends)
        lowered = ((found.design > self.backfill) | (found.set_by == SetBy.BACKFILL)) & (found.set_by != SetBy.FILL)
        clear = np.minimum(ends - self.carved[section], self.carved[section + 1] - ends) >= SHORTEST
        return np.union1d(self.carved, ends[lowered[section] & clear])

    def figures(self, bounds: np.ndarray) -> Figures:
        """Of the sections between any boundaries."""
        brief, ground, rule = self.brief, SectionGround(self.profile, bounds), self.brief.rule
        pocket, share = self._pockets_in(bounds)
        # What is left of a uniform length beside its pockets keeps the figure of the whole.
        piece, whole = (np.searchsorted(each[1:-1], middles(bounds)) for each in (self.carved, self.uniform))
        as_found = np.isclose(self.carved[[piece, piece + 1]], [bounds[:-1], bounds[1:]], rtol=0).all(axis=0)
        as_found &= share <= 1 - rule.share
        model = ground.design_cbr(rule, known=np.where(as_found, self.model[whole], np.nan))
        ends = self.uniform[[whole, whole + 1]].T
        part_of = np.where((as_found & (np.diff(ends).ravel() > np.diff(bounds) + SAME_PLACE))[:, None], ends, np.nan)

        tests = section_tests(self.evidence, bounds, rule, job_units(brief.notation))
        measured, at_most, least_result = np.array(
            [(each.measured_cbr, each.at_most, each.least_result) for each in tests]
        ).T
        rock = ground.mean(self.rock) >= _WHOLLY
        model = np.where(rock, np.minimum(model, STRONG_CBR), model)
        design, set_by = model.copy(), np.where(rock & np.isinf(least_result), SetBy.ROCK, SetBy.MODEL)

        def take(figure: ArrayLike, where: np.ndarray, why: SetBy | np.ndarray) -> None:
            np.copyto(design, figure, where=where)
            np.copyto(set_by, why, where=where)

        # A wide band alone does not make ground very soft: a result in it, or the road's tests, must show that.
        road = rule.measured_cbr(self.evidence["cbr"][self.evidence["tested"] & ~self.evidence["dug_out"]])
        least = np.array([tenths_down(each) for each in np.minimum(np.fmin(TOO_SOFT_CBR, road), least_result)])
        take(least, least > design, SetBy.NOTHING_WEAKER)
        least = np.array([least_design(each, rule) for each in tests])
        take(least, (least > design) & (ground.mean(self.profile.gap) <= 1 - rule.share), SetBy.LOWEST_TEST)
        weakest = np.array([each.cbr if each else np.inf for each in pocket])
        take(weakest, (weakest < design) & (share > 1 - rule.share), np.array([_set_by(each) for each in pocket]))
        # The model knows least about soft ground. And among few samples, one weak test is over a tenth of the road.
        few = np.array([each.samples for each in tests]) < enough_tests(rule)
        weak = (design <= HIGHEST_IF_SOFT) | (few & (design < brief.settings.threshold))
        tested = np.maximum(at_most, LOWEST_CBR)
        take(tested, (tested < design) & weak, SetBy.TESTS_OF_WEAK_GROUND)
        if (design_from := brief.settings.design_from) != "model":
            # An upper bound can only lower the figure.
            lower = (at_most > 0) & (at_most < design)
            take(at_most, lower | (~np.isnan(measured) & (design_from == "tests")), SetBy.TESTS_ALONE)
        deep = self.spots[self.spots["depth"] >= brief.settings.depth[1] - brief.settings.depth[0] - 1e-6]
        material, untested = brief.settings.fill_cbr or brief.suitable_cbr, [each in _BASES for each in set_by]
        take(material, (material > design) & (share_within(bounds, deep) >= _WHOLLY) & untested, SetBy.BACKFILL)
        take(
            self.backfill,
            (self.backfill < design) & (share_within(bounds, self.spots) > 1 - rule.share),
            SetBy.BACKFILL,
        )
        take(material, ground.mean(self.on_fill) >= _WHOLLY, SetBy.FILL)
        return Figures(bounds, design.clip(max=HIGHEST_CBR), set_by, model, tests, ground, pocket, part_of)

    def _pockets_in(self, bounds: np.ndarray) -> tuple[list[Pocket | None], np.ndarray]:
        """The weakest pocket in each section, and the share of the section that pockets take."""
        weakest: list[Pocket | None] = [None] * (len(bounds) - 1)
        length = np.zeros(len(weakest))
        for each in sorted(self.pockets, key=lambda pocket: -pocket.cbr):
            first, last = np.searchsorted(bounds[1:-1], [each.start + SAME_PLACE, each.end - SAME_PLACE])
            length[first : last + 1] += np.diff(bounds[first : last + 2].clip(each.start, each.end))
            weakest[first : last + 1] = [each] * (last + 1 - first)
        return weakest, length / np.diff(bounds)


def _set_by(pocket: Pocket | None) -> SetBy:
    if not (pocket and pocket.cause):
        return SetBy.WEAK_LOG
    return SetBy.WEAK_RESULT if pocket.cause.result else SetBy.WEAK_PREDICTION
