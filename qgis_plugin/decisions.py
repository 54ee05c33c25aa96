"""Adding to a job's decisions file, and taking back. It is edited as text, so what a person typed there stays."""

from __future__ import annotations

import codecs
import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from qgis.PyQt.QtCore import QIODevice, QSaveFile

FILE_NAME = "decisions.toml"
_NEW_FILE = (
    "# Decisions of the engineer, each with its reason. QGIS adds to this file, and so may you.\nformat_version = 1\n"
)
# Strings and comments are matched too, so that a header inside one is not taken for a header.
_TOKEN = re.compile(
    r'''"""(?:\\.|[^\\])*?"{3,5}|\'\'\'.*?'{3,5}|"(?:\\.|[^"\\\n])*"|'[^'\n]*'|#[^\n]*'''
    r"""|^[ \t]*\[\[[ \t]*["']?(?P<kind>[\w-]+)["']?[ \t]*\]\]""",
    re.DOTALL | re.MULTILINE,
)


class Kind(str, Enum):
    """The kinds of decision, by their names in the file."""

    REJECT = "reject"
    BOUNDARY = "boundary"
    ADOPT = "adopt"
    SOFT_SPOT = "soft_spot"


class DecisionError(Exception):
    """The file was left as it was. The message is fit to show."""


@dataclass(frozen=True)
class Edit:
    """One change to a decisions file, named for the Undo button. `before` is None if there was no file."""

    name: str
    path: Path
    before: bytes | None
    after: bytes


def add(path: Path, kind: Kind, values: Mapping[str, str | float], name: str) -> Edit:
    """Add an entry at the end. Blank values are left out."""
    lines = [f"[[{kind.value}]]", *(f"{key} = {_toml(value)}" for key, value in values.items() if value != "")]
    before = _read(path)
    text, encoding = _decode(before or _NEW_FILE.encode())
    newline = "\r\n" if "\r\n" in text else "\n"
    text += newline * (1 if text.endswith("\n") else 2) + newline.join(lines) + newline
    return _write(Edit(name, path, before, _encode(text, encoding)))


def withdraw(path: Path, kind: Kind, entry: int, name: str) -> Edit:
    """Turn the entry with this number among its kind, counted from 1, into comments. So the record stays."""
    before = _read(path)
    text, encoding = _decode(before or b"")
    headers = [match for match in _TOKEN.finditer(text) if match["kind"]]
    ends = [*(match.start() for match in headers[1:]), len(text)]
    kinds = [match["kind"].lower().replace("-", "_") for match in headers]
    spans = [(match.start(), end) for match, end, each in zip(headers, ends, kinds) if each == kind.value]
    if not 0 < entry <= len(spans):
        raise DecisionError(f"That decision is not a [[{kind.value}]] entry of {path}. Remove it there by hand.")
    start, end = spans[entry - 1]
    commented = re.sub(r"^(?=[ \t]*[^\s#])", "# ", text[start:end], flags=re.MULTILINE)
    return _write(Edit(name, path, before, _encode(text[:start] + commented + text[end:], encoding)))


def undo(edit: Edit) -> None:
    """Put the file back as it was, unless that would lose something typed in it since."""
    if _read(edit.path) != edit.after:
        raise DecisionError(
            f"{edit.path} has been edited since, so nothing was undone. Right-click the decision and withdraw it."
        )
    _write(Edit(edit.name, edit.path, edit.after, edit.before or _NEW_FILE.encode()))


def checksum(path: Path) -> str:
    """The SHA-256 of the file, as a result records it of its inputs."""
    return hashlib.sha256(_read(path) or b"").hexdigest()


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
        raise DecisionError("The decisions file cannot hold some of those letters. Save it as UTF-8 first.") from None


def _read(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise DecisionError(f"{path} cannot be read: {error.strerror}.") from error


def _write(edit: Edit) -> Edit:
    file = QSaveFile(str(edit.path))  # The old file stays whole until the new one is.
    if not (file.open(QIODevice.OpenModeFlag.WriteOnly) and file.write(edit.after) >= 0 and file.commit()):
        raise DecisionError(f"{edit.path} cannot be written ({file.errorString()}), so nothing was changed.")
    return edit
