"""The sentences with which each paper's section opens: its own result on these samples."""

import numpy as np
import pandas as pd

from cbr_gis.messages import count
from cbr_gis.study import papers, soils
from cbr_gis.study.findings import Findings
from cbr_gis.study.ranking import rank_models

ALGORITHMS = {"krr": "KRR", "knn": "K-NN", "gpr": "GPR"}


def verma_methods(found: Findings) -> dict[str, str]:
    """The paper's three algorithms by label: as the paper sets them up, or else as cbr-gis does."""
    prefix = "verma-" * (papers.VERMA[0] in found.descriptions)
    return {label: prefix + name for name, label in ALGORITHMS.items()}


def diaz_method(found: Findings) -> str:
    """The model whose fit is shown: the paper's NGBoost if it was run."""
    return next(name for name in (papers.TUNED, *papers.DIAZ, "ngboost", "qrf") if name in found.descriptions)


def verma(found: Findings) -> str:
    labels = {name: label for label, name in verma_methods(found).items()}
    rmse = found.scores().loc[list(labels), "rmse"].sort_values(kind="stable").rename(labels)
    both = found.metrics[(found.metrics["split"] != "grouped") & found.metrics["method"].isin(labels)]
    ranked = labels[rank_models(both).groupby("method")["score"].sum().idxmax()]
    others = soils.listed([f"{value:.2f} for {label}" for label, value in rmse.iloc[1:].items()])
    close = " That is too close to matter." * bool(rmse.iloc[1] < 1.02 * rmse.iloc[0])
    ranking = "agrees" if ranked == rmse.index[0] else f"prefers {ranked}, but gives half its marks for training rows"
    return (
        f"{rmse.index[0]} won, with an RMSE of {rmse.iloc[0]:.2f} on held-out tests, against {others}.{close} "
        f"The paper's ranking analysis {ranking}. In the paper, GPR won."
    )


def outliers(found: Findings) -> str:
    if papers.DIAZ[-1] not in found.descriptions:
        return "Screening was not run, since most of these samples lack the paper's inputs."
    rows = found.rows(papers.DIAZ[-1], "kfold", "train")
    if not rows["screened"].any():
        return f"No row was screened out: the paper removes 3%, which of {len(rows)} training rows is less than one."
    return (
        f"An isolation forest screened out {rows['screened'].sum()} of {count(len(rows), 'training row')} as outliers."
    )


def tuning(found: Findings) -> str:
    if not found.tuning:
        ran = papers.DIAZ[0] in found.descriptions
        cause = "--tuning-time is 0" if ran else "the NGBoost that it tunes was left out (see the notes)"
        return f"Bee colony tuning was not run, since {cause}."
    before, after = found.scores("kfold")["crps"][[papers.DIAZ[0], papers.TUNED]]
    outcome = "helped" if after < 0.98 * before else "did not help"
    return (
        f"Bee colony tuning of NGBoost {outcome}: on the test rows, CRPS was {before:.2f} with the paper's values and "
        f"{after:.2f} with the tuned ones."
    )


def importance(found: Findings) -> pd.Series:
    """The mean absolute SHAP value of each test, largest first."""
    return found.effects.abs().fillna(0).mean().sort_values(ascending=False, kind="stable")


def shap(found: Findings) -> str:
    top = [f"{soils.short_name(name)} ({np.expm1(size):.0%})" for name, size in importance(found)[:3].items()]
    return f"By SHAP value, the predictions of {found.winner} move most with {soils.listed(top)}."
