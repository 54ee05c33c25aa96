"""CBR results of every kind, as evidence of the kind that is mapped."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from cbr_gis.ground.soils import BELOW_A_BOUND, PRESUMED_SD, TOO_SOFT_CBR
from cbr_gis.messages import count
from cbr_gis.samples.kinds import KIND_LABELS, CbrKind
from cbr_gis.samples.schema import Status
from cbr_gis.soil.holes import nearest_in_hole
from cbr_gis.soil.kinds import results_of
from cbr_gis.stats.distribution import LEVELS


@dataclass(frozen=True)
class KindPriors:
    """How one kind of result follows another before any pair is seen, in ln CBR."""

    excess: tuple[tuple[str, float], ...] = (("as_tested", 0.2), ("unsoaked", 0.4), ("in_situ", 0.3), ("dcp", 0.3))
    """What each kind usually reads above the soaked CBR."""
    level_sd: float = 0.8
    least_excess: float = 0.2
    """Unpaired results may lower a kind's level by no more than this, or weak ground would pass for its bias."""
    slope_sd: float = 0.3
    slopes: tuple[float, float] = (0.8, 1.5)
    """Both kinds are noisy, which flattens a regression. Its inverse would then magnify every difference."""
    scatter: float = 0.5
    scatter_pairs: float = 3.0
    """The number of pairs that the prior scatter is worth."""


_PRIORS = KindPriors()


@dataclass(frozen=True)
class Results:
    """ln CBR of the mapped kind, a row for each sample. NaN where it has none."""

    value: np.ndarray
    converted: np.ndarray
    """The same as a CBR, with a bound at its own number. NaN if too few pairs show how to convert it."""
    noise: np.ndarray
    """The variance added by converting another kind of test."""
    spread: np.ndarray
    """The variance of a result that is only known to be below a bound. Bounds side by side do not average it away."""
    direct: np.ndarray
    """Whether it is an exact result of the mapped kind."""
    shared: np.ndarray
    """(rows, kinds): the standard deviation of the error that all conversions of one kind have in common."""
    shared_limits: np.ndarray
    """(lowest or highest, kinds): what this common error may be taken to be, in those standard deviations."""

    def __getitem__(self, rows: np.ndarray) -> "Results":
        per_row = ("value", "converted", "noise", "spread", "direct", "shared")
        return replace(self, **{name: getattr(self, name)[rows] for name in per_row})


@dataclass(frozen=True)
class Relation:
    """ln (other kind) = level + slope × (ln (mapped kind) − centre), with scatter."""

    kind: str
    mapped: str
    pairs: int
    centre: float
    level: float
    slope: float
    scatter: float
    level_sd: float
    slope_sd: float

    @classmethod
    def fit(cls, kind: str, mapped: str, x: np.ndarray, y: np.ndarray, centre: float) -> "Relation":
        """Bayesian regression of the other kind, `y`, on the mapped, `x`. With no pairs, it turns about `centre`."""
        usual = dict(_PRIORS.excess).get(kind, 0.0) - dict(_PRIORS.excess).get(mapped, 0.0)
        centre = float(x.mean()) if len(x) else centre - usual
        design, excess = np.c_[np.ones(len(x)), x - centre], y - x - usual
        precision, scatter = np.diag([_PRIORS.level_sd**-2, _PRIORS.slope_sd**-2]), _PRIORS.scatter
        for _ in range(5):
            covariance = np.linalg.inv(design.T @ design / scatter**2 + precision)
            level, tilt = covariance @ design.T @ excess / scatter**2
            tilt = np.clip(1 + tilt, *_PRIORS.slopes) - 1
            squares = np.sum((excess - design @ [level, tilt]) ** 2) + np.sum(design @ covariance * design)
            scatter = np.sqrt((squares + _PRIORS.scatter_pairs * _PRIORS.scatter**2) / (len(x) + _PRIORS.scatter_pairs))
        return cls(
            kind, mapped, len(x), centre, centre + usual + level, 1 + tilt, scatter, *np.sqrt(np.diag(covariance))
        )

    def convert(self, log_cbr: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Results of the other kind as ln CBR of the mapped kind, and the variance that the conversion adds."""
        shift = (log_cbr - self.level) / self.slope
        return self.centre + shift, (self.scatter**2 + (self.slope_sd * shift) ** 2) / self.slope**2

    def sentence(self) -> str:
        """The relation in words."""
        other, label = KIND_LABELS[self.kind], KIND_LABELS[self.mapped]
        if not self.pairs:
            return (
                f"No hole has both {other} and {label} at one depth. Weak results of the former still lower the map, "
                "but strong ones raise it only as far as the tests around them allow."
            )
        factor = np.exp(self.level - self.slope * self.centre)
        return (
            f"From {count(self.pairs, 'pair')}: {other} = {factor:.2f} × ({label})^{self.slope:.2f}, with a scatter of "
            f"×/÷ {np.exp(self.scatter):.1f}. It informs the map with that uncertainty."
        )


def read_results(
    table: pd.DataFrame, kind: str, cbr: np.ndarray, position: np.ndarray, group: np.ndarray
) -> tuple[Results, list[Relation]]:
    """Each row's result of the mapped kind, `cbr`, or else its surest result of another kind, converted.

    Converted results of one `group`, a layer of one hole, share the moisture of one day, so together they count as one.
    """
    value, sign = _logs(table, kind, cbr)
    direct, bounded = ~np.isnan(value) & (sign == ""), sign == "<"
    noise = np.where(np.isnan(value), np.inf, 0.0)

    others = {other: _logs(table, other, results_of(table, other).to_numpy()) for other in CbrKind if other != kind}
    others = {other: found for other, found in others.items() if not np.isnan(found[0]).all()}
    relations, shared, limits = [], np.zeros((len(value), len(others))), np.empty((2, len(others)))
    for column, (other, (logs, sign)) in enumerate(others.items()):
        known = ~np.isnan(logs)
        rows, partners = nearest_in_hole(table, direct, known & (sign == ""))
        relation = Relation.fit(other, kind, np.log(cbr[rows]), logs[partners], float(logs[known].mean()))
        converted, variance = relation.convert(logs)
        relations.append(relation)
        limits[:, column] = -min(1, _PRIORS.least_excess / relation.level_sd), np.inf
        if not relation.pairs and direct.any():
            # A probe stopped by a stone reads 100. That must not pass for its bias, and be taken from its low readings.
            converted = converted.clip(max=value[direct].max())
            excess = np.quantile(converted[known], LEVELS["cbr_p10"]) - value[direct].min()
            limits[1, column] = max(excess, _PRIORS.least_excess) / relation.level_sd
        variance *= np.bincount(group, known)[group]
        surer = variance < noise
        value[surer], noise[surer], bounded[surer], shared[surer] = (
            converted[surer],
            variance[surer],
            sign[surer] == "<",
            0,
        )
        shared[surer, column] = relation.level_sd / relation.slope

    unproven = shared[:, [each.pairs < _PRIORS.scatter_pairs for each in relations]].any(axis=1)
    stated = np.where(unproven, np.nan, np.exp(value))
    value[bounded] = np.fmin(value + np.log(BELOW_A_BOUND), _around(position, value, ~bounded))[bounded]
    noise = np.where(np.isinf(noise), 0, noise)
    return Results(value, stated, noise, bounded * PRESUMED_SD**2, direct, shared, limits), relations


def _logs(table: pd.DataFrame, kind: str, cbr: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """ln CBR of one kind, and the sign of each bound."""
    sign = table[f"cbr_{kind}_bound"].where(table["status"] != Status.SET_ASIDE, "").to_numpy(str)
    return np.log(np.where(np.isnan(cbr) & (sign == "<"), TOO_SOFT_CBR, cbr)), sign


def _around(position: np.ndarray, value: np.ndarray, exact: np.ndarray) -> np.ndarray:
    """The level of the exact results on either side. A high bound among weak results is no sign of strength."""
    means = pd.Series(value[exact]).groupby(position[exact]).mean().dropna()
    return np.interp(position, means.index, means) if len(means) else np.full(len(value), np.nan)
