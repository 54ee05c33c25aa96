"""What a further test is expected to save: a preposterior analysis of the design.

The cost of a length of road steps up wherever too much of its ground is below some CBR. Tests that are not yet made
will move that share, by as much as they are correlated with its ground, and so may spare a step or show that it is
needed. New results move boundaries too, so each section is weighed in the shortest parts that could be sections.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import ndtr, ndtri, owens_t

from cbr_gis.corridor.profile import Errors
from cbr_gis.stats.distribution import CbrDistribution

# Any new data move a share a little, so a part on the brink of a step owes its fall to no one test.
_CORRELATIONS = np.linspace(0.1, 0.95, 40)
_SETTLED = 2.5  # standard deviations between a share and its criterion, beyond which no test matters
_UNRELATED = 5.0  # a lag beyond which correlation is under 1%
_PARTS, _TESTS, _CELLS = (60, 240), 5, 20  # the parts searched, and the most tests of a kind and cells in each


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
    places: Places, stakes: Stakes, errors: Errors, number: int, prices: tuple[float, float], shortest: float
) -> list[tuple[int, bool, float]]:
    """Up to `number` tests, each allowing for those before it: its place, whether its sample is stored, its saving.

    `prices` are those of a new pit with its test, and of a test on a stored sample. `shortest` is the least length
    that new results could make a section.
    """
    steps = _OpenSteps(places, stakes, _parts(places, shortest), int(np.clip(4 * number, *_PARTS)))
    if not steps.cells:
        return []
    tests = _Tests(places, errors, steps.cells)
    moves, variance = steps.covariance(tests), (tests.sds**2).sum(axis=0) + tests.noise
    explained, every = np.full(len(moves), _CORRELATIONS[0] ** 2), np.arange(len(moves))
    price, free = np.where(tests.stored, prices[1], prices[0]), np.ones(len(variance), bool)
    own, test = np.nonzero(steps.part[:, None] == steps.part_of[tests.at])
    chosen, earlier, little = list[tuple[int, bool, float]](), np.empty((0, len(variance))), 0.005
    while len(chosen) < number and free.any():
        # A test moves other parts little, so in the search their costs are taken to change in proportion.
        now, more = steps.cost(every, explained), moves[own, test] ** 2 / variance[test]
        slope = (now - steps.cost(every, explained + little)) / little
        within_own = now[own] - steps.cost(own, explained[own] + more) - slope[own] * more
        saving = np.einsum("i,ij,ij->j", slope, moves, moves) / variance + np.bincount(test, within_own, len(free))
        # Once nothing pays, the tests that come nearest to paying follow.
        merit = np.where(saving > price, saving - price, saving / price.clip(1e-9) - 1)
        best = int(np.where(free, merit, -np.inf).argmax())
        move = moves[:, best] / np.sqrt(variance[best])
        if (saved := float((now - steps.cost(every, explained + move**2)).sum())) <= 0:
            break
        chosen.append((int(tests.at[best]), bool(tests.stored[best]), saved))
        # Condition all the covariances on its result, as a step of Cholesky's method does.
        link = tests.covariance(tests.at[[best]], tests.sds[:, [best]])[0] - earlier[:, best] @ earlier
        link /= np.sqrt(variance[best])
        moves -= np.outer(move, link)
        variance, explained, earlier = variance - link**2, explained + move**2, np.vstack([earlier, link])
        free &= tests.at != tests.at[best]
    return chosen


def seen_by_tests(variance: np.ndarray, stored: np.ndarray, errors: Errors) -> tuple[np.ndarray, np.ndarray]:
    """The standard deviation of each shared part of the error that each test shows, and the variance of its noise.

    A stored sample lies at a hole, so it shows nothing of the ground between holes.
    """
    sds = np.sqrt(variance[1:])
    sds[:2, stored] *= [[0], [np.sqrt(errors.residual_share)]]
    return sds, np.where(stored, errors.residual_nugget, variance[0])


def _parts(places: Places, shortest: float) -> np.ndarray:
    """A number for each place, which divides its section into as many equal parts as are at least `shortest` long."""
    whole, section = np.bincount(places.section, places.length), places.section
    count = np.floor(whole / shortest + 1e-9).clip(1)
    along = (places.length.cumsum() - places.length / 2 - (whole.cumsum() - whole)[section]) / whole[section].clip(1)
    part = (count.cumsum() - count)[section] + np.floor(along * count[section]).clip(0, count[section] - 1)
    return np.unique(part, return_inverse=True)[1]


class _Tests:
    """The tests that are tried: new pits, then stored samples, spread over each group of `cells`."""

    def __init__(self, places: Places, errors: Errors, cells: list[np.ndarray]) -> None:
        pits = np.concatenate([_spread(each, _TESTS) for each in cells])
        self.at = np.r_[pits, np.concatenate([_spread(each[places.has_sample[each]], _TESTS) for each in cells])]
        self.places, self.stored = places, np.arange(len(self.at)) >= len(pits)
        self.sds, self.noise = seen_by_tests(places.variance[:, self.at], self.stored, errors)

    def covariance(self, others: np.ndarray, their_sds: np.ndarray) -> np.ndarray:
        """Of places that are in order in one profile, with each test."""
        lags, tests = self.places.lag[1:3, others], self.places.lag[1:3, self.at]
        apart = np.maximum(lags[:, :1] - tests, tests - lags[:, -1:]).min(axis=0)
        near = (self.places.profile[self.at] == self.places.profile[others[0]]) & (apart < _UNRELATED)
        correlation = np.exp(-np.abs(lags[:, :, None] - tests[:, None, near]).astype(np.float32))
        total = np.outer(their_sds[2], self.sds[2])
        total[:, near] += (their_sds[:2, :, None] * correlation * self.sds[:2, None, near]).sum(axis=0)
        return total


class _OpenSteps:
    """The steps in cost that tests could still change, in the `most` parts where that promises most.

    Shares and chances are normal scores. `cells` lists the places of each of those parts, and `part` has each step's.
    """

    def __init__(self, places: Places, stakes: Stakes, part_of: np.ndarray, most: int) -> None:
        self.places, self.part_of, count = places, part_of, len(part_of)
        limits, matters = stakes.cbr[places.section].T, (stakes.firm != 0).any(axis=0)
        chance = np.zeros(limits.shape)
        chance[matters] = np.reshape([places.ground.cdf(limit.clip(1e-6)) for limit in limits[matters]], (-1, count))
        summing = csr_array((places.length, (part_of, np.arange(count))))
        length, section = summing.sum(axis=1)[:, None], places.section[np.unique(part_of, return_index=True)[1]]
        self.chance, self.share = normal_score(chance), normal_score(summing @ chance.T / length.clip(1e-9))
        allowed = np.broadcast_to(stakes.allowed, self.share.shape)
        terms = self.share, allowed, stakes.firm[section] * length, stakes.remedy[section] * length
        self.open = (np.abs(self.share - ndtri(allowed)) < _SETTLED) & (terms[2] != 0)

        # What one usual test would save stands for a part's promise.
        share, *rest = (each[self.open, None] for each in terms)
        promise = np.zeros(allowed.shape)
        promise[self.open] = -np.diff(expected_cost(share, np.array([_CORRELATIONS[0], 0.3]), *rest)).ravel()
        searched = np.argsort(-promise.sum(axis=1), kind="stable")[:most]
        searched = searched[self.open[searched].any(axis=1)]
        within = (np.arange(*np.searchsorted(part_of, [each, each + 1])) for each in searched)
        self.cells = [each[places.length[each] > 0] for each in within]
        at, step = np.nonzero(self.open[searched])
        self.part = searched[at]
        share, *rest = (each[self.part, step, None] for each in terms)
        self._costs = expected_cost(share, _CORRELATIONS, *rest)

    def covariance(self, tests: _Tests) -> np.ndarray:
        """Of each step's share with each test's result. A place counts by the normal density at its own score."""
        places, rows = self.places, []
        for cells in (_spread(each, _CELLS) for each in self.cells):
            part = self.part_of[cells[0]]
            density = np.exp((self.share[part, :, None] ** 2 - self.chance[:, cells] ** 2) / 2)[self.open[part]]
            sds = np.sqrt(places.variance[1:, cells] / places.variance[:, cells].sum(axis=0))
            rows.append(density * places.length[cells] / places.length[cells].sum() @ tests.covariance(cells, sds))
        return np.vstack(rows)

    def cost(self, steps: np.ndarray, explained: np.ndarray) -> np.ndarray:
        """The expected cost of these steps, once tests explain a part of the variance of each."""
        place = np.interp(np.sqrt(explained), _CORRELATIONS, np.arange(len(_CORRELATIONS)))
        below = place.astype(int).clip(max=len(_CORRELATIONS) - 2)
        low, high = self._costs[steps, below], self._costs[steps, below + 1]
        return low + (place - below) * (high - low)


def normal_score(chance: np.ndarray) -> np.ndarray:
    """Finite even where the chance is 0 or 1."""
    return ndtri(chance.clip(1e-9, 1 - 1e-9))


def _spread(cells: np.ndarray, most: int) -> np.ndarray:
    return cells if len(cells) <= most else cells[((np.arange(most) + 0.5) * len(cells) / most).astype(int)]
