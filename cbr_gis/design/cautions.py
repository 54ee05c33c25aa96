"""Soils that a CBR alone should not pass."""

import pandas as pd

ORGANIC_CONTENT = 6.0
HIGH_LIQUID_LIMIT = 70.0
HIGH_PLASTICITY_INDEX = 35.0
SWELL = 2.0


def soil_cautions(samples: pd.DataFrame) -> pd.DataFrame:
    """For each sample, whether it is peat, organic, highly plastic or swelling: a column for each."""
    group = samples["uscs"].str.upper()
    peat = _described_as(samples, r"peat\w*|turba|tourbe") | (group == "PT")
    organic = _described_as(samples, r"organic\w*") | group.isin(["OL", "OH"]) | (samples["organic"] >= ORGANIC_CONTENT)
    plastic = (samples["ll"] >= HIGH_LIQUID_LIMIT) | (samples["pi"] >= HIGH_PLASTICITY_INDEX)
    swelling = _described_as(samples, r"expansive|swelling|black[ -]cotton") | (samples["swell"] > SWELL)
    return pd.DataFrame(
        {"peat": peat, "organic soil": organic & ~peat, "highly plastic soil": plastic, "swelling soil": swelling}
    )


def _described_as(samples: pd.DataFrame, words: str) -> pd.Series:
    """Whether the description has one of the words, other than to deny it or to call it slight."""
    unless = r"(?<!\bno )(?<!\bnot )(?<!\bnon[ -])(?<!slightly )"
    return samples["description"].str.contains(rf"{unless}\b(?:{words})\b", case=False)
