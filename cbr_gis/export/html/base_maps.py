"""The base maps that the reader may switch on. None is on at first: a request for tiles shows where the site is."""

from typing import NamedTuple

from cbr_gis.result import MapResult


class BaseMap(NamedTuple):
    """A source of tiles. Beyond the zoom `deepest`, its tiles are enlarged. `credit` is markup."""

    name: str
    address: str
    deepest: int
    credit: str = ""


# A page opened from a file sends no Referer and holds no key. docs/page.md says which providers that rules out.
OPEN_TOPO_MAP = BaseMap(
    "OpenTopoMap",
    "https://{s}.tile.opentopomap.org/{z}/{x}/{y}.png",
    17,
    'Map data © <a href="https://www.openstreetmap.org/copyright">OpenStreetMap</a> contributors, SRTM | '
    'Style © <a href="https://opentopomap.org">OpenTopoMap</a> '
    '(<a href="https://creativecommons.org/licenses/by-sa/3.0/">CC BY-SA</a>)',
)


def offered_maps(result: MapResult) -> list[BaseMap]:
    """The office's own first. A local grid has none."""
    if result.alignment.crs is None:
        return []
    own = [BaseMap("Office's own", result.settings.tiles, 18)] if result.settings.tiles else []
    return [*own, OPEN_TOPO_MAP]
