"""From a job's samples and logs to what the corridor model reads."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from cbr_gis.corridor.evidence import Pits
from cbr_gis.corridor.factors import (
    LAYER,
    MATERIAL,
    SIDE,
    STRIP,
    depth_below_formation,
    follow_soft_layers,
    judged,
    layers,
    layers_by_strip,
    strips,
)
from cbr_gis.corridor.line import Line
from cbr_gis.corridor.observations import Observations, Places, Scales
from cbr_gis.corridor.priors import CorridorPriors
from cbr_gis.corridor.results import Relation, Results, read_results
from cbr_gis.ground.extents import VERGE
from cbr_gis.ground.findings import SIDES, STRIPPED, THINNEST
from cbr_gis.ground.soils import APART, ORDER, Unit
from cbr_gis.samples.kinds import has_cbr
from cbr_gis.samples.schema import Status, new_table
from cbr_gis.settings import Settings
from cbr_gis.soil.job import SoilFit
from cbr_gis.soil.values import SoilValues

UNDER_THE_ROAD = 10.0
"""Metres from the centreline."""


def with_strata(table: pd.DataFrame, strata: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    """The samples, then a row for the part within the depth window of each stratum that has no sample.

    A stratum is in the strip of its hole's samples, or else on the side that its hole lies.
    """
    table, window = table.reset_index(drop=True), settings.depth
    if strata.empty:
        return table
    ends = strata["depth"], strata["depth_to"].fillna(np.maximum(strata["depth"], window[1]))
    top, base = (end.clip(strata["cut"] + window[0], strata["cut"] + window[1]) for end in ends)
    sampled = np.isin(np.arange(len(strata)), table["stratum"][table["status"] == Status.USED])
    wanted = (
        (base - top >= THINNEST - 1e-6) & strata["distance"].notna() & ~strata["soil"].isin(["", "topsoil"]) & ~sampled
    )
    logged = strata.assign(depth=top, depth_to=base, stratum=np.arange(len(strata)))[wanted].reset_index(drop=True)
    stated = table[["layer", "strip"]].replace("", None).groupby(table["hole_id"]).first()
    logged = logged.join(stated, on="hole_id").fillna({"layer": "", "strip": ""})
    if (settings.by or "").casefold() == SIDE:
        logged["strip"] = logged["side"].where(logged["side"].isin(SIDES), "")
    rows = new_table(np.zeros(len(logged)), "").assign(**logged[logged.columns.intersection(table.columns)])
    return pd.concat([table, rows[rows.columns.intersection(table.columns)]], ignore_index=True)


def for_soil_model(table: pd.DataFrame) -> pd.DataFrame:
    """The table with what is dug out, and rock, set aside; unless no other CBR test would be left to learn from.

    Peat stays, as the soil model keeps it apart itself.
    """
    apart = (table["dug_out"] | table["unit"].isin(APART)) & (table["unit"] != Unit.PEAT)
    if not (has_cbr(table) & ~apart & (table["status"] != Status.SET_ASIDE)).any():
        return table
    return table.assign(status=table["status"].mask(apart, Status.SET_ASIDE.value))


@dataclass(frozen=True)
class Investigation:
    """The samples and strata of a job. Arrays have a row for each row of `table`."""

    table: pd.DataFrame
    soil: SoilFit
    line: Line
    position: np.ndarray
    hole: np.ndarray
    depth: np.ndarray
    """As `depth_below_formation` gives it."""
    results: Results
    relations: list[Relation]
    trend: np.ndarray
    settings: Settings
    priors: CorridorPriors

    @classmethod
    def of(
        cls, table: pd.DataFrame, soil: SoilFit, line: Line, settings: Settings, priors: CorridorPriors
    ) -> "Investigation":
        """With no covariates yet."""
        position, depth = line.positions(table), depth_below_formation(table)
        hole = pd.factorize(table["hole_id"], sort=True)[0]
        group = table.groupby([hole, np.nan_to_num(depth[0]) // 0.25], dropna=False).ngroup().to_numpy()
        results, relations = read_results(table, soil.kind, soil.cbr, position, group)
        return cls(
            table, soil, line, position, hole, depth, results, relations, np.empty((len(table), 0)), settings, priors
        )

    @property
    def aside(self) -> np.ndarray:
        """Metres beyond the edge of the road."""
        return (self.table["offset"].abs().fillna(0).to_numpy(float) - UNDER_THE_ROAD).clip(0)

    @property
    def informative(self) -> np.ndarray:
        """Which rows say anything of CBR."""
        return self.soil.values.informed | ~np.isnan(self.results.value)

    @property
    def in_window(self) -> np.ndarray:
        """Which rows lie on the road and in the depth window."""
        return (self.table["status"] == Status.USED).to_numpy() & ~np.isnan(self.position)

    @property
    def mineral(self) -> np.ndarray:
        """Which rows are on the road, at any depth, and are of soil that stays there."""
        placed = (self.table["status"] != Status.SET_ASIDE).to_numpy() & ~np.isnan(self.position)
        apart = self.table["dug_out"] | self.table["unit"].isin(APART) | self.table["not_subgrade"]
        return placed & ~apart.to_numpy(bool)

    @property
    def subgrade(self) -> np.ndarray:
        """Which rows the profile is fitted to. What is stripped is left out, unless there is nothing else."""
        candidates = self.in_window & self.informative
        table = self.table
        in_the_field = table[["cbr_dcp", "cbr_in_situ"]].notna().any(axis=1)
        stripped = (table["soil"] == "topsoil") | (in_the_field & (table["depth_to"] <= STRIPPED + 1e-6))
        remaining = candidates & self.mineral & ~stripped.to_numpy()
        return remaining if remaining.any() else candidates

    def pits(self, rows: np.ndarray, strip: str = "") -> Pits:
        """Those of some rows that speak for a strip. A sample of no stated strip speaks for all."""
        table = self.table
        own = rows & (table["strip"].isin([strip, ""]).to_numpy() | (not strip))
        depth = table["depth_to"].fillna(table["depth"]).fillna(table["cut"]).fillna(0).to_numpy(float)
        tested = table[f"cbr_{self.soil.kind}"].notna().to_numpy()
        return Pits.of(self.position[own], self.aside[own], depth[own], tested[own])

    def observations(self, rows: np.ndarray, in_window: bool) -> Observations:
        """Of some rows. If they are those `in_window`, thin soft layers are traced through them."""
        fitted, table, window = rows & self.informative, self.table, self.settings.depth
        depth = np.array([self.depth[0].clip(*window), self.depth[1]]) if in_window else self.depth
        # A hole that is clear of the road is of neither side of it.
        sided = table["side"].isin(SIDES) & (self.aside <= VERGE)
        named = {SIDE: table["side"].where(sided, ""), MATERIAL: table["layer"]}
        # The column that the user splits by is a factor once only.
        named = {name: each for name, each in named.items() if not ((each == "") | (each == table["strip"])).all()}
        strip, span = strips(STRIP, table["strip"], self.hole, fitted), self.priors.depth_range
        if strip:
            layer = layers_by_strip(depth, self.hole, fitted, strip, window, span)
        else:
            layer = layers(depth, self.hole, fitted, window, span)
        found = [layer, *(strips(name, values, self.hole, fitted) for name, values in named.items()), strip]
        factors = tuple(judged(each, self.hole, fitted & ~np.isnan(self.results.value)) for each in found if each)
        aside, unit = self.aside, table["unit"].map(ORDER).to_numpy(int)
        places = Places(self.position, self.hole, aside, factors, self.trend, unit, bool(aside[fitted].any()))
        scales = Scales.of(self.soil.values[fitted], unit[fitted], self.soil)
        seen = Observations.of(places, self.soil.values, self.results, scales)
        seen = seen[rows[seen.row]]
        return trace_soft_layers(seen, self.priors) if in_window else seen

    def blind(self, seen: Observations, hidden: np.ndarray, values: SoilValues, among: np.ndarray) -> Observations:
        """`seen` without its `hidden` rows, and with other soil values, which are for the rows `among`."""
        rest = seen[~hidden]
        again = Observations.of(
            rest.places, values[np.searchsorted(among, rest.row)], self.results[rest.row], rest.scales
        )
        return replace(again, row=rest.row[again.row])


def trace_soft_layers(seen: Observations, priors: CorridorPriors) -> Observations:
    """The same observations, with the rows of each thin soft layer in one band."""
    layer, *others = seen.places.factors or [None]
    if layer is None or layer.name != LAYER:
        return seen
    traced = follow_soft_layers(layer, seen.node, seen.results.value, priors.soft_layer)
    return replace(seen, places=replace(seen.places, factors=(traced, *others)))
