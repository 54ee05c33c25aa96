"""The order in which a road's strips are drawn side by side."""

from cbr_gis.export.long_section import left_to_right

__all__ = ["left_to_right"]
