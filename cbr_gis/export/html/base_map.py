"""The folium map on which the page draws, and the base maps that the reader may switch on."""

from typing import NamedTuple

import folium
from markupsafe import Markup

# These need neither a key nor a Referer header, which a page opened from a file cannot send.
PROVIDERS = {
    "Esri.WorldTopoMap": "Topographic (Esri)",
    "Esri.WorldImagery": "Aerial (Esri)",
    "OpenTopoMap": "OpenTopoMap",
}
_DEEPEST_TILES = 17  # beyond this, rural areas have no tiles, so these are enlarged


class LeafletMap(NamedTuple):
    """Folium's markup. The script defines `map_corridor`, and `tile_layer_0` onwards for the providers."""

    element: Markup
    script: Markup


def leaflet_map(on_earth: bool) -> LeafletMap:
    """An empty map: Web Mercator, or plain metres for a local grid."""
    plan = folium.Map(
        tiles=None,
        crs="EPSG3857" if on_earth else "Simple",
        control_scale=True,
        zoom_snap=0,
        wheel_px_per_zoom_level=40,
    )
    plan._id = "corridor"  # folium's own names are random, and the same input must give the same page
    for number, provider in enumerate(PROVIDERS if on_earth else ()):
        # Not shown, because asking for a tile tells the provider where the site is.
        tiles = folium.TileLayer(provider, show=False, max_zoom=22, max_native_zoom=_DEEPEST_TILES)
        tiles._id = str(number)
        tiles.add_to(plan)

    figure = folium.Figure()
    figure.add_child(plan)
    plan.render()
    # The figure's header is left out: it links to libraries on the web.
    return LeafletMap(Markup(figure.html.render()), Markup(figure.script.render()))
