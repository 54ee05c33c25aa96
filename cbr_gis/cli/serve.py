"""`cbr-gis serve`: an engine that stays alive for the QGIS plugin, so that a change of design needs no new fit.

Each line of standard input is a request in JSON: `arguments`, the command line of `map` or `compare`, and `trial`,
which asks for the design's figures and writes nothing. The events of `--json` follow on standard output, and end with
a result or an error. It stops when its input closes.
"""

import json
from argparse import Namespace
from pathlib import Path
from typing import Any

import pandas as pd

from cbr_gis.cli.arguments import settings_of
from cbr_gis.export import FILE_NAMES, gpkg
from cbr_gis.io.authorship import fingerprint, read_record
from cbr_gis.io.publish import publishing
from cbr_gis.pipeline import CorridorMap, map_corridor


class KeptJob:
    """The last job that was mapped. It is fitted again only if its samples, alignment or settings call for that."""

    def __init__(self) -> None:
        self._result: CorridorMap | None = None
        self._sources: tuple[list[str], str | None] = ([], None)
        self._written: tuple[CorridorMap, bytes] | None = None

    def answer(self, args: Namespace, trial: bool = False) -> dict[str, Any]:
        """Carry out one request to map."""
        result = self._mapped(args)
        if trial:
            return {"summary": [], "outputs": {}, **_figures(result)}
        design = fingerprint(result)
        draft = result.settings.only == ("gpkg",)
        outputs = self._write_geopackage(result, args.out, design) if draft else result.write(args.out)
        current = [name for name, entry in read_record(args.out).items() if entry.design == design]
        stale = [name for name in FILE_NAMES.values() if name not in current and (args.out / name).exists()]
        return {"summary": [], "outputs": outputs, "stale": stale}

    def _mapped(self, args: Namespace) -> CorridorMap:
        settings = settings_of(args)
        sources = args.samples, args.alignment
        if self._result is None or sources != self._sources:
            self._result = self._written = None  # so that two jobs are never in memory
            self._result, self._sources = map_corridor(*sources, None, settings), sources
        else:
            self._result = self._result.redesign(**vars(settings))
        return self._result

    def _write_geopackage(self, result: CorridorMap, out: Path, design: str) -> dict[str, Path]:
        """Only the layers that changed are written, into a copy, which then takes the file's place in one move."""
        name = FILE_NAMES["gpkg"]
        with publishing(out, result.sources, design, FILE_NAMES.values()) as staging:
            gpkg.write(result, staging / name, self._written)
            self._written = result, (staging / name).read_bytes()
        return {"gpkg": out / name}


def _figures(result: CorridorMap) -> dict[str, Any]:
    def records(table: pd.DataFrame) -> list[dict[str, Any]]:
        return json.loads(pd.DataFrame(table).drop(columns="geometry", errors="ignore").to_json(orient="records"))

    return {
        "totals": records(result.quantities)[-1],
        "design_sections": records(result.design_sections),
        "decisions": records(result.decisions),
    }
