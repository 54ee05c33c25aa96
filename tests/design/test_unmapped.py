"""Every weak result lies in a stretch, or is named with the reason that it does not."""

import numpy as np
import pandas as pd
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from cbr_gis import map_corridor
from tests.jobs import straight_road

WEAK = ["1.5", "4.9", "<2", "<5", "0", "too soft to test", "2.5 (peat)"]
DAMAGE = [
    {}, {"Chainage": "9+000"}, {"Chainage": "0+45O"}, {"Chainage": ""}, {"Depth (m)": "4"}, {"Depth (m)": "-1"},
    {"Offset": "900"}, {"LL": "4500"}, {"LL": "?!"}, {"Layer": "Sub-base"}, {"Description": "Clay + 4% lime"},
    {"Status": "set aside"}, {"Side": "left"},
]  # fmt: skip


def pits(faults):
    """A sound pit every 100 m, then a weak one for each fault."""
    chainages = [*range(50, 3000, 100), *(chainage for chainage, *_ in faults)]
    table = pd.DataFrame({"Chainage": [f"{each // 1000}+{each % 1000:03}" for each in chainages]})
    table = table.assign(
        Sample=[f"S{row}" for row in table.index], CBR=(15 + table.index % 7).astype(str), LL="30", Offset="0",
        Side=np.where(table.index % 2, "left", "right"), Layer="", Description="", Status="", **{"Depth (m)": "0.5"},
    )  # fmt: skip
    for row, (_, cbr, damage) in enumerate(faults, start=30):
        table.loc[row, ["CBR", *damage]] = cbr, *damage.values()
    return table


@given(
    st.lists(st.tuples(st.integers(0, 3000), st.sampled_from(WEAK), st.sampled_from(DAMAGE)), min_size=5, max_size=12),
    st.sampled_from([{}, {"limits": "0+500:2+000"}, {"by": "side"}, {"step": 170, "min_stretch": 0}]),
)
@settings(max_examples=10, phases=[Phase.generate])  # each example fits a model, so shrinking would take minutes
def test_no_weak_result_is_lost(faults, options):
    result = map_corridor(pits(faults), straight_road(3000), next_tests=0, **options)
    likely, named = result.low_stretches.query("level == 'likely'"), result.weak_unmapped.set_index("sample_id")
    for row, (chainage, *_) in enumerate(faults, start=30):
        if f"S{row}" in named.index:
            assert named.loc[f"S{row}", "reason"] and named.loc[f"S{row}", "row"] == row + 1
        else:
            used = result.samples.set_index("sample_id").loc[f"S{row}", "status"] == "used"
            stretches = likely if used else result.low_stretches
            assert (
                (stretches["chainage_from"] - 0.01 <= chainage) & (chainage <= stretches["chainage_to"] + 0.01)
            ).any()
    assert named.index.isin([f"S{row}" for row in range(30, 30 + len(faults))]).all()


def test_each_is_named_with_its_own_reason():
    faults = [(200, "2", {}), (1000, "<2", {"Depth (m)": "4"}), (1200, "3", {"Chainage": "9+000"}), (1500, "1", {})]
    named = map_corridor(pits(faults), straight_road(3000), limits="0+500:2+000", next_tests=0).weak_unmapped
    assert named[["sample_id", "result"]].to_numpy().tolist() == [["S32", "3"], ["S30", "2"], ["S31", "<2"]]
    for reason, words in zip(
        named["reason"], ("off the road", "outside the limits", "outside the window"), strict=True
    ):
        assert words in reason
