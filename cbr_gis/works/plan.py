"""The works as one stage: from design sections to treatment, borrow, pavement, the bill and the next tests."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from cbr_gis.corridor.profile import RouteProfile, middles
from cbr_gis.design.decisions import Decision, Decisions
from cbr_gis.io.decisions_file import Kind
from cbr_gis.locate.formation import Earthworks
from cbr_gis.works import remarks
from cbr_gis.works.bill import BillBasis, Volumes, draw_up, measure, rates_used, with_range
from cbr_gis.works.borrow import BorrowAreas, with_suitability
from cbr_gis.works.next_tests import recommend_tests
from cbr_gis.works.pavement import effective_cbr
from cbr_gis.works.provisional import Formation, find_needs
from cbr_gis.works.specification import Specification
from cbr_gis.works.treatment import Scheme, Treatment, Treatments, weakest

WAYS = ("blanket", "proof-tested")
_NOT_TO_BE_LEFT = ("peat", "expansive")
_VOLUMES = ["volume_design", "volume_provisional", "volume_provisional_low", "volume_provisional_high"]


@dataclass(frozen=True)
class Works:
    """What `plan_works` gives. `MapResult` says what each table holds. Distances are those of the whole route."""

    sections: pd.DataFrame
    """Those that were given, in their order, with the treatment's columns."""
    borrow_areas: pd.DataFrame
    haulage: pd.DataFrame
    bill: pd.DataFrame
    rates: pd.DataFrame
    quantities: pd.DataFrame
    totals: pd.DataFrame
    share_unsampled: float
    next_tests: pd.DataFrame
    cautions: pd.DataFrame
    """`route`, `strip`, `section`, `rank` and `text`."""
    decided: list[tuple[Decision, str, str, str]]
    """For each treatment that the engineer decided: its strip, what it replaced, and any problem with it."""
    basis: tuple[str, ...]
    notes: tuple[str, ...]


class _Way(NamedTuple):
    """One way to build, measured."""

    sections: pd.DataFrame
    volumes: Volumes
    loads: pd.DataFrame
    lines: pd.DataFrame
    bill: pd.DataFrame


def plan_works(
    sections: pd.DataFrame,
    soft_spots: pd.DataFrame,
    profiles: list[RouteProfile],
    samples: pd.DataFrame,
    cbr_kind: str,
    borrow_areas: pd.DataFrame,
    decisions: Decisions,
    spec: Specification,
) -> Works:
    """Treat, pave, measure and price a design.

    Parameters
    ----------
    sections, soft_spots : DataFrame
        Of the whole job, with `route` and `strip`, in the order of the profiles and then of distance.
    profiles : list of RouteProfile
    samples, cbr_kind
        The corridor's samples and the kind of CBR that is mapped, to find stored samples that could be tested.
    borrow_areas : DataFrame
    decisions : Decisions
    spec : Specification
    """
    sections, soft_spots = sections.reset_index(drop=True), soft_spots.reset_index(drop=True)
    areas = with_suitability(borrow_areas, spec.suitable_cbr)
    borrow = BorrowAreas(areas, {each.route.name: each.route for each in profiles}.values())
    road, decided = _with_kinds(sections, profiles, decisions)
    job = _Job(Treatments(road, soft_spots, borrow, spec), profiles)
    ways = [job.measured(job.blanket, tested=False)]
    if spec.sets_thickness:
        ways.append(job.measured(job.least_cost(), tested=True))
    way = ways[-1 if spec.settings.proof_tested else 0]

    built, haulage = way.sections, job.haulage(way.loads)
    firm = way.loads[way.loads["basis"] == BillBasis.FIRM]
    areas.insert(list(areas).index("quantity") + 1, "used", 0.0)
    areas.loc[areas["suitable"], "used"] = borrow.used(firm).round(1)
    supply = remarks.Supply(firm, borrow, len(areas) > 0)
    built["reason"] = remarks.reasons(built, supply, spec)
    spots_of = soft_spots.groupby(["route", "strip"]).indices
    spots = [soft_spots.iloc[spots_of.get((each.route.name, each.strip), [])] for each in profiles]
    return Works(
        sections=_issued(built, list(sections)),
        borrow_areas=areas,
        haulage=haulage,
        bill=way.bill,
        rates=rates_used(way.bill, spec),
        quantities=job.quantities(way),
        totals=job.totals(ways),
        share_unsampled=job.share_unsampled(way),
        next_tests=recommend_tests(samples, cbr_kind, profiles, spots, spec),
        cautions=remarks.cautions(built, supply, spec),
        decided=remarks.outcomes(decided, built, job.called_for, supply, spec),
        basis=remarks.basis(built, soft_spots, areas, haulage, spec),
        notes=remarks.notes(areas, haulage, spec),
    )


class _Job:
    """What the two ways to build have in common."""

    def __init__(self, treatments: Treatments, profiles: list[RouteProfile]) -> None:
        self.treatments, self.profiles, self.spec = treatments, profiles, treatments.spec
        self.sections, self.spots = sections, spots = treatments.sections, treatments.spots
        self.blanket = blanket = treatments.blanket()
        self.called_for = treatments.called_for(blanket.design_cbr, blanket.material_cbr)
        # A decided treatment stands in for what the design CBR calls for, so only worse ground needs more.
        self.suits = np.nan_to_num(np.fmax(blanket.thickness, self.called_for))
        self.needs = find_needs(self.suits, blanket.material_cbr, self.spec)
        formation = Formation(profiles, sections, spots)
        self.expected, self.simulated = formation.areas(formation.chances(self.needs), self.spec.settings.seed)
        self.free = ((sections["decided_kind"] == "") & (sections["basis"] != "adopted")).to_numpy()
        self.free = self.free & ~treatments.on_fill & ~sections["rock"].to_numpy()

        names = ["route", "strip", "distance_from", "distance_to"]
        self.places = pd.concat([sections[names], sections[names], spots[names]], ignore_index=True)
        numbers = {(each.route.name, each.strip): at for at, each in enumerate(profiles)}
        self.places["profile"] = [numbers[key] for key in zip(self.places["route"], self.places["strip"], strict=True)]
        # Soft ground may end anywhere between the last hole that found it and the first that did not.
        self.unconfirmed = spots.get("provisional", 0 * spots["volume"]).to_numpy(float)
        reach = np.random.default_rng(self.spec.settings.seed).uniform(0, 2, (len(spots), self.simulated.shape[2]))
        self.simulated_spots = self.unconfirmed[:, None] * (reach if reach.shape[1] > 1 else 1)

    def least_cost(self) -> Scheme:
        """Each section at the thickness for which planned work and the expected remedies cost least together."""
        levels, rule = self.needs.thickness, self.spec.rule
        beyond = np.c_[np.cumsum((self.expected * np.diff(levels))[:, ::-1], axis=1)[:, ::-1], np.zeros(len(levels))]
        least = np.zeros(len(levels))
        if rule.capping:
            least += rule.capping["thickness_mm"] / 1000 * (self.blanket.design_cbr < rule.capping["cbr"])
        volume = self.treatments.area[:, None] * levels + self.spec.settings.remedy_factor * beyond
        best = np.where(levels >= least[:, None], volume, np.inf).argmin(axis=1)
        thickness = np.where(self.free, levels[np.arange(len(levels)), best], self.blanket.thickness)
        return self.treatments.with_thickness(self.blanket, thickness)

    def measured(self, scheme: Scheme, tested: bool) -> _Way:
        """The sections as built, and their bill. If the formation is `tested`, its weak patches are found."""
        spec, treatments, count = self.spec, self.treatments, len(self.sections)
        suits = np.where(self.free, np.nan_to_num(scheme.thickness), self.suits)
        layers, none = self.needs.layers_beyond(suits), np.zeros(count)
        provisional = (layers * self.expected).sum(axis=1).round(1)
        simulated = np.einsum("sk,skd->sd", layers, self.simulated) * (provisional > 0)[:, None]
        volume = (treatments.area * scheme.thickness).round(1)
        volumes = Volumes(
            np.r_[np.nan_to_num(volume), treatments.fill_volume, self.spots["volume"].to_numpy(float)],
            np.r_[provisional, none, self.unconfirmed],
            np.vstack([simulated, 0 * simulated, self.simulated_spots]),
        )
        more = treatments.provisional_loads(scheme, np.r_[provisional, self.unconfirmed])
        loads = pd.concat(
            [each.assign(basis=basis.value) for each, basis in zip((scheme.loads, more), BillBasis, strict=True)],
            ignore_index=True,
        )

        material, treated = scheme.material_cbr, scheme.thickness > 0
        effective = effective_cbr(spec.rule, scheme.design_cbr, material, scheme.thickness)
        proof = np.where(self.needs.thickness <= suits[:, None] + 1e-9, self.needs.cbr, np.inf).min(axis=1)
        if tested:
            patches = np.fmin(material, weakest(more, np.r_[treatments.borrow.cbr, spec.assumed_cbr], count))
            effective = np.where(self.free, self._once_patched(scheme.thickness, patches), effective)
        built = self.sections.assign(
            design_cbr=scheme.design_cbr,
            subgrade_class=spec.rule.class_of(scheme.design_cbr),
            modulus=spec.rule.modulus_of(scheme.design_cbr).round(1),
            treatment=self.sections["kind"].where(treated, Treatment.NONE.value),
            thickness=(1000 * scheme.thickness).round(3),
            volume=volume,
            provisional=provisional if spec.table or spec.settings.target_cbr else volume * 0,
            **self._sources(scheme.loads),
            material_cbr=np.where(treated, material, np.nan),
            effective_cbr=effective,
            proof_cbr=np.where(tested & ~treatments.on_fill & ~self.sections["rock"], self._proof(proof), np.nan),
        )
        paving = pd.DataFrame({"row": [], "layer": [], "volume": []})
        lines = measure(built, volumes, loads, paving, spec)
        own = lines[(lines["row"] < count) & (lines["basis"] == BillBasis.FIRM) & ~lines["item"].isin(paving["layer"])]
        built["treatment_cost"] = np.bincount(own["row"], own["amount"], count).round(2) if spec.rates else np.nan
        built["pavement_saving"] = np.nan
        return _Way(built, volumes, loads, lines, draw_up(lines, self.places, volumes, spec))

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

    def quantities(self, way: _Way) -> pd.DataFrame:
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

    def totals(self, ways: list[_Way]) -> pd.DataFrame:
        """The two ways side by side; no rows where there is only one."""
        rows = []
        for name, way in zip(WAYS, ways, strict=False):
            firm, provisional, simulated = (each.sum(axis=0, keepdims=True) for each in way.volumes)
            volumes = np.r_[firm, provisional, with_range(provisional, simulated).ravel()].round(1)
            costs = [way.bill["amount"][way.bill["basis"] == basis].sum() for basis in BillBasis]
            costs = np.array([*costs, sum(costs)]) * (1 if self.spec.rates else np.nan)
            rows.append((name, (name == WAYS[1]) == self.spec.settings.proof_tested, *volumes, *costs))
        table = pd.DataFrame(rows, columns=["way", "chosen", *_VOLUMES, "cost_firm", "cost_provisional", "cost"])
        return table if len(ways) > 1 else table.head(0)

    def share_unsampled(self, way: _Way) -> float:
        """Of the cost, or with no rates of the volume."""
        share = self.sections["share_unsampled"].to_numpy(float)
        share = np.r_[share, 0 * share, np.zeros(len(self.spots))]
        weight = np.bincount(way.lines["row"], way.lines["amount"].fillna(0), len(share))
        weight = weight if weight.any() else way.volumes.firm + way.volumes.provisional
        return round(float(weight @ share / weight.sum()), 3) if weight.any() else 0.0

    def _once_patched(self, thickness: np.ndarray, material: np.ndarray) -> np.ndarray:
        """The lowest effective CBR on ground of the design CBR or better, when each part has what it needs."""
        ground = np.maximum(self.needs.cbr, self.blanket.design_cbr[:, None])
        cover = np.fmax(self.needs.thickness, thickness[:, None])
        return effective_cbr(self.spec.rule, ground, np.maximum(material[:, None], ground), cover).min(axis=1)

    def _proof(self, cbr: np.ndarray) -> np.ndarray:
        """Under the table's thickest treatment, the formation need only be within what the table was made for."""
        cbr = np.maximum(cbr, self.spec.table.lowest_cbr if self.spec.table else 0)
        return np.where(cbr > 0, cbr, self.blanket.design_cbr)

    def _sources(self, loads: pd.DataFrame) -> dict[str, np.ndarray]:
        """The areas that supply each section, the largest first, and their mean haul."""
        count = len(self.sections)
        loads = loads[(loads["row"] < 2 * count) & (loads["area"] >= 0)].sort_values("volume", ascending=False)
        row, names = loads["row"].to_numpy() % count, [dict[str, None]() for _ in range(count)]
        for at, name in zip(row, self.treatments.borrow.name[loads["area"]], strict=True):
            names[at][name] = None
        hauled, volume = (np.bincount(row, each, count) for each in (loads["volume"] * loads["lead"], loads["volume"]))
        lead = hauled / np.where(volume > 0, volume, np.nan)
        return {"borrow_area": np.array([", ".join(each) for each in names]), "borrow_lead": lead.round()}


def _with_kinds(
    sections: pd.DataFrame, profiles: list[RouteProfile], decisions: Decisions
) -> tuple[pd.DataFrame, list[tuple[Decision, str, np.ndarray]]]:
    """The sections with what `Treatments` asks of them; and each decision with its strip and the rows that it sets.

    Treatment replaces the ground in a cutting, where there is no room to lay it on top, and where the soil is unfit.
    """
    ends, rows_of = (
        sections[["distance_from", "distance_to"]].to_numpy(float),
        sections.groupby(["route", "strip"]).indices,
    )
    in_cutting, setter, placed = np.zeros(len(sections), bool), np.full(len(sections), -1), []
    for profile in profiles:
        rows = rows_of[profile.route.name, profile.strip]
        cut = np.r_[0, np.cumsum(np.diff(profile.edges) * (profile.earthworks == Earthworks.CUT))]
        in_cutting[rows] = (np.diff(np.interp(ends[rows], profile.edges, cut)) > np.diff(ends[rows]) / 2).ravel()
        for decision in decisions.on(profile, Kind.TREAT):
            middle = middles(ends[rows].T)[0]
            setter[rows[(middle > decision.start) & (middle < decision.end)]] = len(placed)
            placed.append((decision, profile.strip))

    def stated(name: str, blank: object) -> np.ndarray:
        return np.array([*(getattr(each.entry, name) for each, _ in placed), blank], type(blank))[setter]

    unit, kind = sections.get("unit", pd.Series("", sections.index)), stated("treatment", "")
    usual = np.where(in_cutting | unit.isin(_NOT_TO_BE_LEFT), Treatment.REPLACE.value, Treatment.CAP.value)
    road = sections.assign(
        kind=np.where(np.isin(kind, ["", Treatment.NONE.value]), usual, kind),
        rock=(unit == "rock") & (sections["basis"] != "fill"),
        decided_kind=kind,
        decided_thickness=stated("thickness", np.nan),
        decided_source=stated("source", ""),
        decided_reason=stated("reason", ""),
    )
    return road, [(*each, np.flatnonzero(setter == at)) for at, each in enumerate(placed)]


def _issued(built: pd.DataFrame, given: list[str]) -> pd.DataFrame:
    """The given columns, with the treatment's after the width."""
    added = [name for name in built if name not in (*given, "kind", "rock") and not name.startswith("decided_")]
    after = given.index("width") + 1
    return built[[*given[:after], *added, *given[after:]]]
