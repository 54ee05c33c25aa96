import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from cbr_gis.export.html.steps import page_steps


@given(st.integers(1, 400), st.integers(1, 50), st.integers(0, 999))
def test_joining_steps_never_hides_a_weak_or_unsampled_one(steps, most, seed):
    random = np.random.default_rng(seed)
    group = np.sort(random.integers(0, 3, steps))
    profile = pd.DataFrame(random.random((steps, 5)), columns=["cbr_p05", "cbr_p10", "cbr_p50", "cbr_p95", "prob_low"])
    profile = profile.assign(
        distance_to=np.arange(1.0, steps + 1),
        evidence=random.choice(["inferred", "unsampled"], steps, p=[0.97, 0.03]),
        earthworks="",
        group=group,
    )
    joined = page_steps(profile, most)
    own = joined.iloc[np.searchsorted(joined["distance_to"], profile["distance_to"])].reset_index(drop=True)

    lows, highs = ["cbr_p05", "cbr_p10", "cbr_p50"], ["cbr_p95", "prob_low"]
    assert (own[lows] <= profile[lows]).all(axis=None)
    assert (own[highs] >= profile[highs]).all(axis=None)
    assert (own["group"] == group).all()
    assert (own["unsampled"] == (profile["evidence"] == "unsampled")).all()
    assert len(joined) <= most + 2 + 2 * own["unsampled"].sum()
    assert steps > most or len(joined) == steps
