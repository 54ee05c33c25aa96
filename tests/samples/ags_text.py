"""Small AGS 4 files."""

import csv
import io


def ags4(*groups):
    """Each group is NAME|headings|units|row|row, with commas between cells."""
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_ALL)
    for group in groups:
        name, headings, units, *rows = (part.split(",") for part in group.split("|"))
        writer.writerows(
            [["GROUP", *name], ["HEADING", *headings], ["UNIT", *units], *(["DATA", *row] for row in rows)]
        )
    return text.getvalue()
