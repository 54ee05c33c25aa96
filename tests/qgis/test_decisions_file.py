"""The decisions file is edited as text: what a person typed stays, and the engine's reader gets what was meant."""

import codecs
import json
import random

import pytest
from cbr_corridor import decisions
from cbr_corridor.decisions import Entry, Kind
from cbr_corridor.errors import PluginError
from driving import engine_python

TYPED = '''# Agreed with the client.
format_version = 1

[[reject]]   # the first
sample = "TP1"
reason = """Disturbed; the laboratory wrote
[[reject]]
on the sheet"""

# [[reject]]
[[adopt]]
from = "0+000"
to = "0+500"
cbr = 4
reason = 'Gravel # mostly'

  [[ reject ]]
  hole = "TP2"
  reason = "Off the line"'''


@pytest.fixture
def path(tmp_path):
    return tmp_path / "decisions.toml"


def add(path, kind, values, earlier=0):
    return decisions.save(decisions.edited(path, [Entry(kind, values, earlier)]))


def withdraw(path, kind, entry):
    return add(path, kind, {}, entry)


def parsed(path):
    script = "import json, sys, tomllib; print(json.dumps(tomllib.load(open(sys.argv[1], 'rb'))))"
    return json.loads(engine_python("-c", script, path))


def test_any_reason_is_read_back_as_it_was_typed(path):
    chance = random.Random(0)
    pieces = ['"', "'", '"""', "\\", "\n", "\r", "\t", "\x00", "\x7f", "#", "[[adopt]]", "é", "路", "🚧", " = "]
    reasons = ["".join(chance.choices(pieces, k=6)) for _ in range(60)]
    for reason in reasons:
        add(path, Kind.ADOPT, {"cbr": 2.5, "strip": "", "reason": reason})
    for entry in (60, 31, 1):
        withdraw(path, Kind.ADOPT, entry)
        del reasons[entry - 1]
    assert parsed(path) == {"format_version": 1, "adopt": [{"cbr": 2.5, "reason": each} for each in reasons]}


@pytest.mark.parametrize(
    ("mark", "encoding", "newline"),
    [(b"", "utf-8", "\n"), (codecs.BOM_UTF8, "utf-8", "\r\n"), (codecs.BOM_UTF16_LE, "utf-16-le", "\r\n")],
)
def test_a_typed_file_keeps_its_bytes_and_undo_gives_them_back(path, mark, encoding, newline):
    typed = mark + TYPED.replace("\n", newline).encode(encoding)
    path.write_bytes(typed)
    edit = add(path, Kind.BOUNDARY, {"at": "3+900", "reason": "Pont à l'étude"})
    added = '\n\n[[boundary]]\nat = "3+900"\nreason = "Pont à l\'étude"\n'
    assert path.read_bytes() == typed + added.replace("\n", newline).encode(encoding)
    decisions.undo(edit)
    assert path.read_bytes() == typed


@pytest.mark.parametrize(("entry", "left"), [(1, "hole"), (2, "sample")])
def test_a_withdrawn_decision_stays_as_a_comment(path, entry, left):
    path.write_text(TYPED)
    withdraw(path, Kind.REJECT, entry)
    [reject], [adopt] = parsed(path)["reject"], parsed(path)["adopt"]
    assert left in reject and adopt["reason"] == "Gravel # mostly"
    assert [line.lstrip("# ") for line in path.read_text().splitlines()] == [
        line.lstrip("# ") for line in TYPED.splitlines()
    ]


def test_an_amended_decision_keeps_its_other_keys_and_leaves_a_record(path):
    path.write_text(TYPED)
    before = parsed(path)
    entries = [Entry(Kind.ADOPT, {"to": "0+650"}, 1), Entry(Kind.REJECT, {"sample": "", "hole": "TP1"}, 1)]
    decisions.save(decisions.edited(path, entries))
    assert parsed(path)["adopt"] == [{"from": "0+000", "to": "0+650", "cbr": 4, "reason": "Gravel # mostly"}]
    assert parsed(path)["reject"] == [before["reject"][1], {"hole": "TP1", "reason": before["reject"][0]["reason"]}]
    assert '# to = "0+500"' in path.read_text()


def test_undo_never_loses_what_was_typed_since(path):
    edit = add(path, Kind.REJECT, {"hole": "TP2", "reason": "Off the line"})
    path.write_text(path.read_text() + "# Checked\n")
    with pytest.raises(PluginError, match="edited since"):
        decisions.undo(edit)
    assert path.read_text().endswith("# Checked\n")


def test_a_file_that_cannot_be_written_is_named(tmp_path):
    with pytest.raises(PluginError, match=r"decisions\.toml cannot be written"):
        add(tmp_path / "gone" / "decisions.toml", Kind.REJECT, {"hole": "TP2"})
