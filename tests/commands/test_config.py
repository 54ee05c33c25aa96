from pathlib import Path

import pytest

from cbr_gis import InputError, Settings
from cbr_gis.io.settings_file import as_settings, load_settings, save_settings


def test_round_trip(tmp_path):
    settings = Settings(column={"cbr": 'CBR "4 days"'}, depth="0.5:2", reverse=True, title="Route d'Été", only="gpkg")
    save_settings(settings, tmp_path / "job.toml")
    assert load_settings(tmp_path / "job.toml") == settings


def test_paths_hold_from_another_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_settings(Settings(model="soil.cbrmodel", treatment=["3=600", "table.csv"]), Path("saved/job.toml"))
    monkeypatch.chdir(tmp_path / "saved")
    loaded = load_settings(Path("job.toml"))
    assert [Path(name).resolve() for name in loaded.files()] == [tmp_path / "soil.cbrmodel", tmp_path / "table.csv"]
    assert loaded.treatment[0] == "3=600"


def test_options_win_over_a_file_as_typed_on_windows(tmp_path):
    (tmp_path / "job.toml").write_bytes(b"\xef\xbb\xbfMax-Offset = 50\r\nthreshold = 3\r\n")
    settings = as_settings(tmp_path / "job.toml", {"threshold": 8})
    assert (settings.max_offset, settings.threshold) == (50, 8)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("treshold = 3", "Did you mean 'threshold'"),
        ("step = 0", "--step is 0"),
        ("step = nan", "--step is nan"),
        ("reverse = 'no'", "true or false"),
        ("format_version = 2", "Upgrade"),
    ],
)
def test_a_bad_file_is_named(tmp_path, text, words):
    (tmp_path / "job.toml").write_text(text)
    with pytest.raises(InputError, match=rf"job\.toml.*{words}"):
        load_settings(tmp_path / "job.toml")


def test_a_settings_file_may_be_saved_as_notepad_or_a_mail_program_leaves_it(tmp_path):
    (tmp_path / "job.toml").write_bytes('Title\N{NO-BREAK SPACE}= "Väylä"\r\nwidth = 7\r\n'.encode("utf-16"))
    settings = load_settings(tmp_path / "job.toml")
    assert (settings.title, settings.width) == ("Väylä", 7)
