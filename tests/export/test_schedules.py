"""The one definition of the schedules, against figures worked by hand."""

from dataclasses import replace

import pytest

from cbr_gis.export.schedules import Detail, schedules, set_aside


def table(result, layer, detail=Detail.WORKBOOK):
    [schedule] = [each for each in schedules(result) if each.layer == layer]
    return {column.heading: column.cells for column in schedule.shown(detail)}


def test_the_firm_bill_is_the_sections_and_the_soft_spots(designed_map):
    quantities, bill = table(designed_map, "quantities"), table(designed_map, "bill", Detail.SHEET)
    assert quantities["Strip"] == ["left", "right", ""]
    assert quantities["Firm volume (m³)"] == ["6,750", "0", "6,750"]
    lines = zip(bill["Item"], bill["Basis"], bill["Quantity"], strict=True)
    firm = {item: quantity for item, basis, quantity in lines if basis == "firm" and item != "Haul"}
    assert firm == {"Excavation": "750.0", "Disposal": "750.0", "Fill": "750.0", "Capping": "6,000.0"}
    assert "Amount" not in bill


def test_both_totals_stand_side_by_side(demo_map):
    totals = table(demo_map, "totals")
    assert (totals["Way to build"], totals["This design"]) == (["Blanket", "Proof-tested"], ["yes", "no"])
    assert totals["Cost (USD)"][0] == f"{demo_map.cost:,.0f}"


def test_pavement_layers_go_from_the_top_down_whichever_a_section_lacks(demo_map):
    working = demo_map.pavement_working[:3].assign(refused=["", "", "Too weak"])
    layers = working.iloc[[0, 0, 1, 1, 1]].assign(
        layer=["asphalt", "sub_base", "asphalt", "lean_mix", "sub_base"], thickness=[40.0, 200, 50, 150, 100]
    )
    names = ("asphalt", "lean_mix", "unused", "sub_base")
    cells = table(replace(demo_map, pavement=layers, pavement_working=working, pavement_layers=names), "pavement")
    assert {heading: each for heading, each in cells.items() if heading.endswith("(mm)")} == {
        "Asphalt (mm)": ["40", "50", "–"],
        "Lean mix (mm)": ["0", "150", "–"],
        "Sub-base (mm)": ["200", "100", "–"],
        "All layers (mm)": ["240", "300", "–"],
    }
    assert list(cells).index("Lean mix (mm)") < list(cells).index("Sub-base (mm)")


def test_feet_go_with_stations_in_feet(map_in_feet):
    """100 m is 328.1 ft, 1.5 m is 4.92 ft, 750 m³ is 981 yd³ and 1.5 km is 0.932 mi."""
    spot = {heading: cell for heading, (cell,) in table(map_in_feet, "soft_spots").items()}
    assert [spot[name] for name in ("From", "Length (ft)", "Depth (ft)", "Volume (yd³)")] == [
        "39+37",
        "328",
        "4.9",
        "981",
    ]
    assert table(map_in_feet, "design_sections")["Thickness (in)"][0] == "23.62"
    assert table(map_in_feet, "borrow_areas")["Lead to the road (mi)"][0] == "0.93"


def test_a_decision_stands_beside_what_it_replaced(designed_map):
    decisions = table(designed_map, "decisions", Detail.SCREEN)
    rejected = decisions["Of"].index("R9")
    assert "41" in decisions["In place of"][rejected]
    assert decisions["In force"][decisions["Of"].index("Gone")] == "NO"


def test_a_figure_that_is_held_is_not_called_the_models(designed_map):
    sections = designed_map.design_sections.assign(
        basis=["model", "model", "adopted", "tests"], held=[False, *[True] * 3]
    )
    cells = table(replace(designed_map, design_sections=sections), "design_sections")
    assert cells["Basis"] == ["model", "as issued", "adopted", "tests"]


def test_sorted_results_are_shown_where_tests_set_the_design(designed_map):
    assert "Sorted results (%)" not in table(designed_map, "design_sections", Detail.SHEET)
    from_tests = replace(designed_map, settings=designed_map.settings.updated(design_from="tests"))
    sections = table(from_tests, "design_sections", Detail.SHEET)
    assert sections["Sorted results (%)"][1] == "1.8, 2, 2, 2.2, 2.2"
    assert sections["Lowest test (%)"][1] == "1.8"


def test_weak_results_come_weakest_first_and_a_bound_as_written(designed_map):
    higher = replace(designed_map, settings=designed_map.settings.updated(threshold=8))
    results = table(higher, "weak_results")["CBR (%)"]
    assert (len(results), results[0], results[-1]) == (20, "1.8", "<8")


def test_a_plain_job_has_no_columns_that_it_does_not_need(small_map):
    headings = {
        column.heading
        for each in schedules(small_map)
        if each.layer != "quantities"
        for column in each.shown(Detail.SHEET)
    }
    assert not headings & {"Route", "Strip", "Cost", "Model's CBR (%)"}


@pytest.mark.parametrize("job", ["small_map", "designed_map", "awkward_map", "demo_map"])
def test_every_column_has_a_cell_of_text_for_each_row(request, job):
    result = request.getfixturevalue(job)
    for schedule in [*schedules(result), set_aside(result)]:
        assert len(schedule.places) == len(schedule.rows)
        assert len({column.heading for column in schedule.columns}) == len(schedule.columns)
        for column in schedule.columns:
            assert len(column.cells) == len(column.values) == len(schedule.rows)
            assert all(isinstance(cell, str) and cell not in ("nan", "<NA>") for cell in column.cells)
