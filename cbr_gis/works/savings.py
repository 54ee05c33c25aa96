"""What a further test is expected to save: a preposterior analysis of each section's design.

A section's cost steps up wherever too much of its ground is below some CBR. Tests that are not yet made will move that
share, by as much as they are correlated with the section's ground, and so may spare a step or show that it is needed.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import ndtr, ndtri, owens_t

from cbr_gis.corridor.profile import Errors
from cbr_gis.stats.distribution import CbrDistribution

# Any new data move a share a little, so a section on the brink of a step owes its fall to no one test.
_ANYWAY, _MOST = 0.1, 0.95
_CORRELATIONS = np.linspace(_ANYWAY, _MOST, 40)
_LITTLE = 0.005  # of squared correlation
_SETTLED = 2.5  # standard deviations between a share and its criterion, beyond which no test matters
_UNRELATED = 5.0  # a lag beyond which correlation is under 1%
_SECTIONS, _PITS, _STORED, _CELLS = (30, 120), 10, 5, 40  # the most that are searched, and the most of each in one


class Stakes(NamedTuple):
    """The steps in each section's cost, a column for each.

    A metre of road costs `firm` more if over the share `allowed` of its section is below `cbr`. Otherwise each metre
    that is below costs `remedy`.
    """

    cbr: np.ndarray
    firm: np.ndarray
    remedy: np.ndarray
    allowed: np.ndarray


class Places(NamedTuple):
    """Short lengths of road in order, with the parts of their error as in `Errors`."""

    profile: np.ndarray
    section: np.ndarray
    length: np.ndarray
    ground: CbrDistribution
    variance: np.ndarray
    lag: np.ndarray
    has_sample: np.ndarray


def expected_cost(
    score: np.ndarray, correlation: np.ndarray | float, allowed: np.ndarray, firm: np.ndarray, remedy: np.ndarray
) -> np.ndarray:
    """Of one step, before the results are in. The share of ground that is below its CBR is now `ndtr(score)`.

    With results that show all, only the weak ground is treated, and as planned work:

    >>> float(expected_cost(ndtri(np.array(0.3)), 1 - 1e-12, np.array(0.5), np.array(10), np.array(20)).round(3))
    3.0
    """
    rest = np.sqrt(1 - correlation**2)
    spared = (ndtri(allowed) * rest - score) / correlation
    weak, spared = (np.where(np.abs(each) < 1e-9, 1e-9, each) for each in (score, spared))
    # The bivariate normal probability that the step is spared and the ground is weak all the same.
    both = (ndtr(weak) + ndtr(spared) - (weak * spared < 0)) / 2
    both -= owens_t(weak, (spared / weak + correlation) / rest) + owens_t(spared, (weak / spared + correlation) / rest)
    return firm * ndtr(-spared) + remedy * both


def most_saving(
    places: Places, stakes: Stakes, errors: Errors, number: int, prices: tuple[float, float]
) -> list[tuple[int, bool, float]]:
    """Up to `number` tests, each allowing for those before it: its place, whether its sample is stored, its saving.

    `prices` are those of a new pit with its test, and of a test on a stored sample.
    """
    limits, cells = stakes.cbr[places.section].T, np.arange(len(places.length))
    chance, matters = np.zeros(limits.shape), (stakes.firm != 0).any(axis=0)
    chance[matters] = np.reshape([places.ground.cdf(limit.clip(1e-6)) for limit in limits[matters]], (-1, len(cells)))
    score = ndtri(chance.clip(1e-9, 1 - 1e-9))
    summing = csr_array((places.length, (places.section, cells)), (len(stakes.cbr), len(cells)))
    length = summing.sum(axis=1)[:, None]
    share = ndtri((summing @ chance.T / length.clip(1e-9)).clip(1e-9, 1 - 1e-9))
    allowed = np.broadcast_to(stakes.allowed, share.shape)
    open = (np.abs(share - ndtri(allowed)) < _SETTLED) & (stakes.firm != 0) & (length > 0)
    terms = allowed, stakes.firm * length, stakes.remedy * length

    promise, undecided = np.zeros(share.shape), [each[open] for each in terms]
    promise[open] = expected_cost(share[open], _ANYWAY, *undecided) - expected_cost(share[open], 0.3, *undecided)
    promise = promise.sum(axis=1)
    searched = np.argsort(-promise / np.sqrt(length[:, 0].clip(1)), kind="stable")[: np.clip(2 * number, *_SECTIONS)]
    searched = searched[open[searched].any(axis=1)]
    if not len(searched):
        return []
    within = [summing.indices[slice(*summing.indptr[[at, at + 1]])] for at in searched]
    within = [each[places.length[each] > 0] for each in within]
    pits = np.concatenate([_spread(each, _PITS) for each in within])
    at = np.r_[pits, np.concatenate([_spread(each[places.has_sample[each]], _STORED) for each in within])]
    stored = np.arange(len(at)) >= len(pits)

    # A stored sample lies at a hole, so it shows nothing of the ground between holes.
    sds = np.sqrt(places.variance[1:, at])
    sds[:2, stored] *= [[0], [np.sqrt(errors.residual_share)]]
    noise = np.where(stored, errors.residual_nugget, places.variance[0, at])

    def covariance(others: np.ndarray, their_sds: np.ndarray) -> np.ndarray:
        """Of places in one section, with each test."""
        lags, tests = places.lag[1:3, others], places.lag[1:3, at]
        apart = np.maximum(lags[:, :1] - tests, tests - lags[:, -1:]).min(axis=0)
        near = (places.profile[at] == places.profile[others[0]]) & (apart < _UNRELATED)
        correlation = np.exp(-np.abs(lags[:, :, None] - tests[:, None, near]).astype(np.float32))
        total = np.outer(their_sds[2], sds[2])
        total[:, near] += (their_sds[:2, :, None] * correlation * sds[:2, None, near]).sum(axis=0)
        return total

    # How each open share, on the probit scale, varies with each test's result.
    rows = []
    for section, each in zip(searched, within, strict=True):
        each, steps = _spread(each, _CELLS), open[section]
        weight = places.length[each] / places.length[each].sum()
        weight = weight * np.exp((share[section, steps, None] ** 2 - score[steps][:, each] ** 2) / 2)
        rows.append(
            weight @ covariance(each, np.sqrt(places.variance[1:, each] / places.variance[:, each].sum(axis=0)))
        )
    moves, (section, step) = np.vstack(rows), np.nonzero(open[searched])
    now, *of_steps = (each[searched[section], step, None] for each in (share, *terms))
    costs = expected_cost(now, _CORRELATIONS, *of_steps)

    variance, explained = (sds**2).sum(axis=0) + noise, np.full(len(moves), _ANYWAY**2)
    price, free, every = np.where(stored, prices[1], prices[0]), np.ones(len(at), bool), np.arange(len(moves))
    own, test = np.nonzero(searched[section, None] == places.section[at])
    chosen, earlier = list[tuple[int, bool, float]](), np.empty((0, len(at)))
    while len(chosen) < number and free.any():
        # A test moves other sections little, so in the search their costs are taken to change in proportion.
        now, more = _cost_at(costs, every, explained), moves[own, test] ** 2 / variance[test]
        slope = (now - _cost_at(costs, every, explained + _LITTLE)) / _LITTLE
        within_own = now[own] - _cost_at(costs, own, explained[own] + more) - slope[own] * more
        saving = np.einsum("i,ij,ij->j", slope, moves, moves) / variance + np.bincount(test, within_own, len(at))
        # Once nothing pays, the tests that come nearest to paying follow.
        merit = np.where(saving > price, saving - price, saving / price.clip(1e-9) - 1)
        best = int(np.where(free, merit, -np.inf).argmax())
        move = moves[:, best] / np.sqrt(variance[best])
        if (saved := float((now - _cost_at(costs, every, explained + move**2)).sum())) <= 0:
            break
        chosen.append((int(at[best]), bool(stored[best]), saved))
        link = (covariance(at[[best]], sds[:, [best]])[0] - earlier[:, best] @ earlier) / np.sqrt(variance[best])
        moves -= np.outer(move, link)
        variance, explained, earlier = variance - link**2, explained + move**2, np.vstack([earlier, link])
        free &= at != at[best]
    return chosen


def _cost_at(costs: np.ndarray, rows: np.ndarray, explained: np.ndarray) -> np.ndarray:
    """These rows of `costs`, each interpolated at a squared correlation."""
    last = len(_CORRELATIONS) - 1
    place = ((np.sqrt(explained) - _ANYWAY) * (last / (_MOST - _ANYWAY))).clip(0, last - 1e-6)
    below = place.astype(int)
    return costs[rows, below] + (place - below) * (costs[rows, below + 1] - costs[rows, below])


def _spread(cells: np.ndarray, most: int) -> np.ndarray:
    return cells if len(cells) <= most else cells[((np.arange(most) + 0.5) * len(cells) / most).astype(int)]
