"""Ground that no CBR test has found weak, but that the map must not pass as sound."""

import numpy as np
import pandas as pd
import pytest

from cbr_gis import map_corridor
from tests.jobs import pits, straight_road

CHAINAGE = np.arange(50.0, 8000, 100)
POCKET = (CHAINAGE > 4000) & (CHAINAGE < 4600)
LEAN = 0.2 + 0.1 * np.sin(CHAINAGE / 500)


def mapped(samples, **options):
    return map_corridor(samples, straight_road(8000), **options)


def at(result, chainage):
    return result.profile.set_index("chainage_from").loc[chainage]


def flagged(result, chainage):
    stretches = result.low_stretches
    return ((stretches["chainage_from"] <= chainage) & (chainage <= stretches["chainage_to"])).any()


def fat_pocket(every=3):
    samples = pits(CHAINAGE, np.where(POCKET, 1, LEAN), every)
    return samples.assign(cbr=samples["cbr"].mask(POCKET))


@pytest.mark.parametrize("every", [1, 3, 16])
def test_fat_clay_when_only_lean_soil_was_tested(every):
    result = mapped(fat_pocket(every), next_tests=3)
    assert flagged(result, 4300)
    assert at(result, 4300)["cbr_p05"] < 2.5
    assert result.samples["novel"][POCKET].all()
    assert result.next_tests["chainage"].between(3900, 4700).any()


@pytest.mark.parametrize("sign", [{"moisture": 350.0}, {"description": "Soft black fibrous PEAT"}])
def test_peat_with_no_other_test(sign):
    peat = pd.DataFrame({"sample_id": [f"P{number}" for number in range(6)], "chainage": CHAINAGE[POCKET], **sign})
    result = mapped(pd.concat([pits(CHAINAGE, LEAN)[~POCKET], peat]))
    assert at(result, 4300)["prob_low"] > 0.7
    assert at(result, 1000)["prob_low"] < 0.2


def test_peat_in_a_job_with_no_index_tests():
    tests = pits(CHAINAGE, LEAN, every=2)[["chainage", "cbr"]][~POCKET].dropna()
    result = mapped(pd.concat([tests, pd.DataFrame({"chainage": CHAINAGE[POCKET], "moisture": 350.0})]))
    assert at(result, 4300)["prob_low"] > 0.7
    assert at(result, 1000)["cbr_p50"] == pytest.approx(14, rel=0.3)


def test_peat_below_the_depth_window_raises_a_caution():
    deep = pd.DataFrame({"chainage": [4250.0], "depth": 3.0, "moisture": 350.0})
    sections = mapped(pd.concat([pits(CHAINAGE, LEAN).assign(depth=0.5), deep])).design_sections
    cautioned = sections[sections["caution"].str.contains("peat", case=False)]
    assert len(cautioned) == 1
    assert cautioned["chainage_from"].iloc[0] <= 4250 <= cautioned["chainage_to"].iloc[0]


def test_a_soft_layer_between_firm_ones():
    middle = np.where(POCKET, 0.95, np.where(CHAINAGE > 7000, 0.9, LEAN))
    layers = [pits(CHAINAGE, LEAN, 6, 1), pits(CHAINAGE, middle, 2, 2), pits(CHAINAGE, LEAN, 6, 3)]
    layers[1]["cbr"] = layers[1]["cbr"].mask(POCKET)
    result = mapped(pd.concat(each.assign(sample_id="", depth=0.1 + 0.6 * n) for n, each in enumerate(layers)))
    assert all(flagged(result, chainage) for chainage in CHAINAGE[POCKET])
    assert at(result, 4300)["cbr_p05"] < 0.5 * at(result, 2000)["cbr_p05"]


def test_index_tests_and_cbr_on_different_samples_of_a_hole():
    together = pits(CHAINAGE, np.where(POCKET, 1, LEAN))
    apart = pd.concat(
        [together.assign(cbr=np.nan, depth=0.5), together[["chainage", "cbr"]].dropna().assign(depth=0.8)]
    ).drop(columns="sample_id")
    result = mapped(apart)
    assert result.method == "blend, trained on 27 CBR tests"
    assert at(result, 4300)["cbr_p50"] == pytest.approx(2, rel=0.3)
    assert result.samples["pi"][result.samples["cbr"].notna()].isna().all()


def test_a_weak_result_beside_a_stronger_kind_on_one_row():
    samples = pd.DataFrame(
        {"chainage": CHAINAGE, "cbr_soaked": 15.0, "cbr_in_situ": np.where(CHAINAGE == 750, 1.5, np.nan)}
    )
    assert mapped(samples).low_stretches.query("level == 'likely'")["min_cbr"].tolist() == [1.5]


def test_a_gap_between_firm_ends_may_hold_ground_like_the_rest():
    chainage = CHAINAGE[(CHAINAGE < 4000) | (CHAINAGE > 7700)]
    result = mapped(pits(chainage, 0.55 + 0.35 * np.cos(chainage / 1300)))
    assert at(result, 3900)["prob_low"] < 0.02
    assert at(result, 5500)["prob_low"] > 0.2


def test_repeat_specimens_do_not_make_a_check():
    samples = pd.DataFrame({"chainage": np.repeat([500.0, 2500, 4500, 6500], 5), "cbr": np.repeat([4, 9, 6, 12], 5)})
    assert mapped(samples).check.headline == "Not checked"
