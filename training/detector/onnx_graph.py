"""The detector in eight bits, for reading."""

from collections.abc import Sequence
from pathlib import Path

import keras
import numpy as np
from onnx import TensorProto
from onnx.helper import make_tensor_value_info

from htr_tf.detection.east import MEAN_RGB, QUANTISED_OUTPUTS
from training.networks.east import LEAST, SPANS
from training.networks.fused_onnx import Graph
from training.networks.quantised import write_quantised

FLOAT, UINT8 = TensorProto.FLOAT, TensorProto.UINT8
FIRST_ROUNDED = "down0_0a"


def write_detector(network: keras.Model, images: Sequence[np.ndarray], path: Path) -> None:
    """`images` are uint8 RGB, like those that it will be shown, with sides that are multiples of 32."""
    graph = Graph()
    pixels = graph.add("Cast", graph.channels_first("input"), to=FLOAT)
    names = graph.add_network(network, graph.add("Sub", pixels, _by_channel(MEAN_RGB)))
    # The first layers have too few channels to gain from rounding, and the heads must be exact.
    first = [node.name for node in graph.nodes].index(names[id(network.get_layer(FIRST_ROUNDED).output)])
    rounded = {node.name for node in graph.nodes[first : -len(network.outputs)]}
    words, ink = (names[id(output)] for output in network.outputs)
    spread = graph.add("Mul", graph.add("Sigmoid", words), _by_channel(SPANS))
    words = graph.add("Add", spread, _by_channel(LEAST))
    for name, output in zip(QUANTISED_OUTPUTS, (words, ink), strict=True):
        graph.add("Identity", output, output=name)

    outputs = [make_tensor_value_info(name, FLOAT, [1, None, None, None]) for name in QUANTISED_OUTPUTS]
    model = graph.model(make_tensor_value_info("input", UINT8, [1, "rows", "columns", 3]), outputs)
    kept = [node.name for node in graph.nodes if node.name not in rounded]
    write_quantised(model, (image[None] for image in images), path, kept)


def _by_channel(values: Sequence[float]) -> np.ndarray:
    return np.array(values, np.float32)[:, None, None]
