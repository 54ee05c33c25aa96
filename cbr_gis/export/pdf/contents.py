"""The rows of a result that each strip plan sheet draws, with what the drawing needs worked out once."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from cbr_gis.design.boundaries import response
from cbr_gis.design.cautions import soil_cautions
from cbr_gis.design.changes import cumulative_difference
from cbr_gis.export.pdf.axes import round_range
from cbr_gis.export.pdf.layout import Strip
from cbr_gis.export.sample_kinds import shown_samples

if TYPE_CHECKING:
    from cbr_gis.result import MapResult

_OUTLINE_POINTS = 300


@dataclass(frozen=True)
class Contents:
    """One sheet's part of a result."""

    result: MapResult
    strip: Strip
    profile: pd.DataFrame
    samples: pd.DataFrame
    stretches: pd.DataFrame
    sections: pd.DataFrame
    next_tests: pd.DataFrame
    marks: tuple[np.ndarray, np.ndarray]
    """Distance and chainage of the chainage marks."""
    difference: tuple[np.ndarray, np.ndarray]
    """Distances and the cumulative difference at each, which is taken over the whole route."""
    cbr_range: tuple[float, float]
    """The ends of the CBR axis, which are the same on every sheet."""
    route_outline: np.ndarray
    """The whole route on the plane, for the key plan."""

    @property
    def edges(self) -> np.ndarray:
        """The distances that bound the steps on the sheet."""
        edges = np.append(self.profile["distance_from"], self.profile["distance_to"].iloc[-1])
        return edges.clip(self.strip.start, self.strip.end)


def sheet_contents(result: MapResult, strips: list[Strip]) -> Iterator[Contents]:
    """The contents of each strip, in order."""
    samples = _drawn_samples(result)
    cbr_range = _cbr_range(result, samples)
    layers = (result.profile, samples, result.low_stretches, result.design_sections, result.next_tests)
    tables = [pd.DataFrame(layer.drop(columns="geometry")) for layer in layers]
    rows = [table.groupby("route", observed=True).indices for table in tables]
    for strip in strips:
        route = strip.route
        if strip.start == 0:
            profile, pits, stretches, sections, tests = (
                table.iloc[at.get(route.name, [])] for table, at in zip(tables, rows, strict=True)
            )
            edges, difference = route_difference(profile)
            marks, chainages = route.marks(strip.interval)
            outline = result.alignment.to_plane(route.point_at(np.linspace(0, route.length, _OUTLINE_POINTS)))
        at = np.concatenate([[strip.start], edges[strip.holds(edges)], [strip.end]])
        yield Contents(
            result,
            strip,
            _across(profile, strip),
            pits[strip.holds(pits["distance"])],
            _across(stretches, strip),
            _across(sections, strip),
            tests[strip.holds(tests["distance"])],
            (marks[strip.holds(marks)], chainages[strip.holds(marks)]),
            (at, np.interp(at, edges, difference)),
            cbr_range,
            outline,
        )


def _across(table: pd.DataFrame, strip: Strip) -> pd.DataFrame:
    return table[(table["distance_to"].to_numpy() > strip.start) & (table["distance_from"].to_numpy() < strip.end)]


def _drawn_samples(result: MapResult) -> pd.DataFrame:
    """The samples in the depth window, and the CBR tests outside it, with the symbol and the CBR to draw for each."""
    table = result.samples
    used, shown = table["status"] == "used", shown_samples(result)
    outside = (table["status"] == "training_only") & table[f"cbr_{result.cbr_kind}"].notna()
    drawn = table[["route", "distance", "x", "y", "geometry"]].assign(
        name=table["hole"].where(table["hole"] != "", table["sample_id"]),
        shown_as=shown["shown_as"].mask(outside, "outside"),
        value=shown["shown_cbr"],
        bound=shown["shown_text"],
        soil=table["uscs"].where(table["uscs"] != "", table["aashto"]).where(used, ""),
        caution=soil_cautions(table).any(axis=1) & used,
    )
    return drawn[(used | outside) & table["distance"].notna()].sort_values("value", kind="stable")


def _cbr_range(result: MapResult, samples: pd.DataFrame) -> tuple[float, float]:
    """Every sample and design CBR, the threshold, and the band but for its rare extremes."""
    band = [result.profile["cbr_p05"].quantile(0.005), min(result.profile["cbr_p95"].quantile(0.99), 80)]
    design = result.design_sections["design_cbr"]
    return round_range(np.concatenate([samples["value"].dropna(), design, band, [result.settings.threshold]]))


def route_difference(profile: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """The edges of a route's steps, and the cumulative difference of ln CBR at each."""
    edges = np.append(profile["distance_from"], profile["distance_to"].iloc[-1])
    return edges, cumulative_difference(edges, response(np.log(profile["cbr_p50"].to_numpy())))
