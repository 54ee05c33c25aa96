"""How samples and holes are shown. No output may pass off a prediction or another kind of CBR as a measurement."""

from enum import IntEnum

import numpy as np
import pandas as pd

from cbr_gis.export.columns import once
from cbr_gis.result import MapResult
from cbr_gis.samples.kinds import TOO_SOFT, has_cbr, is_weak, lowest_results, result_text
from cbr_gis.samples.schema import Status


@once
def shown_samples(result: MapResult) -> pd.DataFrame:
    """How each sample is drawn.

    `shown_as` is a key of `palette.SAMPLE_LABELS`, or "set_aside". `shown_text` is its result of the mapped kind, else
    its lowest of another, as it is written: "3.5", "<8" or "too soft". `shown_cbr` places and colours it: the number in
    that text, 0 for too soft, or the median of a prediction. `weak` is true if any of its results is weak.
    """
    samples = result.samples
    of_map_kind = result_text(samples, result.cbr_kind)
    measured = of_map_kind != ""
    text = of_map_kind.where(measured, result_text(samples))
    cases = {
        "set_aside": samples["status"] == Status.SET_ASIDE,
        "not_mapped": samples["status"] != Status.USED,
        "measured": measured,
        "other_kind": text != "",
        "predicted": samples["cbr_p50"].notna(),
    }
    shown_as = np.select(list(cases.values()), list(cases), default="not_mapped")
    cbr = samples[f"cbr_{result.cbr_kind}"].where(measured, lowest_results(samples)).mask(text == TOO_SOFT, 0.0)
    return pd.DataFrame(
        {
            "shown_as": shown_as,
            "shown_cbr": cbr.mask(shown_as == "predicted", samples["cbr_p50"]),
            "shown_text": text,
            "weak": is_weak(samples, result.settings.threshold),
        },
        index=samples.index,
    )


def marked_samples(result: MapResult) -> pd.DataFrame:
    """The samples with the columns of `shown_samples`. A test that the engineer set aside is shown as "rejected"."""
    shown = shown_samples(result)
    rejected = result.samples["rejected"] & (shown["shown_text"] != "")
    return result.samples.assign(**shown).assign(shown_as=shown["shown_as"].mask(rejected, "rejected"))


class Priority(IntEnum):
    """How much a hole, or one of its results, matters to the design. Where room is short, the lowest is named first."""

    WEAK = 0
    TESTED = 1
    GOVERNING = 2
    OTHER = 3
    PROBE = 4


@once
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
