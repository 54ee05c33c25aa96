"""The profile as the page holds it: every step, or on a very long network the weakest of each few."""

import numpy as np
import pandas as pd

from cbr_gis.corridor.profile import Evidence

MOST_STEPS = 120_000
_WORST = {"cbr_p05": np.minimum, "cbr_p10": np.minimum, "cbr_p50": np.minimum, "cbr_p95": np.maximum}


def page_steps(profile: pd.DataFrame, most: int = MOST_STEPS) -> pd.DataFrame:
    """Join steps until about `most` are left. A joined step has the lowest CBR and the highest chance of its parts.

    Steps of different `group` are never joined, nor are unsampled ground and high fill to other ground.
    """
    group, evidence = profile["group"].to_numpy(), np.asarray(profile["evidence"])
    unsampled, high_fill = evidence == Evidence.UNSAMPLED.value, np.asarray(profile["earthworks"]) == "high_fill"
    differs = np.diff(group * 4 + unsampled * 2 + high_fill, prepend=-1) != 0
    together = -(-len(profile) // most)
    first = np.flatnonzero(differs | (np.arange(len(profile)) % together == 0))

    def joined(column: str, worst: np.ufunc) -> np.ndarray:
        return worst.reduceat(profile[column].to_numpy(), first)

    return pd.DataFrame(
        {
            "group": group[first],
            "distance_to": joined("distance_to", np.maximum),
            **{column: joined(column, worst) for column, worst in _WORST.items()},
            "prob_low": joined("prob_low", np.maximum),
            "unsampled": unsampled[first],
            "high_fill": high_fill[first],
            "tested": np.logical_and.reduceat(evidence == Evidence.TESTED.value, first),
        }
    )
