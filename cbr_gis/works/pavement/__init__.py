"""From a section's CBR and the traffic to the layers of its pavement."""

from cbr_gis.works.pavement.effective import effective_cbr, thickness_for_cbr

__all__ = ["effective_cbr", "thickness_for_cbr"]
