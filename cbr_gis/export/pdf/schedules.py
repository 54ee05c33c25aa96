"""What the printed schedules say: design sections, weak stretches and next tests."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from cbr_gis.export import palette
from cbr_gis.export.pdf.page import LEFT
from cbr_gis.export.pdf.tables import Column, Table
from cbr_gis.export.wording import NEXT_TESTS_NOTE, figure, quantities_note, sections_note, stretches_note

if TYPE_CHECKING:
    import pandas as pd

    from cbr_gis.result import CorridorMap


def schedules(result: CorridorMap) -> list[Table]:
    """The schedules that have any rows."""
    tables = (_sections(result), _stretches(result), _next_tests(result))
    return [table for table in tables if table.columns[0].cells]


def _sections(result: CorridorMap) -> Table:
    rows = result.design_sections
    effective = [Column("Effective CBR (%)", 18, _numbers(rows["effective_cbr"]))] if result.rule.capping else []
    columns = [
        Column("No.", 11, _numbers(rows["section"], ".0f")),
        *_limits(result, rows),
        Column("Design CBR (%)", 18, _numbers(rows["design_cbr"]), bold=True),
        Column("Class", 14, rows["subgrade_class"].tolist()),
        Column("Modulus (MPa)", 18, _numbers(rows["modulus"], ".0f")),
        *effective,
        Column("CBR tests", 16, _numbers(rows["tests"], ",.0f")),
        Column("Tests alone: CBR (%)", 22, _numbers(rows["measured_cbr"])),
        Column("Lowest test (%)", 16, _numbers(rows["measured_min"], ".3g")),
        Column("Mean of tests (%)", 17, _numbers(rows["measured_mean"], ".1f")),
        Column("Variation of tests", 18, _numbers(rows["measured_variation"], ".0%")),
        Column("", 3, [""] * len(rows)),
        Column("Caution", 0, [text[:1].upper() + text[1:] for text in rows["caution"]], LEFT),
    ]
    return Table("Design sections", sections_note(result), columns)


def _stretches(result: CorridorMap) -> Table:
    rows = result.low_stretches
    amounts = [("Weak length (m)", "weak_length")] + [("Volume (m³)", "volume")] * bool(result.settings.treatment)
    columns = [
        Column("Level", 26, [palette.LEVEL_LABELS[level] for level in rows["level"]], LEFT, bold=True),
        *_limits(result, rows),
        Column("Highest chance", 18, _numbers(rows["max_prob_low"], ".0%")),
        Column("Lowest test (%)", 18, _numbers(rows["min_cbr"], ".3g")),
        *(
            Column(f"{label}, {end}", 26, _numbers(rows[f"{column}_{end}"], ",.0f"), bold=end == "expected")
            for label, column in amounts
            for end in ("low", "expected", "high")
        ),
        *[Column("Volume (m³) if treated whole", 28, _numbers(rows["volume_whole"], ",.0f"))]
        * bool(result.settings.treatment),
        Column("", 3, [""] * len(rows)),
        Column("Basis", 0, rows["basis"].tolist(), LEFT),
    ]
    return Table("Weak stretches", f"{stretches_note(result)} {quantities_note(result)}", columns)


def _next_tests(result: CorridorMap) -> Table:
    rows = result.next_tests
    columns = [
        Column("Rank", 12, _numbers(rows["rank"], ".0f"), bold=True),
        *_route(result, rows),
        _chainages(result, "Chainage", rows["chainage"]),
        Column("Gain (m)", 18, _numbers(rows["gain"], ",.0f")),
        Column("", 3, [""] * len(rows)),
        Column("Test", 36, rows["test"].tolist(), LEFT),
        Column("Sample", 36, rows["sample_id"].tolist(), LEFT),
        Column("Why", 0, rows["reason"].tolist(), LEFT),
    ]
    return Table("Next tests", NEXT_TESTS_NOTE, columns)


def _route(result: CorridorMap, rows: pd.DataFrame) -> list[Column]:
    return [Column("Route", 34, rows["route"].tolist(), LEFT)] if len(result.alignment.routes) > 1 else []


def _limits(result: CorridorMap, rows: pd.DataFrame) -> list[Column]:
    return [
        *_route(result, rows),
        _chainages(result, "From", rows["chainage_from"]),
        _chainages(result, "To", rows["chainage_to"]),
        Column("Length (m)", 17, _numbers(rows["length"], ",.0f")),
    ]


def _chainages(result: CorridorMap, header: str, metres: Iterable[float]) -> Column:
    return Column(header, 21, [result.notation.format(each) for each in metres])


def _numbers(values: Iterable[float], pattern: str = "g") -> list[str]:
    return [figure(value, pattern) for value in values]
