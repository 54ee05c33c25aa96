"""Folds of training and test rows, and the groups (reports, stretches or holes) that a fold keeps whole."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.impute import SimpleImputer
from sklearn.metrics import silhouette_score
from sklearn.model_selection import GroupKFold, KFold
from sklearn.preprocessing import minmax_scale

from cbr_gis.errors import InputError, import_extra
from cbr_gis.messages import count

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
class Clusters:
    """The fuzzy c-means cluster of each row, and the silhouette of each number of clusters that was tried."""

    labels: np.ndarray
    silhouettes: dict[int, float]


def random_folds(rows: pd.Index, split: str, folds: int, seed: int) -> list[Fold]:
    """Shuffled folds, fewer if any would have under two rows."""
    splitter = KFold(min(folds, len(rows) // 2), shuffle=True, random_state=seed)
    return [Fold(split, i + 1, rows[train], rows[test]) for i, (train, test) in enumerate(splitter.split(rows))]


def kfold_division(rows: pd.Index, seed: int) -> Fold:
    """The 80/20 division of both papers: the first of five shuffled folds is the test set."""
    return random_folds(rows, "kfold", round(1 / TEST_SHARE), seed)[0]


def fcm_division(rows: pd.Index, clusters: Clusters, seed: int) -> Fold:
    """A fifth of each cluster is the test set."""
    shuffled = np.random.default_rng(seed).permutation(len(rows))
    by_cluster = shuffled[np.argsort(clusters.labels[shuffled], kind="stable")]
    tested = np.isin(np.arange(len(rows)), by_cluster[:: round(1 / TEST_SHARE)])
    return Fold("fcm", 1, rows[~tested], rows[tested])


def grouped_folds(groups: pd.Series, folds: int, seed: int) -> list[Fold]:
    """Folds of about equal size that never part a group. Every row is a test row once."""
    codes, names = pd.factorize(groups)
    shuffled = np.random.default_rng(seed).permutation(len(names))[codes]
    splits = GroupKFold(min(folds, len(names))).split(codes, groups=shuffled)
    return [Fold("grouped", i + 1, groups.index[train], groups.index[test]) for i, (train, test) in enumerate(splits)]


def fuzzy_clusters(inputs: pd.DataFrame, seed: int) -> Clusters:
    """Cluster soils by their index tests, never their CBR, with the number of clusters that has the best silhouette."""
    cmeans = import_extra("skfuzzy", "study").cmeans
    x = minmax_scale(SimpleImputer(strategy="median").fit_transform(inputs.dropna(axis=1, how="all")))
    random = np.random.default_rng(seed)
    labels, silhouettes = {}, {}
    for clusters in range(2, min(MOST_CLUSTERS, len(x) // 4) + 1):
        start = random.dirichlet(np.ones(clusters), len(x)).T
        membership = cmeans(x.T, clusters, m=2, error=1e-5, maxiter=300, init=start)[1]
        labels[clusters] = membership.argmax(axis=0)
        if len(set(labels[clusters])) > 1:
            silhouettes[clusters] = float(silhouette_score(x, labels[clusters]))
    if not silhouettes:
        return Clusters(np.zeros(len(x), int), {})
    return Clusters(labels[max(silhouettes, key=silhouettes.__getitem__)], silhouettes)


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
