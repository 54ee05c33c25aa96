"""subgrade_report.docx: the written report, as an editable Word document."""

from pathlib import Path

from cbr_gis.alignment import Alignment
from cbr_gis.result import MapResult
from cbr_gis.settings import Settings


def check(_: Alignment, settings: Settings) -> None:
    """Refuse a template that cannot be used."""
    if settings.template:
        from cbr_gis.export.docx.template import open_template

        open_template(settings.template)


def write(result: MapResult, path: Path) -> None:
    """Write the report. The same result gives the same bytes."""
    # Imported here, so that checking loads neither python-docx nor Matplotlib unless it must.
    from cbr_gis.export.docx.report import compose

    compose(result).save(path)
