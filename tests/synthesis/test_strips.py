import random
from itertools import pairwise

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import htr_tf
from htr_tf.evaluation import error_rates
from htr_tf.models import load_model
from training.synthesis.strips import StripSource


def strips(seed, count, materials=None):
    source = StripSource(materials, seed)
    return [source.draw() for _ in range(count)]


@given(st.integers(0, 2**32))
def test_a_strip_has_the_networks_shape_and_a_text_that_fits_its_frames(seed):
    for ink, text in strips(seed, 3):
        assert (ink.shape, ink.dtype) == ((48, 640), np.uint8)
        assert np.median(ink) < 60 and ink.max() > 200
        assert text and text == " ".join(text.split())
        assert set(text) <= set(StripSource.alphabet)
        assert len(text) + sum(a == b for a, b in pairwise(text)) <= 640 // 4


def test_the_seed_alone_decides_the_strips():
    first = strips(1, 10)
    random.seed(5)
    np.random.seed(5)
    assert all(np.array_equal(a[0], b[0]) and a[1] == b[1] for a, b in zip(first, strips(1, 10), strict=True))
    assert [text for _, text in first] != [text for _, text in strips(2, 10)]


def test_the_shipped_model_knows_all_that_is_drawn():
    assert set(StripSource.alphabet) <= set(load_model("kazakh").manifest.alphabet)


def test_the_texts_say_what_the_pictures_show():
    inks, texts = zip(*strips(0, 20), strict=True)
    readings = htr_tf.Reader(decoder="greedy").read_crops([255 - ink for ink in inks])
    assert error_rates(texts, [reading.text for reading in readings]).cer < 0.35


def test_strips_from_the_real_materials_are_repeatable(shared_data):
    first, second = strips(3, 60, shared_data), strips(3, 60, shared_data)
    assert all(np.array_equal(a[0], b[0]) and a[1] == b[1] for a, b in zip(first, second, strict=True))
