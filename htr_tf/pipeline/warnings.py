"""The warnings that reading a page can give."""

from htr_tf.detection.ink_maps import Map
from htr_tf.document import ERRORS_IN_DOUBT, HIDDEN, UNREAD, Page, PageWarning, Polygon
from htr_tf.errors import message
from htr_tf.models import Model

POOR = 0.15  # the expected CER of what was read, at which about every other word is wrong
FEWEST_WORDS = 5  # fewer are no page to judge, and are marked one by one anyway


def unsure_direction() -> PageWarning:
    return PageWarning(
        "unsure_direction", message("it is unclear which way up this page is; turn it if the text is wrong")
    )


def unsuitable_model(used: Model, better: Model) -> PageWarning:
    text = message(
        "the model {used} does not suit this page's script; {better} does", used=used.name, better=better.name
    )
    return PageWarning("unsuitable_model", text)


def unsuitable_language(language: str) -> PageWarning:
    text = message(
        "this page has many letters that {language} lacks, so they were misread; name another language",
        language=language,
    )
    return PageWarning("unsuitable_language", text)


def left_out(kind: Map, polygon: Polygon) -> PageWarning:
    name, text = {
        Map.WRITING: (UNREAD, message("some ink that may be writing was not read")),
        Map.STRUCK: ("struck_out", message("a word that is struck out was not read")),
        Map.SIGNATURE: ("signature", message("a signature was not read")),
        Map.CORRECTION: ("correction", message("a mark or correction in red was not read")),
        Map.HIDDEN: (HIDDEN, message("glare or something on the page may hide writing")),
    }[kind]
    return PageWarning(name, text, polygon)


def poor_reading(page: Page) -> list[PageWarning]:
    if len(page.words) < FEWEST_WORDS or ERRORS_IN_DOUBT * (page.doubt or 0) < POOR:
        return []
    return [PageWarning("poor_reading", message("this page reads poorly: many of its words may be wrong"))]
