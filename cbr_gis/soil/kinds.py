"""Which kind of CBR to predict, and each row's result of that kind."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cbr_gis.ground.soils import TOO_SOFT_CBR
from cbr_gis.samples.kinds import CbrKind
from cbr_gis.samples.schema import Status
from cbr_gis.soil.holes import hole_numbers, nearest_in_hole

_LABORATORY = (CbrKind.SOAKED, CbrKind.AS_TESTED, CbrKind.UNSOAKED)
_ENOUGH_HOLES = {CbrKind.SOAKED: 5, CbrKind.AS_TESTED: 20}
_FEWEST_SOAKED = 3


@dataclass(frozen=True)
class Results:
    """Each row's ln CBR, or NaN. `bound` is −1 where the true value lies below that, +1 where above, and else 0."""

    kind: str
    log_cbr: np.ndarray
    bound: np.ndarray

    @classmethod
    def of(cls, table: pd.DataFrame, kind: str) -> "Results":
        """The results of one kind, in the rows that are not set aside."""
        sign = table[f"cbr_{kind}_bound"].where(table["status"] != Status.SET_ASIDE, "").to_numpy(object)
        cbr = results_of(table, kind).to_numpy(float)
        too_soft = (cbr <= 0) | (np.isnan(cbr) & (sign == "<"))
        bound = np.where(too_soft | (sign == "<"), -1, np.where(sign == ">", 1, 0))
        return cls(str(kind), np.log(np.where(too_soft, TOO_SOFT_CBR, cbr)), bound)

    @property
    def tested(self) -> np.ndarray:
        return ~np.isnan(self.log_cbr)

    def __getitem__(self, rows: np.ndarray) -> "Results":
        return Results(self.kind, self.log_cbr[rows], self.bound[rows])

    def without(self, hidden: np.ndarray) -> "Results":
        return Results(self.kind, np.where(hidden, np.nan, self.log_cbr), self.bound)


def results_of(table: pd.DataFrame, kind: str) -> pd.Series:
    """Each row's result of one kind; NaN for a row that is set aside."""
    return table[f"cbr_{kind}"].where(table["status"] != Status.SET_ASIDE)


def best_kind(table: pd.DataFrame, model_kind: str | None = None) -> str:
    """Soaked where the data allow, else the commonest. Field tests never displace the kind of a ready model."""
    holes = hole_numbers(table)
    kinds = [kind for kind in CbrKind if model_kind in (None, kind) or kind in _LABORATORY]
    tested = {kind: Results.of(table, kind).tested for kind in kinds}
    counts = {kind: len(np.unique(holes[rows])) for kind, rows in tested.items()}
    commonest = max(counts, key=lambda kind: counts[kind])
    if not counts[commonest]:
        return str(model_kind or commonest)
    # A few soaked tests lead if pairs tie the others to them, or if the others were made in the field, since ground
    # that is dry on the day says least about its soaked strength.
    leading = tested[CbrKind.SOAKED]
    if commonest in _LABORATORY:
        leading = nearest_in_hole(table, leading, tested[commonest])[0]
    if len(np.unique(holes[leading])) >= _FEWEST_SOAKED:
        return str(CbrKind.SOAKED)
    return str(next((kind for kind, enough in _ENOUGH_HOLES.items() if counts[kind] >= enough), commonest))
