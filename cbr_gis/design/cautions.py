"""Soils that a CBR alone should not pass."""

import numpy as np
import pandas as pd

from cbr_gis.locate.formation import Formation, below_window
from cbr_gis.settings import Settings
from cbr_gis.soil.experience import is_peat

ORGANIC_CONTENT = 6.0
HIGH_LIQUID_LIMIT = 70.0
HIGH_PLASTICITY_INDEX = 35.0
SWELL = 2.0


def soil_cautions(samples: pd.DataFrame) -> pd.DataFrame:
    """For each sample, whether it is peat, organic, highly plastic or swelling: a column for each."""
    peat = is_peat(samples)
    organic = _described_as(samples, r"organic\w*|peat\w*|turba|turfa|tourbe")
    organic |= samples["uscs"].str.upper().isin(["OL", "OH", "PT"]) | (samples["organic"] >= ORGANIC_CONTENT)
    plastic = (samples["ll"] >= HIGH_LIQUID_LIMIT) | (samples["pi"] >= HIGH_PLASTICITY_INDEX)
    swelling = _described_as(samples, r"expansive|swelling|black[ -]cotton") | (samples["swell"] > SWELL)
    return pd.DataFrame(
        {
            "peat": peat,
            "organic or peaty soil": organic & ~peat,
            "highly plastic soil": plastic,
            "swelling soil": swelling,
        }
    )


def peat_beneath(samples: pd.DataFrame, formation: Formation, settings: Settings) -> dict[str, np.ndarray]:
    """By route, the distances of peat below the depth window. It sets no CBR, but it governs settlement."""
    deeper = samples[below_window(samples, formation, settings)]
    peat = deeper[is_peat(deeper)]
    return {route: rows.to_numpy() for route, rows in peat.groupby("route")["distance"]}


def _described_as(samples: pd.DataFrame, words: str) -> pd.Series:
    """Whether the description has one of the words, other than to deny it or to call it slight."""
    unless = r"(?<!\bno )(?<!\bnot )(?<!\bnon[ -])(?<!slightly )"
    return samples["description"].str.contains(rf"{unless}\b(?:{words})\b", case=False)
