"""Read a job's samples, and place them on its alignment if it has one. No learning library is loaded."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from cbr_gis.alignment import Alignment
from cbr_gis.alignment.reading import AlignmentSource
from cbr_gis.chainage import Notation, notation_named
from cbr_gis.io.authorship import checksum
from cbr_gis.io.settings_file import as_settings
from cbr_gis.locate.formation import Formation, apply_depth_window, read_formation
from cbr_gis.locate.join import locate
from cbr_gis.locate.road import locate_without_alignment, read_together
from cbr_gis.messages import count, listing, log, tell
from cbr_gis.samples import FIELDS, Samples, read_samples
from cbr_gis.samples.logs import understanding
from cbr_gis.samples.reading import Source
from cbr_gis.samples.schema import Status, add_note
from cbr_gis.settings import Settings

_ROWS_NAMED = 20
_SOURCES_NAMED = 8
_LEADING = [
    "sample_id", "hole", "route", "chainage", "offset", "x", "y", "depth", "gravel", "sand", "fines", "ll", "pl", "pi",
    "mdd", "omc", "moisture", "compaction", "cbr", "cbr_kind", "status", "note",
]  # fmt: skip


@dataclass(frozen=True)
class Intake:
    """The samples as understood. `table` has a row for each, with its status.

    With an alignment, `table`, `holes`, `strata` and `borrow_areas` all have their places on it, and the first three
    have `cut`, the metres dug out there. `read` has the same tables as the files gave them.
    """

    table: pd.DataFrame
    holes: pd.DataFrame
    strata: pd.DataFrame
    borrow_areas: pd.DataFrame
    read: Samples
    alignment: Alignment | None
    formation: Formation
    notation: Notation
    notes: list[str]

    def __repr__(self) -> str:
        return f"<Intake of {self.tally.rstrip('.')}>"

    @property
    def set_aside(self) -> pd.DataFrame:
        """Where each row that cannot be used came from, and why it cannot."""
        rows = self.table[["source", "row", "sample_id", "note"]]
        return rows.iloc[np.flatnonzero(self._status_as_read == Status.SET_ASIDE)]

    @property
    def tally(self) -> str:
        """Every row accounted for, in a sentence."""
        status = self._status_as_read.value_counts()
        return (
            f"{count(status.sum(), 'sample')}: {status.get(Status.USED, 0):,} used, "
            f"{status.get(Status.TRAINING_ONLY, 0):,} for training only and "
            f"{status.get(Status.SET_ASIDE, 0):,} set aside."
        )

    @property
    def _status_as_read(self) -> pd.Series:
        """Without the rows of second places, which come last."""
        return self.table["status"].head(len(self.read.table))

    def rejecting(self, rows: ArrayLike, reasons: str | pd.Series) -> "Intake":
        """A copy with these rows of `table` set aside by the engineer. A Series of reasons is matched by its index."""
        table = self.table.assign(rejected=self.table["rejected"] | np.asarray(rows, bool))
        add_note(table, rows, "rejected: " + reasons, Status.SET_ASIDE)
        return replace(self, table=table)

    def describe(self) -> dict[str, Any]:
        """What was understood, as plain data for a preview."""
        routes = []
        if self.alignment is not None:
            rows = self.alignment.layer()[["route", "length", "chainage_from", "chainage_to"]].to_dict("records")
            for row, route in zip(rows, self.alignment.routes, strict=True):
                start, end = route.point_at([0, route.length]).tolist()
                routes.append(row | {"start": start, "end": end})
        crs = self.read.crs if self.alignment is None else self.alignment.crs
        return {
            "columns": self.read.columns,
            "fields": FIELDS,
            "notes": self.notes,
            "set_aside": self.set_aside.to_dict("records"),
            "notation": self.notation.describe(),
            "routes": routes,
            "crs": crs and crs.to_string(),
        }


def check_samples(
    samples: Source | Sequence[Source],
    alignment: AlignmentSource | Alignment | None = None,
    settings: Settings | str | os.PathLike[str] | None = None,
    *,
    unneeded: frozenset[str] = frozenset(),
    own_line: bool = False,
    **options: Any,
) -> Intake:
    """Read samples as every other command would, and log what was understood and what was set aside.

    Parameters
    ----------
    samples : path, DataFrame or dict of columns, or a list of these
        Tables, workbooks, AGS files or point layers.
    alignment : path, GeoDataFrame or Alignment, optional
        With one, the samples are also placed on the road.
    settings : Settings or path, optional
        The settings, or a settings file.
    unneeded : frozenset of str, optional
        Fields that are left blank, with a note, if they cannot be read.
    own_line : bool, optional
        With no alignment, place the samples on a line made from their own chainages, as `map_corridor` does.
    **options
        Settings by name, as in ``depth="0:2"``. They win over `settings`.

    Returns
    -------
    Intake
        Its `table` has a row for each sample, with a `status` and a `note`.

    Examples
    --------
    >>> intake = check_samples({"Chainage": ["0+100", "1+250"], "Soaked CBR (%)": [3.5, 12]})
    >>> intake.table[["chainage", "cbr", "status"]].to_numpy().tolist()
    [[100.0, 3.5, 'used'], [1250.0, 12.0, 'used']]
    """
    settings = as_settings(settings, options)
    road: Alignment | None = None
    if alignment is None:
        read = read_samples(samples, settings, None, unneeded)
    else:
        road, read = read_together(samples, alignment, settings, unneeded)
    matched, ignored = _column_notes(read.columns)
    for line in matched:
        log.info(line)
    placed, formation = read, Formation()
    if road is not None:
        placed = locate(read, road, settings)
    elif own_line:
        name = next((path.stem for path in input_files(Settings(), samples)), "route")
        road, placed = locate_without_alignment(read, name, settings)
    if road is not None:
        formation = read_formation(road, settings, read.units)
        table = apply_depth_window(placed.table, formation, settings, placed.units)
        holes, strata = (rows.assign(cut=formation.dug_out) for rows in (placed.holes, placed.strata))
        placed = replace(placed, table=table, holes=holes, strata=strata)
    notes = [
        *ignored,
        *placed.notes,
        *understanding(placed.strata, settings.depth, read.units),
        *(road.notes if road else ()),
        *formation.notes,
    ]
    table = placed.table[_LEADING + [column for column in placed.table if column not in _LEADING]]
    notation = read.notation or notation_named(settings.chainage_format, road.metres_per_unit if road else None)
    intake = Intake(table, placed.holes, placed.strata, placed.borrow_areas, read, road, formation, notation, notes)

    for note in notes:
        tell(note)
    for source, row, sample_id, note in intake.set_aside.head(_ROWS_NAMED).itertuples(index=False):
        name = "" if sample_id == f"row {row}" else f" ({sample_id})"
        log.warning(f"{source}, row {row}{name} is set aside: {note}")
    if (more := len(intake.set_aside) - _ROWS_NAMED) > 0:
        log.warning(f"So are {more:,} more rows. `cbr-gis check` gives the reason for each, in the column `note`.")
    return intake


def _column_notes(columns: list[dict[str, Any]]) -> tuple[list[str], list[str]]:
    """For each source, a line on the headers that were matched and a line on those that were ignored."""
    sources: dict[str, list[dict[str, Any]]] = {}
    for column in columns:
        sources.setdefault(column["source"], []).append(column)
    matched: dict[str, list[str]] = {}
    ignored: dict[str, list[str]] = {}
    for source, own in sources.items():
        read = [
            f"{each['header'][:40]!r} → {each['field']}" + (f" ({each['unit']})" if each["unit"] else "")
            for each in own
            if each["field"]
        ]
        if read:
            matched.setdefault(f"read {', '.join(read)}.", []).append(source)
        if read and (unread := [each["header"][:40] for each in own if not each["field"]]):
            ignored.setdefault(f"ignored {listing(unread)}.", []).append(source)
    return _by_source(matched), _by_source(ignored)


def _by_source(sources_of: dict[str, list[str]]) -> list[str]:
    """Sheets with the same headers share a line."""
    return [
        f"{first}{f' and {len(others):,} more' if others else ''}: {text}"
        for text, (first, *others) in list(sources_of.items())[:_SOURCES_NAMED]
    ]


def input_files(settings: Settings, *sources: Any) -> list[Path]:
    """The files among the sources, each of which may be a list, and those that the settings name."""
    flat = [each for source in sources for each in (source if isinstance(source, list | tuple) else [source])]
    files = [Path(each) for each in [*flat, *settings.files()] if isinstance(each, str | os.PathLike)]
    shapefiles = [path for path in files if path.suffix.lower() == ".shp"]  # their table and CRS are files apart
    parts = (path.with_suffix(suffix) for path in shapefiles for suffix in (".dbf", ".prj"))
    return [*files, *filter(Path.is_file, parts)]


def checksums(files: list[Path]) -> tuple[tuple[str, str], ...]:
    """The name and SHA-256 of each file. Folders are left out of the name, since the outputs are passed around."""
    return tuple((path.name, checksum(path)) for path in files if path.is_file())
