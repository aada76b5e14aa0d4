"""Reads letters, words and lines with the letters' hidden Markov models."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from htr_tf.models import Model
from htr_tf.recognition.hmm.cutting import letter_candidates, word_columns
from htr_tf.recognition.hmm.decoding import Lattice, decode_freely, log_total
from htr_tf.recognition.hmm.ink import boxed, find_ink
from htr_tf.recognition.hmm.letter_models import LetterModels, log_aspects
from htr_tf.recognition.hmm.spelling import as_text
from htr_tf.recognition.hmm.word_list import WordList
from htr_tf.recognition.reading import Reading, Recogniser, WordReading

READINGS = 4  # the best and its alternatives
LETTER_SHORTLIST, WORD_SHORTLIST = 64, 12
WIDEST = 1.3  # of the widest letter's usual aspect ratio

# Terms of a candidate's log score, fitted on words composed from held-out training letters.
ASPECT_COST = 8.0  # times the squared error of the log aspect ratio
LOW_LETTER, LOWNESS_COST = 0.6, 30.0  # ink lower than this share of its word is likely a fragment
LETTER_BONUS = 6.5  # offsets the prior, which would otherwise favour few letters
LONE_PRIOR = -2.0  # of a letter that stands alone, as in a form, where no letter is rare
UNLISTED_COST = 3.0  # a letter, of a word that is not in the list
CAUTION = 1.6  # a power: a free reading's share of the lattice overstates how often it is right


class HmmRecogniser(Recogniser):
    def __init__(self, model: Model, unit: str, word_list: WordList | None = None) -> None:
        self.fingerprint = word_list.fingerprint if word_list else ""
        self._alphabet = model.manifest.alphabet
        self._models = LetterModels.load(model)
        self._read = self._read_letter if unit == "letter" else self._read_line
        self._word_list = word_list

    def read(self, crops: Sequence[np.ndarray]) -> list[Reading]:
        """Crops are uint8 RGB or grey, dark ink on light paper. Blank paper reads as no text."""
        return [Reading.of_words(self._read(crop)) for crop in crops]

    def legibility(self, crops: Sequence[np.ndarray]) -> float:
        """From 0 to 1: how well the models fit the ink."""
        lines = [find_ink(crop, is_letter=False)[0] for crop in crops]
        words = [boxed(line[:, columns]) for line in lines for columns in word_columns(line)]
        score = sum(decode_freely(self._lattice(word), 1)[1] for word in words)
        # A sideways word is a sliver that passes for one letter, so each word pays for its first letter
        # and counts as at least a square.
        width = sum(max(word.shape[1] / len(word), 1) for word in words)
        fit = (score - LETTER_BONUS * (len(words) + 1)) / (width + 1)
        return (1 + math.tanh(0.4 + fit / 8)) / 2

    def _read_letter(self, crop: np.ndarray) -> list[WordReading]:
        ink, _ = find_ink(crop, is_letter=True)
        if not ink.any():
            return []
        scores = self._models.score([boxed(ink)], LETTER_SHORTLIST)[0] * self._models.parameters.sharpness
        best, *others = (self._alphabet[index] for index in np.argsort(-scores)[:READINGS])
        return [WordReading(best, math.exp(scores.max() - log_total(scores)), others, (0, 1))]

    def _read_line(self, crop: np.ndarray) -> list[WordReading]:
        line, (left, right) = find_ink(crop, is_letter=False)
        words = []
        for columns in word_columns(line):
            (text, confidence), *others = self._read_word(boxed(line[:, columns])).most_common(READINGS)
            start, stop = np.interp([columns.start, columns.stop], [0, line.shape[1]], [left, right]).tolist()
            words.append(
                WordReading(text, min(confidence, 1.0), [other for other, _ in others], (start, stop))
            )
        return words

    def _read_word(self, word: np.ndarray) -> Counter:
        """The likeliest texts with their probabilities. A word that no listed one can fit is read freely."""
        lattice = self._lattice(word)
        free, total = decode_freely(lattice, READINGS)
        texts: Counter = Counter()
        if self._word_list and (listed := self._word_list.tree.decode(lattice, READINGS)):
            unlisted = total - UNLISTED_COST * (1 + len(free[0].letters))
            total = log_total(np.array([unlisted, *(path.score for path in listed)]))
            texts.update(
                {self._word_list.words[path.letters]: math.exp(path.score - total) for path in listed}
            )
            return texts
        for path in free:
            text = as_text("".join(self._alphabet[letter] for letter in path.letters))
            texts.update({text: math.exp(path.score - total)})
        return Counter({text: 0.0 if self._word_list else share**CAUTION for text, share in texts.items()})

    def _lattice(self, word: np.ndarray) -> Lattice:
        parameters = self._models.parameters
        candidates = letter_candidates(word, WIDEST * math.exp(min(parameters.aspect.max(), 3)))
        inks = list(candidates.values())
        heights, widths = np.array([ink.shape for ink in inks], np.float32).T[..., None] / len(word)
        fit = parameters.sharpness * (self._models.score(inks, WORD_SHORTLIST) - parameters.typical)
        fit -= ASPECT_COST * (log_aspects(inks)[:, None] - parameters.aspect) ** 2
        # Every candidate is normalised to the same number of frames, so its width says how much it counts.
        scores = widths * fit - LOWNESS_COST * np.maximum(LOW_LETTER - heights, 0)
        whole = (0, max(candidates)[1])
        return {
            span: own + LETTER_BONUS + (LONE_PRIOR if span == whole else parameters.prior)
            for span, own in zip(candidates, scores, strict=True)
        }
