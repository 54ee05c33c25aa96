"""The main job: read, locate, soil model, corridor model, stretches and sections, export."""

import os
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from cbr_gis.alignment import Alignment
from cbr_gis.corridor.fitting import fit_corridor
from cbr_gis.design import geometry
from cbr_gis.design.boundaries import check_boundaries
from cbr_gis.design.cautions import peat_beneath
from cbr_gis.design.next_tests import recommend_tests
from cbr_gis.design.quantities import estimate_quantities
from cbr_gis.design.rules import load_rule
from cbr_gis.design.sections import design_sections
from cbr_gis.design.stretches import low_stretches
from cbr_gis.design.treatment import read_treatment, strip_widths
from cbr_gis.errors import InputError
from cbr_gis.export import write_outputs
from cbr_gis.io.settings_file import as_settings
from cbr_gis.locate.intake import Intake, check_samples, checksums, input_files
from cbr_gis.messages import progress
from cbr_gis.result import MapResult
from cbr_gis.settings import OUTPUTS, Settings
from cbr_gis.soil.kinds import lowest_results

if TYPE_CHECKING:
    import folium
    from matplotlib.axes import Axes

MAX_STEPS = 2_500_000


@dataclass(frozen=True, repr=False, eq=False)
class CorridorMap(MapResult):
    """The result of `map_corridor`: its tables and sentences, and the ways to write or draw them.

    Examples
    --------
    >>> result = map_corridor("sample_data/samples.csv", "sample_data/alignment.geojson")
    >>> result.design_sections[["chainage_from", "chainage_to", "design_cbr"]].shape[1]
    3
    """

    sources: tuple[Path, ...] = ()
    """The input files, which no output may replace."""

    def write(self, out: str | os.PathLike[str], only: str | list[str] | None = None) -> dict[str, Path]:
        """Write the outputs. They replace earlier ones together or not at all.

        Parameters
        ----------
        out : path
            The folder, which is made if need be.
        only : str or list of str, optional
            Formats, as in "gpkg,html". By default, those of the job's settings.

        Returns
        -------
        dict
            The path of each file, by format.
        """
        result = self if only is None else replace(self, settings=self.settings.updated(only=only))
        _check_outputs(result.alignment, result.settings)
        return write_outputs(result, Path(out), self.sources)

    def explore(self, column: str = "cbr_p50", tiles: str | None = None) -> "folium.Map":
        """An interactive map of ordinary folium layers, to show in a notebook or to add to.

        Parameters
        ----------
        column : str
            The column of `profile` that colours the road.
        tiles : str, optional
            A base map, as folium names it.
        """
        return import_module("cbr_gis.export.notebook").explore(self, column, tiles)

    def plot(self, ax: "Axes | None" = None, route: str | None = None, strip: str | None = None) -> "Axes":
        """Draw the long section with Matplotlib.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw. By default, in a new figure.
        route, strip : str, optional
            Which to draw. By default, the first.
        """
        return import_module("cbr_gis.export.notebook").plot(self, ax, route, strip)


def map_corridor(
    samples: Any,
    alignment: Any,
    out: str | os.PathLike[str] | None = None,
    settings: Settings | str | os.PathLike[str] | None = None,
    **options: Any,
) -> CorridorMap:
    """Map CBR along an alignment, and write the outputs to the folder `out` if that is given.

    `samples` is a path or a (Geo)DataFrame, or a list of them; `alignment` is a path or a GeoDataFrame. `settings` is
    a `Settings` or a settings file, and `options` are settings by name, as in `threshold=3`.
    """
    settings = as_settings(settings, options)
    if alignment is None:
        raise InputError("A map needs an alignment: a line layer or a design file.")
    progress(0.02, "Reading the samples and the alignment")
    intake = check_samples(samples, alignment, settings)
    assert intake.alignment is not None
    _check_size(intake.alignment, settings)
    if out is not None:
        _check_outputs(intake.alignment, settings)
    inputs = input_files(settings, samples, alignment)
    # The matrices are small, so more threads only wait for each other; and one thread always sums in one order.
    with threadpool_limits(1):
        result = _map(intake, intake.alignment, settings)
    result = replace(result, inputs=checksums(inputs), sources=tuple(path.absolute() for path in inputs))
    return result if out is None else replace(result, outputs=result.write(out))


def _empty(columns: str) -> pd.DataFrame:
    texts = "route strip hole_id hole type source description soil consistency reason name side kind target value "
    texts += "replaced by date outcome result sample_id"
    flags = ("organic_soil", "made_ground", "applied", "weak")
    kinds = dict.fromkeys(texts.split(), str) | dict.fromkeys(flags, bool) | {"row": int, "entry": int}
    return pd.DataFrame({name: pd.Series(dtype=kinds.get(name, float)) for name in columns.split()})


def _map(intake: Intake, road: Alignment, settings: Settings) -> CorridorMap:
    rule, treatment = load_rule(settings), read_treatment(settings)
    check_boundaries(road, settings, intake.notation)
    corridor = fit_corridor(intake, settings)
    samples, widths = corridor.samples, strip_widths(settings, corridor.strips)

    progress(0.6, "Finding low stretches, design sections, quantities and next tests")
    profiles = [
        corridor.profile(route, route.edges(settings.step), strip) for route in road.routes for strip in corridor.strips
    ]
    used = samples.assign(lowest=lowest_results(samples))[samples["status"] == "used"]
    rows_on = used.groupby("route").indices
    routes = [(profile, used.iloc[rows_on.get(profile.route.name, [])]) for profile in profiles]
    stretches = [
        low_stretches(
            each.edges, each.distribution.cdf(settings.threshold), pits, settings.threshold, settings.min_stretch
        ).assign(reason="")
        for each, pits in routes
    ]
    spots = [_empty("distance_from distance_to length depth volume soil reason") for _ in profiles]
    quantities, totals = estimate_quantities(corridor, profiles, stretches, treatment, settings)
    steps = [geometry.profile_table(each, settings.threshold) for each in profiles]
    peat = peat_beneath(samples, intake.formation, settings)
    sections = geometry.line_layer(
        [
            design_sections(each, pits, rule, settings, intake.notation, corridor.kind, peat.get(each.route.name, ()))
            for each, pits in routes
        ],
        profiles,
        road,
    )
    metres = treatment.thickness_for(sections["design_cbr"]) if treatment else np.nan
    sections = sections.assign(
        model_cbr=sections["design_cbr"], basis="model", thickness=1000 * metres, width=sections["strip"].map(widths),
        volume=sections["length"] * sections["strip"].map(widths) * metres, reason="", results="", borrow_area="",
        borrow_lead=np.nan, effective_cbr=sections.get("effective_cbr", np.nan), equilibrium_cbr=np.nan,
    )  # fmt: skip
    volumes = sections.groupby(["route", "strip"], sort=False)["volume"].sum(min_count=1)
    totals.insert(1, "strip", [each.strip for each in profiles] + [""])
    totals.insert(3, "volume_design", [*volumes, volumes.sum(min_count=1)])
    place = "route chainage distance offset x y"
    holes = _empty(f"hole_id hole {place} level depth type water_depth peat_depth cut source row")
    strata = "hole_id hole route chainage distance depth depth_to description soil consistency organic_soil made_ground"
    return CorridorMap(
        settings=settings,
        alignment=road,
        notation=intake.notation,
        cbr_kind=corridor.kind,
        effort=corridor.effort,
        method=corridor.method,
        calibrated=corridor.calibrated,
        simulated=intake.read.simulated,
        rule=rule,
        treatment=treatment,
        strips=corridor.strips,
        samples=geometry.samples_layer(samples.drop(columns="complete", errors="ignore"), road),
        holes=geometry.samples_layer(holes, road),
        strata=_empty(f"{strata} cut source row"),
        levels=_empty("route distance ground formation"),
        profile=geometry.line_layer(steps, profiles, road),
        soft_spots=geometry.line_layer(spots, profiles, road),
        low_stretches=geometry.line_layer(stretches, profiles, road).join(quantities),
        design_sections=sections,
        borrow_areas=geometry.samples_layer(_empty(f"name {place} side lead quantity cbr source row"), road),
        next_tests=geometry.tests_layer(recommend_tests(corridor, profiles, spots, settings), road),
        quantities=totals,
        decisions=_empty(
            "kind entry route strip chainage_from chainage_to distance_from distance_to target value replaced reason "
            "by date applied outcome"
        ),
        governing=_empty(
            "route strip distance_from distance_to hole_id hole chainage offset depth depth_to description result weak"
        ),
        weak_unmapped=_empty("sample_id hole source row result reason"),
        check=corridor.check,
        notes=(*intake.notes, intake.tally, *corridor.notes),
    )


def _check_size(road: Alignment, settings: Settings) -> None:
    """Refuse at once what would exhaust memory or disk."""
    length = sum(route.length for route in road.routes)
    if length / settings.step > MAX_STEPS:
        raise InputError(
            f"{length / 1000:,.0f} km in steps of {settings.step:g} m is more than {MAX_STEPS:,} steps. "
            f"Give --step {np.ceil(length / MAX_STEPS):g} or more, or choose routes with --route."
        )


def _check_outputs(road: Alignment, settings: Settings) -> None:
    for output in ("tif", "pdf"):
        if output in (settings.only or OUTPUTS):
            import_module(f"cbr_gis.export.{output}").check_size(road, settings)
