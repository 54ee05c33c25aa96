"""From a table of samples to the numbers that a soil model reads."""

import numpy as np
import pandas as pd

INDEX_TESTS = ("gravel", "sand", "fines", "ll", "pl", "pi", "mdd", "omc", "moisture")

LEAST_SPREAD = {
    "gravel": 5.0,
    "sand": 5.0,
    "fines": 5.0,
    "ln_ll": 0.1,
    "ln_pl": 0.1,
    "pi": 2.0,
    "ln_wpi": 0.2,
    "mdd": 0.04,
    "ln_omc": 0.1,
    "ln_moisture": 0.1,
    "non_plastic": 0.5,
    "modified": 0.5,
}
"""Each input, and the spread below which differences in it are mostly laboratory noise."""


def index_tests(table: pd.DataFrame) -> pd.DataFrame:
    """The index tests of each row, with those that follow from the others filled in. Absent columns are NaN."""
    tests = table.reindex(columns=[*INDEX_TESTS, "d60"]).astype(float)
    if "non_plastic" in table:
        tests["pi"] = tests["pi"].mask(table["non_plastic"].astype(bool), 0.0)
    plastic = tests["pi"] != 0
    tests["pi"] = tests["pi"].fillna((tests["ll"] - tests["pl"]).clip(lower=0))
    tests["pl"] = tests["pl"].fillna((tests["ll"] - tests["pi"]).where(plastic))
    tests["ll"] = tests["ll"].fillna((tests["pl"] + tests["pi"]).where(plastic))
    fractions = tests[["gravel", "sand", "fines"]]
    rest = (100 - fractions.sum(axis=1, min_count=2)).clip(lower=0)
    return tests.fillna(dict.fromkeys(fractions, rest))


def input_matrix(table: pd.DataFrame) -> pd.DataFrame:
    """A column for each input of `LEAST_SPREAD`. Water contents are logged, since peat runs to hundreds of percent.

    >>> row = input_matrix(pd.DataFrame({"fines": [50], "ll": [40], "pl": [20]})).iloc[0]
    >>> float(row["pi"]), round(float(row["ln_wpi"]), 3)
    (20.0, 2.398)
    """
    tests = index_tests(table)
    logs = np.log(tests[["ll", "pl", "omc", "moisture"]].where(lambda values: values > 0).clip(lower=1))
    effort = table.get("compaction", pd.Series("", table.index))
    matrix = pd.concat([tests, logs.add_prefix("ln_")], axis=1)
    return matrix.assign(
        ln_wpi=np.log1p(tests["pi"] * tests["fines"] / 100).mask(tests["pi"] == 0, 0.0),
        non_plastic=(tests["pi"] == 0).astype(float).where(tests["pi"].notna()),
        modified=effort.map({"standard": 0.0, "modified": 1.0}).astype(float),
    )[list(LEAST_SPREAD)]
