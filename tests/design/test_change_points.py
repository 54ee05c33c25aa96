"""Finding where a response changes level."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cbr_gis.design.change_points import WORTHWHILE, change_points, cumulative_difference, turning_points

either_method = pytest.mark.parametrize("find", [change_points, turning_points])


def boundaries(find, levels, lengths, shortest=500):
    response = np.log(np.repeat(levels, np.array(lengths) // 50))
    edges = 50.0 * np.arange(len(response) + 1)
    return edges[find(edges, response, shortest)].tolist()


def test_worked_cumulative_difference():
    cbr = np.array([8, 9, 7, 8, 3, 4, 3, 4])
    between_tests = (cbr[1:] + cbr[:-1]) / 2
    edges = np.arange(0, 800, 100)
    assert cumulative_difference(edges, between_tests) == pytest.approx(
        [0, 278.6, 507.1, 685.7, 664.3, 442.9, 221.4, 0], abs=0.05
    )
    assert edges[turning_points(edges, between_tests / cbr.mean(), 200)].tolist() == [0, 300, 700]


@either_method
def test_steps_on_one_side_of_the_mean_are_found(find):
    assert boundaries(find, [20, 12, 3, 5], [2000, 1500, 3000, 1000]) == [0, 2000, 3500, 6500, 7500]


@either_method
def test_a_weak_pocket_is_found_in_a_long_uniform_road(find):
    assert boundaries(find, [10, 4, 10], [60_000, 600, 40_000]) == [0, 60_000, 60_600, 100_600]


@either_method
def test_the_penalty_means_a_ratio_between_two_shortest_sections(find):
    assert boundaries(find, [6, 6 * WORTHWHILE * 1.02], [500, 500]) == [0, 500, 1000]
    assert boundaries(find, [6, 6 * WORTHWHILE / 1.02], [500, 500]) == [0, 1000]


@either_method
def test_a_road_too_short_to_split_is_one_section(find):
    assert boundaries(find, [2, 20], [100, 200]) == [0, 300]
    assert boundaries(find, [2, 20], [450, 500]) == [0, 950]


@either_method
@given(seed=st.integers(0, 10_000), bins=st.integers(1, 300), shortest=st.floats(10, 2000))
def test_sections_cover_the_road_and_are_long_enough(find, seed, bins, shortest):
    random = np.random.default_rng(seed)
    edges = np.append(0, random.uniform(1, 100, bins).cumsum())
    found = find(edges, random.normal(size=bins).cumsum() / 2, shortest)
    assert (found[0], found[-1]) == (0, bins)
    assert np.diff(edges[found]).min() >= min(shortest, edges[-1]) - 0.001


@given(seed=st.integers(0, 10_000))
def test_change_points_are_the_best_of_all_possible(seed):
    response = np.random.default_rng(seed).normal(scale=0.5, size=14)
    penalty = 100 * np.log(WORTHWHILE) ** 2

    def cost(bounds):
        return sum(100 * (end - start) * response[start:end].var() + penalty for start, end in pairwise(bounds))

    def partitions(start):
        yield [start, 14]
        for end in range(start + 2, 13):
            yield from ([start, *rest] for rest in partitions(end))

    assert cost(change_points(100.0 * np.arange(15), response, 200)) == pytest.approx(min(map(cost, partitions(0))))


@either_method
def test_sections_of_a_real_deflection_survey_are_more_uniform_than_even_ones(find, real_data):
    response = np.log(pd.read_csv(real_data / "deflection" / "deflection.csv")["Deflection"].dropna().to_numpy())
    found = find(10.0 * np.arange(len(response) + 1), response, 200)

    def scatter(parts):
        return sum(len(part) * part.var() for part in parts)

    assert len(found) > 3
    assert scatter(np.split(response, found[1:-1])) < scatter(np.array_split(response, len(found) - 1))
