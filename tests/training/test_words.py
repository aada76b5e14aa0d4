"""The `words` task, from the command line's words to a folder that `Reader` reads."""

import json
import shutil
import subprocess
import sys
import time
import unicodedata

import cv2
import numpy as np
import psutil
import pytest
import tensorflow as tf
from PIL import Image
from tensorboard.backend.event_processing.plugin_event_accumulator import EventAccumulator

from benchmarks.processes import wait_until
from htr_tf import Reader
from htr_tf.errors import InputError, ModelError, UsageError
from htr_tf.models import InputConvention, Manifest, load_model
from htr_tf.network import Network
from training.networks import reference
from training.networks.loading import load_network
from training.networks.model_folder import write_network
from training.synthesis.strips import StripSource
from training.train import train
from training.words.start import enlarged, grown_recogniser

SIGNS = {"1": "1", "4": "4", "0": "0", "X": "ѫ", "V": "ő"}  # what is printed, and what the label calls it


def printed(text):
    image = np.full((40, 22 * len(text) + 8), 235, np.uint8)
    return cv2.putText(image, text, (4, 30), cv2.FONT_HERSHEY_SIMPLEX, 1, 30, 2, cv2.LINE_AA)


def words(*arguments):
    train(["words", *map(str, arguments)])
    folder = arguments[arguments.index("--output") + 1]
    return json.loads((folder / "report.json").read_bytes())


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("corpus"), np.random.default_rng(0)
    for split, count in (("train", 80), ("validation", 10), ("test", 20)):
        (folder / split).mkdir()
        for number in range(count):
            text = "".join(random.choice(list(SIGNS), 4))
            label = unicodedata.normalize("NFD", "".join(SIGNS[sign] for sign in text))
            image = printed(text)
            image[0, :2] = 235 - len(split), 235 - number  # or a repeated text would be a duplicate
            Image.fromarray(image).save(folder / split / f"{number}.png")
            (folder / split / f"{number}.gt.txt").write_text(label, encoding="utf-8")
        (folder / split / "broken.png").write_bytes(b"\x89PNG and no more " + split.encode())
        (folder / split / "broken.gt.txt").write_text("14")
    for name, label in (("long", "1" * 60), ("empty", " ")):
        Image.fromarray(printed("11")).save(folder / "train" / f"{name}.png")
        (folder / "train" / f"{name}.gt.txt").write_text(label)
    return folder


@pytest.fixture(scope="module")
def fine_tuned(corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tuned")
    start = shutil.copytree(load_model("kazakh").folder, folder / "start")
    before = contents(start)
    output = folder / "менің *қолым* [1] {2}"
    options = ["--steps", 70, "--batch-size", 1, "--choose-by", corpus / "validation"]
    report = words("--from", start, "--data", corpus, "--output", output, *options)
    assert contents(start) == before
    return output, report


def test_a_new_network_learns_to_read(corpus, tmp_path):
    report = words("--data", corpus, "--output", tmp_path, "--steps", 200, "--batch-size", 1)
    history = json.loads((tmp_path / "progress.json").read_bytes())["history"]
    assert history[0]["errors"]["validation_cer"] > 0.8
    assert report["held_out"]["new_cer"] < 0.2
    assert report["held_out"]["old_cer"] is None
    assert load_model(tmp_path).manifest.alphabet == sorted(" 140ѫő")
    assert Reader(tmp_path, unit="line").read(printed("40X1")).text == "40ѫ1"


def test_fine_tuning_learns_new_characters_and_keeps_other_hands(fine_tuned):
    output, report = fine_tuned
    assert set(report["new_characters"]) - set(StripSource.alphabet) == {"ő", "ѫ"}
    assert report["held_out"]["count"] == 20
    assert report["held_out"]["new_cer"] < report["held_out"]["old_cer"] / 2
    assert report["other_hands"]["new_cer"] < report["other_hands"]["old_cer"] + 0.2
    assert report["language_model"] in ("old", "both")
    assert report["calibrated_on"] == 0  # ten words are too few
    assert load_model(output).manifest.calibration == load_model("kazakh").manifest.calibration


def test_tensorboard_shows_losses_errors_the_rate_and_read_samples(fine_tuned):
    events = EventAccumulator(str(fine_tuned[0] / "tensorboard"), {"tensors": 0}).Reload()

    def series(tag):
        return {event.step: tf.make_ndarray(event.tensor_proto) for event in events.Tensors(tag)}

    history = json.loads((fine_tuned[0] / "progress.json").read_bytes())["history"]
    assert series("errors/validation_cer") == pytest.approx(
        {check["step"]: check["errors"]["validation_cer"] for check in history}
    )
    losses, rates = series("training/loss"), series("training/learning_rate")
    assert list(losses) == list(range(1, 70, 10)) and min(losses.values()) > 0
    assert rates[1] < rates[11] > rates[61]
    assert series("samples/1")[0][-1].startswith(b"\x89PNG")
    readings = [series(f"readings/{number}") for number in range(1, 5)]
    assert all(own[0].item().startswith(b"truth: `") for own in readings)
    assert any(own[0] != own[70] for own in readings)


def test_beam_search_can_choose_the_weights(fine_tuned):
    history = json.loads((fine_tuned[0] / "progress.json").read_bytes())["history"]
    assert [next(iter(check["errors"])) for check in history] == ["beam_cer"] * len(history)
    assert history[-1]["errors"]["beam_cer"] < history[0]["errors"]["beam_cer"]


def test_whatever_is_left_out_is_named(fine_tuned):
    _, report = fine_tuned
    causes = dict(line.split(": ", 1) for line in report["left_out"])
    broken = {"broken.png", *(f"{split}/broken.png" for split in ("train", "validation", "test"))}
    assert set(causes) == broken | {"train/long.png", "train/empty.png"}
    assert "needs 119 frames" in causes["train/long.png"]
    assert report["trained_on"] == 80


def test_a_finished_folder_holds_its_results_and_nothing_else(fine_tuned):
    output, _ = fine_tuned
    [events] = [f"tensorboard/{path.name}" for path in output.glob("tensorboard/events.*")]
    model = {"model.json", "network.keras", "network.onnx", "network.int8.onnx", "language.npz", "CARD.md"}
    assert set(contents(output)) == model | {"progress.json", "report.json", "curves.png", "worst.png"} | {
        "trained_on.bin",
        events,
    }
    for name in ("curves.png", "worst.png"):
        assert np.asarray(Image.open(output / name)).std() > 0
    card = (output / "CARD.md").read_text(encoding="utf-8")
    assert "`менің *қолым* [1] {2}`" in card and "`start`" in card and "Held out: 20 samples" in card
    assert str(output.parent) not in card


def test_a_model_is_never_overwritten(fine_tuned, corpus):
    output, _ = fine_tuned
    before = contents(output)
    with pytest.raises(UsageError, match="never overwritten"):
        words("--from", output, "--data", corpus, "--output", output)
    assert contents(output) == before


def test_a_grown_alphabet_changes_no_reading_before_training():
    model = load_model("kazakh")
    image = 1 - cv2.resize(printed("140 XV"), (160, 48))[None, ..., None] / np.float32(235)
    old = load_network(model)(image).numpy()
    network, manifest = grown_recogniser(model, "аő⁂")
    new = network(image).numpy()
    assert manifest.alphabet == [*model.manifest.alphabet, "ő", "⁂"]
    np.testing.assert_allclose(np.delete(new, [-3, -2], axis=-1), old, atol=1e-4)
    np.testing.assert_allclose(new.max(axis=-1), old.max(axis=-1), atol=1e-4)


@pytest.mark.parametrize(
    ("name", "architecture"), [("kazakh", "deeper"), ("kazakh", "large"), ("tamil", "large")]
)
def test_a_grown_network_reads_as_before_and_its_new_channels_can_learn(name, architecture, tmp_path):
    model = load_model(name)
    old, image = load_network(model), StripSource(None, 0).draw()[0][None, :, :128, None] / np.float32(255)
    network, manifest = enlarged(old, model.manifest, architecture)
    assert network.count_params() > 1.4 * old.count_params()
    write_network(tmp_path, network, manifest)
    np.testing.assert_allclose(Network(load_model(tmp_path)).logits(image), old(image), atol=2e-3)
    assert (
        0.002 < np.abs(Network(load_model(tmp_path), is_quick=True).logits(image) - old(image)).mean() < 0.3
    )
    with tf.GradientTape() as tape:
        logits = network(image)
        loss = tf.reduce_sum(logits**2)
    np.testing.assert_allclose(logits, old(image), atol=1e-3)
    for weights, gradient in zip(
        network.trainable_weights, tape.gradient(loss, network.trainable_weights), strict=True
    ):
        zeros = weights.numpy() == 0
        if len(weights.shape) > 1 and zeros.sum() > 9:  # a random weight too can be zero
            assert np.mean(gradient.numpy()[zeros] != 0) > 0.5, weights.path


def test_reference_starts_from_a_letter_model(corpus, tmp_path):
    letters, output = reference.build_letter_network(2), tmp_path / "words"
    letters.save(tmp_path / "network.keras")
    Manifest(kind="letters", alphabet=["А", "Б"], input=InputConvention("stretched", 64, 64)).write(tmp_path)
    options = ["--architecture", "reference", "--pooling", "max", "--warm-start", tmp_path]
    words("--data", corpus, "--output", output, "--steps", 2, "--batch-size", 1, *options)
    network = load_network(load_model(output))
    assert network.output_shape == (None, 32, 7)
    for index, is_copied in ((0, True), (7, True), (10, False)):
        ours, theirs = (model.get_layer(f"features_{index}").kernel.numpy() for model in (network, letters))
        assert np.allclose(ours, theirs, atol=2e-3) == is_copied


ON_TWO_DEVICES = """
import runpy
from training.runs.chatter import import_quietly
config = import_quietly("tensorflow").config
[cpu] = config.list_physical_devices("CPU")
config.set_logical_device_configuration(cpu, [config.LogicalDeviceConfiguration()] * 2)
runpy.run_module("training.train", run_name="__main__")
"""


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_run_killed_on_two_devices_resumes_on_one_and_never_chatters(tmp_path):
    options = ["--from", "kazakh", "--output", tmp_path, "--steps", 40, "--batch-size", 1]
    command = [sys.executable, "-c", ON_TWO_DEVICES, "words", *map(str, options), "--workers", "1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        while not (tmp_path / "curves.png").exists() and process.poll() is None:
            time.sleep(0.05)
        children = psutil.Process(process.pid).children()
        [tracker] = [child for child in children if "resource_tracker" in child.cmdline()[-1]]
        tracker.kill()  # or it would report the semaphores of the killed run
        process.kill()
        setup, output = "".join(process.communicate()).split("\n", 1)
    assert "2 logical devices), precision float32, batch size 1 on each" in setup
    assert "step 25" in output and all("validation CER" in line for line in output.splitlines()), output
    assert len(children) == 2
    wait_until(lambda: not any(map(is_alive, children)))
    assert not (tmp_path / "model.json").exists()
    assert words(*options)["steps"] == 40
    history = json.loads((tmp_path / "progress.json").read_bytes())["history"]
    first, *later = (check["errors"]["validation_cer"] for check in history[:3])
    halfway = [40] * (first < min(later))
    assert [check["step"] for check in history] == [0, 25, 40, *halfway]
    assert (tmp_path / "CARD.md").read_text(encoding="utf-8").count("- Trained on the CPU") == 2


FAILING_MIDWAY = """
import itertools, runpy
from training.synthesis.strips import StripSource
draw, calls = StripSource.draw, itertools.count()
StripSource.draw = lambda self: draw(self) if next(calls) < 145 else {}["a fault in drawing"]
runpy.run_module("training.train", run_name="__main__")
"""


def test_a_fault_in_the_input_pipeline_ends_the_process(tmp_path):
    command = [
        sys.executable,
        "-c",
        FAILING_MIDWAY,
        "words",
        "--output",
        tmp_path,
        "--batch-size=1",
        "--workers=0",
    ]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert ended.returncode == 1 and "a fault in drawing" in ended.stderr


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        (["--from", "east"], UsageError, "not one of words"),
        (["--from", "nothing"], ModelError, "not a shipped model"),
        (["--from", "kazakh", "--architecture", "compact"], UsageError, "cannot grow into compact"),
        (["--choose-by", "words"], UsageError, "needs --from"),
        (["--pooling", "max"], UsageError, "--architecture reference"),
        (["--samples", "5"], UsageError, "go with --data"),
        (["--architecture", "reference"], UsageError, "synthetic writing does not suit"),
        (["--data", "nowhere"], InputError, "no such file"),
        (["--validation", "nowhere"], InputError, "no such file"),
        (["--from", "kazakh", "--unlabelled", "nowhere"], InputError, "no such file"),
        (
            ["--architecture", "reference", "--data", ".", "--warm-start", "nothing"],
            ModelError,
            "not a shipped",
        ),
        (["--materials", "nowhere"], UsageError, "holds no materials"),
    ],
)
def test_a_refused_run_names_the_cause_and_leaves_nothing(options, error, message, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "training.words.task", None)  # what loads TensorFlow cannot be imported
    with pytest.raises(error, match=message):
        words(*options, "--output", tmp_path / "model")
    assert not (tmp_path / "model").exists()


def test_two_samples_are_too_few(corpus, tmp_path):
    for path in (corpus / "train").glob("[01].*"):
        shutil.copy(path, tmp_path)
    with pytest.raises(InputError, match="too few"):
        words("--data", tmp_path, "--output", tmp_path / "model")
