"""The report's tables, as text ready to show."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import pandas as pd

from cbr_gis.study import papers, soils
from cbr_gis.study.boosting import Boosting
from cbr_gis.study.conduct import Findings
from cbr_gis.study.indices import INDICES, accuracy
from cbr_gis.study.report.charts_verma import DIVISIONS
from cbr_gis.study.scores import cover_by_range
from cbr_gis.study.verdict import verma_leaders, verma_methods

TEXT = "s"
Columns = Mapping[str, tuple[str, str]]  # for each column shown, its heading and its format
_METHOD = {"method": ("Method", TEXT)}
_MODEL = _METHOD | {"split": ("Division", TEXT)}
_INDICES = {name: (index.label, f".{index.decimals}f") for name, index in INDICES.items()}
_N = {"n": ("Tests", ",.0f")}
_UNDEFINED = "That happens when there are too few rows for the number of inputs, or when the values do not vary."
_OTHER_INDICES = (
    ("Sp", "Performance strength", "Ip of all rows ÷ the sum, over training and test rows, of adjusted R² ÷ R²", "1"),
    ("Overfitting ratio", "Overfitting ratio", "RMSE on the test rows ÷ RMSE on the training rows", "1"),
    (
        "CRPS",
        "Continuous ranked probability score",
        "An average miss that also punishes too narrow or wide a range",
        "0",
    ),
    ("Durbin–Watson", "Durbin–Watson statistic", "Falls when neighbouring rows of the file err alike", "2"),
)


@dataclass(frozen=True)
class Table:
    """`numeric` says which columns are figures, and `marked` which rows are the winner's."""

    headings: list[str]
    numeric: list[bool]
    rows: list[list[str]]
    marked: list[bool]
    note: str


def table(frame: pd.DataFrame, columns: Columns, winner: str = "", why: str = _UNDEFINED) -> Table:
    """Columns with no value at all are left out. `why` explains them, and any dash."""
    undefined = frame.reindex(columns=list(columns)).isna()
    empty = [heading for name, (heading, _) in columns.items() if undefined[name].all()]
    columns = {name: shown for name, shown in columns.items() if not undefined[name].all()}
    notes = [f"Left out as undefined: {soils.listed(empty)}."] * bool(empty)
    notes += ["A dash marks an undefined value."] * bool(undefined[list(columns)].any(axis=None))
    shown = frame.assign(split=frame["split"].replace(DIVISIONS)) if "split" in frame else frame
    return Table(
        [heading for heading, _ in columns.values()],
        [form != TEXT for _, form in columns.values()],
        [[_cell(row[name], form) for name, (_, form) in columns.items()] for row in shown.to_dict("records")],
        [name == winner for name in frame.get("method", [None] * len(frame))],
        " ".join([*notes, why] if notes else []),
    )


def _cell(value: object, form: str) -> str:
    if pd.isna(value):
        return "–"
    if form == TEXT or isinstance(value, str):
        return str(value)
    return format(value, form if form[-1] == "d" else "z" + form).replace("-", "−").replace("inf", "∞")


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
    }
    if scores["weak"].any():
        columns |= {"weak_missed": ("Weak, missed", ".0f"), "weak_unflagged": ("Weak, not flagged", ".0f")}
    columns["sound_flagged"] = ("Sound, flagged", ".0f")
    return table(scores, _METHOD | columns, found.winner, "Such a method gives no range.")


def three_algorithms(found: Findings) -> Table:
    names = {name: label for label, name in verma_methods(found).items()}
    scores = found.scores().loc[list(names)].sort_values("rmse").rename(names).reset_index()
    columns = {name: _INDICES[name] for name in ("rmse", "r2", "a20")}
    first, *tied = verma_leaders(found)
    return table(scores, {"method": ("Held out", TEXT)} | columns, "" if tied else first)


def glossary() -> Table:
    rows = [(each.label, each.name, each.meaning, f"{each.ideal:g}") for each in INDICES.values()]
    frame = pd.DataFrame([*rows, *_OTHER_INDICES], columns=["Index", "Name", "Meaning", "Ideal"])
    return table(frame, {name: (name, TEXT) for name in frame})


def methods(found: Findings) -> Table:
    frame = pd.DataFrame(found.descriptions.items(), columns=["method", "about"])
    return table(frame, _METHOD | {"about": ("Algorithm", TEXT)})


def silhouettes(found: Findings) -> Table:
    frame = pd.DataFrame(found.clusters.silhouettes.items(), columns=["clusters", "silhouette"])
    return table(frame, {"clusters": ("Clusters", TEXT), "silhouette": ("Silhouette (ideal 1)", ".2f")})


def division_scores(ranks: pd.DataFrame) -> pd.Series:
    return ranks.groupby("split")["score"].sum().rename(DIVISIONS)


def correlations(found: Findings) -> Table:
    about = pd.DataFrame([vars(each) for each in found.correlations], columns=["name", "source"])
    scores = about.join(found.scores(), on="name").sort_values("r2_ln", ascending=False)
    columns = {"r2_ln": ("R² of ln CBR", ".2f"), "r2": ("R²", ".2f")}
    columns |= {name: _INDICES[name] for name in ("r", "mae", "rmse", "a20")}
    weak = {"weak": ("Weak", ".0f"), "weak_missed": ("Weak, missed", ".0f")} if scores["weak"].any() else {}
    return table(scores, {"source": ("Correlation", TEXT)} | _N | columns | weak, why="R needs predictions that vary.")


def equations(found: Findings) -> Table:
    published = [vars(each) for each in found.correlations if each.equation]
    headings = {"source": "Correlation", "equation": "CBR", "scope": "Made for", "sureness": "Coefficients"}
    return table(pd.DataFrame(published), {name: (heading, TEXT) for name, heading in headings.items()})


def statistics(tests: pd.DataFrame) -> Table:
    headings = {"mean": "Mean", "std": "SD", "min": "Least", "25%": "25%", "50%": "Median", "75%": "75%", "max": "Most"}
    headings |= {"skewness": "Skewness", "kurtosis": "Kurtosis"}
    frame = soils.describe(tests).rename(soils.LABELS).reset_index()
    columns = {"index": ("", TEXT), "count": ("Tests", ",.0f")}
    shown = table(frame, columns | {name: (heading, ".2f") for name, heading in headings.items()})
    if non_plastic := int(tests["non_plastic"].sum()):
        note = f"Non-plastic soils ({non_plastic:,} here) have no plastic limit, and count as PI 0. {shown.note}"
        return replace(shown, note=note)
    return shown


def division_statistics(found: Findings) -> dict[str, Table]:
    return {
        f"{label}, {rows} rows": statistics(found.data.tests.loc[found.rows(found.winner, split, subset).index])
        for split, label in DIVISIONS.items()
        for subset, rows in (("train", "training"), ("test", "test"))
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
    return table(rows, _MODEL | columns, found.winner, "The reason is given above.")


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
    rows = found.rows(papers.DIAZ[-1], "kfold", "train")
    removed = found.data.tests.loc[rows.index[rows["screened"].astype(bool)]]
    names = [*soils.usable_inputs(found.data.tests, papers.DIAZ_INPUTS), "cbr"]
    columns = {"sample_id": ("Sample", TEXT), "row": ("Row", "d")}
    columns |= {name: (soils.LABELS[name], ".4g") for name in names}
    for name in ("ll", "pl", "pi"):
        removed[name] = removed[name].astype(object).mask(removed["non_plastic"] & ~(removed[name] > 0), "non-plastic")
    return table(removed, columns, why="The samples give no result for that test.")


def comparison(found: Findings) -> Table:
    by_method = found.comparison.groupby("method", sort=False)
    frame = by_method.mean().join(by_method.std().add_suffix("_sd")).reset_index()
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
    return table(frame[frame["n"] > 0], _METHOD | {"range": ("Measured CBR", TEXT)} | _N | columns, found.winner)
