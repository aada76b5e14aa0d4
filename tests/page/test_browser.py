"""The page in Chromium. The server is a shared one, so each test is a visitor with an empty history."""

import csv
import io
import json
import re
import zipfile

import pytest
from PIL import Image
from playwright.sync_api import expect

from htr_tf import Reader
from htr_tf.bundle import SAMPLES
from htr_tf.evaluation import error_rates
from htr_tf.models import shipped_models
from htr_tf.recognition import RECOGNISER_KINDS
from tests.page.steps import download, drag, open_sample, press, rows_of, saving, texts_of, upload
from tests.reading.paper import ROWS, XS, YS, Paper

SAMPLE = SAMPLES / "notebook.jpg"
TRUTH = (SAMPLES / "notebook.txt").read_text(encoding="utf-8").splitlines()
PHONE = {"viewport": {"width": 390, "height": 780}, "is_mobile": True, "has_touch": True}
AWKWARD = "<img src=x> *a* :smile: $b$"

# Headless Chromium has no voices, so the browser is given some that only take note.
VOICES = """
window.spoken = [];
window.voices = [{lang: "kk-KZ", localService: false}, {lang: "ru-RU", localService: true}];
window.SpeechSynthesisUtterance = class { constructor(text) { this.text = text; } };
speechSynthesis.getVoices = () => voices;
speechSynthesis.speak = ({text, voice}) => spoken.push([text, voice.lang, voice.localService]);
"""


@pytest.fixture(scope="module")
def server(serve):
    with serve("--shared") as server:
        yield server


def test_correcting_text(server, visit):
    tab = visit(server.url, VOICES)
    rows = open_sample(tab)
    assert error_rates([" ".join(TRUTH)], [" ".join(texts_of(tab))]).cer < 0.25

    press(tab, "Read aloud")
    expect(tab.get_by_text("no Kazakh voice of its own")).to_be_visible()
    tab.evaluate("voices.push({lang: 'kk_KZ', localService: true})")
    press(tab, "Read aloud")
    assert tab.evaluate("spoken") == [[text, "kk_KZ", True] for text in texts_of(tab)]

    page = Reader().read(SAMPLE).pages[0]
    word = max(page.words, key=lambda word: len(word.alternatives))
    row = rows.nth(next(index for index, line in enumerate(page.lines) if word in line.words))
    tab.locator(".word-box").nth(page.words.index(word)).click()
    expect(row).to_be_focused()
    offer = tab.locator(".alternatives button").first
    expect(offer).to_have_text(word.alternatives[0])
    offer.click()
    expect(row).to_have_value(re.compile(rf"(^| ){re.escape(word.alternatives[0])}( |$)"))

    rows.first.fill(AWKWARD + " ")
    for key in ("Capital letters", "Ң", "ә"):
        tab.get_by_role("button", name=key, exact=True).click()
    tab.keyboard.press("Enter")
    expect(rows.nth(1)).to_be_focused()
    tab.get_by_label("Region type").select_option("MarginTextZone")
    expect(tab.locator(".zone-name").first).to_have_text("Margin text")
    before = texts_of(tab)
    tab.reload()
    assert texts_of(tab) == before
    assert before[0] == AWKWARD + " Ңә"

    tab.get_by_role("link", name="Search").click()
    tab.get_by_label("Word to find").fill("ңә")
    tab.keyboard.press("Enter")
    expect(tab.locator(".found p").first).to_have_text(before[0])
    tab.get_by_role("link", name="Show on the page").first.click()
    expect(rows.first).to_be_focused()
    expect(tab.locator(".word-box.active title")).to_contain_text("Ңә")


def test_correcting_boxes_and_reading_again_with_the_other_detector(server, visit):
    tab = visit(server.url)
    rows = open_sample(tab)
    as_read = texts_of(tab)

    rows.nth(0).click()
    press(tab, "Fix box")
    left, right = (tab.locator(f".handle.{side}").bounding_box() for side in ("left", "right"))
    drag(tab, (right["x"] + 9, right["y"] + 9), ((left["x"] + right["x"]) / 2, right["y"] + 9))
    expect(rows.nth(0)).not_to_have_value(as_read[0])
    assert 0.3 < len(rows.nth(0).input_value()) / len(as_read[0]) < 0.7

    box = tab.locator(".line-box").nth(2).bounding_box()
    for index in (2, -1):
        rows.nth(index).click()
        count = rows.count()
        press(tab, "Delete line")
        expect(rows).to_have_count(count - 1)
    press(tab, "Add a line")
    drag(tab, (box["x"], box["y"]), (box["x"] + box["width"], box["y"] + box["height"]))
    expect(rows.nth(2)).to_be_focused()
    assert error_rates([as_read[2]], [rows.nth(2).input_value()]).cer < 0.25
    with saving(tab):
        rows.nth(1).fill("typed by the user")

    press(tab, "Options")
    tab.get_by_role("combobox", name="Model").click()
    recognisers = [model for model in shipped_models() if model.manifest.kind in RECOGNISER_KINDS]
    expect(tab.get_by_role("option")).to_have_count(len(recognisers))
    tab.get_by_role("option", name="kazakh:").click()
    tab.get_by_role("combobox", name="Detector").click()
    tab.get_by_role("option", name="Morphology").click()
    before = texts_of(tab)
    with tab.expect_response("**/lines"):
        press(tab, "Read again")
    after = texts_of(tab)
    assert (len(after), after[0], after[1]) == (len(before), before[0], "typed by the user")

    press(tab, "Detector steps")
    expect(tab.get_by_role("dialog").locator("img")).to_have_count(3)


def test_several_files_with_a_broken_one_and_a_book(server, visit):
    page, book = Image.open(SAMPLE), io.BytesIO()
    mirrored = page.crop((0, 0, page.width, page.height // 2)).transpose(Image.Transpose.FLIP_LEFT_RIGHT)
    page.save(book, "PDF", save_all=True, append_images=[mirrored])
    tab = visit(server.url)
    files = [upload(f"{AWKWARD}.jpg", b"not a picture"), upload("Құжат 1.pdf", book.getvalue())]
    tab.locator("input[type=file]").set_input_files(files)
    rows_of(tab)
    expect(tab.get_by_role("alert")).to_contain_text(f"{AWKWARD}.jpg: not an image")

    name, content = download(tab, "ALTO XML")
    assert name == "Құжат 1.zip"
    assert zipfile.ZipFile(io.BytesIO(content)).namelist() == ["Құжат 1-0001.xml", "Құжат 1-0002.xml"]
    pages = json.loads(download(tab, "JSON")[1])["pages"]
    tab.keyboard.press("Escape")

    tab.get_by_role("link", name="History").click()
    tab.get_by_text("Least confident pages").click()
    expect(tab.locator(".card-title")).to_have_text(["Құжат 1.pdf, page 2", "Құжат 1.pdf, page 1"])
    tab.get_by_role("link", name="Correct").first.click()
    lines = [line for region in pages[1]["regions"] for line in region["lines"]]
    assert texts_of(tab) == [line["text"] for line in sorted(lines, key=lambda line: line["confidence"])]
    picture = tab.locator(".row img").first
    expect(picture).not_to_have_js_property("naturalWidth", 0)
    assert picture.bounding_box()["y"] < rows_of(tab).first.bounding_box()["y"]


def test_visitors_are_kept_apart_and_a_phone_has_room(server, visit):
    first = visit(server.url)
    with first.expect_response("**/picture.jpg") as picture:
        rows = open_sample(first)
    with saving(first):
        rows.first.fill("құпия")
    file_id = re.search(r"file=(\w+)", first.url)[1]
    assert (
        len(
            [
                path
                for path in server.data.rglob(f"{file_id}*")
                if path.parent.name in ("uploads", "processed")
            ]
        )
        == 2
    )

    phone = visit(first.url, **PHONE)
    expect(phone.get_by_role("alert")).to_contain_text("not in your history")
    assert phone.request.get(picture.value.url).status == 404
    open_sample(phone).first.tap()
    assert "құпия" not in texts_of(phone)
    expect(phone.locator(".row.active img")).to_be_in_viewport()
    rights = phone.locator("button:visible, a:visible, textarea").evaluate_all(
        "controls => controls.map(control => control.getBoundingClientRect().right)"
    )
    assert max(rights) <= PHONE["viewport"]["width"]
    phone.goto(server.url + "search?q=құпия")
    expect(phone.get_by_text("Not found.")).to_be_visible()

    first.goto(server.url + "history")
    press(first, "Delete")
    press(first, "Delete for good")
    expect(first.get_by_text("will be kept here")).to_be_visible()
    assert not list(server.data.rglob(f"{file_id}*"))


def test_a_table_is_corrected_in_its_cells(server, visit):
    Paper().table(XS, YS).image.save(picture := io.BytesIO(), "PNG")
    tab = visit(server.url)
    tab.locator("input[type=file]").set_input_files(upload("marks.png", picture.getvalue()))
    rows_of(tab)
    expect(tab.locator(".cell-box")).to_have_count(len(ROWS) * len(ROWS[0]))
    with saving(tab):
        tab.locator(".table tr").nth(1).locator("td").nth(2).locator("textarea").fill("=2004")
    name, content = download(tab, "Tables, as CSV")
    rows = list(csv.reader(io.StringIO(content.decode("utf-8-sig"))))
    assert (name, len(rows), rows[1][2]) == ("marks.csv", len(ROWS), "'=2004")

    tab.get_by_role("combobox", name="Only these regions").fill("TableZone")
    tab.get_by_role("option", name="TableZone").click()
    tab.keyboard.press("Escape")
    expect(tab.get_by_text("The other regions are left out")).to_be_visible()
    expect(tab.locator("[data-test-script-state=notRunning]")).to_be_attached()
    assert download(tab, "Text, line by line")[1].decode().count("\n") == len(ROWS)
