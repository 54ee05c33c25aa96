"""A simulated widening job to a priced bill, with each line redone from the schedules as a checker would."""

from pathlib import Path

import numpy as np
import pytest

from cbr_gis import map_corridor
from tests.works.given_road import PAVING, RATES, TABLE, rates_file

SAMPLES = Path(__file__).parent.parent / "samples/cases/widening_simulated.xlsx"


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    options = {"by": "layer", "limits": "150+000:190+000", "design_rule": "irc37", "treatment": TABLE, "next_tests": 0}
    rates = rates_file(tmp_path_factory.mktemp("widening"), RATES | PAVING)
    return map_corridor(SAMPLES, traffic="30msa", rates=rates, **options), options


def test_every_line_of_the_bill(job):
    result, options = job
    areas, lines = result.borrow_areas.set_index("name"), {}
    below_3 = map_corridor(SAMPLES, threshold=3, **options).profile["prob_low"]

    def add(strip, basis, item, quantity):
        lines[strip, basis, item] = lines.get((strip, basis, item), 0) + quantity

    assert result.soft_spots.empty
    for row in result.design_sections.itertuples():
        thickness = 0.6 if row.design_cbr < 3 else 0.3 if row.design_cbr < 5 else 0
        steps = result.profile[result.profile["strip"] == row.strip]
        steps = steps[steps["chainage_from"].between(row.chainage_from, row.chainage_to - 1)]
        layers = steps["prob_low"] * (thickness < 0.3) + below_3[steps.index] * (thickness < 0.6)
        for basis, volume in (("firm", row.length * 5 * thickness), ("provisional", 10 * 5 * 0.3 * layers.sum())):
            for item in ["capping", *["excavation", "disposal"] * (row.unit == "expansive")]:
                add(row.strip, basis, item, volume)
    for layer in result.pavement.itertuples():
        add(layer.strip, "firm", layer.layer, (layer.chainage_to - layer.chainage_from) * 5 * layer.thickness / 1000)
    for load in result.haulage.itertuples():
        area = areas.loc[load.borrow_area]
        hauls = area["lead"] + np.abs(np.linspace(load.chainage_from, load.chainage_to, 1001) - area["chainage"])
        whole = result.haulage[["strip", "basis", "chainage_from"]] == [load.strip, load.basis, load.chainage_from]
        alone = whole.all(axis=1).sum() == 1
        assert load.lead == pytest.approx(hauls.mean(), rel=0.002) if alone else hauls.min() <= load.lead <= hauls.max()
        add(load.strip, load.basis, "haul", load.volume * load.lead / 1000)

    bill = result.bill.set_index(["strip", "basis", "item"])
    # A section's provisional volume is dropped if it is under a cubic metre.
    assert bill["quantity"].to_dict() == pytest.approx({key: each for key, each in lines.items() if each}, abs=5)
    rates = [(RATES | PAVING)[item] * (2 if basis == "provisional" else 1) for _, basis, item in bill.index]
    assert bill["amount"].tolist() == pytest.approx(bill["quantity"] * rates)
    assert result.cost == pytest.approx(bill["amount"].sum())
    assert areas["used"].sum() == pytest.approx(result.volume_design)


def test_black_cotton_soil_is_replaced_from_a_source_that_meets_the_rule(job):
    sections = job[0].design_sections
    swelling = sections[sections["unit"] == "expansive"]
    assert set(swelling["treatment"]) == {"replace"}
    assert not swelling["borrow_area"].str.contains("BA-4").any()
    assert (sections["effective_cbr"] >= 5).all()
    assert job[0].totals["unpaved"].tolist() == [0, 0]
