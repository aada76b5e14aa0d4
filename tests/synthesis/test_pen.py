from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from training.synthesis.ink import X_HEIGHT, core_span, joined, paste, struck_out
from training.synthesis.passages import FULL_ALPHABET
from training.synthesis.pen import Writer
from training.synthesis.repertoire import Repertoire
from training.synthesis.style import Style, random_style

REPERTOIRE = Repertoire()
CHARACTERS = FULL_ALPHABET.replace(" ", "")
STEADY = Style(mess=0, skipping=0, slant=0)


def write(text, style=STEADY):
    writer = Writer(REPERTOIRE, style, np.random.default_rng(0))
    return writer.write(text, [REPERTOIRE.commonest(character) for character in text])


def depth(word):
    return (word.ink.shape[0] - word.baseline) / X_HEIGHT


def pieces(word):
    return cv2.connectedComponents((word.ink > 60).astype(np.uint8))[0] - 1


def test_every_form_of_every_character_leaves_ink_alone_and_between_letters():
    writer = Writer(REPERTOIRE, replace(STEADY, flourish=0.5), np.random.default_rng(0))
    neighbour, bare = REPERTOIRE.commonest("и"), write("ии").ink.sum(dtype=int)
    for character in CHARACTERS:
        assert REPERTOIRE.forms(character), character
        for form in REPERTOIRE.forms(character):
            assert writer.write(character, [form]).ink.max() > 150, character
            assert (
                writer.write(f"и{character}и", [neighbour, form, neighbour]).ink.sum(dtype=int) > 0.9 * bare
            )


def test_letters_stand_in_their_zones():
    for letter in "аеимнос":
        assert write(letter).baseline == pytest.approx(X_HEIGHT, abs=3)
        assert depth(write(letter)) < 0.2
    assert all(depth(write(letter)) > 0.4 for letter in "друүұқңцщ")
    assert all(write(letter).baseline > 1.5 * X_HEIGHT for letter in "бвһАӘҒҚЯ0123456789")


@pytest.mark.parametrize(("letter", "base"), list(zip("ғқңөұйёҒҚҢӨҰЙЁ", "гкноүиеГКНОҮИЕ", strict=True)))
def test_a_marked_letter_has_more_ink_than_its_base(letter, base):
    assert write(letter).ink.sum(dtype=int) > write(base).ink.sum(dtype=int)


def test_a_writer_joins_letters_or_lifts_the_pen():
    assert pieces(write("мишени")) == 1
    assert pieces(write("мишени", replace(STEADY, joining=0, gap=0.4))) == 6


def test_a_character_without_a_path_is_named():
    with pytest.raises(ValueError, match="'ß'"):
        Writer(REPERTOIRE, STEADY, np.random.default_rng(0)).write("aß")


def test_a_trace_is_scaled_into_its_letters_zone():
    stem_and_dot = [[[500, 900], [500, 500], [500, 100]], [[700, 900]]]
    traced = Repertoire({"р": [stem_and_dot]}).forms("р")[-1]
    word = Writer(REPERTOIRE, replace(STEADY, descent=1), np.random.default_rng(0)).write("р", [traced])
    assert word.baseline == pytest.approx(X_HEIGHT, abs=3)
    assert depth(word) == pytest.approx(1, abs=0.15)


@given(st.text(CHARACTERS, min_size=1, max_size=12), st.integers(0, 2**32))
def test_any_writer_writes_any_word(text, seed):
    rng = np.random.default_rng(seed)
    word = Writer(REPERTOIRE, random_style(rng), rng).write(text)
    assert word.text == text
    assert word.ink.dtype == np.uint8 and word.ink.max() > 60
    assert word.ink.shape[0] < 6 * X_HEIGHT


def test_joined_words_share_a_baseline_and_keep_their_gap():
    low, high = write("ии"), write("ив")
    line = joined([low, high], [30])
    assert (line.text, line.baseline) == ("ии ив", high.baseline)
    band = line.ink[int(line.baseline) - X_HEIGHT : int(line.baseline) + 1].max(0) > 60
    assert band[core_span(low)[1] + 1 :].argmax() == pytest.approx(30, abs=2)


def test_a_struck_out_word_has_more_ink_and_no_text():
    word = write("қате")
    struck = struck_out(word, np.random.default_rng(0))
    assert struck.ink.sum(dtype=int) > word.ink.sum(dtype=int)
    assert joined([word, struck, word], [20, 20]).text == "қате қате"


@given(st.integers(-15, 15), st.integers(-15, 15))
def test_pasting_keeps_what_falls_on_the_canvas(x, y):
    canvas = np.zeros((10, 10), np.uint8)
    paste(canvas, np.ones((4, 6), np.uint8), x, y)
    rows, columns = np.indices(canvas.shape)
    assert np.array_equal(canvas, (y <= rows) & (rows < y + 4) & (x <= columns) & (columns < x + 6))
