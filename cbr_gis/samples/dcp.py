"""The dynamic cone penetrometer: readings to layers, and penetration rate to in-situ CBR."""

import numpy as np
import pandas as pd

HIGHEST_CBR = 100.0
_LAYER = 300.0
_THINNEST_LAYER = 100.0
RELATION = "log CBR = 2.48 − 1.057 log(mm per blow), for the 8 kg, 60° cone"
METHOD = f"were taken in {_LAYER:.0f} mm layers and converted by {RELATION}"


def dcp_cbr(rate: np.ndarray) -> np.ndarray:
    """CBR from millimetres per blow, by the TRL relation. A cone that does not move has met the highest CBR.

    >>> dcp_cbr(np.array([10, 25, 50])).tolist()
    [26.49, 10.05, 4.83]
    """
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        return np.minimum(10 ** (2.48 - 1.057 * np.log10(rate)), HIGHEST_CBR).round(2)


def layers(readings: pd.DataFrame) -> pd.DataFrame:
    """The `depth` of the top of each layer that a test passed through, and its `cbr`.

    `readings` has `test`, `start` (m), `blows` and `penetration` (mm), in the order taken. Either of the last two may
    be a running total or an increment. Each layer is indexed as the first reading of its test.
    """
    readings = readings[(readings["blows"] >= 0) & readings["penetration"].between(0, 50_000)].copy()
    for name in ("blows", "penetration"):
        steps = readings.groupby("test")[name].diff().dropna()
        moved = steps if name == "blows" else steps[steps != 0]
        if not (moved > 0).mean() > 0.75:
            readings[name] = readings.groupby("test")[name].cumsum()
    # A test that begins below the surface may count its penetration from the surface.
    first = readings.groupby("test")[["blows", "penetration"]].transform("first")
    from_surface = (first["blows"] == 0) & ((first["penetration"] - 1000 * readings["start"]).abs() < 1)
    readings["penetration"] -= first["penetration"].where(from_surface, 0)
    found = [
        (test.index[0], round(test["start"].iloc[0] + top / 1000, 2), rate)
        for _, test in readings.groupby("test", sort=False)
        for top, rate in _rates(test["blows"].to_numpy(), test["penetration"].to_numpy())
    ]
    table = pd.DataFrame(found, columns=["first", "depth", "rate"]).set_index("first").astype(float)
    return table.assign(cbr=dcp_cbr(table.pop("rate").to_numpy()))


def _rates(blows: np.ndarray, penetration: np.ndarray) -> list[tuple[float, float]]:
    """The top (mm) and millimetres per blow of each layer. A single first blow only seats the cone."""
    if blows[0] > 1:
        blows, penetration = np.append(0, blows), np.append(0, penetration)
    # A mistyped reading lies outside its two neighbours, which are themselves in order.
    before, middle, after = penetration[:-2], penetration[1:-1], penetration[2:]
    sound = np.ones(len(blows), dtype=bool)
    sound[1:-1] = (before > after) | ((before <= middle) & (middle <= after))
    blows, penetration = np.maximum.accumulate(blows[sound]), np.maximum.accumulate(penetration[sound])
    if blows[-1] == blows[0]:
        return []
    inner = np.arange(0, penetration[-1] - _THINNEST_LAYER, _LAYER)
    edges = np.r_[penetration[0], inner[inner >= penetration[0] + _THINNEST_LAYER], penetration[-1]]
    counts = np.r_[blows[0], np.interp(edges[1:-1], penetration, blows), blows[-1]]
    # Where the cone sank under its own weight, count the fall as one blow.
    return list(zip(edges[:-1], np.diff(edges) / np.where(np.diff(counts) > 0, np.diff(counts), 1), strict=True))
