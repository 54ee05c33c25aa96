"""How a sample is shown, so that no output passes off a prediction or another kind of CBR as a measurement."""

import numpy as np
import pandas as pd

from cbr_gis.result import CorridorMap


def shown_samples(result: CorridorMap) -> pd.DataFrame:
    """For each sample, `shown_as` (a key of `palette.SAMPLE_LABELS`, or "set_aside") and the CBR to show with it."""
    samples = result.samples
    of_map_kind = samples[f"cbr_{result.cbr_kind}"]
    cases = {
        "set_aside": samples["status"] == "set_aside",
        "not_mapped": samples["status"] != "used",
        "measured": of_map_kind.notna(),
        "other_kind": samples["cbr"].notna(),
        "predicted": samples["cbr_p50"].notna(),
    }
    shown_as = np.select(list(cases.values()), list(cases), default="not_mapped")
    shown_cbr = of_map_kind.fillna(samples["cbr"]).mask(shown_as == "predicted", samples["cbr_p50"])
    return pd.DataFrame({"shown_as": shown_as, "shown_cbr": shown_cbr}, index=samples.index)
