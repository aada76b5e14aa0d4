import pytest
from hypothesis import given
from hypothesis import strategies as some

from htr_tf.languages import language_of
from htr_tf.workspace.search import search
from htr_tf.workspace.store import Store


@pytest.fixture(scope="module")
def store(tmp_path_factory, keep):
    store = Store(tmp_path_factory.mktemp("search"))
    keep(store, "Біз мектепке бардық", "ме", "İ 100% дайын", name="one.png")
    file = keep(store, "junk", "ескі мекгеп", "wrong text", name="two.png")
    with store.editing(file.id, 1) as sheet:
        sheet.set_text("l1", "")
        sheet.set_text("l3", "Қазақ тілі")
    keep(store, "তিনি সর্ব্বদা অর্ধেক", "বাক্\u200cশক্তি নাই", name="three.png")
    keep(Store(store.folder, "visitor"), "мектеп")
    return store


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("МЕКТЕП", [("one.png", ["мектепке"], True), ("two.png", ["мекгеп"], False)]),
        (" мектепке  бар", [("one.png", ["мектепке", "бардық"], True)]),
        ("қазақ", [("two.png", ["Қазақ"], True)]),
        ("казак", [("two.png", ["Қазақ"], False)]),
        ("%", [("one.png", ["100%"], True)]),
        ("даи\u0306ын", [("one.png", ["дайын"], True)]),
        ("সর্ব্বদা", [("three.png", ["সর্ব্বদা"], True)]),
        ("সর্বদা", [("three.png", ["সর্ব্বদা"], False)]),
        ("অর্দ্ধ", [("three.png", ["অর্ধেক"], False)]),
        ("বাক্শ", [("three.png", ["বাক্\u200cশক্তি"], False)]),
        ("wrong", []),
        ("мен", []),
        (" ", []),
    ],
)
def test_finds_the_word_and_where_it_stands(store, query, expected):
    found = [
        (match.page.file.name, [word.text for word in match.locate(store)[1]], match.is_exact)
        for match in search(store, query)
    ]
    assert found == expected


@given(query=some.text("мектп бардық\0İ%(র্ব\u200c", max_size=12))
def test_every_match_lies_within_its_line(store, query):
    for match in search(store, query):
        line, words = match.locate(store)
        assert 0 <= match.start < match.end <= len(line.text)
        assert words


def test_a_stray_kazakh_letter_does_not_make_a_page_kazakh():
    russian = "Сегодня утром мы ходили на реқу и долго смотрели на воду и на горы"
    assert [language_of(text) for text in (russian, "Бүгін ауылда", "Paris")] == ["ru-RU", "kk-KZ", None]


def test_the_script_with_most_letters_names_the_language():
    texts = ("ইহা the truth বটে, да", "ಕನ್ನಡ", "தமிழ்", "১৮৬০")
    assert [language_of(text) for text in texts] == ["bn-IN", "kn-IN", "ta-IN", "bn-IN"]
