"""What each hole is called on a drawing, and which are named first where there is not room for all."""

from enum import IntEnum

import numpy as np
import pandas as pd

from cbr_gis.result import MapResult
from cbr_gis.samples.kinds import has_cbr
from cbr_gis.samples.schema import Status


class Priority(IntEnum):
    """How much a hole, or one of its results, matters to the design. The lowest comes first."""

    WEAK = 0
    TESTED = 1
    GOVERNING = 2
    OTHER = 3
    PROBE = 4


def labelled_holes(result: MapResult) -> pd.DataFrame:
    """The holes, each with its `priority` and a `name`: its own, else that of its first sample."""
    holes, samples, governing = pd.DataFrame(result.holes.drop(columns="geometry")), result.samples, result.governing
    ids = holes["hole_id"]
    first_sample = samples.drop_duplicates("hole_id").set_index("hole_id")["sample_id"]
    cases = {
        Priority.PROBE: holes["peat_depth"].notna(),
        Priority.WEAK: ids.isin(governing["hole_id"][governing["weak"]]),
        Priority.TESTED: ids.isin(samples["hole_id"][(samples["status"] == Status.USED) & has_cbr(samples)]),
        Priority.GOVERNING: ids.isin(governing["hole_id"]),
    }
    return holes.assign(
        name=holes["hole"].where(holes["hole"] != "", ids.map(first_sample)).fillna(""),
        priority=np.select(list(cases.values()), list(cases), Priority.OTHER),
    )
