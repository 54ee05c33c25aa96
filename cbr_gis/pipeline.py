"""The main job: read, locate, soil model, corridor model, soft spots, sections, works, export."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from cbr_gis.alignment import Alignment, Route
from cbr_gis.corridor.fitting import Corridor, fit_corridor
from cbr_gis.corridor.profile import RouteProfile
from cbr_gis.design.brief import Brief, read_brief, strip_widths
from cbr_gis.design.geometry import Layers
from cbr_gis.design.governing import governing
from cbr_gis.design.limits import cut_to_limits, spots_within, steps_within
from cbr_gis.design.remarks import design_basis, with_remarks
from cbr_gis.design.sections import Sections
from cbr_gis.design.site import Site
from cbr_gis.design.soft_profile import with_soft_ground
from cbr_gis.design.soft_spots import find_soft_spots
from cbr_gis.design.stretches import find_stretches, scatter_note
from cbr_gis.design.unmapped import weak_unmapped
from cbr_gis.errors import InputError
from cbr_gis.export import check_outputs, write_outputs
from cbr_gis.io.settings_file import as_settings
from cbr_gis.locate.intake import Intake, check_samples, checksums, input_files
from cbr_gis.messages import progress
from cbr_gis.result import MapResult
from cbr_gis.settings import Settings
from cbr_gis.works.plan import plan_works
from cbr_gis.works.specification import Specification, read_specification

if TYPE_CHECKING:
    import folium
    from matplotlib.axes import Axes

MAX_STEPS = 2_500_000
Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame


@dataclass(frozen=True, repr=False, eq=False)
class CorridorMap(MapResult):
    """The result of `map_corridor`: its tables and sentences, and the ways to write or draw them.

    Examples
    --------
    >>> result = map_corridor("sample_data/samples.csv", "sample_data/alignment.geojson")
    >>> result.title, round(result.lengths["total"])
    ('Demo road', 30400)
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
        check_outputs(result.alignment, result.settings)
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
    samples: Source | Sequence[Source],
    alignment: Source | Alignment | None = None,
    out: str | os.PathLike[str] | None = None,
    settings: Settings | str | os.PathLike[str] | None = None,
    **options: Any,
) -> CorridorMap:
    """Map CBR along an alignment, and design the road's sections and their treatment.

    Parameters
    ----------
    samples : path, DataFrame, or a list of them
        Test results and logs: tables, workbooks, GIS layers or AGS files.
    alignment : path, GeoDataFrame or Alignment, optional
        The centreline. Without one, the job is mapped by chainage alone, or along a line through its pits.
    out : path, optional
        The folder for the outputs. Without it, no file is written.
    settings : Settings or path, optional
        The job's settings, or a settings file.
    **options
        Settings by name, which override those in `settings`.

    Returns
    -------
    CorridorMap

    Raises
    ------
    InputError, OutputError
        For a fault that the user can mend. The message says how.

    Examples
    --------
    >>> result = map_corridor(
    ...     "sample_data/samples.csv", "sample_data/alignment.geojson", limits="10+000:14+000", treatment={5: 300}
    ... )
    >>> result.lengths["total"], result.volume_design > 0
    (4000.0, True)
    """
    settings = as_settings(settings, options)
    progress(0.02, "Reading the samples and the alignment")
    intake = check_samples(samples, alignment, settings, own_line=True)
    assert intake.alignment is not None
    brief = read_brief(intake.alignment, intake.notation, settings)
    spec = read_specification(settings, intake.notation, brief.rule)
    mapped = cut_to_limits(intake.alignment, brief.limits)
    _check_size(mapped, settings)
    if out is not None:
        check_outputs(mapped, settings)
    # The matrices are small, so more threads only wait for each other; and one thread always sums in one order.
    with threadpool_limits(1):
        result = map_intake(intake, brief, spec)
    inputs = input_files(settings, samples, alignment)
    result = replace(result, inputs=checksums(inputs), sources=tuple(path.absolute() for path in inputs))
    return result if out is None else replace(result, outputs=result.write(out))


class _Strip(NamedTuple):
    """What is worked out for one strip of one route."""

    profile: RouteProfile
    spots: pd.DataFrame
    stretches: pd.DataFrame
    governing: pd.DataFrame
    sections: pd.DataFrame


def map_intake(intake: Intake, brief: Brief, spec: Specification) -> CorridorMap:
    """Every stage between the readers and the exporters."""
    assert intake.alignment is not None
    road, settings = intake.alignment, brief.settings
    intake = brief.decisions.reject(intake)
    corridor = fit_corridor(intake, settings)

    progress(0.6, "Finding soft spots, weak stretches, design sections, quantities and next tests")
    site, widths = Site(corridor, intake, settings), strip_widths(settings, corridor.strips)
    strips = [_design(corridor, site, route, strip, widths[strip], brief) for route in road.routes for strip in widths]
    profiles, spots, stretches, causes, sections = map(list, zip(*strips, strict=True))
    layers = Layers(road, profiles, brief.limits)
    designed = layers.joined(sections), layers.joined(spots), profiles
    works = plan_works(*designed, corridor.samples, corridor.kind, intake.borrow_areas, brief.decisions, spec)
    for decision, strip, replaced, problem in works.decided:
        if replaced:
            decision.record(strip, replaced)
        decision.outcomes.append(problem)

    soft_spots = layers.lines(spots)
    built = _with_cautions(works.sections, works.cautions)
    unmapped = weak_unmapped(corridor.samples, layers.joined(stretches), settings)
    notes = (*intake.notes, intake.tally, *corridor.notes, *filter(None, [scatter_note(profiles, settings)]))
    notes += works.notes
    return CorridorMap(
        settings=settings,
        alignment=cut_to_limits(road, brief.limits),
        notation=intake.notation,
        cbr_kind=corridor.kind,
        effort=corridor.effort,
        method=corridor.method,
        calibrated=corridor.calibrated,
        simulated=intake.read.simulated,
        rule=brief.rule,
        treatment=spec.table,
        design_basis=(*design_basis(brief, soft_spots), *works.basis),
        strips=corridor.strips,
        samples=layers.points(corridor.samples),
        holes=layers.points(intake.holes),
        strata=layers.table(intake.strata),
        levels=layers.levels(intake.formation),
        profile=layers.steps(settings.threshold),
        soft_spots=soft_spots,
        low_stretches=layers.lines(stretches),
        design_sections=layers.lines(_by_profile(built, profiles)),
        borrow_areas=layers.points(works.borrow_areas),
        haulage=pd.DataFrame(layers.lines(_by_profile(works.haulage, profiles)).drop(columns="geometry")),
        pavement=layers.table(works.pavement.layers),
        pavement_working=layers.table(works.pavement.working),
        pavement_layers=spec.pavement.layers if spec.pavement else (),
        pavement_basis=works.pavement.basis,
        pavement_sources=works.pavement.sources,
        unpaved=works.pavement.shortfall,
        bill=works.bill,
        rates=works.rates,
        rates_invented=bool(spec.rates and spec.rates.invented),
        totals=works.totals,
        share_unsampled=works.share_unsampled,
        shortfalls=works.shortfalls,
        next_tests=layers.on_centreline(works.next_tests),
        quantities=works.quantities,
        decisions=layers.table(brief.decisions.table(corridor.strips)),
        governing=layers.table(layers.joined(causes)),
        weak_unmapped=unmapped,
        check=corridor.check,
        notes=notes,
    )


def _by_profile(table: pd.DataFrame, profiles: list[RouteProfile]) -> list[pd.DataFrame]:
    rows, table = table.groupby(["route", "strip"]).indices, table.drop(columns=["route", "strip"])
    return [table.iloc[rows.get((each.route.name, each.strip), [])] for each in profiles]


def _with_cautions(sections: pd.DataFrame, cautions: pd.DataFrame) -> pd.DataFrame:
    """What must be acted on comes before a section's other cautions."""
    keys = ["route", "strip", "section"]
    every = pd.concat([cautions, sections[keys].assign(rank=1.5, text=sections["caution"])])
    every = every[every["text"] != ""].sort_values("rank", kind="stable")
    texts = every.groupby(keys)["text"].agg("; ".join).reindex(pd.MultiIndex.from_frame(sections[keys]), fill_value="")
    return sections.assign(caution=texts.to_numpy(str))


def _design(corridor: Corridor, site: Site, route: Route, strip: str, width: float, brief: Brief) -> _Strip:
    """The profile, then soft spots, then weak stretches, then sections."""
    settings, notation = brief.settings.updated(width=width), brief.notation
    (start, end), (found, used, hazards) = brief.limits[route.name], site.on(route, strip)
    profile = around = corridor.profile(route, steps_within(route, settings.step, start, end), strip)
    if end - start < route.length:
        # Long soft ground is a section and not a spot, even where a limit cuts it short.
        beyond = np.clip([start - settings.min_section, end + settings.min_section], 0, route.length)
        around = corridor.profile(route, steps_within(route, settings.step, *beyond), strip)

    def soft_spots(decided: pd.DataFrame) -> pd.DataFrame:
        return spots_within(find_soft_spots(around, found, decided, site.formation, settings, notation), start, end)

    decided = brief.decisions.soft_spots(profile)
    spots = soft_spots(decided)
    if len(decided):
        brief.decisions.record_soft_spots(profile, soft_spots(decided.head(0)))
    profile = with_soft_ground(profile, found, spots, settings)
    stretches = find_stretches(profile, found, spots, settings, notation)
    sections = Sections(profile, spots, used, brief)
    schedule = with_remarks(sections.table(width), sections, hazards)
    return _Strip(profile, spots, stretches, governing(profile, found, spots, settings), schedule)


def _check_size(road: Alignment, settings: Settings) -> None:
    """Refuse at once what would exhaust memory or disk."""
    length = sum(route.length for route in road.routes)
    if length / settings.step > MAX_STEPS:
        raise InputError(
            f"{length / 1000:,.0f} km in steps of {settings.step:g} m is more than {MAX_STEPS:,} steps. "
            f"Give --step {np.ceil(length / MAX_STEPS):g} or more, or choose routes with --route."
        )
