import json

import cv2
import pytest
from PIL import Image, ImageDraw, ImageFont, features

import htr_tf
from htr_tf.evaluation import error_rates
from htr_tf.recognition.reading import Reading

SCRIPTS = {
    "bengali": ("NotoSerifBengali", ["আজ আকাশ খুব পরিষ্কার ছিল", "আমরা সকালে নদীর ধারে গেলাম"]),
    "kannada": ("NotoSansKannada", ["ನಾವು ಇಂದು ಶಾಲೆಗೆ ಹೋಗುತ್ತೇವೆ", "ಅವರು ಮನೆಯಲ್ಲಿ ಪುಸ್ತಕ ಓದಿದರು"]),
    "tamil": ("NotoSansTamil", ["நாங்கள் இன்று பள்ளிக்கு சென்றோம்", "அவர்கள் வீட்டில் புத்தகம் படித்தார்கள்"]),
}


def printed(model):
    face, lines = SCRIPTS[model]
    try:
        font = ImageFont.truetype(f"{face}-Regular.ttf", 34)
    except OSError:
        pytest.skip("needs fonts-noto-core")
    if not features.check("raqm"):
        pytest.skip("needs libfribidi0")
    image = Image.new("RGB", (860, 220), "white")
    ImageDraw.Draw(image).multiline_text((40, 40), "\n".join(lines), "black", font, spacing=24)
    return image, "\n".join(lines)


def kinds(page):
    return [warning.kind for warning in page.warnings]


@pytest.mark.parametrize(("model", "turn"), [("bengali", 0), ("kannada", 180), ("tamil", 0)])
def test_each_page_gets_the_model_of_its_script(reader, model, turn):
    image, text = printed(model)
    document = reader.read(image.rotate(turn))
    written = json.loads(document.export("json"))
    assert (written["model"], written["pages"][0]["model"], written["pages"][0]["warnings"]) == (
        model,
        model,
        [],
    )
    assert error_rates([text], [document.text]).cer < 0.1


def test_an_ordinary_page_gives_no_warning(upright):
    assert (upright.model, upright.warnings) == ("kazakh", [])


@pytest.mark.parametrize(("blur", "is_poor"), [(5, False), (11, True), (15, True)])
def test_a_blurred_page_warns_once_it_reads_poorly(reader, notebook, truth, blur, is_poor):
    page = reader.read(cv2.blur(notebook, (blur, blur))).pages[0]
    assert (error_rates(["\n".join(truth)], [page.text]).cer > 0.1) == is_poor
    assert ("poor_reading" in kinds(page)) == is_poor


def test_a_named_model_is_used_but_the_better_one_is_named(notebook):
    page = htr_tf.Reader("tamil", decoder="greedy").read(notebook).pages[0]
    assert page.model == "tamil"
    assert "kazakh" in page.warnings[kinds(page).index("unsuitable_model")].message


def test_a_line_that_was_found_and_gave_no_text_warns_once(reader, notebook, upright):
    lines = reader.pipeline.segment(notebook)
    readings = reader.pipeline.recogniser_for(lines).read_page(lines.crops(), lines.columns)
    page = lines.page([Reading.of_words([]), *readings[1:]], 1)
    assert [(each.kind, each.polygon) for each in page.warnings] == [("unread_ink", upright.lines[0].polygon)]


@pytest.mark.parametrize(
    ("kind", "expected"), [("unread_ink", 0.5), ("hidden_writing", 0.5), ("struck_out", 0), ("signature", 0)]
)
def test_writing_that_was_left_unread_counts_in_the_expected_cer(kind, expected):
    word = htr_tf.Word("w", "сөз", [(0, 0), (40, 0), (40, 20), (0, 20)], confidence=1.0)
    line = htr_tf.Line("l", word.text, word.polygon, words=[word])
    warning = htr_tf.PageWarning(kind, "", [(0, 30), (0, 50), (100, 50), (100, 30)])
    page = htr_tf.Page(100, 50, [htr_tf.Region("r", "MainZone", word.polygon, [line])], warnings=[warning])
    assert page.expected_cer == expected
