"""What changed between two results of one road: the design CBR, the volume for the bill and the samples."""

import math
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from cbr_gis.chainage import Notation
from cbr_gis.chainage.units import job_units
from cbr_gis.io.result_file import StoredResult, read_result
from cbr_gis.messages import WarningNote, count, listing
from cbr_gis.samples.holes import name_keys
from cbr_gis.samples.kinds import KIND_LABELS
from cbr_gis.settings import Settings
from cbr_gis.works.thickness_table import read_treatment

COLUMNS = ["route", "strip", "chainage_from", "chainage_to", "design_cbr_old", "design_cbr_new"]
_MOST_NAMED = 20
_SLIVER = 0.05  # metres: less than this between two boundaries is rounding
_LAP = 1e8  # metres added each time that an equation takes chainage back, so that every place has its own number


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
    rows = [row for pair in _pairs(before, after) for row in _changes(*pair)]
    numbers = [*COLUMNS[2:], "length", "distance_from", "distance_to"]
    changes = pd.DataFrame(rows, columns=[*COLUMNS[:2], *numbers]).astype(dict.fromkeys(numbers, float))
    added, retested, removed = _sample_changes(before.samples, after.samples)
    return Comparison(
        changes,
        added,
        retested,
        removed,
        _volume_design(before),
        _volume_design(after),
        (before.cbr_kind, after.cbr_kind),
        Notation(**after.notation),
    )


class _Design:
    """The design CBR of one route and strip, by place: its chainage, plus `_LAP` for each repeat before it."""

    def __init__(self, sections: pd.DataFrame, steps: pd.DataFrame) -> None:
        chainage, self._distance = (
            steps.sort_values("distance_from")[[f"{name}_from", f"{name}_to"]].to_numpy(float).ravel()
            for name in ("chainage", "distance")
        )
        back = np.diff(chainage, prepend=chainage[:1]) < -_SLIVER
        self._places, self._repeats = chainage + _LAP * back.cumsum(), self._distance[back]
        sections = sections.sort_values("distance_from")
        self._starts, self._ends = (
            sections[f"chainage_{end}"].to_numpy(float)
            + _LAP * np.searchsorted(self._repeats, sections[f"distance_{end}"].to_numpy(float) + inward)
            for end, inward in (("from", _SLIVER), ("to", -_SLIVER))
        )
        self._cbr = sections["design_cbr"].to_numpy(float)
        self.bounds = np.concatenate([self._starts, self._ends])

    def cbr_at(self, places: np.ndarray) -> np.ndarray:
        """NaN outside the sections."""
        section = np.searchsorted(self._starts, places, side="right") - 1
        return np.where(
            places <= np.append(self._ends, -np.inf)[section], np.append(self._cbr, np.nan)[section], np.nan
        )

    def distance_at(self, places: np.ndarray) -> np.ndarray:
        """Held at the ends of the route."""
        return np.interp(places, self._places, self._distance) if len(self._places) else places * np.nan


def _pairs(before: StoredResult, after: StoredResult) -> Iterator[tuple[str, str, _Design, _Design]]:
    """Each route and strip of either result. A road that is not split stands for each strip of one that is."""
    designs: list[dict[str, dict[str, _Design]]] = [{}, {}]
    for result, found in zip((before, after), designs, strict=True):
        steps = result.steps.groupby(["route", "strip"]).indices
        for (route, strip), rows in result.sections.groupby(["route", "strip"], sort=False):
            found.setdefault(route, {})[strip] = _Design(rows, result.steps.iloc[steps.get((route, strip), [])])
    old, new = designs
    if len(old) == len(new) == 1:  # the one route may have been renamed with its file
        old = dict(zip(new, old.values(), strict=True))
    absent = _Design(after.sections.head(0), after.steps.head(0))
    for route in new | old:
        sides = old.get(route, {}), new.get(route, {})
        for strip in [each for each in sides[1] | sides[0] if each] or [""]:
            was, now = (side.get(strip, side.get("", absent)) for side in sides)
            yield route, strip, was, now


def _changes(route: str, strip: str, old: _Design, new: _Design) -> list[tuple[object, ...]]:
    bounds = np.union1d(old.bounds, new.bounds)
    bounds = bounds[np.diff(bounds, prepend=-np.inf) > _SLIVER]
    cbr = np.array([each.cbr_at((bounds[:-1] + bounds[1:]) / 2) for each in (old, new)])
    first = np.flatnonzero(np.diff(np.nan_to_num(cbr, nan=-1), prepend=-2).any(axis=0))
    bounds, (was, now) = bounds[np.append(first, -1)], cbr[:, first]
    chainage, distance = (bounds - _LAP * np.round(bounds / _LAP)).round(3), new.distance_at(bounds).round(3)
    length = np.where(np.isnan(now), np.diff(old.distance_at(bounds)), np.diff(distance))
    start, end = (np.where(np.isnan(now), np.nan, each) for each in (distance[:-1], distance[1:]))
    changed = ~np.isclose(was, now, equal_nan=True) & (length > _SLIVER)
    rows = np.column_stack([chainage[:-1], chainage[1:], was, now, length, start, end])[changed]
    return [(route, strip, *row) for row in rows.tolist()]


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
    return [rows.reset_index(drop=True) for rows in found]


def _sample_keys(samples: pd.DataFrame) -> pd.DataFrame:
    """A sample is known by its hole, else its name, else its chainage, and by its depth. Never by its file or row."""
    name = samples["sample_id"].mask(samples["sample_id"].str.fullmatch(r"row \d+"), "")
    hole = name_keys(samples["hole"].where(samples["hole"] != "", name))
    chainage, depth, cbr = samples[["chainage", "depth", "cbr"]].to_numpy(float).T
    place = [(pit or f"@{at:.0f}") + f" {down:.2f}" for pit, at, down in zip(hole, chainage, depth, strict=True)]
    # Format 1 holds a bound as a number a little inside it.
    result = [bound or f"{value:.3g}" for bound, value in zip(samples["cbr_bound"], cbr, strict=True)]
    return pd.DataFrame({"place": place, "name": name, "cbr": result})


def _volume_design(result: StoredResult) -> float:
    """Format 1 holds no volume for the bill, but it can be worked out if the treatment was typed into the settings."""
    if result.format_version > 1:
        return result.volume_design
    settings = Settings().updated(**{name: result.settings.get(name) for name in ("treatment", "width")})
    treatment = None if settings.files() else read_treatment(settings)
    if treatment is None:
        return math.nan
    length = result.sections["distance_to"] - result.sections["distance_from"]
    return float((length * settings.width * treatment.thickness_for(result.sections["design_cbr"])).sum())
