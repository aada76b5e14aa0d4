import json

import pytest

from htr_tf import Document, Line, Page, Region, Word

BOX = [(0, 0), (9, 0), (9, 9), (0, 9)]


def write(path, *pages, format="json"):
    def page(text, number):
        lines = [
            Line(f"l{row}", line, BOX, words=[Word(f"l{row}w{at}", word, BOX, 0.9) for at, word in words])
            for row, line in enumerate(text.split("\n"))
            for words in [enumerate(line.split())]
        ]
        return Page(9, 9, [Region("r", "MainZone", BOX, lines)], number=number)

    path.parent.mkdir(parents=True, exist_ok=True)
    document = Document("scan.jpg", "kazakh", [page(text, number) for number, text in enumerate(pages, 1)])
    path.write_bytes(document.export(format))


@pytest.fixture
def results(tmp_path):
    folder = tmp_path / "нәтиже"
    write(folder / "book.json", "первая страница", "заголовок\nкнязь Балконский сказал")
    write(folder / "box/alto.xml", "Болконский уехал", format="alto")
    write(folder / "box/page.xml", "письмо Болконскому", format="page")
    write(folder / "tei.xml", "Болконский", format="tei")
    return folder


def test_prints_file_page_line_and_context_with_the_surest_first(htr, results):
    ran = htr("search", "Болконский", "нәтиже")
    assert (ran.status, ran.err) == (0, "")
    assert ran.out.splitlines() == [
        "нәтиже/box/alto.xml:1:1: [Болконский] уехал",
        "нәтиже/book.json:2:2: князь [Балконский] сказал  (similar)",
        "нәтиже/box/page.xml:1:1: письмо [Болконскому]",
    ]


def test_json_has_a_line_a_hit(htr, results):
    ran = htr("search", "князь", "нәтиже", results / "book.json", "--json")
    (hit,) = map(json.loads, ran.out.splitlines())
    assert (hit["page"], hit["line"], hit["found"], hit["kind"]) == (2, 2, "князь", "exact")
    assert hit["file"].endswith("book.json")


def test_follows_the_folder_and_writes_nothing_into_it(htr, results):
    assert "not found" in htr("search", "Наташа", results).err
    write(results / "book.json", "Наташа")
    (results / "box/alto.xml").unlink()
    before = sorted(results.rglob("*"))
    assert "book.json:1:1" in htr("search", "Наташа", results).out
    assert htr("search", "уехал", results).out == ""
    assert sorted(results.rglob("*")) == before


def test_a_damaged_result_is_named_and_the_others_are_searched(htr, results):
    (results / "cut.json").write_bytes((results / "book.json").read_bytes()[:200])
    ran = htr("search", "уехал", results)
    assert (ran.status, len(ran.out.splitlines())) == (1, 1)
    assert "cut.json" in ran.err


def test_says_when_there_are_more_hits(htr, results):
    ran = htr("search", "Болконский", results, "--limit", 1)
    assert len(ran.out.splitlines()) == 1
    assert "--limit" in ran.err


@pytest.mark.parametrize(
    ("arguments", "status", "said"),
    [(("слово", "missing"), 1, "missing"), (("слово", "."), 1, "holds no results"), (("?!", "."), 2, "word")],
)
def test_bad_input_gets_one_line(htr, arguments, status, said):
    ran = htr("search", *arguments)
    assert (ran.status, ran.out) == (status, "")
    assert said in ran.err
