"""subgrade_report.docx: its order, its summary, the chapters that say what is still to do, and the appendices."""

from dataclasses import replace
from io import BytesIO
from pathlib import Path

import numpy as np
import pandas as pd

from cbr_gis import __version__
from cbr_gis.alignment import Alignment
from cbr_gis.export import wording
from cbr_gis.export.columns import Column, Schedule
from cbr_gis.export.docx import ground, works
from cbr_gis.export.docx.sentences import SENTENCES, say
from cbr_gis.export.docx.template import open_template
from cbr_gis.export.docx.writer import Writer
from cbr_gis.export.logo import read_logo
from cbr_gis.export.schedules import set_aside, ways_differ
from cbr_gis.export.xlsx.worksheets import sample_columns, setting_columns
from cbr_gis.result import WORKING, MapResult, Rank
from cbr_gis.samples.kinds import CBR_COLUMNS, has_cbr
from cbr_gis.samples.schema import Status
from cbr_gis.settings import DEFAULTS, OPTIONS, SHEETS, Settings

_SIGNERS = ("drawn_by", "checked_by", "approved_by")
_MOST_IN_SUMMARY, _MOST_TESTS = 4, 10
_INDEX_TESTS = ("gravel", "sand", "fines", "ll", "pi", "moisture", "mdd", "omc", "free_swell", "organic")
_COSTS = [name for name, (_, kind) in WORKING.items() if kind == "money"]
_MOST_SAMPLES = 800  # about fifteen pages
_LOGO = (0.35, 0.16)  # its greatest width and height, as shares of the text's width


def check(_: Alignment, settings: Settings) -> None:
    """Refuse a template that cannot be used."""
    if settings.template:
        open_template(settings.template)


def write(result: MapResult, path: Path) -> None:
    """Write the report. The same result gives the same bytes."""
    report = Writer(result)
    chapters = (
        *(_cover, _summary, ground.site, _revisions, ground.investigation, ground.ground_units, ground.hazards),
        *(works.design, works.bill, _decisions, _further_tests, _site_checks),
    )
    for chapter in chapters:
        chapter(report)
    report.begin_appendices()
    _laboratory(report)
    _record(report)
    report.save(path)


def _cover(report: Writer) -> None:
    result, settings, subject = report.result, report.result.settings, say("heading.report")
    header = [result.title, subject, settings.revision, settings.status]
    report.describe(f"{result.title}: {subject}", settings.firm or "", "  |  ".join(filter(None, header)))
    if settings.logo:
        logo = read_logo(settings.logo)
        logo.save(picture := BytesIO(), "PNG")
        report.figure("", picture, min(_LOGO[0], _LOGO[1] * logo.width / logo.height))
    report.paragraph(result.title, style="Title")
    report.paragraph(subject, style="Subtitle")
    for warning in result.warnings:
        report.paragraph(warning, style="ReportWarning")
    names = ("firm", "client", "drawing_number", "revision", "status", "date")
    if block := [(say(f"cover.{name}"), value) for name in names if (value := getattr(settings, name))]:
        report.form(block, (0.25, 0.75))
    report.ask("signature")
    signers = [(say(f"cover.{name}"), getattr(settings, name) or "", "", "") for name in _SIGNERS]
    headings = ("", say("cover.name"), say("cover.signature"), say("cover.date"))
    report.form([headings, *signers], (0.25, 0.27, 0.3, 0.18))
    report.contents()


def _summary(report: Writer) -> None:
    """One page. The table has the room that the sentences leave."""
    result = report.result
    urgent = result.urgent[:_MOST_IN_SUMMARY]
    counts = {
        "to_act_on": _open_cautions(result, Rank.ACT) * (len(result.urgent) > len(urgent)),
        "to_check": _open_cautions(result, Rank.CHECK),
        "unmapped": int((result.weak_unmapped["accepted"] == "").sum()),
        "shortfalls": len(result.shortfalls),
        "review": int(result.revisions["review"].sum()),
        "stale": int((result.decisions["outcome"] != "").sum()),
    }
    left_open = " ".join(say(f"summary.{name}", n=number) for name, number in counts.items() if number)
    two_ways = result.two_ways * ways_differ(result)
    findings = [works.pavement_in_brief(report), two_ways, result.weak_extent, *result.revision_notes[:1]]
    prose = filter(None, [*result.warnings, result.answer, *findings, *urgent, left_open])
    report.heading(say("heading.summary"), new_page=True)
    for warning in result.warnings:
        report.paragraph(warning, style="ReportWarning")
    report.paragraph(result.answer)
    works.overview(report, max(report.rows_beside(prose), 5))
    for finding in findings:
        report.paragraph(finding)
    if urgent:
        report.paragraph(say("summary.act"), leads=True)
        report.bullets(urgent)
    report.paragraph(left_open)


def _open_cautions(result: MapResult, rank: Rank) -> int:
    return int(((result.cautions["rank"] == rank) & (result.cautions["accepted"] == "")).sum())


def _revisions(report: Writer) -> None:
    if notes := report.result.revision_notes:
        report.heading(say("heading.revisions"))
        report.paragraph(notes[0])
        if changes := report.schedules.get("revisions"):
            report.schedule("revisions", changes)


def _decisions(report: Writer) -> None:
    report.heading(say("heading.decisions"))
    if decisions := report.schedules.get("decisions"):
        names = "number kind route strip target value replaced applied by date reason outcome"
        report.schedule("decisions", decisions, names)
    else:
        report.tell("decisions.none")


def _further_tests(report: Writer) -> None:
    if tests := report.schedules.get("next_tests"):
        report.heading(say("heading.further_tests"))
        report.paragraph(report.result.testing_worth)
        money = "saving cost" if (tests.rows["saving"] >= 1).any() else ""
        names = f"rank route strip chainage test sample_id {money} reason"
        report.schedule("next_tests", tests, names, most=_MOST_TESTS, first=_MOST_TESTS)


def _site_checks(report: Writer) -> None:
    """Each is something that this design assumes, and that only the open ground can confirm."""
    result, units, spots = report.result, report.units, report.result.soft_spots
    report.heading(say("heading.site_checks"))
    checks = [result.proof_test or say("check.formation", share=100 - result.rule.percentile)]
    if len(spots):
        checks.append(say("check.soft_spots", n=len(spots)))
    if (unconfirmed := (spots["length"] - spots["confirmed_length"]).sum()) >= 1:
        checks.append(say("check.unconfirmed", length=units.length.text(unconfirmed)))
    if result.lengths["unsampled"] >= 1:
        checks.append(say("check.unsampled", length=units.road.text(result.lengths["unsampled"])))
    if not result.settings.formation:
        checks.append(say("check.levels"))
    for name, rank in {"act": Rank.ACT, "check": Rank.CHECK}.items():
        if number := _open_cautions(result, rank):
            checks.append(say(f"check.{name}", n=number))
    if (result.design_sections["volume"] > 0).any():
        checks.append(say("check.material"))
    report.bullets(checks)
    if stretches := report.schedules.get("low_stretches"):
        names = "route strip chainage_from chainage_to length level reason"
        report.schedule("stretches", stretches, names, threshold=result.settings.threshold)


def _laboratory(report: Writer) -> None:
    result = report.result
    report.heading(say("heading.laboratory"), new_page=True)
    samples = pd.DataFrame(result.samples).reset_index(drop=True).assign(off=lambda rows: rows["distance"].isna())
    samples = samples[samples["status"] != Status.SET_ASIDE].sort_values(["off", "route", "chainage", "depth"])
    report.paragraph(say("laboratory.order"), say("laboratory.off_road") * bool(samples["off"].any()))
    tables = {
        "cbr_results": (has_cbr(samples), [*CBR_COLUMNS, "swell", "used"]),
        "index_results": (samples[list(_INDEX_TESTS)].notna().any(axis=1), _INDEX_TESTS),
    }
    for name, (tested, columns) in tables.items():
        if tested.sum() > _MOST_SAMPLES:
            report.left_to_workbook(say(f"caption.{name}"), int(tested.sum()), "Samples")
        elif tested.any():
            schedule = _sample_schedule(replace(result, samples=samples[tested]))
            # A sample that is named after its hole and depth would say both twice.
            in_holes = all(map(str.startswith, schedule.rows["sample_id"], schedule.rows["hole"].replace("", "\n")))
            place = ["hole" if in_holes else "sample_id", "route", "chainage", "layer", "depth"]
            report.schedule(name, schedule, " ".join([*place, *columns]), most=_MOST_SAMPLES)


def _sample_schedule(result: MapResult) -> Schedule:
    """The workbook's columns, under headings that are short enough for a page."""
    rows, columns = result.samples, {each.name: each for each in reversed(sample_columns(result))}
    for name in columns.keys() & SENTENCES["short"].keys():
        columns[name] = replace(columns[name], heading=say(f"short.{name}"))
    if pi := columns.get("pi"):
        columns["pi"] = replace(pi, texts=np.where(rows["non_plastic"], say("label.non_plastic"), pi.cells).tolist())
    used = [say("label.yes" if each else "label.no") for each in rows["status"] == Status.USED]
    return Schedule("samples", "Samples", "", rows, [*columns.values(), Column("used", say("column.subgrade"), used)])


def _record(report: Writer) -> None:
    result = report.result
    report.heading(say("heading.record"), new_page=True)
    report.tell("record.program", version=__version__)
    report.heading(say("heading.basis"), 2)
    for sentence in result.design_basis:
        report.paragraph(sentence)
    report.heading(say("heading.section_tests"), 2)
    names = "route strip section tests measured_cbr model_cbr basis design_cbr results"
    report.schedule("section_tests", report.schedules["design_sections"], names)
    if working := report.schedules.get("pavement_working"):
        report.heading(say("heading.pavement_working"), 2)
        for sentence in result.pavement_basis:
            report.paragraph(sentence)
        figures = " ".join(name for name in WORKING if name not in _COSTS)
        report.schedule("pavement_working", working, f"route strip section {figures}")
        if working.rows.reindex(columns=_COSTS).notna().any(axis=None) and len(working.rows) <= report.most_rows:
            report.schedule("pavement_costs", working, f"route strip section {' '.join(_COSTS)}")
    if haulage := report.schedules.get("haulage"):
        report.heading(say("heading.haulage"), 2)
        report.schedule("haulage", haulage, "route strip chainage_from chainage_to item basis borrow_area volume lead")
    for heading, sentences in wording.calculation_record(result).items():
        report.heading(heading, 2)
        if len(sentences) > 1:
            report.bullets(sentences)
        else:
            report.paragraph(*sentences)
    if len((aside := set_aside(result)).rows):
        report.heading(say("heading.set_aside"), 2)
        report.schedule("set_aside", aside)
    _settings(report)


def _settings(report: Writer) -> None:
    """Those that differ from the defaults and bear on a figure. A file has its name only, and is among the inputs."""
    settings = report.result.settings.with_files(lambda path: Path(path).name)
    changed = {
        option.label
        for name, option in OPTIONS.items()
        if option.group != SHEETS and getattr(settings, name) != DEFAULTS[name]
    }
    label, flag, value, *_ = setting_columns(replace(report.result, settings=settings))
    if rows := [at for at, each in enumerate(label.values) if each in changed]:
        value = replace(value, values=[f"{each:.10g}" if type(each) is float else str(each) for each in value.values])
        report.heading(say("heading.settings"), 2)
        report.tabulate("settings", [column.take(rows) for column in (label, flag, value)])
