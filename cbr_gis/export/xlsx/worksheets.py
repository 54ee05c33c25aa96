"""The tables that only schedules.xlsx has: every sample, the rates and the settings."""

from typing import Any

import pandas as pd

from cbr_gis.export.columns import Column, Columns, filled
from cbr_gis.result import MapResult
from cbr_gis.samples.kinds import KIND_LABELS, result_text
from cbr_gis.settings import DEFAULTS, OPTIONS, STUDY, flag

_INDEX_TESTS = (
    ("gravel", "Gravel (%)", ".1f"),
    ("sand", "Sand (%)", ".1f"),
    ("fines", "Fines (%)", ".1f"),
    ("p425", "Passing 0.425 mm (%)", ".1f"),
    ("d60", "D60 (mm)", ".3f"),
    ("ll", "Liquid limit (%)", "g"),
    ("pl", "Plastic limit (%)", "g"),
    ("pi", "Plasticity index (%)", "g"),
    ("mdd", "MDD (Mg/m³)", ".3f"),
    ("omc", "OMC (%)", ".1f"),
    ("moisture", "Moisture (%)", ".1f"),
    ("swell", "Swell (%)", ".2f"),
    ("free_swell", "Free swell index (%)", "g"),
    ("organic", "Organic content (%)", ".1f"),
)
_CLASSES = {"uscs": "USCS class", "aashto": "AASHTO class", "compaction": "Compaction"}


def sample_columns(result: MapResult) -> list[Column]:
    """A row for each input row. Tests that nobody did are left out."""
    rows = result.samples
    of = Columns(result, rows.assign(status=rows["status"].str.replace("_", " ")))
    predicted = {
        **{f"cbr_p{level:02}": (f"{result.cbr_label}, P{level} (%)", ".1f") for level in (5, 10, 50, 90, 95)},
        "prob_low": (f"chance of CBR below {result.settings.threshold:g}%", ".0%"),
    }
    return [
        of.text("sample_id", "Sample"),
        *filled(of.text("hole", "Hole")),
        of.place()[0],
        of.chainage("chainage", "Chainage", decimals=1),
        of.plain_chainage("chainage", "Chainage"),
        of.quantity("offset", "Offset, right positive", of.units.length, ".1f"),
        *of.coordinates(rows["x"], rows["y"]),
        *filled(
            of.text("side", "Side"),
            of.text("layer", "Layer"),
            of.quantity("depth", "Depth", of.units.depth),
            *(of.number(*test) for test in _INDEX_TESTS),
            of.words("non_plastic", "Non-plastic", {True: "NP", False: ""}),
            *(of.text(*each) for each in _CLASSES.items()),
            *(
                of.test_result(f"cbr_{kind}", f"Measured {label} (%)", result_text(rows, kind))
                for kind, label in KIND_LABELS.items()
                if rows[f"cbr_{kind}"].notna().any() or rows[f"cbr_{kind}_bound"].any()
            ),
            *(of.number(name, f"Predicted {what}", style, predicted=True) for name, (what, style) in predicted.items()),
            of.words("novel", "Unlike the tested soils", {True: "yes", False: ""}, predicted=True),
        ),
        of.text("status", "Status"),
        of.remark("note", "Note"),
        *filled(of.remark("description", "Description"), of.text("report", "Report")),
        of.text("source", "Source"),
        of.number("row", "Row in source", ".0f"),
    ]


def rate_columns(result: MapResult) -> list[Column]:
    """A row for each item of the bill, and a last one for the factor on provisional work."""
    rows = pd.concat(
        [result.rates, pd.DataFrame([{"item": "Remedy factor", "unit": "×", "rate": result.settings.remedy_factor}])]
    )
    of = Columns(result, rows)
    return [of.item(), of.text("unit", "Unit"), of.rate()]


def setting_columns(result: MapResult) -> list[Column]:
    """A row for each option of a map, with its default."""

    def cell(name: str, value: Any) -> Any:
        if isinstance(value, bool):
            return "yes" if value else "no"
        if OPTIONS[name].kind == "range":
            return "{:g}:{:g}".format(*value)
        return "; ".join(value) if isinstance(value, tuple) else "" if value is None else value

    names = [name for name, option in OPTIONS.items() if option.group != STUDY and name != "explain"]
    return [
        Column("label", "Setting", [OPTIONS[name].label for name in names]),
        Column("flag", "Option", [flag(name) for name in names]),
        Column("value", "Value", [cell(name, getattr(result.settings, name)) for name in names]),
        Column("default", "Default", [cell(name, DEFAULTS[name]) for name in names]),
        Column("help", "Meaning", [OPTIONS[name].help for name in names]),
    ]
