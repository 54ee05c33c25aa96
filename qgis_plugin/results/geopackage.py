"""The tables of a corridor.gpkg, of any format that has been released."""

from __future__ import annotations

import hashlib
import json
import re
import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from functools import lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ..errors import PluginError

_LATEST_FORMAT = 3
_JSON = ("inputs", "notation", "strips", "units", "record", "long_section")
_METRIC = {
    "length": {"symbol": "m"},
    "depth": {"symbol": "m", "pattern": ".2f"},
    "thickness": {"symbol": "mm"},
    "volume": {"symbol": "m³"},
}

Record = dict[str, Any]
"""A row of a table, by column."""


class GeoPackage:
    """Holds the file open until `close`. A table that an earlier format lacks is empty, and such a column is None."""

    def __init__(self, path: Path) -> None:
        self.path = path
        # With an empty host, since SQLite refuses the server of a network share there.
        uri = f"file://{'' if path.as_posix().startswith('/') else '/'}{quote(path.as_posix())}?mode=ro"
        self._columns: dict[str, list[str]] = {}
        try:
            self._database = sqlite3.connect(uri, uri=True)
            run = self.rows("run")[0]
            if run["format_version"] > _LATEST_FORMAT:
                raise PluginError(f"{path} was made by cbr-gis {run['version']}. Upgrade the plugin.")
            self.run = _latest(run)
        except (sqlite3.Error, LookupError, TypeError, ValueError) as error:
            raise PluginError(f"{path} is not a corridor map. Choose the corridor.gpkg of a run.") from error

    def close(self) -> None:
        """Let go of the file."""
        self._database.close()

    def copy_to(self, path: Path) -> None:
        """Write a copy of what is open, even if the file has since been replaced."""
        with closing(sqlite3.connect(path)) as copy:
            copy.execute("PRAGMA synchronous = OFF")
            self._database.backup(copy)

    def wrote(self, kind: str) -> bool:
        """Whether the run was asked for this kind of output, such as pdf."""
        only = re.search(r"^only = \[([^]]*)\]", self.run["settings"], re.MULTILINE)
        return only is None or not only[1].strip() or f'"{kind}"' in only[1]

    def was_made_from(self, file: Path) -> bool:
        """Whether a file, as it is now, was an input."""
        try:
            stat = file.stat()
            checksum = _checksum(file, stat.st_mtime_ns, stat.st_size)
        except OSError:
            return False
        return any(each["sha256"] == checksum for each in self.run["inputs"])

    def columns(self, table: str) -> list[str]:
        """The names of a table's attributes."""
        if table not in self._columns:
            # Only of a plain table, since a view in a file that was sent by someone else could run any query.
            query = (
                "SELECT c.name FROM sqlite_master t, pragma_table_info(t.name) c WHERE t.type = 'table' AND t.name = ?"
            )
            names = self._database.execute(query + " ORDER BY c.cid", (table,)).fetchall()
            self._columns[table] = [name for (name,) in names if name != "geom"]
        return self._columns[table]

    def rows(self, table: str, where: str = "1", *values: Any, columns: Sequence[str] = ()) -> list[Record]:
        """A table's rows that meet a condition, with a ? for each of the values. Each has a `strip`."""
        names = list(dict.fromkeys([*(columns or self.columns(table)), "strip"]))
        return [dict(zip(names, row)) for row in self.select(table, names, where, *values)]

    def select(self, table: str, columns: Sequence[str], where: str = "1", *values: Any) -> list[tuple[Any, ...]]:
        """As `rows`, but each is a tuple."""
        present = self.columns(table)
        if not present:
            return []
        absent = {"strip": "''"}
        named = [
            _quoted(name) if name in present else f"{absent.get(name, 'NULL')} AS {_quoted(name)}" for name in columns
        ]
        # The table and the condition are the plugin's own text.
        query = f"SELECT {', '.join(named)} FROM {_quoted(table)} WHERE {where}"
        return self._database.execute(query, values).fetchall()


def _latest(run: Record) -> Record:
    """The `run` row with its JSON read, and with what an earlier format lacks. Any other absent text is blank."""
    summary, warnings = run["summary"].splitlines(), bool(run["simulated"]) + (not run["calibrated"])
    earlier = {
        "warnings": "\n".join(summary[:warnings]),
        "answer": summary[warnings],
        "strips": [""],
        "units": _METRIC,
        "record": {"Notes": run["notes"].splitlines()},
        "long_section": {"low": 0.3, "high": 100, "ticks": [1, 10, 100, 3, 30]},
    }
    stored = {name: json.loads(value) if name in _JSON else value for name, value in run.items()}
    return defaultdict(str, {**earlier, **stored})


@lru_cache(maxsize=100)
def _checksum(file: Path, *_changes_with: int) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
