"""Our files as eScriptorium, kraken and Transkribus take them. benchmarks.peers runs those that install."""

import io
import re

import pytest
from lxml import etree
from PIL import Image

from htr_tf import formats
from tests.formats.test_tables import with_table
from tests.pdfs import book, saved

LAYOUTS = ["alto", "page", "page-2013"]


def top_level_lines(content):
    """Both look inside no nested region, and eScriptorium joins all that a line's words hold."""
    root = etree.fromstring(content)
    for line in root.iterfind("{*}Layout/{*}Page/{*}PrintSpace/{*}TextBlock/{*}TextLine"):
        yield " ".join(string.get("CONTENT") for string in line.iterfind("{*}String"))
    for line in root.iterfind("{*}Page/{*}TextRegion/{*}TextLine"):
        texts = line.findall("{*}Word/{*}TextEquiv/{*}Unicode") or line.findall("{*}TextEquiv/{*}Unicode")
        yield " ".join(text.text for text in texts)


@pytest.mark.parametrize("name", LAYOUTS)
def test_they_get_exactly_our_text_tables_included(typeset, name):
    document = with_table()
    document.pages[0].regions += typeset(["бір екі"]).pages[0].regions
    document.pages[0].words[0].alternatives = ["бар", "бор"]
    assert list(top_level_lines(document.export(name))) == [line.text for line in document.pages[0].lines]
    assert formats.load(document.export(name)) == document


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_table_survives_a_tool_that_keeps_only_text_regions(name):
    root = etree.fromstring(with_table().export(name).replace(b"htr-tf-remarks", b"other"))
    etree.strip_elements(root, "{*}ComposedBlock", "{*}TableRegion", "{*}Roles", "{*}ReadingOrder")
    assert formats.load(etree.tostring(root)).text == with_table().text


@pytest.mark.parametrize("name", LAYOUTS)
def test_every_line_and_zone_has_a_segmonto_type(typeset, name):
    document = typeset(["бір", "екі", "үш"])
    page = document.pages[0]
    page.lines[1].type, page.lines[2].type, page.regions[0].type = "heading", "verse", "OddZone"
    [seen] = formats.load(document.export(name).replace(b"htr-tf-remarks", b"other")).pages
    assert [line.type for line in seen.lines] == ["DefaultLine", "HeadingLine", "CustomLine:verse"]
    assert seen.regions[0].type == "CustomZone:OddZone"


@pytest.mark.parametrize("name", ["alto", "page", "tei"])
@pytest.mark.parametrize("source", ["a.pdf", "a.tif", "a.jpg", "a.png"])
def test_the_image_that_is_named_is_there_and_fits(typeset, name, source):
    document, sheet, exif = typeset(["бір"]), Image.new("L", (1600, 1800), 200), Image.Exif()
    exif[0x0112] = 6
    document.source, document.pages = source, document.pages * (2 if source == "a.tif" else 1)
    document.origin = {
        "a.pdf": lambda: saved(sheet, "PDF"),
        "a.tif": lambda: book([sheet, sheet], "TIFF"),
        "a.jpg": lambda: saved(sheet.rotate(90, expand=True), "JPEG", exif=exif),
        "a.png": lambda: saved(sheet, "PNG"),
    }[source]()
    files = formats.export_files(document, name, "a", with_images=True)
    texts = {file: content for file, content in files.items() if file.endswith(".xml")}
    named = re.findall(r'(?:<fileName>|imageFilename="|url=")([^<"]+)', b"".join(texts.values()).decode())
    assert (len(named), source in files) == (len(document.pages), False)
    if source == "a.png":
        assert (named, list(files)) == ([source], ["a.xml"])
    else:
        assert {Image.open(io.BytesIO(files[image])).size for image in named} == {(1600, 1800)}
    assert name == "tei" or {formats.load(content).source for content in texts.values()} == {source}


@pytest.mark.parametrize("name", ["alto", "page"])
def test_what_the_first_release_wrote_opens_whole(shared_data, name):
    folder = shared_data.parent / "released" / "format-1"
    if not folder.is_dir():
        pytest.skip("needs the files of the first release")
    assert formats.load(folder / f"result.{name}.xml") == formats.load(folder / "result.json")


def test_a_table_nested_in_blocks_is_still_read():
    cells = "".join(
        f'<TextBlock ID="t_row0_column{column}_span1x1_1">'
        f'<TextLine><String CONTENT="{text}"/></TextLine></TextBlock>'
        for column, text in enumerate(["бір", "екі"])
    )
    page = f'<Page WIDTH="9" HEIGHT="9"><ComposedBlock ID="t" TYPE="table">{cells}</ComposedBlock></Page>'
    [table] = formats.load(f"<alto><Layout>{page}</Layout></alto>".encode()).pages[0].regions
    assert (table.id, table.type, table.rows) == ("t", "TableZone", [["бір", "екі"]])
