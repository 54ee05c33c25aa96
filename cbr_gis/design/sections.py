"""The schedule of design sections: their limits and design CBR."""

from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from cbr_gis.corridor.profile import Evidence, RouteProfile, middles
from cbr_gis.design.boundaries import DRIFT, adopt_lengths, found_boundaries, move_boundaries, own_boundaries
from cbr_gis.design.brief import Brief
from cbr_gis.design.decisions import record_adoptions
from cbr_gis.design.rules import HIGHEST_CBR
from cbr_gis.design.section_ground import SectionGround, dug_out
from cbr_gis.design.section_tests import SectionTests, section_tests
from cbr_gis.io.decisions_file import Kind
from cbr_gis.locate.formation import Earthworks

_WHOLLY = 0.99


class Basis(StrEnum):
    """What sets a section's design CBR."""

    MODEL = "model"
    TESTS = "tests"
    FILL = "fill"
    ADOPTED = "adopted"


class Figures(NamedTuple):
    """The design CBR of each section, and what stands behind it. `parts` bounds the uniform lengths within them."""

    design: np.ndarray
    basis: np.ndarray
    model: np.ndarray
    parts: np.ndarray
    part_cbr: np.ndarray


class Sections:
    """The design sections of one route and strip, given its soft spots and `used_samples`."""

    def __init__(self, profile: RouteProfile, spots: pd.DataFrame, used: pd.DataFrame, brief: Brief) -> None:
        self.profile, self.spots, self.brief = profile, spots, brief
        self._used = used
        self._model_of: dict[bytes, tuple[np.ndarray, np.ndarray]] = {}
        settings, name = brief.settings, profile.route.name
        if name in brief.boundaries:
            self._found = own_boundaries(profile, brief.boundaries[name])
        else:
            dug = dug_out(middles(profile.edges), spots)
            self._found = found_boundaries(profile, dug, brief.rule.share, settings, brief.notation)

        moves, adoptions = (brief.decisions.on(profile, kind) for kind in (Kind.BOUNDARY, Kind.ADOPT))
        moved = move_boundaries(self._found, moves, profile, DRIFT * settings.min_section, brief.notation)
        self.bounds, self.adopted = adopt_lengths(moved, adoptions, [each.start for each in moves])
        if adoptions:
            before = self._figures(moved).design
            record_adoptions(adoptions, profile.strip, (moved, before), (self.bounds, self.adopted))

    @cached_property
    def figures(self) -> Figures:
        """The figures as issued."""
        figures = self._figures(self.bounds)
        cbr = np.array([each.entry.cbr if each else np.nan for each in self.adopted])
        return figures._replace(
            design=np.where(np.isnan(cbr), figures.design, cbr),
            basis=np.where(np.isnan(cbr), figures.basis, Basis.ADOPTED),
        )

    @cached_property
    def tests(self) -> list[SectionTests]:
        """What each section's own tests give."""
        return section_tests(self._used, self.spots, self.bounds, self.brief.rule)

    @cached_property
    def ground(self) -> SectionGround:
        """The profile, shared out among the sections."""
        return SectionGround(self.profile, self.spots, self.bounds)

    def table(self, width: float) -> pd.DataFrame:
        """A row for each section, for a treated width in metres. docs/design.md lists the columns."""
        rule, figures, length = self.brief.rule, self.figures, np.diff(self.bounds)
        tests = SectionTests._make(zip(*self.tests, strict=True))
        measured = ("measured_cbr", "tests", "measured_min", "measured_mean", "measured_variation", "results")
        return pd.DataFrame(
            {
                "section": np.arange(1, len(self.bounds)),
                "distance_from": self.bounds[:-1],
                "distance_to": self.bounds[1:],
                "length": length,
                "design_cbr": figures.design,
                "basis": figures.basis,
                "model_cbr": figures.model,
                "subgrade_class": rule.class_of(figures.design),
                "modulus": rule.modulus_of(figures.design).round(1),
                "width": width,
                "equilibrium_cbr": np.where(figures.basis == Basis.FILL, np.nan, rule.equilibrium_of(tests.plasticity)),
                **{name: np.array(getattr(tests, name)) for name in (*measured, "samples")},
                "share_unsampled": self.ground.share(self.profile.evidence == Evidence.UNSAMPLED).round(3),
                "share_high_fill": self.ground.share(self.profile.earthworks == Earthworks.HIGH_FILL).round(3),
            }
        )

    def _figures(self, bounds: np.ndarray) -> Figures:
        """A section that spans several uniform lengths takes the model's figure for the weakest."""
        parts = np.union1d(bounds, self._clear_of(np.setdiff1d(bounds, self._found)))
        if parts.tobytes() not in self._model_of:
            ground = SectionGround(self.profile, self.spots, parts)
            on_fill = ground.share(self.profile.earthworks == Earthworks.HIGH_FILL) >= _WHOLLY
            self._model_of[parts.tobytes()] = ground.design_cbr(self.brief.rule), on_fill
        by_part, on_fill = self._model_of[parts.tobytes()]
        first = np.searchsorted(parts, bounds[:-1])
        model, fill = np.minimum.reduceat(by_part, first), np.logical_and.reduceat(on_fill, first)

        design, by_tests = self._with_tests(bounds, model)
        fill_cbr = self.brief.settings.fill_cbr or min(self.brief.suitable_cbr, HIGHEST_CBR)
        fill |= np.logical_or.reduceat(on_fill, first) & (fill_cbr < design)
        basis = np.select([fill, by_tests], [Basis.FILL, Basis.TESTS], Basis.MODEL)
        return Figures(np.where(fill, fill_cbr, design), basis, model, parts, by_part)

    def _with_tests(self, bounds: np.ndarray, model: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The design CBR by `--design-from`, and where the tests set it. An upper bound can only lower it."""
        design_from = self.brief.settings.design_from
        if design_from == "model":
            return model, np.zeros(len(model), bool)
        tests = section_tests(self._used, self.spots, bounds, self.brief.rule)
        measured, at_most = np.array([(each.measured_cbr, each.at_most) for each in tests]).T
        by_tests = ((at_most > 0) & (at_most < model)) | (~np.isnan(measured) & (design_from == "tests"))
        return np.where(by_tests, np.minimum(at_most, HIGHEST_CBR), model), by_tests

    def _clear_of(self, decided: np.ndarray) -> np.ndarray:
        """The bounds of uniform lengths, less those that a decision would leave with a sliver to set a section."""
        reach = self.brief.settings.min_section / 2
        return self._found[np.equal(*(np.searchsorted(decided, self._found + each) for each in (-reach, reach)))]
