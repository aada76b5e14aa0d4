import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from htr_tf import Cell
from htr_tf.formats.tables import form_a_grid
from htr_tf.geometry.boxes import WordBox, levelling
from htr_tf.layout.regions import BasicSegmenter, arrange
from htr_tf.layout.segmenting import lay_out

HEIGHT, PITCH = 30, 42
seeds, tilts = st.integers(0, 10_000), st.floats(-0.1, 0.1)


def line(rng, left, right, y, size=HEIGHT, space=0.35):
    """Words that fill the measure exactly."""
    widths = rng.uniform(1.2, 4.5, max(round((right - left) / (3.2 * size)), 1))
    widths *= (right - left - space * size * (len(widths) - 1)) / widths.sum()
    starts = left + np.cumsum([0, *(widths[:-1] + space * size)])
    return [
        WordBox(np.array([x, y]), np.array([x + width, y]), size / 2, size / 2, size / 2.2, 0.9)
        for x, width in zip(starts, widths, strict=True)
    ]


def paragraph(rng, left, right, top, count, indent=0, **options):
    ends = [right] * (count - 1) + [left + (right - left) * rng.uniform(0.3, 0.7)]
    return [
        line(rng, left + indent * (not row), end, top + PITCH * row, **options)
        for row, end in enumerate(ends)
    ]


def tilted(lines, angle, shift=(0, 0)):
    matrix = levelling(angle) + np.array([[0, 0, shift[0]], [0, 0, shift[1]]])
    return [[box.transformed(matrix) for box in words] for words in lines]


def shuffled(lines, rng):
    boxes = [box for words in lines for box in words]
    return [boxes[index] for index in rng.permutation(len(boxes))]


def lines_of(blocks):
    return [words for block in blocks for words in block.lines]


@settings(max_examples=40)
@given(seeds, tilts, st.integers(2, 3), st.sampled_from([0.65, 1, 3]), st.booleans(), st.booleans())
def test_columns_come_whole_between_a_heading_and_footnotes(seed, tilt, count, gutter, heading, notes):
    rng = np.random.default_rng(seed)
    lefts = 200 + (480 + gutter * HEIGHT) * np.arange(count)
    right = lefts[-1] + 480
    lines = [line(rng, 350, right - 150, 230, size=44)] * heading
    for left in lefts:
        lines += paragraph(rng, left, left + 480, 300 + rng.choice([0, 0, 17]), rng.integers(12, 17))
    if notes:
        lines += [
            line(rng, 200, end, 1040 + 32 * row, size=24) for row, end in enumerate([450, right, right, 700])
        ]
    lines = tilted(lines, tilt)
    assert lines_of(arrange(shuffled(lines, rng), 3000)) == lines


@settings(max_examples=15)
@given(seeds)
def test_a_heading_amid_the_columns_starts_them_afresh(seed):
    rng = np.random.default_rng(seed)
    lines = [line(rng, 1150, 1200, 20)]  # the page's number
    for top in (120, 560):
        lines += [line(rng, 480, 920, 490)] if top > 120 else []
        lines += paragraph(rng, 200, 680, top, 8) + paragraph(rng, 720, 1200, top, 8)
    assert lines_of(arrange(shuffled(lines, rng), 1400)) == lines


def test_two_words_run_together_across_the_gutter_are_parted():
    rng = np.random.default_rng(0)
    left, right = paragraph(rng, 200, 680, 100, 16), paragraph(rng, 705, 1185, 100, 16)
    both = WordBox(left[7].pop().start, right[7].pop(0).end, 15, 15, 13, 0.9)
    found = lines_of(arrange([*shuffled(left + right, rng), both], 1400))
    assert [(round(words[0].start[0]), round(words[0].start[1])) for words in found] == [
        (x, 100 + PITCH * row) for x in (200, 705) for row in range(16)
    ]


@settings(max_examples=25)
@given(seeds, tilts, st.floats(0.3, 1.3), st.booleans())
def test_paragraphs_show_by_an_indent_or_a_gap_and_by_nothing_else(seed, tilt, space, indented):
    rng = np.random.default_rng(seed)
    paragraphs, top = [], 200
    for count in rng.integers(3, 8, 3):
        paragraphs.append(tilted(paragraph(rng, 200, 1100, top, count, 45 * indented, space=space), tilt))
        top += PITCH * (count + (not indented))
    blocks = arrange(shuffled([words for own in paragraphs for words in own], rng), 1500)
    assert [block.lines for block in blocks] == paragraphs


def test_verse_with_every_other_line_indented_is_one_region():
    rng = np.random.default_rng(0)
    lines = [line(rng, 200 + 50 * (row % 2), rng.uniform(600, 850), 100 + PITCH * row) for row in range(12)]
    assert [block.lines for block in arrange(shuffled(lines, rng), 1000)] == [lines]


def test_an_address_at_the_right_stays_before_the_letter():
    rng = np.random.default_rng(0)
    lines = paragraph(rng, 750, 1200, 100, 4) + paragraph(rng, 100, 600, 100 + 4 * PITCH, 4)
    assert lines_of(arrange(shuffled(lines, rng), 1300)) == lines


def test_pieces_of_one_row_go_from_left_to_right():
    rng = np.random.default_rng(0)
    lines = [line(rng, 100, 300, 108), line(rng, 900, 1100, 100), line(rng, 100, 1100, 150)]
    assert lines_of(arrange(shuffled(lines, rng), 1200)) == lines


def test_small_notes_in_the_margin_follow_the_text():
    rng = np.random.default_rng(0)
    text = paragraph(rng, 260, 1000, 100, 12)
    note = [line(rng, 80, 220, 200 + 27 * row, size=21) for row in range(4)]
    blocks = arrange(shuffled(text + note, rng), 1200)
    assert [(block.type, block.lines) for block in blocks] == [("MainZone", text), ("MarginTextZone", note)]


@pytest.mark.parametrize("has_shadow", [True, False])
@settings(max_examples=8)
@given(seeds, st.floats(-0.05, 0.05), st.floats(-0.05, 0.05))
def test_a_spread_is_read_page_by_page(has_shadow, seed, left_tilt, right_tilt):
    rng = np.random.default_rng(seed)
    page, lines = np.full((1000, 1700, 3), 255, np.uint8), []
    for middle, tilt in ((430, left_tilt), (1270, right_tilt)):
        own = [line(rng, -100, 100, -400), *paragraph(rng, -330, 330, -320, 14), line(rng, -330, 0, 400)]
        lines += tilted(own, tilt, (middle, 500))
    boxes = shuffled(lines, rng)
    if has_shadow:
        page[:, 838:862] = 90
        boxes += [line(rng, 836, 864, y)[0] for y in (180, 432, 700)]
    found = lines_of(lay_out(boxes, page, BasicSegmenter())[0])
    assert [len(words) for words in found] == [len(words) for words in lines]
    np.testing.assert_allclose([words[0].start for words in found], [words[0].start for words in lines])


@settings(max_examples=30)
@given(seeds, st.integers(1, 60), st.sampled_from([1, 45, 150]), st.sampled_from([(500, 900), (900, 500)]))
def test_any_scatter_of_boxes_and_rules_is_laid_out(seed, count, snap, shape):
    rng = np.random.default_rng(seed)
    page, boxes = np.full((*shape, 3), 255, np.uint8), []
    for start in np.unique(rng.integers(0, shape[::-1], (count, 2)) // snap * snap, axis=0):
        run, size = (rng.choice([1, 20, 40, 120]), rng.normal(0, 1)), rng.choice([3, 20, 20, 20, 60])
        boxes.append(WordBox(start * 1.0, start + run, size / 2, size / 2, size / 2, 0.9))
        cv2.fillPoly(page, [boxes[-1].corners.astype(np.int32)], (0, 0, 0))
    assert sum(len(block.boxes) for block in arrange(boxes, shape[1])) >= len(boxes)
    page[rng.integers(0, shape[0], rng.integers(6))] = page[:, rng.integers(0, shape[1], rng.integers(6))] = 0
    blocks, readable = lay_out(boxes, page, BasicSegmenter())
    found = [box for block in blocks for box in block.boxes]
    assert (readable.shape, len(set(found))) == (page.shape, len(found))
    for table in (block for block in blocks if block.cells):
        assert form_a_grid([Cell(c.row, c.column, [], c.row_span, c.column_span) for c in table.cells])
