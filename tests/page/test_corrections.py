import pytest
from hypothesis import given
from hypothesis import strategies as some

from htr_tf.errors import InputError
from htr_tf.workspace.corrections import Sheet, carry_corrections
from htr_tf.workspace.corrections.geometry import corners, line_in_box, shape


def texts(sheet):
    return [line.text for line in sheet.page.lines]


def all_ids(page):
    return [part.id for part in (*page.regions, *page.lines, *page.words)]


def test_a_retyped_word_keeps_its_box_and_the_others_stay_doubtful(make_page):
    sheet = Sheet("a", make_page("бір ект үш"))
    sheet.set_text("l1", " бір  екі\nүш ")
    [line] = sheet.page.lines
    assert line.text == "бір екі үш"
    assert [word.polygon for word in line.words] == [word.polygon for word in sheet.base.words]
    assert [(word.confidence, word.alternatives) for word in line.words[:2]] == [(0.4, ["бір?"]), (1.0, [])]


def test_only_typed_or_confirmed_lines_are_training_material(make_page):
    sheet = Sheet("a", make_page("a", "b", "c", "d", "e", "f"))
    sheet.set_text("l1", "A")
    sheet.set_text("l2", "b", checked=True)
    sheet.set_text("l3", "cc")
    sheet.set_text("l3", "c")
    sheet.set_text("l4", "D")
    sheet.set_deleted("l4", True)
    sheet.set_text("l5", "")
    assert [(line.text, line.confidence) for line in sheet.corrected_lines] == [("A", 1.0), ("b", 1.0)]


def test_everything_can_be_taken_back(make_page):
    sheet = Sheet("a", make_page("a b", "c d"))
    sheet.set_text("l1", "x", checked=True)
    sheet.set_deleted("l2", True)
    assert texts(sheet) == ["x"]
    sheet.set_text("l1", None)
    sheet.set_deleted("l2", False)
    assert sheet == Sheet("a", make_page("a b", "c d"))


def test_typed_text_is_nfc(make_page):
    sheet = Sheet("a", make_page("a"))
    sheet.set_text("l1", "и\u0306")
    assert texts(sheet) == ["й"]


def test_a_new_box_keeps_typed_text_and_stays_inside_its_region(make_page):
    sheet = Sheet("a", make_page("a b", "c d"))
    sheet.base.regions[0].polygon = corners(sheet.base.lines[0])
    sheet.set_text("l1", "typed text here")
    sheet.set_box("l1", make_page("a b e").lines[0])
    line = sheet.page.lines[0]
    assert (line.id, [word.text for word in line.words]) == ("l1", ["typed", "text", "here"])
    assert shape(sheet.page.regions[0].polygon).covers(shape(line.polygon))


@pytest.mark.parametrize(
    ("drawn", "expected"),
    [
        (["new"], ["new", "a b", "c d"]),
        (["", "", "_ new"], ["a b", "new", "c d"]),
        (["", "new"], ["new", "a b", "c d"]),
        (["", "_ _ _ new"], ["a b", "new", "c d"]),
        (["", "", "", "", "", "new"], ["a b", "c d", "new"]),
    ],
)
def test_an_added_line_takes_its_place_in_reading_order(make_page, drawn, expected):
    sheet = Sheet("a", make_page("", "_ a b", "", "_ c d"))
    sheet.add_line(make_page(*drawn).lines[0])
    assert texts(sheet) == expected


@pytest.mark.parametrize(
    "box",
    [
        [],
        [(0, 0), (2, 0), (2, 2), (0, 2)],
        [(0, 0), (90, 30), (90, 0), (0, 30)],
        [(90, 0), (0, 0), (0, 30), (90, 30)],
    ],
)
def test_a_tiny_twisted_or_mirrored_box_is_refused(box):
    with pytest.raises(InputError, match="too small or twisted"):
        line_in_box(box)


def test_a_box_on_a_sideways_page_keeps_its_corners():
    box = [(130, 10), (130, 400), (100, 400), (100, 10)]
    assert corners(line_in_box(box)) == box


@pytest.mark.parametrize(
    ("new_rows", "expected"),
    [
        (["p q r s", "t u v w", "x y"], ["p q r s", "RIGHT TEXT", "x y"]),
        (["p q r s", "t u | v w", "x y"], ["p q r s", "RIGHT TEXT", "x y"]),
        (["p q r s", "t u v w more words", "x y"], ["p q r s", "RIGHT TEXT", "more words", "x y"]),
        (["p q r s", "", "x y"], ["p q r s", "RIGHT TEXT", "x y"]),
        (["", "t u v w", "x y", "z"], ["RIGHT TEXT", "x y", "z"]),
        ([], ["RIGHT TEXT"]),
    ],
    ids=["same", "cut", "joined", "missed", "renumbered", "blank"],
)
def test_a_correction_survives_a_reading_with_other_boxes(make_page, new_rows, expected):
    old = Sheet("a", make_page("a b c d", "e f g h", "i j"))
    old.set_text("l2", "RIGHT TEXT")
    new = carry_corrections(old, make_page(*new_rows, shift=9), "b")
    assert texts(new) == expected
    assert [line.polygon for line in new.corrected_lines] == [old.base.lines[1].polygon]


def test_a_deleted_line_stays_deleted_through_readings_that_miss_it(make_page):
    sheet = Sheet("a", make_page("a b", "junk"))
    sheet.set_deleted("l2", True)
    for reading, rows in [("b", ["c d"]), ("c", ["c d", "smudge"])]:
        sheet = carry_corrections(sheet, make_page(*rows), reading)
        assert texts(sheet) == ["c d"]


def test_what_a_smaller_box_cut_off_stays_out(make_page):
    old = Sheet("a", make_page("a b junk"))
    old.set_box("l1", make_page("a b").lines[0])
    assert texts(carry_corrections(old, make_page("c d junk"), "b")) == ["a b"]


def test_a_region_type_survives_even_where_the_new_reading_joins_regions(make_page):
    old = Sheet("a", make_page("7"))
    old.base.regions[0].polygon = old.base.lines[0].polygon
    old.set_region_type("l1", "NumberingZone")
    regions = carry_corrections(old, make_page("1", "a b", "c d"), "b").page.regions
    assert [(region.type, region.text) for region in regions] == [
        ("NumberingZone", "1"),
        ("MainZone", "a b\nc d"),
    ]


layouts = some.lists(some.lists(some.sampled_from(["w", "w", "w |", "_"]), max_size=7), max_size=6)


@given(first=layouts, second=layouts, shift=some.integers(-8, 8), choices=some.randoms())
def test_any_new_reading_keeps_every_correction_and_every_word_elsewhere(
    make_page, first, second, shift, choices
):
    old = Sheet("a", make_page(*map(" ".join, first)))
    chosen = [line for line in old.base.lines if choices.random() < 0.5]
    for line in chosen:
        old.set_text(line.id, f"typed-{line.id}")
    page = make_page(*map(" ".join, second), shift=shift)
    new = carry_corrections(old, page, "b")

    assert sorted(line.text for line in new.corrected_lines) == sorted(f"typed-{line.id}" for line in chosen)
    elsewhere = [
        word
        for word in page.words
        if not any(shape(line.polygon).covers(shape(word.polygon).centroid) for line in chosen)
    ]
    assert [word for word in new.page.words if word.text == "w"] == elsewhere
    assert len(set(all_ids(new.page))) == len(all_ids(new.page))
    assert texts(carry_corrections(new, page, "b")) == texts(new)
