"""The schedule of design sections: design CBR from the predicted profile, and the tests' own figures beside it."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from cbr_gis.design.boundaries import found_boundaries, own_boundaries
from cbr_gis.design.cautions import soil_cautions
from cbr_gis.messages import count

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from cbr_gis.chainage import Notation
    from cbr_gis.corridor.profile import RouteProfile
    from cbr_gis.design.rules import DesignRule
    from cbr_gis.settings import Settings

_NOTABLE_SHARE = 0.25  # of a section's length, unsampled or on high fill


def design_sections(
    profile: RouteProfile,
    samples: pd.DataFrame,
    rule: DesignRule,
    settings: Settings,
    notation: Notation,
    cbr_kind: str,
    deep_peat: ArrayLike = (),
) -> pd.DataFrame:
    """A row for each section of one route, given the samples that were used on it. docs/design.md lists the columns.

    `deep_peat` holds the distances of samples of peat below the depth window.
    """
    route = profile.route
    own = own_boundaries(route, settings, notation)
    bounds = found_boundaries(profile, settings, notation) if own is None else own
    design_cbr = _Ground(profile, bounds).design_cbr(rule)
    if own is None:
        # Neighbours that share a design CBR are one section. Their ground together rounds down to that CBR too.
        differs = np.concatenate([[True], design_cbr[1:] != design_cbr[:-1]])
        bounds, design_cbr = bounds[np.append(differs, True)], design_cbr[differs]

    ground = _Ground(profile, bounds)
    section_of_sample = np.searchsorted(bounds[1:-1], samples["distance"].to_numpy(), side="right")
    sections = pd.DataFrame(
        {
            "route": route.name,
            "section": np.arange(1, len(bounds)),
            "distance_from": bounds[:-1],
            "distance_to": bounds[1:],
            "chainage_from": route.chainage_at(bounds[:-1]),
            "chainage_to": route.chainage_at(bounds[1:], side="back"),
            "length": np.diff(bounds),
            "design_cbr": design_cbr,
            "subgrade_class": rule.class_of(design_cbr),
            "modulus": rule.modulus_of(design_cbr).round(1),
            **({"effective_cbr": _tenths_down(rule.effective_cbr(design_cbr))} if rule.capping else {}),
            **_measured(samples[f"cbr_{cbr_kind}"].to_numpy(float), section_of_sample, len(design_cbr), rule),
            "samples": np.bincount(section_of_sample, minlength=len(design_cbr)),
            "share_unsampled": ground.share(profile.evidence == "unsampled"),
            "share_high_fill": ground.share(profile.earthworks == "high_fill"),
        }
    )
    tested = samples[f"cbr_{cbr_kind}"].notna()
    peat_below = np.bincount(np.searchsorted(bounds[1:-1], deep_peat, side="right"), minlength=len(sections))
    return sections.assign(caution=_cautions(sections, samples, tested, section_of_sample, peat_below, rule))


class _Ground:
    """The steps of a profile shared out among sections. A step across a boundary counts in part on each side."""

    def __init__(self, profile: RouteProfile, bounds: np.ndarray) -> None:
        edges = np.union1d(profile.edges, bounds)
        self.sections = len(bounds) - 1
        self.section = np.searchsorted(bounds[1:-1], edges[:-1], side="right")
        self.step = np.searchsorted(profile.edges[1:-1], edges[:-1], side="right")
        self.weight = np.diff(edges) / np.diff(bounds)[self.section]
        self.distribution = profile.distribution

    def share(self, steps: np.ndarray) -> np.ndarray:
        """The part of each section's length that lies in the marked steps."""
        return self._mean(steps[self.step]).round(3)

    def design_cbr(self, rule: DesignRule) -> np.ndarray:
        """The highest of the rule's values that enough of each section's ground meets, by bisection."""
        values, pieces = rule.design_values, self.distribution[self.step]
        met, unmet = np.zeros(self.sections, int), np.full(self.sections, len(values))
        while (unmet - met > 1).any():
            trial = (met + unmet) // 2
            enough = 1 - self._mean(pieces.cdf(values[trial][self.section])) >= rule.share
            met, unmet = np.where(enough, trial, met), np.where(enough, unmet, trial)
        return values[met]

    def _mean(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.section, self.weight * values, self.sections)


def _measured(cbr: np.ndarray, section: np.ndarray, sections: int, rule: DesignRule) -> dict[str, np.ndarray]:
    results = pd.Series(cbr, section).dropna().groupby(level=0)
    figures = results.agg(["count", "min", "mean", "std"]).assign(design=results.agg(rule.measured_cbr))
    figures = figures.reindex(range(sections))
    return {
        "measured_cbr": _tenths_down(figures["design"].to_numpy()),
        "tests": figures["count"].fillna(0).to_numpy(int),
        "measured_min": figures["min"].to_numpy(),
        "measured_mean": figures["mean"].round(2).to_numpy(),
        "measured_variation": (figures["std"] / figures["mean"]).round(3).to_numpy(),
    }


def _tenths_down(cbr: np.ndarray) -> np.ndarray:
    return np.where(cbr < 0.1, cbr, np.floor(cbr * 10 + 1e-6) / 10)


def _cautions(
    sections: pd.DataFrame,
    samples: pd.DataFrame,
    tested: pd.Series,
    section: np.ndarray,
    peat_below: np.ndarray,
    rule: DesignRule,
) -> list[str]:
    def samples_that(marked: pd.Series) -> np.ndarray:
        return np.bincount(section[marked.to_numpy(bool)], minlength=len(sections))

    soils = {soil: samples_that(marked) for soil, marked in soil_cautions(samples).items()}
    standard, modified = (samples_that(tested & (samples["compaction"] == each)) for each in ("standard", "modified"))
    cautions = []
    for at, row in enumerate(sections.itertuples()):
        found = [f"{soil} in {count(numbers[at], 'sample')}" for soil, numbers in soils.items() if numbers[at]]
        if peat_below[at]:
            found.append(f"peat below the depth window in {count(peat_below[at], 'sample')}, so check settlement")
        if row.measured_cbr < row.design_cbr:
            found.append(f"the tests alone give a lower CBR, {row.measured_cbr:g}")
        if standard[at] and modified[at]:
            found.append("the tests mix standard and modified compaction")
        if row.design_cbr < rule.minimum_cbr:
            found.append(f"below the rule's minimum CBR of {rule.minimum_cbr:g}")
        if row.share_unsampled >= _NOTABLE_SHARE:
            found.append(f"{row.share_unsampled:.0%} unsampled")
        if row.share_high_fill >= _NOTABLE_SHARE:
            found.append(f"{row.share_high_fill:.0%} on high fill, which the ground does not govern")
        cautions.append("; ".join(found))
    return cautions
