"""The main job: read, locate, ground, soil model, corridor model, design, works, export."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from glob import escape
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import pandas as pd
from threadpoolctl import threadpool_limits

from cbr_gis.alignment import Alignment
from cbr_gis.design.limits import cut_to_limits
from cbr_gis.export import check_outputs, write_outputs
from cbr_gis.io.settings_file import as_settings
from cbr_gis.job import Job, read_job
from cbr_gis.locate.intake import check_samples, checksums, input_files
from cbr_gis.messages import progress
from cbr_gis.result import MapResult
from cbr_gis.settings import DESIGN, OPTIONS, SHEETS, WORKS, Settings
from cbr_gis.stages import Fitted, design, fit

if TYPE_CHECKING:
    import folium
    from matplotlib.axes import Axes

Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame
# The widths decide which holes lie under the road, and so what is dug out.
_AFTER_THE_FIT = {name for name, each in OPTIONS.items() if each.group in (DESIGN, WORKS, SHEETS)} - {
    "width",
    "strip_width",
}


@dataclass(frozen=True, eq=False)
class _Kept:
    """What `redesign` starts from: the samples and alignment as given, what their files were, and the fit."""

    given: tuple[Any, Any]
    checksums: tuple[tuple[str, str], ...]
    stamps: list[tuple[Path, int, int]]
    job: Job
    fitted: Fitted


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
    _kept: _Kept | None = None

    def redesign(self, **options: Any) -> "CorridorMap":
        """A new result with other treatments, traffic, rates, boundaries or adoptions, just as a full run would give.

        The decisions, rates and other design files are read again. The models are fitted again only if they must be:
        for a rejection, a soft spot, a changed input file, or an option of the reading or the map. No file is written.

        Parameters
        ----------
        **options
            Settings by name. None restores a default.

        Examples
        --------
        >>> first = map_corridor("sample_data/samples.csv", "sample_data/alignment.geojson", treatment={5: 300})
        >>> first.redesign(treatment={5: 600}).design_sections["thickness"].max().item()
        600.0
        """
        kept, settings = self._kept, self.settings.updated(**options)
        assert kept is not None
        same = all(getattr(settings, name) == getattr(self.settings, name) for name in OPTIONS.keys() - _AFTER_THE_FIT)
        if not same or _stamps(_fitted_files(settings, kept.given)) != kept.stamps:
            return map_corridor(*kept.given, settings=settings)
        job = read_job(kept.job.intake, settings, kept.job)
        unchanged = job.brief.decisions.of_the_ground == kept.job.brief.decisions.of_the_ground
        return map_job(job, kept.given, kept.fitted if unchanged else None, kept.checksums)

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
        result = replace(self, settings=self.settings if only is None else self.settings.updated(only=only))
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
    job = read_job(intake, settings)
    if out is not None:
        assert intake.alignment is not None
        check_outputs(cut_to_limits(intake.alignment, job.brief.limits), settings, Path(out))
        if job.previous:
            job.previous.check_outside(Path(out))
    result = map_job(job, (samples, alignment))
    return result if out is None else replace(result, outputs=result.write(out))


def map_job(
    job: Job,
    given: tuple[Any, Any] = ((), None),
    fitted: Fitted | None = None,
    known: tuple[tuple[str, str], ...] | None = None,
) -> CorridorMap:
    """The result of a job that was read from the `given` samples and alignment, whose checksums may be `known`."""
    settings = job.brief.settings
    files = _fitted_files(settings, given)
    known, stamps = checksums(files) if known is None else known, _stamps(files)
    # The matrices are small, so more threads only wait for each other; and one thread always sums in one order.
    with threadpool_limits(1):
        fitted = fitted or fit(job)
        fields = design(fitted, job)
    if job.previous:  # it may have been given as its folder
        settings = settings.updated(previous=job.previous.path)
    inputs = (*known, *checksums(input_files(_only(settings, _AFTER_THE_FIT))))
    sources = tuple(path.absolute() for path in input_files(settings, *given))
    return CorridorMap(**fields, inputs=inputs, sources=sources, _kept=_Kept(given, known, stamps, job, fitted))


def _fitted_files(settings: Settings, given: tuple[Any, Any]) -> list[Path]:
    return input_files(_only(settings, OPTIONS.keys() - _AFTER_THE_FIT), *given)


def _stamps(files: list[Path]) -> list[tuple[Path, int, int]]:
    """What shows an edit to any of the files, or to a part that lies beside it, such as a shapefile's .dbf."""
    parts = sorted(part for path in files for part in path.parent.glob(f"{escape(path.stem)}.*") if part.is_file())
    return [(part, part.stat().st_size, part.stat().st_mtime_ns) for part in parts]


def _only(settings: Settings, names: set[str]) -> Settings:
    return Settings(**{name: getattr(settings, name) for name in names})
