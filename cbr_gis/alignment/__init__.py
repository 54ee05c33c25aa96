"""Files to routes, and between chainage and coordinates."""

from cbr_gis.alignment.network import Alignment, Origin
from cbr_gis.alignment.reading import read_routes
from cbr_gis.alignment.route import Route

__all__ = ["Alignment", "Origin", "Route", "read_routes"]
