"""The works as one stage: from design sections to treatment, borrow, pavement, the bill and the next tests."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cbr_gis.alignment import Route
from cbr_gis.corridor.profile import RouteProfile
from cbr_gis.design.comparison import Tables
from cbr_gis.design.decisions import Decision, Decisions
from cbr_gis.design.figures import Basis
from cbr_gis.ground.runs import middles
from cbr_gis.ground.soils import Unit
from cbr_gis.io.decisions_file import Kind
from cbr_gis.locate.formation import Earthworks
from cbr_gis.messages import WarningNote
from cbr_gis.works import remarks
from cbr_gis.works.bill import rates_used
from cbr_gis.works.borrow import BorrowAreas, with_suitability
from cbr_gis.works.extent_pits import extent_pits
from cbr_gis.works.issued import as_issued
from cbr_gis.works.next_tests import recommend_tests
from cbr_gis.works.pavement import Pavement
from cbr_gis.works.rates import BillBasis
from cbr_gis.works.specification import Specification
from cbr_gis.works.treatment import Treatment, Treatments
from cbr_gis.works.ways import Ways

_ADDED = [
    "treatment", "thickness", "volume", "provisional", "fill_volume", "borrow_area", "borrow_lead", "material_cbr",
    "formation_cbr", "effective_cbr", "proof_cbr", "treatment_cost", "pavement_saving",
]  # fmt: skip


@dataclass(frozen=True)
class Works:
    """What `plan_works` gives. `MapResult` says what each table holds. Distances are those of the whole route."""

    sections: pd.DataFrame
    """Those that were given, in their order, with the treatment's columns."""
    digs: dict[str, np.ndarray]
    """For the soft spots, in their order: the `overlap` with replacement, and the volumes that are left."""
    pavement: Pavement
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
    shortfalls: tuple[str, ...]
    notes: tuple[str, ...]


def plan_works(
    sections: pd.DataFrame,
    soft_spots: pd.DataFrame,
    profiles: list[RouteProfile],
    samples: pd.DataFrame,
    cbr_kind: str,
    holes: pd.DataFrame,
    borrow_areas: pd.DataFrame,
    decisions: Decisions,
    spec: Specification,
    issued: Tables | None = None,
) -> Works:
    """Treat, pave, measure and price a design.

    Parameters
    ----------
    sections, soft_spots : DataFrame
        Of the whole job, with `route` and `strip`, in the order of the profiles and then of distance.
    profiles : list of RouteProfile
    samples, cbr_kind
        The corridor's samples and the kind of CBR that is mapped, to find stored samples that could be tested.
    holes, borrow_areas : DataFrame
    decisions : Decisions
    spec : Specification
    issued : mapping of DataFrame, optional
        The last issue, if its works are to be held.
    """
    sections, soft_spots = sections.reset_index(drop=True), soft_spots.reset_index(drop=True)
    areas = with_suitability(borrow_areas, spec.suitable_cbr)
    routes = {each.route.name: each.route for each in profiles}
    borrow = BorrowAreas(areas, routes.values())
    road, decided = _with_kinds(_with_chainages(sections, routes), profiles, decisions, spec.settings.threshold)
    held = as_issued(issued, road, _with_chainages(soft_spots, routes), borrow)
    job = Ways(Treatments(road, soft_spots, borrow, held, spec), profiles, holes)
    ways = job.both()
    way = ways[-1 if spec.settings.proof_tested else 0]

    built, haulage = way.sections, job.haulage(way.loads)
    firm = way.loads[way.loads["basis"] == BillBasis.FIRM]
    areas.insert(list(areas).index("quantity") + 1, "used", 0.0)
    areas.loc[areas["suitable"], "used"] = borrow.used(firm).round(1)
    supply = remarks.Supply(firm, borrow, len(areas) > 0)
    built["reason"] = remarks.reasons(built, supply, spec)
    soft_spots = soft_spots.assign(**way.digs)
    extents = extent_pits(built, soft_spots, holes, profiles, spec)
    return Works(
        sections=_in_order(built, list(sections)),
        digs={name: each.to_numpy() for name, each in way.digs.items()},
        pavement=way.pavement,
        borrow_areas=areas,
        haulage=haulage,
        bill=way.bill,
        rates=rates_used(way.bill, spec),
        quantities=job.quantities(way),
        totals=job.totals(ways),
        share_unsampled=job.share_unsampled(way),
        next_tests=recommend_tests(samples, cbr_kind, profiles, sections, soft_spots, extents, job.stakes(way), spec),
        cautions=remarks.cautions(built, way.pavement, supply, spec),
        decided=remarks.outcomes(decided, built, job.called_for, supply, spec),
        basis=remarks.basis(built, soft_spots, areas, haulage, spec),
        shortfalls=tuple(remarks.shortfalls(areas, haulage, spec)),
        notes=(
            *(each for each in way.pavement.notes if isinstance(each, WarningNote)),
            *remarks.notes(areas, spec),
        ),
    )


def _with_chainages(lengths: pd.DataFrame, routes: dict[str, Route]) -> pd.DataFrame:
    ends = lengths[["distance_from", "distance_to"]].to_numpy(float, copy=True)
    for name, rows in lengths.groupby("route").indices.items():
        ends[rows] = np.c_[routes[name].chainage_at(ends[rows, 0]), routes[name].chainage_at(ends[rows, 1], "back")]
    return lengths.assign(chainage_from=ends[:, 0], chainage_to=ends[:, 1])


def _with_kinds(
    sections: pd.DataFrame, profiles: list[RouteProfile], decisions: Decisions, threshold: float
) -> tuple[pd.DataFrame, list[tuple[Decision, str, np.ndarray]]]:
    """The sections with what `Treatments` asks of them; and each decision with its strip and the rows that it sets.

    Treatment replaces the ground in a cutting, where there is no room to lay it on top, and where the soil swells.
    High fill has no ground at formation to replace, so it is capped.
    A section that is mostly rock is still treated if the rest of it gives a weak design CBR.
    """
    ends, rows_of = (
        sections[["distance_from", "distance_to"]].to_numpy(float),
        sections.groupby(["route", "strip"]).indices,
    )
    in_cutting, setter, placed = np.zeros(len(sections), bool), np.full(len(sections), -1), list[tuple[Decision, str]]()
    for profile in profiles:
        rows = rows_of[profile.route.name, profile.strip]
        cut = np.r_[0, np.cumsum(np.diff(profile.edges) * (profile.earthworks == Earthworks.CUT))]
        in_cutting[rows] = (np.diff(np.interp(ends[rows], profile.edges, cut)) > np.diff(ends[rows]) / 2).ravel()
        for decision in decisions.on(profile.route.name, profile.strip, Kind.TREAT):
            middle = middles(ends[rows].T)[0]
            setter[rows[(middle > decision.start) & (middle < decision.end)]] = len(placed)
            placed.append((decision, profile.strip))

    def stated(name: str, blank: object) -> np.ndarray:
        return np.array([*(getattr(each.entry, name) for each, _ in placed), blank], type(blank))[setter]

    unit, kind = sections["unit"], stated("treatment", "")
    on_fill = sections["basis"] == Basis.FILL
    kind = np.where(on_fill & (kind == Treatment.REPLACE), Treatment.CAP.value, kind)
    usual = np.where((in_cutting | (unit == Unit.EXPANSIVE)) & ~on_fill, Treatment.REPLACE.value, Treatment.CAP.value)
    road = sections.assign(
        kind=np.where(np.isin(kind, ["", Treatment.NONE.value]), usual, kind),
        rock=(unit == Unit.ROCK) & ~on_fill & (sections["design_cbr"] >= threshold),
        decided_kind=kind,
        decided_thickness=stated("thickness", np.nan),
        decided_source=stated("source", ""),
        decided_reason=stated("reason", ""),
    )
    return road, [(*each, np.flatnonzero(setter == at)) for at, each in enumerate(placed)]


def _in_order(built: pd.DataFrame, given: list[str]) -> pd.DataFrame:
    """The given columns, with the treatment's after the width."""
    after = given.index("width") + 1
    return built[[*given[:after], *_ADDED, *given[after:]]]
