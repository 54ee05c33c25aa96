"""Why the map says what it does: the tests, strata and probes that govern each length of road."""

import numpy as np
import pandas as pd

from cbr_gis.ground.extents import REACH, halfway
from cbr_gis.ground.findings import Source
from cbr_gis.ground.runs import holding
from cbr_gis.ground.site import StripGround
from cbr_gis.ground.soils import ORDER, Unit

_COLUMNS = ["hole_id", "hole", "chainage", "offset", "depth", "depth_to", "description", "result"]


def governing(ground: StripGround, window_top: float) -> pd.DataFrame:
    """A row for each weak finding, and for the weakest of every other hole, with the length that it bears on.

    That runs to the next hole each way, and covers all of the soft spot that a weak finding lies in. Probes are many,
    so they are listed only for a spot that no log or sample explains.
    """
    column = {name: ground.found[name].to_numpy() for name in ground.found}
    distance, probe, sample = column["distance"], column["source"] == Source.PROBE, column["source"] == Source.SAMPLE
    seen = column["own"] & column["in_window"]
    cause = (column["dig_to"] > column["cut"] + window_top) | (seen & (column["weak"] | (column["unit"] == Unit.SOFT)))
    # A sample that only repeats its hole's log adds nothing.
    logged = pd.Index(column["hole_id"]).isin(column["hole_id"][cause & ~sample & ~probe])
    cause &= ~(sample & (column["result"] == "") & logged)
    order = np.lexsort(([ORDER[each] for each in column["unit"]], column["stripped"], column["lowest"], ~cause))
    order = order[(seen & ~probe)[order]]
    listed = cause.copy()
    listed[order[~pd.Index(column["hole_id"][order]).duplicated()]] = True
    spot = np.where(cause, holding(ground.spots, distance), -1)
    listed &= ~probe | ((spot >= 0) & ~np.isin(spot, spot[listed & ~probe]))

    rows = np.flatnonzero(listed)
    at, spot = distance[rows], spot[rows]
    start, end = (2 * each - at for each in halfway(distance[listed & ~probe], at))
    span = np.fmax(column["span"][rows] / 2, REACH / 2)
    first, last = (np.append(ground.spots[name].to_numpy(), np.nan)[spot] for name in ("distance_from", "distance_to"))
    start = np.where(probe[rows], first, np.fmin(np.minimum(start, at - span), first)).clip(
        *ground.strip.edges[[0, -1]]
    )
    end = np.where(probe[rows], last, np.fmax(np.maximum(end, at + span), last)).clip(*ground.strip.edges[[0, -1]])
    table = {"distance_from": start, "distance_to": end} | {name: column[name][rows] for name in _COLUMNS}
    return pd.DataFrame({name: values[end > start] for name, values in (table | {"weak": cause[rows]}).items()})
