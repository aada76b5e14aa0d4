"""Quick stand-ins for slow calls of NumPy and OpenCV, held to what they stand for."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from htr_tf.geometry.pixels import percentiles, resize, thumbnail

seeds, sides = st.integers(0, 10_000), st.integers(1, 90)


@settings(max_examples=60)
@given(seeds, sides, sides, st.floats(0, 100))
def test_percentiles_are_those_of_numpy(seed, height, width, rank):
    grey = np.random.default_rng(seed).integers(0, 256, (height, width), np.uint8)
    np.testing.assert_allclose(
        percentiles(grey, [0, rank, 100]), np.percentile(grey, [0, rank, 100]), atol=1e-6
    )


@settings(max_examples=30)
@given(st.floats(0.05, 1), st.integers(0, 20))
def test_a_thumbnail_keeps_the_ink_of_hairlines(scale, shift):
    page = np.full((601, 803), 255, np.uint8)
    page[shift::23] = page[:, shift::29] = 0
    quick, smooth = (shrink(page, 803 * scale, 601 * scale) for shrink in (thumbnail, resize))
    assert quick.shape == smooth.shape
    assert abs(quick.mean() - smooth.mean()) < 0.3 * (255 - smooth.mean())
