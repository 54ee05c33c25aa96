"""The profile as the page holds it: every step, or on a very long network the weakest of each few."""

import numpy as np
import pandas as pd

MOST_STEPS = 120_000
_WORST = {"cbr_p05": np.minimum, "cbr_p10": np.minimum, "cbr_p50": np.minimum, "cbr_p95": np.maximum}
_SAME_CHAINAGE = 0.001  # metres


def page_steps(profile: pd.DataFrame, route: np.ndarray, most: int = MOST_STEPS) -> pd.DataFrame:
    """Join steps until about `most` are left. A joined step has the lowest CBR and the highest chance of its parts.

    `route` numbers the route of each step. Unsampled ground and high fill are never joined to other ground.
    """
    unsampled = (profile["evidence"] == "unsampled").to_numpy()
    high_fill = (profile["earthworks"] == "high_fill").to_numpy()
    differs = np.diff(route * 4 + unsampled * 2 + high_fill, prepend=-1) != 0
    together = -(-len(profile) // most)
    first = np.flatnonzero(differs | (np.arange(len(profile)) % together == 0))

    def joined(column: str, worst: np.ufunc) -> np.ndarray:
        return worst.reduceat(profile[column].to_numpy(), first)

    return pd.DataFrame(
        {
            "route": route[first],
            "distance_to": joined("distance_to", np.maximum),
            **{column: joined(column, worst) for column, worst in _WORST.items()},
            "prob_low": joined("prob_low", np.maximum),
            "unsampled": unsampled[first],
            "high_fill": high_fill[first],
            "tested": np.logical_and.reduceat((profile["evidence"] == "tested").to_numpy(), first),
        }
    )


def chainage_pieces(profile: pd.DataFrame, route: np.ndarray) -> pd.DataFrame:
    """The lengths over which chainage runs evenly. An equation, or a calibration point, starts a new one."""
    start, end = profile["chainage_from"].to_numpy(), profile["chainage_to"].to_numpy()
    rate = (end - start) / (profile["distance_to"] - profile["distance_from"]).to_numpy()
    breaks = (np.diff(route) != 0) | (np.abs(start[1:] - end[:-1]) > _SAME_CHAINAGE) | (np.abs(np.diff(rate)) > 1e-6)
    first, last = np.append(True, breaks), np.append(breaks, True)
    return pd.DataFrame(
        {
            "route": route[first],
            "distance_from": profile["distance_from"].to_numpy()[first],
            "distance_to": profile["distance_to"].to_numpy()[last],
            "chainage_from": start[first],
            "chainage_to": end[last],
        }
    )
