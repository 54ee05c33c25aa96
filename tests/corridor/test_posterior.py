"""The banded solver against the same Gaussian process written out as one dense matrix."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cbr_gis.corridor.kriging import Kriging
from cbr_gis.corridor.observations import Factor, Observations, Places, Scales
from cbr_gis.corridor.posterior import Posterior
from cbr_gis.corridor.priors import CorridorPriors
from cbr_gis.corridor.results import Results
from cbr_gis.corridor.terms import FIXED, Terms
from cbr_gis.corridor.weakest import weakest_weights

ROWS = 24
UNBOUNDED = np.array([[-np.inf], [np.inf]])
seeds = given(st.integers(0, 10_000))
quick = settings(max_examples=10, deadline=None, derandomize=True)


def random_posterior(seed):
    """Holes with two samples each, in three layers, some with no soil value and some with no result."""
    random = np.random.default_rng(seed)
    depth = np.array([0.2, 0.7, 1.2])
    layer = Factor("layer", tuple(depth), random.integers(-1, 3, ROWS), np.exp(-np.abs(depth[:, None] - depth) / 0.4))
    hole = np.arange(ROWS) // 2
    position = np.cumsum(random.uniform(20, 400, ROWS // 2))[hole]
    aside, trend, unit = random.uniform(0, 80, ROWS), random.normal(0, 0.3, (ROWS, 1)), random.integers(0, 2, ROWS)
    places = Places(position, hole, aside, (layer,), trend, unit, True)
    soil, value = np.where(random.random((2, ROWS)) < 0.7, random.normal(size=(2, ROWS)), np.nan)
    converted = random.random(ROWS) < 0.3
    results = Results(
        value, np.exp(value), 0.2 * converted, np.zeros(ROWS), ~converted, 0.5 * converted[:, None], UNBOUNDED
    )
    noise = np.where(np.isnan(soil), np.nan, random.uniform(0, 0.3, ROWS))
    scales = Scales(0, 0.8, 0.4, 0.45, np.zeros(2), np.array([0.3, 0.5]))
    seen = Observations(np.arange(ROWS), places, soil, noise, random.uniform(0.5, 2, ROWS), results, scales)
    terms = Terms.of(seen, CorridorPriors())
    return Posterior(seen, terms, random.normal(size=len(terms.names)))


def covariance(posterior, first, second):
    """Between two sets of (positions, loadings on the states, loadings on the effects)."""
    states, effects, values = posterior.terms.states, posterior.terms.effects, posterior.values
    apart = np.abs(first[0][:, None] - second[0])[:, :, None]
    correlation = np.where(states.range == FIXED, apart == 0, np.exp(-apart / values[states.range]))
    total = np.einsum("is,ijs,js->ij", first[1], correlation * values[states.sd] ** 2, second[1])
    return total + first[2] * values[effects.sd] ** 2 @ second[2].T


def dense(posterior):
    """Every soil value and then every result: their loadings, covariance and values."""
    seen, terms = posterior.seen, posterior.terms
    loadings = [np.vstack([each.loadings * each.in_soil, each.loadings]) for each in (terms.states, terms.effects)]
    readings = (np.tile(seen.places.position, 2), *loadings)
    residual = terms.repeatability**2 + seen.scatter * posterior.value("residual sample") ** 2 + seen.results.noise
    own = np.kron(np.ones((2, 2)), np.eye(ROWS)) * posterior.value("soil sample") ** 2
    noise = np.diag(np.r_[np.nan_to_num(seen.soil_noise) + 1e-4, residual])
    return readings, covariance(posterior, readings, readings) + own + noise, np.r_[seen.soil, seen.results.value]


@seeds
@quick
def test_the_likelihood(seed):
    posterior = random_posterior(seed)
    _, matrix, values = dense(posterior)
    known = ~np.isnan(values)
    matrix, values = matrix[known][:, known], values[known]
    expected = (np.linalg.slogdet(matrix)[1] + values @ np.linalg.solve(matrix, values)) / 2
    assert posterior.cost == pytest.approx(expected, abs=1e-6)


@seeds
@quick
def test_the_gradient_against_finite_differences(seed):
    plain = random_posterior(seed)

    def at(scores):
        return Posterior(plain.seen, plain.terms, scores)

    steps = 1e-5 * np.eye(len(plain.scores))
    expected = [(at(plain.scores + step).cost - at(plain.scores - step).cost) / 2e-5 for step in steps]
    assert at(plain.scores).gradient() == pytest.approx(expected, abs=1e-4)


@seeds
@quick
def test_each_result_left_out(seed):
    posterior = random_posterior(seed)
    _, matrix, values = dense(posterior)
    mean, variance = posterior.left_out()
    for row in np.flatnonzero(posterior.seen.results.direct):
        rest = ~np.isnan(values) & (np.arange(2 * ROWS) != ROWS + row)
        weights = np.linalg.solve(matrix[rest][:, rest], matrix[rest, ROWS + row])
        expected = weights @ values[rest], matrix[ROWS + row, ROWS + row] - weights @ matrix[rest, ROWS + row]
        assert (mean[row], variance[row]) == pytest.approx(expected, abs=1e-6)


@seeds
@quick
def test_kriging_between_and_beyond_the_holes(seed):
    posterior = random_posterior(seed)
    (readings, matrix, values), terms = dense(posterior), posterior.terms
    known, position = ~np.isnan(values), np.random.default_rng(seed).uniform(-300, 3500)
    found = Kriging(posterior).at(np.array([position]), np.zeros((1, 1)))
    outputs = (np.full(len(terms.output_range), position), terms.states.outputs, terms.effects.outputs)
    cross = covariance(posterior, outputs, readings)[:, known]
    weights = np.linalg.solve(matrix[known][:, known], cross.T).T
    assert found.mean[0] == pytest.approx(weights @ values[known], abs=1e-3)
    left = covariance(posterior, outputs, outputs) - weights @ cross.T
    assert (found.holes + found.bridge + found.effects)[0] == pytest.approx(left, abs=1e-3)


def test_the_error_of_a_kind_stops_at_its_bound():
    free = random_posterior(1)
    results = replace(free.seen.results, shared_limits=free.effects[-1:, 0] + np.array([[0.5], [1]]))
    held = Posterior(replace(free.seen, results=results), free.terms, free.scores)
    assert held.effects[-1, 0] == pytest.approx(free.effects[-1, 0] + 0.5)
    assert held.cost > free.cost


@seeds
@quick
def test_the_weakest_of_several_against_simulation(seed):
    random = np.random.default_rng(seed)
    mean, root = random.normal(0, 0.5, 4), random.normal(0, 0.25, (4, 6))
    least = (mean + random.normal(size=(100_000, 6)) @ root.T).min(axis=1)
    (weights,), (shift,), (extra,) = weakest_weights(mean[None], (root @ root.T)[None])
    assert weights.sum() == pytest.approx(1)
    assert weights @ mean + shift == pytest.approx(least.mean(), abs=0.03)
    assert np.sqrt(weights @ root @ root.T @ weights + extra) == pytest.approx(least.std(), rel=0.12)
