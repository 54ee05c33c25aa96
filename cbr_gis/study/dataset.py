"""The samples of a study. A method sees only its training rows, and only index tests when it predicts."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from cbr_gis.errors import InputError
from cbr_gis.messages import count
from cbr_gis.samples.schema import Status
from cbr_gis.soil.holes import borrow_index_tests
from cbr_gis.soil.inputs import INDEX_TESTS, index_tests
from cbr_gis.soil.kinds import Results, results_of
from cbr_gis.study.divisions import Fold, choose_groups

FEWEST_TESTS = 10
_NAMING_COLUMNS = ["sample_id", "route", "chainage", "source", "row"]
_MODEL_COLUMNS = [*INDEX_TESTS, "d60", "non_plastic", "compaction", "soil", "consistency", "uscs"]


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
