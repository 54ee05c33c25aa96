"""Every schedule, defined once. The workbook, the sheets, the page and the QGIS plugin all show these."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from cbr_gis.export import palette
from cbr_gis.export.columns import Column, Columns, Detail, Schedule, filled, item_label, once
from cbr_gis.export.wording import capital
from cbr_gis.result import WORKING, BillBasis, MapResult, Rank, Treatment, Unit
from cbr_gis.samples.kinds import CBR_COLUMNS, KIND_LABELS, is_weak, lowest_results, result_text
from cbr_gis.samples.schema import Status

__all__ = ["Column", "Detail", "Schedule", "issued_schedules", "schedule", "schedules", "set_aside"]

PHONE, SCREEN, SHEET, WORKBOOK = Detail
_UNITS = {each: each.label for each in Unit}
_YES_NO = {True: "yes", False: "NO"}
_RANGE = "Low and high are the ends of an 80% range. They cannot be added from line to line."


def schedules(result: MapResult) -> list[Schedule]:
    """The schedules of a result, in order, with any that are empty."""
    return [make(result) for make in _MAKERS.values()]


def schedule(result: MapResult, layer: str) -> Schedule:
    """The schedule with this `layer`. It has no rows if it does not apply to the job."""
    return _MAKERS[layer](result)


def issued_schedules(result: MapResult) -> list[Schedule]:
    """What the sheets list: nothing that is empty or belongs to the calculation record."""
    extras = result.settings.sheet_extras
    left_out = {"weak_results", "ground_units", "pavement_working", *["next_tests"] * ("next-tests" not in extras)}
    left_out |= {"quantities"} if len(result.quantities) <= 2 else set()  # the first sheet says the same
    left_out |= set() if ways_differ(result) else {"totals"}
    issued = []
    for each in (make(result) for layer, make in _MAKERS.items() if layer not in left_out):
        if "accepted" in each.rows:
            each = each.take(np.flatnonzero(each.rows["accepted"] == ""))
        columns = filled(*(column for column in each.shown(SHEET) if not column.record))
        note = " ".join([each.note, *result.pavement_basis * (each.layer == "pavement")])
        issued += [replace(each, note=note, columns=columns)] * bool(len(each.rows))
    return issued


def ways_differ(result: MapResult) -> bool:
    """Whether proof-testing would build anything other than the blanket."""
    return len(result.totals.drop_duplicates(["volume_design", "cost"])) > 1


def _volumes(of: Columns) -> list[Column]:
    volume = of.units.volume
    return filled(
        of.quantity("volume_design", "Firm volume", volume, detail=PHONE, issued=True),
        of.quantity("volume_provisional", "Provisional", volume, detail=PHONE),
        of.quantity("volume_provisional_low", "Provisional, low", volume),
        of.quantity("volume_provisional_high", "Provisional, high", volume),
    )


def _quantities(result: MapResult) -> Schedule:
    rows = result.quantities
    of = Columns(result, rows)
    columns = [
        Column("route", "Route", [*rows["route"].iloc[:-1], "Whole job"], detail=PHONE),
        *of.place()[1:],
        of.quantity("length", "Length of strip" if len(result.strips) > 1 else "Length of road", of.units.length),
        *_volumes(of),
        *filled(of.money("cost", "Cost", detail=PHONE, issued=True)),
    ]
    rows = rows.assign(route=[*rows["route"].iloc[:-1], ""], distance_from=0.0, distance_to=rows["length"])
    rows.loc[rows.index[-1], ["distance_from", "distance_to"]] = np.nan
    note = f"The volumes are of treatment, soft spots and the top of any high fill. {_RANGE}"
    return Schedule("quantities", "Quantities", note, rows, columns)


def _totals(result: MapResult) -> Schedule:
    of = Columns(result, result.totals)
    columns = [
        of.words("way", "Way to build", {"blanket": "Blanket", "proof-tested": "Proof-tested"}, detail=PHONE),
        of.words("chosen", "This design", {True: "yes", False: "no"}, detail=PHONE, issued=True),
        *_volumes(of),
        *filled(
            of.money("cost_firm", "Firm cost"),
            of.money("cost_provisional", "Provisional cost"),
            of.money("cost", "Cost", detail=PHONE, issued=True),
        ),
    ]
    note = (
        f"A blanket suits {result.rule.percentile:g}% of each section's ground. Proof-tested thicknesses are those of "
        "least expected cost, and are safe only if the formation is tested and what fails is treated."
    )
    return Schedule("totals", "Totals", note, result.totals, columns)


def _bill(result: MapResult) -> Schedule:
    rows = result.bill
    firm = rows["basis"] == BillBasis.FIRM
    of = Columns(result, rows.assign(**{end: rows[end].mask(firm) for end in ("quantity_low", "quantity_high")}))
    prices = [of.rate(), of.money("amount", "Amount", ",.2f", detail=PHONE, issued=True)]
    columns = [
        *of.place(),
        of.item(detail=PHONE, issued=True),
        of.text("basis", "Basis", detail=PHONE),
        of.text("unit", "Unit", detail=PHONE),
        of.number("quantity", "Quantity", ",.1f", detail=PHONE, issued=True),
        *filled(of.number("quantity_low", "Low", ",.0f"), of.number("quantity_high", "High", ",.0f")),
        *(each if result.priced else replace(each, detail=WORKBOOK) for each in prices),
    ]
    note = f"Firm quantities are as drawn. Provisional ones are what the ground is expected to need besides. {_RANGE}"
    note += f" Provisional rates are {result.settings.remedy_factor:g} times the firm ones." * result.priced
    note += " A line with no rate is in no total." * bool(result.unpriced)
    sums = {"Firm": rows["amount"][firm].sum(), "Provisional": rows["amount"][~firm].sum(), "Total": result.cost}
    totals = tuple((name, f"{amount:,.2f}") for name, amount in sums.items() if result.priced)
    return Schedule("bill", "Bill", note, rows, columns, totals)


def design_bases(sections: pd.DataFrame) -> pd.Series:
    """What set each design CBR. A figure that is held from the last issue need no longer be the model's."""
    return sections["basis"].mask(sections["held"] & (sections["basis"] == "model"), "as issued")


def _sections(result: MapResult) -> Schedule:
    rows = result.design_sections
    of, from_tests = Columns(result, rows.assign(basis=design_bases(rows))), result.settings.design_from != "model"
    units, lowest = of.units, [results.partition(", ")[0] for results in rows["results"]]
    overruled = SCREEN if (of.rows["basis"] != "model").any() else WORKBOOK
    # On the sheets, these have a schedule of their own.
    built = [replace(each, record=each.name not in ("treatment", "thickness")) for each in _built(of)]
    columns = [
        *_numbered(of),
        *[of.words("unit", "Ground unit", _UNITS)] * bool((rows["unit"] != Unit.UNKNOWN).any()),
        of.number("design_cbr", "Design CBR (%)", detail=PHONE, issued=True),
        of.text("basis", "Basis", detail=overruled),
        of.number("model_cbr", "Model's CBR (%)", detail=overruled, predicted=True),
        *built * result.treated,
        *filled(
            of.text("subgrade_class", "Class"),
            of.quantity("modulus", result.rule.modulus_name.capitalize(), units.modulus),
            of.number("equilibrium_cbr", "Equilibrium CBR (%)", detail=SHEET),
        ),
        of.number("tests", "CBR tests", ",.0f"),
        of.number("measured_cbr", "Tests alone (%)"),
        of.test_result("measured_min", "Lowest test (%)", lowest, detail=SHEET),
        of.number("mean_cbr", "Geometric mean CBR (%)", ".3g", detail=WORKBOOK, predicted=True),
        of.number("measured_mean", "Mean of tests (%)", ".1f", detail=WORKBOOK),
        of.number("measured_variation", "Coefficient of variation", ".0%", detail=WORKBOOK),
        of.number("samples", "Samples", ",.0f", detail=WORKBOOK),
        of.number("share_unsampled", "Share unsampled", ".0%", detail=WORKBOOK),
        *[of.number("share_high_fill", "Share on high fill", ".0%", detail=WORKBOOK)] * bool(result.settings.formation),
        of.remark("results", "Sorted results (%)", detail=SCREEN if from_tests else WORKBOOK),
        *filled(of.remark("reason", "Reason"), of.remark("caution", "Caution", record=True)),
    ]
    note = (
        f"The model's design CBR is the value that {result.rule.percentile:g}% of the section's ground is expected to "
        f"meet. The figures for tests use only measurements of {KIND_LABELS[result.cbr_kind]}."
    )
    return Schedule("design_sections", "Sections", note, rows.assign(urgent=rows["caution_rank"] == Rank.ACT), columns)


def _ground_units(result: MapResult) -> Schedule:
    rows = result.ground_units
    rows = rows if (rows["unit"] != Unit.UNKNOWN).any() else rows[:0]
    of = Columns(result, rows)
    columns = [
        *of.limits(),
        of.words("unit", "Ground unit", _UNITS, detail=PHONE, issued=True),
        *filled(of.text("geology", "Geology")),
        of.number("holes", "Holes", ",.0f", detail=PHONE),
        of.number("tests", "CBR tests", ",.0f", detail=PHONE),
        of.remark("reason", "Reason"),
    ]
    note = "The ground that governs at formation, before any soft spot is dug out."
    return Schedule("ground_units", "Ground units", note, rows, columns)


def _accepted_last(rows: pd.DataFrame) -> pd.DataFrame:
    """Put accepted rows last. The sheets leave them out, and their numbering must have no gaps."""
    return rows.iloc[np.argsort((rows["accepted"] != "").to_numpy(), kind="stable")]


def _cautions(result: MapResult) -> Schedule:
    rows = _accepted_last(result.cautions.sort_values("rank", kind="stable"))
    rows = rows.assign(urgent=(rows["rank"] == Rank.ACT) & (rows["accepted"] == ""))
    of = Columns(
        result, rows.assign(section=rows["section"].where(rows["section"] > 0), text=rows["text"].map(capital))
    )
    columns = [
        Column("number", "No.", [f"C{number + 1}" for number in range(len(rows))], detail=SHEET),
        of.words("rank", "Rank", {Rank.ACT: "ACT", Rank.CHECK: "Check", Rank.NOTE: "Note"}, detail=PHONE, issued=True),
        *of.place(),
        of.number("section", "Section", ".0f"),
        of.chainage("chainage_from", "From"),
        of.chainage("chainage_to", "To"),
        of.remark("text", "Caution"),
        *filled(of.remark("accepted", "Accepted because")),
    ]
    note = "What the design CBR does not show, the worst first. Where it says ACT, more is needed before building."
    return Schedule("cautions", "Cautions", note, rows, columns)


def _numbered(of: Columns) -> list[Column]:
    limits, before = of.limits(), len(of.place())
    return [*limits[:before], of.number("section", "No.", ".0f", detail=SHEET), *limits[before:]]


def _built(of: Columns) -> list[Column]:
    units, on_fill = of.units, bool(of.rows["fill_volume"].any())
    return filled(
        of.words("treatment", "Treatment", {each: each.label for each in Treatment}, issued=True),
        of.quantity("thickness", "Thickness", units.thickness, ",.4g", detail=PHONE, issued=True),
        of.quantity("width", "Width", units.length, ".4g", detail=SHEET),
        of.quantity("volume", "Volume", units.volume, detail=PHONE, issued=True),
        of.quantity("provisional", "Provisional", units.volume),
        *[of.quantity("fill_volume", "Top of high fill", units.volume, issued=True)] * on_fill,
        of.number("proof_cbr", "Proof-test to CBR (%)", issued=True),
        of.text("borrow_area", "Borrow area", detail=SHEET),
        of.quantity("borrow_lead", "Lead", units.road, detail=SHEET),
        of.number("material_cbr", "Material's CBR (%)", detail=SHEET),
        of.number("effective_cbr", "Effective CBR (%)"),
    )


def _treatments(result: MapResult) -> Schedule:
    rows = result.design_sections
    billed = (rows[["provisional", "fill_volume"]] > 0).any(axis=1)
    rows = rows[(rows["treatment"] != Treatment.NONE) | billed | rows["proof_cbr"].notna()]
    of = Columns(result, rows)
    columns = [
        *_numbered(of),
        of.number("design_cbr", "Design CBR (%)", detail=PHONE),
        *_built(of),
        *filled(
            of.money("treatment_cost", "Cost", record=True),
            of.money("pavement_saving", "Saving in pavement", record=True),
        ),
    ]
    note = "Volume is length × width × thickness. The effective CBR is on top of the treatment."
    note += " The top of high fill is the length on it × width × 1 m." * bool(rows["fill_volume"].any())
    return Schedule("treatments", "Treatments", note, rows, columns)


def _pavement(result: MapResult) -> Schedule:
    rows, key = result.pavement_working, ["route", "strip", "section"]
    layers = result.pavement.pivot(index=key, columns="layer", values="thickness")
    layers = layers.reindex(columns=[name for name in result.pavement_layers if name in layers]).fillna(0)
    layers = layers.reindex(pd.MultiIndex.from_frame(rows[key])).set_axis(rows.index)
    names = {f"layer_{at}": item_label(name) for at, name in enumerate(layers)}
    of = Columns(result, rows.join(layers.set_axis(names, axis=1)).assign(total=layers.sum(axis=1, min_count=1)))
    unit = of.units.thickness
    columns = [
        *_numbered(of),
        *([of.number("cbr", WORKING["cbr"][0])] if "cbr" in rows else []),
        *(of.quantity(name, heading, unit, detail=PHONE, issued=True) for name, heading in names.items()),
        of.quantity("total", "All layers", unit),
        *filled(of.remark("refused", WORKING["refused"][0])),
    ]
    note = "Layers are from the top down, and each is as wide as its section's treatment."
    return Schedule("pavement", "Pavement", note, rows, columns)


def _pavement_working(result: MapResult) -> Schedule:
    rows = result.pavement_working
    of = Columns(result, rows)

    def column(name: str, heading: str, kind: str) -> Column:
        if kind in ("money", "text"):
            return of.money(name, heading) if kind == "money" else of.remark(name, heading)
        return of.quantity(name, heading, getattr(of.units, kind)) if kind else of.number(name, heading, ",.5g")

    columns = [*_numbered(of), *filled(*(column(name, *each) for name, each in WORKING.items() if name in rows))]
    return Schedule("pavement_working", "Pavement working", "The figures behind each section's layers.", rows, columns)


def _soft_spots(result: MapResult) -> Schedule:
    rows = result.soft_spots
    of, partly, shared = Columns(result, rows), bool(rows["provisional"].any()), bool(rows["overlap"].any())
    columns = [
        *of.limits(),
        *[of.quantity("confirmed_length", "Confirmed", of.units.length, detail=SHEET)] * partly,
        of.quantity("width", "Width", of.units.length, ".4g", detail=SHEET),
        of.quantity("depth", "Depth", of.units.depth, detail=PHONE, issued=True),
        *[of.quantity("overlap", "Billed with the section", of.units.thickness, detail=SHEET)] * shared,
        of.quantity("volume", "Volume", of.units.volume, detail=PHONE, issued=True),
        *[of.quantity("provisional", "Provisional", of.units.volume)] * partly,
        *[of.words("decided", "Basis", {True: "decided", False: "found"})] * bool(rows["decided"].any()),
        *filled(of.text("soil", "Soil")),
        of.remark("reason", "Reason"),
    ]
    note = (
        "Soft ground to dig out and replace. Depth is the mean, below any cut, and volume is length × width × depth. "
        "The sections are designed for the ground that remains."
    )
    note += " Only the length that holes confirm is firm, and the rest is provisional." * partly
    note += " The depth that a section's own replacement digs is billed with it, and is not in the volume." * shared
    return Schedule("soft_spots", "Soft spots", note, rows, columns)


def _decisions(result: MapResult) -> Schedule:
    rows = result.decisions
    accepted = (rows["kind"] == "accept") & (rows["outcome"] == "")
    rows = _accepted_last(rows.assign(accepted=rows["reason"].where(accepted, "")))
    labels = rows["kind"].astype(str).str.replace("_", " ").str.capitalize()
    of = Columns(result, rows.assign(kind=labels))
    columns = [
        Column("number", "No.", [f"D{number + 1}" for number in range(len(rows))], detail=SHEET),
        of.text("kind", "Decision", detail=PHONE, issued=True),
        *of.place(),
        of.text("target", "Of", detail=PHONE),
        of.chainage("chainage_from", "From", detail=WORKBOOK),
        of.chainage("chainage_to", "To", detail=WORKBOOK),
        of.text("value", "Decided", detail=PHONE, issued=True),
        of.text("replaced", "In place of", detail=PHONE),
        of.words("applied", "In force", _YES_NO),
        *filled(of.text("by", "By"), of.text("date", "Date")),
        of.remark("reason", "Reason"),
        *filled(of.remark("outcome", "Needs attention")),
    ]
    note = "The engineer's decisions, each beside the figure that it replaced."
    return Schedule("decisions", "Decisions", note, rows, columns)


def _revisions(result: MapResult) -> Schedule:
    rows = result.revisions
    of = Columns(result, rows.assign(route=rows["route"].replace("", "Whole job")))
    columns = [
        Column("number", "No.", [f"R{number + 1}" for number in range(len(rows))], detail=SHEET),
        *of.place(),
        of.chainage("chainage_from", "From"),
        of.chainage("chainage_to", "To"),
        of.text("change", "Change", detail=PHONE, issued=True),
        of.text("old", "Was"),
        of.text("new", "Now", detail=PHONE),
        of.quantity("volume_change", "Change in firm volume", of.units.volume, "z,.0f"),
        *filled(of.money("cost_change", "Change in cost", "z,.0f", detail=PHONE, issued=True)),
        of.remark("cause", "Cause"),
    ]
    note = " ".join(result.revision_notes[:1])
    return Schedule("revisions", "Revisions", note, rows.assign(urgent=rows["review"]), columns)


def _weak_unmapped(result: MapResult) -> Schedule:
    rows, key = result.weak_unmapped, ["source", "row", "sample_id"]
    places = result.samples[[*key, "chainage", "depth"]].drop_duplicates(key)
    of = Columns(result, rows.merge(places, "left", key))
    columns = [
        of.text("sample_id", "Sample", detail=PHONE),
        *filled(of.text("hole", "Hole")),
        *filled(of.chainage("chainage", "Chainage", detail=SCREEN), of.quantity("depth", "Depth", of.units.depth)),
        of.text("result", "CBR (%)", detail=PHONE, issued=True),
        *_origin(of, PHONE),
        of.remark("reason", "Why it is not mapped", record=True),
        *filled(of.remark("accepted", "Accepted because")),
    ]
    note = (
        f"Results below {result.settings.threshold:g}% that lie in no stretch, such as those outside the depth window "
        "or the limits. The design does not allow for them."
    )
    return Schedule("weak_unmapped", "Unmapped weak results", note, rows, columns)


def _origin(of: Columns, detail: Detail) -> list[Column]:
    return [
        of.text("source", "File", detail=detail, record=True),
        of.number("row", "Row", ".0f", detail=detail, record=True),
    ]


def _stretches(result: MapResult) -> Schedule:
    rows, extras = result.low_stretches, result.settings.sheet_extras
    of = Columns(result, rows)
    columns = [
        *of.limits(),
        of.words("level", "Level", palette.LEVEL_LABELS, detail=PHONE, issued=True),
        of.text("basis", "Basis", detail=SHEET),
        of.number("max_prob_low", "Highest chance", ".0%", predicted=True, record="chance" not in extras),
        of.test_result("min_cbr", "Lowest test (%)", rows["min_result"], detail=PHONE),
        of.remark("reason", "Reason"),
    ]
    note = (
        f"Where the ground is likely or possibly below CBR {result.settings.threshold:g}, and why. These are lengths "
        "to inspect or test. The sections and soft spots say what to build."
    )
    return Schedule("low_stretches", "Stretches", note, rows, columns)


def _borrow_areas(result: MapResult) -> Schedule:
    rows = result.borrow_areas
    of = Columns(result, rows)
    columns = [
        of.text("name", "Borrow area", detail=PHONE, issued=True),
        *of.place(),
        of.chainage("chainage", "Chainage"),
        of.plain_chainage("chainage", "Chainage"),
        *filled(of.text("side", "Side")),
        of.quantity("lead", "Lead to the road", of.units.road, detail=PHONE),
        of.number("cbr", "CBR (%)", detail=PHONE),
        of.quantity("quantity", "Available", of.units.volume, detail=PHONE),
        of.quantity("used", "Used", of.units.volume, detail=PHONE, issued=True),
        of.words("suitable", "Suitable", _YES_NO),
        *_origin(of, SHEET),
        *filled(of.remark("reason", "Reason")),
    ]
    note = (
        "Lead is the haul from the borrow area to the road, which it joins at this chainage. Used is the firm volume."
    )
    return Schedule("borrow_areas", "Borrow areas", note, rows, columns)


def _haulage(result: MapResult) -> Schedule:
    rows = result.haulage if len(result.borrow_areas) else result.haulage[:0]
    of = Columns(result, rows)
    columns = [
        *of.limits(),
        of.item(),
        of.text("basis", "Basis"),
        of.words("borrow_area", "Borrow area", {"": "no source"}, detail=PHONE, issued=True),
        of.quantity("volume", "Volume", of.units.volume, detail=PHONE),
        of.quantity("lead", "Mean haul", of.units.road, detail=PHONE),
    ]
    return Schedule("haulage", "Haulage", "The bill's haul is the sum of volume × mean haul.", rows, columns)


def _weak_results(result: MapResult) -> Schedule:
    rows = result.samples
    rows = rows[is_weak(rows, result.settings.threshold) & (rows["status"] == Status.USED)]
    kinds = np.array(list(KIND_LABELS.values()))[rows[list(CBR_COLUMNS)].fillna(np.inf).to_numpy().argmin(axis=1)]
    lowest = lowest_results(rows)
    of = Columns(result, rows.assign(lowest=lowest, kind=np.where(lowest.notna(), kinds, "")))
    columns = [
        of.text("sample_id", "Sample", detail=PHONE),
        *of.place(),
        of.chainage("chainage", "Chainage"),
        of.quantity("depth", "Depth", of.units.depth, detail=PHONE),
        of.test_result("lowest", "CBR (%)", result_text(rows), detail=PHONE, issued=True),
        of.text("kind", "Kind"),
        *_origin(of, SHEET),
        *filled(of.remark("description", "Description"), of.remark("note", "Note")),
    ]
    note = f"Every result below {result.settings.threshold:g}% in the depth window, weakest first."
    schedule = Schedule("weak_results", "Weak results", note, rows, columns)
    return schedule.take(np.argsort(lowest.fillna(0).to_numpy(), kind="stable").tolist())


def _next_tests(result: MapResult) -> Schedule:
    rows = result.next_tests
    of = Columns(result, rows)
    columns = [
        of.number("rank", "Rank", ".0f", detail=PHONE, issued=True),
        *of.place(),
        of.chainage("chainage", "Chainage"),
        of.plain_chainage("chainage", "Chainage"),
        *of.coordinates(rows.geometry.x, rows.geometry.y),
        of.text("test", "Test", detail=PHONE),
        of.text("sample_id", "Sample", detail=PHONE),
        of.quantity("gain", "Expected fall in wrongly classed length", of.units.length, detail=WORKBOOK),
        *filled(of.money("saving", "Expected saving", detail=PHONE), of.money("cost", "Cost")),
        of.remark("reason", "Why"),
    ]
    note = f"The tests that are most likely to change the design, best first. {result.testing_worth}".strip()
    return Schedule("next_tests", "Next tests", note, rows, columns)


def set_aside(result: MapResult) -> Schedule:
    """The rows of the samples that were not used at all, each with its reason."""
    rows = result.samples[result.samples["status"] == Status.SET_ASIDE]
    of = Columns(result, rows)
    columns = [of.text("sample_id", "Sample", detail=PHONE), *_origin(of, PHONE), of.remark("note", "Why")]
    return Schedule("set_aside", "Set aside", "", rows, columns)


_MAKERS: dict[str, Callable[[MapResult], Schedule]] = {
    "design_sections": _sections,
    "revisions": _revisions,
    "cautions": _cautions,
    "treatments": _treatments,
    "soft_spots": _soft_spots,
    "pavement": _pavement,
    "totals": _totals,
    "bill": _bill,
    "quantities": _quantities,
    "decisions": _decisions,
    "weak_unmapped": _weak_unmapped,
    "ground_units": _ground_units,
    "low_stretches": _stretches,
    "borrow_areas": _borrow_areas,
    "haulage": _haulage,
    "pavement_working": _pavement_working,
    "weak_results": _weak_results,
    "next_tests": _next_tests,
}
_MAKERS = {layer: once(make) for layer, make in _MAKERS.items()}
