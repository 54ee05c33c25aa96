"""Published answers are quoted second-hand from the AASHTO Guide, Huang (2004), IRC:37-2018 and NPTEL's notes."""

import numpy as np
import pandas as pd
import pytest

from cbr_gis.chainage import notation_named
from cbr_gis.design.rules import load_rule
from cbr_gis.errors import InputError
from cbr_gis.messages import WarningNote
from cbr_gis.settings import PAVEMENTS, Settings
from cbr_gis.works.pavement import WORKING, design_pavement, read_pavement
from cbr_gis.works.pavement.aashto93 import axles_carried, structural_number
from cbr_gis.works.pavement.austroads import cover
from cbr_gis.works.pavement.irc37 import VG40, Mix, fatigue_life, rutting_life, subgrade_modulus
from cbr_gis.works.pavement.traffic import read_traffic

RATES = {"surfacing": 200, "base": 40, "sub_base": 30}
CATALOGUE = """traffic_to,cbr_from,surfacing,base,sub_base
1000000,3,25,150,300
1000000,8,25,150,
5000000,3,50,175,350
5000000,8,50,175,200
"""


def method(pavement, traffic, chainage="km+m", **options):
    settings = Settings(pavement=pavement, traffic=traffic, **options)
    return read_pavement(settings, load_rule(settings), notation_named(chainage))


def sections(design_cbr, **columns):
    """A kilometre of road, 10 m wide, for each CBR."""
    start = 1000.0 * np.arange(len(design_cbr))
    ends = {f"{name}_from": start for name in ("chainage", "distance")}
    ends |= {f"{name}_to": start + 1000 for name in ("chainage", "distance")}
    plain = {"mean_cbr": design_cbr, "thickness": np.nan, "top_cbr": np.nan, "effective_cbr": np.nan}
    place = {"route": "A", "strip": "", "section": 1 + np.arange(len(start)), "length": 1000.0, "width": 10.0}
    return pd.DataFrame(place | ends | plain | {"design_cbr": design_cbr} | columns)


def layers(pavement):
    return [dict(zip(rows["layer"], rows["thickness"], strict=True)) for _, rows in pavement.layers.groupby("section")]


@pytest.mark.parametrize(
    ("vehicles", "lane", "damage", "growth", "years", "axles"),
    [
        (300, 0.75, 2.5, 5, 15, pytest.approx(4430348.837)),
        (400, 0.75, 2.5, 7.5, 15, pytest.approx(7.2e6, rel=0.01)),
        (16.35, 1, 1, 6, 10, pytest.approx(78660, abs=1)),
        (100, 0.5, 2, 0, 10, 365_000),
    ],
)
def test_traffic_from_counts(vehicles, lane, damage, growth, years, axles):
    counts = {"commercial_vehicles": vehicles, "lane_share": lane, "damage_factor": damage}
    assert read_traffic(Settings(**counts, growth=growth, design_life=years)).axles == axles


@pytest.mark.parametrize(
    "typed",
    [2.5e6, 2500000, "2.5msa", "2,5 MSA", "2,500,000", "25,00,000", "2 500 000 ESAL", "2.5e6", "2.5×10⁶", "2.5M"],
)
def test_traffic_as_typed(typed):
    assert read_traffic(Settings(traffic=typed)).axles == 2.5e6


@pytest.mark.parametrize(
    ("pavement", "traffic", "options", "message"),
    [
        ("irc37", "20", {}, "20msa"),
        ("irc37", "heavy", {}, "20msa"),
        ("irc37", "1msa", {}, "2 to 300 million"),
        ("aashto93", "150msa", {}, "0.01 to 100 million"),
        ("austroads", "101msa", {}, "0.001 to 100 million"),
        ("irc37", None, {}, "needs the design traffic"),
        (None, "5msa", {}, "needs --pavement"),
        ("irc-37", "5msa", {}, "neither a catalogue file nor one of irc37"),
        ("irc37", "5msa", {"growth": 5}, "both set"),
        ("irc37", None, {"commercial_vehicles": 500, "growth": 5}, "--design-life, --damage-factor, --lane-share"),
        ("irc37", "30msa", {"reliability": 80}, "takes 90"),
        ("austroads", "5msa", {"reliability": 95}, "only for --pavement irc37 or aashto93"),
        ("aashto93", "5msa", {"layer_coefficients": "0.44:0.14"}, "three numbers"),
    ],
)
def test_what_cannot_be_designed_is_refused_with_the_remedy(pavement, traffic, options, message):
    with pytest.raises(InputError, match=message):
        method(pavement, traffic, **options)


def test_growth_typed_as_a_fraction_is_refused():
    with pytest.raises(InputError, match="Give 5 for"):
        read_traffic(Settings(commercial_vehicles=300, growth=0.05, design_life=15, damage_factor=2, lane_share=1))


def test_the_design_rule_chooses_its_own_method():
    assert method(None, "5msa", design_rule="irc37").name == "IRC:37"
    assert method(None, None, design_rule="irc37") is None


@pytest.mark.parametrize(
    ("axles", "reliability", "deviation", "loss", "number"),
    [(5e6, 95, 0.35, 1.9, 5.0), (5e6, 50, 0.45, 1.7, 4.2), (126_000, 50, 0.45, 1.7, 2.4)],
)
def test_aashto_nomograph_readings(axles, reliability, deviation, loss, number):
    assert structural_number(axles, 5000, reliability, deviation, loss) == pytest.approx(number, abs=0.1)


def test_aashto_worked_examples():
    assert axles_carried(5.04, 10_000, 90, 0.5, 2.0) == pytest.approx(26_128_077, rel=0.001)
    assert axles_carried(5.04, 10_000, 99, 0.5, 2.0) == pytest.approx(7_854_299, rel=0.001)
    assert axles_carried(5.28, 10_000, 88.5, 0.5, 1.7) < 3e7 < axles_carried(5.28, 10_000, 87.5, 0.5, 1.7)


def test_aashto_layers_by_hand():
    # CBR 5 is 7,500 psi. The equation gives SN 2.65 on the base, 3.47 on the sub-base and 4.48 on the subgrade.
    # 2.65 / 0.44 = 6.02, so 6.5 in; (3.47 - 2.86) / 0.14 = 4.4, so the least, 6 in; (4.48 - 3.70) / 0.11 = 7.1.
    aashto = method("aashto93", "5msa", "us-station", design_rule="asphalt-institute")
    pavement = design_pavement(aashto, sections([5.0]))
    assert layers(pavement) == [pytest.approx({"surfacing": 6.5 * 25.4, "base": 6 * 25.4, "sub_base": 7.5 * 25.4})]
    assert pavement.working[["sn_needed", "sn_given"]].iloc[0].tolist() == pytest.approx([4.48, 4.525], abs=0.006)
    assert not any(" mm" in sentence or "MPa" in sentence for sentence in pavement.basis)


def test_aashto_counts_the_scatter_of_the_ground_once():
    working = design_pavement(method("aashto93", "5msa"), sections([6.0, 5.0, 3.0, 3.0], mean_cbr=[6, 6, 6, 3])).working
    # From 6 down to 3, s = 0.64 × log 2 / 1.28 = 0.1505, and So² = 0.45² + 2.32² × (0.1505² − 0.065²) = 0.549².
    assert working["deviation"].tolist() == pytest.approx([0.45, 0.45, 0.549, 0.45], abs=0.001)
    uniform, nearly, variable, weak = working["sn_needed"]
    assert uniform == nearly < variable < weak

    # Of roads on such ground, with the Guide's other errors, nine in ten outlast their traffic.
    random = np.random.default_rng(0)
    modulus = working["modulus"][2] / 0.006894757 * 10 ** random.normal(0, 0.1505, 100_000)
    others = 10 ** random.normal(0, np.sqrt(0.45**2 - (2.32 * 0.065) ** 2), 100_000)
    assert np.mean(axles_carried(variable, modulus, 50, 0, 1.7) * others > 5e6) == pytest.approx(0.9, abs=0.005)


def test_aashto_gives_no_pavement_where_a_good_mean_hides_ground_below_its_range():
    pavement = design_pavement(method("aashto93", "5msa"), sections([0.6], mean_cbr=[3.0]))
    assert pavement.layers.empty
    assert "the effective CBR is 0.6" in pavement.working["refused"][0]


def test_irc37s_allowable_strains_and_lives():
    assert rutting_life(2433e-6, 90) == pytest.approx(10_000, rel=0.005)
    assert rutting_life(301e-6, 90) == pytest.approx(131e6, rel=0.01)
    assert fatigue_life(150e-6, 90, Mix(3000, 3, 11.5)) == pytest.approx(131e6, rel=0.01)
    assert fatigue_life(173.3e-6, 90, VG40) == pytest.approx(56e6, rel=0.01)


def test_irc37s_annex_iii_1_from_cbr_to_lives():
    pavement = design_pavement(method("irc37", "50msa"), sections([10.0]))
    assert layers(pavement) == [{"surfacing": 145, "base": 250, "sub_base": 200}]
    assert pavement.layers["volume"].tolist() == [1450, 2500, 2000]
    published = {"granular_modulus": 240, "tensile_strain": 175, "vertical_strain": 278, "fatigue_life": 53}
    assert pavement.working.iloc[0][list(published)].tolist() == pytest.approx(list(published.values()), rel=0.01)
    assert pavement.working["rutting_life"].iloc[0] == pytest.approx(187, rel=0.02)


@pytest.mark.parametrize(
    ("msa", "published"),
    [(5, [95, 80, 80]), (10, [120, 100, 80]), (20, [145, 130, 110]), (30, [155, 140, 125]), (40, [170, 155, 135]),
     (50, [180, 165, 145])],
)  # fmt: skip
def test_irc37s_own_catalogue_is_found_again_on_cbr_5_7_and_10(msa, published):
    found = method("irc37", f"{msa}msa").surfacing(subgrade_modulus(np.array([5, 7, 10])), 400 if msa == 5 else 450)
    assert found[0] == pytest.approx(published[0], abs=5)
    assert found[1:].tolist() == published[1:]


def test_irc37s_sub_base_carries_the_construction_traffic():
    # Annex II.2: on CBR 5, 150 mm fails and 250 mm is more than enough.
    weak, strong = layers(design_pavement(method("irc37", "10msa"), sections([5.0, 10.0])))
    assert strong["sub_base"] == 200 < weak["sub_base"] < 250


def test_austroads_charts():
    assert cover(2, 1e5) == pytest.approx(469.488, abs=0.001)
    assert cover(2, 1e5 - 0.01) == pytest.approx(469.262, abs=0.001)
    # The cover is 391.5 mm on CBR 5, and 132.9 mm on a sub-base of CBR 30.
    assert layers(design_pavement(method("austroads", "1msa"), sections([5.0, 60.0]))) == [
        {"surfacing": 20, "base": 135, "sub_base": 260},
        {"surfacing": 20, "base": 135},
    ]


def test_austroads_also_covers_the_ground_beneath_a_thin_treatment():
    treated = sections([2.0], thickness=150, top_cbr=80, effective_cbr=6.0)
    needed = design_pavement(method("austroads", "1msa"), treated).working["cover_needed"]
    assert needed.tolist() == pytest.approx([cover(2, 1e6) - 150], abs=0.05)


@pytest.mark.parametrize("chainage", ["km+m", "us-station"])
@pytest.mark.parametrize("name", PAVEMENTS)
def test_every_pavement_carries_its_traffic_and_better_ground_never_needs_more(name, chainage):
    cbr = np.arange(5, 40, 0.1).round(1)
    for axles in (2e6, 21e6, 300e6 if name == "irc37" else 100e6):
        pavement = design_pavement(method(name, axles, chainage), sections(cbr), RATES)
        working = pavement.working
        assert (np.diff(working["pavement_cost"]) <= 0).all()
        assert set(working.columns[7:]) <= set(WORKING)
        spare = {
            "irc37": f"(fatigue_life >= {axles / 1e6}) & (rutting_life >= {axles / 1e6})",
            "aashto93": "sn_given >= sn_needed",
            "austroads": "cover_given >= cover_needed",
        }
        assert working.eval(spare[name]).all()


def test_a_section_below_the_range_is_named_and_the_rest_are_designed():
    pavement = design_pavement(method("irc37", "10msa"), sections([8.0, 4.9, 40.0]), RATES)
    assert set(pavement.layers["section"]) == {1, 3}
    assert pavement.working["cbr"].tolist() == [8, 4.9, 15.1]
    assert pavement.working["pavement_cost"].isna().tolist() == [False, True, False]
    assert (pavement.working["refused"] != "").tolist() == [False, True, False]
    assert pavement.unpaved == 1000
    (note,) = pavement.notes
    assert isinstance(note, WarningNote)
    assert "5 to 15.1" in note
    assert "A 1+000 to 2+000" in note


def test_what_treatment_saves_in_pavement():
    # 300 mm of CBR 10 on CBR 3 is CBR 4.5 by the cube-root mean, and 400 mm is 5.1. At a million axles the covers are
    # 515.7, 415.3 and 387.2 mm, so under 135 mm of base there are 385, 285 and 255 mm of sub-base.
    treated = sections([3.0], thickness=300, top_cbr=10, effective_cbr=4.5, treatment_rate=8)
    pavement = design_pavement(method("austroads", "1msa", design_rule="austroads"), treated, RATES)
    row = pavement.working.iloc[0]
    assert row["pavement_cost"] == 10 * (20 * 200 + 135 * 40 + 285 * 30)
    assert (row["treatment_saves"], row["more_saves"], row["more_costs"]) == (30_000, 9_000, 8_000)


def test_a_layer_with_no_rate_is_not_free():
    working = design_pavement(method("austroads", "1msa"), sections([5.0, 30.0]), {"surfacing": 1, "base": 1}).working
    assert working["pavement_cost"].isna().tolist() == [True, False]


@pytest.mark.parametrize(
    "text",
    [
        CATALOGUE,
        "Our catalogue\n\nClass;Traffic to (msa);CBR from (%);Surfacing (cm);Base;Sub-base thickness (mm);Total\n"
        "T2;5;8;5;175 mm;200;425\nT2;5;3;5;175 mm;350;575\n\nT1;1,0;8;2,5;150 mm;-;175\nT1;1,0;3;2,5;150 mm;300;475\n",
        CATALOGUE.replace("000000", " msa"),
    ],
)
def test_the_offices_catalogue(tmp_path, text):
    (path := tmp_path / "ours.csv").write_text(text)
    ground = sections([2.9, 3.0, 7.9, 8.0])
    weak, strong = {"surfacing": 25, "base": 150, "sub_base": 300}, {"surfacing": 25, "base": 150}
    assert layers(design_pavement(method(path, "1msa"), ground)) == [weak, weak, strong]
    assert layers(design_pavement(method(path, 1_000_001), ground))[-1] == {
        "surfacing": 50,
        "base": 175,
        "sub_base": 200,
    }
    with pytest.raises(InputError, match="0 to 5 million"):
        method(path, "5.1msa")


def test_a_layer_that_is_named_by_its_class_or_cbr_is_not_taken_for_a_label(tmp_path):
    (path := tmp_path / "ours.csv").write_text(CATALOGUE.replace("base,sub_base", "CBR 80 base,Class 6F2"))
    assert method(path, "1msa").layers == ("surfacing", "cbr_80_base", "class_6f2")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("cbr_from", "cbr", "needs the columns traffic_to and cbr_from"),
        ("000000", "", r"row 2: .*traffic_to \(msa\)"),
        ("5000000,8", "5000000,3", "row 5: a second pavement"),
        ("5000000,8", "5000000,<8", "row 5: cbr_from"),
        (",350", ",0.35", "row 4, 'sub_base'"),
        (",350", ",see note", "row 4, 'sub_base'"),
        (",25,", ",seal,", "row 2, 'surfacing'"),
        ("8,25,150", "8,,", "row 3: no layer"),
        ("sub_base", "Base (mm)", "two columns for one layer"),
    ],
)
def test_a_faulty_catalogue_is_refused_by_its_row(tmp_path, old, new, message):
    (path := tmp_path / "ours.csv").write_text(CATALOGUE.replace(old, new))
    with pytest.raises(InputError, match=message):
        method(path, "1msa")
