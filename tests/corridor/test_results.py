import numpy as np
import pandas as pd
import pytest

import cbr_gis
from cbr_gis.corridor.results import Relation
from tests.jobs import straight_road

CHAINAGE = np.arange(50.0, 6000, 100)
SOAKED = np.where((CHAINAGE > 3000) & (CHAINAGE < 3800), 2.5, 12) * np.exp(np.random.default_rng(0).normal(0, 0.1, 60))


def test_a_known_relation_is_recovered():
    random = np.random.default_rng(0)
    soaked = random.normal(2, 0.8, 300)
    unsoaked = np.log(3) + 0.8 * soaked + random.normal(0, 0.2, 300)
    relation = Relation.fit("unsoaked", "soaked", soaked, unsoaked, centre=0)
    assert (relation.pairs, relation.slope, relation.scatter) == pytest.approx((300, 0.8, 0.2), abs=0.03)
    value, variance = relation.convert(unsoaked)
    assert np.mean(value - soaked) == pytest.approx(0, abs=0.02)
    assert np.median(variance) == pytest.approx(0.25**2, rel=0.2)


def test_unsoaked_tests_find_weak_ground_without_being_pooled():
    # No soaked test falls in the weak stretch, where the unsoaked CBR of about 7.5 is above the threshold.
    tested = (np.arange(60) % 5 == 0) & (SOAKED > 5)
    samples = pd.DataFrame(
        {"chainage": CHAINAGE, "cbr_soaked": np.where(tested, SOAKED, np.nan), "cbr_unsoaked": 3 * SOAKED}
    )
    result = cbr_gis.map_corridor(samples, straight_road(6000))
    median = result.profile.set_index("chainage_from")["cbr_p50"]
    assert result.cbr_kind == "soaked"
    assert median[1000] == pytest.approx(12, rel=0.25)
    assert median[3400] < 0.65 * median[1000]
    assert any(note.startswith(f"From {tested.sum()} pairs: unsoaked CBR") for note in result.notes)
