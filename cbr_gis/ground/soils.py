"""The ground units, which of them each stratum or sample is of, and the soils that a CBR alone should not pass."""

from enum import StrEnum

import numpy as np
import pandas as pd

from cbr_gis.samples.descriptions import Consistency, Soil, names_weak_rock

SKIN = 0.6
"""Metres. Soft soil no deeper than this is cheaper to dig out than to cap, and thicker topsoil is no ordinary strip."""
FINE_FROM = 35.0
"""Percent of fines, as in the AASHTO classes."""
PEAT_MOISTURE = (60.0, 150.0)
"""Peat is never drier than the first, and nothing else is as wet as the second."""
ORGANIC_CONTENT = 6.0
HIGH_LIQUID_LIMIT, HIGH_PLASTICITY_INDEX = 70.0, 35.0
SWELL, FREE_SWELL = 2.0, 50.0


class Unit(StrEnum):
    """Kinds of ground. Of those in one hole, the first in this order governs."""

    PEAT = "peat"
    VERY_SOFT = "very_soft"
    SOFT = "soft"
    EXPANSIVE = "expansive"
    MADE_GROUND = "made_ground"
    UNKNOWN = "unknown"
    FINE = "fine"
    COARSE = "coarse"
    ROCK = "rock"

    @property
    def label(self) -> str:
        """In words."""
        return _LABELS[self]


_LABELS = {
    Unit.PEAT: "Peat",
    Unit.VERY_SOFT: "Very soft ground",
    Unit.SOFT: "Soft clay or silt",
    Unit.EXPANSIVE: "Swelling soil",
    Unit.MADE_GROUND: "Made ground",
    Unit.UNKNOWN: "Unclassified ground",
    Unit.FINE: "Clay or silt",
    Unit.COARSE: "Sand or gravel",
    Unit.ROCK: "Rock",
}
UNITS = np.array([each.value for each in Unit], object)
ORDER = {each.value: at for at, each in enumerate(Unit)}
DUG_OUT = (Unit.PEAT.value, Unit.VERY_SOFT.value)
APART = (*DUG_OUT, Unit.ROCK.value)
"""These are no part of the job's population of soils, so no model is fitted to them."""
PRESUMED_CBR = {Unit.PEAT: 0.7, Unit.VERY_SOFT: 0.7, Unit.SOFT: 1.5, Unit.EXPANSIVE: 2.5, Unit.ROCK: 60.0}
"""The median that a description alone suggests. For clay it is the undrained strength in kPa ÷ 23."""
TOO_SOFT_CBR = 1.0
"""A sample that was too soft to test is taken to lie below this."""
BELOW_A_BOUND = 0.5
"""A result that is only known to lie below a bound is taken to be this part of it."""
PRESUMED_SD = 0.5
"""Of ln CBR about a presumed value."""


def is_peat(table: pd.DataFrame) -> np.ndarray:
    """Rows that are logged or classed as peat, unless they are too dry for it, or too wet to be anything else."""
    moisture = table.reindex(columns=["moisture"]).to_numpy(float)[:, 0]
    classed = (table.reindex(columns=["uscs", "soil"]).to_numpy(object) == ["Pt", Soil.PEAT.value]).any(axis=1)
    return (moisture >= PEAT_MOISTURE[1]) | (classed & ~(moisture < PEAT_MOISTURE[0]))


def problem_soils(table: pd.DataFrame) -> pd.DataFrame:
    """Whether each stratum, sample or borrow area is `organic`, `highly_plastic` or `swelling`.

    >>> soil = pd.DataFrame({"ll": [75], "swell": [1], "organic_soil": False, "expansive": False})
    >>> problem_soils(soil).to_numpy().tolist()
    [[False, True, False]]
    """
    tests = table.reindex(columns=["organic", "ll", "pi", "swell", "free_swell"])
    classed = table["uscs"].str.upper().isin(["OL", "OH", "PT"]) if "uscs" in table else False
    return pd.DataFrame(
        {
            "organic": table["organic_soil"] | (tests["organic"] >= ORGANIC_CONTENT) | classed,
            "highly_plastic": (tests["ll"] >= HIGH_LIQUID_LIMIT) | (tests["pi"] >= HIGH_PLASTICITY_INDEX),
            "swelling": table["expansive"] | (tests["swell"] > SWELL) | (tests["free_swell"] > FREE_SWELL),
        }
    )


def unit_of(table: pd.DataFrame) -> np.ndarray:
    """The unit of each stratum or sample: by its description, else by its grading.

    Soft organic soil, thick topsoil and refuse are very soft. Rock that softens, such as mudstone, counts as fine soil.
    """
    soil, consistency = table["soil"], table["consistency"]
    fines = table.reindex(columns=["fines"])["fines"].where(soil == "")
    softens = table["description"][soil == Soil.ROCK].map(names_weak_rock).reindex(table.index).eq(True)
    fine = soil.isin([Soil.CLAY, Soil.SILT, Soil.PEAT]) | (fines >= FINE_FROM) | softens
    soft, very_soft = (
        (fine | (soil == "")) & (consistency == each) for each in (Consistency.SOFT, Consistency.VERY_SOFT)
    )
    thick_topsoil = (soil == Soil.TOPSOIL) & (table["depth_to"] - table["depth"] > SKIN + 1e-6)
    refuse = table["made_ground"] & table["organic_soil"] & (soil == "")
    rules = {
        Unit.PEAT: is_peat(table),
        Unit.VERY_SOFT: very_soft | (soft & table["organic_soil"]) | thick_topsoil | refuse,
        Unit.SOFT: soft,
        Unit.EXPANSIVE: problem_soils(table)["swelling"],
        Unit.MADE_GROUND: table["made_ground"],
        Unit.FINE: fine,
        Unit.COARSE: soil.isin([Soil.SAND, Soil.GRAVEL, Soil.COBBLES]) | (fines < FINE_FROM),
        Unit.ROCK: soil == Soil.ROCK,
    }
    return UNITS[np.select(list(rules.values()), [ORDER[unit] for unit in rules], ORDER[Unit.UNKNOWN])]
