"""Cautions: what a design CBR does not show."""

import pandas as pd
import pytest

from cbr_gis.design.cautions import soil_cautions
from cbr_gis.samples.descriptions import read_descriptions
from tests.design.known_ground import results, rows, schedule


def cautions(*lengths, **given):
    return schedule([10, 25][: len(lengths)], lengths, **given)["caution"].tolist()


def test_cautions_name_what_the_design_cbr_does_not_show():
    pits = [{"distance": 10.0, "uscs": "Pt"}, *results(2, 9)]
    options = {"unsampled": (0, 400), "high_fill": (0, 300), "design_rule": "irc37", "boundary": ["0+000"]}
    (section,) = schedule([6], [1000], pits=pits, **options).itertuples()
    assert (section.share_unsampled, section.share_high_fill) == (0.4, 0.3)
    assert section.caution.split("; ") == [
        "peat in 1 sample",
        "the tests alone give a lower CBR, 2",
        "40% unsampled",
        "30% on high fill, which the ground does not govern",
    ]


def test_a_gap_is_not_lost_in_a_long_section():
    assert cautions(10_000, unsampled=(2000, 2400)) == ["4% unsampled"]


def test_a_section_with_no_test_near_it_says_so():
    assert cautions(2000, 1000, untested=(2000, 3000)) == ["", "no CBR test near it"]


def test_peat_below_the_window_is_found_in_samples_logs_and_probes():
    holes = [{"hole_id": name, "distance": 2100.0 + at} for at, name in enumerate("abcd")]
    holes += [{"hole_id": "probe", "distance": 2500.0, "peat_depth": 2.0}]
    sample = {"distance": 2100.0, "uscs": "Pt", "depth": 3.0, "status": "training_only"}
    pits = [sample | {"hole_id": "a"}, sample | {"hole_id": "b", "status": "set_aside"}]
    strata = [{"hole_id": "c", "soil": "peat", "depth_to": 1.8}, {"hole_id": "d", "soil": "peat", "depth_to": 0.4}]
    found = cautions(2000, 1000, pits=pits, holes=holes, strata=strata)
    assert found == ["", "peat below the depth window in 3 holes, so check settlement"]


def test_peat_that_a_cutting_or_a_soft_spot_removes_is_no_caution():
    holes = [
        {"hole_id": "a", "distance": 100.0, "peat_depth": 3.0, "cut": 5},
        {"hole_id": "b", "distance": 500.0, "peat_depth": 3.0},
    ]
    assert cautions(1000, holes=holes, spots=[(480, 520, 3)]) == [""]
    assert "in 1 hole" in cautions(1000, holes=holes, spots=[(480, 520, 2)])[0]


def test_weak_results_just_below_the_window_are_named():
    depths = (1.6, 2.5, 9.0, 1.7)
    pits = [
        pit | {"depth": depth, "status": "training_only"}
        for pit, depth in zip(results(3, "<2", 1, 12), depths, strict=True)
    ]
    assert cautions(1000, pits=pits) == ["2 weak results just below the depth window, the lowest <2"]


def test_pits_that_stop_above_formation_are_named():
    holes = [
        {"hole_id": str(at), "distance": at, "depth": depth, "cut": 8} for at, depth in ((100, 2), (300, 3), (500, 9))
    ]
    assert cautions(1000, holes=holes) == ["2 pits stop above formation, at 0+100 to 0+300"]


@pytest.mark.parametrize(
    ("sample", "expected"),
    [
        ({"uscs": "Pt", "organic": 60.0}, ["peat"]),
        ({"moisture": 150.5}, ["peat"]),
        ({"uscs": "Pt", "moisture": 30.0}, ["organic or peaty soil"]),
        ({"description": "Soft peaty CLAY"}, ["organic or peaty soil"]),
        ({"description": "Grey organic SILT"}, ["organic or peaty soil"]),
        ({"organic": 6.0}, ["organic or peaty soil"]),
        ({"ll": 75.0}, ["highly plastic soil"]),
        ({"pi": 35.0, "swell": 3.0}, ["highly plastic soil", "swelling soil"]),
        ({"free_swell": 85.0}, ["swelling soil"]),
        ({"description": "Black cotton soil"}, ["swelling soil"]),
        ({"description": "Inorganic, non-expansive CLAY, no peat. Repeat test", "ll": 45.0, "swell": 1.0}, []),
        ({"description": "Slightly organic SAND", "free_swell": 30.0}, []),
    ],
)
def test_soils_that_cbr_alone_should_not_pass(sample, expected):
    described = read_descriptions(pd.Series([sample.get("description", "")])).iloc[0].to_dict()
    marks = soil_cautions(rows([described | sample])).iloc[0]
    assert marks.index[marks].tolist() == expected
