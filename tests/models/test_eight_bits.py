"""A recogniser's eight-bit copy stands in for its network, and never for another."""

import shutil

import numpy as np
import pytest

from htr_tf import ModelError, Reader
from htr_tf.models import MANIFEST_FILE, ONNX_FILE, QUICK_FILE, load_model
from htr_tf.network import Network
from training.synthesis.strips import StripSource


@pytest.fixture(scope="module")
def lines():
    source = StripSource(None, seed=7)
    return [source.draw()[0][..., None] / np.float32(255) for _ in range(8)]


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(load_model("kazakh").folder, tmp_path / "own")


def test_the_shipped_copy_is_used_and_nearly_agrees(lines):
    model = load_model("kazakh")
    exact, quick = (np.vstack(Network(model, is_quick=choice).logits(lines)) for choice in (False, True))
    assert not np.array_equal(exact, quick)
    assert np.mean(exact.argmax(axis=1) == quick.argmax(axis=1)) > 0.97


def test_a_line_reads_the_same_alone_and_among_others(lines):
    network = Network(load_model("kazakh"), is_quick=True)
    assert np.array_equal(network.logits(lines)[1], network.logits(lines[1:2])[0])


def test_a_copy_of_another_network_is_passed_over(folder, lines):
    shutil.copyfile(load_model("tamil").folder / MANIFEST_FILE, folder / MANIFEST_FILE)
    shutil.copyfile(load_model("tamil").folder / ONNX_FILE, folder / ONNX_FILE)
    exact, quick = (Network(load_model(folder), is_quick=choice).logits(lines) for choice in (False, True))
    assert np.array_equal(exact, quick)


@pytest.mark.parametrize("name", [ONNX_FILE, QUICK_FILE])
def test_damage_to_either_file_is_named(folder, name):
    (folder / name).write_bytes(b"not a network")
    with pytest.raises(ModelError, match=f"{name}: missing or damaged"):
        Reader(folder)
