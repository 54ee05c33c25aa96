"""The words beside the works: each section's cautions, the basis of the bill, and what the bill leaves out."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from cbr_gis.chainage.units import job_units
from cbr_gis.design.cautions import Rank
from cbr_gis.design.decisions import Decision
from cbr_gis.design.figures import Basis
from cbr_gis.ground.runs import typed_table
from cbr_gis.messages import listing
from cbr_gis.samples.holes import name_key
from cbr_gis.works.borrow import NO_AREA, BorrowAreas
from cbr_gis.works.pavement import Pavement
from cbr_gis.works.specification import FEWEST_STEPS, Specification
from cbr_gis.works.treatment import TOP_OF_FILL, Treatment


class Supply:
    """The firm loads of `BorrowAreas.share`, by their row. `listed` says whether the job has any borrow area."""

    def __init__(self, loads: pd.DataFrame, borrow: BorrowAreas, listed: bool) -> None:
        self.listed, self.short = listed, dict[int, float]()
        self.areas: dict[int, list[str]] = {}
        for row, area, volume in zip(loads["row"], loads["area"], loads["volume"], strict=True):
            if area == NO_AREA:
                self.short[row] = volume
            else:
                self.areas.setdefault(row, []).append(borrow.name[area])


def reasons(sections: pd.DataFrame, supply: Supply, spec: Specification) -> list[str]:
    """Each section's reason, with where its fill comes from and why its treatment was decided."""
    texts = []
    for at, row in enumerate(sections[["reason", "basis", "decided_reason"]].itertuples(), len(sections)):
        parts = [row.reason]
        if row.basis == Basis.FILL:
            source = "is assumed" if at in supply.short else f"is that of {', '.join(supply.areas.get(at, []))}"
            parts.append(f"its CBR {'is as stated' if spec.settings.fill_cbr else source}")
        if row.decided_reason:
            parts.append(f"treatment decided: {row.decided_reason.rstrip('.')}")
        texts.append("; ".join(parts))
    return texts


def cautions(sections: pd.DataFrame, pavement: Pavement, supply: Supply, spec: Specification) -> pd.DataFrame:
    """A row for each caution about a section's treatment."""
    rows = [
        (row.route, row.strip, row.section, rank, text)
        for at, row in enumerate(sections.itertuples())
        for rank, text in (*_failures(row, spec), *_doubts(row, at, at + len(sections), supply, spec))
    ]
    refused = pavement.working[pavement.working["refused"] != ""].itertuples()
    rows += [(row.route, row.strip, row.section, Rank.ACT, row.refused[0].lower() + row.refused[1:]) for row in refused]
    return typed_table(rows, {"route": str, "strip": str, "section": int, "rank": int, "text": str})


def _failures(row: Any, spec: Specification) -> Iterator[tuple[int, str]]:
    minimum, target, treated = spec.rule.minimum_cbr, spec.settings.target_cbr or 0, row.thickness > 0
    if row.effective_cbr < spec.required_cbr:
        missed = (
            f"the rule's minimum CBR of {minimum:g}" if row.effective_cbr < minimum else f"the target CBR of {target:g}"
        )
        after = f"still below {missed} after treatment, at {row.effective_cbr:g}"
        yield Rank.ACT, after if treated else f"below {missed}, so it must be improved"
    if row.formation_cbr < row.design_cbr:
        yield (
            Rank.ACT,
            f"a soft spot's backfill has a CBR of only {row.formation_cbr:g}, and the whole section's treatment and "
            f"pavement rest on that, so find fill of CBR {row.design_cbr:g} or put a boundary at each end of the spot",
        )
    sized = row.effective_cbr >= target > 0 or row.decided_thickness > 0
    if spec.table and row.design_cbr < spec.table.lowest_cbr and not sized:
        # It may be only the weakest tenth of the ground, which good material still covers.
        weak = row.mean_cbr < spec.table.lowest_cbr or row.effective_cbr < spec.settings.threshold
        yield (
            Rank.ACT if weak else Rank.CHECK,
            f"its design CBR is far below the treatment table's lowest limit of {spec.table.below[0]:g}, so "
            + ("it needs a design of its own" if weak else "check that the thickness is enough"),
        )


def _doubts(row: Any, own: int, fill: int, supply: Supply, spec: Specification) -> Iterator[tuple[int, str]]:
    if own in supply.short and supply.listed:
        volume = job_units(spec.notation).volume.text(supply.short[own])
        yield (
            Rank.CHECK,
            f"no borrow area supplies {volume} of its capping, for which CBR {spec.assumed_cbr:g} is assumed",
        )
    if fill in supply.short and not spec.settings.fill_cbr:
        yield Rank.CHECK, "the fill's CBR is assumed, so specify it"
    if row.decided_kind == Treatment.NONE and spec.table and spec.table.thickness_for(row.formation_cbr) > 0:
        yield Rank.CHECK, "the treatment table calls for treatment, and none is decided"
    if row.treatment == Treatment.STABILISE:
        yield Rank.NOTE, f"a mix design must show that the stabilised soil reaches CBR {spec.assumed_cbr:g}"


def outcomes(
    decided: list[tuple[Decision, str, np.ndarray]],
    sections: pd.DataFrame,
    called_for: np.ndarray,
    supply: Supply,
    spec: Specification,
) -> list[tuple[Decision, str, str, str]]:
    """For each decided treatment and strip, what it replaced and any problem. One that is overridden replaced ""."""
    unit, length, results = job_units(spec.notation).thickness, sections["length"].to_numpy(), []
    for decision, strip, rows in decided:
        before = np.unique(1000 * np.nan_to_num(called_for[rows]))
        replaced = " or ".join(unit.text(each) if each else "no treatment" for each in before)
        problems = []
        if length[rows].sum() < decision.end - decision.start - 1:
            problems.append(f"a later decision sets the treatment of {'part' if len(rows) else 'all'} of it")
        if decision.entry.treatment == Treatment.REPLACE and (sections["basis"].iloc[rows] == Basis.FILL).any():
            problems.append("high fill has no ground at formation to replace, so it is capped")
        if source := decision.entry.source:
            drawn = [name for at in rows for name in supply.areas.get(at, [])]
            if any(at in supply.short for at in rows) or any(name_key(name) != name_key(source) for name in drawn):
                named = any(name_key(name) == name_key(source) for name in drawn)
                problems.append(f"{source} does not hold enough" if named else f"{source} is no suitable borrow area")
        results.append((decision, strip, replaced, "; ".join(problems)))
    return results


def basis(
    sections: pd.DataFrame, spots: pd.DataFrame, areas: pd.DataFrame, haulage: pd.DataFrame, spec: Specification
) -> tuple[str, ...]:
    """How the works were set and measured, in sentences from which each figure can be redone."""
    return (*_of_treatment(sections, spec), *_of_materials(sections, spots, areas, haulage, spec), *_of_bill(spec))


def _of_treatment(sections: pd.DataFrame, spec: Specification) -> Iterator[str]:
    settings, thickness, kinds = spec.settings, job_units(spec.notation).thickness, set(sections["treatment"])
    if spec.table:
        yield f"Treatment: {spec.table.statement(thickness)}."
    if capping := spec.rule.capping:
        yield f"Ground below CBR {capping['cbr']:g} has at least {thickness.text(capping['thickness_mm'])} of that CBR."
    if settings.target_cbr:
        step, least = (thickness.text(1000 * spec.step * each) for each in (1, FEWEST_STEPS))
        yield (
            f"Treatment is thickened until the effective CBR reaches {settings.target_cbr:g}, in steps of {step} from "
            f"at least {least}."
        )
    if settings.proof_tested and spec.sets_thickness:
        yield (
            "As the formation is to be tested, each section has the thickness of least expected cost. Its effective "
            "CBR counts on weak patches being treated as they are found."
        )
    if kinds - {Treatment.NONE}:
        yield (
            "A section's volume is its length × width × thickness, compacted. Its effective CBR is on top of its "
            f"weakest material, by {spec.rule.layered_statement}."
        )
    if Treatment.REPLACE in kinds:
        yield (
            "Treatment replaces the ground in cuttings, in swelling soil, and where that was decided. It is "
            "billed as excavation, disposal and capping."
        )
    if Treatment.GEOGRID in kinds:
        yield "Geogrid is billed by its plan area, without laps, and no strength is credited to it."


def _of_materials(
    sections: pd.DataFrame, spots: pd.DataFrame, areas: pd.DataFrame, haulage: pd.DataFrame, spec: Specification
) -> Iterator[str]:
    settings, depth = spec.settings, job_units(spec.notation).depth
    if len(spots):
        yield (
            "A soft spot is billed as excavation, disposal and fill. Its backfill must have at least the design CBR "
            "of each section over it."
        ) + (
            " Where the billed fill is weaker, its CBR stands for the design CBR in the treatment, the effective CBR "
            "and the pavement, and no fill may be weaker still."
        ) * bool((sections["formation_cbr"] < sections["design_cbr"]).any())
    if spots["overlap"].any():
        yield (
            "Where a section is dug and replaced over a soft spot, the depth that they share is billed once, with the "
            "section. That overlap is the mean over the spot's length, and is taken off its depth for its volume."
        )
    if (sections["basis"] == Basis.FILL).any():
        material = (
            f"{settings.fill_cbr:g}, as stated"
            if settings.fill_cbr
            else f"that of its borrow area. With none, {spec.suitable_cbr:g} is assumed, and must be specified"
        )
        yield (
            f"On fill over {depth.text(settings.high_fill)} high, the design CBR is {material}. The top "
            f"{depth.text(TOP_OF_FILL)} is billed as fill, and the rest of the embankment is not in this bill."
        )
    if (haulage["borrow_area"] != "").any():
        unlimited = areas["name"][areas["suitable"] & areas["quantity"].isna()].tolist()
        yield (
            f"Borrow areas of CBR {spec.suitable_cbr:g} or more are shared out for the least haul, unless their soil "
            "is swelling, organic or highly plastic. Capping is stronger than the ground under it. A haul is the "
            "area's lead plus the mean distance along the road, and nothing is allowed for bulking."
        ) + f" No quantity is stated for {listing(unlimited)}, so there is taken to be enough." * bool(unlimited)
    if ((haulage["borrow_area"] == "") & (haulage["item"] == "capping")).any():
        yield (
            f"Capping from no listed borrow area is assumed to have a CBR of {spec.assumed_cbr:g}, which must be "
            "specified. No haul is billed for it."
        ) + f" It is preferred to a listed material that cannot give an effective CBR of {spec.required_cbr:g}." * bool(
            spec.required_cbr and areas["suitable"].any()
        )


def _of_bill(spec: Specification) -> Iterator[str]:
    if spec.table or spec.settings.target_cbr:
        yield (
            "The provisional quantity is what the ground is expected to need beyond the thickness that is built, with "
            "the unconfirmed lengths of soft spots. Its range holds 80% of joint simulations of the ground."
        ) + " It allows for nothing beyond the table's thickest treatment." * (not spec.settings.target_cbr)
    if spec.pavement and spec.settings.by:
        yield "Each strip is billed a new pavement over its own width."
    if spec.rates:
        yield f"Provisional work is priced at {spec.settings.remedy_factor:g} times the rates for planned work."


def shortfalls(areas: pd.DataFrame, haulage: pd.DataFrame, spec: Specification) -> Iterator[str]:
    """Material that the listed areas do not supply, and haul that could not be billed."""
    volume, supplied = job_units(spec.notation).volume.text, haulage["borrow_area"] != ""
    short = haulage[~supplied].groupby("basis")["volume"].sum()
    if len(areas) and len(short):
        parts = [f"{volume(each)} of the {basis} quantity" for basis, each in short.items()]
        yield f"Borrow shortfall: no suitable area supplies {' or '.join(parts)}."
    if unknown := haulage["borrow_area"][supplied & haulage["lead"].isna()].unique().tolist():
        yield f"No haul is billed from {listing(unknown)}, with no lead and no place on the route served."


def notes(areas: pd.DataFrame, spec: Specification) -> Iterator[str]:
    """The borrow areas and rates that were not used."""
    if unfit := [f"{row.name} ({row.reason})" for row in areas[~areas["suitable"]].itertuples()]:
        yield f"Borrow areas not used: {', '.join(unfit[:8])}{f' and {len(unfit) - 8} more' * (len(unfit) > 8)}."
    if spec.rates and spec.rates.ignored:
        yield f"These rates are for no item of the bill: {listing(list(spec.rates.ignored))}."
