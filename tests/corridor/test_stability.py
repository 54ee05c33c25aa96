"""What should not change the design does not."""

import numpy as np
import pytest

from benchmarks import corridors
from benchmarks.scoring import design_at
from benchmarks.stability import CHANGES
from cbr_gis import map_corridor

JOB = corridors.simulate("smooth", 15, seed=3)


@pytest.fixture(scope="module")
def original():
    return map_corridor(JOB.samples, JOB.alignment, next_tests=0)


@pytest.mark.parametrize("change", ["seed", "row order", "direction", "repeated rows"])
def test_the_design_is_the_same(original, change):
    stations = np.arange(5.0, 14_990, 10)
    after = CHANGES[change](JOB.samples, JOB.alignment, stations)
    assert np.mean(after != design_at(original.design_sections, stations)) < 0.02


def test_one_wild_result_leaves_distant_ground_alone(original):
    row = JOB.samples["cbr"].idxmax()
    changed = JOB.samples.assign(cbr=JOB.samples["cbr"].mask(JOB.samples.index == row, 0.5))
    moved = np.log(map_corridor(changed, JOB.alignment, next_tests=0).profile["cbr_p10"] / original.profile["cbr_p10"])
    far = (original.profile["chainage_from"] - JOB.samples["chainage"][row]).abs() > 2000
    assert moved[far].abs().quantile(0.95) < 0.1
