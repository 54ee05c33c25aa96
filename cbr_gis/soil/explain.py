"""Why a soil model predicts what it does: SHAP values of ln CBR, shown as factors.

A test is hidden by leaving it out, which a soil model allows. So the start is the CBR of a soil of which nothing is
known, a factor is what knowing that test adds, and tests that go together share the credit. Every combination is
tried, so the values are exact, and a sample's reasons do not depend on what else is in the file.
"""

import numpy as np
import pandas as pd
from scipy.special import comb

from cbr_gis.messages import progress
from cbr_gis.samples.schema import Status
from cbr_gis.soil.inputs import INDEX_TESTS, flag, short_name, text
from cbr_gis.soil.values import Predictor

_NUMBERS = (*INDEX_TESTS, "d60")
_DESCRIBED = ["soil", "consistency", "uscs"]
_EVALUATIONS = 30_000  # made together
_WORTH_SAYING = 0.02
_MOST_REASONS = 4


def reasons(model: Predictor, table: pd.DataFrame) -> pd.DataFrame:
    """For each row, `cbr_base`, a `factor_<test>` for each test, and the largest in words.

    The base times the factors is the centre of the prediction. A test that a row lacks has no factor.
    """
    values = findings(table)
    values.loc[text(table, "status") == Status.SET_ASIDE] = np.nan
    effects = shap_values(model, table, values.dropna(axis=1, how="all").notna())
    base = np.exp(model.values(pd.DataFrame(index=[0])).mean[0])
    columns = np.exp(effects).add_prefix("factor_").round(4)
    columns.insert(0, "cbr_base", np.where(effects.notna().any(axis=1), base.round(3), np.nan))
    return columns.assign(reasons=[_in_words(values.iloc[row], effects.iloc[row]) for row in range(len(table))])


def findings(table: pd.DataFrame) -> pd.DataFrame:
    """What can earn a factor: each index test, the compaction effort and the description. NaN where a row has none."""
    values = table.reindex(columns=list(_NUMBERS)).astype(float)
    soil = text(table, "soil").mask(text(table, "uscs") == "Pt", "peat")
    return values.assign(
        pi=values["pi"].mask(flag(table, "non_plastic"), 0.0),
        compaction=text(table, "compaction").replace("", None),
        description=(text(table, "consistency") + " " + soil).str.strip().replace("", None),
    )


def shap_values(model: Predictor, table: pd.DataFrame, known: pd.DataFrame) -> pd.DataFrame:
    """What each of the `findings` that is `known` adds to its row's ln CBR; NaN for the others.

    The value of finding j is Σ (f(S ∪ j) − f(S)) ÷ (n C(n − 1, |S|)), over the sets S of the other n − 1 findings.
    """
    effects, done = np.full(known.shape, np.nan), 0
    patterns, pattern_of = np.unique(known.to_numpy(bool), axis=0, return_inverse=True)
    for number, pattern in enumerate(patterns):
        rows, count = np.flatnonzero(pattern_of == number), int(pattern.sum())
        sets = (np.arange(2**count)[:, None] >> np.arange(count)) & 1
        weights = (2 * sets - 1) / (count * comb(count - 1, sets.sum(axis=1, keepdims=True) - sets))
        for block in np.array_split(rows, min(len(rows), -(-len(rows) * len(sets) // _EVALUATIONS))):
            shown = pd.DataFrame(np.tile(sets == 1, (len(block), 1)), columns=known.columns[pattern])
            log_cbr = model.values(_showing(table.iloc[block], shown)).mean
            effects[np.ix_(block, pattern)] = log_cbr.reshape(len(block), -1) @ weights
            if 10 * (done + len(block)) // len(table) > 10 * done // len(table) and len(table) > 1000:
                progress(0.1 + 0.85 * (done + len(block)) / len(table), "Explaining predictions")
            done += len(block)
    return pd.DataFrame(effects, known.index, known.columns)


def _showing(table: pd.DataFrame, shown: pd.DataFrame) -> pd.DataFrame:
    """Each row of the table several times over, with only what is `shown`."""
    values = findings(table).join(table.reindex(columns=_DESCRIBED))
    values = values.iloc[np.arange(len(shown)) * len(table) // len(shown)].reset_index(drop=True)
    parts = [values[_DESCRIBED if name == "description" else [name]].where(shown[name]) for name in shown]
    return pd.concat([shown[[]], *parts], axis=1)


def _in_words(values: pd.Series, effects: pd.Series) -> str:
    """As in "PI 32 lowers it by 28%; gravel 55 raises it by 12%"."""
    sizes = effects.abs().dropna().sort_values(ascending=False, kind="stable")
    parts = []
    for name in sizes.index[sizes >= _WORTH_SAYING][:_MOST_REASONS]:
        change = np.expm1(effects[name])
        parts.append(f"{_finding(name, values[name])} {'raises' if change > 0 else 'lowers'} it by {abs(change):.0%}")
    return "; ".join(parts) or ("no test moves it much" if len(sizes) else "")


def _finding(name: str, value: float | str) -> str:
    if isinstance(value, str):
        return f"{value} compaction" if name == "compaction" else f"being {value}"
    return "being non-plastic" if (name, value) == ("pi", 0) else f"{short_name(name)} {value:.4g}"
