"""Ways to divide the CBR tests into training and test rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.impute import SimpleImputer
from sklearn.metrics import silhouette_score
from sklearn.model_selection import GroupKFold, KFold
from sklearn.preprocessing import minmax_scale

from cbr_gis.errors import import_extra

TEST_SHARE = 0.2
MOST_CLUSTERS = 8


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
