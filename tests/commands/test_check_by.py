"""`check` takes the option that splits a road into strips."""

import io

import pandas as pd

from cbr_gis.cli.main import main


def test_check_shows_the_strips_that_by_would_give(tmp_path, capsys):
    (tmp_path / "lanes.csv").write_text("Chainage,Lane,CBR\n100,North,3\n200,South,9\n")
    assert main(["check", str(tmp_path / "lanes.csv"), "--by", "lane"]) == 0
    assert pd.read_csv(io.StringIO(capsys.readouterr().out))["strip"].tolist() == ["north", "south"]
