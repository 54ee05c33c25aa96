import numpy as np
import openpyxl
import pytest

from cbr_gis import InputError, map_corridor
from cbr_gis.chainage import KM_PLUS_M, notation_named
from cbr_gis.settings import Settings
from cbr_gis.works.rates import read_rates
from tests.jobs import small_job
from tests.works.given_road import RATES, TABLE, area, billed, planned, rates_file, treat

YARD = 0.9144


def test_each_item_is_measured_and_priced(tmp_path):
    given = {"spots": [(100, 200, 1.5, 300)], "areas": [area("BA1", 0, 2000, 20)], "rates": rates_file(tmp_path)}
    works = planned([4, 5], medians=[4.1, 4.1], treatment=TABLE, **given)
    firm = {"excavation": 1200, "disposal": 1200, "fill": 1200, "capping": 3000, "haul": 3000 * 2.5 + 1200 * 2.15}
    more = {"excavation": 300, "disposal": 300, "fill": 300, "capping": 3000, "haul": 3000 * 3.5 + 300 * 2.15}
    assert (billed(works), billed(works, "provisional")) == (firm, more)
    cost = sum((firm[item] + 2 * more[item]) * RATES[item] for item in firm)
    assert works.quantities.iloc[-1][["volume_design", "volume_provisional", "cost"]].tolist() == [4200, 3300, cost]
    assert works.sections["treatment_cost"].tolist() == [3000 * (20 + 2.5 * 0.5), 0]


def test_a_soft_spot_under_replacement_is_dug_filled_and_hauled_once():
    # 600 mm is replaced to 1+000 and capped beyond. Half of the first spot is unconfirmed, and half of the last is
    # under the capping. The second is shallower than the replacement.
    spots = [(100, 200, 1.5, 750), (300, 400, 0.4, 0), (900, 1100, 1.0, 0)]
    works = planned([2, 2], treatment=TABLE, earthworks=["cut", ""], spots=spots, areas=[area("BA1", 0, 0, 20)])
    assert works.digs["overlap"].tolist() == [600, 400, 300]
    fill = 50 * 10 * 0.9, 0, 100 * 10 * 0.4 + 100 * 10 * 1.0
    assert works.digs["volume"].tolist() == pytest.approx(fill)
    haul = 6000 * 0.5 + 6000 * 1.5 + 450 * 0.15 + 1400 * 1.0
    assert billed(works) == {"excavation": 7850, "disposal": 7850, "fill": 1850, "capping": 12_000, "haul": haul}
    assert billed(works, "provisional") == {"excavation": 450, "disposal": 450, "fill": 450, "haul": 67.5}
    assert works.borrow_areas["used"].tolist() == [works.quantities["volume_design"].iloc[-1]] == [13_850]


@pytest.mark.parametrize("decided", [[], [treat(0, 1000, "replace")]])
def test_high_fill_is_not_dug_out_again(decided):
    given = {"earthworks": "high_fill", "columns": {"unit": "expansive"}, "decided": decided}
    assert billed(planned([5], treatment=["10=150"], **given)) == {"fill": 10_000, "capping": 1500}


def test_pavement_is_billed_by_layer_and_what_capping_saves_in_it_is_shown(tmp_path):
    (tmp_path / "catalogue.csv").write_text("traffic_to,cbr_from,asphalt,stone\n5e6,2,100,400\n5e6,5,100,250\n")
    rates = rates_file(tmp_path, {"capping": 20, "asphalt": 200, "stone": 40})
    works = planned([4, 6], treatment=TABLE, traffic="1msa", pavement=tmp_path / "catalogue.csv", rates=rates)
    assert billed(works, column="amount") == {"capping": 3000 * 20, "asphalt": 2000 * 200, "stone": 5000 * 40}
    assert works.sections["pavement_saving"].tolist() == [1500 * 40, 0]


def test_a_job_in_feet_is_billed_and_priced_in_yards(tmp_path):
    given = {"notation": notation_named("ft"), "areas": [area("BA1", 0, 0, 20)], "rates": rates_file(tmp_path)}
    bill = planned([4], treatment=TABLE, **given).bill
    assert bill[["unit", "rate"]].to_numpy().tolist() == [["yd³", 20], ["yd³·mi", 0.5]]
    assert bill["quantity"].tolist() == pytest.approx([3000 / YARD**3, 3000 / YARD**3 * 500 / 1609.344], abs=0.06)


def test_the_share_on_unsampled_road_is_that_of_the_volume():
    assert planned([2, 4, 9], treatment=TABLE, columns={"share_unsampled": [0.5, 1, 1]}).share_unsampled == 0.667


def test_an_item_with_no_rate_is_named(tmp_path):
    given = {"treatment": TABLE, "traffic": "1msa", "pavement": "austroads", "currency": "£", "next_tests": 0}
    result = map_corridor(*small_job(), rates=rates_file(tmp_path, {"capping": 20, "base": 45}), **given)
    assert result.unpriced == ("surfacing", "sub_base")
    assert result.cost == result.bill["amount"].sum()
    assert f"comes to £{result.cost:,.0f}" in result.answer
    assert "no rate: surfacing, sub-base." in result.answer


def test_the_demo_is_priced_and_says_that_its_rates_are_invented(demo_map):
    assert demo_map.cost > 0
    assert not demo_map.unpriced
    assert set(demo_map.pavement["section"]) == set(demo_map.design_sections["section"])
    assert any("rates are invented" in warning for warning in demo_map.warnings)


def rates(tmp_path, text, notation=KM_PLUS_M):
    (tmp_path / "rates.csv").write_text(text, encoding="utf-8")
    return read_rates(Settings(rates=tmp_path / "rates.csv"), notation, ())


@pytest.mark.parametrize(
    "text",
    [
        "item,rate\ncapping,1200.5\nsub_base,30\ncbr_test,0\npit,\n",
        "Schedule of rates\n\nITEM;Rate (EUR)\n Capping ;1200,5\n\nSub-base;30\nCBR test;0\nPit;-\n",
        'Item,Description,Unit,Unit price\n1,Capping,cu m,"£1,200.50"\n2,Subbase,m³,30 GBP\n3,CBR test,nr,0\n',
        "Rate\tItem\n1200.5\tcapping\n1200.5\tcapping\n30\tsub base\n0\tcbr test\n",
    ],
)
def test_rates_as_people_save_them(tmp_path, text):
    assert rates(tmp_path, text).of == {"capping": 1200.5, "sub_base": 30, "cbr_test": 0}


def test_rates_in_a_workbook_behind_a_cover_sheet(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Prepared for the client"])
    for row in (["Invented rates"], ["Item", "Rate"], ["Stabilization", 28], ["Kerbs", 12]):
        (book["Rates"] if "Rates" in book else book.create_sheet("Rates")).append(row)
    book.save(tmp_path / "rates.xlsx")
    read = read_rates(Settings(rates=tmp_path / "rates.xlsx"), KM_PLUS_M, ())
    assert (read.of, read.ignored, read.invented) == ({"stabilisation": 28}, ("Kerbs",), True)


def test_a_stated_unit_is_converted(tmp_path):
    read = rates(tmp_path, "item,unit,rate\ncapping,CY,10\nfill,m3,10\ngeogrid,SY,1\n").of
    assert np.array(list(read.values())) == pytest.approx([10 / YARD**3, 10, 1 / YARD**2])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("item,rate\ncapping,cheap\n", "row 2: 'cheap' is not a rate"),
        ("item,rate\ncapping,-5\n", "row 2"),
        ("item,rate\ncapping,10-12\n", "row 2"),
        ("item,rate\ncapping,5\nCapping,6\n", "row 3 gives a second rate"),
        ("item,rate\nfill,9\ncapping,12,5\n", "row 3: a comma splits"),
        ("item,unit,rate\ncapping,t,5\n", "billed by m³ or yd³"),
        ("item,rate 2023,rate 2024\ncapping,5,6\n", "2 columns of rates"),
        ("item,amount\ncapping,5\n", "needs the columns item and rate"),
        ("item,rate\n", "needs the columns item and rate"),
    ],
)
def test_doubtful_rates_are_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        rates(tmp_path, text)
