"""Decisions files, as QGIS writes them and as people type them."""

from pathlib import Path

import pytest

from cbr_gis.errors import InputError
from cbr_gis.io.decisions_file import MAX_BYTES, MOST_DECISIONS, read_decisions

ADOPT = '[[adopt]]\nfrom = "0+000"\nto = "1+000"\ncbr = 4.5\nreason = "Café bend"\n'


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "mine.toml").write_bytes(text.encode(encoding))
        return read_decisions(tmp_path / "mine.toml")

    return read


def test_a_format_1_file_still_opens_whole():
    sample, hole, place, boundary, adopt, spot = read_decisions(
        Path(__file__).parents[1] / "stored/format_1_decisions.toml"
    )
    assert (sample.sample, sample.reason, sample.by, sample.date) == (
        "TP16/A",
        "Specimen disturbed",
        "Checker",
        "2026-03-09",
    )
    assert (hole.hole, hole.number, place.at, place.depth) == ("TP20", 2, "2+350", 0.5)
    assert (boundary.at, boundary.replaces) == ("3+900", "4+000")
    assert (adopt.route, adopt.strip, adopt.start, adopt.end, adopt.cbr) == ("A", "left", "0+000", "3+900", 4)
    assert (spot.kind, spot.start, spot.end, spot.depth) == ("soft_spot", "5+900", "6+300", 1.5)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (ADOPT.replace("\n", "\r\n"), "utf-8-sig"),
        (ADOPT.replace("\n", "\r").replace(" ", "\N{NO-BREAK SPACE}"), "utf-8"),
        (ADOPT, "utf-16"),
        (ADOPT, "cp1252"),
        (ADOPT.replace("4.5", '"4,5 %"').replace("cbr", "CBR").replace("[[adopt]]", "[Adopt]"), "utf-8"),
    ],
)
def test_a_file_as_people_save_it_reads_as_a_clean_one(read, text, encoding):
    (entry,) = read(text, encoding)
    assert (entry.kind, entry.start, entry.end, entry.cbr, entry.reason) == (
        "adopt",
        "0+000",
        "1+000",
        4.5,
        "Café bend",
    )


@pytest.mark.parametrize("text", ["", "format_version = 1\n", "# nothing yet\n"])
def test_a_file_may_hold_no_decision(read, text):
    assert read(text) == []


def test_a_depth_may_state_its_unit(read):
    (entry,) = read('[[soft_spot]]\nfrom = 0\nto = 50\ndepth = "5 ft"\nreason = "Pond"')
    assert entry.depth == pytest.approx(1.524)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("format_version = 2", "format version 2.*Upgrade"),
        (ADOPT.replace("adopt", "adopts"), "Did you mean 'adopt'"),
        ('sample = "TP1"', "not a kind of decision"),
        (ADOPT + ADOPT.replace("cbr", "cbrr"), r"line 6: \[\[adopt\]\] number 2 .* Did you mean 'cbr'"),
        (ADOPT.replace("Café bend", " "), "has no reason"),
        (ADOPT.replace('to = "1+000"\n', ""), "has no to"),
        (ADOPT.replace('"1+000"', "1+000"), "line 3.*straight quotes"),
        (ADOPT.replace("4.5", "0"), "must be a CBR"),
        (ADOPT.replace("4.5", "nan"), "must be a CBR"),
        (ADOPT.replace("4.5", "true"), "one text or number"),
        (ADOPT + "CBR = 9", "in two ways"),
        (ADOPT + ADOPT.replace("adopt", "Adopt"), "in two ways"),
        ('[[soft_spot]]\nfrom = 0\nto = 50\ndepth = 1500\nreason = "Pond"', "0.05 to 30 metres"),
        ('[[reject]]\nreason = "Odd"', "names no test"),
        ('[[reject]]\nsample = ["A", "B"]\nreason = "Odd"', "separate"),
        pytest.param("a = " + "[" * 5000, "nested too deeply|not TOML", id="nested"),
        pytest.param("[[reject]]\n" * (MOST_DECISIONS + 1), "over 10,000 decisions", id="many"),
        pytest.param("#" * (MAX_BYTES + 1), "over 5 MB", id="large"),
    ],
)
def test_a_fault_is_named_with_its_file_and_remedy(read, text, message):
    with pytest.raises(InputError, match=message) as error:
        read(text)
    assert "mine.toml" in str(error.value)


def test_a_missing_file_is_named():
    with pytest.raises(InputError, match=r"nowhere\.toml.*--decisions"):
        read_decisions(Path("nowhere.toml"))
