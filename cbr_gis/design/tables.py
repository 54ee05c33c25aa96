"""Small tables, of which a network needs thousands."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd


def typed_table(rows: Sequence[tuple[Any, ...]], types: Mapping[str, type]) -> pd.DataFrame:
    """A table whose columns have their types even with no rows. `DataFrame.astype` takes several times as long.

    >>> typed_table([], {"depth": float, "decided": bool}).dtypes.tolist()
    [dtype('float64'), dtype('bool')]
    """
    columns = zip(*rows, strict=True) if rows else [()] * len(types)
    typed = zip(types.items(), columns, strict=True)
    return pd.DataFrame({name: np.array(column, kind) for (name, kind), column in typed})
