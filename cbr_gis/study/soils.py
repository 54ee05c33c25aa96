"""The index tests as the papers take them: descriptive statistics, correlation and the choice of inputs."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cbr_gis.soil.inputs import INDEX_TESTS, short_name

LABELS = {
    "gravel": "Gravel (%)",
    "sand": "Sand (%)",
    "fines": "Fines (%)",
    "ll": "Liquid limit",
    "pl": "Plastic limit",
    "pi": "Plasticity index",
    "mdd": "MDD (Mg/m³)",
    "omc": "OMC (%)",
    "moisture": "Moisture (%)",
    "cbr": "CBR (%)",
}
USUAL = 0.5  # an input is usable if this share of the CBR tests have it
FEWEST_PAIRS = 8  # a correlation from fewer rows is mostly chance
LEAST_R, MOST_SHARED_R = 0.2, 0.9


def listed(names: Sequence[str]) -> str:
    """Names as a phrase.

    >>> listed(["a", "b", "c"]), listed(["a"]), listed([])
    ('a, b and c', 'a', '')
    """
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def named(fields: Sequence[str]) -> str:
    """Fields as a phrase."""
    return listed([short_name(name) for name in fields])


def inputs_of(table: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    """Some columns, with the limits of a non-plastic soil as zero, as in Table 1 of Díaz and Spagnoli."""
    columns = table[list(names)].copy()
    for name in {"ll", "pl"}.intersection(names):
        columns[name] = columns[name].mask(table["non_plastic"] & columns[name].isna(), 0.0)
    return columns


def usable_inputs(tests: pd.DataFrame, names: Sequence[str] = INDEX_TESTS) -> tuple[str, ...]:
    """Those of `names` that most of the tests have."""
    share = inputs_of(tests, names).notna().mean()
    return tuple(share.index[share >= USUAL])


def pearson(tests: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    """Pearson's r between each pair of the inputs and CBR, from the rows that have both."""
    return tests[[*names, "cbr"]].corr(min_periods=FEWEST_PAIRS)


def select_inputs(tests: pd.DataFrame, names: Sequence[str]) -> tuple[str, ...]:
    """Inputs by falling correlation with CBR, without the weak ones or any that repeats a stronger one."""
    r = pearson(tests, names).abs().fillna(0)
    chosen: list[str] = []
    for name in r["cbr"].drop("cbr").sort_values(ascending=False, kind="stable").index:
        if not chosen or (r.loc[name, "cbr"] >= LEAST_R and np.all(r.loc[name, chosen] < MOST_SHARED_R)):
            chosen.append(name)
    return tuple(chosen)
