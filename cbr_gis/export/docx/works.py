"""The chapters on what is to be built and what it costs."""

from dataclasses import replace

import numpy as np
import pandas as pd

from cbr_gis.export.columns import Column, Columns, filled, item_label
from cbr_gis.export.docx import charts
from cbr_gis.export.docx.sentences import cite, say
from cbr_gis.export.docx.writer import Writer, span
from cbr_gis.export.long_section import left_to_right
from cbr_gis.export.schedules import schedule, ways_differ
from cbr_gis.export.wording import exact
from cbr_gis.result import BillBasis, Treatment

_PLACE = "route strip section chainage_from chainage_to"
_MOST_LONG_SECTIONS, _LONGEST_DRAWN = 4, 200_000  # metres in all: more cannot be read across a page
_MOST_BILL_LINES = 60


def overview(report: Writer, most: int) -> None:
    """The design in no more than `most` rows."""
    result, sections = report.result, report.result.design_sections
    if len(sections) + sections.groupby(["route", "strip"]).ngroups <= most + 1:
        names = f"{_PLACE} unit design_cbr treatment thickness volume"
        report.schedule("overview", report.schedules["design_sections"], names)
        return
    keys = ["treatment", "thickness"] if result.treated else ["subgrade_class"]
    if sections.groupby(keys).ngroups > most:
        keys = keys[:1]
    groups = sections.sort_values("design_cbr", kind="stable").groupby(keys, sort=False, dropna=False)
    rows = groups.agg(sections=("length", "size"), length=("length", "sum"), volume=("volume", "sum")).reset_index()
    of, thickness = Columns(result, rows), report.units.thickness
    cbrs = [span(each["design_cbr"]) for _, each in groups]
    columns = [
        Column("design_cbr", say("column.design_cbr"), cbrs, texts=cbrs, issued=True),
        of.number("sections", say("column.sections"), ",.0f"),
        of.quantity(
            "length", say("column.length_of_strip" if len(result.strips) > 1 else "column.length"), of.units.road
        ),
    ]
    if result.treated:
        depths = [span(thickness.convert(each["thickness"]), thickness.pattern) for _, each in groups]
        columns += [
            of.words("treatment", say("column.treatment"), {each: each.label for each in Treatment}, issued=True),
            Column("thickness", say("column.thickness", unit=thickness.symbol), depths, texts=depths, issued=True),
            of.quantity("volume", say("column.volume"), of.units.volume, issued=True),
        ]
    else:
        columns += filled(of.text("subgrade_class", say("column.subgrade_class")))
    report.tabulate("overview_grouped", columns)


def pavement_in_brief(report: Writer) -> str:
    """The range of the pavement's thickness and its traffic; "" if there is none."""
    if report.result.pavement.empty:
        return ""
    [total] = (each for each in report.schedules["pavement"].columns if each.name == "total")
    thickness = f"{span(pd.Series(total.values), total.pattern)} {report.units.thickness.symbol}"
    return f"{say('summary.pavement', thickness=thickness)} {report.result.pavement_basis[0]}"


def design(report: Writer) -> None:
    """The sections, and what is built on each."""
    report.heading(say("heading.design"))
    for part in (_sections, _treatment, _pavement, _borrow):
        part(report)


def _sections(report: Writer) -> None:
    result = report.result
    report.heading(say("heading.sections"), 2)
    report.tell("design.meaning", percentile=result.rule.percentile)
    names = f"{_PLACE} unit tests measured_min measured_cbr design_cbr subgrade_class modulus reason"
    report.schedule("sections", report.schedules["design_sections"], names)
    drawn = [(route.name, strip) for route in result.alignment.routes for strip in left_to_right(result.strips)]
    if len(drawn) > _MOST_LONG_SECTIONS or result.lengths["total"] > _LONGEST_DRAWN:
        report.tell("design.not_drawn")
        return
    report.paragraph(cite("lead.long_section", n=len(drawn)), leads=True)
    for route, strip in drawn:
        report.figure(report.on(say("caption.long_section"), route, strip), charts.along_the_road(result, route, strip))


def _treatment(report: Writer) -> None:
    result = report.result
    report.heading(say("heading.treatment"), 2)
    sections = result.design_sections
    built = (sections["thickness"] > 0) | (sections["fill_volume"] > 0) | sections["proof_cbr"].notna()
    if built.any():
        treatments = report.schedules["treatments"]
        treatments = treatments.take(np.flatnonzero(built[treatments.rows.index]))
        names = "length width treatment thickness volume provisional fill_volume"
        report.schedule("treatments", treatments, f"{_PLACE} {names}")
        report.paragraph(say("design.high_fill") * bool(sections["fill_volume"].any()))
        if len(treatments.rows) <= report.most_rows:
            names = "design_cbr thickness borrow_area material_cbr effective_cbr proof_cbr treatment_cost"
            report.schedule("effective", treatments, f"route strip section {names} pavement_saving")
    else:
        report.tell("design.no_treatment" if result.treated else "design.no_table")
    if (patches := sections["provisional"][~built].sum()) >= 0.5:
        report.tell("design.untreated", volume=report.units.volume.text(patches))
    report.paragraph(result.trade_off)


def _pavement(report: Writer) -> None:
    report.heading(say("heading.pavement"), 2)
    if pavement := report.schedules.get("pavement"):
        report.paragraph(report.result.unpaved, style="ReportWarning")
        report.paragraph(*report.result.pavement_basis[:1])
        report.schedule("pavement", pavement)
        if len(report.result.pavement):
            _typical_section(report)
    else:
        report.tell("design.no_pavement")


def _typical_section(report: Writer) -> None:
    """That of the longest paved section, or of the longest that is treated too."""
    result, units, key = report.result, report.units, ["route", "strip", "section"]
    paved = result.design_sections.merge(result.pavement[key].drop_duplicates())
    if treated := bool((paved["thickness"] > 0).any()):
        paved = paved[paved["thickness"] > 0]
    section = paved.iloc[paved["length"].argmax()]
    layers = result.pavement[(result.pavement[key] == section[key]).all(axis=1)]
    names = map(item_label, layers["layer"])
    drawn = list(zip(names, layers["thickness"], strict=True))
    if treated:
        drawn.append((Treatment(section["treatment"]).label, section["thickness"]))
    labelled = [(say("chart.layer", layer=name, thickness=units.thickness.text(mm)), mm) for name, mm in drawn]
    on_backfill = section["formation_cbr"] < section["design_cbr"]
    ground = say("chart.backfill" if on_backfill else "chart.ground", cbr=section["formation_cbr"])
    width = say("chart.width", width=exact(section["width"], units.length))
    report.paragraph(
        cite("lead.treated_section" if treated else "lead.typical_section", place=report.place(section)), leads=True
    )
    picture, words = charts.typical_section(labelled, treated, ground, width), [label for label, _ in labelled]
    report.figure(say("caption.typical_section"), picture, words="; ".join([width, *words, ground]))


def _borrow(report: Writer) -> None:
    result, areas = report.result, report.schedules.get("borrow_areas")
    if not areas and not len(result.haulage):
        return
    report.heading(say("heading.borrow"), 2)
    if areas:
        report.schedule("borrow_areas", areas, "name route chainage side lead cbr quantity used suitable reason")
    else:
        report.tell("design.no_borrow")
    for shortfall in result.shortfalls:
        report.paragraph(shortfall, style="ReportWarning")


def bill(report: Writer) -> None:
    """The quantities, firm and provisional, and their cost."""
    result, lines = report.result, report.schedules.get("bill")
    if not lines:
        return
    report.heading(say("heading.bill"))
    if len(lines.rows) > _MOST_BILL_LINES:
        items = result.bill.sort_values("basis", kind="stable").groupby(["basis", "item", "unit"], sort=False)
        summed = items[["quantity", "amount"]].sum(min_count=1).join(items["rate"].first()).reset_index()
        summed = summed.assign(route="", strip="", quantity_low=np.nan, quantity_high=np.nan)
        report.schedule("whole_bill", schedule(replace(result, bill=summed), "bill"))
        report.left_to_workbook(say("caption.bill"), len(lines.rows), lines.title)
    else:
        report.schedule("bill", lines)
    provisional = bool((result.bill["basis"] == BillBasis.PROVISIONAL).any())
    report.paragraph(
        say("bill.provisional") * provisional,
        say("bill.remedy", factor=result.settings.remedy_factor) * (provisional and result.priced),
        say("bill.no_rates") * (not result.priced),
        say("bill.unpriced") * bool(result.unpriced),
    )
    if ways_differ(result):
        report.heading(say("heading.two_ways"), 2)
        report.tell("bill.two_ways", percentile=result.rule.percentile)
        report.schedule("totals", report.schedules["totals"])
