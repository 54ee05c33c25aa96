"""What a section's design CBR does not show: soils that a CBR alone should not pass, and ground that no pit saw."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from cbr_gis.chainage import Notation
from cbr_gis.design.section_ground import dug_out, rows_by_section
from cbr_gis.locate.formation import AT_GRADE
from cbr_gis.messages import count
from cbr_gis.samples.descriptions import Soil
from cbr_gis.samples.kinds import is_weak, lowest_results, result_text
from cbr_gis.samples.schema import Status
from cbr_gis.settings import Settings
from cbr_gis.soil.experience import is_peat

ORGANIC_CONTENT = 6.0
HIGH_LIQUID_LIMIT = 70.0
HIGH_PLASTICITY_INDEX = 35.0
SWELL, FREE_SWELL = 2.0, 50.0
BENEATH = 2.0
"""Metres below the depth window within which a weak result still bears on the pavement."""
_SOILS = ("peat", "organic or peaty soil", "highly plastic soil", "swelling soil")


def soil_cautions(samples: pd.DataFrame) -> pd.DataFrame:
    """For each sample, whether it is peat, organic, highly plastic or swelling: a column for each."""
    peat = is_peat(samples)
    organic = samples["organic_soil"] | (samples["soil"] == Soil.PEAT) | (samples["organic"] >= ORGANIC_CONTENT)
    organic |= samples["uscs"].str.upper().isin(["OL", "OH", "PT"])
    plastic = (samples["ll"] >= HIGH_LIQUID_LIMIT) | (samples["pi"] >= HIGH_PLASTICITY_INDEX)
    expansive = r"(?<!\bno )(?<!\bnot )(?<!\bnon[ -])(?<!slightly )\b(?:expansive|swelling|black[ -]cotton)\b"
    swelling = samples["description"].str.contains(expansive, case=False)
    swelling |= (samples["swell"] > SWELL) | (samples["free_swell"] > FREE_SWELL)
    return pd.DataFrame(dict(zip(_SOILS, (peat, organic & ~peat, plastic, swelling), strict=True)))


def hazards(samples: pd.DataFrame, holes: pd.DataFrame, strata: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    """A row for each sample or hole on the road that calls for a caution, with a flag for each cause.

    `depth` is below formation. `lowest` and `result` are a sample's lowest CBR as a number and as text.
    """
    samples = samples[samples["distance"].notna() & (samples["status"] != Status.SET_ASIDE)]
    used, depth = samples["status"] == Status.USED, samples["depth"] - samples["cut"]
    soils, bottom = soil_cautions(samples), settings.depth[1]
    beneath = ~used & ~samples["not_subgrade"] & depth.between(bottom, bottom + BENEATH)
    flags = soils.where(used, False, axis=0).assign(weak_beneath=beneath & is_weak(samples, settings.threshold))
    found = flags.join(samples[["route", "strip", "distance"]]).assign(
        depth=depth, lowest=lowest_results(samples).mask(samples["too_soft"], 0), result=result_text(samples)
    )[flags.any(axis=1)]

    holes = holes[holes["distance"].notna()].set_index("hole_id")
    peat = pd.concat([samples[soils["peat"]], strata[strata["soil"] == Soil.PEAT]])
    base = peat[["depth", "depth_to"]].max(axis=1).groupby(peat["hole_id"].to_numpy()).max().reindex(holes.index)
    base = np.fmax(base, holes["peat_depth"]) - holes["cut"]
    # A probe that only sounds the peat is no pit.
    short = (holes["cut"] > AT_GRADE) & (holes["depth"] < holes["cut"]) & holes["peat_depth"].isna()
    pits = holes[["route", "distance"]].assign(strip="", depth=base, peat_beneath=base > bottom, short=short)
    table = pd.concat([found, pits[pits["peat_beneath"] | short]], ignore_index=True)
    return table.assign(**{name: table[name].eq(True) for name in (*flags, "peat_beneath", "short")})


def ground_cautions(
    found: pd.DataFrame, spots: pd.DataFrame, bounds: np.ndarray, chainage: np.ndarray, notation: Notation
) -> list[list[str]]:
    """For each section, the cautions from the `hazards` in it that no soft spot digs out."""
    column = {name: found[name].to_numpy() for name in found}
    stays = (
        ~dug_out(column["distance"], spots, column["depth"], column["peat"] | column["peat_beneath"]) | column["short"]
    )

    def cautions(rows: np.ndarray) -> Iterator[str]:
        def having(flag: str) -> np.ndarray:
            return rows[column[flag][rows] & stays[rows]]

        yield from (f"{soil} in {count(len(some), 'sample')}" for soil in _SOILS if len(some := having(soil)))
        if len(some := having("peat_beneath")):
            yield f"peat below the depth window in {count(len(some), 'hole')}, so check settlement"
        if len(some := having("weak_beneath")):
            lowest = column["result"][some[column["lowest"][some].argmin()]]
            yield f"{count(len(some), 'weak result')} just below the depth window, the lowest {lowest}"
        if len(some := having("short")):
            ends = dict.fromkeys(notation.format(each) for each in (chainage[some].min(), chainage[some].max()))
            yield f"{count(len(some), 'pit stops', 'pits stop')} above formation, at {' to '.join(ends)}"

    return [list(cautions(rows)) for rows in rows_by_section(column["distance"], bounds)]
