"""Where the road lies in cut or on fill, and so which depths of ground it will rest on."""

from dataclasses import dataclass, field, replace
from enum import StrEnum

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from cbr_gis.alignment import Alignment, Route
from cbr_gis.chainage.units import METRIC, Units
from cbr_gis.errors import InputError
from cbr_gis.io.gdal import local_file, naming
from cbr_gis.samples.schema import Status, add_note
from cbr_gis.settings import Settings

AT_GRADE = 0.3  # metres of cut or fill that are no more than stripping and trimming
_DEEPEST_TYPICAL = 30.0


class Earthworks(StrEnum):
    """How the road stands to the ground."""

    NONE = ""
    """At grade, or not known."""
    CUT = "cut"
    FILL = "fill"
    HIGH_FILL = "high_fill"


@dataclass(frozen=True, eq=False)
class Formation:
    """Depth from the ground down to formation along each route. With no depths, the road follows the ground."""

    cuts: dict[str, tuple[np.ndarray, np.ndarray]] | None = None
    """By route name: rising distances, and the metres of cut at each. Linear between them."""
    high_fill: float = Settings().high_fill
    notes: tuple[str, ...] = ()
    ground: dict[str, np.ndarray] = field(default_factory=dict)
    """By route name: the ground level at each distance of `cuts`, or NaN."""

    def cut_at(self, route: Route | str, distance: ArrayLike) -> np.ndarray:
        """Metres of cut: negative on fill, and NaN where it is not known."""
        distance = np.asarray(distance, float)
        name = route if isinstance(route, str) else route.name
        if self.cuts is None or name not in self.cuts:
            return np.full(distance.shape, 0.0 if self.cuts is None else np.nan)
        return np.interp(distance, *self.cuts[name], left=np.nan, right=np.nan)

    def earthworks_at(self, route: Route | str, distance: ArrayLike) -> np.ndarray:
        """The `Earthworks` at each distance."""
        cut = self.cut_at(route, distance)
        return np.select(
            [cut < -self.high_fill, cut < -AT_GRADE, cut > AT_GRADE],
            [Earthworks.HIGH_FILL, Earthworks.FILL, Earthworks.CUT],
            Earthworks.NONE,
        )

    def levels_at(self, route: Route | str, distance: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """The levels of the ground and of the formation, in metres. NaN where they are not known."""
        distance = np.asarray(distance, float)
        name = route if isinstance(route, str) else route.name
        ground = np.full(distance.shape, np.nan)
        if self.cuts is not None and name in self.ground:
            ground = np.interp(distance, self.cuts[name][0], self.ground[name], left=np.nan, right=np.nan)
        return ground, ground - self.cut_at(name, distance)

    def dug_out(self, table: pd.DataFrame) -> np.ndarray:
        """Metres of cut at each row's `route` and `distance`, or zero."""
        cut, distance = np.zeros(len(table)), table["distance"].to_numpy(float)
        for name, rows in table.groupby("route").indices.items():
            cut[rows] = np.fmax(self.cut_at(str(name), distance[rows]), 0)
        return cut


def read_formation(alignment: Alignment, settings: Settings, units: Units = METRIC) -> Formation:
    """From the table or LandXML profile in `settings.formation`. Without one, the road follows the ground."""
    is_profile = str(settings.formation).lower().endswith("xml")
    if settings.terrain and not is_profile:
        raise InputError("--terrain needs a design profile to compare with. Give a LandXML file with --formation.")
    if settings.formation is None:
        return Formation()
    from cbr_gis.locate.cut_profile import read_cut_profile
    from cbr_gis.locate.cut_table import read_cut_table

    with naming(settings.formation):
        read = read_cut_profile if is_profile else read_cut_table
        knots, notes = read(local_file(settings.formation), alignment, settings)
        cuts = {name: (distance, cut) for name, (distance, cut, _) in knots.items()}
        formation = Formation(cuts, settings.high_fill, ground={name: each[2] for name, each in knots.items()})
        return replace(formation, notes=(*notes, _extent(formation, alignment, units)))


def _extent(formation: Formation, alignment: Alignment, units: Units) -> str:
    """How much of the road is in cut and on high fill. Depths that cannot be right stop the run."""
    edges = {route: route.edges(10) for route in alignment.routes}
    length = np.concatenate([np.diff(each) for each in edges.values()])
    cut = np.concatenate([formation.cut_at(route, (each[1:] + each[:-1]) / 2) for route, each in edges.items()])
    if np.isnan(cut).all():
        raise InputError("It gives no depth anywhere on the road. Check its routes and chainages, and any --terrain.")
    if (typical := np.nanmedian(np.abs(cut))) > _DEEPEST_TYPICAL:
        raise InputError(
            f"It puts the road typically {units.length.text(typical)} from the ground. "
            "Check that these are depths and not levels, and that all levels share a unit and a datum."
        )
    unknown, road = length[np.isnan(cut)].sum(), units.road.text
    return (
        f"{road(length[cut > AT_GRADE].sum())} is in cut (at most {_depth(max(np.nanmax(cut), 0), units, 1)} deep) and "
        f"{road(length[cut < -formation.high_fill].sum())} is on fill over {_depth(formation.high_fill, units)} high."
        + (f" For {road(unknown)} no formation is given, so depths there are below the ground." if unknown else "")
    )


def _depth(metres: float, units: Units, places: int = 2) -> str:
    return f"{round(units.depth.convert(metres), places if units is METRIC else 1):g} {units.depth.symbol}"


def apply_depth_window(
    table: pd.DataFrame, formation: Formation, settings: Settings, units: Units = METRIC
) -> pd.DataFrame:
    """The located samples and their `cut`, with those outside the depth window kept for training only.

    In a cutting the window starts at formation. On fill it stays below the ground, which the fill will load.
    A sample over a range of depth is inside if any of it is.
    """
    cut = formation.dug_out(table)
    table = table.assign(cut=cut)
    top, bottom = settings.depth[0] + cut, settings.depth[1] + cut
    depth, base = table["depth"].to_numpy(float), table["depth_to"].to_numpy(float)
    above = (depth < top - 1e-6) & ~(base > top + 1e-6)
    outside = (table["status"] == Status.USED).to_numpy() & (above | (depth > bottom + 1e-6))
    notes = pd.Series("", table.index)
    notes[outside] = [
        f"depth {_depth(at, units)} is outside the window of {_depth(low, units).split()[0]} to {_depth(high, units)}"
        + (f" (in {_depth(dug, units, 1)} of cut)" if dug else "")
        for at, low, high, dug in zip(depth[outside], top[outside], bottom[outside], cut[outside], strict=True)
    ]
    add_note(table, outside, notes, Status.TRAINING_ONLY)
    add_note(table, np.isnan(depth) & (cut > AT_GRADE), "in a cutting but has no depth, so taken to be at formation")
    return table
