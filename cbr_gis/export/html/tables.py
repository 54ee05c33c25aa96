"""The page's schedules, as text. They are written into the page itself, so they read where scripts cannot run."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from cbr_gis.export.html.data import along_road, route_numbers
from cbr_gis.export.sample_kinds import shown_samples
from cbr_gis.export.wording import NEXT_TESTS_NOTE, figure, stretches_note
from cbr_gis.result import KIND_LABELS, CorridorMap

MOST_ROWS = 3000
_MOST_SET_ASIDE = 200


class Row(NamedTuple):
    """Cells, and the distances to which a click on them takes the map."""

    start: float
    end: float
    cells: list[str]
    note: str = ""
    level: str = ""


@dataclass(frozen=True)
class Table:
    """One tab of the page."""

    key: str
    title: str
    caption: str
    headers: list[str]
    groups: list[tuple[str, list[tuple[int, Row]]]]
    """A heading ("" for none) and its rows, each with the number of its route."""
    total: int

    @property
    def shown(self) -> int:
        """How many of the `total` rows the page has."""
        return sum(len(rows) for _, rows in self.groups)


def schedules(result: CorridorMap) -> list[Table]:
    """Every tab, in order."""
    return [make(result) for make in (_stretches, _sections, _next_tests, _weak_results, _quantities)]


def set_aside(result: CorridorMap) -> tuple[int, list[dict[str, Any]]]:
    """How many rows were set aside, and the first of them."""
    rows = result.samples.loc[result.samples["status"] == "set_aside", ["sample_id", "source", "row", "note"]]
    return len(rows), rows.head(_MOST_SET_ASIDE).to_dict("records")


def _by_route(
    result: CorridorMap, worst_first: pd.DataFrame, row_of: Callable[[Any], Row]
) -> list[tuple[str, list[tuple[int, Row]]]]:
    routes = result.alignment.routes
    groups: dict[int, list[tuple[int, Row]]] = {}
    for each in along_road(result, worst_first.head(MOST_ROWS)).itertuples():
        groups.setdefault(each.route, []).append((each.route, row_of(each)))
    return [(routes[number].name if len(routes) > 1 else "", rows) for number, rows in groups.items()]


def _limits(result: CorridorMap, row: Any) -> list[str]:
    return [result.notation.format(row.chainage_from), result.notation.format(row.chainage_to), f"{row.length:,.0f}"]


def _stretches(result: CorridorMap) -> Table:
    stretches = result.low_stretches.sort_values(["level", "length"], ascending=[True, False])
    has_volume = stretches["volume_expected"].notna().any()

    def row_of(row: Any) -> Row:
        volume = [figure(row.volume_whole, ",.0f")] if has_volume else []
        cells = [*_limits(result, row), row.level, row.basis, figure(row.min_cbr), *volume]
        return Row(row.distance_from, row.distance_to, cells, level=row.level)

    caption = stretches_note(result)
    headers = [
        "From",
        "To",
        "Length (m)",
        "Level",
        "Basis",
        "Lowest test (%)",
        *["Treated whole (m³)"] * int(has_volume),
    ]
    return Table("stretches", "Stretches", caption, headers, _by_route(result, stretches, row_of), len(stretches))


def _sections(result: CorridorMap) -> Table:
    sections = result.design_sections.sort_values("design_cbr", kind="stable")

    def row_of(row: Any) -> Row:
        figures = [figure(row.design_cbr), figure(row.measured_cbr), str(row.tests), row.subgrade_class or "–"]
        cells = [*_limits(result, row), *figures, figure(row.modulus, ".0f")]
        return Row(row.distance_from, row.distance_to, cells, row.caution and f"Caution: {row.caution}.")

    caption = f"Design rule: {result.rule.name}. It is stated in full under Method."
    headers = ["From", "To", "Length (m)", "Design CBR (%)", "By tests alone", "Tests", "Class", "Modulus (MPa)"]
    return Table("sections", "Sections", caption, headers, _by_route(result, sections, row_of), len(sections))


def _next_tests(result: CorridorMap) -> Table:
    tests, several = result.next_tests, len(result.alignment.routes) > 1
    rows = []
    for route, row in zip(route_numbers(result, tests).tolist(), tests.itertuples(), strict=True):
        place = [*[row.route] * several, result.notation.format(row.chainage)]
        cells = [str(row.rank), *place, f"{row.test} {row.sample_id}".strip(), figure(row.gain, ",.0f")]
        rows.append((route, Row(row.distance, row.distance, cells, row.reason)))
    headers = ["Rank", *["Route"] * several, "Chainage", "Test", "Gain (m)"]
    return Table("next-tests", "Next tests", NEXT_TESTS_NOTE, headers, [("", rows)], len(rows))


def _weak_results(result: CorridorMap) -> Table:
    samples = result.samples.assign(**shown_samples(result))
    tested = samples["shown_as"].isin(["measured", "other_kind"])
    weak = samples[tested & (samples["shown_cbr"] < result.settings.threshold)]

    def row_of(row: Any) -> Row:
        cells = [row.sample_id, result.notation.format(row.chainage), figure(row.depth), figure(row.shown_cbr)]
        kind = f"This is {KIND_LABELS[row.cbr_kind]}." if row.shown_as == "other_kind" else ""
        return Row(row.distance, row.distance, cells, f"{kind} {row.note}".strip())

    caption = f"Every measured result below {result.settings.threshold:g}% in the depth window."
    groups = _by_route(result, weak.sort_values("shown_cbr", kind="stable"), row_of)
    return Table(
        "weak-results", "Weak results", caption, ["Sample", "Chainage", "Depth (m)", "CBR (%)"], groups, len(weak)
    )


def _quantities(result: CorridorMap) -> Table:
    routes = result.quantities.iloc[:-1]
    has_volume = routes["volume_expected"].notna().any()

    def spread(row: Any, name: str) -> str:
        low, expected, high = (getattr(row, f"{name}_{end}") for end in ("low", "expected", "high"))
        return f"{expected:,.0f} ({low:,.0f} to {high:,.0f})"

    rows = []
    for route, row in zip(route_numbers(result, routes).tolist(), routes.itertuples(), strict=True):
        volume = [spread(row, "volume")] if has_volume else []
        rows.append((route, Row(0, row.length, [row.route, f"{row.length:,.0f}", spread(row, "weak_length"), *volume])))
    caption = "Expected value and 80% range, for the whole of each route."
    if len(rows) > 1:
        job = result.quantities.iloc[-1]
        caption += f" All routes: {spread(job, 'weak_length')} m weak"
        caption += f", and {spread(job, 'volume')} m³ to treat." if has_volume else "."
    headers = ["Route", "Length (m)", "Weak length (m)", *["Treatment (m³)"] * int(has_volume)]
    return Table("quantities", "Quantities", caption, headers, [("", rows)], len(rows))
