"""The columns of each table in schedules.xlsx."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, NamedTuple

from cbr_gis.cli.commands import COMMANDS
from cbr_gis.export.wording import reported_bounds
from cbr_gis.result import KIND_LABELS
from cbr_gis.settings import CBR_KINDS, DEFAULTS, OPTIONS, flag

if TYPE_CHECKING:
    import pandas as pd

    from cbr_gis.result import CorridorMap

TEXT, AS_GIVEN, WHOLE, TENTHS, HUNDREDTHS, SHARE = "", "General", "#,##0", "#,##0.0", "0.00", "0%"


class Column(NamedTuple):
    """A column with no number format holds text."""

    header: str
    values: list[Any]
    number_format: str = TEXT
    predicted: bool = False


def worksheets(result: CorridorMap) -> dict[str, list[Column]]:
    """The tables, by the names of their sheets."""
    return {
        "Sections": _sections(result),
        "Stretches": _stretches(result),
        "Quantities": _quantities(result),
        "Next tests": _next_tests(result),
        "Samples": _samples(result),
        "Settings": _settings(result),
    }


def _columns(rows: pd.DataFrame, *described: tuple[str, str, str], predicted: bool = False) -> list[Column]:
    """Columns from (name in the result, header, number format)."""
    return [Column(header, rows[name].tolist(), style, predicted) for name, header, style in described]


def _chainage(result: CorridorMap, header: str, metres: pd.Series, decimals: int = 0) -> Column:
    return Column(header, [result.notation.format(each, decimals) if math.isfinite(each) else "" for each in metres])


def _limits(result: CorridorMap, rows: pd.DataFrame) -> list[Column]:
    return [
        _chainage(result, "From", rows["chainage_from"]),
        _chainage(result, "To", rows["chainage_to"]),
        *_columns(
            rows,
            ("chainage_from", "Chainage from (m)", TENTHS),
            ("chainage_to", "Chainage to (m)", TENTHS),
            ("length", "Length (m)", WHOLE),
        ),
    ]


def _amounts(result: CorridorMap, rows: pd.DataFrame) -> list[Column]:
    amounts = [("weak_length", "Weak length", "m")] + [("volume", "Volume", "m³")] * bool(result.settings.treatment)
    ends = ("low", "expected", "high")
    return _columns(
        rows, *((f"{name}_{end}", f"{label}, {end} ({unit})", WHOLE) for name, label, unit in amounts for end in ends)
    )


def _sections(result: CorridorMap) -> list[Column]:
    rows = result.design_sections
    effective = [("effective_cbr", "Effective CBR on capping (%)", AS_GIVEN)] * bool(result.rule.capping)
    return [
        *_columns(rows, ("route", "Route", TEXT), ("section", "Section", WHOLE)),
        *_limits(result, rows),
        *_columns(
            rows,
            ("design_cbr", "Design CBR, predicted (%)", AS_GIVEN),
            ("subgrade_class", "Subgrade class", TEXT),
            ("modulus", "Resilient modulus (MPa)", WHOLE),
            *effective,
            predicted=True,
        ),
        *_columns(
            rows,
            ("tests", "Number of CBR tests", WHOLE),
            ("measured_cbr", "Design CBR from tests alone (%)", AS_GIVEN),
            ("measured_min", "Lowest measured CBR (%)", TENTHS),
            ("measured_mean", "Mean measured CBR (%)", TENTHS),
            ("measured_variation", "Coefficient of variation of tests", SHARE),
            ("samples", "Number of samples", WHOLE),
            ("share_unsampled", "Share unsampled", SHARE),
            *[("share_high_fill", "Share on high fill", SHARE)] * bool(result.settings.formation),
            ("caution", "Caution", TEXT),
        ),
    ]


def _stretches(result: CorridorMap) -> list[Column]:
    rows, threshold = result.low_stretches, result.settings.threshold
    return [
        *_columns(rows, ("route", "Route", TEXT)),
        *_limits(result, rows),
        *_columns(rows, ("level", "Level", TEXT), ("basis", "Basis", TEXT)),
        *_columns(rows, ("max_prob_low", f"Highest chance of CBR below {threshold:g}%", SHARE), predicted=True),
        *_columns(rows, ("min_cbr", "Lowest measured CBR (%)", TENTHS)),
        *_amounts(result, rows),
        *_columns(rows, *[("volume_whole", "Volume if treated whole (m³)", WHOLE)] * bool(result.settings.treatment)),
    ]


def _quantities(result: CorridorMap) -> list[Column]:
    rows = result.quantities
    return [
        Column("Route", [route or "Whole job" for route in rows["route"]]),
        *_columns(rows, ("length", "Length of road (m)", WHOLE)),
        *_amounts(result, rows),
    ]


def _next_tests(result: CorridorMap) -> list[Column]:
    rows = result.next_tests
    return [
        *_columns(rows, ("rank", "Rank", WHOLE), ("route", "Route", TEXT)),
        _chainage(result, "Chainage", rows["chainage"]),
        *_columns(rows, ("chainage", "Chainage (m)", TENTHS)),
        *_coordinates(result, rows.geometry.x, rows.geometry.y),
        *_columns(
            rows,
            ("test", "Test", TEXT),
            ("sample_id", "Sample", TEXT),
            ("gain", "Gain (m)", WHOLE),
            ("reason", "Why", TEXT),
        ),
    ]


def _coordinates(result: CorridorMap, x: pd.Series, y: pd.Series) -> list[Column]:
    crs = result.alignment.crs
    if crs is not None and crs.is_geographic:
        return [Column("Longitude (°)", x.tolist(), "0.000000"), Column("Latitude (°)", y.tolist(), "0.000000")]
    unit = "m" if crs is None else crs.axis_info[0].unit_name.replace("metre", "m")
    return [Column(f"Easting ({unit})", x.tolist(), "0.0"), Column(f"Northing ({unit})", y.tolist(), "0.0")]


def _samples(result: CorridorMap) -> list[Column]:
    rows, threshold = result.samples, result.settings.threshold
    rows = rows.assign(
        non_plastic=rows["non_plastic"].map({True: "NP", False: ""}),
        cbr_bound=reported_bounds(rows),
        novel=rows["novel"].map({True: "yes", False: ""}),
        status=rows["status"].str.replace("_", " "),
    )
    tests = _columns(
        rows,
        ("gravel", "Gravel (%)", TENTHS),
        ("sand", "Sand (%)", TENTHS),
        ("fines", "Fines (%)", TENTHS),
        ("p425", "Passing 0.425 mm (%)", TENTHS),
        ("d60", "D60 (mm)", "0.000"),
        ("ll", "Liquid limit (%)", AS_GIVEN),
        ("pl", "Plastic limit (%)", AS_GIVEN),
        ("pi", "Plasticity index (%)", AS_GIVEN),
        ("non_plastic", "Non-plastic", TEXT),
        ("uscs", "USCS class", TEXT),
        ("aashto", "AASHTO class", TEXT),
        ("mdd", "MDD (Mg/m³)", "0.000"),
        ("omc", "OMC (%)", TENTHS),
        ("compaction", "Compaction", TEXT),
        ("moisture", "Moisture (%)", TENTHS),
        ("swell", "Swell (%)", HUNDREDTHS),
        ("organic", "Organic content (%)", TENTHS),
        *((f"cbr_{kind}", f"Measured {KIND_LABELS[kind]} (%)", TENTHS) for kind in CBR_KINDS),
        ("cbr_bound", "Reported only as a bound", TEXT),
    )
    predictions = _columns(
        rows,
        *((f"cbr_p{level:02}", f"Predicted {result.cbr_label}, P{level} (%)", TENTHS) for level in (5, 10, 50, 90, 95)),
        ("prob_low", f"Predicted chance of CBR below {threshold:g}%", SHARE),
        ("novel", "Unlike the tested soils", TEXT),
        predicted=True,
    )
    return [
        *_columns(rows, ("sample_id", "Sample", TEXT)),
        *_filled(_columns(rows, ("hole", "Hole", TEXT))),
        *_columns(rows, ("route", "Route", TEXT)),
        _chainage(result, "Chainage", rows["chainage"], decimals=1),
        *_columns(rows, ("chainage", "Chainage (m)", TENTHS), ("offset", "Offset, right positive (m)", TENTHS)),
        *_coordinates(result, rows["x"], rows["y"]),
        *_filled([*_columns(rows, ("depth", "Depth (m)", HUNDREDTHS)), *tests, *predictions]),
        *_columns(rows, ("status", "Status", TEXT), ("note", "Note", TEXT)),
        *_filled(_columns(rows, ("description", "Description", TEXT), ("report", "Report", TEXT))),
        *_columns(rows, ("source", "Source", TEXT), ("row", "Row in source", "0")),
    ]


def _filled(columns: list[Column]) -> list[Column]:
    """Leave out the tests that nobody did."""
    return [
        column
        for column in columns
        if any(value if isinstance(value, str) else math.isfinite(value) for value in column.values)
    ]


def _settings(result: CorridorMap) -> list[Column]:
    def cell(name: str, value: Any) -> Any:
        if isinstance(value, bool):
            return "yes" if value else "no"
        if OPTIONS[name].kind == "range":
            return "{:g}:{:g}".format(*value)
        return "; ".join(value) if isinstance(value, tuple) else value

    options = COMMANDS["map"].settings
    return [
        Column("Setting", [OPTIONS[name].label for name in options]),
        Column("Option", [flag(name) for name in options]),
        Column("Value", [cell(name, getattr(result.settings, name)) for name in options]),
        Column("Default", [cell(name, DEFAULTS[name]) for name in options]),
        Column("Meaning", [OPTIONS[name].help for name in options]),
    ]
