import textwrap

import pytest
import xlsxwriter

from cbr_gis.samples import read_samples
from cbr_gis.settings import Settings


@pytest.fixture
def saved(tmp_path):
    """Save text as a file, and give its path."""

    def save(text, name="samples.csv", encoding="utf-8"):
        path = tmp_path / name
        path.write_bytes((textwrap.dedent(text).strip("\n") + "\n").encode(encoding))
        return path

    return save


@pytest.fixture
def read(saved):
    """The table that a text gives, with any settings."""
    return lambda text, **options: read_samples(saved(text), Settings(**options)).table


@pytest.fixture
def workbook(tmp_path):
    """Save sheets of rows as a workbook. `merged` ranges are of the first sheet."""

    def save(sheets, merged=(), hidden=()):
        path = tmp_path / "results.xlsx"
        with xlsxwriter.Workbook(path, {"strings_to_formulas": False}) as book:
            for name, rows in sheets.items():
                sheet = book.add_worksheet(name)
                for cells in merged if sheet.index == 0 else ():
                    sheet.merge_range(cells, "")
                for number, row in enumerate(rows):
                    sheet.write_row(number, 0, row)
                if name in hidden:
                    sheet.hide()
        return path

    return save
