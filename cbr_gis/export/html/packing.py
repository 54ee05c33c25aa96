"""Columns of numbers and text in few bytes. `scripts/packed.js` unpacks them."""

import json
import zlib
from base64 import b64encode
from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup
from numpy.typing import ArrayLike

Packed = dict[str, Any]

_HIGHEST_CBR = 655  # hundredths of it fit two bytes


def floats(values: ArrayLike, kind: str = "f4") -> Packed:
    """Numbers, with NaN for none. "f4" keeps seven digits and "f8" all."""
    return {"kind": kind, "base64": b64encode(np.asarray(values, f"<{kind}").tobytes()).decode()}


def integers(values: ArrayLike) -> Packed:
    """Whole numbers or flags, in the smallest type that holds them, and as runs if most repeat the one before.

    >>> integers([0, 255])["kind"], integers([-1, 255])["kind"]
    ('u1', 'i2')
    >>> integers([7] * 9)["runs"] == integers([9])
    True
    """
    values = np.asarray(values, np.int64)
    starts = np.flatnonzero(np.diff(values, prepend=values[:1] - 1))
    if len(starts) * 3 < len(values):
        return integers(values[starts]) | {"runs": integers(np.diff(starts, append=len(values)))}
    low, high = values.min(initial=0), values.max(initial=0)
    kinds = (kind for kind in ("u1", "i1", "u2", "i2", "i4") if np.iinfo(kind).min <= low <= high <= np.iinfo(kind).max)
    return floats(values, next(kinds, "f8"))


def differences(values: ArrayLike, unit: float) -> Packed:
    """Numbers that change little from one to the next, to the nearest `unit`."""
    return integers(np.diff(np.round(np.asarray(values, float) / unit), prepend=0)) | {
        "unit": unit,
        "differences": True,
    }


def predictions(cbr: ArrayLike) -> Packed:
    """Predicted CBRs, rounded down so that 4.999 is never read as 5."""
    return integers(np.floor(np.nan_to_num(np.asarray(cbr, float)).clip(0, _HIGHEST_CBR) * 100)) | {"unit": 0.01}


def texts(values: ArrayLike, sort: bool = False) -> Packed:
    """Text. Each different value is stored once. Prose compresses better if it is sorted."""
    codes, different = pd.factorize(np.asarray(values, object), sort=sort)
    return integers(codes) | {"texts": different.tolist()}


def as_json(data: object) -> Markup:
    """For a script element. With no "<" in it, nothing that a user typed can end the element."""
    return Markup(_json(data).replace("<", "\\u003c"))


def compressed(data: object) -> Markup:
    """For a script element, as base64 of the deflated JSON."""
    return Markup(b64encode(zlib.compress(_json(data).encode(), 3)).decode())


def _json(data: object) -> str:
    return json.dumps(data, separators=(",", ":"), allow_nan=False)
