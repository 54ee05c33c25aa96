"""The logs of holes, and what they say of each sample."""

import numpy as np
import pandas as pd

from cbr_gis.samples.descriptions import read_descriptions


def describe_strata(strata: pd.DataFrame) -> pd.DataFrame:
    """The strata with the `soil`, `consistency`, `organic_soil` and `made_ground` of their descriptions."""
    return strata.assign(**read_descriptions(strata["description"]))


def describe(table: pd.DataFrame, strata: pd.DataFrame) -> pd.DataFrame:
    """The samples with their `stratum` (a position in `strata`, or -1), and what is said of their soil.

    A sample's own description comes first, and the log of its hole fills the gaps.

    >>> log = pd.DataFrame({"hole_id": "TP1", "depth": [0, 0.4], "depth_to": [0.4, 2]})
    >>> log["description"] = ["PEAT", "Soft CLAY"]
    >>> bags = pd.DataFrame({"hole_id": "TP1", "depth": [0.4, 3], "depth_to": np.nan, "description": ""})
    >>> describe(bags, log)[["stratum", "soil", "consistency"]].values.tolist()
    [[1, 'clay', 'soft'], [-1, '', '']]
    """
    stratum = stratum_of(table, strata)
    own = read_descriptions(table["description"])
    texts = np.append(strata["description"].to_numpy(object), "")[stratum]
    logged = read_descriptions(pd.Series(texts, index=table.index))
    return table.assign(
        soil=own["soil"].mask(own["soil"] == "", logged["soil"]),
        consistency=own["consistency"].mask(own["consistency"] == "", logged["consistency"]),
        organic_soil=own["organic_soil"] | logged["organic_soil"],
        made_ground=own["made_ground"] | logged["made_ground"],
        expansive=own["expansive"] | logged["expansive"],
        stratum=stratum,
    )


def stratum_of(table: pd.DataFrame, strata: pd.DataFrame) -> np.ndarray:
    """The position in `strata` of the one that holds the middle of each sample, or -1. A boundary belongs below."""
    holes = pd.factorize(np.concatenate([each["hole_id"].to_numpy(object) for each in (table, strata)]))[0]
    middle = ((table["depth"] + table["depth_to"].fillna(table["depth"])) / 2).to_numpy(float).round(6)
    samples = pd.DataFrame({"hole": holes[: len(table)], "depth": middle}).reset_index(names="sample")
    logs = pd.DataFrame(
        {
            "hole": holes[len(table) :],
            "depth": strata["depth"].to_numpy(float),
            "base": strata["depth_to"].to_numpy(float),
        }
    ).reset_index(names="stratum")
    samples, logs = (each.dropna(subset="depth").sort_values("depth", kind="stable") for each in (samples, logs))
    found = pd.merge_asof(samples, logs, on="depth", by="hole").dropna(subset="stratum")
    found = found[~(found["depth"] > found["base"])]
    stratum = np.full(len(table), -1)
    stratum[found["sample"]] = found["stratum"]
    return stratum
