"""The dynamic cone penetrometer: readings to layers, and penetration rate to in-situ CBR."""

import re

import numpy as np
import pandas as pd

HIGHEST_CBR = 100.0
_THINNEST_LAYER, _USUAL_LAYER = 100.0, 300.0
# What a break must save in squared ln(rate) × mm: that of two 150 mm layers whose rates differ by a factor of 1.5.
_BREAK_PENALTY = 75 * np.log(1.5) ** 2
# The 4.6 kg hammer drives the cone half as far as the 8 kg one.
LIGHT_HAMMER = 2.0
RELATION = "log CBR = 2.48 − 1.057 log(mm per blow), for the 8 kg, 60° cone"
METHOD = f"were split into layers where the rate changes, and converted by {RELATION}"


def dcp_cbr(rate: np.ndarray) -> np.ndarray:
    """CBR from millimetres per blow, by the TRL relation. A cone that does not move has met the highest CBR.

    >>> dcp_cbr(np.array([10, 25, 50])).tolist()
    [26.49, 10.05, 4.83]
    """
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        return np.minimum(10 ** (2.48 - 1.057 * np.log10(rate)), HIGHEST_CBR).round(2)


def names_light_hammer(text: str) -> bool:
    """Whether a title or remark says that the hammer was the 4.6 kg one."""
    return bool(re.search(r"(?i)\b(4[.,]6 ?-?kg|10[.,]1 ?-?lb)", text))


def layers(readings: pd.DataFrame, totals: bool = False) -> pd.DataFrame:
    """The `depth` and `depth_to` of each layer that a test passed through, and its `cbr`.

    `readings` has `test`, `start` (m), `blows` and `penetration` (mm), in the order taken. Either of the last two may
    be a running total or an increment. With `totals` both are running totals. `light` may mark the readings of the
    light hammer. Each layer is indexed as the first reading of its test.
    """
    readings = readings[(readings["blows"] >= 0) & readings["penetration"].between(0, 50_000)].copy()
    for name in ("blows", "penetration"):
        steps = readings.groupby("test")[name].diff().dropna()
        moved = steps if name == "blows" else steps[steps != 0]
        if not totals and not (moved > 0).mean() > 0.75:
            readings[name] = readings.groupby("test")[name].cumsum()
    start, blows, penetration = (readings[name].to_numpy(float) for name in ("start", "blows", "penetration"))
    light = readings["light"].to_numpy(bool) if "light" in readings else np.zeros(len(readings), bool)
    found = [
        (readings.index[rows[0]], top, base, rate * (LIGHT_HAMMER if light[rows].any() else 1))
        for rows in readings.groupby("test", sort=False).indices.values()
        for top, base, rate in _sounding(1000 * start[rows[0]], blows[rows], penetration[rows])
    ]
    table = pd.DataFrame(found, columns=["first", "depth", "depth_to", "rate"]).set_index("first").astype(float)
    return (table[["depth", "depth_to"]] / 1000).round(2).assign(cbr=dcp_cbr(table["rate"].to_numpy()))


def _sounding(start: float, blows: np.ndarray, penetration: np.ndarray) -> list[tuple[float, float, float]]:
    """The top and base (mm below ground) and the millimetres per blow of each layer of one test."""
    if _counts_from_surface(start, blows, penetration):
        penetration = penetration - start
    # A single first blow only seats the cone.
    if blows[0] > 1:
        blows, penetration = np.append(0, blows), np.append(0, penetration)
    # A mistyped reading lies outside its two neighbours, which are themselves in order.
    before, middle, after = penetration[:-2], penetration[1:-1], penetration[2:]
    sound = np.ones(len(blows), dtype=bool)
    sound[1:-1] = (before > after) | ((before <= middle) & (middle <= after))
    blows, depth = np.maximum.accumulate(blows[sound]), start + np.maximum.accumulate(penetration[sound])
    if depth[-1] == depth[0]:
        return [(depth[0], depth[0], 0.0)] if blows[-1] > blows[0] else []
    depth, moved = np.unique(depth, return_index=True)
    # Where the cone sank under its own weight, count the fall as one blow.
    ln_rate = np.log(np.diff(depth) / np.maximum(np.diff(blows[moved]), 1))
    edges = _edges(depth, ln_rate)
    # Averaged over depth and not over blows, so that a stone does not make a soft layer look firm.
    integral = np.interp(edges, depth, np.append(0, np.cumsum(ln_rate * np.diff(depth))))
    return list(zip(edges[:-1], edges[1:], np.exp(np.diff(integral) / np.diff(edges)), strict=True))


def _counts_from_surface(start: float, blows: np.ndarray, penetration: np.ndarray) -> bool:
    """Whether a test begun in a pit is measured from the ground: its first reading is too deep for its blows."""
    rate = (penetration[-1] - penetration[0]) / max(blows[-1] - blows[0], 1)
    return bool(penetration[0] >= start - 1 and penetration[0] - blows[0] * rate > start / 2)


def _edges(depth: np.ndarray, ln_rate: np.ndarray) -> np.ndarray:
    """The boundaries of layers, by optimal partitioning of ln(rate). A thick layer is cut about every 300 mm."""
    sums, squares = (np.append(0, np.cumsum(ln_rate**power * np.diff(depth))) for power in (1, 2))
    least, previous = np.append(0.0, np.full(len(ln_rate), np.inf)), np.zeros(len(depth), dtype=int)
    for end, tops in enumerate(np.searchsorted(depth, depth - _THINNEST_LAYER + 1e-6)):
        if tops:
            spread = squares[end] - squares[:tops] - (sums[end] - sums[:tops]) ** 2 / (depth[end] - depth[:tops])
            cost = least[:tops] + spread + _BREAK_PENALTY
            least[end], previous[end] = cost.min(), cost.argmin()
    edges, end = [depth[-1]], len(ln_rate)
    while end:
        top, base = depth[previous[end]], depth[end]
        edges += list(np.linspace(base, top, max(1, round((base - top) / _USUAL_LAYER)) + 1)[1:])
        end = previous[end]
    return np.array(edges[::-1])
