"""Grading curves as gravel (over 2 mm), sand and fines (under 0.075 mm), and the USCS and AASHTO classes."""

import numpy as np
import pandas as pd

from cbr_gis.samples.descriptions import Soil
from cbr_gis.samples.schema import CURVE, add_note

GRAVEL_SIZE, FINES_SIZE = 2.0, 0.075
# A curve is not interpolated between sieves further apart than this ratio.
_WIDEST_GAP = 6.0
# With no sieve on its other side, one this close stands in: 0.063 or 0.08 for 0.075, and 2.36 for 2.
_NEAR_ENOUGH = 1.2
_ROUNDING = 1.5
FRACTIONS_DIFFER = 5


def apply_curves(table: pd.DataFrame, points: pd.DataFrame, compare: bool = True) -> None:
    """Take the fractions from grading curves, whose `sample` is a row of the table, over any that are stated.

    With `compare`, stated fines are at the same boundary, and are noted where they differ.
    """
    impossible = (points["passing"] < -0.5) | (points["passing"] > 100.5)
    add_note(table, table.index.isin(points.loc[impossible, "sample"]), "a sieve outside 0 to 100% was not used")
    curves = _summarise(points[~impossible]).reindex(table.index)
    add_note(table, curves["rises"].eq(True), "a finer sieve passes more than a coarser one")
    differs = (curves["fines"] - table["fines"]).abs() > FRACTIONS_DIFFER
    add_note(table, differs & compare, "stated fines differ from the sieves, which were used")
    for name in ("gravel", "sand", "fines", "p425", "d60", *CURVE):
        table[name] = curves[name].fillna(table[name])


def _summarise(points: pd.DataFrame) -> pd.DataFrame:
    """Fractions and D-values for each sample, from `sample`, `size` (mm) and `passing` (%) of each point.

    `rises` marks a curve on which a finer sieve passes more.
    """
    points = points[(points["size"] > 0) & points["passing"].notna()].sort_values(["sample", "size"])
    points = points.assign(log_size=np.log(points["size"]))
    curves = points.groupby("sample")["passing"]
    summary = (curves.diff() < -_ROUNDING).groupby(points["sample"]).any().to_frame("rises")
    for name, size in (("fines", FINES_SIZE), ("p425", 0.425), ("p2", GRAVEL_SIZE), ("p475", 4.75)):
        summary[name] = _passing(points, size).round(2)
    summary["gravel"] = (100 - summary["p2"]).round(2)
    summary["sand"] = (summary.pop("p2") - summary["fines"]).clip(lower=0).round(2)
    for percent in (10, 30, 60):
        finer, coarser = _either_side(points, "passing", percent)
        summary[f"d{percent}"] = np.exp(_between(finer, coarser, "passing", percent, "log_size")).round(5)
    return summary


def _either_side(points: pd.DataFrame, column: str, value: float) -> tuple[pd.DataFrame, pd.DataFrame]:
    below = points[points[column] <= value].groupby("sample").last()
    above = points[points[column] >= value].groupby("sample").first()
    return below.align(above, axis=0)


def _between(below: pd.DataFrame, above: pd.DataFrame, known: str, value: float, wanted: str) -> pd.Series:
    span = above[known] - below[known]
    share = ((value - below[known]) / span).where(span != 0, 0.0)
    return below[wanted] + share * (above[wanted] - below[wanted])


def _passing(points: pd.DataFrame, size: float) -> pd.Series:
    """Percent passing a size, linear in the logarithm of size."""
    finer, coarser = _either_side(points, "size", size)
    passing = _between(finer, coarser, "log_size", np.log(size), "passing")
    passing = passing.where(coarser["size"] <= _WIDEST_GAP * finer["size"])
    passing = passing.fillna(finer["passing"].where((finer["size"] * _NEAR_ENOUGH >= size) | (finer["passing"] == 100)))
    return passing.fillna(
        coarser["passing"].where((coarser["size"] <= size * _NEAR_ENOUGH) | (coarser["passing"] == 0))
    )


def uscs(table: pd.DataFrame) -> np.ndarray:
    """The group symbol of each sample. Without D-values a clean soil is "SW or SP"; peat goes by its description."""
    fines, ll, pi = (table[name].to_numpy() for name in ("fines", "ll", "pi"))
    above_a_line = pi >= 0.73 * (ll - 20) - 1e-9
    plasticity = np.select(
        [(ll >= 50) & above_a_line, (ll >= 50) & (pi >= 0), above_a_line & (pi > 7), above_a_line & (pi >= 4)],
        ["CH", "MH", "CL", "CL-ML"],
        np.where((pi < 4) | (np.isfinite(ll) & np.isfinite(pi)), "ML", ""),
    )
    # This system parts gravel from sand at 4.75 mm. Without a curve, the fractions are taken as stated.
    gravel = (100 - table["p475"]).fillna(table["gravel"]).fillna(100 - table["sand"] - fines).to_numpy()
    coarse = np.select([gravel > 100 - gravel - fines, np.isfinite(gravel)], ["G", "S"], "")
    d10, d30, d60 = (table[name].to_numpy() for name in ("d10", "d30", "d60"))
    with np.errstate(divide="ignore", invalid="ignore"):
        uniformity, curvature = d60 / d10, d30**2 / (d10 * d60)
    well = (curvature >= 1) & (curvature <= 3) & (uniformity >= np.where(coarse == "G", 4, 6))
    graded = np.select([well, np.isfinite(curvature)], ["W", "P"], "WP")
    band = np.select([fines >= 50, fines > 12, fines >= 5, fines >= 0], ["fine", "dirty", "dual", "clean"], "")
    parts = list(zip(band.tolist(), coarse.tolist(), graded.tolist(), plasticity.tolist(), strict=True))
    symbols = {each: _symbol(*each) for each in set(parts)}
    return np.where(table["soil"] == Soil.PEAT, "Pt", np.array([symbols[each] for each in parts], dtype=object))


def _symbol(band: str, coarse: str, graded: str, plasticity: str) -> str:
    if band == "fine":
        return plasticity
    if not band or not coarse or (band != "clean" and not plasticity):
        return ""
    if band == "dirty":
        return f"{coarse}C-{coarse}M" if plasticity == "CL-ML" else coarse + plasticity[0]
    suffix = f"-{coarse}{plasticity[0]}" if band == "dual" else ""
    return " or ".join(coarse + grade + suffix for grade in graded)


def aashto(table: pd.DataFrame) -> np.ndarray:
    """The group of each sample, with its group index, as in A-7-5(34). The system's table is in whole numbers."""
    fines, ll, pi, p425 = (_whole(table[name].to_numpy()) for name in ("fines", "ll", "pi", "p425"))
    p2 = _whole(100 - table["gravel"].to_numpy())
    ll = np.where(np.isnan(ll) & (pi == 0), 0, ll)
    could_be_a1 = (fines <= 25) & (pi <= 6)
    undecided = could_be_a1 & (np.isnan(p425) | (np.isnan(p2) & (p425 <= 30) & (fines <= 15)))
    granular, high_ll, plastic = fines <= 35, ll > 40, pi > 10
    rules = {
        "": np.isnan(fines + ll + pi) | undecided,
        "A-1-a": could_be_a1 & (p2 <= 50) & (p425 <= 30) & (fines <= 15),
        "A-1-b": could_be_a1 & (p425 <= 50),
        "A-3": (fines <= 10) & (pi == 0),
        "A-2-4": granular & ~high_ll & ~plastic,
        "A-2-5": granular & ~plastic,
        "A-2-6": granular & ~high_ll,
        "A-2-7": granular,
        "A-4": ~high_ll & ~plastic,
        "A-5": ~plastic,
        "A-6": ~high_ll,
        "A-7-5": pi <= ll - 30,
    }
    groups = np.select(list(rules.values()), list(rules), "A-7-6")
    from_plasticity = 0.01 * (fines - 15) * (pi - 10)
    index = np.select(
        [granular & plastic, granular | (pi == 0)],
        [from_plasticity, 0],
        (fines - 35) * (0.2 + 0.005 * (ll - 40)) + from_plasticity,
    )
    pairs = zip(groups.tolist(), _whole(np.maximum(index, 0)).tolist(), strict=True)
    return np.array([group and f"{group}({index:.0f})" for group, index in pairs], dtype=object)


def _whole(values: np.ndarray) -> np.ndarray:
    return np.floor(values + 0.5 + 1e-9)
