import pytest
from lxml import etree

from htr_tf.document import Document, Line, Page, Region, Word


def _box(left, top, right, bottom):
    return [(left, top), (right, top), (right, bottom), (left, bottom)]


@pytest.fixture
def typeset():
    """Makes a one-page document of lines of text, with a box for every word, sloping if asked."""

    def make(texts, slope=0.0):
        def sloped(points):
            return [(x, y + round(slope * (x - 800))) for x, y in points]

        lines = []
        for row, text in enumerate(texts):
            top, left, words = 500 + 90 * row, 100, []
            for column, token in enumerate(text.split()):
                right = left + 30 * len(token)
                words.append(Word(f"w{row}_{column}", token, sloped(_box(left, top, right, top + 60)), 0.5))
                left = right + (25, 60, 170)[(row + column) % 3]
            baseline = sloped([(100, top + 45), (right, top + 45)])
            lines.append(
                Line(f"l{row}", text, sloped(_box(100, top, right, top + 60)), baseline, 0.25, words)
            )
        region = Region("r0", "MainZone", _box(50, 50, 1550, 1750), lines)
        return Document("scan.png", "kazakh", [Page(1600, 1800, [region])])

    return make


@pytest.fixture(scope="session")
def schemas(shared_data):
    folder = shared_data / "formats" / "schemas"

    class LocalXlink(etree.Resolver):
        def resolve(self, url, public_id, context):
            return self.resolve_filename(str(folder / "xlink.xsd"), context) if "xlink" in url else None

    parser = etree.XMLParser(no_network=True)
    parser.resolvers.add(LocalXlink())
    names = {
        "alto": "alto-4-2.xsd",
        "page": "pagecontent-2019-07-15.xsd",
        "page-2013": "pagecontent-2013-07-15.xsd",
    }
    return {name: etree.XMLSchema(etree.parse(folder / file, parser)) for name, file in names.items()}
