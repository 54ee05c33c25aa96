"""A result's schedules. The engine defines them and words their cells, and the GeoPackage carries them."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from . import earlier
from .corridor import Corridor
from .earlier import Changes
from .geopackage import Record

CHANGES = "changes"
_FORMAT_1 = ("design_sections", "low_stretches", "next_tests")
_NOT_SHOWN = ("fid", "label", "across", "distance", "distance_from", "distance_to")


@dataclass(frozen=True)
class Schedule:
    """Each column has a `name` and a `heading`, and is a `remark` if it is prose.

    Each row has `cells` to show, `values` to sort by, its `fid` in the layer, and where it is: `route`, `strip`,
    `distance_from` and `distance_to`, which are None if it has no place. It may be `urgent`.
    """

    layer: str
    title: str
    note: str
    columns: Sequence[Record]
    rows: Sequence[Record]
    totals: Sequence[Sequence[str]] = ()
    """Labels and figures."""

    def worded(self, row: Record, remarks: bool) -> list[str]:
        """The prose of a row or its other cells, each after its heading. A narrow table shows few of them."""
        return [
            f"{column['heading']}: {cell}"
            for column, cell in zip(self.columns, row["cells"])
            if column["remark"] == remarks and cell
        ]


def read_schedules(corridor: Corridor) -> list[Schedule]:
    """Every schedule of a result. Format 1 defines none, so its layers are shown field by field."""
    stored = corridor.file.rows("schedules")
    if not stored:
        return [_plain(corridor, layer) for layer in _FORMAT_1]
    return [
        Schedule(
            *(each[name] for name in ("layer", "title", "note")),
            *(json.loads(each[name]) for name in ("columns", "rows", "totals") if name in each),
        )
        for each in stored
    ]


def schedule_of_changes(corridor: Corridor, changes: Changes) -> Schedule:
    """The lengths whose design CBR has changed."""
    headings = {"route": "Route"} if len(corridor.routes) > 1 else {}
    headings.update({"strip": "Strip"} if len(corridor.strips) > 1 else {})
    headings.update(chainage_from="From", chainage_to="To", design_cbr_old="CBR before", design_cbr_new="CBR now")
    out, kept = corridor.path.parent, changes.old.parent
    names = {out / earlier.SUPERSEDED: "the earlier result", out / earlier.ISSUED / kept.name: f"issue {kept.name}"}
    old = names.get(kept, changes.old)
    note = " ".join([f"Compared with {old}.", *changes.summary])
    return _schedule(corridor, CHANGES, "Changes", note, headings, changes.lengths)


def _plain(corridor: Corridor, layer: str) -> Schedule:
    headings = {name: name for name in corridor.file.columns(layer) if name not in _NOT_SHOWN}
    return _schedule(corridor, layer, layer.replace("_", " ").capitalize(), "", headings, corridor.file.rows(layer))


def _schedule(
    corridor: Corridor, layer: str, title: str, note: str, headings: dict[str, str], records: Sequence[Record]
) -> Schedule:
    def cell(name: str, value: Any) -> str:
        if not isinstance(value, float):
            return "" if value is None else str(value)
        if name.startswith("chainage"):
            return corridor.notation.format(value)
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"

    columns = [
        {"name": name, "heading": text, "remark": name in ("reason", "caution")} for name, text in headings.items()
    ]
    rows = [
        {
            "distance_from": each.get("distance"),
            "distance_to": each.get("distance"),
            **each,
            "values": [each[name] for name in headings],
            "cells": [cell(name, each[name]) for name in headings],
        }
        for each in records
    ]
    return Schedule(layer, title, note, columns, rows)
