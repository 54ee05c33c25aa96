"""strip_plan.pdf: a summary, the schedules and the strip plan, on A3 sheets."""

from pathlib import Path

from cbr_gis.alignment import Alignment
from cbr_gis.export.pdf.layout import check_size
from cbr_gis.export.pdf.logo import read_logo
from cbr_gis.result import MapResult
from cbr_gis.settings import Settings

__all__ = ["check", "write"]


def check(alignment: Alignment, settings: Settings) -> None:
    """Refuse too many sheets, or a logo that cannot be drawn."""
    check_size(alignment, settings)
    if settings.logo:
        read_logo(settings.logo)


def write(result: MapResult, path: Path) -> None:
    """Write the sheets. The same result gives the same bytes."""
    # Imported here, so that checking loads no drawing library.
    from cbr_gis.export.pdf.document import write_document

    check_size(result.alignment, result.settings)
    write_document(result, path)
