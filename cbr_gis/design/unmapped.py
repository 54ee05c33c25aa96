"""The weak results that lie in no stretch, so that none is lost without a word."""

import numpy as np
import pandas as pd

from cbr_gis.samples.kinds import is_weak, lowest_results, result_text
from cbr_gis.samples.schema import Status
from cbr_gis.settings import Settings

# What should have been on the map comes before what lies beyond its limits, or below it.
_ORDER = {Status.SET_ASIDE: 0, Status.USED: 1, Status.TRAINING_ONLY: 2}


def weak_unmapped(samples: pd.DataFrame, stretches: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    """The `sample_id`, `hole`, `source`, `row`, `result` and `reason` of each weak result that lies in no stretch.

    Parameters
    ----------
    samples : DataFrame
        Every row that was read, whatever its status.
    stretches : DataFrame
        `route`, `strip`, `distance_from` and `distance_to` of the job's stretches, in order along each strip.
    settings : Settings
        For the threshold.
    """
    weak = samples[is_weak(samples, settings.threshold) & ~samples["second_place"]]
    distance, strips, rows_on = (
        weak["distance"].to_numpy(float),
        weak["strip"].to_numpy(),
        weak.groupby("route").indices,
    )
    mapped = np.zeros(len(weak), bool)
    for (route, strip), own in stretches.groupby(["route", "strip"]):
        rows = rows_on.get(route, np.empty(0, int))
        at = np.searchsorted(own["distance_from"].to_numpy(), distance[rows] + 1e-6) - 1
        inside = (at >= 0) & (distance[rows] <= own["distance_to"].to_numpy()[at] + 1e-6)
        mapped[rows] |= inside & ((strips[rows] == strip) | (strips[rows] == "") | (strip == ""))
    lost = weak[~mapped]
    order = lost["status"].map(_ORDER), lowest_results(lost).mask(lost["too_soft"], 0)
    lost = lost.iloc[np.lexsort(order[::-1])]
    # Any other row has a note that says why it is not used.
    reason = lost["note"].mask(lost["status"] == Status.USED, "outside the limits of the map")
    table = lost[["sample_id", "hole", "source", "row"]].assign(result=result_text(lost), reason=reason)
    return table.reset_index(drop=True)
