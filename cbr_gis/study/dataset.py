"""The samples of a study, and their folds, which keep each group (a report, stretch or hole) whole.

A method sees only its training rows, and only index tests when it predicts.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.impute import SimpleImputer
from sklearn.metrics import silhouette_score
from sklearn.model_selection import GroupKFold, KFold
from sklearn.preprocessing import minmax_scale

from cbr_gis.errors import InputError, import_extra
from cbr_gis.messages import count
from cbr_gis.samples.schema import Status
from cbr_gis.soil.holes import borrow_index_tests
from cbr_gis.soil.inputs import INDEX_TESTS, index_tests
from cbr_gis.soil.kinds import Results, results_of

FEWEST_TESTS = 10
_NAMING_COLUMNS = ["sample_id", "route", "chainage", "source", "row"]
_MODEL_COLUMNS = [*INDEX_TESTS, "d60", "non_plastic", "compaction", "soil", "consistency", "uscs"]
TEST_SHARE = 0.2
MOST_CLUSTERS = 8
STRETCHES = 20
_NEEDS = {"report": "a report column", "hole": "a hole column", "stretch": "chainages or coordinates"}


@dataclass(frozen=True)
class Fold:
    """One division. `train` and `test` are row labels of the study's table, in the order of the file."""

    split: str
    number: int
    train: pd.Index
    test: pd.Index


@dataclass(frozen=True)
class Dataset:
    """`table` is a samples table with `group`, whose `cbr` is NaN for a row that has only index tests."""

    table: pd.DataFrame
    grouped_by: str
    threshold: float
    available: int  # CBR tests, before any draw
    notes: tuple[str, ...]
    unscored: pd.Series  # for each weak result that cannot be scored, by its place in the samples, why not

    @cached_property
    def tests(self) -> pd.DataFrame:
        return self.table.dropna(subset="cbr")

    def training(self, fold: Fold) -> pd.DataFrame:
        """The training tests, and the rows with no CBR (they help to fill gaps) outside the test rows' groups."""
        table = self.table
        untested = table["cbr"].isna() & ~table["group"].isin(table.loc[fold.test, "group"])
        return table.loc[untested | table.index.isin(fold.train), [*_MODEL_COLUMNS, "cbr", "group"]]

    def without_results(self, rows: pd.Index) -> pd.DataFrame:
        """The index tests of some rows, and nothing else."""
        return self.table.loc[rows, _MODEL_COLUMNS]


def make_dataset(
    table: pd.DataFrame, kind: str, group_by: str, threshold: float, most_tests: int, seed: int
) -> Dataset:
    """Keep the valid rows that have an index test, with their result of one `kind` as `cbr`."""
    results, table = Results.of(table, kind), borrow_index_tests(table)
    cbr = results_of(table, kind).where(results.bound == 0)
    table = table.assign(cbr=cbr, **index_tests(table))
    informed = table[list(INDEX_TESTS)].notna().any(axis=1)
    notes = []
    if bounds := int(np.count_nonzero(results.bound)):
        notes.append(
            f"The saved model also learns from {count(bounds, 'result')} too soft to test, or given as a bound."
        )
    if unpredictable := int((~informed & cbr.notna()).sum()):
        notes.append(f"{count(unpredictable, 'CBR test')} with no index test cannot be predicted, and took no part.")
    bounded = (results.bound < 0) & (results.log_cbr <= np.log(threshold))
    causes = {
        "too soft to test": bounded & ~(results_of(table, kind) > 0),
        "given only as a bound": bounded,
        "without an index test": ~informed & (cbr < threshold),
    }
    unscored = pd.Series(np.select(list(causes.values()), list(causes), "")).loc[lambda cause: cause != ""]
    table = table[informed & (table["status"] != Status.SET_ASIDE)]
    measured = table["cbr"].dropna()
    if len(measured) < FEWEST_TESTS:
        raise InputError(
            f"A study needs at least {FEWEST_TESTS} samples that have both a CBR test and an index test, but these "
            f"have {len(measured)}. See how the columns were read with `cbr-gis check`. `train` and `map` need fewer."
        )
    if measured.nunique() == 1:
        raise InputError(
            f"Every CBR is {measured.iloc[0]:g}, so there is nothing for a method to predict. "
            "See how the columns were read with `cbr-gis check`."
        )
    if len(measured) > most_tests:
        notes.append(
            f"Methods were compared on {most_tests:,} of the {len(measured):,} CBR tests, drawn at random. "
            "The saved model learns from all of them."
        )
    random = np.random.default_rng(seed)
    spare = [random.permutation(rows)[most_tests:] for rows in (measured.index, table.index.difference(measured.index))]
    table = table.drop(np.concatenate(spare))
    grouped_by, groups = choose_groups(table, group_by, seed)
    # The table is sent to a worker with every job, so it keeps only what is read.
    table = table[[*_MODEL_COLUMNS, *_NAMING_COLUMNS, "cbr", *table.filter(regex="^compare:")]]
    return Dataset(table.assign(group=groups), grouped_by, threshold, len(measured), tuple(notes), unscored)


def random_folds(rows: pd.Index, split: str, folds: int, seed: int) -> list[Fold]:
    """Shuffled folds, fewer if any would have under two rows."""
    splitter = KFold(min(folds, len(rows) // 2), shuffle=True, random_state=seed)
    return [Fold(split, i + 1, rows[train], rows[test]) for i, (train, test) in enumerate(splitter.split(rows))]


def kfold_division(rows: pd.Index, seed: int) -> Fold:
    """The 80/20 division of both papers: the first of five shuffled folds is the test set."""
    return random_folds(rows, "kfold", round(1 / TEST_SHARE), seed)[0]


def grouped_folds(groups: pd.Series, folds: int, seed: int) -> list[Fold]:
    """Folds of about equal size that never part a group. Every row is a test row once."""
    codes, names = pd.factorize(groups)
    shuffled = np.random.default_rng(seed).permutation(len(names))[codes]
    splits = GroupKFold(min(folds, len(names))).split(codes, groups=shuffled)
    return [Fold("grouped", i + 1, groups.index[train], groups.index[test]) for i, (train, test) in enumerate(splits)]


def fcm_division(inputs: pd.DataFrame, seed: int) -> tuple[Fold, dict[int, float]]:
    """A fifth of each fuzzy cluster of soils as the test set; and the silhouette of each number of clusters tried.

    Soils are clustered by their index tests, never their CBR, into the number that has the best silhouette.
    """
    cmeans = import_extra("skfuzzy", "study").cmeans
    x = minmax_scale(SimpleImputer(strategy="median").fit_transform(inputs.dropna(axis=1, how="all")))
    random = np.random.default_rng(seed)
    labels, silhouettes = {1: np.zeros(len(x), int)}, {}
    for clusters in range(2, min(MOST_CLUSTERS, len(x) // 4) + 1):
        start = random.dirichlet(np.ones(clusters), len(x)).T
        labels[clusters] = cmeans(x.T, clusters, m=2, error=1e-5, maxiter=300, init=start)[1].argmax(axis=0)
        if len(set(labels[clusters])) > 1:
            silhouettes[clusters] = float(silhouette_score(x, labels[clusters]))
    best = labels[max(silhouettes, key=silhouettes.__getitem__, default=1)]
    shuffled = np.random.default_rng(seed).permutation(len(x))
    by_cluster = shuffled[np.argsort(best[shuffled], kind="stable")]
    tested = np.isin(np.arange(len(x)), by_cluster[:: round(1 / TEST_SHARE)])
    return Fold("fcm", 1, inputs.index[~tested], inputs.index[tested]), silhouettes


def choose_groups(table: pd.DataFrame, group_by: str, seed: int) -> tuple[str, pd.Series]:
    """What the rows are grouped by, and each row's group.

    "auto" takes the first of report, stretch and hole that labels most CBR tests and makes five groups, none with over
    half of them; failing all, "sample". A row with no label goes with its hole.
    """
    tested = table["cbr"].notna()
    holes = _named("hole", table["hole_id"])
    fewest_groups, fewest_left = (5, tested.sum() / 2) if group_by == "auto" else (3, 5)
    for kind in ("report", "stretch", "hole") if group_by == "auto" else (group_by,):
        if kind == "hole":
            labels = holes.where(table["hole"] != "")
        else:
            labels = _stretches(table, tested, seed) if kind == "stretch" else _named(kind, table[kind])
            labels = labels.groupby(holes).transform("first")  # a hole is never parted
        groups, found = labels.fillna(holes), labels[tested].nunique()
        left = tested.sum() - groups[tested].value_counts().max()  # to train on, when the largest group is held out
        if labels[tested].notna().mean() >= 0.5 and found >= fewest_groups and left >= fewest_left:
            return kind, groups
        if group_by != "auto":
            raise InputError(
                f"--group-by {kind} needs {_NEEDS[kind]} for most CBR tests, making at least {fewest_groups} groups "
                f"with {fewest_left} tests outside the largest. These samples make {count(found, 'group')}. "
                "Choose another --group-by, or match the column with --column."
            )
    return "sample", "row " + table.index.to_series().astype(str)


def _named(kind: str, names: pd.Series) -> pd.Series:
    return (f"{kind} " + names).where(names != "").astype(object)


def _stretches(table: pd.DataFrame, tested: pd.Series, seed: int) -> pd.Series:
    """Neighbours together, by chainage or else by coordinates. An alignment is not needed."""
    by_chainage = table["chainage"][tested].count() >= table["x"][tested].count()
    places = table[["chainage"] if by_chainage else ["x", "y"]].dropna()
    known = places[tested[places.index]]
    labels = pd.Series(np.nan, table.index, object)
    if len(known):
        if by_chainage:  # each route lies beyond the last
            places = places.add(pd.factorize(table["route"][places.index])[0] * 1e8, axis=0)
        known = places.loc[known.index].drop_duplicates()
        stretches = KMeans(min(STRETCHES, max(len(known) // 2, 1)), n_init=3, random_state=seed).fit(known)
        labels[places.index] = [f"stretch {label + 1}" for label in stretches.predict(places)]
    return labels
