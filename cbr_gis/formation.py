"""Where the road lies in cut or on fill, and so which depths of ground it will rest on."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from cbr_gis.alignment import Alignment, Route
from cbr_gis.samples import add_note
from cbr_gis.settings import Settings

AT_GRADE = 0.3  # metres of cut or fill that are no more than stripping and trimming


@dataclass(frozen=True, eq=False)
class Formation:
    """Depth from the ground down to formation along each route. With no depths, the road follows the ground."""

    cuts: dict[str, tuple[np.ndarray, np.ndarray]] | None = None
    """By route name: rising distances, and the metres of cut at each. Linear between them."""
    high_fill: float = Settings().high_fill
    notes: tuple[str, ...] = field(default=())

    def cut_at(self, route: Route | str, distance: ArrayLike) -> np.ndarray:
        """Metres of cut: negative on fill, and NaN where it is not known."""
        distance = np.asarray(distance, float)
        name = route if isinstance(route, str) else route.name
        if self.cuts is None or name not in self.cuts:
            return np.full(distance.shape, 0.0 if self.cuts is None else np.nan)
        return np.interp(distance, *self.cuts[name], left=np.nan, right=np.nan)

    def earthworks_at(self, route: Route | str, distance: ArrayLike) -> np.ndarray:
        """For each distance: "cut", "fill", "high_fill", or "" where the road is at grade or it is not known."""
        cut = self.cut_at(route, distance)
        return np.select([cut < -self.high_fill, cut < -AT_GRADE, cut > AT_GRADE], ["high_fill", "fill", "cut"], "")


def read_formation(alignment: Alignment, settings: Settings) -> Formation:
    """The formation that the settings give."""
    return Formation()


def apply_depth_window(
    table: pd.DataFrame, alignment: Alignment, formation: Formation, settings: Settings
) -> pd.DataFrame:
    """The located samples, with those outside the depth window kept for training only.

    In a cutting the window starts at formation. On fill it stays below the ground, which the fill will load.
    """
    table = table.copy()
    cut = np.zeros(len(table))
    for name, rows in table.groupby("route").indices.items():
        if alignment.find(name) is not None:
            cut[rows] = np.fmax(formation.cut_at(name, table["distance"].to_numpy()[rows]), 0)
    top, bottom = settings.depth[0] + cut, settings.depth[1] + cut
    depth = table["depth"].to_numpy(float)
    outside = (table["status"] == "used").to_numpy() & ((depth < top - 1e-6) | (depth > bottom + 1e-6))
    notes = pd.Series("", table.index)
    notes[outside] = [
        f"depth {at:g} m is outside the window of {round(low, 2):g} to {round(high, 2):g} m"
        + (f" (in {dug:.1f} m of cut)" if dug else "")
        for at, low, high, dug in zip(depth[outside], top[outside], bottom[outside], cut[outside], strict=True)
    ]
    add_note(table, outside, notes, "training_only")
    return table
