"""Which tests are held out together."""

import numpy as np
import pandas as pd

from cbr_gis.soil.committee import TESTS_FOR_TREES
from cbr_gis.soil.holes import hole_numbers

_FOLDS_WHEN_FEW, _FOLDS = 8, 4


def fold_count(tests: int) -> int:
    """More folds when tests are few, so that each fit keeps most of them."""
    return _FOLDS_WHEN_FEW if tests < TESTS_FOR_TREES else _FOLDS


def deal_folds(groups: np.ndarray, folds: int, seed: int) -> np.ndarray:
    """A fold for each row, with groups kept whole. Groups that are already few enough become the folds, in order."""
    codes = np.unique(groups, return_inverse=True)[1]
    sizes = np.bincount(codes)
    if len(sizes) <= folds:
        return codes
    order = np.random.default_rng(seed).permutation(len(sizes))
    fold_of, totals = np.empty(len(sizes), int), np.zeros(folds, int)
    for group in order[np.argsort(-sizes[order], kind="stable")]:
        fold_of[group] = totals.argmin()
        totals[fold_of[group]] += sizes[group]
    return fold_of[codes]


def default_groups(table: pd.DataFrame) -> np.ndarray:
    """Reports if there are enough to fold by, else holes, else rows. A row with no report goes with its hole."""
    holes = hole_numbers(table)
    reports = pd.factorize(table.reindex(columns=["report"])["report"].replace("", None))[0]
    by_report = np.where(reports < 0, holes, 3 * len(table) + reports)
    if len(np.unique(by_report)) >= _FOLDS_WHEN_FEW:
        return by_report
    return holes if len(np.unique(holes)) > 1 else np.arange(len(table))
