"""What changed between two results."""

import io
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cbr_gis import InputError, compare_maps, map_corridor
from cbr_gis.cli.main import main
from tests.jobs import small_job

FORMAT_1 = Path(__file__).parents[1] / "stored" / "format_1.gpkg"
TREATMENT = {3: 600, 5: 300}
NAN = pytest.approx(np.nan, nan_ok=True)


def edited(path, sections, samples=None, steps=None, route="A"):
    """The stored result with other sections, each (strip, chainage from, chainage to, CBR), laid end to end."""
    shutil.copy(FORMAT_1, path)

    def lines(rows, *more):
        table = pd.DataFrame(rows, columns=["strip", "chainage_from", "chainage_to", *more]).assign(route=route)
        length = table["chainage_to"] - table["chainage_from"]
        end = length.groupby(table["strip"]).cumsum()
        return table.assign(distance_from=end - length, distance_to=end)

    with closing(sqlite3.connect(path)) as database:
        table = lines(sections, "design_cbr")
        table.to_sql("design_sections", database, if_exists="replace")
        (table if steps is None else lines(steps)).to_sql("profile", database, if_exists="replace")
        if samples is not None:
            columns = ["sample_id", "hole", "chainage", "depth", "cbr"]
            pd.DataFrame(samples, columns=columns).to_sql("samples", database, if_exists="replace")
    return path


def changes(folder, old, new, **options):
    found = compare_maps(edited(folder / "old.gpkg", old), edited(folder / "new.gpkg", new, **options)).changes
    return found[["strip", "chainage_from", "chainage_to", "design_cbr_old", "design_cbr_new"]].to_numpy().tolist()


def test_only_lengths_that_changed_are_listed_each_as_long_as_it_can_be(tmp_path):
    old = [("", 0, 1000, 5), ("", 1000, 2000, 3), ("", 2000, 3000, 8)]
    new = [("", 0, 400, 5), ("", 400, 900, 5), ("", 900, 2000, 3), ("", 2000, 2500, 6), ("", 2500, 3000, 6)]
    assert changes(tmp_path, old, new, route="Renamed") == [["", 900, 1000, 5, 3], ["", 2000, 3000, 8, 6]]


def test_a_length_that_only_one_result_maps_has_no_figure_in_the_other(tmp_path):
    assert changes(tmp_path, [("", 0, 2000, 5)], [("", 500, 2600, 5)]) == [
        ["", 0, 500, 5, NAN],
        ["", 2000, 2600, NAN, 5],
    ]


def test_a_road_that_was_not_split_is_compared_with_each_strip(tmp_path):
    assert changes(tmp_path, [("", 0, 900, 3)], [("left", 0, 900, 3), ("right", 0, 900, 9)]) == [
        ["right", 0, 900, 3, 9]
    ]


def test_chainage_that_an_equation_repeats_is_told_apart(tmp_path):
    old, new = ([("", 0, 1000, 5), ("", 800, 1500, cbr)] for cbr in (5, 2))
    assert changes(tmp_path, old, new) == [["", 800, 1500, 5, 2]]


def test_samples_are_told_by_place_and_not_by_row(tmp_path):
    road = [("", 0, 900, 3)]
    old = [("row 2", "", 100, 0.5, 4), ("A", "TP1", 200, 0.5, None), ("B", "TP2", 300, 0.5, 7), ("C", "TP3", 400, 1, 9)]
    new = [
        ("row 2", "", 50, 0.5, 6),
        ("row 3", "", 100, 0.5, 4),
        ("A", "TP-01", 200, 0.5, 3),
        ("B", "TP2", 305, 0.5, 7),
    ]
    found = compare_maps(edited(tmp_path / "old.gpkg", road, old), edited(tmp_path / "new.gpkg", road, new))
    assert found.new_samples["chainage"].tolist() == [50]
    assert found.summary()[2:] == [
        "1 new sample: 'row 2'.",
        "1 new or changed CBR on an earlier sample: 'A'.",
        "1 removed sample: 'C'.",
    ]


def test_the_volume_of_a_format_1_result_is_worked_out_from_its_sections(tmp_path):
    # Its settings treat 10 m of width, with 600 mm below CBR 3.
    old, new = (edited(tmp_path / f"{end}.gpkg", [("", 0, end, 2), ("", end, 3000, 9)]) for end in (1000, 1500))
    assert compare_maps(old, new).summary()[:2] == [
        "The design CBR fell on 0.50 km.",
        "The volume for the bill rose by 3,000 m³, from 6,000 m³ to 9,000 m³.",
    ]


def test_the_command_lists_what_a_decision_and_a_new_sample_changed(small_map, tmp_path, capfd):
    old = small_map.write(tmp_path / "old #1", only="gpkg")["gpkg"]
    (tmp_path / "d.toml").write_text('[[adopt]]\nfrom = "0+000"\nto = "0+500"\ncbr = 2\nreason = "Old tip"')
    samples, road = small_job()
    added = pd.DataFrame({"sample_id": ["N1"], "chainage": [3333], "ll": [30], "pl": [18]})
    new = map_corridor(
        [samples, added], road, tmp_path / "new", decisions=tmp_path / "d.toml", treatment=TREATMENT, only="gpkg"
    )
    assert main(["compare", str(old), str(new.outputs["gpkg"])]) == 0
    out, err = capfd.readouterr()
    table = pd.read_csv(io.StringIO(out))
    assert " ".join(table) == "route strip chainage_from chainage_to design_cbr_old design_cbr_new"
    assert table.loc[0, ["chainage_from", "chainage_to", "design_cbr_new"]].tolist() == [0, 500, 2]
    assert f"to {new.volume_design:,.0f} m³" in err
    assert "1 new sample: 'N1'." in err


def test_a_file_that_is_no_result_is_refused(tmp_path):
    (tmp_path / "pits.csv").write_text("Pit,CBR\nTP1,3\n" * 20)
    with closing(sqlite3.connect(shutil.copy(FORMAT_1, tmp_path / "later.gpkg"))) as database, database:
        database.execute("UPDATE run SET format_version = 99")
    for name, message in (
        ("pits.csv", "not a whole result"),
        ("none.gpkg", "does not exist"),
        ("later.gpkg", "Upgrade"),
    ):
        with pytest.raises(InputError, match=f"{name}.*{message}"):
            compare_maps(FORMAT_1, tmp_path / name)
