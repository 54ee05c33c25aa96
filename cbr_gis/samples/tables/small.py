"""Any small table as people save it, for formation levels, treatments and kilometre posts."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cbr_gis.errors import InputError
from cbr_gis.io.numerals import cell_text, decimal_mark, read_numbers, settled_mark
from cbr_gis.io.text import existing_file
from cbr_gis.io.workbooks import read_grids
from cbr_gis.samples.tables.layout import Sheet, find_tables
from cbr_gis.settings import Settings


def read_table(path: str | Path, settings: Settings) -> pd.DataFrame:
    """The first table of a CSV file or workbook, indexed by row number. Columns of plain numbers become floats."""
    path = existing_file(path)
    sheet = next(
        (sheet for grid in read_grids(path) if not grid.hidden for sheet in find_tables(grid) if len(sheet.rows)), None
    )
    if sheet is None:
        raise InputError(f"{path.name} has no rows under a header. Give a table with a header row.")
    for at, fault in sheet.faults.items():
        raise InputError(f"{sheet.source}, row {sheet.rows[at]}: {fault}. Mend the row.")
    decimal = with_decimal_mark(settings, sheet).decimal
    columns = {}
    for at, (header, cells) in enumerate(zip(sheet.headers, sheet.columns, strict=True)):
        name = header.text if header.text and header.text not in columns else f"{header.text} (column {at + 1})"
        if (read_numbers(cells).form == "").all():
            columns[name] = read_numbers(cells, settled_mark(cells, decimal, f"{sheet.source}, column {name!r}")).value
        else:
            columns[name] = texts(cells)
    return pd.DataFrame(columns, index=sheet.rows)


def with_decimal_mark(settings: Settings, sheet: Sheet) -> Settings:
    """The settings with the decimal mark that the sheet's numbers show, unless the user has given one."""
    if settings.decimal != "auto":
        return settings
    numeric = (cells[:500] for cells in sheet.columns if np.isfinite(read_numbers(cells[:50]).value).any())
    return replace(settings, decimal=decimal_mark(numeric) or "auto")


def texts(cells: np.ndarray) -> np.ndarray:
    """Cells as text, without the apostrophe that stops a spreadsheet from running a formula."""
    shown = [cell_text(cell) for cell in cells.tolist()]
    return np.array([text[1:] if text[:2] in ("'=", "'+", "'-", "'@") else text for text in shown], dtype=object)


def each_text(cells: np.ndarray, read: Callable[[str], Any]) -> np.ndarray:
    """Apply `read` to the text of each cell, once for each distinct cell."""
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    results = np.array([read(text) for text in texts(distinct)])
    return (results.astype(object) if results.dtype.kind == "U" else results)[codes]
