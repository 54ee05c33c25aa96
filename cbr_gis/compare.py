"""What changed between two results of one road: the design CBR, the volume for the bill and the samples."""

import math
import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from cbr_gis.chainage import Notation
from cbr_gis.chainage.units import job_units
from cbr_gis.design.comparison import cells, merged, renamed, side_by_side
from cbr_gis.design.revisions import sample_names
from cbr_gis.io.result_file import read_result
from cbr_gis.messages import WarningNote, count, listing
from cbr_gis.samples.holes import name_keys
from cbr_gis.samples.kinds import KIND_LABELS
from cbr_gis.works.revisions import with_volumes

COLUMNS = ["route", "strip", "chainage_from", "chainage_to", "design_cbr_old", "design_cbr_new"]
_MOST_NAMED = 20
_SAMPLE = ["sample_id", "hole", "route", "chainage", "depth", "cbr", "cbr_bound", "source", "row"]


@dataclass(frozen=True, repr=False, eq=False)
class Comparison:
    """The result of `compare_maps`."""

    changes: pd.DataFrame
    """A row for each length whose design CBR changed. The distances are the new result's."""
    new_samples: pd.DataFrame
    changed_samples: pd.DataFrame
    """Those that have a CBR now and had none, or another."""
    removed_samples: pd.DataFrame
    volume_old: float
    """Cubic metres for the bill, or NaN if the result has none."""
    volume_new: float
    kinds: tuple[str, str]
    """The kind of CBR that each result maps."""
    notation: Notation

    def __repr__(self) -> str:
        return f"<Comparison: {count(len(self.changes), 'change')}, {count(len(self.new_samples), 'new sample')}>"

    def summary(self) -> list[str]:
        """The changes in plain sentences."""
        sentences = [self._design(), self._volume()]
        groups = {
            ("new sample", "new samples"): self.new_samples,
            ("new or changed CBR on an earlier sample", "new or changed CBRs on earlier samples"): self.changed_samples,
            ("removed sample", "removed samples"): self.removed_samples,
        }
        sentences += [
            f"{count(len(rows), *nouns)}: {listing(list(dict.fromkeys(rows['sample_id'])), _MOST_NAMED)}."
            for nouns, rows in groups.items()
            if len(rows)
        ] or ["The samples are the same."]
        if self.kinds[0] != self.kinds[1]:
            old, new = (KIND_LABELS.get(kind, kind) for kind in self.kinds)
            sentences.insert(0, WarningNote(f"The old result maps {old} and the new one {new}, so they are not alike."))
        return sentences

    def _design(self) -> str:
        old, new, length = (self.changes[name] for name in ("design_cbr_old", "design_cbr_new", "length"))
        kinds = {"fell on": new < old, "rose on": new > old, "is new on": old.isna(), "is gone from": new.isna()}
        road = job_units(self.notation).road
        parts = [f"{what} {road.text(length[rows].sum())}" for what, rows in kinds.items() if rows.any()]
        strips = ", counting each strip" * bool((self.changes["strip"] != "").any())
        return f"The design CBR {' and '.join(parts) or 'did not change anywhere'}{strips}."

    def _volume(self) -> str:
        old, new, unit = self.volume_old, self.volume_new, job_units(self.notation).volume
        if math.isnan(old) and math.isnan(new):
            return "Neither result has a volume for the bill."
        if math.isnan(old):
            return f"The volume for the bill is {unit.text(new)}; the old result has none."
        if math.isnan(new):
            return f"The volume for the bill was {unit.text(old)}; the new result has none."
        if unit.text(old) == unit.text(new):
            return f"The volume for the bill is still {unit.text(new)}."
        change = f"{'rose' if new > old else 'fell'} by {unit.text(abs(new - old))}"
        return f"The volume for the bill {change}, from {unit.text(old)} to {unit.text(new)}."


def compare_maps(old: str | os.PathLike[str], new: str | os.PathLike[str]) -> Comparison:
    """List what changed between two results. Places are matched by route and chainage.

    Parameters
    ----------
    old, new : path
        A corridor.gpkg of this or an earlier release, or the folder that holds it.

    Returns
    -------
    Comparison
        With `changes`, the samples that differ, `volume_old`, `volume_new` and `summary()`.

    Examples
    --------
    >>> compare_maps("tests/stored/format_1.gpkg", "tests/stored/format_1.gpkg").summary()[0]
    'The design CBR did not change anywhere.'
    """
    before, after = read_result(Path(old)), read_result(Path(new))
    now = with_volumes(after)
    was = renamed(with_volumes(before), list(now["design_sections"]["route"].unique()))
    pieces = side_by_side(was, now, "design_sections")
    for side, tables in (("old", was), ("new", now)):
        pieces[f"design_cbr_{side}"] = cells(tables["design_sections"], pieces[side])["design_cbr"]
    changes = merged(pieces[~np.isclose(pieces["design_cbr_old"], pieces["design_cbr_new"])], COLUMNS[4:])
    added, retested, removed = _sample_changes(was["samples"], now["samples"])
    volume_old, volume_new = (
        float(each["quantities"]["volume_design"].tail(1).sum(min_count=1)) for each in (was, now)
    )
    return Comparison(
        changes[[*COLUMNS, "length", "distance_from", "distance_to"]],
        added,
        retested,
        removed,
        volume_old,
        volume_new,
        (before.cbr_kind, after.cbr_kind),
        Notation(**after.notation),
    )


def _sample_changes(old: pd.DataFrame, new: pd.DataFrame) -> list[pd.DataFrame]:
    """The samples that are new, that have another CBR, and that are gone. The most alike are paired off first."""
    was, now = _sample_keys(old), _sample_keys(new)
    for keys in (["place", "name", "cbr"], ["place", "cbr"], ["place"]):
        differing = now.index
        first, second = (
            pd.MultiIndex.from_frame(each[keys].assign(repeat=each.groupby(keys).cumcount())) for each in (was, now)
        )
        was, now = was[~first.isin(second)], now[~second.isin(first)]
    found = new.loc[now.index], new.loc[differing.difference(now.index)], old.loc[was.index]
    return [rows[_SAMPLE].astype({"row": "Int64"}).reset_index(drop=True) for rows in found]


def _sample_keys(samples: pd.DataFrame) -> pd.DataFrame:
    """A sample is known by its hole, else its name, else its chainage, and by its depth. Never by its file or row."""
    name = sample_names(samples)
    hole = name_keys(samples["hole"].where(samples["hole"] != "", name))
    chainage, depth, cbr = samples[["chainage", "depth", "cbr"]].to_numpy(float).T
    place = [(pit or f"@{at:.0f}") + f" {down:.2f}" for pit, at, down in zip(hole, chainage, depth, strict=True)]
    # Format 1 holds a bound as a number a little inside it.
    result = [bound or f"{value:.3g}" for bound, value in zip(samples["cbr_bound"], cbr, strict=True)]
    return pd.DataFrame({"place": place, "name": name, "cbr": result})
