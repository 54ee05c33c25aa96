"""The page's own copy of chainage notation, against the table of cases that the engine's is tested from."""

import csv
import math
from pathlib import Path

import pytest

from cbr_gis.chainage import notation_named
from cbr_gis.export import html

CASES = list(csv.DictReader((Path(__file__).parents[2] / "chainage_cases.csv").read_text("utf-8").splitlines()))


@pytest.fixture(scope="module")
def scripts(browser):
    page = browser.new_page()
    page.add_script_tag(content="const data = {};")
    page.add_script_tag(path=html.SCRIPTS / "chainage.js")
    return page


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case['notation']} {case['text']}")
def test_scripts_read_and_write_chainage_as_the_engine_does(scripts, case):
    scripts.evaluate("notation => { data.notation = notation }", notation_named(case["notation"]).describe())
    metres = float(case["metres"] or math.nan)
    assert scripts.evaluate("text => parseChainage(text)", case["text"]) == pytest.approx(metres, nan_ok=True)
    if case["shown"]:
        assert scripts.evaluate("metres => formatChainage(metres)", metres) == case["shown"]
