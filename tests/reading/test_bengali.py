"""The shipped Bengali model, on a page set in an installed font and on real old print."""

import io

import docx
import pypdfium2
import pytest
from PIL import Image, ImageDraw, ImageFont, features

from htr_tf import Reader
from htr_tf.corpora import open_corpus
from htr_tf.evaluation import error_rates
from htr_tf.formats import load

OLD = ["পূর্ব্বকালে এই গ্রামে এক ধর্ম্মশালা ছিল।", "তিনি সর্ব্বদা আপন কার্য্য করিতেন।"]
MODERN = ["পূর্বকালে এই গ্রামে এক ধর্মশালা ছিল।", "তিনি সর্বদা আপন কার্য করিতেন।"]
MIXED = ["১৮৭২ সালে Calcutta Review পত্রে", "তাঁহার একটি প্রবন্ধ প্রকাশিত হয়।"]
COLUMNS = [OLD + MIXED + MODERN, MODERN + OLD + MIXED]


@pytest.fixture(scope="module")
def document():
    from matplotlib import get_data_path

    try:
        bengali = ImageFont.truetype("NotoSerifBengali-Regular.ttf", 36)
    except OSError:
        pytest.skip("needs Noto Serif Bengali")
    if not features.check("raqm"):
        pytest.skip("needs FriBiDi")
    latin = ImageFont.truetype(f"{get_data_path()}/fonts/ttf/STIXGeneral.ttf", 40)
    page = Image.new("L", (1500, 560), 235)
    for column, lines in enumerate(COLUMNS):
        for row, line in enumerate(lines):
            x = 70 + 720 * column
            for word in line.split():
                font = latin if word.isascii() else bengali
                ImageDraw.Draw(page).text((x, 120 + 62 * row), word, 30, font, "ls")
                x += font.getlength(word) + 17
    scan = io.BytesIO()
    page.save(scan, "PNG")
    return Reader("bengali").read(scan.getvalue())


def test_two_columns_are_read_in_order(document):
    assert error_rates(["\n".join(COLUMNS[0] + COLUMNS[1])], [document.text]).cer < 0.04


@pytest.mark.parametrize("word", ["পূর্ব্বকালে", "পূর্বকালে", "সর্ব্বদা", "সর্বদা", "কার্য্য", "কার্য", "১৮৭২", "Review"])
def test_spelling_digits_and_english_are_kept_as_printed(document, word):
    assert document.text.split().count(word) == 2


@pytest.mark.parametrize("format", ["json", "alto", "page"])
def test_exports_hold_the_same_text(document, format, tmp_path):
    (tmp_path / "export").write_bytes(document.export(format))
    assert load(tmp_path / "export").text == document.text


def test_pdf_and_word_files_hold_the_words_in_logical_order(document):
    layer = pypdfium2.PdfDocument(document.export("pdf"))[0].get_textpage().get_text_range()
    file = docx.Document(io.BytesIO(document.export("docx")))
    assert layer.split() == " ".join(each.text for each in file.paragraphs).split() == document.text.split()
    assert "bn-IN" in file.element.xml


def test_real_old_print_is_read(shared_data):
    corpus = open_corpus(shared_data / "lines" / "bengali-print.zip")
    samples = corpus.samples[::4]
    readings = Reader("bengali").read_crops([corpus.image(sample) for sample in samples])
    assert error_rates([sample.text for sample in samples], [line.text for line in readings]).cer < 0.12
