import io
import zipfile

import docx
import numpy as np
import pypdfium2
from lxml import etree
from PIL import Image
from playwright.sync_api import expect

from htr_tf import formats
from htr_tf.bundle import SAMPLES
from htr_tf.evaluation import error_rates
from htr_tf.workspace.retraining import tuned_models
from htr_tf.workspace.store import Store
from tests.page.steps import download, press, rows_of, saving, texts_of, upload

TRAINING_PATIENCE = 11 * 60 * 1000  # past the button's own limit

# This user's full stops are meant as exclamation marks, which only a retrained model can know.
TRUTH = [
    line.rstrip(".") + "!" for line in (SAMPLES / "notebook.txt").read_text(encoding="utf-8").splitlines()
]


def page_file(name, copies):
    """With two copies, even a short run improves on the held-out lines, through their twins."""
    page = np.asarray(Image.open(SAMPLES / "notebook.jpg").convert("RGB"))
    content = io.BytesIO()
    Image.fromarray(np.concatenate([page] * copies)).save(content, "JPEG", quality=92)
    return upload(name, content.getvalue())


def exported_texts(tab):
    def content(label):
        return download(tab, label)[1]

    return [
        content("Text, line by line").decode("utf-8-sig"),
        content("Text, in paragraphs").decode("utf-8-sig"),
        *(formats.load(content(label)).text for label in ("JSON", "ALTO XML", "PAGE XML")),
        "".join(etree.fromstring(content("TEI XML")).find("{*}text").itertext()),
        " ".join(
            paragraph.text for paragraph in docx.Document(io.BytesIO(content("Word document"))).paragraphs
        ),
        pypdfium2.PdfDocument(content("Searchable PDF"))[0].get_textpage().get_text_range(),
    ]


def test_upload_correct_restart_export_retrain_and_read_with_the_new_model(serve, visit):
    with serve() as server:
        tab = visit(server.url)
        tab.locator("input[type=file]").set_input_files(page_file("letters.jpg", copies=2))
        corrected = TRUTH * 2
        expect(rows_of(tab)).to_have_count(len(corrected))
        for row, text in zip(rows_of(tab).all()[:-1], corrected, strict=False):
            with saving(tab):
                row.fill(text)

        # The last line is typed while the server is down, and is saved when it is back.
        server.kill()
        rows_of(tab).last.fill(corrected[-1])
        expect(tab.get_by_text("Not saved yet")).to_be_visible()
        server.start()
        expect(tab.get_by_text("Saved", exact=True)).to_be_attached()
        tab.close()

        tab = visit(server.url)
        tab.get_by_role("link", name="Open").click()
        assert texts_of(tab) == corrected
        for text in exported_texts(tab):
            assert text.split() == " ".join(corrected).split()
        tab.keyboard.press("Escape")

        tab.get_by_role("link", name="Train").click()
        with tab.expect_download() as started:
            press(tab, "Download the training set")
        pairs = zipfile.ZipFile(started.value.path())
        assert [pairs.read(name).decode().strip() for name in pairs.namelist()[1::2]] == corrected
        assert all(Image.open(pairs.open(name)).width > 300 for name in pairs.namelist()[::2])

        press(tab, "Train on my corrections")
        expect(tab.get_by_role("progressbar")).to_be_visible()
        verdict = tab.get_by_test_id("stAlert").or_(tab.get_by_role("alert")).first
        expect(verdict).to_be_visible(timeout=TRAINING_PATIENCE)
        report = tab.get_by_test_id("stMain").inner_text()
        assert "reads your lines better" in verdict.inner_text(), report
        press(tab, "Read with this model")
        expect(tab.get_by_text("In use")).to_be_visible()
        [model] = tuned_models(Store(server.data))
        assert tuned_models(Store(server.data, "visitor")) == []

        tab.get_by_role("link", name="Read").click()
        tab.get_by_role("link", name="Open").click()
        with tab.expect_response(lambda response: "/lines" in response.url):
            press(tab, "Read again")
        expect(tab.get_by_text(f"Read by {model.name}")).to_be_visible()
        assert texts_of(tab) == corrected

        press(tab, "Add files")
        tab.locator("input[type=file]").set_input_files(page_file("new.jpg", copies=1))
        expect(rows_of(tab)).to_have_count(len(TRUTH))
        assert "!" in "".join(texts_of(tab))
        assert error_rates(TRUTH, texts_of(tab)).cer < 0.2
