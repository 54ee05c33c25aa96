"""The plugin reads and writes chainage as the engine does."""

import csv
import json
from pathlib import Path

import pytest
from cbr_corridor.results.chainage import Notation, Profile
from driving import engine_python

with (Path(__file__).parents[1] / "chainage_cases.csv").open(encoding="utf-8", newline="") as file:
    CASES = list(csv.DictReader(file))


@pytest.fixture(scope="module")
def notations():
    script = """
import json
from cbr_gis.chainage import notation_named
from cbr_gis.settings import CHAINAGE_FORMATS
print(json.dumps({name: notation_named(name).describe() for name in CHAINAGE_FORMATS}))"""
    return {name: Notation(**described) for name, described in json.loads(engine_python("-c", script)).items()}


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case['notation']} {case['text']}")
def test_the_cases_that_the_engine_is_tested_on(notations, case):
    notation = notations[case["notation"]]
    if case["metres"]:
        assert notation.parse(case["text"]) == pytest.approx(float(case["metres"]))
        assert notation.format(float(case["metres"])) == case["shown"]
    else:
        assert notation.parse(case["text"]) is None


def test_chainage_across_equations():
    chainages = [(0, 10), (10, 20), (100, 110), (105, 115)]  # a gap, then an overlap
    profile = Profile("A", [(step, 10 * step, 10 * step + 10, *ends) for step, ends in enumerate(chainages)])
    assert [profile.chainage_at(distance) for distance in (15, 20, 40)] == [15, 100, 115]
    assert [profile.distances_at(chainage) for chainage in (20, 50, 107, 116)] == [[20], [], [27, 32], []]
    assert profile.marks(10, 5, 40) == [(10, 10), (20, 20), (20, 100), (30, 110), (35, 110)]
