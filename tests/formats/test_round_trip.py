import io
import json
import subprocess
import sys
import unicodedata
import zipfile
from dataclasses import replace

import docx
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree
from PIL import Image

from htr_tf import formats
from htr_tf.document import Cell, Document, Line, Page, PageWarning, Region, Word
from htr_tf.errors import UsageError

AWKWARD = "аәқңBя -<&\">'\\;{}:#\t\n\r\x00\x0b\x85\xa0\ufffe\u0301কি্\u200d𝔸"
texts = (st.text(AWKWARD, max_size=8) | st.text(max_size=4)).map(lambda s: unicodedata.normalize("NFC", s))
ids = st.sampled_from(["a", "b", "page_1", "order_1", "1", "", "#page"]) | texts
polygons = st.lists(st.tuples(st.integers(-20, 120), st.integers(-20, 120)), max_size=5)
confidences = st.none() | st.floats(0, 1)
words = st.builds(
    Word,
    ids,
    texts,
    polygons,
    confidences,
    st.lists(texts, max_size=2),
    st.sampled_from([None, "#c00000"]),
    st.lists(st.floats(0, 1), max_size=2),
)
types = st.sampled_from(["MainZone", "MainZone:column#1", "MarginTextZone", "Main", ""]) | texts


@st.composite
def lines(draw):
    members = draw(st.lists(words, max_size=3))
    text = draw(st.sampled_from([" ", "  "])).join(word.text for word in members) if members else draw(texts)
    line = Line(draw(ids), text, draw(polygons), draw(polygons), draw(confidences), members, draw(types))
    return replace(line, starts_paragraph=draw(st.booleans()))


@st.composite
def tables(draw):
    """Two rows of two places, of which some may be joined."""
    places = draw(st.sampled_from([[(0, 0, 1, 2), (1, 0, 1, 1), (1, 1, 1, 1)], [(0, 0, 2, 1), (0, 1, 2, 1)]]))
    cells = [Cell(row, column, draw(polygons), *spans) for row, column, *spans in places]
    members = [
        replace(line, cell=place[:2]) for place in places for line in draw(st.lists(lines(), max_size=2))
    ]
    return Region(draw(ids), draw(types), draw(polygons), members, cells)


regions = st.builds(Region, ids, types, polygons, st.lists(lines(), max_size=3)) | tables()
warnings = st.lists(
    st.builds(PageWarning, st.sampled_from(["unread_ink", "failed"]), texts, st.none() | polygons), max_size=1
)
sides, turns = st.integers(1, 100), st.sampled_from([0, 90, 180, 270])
pages = st.builds(
    Page, sides, sides, st.lists(regions, max_size=3), turns, st.none() | st.integers(1, 9), texts, warnings
)
documents = st.builds(Document, texts, texts, st.lists(pages, min_size=1, max_size=1))


def on_paper(document):
    file = io.BytesIO()
    Image.new("L", (document.pages[0].width, document.pages[0].height), 200).save(file, "PNG")
    return replace(document, origin=file.getvalue())


@pytest.mark.parametrize("name", ["json", "alto", "page", "page-2013"])
@given(documents)
def test_nothing_is_lost(name, document):
    assert formats.load(document.export(name)) == document


@given(documents)
def test_every_file_validates(schemas, document):
    for name, schema in schemas.items():
        schema.assertValid(etree.fromstring(document.export(name)))


@given(documents)
def test_no_text_or_shape_breaks_a_writer(document):
    assert on_paper(document).export("pdf").startswith(b"%PDF")
    tei = etree.fromstring(document.export("tei"))  # the parser checks that ids are names, and differ
    assert len(tei.findall(".//{*}lb")) == len(document.pages[0].lines) or tei.findall(".//{*}gap")
    assert zipfile.is_zipfile(io.BytesIO(document.export("docx")))
    assert openpyxl.load_workbook(io.BytesIO(document.export("xlsx"))).sheetnames
    assert document.export("csv").startswith(b"\xef\xbb\xbf")


def test_blank_page_word_over_the_edge_and_markup_validate(schemas, typeset):
    document = typeset(['<&"> сөз'])
    document.pages[0].words[0].polygon = [(-9, -9), (1700, -9), (1700, 50), (-9, 50)]
    for each in (document, Document("blank.png", "kazakh", [Page(10, 10)])):
        for name, schema in schemas.items():
            schema.assertValid(etree.fromstring(each.export(name)))
            assert formats.load(each.export(name)) == each


@pytest.mark.parametrize("name", ["alto", "page"])
def test_an_ordinary_page_is_all_in_the_standard_elements(typeset, name):
    document = typeset(["бір екі", "үш"], slope=0.1)
    page = document.pages[0]
    page.rotation, page.regions[0].type, page.lines[0].type = 270, "MainZone:column#1", "HeadingLine"
    page.lines[1].type, page.words[0].alternatives = "DefaultLine", ["бар", "бор"] * (name == "alto")
    without_remarks = formats.load(document.export(name).replace(b"htr-tf-remarks", b"other"))
    if name == "alto":  # which has no confidence for a line
        for line in page.lines:
            line.confidence = None
    assert without_remarks == document


@pytest.mark.parametrize("name", ["alto", "page"])
def test_a_correction_made_in_another_tool_beats_our_remarks(typeset, name):
    document = typeset(["бір"])
    document.pages[0].lines[0].text = document.pages[0].words[0].text = "б\x01р"
    edited = document.export(name).replace("б\ufffdр".encode(), "бар".encode())
    assert formats.load(edited).text == "бар"


@pytest.mark.parametrize(
    ("corrected", "expected"),
    [
        ("бір ЕКІ үш", [("w0_0", "бір"), ("w0_1", "ЕКІ"), ("w0_2", "үш")]),
        ("бір үш", [("w0_0", "бір"), ("w0_2", "үш")]),
        ("бірекі ҮШ ТӨРТ бес", [("w0_0", "бірекі ҮШ ТӨРТ бес")]),
        ("нөл бір екі үш төрт", [("w0_0", "нөл бір"), ("w0_1", "екі"), ("w0_2", "үш төрт")]),
        ("бір екіүш", [("w0_0", "бір"), ("w0_1", "екі"), ("w0_2", "үш")]),
        ("", []),
    ],
)
@pytest.mark.parametrize("name", ["alto", "page"])
def test_words_follow_a_corrected_line(typeset, name, corrected, expected):
    document = typeset(["бір екі үш"])
    document.pages[0].lines[0].text = corrected
    (line,) = formats.load(document.export(name)).pages[0].lines
    assert (line.text, [(word.id, word.text) for word in line.words]) == (corrected, expected)


def test_json_has_the_documented_shape_and_no_image(typeset):
    content = on_paper(typeset(["и\u0306 сөз"])).export("json")
    file = json.loads(content)
    assert content.count(b"\n") == 1
    assert list(file) == ["format_version", "source", "model", "pages"]
    (line,) = file["pages"][0]["regions"][0]["lines"]
    assert (line["text"], line["baseline"][0], line["words"][0]["confidence"]) == ("й сөз", [100, 545], 0.5)


def test_text_docx_and_tei_keep_lines_and_pages(typeset):
    document = typeset(["қазақ кі-", 'тап <&">'])
    document.pages += [Page(10, 10), *typeset(["соңы"]).pages]
    assert document.export("text").decode() == 'қазақ кі-\nтап <&">\n\n\n\nсоңы\n'
    assert document.export("flowing").decode() == 'қазақ кітап <&">\n\nсоңы\n'

    paragraphs = docx.Document(io.BytesIO(document.export("docx-lines"))).paragraphs
    assert [each.text for each in paragraphs] == [page.text for page in document.pages]
    assert [each.paragraph_format.page_break_before for each in paragraphs] == [None, True, True]
    assert paragraphs[0].runs[0].element.xpath(".//w:lang/@w:val") == ["kk-KZ"]

    tei = etree.fromstring(document.export("tei"))
    assert [each.tail.strip() for each in tei.iter("{*}lb")] == ["қазақ кі-", 'тап <&">', "соңы"]
    assert len(tei.findall(".//{*}pb")) == 3
    assert {link[1:] for link in tei.xpath("//@facs")} == set(tei.xpath("//@xml:id"))


def test_a_region_keeps_its_paragraphs(typeset):
    document = typeset(["бір", "екі", "үш"])
    document.pages[0].lines[2].starts_paragraph = True
    assert document.export("flowing").decode() == "бір екі\n\nүш\n"
    assert [each.text for each in docx.Document(io.BytesIO(document.export("docx"))).paragraphs] == [
        "бір екі",
        "үш",
    ]
    assert [len(each) for each in etree.fromstring(document.export("tei")).iter("{*}ab")] == [2, 1]


def test_one_page_formats_split_or_refuse(typeset):
    document = typeset(["бір"])
    assert list(formats.export_files(document, "alto", "a")) == ["a.xml"]
    document.pages += typeset(["екі"]).pages
    files = formats.export_files(document, "page", "a")
    assert {name: formats.load(each).text for name, each in files.items()} == {
        "a-0001.xml": "бір",
        "a-0002.xml": "екі",
    }
    assert list(formats.export_files(document, "tei", "a")) == ["a.xml"]
    with pytest.raises(UsageError, match="one page a file"):
        document.export("alto")
    with pytest.raises(UsageError, match="unknown format"):
        document.export("loading")


@pytest.mark.parametrize("name", formats.FORMATS)
def test_exports_name_the_model_and_ignore_the_clock(typeset, name, monkeypatch):
    document = on_paper(replace(typeset(["бір"]), source="caf\udce9" + "x" * 300, model="my-own-model"))
    content = document.export(name)
    monkeypatch.setattr("time.time", lambda: 4e9)
    assert document.export(name) == content
    if name.startswith("docx"):
        assert "my-own-model" in docx.Document(io.BytesIO(content)).core_properties.comments
    elif name == "xlsx":
        assert "my-own-model" in openpyxl.load_workbook(io.BytesIO(content)).properties.description
    elif name not in ("text", "flowing", "pdf", "csv"):
        assert b"my-own-model" in content


def test_source_date_epoch_dates_page_files(typeset, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "86400")
    assert b"<Created>1970-01-02T00:00:00+00:00<" in typeset(["бір"]).export("page")
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "today")
    with pytest.raises(UsageError, match="SOURCE_DATE_EPOCH"):
        typeset(["бір"]).export("page")


def test_text_needs_none_of_the_other_formats_libraries():
    script = (
        "import sys; from htr_tf.document import Document; Document('a', 'b').export('text');"
        "print({'lxml', 'docx', 'pikepdf', 'fontTools'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
