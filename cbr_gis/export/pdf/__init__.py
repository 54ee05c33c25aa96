"""strip_plan.pdf: a summary, the schedules and the strip plan, on A3 sheets."""

from pathlib import Path

from cbr_gis.export.pdf.layout import check
from cbr_gis.result import MapResult

__all__ = ["check", "write"]


def write(result: MapResult, path: Path) -> None:
    """Write the sheets. The same result gives the same bytes."""
    # Imported here, so that checking loads no drawing library.
    from cbr_gis.export.pdf.document import write_document

    check(result.alignment, result.settings)
    write_document(result, path)
