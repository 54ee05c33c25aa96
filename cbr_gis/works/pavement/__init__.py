"""From a section's CBR and the traffic to the layers of its pavement."""

from cbr_gis.works.pavement.effective import effective_cbr, thickness_for_cbr
from cbr_gis.works.pavement.method import PavementMethod
from cbr_gis.works.pavement.sections import MORE, WORKING, Pavement, design_pavement, read_pavement

__all__ = [
    "MORE",
    "WORKING",
    "Pavement",
    "PavementMethod",
    "design_pavement",
    "effective_cbr",
    "read_pavement",
    "thickness_for_cbr",
]
