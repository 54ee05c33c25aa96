"""The dynamic cone penetrometer: readings to layers, and penetration rate to in-situ CBR."""

import numpy as np
import pandas as pd

HIGHEST_CBR = 100.0
_LAYER = 300.0
_THINNEST_LAYER = 100.0
RELATION = "log CBR = 2.48 − 1.057 log(mm per blow), for the 8 kg, 60° cone"


def dcp_cbr(rate: np.ndarray) -> np.ndarray:
    """CBR from millimetres per blow, by the TRL relation. A cone that does not move has met the highest CBR.

    >>> dcp_cbr(np.array([10, 25, 50])).round(1).tolist()
    [26.5, 10.1, 4.8]
    """
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        return np.minimum(10 ** (2.48 - 1.057 * np.log10(rate)), HIGHEST_CBR).round(2)


def dcp_layers(blows: np.ndarray, penetration: np.ndarray, start: float) -> pd.DataFrame:
    """The `depth` (m, of its top) and `rate` (mm per blow) of each 300 mm that a test passed through.

    `blows` and `penetration` (mm) are cumulative, and `start` is the depth in metres at which penetration is zero.
    """
    total = penetration[-1] - penetration[0]
    tops = np.arange(0, max(total - _THINNEST_LAYER, 1e-9), _LAYER)
    edges = penetration[0] + np.append(tops, total)
    counts = np.interp(edges, penetration, blows)
    counts[[0, -1]] = blows[[0, -1]]
    return pd.DataFrame({"depth": (start + edges[:-1] / 1000).round(2), "rate": np.diff(edges) / np.diff(counts)})
