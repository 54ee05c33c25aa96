"""From a table of samples to the numbers that a soil model reads."""

import numpy as np
import pandas as pd

INDEX_TESTS = ("gravel", "sand", "fines", "ll", "pl", "pi", "mdd", "omc", "moisture")

UNITS = {
    "gravel": 20.0,
    "sand": 20.0,
    "fines": 20.0,
    "ln_ll": 0.25,
    "ln_pl": 0.25,
    "pi": 7.0,
    "ln_wpi": 0.7,
    "non_plastic": 0.5,
    "mdd": 0.2,
    "ln_omc": 0.35,
    "modified": 0.5,
    "ln_moisture": 0.4,
    "moisture_over_pl": 0.3,
    "grain": 1.0,
    "consistency": 1.0,
}
"""Each input, and the unit in which it is standardised: about how much it varies on one site."""

_GRAIN = {"topsoil": 0, "clay": 0, "silt": 0.5, "sand": 1.5, "gravel": 2.5, "cobbles": 2.5, "rock": 2.5}
_CONSISTENCY = {
    **{"very soft": -2, "soft": -1, "firm": 0, "stiff": 1, "very stiff": 2, "hard": 2},
    **{"very loose": -2, "loose": -1, "medium dense": 0, "dense": 1, "very dense": 2},
}


def index_tests(table: pd.DataFrame) -> pd.DataFrame:
    """The index tests of each row, with those that follow from the others filled in. Absent columns are NaN."""
    tests = table.reindex(columns=[*INDEX_TESTS, "d60"]).astype(float)
    tests["pi"] = tests["pi"].mask(flag(table, "non_plastic"), 0.0)
    plastic = tests["pi"] != 0
    tests["pi"] = tests["pi"].fillna((tests["ll"] - tests["pl"]).clip(lower=0))
    tests["pl"] = tests["pl"].fillna((tests["ll"] - tests["pi"]).where(plastic))
    tests["ll"] = tests["ll"].fillna((tests["pl"] + tests["pi"]).where(plastic))
    fractions = tests[["gravel", "sand", "fines"]]
    rest = (100 - fractions.sum(axis=1, min_count=2)).clip(lower=0)
    return tests.fillna(dict.fromkeys(fractions, rest))


def input_matrix(table: pd.DataFrame) -> pd.DataFrame:
    """A column for each input of `UNITS`. Water contents are logged, since they run to hundreds of percent.

    >>> row = input_matrix(pd.DataFrame({"fines": [50], "ll": [40], "pl": [20]})).iloc[0]
    >>> float(row["pi"]), round(float(row["ln_wpi"]), 3)
    (20.0, 2.398)
    """
    tests = index_tests(table)
    water = tests[["ll", "pl", "omc", "moisture"]].where(lambda values: values > 0).clip(lower=1)
    inputs = pd.concat([tests, np.log(water).add_prefix("ln_")], axis=1).assign(
        ln_wpi=np.log1p(tests["pi"] * tests["fines"] / 100).mask(tests["pi"] == 0, 0.0),
        non_plastic=(tests["pi"] == 0).astype(float).where(tests["pi"].notna()),
        modified=text(table, "compaction").map({"standard": 0.0, "modified": 1.0}).astype(float),
        moisture_over_pl=(water["moisture"] / water["pl"]).clip(0.3, 2),
        grain=text(table, "soil").map(_GRAIN).astype(float),
        consistency=text(table, "consistency").map(_CONSISTENCY).astype(float),
    )
    return inputs[list(UNITS)].copy()  # in one block, from which rows are taken many times faster


def text(table: pd.DataFrame, column: str) -> pd.Series:
    """A column of words, empty where a cell or the whole column is missing."""
    return table[column].astype(object).fillna("") if column in table else pd.Series("", table.index, object)


def flag(table: pd.DataFrame, column: str) -> np.ndarray:
    """A column of yes and no, false where a cell or the whole column is missing."""
    return table[column].isin([True]).to_numpy() if column in table else np.zeros(len(table), bool)


def short_name(name: str) -> str:
    """A field as an engineer writes it in a sentence."""
    return name.upper() if len(name) < 4 or name == "p425" else name
