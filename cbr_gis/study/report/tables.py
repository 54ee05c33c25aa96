"""The report's tables, as text ready to show."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from cbr_gis.study import papers, soils
from cbr_gis.study.boosting import Boosting
from cbr_gis.study.findings import Findings
from cbr_gis.study.indices import INDICES, accuracy
from cbr_gis.study.report.charts_verma import DIVISIONS
from cbr_gis.study.scores import cover_by_range

TEXT = "s"
Columns = Mapping[str, tuple[str, str]]  # for each column shown, its heading and its format
_METHOD = {"method": ("Method", TEXT)}
_MODEL = _METHOD | {"split": ("Division", TEXT)}
_INDICES = {name: (index.label, f".{index.decimals}f") for name, index in INDICES.items()}
_N = {"n": ("Tests", ",.0f")}


@dataclass(frozen=True)
class Table:
    """`numeric` says which columns are figures, and `marked` which rows are the winner's."""

    headings: list[str]
    numeric: list[bool]
    rows: list[list[str]]
    marked: list[bool]


def table(frame: pd.DataFrame, columns: Columns, winner: str = "") -> Table:
    shown = frame.assign(split=frame["split"].replace(DIVISIONS)) if "split" in frame else frame
    return Table(
        [heading for heading, _ in columns.values()],
        [form != TEXT for _, form in columns.values()],
        [[_cell(row[name], form) for name, (_, form) in columns.items()] for row in shown.to_dict("records")],
        [name == winner for name in frame.get("method", [None] * len(frame))],
    )


def _cell(value: object, form: str) -> str:
    if pd.isna(value):
        return "–"
    return (
        str(value)
        if form == TEXT
        else format(value, form if form[-1] == "d" else "z" + form).replace("-", "−").replace("inf", "∞")
    )


def held_out(found: Findings) -> Table:
    scores = found.scores().loc[[name for name in found.descriptions if name != papers.TUNED]]
    scores = scores.sort_values(["crps_ln", "rmse"]).reset_index()
    columns = {
        "crps_ln": ("CRPS of ln CBR", ".3f"),
        "r2_ln": ("R² of ln CBR", ".2f"),
        "r2": ("R²", ".2f"),
        "mae": _INDICES["mae"],
        "rmse": _INDICES["rmse"],
        "cover_90": ("In 90% range", ".0%"),
        "weak_missed": ("Weak, missed", ".0f"),
        "weak_unflagged": ("Weak, not flagged", ".0f"),
        "false_alarms": ("False alarms", ".0f"),
    }
    return table(scores, _METHOD | columns, found.winner)


def correlations(found: Findings) -> Table:
    about = pd.DataFrame([vars(each) for each in found.correlations], columns=["name", "source"])
    scores = about.join(found.scores(), on="name").sort_values("r2_ln", ascending=False)
    columns = {"r2_ln": ("R² of ln CBR", ".2f"), "r2": ("R²", ".2f")}
    columns |= {name: _INDICES[name] for name in ("r", "mae", "rmse", "a20")}
    weak = {"weak": ("Weak", ".0f"), "weak_missed": ("Weak, missed", ".0f")}
    return table(scores, {"source": ("Correlation", TEXT)} | _N | columns | weak)


def equations(found: Findings) -> Table:
    published = [vars(each) for each in found.correlations if each.equation]
    headings = {"source": "Correlation", "equation": "CBR", "scope": "Made for", "sureness": "Coefficients"}
    return table(pd.DataFrame(published), {name: (heading, TEXT) for name, heading in headings.items()})


def statistics(tests: pd.DataFrame) -> Table:
    headings = {"mean": "Mean", "std": "SD", "min": "Least", "25%": "25%", "50%": "Median", "75%": "75%", "max": "Most"}
    headings |= {"skewness": "Skewness", "kurtosis": "Kurtosis"}
    frame = soils.describe(tests).rename(soils.LABELS).reset_index()
    columns = {"index": ("", TEXT), "count": ("Tests", ",.0f")}
    return table(frame, columns | {name: (heading, ".2f") for name, heading in headings.items()})


def division_statistics(found: Findings) -> dict[str, Table]:
    return {
        f"{label}, {subset}": statistics(found.data.tests.loc[found.rows(found.winner, split, subset).index])
        for split, label in DIVISIONS.items()
        for subset in ("train", "test")
    }


def grid_choices(found: Findings) -> Table:
    rows = [
        {
            "method": trial.method,
            "split": trial.fold.split,
            "inputs": soils.named(trial.inputs),
            "chosen": ", ".join(f"{name} {value:g}" for name, value in trial.chosen.items()),
        }
        for trial in found.trials
        if trial.chosen and trial.fold.split in DIVISIONS
    ]
    return table(pd.DataFrame(rows), _MODEL | {"inputs": ("Inputs", TEXT), "chosen": ("Chosen", TEXT)})


def indices(found: Findings, metrics: pd.DataFrame, subset: str) -> Table:
    return table(metrics[metrics["subset"] == subset], _MODEL | _INDICES, found.winner)


def accuracies(found: Findings, metrics: pd.DataFrame, subset: str) -> Table:
    rows = metrics[metrics["subset"] == subset]
    rows = rows.assign(**{name: [accuracy(name, value) for value in rows[name]] for name in INDICES})
    columns = {name: (index.label.removesuffix(" %"), ".1f") for name, index in INDICES.items()}
    return table(rows, _MODEL | columns, found.winner)


def ranking(found: Findings, ranks: pd.DataFrame) -> Table:
    columns = {
        "train": ("Training score", ".1f"),
        "test": ("Test score", ".1f"),
        "sp": ("Sp", ".2f"),
        "sp_score": ("Sp score", ".1f"),
        "score": ("Final score", ".1f"),
        "rank": ("Rank", "d"),
        "overfitting_ratio": ("Overfitting ratio", ".2f"),
    }
    return table(ranks, _MODEL | columns, found.winner)


def screened(found: Findings) -> Table:
    rows = found.rows(papers.DIAZ[0], "kfold", "train")
    removed = found.data.tests.loc[rows.index[rows["screened"].astype(bool)]]
    names = [*soils.usable_inputs(found.data.tests, papers.DIAZ_INPUTS), "cbr"]
    columns = {"sample_id": ("Sample", TEXT), "row": ("Row", "d")}
    return table(removed, columns | {name: (soils.LABELS[name], ".4g") for name in names})


def comparison(found: Findings) -> Table:
    by_method = found.comparison.groupby("method", sort=False)
    frame = by_method.mean().join(by_method.std(), rsuffix="_sd").reset_index()
    columns = {"r2": ("Mean R²", ".3f"), "r2_sd": ("SD", ".3f"), "mae": ("Mean MAE", ".2f"), "mae_sd": ("SD", ".2f")}
    return table(frame, _METHOD | columns)


def tuned_values(used: Boosting) -> Table:
    names = {"base": "Base learner", "trees": "Trees (n_estimators)", "rounds": "Rounds (n_estimators)"}
    rows = [
        {"name": names.get(name, name), "paper": str(paper), "tuned": str(getattr(used, name))}
        for name, paper in vars(Boosting()).items()
    ]
    return table(
        pd.DataFrame(rows), {"name": ("Setting", TEXT), "paper": ("Paper", TEXT), "tuned": ("Tuned here", TEXT)}
    )


def residuals(found: Findings, methods: list[str]) -> Table:
    rows = found.metrics[(found.metrics["split"] == "kfold") & found.metrics["method"].isin(methods)]
    columns = {name: _INDICES[name] for name in ("r2", "mae", "rmse", "a20")} | {
        "crps": ("CRPS", ".2f"),
        "residual_mean": ("Residual mean", ".2f"),
        "residual_median": ("Median", ".2f"),
        "residual_sd": ("SD", ".2f"),
        "durbin_watson": ("Durbin–Watson", ".2f"),
    }
    return table(rows, _METHOD | {"subset": ("Rows", TEXT)} | columns, found.winner)


def cover(found: Findings, methods: list[str], split: str) -> Table:
    frame = pd.concat(cover_by_range(found.rows(name, split)).assign(method=name) for name in methods)
    columns = {
        "cover_1sd": ("In ±1 sd", ".0%"),
        "width_1sd": ("Width", ".1f"),
        "cover_2sd": ("In ±2 sd", ".0%"),
        "width_2sd": ("Width", ".1f"),
    }
    return table(frame, _METHOD | {"range": ("Measured CBR", TEXT)} | _N | columns, found.winner)
