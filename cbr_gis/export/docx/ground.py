"""The chapters on what was found: the site, the investigation, the ground units and the hazards."""

import math
import re
from dataclasses import replace

import numpy as np
import pandas as pd

from cbr_gis.export.columns import NO_NUMBER, Column, Columns, Schedule, filled
from cbr_gis.export.docx import charts
from cbr_gis.export.docx.sentences import cite, say
from cbr_gis.export.docx.writer import Writer, span
from cbr_gis.export.long_section import unsampled
from cbr_gis.export.sample_kinds import marked_samples
from cbr_gis.export.wording import capital
from cbr_gis.result import MapResult, Origin, Unit
from cbr_gis.samples.kinds import KIND_LABELS, result_text
from cbr_gis.samples.schema import Status

_INDEX_TESTS = {
    **dict.fromkeys(("gravel", "sand", "fines", "ll", "pi", "moisture"), ".0f"),
    **{"mdd": ".2f", "omc": ".1f", "swell": ".1f", "free_swell": ".0f", "organic": ".1f"},
}
_MOST_NAMED, _LONGEST_QUOTATION = 4, 220
_FEWEST_CHARTED = 3
_FIRST_ROWS = 20  # of a table that is too long for its chapter


def site(report: Writer) -> None:
    """What the report covers, and the places for the engineer's own account."""
    result, routes = report.result, report.result.alignment.routes
    report.heading(say("heading.site"), new_page=True)
    length = report.units.road.text(result.lengths["total"])
    if len(routes) == 1:
        start, end = map(result.notation.format, routes[0].chainage_at([0, routes[0].length]))
        extent = say("site.one_route", length=length, start=start, end=end)
    else:
        extent = say("site.routes", length=length, n=len(routes))
    origin, unit = result.alignment.origin, report.units.depth
    depths = f"{span(unit.convert(pd.Series(result.settings.depth)), '.3g')} {unit.symbol}"
    report.paragraph(
        extent,
        say(f"site.{origin}") if origin != Origin.drawn else "",
        say("site.strips", strips=", ".join(result.strips)) if any(result.strips) else "",
        say("site.formation" if result.settings.formation else "site.no_formation", depths=depths),
        _earthworks(report),
    )
    report.tell("site.scope")
    report.ask("site")
    report.heading(say("heading.geology"), 2)
    if names := _commonest(result.strata["geology"][result.strata["distance"].notna()]):
        report.tell("site.geology", names=names)
    report.ask("geology")


def _earthworks(report: Writer) -> str:
    steps = report.result.profile.drop_duplicates(["route", "distance_from"])
    lengths = (steps["distance_to"] - steps["distance_from"]).groupby(steps["earthworks"]).sum()
    kinds = [kind for kind in ("cut", "fill", "high_fill") if kind in lengths]
    return " ".join(say(f"site.{kind}", length=report.units.road.text(lengths[kind])) for kind in kinds)


def investigation(report: Writer) -> None:
    """The holes, their spacing, the tests and the gaps."""
    result = report.result
    samples, holes = _samples(result), _holes(result)
    report.heading(say("heading.investigation"))
    report.heading(say("heading.holes"), 2)
    _hole_table(report, holes)
    dug, tested = (
        holes[which].drop_duplicates(["route", "distance"]).sort_values(["route", "distance"])
        for which in (~holes["probe"], holes["hole_id"].isin(samples["hole_id"][samples["measured"].notna()]))
    )
    if len(tested) == len(dug):
        report.paragraph(_spacing(report, "all_tested", dug))
    else:
        report.paragraph(_spacing(report, "any", dug), _spacing(report, "tested", tested))

    report.heading(say("heading.tests"), 2)
    tests = {say(f"test.{name}"): samples[name].notna() for name in _INDEX_TESTS if name not in ("gravel", "sand")}
    tests = {_cbr_heading(kind): result_text(samples, kind) != "" for kind in KIND_LABELS} | tests
    tests, used = {name: done for name, done in tests.items() if done.any()}, samples["status"] == Status.USED
    columns = [
        Column("test", say("column.test"), [name.removesuffix(" (%)").removesuffix(" (Mg/m³)") for name in tests]),
        Column("all", say("column.results"), [done.sum() for done in tests.values()], ",.0f"),
        Column("used", say("column.results_used"), [(done & used).sum() for done in tests.values()], ",.0f"),
    ]
    if used.all():
        report.tabulate("tests_all_used", columns[:2], n=len(samples))
    else:
        report.tabulate("tests", columns, n=len(samples), used=int(used.sum()))
    aside = int((result.samples["status"] == Status.SET_ASIDE).sum())
    report.paragraph(
        say(f"investigation.{result.effort or 'any_effort'}", kind=KIND_LABELS[result.cbr_kind]),
        say("investigation.set_aside", n=aside) if aside else "",
    )

    report.heading(say("heading.gaps"), 2)
    if len(gaps := unsampled(result)):
        of = Columns(result, gaps)
        schedule = Schedule("", "", "", gaps, of.limits())
        longest = schedule.take(np.sort(np.argsort(-gaps["length"].to_numpy(), kind="stable")[:_FIRST_ROWS]))
        name = "gaps" if len(longest.rows) == len(gaps) else "longest_gaps"
        report.schedule(name, longest, "route strip chainage_from chainage_to length", n=len(gaps))
    else:
        report.tell("investigation.no_gaps")


def _samples(result: MapResult) -> pd.DataFrame:
    """The samples from the mapped road that were not set aside. `measured` is a result of the mapped kind."""
    samples = pd.DataFrame(marked_samples(result))
    samples["measured"] = samples["shown_cbr"].where(samples["shown_as"] == "measured")
    return samples[samples["distance"].notna() & (samples["status"] != Status.SET_ASIDE)]


def _holes(result: MapResult) -> pd.DataFrame:
    """The holes on the mapped road. A probe gives a depth of peat and nothing else."""
    holes = pd.DataFrame(result.holes[result.holes["distance"].notna()])
    logged, sampled = (holes["hole_id"].isin(table["hole_id"]) for table in (result.strata, result.samples))
    return holes.assign(logged=logged, sampled=sampled, probe=holes["peat_depth"].notna() & ~logged & ~sampled)


def _hole_table(report: Writer, holes: pd.DataFrame) -> None:
    depth = report.units.depth
    kinds = holes["type"].mask(holes["probe"], say("label.probe")).replace("", say("label.hole"))
    if kinds.nunique() < 2:
        report.tell("investigation.holes", n=len(holes))
        return
    groups = holes.assign(water=holes["water_depth"].notna()).groupby(kinds)
    counts = groups[["logged", "sampled", "water"]].sum()
    depths = [span(depth.convert(rows["depth"]), depth.pattern) or NO_NUMBER for _, rows in groups]
    columns = [
        Column("type", say("column.hole_type"), counts.index.tolist()),
        Column("holes", say("column.holes"), groups.size().tolist(), ",.0f"),
        *(Column(name, say(f"column.{name}"), counts[name].tolist(), ",.0f") for name in counts if counts[name].any()),
        *filled(Column("depth", say("column.depth", unit=depth.symbol), depths, texts=depths)),
    ]
    report.tabulate("holes", columns, n=len(holes))


def _spacing(report: Writer, key: str, holes: pd.DataFrame) -> str:
    before = holes.groupby("route")[["distance", "chainage"]].shift()
    gaps = holes.assign(length=holes["distance"] - before["distance"], chainage_from=before["chainage"])
    if not len(gaps := gaps.dropna(subset="length")):
        return ""
    longest = gaps.assign(chainage_to=gaps["chainage"], strip="").iloc[gaps["length"].round().argmax()]
    length, kind = report.units.length.text, KIND_LABELS[report.result.cbr_kind]
    mean = length(gaps["length"].mean())
    spacing = say(f"investigation.spacing_{key}", n=len(holes), mean=mean, kind=kind)
    if longest["length"] < 1.1 * gaps["length"].mean():
        return spacing
    return f"{spacing} {say('investigation.longest', length=length(longest['length']), place=report.place(longest))}"


def ground_units(report: Writer) -> None:
    """Where each unit lies, what it is and what its tests gave; then the charts."""
    result, samples, holes = report.result, _samples(report.result), _holes(report.result)
    samples, lengths = samples[samples["status"] == Status.USED], result.ground_units
    report.heading(say("heading.units"))
    if listed := report.schedules.get("ground_units"):
        report.tell("units.meaning")
        report.schedule("ground_units", listed, "route strip chainage_from chainage_to length unit geology holes tests")
    else:
        report.tell("units.none")
    groups = [(unit.value, unit.label, samples[samples["unit"] == unit]) for unit in Unit]
    governed = lengths.groupby("unit")["length"].sum()
    for unit, label, rows in sorted(groups, key=lambda group: -governed.get(group[0], 0)):
        if unit in governed or rows["measured"].notna().any():
            report.heading(label, 2)
            own = lengths[lengths["unit"] == unit]
            report.paragraph(_extent(report, own), _description(report, unit, rows), _water(report, own, holes))
            _ranges(report, label, rows)
            if len(cbrs := result.design_sections["design_cbr"][result.design_sections["unit"] == unit]):
                report.tell("units.design", n=len(cbrs), cbrs=span(cbrs))
    _charts(report, groups)


def _extent(report: Writer, lengths: pd.DataFrame) -> str:
    if not len(lengths):
        return say("units.nowhere")
    total, longest = report.units.road.text(lengths["length"].sum()), lengths.iloc[lengths["length"].argmax()]
    key = "units.extent_of_strips" if len(report.result.strips) > 1 and len(lengths) > 1 else "units.extent"
    return say(key, n=len(lengths), length=total, place=report.place(longest))


def _description(report: Writer, unit: str, samples: pd.DataFrame) -> str:
    """The logs' commonest words for the unit, or else the samples'. Only a description's first sentence is quoted."""
    strata = report.result.strata
    near = strata["distance"].notna() & (strata["depth"] - strata["cut"].clip(0) < report.result.settings.depth[1])
    strata = strata[near & (strata["unit"] == unit)]
    rows = strata if len(strata) else samples[samples["description"] != ""]
    sentences = []
    if len(rows):
        first = rows["description"].str.replace(re.compile(r"\.(\s.*)?$", re.DOTALL), "", regex=True)
        counts = first.groupby(first).transform("size")
        typical = (first.str.len() - first.str.len().median()).abs().where(counts == counts.max()).argmin()
        text, hole = first.iloc[typical], rows["hole"].iloc[typical]
        text = text if len(text) <= _LONGEST_QUOTATION else text[:_LONGEST_QUOTATION] + "…"
        sentences.append(say("units.logged" if hole else "units.described", text=text, hole=hole))
    if names := _commonest(strata["geology"]):
        sentences.append(say("units.geology", names=names))
    if classes := _commonest(samples["uscs"]):
        sentences.append(say("units.classes", n=len(classes.split(", ")), names=classes))
    return " ".join(sentences)


def _commonest(names: pd.Series) -> str:
    counts = names[names != ""].value_counts(sort=False).sort_values(ascending=False, kind="stable")
    return ", ".join(counts.index[:_MOST_NAMED])


def _water(report: Writer, lengths: pd.DataFrame, holes: pd.DataFrame) -> str:
    """Nothing is said if no hole of the job records water, since that is not the same as none being found."""
    if not len(lengths) or holes["water_depth"].isna().all():
        return ""
    holes = holes[~holes["probe"]]
    within = np.zeros(len(holes), bool)
    for route, at in holes.groupby("route").indices.items():
        own, distance = lengths[lengths["route"] == route], holes["distance"].to_numpy()[at]
        begun = np.sort(own["distance_from"]).searchsorted(distance, "right")
        within[at] = begun > np.sort(own["distance_to"]).searchsorted(distance)
    if not within.any():
        return ""
    depth, wet = report.units.depth, holes["water_depth"][within].dropna()
    depths = f"{span(depth.convert(wet), depth.pattern)} {depth.symbol}"
    return say("units.water" if len(wet) else "units.dry", n=int(within.sum()), wet=len(wet), depths=depths)


def _ranges(report: Writer, label: str, samples: pd.DataFrame) -> None:
    rows = [row for kind in KIND_LABELS if (row := _cbr_range(samples, kind))]
    for name, pattern in _INDEX_TESTS.items():
        if len(values := samples[name].dropna()):
            figures = [format(each, pattern) for each in (values.min(), values.median(), values.max())]
            figures = [say("label.non_plastic") if (name, each) == ("pi", "0") else each for each in figures]
            rows.append([say(f"test.{name}"), f"{len(values):,}", *figures])
    if not rows:
        report.tell("units.untested")
        return
    tests, *cells = map(list, zip(*rows, strict=True))
    names = ("results", "lowest", "median", "highest")
    columns = [Column(name, say(f"column.{name}"), each, texts=each) for name, each in zip(names, cells, strict=True)]
    if len(samples) == 1:
        columns = [replace(columns[1], heading=say("column.result"))]
    report.tabulate("ranges", [Column("test", say("column.test"), tests), *columns], unit=label, n=len(samples))


def _cbr_range(samples: pd.DataFrame, kind: str) -> list[str]:
    """Bounds keep their signs, and one that was too soft to test is the lowest."""
    texts = result_text(samples, kind)
    values = samples[f"cbr_{kind}"].fillna(0)[texts != ""].sort_values(kind="stable")
    if not len(values):
        return []
    ordered, middle = texts[values.index].tolist(), (len(values) - 1) / 2
    bounded = samples[f"cbr_{kind}_bound"][values.index].iloc[[math.floor(middle), math.ceil(middle)]].any()
    median = ordered[math.floor(middle)] if bounded else f"{values.median():.3g}"
    return [_cbr_heading(kind), f"{len(values):,}", ordered[0], median, ordered[-1]]


def _cbr_heading(kind: str) -> str:
    return say("test.cbr", kind=capital(KIND_LABELS[kind]))


def _charts(report: Writer, groups: charts.Groups) -> None:
    def having(*tests: str) -> charts.Groups:
        found = [(unit, label, some) for unit, label, rows in groups if len(some := rows.dropna(subset=tests))]
        return found if sum(len(rows) for *_, rows in found) >= _FEWEST_CHARTED else []

    graded = having("fines", "gravel")
    drawn = {
        "plasticity": (having("ll", "pi"), charts.plasticity),
        "grading": (graded, charts.grading),
        "fines": ([] if graded else having("fines"), charts.fines),
        "cbr": (having("measured"), lambda rows: charts.cbr(rows, report.result)),
    }
    if any(rows for rows, _ in drawn.values()):
        report.heading(say("heading.charts"), 2)
    for name, (rows, draw) in drawn.items():
        if rows:
            values = {"n": sum(len(each) for *_, each in rows), "kind": KIND_LABELS[report.result.cbr_kind]}
            report.paragraph(cite(f"lead.{name}", **values), leads=True)
            report.figure(say(f"caption.{name}", **values), draw(rows))


def hazards(report: Writer) -> None:
    """What is dug out, what the CBR does not show, and weak results that the design leaves out."""
    result, schedules = report.result, report.schedules
    report.heading(say("heading.hazards"))
    report.heading(say("heading.soft_spots"), 2)
    if spots := schedules.get("soft_spots"):
        length = report.units.length.text(result.soft_spots["length"].sum())
        report.tell("hazards.soft_spots", n=len(spots.rows), length=length)
        names = "route strip chainage_from chainage_to length confirmed_length width depth overlap volume provisional"
        report.schedule("soft_spots", spots, f"{names} reason")
        report.paragraph(*(say(f"hazards.{name}") for name in ("provisional", "overlap") if spots.rows[name].any()))
    else:
        report.tell("hazards.no_soft_spots")

    report.heading(say("heading.cautions"), 2)
    if cautions := report.unaccepted("cautions"):
        names = "number rank route strip section chainage_from chainage_to text"
        first = min(max(cautions.urgent.sum(), _FIRST_ROWS), report.most_rows)
        report.schedule("cautions", cautions, names, first=first)
    else:
        report.tell("hazards.no_cautions")
    if result.holes["water_depth"].isna().all():
        report.tell("hazards.no_water")
    if (result.cautions["accepted"] != "").any() or (result.weak_unmapped["accepted"] != "").any():
        report.tell("hazards.accepted")
    if not len(result.strata):
        report.tell("hazards.no_logs")
    if unmapped := report.unaccepted("weak_unmapped"):
        names = "sample_id chainage depth result"
        report.schedule("weak_unmapped", unmapped, names, threshold=result.settings.threshold)
