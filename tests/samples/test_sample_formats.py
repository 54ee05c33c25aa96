"""What a file states of its own numbers, and files that are not what their names say."""

import zipfile
from xml.sax.saxutils import escape

import openpyxl
import pytest
import xlwt

from cbr_gis.errors import InputError
from cbr_gis.samples import read_samples
from cbr_gis.samples.kinds import result_text


def xlsx(path, header, cells):
    book = openpyxl.Workbook()
    book.active.title = "Cover"
    sheet = book.create_sheet("Results")
    sheet["B3"], sheet["C3"], sheet["D3"] = "Pit", "LL", header
    for row, (value, code) in enumerate(cells, 4):
        sheet.cell(row, 2, f"P{row}"), sheet.cell(row, 3, 40)
        sheet.cell(row, 4, value).number_format = code
    book.save(path := path / "lab.xlsx")
    return path


def xls(path, header, cells):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Results")
    for column, text in enumerate(("Pit", "LL", header), 1):
        sheet.write(2, column, text)
    for row, (value, code) in enumerate(cells, 3):
        sheet.write(row, 1, f"P{row}"), sheet.write(row, 2, 40)
        sheet.write(row, 3, value, xlwt.easyxf(num_format_str=code))
    book.save(path := path / "lab.xls")
    return path


@pytest.mark.parametrize("save", [xlsx, xls])
class TestNumberFormats:
    def test_percent(self, tmp_path, save):
        cells = {
            (0.04, "0%"): "4", (0.025, "0.00%"): "2.5", (0.8, "#,##0.0 %;[Red]-0%"): "80", (0.5, "General"): "0.5",
            (3, '0"%"'): "3", (0.6, r"0.0\%"): "0.6", ("<2%", "0%"): "<2", (2, '"<"0'): "<2", (0.03, r"\<0%"): "<3",
            (0, "0%"): "too soft", ("1.5", "0%"): "1.5", (7, "0.0_%"): "7",
        }  # fmt: skip
        assert result_text(read_samples(save(tmp_path, "CBR", cells)).table).tolist() == list(cells.values())

    def test_stations(self, tmp_path, save):
        cells = [(50, "0+000"), (12350.5, r"0\+000"), (1200, '"Km "0"+"000.00'), (-75, "#+##0"), (1.25, '0.000" km"')]
        table = read_samples(save(tmp_path, "Chainage", cells)).table
        assert table["chainage"].tolist() == [50, 12350.5, 1200, -75, 1250]

    def test_stations_of_a_hundred_could_be_feet_or_metres(self, tmp_path, save):
        with pytest.raises(InputError, match=r"hm\+m.*us-station"):
            read_samples(save(tmp_path, "Station", [(550, "0+00"), (1525, "0+00")]))

    def test_units(self, tmp_path, save):
        table = read_samples(save(tmp_path, "Depth", [(50, '0" cm"'), (2, '0.0 "ft"'), (1.2, '0.0"m"')])).table
        assert table["depth"].tolist() == [0.5, 0.6096, 1.2]


def test_an_open_document_states_what_it_shows(tmp_path):
    def row(*cells):
        found = [
            f'<table:table-cell office:value-type="{kind}" office:value="{value}">'
            f"<text:p>{text}</text:p></table:table-cell>"
            for kind, value, text in cells
        ]
        return (
            f'<table:table-row><table:table-cell table:number-columns-repeated="2"/>{"".join(found)}</table:table-row>'
        )

    names = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "table", "text")
    )
    rows = (
        '<table:table-row table:number-rows-repeated="3"><table:table-cell/></table:table-row>'
        + row(("string", "", "Chainage"), ("string", "", "CBR")).replace(' office:value=""', "")
        + row(("float", 1200, "1+200"), ("percentage", 0.35, "35,0 %"))
        + row(("float", 1500, "1+500"), ("float", 0.5, "0,5"))
    )
    with zipfile.ZipFile(path := tmp_path / "lab.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {names}><office:body><office:spreadsheet>"
            f'<table:table table:name="A">{rows}</table:table></office:spreadsheet>'
            "</office:body></office:document-content>",
        )
    assert read_samples(path).table[["chainage", "cbr", "row"]].to_numpy().tolist() == [[1200, 35, 5], [1500, 0.5, 6]]


def test_a_file_is_told_by_its_contents(tmp_path, saved):
    paths = [
        xlsx(tmp_path, "CBR", [(0.04, "0%")]).rename(tmp_path / "new.xls"),
        xls(tmp_path, "CBR", [(0.04, "0%")]).rename(tmp_path / "old.xlsx"),
        xlsx(tmp_path, "CBR", [(0.04, "0%")]).rename(tmp_path / "book.csv"),
        saved("Pit\tCBR\nA\t4", "tabs.xls", "utf-16"),
    ]
    assert [read_samples(path).table["cbr"].tolist() for path in paths] == [[4]] * 4


def test_an_html_table_with_merged_cells(saved):
    page = """<html><head><style>td {color: red}</style></head><body><h1>Road A</h1><TABLE>
        <tr><th rowspan=2>Pit<th rowspan=2>Depth<br>(cm)<th colspan="2">CBR
        <tr><th>Unsoaked<th>Soaked
        <tr><td rowspan=2><b>TP</b>1</td><td>50</td><td>9&nbsp;</td><td>&lt;2</td></tr>
        <tr><td>100</td><td>12</td><td><2</td></tr></TABLE></body></html>"""
    table = read_samples(saved(page, "export.xls")).table
    assert table[["hole", "depth", "cbr_unsoaked"]].to_numpy().tolist() == [["TP1", 0.5, 9], ["TP1", 1, 12]]
    assert result_text(table).tolist() == ["<2", "<2"]


def test_a_spreadsheet_in_xml_is_refused_for_what_it_is(saved):
    with pytest.raises(InputError, match="is XML or a web page"):
        read_samples(saved('<?xml version="1.0"?><Workbook><Row><Cell>CBR</Cell></Row></Workbook>', "export.xls"))


def test_a_hidden_sheet_never_stops_the_run_or_counts_twice(workbook):
    rows = [["Pit", "Chainage", "CBR"], ["A", 100, 2]]
    sheets = {"Old": rows, "Results": rows, "Lists": [["Side"], ["LHS"]], "Odd": [["Depth", "CBR"], [500, 3]]}
    samples = read_samples(workbook({"Cover": [["Report"]]} | sheets, hidden=["Old", "Lists", "Odd"]))
    assert samples.table[["source", "status"]].to_numpy().tolist() == [["results.xlsx [Results]", "used"]]
    assert any("A hidden sheet was not read. results.xlsx [Odd]" in note for note in samples.notes)


@pytest.mark.parametrize(
    ("balloon", "results"),
    [
        ("Depth: 0.5 m<br>Soaked CBR: 3%", [[0.5, "3"]]),
        ("Depth = 0,5; CBR = <2", [[0.5, "<2"]]),
        ("Depth 0.5m, CBR 3", [[0.5, "3"]]),
        ("Soft clay\nDepth (cm): 50\nCBR: 1.5 (peat)", [[0.5, "1.5"]]),
        ("<b>Depth:</b> 0.5<br/><b>CBR:</b> 3", [[0.5, "3"]]),
        ("<ul><li>Depth: 0.5</li><li>CBR: 3</li><li>Depth: 1</li><li>CBR: 2</li></ul>", [[0.5, "3"], [1, "2"]]),
        ("<table><tr><th>Depth<th>CBR<tr><td>0.5<td>3<tr><td>1<td>2</table>", [[0.5, "3"], [1, "2"]]),
        ("<table><tr><td>TP1<tr><td><table><tr><td>Depth<td>0.5<tr><td>CBR<td>3</table></table>", [[0.5, "3"]]),
    ],
)
def test_results_in_a_placemarks_balloon(saved, balloon, results):
    kml = (
        '<kml xmlns="http://www.opengis.net/kml/2.2"><Document><Placemark><name>TP1</name>'
        f"<description>{escape(balloon)}</description><Point><coordinates>36.8,-1.3</coordinates></Point>"
        "</Placemark></Document></kml>"
    )
    table = read_samples(saved(kml, "pits.kml")).table
    assert [list(pair) for pair in zip(table["depth"], result_text(table), strict=True)] == results
    assert set(table["x"]) == {36.8}
