"""The report's tables, as text ready to show."""

from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

from cbr_gis.study import papers, soils
from cbr_gis.study.boosting import Boosting
from cbr_gis.study.conduct import Findings
from cbr_gis.study.report.charts import DIVISIONS
from cbr_gis.study.scores import INDICES, accuracy, cover_by_range
from cbr_gis.study.verdict import verma_leaders, verma_methods

TEXT = "s"
Formats = dict[str, tuple[str, str]]
# The heading and format of each column. Any other holds text, and is headed by its own name.
_COLUMNS = {name: (index.label, f".{index.decimals}f") for name, index in INDICES.items()} | {
    "method": ("Method", TEXT),
    "split": ("Division", TEXT),
    "subset": ("Rows", TEXT),
    "silhouette": ("Silhouette (ideal 1)", ".2f"),
    "range": ("Measured CBR", TEXT),
    "n": ("Tests", ",.0f"),
    "crps": ("CRPS", ".2f"),
    "crps_ln": ("CRPS of ln CBR", ".3f"),
    "r2_ln": ("R² of ln CBR", ".2f"),
    "cover_90": ("In 90% range", ".0%"),
    "weak": ("Weak", ".0f"),
    "weak_missed": ("Weak, missed", ".0f"),
    "weak_unflagged": ("Weak, not flagged", ".0f"),
    "sound_flagged": ("Sound, flagged", ".0f"),
    "residual_mean": ("Residual mean", ".2f"),
    "residual_median": ("Median", ".2f"),
    "residual_sd": ("SD", ".2f"),
    "durbin_watson": ("Durbin–Watson", ".2f"),
    "train": ("Training score", ".1f"),
    "test": ("Test score", ".1f"),
    "sp": ("Sp", ".2f"),
    "sp_score": ("Sp score", ".1f"),
    "score": ("Final score", ".1f"),
    "rank": ("Rank", "d"),
    "overfitting_ratio": ("Overfitting ratio", ".2f"),
    "cover_1sd": ("In ±1 sd", ".0%"),
    "cover_2sd": ("In ±2 sd", ".0%"),
    "width_1sd": ("Width", ".1f"),
    "width_2sd": ("Width", ".1f"),
}
_SHORT_R2 = {"r2": ("R²", ".2f")}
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


def table(
    frame: pd.DataFrame,
    names: Iterable[str],
    winner: str = "",
    why: str = _UNDEFINED,
    note: str = "",
    own: Formats | None = None,
) -> Table:
    """The named columns, less any with no value. `why` explains those, and any dash. `own` adds to `_COLUMNS`."""
    columns = {name: (_COLUMNS | (own or {})).get(name, (name, TEXT)) for name in names}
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
        note + " ".join([*notes, why] if notes else []),
    )


def of_rows(rows: Iterable[Iterable[object]], *names: str) -> Table:
    """As `table`, from plain rows."""
    return table(pd.DataFrame(rows, columns=list(names)), names)


def _cell(value: object, form: str) -> str:
    if pd.isna(value):
        return "–"
    if form == TEXT or isinstance(value, str):
        return str(value)
    return format(value, form if form[-1] == "d" else "z" + form).replace("-", "−").replace("inf", "∞")


def held_out(found: Findings) -> Table:
    scores = found.scores().loc[[name for name in found.descriptions if name != papers.TUNED]]
    weak = ["weak_missed", "weak_unflagged"] if scores["weak"].any() else []
    names = ["method", "crps_ln", "r2_ln", "r2", "mae", "rmse", "cover_90", *weak, "sound_flagged"]
    scores = scores.sort_values(["crps_ln", "rmse"]).reset_index()
    return table(scores, names, found.winner, "Such a method gives no range.", own=_SHORT_R2)


def three_algorithms(found: Findings) -> Table:
    names = {name: label for label, name in verma_methods(found).items()}
    scores = found.scores().loc[list(names)].sort_values("rmse").rename(names).reset_index()
    first, *tied = verma_leaders(found)
    return table(scores, ["method", "rmse", "r2", "a20"], "" if tied else first, own={"method": ("Held out", TEXT)})


def glossary() -> Table:
    rows = [(each.label, each.name, each.meaning, f"{each.ideal:g}") for each in INDICES.values()]
    return of_rows([*rows, *_OTHER_INDICES], "Index", "Name", "Meaning", "Ideal")


def division_scores(ranks: pd.DataFrame) -> pd.Series:
    return ranks.groupby("split")["score"].sum().rename(DIVISIONS)


def correlations(found: Findings) -> Table:
    sources = pd.Series({each.name: each.source for each in found.correlations}, name="Correlation")
    scores = sources.to_frame().join(found.scores()).sort_values("r2_ln", ascending=False)
    weak = ["weak", "weak_missed"] if scores["weak"].any() else []
    names = ["Correlation", "n", "r2_ln", "r2", "r", "mae", "rmse", "a20", *weak]
    return table(scores, names, why="R needs predictions that vary.", own=_SHORT_R2)


def equations(found: Findings) -> Table:
    rows = [(each.source, each.equation, each.scope, each.sureness) for each in found.correlations if each.equation]
    return of_rows(rows, "Correlation", "CBR", "Made for", "Coefficients")


def statistics(tests: pd.DataFrame) -> Table:
    """A row for each test that has a value. Kurtosis is the excess over a normal curve's."""
    values = tests[list(soils.LABELS)].dropna(axis=1, how="all").rename(columns=soils.LABELS)
    frame = values.describe().T.assign(skewness=values.skew(), kurtosis=values.kurt()).reset_index()
    headings = ["Mean", "SD", "Least", "25%", "Median", "75%", "Most", "Skewness", "Kurtosis"]
    frame.columns, note = ["", "n", *headings], ""
    if non_plastic := int(tests["non_plastic"].sum()):
        note = f"Non-plastic soils ({non_plastic:,} here) have no plastic limit, and count as PI 0. "
    return table(frame, frame, note=note, own={each: (each, ".2f") for each in headings})


def division_statistics(found: Findings) -> dict[str, Table]:
    return {
        f"{label}, {rows} rows": statistics(found.data.tests.loc[found.rows(found.winner, split, subset).index])
        for split, label in DIVISIONS.items()
        for subset, rows in (("train", "training"), ("test", "test"))
    }


def grid_choices(found: Findings) -> Table:
    rows = []
    for trial in found.trials:
        if trial.chosen and trial.fold.split in DIVISIONS:
            chosen = ", ".join(f"{name} {value:g}" for name, value in trial.chosen.items())
            rows.append((trial.method, trial.fold.split, soils.named(trial.inputs), chosen))
    return of_rows(rows, "method", "split", "Inputs", "Chosen")


def indices(found: Findings, subset: str) -> Table:
    return table(found.on_both_divisions.query("subset == @subset"), ["method", "split", *INDICES], found.winner)


def accuracies(found: Findings, subset: str) -> Table:
    rows = found.on_both_divisions.query("subset == @subset")
    rows = rows.assign(**{name: [accuracy(name, value) for value in rows[name]] for name in INDICES})
    in_percent = {name: (index.label.removesuffix(" %"), ".1f") for name, index in INDICES.items()}
    return table(rows, ["method", "split", *INDICES], found.winner, "The reason is given above.", own=in_percent)


def screened(found: Findings) -> Table:
    rows = found.rows(papers.DIAZ[-1], "kfold", "train")
    removed = found.data.tests.loc[rows.index[rows["screened"].astype(bool)]]
    names = [*soils.usable_inputs(found.data.tests, papers.DIAZ_INPUTS), "cbr"]
    columns = {"sample_id": ("Sample", TEXT), "row": ("Row", "d")}
    columns |= {name: (soils.LABELS[name], ".4g") for name in names}
    for name in ("ll", "pl", "pi"):
        removed[name] = removed[name].astype(object).mask(removed["non_plastic"] & ~(removed[name] > 0), "non-plastic")
    return table(removed, columns, why="The samples give no result for that test.", own=columns)


def comparison(found: Findings) -> Table:
    by_method = found.comparison.groupby("method", sort=False)
    frame = by_method.mean().join(by_method.std().add_suffix("_sd")).reset_index()
    columns = {"r2": ("Mean R²", ".3f"), "r2_sd": ("SD", ".3f"), "mae": ("Mean MAE", ".2f"), "mae_sd": ("SD", ".2f")}
    return table(frame, ["method", *columns], own=columns)


def tuned_values(used: Boosting) -> Table:
    names = {"base": "Base learner", "trees": "Trees (n_estimators)", "rounds": "Rounds (n_estimators)"}
    rows = [(names.get(name, name), str(paper), str(getattr(used, name))) for name, paper in vars(Boosting()).items()]
    return of_rows(rows, "Setting", "Paper", "Tuned here")


def residuals(found: Findings, methods: list[str]) -> Table:
    rows = found.metrics[(found.metrics["split"] == "kfold") & found.metrics["method"].isin(methods)]
    about = ["residual_mean", "residual_median", "residual_sd", "durbin_watson"]
    return table(rows, ["method", "subset", "r2", "mae", "rmse", "a20", "crps", *about], found.winner)


def cover(found: Findings, methods: list[str], split: str) -> Table:
    frame = pd.concat(cover_by_range(found.rows(name, split)).assign(method=name) for name in methods)
    names = ["method", "range", "n", "cover_1sd", "width_1sd", "cover_2sd", "width_2sd"]
    return table(frame[frame["n"] > 0], names, found.winner)
