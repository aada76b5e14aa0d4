"""A damaged or hostile model folder gives ModelError and nothing else, and none of its code runs."""

import io
import json
import os
import pickle
import shutil
import zipfile
from contextlib import suppress

import keras
import numpy as np
import onnx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from htr_tf import Reader
from htr_tf.errors import ModelError
from htr_tf.models import (
    KERAS_FILE,
    LANGUAGE_FILE,
    MANIFEST_FILE,
    ONNX_FILE,
    InputConvention,
    Manifest,
    load_model,
)
from training.languages.n_grams import estimated, write_tries
from training.networks.loading import load_network
from training.networks.model_folder import write_network

CROP = np.random.default_rng(0).integers(0, 256, (20, 50, 3), np.uint8)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-9, 2000) | st.floats() | st.text(max_size=3)
    | st.sampled_from(["words", "letters", "detector", "letter", "stretched", "", 1e308, -1e308]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=3,
)  # fmt: skip


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    """So small that a changed byte usually hits structure rather than a weight."""
    folder = tmp_path_factory.mktemp("sound")
    keras.utils.set_random_seed(0)
    ink = keras.Input((8, None, 1))
    logits = keras.layers.Dense(4)(keras.ops.max(keras.layers.Conv2D(2, 3, 2, "same")(ink), axis=1))
    manifest = Manifest(kind="words", alphabet=list(" аб"), input=InputConvention("ink", 8))
    write_network(folder, keras.Model(ink, logits), manifest)
    write_tries([estimated(["аб ба абба"] * 5)], folder / "language.npz")
    assert read(folder) and load_network(load_model(folder))
    return folder


@pytest.fixture(scope="module")
def changed(sound, tmp_path_factory):
    def copy_with(name, content):
        folder = shutil.copytree(sound, tmp_path_factory.getbasetemp() / "changed", dirs_exist_ok=True)
        (folder / name).write_bytes(content)
        return folder

    return copy_with


def read(folder):
    document = Reader(folder, unit="letter", threads=1).read(CROP)
    assert all(0 <= word.confidence <= 1 for word in document.pages[0].words)
    return document.export("json")


def load(folder):
    return load_network(load_model(folder))


def damage(data, content):
    start = data.draw(st.integers(0, len(content) - 1))
    patch = data.draw(st.binary(max_size=4))
    end = data.draw(st.sampled_from([start + len(patch), start + len(patch), start, len(content)]))
    return content[:start] + patch + content[end:]


def with_another_value(data, tree):
    if not isinstance(tree, dict | list) or not tree or not data.draw(st.integers(0, 7)):
        return data.draw(VALUES)
    key = data.draw(st.sampled_from(list(tree) if isinstance(tree, dict) else range(len(tree))))
    tree[key] = with_another_value(data, tree[key])
    return tree


def with_member(path, name, change):
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(content := io.BytesIO(), "w") as new:
        for member in old.namelist():
            new.writestr(member, change(old.read(member)) if member == name else old.read(member))
    return content.getvalue()


@pytest.mark.parametrize("name", [MANIFEST_FILE, ONNX_FILE, LANGUAGE_FILE, KERAS_FILE])
@given(data=st.data())
def test_damaged_bytes(sound, changed, name, data):
    folder = changed(name, damage(data, (sound / name).read_bytes()))
    with suppress(ModelError):
        assert load(folder) if name == KERAS_FILE else read(folder)


@given(data=st.data())
def test_odd_values_in_the_manifest(sound, changed, data):
    manifest = with_another_value(data, json.loads((sound / MANIFEST_FILE).read_bytes()))
    with suppress(ModelError):
        assert read(changed(MANIFEST_FILE, json.dumps(manifest).encode()))


@given(data=st.data())
def test_odd_arrays_in_the_language_model(sound, changed, data):
    with np.load(sound / LANGUAGE_FILE) as archive:
        names = [f"{name}.npy" for name in archive]
    content = with_member(
        sound / LANGUAGE_FILE, data.draw(st.sampled_from(names)), lambda old: damage(data, old)
    )
    with suppress(ModelError):
        assert read(changed(LANGUAGE_FILE, content))


@pytest.mark.parametrize(("name", "value"), [("symbols", 2**32 - 1), ("symbols", 0), ("suffix_steps", 99)])
def test_a_language_model_with_an_impossible_entry_is_refused(sound, changed, name, value):
    with np.load(sound / LANGUAGE_FILE) as archive:
        arrays = dict(archive)
    arrays[name][2] = value
    np.savez(content := io.BytesIO(), **arrays)
    with pytest.raises(ModelError, match="damaged"):
        read(changed(LANGUAGE_FILE, content.getvalue()))


@given(data=st.data())
def test_odd_values_in_the_keras_settings(sound, changed, data):
    def change(config):
        return json.dumps(with_another_value(data, json.loads(config)))

    with suppress(ModelError):
        assert load(changed(KERAS_FILE, with_member(sound / KERAS_FILE, "config.json", change)))


class Trap:
    def __init__(self, mark):
        self.mark = mark

    def __reduce__(self):
        return os.mkdir, (str(self.mark),)


def test_pickles_are_not_loaded(sound, changed, tmp_path):
    trap = Trap(tmp_path / "ran")
    np.save(array := io.BytesIO(), np.array([trap]))
    inside = with_member(sound / LANGUAGE_FILE, "symbols.npy", lambda _: array.getvalue())
    for name, content, use in [
        (LANGUAGE_FILE, inside, read),
        (LANGUAGE_FILE, pickle.dumps(trap), read),
        (KERAS_FILE, pickle.dumps(trap), load),
    ]:
        with pytest.raises(ModelError):
            use(changed(name, content))
    assert not trap.mark.exists()


@pytest.mark.parametrize(
    ("module", "name"),
    [
        *(("keras.layers", name) for name in ("Lambda", "TFSMLayer", "TorchModuleWrapper", "StringLookup")),
        ("keras.utils", "get_file"),
        ("keras.src.layers.core.lambda_layer", "Lambda"),
        ("builtins", "function"),
        (None, "__lambda__"),
        ("os", "mkdir"),
    ],
)
def test_only_stock_layers_are_loaded(sound, changed, module, name):
    def change(content):
        config = json.loads(content)
        config["config"]["layers"][-1]["config"]["activation"] = {
            "module": module,
            "class_name": name,
            "config": {},
        }
        return json.dumps(config)

    with pytest.raises(ModelError, match="only stock layers"):
        load(changed(KERAS_FILE, with_member(sound / KERAS_FILE, "config.json", change)))


def test_a_network_cannot_draw_on_other_files(sound, changed, tmp_path, monkeypatch):
    network = onnx.load(sound / ONNX_FILE)
    weight = max(network.graph.initializer, key=lambda tensor: len(tensor.raw_data))
    (tmp_path / "private").write_bytes(weight.raw_data)
    onnx.external_data_helper.set_external_data(weight, "private")
    weight.ClearField("raw_data")
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ModelError):
        read(changed(ONNX_FILE, network.SerializeToString()))


def test_weights_that_do_not_fit_the_manifest_are_refused(sound, changed):
    manifest = json.loads((sound / MANIFEST_FILE).read_bytes())
    for change, cause in [({"alphabet": list("абвг")}, "alphabet"), ({"format_version": 99}, "newer")]:
        for use in (read, load):
            with pytest.raises(ModelError, match=cause):
                use(changed(MANIFEST_FILE, json.dumps(manifest | change).encode()))
