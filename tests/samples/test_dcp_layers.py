"""DCP soundings as layers. By the TRL relation, 10, 20 and 100 mm a blow are CBR 26.49, 12.73 and 2.32."""

import numpy as np
import pandas as pd
import pytest

from cbr_gis.samples import dcp


def layers_of(steps: list[tuple[float, float]], start: float = 0.0, first: float = 0.0) -> list[list[float]]:
    """The layers of a test given as (blows, millimetres) between readings."""
    blows, penetration = np.cumsum([(0, first), *steps], axis=0).T
    readings = pd.DataFrame({"test": 1, "start": start, "blows": blows, "penetration": penetration})
    return dcp.layers(readings)[["depth", "depth_to", "cbr"]].to_numpy().tolist()


def test_a_soft_layer_is_not_averaged_away():
    steps = [(2, 20)] * 19 + [(1, 100)] * 2 + [(2, 20)] * 16
    assert layers_of(steps) == [[0, 0.38, 26.49], [0.38, 0.58, 2.32], [0.58, 0.9, 26.49]]


def test_scatter_between_blows_makes_no_layer():
    assert [layer[:2] for layer in layers_of([(1, 16), (1, 24)] * 8)] == [[0, 0.32]]


def test_refusal_does_not_strengthen_the_soft_ground_above_it():
    assert layers_of([(1, 100)] * 3 + [(20, 0)] * 2) == [[0, 0.3, 2.32]]


@pytest.mark.parametrize("first", [0, 1200])
def test_a_test_begun_in_a_pit_may_count_from_its_floor_or_from_the_surface(first):
    assert layers_of([(1, 20)] * 10, start=1.2, first=first) == [[1.2, 1.4, 12.73]]


@pytest.mark.parametrize("seed", range(20))
def test_layers_fill_the_sounding_and_lie_within_its_rates(seed):
    rates = np.random.default_rng(seed).lognormal(3, 1, 30).round() + 4
    found = np.array(layers_of([(1, rate) for rate in rates]))
    assert found[1:, 0].tolist() == found[:-1, 1].tolist()
    assert (found[0, 0], found[-1, 1]) == pytest.approx((0, rates.sum() / 1000), abs=0.006)
    assert (found[:, 2] >= dcp.dcp_cbr(rates.max())).all() and (found[:, 2] <= dcp.dcp_cbr(rates.min())).all()


@pytest.mark.parametrize(
    "text",
    [
        "Hole,From (mm),To (mm),Blows\nD1,0,100,5\nD1,100,200,5",
        "Hole,Depth (m),Cumulative blows\nD1,0-0.1,5\nD1,0.1-0.2,10",
        "Hole,From,To,No. of blows,Hammer (lb)\nD1,0,0.1,10,10.1\nD1,0.1,0.2,10,",
        "DCP with the 4.6 kg hammer\nHole,Depth from (m),Depth to (m),mm/blow\nD1,0,0.2,10",
    ],
)
def test_intervals_and_hammers_in_a_table(read, text):
    assert read(text)[["depth", "depth_to", "cbr_dcp"]].to_numpy().tolist() == [[0, 0.2, 12.73]]
