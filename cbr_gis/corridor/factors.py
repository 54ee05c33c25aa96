"""Which layer and strip each sample is of."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.linalg import block_diag

from cbr_gis.corridor.evidence import SPACINGS
from cbr_gis.corridor.line import distance_to_nearest, usual_spacing
from cbr_gis.corridor.observations import Factor

LAYER, SIDE, MATERIAL, STRIP = "layer", "side", "material", "strip"
_BANDS = 6  # to the depth window
_LEAST_HOLES = 3  # for a level of its own
_MOST_LEVELS = 6
_NEIGHBOURS = 5  # holes over which a soft layer must persist


def depth_below_formation(table: pd.DataFrame) -> np.ndarray:
    """(middle or half the thickness, samples)."""
    top, base = table["depth"].to_numpy(float), table["depth_to"].fillna(table["depth"]).to_numpy(float)
    return np.array([(top + base) / 2 - table["cut"].fillna(0).to_numpy(float), (base - top) / 2])


def layers(
    depths: np.ndarray, hole: np.ndarray, fitted: np.ndarray, window: tuple[float, float], depth_range: float
) -> Factor | None:
    """Bands of depth, which double in thickness below the window.

    One joins its neighbour if few holes have it, or if the samples of each reach the middle of the other's.
    """
    top, thickness, depth = window[0], max(window[1] - window[0], 0.1), depths[0]
    edges = top + thickness * np.r_[np.arange(1, _BANDS) / _BANDS, 1.001, 2, 4]
    band = np.where(np.isnan(depth), -1, np.searchsorted(edges, depth + 1e-6))
    rows = pd.DataFrame({"band": band, "hole": hole, "depth": depth, "half": depths[1]})[fitted & (band >= 0)]
    bands = rows.groupby("band")
    bands = bands[["depth", "half"]].median()[bands["hole"].nunique() >= _LEAST_HOLES]
    middles = bands["depth"][~(bands["depth"].diff() < bands["half"].rolling(2).min())]
    if len(middles) < 2:
        return None
    own = middles.index.get_indexer(band)
    at = middles.to_numpy()
    codes = np.where((own >= 0) | (band < 0), own, np.abs(np.nan_to_num(depth)[:, None] - at).argmin(axis=1))
    return Factor(LAYER, tuple(at.round(2)), codes, np.exp(-np.abs(at[:, None] - at) / depth_range))


def layers_by_strip(
    depths: np.ndarray, hole: np.ndarray, fitted: np.ndarray, strip: Factor, window: tuple[float, float], span: float
) -> Factor | None:
    """The `layers` of each strip as one factor, so that a soft layer on one side says nothing of the other."""
    own = [strip.codes == code for code in range(len(strip.levels))]
    parts = [layers(depths, hole, fitted & rows, window, span) for rows in own]
    if not any(parts):
        return None
    whole = Factor(LAYER, (float(np.mean(window)),), np.zeros(len(hole), int), np.eye(1))
    codes, levels, names = np.full(len(hole), -1), list[float](), list[str]()
    for name, rows, part in zip(strip.levels, own, (each or whole for each in parts), strict=True):
        codes[rows & (part.codes >= 0)] = len(levels) + part.codes[rows & (part.codes >= 0)]
        levels, names = [*levels, *part.levels], [*names, *[name] * len(part.levels)]
    correlation = block_diag(*((each or whole).correlation for each in parts))
    return Factor(LAYER, tuple(levels), codes, correlation, tuple(names))


def presence(factor: Factor, holes: np.ndarray, position: np.ndarray, strip: str) -> np.ndarray:
    """(positions, levels): from 1 within `SPACINGS` of a level's holes, to 0 one spacing further.

    So a contrast holds where holes show it. Where none is near, the levels that are common on the job stand in.
    """
    each = [np.unique(holes[factor.codes == code]) for code in range(len(factor.levels))]
    away = np.array([distance_to_nearest(position, at) / usual_spacing(at) for at in each]).T
    sizes = np.array([len(at) for at in each]) + 1e-9
    found = (SPACINGS + 1 - away).clip(0, 1) + 1e-3 * (_LEAST_HOLES * sizes / sizes.max()).clip(max=1)
    if strip in factor.strips:
        found *= np.array(factor.strips) == strip
    return found / found.max(axis=1, keepdims=True)


def strips(name: str, values: pd.Series, hole: np.ndarray, fitted: np.ndarray) -> Factor | None:
    """A level for each value that several holes have; for every value, if the user asked for the strips."""
    holes = pd.Series(hole[fitted]).groupby(values[fitted].to_numpy()).nunique().drop("", errors="ignore")
    if name != STRIP:
        holes = holes[holes >= _LEAST_HOLES].nlargest(_MOST_LEVELS).sort_index()
    if len(holes) < 2:
        return None
    return Factor(name, tuple(holes.index), holes.index.get_indexer(values), np.eye(len(holes)))


def judged(factor: Factor, hole: np.ndarray, tested: np.ndarray) -> Factor:
    """The factor, `tested` if two levels have results in several holes. Two odd results are no contrast."""
    holes = [len(set(hole[tested & (factor.codes == code)])) for code in range(len(factor.levels))]
    return replace(factor, tested=factor.name == STRIP or sorted(holes)[-2] >= _LEAST_HOLES)


def follow_soft_layers(layer: Factor, node: np.ndarray, value: np.ndarray, contrast: float) -> Factor:
    """The layers, once each thin soft layer is traced from hole to hole and given one band to itself.

    Otherwise it would be averaged with the firm ground in its band, or lost as it dips from one band to the next.
    Scatter strays as far above a hole's median as below it. A soft layer strays only below, in most holes of a run.
    Rows are in order of position, and `value` is their ln CBR.
    """
    codes, strip = layer.codes.copy(), np.array(layer.strips or [""] * len(layer.levels))
    for name in set(strip):
        if len(own := np.flatnonzero(strip == name)) > 1:
            rows = np.isin(codes, own) & ~np.isnan(value)
            codes[rows] = own[0] + _traced(codes[rows] - own[0], node[rows], value[rows], contrast)
    return replace(layer, codes=codes)


def _traced(band: np.ndarray, node: np.ndarray, value: np.ndarray, contrast: float) -> np.ndarray:
    rows = pd.DataFrame({"node": node, "value": value, "band": band})
    holes = rows.groupby("node")["value"].agg(["count", "min", "median", "max"]).query("count >= 3")
    below, above = holes["median"] - holes["min"], holes["max"] - holes["median"]
    usual_below, usual_above = (
        each.rolling(_NEIGHBOURS, min_periods=_LEAST_HOLES, center=True).median() for each in (below, above)
    )
    persists = (usual_below - usual_above > np.log(contrast)) & (usual_below > 2.5 * usual_above)
    # Such a layer runs on through the holes around that show it, however noisy they are.
    persists = persists.rolling(_NEIGHBOURS, min_periods=1, center=True).max() > 0
    cut_off = (holes["median"] - below / 2)[persists & (below > np.log(contrast))]
    rows = rows.join(cut_off.rename("cut_off"), on="node", how="inner")
    if rows.empty:
        return band
    soft = rows["value"] < rows["cut_off"]
    target = int(rows["band"][soft].mode()[0])
    beside, codes = target - 1 if target else 1, band.copy()
    codes[rows.index] = np.where(soft, target, np.where(rows["band"] == target, beside, rows["band"]))
    return codes
