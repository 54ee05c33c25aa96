"""Score a profile against results that it has not seen."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from cbr_gis.stats.distribution import LEVELS, quantile_loss

THRESHOLD = 5.0


def against(profile: pd.DataFrame, truth: pd.DataFrame) -> pd.DataFrame:
    """A row for each true result: what was predicted at its chainage, the loss, and whether the band held."""
    step = (np.searchsorted(profile["chainage_from"], truth["chainage"], side="right") - 1).clip(0)
    return scored(profile.iloc[step], truth["cbr"].to_numpy())


def scored(predicted: pd.DataFrame, cbr: np.ndarray) -> pd.DataFrame:
    """As `against`, for predictions that are already in step with the results."""
    table = predicted.filter([*LEVELS, "prob_low"]).reset_index(drop=True)
    return table.assign(
        loss=quantile_loss(table[list(LEVELS)], cbr),
        held=(table["cbr_p05"] <= cbr) & (cbr <= table["cbr_p95"]),
        weak=cbr < THRESHOLD,
    )


def design_at(sections: pd.DataFrame, chainage: ArrayLike) -> np.ndarray:
    """The design CBR at each chainage of a road with one route and strip."""
    return sections["design_cbr"].to_numpy()[np.searchsorted(sections["chainage_from"][1:], chainage, "right")]
