"""The shared loop, on a network small enough to train in a moment."""

import json
import subprocess
import sys
from dataclasses import replace

import keras
import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from htr_tf.errors import HtrError, UsageError
from training.networks.compact import build_recogniser
from training.runs.fast_layers import working_copy
from training.runs.loop import Job, fit
from training.runs.run_folder import claim
from training.runs.settings import Budget, Settings, schedule

INPUTS = np.random.default_rng(0).normal(size=(32, 2, 2, 3)).astype(np.float32)
TARGETS = INPUTS[..., :1] - INPUTS[..., 1:2]


def small_job():
    keras.utils.set_random_seed(0)
    image = keras.Input((2, 2, 3))
    network = keras.Model(image, keras.layers.BatchNormalization()(keras.layers.Conv2D(1, 1)(image)))
    examples = tf.data.Dataset.from_tensor_slices((INPUTS, TARGETS))
    return Job(
        network,
        batches=lambda seed: examples.shuffle(32, seed).repeat().batch(16),
        loss=lambda outputs, targets: tf.reduce_mean((outputs - targets) ** 2),
        validate=lambda: {"error": float(np.mean((network(INPUTS).numpy() - TARGETS) ** 2))},
        learning_rate=0.1,
    )


def interrupted(job, checks):
    remaining = iter(range(checks))

    def validate():
        if next(remaining, None) is None:
            raise KeyboardInterrupt
        return job.validate()

    return replace(job, validate=validate)


@pytest.mark.parametrize("precision", ["float32", "mixed_float16", "mixed_bfloat16"])
def test_it_learns_and_leaves_a_float32_network(precision, tmp_path):
    job = small_job()
    progress = fit(job, Settings(tmp_path, Budget(steps=50), precision=precision))
    assert job.validate()["error"] == progress.best.error < 0.1 < progress.history[0].error
    assert job.network(INPUTS).dtype == tf.float32
    assert json.loads((tmp_path / "progress.json").read_bytes())["fraction"] == 1


def test_it_stops_early_and_keeps_the_best_weights(tmp_path):
    job, errors, seen = small_job(), iter([0.8, 0.3, 0.4, 0.5, 0.1]), []

    def validate():
        seen.append(job.network.get_weights()[0])
        return {"error": next(errors)}

    progress = fit(replace(job, validate=validate), Settings(tmp_path, Budget(steps=400), patience=2))
    assert (progress.stopped_early, progress.step) == (True, 75)
    assert np.array_equal(job.network.get_weights()[0], seen[1]) and not np.array_equal(seen[1], seen[3])


def test_the_last_weights_can_be_kept_instead(tmp_path):
    job, errors, seen = small_job(), iter([0.3, 0.4]), []

    def validate():
        seen.append(job.network.get_weights()[0])
        return {"error": next(errors)}

    fit(
        replace(job, validate=validate, is_trained=True),
        Settings(tmp_path, Budget(steps=20), keeps_last=True),
    )
    assert np.array_equal(job.network.get_weights()[0], seen[1]) and not np.array_equal(*seen)


@pytest.mark.parametrize(("halfway_error", "share"), [(0.2, 0.5), (0.6, 0)])
def test_fine_tuning_that_never_beats_its_start_tries_halfway_once(halfway_error, share, tmp_path):
    job, errors, seen = small_job(), iter([0.3, 0.4, halfway_error]), []

    def validate():
        seen.append(job.network.get_weights()[0])
        return {"error": next(errors)}

    for _ in range(2):  # the second call resumes a finished run
        fit(replace(job, validate=validate, is_trained=True), Settings(tmp_path, Budget(steps=20)))
        assert np.allclose(job.network.get_weights()[0], seen[0] + share * (seen[1] - seen[0]))
    assert len(seen) == 3 and not np.allclose(seen[0], seen[1])


def test_a_run_resumes_only_under_the_same_options_and_data(tmp_path):
    settings = Settings(tmp_path, Budget(steps=52))
    with pytest.raises(KeyboardInterrupt):
        fit(interrupted(small_job(), checks=3), settings)
    with pytest.raises(UsageError, match="other options or data"):
        fit(replace(small_job(), fingerprint="changed"), settings)
    progress = fit(small_job(), settings)
    assert [check.step for check in progress.history] == [0, 25, 50, 52]
    assert progress.history[-1].loss < 0.5 and progress.history[-1].error < 0.1
    (tmp_path / "checkpoint.npz").write_bytes(b"PK\x03\x04 cut short")
    with pytest.raises(UsageError, match="damaged"):
        fit(small_job(), settings)


def test_a_diverged_run_says_so(tmp_path):
    job = replace(small_job(), loss=lambda outputs, _: tf.reduce_mean(outputs) * np.nan)
    with pytest.raises(HtrError, match="diverged"):
        fit(job, Settings(tmp_path, Budget(steps=5)))


def test_two_runs_cannot_share_a_folder(tmp_path):
    with claim(tmp_path / "model"), pytest.raises(UsageError, match="another run"), claim(tmp_path / "model"):
        pass


@given(st.floats(0, 1e5), st.floats(0, 1e5), st.integers(0, 1000))
def test_the_first_limit_met_ends_a_run(seconds, cpu_seconds, steps):
    fraction = Budget(minutes=10, cpu_minutes=5, steps=100).fraction(seconds, cpu_seconds, steps)
    assert (fraction == 1) == (seconds >= 600 or cpu_seconds >= 300 or steps >= 100)
    assert 0 < schedule(fraction) <= 1


@pytest.mark.parametrize("fixed_statistics", [False, True])
def test_the_fast_copy_gives_the_results_and_gradients_of_stock_keras(fixed_statistics):
    network = build_recogniser(5)
    ink = np.random.default_rng(0).random((2, 48, 64, 1), np.float32)
    results = []
    for model, training in (
        (working_copy(network, "float32", fixed_statistics), True),
        (network, not fixed_statistics),
    ):
        with tf.GradientTape() as tape:
            logits = model(ink, training=training)
            loss = tf.reduce_mean(logits**2)
        results.append([logits, *tape.gradient(loss, model.trainable_variables)])
    for fast, stock in zip(*results, strict=True):
        assert np.linalg.norm(fast - stock) < 0.01 * np.linalg.norm(stock)


TWO_DEVICES = """
import runpy, sys, pathlib
import tensorflow as tf
[cpu] = tf.config.list_physical_devices("CPU")
tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)
runpy.run_path(sys.argv[1])["train_on_two_devices"](pathlib.Path(sys.argv[2]))
"""


def train_on_two_devices(folder):
    """Each device gets half of the inputs, and only both halves together give the rule away."""
    job = small_job()
    halves = np.stack([INPUTS * [1, 0, 1], INPUTS * [0, 1, 1]]).astype(np.float32)
    batches = tf.data.Dataset.from_tensor_slices((halves, halves[..., :1] - halves[..., 1:2])).repeat()

    def loss(outputs, targets, mean_square=job.loss):
        assert tf.distribute.get_replica_context().num_replicas_in_sync == 2
        return mean_square(outputs, targets)

    job = replace(job, batches=lambda _: batches, loss=loss)
    settings = Settings(folder, Budget(steps=75), precision="mixed_float16")
    with pytest.raises(KeyboardInterrupt):
        fit(interrupted(job, checks=2), settings)
    assert fit(job, settings).step == 75
    assert job.validate()["error"] < 0.1
    on_one, on_two = (soap_weights(folder / str(devices), devices) for devices in (1, 2))
    np.testing.assert_allclose(on_two, on_one, atol=1e-4)


def soap_weights(folder, devices):
    """Each device gets the same batch, so two must learn what one does."""
    keras.utils.set_random_seed(0)
    network, inputs = keras.Sequential([keras.Input((12,)), keras.layers.Dense(12)]), INPUTS.reshape(32, 12)
    job = replace(
        small_job(),
        network=network,
        batches=lambda _: tf.data.Dataset.from_tensors((inputs, inputs)).repeat(),
        validate=lambda: {"error": float(np.mean((network(inputs) - inputs) ** 2))},
    )
    progress = fit(job, Settings(folder, Budget(steps=30), optimizer="soap", devices=devices))
    assert progress.best.error < progress.history[0].error / 2
    assert ("2 logical devices" in progress.setups[0]) == (devices == 2)
    return network.get_weights()[0]


def test_several_devices_train_one_network(tmp_path):
    """In a new process, since TensorFlow fixes its devices at first use."""
    result = subprocess.run(
        [sys.executable, "-c", TWO_DEVICES, __file__, tmp_path], capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
