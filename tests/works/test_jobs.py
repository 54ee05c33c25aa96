"""Whole jobs, through `map_corridor`."""

import numpy as np
import pandas as pd
import pytest

from benchmarks import works as benchmark
from benchmarks import yardstick
from cbr_gis import map_corridor
from tests.jobs import straight_road
from tests.works.given_road import TABLE, rates_file


@pytest.fixture(scope="module")
def weak_road():
    samples = pd.DataFrame({"chainage": np.arange(50.0, 3000, 100), "cbr": np.resize([2.2, 1.9, 2.4], 30)})
    areas = pd.DataFrame({"Borrow area": ["BA1", "BA2"], "Chainage": [0, 3000], "Lead (km)": [1, 9], "CBR": [20, 20]})
    return map_corridor([samples, areas], straight_road(3000), treatment=TABLE, next_tests=0)


def test_decisions_reach_the_bill(weak_road, tmp_path):
    (tmp_path / "decisions.toml").write_text(
        '[[treat]]\nfrom = "2+000"\nto = "3+000"\nkind = "stabilise"\nthickness = 350\nreason = "Lime"\n'
        '[[reject]]\nhole = "BA1"\nreason = "No permit"\n'
    )
    result = weak_road.redesign(decisions=tmp_path / "decisions.toml", rates=rates_file(tmp_path))
    assert weak_road.borrow_areas["used"].tolist() == [18_000, 0]
    assert result.borrow_areas["used"].tolist() == [0, 12_000]
    assert result.cost == 12_000 * (20 + 11 * 0.5) + 3500 * 30
    assert result.decisions.set_index("kind")["replaced"]["treat"] == "600 mm"


def test_proof_testing_is_among_the_warnings_that_every_output_carries(small_map):
    result = small_map.redesign(proof_tested=True)
    assert small_map.proof_test == ""
    assert "CBR 5 where it is untreated" in result.proof_test
    assert result.proof_test in result.warnings
    assert result.two_ways == small_map.two_ways


def test_on_the_a9_proof_testing_builds_far_less_than_the_usual_rule(real_data):
    figures = benchmark.of(benchmark.hidden_tests("A9"))
    assert figures["With remedies ÷ the usual rule"] <= 0.6


@pytest.mark.parametrize("seed", [1, 2])
def test_the_provisional_quantity_is_near_the_truth_on_a_road_long_enough_to_average(seed):
    road = yardstick.corridor(200, seed)
    result = map_corridor(road.samples, road.alignment, treatment=TABLE, proof_tested=True, next_tests=0)
    assert result.volume_provisional == pytest.approx(benchmark.true_volume(result, road), rel=1 / 3)
