"""Every figure in the report is that of corridor.gpkg, which is read here with SQLite and summed up afresh.

A table or a sentence that has a figure and is not accounted for fails the test. The jobs are metric.
"""

import json
import re
import sqlite3
import tomllib
from contextlib import closing
from pathlib import Path
from string import Formatter
from types import SimpleNamespace

import docx
import numpy as np
import pandas as pd
import pytest

import cbr_gis
from cbr_gis.export.docx.sentences import SENTENCES
from cbr_gis.result import ITEM_LABELS, Unit
from tests.export.report.reading import read_report
from tests.jobs import straight_road

NUMBER = re.compile(r"-?\d+\+\d{3}(?:\.\d+)?|-?\d[\d,]*(?:\.\d+)?")
BUILT = "thickness > 0 or fill_volume > 0 or proof_cbr.notna()"
UNITS = {unit.label: unit.value for unit in Unit}
TESTS = {
    **{"Soaked CBR": "cbr_soaked", "CBR as tested": "cbr_as_tested", "Unsoaked CBR": "cbr_unsoaked"},
    **{"In-situ CBR": "cbr_in_situ", "In-situ CBR (from DCP)": "cbr_dcp", "Gravel": "gravel", "Sand": "sand"},
    **{"Fines": "fines", "Liquid limit": "ll", "Plasticity index": "pi", "Moisture content": "moisture"},
    **{"Maximum dry density": "mdd", "Optimum moisture content": "omc", "Swell": "swell"},
    **{"Free swell index": "free_swell", "Organic content": "organic"},
}
# These headings must be this very column. Any other must agree with one column of its layer from top to bottom.
PINNED = {
    **{"From": "chainage_from", "To": "chainage_to", "Chainage": "chainage", "Length": "length", "Width": "width"},
    **{
        "Design CBR": "design_cbr",
        "Thickness": "thickness",
        "Volume": "volume",
        "Depth": "depth",
        "CBR tests": "tests",
    },
    **{"Tests alone": "measured_cbr", "Lowest test": "measured_min", "Effective CBR": "effective_cbr", "Used": "used"},
    **{"Quantity": "quantity", "Low": "quantity_low", "High": "quantity_high", "Rate": "rate", "Amount": "amount"},
    **{"Surfacing": "surfacing", "Base": "base", "Sub-base": "sub_base", "LL": "ll", "PI": "pi", "Fines": "fines"},
    **{"Lowest": "min", "Median": "median", "Highest": "max", "Results": "count"},
}


def agrees(text, *values):
    """Whether the figures of a text are these values, to the digits that it shows."""
    figures = [each.replace(",", "").replace("+", "") for each in NUMBER.findall(text)]
    values = [value for value in values if pd.notna(value)]
    return len(figures) == len(values) and all(
        abs(float(figure) - value) <= 0.5001 * 10 ** -len(figure.partition(".")[2])
        for figure, value in zip(figures, values, strict=True)
    )


def ends(values, decimals=2):
    return list(dict.fromkeys([round(values.min(), decimals), round(values.max(), decimals)]))


def read_geopackage(path):
    with closing(sqlite3.connect(path)) as database:
        names = [name for (name,) in database.execute("SELECT table_name FROM gpkg_contents")]
        layers = {name: pd.read_sql(f'SELECT * FROM "{name}"', database) for name in names}
    g = SimpleNamespace(**{name: rows.drop(columns=["fid", "geom"], errors="ignore") for name, rows in layers.items()})
    g.run = g.run.iloc[0]
    g.settings = tomllib.loads(g.run["settings"])
    g.kept = g.samples.query("status != 'set_aside'")
    g.along = g.kept[g.kept["distance"].notna()]
    g.used = g.along.query("status == 'used'")
    g.measured = g.used.query("shown_as == 'measured'")
    g.holes = g.holes[g.holes["distance"].notna()]
    has = {name: g.holes["hole_id"].isin(getattr(g, name)["hole_id"]) for name in ("strata", "samples")}
    g.holes = g.holes.assign(**has, probe=g.holes["peat_depth"].notna() & ~has["strata"] & ~has["samples"])
    g.dug, g.open = g.holes[~g.holes["probe"]], g.cautions.query("accepted == ''")
    return g


def table_rows(g, caption, printed):
    """The rows of the GeoPackage that a table stands for."""
    sections, key = g.design_sections, ["route", "strip", "section"]
    tests = [TESTS[row["Test"].removesuffix(" (%)").removesuffix(" (Mg/m³)")] for row in printed if "Results" in row]

    def pavement():
        layers = g.pavement.pivot(index=key, columns="layer", values="thickness").fillna(0)
        layers = layers.assign(total=layers.sum(axis=1))
        return g.pavement_working.merge(sections[[*key, "length"]]).merge(layers.reset_index(), "left", key)

    def in_brief():
        if "From" in printed[0]:
            return sections
        groups = [rows for _, rows in sections.groupby(["treatment", "thickness"])]
        return pd.DataFrame(
            {"design_cbr": ends(rows["design_cbr"]), "thickness": rows["thickness"].iloc[0], "sections": len(rows)}
            | {"length": rows["length"].sum(), "volume": rows["volume"].sum()}
            for rows in sorted(groups, key=lambda rows: (rows["design_cbr"].min(), rows["design_cbr"].idxmin()))
        )

    def holes():
        kinds = g.holes["type"].mask(g.holes["probe"], "Peat probe").replace("", "Not stated")
        return pd.DataFrame(
            {"holes": len(rows), "water": rows["water_depth"].count(), "depth": ends(rows["depth"])}
            | dict(rows[["strata", "samples"]].sum())
            for _, rows in g.holes.groupby(kinds)
        )

    def gaps():
        found = []
        for step in g.profile.query("evidence == 'unsampled'").itertuples():
            if found and found[-1][:2] == [step.route, step.strip] and found[-1][3] == step.chainage_from:
                found[-1][3] = step.chainage_to
            else:
                found.append([step.route, step.strip, step.chainage_from, step.chainage_to])
        return pd.DataFrame(found, columns=["route", "strip", "chainage_from", "chainage_to"]).eval(
            "length = chainage_to - chainage_from"
        )

    def laboratory(columns):
        rows = g.kept[g.kept[columns].notna().any(axis=1) | (g.kept["too_soft"] * ("cbr_dcp" in columns) == 1)]
        rows = rows.assign(pi=rows["pi"].mask(rows["non_plastic"] == 1), off=rows["distance"].isna())
        return rows.sort_values(["off", "route", "chainage", "depth"])

    def bill():
        firm, amounts = g.bill["basis"] == "firm", g.bill["amount"]
        lines = g.bill.assign(**{end: g.bill[end].mask(firm) for end in ("quantity_low", "quantity_high")})
        sums = [amounts[firm].sum(), amounts[~firm].sum(), g.run["cost"]] * int(amounts.notna().any())
        return pd.concat([lines, pd.DataFrame({"amount": sums})])

    def ranges():
        rows = g.used[g.used["unit"] == UNITS[caption.partition(":")[0]]]
        names = [TESTS[row["Test"].rpartition(" (")[0]] for row in printed]
        return rows[names].astype(float).agg(["count", "min", "median", "max"]).T

    def numbered(rows, letter):
        return rows.assign(number=[f"{letter}{at + 1}" for at in range(len(rows))])

    def settings():
        values = [g.settings[row["Option"][2:].replace("-", "_")] for row in printed]
        values = ["; ".join(each) if isinstance(each, list) else "yes" if each is True else each for each in values]
        return pd.DataFrame({"value": [Path(each).name if isinstance(each, str) else each for each in values]})

    cbrs = [name for name in TESTS.values() if name.startswith("cbr")]
    treated = sections.query(BUILT)
    makers = {
        **dict.fromkeys(("Design sections", "Tests and design CBR of each section"), lambda: sections),
        **dict.fromkeys(("Pavement layers", "Working of the pavement", "Treatment against pavement"), pavement),
        "The design in brief": in_brief,
        "Revision table": lambda: numbered(g.revisions, "R"),
        "Holes along the road": holes,
        "Numbers of tests": lambda: pd.DataFrame({"count": g.along[tests].count(), "used": g.used[tests].count()}),
        "Unsampled lengths": gaps,
        "Ground units along the road": lambda: g.ground_units,
        "Soft spots": lambda: g.soft_spots,
        "Hazards and cautions": lambda: numbered(g.cautions.sort_values("rank", kind="stable"), "C").query(
            "accepted == ''"
        ),
        "Weak results outside the design": lambda: g.weak_unmapped.query("accepted == ''").merge(
            g.samples[["source", "row", "sample_id", "chainage", "depth"]], "left"
        ),
        "Treatment of each section": lambda: treated,
        "Effect of each treatment": lambda: treated,
        "Borrow areas": lambda: g.borrow_areas,
        "Haulage": lambda: g.haulage.eval("length = chainage_to - chainage_from"),
        "Bill of quantities": bill,
        "Blanket and proof-tested totals": lambda: g.totals,
        "Decisions": lambda: numbered(g.decisions, "D"),
        "Further tests": lambda: g.next_tests[:10],
        "Weak stretches": lambda: g.low_stretches,
        "CBR results": lambda: laboratory(cbrs),
        "Index tests": lambda: laboratory([name for name in TESTS.values() if name not in (*cbrs, "swell")]),
        "Rows set aside": lambda: g.samples.query("status == 'set_aside'"),
        "Settings": settings,
    }
    return (ranges if caption.endswith("results of tests") else makers[caption])()


def cell_agrees(cell, value, scale):
    if isinstance(value, str):
        return cell.lower() == value.lower() or not (cell + value) or not NUMBER.search(cell + value)
    if cell == "NP":
        return pd.isna(value) or value == 0
    if cell in ("–", "") and not isinstance(value, list):
        return pd.isna(value) or value == 0
    return agrees(cell, *(each / scale for each in np.ravel(np.array(value, float))))


def table_faults(g, tables):
    for caption, printed in tables.items():
        rows = table_rows(g, caption, printed)
        if len(rows) != len(printed):
            yield f"{caption} has {len(printed)} rows for {len(rows)}"
            continue
        for heading in dict.fromkeys(heading for row in printed for heading in row if heading != "Place"):
            cells = [row.get(heading, "") for row in printed]
            if not NUMBER.search("".join(cells)):
                continue
            pinned, scale = PINNED.get(heading.partition(" (")[0]), 1000 if "(km)" in heading else 1
            if pinned in ("design_cbr", "effective_cbr", "measured_cbr"):  # printed in full, so 9 is not 9.4
                cells = [NUMBER.sub(lambda found: f"{float(found[0]):.3f}", cell) for cell in cells]
            columns = [rows[pinned]] if pinned in rows else [rows[name] for name in rows]
            if not any(all(map(cell_agrees, cells, column, [scale] * len(cells))) for column in columns):
                yield f"{caption}: {heading}"


def spacing(holes):
    places = np.unique(holes["chainage"])
    at = np.diff(places).round().argmax()
    return [len(places), np.diff(places).mean(), np.diff(places)[at], *places[at : at + 2]]


def sentence_figures(g, key, unit, before):
    """The figures that a sentence of the report should have, in order. `unit` is that of its heading."""
    spots, lengths, sections = g.soft_spots, g.ground_units[g.ground_units["unit"] == unit], g.design_sections
    at = g.dug[["distance"]].to_numpy(float)
    within = g.dug[
        ((lengths["distance_from"].to_numpy() <= at) & (at <= lengths["distance_to"].to_numpy())).any(axis=1)
    ]
    percentile = float(re.search(r"([\d.]+)% of the section's ground", g.run["design_rule"])[1])

    def longest(rows):
        return [*rows.loc[rows["length"].idxmax(), ["chainage_from", "chainage_to"]]]

    def many(number):
        return [number] * int(number != 1)

    steps = g.profile[g.profile["strip"] == g.profile["strip"][0]]
    earthworks = (steps["distance_to"] - steps["distance_from"]).groupby(steps["earthworks"]).sum()
    tested, cbrs = g.dug[g.dug["hole_id"].isin(g.measured["hole_id"])], sections["design_cbr"][sections["unit"] == unit]
    urgent = (g.open["rank"] == 1).sum()
    paved = sections.merge(g.pavement[["route", "strip", "section"]].drop_duplicates())
    return {
        "summary.to_act_on": lambda: [urgent],
        "summary.review": lambda: many(g.revisions["review"].sum()),
        "summary.to_check": lambda: many((g.open["rank"] == 2).sum()),
        "summary.unmapped": lambda: many((g.weak_unmapped["accepted"] == "").sum()),
        "site.one_route": lambda: [
            g.run["length_total"] / 1000,
            *g.profile["chainage_from"][:1],
            *g.profile["chainage_to"][-1:],
        ],
        "summary.pavement": lambda: ends(g.pavement.groupby(["route", "strip", "section"])["thickness"].sum()),
        **dict.fromkeys(("site.formation", "site.no_formation"), lambda: g.settings["depth"]),
        **{f"site.{kind}": lambda kind=kind: [earthworks[kind] / 1000] for kind in ("cut", "fill", "high_fill")},
        "investigation.holes": lambda: [len(g.holes)],
        "lead.holes": lambda: [len(g.holes)],
        **dict.fromkeys(("investigation.spacing_any", "investigation.spacing_all_tested"), lambda: spacing(g.dug)[:2]),
        "investigation.spacing_tested": lambda: spacing(tested)[:2],
        "investigation.longest": lambda: spacing(tested if "depth window" in before else g.dug)[2:],
        "investigation.set_aside": lambda: many(len(g.samples) - len(g.kept)),
        "lead.tests": lambda: [len(g.along), len(g.used)],
        "lead.tests_all_used": lambda: [len(g.used)],
        "units.extent": lambda: [lengths["length"].sum() / 1000, *many(len(lengths)), *longest(lengths)],
        "units.extent_of_strips": lambda: [len(lengths), lengths["length"].sum() / 1000, *longest(lengths)],
        "units.water": lambda: (
            [within["water_depth"].count(), len(within)] * (len(within) > 1) + ends(within["water_depth"])
        ),
        "units.design": lambda: [*many(len(cbrs)), *ends(cbrs)],
        "design.untreated": lambda: [sections.query(f"~({BUILT})")["provisional"].sum()],
        "common.rest_in_workbook": lambda: [10, len(g.next_tests)],
        "units.dry": lambda: many(len(within)),
        "lead.ranges": lambda: many((g.used["unit"] == unit).sum()),
        "lead.plasticity": lambda: [len(g.used[["ll", "pi"]].dropna())],
        "lead.grading": lambda: [len(g.used[["fines", "gravel"]].dropna())],
        "lead.fines": lambda: [g.used["fines"].count()],
        "lead.cbr": lambda: [len(g.measured)],
        "hazards.soft_spots": lambda: [*many(len(spots)), spots["length"].sum()],
        "lead.weak_unmapped": lambda: [g.run["threshold"]],
        "lead.stretches": lambda: [g.run["threshold"]],
        "design.meaning": lambda: [percentile],
        "lead.typical_section": lambda: longest(paved),
        "lead.treated_section": lambda: longest(paved.query("thickness > 0")),
        "bill.provisional": lambda: [80],
        "bill.remedy": lambda: [g.settings["remedy_factor"]],
        "bill.two_ways": lambda: [percentile],
        "check.formation": lambda: [100 - percentile],
        "check.soft_spots": lambda: many(len(spots)),
        "check.unconfirmed": lambda: [(spots["length"] - spots["confirmed_length"]).sum()],
        "check.unsampled": lambda: [g.run["length_unsampled"] / 1000],
        "check.act": lambda: many(urgent),
        "record.program": lambda: [float(each) for each in NUMBER.findall(g.run["version"])],
        "check.check": lambda: many((g.open["rank"] == 2).sum()),
    }[key]()


def patterns():
    for group, entries in SENTENCES.items():
        for name, entry in entries.items():
            for form in [entry] if isinstance(entry, str) else entry:
                if form.endswith("."):
                    parts = (re.escape(words) + ".+?" * bool(field) for words, field, *_ in Formatter().parse(form))
                    yield (
                        f"{group}.{name}",
                        re.compile("".join(parts).replace(".+?", r"(?:(?!\. [A-Z]).)+?") + "(?= |$)"),
                    )


def sentence_faults(g, paragraphs):
    recorded = [text for texts in json.loads(g.run["record"]).values() for text in texts]
    stored = "\n".join([*(each for each in g.run if isinstance(each, str)), *recorded])
    quoted = "\n".join(f"{row.hole}: “{row.description}" for rows in (g.strata, g.samples) for row in rows.itertuples())
    unit, known = "", list(patterns())
    for style, text in paragraphs:
        unit = UNITS.get(text, "") if style.startswith("Heading") else unit
        text = re.sub(
            r"^(Table|Figure) \d+\. |(?<=Table )\d+|(?<=Figure )\d+", lambda found: "N" * found[0].isdigit(), text
        )
        if style.lower().startswith("toc") or text in stored:
            continue
        for quotation in re.findall(r"that of (.+?)…?”\.", text):
            text = text.replace(quotation, "") if quotation in quoted else text
        whole = text
        for key, pattern in known:
            for found in filter(lambda found: NUMBER.search(found[0]), pattern.finditer(whole)):
                if not agrees(found[0], *(expected := sentence_figures(g, key, unit, whole[: found.start()]))):
                    yield f"{found[0]} Expected {expected}"
            text = pattern.sub("", text)
        yield from (rest for rest in re.split(r"(?<=\.) +", text.strip()) if NUMBER.search(rest) and rest not in stored)


def check(result, folder):
    outputs = result.write(folder, "gpkg,docx")
    g, report = read_geopackage(outputs["gpkg"]), read_report(outputs["docx"])
    assert [*table_faults(g, report.tables), *sentence_faults(g, report.paragraphs)] == []
    return g, report, outputs


def test_the_demo(demo_map, tmp_path):
    g, report, outputs = check(demo_map, tmp_path)

    [drawn] = docx.Document(outputs["docx"]).element.xpath("//wp:docPr/@descr[starts-with(., 'Width')]")
    treated = g.design_sections.query("thickness > 0")
    section = treated.loc[treated["length"].idxmax()]
    layers = g.pavement[g.pavement["section"] == section["section"]]
    assert agrees(drawn, section["width"], *layers["thickness"], section["thickness"], section["design_cbr"])
    assert all(ITEM_LABELS[layer] in drawn for layer in layers["layer"])

    # The check can fail.
    g.design_sections.loc[0, "design_cbr"] += 0.5
    g.soft_spots.loc[0, "length"] += 5
    g.run["answer"] = g.run["summary"] = ""
    assert "Design sections: Design CBR (%)" in list(table_faults(g, report.tables))
    faults = " ".join(sentence_faults(g, report.paragraphs))
    assert "long in all" in faults
    assert "The bill comes to" in faults


def test_a_revision_in_two_strips(designed_map, tmp_path):
    previous = designed_map.write(tmp_path / "issued", "gpkg")["gpkg"]
    _, report, _ = check(designed_map.redesign(previous=previous, treatment={3: 900}, proof_tested=True), tmp_path)
    assert "Revision table" in report.tables


def test_the_top_of_high_fill_is_in_a_table(tmp_path):
    """The second half of 1 km is on 4 m of fill, and is 10 m wide: about 500 m × 10 m × 1 m."""
    (tmp_path / "cut.csv").write_text("chainage,cut\n0,1\n499,1\n501,-4\n1000,-4\n")
    samples = pd.DataFrame({"chainage": np.arange(50, 1000, 100), "depth": 1.2, "cbr": np.resize([3.0, 4, 3.5], 10)})
    result = cbr_gis.map_corridor(samples, straight_road(1000), formation=tmp_path / "cut.csv", treatment={5: 300})
    _, report, _ = check(result, tmp_path)
    assert report.tables["Treatment of each section"][-1]["Top of high fill (m³)"] == "5,000"
    assert "The road is in cutting for 0.50 km." in report.text


@pytest.mark.parametrize("road", ["a9", "widening", "togo"])
def test_real_roads(real_data, tmp_path, road):
    options = {"treatment": {3: 600, 5: 300}, "traffic": "10msa", "pavement": "aashto93", "next_tests": 3}
    if road == "a9":
        inputs = real_data / "uk/a9.ags", real_data / "uk/a9_centreline.geojson"
    elif road == "widening":
        inputs = Path(__file__).parents[2] / "design/files/widening_simulated.xlsx", real_data / "alignments/nh53.kmz"
        options |= {"start_chainage": "100+000", "limits": "150+000:190+000", "by": "layer", "design_rule": "irc37"}
    else:
        inputs = pd.read_csv(real_data / "togo/roads.csv").query("route == 'PC06'"), None
    check(cbr_gis.map_corridor(*inputs, **options), tmp_path)
