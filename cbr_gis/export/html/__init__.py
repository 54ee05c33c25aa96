"""map.html: one file that opens on the answer and draws with no network."""

from pathlib import Path
from typing import Any

import pandas as pd
from markupsafe import Markup
from xstatic.pkg import leaflet

from cbr_gis import __version__
from cbr_gis.export import palette, wording
from cbr_gis.export.html import packing
from cbr_gis.export.html.details import detail_data
from cbr_gis.export.html.drawing import drawing_data
from cbr_gis.export.html.figures import figures
from cbr_gis.export.html.numbering import Numbering
from cbr_gis.export.html.tables import page_tables
from cbr_gis.export.sample_kinds import marked_samples
from cbr_gis.export.templates import render
from cbr_gis.messages import WarningNote
from cbr_gis.result import MapResult

_HERE = Path(__file__).parent
_LEAFLET = Path(leaflet.BASE_DIR)
SCRIPTS = _HERE / "scripts"
# The last two start the page, so they follow all that they use.
_SCRIPT_ORDER = (
    "packed", "road", "chainage", "text", "symbols", "picture", "plan", "section", "gestures", "holes", "readout",
    "schedules", "paper", "page", "controls",
)  # fmt: skip
_STYLE_ORDER = ("answer", "map", "keys", "holes", "schedules", "layout", "paper")
# A page opened from a file sends no Referer and holds no key. docs/page.md says which providers that rules out.
_OPEN_TOPO_MAP = {
    "name": "OpenTopoMap",
    "address": "https://{s}.tile.opentopomap.org/{z}/{x}/{y}.png",
    "deepest": 17,  # beyond this zoom, tiles are enlarged
    "credit": 'Map data © <a href="https://www.openstreetmap.org/copyright">OpenStreetMap</a> contributors, SRTM | '
    'Style © <a href="https://opentopomap.org">OpenTopoMap</a> '
    '(<a href="https://creativecommons.org/licenses/by-sa/3.0/">CC BY-SA</a>)',
}


def write(result: MapResult, path: Path) -> None:
    """Write the page."""
    numbering, tables, maps = Numbering(result), page_tables(result), _base_maps(result)
    samples = pd.DataFrame(marked_samples(result))
    data: dict[str, Any] = drawing_data(result, samples, numbering) | {
        "schedules": {table.schedule.layer: table.data(numbering) for table in tables},
        "baseMaps": maps,
    }
    page = render(
        "export/html/page.html",
        result=result,
        figures=figures(result),
        views=palette.views(result.settings.threshold, result.cbr_label),
        palette=palette,
        line_note=wording.line_note(result),
        labels=data["longSection"]["labels"],
        record=_record(result),
        alerts=_alerts(result),
        ground=data["ground"].values(),
        strips=data["strips"],
        present=_present(result, samples, data),
        tables=tables,
        base_maps=maps,
        data=packing.as_json(data),
        details=packing.compressed(detail_data(result, samples, numbering)),
        css=_inline(_LEAFLET / "leaflet.css", *(_HERE / "styles" / f"{name}.css" for name in _STYLE_ORDER)),
        leaflet=_inline(_LEAFLET / "leaflet.js").partition("//# sourceMappingURL")[0],
        scripts=_inline(*(SCRIPTS / f"{name}.js" for name in _SCRIPT_ORDER)),
        version=__version__,
    )
    path.write_bytes(page.encode())


def _base_maps(result: MapResult) -> list[dict[str, Any]]:
    """Those that the reader may switch on. None is on at first: a request for tiles shows where the site is."""
    if result.alignment.crs is None:
        return []
    own = {"name": "Office's own", "address": result.settings.tiles, "deepest": 18, "credit": ""}
    return [own, _OPEN_TOPO_MAP] if result.settings.tiles else [_OPEN_TOPO_MAP]


def _alerts(result: MapResult) -> list[str]:
    """The warnings that do not head every output. Those on the inputs come first, as any may hide weak ground."""
    every = (*result.notes, *result.revision_notes, *result.alerts)
    return list(dict.fromkeys(note for note in every if isinstance(note, WarningNote)))


def _record(result: MapResult) -> dict[str, list[str]]:
    """The foot of the page, under headings."""
    findings = filter(None, [result.weak_extent, result.two_ways, result.trade_off, *result.revision_notes])
    basis = {"Findings": list(findings), "Basis of the design": [*result.design_basis, *result.pavement_basis]}
    return basis | wording.calculation_record(result)


def _present(result: MapResult, samples: pd.DataFrame, data: dict) -> set[str]:
    """What is drawn, and so needs a key: kinds of sample, earthworks, tables of points, and bounds."""
    points = (name for name, table in data["ofRoutes"].items() if any(table["counts"]))
    bounds = ["bound"] if samples["shown_text"].str.startswith(("<", ">")).any() else []
    return {*data["ofRoutes"]["samples"]["shownAs"]["texts"], *result.profile["earthworks"].unique(), *points, *bounds}


def _inline(*files: Path) -> Markup:
    return Markup("\n".join(file.read_text(encoding="utf-8") for file in files))
