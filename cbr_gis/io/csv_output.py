"""A table of samples as CSV."""

import codecs
import sys
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from cbr_gis.io.publish import publishing

_FORMULA = r"^(?=[=+\-@\t\r])"


def write_csv(table: pd.DataFrame, path: Path | None, inputs: Iterable[Path] = ()) -> None:
    """Write UTF-8 to a file or to standard output. Text that a spreadsheet would run gets an apostrophe before it.

    A file begins with a byte-order mark, without which Excel garbles accents.
    """
    texts = table.select_dtypes(exclude=["number", "bool"])
    safe = table.assign(**{name: texts[name].replace(_FORMULA, "'", regex=True) for name in texts})
    data = safe.to_csv(index=False, float_format="%.12g", lineterminator="\n").encode()
    if path is None:
        sys.stdout.buffer.write(data)
        sys.stdout.flush()
        return
    with publishing(path.parent, inputs) as staging:
        (staging / path.name).write_bytes(codecs.BOM_UTF8 + data)
