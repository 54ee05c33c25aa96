"""Design sections on profiles that are given, not fitted, so that each answer can be worked by hand."""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from cbr_gis.design.remarks import with_remarks

from cbr_gis import read_alignment
from cbr_gis.chainage import KM_PLUS_M
from cbr_gis.corridor.profile import RouteProfile
from cbr_gis.design.cautions import hazards
from cbr_gis.design.limits import steps_within
from cbr_gis.design.section_tests import used_samples
from cbr_gis.design.sections import Sections
from cbr_gis.ground.runs import middles
from cbr_gis.job import read_brief
from cbr_gis.samples.schema import COLUMNS, HOLE_COLUMNS, STRATUM_COLUMNS, typed
from cbr_gis.settings import Settings
from cbr_gis.stats.distribution import CbrDistribution

TREATMENT = ["3=600", "5=300"]


def alignment(length, names=("A",), **options):
    lines = [shapely.LineString([(0, 500 * row), (length, 500 * row)]) for row in range(len(names))]
    return read_alignment(gpd.GeoDataFrame({"route": names}, geometry=lines), Settings(crs="local", **options))


def rows(given, columns=COLUMNS):
    """A placed table from a dict for each row."""
    table = pd.DataFrame([{"route": "A", "status": "used", "cut": 0, "distance": np.nan} | row for row in given])
    return typed(table, columns).join(table.reindex(columns=["distance", "cut"]).astype(float))


def results(*cbr, start=10.0):
    """Soaked tests 10 m apart. Text such as "<8" is an upper bound."""
    return [
        {"distance": start + 10 * at, "cbr_soaked": float(str(each).lstrip("<"))}
        | ({"cbr_soaked_bound": "<"} if isinstance(each, str) else {})
        for at, each in enumerate(cbr)
    ]


def design(
    medians, lengths, sd=0.3, *, pits=(), holes=(), strata=(), spots=(), unsampled=(0, 0), untested=(0, 0),
    high_fill=(0, 0), notation=KM_PLUS_M, start=None, effort="", **options,
):  # fmt: skip
    """The sections and decisions on ground of these medians over these lengths. A soft spot is (from, to, depth)."""
    road, settings = alignment(sum(lengths), start_chainage=start), Settings(**options)
    route, brief = road.routes[0], read_brief(road, notation, settings)
    edges = steps_within(route, settings.step, *brief.limits["A"])
    at = middles(edges)
    gap, far, fill = ((at > low) & (at < high) for low, high in (unsampled, untested, high_fill))
    piece = np.searchsorted(np.cumsum(lengths), at)
    ground = CbrDistribution.lognormal(np.log(medians)[piece], np.broadcast_to(sd, len(medians))[piece])
    evidence = np.select([gap, far], ["unsampled", "inferred"], "tested")
    earthworks = np.where(fill, "high_fill", "")
    profile = RouteProfile(route, "", edges, ground, ground, ground[:1], at * np.nan, evidence, earthworks, errors=None)
    samples, spots = rows(pits), pd.DataFrame(spots, columns=["distance_from", "distance_to", "depth"], dtype=float)
    spots = spots.assign(decided=True)
    sections = Sections(profile, spots, used_samples(samples, "soaked", effort), brief)
    found = hazards(samples, rows(holes, HOLE_COLUMNS), rows(strata, STRATUM_COLUMNS), settings)
    return with_remarks(sections.table(settings.width), sections, found), brief.decisions.table([""])


def schedule(*given, **options):
    return design(*given, **options)[0]


def limits_and_cbr(sections):
    return sections[["distance_to", "design_cbr"]].to_numpy().round(2).tolist()
