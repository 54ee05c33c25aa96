"""What a CBR does not show, hole by hole: bad ground below the dig, problem soils, water and ground not seen."""

from enum import StrEnum

import numpy as np
import pandas as pd

from cbr_gis.ground.findings import STRIPPED, THINNEST, Source
from cbr_gis.ground.soils import DUG_OUT, Unit
from cbr_gis.samples.descriptions import Consistency
from cbr_gis.settings import Settings

BENEATH = 2.0
"""Metres below the depth window within which weak ground still bears on the pavement."""
ABOVE_WATER = 0.6
"""Metres by which formation should clear the water table."""
_COLUMNS = ["route", "distance", "chainage", "offset", "hole_id", "hole", "sample_id", "depth", "result", "cbr"]


class Hazard(StrEnum):
    """The kinds of hazard, the worst first."""

    PEAT = "peat"
    VERY_SOFT = "very_soft"
    SWELLING = "swelling"
    DEEP = "deep"
    """Peat or very soft ground further down."""
    UNPROVED = "unproved"
    BESIDE = "beside"
    """Peat or very soft ground in a hole that is clear of the road."""
    SOFT = "soft"
    WEAK_RESULT = "weak_result"
    WATER = "water"
    SHORT = "short"
    MADE_GROUND = "made_ground"
    VERY_LOOSE = "very_loose"
    NOT_UNDERSTOOD = "not_understood"
    HIGHLY_PLASTIC = "highly_plastic"
    ORGANIC = "organic"


def ground_hazards(found: pd.DataFrame, dug: np.ndarray, under: np.ndarray, settings: Settings) -> pd.DataFrame:
    """A row for each `hazard` of each finding that stays in place, given the depth that is `dug` out at each.

    `under` marks those under the road. `depth` is that of a layer's base, or of a weak result.
    """
    top, bottom = (found["cut"].to_numpy(float) + depth for depth in settings.depth)
    unit, depth, base = (found[name].to_numpy() for name in ("unit", "depth", "base"))
    own, in_window, stripped = (found[name].to_numpy() for name in ("own", "in_window", "stripped"))
    soft_ground = (unit == DUG_OUT[0]) | (unit == DUG_OUT[1])
    # Probes are many, and those clear of the road are left to the soft spots.
    stays = own & ~stripped & (under | (found["source"].to_numpy() != Source.PROBE))
    stays &= base - np.fmax(np.fmax(dug, top), depth) >= THINNEST - 1e-6
    near = ~(depth > bottom + BENEATH)
    at_formation = own & in_window & ~stripped & ~found["dug_out"].to_numpy() & ~soft_ground
    rows = {
        Hazard.PEAT: stays & under & near & (unit == Unit.PEAT),
        Hazard.VERY_SOFT: stays & under & near & (unit == Unit.VERY_SOFT),
        Hazard.SWELLING: (at_formation | (stays & near)) & found["swelling"].to_numpy(),
        Hazard.DEEP: stays & under & ~near & soft_ground,
        Hazard.UNPROVED: own & (unit == Unit.PEAT) & found["open"].to_numpy() & (dug >= base),
        Hazard.BESIDE: stays & ~under & soft_ground,
        Hazard.SOFT: stays & near & (unit == Unit.SOFT) & (base > bottom),
        Hazard.WEAK_RESULT: own & ~in_window & near & (depth > np.fmax(dug, bottom)) & found["weak"].to_numpy(),
        Hazard.MADE_GROUND: at_formation & under & (unit == Unit.MADE_GROUND),
        Hazard.VERY_LOOSE: at_formation & (found["consistency"].to_numpy() == Consistency.VERY_LOOSE),
        Hazard.NOT_UNDERSTOOD: at_formation & (unit == Unit.UNKNOWN) & (found["source"].to_numpy() == Source.LOG),
        Hazard.HIGHLY_PLASTIC: at_formation & found["highly_plastic"].to_numpy(),
        Hazard.ORGANIC: at_formation & found["organic"].to_numpy(),
    }
    kind, row = np.nonzero(np.array(list(rows.values())))
    hazard = np.array(list(map(str, rows)), object)[kind]
    table = {name: found[name].to_numpy()[row] for name in _COLUMNS}
    table["depth"] = np.where(hazard == Hazard.WEAK_RESULT, depth[row], base[row])
    return pd.DataFrame(table | {"hazard": hazard})


def hole_hazards(holes: pd.DataFrame, formation: np.ndarray) -> pd.DataFrame:
    """The same for holes that met water near `formation`, which is a depth below their ground, or stopped above it."""
    water = holes["water_depth"] < formation + ABOVE_WATER
    # A probe that only sounds the peat is no pit.
    short = (holes["cut"] > STRIPPED) & (holes["depth"] < holes["cut"]) & holes["peat_depth"].isna()
    rows = [
        holes[water].assign(hazard=Hazard.WATER.value, depth=holes["water_depth"]),
        holes[short].assign(hazard=Hazard.SHORT.value),
    ]
    return pd.concat(rows).assign(sample_id="", result="", cbr=np.nan)[[*_COLUMNS, "hazard"]]
