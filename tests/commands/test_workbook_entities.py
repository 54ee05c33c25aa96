import zipfile

import openpyxl
import pytest

from cbr_gis import InputError, check_samples


@pytest.mark.parametrize("member", ["xl/styles.xml", "xl/workbook.xml", "xl/worksheets/sheet1.xml"])
def test_a_workbook_that_defines_entities_is_refused(tmp_path, member):
    book = openpyxl.Workbook()
    book.active.append(["chainage", "cbr"])
    book.active.append([100, 0.05])
    book.active["B2"].number_format = "0%"
    book.save(tmp_path / "plain.xlsx")
    assert check_samples(tmp_path / "plain.xlsx").table["cbr"].tolist() == [5]
    with zipfile.ZipFile(tmp_path / "plain.xlsx") as plain, zipfile.ZipFile(tmp_path / "odd.xlsx", "w") as odd:
        for name in plain.namelist():
            odd.writestr(name, b'<!DOCTYPE a [<!ENTITY b "c">]>' * (name == member) + plain.read(name))
    with pytest.raises(InputError, match=r"odd\.xlsx.*defines XML entities"):
        check_samples(tmp_path / "odd.xlsx")
