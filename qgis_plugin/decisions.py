"""Adding to a job's decisions file, and taking back. It is edited as text, so what a person typed there stays."""

from __future__ import annotations

import codecs
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from qgis.PyQt.QtCore import QIODevice, QSaveFile

from .errors import PluginError

FILE_NAME = "decisions.toml"
_NEW_FILE = (
    "# Decisions of the engineer, each with its reason. QGIS adds to this file, and so may you.\nformat_version = 1\n"
)
_STRING = r'''"""(?:\\.|[^\\])*?"{3,5}|\'\'\'.*?'{3,5}|"(?:\\.|[^"\\\n])*"|'[^'\n]*\''''
# Strings and comments are matched too, so that a header inside one is not taken for a header.
_TOKEN = re.compile(
    _STRING + r"""|#[^\n]*|^[ \t]*\[\[[ \t]*["']?(?P<kind>[\w-]+)["']?[ \t]*\]\]""", re.DOTALL | re.MULTILINE
)
_KEY = re.compile(
    rf"""^[ \t]*["']?(?P<key>\w+)["']?[ \t]*=[ \t]*(?P<value>{_STRING}|[^\s#]+)""", re.DOTALL | re.MULTILINE
)

Values = Mapping[str, "str | float"]


class Kind(str, Enum):
    """The kinds of decision, by their names in the file."""

    REJECT = "reject"
    BOUNDARY = "boundary"
    ADOPT = "adopt"
    SOFT_SPOT = "soft_spot"
    TREAT = "treat"
    ACCEPT = "accept"


@dataclass(frozen=True)
class Entry:
    """A decision to add at the file's end. Blank values are left out.

    `earlier` is the number, from 1 among its kind, of an entry that this one replaces. That entry is turned into
    comments, and any of its keys that `values` lacks are copied. With no values, it is withdrawn and nothing is added.
    """

    kind: Kind
    values: Values
    earlier: int = 0


@dataclass(frozen=True)
class Edit:
    """One change to a decisions file, named for the Undo button. `before` is None if there was no file."""

    name: str
    path: Path
    before: bytes | None
    after: bytes


def edited(path: Path, entries: Sequence[Entry], name: str = "") -> Edit:
    """What these entries would make of the file. Nothing is written."""
    before = _read(path)
    text, encoding = _decode(before or _NEW_FILE.encode())
    newline = "\r\n" if "\r\n" in text else "\n"
    spans = [_span(text, each, path) if each.earlier else (0, 0) for each in entries]
    added = []
    for entry, (start, end) in zip(entries, spans):
        keys = {match["key"].lower(): match["value"] for match in _KEY.finditer(text[start:end])}
        keys.update({key: _toml(value) for key, value in entry.values.items()})
        lines = [f"{key} = {value}" for key, value in keys.items() if value != '""']
        added += ["", f"[[{entry.kind.value}]]", *lines] if entry.values else []
    for start, end in sorted(set(spans), reverse=True):
        text = text[:start] + re.sub(r"^(?=[ \t]*[^\s#])", "# ", text[start:end], flags=re.MULTILINE) + text[end:]
    if added:
        text += newline * (not text.endswith("\n")) + newline.join(added) + newline
    return Edit(name, path, before, _encode(text, encoding))


def save(edit: Edit) -> Edit:
    """Write the file. The old one stays whole until the new one is."""
    file = QSaveFile(str(edit.path))
    if not (file.open(QIODevice.OpenModeFlag.WriteOnly) and file.write(edit.after) >= 0 and file.commit()):
        raise PluginError(f"{edit.path} cannot be written ({file.errorString()}), so nothing was changed.")
    return edit


def undo(edit: Edit) -> None:
    """Put the file back as it was, unless that would lose something typed in it since."""
    if _read(edit.path) != edit.after:
        raise PluginError(
            f"{edit.path} has been edited since, so nothing was undone. Right-click the decision and withdraw it."
        )
    save(Edit(edit.name, edit.path, edit.after, edit.before or _NEW_FILE.encode()))


def _span(text: str, entry: Entry, path: Path) -> tuple[int, int]:
    """Where the entry's earlier one stands in the text."""
    headers = [match for match in _TOKEN.finditer(text) if match["kind"]]
    ends = [*(match.start() for match in headers[1:]), len(text)]
    kinds = [match["kind"].lower().replace("-", "_") for match in headers]
    spans = [(match.start(), end) for match, end, kind in zip(headers, ends, kinds) if kind == entry.kind.value]
    if entry.earlier > len(spans):
        raise PluginError(f"That decision is not a [[{entry.kind.value}]] entry of {path}. Change it there by hand.")
    return spans[entry.earlier - 1]


def _toml(value: str | float) -> str:
    return (
        json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f") if isinstance(value, str) else f"{value:.10g}"
    )


def _decode(content: bytes) -> tuple[str, str]:
    """The text, and an encoding that gives the same bytes back. Bytes that are not UTF-8 pass through as Latin-1."""
    for mark, encoding in ((codecs.BOM_UTF16_LE, "utf-16-le"), (codecs.BOM_UTF16_BE, "utf-16-be")):
        if content.startswith(mark):
            return content.decode(encoding), encoding
    try:
        return content.decode("utf-8"), "utf-8"
    except UnicodeDecodeError:
        return content.decode("latin-1"), "latin-1"


def _encode(text: str, encoding: str) -> bytes:
    try:
        return text.encode(encoding)
    except UnicodeEncodeError:
        raise PluginError("The decisions file cannot hold some of those letters. Save it as UTF-8 first.") from None


def _read(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise PluginError(f"{path} cannot be read: {error.strerror}.") from error
