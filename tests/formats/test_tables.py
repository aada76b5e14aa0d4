import csv
import io
import json

import docx
import openpyxl
import pytest
from lxml import etree

from htr_tf import Cell, Document, InputError, Line, Page, Region, UsageError, formats
from htr_tf.formats.geometry import rectangle
from htr_tf.formats.zones import ZoneFilter
from htr_tf.workspace.corrections import Sheet
from htr_tf.workspace.corrections.carrying import carry_corrections
from htr_tf.workspace.corrections.geometry import line_in_box
from htr_tf.workspace.search import search
from htr_tf.workspace.store import Store

ROWS = [["Аты", "Баға", ""], ["Әлия\nНұрланқызы", "5", ""], ["", "=1+1", 'а, "б"']]
SPANS = {(0, 1): (1, 2), (1, 0): (2, 1)}


def with_table(rows=ROWS, spans=SPANS):
    covered = {
        (r + i, c + j) for (r, c), (h, w) in spans.items() for i in range(h) for j in range(w) if i or j
    }
    table = Region("table", "TableZone", rectangle(0, 100, 200 * len(rows[0]), 100 + 100 * len(rows)))
    for row, texts in enumerate(rows):
        for column, text in enumerate(texts):
            if (row, column) in covered:
                continue
            (height, width), left, top = spans.get((row, column), (1, 1)), 200 * column, 100 + 100 * row
            polygon = rectangle(left, top, left + 200 * width, top + 100 * height)
            table.cells.append(Cell(row, column, polygon, height, width))
            for place, part in enumerate(text.splitlines()):
                box = rectangle(left + 10, top + 10 + 40 * place, left + 150, top + 45 + 40 * place)
                table.lines.append(Line(f"l{row}{column}{place}", part, box, cell=(row, column)))
    box = rectangle(10, 10, 400, 60)
    heading = Region("heading", "MainZone", box, [Line("title", "Тізім", box)])
    return Document("a.png", "kazakh", [Page(2000, 2000, [heading, table])])


def csv_rows(document):
    return list(csv.reader(io.StringIO(document.export("csv").decode("utf-8-sig"), newline="")))


def workbook(document):
    return openpyxl.load_workbook(io.BytesIO(document.export("xlsx")))


def test_text_and_json_give_the_rows():
    document = with_table()
    assert document.text == 'Тізім\nАты\tБаға\t\nӘлия Нұрланқызы\t5\t\n\t=1+1\tа, "б"'
    assert json.loads(document.export("json"))["pages"][0]["regions"][1]["rows"] == ROWS


@pytest.mark.parametrize("name", ["alto", "page", "page-2013"])
def test_a_table_is_all_in_the_standard_elements(name):
    document = with_table()
    document.pages[0].regions.reverse()
    for line in document.pages[0].lines:
        line.type = "DefaultLine"
    assert formats.load(document.export(name).replace(b"htr-tf-remarks", b"other")).pages == document.pages


def test_a_transkribus_table_is_imported_with_its_gaps_filled():
    def cell(row, column, text):
        line = f"<TextLine><TextEquiv><Unicode>{text}</Unicode></TextEquiv></TextLine>"
        return f'<TableCell row="{row}" col="{column}" rowSpan="1" colSpan="1">{line}</TableCell>'

    def loaded(*cells):
        page = f'<Page imageWidth="9" imageHeight="9"><TableRegion>{"".join(cells)}</TableRegion></Page>'
        return formats.load(f"<PcGts>{page}</PcGts>".encode())

    [table] = loaded(cell(1, 1, "екі"), cell(0, 0, "бір")).pages[0].regions
    assert (table.type, table.rows, len(table.cells)) == ("TableZone", [["бір", ""], ["", "екі"]], 4)
    for second in (cell(0, 0, "екі"), cell(10**9, 0, "екі"), cell(-1, 0, "екі")):
        assert loaded(cell(0, 0, "бір"), second).text == "бір\nекі"


@pytest.mark.parametrize("change", [{"row": 1}, {"row_span": 10**9}, {"column": -1}, {"column_span": 0}])
def test_json_with_impossible_cells_is_refused(change):
    file = json.loads(with_table().export("json"))
    file["pages"][0]["regions"][1]["cells"][0] |= change
    with pytest.raises(InputError, match="a table whose cells"):
        formats.load(json.dumps(file).encode())


def test_word_and_tei_have_real_tables():
    [table] = docx.Document(io.BytesIO(with_table().export("docx-lines"))).tables
    assert [[cell.text for cell in row.cells] for row in table.rows] == [
        ["Аты", "Баға", "Баға"],
        ["Әлия\nНұрланқызы", "5", ""],
        ["Әлия\nНұрланқызы", "=1+1", 'а, "б"'],
    ]
    rows = etree.fromstring(with_table().export("tei")).findall(".//{*}table/{*}row")
    assert [[("".join(cell.itertext()).split(), dict(cell.attrib)) for cell in row] for row in rows[:2]] == [
        [(["Аты"], {}), (["Баға"], {"cols": "2"})],
        [(["Әлия", "Нұрланқызы"], {"rows": "2"}), (["5"], {}), ([], {})],
    ]


def test_spreadsheets_hold_each_table():
    document = with_table()
    document.pages += with_table([["a", "b"]], {}).pages
    assert csv_rows(document) == [
        ["Аты", "Баға", ""],
        ["Әлия Нұрланқызы", "5", ""],
        ["", "'=1+1", 'а, "б"'],
        [],
        ["a", "b"],
    ]
    first, second = workbook(document)
    assert list(first.values) == [("Аты", "Баға", None), (ROWS[1][0], 5, None), (None, "=1+1", 'а, "б"')]
    assert {str(cells) for cells in first.merged_cells.ranges} == {"B1:C1", "A2:A3"}
    assert second.title == "Page 2, table 1"


@pytest.mark.parametrize(
    "text", ["=SUM(A1)", "{=A1}", "+7 701", "-2+3", "@A1", " =1", "a;=1", "http://a.kz", "007"]
)
def test_no_cell_becomes_a_formula(text):
    document = with_table([[text]], {})
    cell = workbook(document).active["A1"]
    assert (cell.value, cell.data_type, cell.hyperlink) == (text, "s", None)
    [[written]] = csv_rows(document)
    assert written.replace("'", "") == text.strip()
    assert not any(part.startswith(tuple("=+-@")) for part in written.split(";"))


def test_a_column_holds_numbers_only_if_all_of_them_can_be():
    sheet = workbook(with_table([["Саны", "Бағасы"], ["12", "3"], ["—", "4,5"]], {})).active
    assert list(sheet.values) == [("Саны", "Бағасы"), (12, "3"), ("—", "4,5")]


def test_without_a_table_a_spreadsheet_holds_the_lines(typeset):
    assert csv_rows(typeset(["бір екі", "үш"])) == [["бір екі"], ["үш"]]
    assert list(workbook(typeset(["бір екі", "үш"])).active.values) == [("бір екі",), ("үш",)]


def test_corrections_show_in_their_cells_and_survive_a_new_reading():
    sheet = Sheet("first", with_table().pages[0])
    sheet.write("l110", "4")
    sheet.set_deleted("l101", True)
    sheet.write(sheet.add_line(line_in_box(rectangle(420, 220, 560, 260))), "жаңа")
    sheet.set_box("l210", line_in_box(rectangle(205, 305, 390, 350)))
    sheet.write("l210", "2")
    sheet.write(sheet.add_line(line_in_box(rectangle(10, 410, 400, 450))), "астында")
    for each in (sheet, carry_corrections(sheet, with_table().pages[0], "second")):
        [table] = [region for region in each.page.regions if region.cells]
        assert table.rows == [["Аты", "Баға", ""], ["Әлия", "4", "жаңа"], ["", "2", 'а, "б"']]
        assert each.page.text.endswith("\nастында")
    sheet.set_region_type("l110", "MainZone")
    assert "\t" not in sheet.page.text


def test_a_bengali_word_is_joined_across_lines_and_checked_as_bengali(typeset):
    document = typeset(["বাঙ্গা-", "লার ইতিহাস"])
    assert document.flowing_text == "বাঙ্গালার ইতিহাস"
    run = docx.Document(io.BytesIO(document.export("docx"))).paragraphs[0].runs[0]
    assert (run.font.complex_script, run.element.xpath(".//w:lang/@w:bidi")) == (True, ["bn-IN"])


def test_a_search_finds_the_line_of_a_cell(tmp_path):
    store = Store(tmp_path, "owner")
    file = store.add(store.create_folder().id, "table.png", io.BytesIO(b"image"))
    store.save_reading(file.id, 1, "reading", with_table().pages[0])
    assert store.sheet(file.id, 1).page.regions[1].rows == ROWS
    assert search(store, "нұрланқызы")[0].hit.line_id == "l101"


@pytest.mark.parametrize(
    ("wanted", "kept"),
    [([], "abcd"), ("mainzone", "abc"), (["MainZone:column"], "bc"), (["MainZone#2", "TableZone"], "cd")],
)
def test_a_region_type_includes_its_subtypes(wanted, kept):
    types = ["MainZone", "MainZone:column#1", "MainZone:column#2", "TableZone"]
    page = Page(9, 9, [Region(name, zone, []) for name, zone in zip("abcd", types, strict=True)])
    assert "".join(region.id for region in ZoneFilter(wanted).applied(page).regions) == kept


@pytest.mark.parametrize("name", ["", "Main", "MainZone:", "MainZone,TableZone"])
def test_an_unknown_region_type_is_refused(name):
    with pytest.raises(UsageError, match="unknown region type"):
        ZoneFilter([name])
