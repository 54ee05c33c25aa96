"""Two results of one road, laid over each other by route, strip and chainage."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

SLIVER = 0.05  # metres: less than this between two boundaries is rounding
_LAP = 1e8  # metres added each time that an equation takes chainage back, so that every place has its own number
_ENDS = ["chainage_from", "chainage_to", "distance_from", "distance_to"]

Tables = Mapping[str, pd.DataFrame]


class Line:
    """A route as one result measures it. A *place* is a chainage, plus `_LAP` for each repeat of chainage before it.

    Places match between two results, though their distances start from other limits.
    """

    def __init__(self, chainage: np.ndarray, distance: np.ndarray) -> None:
        back = np.diff(chainage, prepend=chainage[:1]) < -SLIVER
        self._places, self._distance, self.repeats = chainage + _LAP * back.cumsum(), distance, distance[back]

    @classmethod
    def of(cls, steps: pd.DataFrame) -> "Line":
        """From the steps of one strip's profile."""
        ends = steps[_ENDS].to_numpy(float)
        ends = ends[ends[:, 2].argsort(kind="stable")]
        return cls(ends[:, :2].ravel(), ends[:, 2:].ravel())

    def place(self, chainage: np.ndarray, distance: np.ndarray) -> np.ndarray:
        """NaN where there is no distance."""
        return chainage + _LAP * np.searchsorted(self.repeats, distance) + 0 * distance

    def ends(self, lengths: pd.DataFrame) -> np.ndarray:
        """A row with the first and last place of each length."""
        ends = lengths[_ENDS].to_numpy(float)
        return self.place(ends[:, :2], ends[:, 2:] + [SLIVER, -SLIVER])

    def distance_at(self, places: np.ndarray) -> np.ndarray:
        """Held at the ends of the route."""
        return np.interp(places, self._places, self._distance) if len(self._places) else places * np.nan


def renamed(old: Tables, routes: list[str]) -> Tables:
    """The old tables with the new name of their route, if each result has one. It is often named after its file."""
    names = old["design_sections"]["route"].unique()
    if len(names) != 1 or len(routes) != 1:
        return old
    return {
        name: table.assign(route=table["route"].replace(names[0], routes[0])) if "route" in table else table
        for name, table in old.items()
    }


def side_by_side(old: Tables, new: Tables, layer: str) -> pd.DataFrame:
    """The road cut at every limit of a layer in either result, without the pieces that lie in neither.

    `old` and `new` are the positions of a piece's rows, or -1. Its distances are the new result's. A road that is not
    split stands for each strip of one that is, and `old_share` and `new_share` then say for how much of it.
    """
    sides = [_Side(each, layer) for each in (old, new)]
    names, pieces = [], [np.empty((0, 9))]
    for route, strip, keys, shares in _pairs(*(list(side.steps) for side in sides)):
        (was, *old_rows), (now, *new_rows) = (side.on(key) for side, key in zip(sides, keys, strict=True))
        bounds = np.union1d(old_rows[1], new_rows[1])
        bounds = bounds[np.diff(bounds, prepend=-np.inf) > SLIVER]
        rows = [_holding(at, ends, (bounds[:-1] + bounds[1:]) / 2) for at, ends in (old_rows, new_rows)]
        chainage, distance = (bounds - _LAP * np.round(bounds / _LAP)).round(3), now.distance_at(bounds).round(3)
        length = np.where(rows[1] < 0, np.diff(was.distance_at(bounds)), np.diff(distance))
        start, end = (np.where(np.diff(distance) > SLIVER, each, np.nan) for each in (distance[:-1], distance[1:]))
        found = np.column_stack(np.broadcast_arrays(chainage[:-1], chainage[1:], start, end, length, *rows, *shares))
        pieces.append(found[(np.maximum(*rows) >= 0) & (length > SLIVER)])
        names += [(route, strip)] * len(pieces[-1])
    table = pd.DataFrame(np.vstack(pieces), columns=[*_ENDS, "length", "old", "new", "old_share", "new_share"])
    return pd.DataFrame(names, columns=["route", "strip"], dtype=str).join(table.astype({"old": int, "new": int}))


def cells(table: pd.DataFrame, rows: pd.Series) -> pd.DataFrame:
    """The table's row for each piece, and a blank one for -1."""
    return table.reindex(rows).set_axis(rows.index)


def merged(pieces: pd.DataFrame, alike: list[str], **others: str) -> pd.DataFrame:
    """Pieces that touch and are `alike` as one. `others` says how each further column is aggregated."""
    keys = ["route", "strip", *alike]
    group = pieces.groupby(keys, dropna=False, sort=False).ngroup()
    apart = (pieces["chainage_from"] - pieces["chainage_to"].shift()).abs() > SLIVER
    how = dict.fromkeys([*keys, *_ENDS], "first") | {"chainage_to": "last", "distance_to": "last", "length": "sum"}
    return pieces.groupby(((group.diff() != 0) | apart).cumsum()).agg(how | others).reset_index(drop=True)


class _Side:
    """One result's rows of a layer, by route and strip."""

    def __init__(self, tables: Tables, layer: str) -> None:
        self._profile, self._layer = tables["profile"], tables[layer].sort_values("distance_from", kind="stable")
        self._rows = self._layer.groupby(["route", "strip"]).indices
        steps = self._profile.groupby(["route", "strip"]).indices
        self.steps = dict(sorted(steps.items(), key=lambda each: each[1][0]))

    def on(self, key: tuple[str, str]) -> tuple[Line, np.ndarray, np.ndarray]:
        line, rows = Line.of(self._profile.iloc[self.steps.get(key, [])]), self._layer.iloc[self._rows.get(key, [])]
        return line, rows.index.to_numpy(), line.ends(rows)


def _pairs(*sides: list[tuple[str, str]]) -> Iterator[tuple[str, str, list[tuple[str, str]], list[float]]]:
    """Each route and strip of either result, with the key and the share of what stands for it in each."""
    strips: dict[str, dict[str, None]] = {}
    for route, strip in [*sides[1], *sides[0]]:
        strips.setdefault(route, {})[strip] = None
    known = [set(side) for side in sides]
    for route, every in strips.items():
        split = [strip for strip in every if strip] or [""]
        for strip in split:
            whole = [(route, "") in side for side in known]
            keys = [(route, "" if each else strip) for each in whole]
            yield route, strip, keys, [1 / len(split) if each else 1 for each in whole]


def _holding(rows: np.ndarray, ends: np.ndarray, places: np.ndarray) -> np.ndarray:
    at = np.searchsorted(ends[:, 0], places, side="right") - 1
    return np.where(places <= np.append(ends[:, 1], -np.inf)[at], np.append(rows, -1)[at], -1)
