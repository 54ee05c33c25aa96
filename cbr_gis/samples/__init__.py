"""Laboratory and field results, from tables, point layers and AGS files, as one checked table."""

from cbr_gis.samples.reading import read_samples
from cbr_gis.samples.schema import FIELDS, LOCATION_FIELDS, STRENGTH_FIELDS, Samples, Status, add_note

__all__ = ["FIELDS", "LOCATION_FIELDS", "STRENGTH_FIELDS", "Samples", "Status", "add_note", "read_samples"]
