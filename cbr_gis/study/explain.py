"""Why a soil model predicts what it does: SHAP values of ln CBR, shown as factors.

A test is hidden by leaving it out, which a soil model allows. So the start is the CBR of a soil of which nothing is
known, a factor is what knowing that test adds, and tests that go together share the credit. Every combination is
tried, so the values are exact, and a sample's reasons do not depend on what else is in the file.
"""

from functools import partial

import numpy as np
import pandas as pd

from cbr_gis.errors import import_extra
from cbr_gis.soil.inputs import INDEX_TESTS
from cbr_gis.soil.model import SoilModel
from cbr_gis.study.soils import short_name
from cbr_gis.study.workers import Stage, run_jobs

TESTS = (*INDEX_TESTS, "d60", "compaction")
_EFFORTS = {"standard": 0.0, "modified": 1.0}
_BLOCK = 40
_WORTH_SAYING = 0.02
_MOST_REASONS = 4


def reasons(model: SoilModel, table: pd.DataFrame) -> pd.DataFrame:
    """For each row, `cbr_base`, a `factor_<test>` for each test, and the largest in words.

    The base times the factors is the predicted CBR (its geometric mean). A test that a row lacks has no factor.
    """
    values = values_of_tests(table)
    if "status" in table:
        values.loc[table["status"] == "set_aside"] = np.nan
    effects = shap_values(model, values.loc[:, values.notna().any()], Stage(0.1, 0.95))
    base = np.exp(_log_cbr(model, [], np.empty((1, 0)))[0])
    columns = np.exp(effects).add_prefix("factor_").round(4)
    columns.insert(0, "cbr_base", np.where(effects.notna().any(axis=1), base.round(3), np.nan))
    return columns.assign(reasons=[_in_words(values.iloc[row], effects.iloc[row]) for row in range(len(table))])


def values_of_tests(table: pd.DataFrame) -> pd.DataFrame:
    """Each of `TESTS` as a number. Compaction is 0 for standard and 1 for modified."""
    values = table.reindex(columns=list(TESTS))
    if "non_plastic" in table:
        values["pi"] = values["pi"].mask(table["non_plastic"].astype(bool), 0.0)
    return values.assign(compaction=values["compaction"].map(_EFFORTS)).astype(float)


def shap_values(model: SoilModel, values: pd.DataFrame, stage: Stage | None = None) -> pd.DataFrame:
    """What each value adds to its row's ln CBR. NaN where there is no value."""
    import_extra("shap", "study")
    if values.empty:
        return values
    rows = values.to_numpy()
    jobs = [partial(_explain, model, list(values), rows[at : at + _BLOCK]) for at in range(0, len(rows), _BLOCK)]
    effects = np.vstack(run_jobs(jobs, stage, "Explaining predictions"))
    return pd.DataFrame(effects, values.index, values.columns).where(values.notna())


def _explain(model: SoilModel, names: list[str], rows: np.ndarray) -> np.ndarray:
    nothing_known = np.full((1, len(names)), np.nan)
    explainer = import_extra("shap", "study").KernelExplainer(partial(_log_cbr, model, names), nothing_known)
    return explainer.shap_values(rows, nsamples=2 ** len(names), l1_reg=False, silent=True)


def _log_cbr(model: SoilModel, names: list[str], rows: np.ndarray) -> np.ndarray:
    table = pd.DataFrame(rows, columns=names).reindex(columns=list(TESTS))
    efforts = {code: effort for effort, code in _EFFORTS.items()}
    return model.predict_log(table.assign(compaction=table["compaction"].map(efforts)))


def _in_words(values: pd.Series, effects: pd.Series) -> str:
    """As in "PI 32 lowers it by 28%; gravel 55 raises it by 12%"."""
    sizes = effects.abs().dropna().sort_values(ascending=False, kind="stable")
    parts = []
    for name in sizes.index[sizes >= _WORTH_SAYING][:_MOST_REASONS]:
        change = np.expm1(effects[name])
        parts.append(f"{_finding(name, values[name])} {'raises' if change > 0 else 'lowers'} it by {abs(change):.0%}")
    return "; ".join(parts) or ("no test moves it much" if len(sizes) else "")


def _finding(name: str, value: float) -> str:
    if name == "compaction":
        return f"{list(_EFFORTS)[int(value)]} compaction"
    return "being non-plastic" if (name, value) == ("pi", 0) else f"{short_name(name)} {value:.4g}"
