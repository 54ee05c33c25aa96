"""Real British ground investigations, from the folder that CBR_GIS_DATA names, with holes or their CBR hidden."""

import os
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from unittest import mock

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from scipy.stats import norm

import cbr_gis
from benchmarks.scoring import against, scored
from benchmarks.soil import PEAT_SITE, project_of
from benchmarks.soil_priors import estimate, read_sites, tested_rows
from cbr_gis.job import read_job
from cbr_gis.locate.intake import Intake
from cbr_gis.pipeline import map_job
from cbr_gis.samples.kinds import BOUNDS, CBR_COLUMNS, has_cbr
from cbr_gis.samples.schema import LOCATION_FIELDS, Status
from cbr_gis.soil.job import fit_soil
from cbr_gis.soil.priors import Priors
from cbr_gis.stats.distribution import LEVELS

FOLDS, LEAST_TESTS = 6, 10
SETTINGS = cbr_gis.Settings(crs="EPSG:27700", next_tests=0)


def tables() -> Iterator[tuple[str, pd.DataFrame]]:
    """Each scheme's laboratory tests, predicted in two ways, against its own log-normal average."""
    found, whole = {}, {}
    for name, intake in schemes():
        with unseen(name):
            whole[name] = _mapped(intake)
            found[name] = held_out(intake, whole[name].cbr_kind)
    mineral = pd.concat(scores for name, scores in found.items() if name != PEAT_SITE)
    rows = []
    for name, scores in (found | {"All but the peat site": mineral}).items():
        row = {"Scheme": name}
        for case in ("samples", "profile"):
            own = scores.dropna(subset=f"{case} loss")
            row |= {
                f"Tests, {case}": str(len(own)),
                f"Loss ÷ average, {case}": f"{own[f'{case} loss'].mean() / own[f'{case} average'].mean():.2f}",
                f"Cover, {case}": f"{own[f'{case} held'].mean():.0%}",
            }
        if result := whole.get(name):
            row["Flagged"] = f"{(result.lengths['likely'] + result.lengths['possible']) / result.lengths['total']:.0%}"
        rows.append(row)
    yield "British schemes", pd.DataFrame(rows)


def unseen(site: str) -> AbstractContextManager:
    """While this holds, the soil model's prior owes nothing to a site or to the rest of its project."""
    others = [rows for name, rows in _tested_rows().items() if project_of(name) != project_of(site)]
    return mock.patch("cbr_gis.corridor.fitting.fit_soil", partial(fit_soil, priors=Priors(sites=estimate(others))))


@cache
def _tested_rows() -> dict[str, pd.DataFrame]:
    return {name: tested_rows(table) for name, table in read_sites().items()}


def schemes() -> Iterator[tuple[str, Intake]]:
    """Each scheme on its centreline. Where it has none, that is a smooth line through its tested holes."""
    data = Path(os.environ["CBR_GIS_DATA"]) / "uk"
    with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile(data / "more_schemes.zip") as archive:
        archive.extractall(folder)
        for path in sorted([*data.glob("*.ags"), *Path(folder).glob("*.ags")], key=lambda path: path.stem):
            table = cbr_gis.check_samples(path, unneeded=LOCATION_FIELDS).table
            tested = table[table[["cbr_soaked", "cbr_as_tested", "cbr_unsoaked"]].notna().any(axis=1)]
            xy = tested[["x", "y"]].dropna().to_numpy()
            if len(xy) >= LEAST_TESTS:
                drawn = data / f"{path.stem}_centreline.geojson"
                yield path.stem, cbr_gis.check_samples(path, drawn if drawn.exists() else _line_through(xy), SETTINGS)


def held_out(intake: Intake, kind: str) -> pd.DataFrame:
    """A row for each exact test of the mapped kind, scored on its sample and, within the window, on the profile."""
    table = intake.table
    tests = table[table[f"cbr_{kind}"].notna() & (table[f"cbr_{kind}_bound"] == "") & table["distance"].notna()]
    tests = tests[tests["status"] != Status.SET_ASIDE].assign(cbr=tests[f"cbr_{kind}"])
    holes = np.random.default_rng(0).permutation(tests["hole_id"].unique())
    scores = []
    for hidden in np.array_split(holes, min(FOLDS, len(holes))):
        ours, rest = tests[tests["hole_id"].isin(hidden)], tests[~tests["hole_id"].isin(hidden)]
        blanks = dict.fromkeys(("cbr", *CBR_COLUMNS), np.nan) | dict.fromkeys(BOUNDS, "") | {"too_soft": False}
        blind = table["hole_id"].isin(hidden) & has_cbr(table)
        blanked = table.assign(**{name: table[name].mask(blind, blank) for name, blank in blanks.items()})
        samples = _mapped(replace(intake, table=blanked), kind).samples.loc[ours.index]
        parts = {name: getattr(intake, name) for name in ("table", "holes")}
        without = {name: part[~part["hole_id"].isin(hidden)] for name, part in parts.items()}
        strata = intake.strata.assign(distance=intake.strata["distance"].mask(intake.strata["hole_id"].isin(hidden)))
        profile = _mapped(replace(intake, strata=strata, **without), kind).profile
        used = ours["status"] == Status.USED
        on_samples = _beside_average("samples", scored(samples, ours["cbr"].to_numpy()), ours, rest)
        on_profile = _beside_average(
            "profile", against(profile, ours[used]), ours[used], rest[rest["status"] == Status.USED]
        )
        scores.append(on_samples.join(on_profile))
    return pd.concat(scores)


def _mapped(intake: Intake, kind: str = "auto") -> cbr_gis.CorridorMap:
    return map_job(read_job(intake, SETTINGS.updated(cbr_kind=kind)))


def _beside_average(case: str, scores: pd.DataFrame, tests: pd.DataFrame, rest: pd.DataFrame) -> pd.DataFrame:
    logs = np.log(rest["cbr"])
    bounds = np.exp(logs.mean() + logs.std() * norm.ppf(list(LEVELS.values())))
    average = scored(pd.DataFrame(np.tile(bounds, (len(tests), 1)), columns=list(LEVELS)), tests["cbr"].to_numpy())
    table = scores[["loss", "held"]].assign(average=average["loss"]).astype(float)
    return table.set_axis(tests.index).add_prefix(f"{case} ")


def _line_through(xy: np.ndarray) -> gpd.GeoDataFrame:
    """A running mean of the points, along their longer axis and a little beyond them."""
    centre = np.median(xy, axis=0)
    axes = np.linalg.svd(xy - centre, full_matrices=False)[2]
    along, across = ((xy - centre) @ axes.T).T
    at = np.linspace(along.min() - 50, along.max() + 50, 60)
    weights = (1 + ((at[:, None] - along) / max(np.ptp(along) / 15, 150)) ** 2) ** -2
    line = shapely.LineString(np.c_[at, weights @ across / weights.sum(axis=1)] @ axes + centre)
    return gpd.GeoDataFrame(geometry=[line], crs=27700)
