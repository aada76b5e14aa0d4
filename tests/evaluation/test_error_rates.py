import jiwer
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from htr_tf.evaluation import error_rates, normalise
from htr_tf.evaluation.comparison.analysis import LetterErrors, aligned

TEXTS = st.text("аӘәйиß ,1\u0306\n", max_size=30)


def test_rates_are_over_the_corpus_not_a_mean_of_samples():
    rates = error_rates(["ол", "кітап оқыды"], ["ал", "кітап оқыды"])
    assert (rates.cer, rates.wer, rates.accuracy) == (1 / 13, 1 / 3, 1 / 2)


def test_what_is_and_is_not_an_error():
    assert error_rates([" “ои\u0306”\n\u00a0д’Арк\u200d"], ['"ой" д\'Арк']).cer == 0
    assert error_rates(["Ой, 12"], ["ой 13"]).cer == 3 / 6


def test_letters_only_ignores_case_digits_and_punctuation():
    rates = error_rates(["Қазақ-тілі, 1945 жыл", "12"], ["ҚАЗАҚТІЛІ ЖЫЛ.", "А"], letters=True)
    assert (rates.cer, rates.wer) == (1 / 13, 1 / 2)


@given(st.lists(st.tuples(TEXTS.filter(str.strip), TEXTS), min_size=1))
def test_rates_are_jiwers(pairs):
    truths, readings = zip(*pairs, strict=True)
    rates, plain = error_rates(truths, readings), [list(map(normalise, side)) for side in (truths, readings)]
    assert (rates.cer, rates.wer) == pytest.approx((jiwer.cer(*plain), jiwer.wer(*plain)))


def test_the_interval_is_that_of_a_binomial_when_each_sample_is_one_letter():
    characters = error_rates(["а"] * 2500, ["б"] * 500 + ["а"] * 2000).characters
    margin = 1.96 * np.sqrt(0.2 * 0.8 / 2500)
    assert characters.interval() == pytest.approx((0.2 - margin, 0.2 + margin), abs=0.002)


def test_a_paired_interval_sees_a_steady_gain_that_separate_ones_hide():
    truths, better = ["а" * 20] * 20, ["а" * length for length in range(1, 21)]
    first, second = (error_rates(truths, side).characters for side in (better, [text[1:] for text in better]))
    assert second.interval()[0] < first.interval()[1]
    assert (second - first).interval() == pytest.approx((0.05, 0.05))


def test_confusions_and_recall():
    errors = LetterErrors(["қазақ", "өң"], ["КАЗАҚ", "ң."])
    assert errors.confusions[("Қ", "К")] == 1
    assert [errors.recall()[letter] for letter in "ҚАӨҒ"] == [0.5, 1, 0, None]


@given(TEXTS, TEXTS)
def test_aligned_pieces_spell_both_texts(truth, reading):
    pieces = list(aligned(truth, reading))
    assert "".join(piece.truth for piece in pieces) == normalise(truth)
    assert "".join(piece.reading for piece in pieces) == normalise(reading)


@given(st.text("аб", min_size=1, max_size=8), st.text("абв", max_size=20), st.text("аб", max_size=8))
def test_an_untranscribed_stretch_matches_up_to_fifteen_characters(before, skipped, after):
    errors = error_rates([f"{before}¤{after}"], [before + skipped + after]).cer * len(before + after)
    assert round(errors) == max(len(skipped) - 15, 0)


def test_words_beside_an_untranscribed_stretch_still_count():
    rates = error_rates(["пусть ¤ тогда"], ["пусто x = 2y тогда"])
    assert (rates.cer, rates.wer) == (1 / 11, 1 / 2)
