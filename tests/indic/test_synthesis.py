from itertools import islice

import cv2
import numpy as np
import pytest

from htr_tf.corpora import open_corpus
from htr_tf.models import load_model
from htr_tf.recognition.syllables import well_formed
from training.synthesis.composed_sets import frozen_words
from training.synthesis.indic.scripts import KANNADA, SIGNS, TAMIL
from training.synthesis.indic.shapes import RealLetters
from training.synthesis.indic.strips import KannadaStrips, TamilStrips
from training.synthesis.indic.texts import endless_words, training_sentences
from training.synthesis.indic.words import IndicWords


@pytest.mark.parametrize(("source", "model"), [(KannadaStrips, "kannada"), (TamilStrips, "tamil")])
def test_strips_are_repeatable_and_labelled_in_the_models_alphabet(source, model, fonts):
    strips, again = source(None, 3), source(None, 3)
    assert load_model(model).manifest.alphabet == list(strips.alphabet)
    for _ in range(15):
        (ink, text), (same_ink, same_text) = strips.draw(), again.draw()
        assert (ink.shape, ink.dtype, text) == ((48, 640), np.uint8, same_text)
        assert np.array_equal(ink, same_ink) and ink.max() > 100
        assert set(text) <= set(strips.alphabet) and well_formed(text) == text


def test_a_stacked_consonant_hangs_below_real_letters(shared_data, fonts):
    words = IndicWords("kn", shared_data, 0)
    depths = [
        [len(word.ink) - word.baseline for word in map(words.hand().write, ("ಅಕ", "ಅಕ್ಕ"))] for _ in range(20)
    ]
    plain, stacked = np.median(depths, axis=0)
    assert stacked > plain + 8


def test_no_test_word_is_written_or_modelled(shared_data):
    written = list(islice(endless_words(TAMIL, shared_data, 8, np.random.default_rng(0)), 20_000))
    modelled = [word for sentence in training_sentences(TAMIL, shared_data) for word in sentence]
    seen = {word.strip(SIGNS) for word in written + modelled}
    assert len(seen) > 20_000 and not seen & set(frozen_words(shared_data, "tamil").word_list)


def test_only_the_training_split_lends_its_letters(tmp_path):
    rows = [("1.png", "ಕ", "train"), ("2.png", "ಗ", "val"), ("3.png", "ಚ", "test")]
    for name, _, _ in rows:
        cv2.imwrite(str(tmp_path / name), cv2.circle(np.full((60, 60), 255, np.uint8), (30, 30), 20, 0, 3))
    (tmp_path / "labels.tsv").write_text("".join("\t".join(row) + "\n" for row in rows), encoding="utf-8")
    letters = RealLetters([tmp_path])
    assert [bool(letters.pick(letter, np.random.default_rng(0))) for letter in "ಕಗಚ"] == [True, False, False]


@pytest.mark.parametrize("script", [KANNADA, TAMIL], ids=lambda script: script.language)
def test_every_class_of_the_letters_is_one_syllable(script, shared_data):
    classes = {sample.text for sample in open_corpus(shared_data / "letters" / script.corpora[0]).samples}
    assert all(map(script.writes, classes))
