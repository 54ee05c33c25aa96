"""strip_plan.pdf: a summary, the schedules and the strip plan, on A3 sheets."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from cbr_gis.export.pdf.layout import check_size

if TYPE_CHECKING:
    from cbr_gis.result import MapResult

__all__ = ["check_size", "write"]


def write(result: MapResult, path: Path) -> None:
    """Write the sheets. The same result gives the same bytes."""
    # Imported here, so that checking the size loads no drawing library.
    from cbr_gis.export.pdf.document import write_document

    check_size(result.alignment, result.settings)
    write_document(result, path)
