"""The syntax of AGS 3 and AGS 4 files. Groups and headings are given their AGS 4 names."""

import csv
import re
import tomllib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from difflib import get_close_matches
from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd

from cbr_gis.errors import InputError
from cbr_gis.io.numerals import read_numbers, tidy
from cbr_gis.io.text import read_text
from cbr_gis.messages import WarningNote, count, listing
from cbr_gis.samples.tables.cells import METRES_IN

_AGS3_GROUP, _AGS4_GROUP = re.compile(r' *"?\*\*\??(\w+)'), re.compile(r'(?i) *"?GROUP"?[,;\t] *"?(\w+)')
_UNIT = re.compile(r"(?i) *(?:|%.*|[cmku]?m[23]?|ft|[km]?(?:g|n|pa)|deg.*|min\w*|hh.*|[a-z]+\d?/[a-z/]+\d?) *")
_AGS3_GROUPS = {"HOLE": "LOCA", "GRAD": "GRAT"}
_AGS3_HEADINGS = {"CBRT_BOT": "CBRT_BASE", "HOLE_CHAI": "LOCA_CNGE"}
# A stray separator in these groups' long remarks comes after the cells that are read.
_LENIENT = ("LOCA", "SAMP", "GEOL", "PROJ")
# A line that cannot be read stops the run here, since it may hold a weak result. Elsewhere it is passed over.
_STRENGTH_GROUPS = ("CBRT", "ICBR", "DCPT")
_ABOUT_THE_FILE = ("PROJ", "TRAN", "ABBR", "DICT", "UNIT", "TYPE", "CODE", "FILE")
# The headings whose loss could hide weak ground.
_VITAL = (
    *("LOCA_ID", "LOCA_NATE", "LOCA_NATN", "LOCA_FDEP", "LOCA_TYPE", "GEOL_TOP", "GEOL_BASE", "GEOL_DESC", "SAMP_TOP"),
    *("CBRT_TOP", "ICBR_DPTH", "ICBR_ICBR", "IVAN_DPTH", "IVAN_IVAN"),
)


class _HeadingsError(InputError):
    """A group's headings are missing, or another group's have run into it."""


@dataclass
class _Group:
    headings: list[str] = field(default_factory=list)
    units: list[str] = field(default_factory=list)
    rows: list[list[str]] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)


@dataclass(frozen=True)
class AgsFile:
    """The rows of each group as text, indexed by line number, and the unit of each heading."""

    name: str
    groups: dict[str, pd.DataFrame]
    units: dict[tuple[str, str], str]
    notes: list[str]

    def group(self, name: str, *headings: str) -> pd.DataFrame:
        """A group's rows under the given headings. What the file lacks is blank."""
        rows = self.groups.get(name, pd.DataFrame())
        cells = {each: list(map(str.strip, rows[each].tolist())) if each in rows else "" for each in headings}
        return pd.DataFrame(cells, index=rows.index, dtype=object)

    def meanings(self, heading: str) -> dict[str, str]:
        """What the file says that each code under a heading stands for."""
        rows = self.group("ABBR", "ABBR_HDNG", "ABBR_CODE", "ABBR_DESC")
        return {code: meaning for under, code, meaning in rows.to_numpy() if _ags4_heading(under) == heading}

    def metres(self, name: str, heading: str, usual: str = "m") -> np.ndarray:
        """The values under a heading in metres, by the unit that the file gives it."""
        unit = tidy(self.units.get((name, heading), "")).replace("μ", "u")
        return numbers(self.group(name, heading)[heading]) * (METRES_IN | {"um": 1e-6}).get(unit, METRES_IN[usual])


def numbers(cells: pd.Series) -> np.ndarray:
    """The values of a heading. AGS 3 marks an assumed value with #."""
    codes, distinct = pd.factorize(cells.to_numpy(object))
    return read_numbers(np.array([cell.lstrip("#") for cell in distinct], dtype=object)).value[codes]


def read_ags_file(path: Path, wanted: tuple[str, ...]) -> AgsFile:
    """Parse the `wanted` groups, and only count the rows of the rest."""
    text = read_text(path).rstrip("\x1a \r\n")
    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    if lines[-1].startswith('"') and (lines[-1].count('"') % 2 or lines[-1].endswith('",')):
        raise InputError(f"{path.name} ends in the middle of line {len(lines):,}. Ask for a whole copy of the file.")
    # The dictionary of an AGS 3 file has rows that start with "GROUP", so the first group settles the version.
    version_3 = "**" in next((line for line in lines if _AGS3_GROUP.match(line) or _AGS4_GROUP.match(line)), "")
    opens = (_AGS3_GROUP if version_3 else _AGS4_GROUP).match
    starts = [(at, match) for at, line in enumerate(lines) if (match := opens(line))]
    if not starts:
        raise InputError(f'{path.name} is not an AGS file: no line opens a group with "GROUP" or "**". Check the file.')

    frames: dict[str, list[pd.DataFrame]] = {}
    units: dict[tuple[str, str], str] = {}
    faults = []
    unread: Counter[str] = Counter()
    typed: dict[str, str] = {}
    for (start, match), end in zip(starts, [*(at for at, _ in starts[1:]), len(lines)], strict=True):
        name = _AGS3_GROUPS.get(match[1].upper(), match[1].upper())
        if name not in wanted:
            unread[name] += sum(_is_data(line, version_3) for line in lines[start + 1 : end])
            continue
        group = _Group()
        # A spreadsheet saves the file again with its own separator.
        separator = max(",;\t", key="".join(lines[start : start + 2]).count)
        for number, line in _whole_lines(lines, start, end):
            try:
                cells = _cells(line, len(group.headings), separator)
                _take(group, cells, number, version_3, name)
            except (csv.Error, InputError) as error:
                faults.append(f"{path.name}, line {number:,}, in group {match[1]}: {error}.")
                # After lost headings, every later line would be read under the wrong ones.
                if name in _STRENGTH_GROUPS or isinstance(error, _HeadingsError):
                    raise InputError(f"{faults[-1]} Mend it, or ask for the file again.") from error
        headings = [_ags4_heading(heading) for heading in group.headings]
        typed |= {each: name for each in group.headings[not version_3 :] if name not in _ABOUT_THE_FILE}
        units |= {(name, heading): unit for heading, unit in zip(headings[1:], group.units[1:], strict=False)}
        frame = pd.DataFrame(group.rows, index=group.lines, columns=headings, dtype=object)
        frames.setdefault(name, []).append(frame.loc[:, ~frame.columns.duplicated()])
    notes: list[str] = [
        WarningNote(f"{count(len(faults), 'line')} could not be read. The first is {each}") for each in faults[:1]
    ]
    groups = {name: pd.concat(each).fillna("") if len(each) > 1 else each[0] for name, each in frames.items()}
    ags = AgsFile(path.name, groups, units, notes)
    if unknown := _unknown_headings(ags, typed, version_3):
        notes.append(
            WarningNote(
                f"{path.name} has headings that are not in the AGS dictionary or its own: {listing(unknown)}. "
                "If one is mistyped, mend it, or its values may be lost."
            )
        )
    if listed := [f"{name} ({n:,})" for name, n in unread.most_common() if n and name not in _ABOUT_THE_FILE]:
        notes.append(f"{path.name}: these groups, with their numbers of rows, are not read: {', '.join(listed)}.")
    return ags


def _is_data(line: str, version_3: bool) -> bool:
    start = line[:12].lstrip(' "').upper()
    if version_3:
        return bool(start.strip(',;\t"')) and not start.startswith(("*", "<"))
    return start.startswith("DATA")


def _unknown_headings(ags: AgsFile, typed: dict[str, str], version_3: bool) -> list[str]:
    """Of the headings as typed, each with its group. Those of AGS 3 are judged only by their likeness to known ones."""
    listed = tomllib.loads(files(__package__).joinpath("headings.toml").read_text(encoding="utf-8"))
    known = {f"{start}_{end}" for start, ends in listed.items() for end in ends.split()}
    own = set(map(_ags4_heading, ags.group("DICT", "DICT_HDNG")["DICT_HDNG"]))
    unknown = []
    for heading, group in typed.items():
        name = _ags4_heading(heading)
        if not re.fullmatch(r"[*? ]*\w+_\w+ *", heading):
            unknown.append(heading)
        elif name not in known and name not in own and "?" not in heading:
            missing = known.difference(ags.groups[group])
            if not version_3 or get_close_matches(name, missing.intersection(_VITAL), cutoff=0.85):
                unknown.append(heading)
    return [heading.strip("* ") for heading in unknown]


def _ags4_heading(heading: str) -> str:
    heading = re.sub(r"[ .-]+", "_", heading.strip("*? ").upper())
    prefix, _, rest = heading.partition("_")
    return _AGS3_HEADINGS.get(heading) or f"{_AGS3_GROUPS.get(prefix, prefix)}_{rest}"


def _whole_lines(lines: list[str], start: int, end: int) -> Iterator[tuple[int, str]]:
    """A group's lines with their numbers. A line break inside a quoted remark does not end a line."""
    number, whole = 0, ""
    for at in range(start + 1, end):
        line = lines[at].strip(" ")
        if whole.count('"') % 2 and not re.match(r'"[^",]*",', line):
            whole += " " + line
        elif line.strip(',;\t"'):
            if whole:
                yield number, whole
            number, whole = at + 1, line
    if whole:
        yield number, whole


def _cells(line: str, expected: int, separator: str) -> list[str]:
    # Splitting first copes with an inch mark that was not doubled, which the csv module would misread.
    cells = line[1:-1].split('","')
    if line[0] == line[-1] == '"' and len(cells) == expected:
        return [cell.replace('""', '"') for cell in cells] if line.count('"') > 2 * expected else cells
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True))


def _take(group: _Group, cells: list[str], number: int, version_3: bool, name: str) -> None:
    """Add a line to its group. AGS 4's first cell, which says what the line is, is kept as a column."""
    first, width = cells[0].strip().upper(), len(group.headings)
    if (first[:1] == "*" and re.fullmatch(r"\*\??\w+_\w+", first)) if version_3 else first == "HEADING":
        if group.rows or (width and not version_3):
            raise _HeadingsError("the headings come again, but no new group was opened")
        group.headings += [cell for cell in cells if cell.strip()]
    elif not width:
        raise _HeadingsError("there are no headings before this line")
    elif first == ("<UNITS>" if version_3 else "UNIT"):
        group.units = cells
    elif version_3 and not group.rows and group.units and all(map(_UNIT.fullmatch, cells)):
        # A long line of units ends in a comma, and goes on in the next. A spreadsheet's padding hides where.
        if len(group.units) + len(cells) <= width + 2:
            group.units = group.units[:-1] + cells
    elif first == "<CONT>" and group.rows:
        for at, cell in enumerate(cells[1:width], start=1):
            group.rows[-1][at] += cell
    elif version_3 or first == "DATA":
        if name not in _LENIENT and (any(cells[width:]) or (len(cells) < width and not version_3)):
            raise InputError(f"there are {len(cells)} cells under {width} headings")
        group.rows.append((cells + [""] * width)[:width])
        group.lines.append(number)
    elif first != "TYPE":
        raise InputError("the line does not start with HEADING, UNIT, TYPE or DATA")
