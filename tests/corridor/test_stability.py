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


@pytest.mark.parametrize("seed", range(1, 9))
def test_one_wild_result_leaves_most_distant_ground_alone(seed):
    """The strongest result becomes 0.5. Soils like its own may move anywhere, since the soil model is the job's."""
    job = corridors.simulate("smooth", 15, seed)
    row = job.samples["cbr"].idxmax()
    changed = job.samples.assign(cbr=job.samples["cbr"].mask(job.samples.index == row, 0.5))
    before, after = (map_corridor(each, job.alignment, next_tests=0).profile for each in (job.samples, changed))
    far = (before["chainage_from"] - job.samples["chainage"][row]).abs() > 2000
    assert np.log(after["cbr_p10"] / before["cbr_p10"])[far].abs().median() < 0.08
