"""Estimate the soil model's prior from real sites: run python -m benchmarks.soil_priors to print priors.toml."""

import logging
import os
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd

import cbr_gis
from cbr_gis.ground.soils import is_peat
from cbr_gis.samples.kinds import CbrKind
from cbr_gis.samples.schema import LOCATION_FIELDS
from cbr_gis.soil.holes import borrow_index_tests
from cbr_gis.soil.imputation import fit_normal
from cbr_gis.soil.inputs import UNITS, input_matrix
from cbr_gis.soil.kinds import Results
from cbr_gis.soil.priors import SitePrior

LABORATORY = (CbrKind.SOAKED, CbrKind.AS_TESTED, CbrKind.UNSOAKED)
MOST_TESTS = 60  # no site counts for more
SHRINKAGE_ROWS, LEAST_VARIANCE = 60, 0.5


def read_sites() -> dict[str, pd.DataFrame]:
    """The samples of each real site that has laboratory CBR tests."""
    data = Path(os.environ["CBR_GIS_DATA"])
    with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile(data / "uk" / "more_schemes.zip") as archive:
        archive.extractall(folder)
        paths = {path.stem: path for path in sorted([*data.glob("uk/*.ags"), *Path(folder).glob("*.ags")])}
        paths |= {"kenya": data / "kenya" / "certificates.csv", "togo": data / "togo" / "roads.csv"}
        tables = {name: cbr_gis.check_samples(path, unneeded=LOCATION_FIELDS).table for name, path in paths.items()}
    return {name: table for name, table in sorted(tables.items()) if laboratory_results(table)[1].tested.any()}


def laboratory_results(table: pd.DataFrame) -> tuple[str, Results]:
    """A site's commonest kind of laboratory CBR, and its results."""
    return max(((kind, Results.of(table, kind)) for kind in LABORATORY), key=lambda each: each[1].tested.sum())


def tested_rows(table: pd.DataFrame) -> pd.DataFrame:
    """The standardised inputs and ln CBR of a site's mineral soils, at even steps through its results."""
    results, filled = laboratory_results(table)[1], borrow_index_tests(table)
    rows = (input_matrix(filled) / pd.Series(UNITS)).assign(ln_cbr=results.log_cbr)
    rows = rows.loc[results.tested & ~is_peat(filled), [*UNITS, "ln_cbr"]].sort_values("ln_cbr", kind="stable")
    return rows.iloc[np.linspace(0, len(rows) - 1, min(len(rows), MOST_TESTS)).round().astype(int)]


def estimate(sites: list[pd.DataFrame]) -> SitePrior:
    """Pool the `tested_rows` of several sites, each about its own mean, and shrink towards no relation at all."""
    sites = [rows for rows in sites if len(rows) > 2]
    within = pd.concat([(rows - rows.mean()).where(rows.notna() & (rows.count() > 2)) for rows in sites])
    unrelated = np.diag(within.var().clip(lower=LEAST_VARIANCE))
    covariance = fit_normal(within.to_numpy(), unrelated, SHRINKAGE_ROWS)[1]
    return SitePrior(pd.DataFrame([rows.mean() for rows in sites]).mean().to_numpy(), covariance)


if __name__ == "__main__":
    logging.getLogger("cbr_gis").setLevel(logging.ERROR)
    tested = [rows for rows in map(tested_rows, read_sites().values()) if len(rows) > 2]
    prior = estimate(tested)
    print(f"# Written by benchmarks/soil_priors.py from {sum(map(len, tested))} CBR tests in {len(tested)} files.")
    print("# Each input is in its unit of inputs.py. The columns of the covariance are in the order of the rows.")
    print("# docs/soil-model.md credits the sources.")
    for name, mean, row in zip(tested[0].columns, prior.mean, prior.covariance, strict=True):
        print(f"{name} = {{ mean = {mean:.2f}, covariance = [{', '.join(f'{each + 0:.3f}' for each in row)}] }}")
