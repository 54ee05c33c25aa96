"""What a job's title block says, for the sheets, the workbook and the drawing."""

from cbr_gis.settings import OPTIONS, Settings

_FIELDS = ("firm", "client", "drawing_number", "revision", "drawn_by", "date")


def title_block(settings: Settings) -> dict[str, str]:
    """The fields that were given, by their labels.

    >>> title_block(Settings(drawing_number="G-101", revision="B"))
    {'Drawing number': 'G-101', 'Revision': 'B'}
    """
    return {OPTIONS[name].label: value for name in _FIELDS if (value := getattr(settings, name))}
