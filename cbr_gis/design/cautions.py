"""What a section's design CBR does not show, ranked by what it could do."""

from collections import defaultdict
from collections.abc import Iterator
from enum import IntEnum
from typing import Any

import numpy as np
import pandas as pd

from cbr_gis.chainage import Notation
from cbr_gis.chainage.units import job_units
from cbr_gis.corridor.evidence import Evidence
from cbr_gis.corridor.profile import RouteProfile
from cbr_gis.design.brief import Brief
from cbr_gis.design.change_points import WORTHWHILE
from cbr_gis.design.decisions import Decisions, Outcome
from cbr_gis.design.figures import Basis
from cbr_gis.design.sections import Sections
from cbr_gis.ground.findings import few, named
from cbr_gis.ground.hazards import Hazard
from cbr_gis.ground.runs import holding, typed_table
from cbr_gis.ground.site import Ground
from cbr_gis.messages import count

_NOTABLE_SHARE = 0.25  # of a section's length, or of two of the shortest sections if that is less
_KEYS = ["route", "strip", "section"]
_TYPES = {"route": str, "strip": str, "section": int, "rank": int, "text": str}


class Rank(IntEnum):
    """How much a caution matters."""

    ACT = 1
    """The design is not complete without more work."""
    CHECK = 2
    NOTE = 3


_HAZARDS = {
    Hazard.PEAT: (
        Rank.ACT,
        "peat to {depth} is left below formation in {holes}, so dig it out or design for settlement",
    ),
    Hazard.VERY_SOFT: (
        Rank.ACT,
        "very soft ground to {depth} is left below formation in {holes}, so design for settlement and stability",
    ),
    Hazard.SWELLING: (Rank.ACT, "swelling soil in {holes}, which needs enough inert cover whatever its CBR"),
    Hazard.DEEP: (Rank.CHECK, "peat or very soft ground lies deeper, to {depth}, in {holes}, so check settlement"),
    Hazard.UNPROVED: (Rank.CHECK, "the base of the peat was not reached in {holes}, so its depth is not proved"),
    Hazard.BESIDE: (Rank.CHECK, "peat or very soft ground lies beside the road, to {depth}, in {holes}"),
    Hazard.SOFT: (Rank.CHECK, "soft clay or silt goes on below the depth window, to {depth}, in {holes}"),
    Hazard.WEAK_RESULT: (Rank.CHECK, "{results} just below the depth window, the lowest {lowest}, in {holes}"),
    Hazard.WATER: (Rank.CHECK, "water at or near formation in {holes}, so drain it or raise the road"),
    Hazard.SHORT: (Rank.CHECK, "{pits} above formation, at {chainages}"),
    Hazard.MADE_GROUND: (Rank.CHECK, "made ground in {holes}, so check what it is made of and how it was compacted"),
    Hazard.VERY_LOOSE: (Rank.CHECK, "very loose soil in {holes}, so compact it and check settlement"),
    Hazard.NOT_UNDERSTOOD: (Rank.CHECK, "the log names no known soil for part of {holes}, so check it"),
    Hazard.HIGHLY_PLASTIC: (Rank.NOTE, "highly plastic soil in {holes}"),
    Hazard.ORGANIC: (Rank.NOTE, "organic or peaty soil in {holes}"),
}


def evidence_cautions(sections: Sections, profile: RouteProfile, brief: Brief) -> pd.DataFrame:
    """The `route`, `strip`, `section`, `rank` and `text` of each caution about what stands behind a figure."""
    near_tests = sections.figures.ground.mean(profile.evidence == Evidence.TESTED) > 0
    rows = [
        (profile.route.name, profile.strip, row.section, int(rank), text)
        for at, row in enumerate(sections.table.itertuples())
        for rank, text in _of_evidence(row, at, sections, near_tests[at], brief)
    ]
    return typed_table(rows, _TYPES)


def _of_evidence(row: Any, at: int, sections: Sections, near_tests: bool, brief: Brief) -> Iterator[tuple[Rank, str]]:
    settings, tests, pocket = brief.settings, sections.figures.tests[at], sections.figures.pocket[at]
    if row.basis == Basis.FILL:
        if (weakest := min(row.model_cbr, tests.least_result)) < settings.threshold:
            yield Rank.CHECK, f"the ground under the fill is weak, CBR {weakest:g}, so check its stability"
        return
    if pocket and WORTHWHILE * pocket.cbr < row.design_cbr:
        cause = named(pocket.cause, job_units(brief.notation)) if pocket.cause else "ground that is logged as weak"
        yield Rank.ACT, f"{cause}, is well below the design CBR, so treat it where it lies"
    if row.measured_cbr < row.design_cbr:
        yield Rank.CHECK, f"the tests alone give a lower CBR, {row.measured_cbr:g}"
    if row.review_cbr < row.design_cbr:
        yield Rank.CHECK, f"kept as issued, but the model now gives CBR {row.review_cbr:g} from {row.review_at}"
    elif sections.replaced[at] < row.design_cbr:
        yield Rank.CHECK, f"it replaces a lower CBR, {sections.replaced[at]:g}"
    elif row.model_cbr < row.design_cbr and row.basis == Basis.TESTS and settings.design_from == "tests":
        yield Rank.CHECK, f"the model gives a lower CBR, {row.model_cbr:g}"
    if row.equilibrium_cbr < row.design_cbr:
        yield Rank.CHECK, f"plasticity gives a lower equilibrium CBR, {row.equilibrium_cbr:g}"
    if row.share_unsampled >= _NOTABLE_SHARE * min(1, 2 * settings.min_section / row.length):
        yield Rank.CHECK, f"{max(row.share_unsampled, 0.01):.0%} of it is unsampled"
    if row.basis == Basis.TESTS and settings.design_from != "model" and row.tests < brief.rule.fewest_tests:
        yield Rank.NOTE, f"too few tests for the rule, which needs {brief.rule.fewest_tests}"
    if row.basis == Basis.MODEL and settings.design_from == "tests":
        yield Rank.NOTE, "the tests give no figure, so the model's stands"
    if tests.bounds:
        yield Rank.NOTE, f"{count(tests.bounds, 'result is', 'results are')} only an upper bound"
    if tests.other_effort:
        yield (
            Rank.NOTE,
            f"{count(tests.other_effort, 'test')} at the other compaction effort left out of the tests' figures",
        )
    if not near_tests and row.basis != Basis.PRESUMED:
        yield Rank.NOTE, "no CBR test near it"
    if row.share_high_fill >= _NOTABLE_SHARE:
        yield Rank.NOTE, f"{row.share_high_fill:.0%} on high fill, which the ground does not govern"


def all_cautions(
    sections: pd.DataFrame, others: pd.DataFrame, ground: Ground, decisions: Decisions, notation: Notation
) -> tuple[pd.DataFrame, list[Outcome]]:
    """The job's cautions, the worst of each section first, and what came of the decisions that accept any.

    `others` are those that do not come from the ground's hazards. One that belongs to no section has the number 0.
    """
    places = sections[[*_KEYS, "distance_from", "distance_to"]]
    own, hazards = places.groupby(["route", "strip"]).indices, []
    for part in ground.parts:
        rows = places.iloc[own[part.route.name, part.strip.name]]
        at = holding(rows, part.hazards["distance"].to_numpy(float))
        hazards.append(part.hazards.assign(strip=part.strip.name, section=at + 1)[at >= 0])
    lost = pd.DataFrame({"route": "", "strip": "", "section": 0, "hole": ground.unplaced_peat, "sample_id": ""})
    found = pd.concat([*hazards, lost.assign(hazard="")], ignore_index=True)
    accepted, outcomes = decisions.accepting(
        found.assign(distance_from=found["distance"], distance_to=found["distance"])
    )

    groups, column = defaultdict(list), {name: found[name].to_numpy() for name in found}
    for row, key in enumerate(zip(*(column[name] for name in (*_KEYS, "hazard")), accepted, strict=True)):
        groups[key].append(row)
    order = {name: at for at, name in enumerate(Hazard)}
    rows = [
        (*key[:3], *_of_hazard(key[3], {name: values[at] for name, values in column.items()}, notation), *key[3:])
        for key, at in sorted(groups.items(), key=lambda group: order.get(group[0][3], 0))
    ]
    others = others.merge(places, on=_KEYS)
    accepted, more = decisions.accepting(others.assign(hole="", sample_id=""))
    table = pd.concat(
        [typed_table(rows, _TYPES | {"hazard": str, "accepted": str}), others[list(_TYPES)].assign(accepted=accepted)]
    )
    replaced = (sections["treatment"] == "replace").to_numpy()
    table = table.merge(places.assign(order=range(len(places)), replaced=replaced), on=_KEYS, how="left")
    answered = table["replaced"].eq(True) & (table["hazard"] == Hazard.SWELLING)
    table["rank"] = table["rank"].mask(answered, int(Rank.CHECK))
    table = table.sort_values(["order", "rank"], kind="stable", na_position="first", ignore_index=True)
    return table[[*places, "rank", "text", "accepted"]], outcomes + more


def _of_hazard(hazard: str, rows: dict[str, np.ndarray], notation: Notation) -> tuple[int, str]:
    names = list(dict.fromkeys(rows["hole"]))
    holes = few(names) if len(names) <= 3 else f"{count(len(names), 'hole')} ({few(names)})"
    if not hazard:
        return int(Rank.CHECK), f"peat was found in {holes}, with no position given"
    rank, text = _HAZARDS[Hazard(hazard)]
    ends = dict.fromkeys(notation.format(each) for each in (rows["chainage"].min(), rows["chainage"].max()))
    return int(rank), text.format(
        depth=job_units(notation).depth.text(np.nan_to_num(rows["depth"].astype(float)).max()),
        holes=holes,
        results=count(len(rows["hole"]), "weak result"),
        lowest=rows["result"][np.nan_to_num(rows["cbr"].astype(float), nan=np.inf).argmin()],
        pits=count(len(names), "pit stops", "pits stop"),
        chainages=" to ".join(ends),
    )


def with_cautions(sections: pd.DataFrame, cautions: pd.DataFrame) -> pd.DataFrame:
    """The sections with the `caution` and worst `caution_rank` of those that the engineer has not accepted."""
    texts, ranks = defaultdict(list), dict[tuple[Any, ...], int]()
    for *key, rank, text in cautions.loc[cautions["accepted"] == "", [*_KEYS, "rank", "text"]].to_numpy().tolist():
        texts[tuple(key)].append(text)
        ranks.setdefault(tuple(key), rank)
    keys = list(zip(*(sections[name] for name in _KEYS), strict=True))
    return sections.assign(
        caution=["; ".join(texts[key]) for key in keys], caution_rank=[ranks.get(key, 0) for key in keys]
    )
