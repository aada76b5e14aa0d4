import cv2
from playwright.sync_api import expect

from htr_tf.workspace.store import Store
from tests.app.conftest import browser, serve, visit  # noqa: F401
from tests.app.steps import choose, follow, hand_over, press, texts_of


def test_a_word_is_read_and_shown_beside_its_template(serve, visit, printed):  # noqa: F811
    with serve() as server:
        tab = visit(server.url)
        press(tab, "New empty folder")
        choose(tab, "Model", "Tamil, Markov model")
        while Store(server.data).folders()[0].model != "tamil-hmm":
            tab.wait_for_timeout(100)
        hand_over(tab, ("word.png", cv2.imencode(".png", printed("மலை"))[1].tobytes()))
        follow(tab, "Open")
        assert texts_of(tab) == ["மலை"]
        press(tab, "Advanced")
        tab.get_by_text("Printed templates").click()
        expect(tab.locator("img.figure")).not_to_have_js_property("naturalWidth", 0)
