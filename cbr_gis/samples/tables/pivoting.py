"""A table with a row for each test, as a laboratory's database gives it, turned into a row for each sample."""

from dataclasses import replace

import numpy as np
import pandas as pd

from cbr_gis.samples.schema import LOCATION_FIELDS
from cbr_gis.samples.tables.headers import Header, meaning_of
from cbr_gis.samples.tables.layout import Sheet
from cbr_gis.samples.tables.matching import CBR_FIELDS, RESULT_FIELDS
from cbr_gis.samples.tables.reshaping import without_dittos
from cbr_gis.samples.tables.small import each_text, texts
from cbr_gis.samples.vocabulary import WORDS, words

_IDENTITY = {*LOCATION_FIELDS, "sample_id", "hole", "route", "side", "layer", "stabiliser"}


def pivoted(sheet: Sheet) -> Sheet:
    """The sheet with a column for each test that it names; any other sheet as it is."""
    values, units = _headed(sheet, "test_value"), _headed(sheet, "test_unit")
    if len(values) != 1 or not len(sheet.rows):
        return sheet
    results = {at: np.isin(_fields(sheet, at), (*RESULT_FIELDS, "sieve")).sum() for at in _headed(sheet, "test_name")}
    others = [at for at in range(len(sheet.headers)) if at not in (*results, *values, *units)]
    fields = {at: meaning_of(sheet.headers[at]).field for at in others}
    identity = [at for at, field in fields.items() if field in _IDENTITY]
    if not identity or not any(results.values()) or any(field in CBR_FIELDS for field in fields.values()):
        return sheet
    named = max(results, key=results.__getitem__)

    cells = pd.DataFrame({at: without_dittos(texts(column)) for at, column in enumerate(sheet.columns)}, dtype=object)
    cells = cells.mask(cells == "")
    test = pd.Series(each_text(sheet.columns[named], str.casefold))
    sample = _sample_numbers(cells[identity], test)
    # What is said beside a CBR, such as its condition, comes before what is said beside another test.
    cbr_first = np.argsort(~np.isin(_fields(sheet, named), CBR_FIELDS), kind="stable")
    about = cells.iloc[cbr_first][others].groupby(sample).first()
    wide = pd.DataFrame({"sample": sample, "test": test, "value": cells[values[0]]})
    labels = cells[[named, *units]].groupby(test, sort=False).first().fillna("")
    wide = wide.pivot(index="sample", columns="test", values="value")[labels.index]
    note = f"{sheet.source} has a row for each test, and those of one sample were brought together."
    return replace(
        sheet,
        headers=[*(sheet.headers[at] for at in others), *(Header(tuple(label)) for label in labels.to_numpy())],
        columns=[column.fillna("").to_numpy(object) for part in (about, wide) for _, column in part.items()],
        rows=pd.Series(sheet.rows).groupby(sample).first().to_numpy(),
        faults={int(sample[at]): fault for at, fault in sheet.faults.items()},
        notes=(*sheet.notes, note),
    )


def _headed(sheet: Sheet, role: str) -> list[int]:
    return [at for at, header in enumerate(sheet.headers) if words(header.text) in WORDS[role]]


def _fields(sheet: Sheet, at: int) -> np.ndarray:
    """The field that each cell of a column names."""
    return each_text(sheet.columns[at], lambda text: meaning_of(Header((text,))).field)


def _sample_numbers(identity: pd.DataFrame, test: pd.Series) -> pd.Series:
    """Each row's sample. A row that does not say belongs to the one above, and a repeated test starts another."""
    sample = identity.fillna("").groupby(list(identity), sort=False).ngroup()
    sample = sample.where(identity.notna().any(axis=1)).ffill().fillna(-1)
    repeat = test.groupby([sample, test]).cumcount()
    return test.groupby([sample, repeat], sort=False).ngroup()
