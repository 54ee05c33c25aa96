"""What any engineer expects of a soil before it is tested. CBR tests overrule it wherever they reach."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cbr_gis.soil.imputation import Imputer

# Change in ln CBR for a unit of the first of these inputs that a job has. About two thirds as steep as NCHRP 1-37A.
_USUAL_SLOPES = {"ln_wpi": -0.6, "pi": -0.04, "ln_ll": -1.2, "fines": -0.015}

PEAT_CBR, PEAT_SD = 1.5, 0.7
_ONLY_PEAT_IS_WETTER, _PEAT_IS_NEVER_DRIER = 150.0, 60.0


@dataclass(frozen=True)
class UsualTrend:
    """Plastic, fine soil is weaker. Without this, a few tests in good ground would pass a fat clay as average."""

    slopes: np.ndarray
    """On the imputer's standardised inputs."""
    highest: float
    """The trend is followed down without limit, but no further up than a tested soil has gone."""

    @classmethod
    def fit(cls, imputer: Imputer, tested: np.ndarray, wanted: bool, few: bool) -> "UsualTrend":
        """`tested` holds the filled inputs of the training rows. A trend that is not `wanted` is flat.

        Unless the tests are `few`, they speak for their whole range, and the trend starts beyond the most plastic.
        """
        slopes = np.zeros(len(imputer.names))
        if wanted and (name := next((name for name in _USUAL_SLOPES if name in imputer.names), None)):
            column = imputer.names.index(name)
            slopes[column] = _USUAL_SLOPES[name] * imputer.scale[column]
        return cls(slopes, float(np.quantile(tested @ slopes, 1 if few else 0)))

    def at(self, filled: np.ndarray) -> np.ndarray:
        """The expected difference in ln CBR from the job's average soil."""
        return np.minimum(filled @ self.slopes, self.highest)


def is_peat(table: pd.DataFrame) -> np.ndarray:
    """Rows that are classed as peat, unless they are too dry for it, or that are too wet to be anything else."""
    moisture = table.reindex(columns=["moisture"]).to_numpy(float)[:, 0]
    classed = (table["uscs"] == "Pt").to_numpy(bool) if "uscs" in table else False
    return (moisture >= _ONLY_PEAT_IS_WETTER) | (classed & ~(moisture < _PEAT_IS_NEVER_DRIER))
