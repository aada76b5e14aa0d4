"""The detector as a frozen graph with the public EAST graph's interface.

It is rebuilt from plain ops with batch norm folded in: cv2.dnn rejects a frozen Keras 3 model.
"""

from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from google.protobuf.message import DecodeError
from keras import layers

from htr_tf.detection.east import INK_OUTPUT
from htr_tf.errors import ModelError
from training.networks.east import HEAD, INK_HEAD, LEAST, NORM_SUFFIX, SPANS, build_east

INPUT_NODE = "input_images"
SCORE_NODE = "feature_fusion/Conv_7/Sigmoid"
GEOMETRY_NODE = "feature_fusion/concat_3"


def frozen_graph(network: keras.Model) -> bytes:
    """The content of a .pb file, for a network made by `build_east`."""
    if network.output_names != [HEAD, INK_HEAD]:
        raise ModelError("the detector's network is not one that `python -m training.train detector` makes")
    weights = {layer.name: layer.get_weights() for layer in network.layers}  # unreadable inside a Graph
    with tf.Graph().as_default() as graph:
        image = tf.compat.v1.placeholder(tf.float32, [None] * 3 + [3], INPUT_NODE)
        tensors = {network.inputs[0].name: image}
        for layer in network.layers[1:]:
            if layer.name in network.output_names:
                continue
            inputs = [tensors[tensor.name] for tensor in keras.tree.flatten(layer.input)]
            tensors[layer.output.name] = _plain_op(network, layer, inputs, weights)
        features, ink = (tensors[network.get_layer(name).input.name] for name in (HEAD, INK_HEAD))
        _add_outputs(features, *weights[HEAD])
        kernel, bias = weights[INK_HEAD]
        tf.identity(tf.nn.bias_add(tf.nn.conv2d(ink, kernel, 1, "SAME", name=INK_OUTPUT), bias))
    return bytes(graph.as_graph_def().SerializeToString())


def thawed(file: Path, images: np.ndarray) -> keras.Model:
    """The network that `frozen_graph` wrote to the file. Batch norm takes its statistics from `images`."""
    network = build_east()
    layers_in_order = [layer for layer in network.layers if isinstance(layer, layers.Conv2D)]
    folded = [layer for layer in layers_in_order if layer.name not in network.output_names]
    try:
        *body, score, distances, angle, ink = _convolutions(file)
        network.get_layer(HEAD).set_weights(
            [np.concatenate(parts, axis=-1) for parts in zip(score, distances, angle, strict=True)]
        )
        network.get_layer(INK_HEAD).set_weights(ink)
        norms = [network.get_layer(layer.name + NORM_SUFFIX) for layer in folded]
        for layer, norm, (kernel, bias) in zip(folded, norms, body, strict=True):
            length = np.linalg.norm(kernel.reshape(-1, len(bias)), axis=0) + 1e-8
            layer.set_weights([kernel / length])
            norm.set_weights([length, bias, np.zeros_like(bias), np.full_like(bias, 1 - norm.epsilon)])
    except (ValueError, KeyError, DecodeError) as error:
        raise ModelError(f"{file}: not a graph that `htr-tf train detector` wrote") from error
    outputs = keras.Model(network.input, [layer.output for layer in folded])(images)
    for norm, output in zip(norms, outputs, strict=True):
        mean, variance = (moment.numpy() for moment in tf.nn.moments(output, (0, 1, 2)))
        gamma, beta, _, _ = norm.get_weights()
        norm.set_weights([gamma * np.sqrt(variance + norm.epsilon), beta + gamma * mean, mean, variance])
    return network


def _convolutions(file: Path) -> list[list[np.ndarray]]:
    """Each one's kernel and bias."""
    graph = tf.compat.v1.GraphDef.FromString(file.read_bytes())
    constants = {node.name: node.attr["value"].tensor for node in graph.node if node.op == "Const"}
    kernels, biases = (
        [tf.make_ndarray(constants[node.input[1]]) for node in graph.node if node.op == op]
        for op in ("Conv2D", "BiasAdd")
    )
    return [list(pair) for pair in zip(kernels, biases, strict=True)]


def _plain_op(
    network: keras.Model, layer: keras.Layer, inputs: list[tf.Tensor], weights: dict[str, list[np.ndarray]]
) -> tf.Tensor:
    x = inputs[0]
    match layer:
        case layers.Conv2D():
            norm = network.get_layer(layer.name + NORM_SUFFIX)
            gamma, beta, mean, variance = weights[norm.name]
            scale = gamma / np.sqrt(variance + norm.epsilon)
            x = tf.nn.conv2d(x, weights[layer.name][0] * scale, list(layer.strides), "SAME")
            return tf.nn.bias_add(x, beta - mean * scale)
        case layers.BatchNormalization():
            return x
        case layers.ReLU():
            return tf.nn.relu(x)
        case layers.Rescaling():
            return x * layer.scale
        case layers.Add():
            return x + inputs[1]
        case layers.Concatenate():
            return tf.concat(inputs, 3)
        case layers.UpSampling2D():
            return tf.raw_ops.ResizeNearestNeighbor(images=x, size=tf.shape(x)[1:3] * tf.constant(layer.size))
    raise ModelError(f"the detector's layer {layer.name} has no place in a frozen graph")


def _add_outputs(features: tf.Tensor, kernel: np.ndarray, bias: np.ndarray) -> None:
    def sigmoid(channels: slice, name: str | None = None) -> tf.Tensor:
        logits = tf.nn.conv2d(features, kernel[..., channels], 1, "SAME")
        return tf.sigmoid(tf.nn.bias_add(logits, bias[channels]), name=name)

    sigmoid(slice(0, 1), SCORE_NODE)
    distances, angle = sigmoid(slice(1, 5)) * SPANS[1], sigmoid(slice(5, 6)) * SPANS[5] + LEAST[5]
    tf.concat([distances, angle], 3, name=GEOMETRY_NODE)
