"""Score the `profile` layer of a corridor.gpkg against CBR values that it has not seen.

python score.py OUT_DIR/corridor.gpkg CORRIDOR_DIR/truth.csv
"""

import sys
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd

LEVELS = np.array([5, 10, 50, 90, 95])
THRESHOLD = 5.0


def score(profile: pd.DataFrame, truth: pd.DataFrame) -> dict[str, float]:
    """Quantile loss of ln CBR, cover of the 90% interval, and Brier score of CBR < THRESHOLD."""
    profile = profile.sort_values("chainage_from")
    row = np.searchsorted(profile.chainage_from, truth.chainage, side="right") - 1
    at = profile.iloc[row.clip(0)]
    quantiles = np.log(at[[f"cbr_p{p:02}" for p in LEVELS]].to_numpy())
    error = np.log(truth.cbr.to_numpy())[:, None] - quantiles
    weak = truth.cbr.to_numpy() < THRESHOLD
    return {
        "loss": float(np.maximum(LEVELS / 100 * error, (LEVELS / 100 - 1) * error).mean()),
        "cover90": float(((error[:, 0] >= 0) & (error[:, -1] <= 0)).mean()),
        "brier": float(((at.prob_low.to_numpy() - weak) ** 2).mean()),
    }


if __name__ == "__main__":
    figures = score(gpd.read_file(Path(sys.argv[1]), layer="profile"), pd.read_csv(sys.argv[2]))
    print("  ".join(f"{name} {value:.4f}" for name, value in figures.items()))
