"""The banded solution against the dense textbook Gaussian process."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cbr_gis.corridor.field import Field, Variation
from cbr_gis.corridor.observations import Observations, Results
from cbr_gis.corridor.variation import fit_variation

VARIATION = Variation(np.array([[0.4, 0.5], [0.15, 0.25]]), np.array([0.2, 0.3]), np.array([150.0, 2000.0]), 0.4)


def observe(place, soil, cbr, soil_noise=0.0, noise=0.0):
    zeros = np.zeros(len(place))
    results = Results(cbr, zeros + noise, np.empty((len(place), 0)))
    return Observations(
        place, zeros, soil, zeros + soil_noise, zeros, results, np.empty((len(place), 0)), 0.0, 0.7, 0.4, 0.3
    )


def random_job(seed):
    random = np.random.default_rng(seed)
    place = np.sort(random.choice(np.arange(0.0, 3000, 70), 25))
    soil, cbr = (np.where(random.random(25) < share, random.normal(size=25), np.nan) for share in (0.8, 0.4))
    return observe(place, soil, cbr, random.uniform(0, 0.3, 25), random.uniform(0, 0.2, 25))


def kernel(a, b, part):
    return np.exp(-np.abs(a[:, None] - b)[:, :, None] / VARIATION.ranges) @ VARIATION.spatial[part] ** 2


def dense(seen, places, means=True):
    """Negative log likelihood, and mean and covariance of the ground at `places`."""
    x, share = seen.place, VARIATION.hole_share
    own = share * (x[:, None] == x) + (1 - share) * np.eye(len(x))
    level = np.array([3.0**2, seen.bias_sd**2]) * means
    soil, residual = (kernel(x, x, part) + VARIATION.nugget[part] ** 2 * own + level[part] for part in (0, 1))
    joint = np.block([[soil + np.diag(seen.soil_noise), soil], [soil, soil + residual + np.diag(seen.results.noise)]])
    to_soil, to_residual = (kernel(places, x, part) + level[part] for part in (0, 1))
    values = np.r_[seen.soil, seen.results.value]
    known = ~np.isnan(values)
    joint, cross, values = joint[np.ix_(known, known)], np.c_[to_soil, to_soil + to_residual][:, known], values[known]
    cost = (np.linalg.slogdet(joint)[1] + values @ np.linalg.solve(joint, values)) / 2
    prior = kernel(places, places, 0) + kernel(places, places, 1) + level.sum()
    return cost, cross @ np.linalg.solve(joint, values), prior - cross @ np.linalg.solve(joint, cross.T)


@given(st.integers(0, 1000))
@settings(max_examples=20)
def test_likelihood_mean_and_variance(seed):
    seen, places = random_job(seed), np.arange(-495.0, 4000, 130)
    field = Field(seen, VARIATION)
    cost, mean, covariance = dense(seen, places)
    at = field.between(places)
    found_mean, found_variance = field.moments(at, np.empty((len(places), 0)))
    assert field.cost == pytest.approx(cost)
    assert found_mean == pytest.approx(mean, abs=1e-6)
    assert found_variance + at.bridge @ VARIATION.sills == pytest.approx(covariance.diagonal(), abs=1e-6)


@given(st.integers(0, 1000))
@settings(max_examples=10)
def test_covariance_between_places(seed):
    seen, places = random_job(seed), np.arange(505.0, 1500, 30)
    found = Field(seen, VARIATION).covariance(places, np.tile(VARIATION.spatial, (len(places), 1, 1)))
    assert found == pytest.approx(dense(seen, places, means=False)[2], abs=1e-6)


def test_simulated_holes_have_the_posterior_covariance():
    seen = random_job(3)
    draws = Field(seen, VARIATION).simulate_nodes(20_000, np.random.default_rng(0)).sum(axis=1)[1:-1]
    assert np.cov(draws) == pytest.approx(dense(seen, seen.nodes[1:-1], means=False)[2], abs=0.006)


def test_known_variation_is_recovered():
    random, place = np.random.default_rng(0), np.arange(900) * 50.0
    soil, residual = (
        np.linalg.cholesky(kernel(place, place, part) + VARIATION.nugget[part] ** 2 * np.eye(900))
        @ random.normal(size=900)
        for part in (0, 1)
    )
    found = fit_variation(observe(place, soil, soil + residual)).best
    assert found.nugget == pytest.approx(VARIATION.nugget, rel=0.25)
    assert found.spatial[0, 0] == pytest.approx(0.4, rel=0.25)
    assert found.ranges[0] == pytest.approx(150, rel=0.5)
