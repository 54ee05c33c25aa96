"""Kinds of CBR test: which one to predict, and what the others say about it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cbr_gis.messages import count
from cbr_gis.result import KIND_LABELS
from cbr_gis.settings import CBR_KINDS
from cbr_gis.soil.holes import hole_numbers, nearest_in_hole

_LABORATORY = ("soaked", "as_tested", "unsoaked")
_ENOUGH_HOLES = {"soaked": 5, "as_tested": 20}
_ENOUGH_TO_LEAD_FIELD_TESTS = 3  # ground that is dry on the day says least about its soaked strength

# Before any pair is seen, in ln CBR: another kind follows the mapped one, at an unknown level, with this scatter.
_LEVEL_SD, _SLOPE_SD = 1.0, 0.3
_SCATTER, _SCATTER_PAIRS = 0.6, 3
_LEAST_SLOPE = 0.1


def results_of(table: pd.DataFrame, kind: str) -> pd.Series:
    """Each row's result of one kind; NaN for a row that is set aside."""
    return table[f"cbr_{kind}"].where(table["status"] != "set_aside")


def lowest_results(table: pd.DataFrame) -> pd.Series:
    """Each row's lowest result of any kind."""
    return table[[f"cbr_{kind}" for kind in CBR_KINDS]].min(axis=1)


def best_kind(table: pd.DataFrame, model_kind: str | None = None) -> str:
    """Soaked where the data allow, else the commonest. Field tests never displace the kind of a ready model."""
    holes = hole_numbers(table)
    kinds = [kind for kind in CBR_KINDS if model_kind in (None, kind) or kind in _LABORATORY]
    counts = {kind: len(np.unique(holes[results_of(table, kind).notna()])) for kind in kinds}
    commonest = max(counts, key=lambda kind: counts[kind])
    if not counts[commonest]:
        return model_kind or commonest
    if counts["soaked"] >= _ENOUGH_TO_LEAD_FIELD_TESTS and commonest not in _LABORATORY:
        return "soaked"
    return next((kind for kind, enough in _ENOUGH_HOLES.items() if counts[kind] >= enough), commonest)


@dataclass(frozen=True)
class Relation:
    """ln (other kind) = level + slope × (ln (mapped kind) − centre), with scatter."""

    kind: str
    pairs: int
    centre: float
    level: float
    slope: float
    scatter: float
    level_sd: float
    slope_sd: float

    @classmethod
    def fit(cls, table: pd.DataFrame, mapped: str, kind: str) -> "Relation":
        """Bayesian regression on the job's pairs: results from one hole within half a metre of depth."""
        x, y = _pairs(table, mapped, kind)
        centre = float(x.mean() if len(x) else np.log(results_of(table, kind)).mean())
        design, excess = np.c_[np.ones(len(x)), x - centre], y - x
        scatter = _SCATTER
        for _ in range(5):
            covariance = np.linalg.inv(design.T @ design / scatter**2 + np.diag([_LEVEL_SD**-2, _SLOPE_SD**-2]))
            level, tilt = covariance @ design.T @ excess / scatter**2
            squares = np.sum((excess - design @ [level, tilt]) ** 2) + np.sum(design @ covariance * design)
            scatter = np.sqrt((squares + _SCATTER_PAIRS * _SCATTER**2) / (len(x) + _SCATTER_PAIRS))
        slope = max(1 + tilt, _LEAST_SLOPE)
        return cls(kind, len(x), centre, centre + level, slope, scatter, *np.sqrt(np.diag(covariance)))

    def convert(self, table: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """Each row's result as ln CBR of the mapped kind, and the variance that the conversion adds."""
        shift = (np.log(results_of(table, self.kind).to_numpy()) - self.level) / self.slope
        # Readings in one hole share the moisture of one day, so together they count as one.
        readings = pd.Series(~np.isnan(shift)).groupby(hole_numbers(table)).transform("sum").to_numpy()
        return self.centre + shift, readings * (self.scatter**2 + (self.slope_sd * shift) ** 2) / self.slope**2

    def sentence(self, mapped: str) -> str:
        """The relation in words."""
        other, label = KIND_LABELS[self.kind], KIND_LABELS[mapped]
        if not self.pairs:
            return (
                f"No hole has both {other} and {label} at one depth, so the former shows only where the ground is "
                "better or worse, not how good it is."
            )
        factor = np.exp(self.level - self.slope * self.centre)
        return (
            f"From {count(self.pairs, 'pair')}: {other} = {factor:.2f} × ({label})^{self.slope:.2f}, with a scatter of "
            f"×/÷ {np.exp(self.scatter):.1f}. It informs the map with that uncertainty."
        )


def fit_relations(table: pd.DataFrame, mapped: str) -> list[Relation]:
    """A relation for each other kind that the job has."""
    others = [kind for kind in CBR_KINDS if kind != mapped and results_of(table, kind).notna().any()]
    return [Relation.fit(table, mapped, kind) for kind in others]


def _pairs(table: pd.DataFrame, mapped: str, kind: str) -> tuple[np.ndarray, np.ndarray]:
    first, second = (np.log(results_of(table, each).to_numpy()) for each in (mapped, kind))
    rows, partners = nearest_in_hole(table, ~np.isnan(first), ~np.isnan(second))
    return first[rows], second[partners]
