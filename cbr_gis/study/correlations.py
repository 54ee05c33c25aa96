"""Published correlations of CBR with index tests. They are scored as baselines, and never fitted or used for a map.

None was copied from its original publication, so each says how sure its coefficients are.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cbr_gis.soil.nchrp import nchrp_cbr

CHECKED = "Checked against a second-hand account"
UNCHECKED = "Recalled, not checked"
GRAVITY = 9.81


@dataclass(frozen=True)
class Correlation:
    """`cbr` takes a samples table, and gives NaN for a row that lacks an input."""

    name: str
    source: str
    equation: str
    scope: str
    sureness: str
    inputs: tuple[str, ...]
    cbr: Callable[[pd.DataFrame], pd.Series | np.ndarray]


def _uk_table(soil: pd.DataFrame) -> np.ndarray:
    return np.select([soil["pi"] >= 30, soil["pi"] >= 20, soil["pi"] >= 10], [2.0, 3.0, 4.0], np.nan)


def _lr1132(soil: pd.DataFrame) -> np.ndarray:
    return np.interp(soil["pi"], [10, 20, 30, 40, 50, 70], [3, 4, 3, 2.5, 2, 2], left=np.nan, right=np.nan)


CORRELATIONS = (
    Correlation(
        "published-nchrp",
        "NCHRP 1-37A",
        "75 / (1 + 0.728 PI F/100); with no plasticity, 28.09 D60^0.358",
        "Soils of the United States",
        CHECKED,
        ("fines", "pi"),
        nchrp_cbr,
    ),
    Correlation(
        "published-kin",
        "Kin 2006",
        "OMC (9.81 MDD / 19.3)^20",
        "Malaysian fine soils",
        UNCHECKED,
        ("omc", "mdd"),
        lambda soil: soil["omc"] * (GRAVITY * soil["mdd"] / 19.3) ** 20,
    ),
    Correlation(
        "published-yildirim-gunaydin",
        "Yildirim and Gunaydin 2011",
        "0.22 G + 0.045 S + 4.739 MDD + 0.122 OMC",
        "124 samples from Turkish highways",
        UNCHECKED,
        ("gravel", "sand", "mdd", "omc"),
        lambda soil: 0.22 * soil["gravel"] + 0.045 * soil["sand"] + 4.739 * soil["mdd"] + 0.122 * soil["omc"],
    ),
    Correlation(
        "published-patel-desai",
        "Patel and Desai 2010",
        "43.907 − 0.093 PI − 18.78 MDD − 0.3081 OMC",
        "Cohesive alluvium of Surat, India",
        UNCHECKED,
        ("pi", "mdd", "omc"),
        lambda soil: 43.907 - 0.093 * soil["pi"] - 18.78 * soil["mdd"] - 0.3081 * soil["omc"],
    ),
    Correlation(
        "published-uk-table",
        "Leicestershire Highway Design Guide",
        "4 for PI 10 to 19; 3 for 20 to 29; 2 from 30",
        "British clays. Equilibrium CBR, not soaked. Its “below 2”, from PI 50, is scored as 2",
        CHECKED,
        ("pi",),
        _uk_table,
    ),
    Correlation(
        "published-lr1132",
        "TRRL LR1132",
        "3, 4, 3, 2.5, 2, 2 at PI 10, 20, 30, 40, 50, 70",
        "British clays. Equilibrium CBR under a thin pavement, with a high water table",
        UNCHECKED,
        ("pi",),
        _lr1132,
    ),
)


def users_correlation(header: str) -> Correlation:
    """A column of predictions that the user brings with --compare."""
    column = f"compare:{header}"
    return Correlation(f"column-{header}", f"Your column “{header}”", "", "", "", (column,), lambda soil: soil[column])
