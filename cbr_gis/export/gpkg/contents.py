"""The layers of the GeoPackage: the result's own, with labels added, and those made only for it."""

import json
from collections.abc import Callable, Iterator
from dataclasses import asdict
from functools import cache

import numpy as np
import pandas as pd
import shapely

from cbr_gis import __version__
from cbr_gis.alignment import Alignment, Route
from cbr_gis.chainage.units import job_units
from cbr_gis.export import long_section, wording
from cbr_gis.export.sample_kinds import shown_samples
from cbr_gis.export.schedules import Detail, Schedule, schedules
from cbr_gis.io.settings_file import to_toml
from cbr_gis.result import MapResult

FORMAT_VERSION = 3
"""Raised when a layer or column is removed or changes its meaning, but not when one is added."""

_MARK_INTERVALS = np.array([100, 500, 1000, 5000, 10_000, 50_000, 100_000, 500_000])  # metres, or feet
_MOST_MARKS = 20_000


def layers(result: MapResult, since: MapResult | None = None) -> Iterator[tuple[str, pd.DataFrame]]:
    """Each layer with its name. Those that are as in `since`, an earlier result, are left out."""
    if since is not None and not _drawn_alike(result, since):
        since = None
    text = cache(result.notation.format)  # samples and holes share their chainages, as do neighbouring lengths
    tables = {
        name: table
        for name, table in vars(result).items()
        if isinstance(table, pd.DataFrame) and not (since and _same(table, getattr(since, name)))
    }
    if since is None:
        yield "alignment", result.alignment.layer()
        tables["chainage_marks"] = _chainage_marks(result)
    if "profile" in tables:  # the largest goes early, so that GDAL has work while the rest are made
        yield "profile", tables.pop("profile")
    for name, table in tables.items():
        table = pd.DataFrame(table).assign(**shown_samples(result)) if name == "samples" else table
        yield name, _labelled(table, result.alignment, text) if "geometry" in table else table
    yield "schedules", pd.DataFrame([_schedule(each, result) for each in schedules(result)])
    yield "run", pd.DataFrame([_run(result)])


def geometry_type(layer: pd.DataFrame) -> str:
    """Told by the columns, so that an empty layer has one too."""
    return "Point" if "distance" in layer else "LineString"


def _drawn_alike(result: MapResult, other: MapResult) -> bool:
    """Whether all is equal that a layer takes from outside its own table."""
    one, two = (
        (each.notation, each.cbr_kind, each.settings.threshold, each.settings.depth, each.alignment.crs)
        for each in (result, other)
    )
    return one == two and _same(result.alignment.layer(), other.alignment.layer())


def _same(table: pd.DataFrame, other: pd.DataFrame) -> bool:
    """`equals` alone would compare the shapes one by one."""
    if table is other or "geometry" not in table:
        return table is other or table.equals(other)
    shapes = [pd.DataFrame(each)["geometry"].to_numpy() for each in (table, other)]
    one, two = (pd.DataFrame(each).drop(columns="geometry") for each in (table, other))
    return one.equals(two) and np.array_equal(*map(shapely.get_coordinates, shapes))


def _labelled(layer: pd.DataFrame, alignment: Alignment, text: Callable[[float], str]) -> pd.DataFrame:
    def labels(column: str) -> pd.Series:
        return pd.Series(map(text, layer[column].to_numpy(float).tolist()), layer.index, object)

    layer = pd.DataFrame(layer)  # a GeoDataFrame is several times slower to take columns from
    if geometry_type(layer) == "Point":
        return layer.assign(label=labels("chainage"), across=_across(layer, alignment))
    return layer.assign(label=labels("chainage_from") + " to " + labels("chainage_to"))


def _chainage_marks(result: MapResult) -> pd.DataFrame:
    intervals = _MARK_INTERVALS * min(result.notation.metres_per_unit, 1.0)
    finest = result.lengths["total"] / _MOST_MARKS
    intervals = intervals[intervals >= min(finest, intervals[-1])]
    marks = pd.concat([_route_marks(route, intervals) for route in result.alignment.routes], ignore_index=True)
    return marks.drop(columns=["x", "y"]).assign(geometry=shapely.points(marks["x"], marks["y"]))


def _route_marks(route: Route, intervals: np.ndarray) -> pd.DataFrame:
    """Round chainages, each with the longest interval that it falls on, by which a map thins them."""
    distance, chainage = route.marks(intervals[0])
    multiples = chainage[:, None] / intervals
    longest = np.where(np.isclose(multiples, multiples.round(), rtol=0, atol=1e-7), intervals, 0).max(axis=1)
    x, y = route.point_at(distance).T
    return pd.DataFrame(
        {"route": route.name, "chainage": chainage, "distance": distance, "interval": longest, "x": x, "y": y}
    )


def _across(layer: pd.DataFrame, alignment: Alignment) -> np.ndarray:
    """The bearing of a line square to the right of the road, by which a style sets marks beside it."""
    across, distance = np.full(len(layer), np.nan), layer["distance"].to_numpy(float)
    rows_on = layer.groupby("route").indices
    for route in alignment.routes:
        rows = rows_on.get(route.name, [])
        east, north = (route.point_at(distance[rows], 1.0) - route.point_at(distance[rows], -1.0)).T
        across[rows] = np.degrees(np.arctan2(east, north))
    return (across % 360).round(1)


def _schedule(schedule: Schedule, result: MapResult) -> dict[str, str]:
    """A schedule as text, so that the plugin shows what the other outputs do.

    `fid` is a row's number in its layer, or 0 if it is in none.
    """
    columns = sorted(schedule.shown(Detail.SCREEN), key=lambda column: column.detail)  # the panel is narrow
    layer = result.samples if schedule.layer == "weak_results" else getattr(result, schedule.layer, None)
    rows = schedule.places.assign(
        fid=layer.index.get_indexer(schedule.rows.index) + 1 if isinstance(layer, pd.DataFrame) else 0,
        urgent=schedule.urgent,
        cells=list(zip(*(column.cells for column in columns), strict=True)),
        values=list(zip(*(column.values for column in columns), strict=True)),
    )
    described = [{key: getattr(column, key) for key in ("name", "heading", "numeric", "remark")} for column in columns]
    return {
        "layer": schedule.layer,
        "title": schedule.title,
        "note": schedule.note,
        "totals": json.dumps(schedule.totals, ensure_ascii=False),
        "columns": json.dumps(described, ensure_ascii=False),
        "rows": rows.to_json(orient="records", force_ascii=False),
    }


def _run(result: MapResult) -> dict[str, object]:
    check = result.check
    return {
        "format_version": FORMAT_VERSION,
        "version": __version__,
        "title": result.title,
        "settings": to_toml(result.settings),
        "inputs": json.dumps([{"name": name, "sha256": digest} for name, digest in result.inputs], ensure_ascii=False),
        "warnings": "\n".join(result.warnings),
        "answer": result.answer,
        **{name: getattr(result, name) for name in ("two_ways", "trade_off", "testing_worth", "proof_test")},
        "line": wording.line_note(result),
        "record": json.dumps(wording.calculation_record(result), ensure_ascii=False),
        "long_section": json.dumps(long_section.described(result), ensure_ascii=False),
        "alerts": "\n".join(result.alerts),
        "summary": "\n".join(result.summary()),
        "notes": "\n".join(result.notes),
        "cbr_kind": result.cbr_kind,
        "cbr_label": result.cbr_label,
        "effort": result.effort,
        "strips": json.dumps(long_section.left_to_right(result.strips), ensure_ascii=False),
        "calibrated": result.calibrated,
        "simulated": result.simulated,
        "threshold": result.settings.threshold,
        "notation": json.dumps(result.notation.describe()),
        "units": json.dumps(asdict(job_units(result.notation)), ensure_ascii=False),
        "method": result.method,
        "design_rule": " ".join(result.design_basis),
        "pavement_basis": " ".join(result.pavement_basis),
        **{name: "\n".join(getattr(result, name)) for name in ("urgent", "revision_notes")},
        "volume_design": result.volume_design,
        "volume_provisional": result.volume_provisional,
        "cost": result.cost,
        "currency": (result.settings.currency or "").strip(),
        "unpriced": ", ".join(result.unpriced),
        "share_unsampled": result.share_unsampled,
        "weak_unmapped": len(result.weak_unmapped),
        **{f"length_{name}": metres for name, metres in result.lengths.items()},
        **{
            f"held_out_{name}": getattr(check, name)
            for name in ("tests", "cover", "loss", "average_loss", "weak", "weak_missed", "flagged")
        },
    }
