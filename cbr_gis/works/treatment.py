"""Each section's treatment: its kind, its thickness and the material that it is made of."""

from enum import StrEnum
from typing import NamedTuple

import numpy as np
import pandas as pd

from cbr_gis.design.figures import Basis
from cbr_gis.design.rules import HIGHEST_CBR
from cbr_gis.samples.holes import name_key
from cbr_gis.works.borrow import LAST_RESORT, BorrowAreas
from cbr_gis.works.issued import Issued
from cbr_gis.works.pavement import effective_cbr, thickness_for_cbr
from cbr_gis.works.specification import FEWEST_STEPS, Specification

TOP_OF_FILL = 1.0
"""Metres at the top of a high fill that set its design CBR, and so are billed."""
UNSTATED_THICKNESS = 0.3
"""Metres, for a decided treatment to which nothing else gives a thickness."""
_SLIVER = 0.5  # metres: a boundary that is typed at a soft spot's end may miss it by this much


class Treatment(StrEnum):
    """What is done to a section's ground."""

    NONE = "none"
    CAP = "cap"
    REPLACE = "replace"
    STABILISE = "stabilise"
    GEOGRID = "geogrid"

    @property
    def label(self) -> str:
        """The treatment in words."""
        return {"cap": "Capping", "replace": "Dig and replace", "geogrid": "Capping on geogrid"}.get(
            self.value, self.value.capitalize()
        )


class Scheme(NamedTuple):
    """One way to build the road. Each array has a value for each section."""

    design_cbr: np.ndarray
    formation_cbr: np.ndarray
    """What treatment and pavement rest on: the design CBR, or the backfill of a soft spot if that is weaker."""
    thickness: np.ndarray
    """Metres; NaN where nothing sets one."""
    material_cbr: np.ndarray
    """Of the weakest material in the treatment, or of what would be used if the section needed any."""
    loads: pd.DataFrame
    """From `BorrowAreas.share`. Its rows are those of `Treatments.places`."""


class Treatments:
    """Sets thicknesses and finds their material.

    `sections` also has what is known of each before that: the `kind` that it would get, the `decided` kind, thickness
    and source, and whether it is on `rock`. `places` are where material goes: each section for its treatment, each
    again for the top of its high fill, and then the soft spots.
    """

    def __init__(
        self, sections: pd.DataFrame, spots: pd.DataFrame, borrow: BorrowAreas, issued: Issued, spec: Specification
    ) -> None:
        self.issued = issued
        self.sections, self.spots, self.borrow, self.spec = sections, spots, borrow, spec
        self.area = (sections["length"] * sections["width"]).to_numpy(float)
        self.on_fill = (sections["basis"] == Basis.FILL).to_numpy()
        self.in_place = (sections["kind"] == Treatment.STABILISE).to_numpy()
        self.fill_volume = (self.area * sections["share_high_fill"].to_numpy() * TOP_OF_FILL * self.on_fill).round(1)
        names = ["route", "strip", "distance_from", "distance_to"]
        self.places = pd.concat([sections[names], sections[names], spots[names]], ignore_index=True)
        self.places["profile"] = self.places.groupby(["route", "strip"], sort=False).ngroup()
        keys = np.array([name_key(name) for name in borrow.name], object)
        self.named = np.array([name and name_key(name) for name in sections["decided_source"]], object)[:, None] == keys
        capping = spec.rule.capping
        self.credited = np.minimum(borrow.cbr, capping["cbr"] if capping else HIGHEST_CBR)
        self._strong_enough = borrow.cbr >= (capping["cbr"] if capping else 0)
        self._over_spots = _overlaps(spots, sections[sections["kind"] == Treatment.REPLACE])
        spot, section, share = _overlaps(spots, sections[sections["share_high_fill"] < 1])
        shared = share * (spots["distance_to"] - spots["distance_from"]).to_numpy(float)[spot]
        self._on_backfill = spot[shared > _SLIVER], section[shared > _SLIVER]

    def digs(self, thickness: np.ndarray) -> pd.DataFrame:
        """Each soft spot's `overlap`, and its `volume` and `provisional` without it.

        The overlap is the mean millimetres of its depth that sections replaced to these thicknesses dig and fill.
        """
        spot, section, share = self._over_spots
        depth = self.spots["depth"].to_numpy(float)
        overlap = np.bincount(spot, share * np.minimum(np.nan_to_num(thickness[section]), depth[spot]), len(depth))
        rest = self.spots[["volume", "provisional"]].mul(1 - overlap / depth, axis=0).round(6)
        return rest.assign(overlap=(1000 * overlap).round(3))

    def blanket(self) -> Scheme:
        """Each section treated from end to end for its design CBR.

        Thickness depends on the material, and the sharing of material on thickness. So the material is shared out for
        the thickness that the best would need, and again for what each section was given. After that each keeps its
        loads, and only grows until it suits them.
        """
        assumed = self.spec.assumed_cbr
        best = self.credited[self._strong_enough].max(initial=0) or assumed
        design = highest = self._design_cbr(np.full(len(self.area), self.borrow.cbr.max(initial=0)))
        formation = firmest = design
        thickness = self.needed(design, np.where(self.in_place, assumed, best))
        thickness = thinnest = np.fmax(thickness, self.issued.thickness)
        kept, first = self.issued.firm_loads, True
        while True:
            loads = self._loads(design, formation, thickness, kept)
            unfit = self._by_material(formation, np.array([best]))[2][:, 0]
            material, fill = self._materials(loads, np.where(unfit, assumed, min(best, assumed)))
            design = np.minimum(highest, self._design_cbr(fill))
            formation = np.minimum(firmest, self._formation_cbr(design, loads))
            suited = np.maximum(thinnest, self.needed(formation, material))
            if np.array_equal(suited, thickness, equal_nan=True):
                return Scheme(design, formation, thickness, material, loads)
            if not first:
                kept, highest, firmest, thinnest = loads, design, formation, suited
            thickness, first = suited, False

    def with_thickness(self, blanket: Scheme, thickness: np.ndarray, kept: pd.DataFrame) -> Scheme:
        """The same design built to other thicknesses. What was sized for a material gets none weaker."""
        if np.array_equal(thickness, blanket.thickness, equal_nan=True):
            return blanket
        sized = blanket.material_cbr * bool(self.spec.settings.target_cbr)
        lowest = sized, np.r_[blanket.design_cbr * self.on_fill, self._over_each_spot(blanket.formation_cbr)]
        loads = self._loads(blanket.design_cbr, blanket.formation_cbr, thickness, kept, lowest)
        material, fill = self._materials(loads, blanket.material_cbr)
        design = self._design_cbr(fill)
        return Scheme(design, self._formation_cbr(design, loads), thickness, material, loads)

    def provisional_loads(self, scheme: Scheme, volume: np.ndarray, kept: pd.DataFrame) -> pd.DataFrame:
        """The supply of each place's provisional `volume`, from what the firm work leaves.

        Where strength is counted on, weak patches take material as good as their section's, if there is any.
        Backfill is never weaker than the sections over it were designed on.
        """
        spec, sections = self.spec, len(self.area)
        penalty, weaker = np.zeros((len(self.places), len(self.credited))), self.credited < scheme.material_cbr[:, None]
        if spec.required_cbr or spec.pavement:
            penalty[:sections] = LAST_RESORT * weaker
        unfit = self._by_material(scheme.formation_cbr, self.credited)[2]
        penalty[:sections][(unfit & ~self.named) | ~self._strong_enough] = np.inf
        penalty[2 * sections :][self.borrow.cbr < self._over_each_spot(scheme.formation_cbr)[:, None]] = np.inf
        needed = np.r_[volume[:sections] * ~self.in_place, volume[sections:]]
        left = self.borrow.quantity - self.borrow.used(scheme.loads)
        return self.borrow.share(self.places, needed, penalty, left, np.ones(penalty.shape), kept)

    def called_for(self, design: np.ndarray, material: np.ndarray) -> np.ndarray:
        """Metres by the table, the rule and the target, whatever the engineer decided. Sections are the last axis."""
        spec, shape = self.spec, np.broadcast_shapes(design.shape, material.shape)
        thickness = np.full(shape, 0 if spec.sets_thickness else np.nan, float)
        if spec.table:
            thickness += spec.table.thickness_for(design)
        thickness = np.maximum(thickness, self.least(design))
        if target := spec.settings.target_cbr:
            cases, case = np.unique(design + 1j * material, return_inverse=True)
            for_target = thickness_for_cbr(spec.rule, cases.real, cases.imag, target, spec.step)
            for_target = np.maximum(for_target, round(FEWEST_STEPS * spec.step, 6) * (for_target > 0))
            thickness = np.fmax(thickness, for_target[case].reshape(shape))
        return thickness * ~self.sections["rock"].to_numpy()

    def least(self, design: np.ndarray) -> np.ndarray:
        """Metres of the capping that the rule lays on all ground weaker than it."""
        capping = self.spec.rule.capping
        return capping["thickness_mm"] / 1000 * (design < capping["cbr"]) if capping else 0 * design

    def needed(self, design: np.ndarray, material: np.ndarray) -> np.ndarray:
        """Metres, with the engineer's decisions."""
        thickness = self.called_for(design, material)
        kind, stated = (self.sections[f"decided_{name}"].to_numpy() for name in ("kind", "thickness"))
        least = self.spec.table.thickness[-1] if self.spec.table else UNSTATED_THICKNESS
        decided = np.where(np.isnan(stated), np.where(thickness > 0, thickness, least), stated / 1000)
        return np.where(kind == "", thickness, decided * (kind != Treatment.NONE))

    def _design_cbr(self, fill: np.ndarray) -> np.ndarray:
        """High fill takes its material's CBR, unless that is stated."""
        design = self.sections["design_cbr"].to_numpy(float)
        if self.spec.settings.fill_cbr:
            return design
        return np.where(self.on_fill, np.fmax(design, np.minimum(fill, HIGHEST_CBR)), design)

    def _formation_cbr(self, design: np.ndarray, loads: pd.DataFrame) -> np.ndarray:
        """Backfill from no listed area is to be specified as strong enough, unless the CBR of fill is stated."""
        (spot, section), formation = self._on_backfill, design.copy()
        backfill = weakest(loads, np.r_[self.borrow.cbr, np.inf], len(self.places))[2 * len(design) :]
        np.minimum.at(formation, section, np.fmin(backfill, self.spec.settings.fill_cbr or np.inf)[spot])
        return formation

    def _over_each_spot(self, cbr: np.ndarray) -> np.ndarray:
        """The highest `cbr` of the sections that rest on each soft spot's backfill."""
        (spot, section), highest = self._on_backfill, np.zeros(len(self.spots))
        np.maximum.at(highest, spot, cbr[section])
        return highest

    def _by_material(self, formation: np.ndarray, cbr: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each section and material: the metres needed, whether that falls short, and whether it is unfit.

        It is unfit if it misses the rule's minimum or the target where capping of the assumed CBR would meet it.
        """
        spec, target = self.spec, self.spec.settings.target_cbr or 0
        if not spec.required_cbr:
            never = np.zeros((len(formation), len(cbr)), bool)
            return 0.0 * never, never, never
        cbr = np.r_[cbr, spec.assumed_cbr]
        thickness = np.nan_to_num(self.needed(formation, cbr[:, None]).T)
        effective = effective_cbr(spec.rule, formation[:, None], cbr, thickness)
        # On ground that meets the target as it is, the material is for its weak patches.
        met = (effective >= spec.rule.minimum_cbr).astype(int) + ((effective >= spec.required_cbr) & (cbr >= target))
        return thickness[:, :-1], effective[:, :-1] < spec.required_cbr, met[:, :-1] < met[:, -1:]

    def _loads(
        self,
        design: np.ndarray,
        formation: np.ndarray,
        thickness: np.ndarray,
        kept: pd.DataFrame,
        lowest: tuple[np.ndarray, np.ndarray] | None = None,
    ) -> pd.DataFrame:
        spec, sections, cbr = self.spec, len(self.area), self.credited
        for_treatment, for_fill = lowest or (0 * design, np.full(sections, spec.settings.fill_cbr or 0))
        penalty, bulk = np.zeros((len(self.places), len(cbr))), np.ones((len(self.places), len(cbr)))
        with_each, short, unfit = self._by_material(formation, cbr)
        thinnest = np.where(short, np.inf, with_each).min(axis=1, keepdims=True, initial=np.inf)
        bulk[:sections] = np.maximum(with_each / np.where(thinnest > 0, thinnest, np.inf), 1)
        penalty[:sections] = LAST_RESORT * (short + 2 * (self.named.any(axis=1, keepdims=True) & ~self.named))
        improves = (cbr > formation[:, None]) & (cbr >= for_treatment[:, None]) & self._strong_enough & ~unfit
        penalty[:sections][~improves & ~self.named] = np.inf
        # Backfill that is weaker than the design over it is a last resort, and then the stronger the better.
        lacks = 1 - self.borrow.cbr / self._over_each_spot(design).clip(1e-9)[:, None]
        penalty[2 * sections :] = LAST_RESORT * (1 + lacks) * (lacks > 0)
        penalty[sections : sections + len(for_fill)][self.borrow.cbr < for_fill[:, None]] = np.inf
        treatment = (self.area * np.nan_to_num(thickness) * ~self.in_place).round(1)
        volume = np.r_[treatment, self.fill_volume, self.digs(thickness)["volume"]]
        return self.borrow.share(self.places, volume, penalty, self.borrow.quantity, bulk, kept)

    def _materials(self, loads: pd.DataFrame, otherwise: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
        """The CBR of each section's weakest treatment material, and of its weakest fill."""
        sections, assumed = len(self.area), self.spec.assumed_cbr
        treatment = weakest(loads, np.r_[self.credited, assumed], sections)
        fill = weakest(loads, np.r_[self.borrow.cbr, 0], 2 * sections)[sections:]
        return np.where(self.in_place, assumed, np.where(np.isnan(treatment), otherwise, treatment)), fill


def _overlaps(spots: pd.DataFrame, sections: pd.DataFrame) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each soft spot and section that share some road, by their labels, and the share of the spot that this is."""
    pairs, on_strip = [], sections.groupby(["route", "strip"]).indices
    ends = sections[["distance_from", "distance_to"]].to_numpy(float)
    for spot in spots.itertuples():
        rows = on_strip.get((spot.route, spot.strip), np.empty(0, int))
        shared = np.diff(ends[rows].clip(spot.distance_from, spot.distance_to)).ravel()
        shared /= spot.distance_to - spot.distance_from
        pairs += [(spot.Index, sections.index[rows[at]], shared[at]) for at in np.flatnonzero(shared)]
    spot_of, section_of, share = np.reshape(pairs, (-1, 3)).T
    return spot_of.astype(int), section_of.astype(int), share


def weakest(loads: pd.DataFrame, cbr: np.ndarray, rows: int) -> np.ndarray:
    """The lowest `cbr` among the areas that supply each of the first rows; NaN for a row with no load."""
    lowest, loads = np.full(rows, np.nan), loads[loads["row"] < rows]
    np.fmin.at(lowest, loads["row"].to_numpy(), cbr[loads["area"].to_numpy()])
    return lowest
