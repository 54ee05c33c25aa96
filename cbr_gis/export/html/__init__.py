"""map.html: one file that opens on the answer and draws with no network."""

import json
from pathlib import Path

from markupsafe import Markup
from xstatic.pkg import leaflet

from cbr_gis import __version__
from cbr_gis.export import palette
from cbr_gis.export.html import base_map
from cbr_gis.export.html.data import page_data
from cbr_gis.export.html.tables import schedules, set_aside
from cbr_gis.export.templates import render
from cbr_gis.result import CorridorMap

_HERE = Path(__file__).parent
_LEAFLET = Path(leaflet.BASE_DIR)
SCRIPTS = _HERE / "scripts"
# Each script uses those before it.
_SCRIPT_ORDER = ("road", "chainage", "symbols", "frame", "picture", "plan", "section", "readout", "page")
_STYLE_ORDER = ("answer", "map", "schedules", "layout")


def write(result: CorridorMap, path: Path) -> None:
    """Write the page."""
    on_earth = result.alignment.crs is not None
    data = page_data(result)
    page = render(
        "export/html/page.html",
        result=result,
        lengths=result.lengths,
        totals=result.quantities.iloc[-1],
        views=palette.views(result.settings.threshold, result.cbr_label),
        palette=palette,
        sample_kinds=data["samples"]["kindsPresent"],
        high_fill=(result.profile["earthworks"] == "high_fill").any(),
        tables=schedules(result),
        set_aside=set_aside(result),
        base_maps=base_map.PROVIDERS if on_earth else {},
        map=base_map.leaflet_map(on_earth),
        # With no "<" in it, nothing that a user typed can end the script element.
        data=Markup(json.dumps(data, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")),
        css=_inline(_LEAFLET / "leaflet.css", *(_HERE / "styles" / f"{name}.css" for name in _STYLE_ORDER)),
        leaflet=_inline(_LEAFLET / "leaflet.js").partition("//# sourceMappingURL")[0],
        scripts=_inline(*(SCRIPTS / f"{name}.js" for name in _SCRIPT_ORDER)),
        version=__version__,
    )
    path.write_bytes(page.encode())


def _inline(*files: Path) -> Markup:
    return Markup("\n".join(file.read_text(encoding="utf-8") for file in files))
