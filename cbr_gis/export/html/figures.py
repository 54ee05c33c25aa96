"""The figures that the page opens on: what is built, its cost, the provisional part and what testing would save."""

import math
from typing import NamedTuple

import pandas as pd

from cbr_gis.chainage.units import Unit, job_units
from cbr_gis.export.columns import item_label
from cbr_gis.messages import count
from cbr_gis.result import BillBasis, MapResult, Treatment


class Figure(NamedTuple):
    """A question, its answer in large type, and the sentences under it."""

    heading: str
    value: str
    sentences: list[str]
    of: str = ""


def figures(result: MapResult) -> list[Figure]:
    """Those that the job can answer."""
    every = (_built(result), _cost(result), _provisional(result), _saving(result))
    return [figure._replace(sentences=list(filter(None, figure.sentences))) for figure in every if figure]


def _built(result: MapResult) -> Figure:
    units, sections, spots = job_units(result.notation), result.design_sections, result.soft_spots
    sentences = [
        f"{Treatment(kind).label}, {_range(rows['thickness'], units.thickness)}, on "
        f"{units.road.text(rows['length'].sum())}{' of strip' * (len(result.strips) > 1)}."
        for kind, rows in sections[sections["thickness"] > 0].groupby("treatment")
    ] or ["No section needs treatment." if result.treated else "No treatment table was given."]
    sentences.append(f"{count(len(spots), 'soft spot')} dug out." * bool(len(spots)))
    if len(result.pavement):
        depths = result.pavement.groupby(["route", "strip", "section"])["thickness"].sum()
        sentences.append(f"Pavement, {_range(depths, units.thickness)}.")
    if math.isnan(result.volume_design):
        return Figure("Design CBR", _range(sections["design_cbr"], Unit("%", pattern="g")), sentences)
    return Figure("What is built", units.volume.text(result.volume_design), sentences, "of earthworks")


def _cost(result: MapResult) -> Figure:
    unsampled = (
        f"{result.share_unsampled:.0%} of the bill is on unsampled road." if result.share_unsampled >= 0.005 else ""
    )
    if not result.priced:
        return Figure("Cost", "Not priced", ["No rates were given.", unsampled])
    names = ", ".join(item_label(item).lower() for item in result.unpriced)
    left_out = [f"what has no rate ({names})"] * bool(names) + ["some sections' pavement"] * bool(result.unpaved)
    covers = (
        f"Leaves out {' and '.join(left_out)}."
        if left_out
        else f"Firm and provisional{', with the pavement' * bool(len(result.pavement))}."
    )
    return Figure("Cost", result.money(result.cost), [covers, unsampled])


def _provisional(result: MapResult) -> Figure | None:
    if math.isnan(result.volume_provisional):
        return None
    volume, job = job_units(result.notation).volume, result.quantities.iloc[-1]
    expected = volume.text(result.volume_provisional)
    ends = f"80% range {_range(job[['volume_provisional_low', 'volume_provisional_high']], volume)}"
    if not result.priced:
        return Figure("Provisional", f"+{expected}", [f"Expected to be found on site ({ends})."])
    amount = result.bill["amount"][result.bill["basis"] == BillBasis.PROVISIONAL].sum()
    return Figure("Of which provisional", result.money(amount), [f"For {expected} more, if found on site ({ends})."])


def _saving(result: MapResult) -> Figure | None:
    totals = result.totals
    if totals.empty:
        return None
    text = result.money if result.priced else job_units(result.notation).volume.text
    blanket, tested = totals["cost"] if result.priced else totals["volume_design"] + totals["volume_provisional"]
    heading = "Proof-testing saves" if result.settings.proof_tested else "Proof-testing would save"
    if blanket == tested:
        return Figure(heading, "Nothing", [result.two_ways])
    both = f"A blanket is {text(blanket)}; tested, {text(tested)}{' plus the testing' * result.priced}."
    return Figure(heading, text(blanket - tested) if blanket > tested else "Nothing", [both])


def _range(values: pd.Series, unit: Unit) -> str:
    low, high = unit.number(values.min()), unit.number(values.max())
    return f"{low}{f' to {high}' * (high != low)} {unit.symbol}".replace(" %", "%")
