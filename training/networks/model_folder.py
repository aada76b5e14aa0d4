"""Writes a model folder's network, for Keras and for ONNX Runtime, and its manifest."""

from pathlib import Path

import keras

from htr_tf.models import KERAS_FILE, ONNX_FILE, Manifest
from training.graph.description import write_manifest
from training.networks.fused_onnx import write_recogniser
from training.networks.quick_recogniser import write_quick_recogniser
from training.networks.sizes import SIZES


def write_network(folder: Path, network: keras.Model, manifest: Manifest) -> None:
    """Enough to read with. A detector's task adds its graphs, which need sample pages."""
    folder.mkdir(parents=True, exist_ok=True)
    network.save(folder / KERAS_FILE)
    if manifest.kind == "words" and manifest.architecture in SIZES:
        write_recogniser(network, folder / ONNX_FILE)
        write_quick_recogniser(folder)
    elif manifest.architecture == "reference":
        write_recogniser(network, folder / ONNX_FILE)
    elif manifest.kind != "detector":
        import tensorflow as tf  # the other kinds can be written under any backend

        signature = [tf.TensorSpec(network.input_shape, tf.float32, name="input")]
        # Keras exports only a model that has been called.
        network(tf.zeros([2, *(side or 32 for side in network.input_shape[1:])]))
        network.export(str(folder / ONNX_FILE), format="onnx", input_signature=signature, verbose=False)
    write_manifest(folder, manifest)
