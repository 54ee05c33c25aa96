"""Every schedule, defined once. The workbook, the sheets, the page and the QGIS plugin all show these."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from cbr_gis.export import palette, wording
from cbr_gis.export.columns import Column, Columns, Detail, Schedule, filled
from cbr_gis.result import MapResult
from cbr_gis.samples.kinds import CBR_COLUMNS, KIND_LABELS, is_weak, lowest_results, result_text
from cbr_gis.samples.schema import Status

__all__ = ["Column", "Detail", "Schedule", "issued_schedules", "schedule", "schedules", "set_aside"]

PHONE, SCREEN, SHEET, WORKBOOK = Detail


def schedules(result: MapResult) -> list[Schedule]:
    """The schedules of a result, in order, with any that are empty.

    Parameters
    ----------
    result : MapResult
        What `map_corridor` returned.
    """
    return [each for layer in _MAKERS if (each := schedule(result, layer))]


def schedule(result: MapResult, layer: str) -> Schedule | None:
    """The schedule with this `layer`, or None if it does not apply to the job."""
    return _MAKERS[layer](result)


def issued_schedules(result: MapResult) -> list[Schedule]:
    """What the sheets list: nothing that is empty or belongs to the calculation record."""
    extras = result.settings.sheet_extras
    left_out = {"weak_results", *["next_tests"] * ("next-tests" not in extras)}
    issued = []
    for each in filter(None, (schedule(result, layer) for layer in _MAKERS if layer not in left_out)):
        if "accepted" in each.rows:
            each = each.take(np.flatnonzero(each.rows["accepted"] == ""))
        columns = filled(*(column for column in each.shown(SHEET) if not column.record))
        issued += [replace(each, columns=columns)] * bool(len(each.rows))
    return issued


def _quantities(result: MapResult) -> Schedule:
    rows = result.quantities
    parts = {"volume_sections": result.design_sections, "volume_soft_spots": result.soft_spots}
    rows = rows.assign(**{name: _volumes(layer, rows) for name, layer in parts.items()})
    of = Columns(result, rows)
    volume = of.units.volume
    columns = [
        Column("route", "Route", [*rows["route"].iloc[:-1], "Whole job"], detail=PHONE),
        *of.strip(),
        of.quantity("length", "Length of strip" if len(result.strips) > 1 else "Length of road", of.units.length),
        *filled(
            of.quantity("volume_design", "Volume for the bill", volume, detail=PHONE, issued=True),
            of.quantity("volume_sections", "Sections' treatment", volume),
            of.quantity("volume_soft_spots", "Soft spots", volume),
        ),
    ]
    rows = rows.assign(route=[*rows["route"].iloc[:-1], ""], distance_from=0.0, distance_to=rows["length"])
    rows.loc[rows.index[-1], ["distance_from", "distance_to"]] = np.nan
    return Schedule("quantities", "Quantities", wording.quantities_note(result), rows, columns)


def _volumes(layer: pd.DataFrame, totals: pd.DataFrame) -> np.ndarray:
    """The sum of a layer's volumes for each row of the totals; NaN if the job has none."""
    sums = layer["volume"].groupby([layer["route"], layer["strip"]]).sum().to_dict()
    each = [sums.get(key, 0.0) for key in zip(totals["route"].iloc[:-1], totals["strip"].iloc[:-1], strict=True)]
    return np.array([*each, sum(each)]) * (1 if layer["volume"].notna().any() else np.nan)


def _sections(result: MapResult) -> Schedule:
    rows = result.design_sections
    of, from_tests = Columns(result, rows), result.settings.design_from != "model"
    units, lowest = of.units, [results.partition(", ")[0] for results in rows["results"]]
    overruled = SCREEN if (rows["basis"] != "model").any() else WORKBOOK
    treatment = [
        of.quantity("thickness", "Thickness", units.thickness, detail=PHONE, issued=True),
        of.quantity("width", "Width", units.length, ".4g", detail=SHEET),
        of.quantity("volume", "Volume", units.volume, detail=PHONE, issued=True),
    ]
    columns = [
        of.route(),
        *of.strip(),
        of.number("section", "No.", ".0f", detail=SHEET),
        *of.limits(),
        of.number("design_cbr", "Design CBR (%)", detail=PHONE, issued=True),
        of.text("basis", "Basis", detail=overruled),
        of.number("model_cbr", "Model's CBR (%)", detail=overruled, predicted=True),
        *treatment * bool(result.treatment),
        *filled(
            of.text("subgrade_class", "Class"),
            of.quantity("modulus", result.rule.modulus_name.capitalize(), units.modulus),
            of.number("equilibrium_cbr", "Equilibrium CBR (%)", detail=SHEET),
            of.text("borrow_area", "Borrow area", detail=SHEET),
            of.quantity("borrow_lead", "Lead", units.road, detail=SHEET),
            of.number("effective_cbr", "Effective CBR (%)"),
        ),
        of.number("tests", "CBR tests", ",.0f"),
        of.number("measured_cbr", "Tests alone (%)"),
        of.test_result("measured_min", "Lowest test (%)", lowest, detail=SHEET),
        of.number("measured_mean", "Mean of tests (%)", ".1f", detail=WORKBOOK),
        of.number("measured_variation", "Coefficient of variation", ".0%", detail=WORKBOOK),
        of.number("samples", "Samples", ",.0f", detail=WORKBOOK),
        of.number("share_unsampled", "Share unsampled", ".0%", detail=WORKBOOK),
        *[of.number("share_high_fill", "Share on high fill", ".0%", detail=WORKBOOK)] * bool(result.settings.formation),
        of.remark("results", "Sorted results (%)", detail=SCREEN if from_tests else WORKBOOK),
        *filled(of.remark("reason", "Reason"), of.remark("caution", "Caution")),
    ]
    return Schedule("design_sections", "Sections", wording.sections_note(result), rows, columns)


def _soft_spots(result: MapResult) -> Schedule:
    rows = result.soft_spots
    width = (rows["volume"] / (rows["length"] * rows["depth"])).round(2)
    of = Columns(result, rows.assign(width=width, basis=np.where(rows["decided"], "decided", "found")))
    columns = [
        of.route(),
        *of.strip(),
        *of.limits(),
        of.quantity("width", "Width", of.units.length, ".4g", detail=SHEET),
        of.quantity("depth", "Depth", of.units.depth, detail=PHONE, issued=True),
        of.quantity("volume", "Volume", of.units.volume, detail=PHONE, issued=True),
        *[of.text("basis", "Basis")] * bool(rows["decided"].any()),
        *filled(of.text("soil", "Soil")),
        of.remark("reason", "Reason"),
    ]
    return Schedule("soft_spots", "Soft spots", wording.SOFT_SPOTS_NOTE, rows, columns)


def _decisions(result: MapResult) -> Schedule:
    rows = result.decisions
    labels = rows["kind"].astype(str).str.replace("_", " ").str.capitalize()
    of = Columns(result, rows.assign(kind=labels, applied=np.where(rows["applied"], "yes", "NO")))
    columns = [
        Column("number", "No.", [f"D{number + 1}" for number in range(len(rows))], detail=SHEET),
        of.text("kind", "Decision", detail=PHONE, issued=True),
        of.route(),
        *of.strip(),
        of.text("target", "Of", detail=PHONE),
        of.chainage("chainage_from", "From", detail=WORKBOOK),
        of.chainage("chainage_to", "To", detail=WORKBOOK),
        of.text("value", "Decided", detail=PHONE, issued=True),
        of.text("replaced", "In place of", detail=PHONE),
        of.text("applied", "In force"),
        *filled(of.text("by", "By"), of.text("date", "Date")),
        of.remark("reason", "Reason"),
        *filled(of.remark("outcome", "Needs attention")),
    ]
    return Schedule("decisions", "Decisions", wording.DECISIONS_NOTE, rows, columns)


def _weak_unmapped(result: MapResult) -> Schedule:
    rows = result.weak_unmapped
    of = Columns(result, rows)
    columns = [
        of.text("sample_id", "Sample", detail=PHONE),
        *filled(of.text("hole", "Hole")),
        of.text("result", "CBR (%)", detail=PHONE, issued=True),
        *_origin(of, PHONE),
        of.remark("reason", "Why it is not mapped"),
    ]
    return Schedule("weak_unmapped", "Unmapped weak results", wording.unmapped_note(result), rows, columns)


def _origin(of: Columns, detail: Detail) -> list[Column]:
    return [
        of.text("source", "File", detail=detail, record=True),
        of.number("row", "Row", ".0f", detail=detail, record=True),
    ]


def _stretches(result: MapResult) -> Schedule:
    rows, extras = result.low_stretches, result.settings.sheet_extras
    of = Columns(result, rows.assign(level=rows["level"].map(palette.LEVEL_LABELS)))
    columns = [
        of.route(),
        *of.strip(),
        *of.limits(),
        of.text("level", "Level", detail=PHONE, issued=True),
        of.text("basis", "Basis", detail=SHEET),
        of.number("max_prob_low", "Highest chance", ".0%", predicted=True, record="chance" not in extras),
        of.test_result("min_cbr", "Lowest test (%)", rows["min_result"], detail=PHONE),
        of.remark("reason", "Reason"),
    ]
    return Schedule("low_stretches", "Stretches", wording.stretches_note(result), rows, columns)


def _borrow_areas(result: MapResult) -> Schedule:
    rows, sections = result.borrow_areas, result.design_sections
    drawn = sections["volume"].groupby(sections["borrow_area"]).sum(min_count=1)
    of = Columns(result, rows.assign(drawn=rows["name"].map(drawn)))
    columns = [
        of.text("name", "Borrow area", detail=PHONE, issued=True),
        of.route(),
        of.chainage("chainage", "Chainage"),
        of.plain_chainage("chainage", "Chainage"),
        *filled(of.text("side", "Side")),
        of.quantity("lead", "Lead to the road", of.units.road, detail=PHONE),
        of.number("cbr", "CBR (%)", detail=PHONE),
        of.quantity("quantity", "Available", of.units.volume, detail=PHONE),
        *filled(of.quantity("drawn", "For the sections' treatment", of.units.volume)),
        *_origin(of, SHEET),
    ]
    return Schedule("borrow_areas", "Borrow areas", wording.BORROW_NOTE, rows, columns)


def _weak_results(result: MapResult) -> Schedule:
    rows = result.samples
    rows = rows[is_weak(rows, result.settings.threshold) & (rows["status"] == Status.USED)]
    kinds = np.array(list(KIND_LABELS.values()))[rows[list(CBR_COLUMNS)].fillna(np.inf).to_numpy().argmin(axis=1)]
    lowest = lowest_results(rows)
    of = Columns(result, rows.assign(lowest=lowest, kind=np.where(lowest.notna(), kinds, "")))
    columns = [
        of.text("sample_id", "Sample", detail=PHONE),
        of.route(),
        *of.strip(),
        of.chainage("chainage", "Chainage"),
        of.quantity("depth", "Depth", of.units.depth, detail=PHONE),
        of.test_result("lowest", "CBR (%)", result_text(rows), detail=PHONE, issued=True),
        of.text("kind", "Kind"),
        *_origin(of, SHEET),
        *filled(of.remark("description", "Description"), of.remark("note", "Note")),
    ]
    note = f"Every result below {result.settings.threshold:g}% in the depth window, weakest first."
    schedule = Schedule("weak_results", "Weak results", note, rows, columns)
    return schedule.take(np.argsort(lowest.fillna(0).to_numpy(), kind="stable").tolist())


def _next_tests(result: MapResult) -> Schedule:
    rows = result.next_tests
    of = Columns(result, rows)
    columns = [
        of.number("rank", "Rank", ".0f", detail=PHONE, issued=True),
        of.route(),
        *of.strip(),
        of.chainage("chainage", "Chainage"),
        of.plain_chainage("chainage", "Chainage"),
        *of.coordinates(rows.geometry.x, rows.geometry.y),
        of.text("test", "Test", detail=PHONE),
        of.text("sample_id", "Sample", detail=PHONE),
        of.quantity("gain", "Expected fall in wrongly classed length", of.units.length, detail=WORKBOOK),
        of.remark("reason", "Why"),
    ]
    return Schedule("next_tests", "Next tests", wording.NEXT_TESTS_NOTE, rows, columns)


def set_aside(result: MapResult) -> Schedule:
    """The rows of the samples that were not used at all, each with its reason.

    Parameters
    ----------
    result : MapResult
        What `map_corridor` returned.
    """
    rows = result.samples[result.samples["status"] == Status.SET_ASIDE]
    of = Columns(result, rows)
    columns = [of.text("sample_id", "Sample", detail=PHONE), *_origin(of, PHONE), of.remark("note", "Why")]
    return Schedule("set_aside", "Set aside", "", rows, columns)


_MAKERS: dict[str, Callable[[MapResult], Schedule | None]] = {
    "quantities": _quantities,
    "design_sections": _sections,
    "soft_spots": _soft_spots,
    "decisions": _decisions,
    "weak_unmapped": _weak_unmapped,
    "low_stretches": _stretches,
    "borrow_areas": _borrow_areas,
    "weak_results": _weak_results,
    "next_tests": _next_tests,
}
