"""A teacher and its student on JAX, which here runs on the CPU."""

import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from htr_tf import Reader
from htr_tf.errors import UsageError
from htr_tf.system.bundle import SAMPLES
from training.synthesis.strips import StripSource
from training.train import train

jax = pytest.importorskip("jax")


@pytest.mark.parametrize("seed", range(3))
def test_frame_targets_give_the_gradient_of_the_ctc_loss(seed):
    import tensorflow as tf

    from training.distillation.alignment import frame_targets
    from training.words.ctc import ctc_loss

    rng = np.random.default_rng(seed)
    logits = tf.Variable(rng.normal(0, 2, (4, 30, 5)), dtype=tf.float32)
    labels, counts = rng.integers(4, size=(4, 9), dtype=np.int32), rng.integers(1, 10, 4, dtype=np.int32)
    with tf.GradientTape() as tape:
        loss = ctc_loss(logits, (labels, counts, np.full(4, 30))) * counts.sum()
    targets = frame_targets(jax.nn.log_softmax(logits.numpy()), labels, counts)
    np.testing.assert_allclose(tf.nn.softmax(logits) - targets, tape.gradient(loss, logits), atol=1e-3)


def test_a_row_too_short_for_its_labels_teaches_nothing():
    from training.distillation.alignment import frame_targets

    assert not frame_targets(np.zeros((1, 4, 3), "f"), np.zeros((1, 3), int), np.array([3])).any()


def test_muon_solves_a_problem_with_correlated_inputs():
    from training.distillation.muon import updated

    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(256, 24)) @ (rng.normal(size=(24, 24)) * np.geomspace(1, 0.03, 24)[:, None])
    targets = inputs @ rng.normal(0, 0.2, (24, 16))

    def error(weights):
        return ((inputs @ weights[0] @ weights[1] + weights[2] - targets) ** 2).mean()

    weights = [np.zeros((24, 16)), np.eye(16), np.zeros(16)]
    state, first = (weights, *([0 * each for each in weights] for _ in range(2))), error(weights)
    step = jax.jit(lambda state, rate, number: updated(*state, jax.grad(error)(state[0]), rate, number))
    for number in range(1, 201):
        state = step(state, 0.05 * (1 - number / 201), number)
    assert error(state[0]) < 0.01 * first


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--from", "east"], "expected a recogniser"),
        (["--architecture", "compact"], "can become only"),
        (["--synthetic", "0.6", "--stitched", "0.4"], "no share"),
    ],
)
def test_wrong_options_are_refused(tmp_path, options, cause):
    with pytest.raises(UsageError, match=cause):
        train(["distil", "--data", str(tmp_path), "--output", str(tmp_path / "run"), *options])


def test_the_student_is_a_model_that_reads(tmp_path):
    source = StripSource(None, 0)
    for number in range(30):
        ink, text = source.draw()
        Image.fromarray(255 - ink).save(tmp_path / f"{number}.png")
        (tmp_path / f"{number}.gt.txt").write_text(text, encoding="utf-8")
    options = ["--steps", "2", "--batch-size", "1", "--learning-rate", "1e-5", "--workers", "1"]
    command = [sys.executable, "-m", "training.train", "distil", "--data", tmp_path, *options]
    subprocess.run([*command, "--output", tmp_path / ".run"], check=True)
    student = tmp_path / ".run" / "deep"
    assert "жақсы" in Reader(student).read(SAMPLES / "notebook.jpg").text
    assert "with JAX" in (student / "CARD.md").read_text(encoding="utf-8")
