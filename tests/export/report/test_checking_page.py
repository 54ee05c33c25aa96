"""docs/checking.md: its arithmetic is right, and its figures are those that the code gives."""

import math
import re
from pathlib import Path

import pytest

import cbr_gis
from cbr_gis.cli.bundle import bundled

PAGE = (Path(__file__).parents[3] / "docs/checking.md").read_text("utf-8")


def test_the_arithmetic():
    sums = re.findall(r"`([^`=]+) = ([\d.]+)`", PAGE)
    assert len(sums) > 15
    for working, answer in sums:
        value = eval(working.translate(str.maketrans({"×": "*", "−": "-", "^": "**"})), {"log": math.log10})
        assert f"{value:.{len(answer.partition('.')[2])}f}" == answer, working


def test_the_figures_in_bold_are_the_demos():
    limits, design_from = re.search(r"cbr-gis demo --limits (\S+) --design-from (\S+)", PAGE).groups()
    folder = bundled("sample_data")
    samples = [folder / name for name in ("samples.csv", "logs.csv", "borrow_areas.csv")]
    options = {"limits": limits, "design_from": design_from, "next_tests": 0}
    result = cbr_gis.map_corridor(samples, folder / "alignment.geojson", settings=folder / "settings.toml", **options)
    [section] = result.design_sections.itertuples()
    firm = result.bill[result.bill["basis"] == "firm"]
    assert re.findall(r"\*\*(.+?)\*\*", PAGE) == [
        section.results,
        f"{section.design_cbr:g}",
        f"{section.modulus:.0f}",
        *(f"{each:g}" for each in (section.thickness, section.material_cbr, section.effective_cbr)),
        *(f"{each:g}" for each in result.pavement["thickness"]),
        *(f"{each:,.0f}" for each in (*firm["amount"], firm["amount"].sum())),
    ]
    lines = re.findall(r"= (\d+)` \| ([\d.]+) \| \*\*", PAGE)
    assert [float(quantity) for quantity, _ in lines] == pytest.approx(firm["quantity"].tolist(), abs=0.5)
    assert [float(rate) for _, rate in lines] == firm["rate"].tolist()
    assert (section.borrow_area, result.pavement_working["cover_needed"].item()) == ("BA4", pytest.approx(246, abs=0.5))
