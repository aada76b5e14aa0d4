import csv
import io

import numpy as np
import pytest
from PIL import Image

import htr_tf
from htr_tf.evaluation import error_rates
from tests.reading.paper import PROSE, ROWS, XS, YS, Paper


def assert_rows(table, rows=ROWS):
    assert table.shape == np.shape(rows)
    pairs = zip(np.ravel(rows), np.ravel(table.rows), strict=True)
    odd = [true for true, read in pairs if len(true.splitlines()) != len(read.splitlines())]
    assert list(map(len, odd)) in ([], [1]), table.rows  # the recogniser may miss one lone figure
    assert error_rates(np.ravel(rows).tolist(), np.ravel(table.rows).tolist()).cer < 0.15, table.rows


@pytest.fixture(scope="module", params=["basic", "trained"])
def each_reader(request):
    return htr_tf.Reader(segmenter=request.param)


@pytest.fixture(scope="module")
def quick():
    return htr_tf.Reader(decoder="greedy")


@pytest.mark.parametrize(
    ("xs", "ys", "degrees"),
    [(XS, YS, 3), ((), YS, -2), (XS[1:-1], (), 2), ((), (), -3)],
    ids=["grid", "rows", "columns", "none"],
)
def test_a_table_comes_out_in_cells_between_its_captions(each_reader, xs, ys, degrees):
    regions = each_reader.read(Paper().table(xs, ys).tilted(degrees)).pages[0].regions
    assert [region.type == "TableZone" for region in regions] == [False, True, False]
    assert_rows(regions[1])


def test_pale_lone_figures_between_even_rules_are_kept(quick):
    paper, names = Paper(760, 440), ["Әлия Нұрлан", "Марат Асан", "Гүлнар Ерлан", "Ерлан Асан"] * 2
    paper.rule(ys=range(20, 421, 50), across=(30, 730), colour="#666")
    paper.write(40, 30, names, 50).write(340, 30, ["Алматы", "Шымкент"] * 4, 50)
    paper.write(620, 30, "54354253", 50, colour="#999")
    [table] = [region for region in quick.read(paper.image).pages[0].regions if region.cells]
    assert [bool(row[2:] and row[2]) for row in table.rows] == [True] * 8, table.rows


def test_a_table_drawn_on_squared_paper_has_its_own_cells():
    paper = Paper().squared((170, 195, 225)).table(XS, YS)
    document = htr_tf.Reader(regions="TableZone", decoder="greedy").read(paper.image.rotate(90, expand=True))
    [table] = document.pages[0].regions
    assert_rows(table)
    assert np.abs(np.subtract(table.cells[0].polygon[0], (YS[0], 800 - XS[0]))).max() < 6
    assert len(list(csv.reader(io.StringIO(document.export("csv").decode("utf-8-sig"))))) == len(ROWS)


def test_cells_span_where_a_rule_breaks_off(quick):
    paper = Paper().table([XS[0], *XS[2:]], YS[:2] + YS[3:])
    paper.rule([XS[1]], down=(YS[0], YS[3])).rule([XS[1]], down=(YS[4], YS[5]))
    paper.rule(ys=[YS[2]], across=(XS[0], XS[2])).rule(ys=[YS[2]], across=(XS[3], XS[4]))
    [table] = [region for region in quick.read(paper.image).pages[0].regions if region.cells]
    spans = {(cell.row, cell.column): (cell.row_span, cell.column_span) for cell in table.cells}
    assert {place: span for place, span in spans.items() if span != (1, 1)} == {
        (1, 2): (2, 1),
        (3, 0): (1, 2),
    }


def other_pages():
    two_columns = Paper(900, 420).write(40, 70, PROSE * 2).write(475, 70, PROSE[::-1] * 2)
    items = ["нан", "сүт және май", "қант", "алма", "көк шай"]
    numbered = Paper(500, 300).write(40, 40, [f"{n}." for n in range(1, 6)], 45).write(120, 40, items, 45)
    return {
        "squared": (Paper(600, 300).squared((60, 60, 60)).write(40, 40, PROSE, 60), 4),
        "ruled": (Paper(600, 400).rule([70], range(18, 400, 50), colour="grey").write(90, 40, PROSE, 50), 4),
        "framed columns": (two_columns.rule([20, 462, 880], [20, 55, 400], (20, 880), (20, 400)), 16),
        "verse in half lines": (Paper(1000, 260).write(40, 40, PROSE, 45).write(540, 40, PROSE[::-1], 45), 8),
        "numbered list": (numbered, 5),
    }


@pytest.mark.parametrize("kind", other_pages())
def test_what_is_no_table(kind):
    paper, lines = other_pages()[kind]
    page = htr_tf.Reader(segmenter="basic", decoder="greedy").read(paper.image).pages[0]
    assert {region.type for region in page.regions} == {"MainZone"}
    assert len(page.lines) == lines, page.text


def test_each_page_of_a_spread_keeps_its_own_table_and_its_place_in_the_image(each_reader):
    spread = np.hstack(
        [
            Paper().table().image.rotate(degrees, Image.Resampling.BICUBIC, fillcolor="white")
            for degrees in (2, -2)
        ]
    )
    spread[:, 792:808] = 70
    regions = each_reader.read(spread).pages[0].regions
    assert [(region.type == "TableZone", region.polygon[0][0] > 800) for region in regions] == [
        (is_table, is_right) for is_right in (False, True) for is_table in (False, True, False)
    ]
    assert_rows(regions[1])
    assert_rows(regions[4])


def test_paragraphs_are_kept_by_either_segmenter(each_reader):
    paper = Paper(520, 400).write(85, 30, PROSE[2:3]).write(40, 66, [*PROSE[:2], "өзенге бардық."])
    paper.write(85, 174, PROSE[2:3]).write(40, 210, [*PROSE[:2], PROSE[3], "өзенге бардық."])
    regions = each_reader.read(paper.tilted(3)).pages[0].regions
    starts = [line.starts_paragraph or line is region.lines[0] for region in regions for line in region.lines]
    assert (np.flatnonzero(starts).tolist(), len(starts)) == ([0, 4], 9)


REGIONS = [
    ["Аудан", "Саны", "Өсім", "Орны"],
    ["Алматы облысы", "1367", "1580", "7010"],
    ["Жамбыл", "2104", "9625", "3482"],
    ["Түркістан", "1853", "2407", "1296"],
    ["Шымкент", "4410", "7028", "1539"],
]


def register(rows, xs, pitch=40, indent=10):
    paper = Paper(xs[-1] + 40, 110 + pitch * len(rows))
    for row, texts in enumerate(rows):
        for x, text in zip(xs, texts, strict=False):
            paper.write(x + indent, 53 + pitch * row, [text])
    return paper


def only_table(reader, paper):
    [table] = reader.read(paper.tilted(0.6)).pages[0].regions
    return table


def test_a_heading_across_the_columns_does_not_end_the_table(quick):
    rows = [*REGIONS[:3], ["Оңтүстік өңірдің барлық аудандары мен қалалары", "", "", ""], *REGIONS[3:]]
    table = only_table(quick, register(rows, [50, 380, 540, 700, 850]))
    assert_rows(table, rows)
    assert [cell.column_span for cell in table.cells if cell.row == 3] == [4]


def test_the_longer_second_line_of_a_cell_is_no_heading(quick):
    rows, xs = [[row[1], "ауыл", *row[2:]] for row in REGIONS], [50, 260, 620, 780, 920]
    paper = register(rows, xs, 84).write(xs[1] - 30, 53 + 2 * 84 + 32, ["өзен бойында"])
    rows[2][1] = "ауыл\nөзен бойында"
    assert_rows(only_table(quick, paper), rows)


def test_figures_that_fill_their_narrow_cells_stay_apart(quick):
    xs = [50, 300, 371, 442, 513]
    rows = [["Аудан", "2019", "2020", "2021"], *REGIONS[1:]]
    paper = register(rows, xs, 36, 3).rule(xs, range(50, 240, 36), (50, xs[-1]), (50, 230))
    assert_rows(only_table(quick, paper), rows)


def test_long_entries_with_leaders_and_one_column_rule_make_a_table(quick):
    rows = [["Көрсеткіштің атауы", "Норма"]] + [
        [f"{text} де", f"{25 * (row + 2)}"] for row, text in enumerate(PROSE)
    ]
    paper = register(rows, [50, 700, 820]).rule([690], [50, 90], (50, 820), (50, 250))
    assert_rows(only_table(quick, paper.write(530, 93, [".   .   .   .   ."] * 4, 40)), rows)
