"""Design CBRs against the true ground of simulated roads."""

import numpy as np

from benchmarks.corridors import simulate
from cbr_gis import map_corridor


def share_meeting_design(corridor):
    sections = map_corridor(corridor.samples, corridor.alignment, next_tests=0).design_sections
    section = np.searchsorted(sections["chainage_from"], corridor.truth["chainage"], side="right") - 1
    return (corridor.truth["cbr"] >= sections["design_cbr"].to_numpy()[section]).mean()


def test_about_nine_tenths_of_the_true_ground_meets_its_design_cbr():
    shares = [share_meeting_design(simulate(kind, 30, seed=1)) for kind in ("smooth", "contacts", "no pattern")]
    assert 0.87 <= np.mean(shares) <= 0.96
