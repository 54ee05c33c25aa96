"""A layer as Arrow columns, which GDAL writes twice as fast as it does row by row."""

from typing import Any

import nanoarrow as na
import numpy as np
import pandas as pd
import shapely

GEOMETRY = "geom"


def as_arrow(table: pd.DataFrame) -> na.ArrayStream:
    """The table's columns, with its geometry as WKB in `GEOMETRY`. SQLite stores NaN as NULL."""
    columns = {name: _column(values) for name, values in pd.DataFrame(table).items() if name != "geometry"}
    columns[GEOMETRY] = na.c_array(shapely.to_wkb(table["geometry"].to_numpy()).tolist(), na.binary())
    schema = na.struct({name: column.schema for name, column in columns.items()})
    return na.ArrayStream(na.c_array_from_buffers(schema, len(table), [None], children=list(columns.values())))


def _column(column: pd.Series) -> Any:
    kind = column.dtype.kind
    if kind in "fiu":
        dtype, schema = (np.float64, na.float64()) if kind == "f" else (np.int64, na.int64())
        return na.c_array(np.ascontiguousarray(column, dtype) if len(column) else [], schema)
    return na.c_array(plain_values(column), na.bool_() if kind == "b" else na.string())


def plain_values(column: pd.Series) -> list[Any]:
    """Python's own numbers, flags or text. Missing text is None."""
    if column.dtype.kind in "fiub":
        return column.tolist()
    return column.astype("string").to_numpy(object, na_value=None).tolist()
