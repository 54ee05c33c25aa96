"""The design of real roads, from the folder that CBR_GIS_DATA names: with CBR tests hidden, and with one rejected."""

import os
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

import cbr_gis
from cbr_gis.job import read_job
from cbr_gis.locate.intake import Intake
from cbr_gis.pipeline import map_job
from cbr_gis.samples.kinds import BOUNDS, CBR_COLUMNS, has_cbr
from cbr_gis.samples.schema import Status

ROADS = ("A9", "A1", "Togo")
SHUFFLES, DISTANT = 3, 2000.0


def tables() -> Iterator[tuple[str, pd.DataFrame]]:
    """How hidden tests meet the design, and how far the design moves when a weak test is rejected."""
    found = {name: pd.concat(scored(*fold) for fold in thirds(name, SHUFFLES)) for name in ROADS}
    rows = [
        {
            "Road": name,
            "Hidden tests": str(len(tests) // SHUFFLES),
            "Meet the design": f"{(tests['cbr'] >= tests['design']).mean():.0%}",
            "Meet the usual rule": f"{(tests['cbr'] >= tests['usual']).mean():.0%}",
            "Loss at a tenth ÷ the usual rule's": f"{loss_ratio(tests):.2f}",
        }
        for name, tests in (found | {"All": pd.concat(found.values())}).items()
    ]
    yield "Real roads, a third of the CBR tests hidden", pd.DataFrame(rows)

    moves = {name: pd.DataFrame(rejections(name), columns=["falls", "moves"]) for name in ROADS}
    rows = [
        {
            "Road": name,
            "Weak tests": str(len(each)),
            "Most road that falls by over 15%": f"{each['falls'].max():.1%}",
            "Most distant road that moves by over 20%": f"{each['moves'].max():.1%}",
        }
        for name, each in moves.items()
    ]
    yield "Real roads, each weak test rejected in turn", pd.DataFrame(rows)


@cache
def road(name: str) -> Intake:
    """A road as read. Togo's eight have no drawing, so each is a straight line as long as its chainages."""
    data = Path(os.environ["CBR_GIS_DATA"])
    if name != "Togo":
        return cbr_gis.check_samples(data / f"uk/{name.lower()}.ags", data / f"uk/{name.lower()}_centreline.geojson")
    samples = pd.read_csv(data / "togo/roads.csv").drop(columns=["easting", "northing"])
    ends = samples.groupby("route")["chainage"].max()
    lines = [shapely.LineString([(0, 1e4 * at), (end + 100, 1e4 * at)]) for at, end in enumerate(ends)]
    return cbr_gis.check_samples(samples, gpd.GeoDataFrame({"route": ends.index}, geometry=lines), crs="local")


def mapped(intake: Intake, **options: object) -> cbr_gis.CorridorMap:
    """The map of a job that is already read."""
    settings = cbr_gis.Settings(next_tests=0).updated(**options)
    return map_job(read_job(intake, settings))


def without_cbr(intake: Intake, rows: pd.Series) -> Intake:
    """The job as it was before these rows were tested for CBR."""
    blanks = dict.fromkeys(("cbr", *CBR_COLUMNS), np.nan) | dict.fromkeys(BOUNDS, "") | {"too_soft": False}
    table = intake.table
    return replace(intake, table=table.assign(**{name: table[name].mask(rows, each) for name, each in blanks.items()}))


def laboratory_tests(intake: Intake) -> pd.DataFrame:
    """The exact laboratory results in the depth window, of the commonest kind. `cbr` is the result."""
    used = intake.table[(intake.table["status"] == Status.USED) & intake.table["distance"].notna()]
    column = used[["cbr_soaked", "cbr_as_tested", "cbr_unsoaked"]].count().idxmax()
    return used.assign(cbr=used[column], cbr_kind=column[4:])[used[column].notna() & (used[f"{column}_bound"] == "")]


def thirds(name: str, shuffles: int = 1, **options: object) -> Iterator[tuple[cbr_gis.CorridorMap, ...]]:
    """The map with each third of the tested holes' CBRs hidden, those hidden tests, and the tests that were seen."""
    intake = road(name)
    tests = laboratory_tests(intake)
    for seed in range(shuffles):
        for holes in np.array_split(np.random.default_rng(seed).permutation(np.sort(tests["hole_id"].unique())), 3):
            blind = without_cbr(intake, intake.table["hole_id"].isin(holes) & has_cbr(intake.table))
            hidden = tests["hole_id"].isin(holes)
            yield mapped(blind, cbr_kind=tests["cbr_kind"].iloc[0], **options), tests[hidden], tests[~hidden]


def scored(result: cbr_gis.CorridorMap, hidden: pd.DataFrame, seen: pd.DataFrame) -> pd.DataFrame:
    """Each hidden test outside the soft spots, with its `design` CBR and the `usual` rule's: its road's lower tenth."""
    hidden = hidden[row_at(result.soft_spots, hidden) < 0]
    usual = hidden["route"].map(seen.groupby("route")["cbr"].quantile(0.1)).fillna(seen["cbr"].quantile(0.1))
    design = result.design_sections["design_cbr"].to_numpy()[row_at(result.design_sections, hidden)]
    return hidden[["route", "distance", "cbr"]].assign(design=design, usual=usual)


def loss_ratio(tests: pd.DataFrame) -> float:
    """The design's quantile loss of ln CBR at a tenth, over the usual rule's."""
    errors = (np.log(tests["cbr"] / tests[name]) for name in ("design", "usual"))
    design, usual = (np.maximum(0.1 * error, -0.9 * error).mean() for error in errors)
    return float(design / usual)


def row_at(lengths: pd.DataFrame, places: pd.DataFrame) -> np.ndarray:
    """The position of the row of `lengths` that holds each place, or -1."""
    at = places["distance"].to_numpy()[:, None]
    inside = (lengths["distance_from"].to_numpy() <= at) & (at <= lengths["distance_to"].to_numpy() + 1e-6)
    inside &= places["route"].to_numpy()[:, None] == lengths["route"].to_numpy()
    return np.c_[np.zeros(len(at), bool), inside].argmax(axis=1) - 1


def rejections(name: str, every: int = 1) -> Iterator[tuple[float, float]]:
    """For each weak test, the shares of road that fall once it is rejected, and that move far from its section."""
    intake = road(name)
    whole = mapped(intake)
    steps = whole.profile.assign(distance=(whole.profile["distance_from"] + whole.profile["distance_to"]) / 2)
    section = row_at(whole.design_sections, steps)
    before, tests = whole.design_sections["design_cbr"].to_numpy()[section], laboratory_tests(intake)
    for label, test in tests[tests["cbr"] < 5][::every].iterrows():
        sections = mapped(intake.rejecting(intake.table.index == label, "trial")).design_sections
        ratio = sections["design_cbr"].to_numpy()[row_at(sections, steps)] / before
        far = (steps["route"] != test["route"]) | ((steps["distance"] - test["distance"]).abs() > DISTANT)
        far &= section != row_at(whole.design_sections, tests.loc[[label]])
        yield float(np.mean(ratio < 0.85)), float(np.mean(far & (np.abs(ratio - 1) > 0.2)))
