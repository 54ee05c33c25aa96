"""Design sections on profiles that are given, not fitted, so that each answer can be worked by hand."""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from cbr_gis import read_alignment
from cbr_gis.chainage import KM_PLUS_M
from cbr_gis.corridor.profile import RouteProfile
from cbr_gis.design.cautions import all_cautions, evidence_cautions, with_cautions
from cbr_gis.design.limits import steps_within
from cbr_gis.design.reasons import section_reasons
from cbr_gis.design.section_tests import design_evidence, sample_evidence
from cbr_gis.design.sections import design_sections
from cbr_gis.ground.runs import middles
from cbr_gis.ground.site import read_ground
from cbr_gis.ground.soils import UNITS
from cbr_gis.job import read_brief
from cbr_gis.locate.formation import Formation
from cbr_gis.locate.intake import Intake
from cbr_gis.samples.schema import BORROW_COLUMNS, COLUMNS, HOLE_COLUMNS, STRATUM_COLUMNS, typed
from cbr_gis.settings import Settings
from cbr_gis.stats.distribution import CbrDistribution

TREATMENT = ["3=600", "5=300"]


def alignment(length, names=("A",), **options):
    lines = [shapely.LineString([(0, 500 * row), (length, 500 * row)]) for row in range(len(names))]
    return read_alignment(gpd.GeoDataFrame({"route": names}, geometry=lines), Settings(crs="local", **options))


def rows(given, columns=COLUMNS):
    """A placed table from a dict for each row. A row is a hole of its own unless it names one."""
    blank = {"route": "A", "status": "used", "cut": 0, "distance": np.nan}
    table = pd.DataFrame([blank | {"hole_id": f"P{at + 1}"} | row for at, row in enumerate(given)])
    table = table.reindex(columns=[*{*table, "hole_id", "distance", "cut", "cbr_p50", "prob_low"}])
    placed = typed(
        table.assign(hole=table["hole_id"], chainage=table["distance"]),
        list(dict.fromkeys((*columns, "route", "side", "offset", "chainage"))),
    )
    return placed.join(table[["distance", "cut", "cbr_p50", "prob_low"]].astype(float))


def log(distance, *layers, **others):
    """The strata of one hole, each given as its base and a dict of what its description means."""
    tops, hole = [0, *(base for base, _ in layers)], {"hole_id": f"H{distance:g}", "distance": distance} | others
    return [
        hole | {"depth": top, "depth_to": base, "description": "Logged"} | soil
        for top, (base, soil) in zip(tops, layers, strict=False)
    ]


def results(*cbr, start=10.0):
    """Soaked tests 10 m apart. Text such as "<8" is an upper bound."""
    return [
        {"distance": start + 10 * at, "cbr_soaked": float(str(each).lstrip("<"))}
        | ({"cbr_soaked_bound": "<"} if isinstance(each, str) else {})
        for at, each in enumerate(cbr)
    ]


def design(
    medians, lengths, sd=0.3, *, pits=(), holes=(), strata=None, spots=(), unsampled=(0, 0), untested=(0, 0),
    high_fill=(0, 0), notation=KM_PLUS_M, start=None, effort="", kind="soaked", **options,
):  # fmt: skip
    """The sections and decisions on ground of these medians over these lengths. A soft spot is (from, to, depth).

    Unless `strata` are given, a hole every 50 m outside the `unsampled` length has logged clay.
    """
    road, settings = alignment(sum(lengths), start_chainage=start), Settings(**options)
    route, brief = road.routes[0], read_brief(road, notation, settings)
    edges = steps_within(route, settings.step, *brief.limits["A"])
    at = middles(edges)
    gap, far, fill = ((at > low) & (at < high) for low, high in (unsampled, untested, high_fill))
    piece = np.searchsorted(np.cumsum(lengths), at)
    ground = CbrDistribution.lognormal(np.log(medians)[piece], np.broadcast_to(sd, len(medians))[piece])
    evidence = np.select([gap, far], ["unsampled", "inferred"], "tested")
    earthworks = np.where(fill, "high_fill", "")
    if strata is None:
        places = [each for each in np.arange(25.0, sum(lengths), 50) if not unsampled[0] < each < unsampled[1]]
        strata = [stratum for each in places for stratum in log(each, (2, {"soil": "clay"}))]
    tables = rows(pits), rows(holes, HOLE_COLUMNS), rows(strata, STRATUM_COLUMNS), rows([], BORROW_COLUMNS)
    decided = pd.DataFrame(spots, columns=["distance_from", "distance_to", "depth"], dtype=float).assign(reason="Soft")
    site = read_ground(
        Intake(*tables, None, road, Formation(), notation, []), settings, brief.limits, lambda *_: decided
    )
    (part,) = site.parts
    unit = UNITS[part.unit_at(at)]
    profile = RouteProfile(route, "", edges, ground, ground, ground[:1], unit, gap, evidence, earthworks, errors=None)
    found = design_evidence(part.found, sample_evidence(site.samples, kind, effort))
    sections = design_sections(profile, part, found, brief, [])
    table = sections.table.assign(route="A", strip="", treatment="none")
    table["reason"] = section_reasons(sections, profile, part, brief)
    others = evidence_cautions(sections, profile, brief)
    cautions, accepted = all_cautions(table, others, site, brief.decisions, notation)
    return with_cautions(table, cautions), brief.decisions.table(sections.outcomes + accepted, [""])


def schedule(*given, **options):
    return design(*given, **options)[0]


def limits_and_cbr(sections):
    return sections[["distance_to", "design_cbr"]].to_numpy().round(2).tolist()
