"""Two ways to build a design: as a blanket, or thinner on a formation that is proof-tested."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from cbr_gis.corridor.profile import RouteProfile
from cbr_gis.design.figures import Basis
from cbr_gis.ground.soils import Unit
from cbr_gis.works.bill import ITEMS_OF, Volumes, draw_up, measure, with_range
from cbr_gis.works.extent_pits import simulate_extents
from cbr_gis.works.issued import Issued, nothing_issued
from cbr_gis.works.pavement import Pavement, design_pavement, effective_cbr
from cbr_gis.works.provisional import Formation, find_needs
from cbr_gis.works.rates import BillBasis
from cbr_gis.works.savings import Stakes
from cbr_gis.works.treatment import Scheme, Treatment, Treatments, weakest

WAYS = ("blanket", "proof-tested")
_PAVED_ON = np.array([1.5, 2, 2.5, 3, 4, 5, 6, 7, 8, 10, 12, 15, 20, 30])
_LOGGED_WEAK = (Unit.PEAT, Unit.VERY_SOFT, Unit.SOFT, Unit.EXPANSIVE)
_VOLUMES = ["volume_design", "volume_provisional", "volume_provisional_low", "volume_provisional_high"]


class Way(NamedTuple):
    """One way to build, measured. `lines` are from `measure`, and `loads` from `BorrowAreas.share`."""

    sections: pd.DataFrame
    digs: pd.DataFrame
    volumes: Volumes
    loads: pd.DataFrame
    pavement: Pavement
    lines: pd.DataFrame
    bill: pd.DataFrame


class Ways:
    """Sizes and measures each way. Both use the same simulations of the ground."""

    def __init__(self, treatments: Treatments, profiles: list[RouteProfile], holes: pd.DataFrame) -> None:
        self.treatments, self.profiles, self.spec = treatments, profiles, treatments.spec
        sections, spots = treatments.sections, treatments.spots
        self.sections, self.spots, self.places = sections, spots, treatments.places
        self.blanket = blanket = treatments.blanket()
        self.called_for = treatments.called_for(blanket.formation_cbr, blanket.material_cbr)
        # A decided treatment stands in for what the design CBR calls for, so only worse ground needs more.
        self.suits = np.nan_to_num(np.fmax(blanket.thickness, self.called_for))
        self.needs = find_needs(self.suits, blanket.material_cbr, self.spec)
        formation = Formation(profiles, sections, spots)
        self.expected, self.simulated = formation.areas(formation.chances(self.needs), self.spec.settings.seed)
        self.tested = ~treatments.on_fill & ~sections["rock"].to_numpy()
        # Weakness that a log, a result or the engineer has shown is no risk to be weighed, so it keeps its blanket.
        # A held figure may be below the model's only because the model has moved.
        as_modelled = sections["held"] & (sections["basis"] == Basis.MODEL)
        self.below_model = ((sections["design_cbr"] < sections["model_cbr"]) & ~as_modelled).to_numpy()
        self.below_model = self.below_model | (blanket.formation_cbr < blanket.design_cbr)
        known = sections["unit"].isin(_LOGGED_WEAK) | self.below_model
        known |= sections["design_cbr"] < (self.spec.table.lowest_cbr if self.spec.table else 0)
        self.undecided = (
            self.tested & ((sections["decided_kind"] == "") & (sections["basis"] != Basis.ADOPTED)).to_numpy()
        )
        self.free = self.undecided & ~known.to_numpy()
        self.longer = simulate_extents(spots, holes, profiles, self.simulated.shape[2], self.spec.settings.seed)

    def both(self) -> list[Way]:
        """The blanket, and the proof-tested way if a table or a target says what weak ground takes."""
        blanket = self._measured(self.blanket, proof_tested=False)
        if not (self.spec.table or self.spec.settings.target_cbr):
            return [blanket]
        issued = self._issued(proof_tested=True)
        thickness = np.where(np.isnan(issued.thickness), self._least_cost(blanket.sections), issued.thickness)
        thickness = np.where(self.free, thickness, self.blanket.thickness)
        tested = self.treatments.with_thickness(self.blanket, thickness, issued.firm_loads)
        return [blanket, self._measured(tested, proof_tested=True)]

    def _issued(self, proof_tested: bool) -> Issued:
        """Only the way that is built was issued."""
        return (
            self.treatments.issued
            if proof_tested == self.spec.settings.proof_tested
            else nothing_issued(len(self.sections))
        )

    def _least_cost(self, blanket: pd.DataFrame) -> np.ndarray:
        """The thickness at which planned work, the expected remedies and any priced pavement cost least together.

        It is never so thin as to fail a requirement that the blanket meets.
        """
        spec, levels, each = self.spec, self.needs.thickness, np.arange(len(blanket))
        beyond = np.c_[np.cumsum((self.expected * np.diff(levels))[:, ::-1], axis=1)[:, ::-1], np.zeros(len(levels))]
        effective = self._once_patched(self.blanket.material_cbr)
        required = max(spec.required_cbr, spec.pavement.cbr_range[0] if spec.pavement else 0)
        allowed = (effective >= required) | (blanket["effective_cbr"].to_numpy() < required)[:, None]
        allowed &= levels >= self.treatments.least(self.blanket.design_cbr)[:, None]
        volume = self.treatments.area[:, None] * levels + spec.settings.remedy_factor * beyond
        volume = np.where(allowed | (levels == self.suits[:, None]), volume, np.inf)
        best = levels[each, volume.argmin(axis=1)]
        if not (spec.pavement and spec.rates):
            return best
        # More than the blanket may save pavement too, but that is no saving from testing.
        row, level = np.nonzero((levels >= best[:, None]) & (levels <= self.suits[:, None]) & np.isfinite(volume))
        trials = blanket.iloc[row].assign(thickness=1000 * levels[row, level], effective_cbr=effective[row, level])
        paving = design_pavement(spec.pavement, trials, spec.rates.of).working["pavement_cost"].to_numpy()
        cost = np.full(levels.shape, np.inf)
        cost[row, level] = np.nan_to_num(
            volume[row, level] * trials["treatment_rate"] + paving, nan=np.inf, posinf=np.inf
        )
        return np.where(np.isfinite(cost).any(axis=1), levels[each, cost.argmin(axis=1)], best)

    def _once_patched(self, material: np.ndarray) -> np.ndarray:
        """For each level: the lowest effective CBR on ground of the design CBR or better, once each part has enough."""
        ground = np.maximum(self.needs.cbr, self.blanket.design_cbr[:, None])
        effective = effective_cbr(self.spec.rule, ground, np.maximum(material[:, None], ground), self.needs.thickness)
        return np.minimum.accumulate(effective[:, ::-1], axis=1)[:, ::-1]

    def _measured(self, scheme: Scheme, proof_tested: bool) -> Way:
        spec, treatments, count = self.spec, self.treatments, len(self.sections)
        suits = np.where(self.free, np.nan_to_num(scheme.thickness), self.suits)
        layers = self.needs.layers_beyond(suits)
        issued, expected = self._issued(proof_tested), (layers * self.expected).sum(axis=1)
        provisional = expected.round(1) * (expected >= 1)
        # It stays as issued, unless the section is under review and is now expected to need more.
        was = issued.figures
        held = np.isclose(scheme.thickness, issued.thickness) & was["provisional"].notna()
        # A held section keeps its provisional quantity, unless it is under review and now needs more.
        more_now = self.sections["review_cbr"].notna() & (provisional > was["provisional"])
        provisional = np.where(held & ~more_now, was["provisional"], provisional)
        simulated = np.einsum("sk,skd->sd", layers, self.simulated) - expected[:, None]
        simulated = provisional[:, None] * (1 + simulated / expected.clip(1)[:, None])
        volume, digs = (treatments.area * scheme.thickness).round(1), treatments.digs(scheme.thickness)
        firm, unconfirmed = (digs[[name]].to_numpy() for name in ("volume", "provisional"))
        volumes = Volumes(
            np.r_[np.nan_to_num(volume), treatments.fill_volume, digs["volume"]],
            np.r_[provisional, np.zeros(count), digs["provisional"]],
            np.vstack([simulated, 0 * simulated, unconfirmed + (firm + unconfirmed) * self.longer]),
        )
        more = treatments.provisional_loads(scheme, volumes.provisional, issued.provisional_loads)
        loads = [each.assign(basis=basis.value) for each, basis in zip((scheme.loads, more), BillBasis, strict=True)]
        loads = pd.concat(loads, ignore_index=True)

        treated, proof = scheme.thickness > 0, np.full(count, np.nan)
        patches = weakest(more, np.r_[treatments.credited, spec.assumed_cbr], count)
        material = np.where(treated | np.isnan(patches), scheme.material_cbr, patches)
        effective = effective_cbr(spec.rule, scheme.formation_cbr, material, scheme.thickness)
        if proof_tested:
            level = np.arange(count), np.abs(self.needs.thickness - suits[:, None]).argmin(axis=1)
            effective = np.where(suits < self.suits, self._once_patched(np.fmin(material, patches))[level], effective)
            proof = np.where(self.tested, self._proof(self.needs.cbr[level]), np.nan)
            # These two follow the blanket's material, which may have moved though the section's own has not.
            same = held & self.free & (~treated | (material == was["material_cbr"]))
            effective, proof = np.where(same, was[["effective_cbr", "proof_cbr"]].T, [effective, proof])
        built = self.sections.assign(
            design_cbr=scheme.design_cbr,
            formation_cbr=scheme.formation_cbr,
            subgrade_class=spec.rule.class_of(scheme.design_cbr),
            modulus=spec.rule.modulus_of(scheme.design_cbr).round(1),
            treatment=self.sections["kind"].where(treated, Treatment.NONE.value),
            thickness=(1000 * scheme.thickness).round(3),
            volume=volume,
            provisional=provisional if spec.sets_thickness else volume * 0,
            fill_volume=treatments.fill_volume,
            **self._sources(scheme.loads),
            material_cbr=np.where(treated, material, np.nan),
            effective_cbr=effective,
            proof_cbr=proof,
            top_cbr=material,
            mean_cbr=np.where(treatments.on_fill, scheme.design_cbr, self.sections["mean_cbr"]),
            treatment_rate=self._treatment_rate(loads),
        )
        mean = built["mean_cbr"].mask(scheme.formation_cbr < scheme.design_cbr, scheme.formation_cbr)
        paved = built.assign(design_cbr=scheme.formation_cbr, mean_cbr=mean)
        pavement = design_pavement(spec.pavement, paved, spec.rates.of if spec.rates else None)
        keys = ["route", "strip", "section"]
        rows = pd.MultiIndex.from_frame(built[keys]).get_indexer(pd.MultiIndex.from_frame(pavement.layers[keys]))
        lines = measure(built, volumes, loads, pavement.layers.assign(row=rows), spec)
        own = lines[(lines["row"] < count) & (lines["basis"] == BillBasis.FIRM) & ~lines["paving"]]
        built["treatment_cost"] = np.bincount(own["row"], own["amount"], count).round(2) if spec.rates else np.nan
        built["pavement_saving"] = pavement.working.get("treatment_saves", np.nan)
        return Way(built, digs, volumes, loads, pavement, lines, draw_up(lines, self.places, volumes, spec))

    def _treatment_rate(self, loads: pd.DataFrame) -> np.ndarray:
        """What a cubic metre of each section's treatment costs, with its haul; NaN if the material has no rate."""
        rates, count = self.spec.rates.of if self.spec.rates else {}, len(self.sections)
        of_kind = {
            kind.value: rates.get(items[-1], np.nan) + sum(rates.get(item, 0) for item in items[:-1])
            for kind, items in ITEMS_OF.items()
        }
        hauled = loads[loads["row"] < count].dropna(subset="lead")
        # A section that takes no material yet would have to haul it about as far as the others do.
        usual = np.average(hauled["lead"], weights=hauled["volume"]) if len(hauled) else 0
        lead = np.nan_to_num(_mean_lead(hauled, count), nan=usual) * ~self.treatments.in_place
        return self.sections["kind"].map(of_kind).to_numpy(float) + rates.get("haul", 0) * lead / 1000

    def stakes(self, way: Way) -> Stakes | None:
        """What each section's cost depends on; None if no such cost is priced. Only the model's figures can move."""
        spec, needs, built = self.spec, self.needs, way.sections
        rates = spec.rates.of if spec.rates else {}
        paved = bool(spec.pavement and rates.keys() >= set(spec.pavement.layers))
        if not (paved or ("capping" in rates and (spec.table or spec.settings.target_cbr))):
            return None
        remedy, tested, count = spec.settings.remedy_factor, spec.settings.proof_tested, len(built)
        follows = self.free if tested else self.undecided & ~self.below_model
        width, cautious = (built["width"].to_numpy() * follows)[:, None], 1 - spec.rule.share
        firm = np.nan_to_num(built["treatment_rate"].to_numpy()[:, None] * np.diff(needs.thickness)) * width
        allowed = np.full(firm.shape[1], min(1 / remedy, 0.99) if tested else cautious)
        stakes = Stakes(needs.cbr[:, :-1], firm * (needs.cbr[:, :-1] > 0), remedy * firm, allowed)
        if not paved:
            return stakes

        # Once weak patches are treated as found, only ground that needs no treatment bears on the pavement.
        values = np.union1d(_PAVED_ON, spec.table.below[spec.table.below < 100] if spec.table else [])
        cbr = np.maximum(values, needs.cbr[:, :1] * tested)
        thickness = np.take_along_axis(needs.thickness, (needs.cbr[:, None] <= cbr[:, :, None]).argmax(axis=2), axis=1)
        trials = built.iloc[np.arange(count).repeat(len(values))].assign(
            design_cbr=cbr.ravel(),
            thickness=1000 * thickness.ravel(),
            effective_cbr=effective_cbr(spec.rule, cbr, built[["top_cbr"]], thickness).ravel(),
        )
        paving = design_pavement(spec.pavement, trials, rates).working["pavement_cost"].to_numpy()
        steps = np.nan_to_num(-np.diff(paving.reshape(cbr.shape))) / built[["length"]].to_numpy() * follows[:, None]
        more = Stakes(cbr[:, 1:], steps, 0 * steps, np.full(steps.shape[1], cautious))
        return Stakes(*(np.concatenate(parts, axis=-1) for parts in zip(stakes, more, strict=True)))

    def haulage(self, loads: pd.DataFrame) -> pd.DataFrame:
        """Where each load goes, and where it comes from."""
        count, row = len(self.sections), loads["row"].to_numpy()
        table = self.places.iloc[row].reset_index(drop=True)
        table["item"] = np.where(row < count, "capping", "fill")
        table["basis"] = loads["basis"].astype(str)
        table["borrow_area"] = np.append(self.treatments.borrow.name, "")[loads["area"]].astype(str)
        table[["volume", "lead"]] = loads[["volume", "lead"]].round(1)
        table = table[table["volume"] > 0].sort_values(["profile", "distance_from"], kind="stable", ignore_index=True)
        return table.drop(columns="profile")

    def quantities(self, way: Way) -> pd.DataFrame:
        """A row for each route and strip, and then one for the job."""
        profile, count = self.places["profile"].to_numpy(), len(self.profiles)

        def summed(values: np.ndarray) -> np.ndarray:
            sums = np.zeros((count, *values.shape[1:]))
            np.add.at(sums, profile, values)
            return np.concatenate([sums, sums.sum(axis=0, keepdims=True)])

        firm, provisional, simulated = map(summed, way.volumes)
        known = way.sections["thickness"].notna().any() or firm[-1] + provisional[-1] > 0
        volumes = np.array([firm, provisional, *with_range(provisional, simulated)]).round(1) * (1 if known else np.nan)
        keys = [(each.route.name, each.strip) for each in self.profiles]
        amounts = way.bill.groupby(["route", "strip"])["amount"].sum().to_dict()
        cost = np.array([amounts.get(key, 0.0) for key in keys]) * (1 if self.spec.rates else np.nan)
        lengths = [each.edges[-1] - each.edges[0] for each in self.profiles]
        return pd.DataFrame([*keys, ("", "")], columns=["route", "strip"]).assign(
            length=[*lengths, sum(lengths)], **dict(zip(_VOLUMES, volumes, strict=True)), cost=[*cost, cost.sum()]
        )

    def totals(self, ways: list[Way]) -> pd.DataFrame:
        """The two ways side by side; no rows where there is only one."""
        rows = []
        for name, way in zip(WAYS, ways, strict=False):
            firm, provisional, simulated = (each.sum(axis=0, keepdims=True) for each in way.volumes)
            volumes = np.r_[firm, provisional, with_range(provisional, simulated).ravel()].round(1)
            costs = [way.bill["amount"][way.bill["basis"] == basis].sum() for basis in BillBasis]
            costs = np.array([*costs, sum(costs), way.lines["amount"][way.lines["paving"]].sum()]) * (
                1 if self.spec.rates else np.nan
            )
            rows.append(
                (name, (name == WAYS[1]) == self.spec.settings.proof_tested, *volumes, *costs, way.pavement.unpaved)
            )
        table = pd.DataFrame(
            rows,
            columns=["way", "chosen", *_VOLUMES, "cost_firm", "cost_provisional", "cost", "cost_pavement", "unpaved"],
        )
        return table if len(ways) > 1 else table.head(0)

    def share_unsampled(self, way: Way) -> float:
        """Of the cost, or with no rates of the volume."""
        share = self.sections["share_unsampled"].to_numpy(float)
        share = np.r_[share, 0 * share, np.zeros(len(self.spots))]
        weight = np.bincount(way.lines["row"], way.lines["amount"].fillna(0), len(share))
        weight = weight if weight.any() else way.volumes.firm + way.volumes.provisional
        return round(float(weight @ share / weight.sum()), 3) if weight.any() else 0.0

    def _proof(self, cbr: np.ndarray) -> np.ndarray:
        """Under the table's thickest treatment, the formation need only be within what the table was made for."""
        return np.where(cbr > 0, cbr, self.spec.table.lowest_cbr if self.spec.table else self.blanket.design_cbr)

    def _sources(self, loads: pd.DataFrame) -> dict[str, np.ndarray]:
        """The areas that supply each section, the largest first, and their mean haul."""
        count = len(self.sections)
        loads = loads[(loads["row"] < 2 * count) & (loads["area"] >= 0)].sort_values("volume", ascending=False)
        row, names = loads["row"].to_numpy() % count, [dict[str, None]() for _ in range(count)]
        for at, name in zip(row, self.treatments.borrow.name[loads["area"]], strict=True):
            names[at][name] = None
        return {
            "borrow_area": np.array([", ".join(each) for each in names]),
            "borrow_lead": _mean_lead(loads, count).round(),
        }


def _mean_lead(loads: pd.DataFrame, sections: int) -> np.ndarray:
    row = loads["row"].to_numpy() % sections
    hauled, volume = (np.bincount(row, each, sections) for each in (loads["volume"] * loads["lead"], loads["volume"]))
    return hauled / np.where(volume > 0, volume, np.nan)
