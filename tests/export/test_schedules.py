"""The one definition of the schedules, against figures worked by hand."""

from dataclasses import replace

import pytest

from cbr_gis.export.schedules import Detail, schedules, set_aside


def table(result, layer, detail=Detail.WORKBOOK):
    [schedule] = [each for each in schedules(result) if each.layer == layer]
    return {column.heading: column.cells for column in schedule.shown(detail)}


def test_the_bill_is_the_sections_and_the_soft_spots(designed_map):
    quantities = table(designed_map, "quantities")
    assert quantities["Strip"] == ["left", "right", ""]
    assert quantities["Volume for the bill (m³)"] == ["6,750", "0", "6,750"]
    assert quantities["Sections' treatment (m³)"] == ["6,000", "0", "6,000"]
    assert quantities["Soft spots (m³)"] == ["750", "0", "750"]


def test_feet_go_with_stations_in_feet(map_in_feet):
    """100 m is 328.1 ft, 1.5 m is 4.92 ft, 750 m³ is 981 yd³ and 1.5 km is 0.932 mi."""
    spot = {heading: cell for heading, (cell,) in table(map_in_feet, "soft_spots").items()}
    assert [spot[name] for name in ("From", "Length (ft)", "Depth (ft)", "Volume (yd³)")] == [
        "39+37",
        "328",
        "4.9",
        "981",
    ]
    assert table(map_in_feet, "design_sections")["Thickness (in)"][0] == "23.6"
    assert table(map_in_feet, "borrow_areas")["Lead to the road (mi)"][0] == "0.93"


def test_a_decision_stands_beside_what_it_replaced(designed_map):
    decisions = table(designed_map, "decisions", Detail.SCREEN)
    rejected = decisions["Of"].index("R9")
    assert "41" in decisions["In place of"][rejected]
    assert decisions["In force"][decisions["Of"].index("Gone")] == "NO"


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
    headings = {column.heading for each in schedules(small_map)[1:] for column in each.shown(Detail.SHEET)}
    assert not headings & {"Route", "Strip", "Effective CBR (%)", "Weak length, low (m)", "Model's CBR (%)"}


@pytest.mark.parametrize("job", ["small_map", "designed_map", "awkward_map"])
def test_every_column_has_a_cell_of_text_for_each_row(request, job):
    result = request.getfixturevalue(job)
    for schedule in [*schedules(result), set_aside(result)]:
        assert len(schedule.places) == len(schedule.rows)
        assert len({column.heading for column in schedule.columns}) == len(schedule.columns)
        for column in schedule.columns:
            assert len(column.cells) == len(column.values) == len(schedule.rows)
            assert all(isinstance(cell, str) and cell not in ("nan", "None") for cell in column.cells)
