"""Grading curves to gravel (over 2 mm), sand and fines (under 0.075 mm)."""

import numpy as np
import pandas as pd

from cbr_gis.samples.schema import CURVE, add_note

GRAVEL_SIZE, FINES_SIZE = 2.0, 0.075
# A curve is not interpolated between sieves further apart than this ratio.
_WIDEST_GAP = 6.0
# With no sieve on its other side, one this close stands in: 0.063 or 0.08 for 0.075, and 2.36 for 2.
_NEAR_ENOUGH = 1.2
_ROUNDING = 1.5
_FRACTIONS_DIFFER = 5


def apply_curves(table: pd.DataFrame, points: pd.DataFrame, compare: bool = True) -> None:
    """Take the fractions from grading curves, whose `sample` is a row of the table, over any that are stated.

    With `compare`, stated fines are at the same boundary, and are noted where they differ.
    """
    impossible = (points["passing"] < -0.5) | (points["passing"] > 100.5)
    add_note(table, table.index.isin(points.loc[impossible, "sample"]), "a sieve outside 0 to 100% was not used")
    curves = _summarise(points[~impossible]).reindex(table.index)
    add_note(table, curves["rises"].eq(True), "a finer sieve passes more than a coarser one")
    differs = (curves["fines"] - table["fines"]).abs() > _FRACTIONS_DIFFER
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
