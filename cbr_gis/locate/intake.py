"""Read a job's samples, and place them on its alignment if it has one. No learning library is loaded."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from cbr_gis.alignment import Alignment, read_alignment
from cbr_gis.chainage import KM_PLUS_M, AmbiguousChainageError, Notation, notation_named
from cbr_gis.io.settings_file import as_settings
from cbr_gis.locate.formation import Formation, apply_depth_window, read_formation
from cbr_gis.locate.join import locate
from cbr_gis.messages import count, listing, log, tell
from cbr_gis.samples import FIELDS, Samples, read_samples
from cbr_gis.settings import Settings

_ROWS_NAMED = 20
_SOURCES_NAMED = 8
_LEADING = [
    "sample_id", "hole", "route", "chainage", "offset", "x", "y", "depth", "gravel", "sand", "fines", "ll", "pl", "pi",
    "mdd", "omc", "moisture", "compaction", "cbr", "cbr_kind", "status", "note",
]  # fmt: skip


@dataclass(frozen=True)
class Intake:
    """The samples as understood. `table` has a row for each, with its status."""

    table: pd.DataFrame
    read: Samples
    alignment: Alignment | None
    formation: Formation
    notation: Notation
    notes: list[str]

    @property
    def set_aside(self) -> pd.DataFrame:
        """Where each row that cannot be used came from, and why it cannot."""
        return self.table.loc[self.table["status"] == "set_aside", ["source", "row", "sample_id", "note"]]

    @property
    def tally(self) -> str:
        """Every row accounted for, in a sentence."""
        status, rows = self.table["status"].value_counts(), count(len(self.table), "sample")
        return (
            f"{rows}: {status.get('used', 0):,} used, {status.get('training_only', 0):,} for training only and "
            f"{status.get('set_aside', 0):,} set aside."
        )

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
    samples: Any,
    alignment: Any = None,
    settings: Settings | str | None = None,
    *,
    unneeded: frozenset[str] = frozenset(),
    **options: Any,
) -> Intake:
    """Read samples as every other command would, and log what was understood and what was set aside.

    A field in `unneeded` that cannot be read is left blank with a note.
    """
    settings = as_settings(settings, options)
    road = None if alignment is None else _read_road(alignment, samples, settings)
    read = read_samples(samples, settings, road, unneeded)
    matched, ignored = _column_notes(read.columns)
    for line in matched:
        log.info(line)
    table, formation, notes = read.table, Formation(), [*ignored, *read.notes]
    if road is not None:
        formation = read_formation(road, settings)
        table = apply_depth_window(locate(read, road, settings), formation, settings)
        notes += [*road.notes, *formation.notes]
    table = table[_LEADING + [column for column in table if column not in _LEADING]]
    intake = Intake(table, read, road, formation, read.notation or _notation(road, settings), notes)

    for note in notes:
        tell(note)
    for source, row, sample_id, note in intake.set_aside.head(_ROWS_NAMED).itertuples(index=False):
        name = "" if sample_id == f"row {row}" else f" ({sample_id})"
        log.warning(f"{source}, row {row}{name} is set aside: {note}")
    if (more := len(intake.set_aside) - _ROWS_NAMED) > 0:
        log.warning(f"So are {more:,} more rows. `cbr-gis check` gives the reason for each, in the column `note`.")
    return intake


def _read_road(alignment: Any, samples: Any, settings: Settings) -> Alignment:
    """A --start-chainage such as 5+10 could be in several notations, and is then in that of the samples."""
    try:
        return read_alignment(alignment, settings)
    except AmbiguousChainageError:
        notation = read_samples(samples, settings).notation
        if notation is None or not notation.station:
            raise
        return read_alignment(alignment, settings.updated(chainage_format=notation.name))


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
    return [Path(each) for each in [*flat, *settings.files()] if isinstance(each, str | os.PathLike)]


def checksums(files: list[Path]) -> tuple[tuple[str, str], ...]:
    """The name and SHA-256 of each file. Folders are left out of the name, since the outputs are passed around."""
    found = []
    for path in filter(Path.is_file, files):
        with path.open("rb") as file:
            found.append((path.name, hashlib.file_digest(file, "sha256").hexdigest()))
    return tuple(found)


def _notation(alignment: Alignment | None, settings: Settings) -> Notation:
    """How to show chainage when the samples have none."""
    in_feet = alignment is not None and alignment.metres_per_unit != 1
    unit = alignment.metres_per_unit if alignment is not None and in_feet else None
    if settings.chainage_format != "auto":
        return notation_named(settings.chainage_format, unit)
    return notation_named("us-station", unit) if in_feet else KM_PLUS_M
