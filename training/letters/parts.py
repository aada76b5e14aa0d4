"""A letter classifier made from a recogniser of words, whose classes share their parts."""

import unicodedata
from collections.abc import Sequence

import keras
import numpy as np
from keras import layers

from htr_tf.models import InputConvention

HEIGHT = 40  # leaves a letter about as tall as it is in a word that is cut close
WIDTH_STEP, WIDEST = 8, 128
UNSQUEEZED = 0.9  # the share of the letters that keep their proportions
SOFTENING = 0.5  # CTC's log odds are too sure of themselves


def parts_of(letter: str) -> list[str]:
    """A syllable such as ಕೊ is a consonant and a vowel sign. Any other letter is its own only part."""
    return (
        [letter[:-1], letter[-1]] if letter[1:] and unicodedata.category(letter[-1])[0] == "M" else [letter]
    )


def fitting_input(aspects: Sequence[float]) -> InputConvention:
    """For letters whose ink has these ratios of width to height."""
    width = HEIGHT * max(1.0, np.quantile(aspects, UNSQUEEZED))
    return InputConvention("letter", HEIGHT, min(round(width / WIDTH_STEP) * WIDTH_STEP, WIDEST))


def classifier_of_parts(
    recogniser: keras.Model, characters: Sequence[str], alphabet: Sequence[str], convention: InputConvention
) -> keras.Model:
    """A class's logit is the sum of its parts', each the log odds that some frame shows that part."""
    parts = sorted({part for letter in alphabet for part in parts_of(letter)})
    ink = keras.Input((convention.height, convention.width, 1), name="ink")
    old_head = recogniser.layers[-1]
    body = keras.Model(recogniser.input, old_head.input)
    new_body = keras.models.clone_model(body, input_tensors=ink)
    new_body.set_weights(body.get_weights())
    by_frame = layers.Dense(len(parts), name="parts")
    summed = layers.Dense(len(alphabet), name="logits", trainable=False)
    network = keras.Model(ink, summed(layers.GlobalMaxPooling1D()(by_frame(new_body.output))))

    old = np.vstack(old_head.get_weights())  # the bias is the last row, and the blank the last column
    places = [[characters.index(c) for c in part if c in characters] or slice(-1) for part in parts]
    weights = SOFTENING * np.column_stack([old[:, place].mean(axis=1) - old[:, -1] for place in places])
    by_frame.set_weights([weights[:-1], weights[-1]])
    membership = np.array([[part in own for part in parts] for own in map(parts_of, alphabet)], np.float32)
    summed.set_weights([membership.T, np.zeros(len(alphabet))])
    return network
