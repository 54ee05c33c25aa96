"""Which layer and strip each sample is of."""

import numpy as np
import pandas as pd

from cbr_gis.corridor.observations import Factor

LAYER, SIDE, MATERIAL, STRIP = "layer", "side", "material", "strip"
_BANDS = 6  # to the depth window
_LEAST_HOLES = 3  # for a level of its own
_MOST_LEVELS = 6
_NEIGHBOURS = 5  # holes over which a soft layer must persist


def depth_below_formation(table: pd.DataFrame) -> np.ndarray:
    """Of the middle of each sample."""
    return (table["depth"].add(table["depth_to"].fillna(table["depth"])) / 2 - table["cut"].fillna(0)).to_numpy(float)


def layers(
    depth: np.ndarray, hole: np.ndarray, fitted: np.ndarray, window: tuple[float, float], depth_range: float
) -> Factor | None:
    """Bands of depth, which double in thickness below the window. One that few holes have joins its neighbour."""
    top, thickness = window[0], max(window[1] - window[0], 0.1)
    edges = top + thickness * np.r_[np.arange(1, _BANDS) / _BANDS, 1.001, 2, 4]
    band = np.where(np.isnan(depth), -1, np.searchsorted(edges, depth + 1e-6))
    rows = pd.DataFrame({"band": band, "hole": hole, "depth": depth})[fitted & (band >= 0)].groupby("band")
    middles = rows["depth"].median()[rows["hole"].nunique() >= _LEAST_HOLES]
    if len(middles) < 2:
        return None
    own = middles.index.get_indexer(band)
    at = middles.to_numpy()
    codes = np.where((own >= 0) | (band < 0), own, np.abs(np.nan_to_num(depth)[:, None] - at).argmin(axis=1))
    return Factor(LAYER, tuple(at.round(2)), codes, np.exp(-np.abs(at[:, None] - at) / depth_range))


def strips(name: str, values: pd.Series, hole: np.ndarray, fitted: np.ndarray) -> Factor | None:
    """A level for each value that several holes have; for every value, if the user asked for the strips."""
    holes = pd.Series(hole[fitted]).groupby(values[fitted].to_numpy()).nunique().drop("", errors="ignore")
    if name != STRIP:
        holes = holes[holes >= _LEAST_HOLES].nlargest(_MOST_LEVELS).sort_index()
    if len(holes) < 2:
        return None
    return Factor(name, tuple(holes.index), holes.index.get_indexer(values), np.eye(len(holes)))


def follow_soft_layers(layer: Factor, node: np.ndarray, value: np.ndarray, contrast: float) -> np.ndarray:
    """The layer of each row, once each thin soft layer is traced from hole to hole and given one band to itself.

    Otherwise it would be averaged with the firm ground in its band, or lost as it dips from one band to the next.
    Scatter strays as far above a hole's median as below it. A soft layer strays only below, in most holes of a run.
    Rows are in order of position, and `value` is their ln CBR.
    """
    rows = pd.DataFrame({"node": node, "value": value, "band": layer.codes})[~np.isnan(value) & (layer.codes >= 0)]
    holes = rows.groupby("node")["value"].agg(["count", "min", "median", "max"]).query("count >= 3")
    below, above = holes["median"] - holes["min"], holes["max"] - holes["median"]
    usual_below, usual_above = (
        each.rolling(_NEIGHBOURS, min_periods=_LEAST_HOLES, center=True).median() for each in (below, above)
    )
    persists = (usual_below - usual_above > np.log(contrast)) & (usual_below > 2.5 * usual_above)
    holes = holes.assign(run=(~persists).cumsum(), cut_off=holes["median"] - below / 2)
    rows = rows.join(holes[persists & (below > np.log(contrast))], on="node", how="inner")
    soft = rows["value"] < rows["cut_off"]
    target = rows["band"].where(soft).groupby(rows["run"]).transform("median").astype(int)
    beside = np.where(target > 0, target - 1, 1)
    codes = layer.codes.copy()
    codes[rows.index] = np.where(soft, target, np.where(rows["band"] == target, beside, rows["band"]))
    return codes
