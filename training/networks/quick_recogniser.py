"""Our recogniser in eight bits, which the beam search reads with."""

from itertools import pairwise
from pathlib import Path

import numpy as np
import onnx

from htr_tf.models import ONNX_FILE, QUICK_FILE
from htr_tf.network import MADE_FROM
from htr_tf.system.files import file_digest
from training.networks.quantised import write_quantised
from training.synthesis.strips import StripSource

CALIBRATION_STRIPS = 24


def write_quick_recogniser(folder: Path) -> None:
    """From the folder's float32 graph."""
    model, strips = onnx.load(folder / ONNX_FILE), StripSource(materials=None, seed=0)
    onnx.helper.set_model_props(model, {MADE_FROM: file_digest(folder / ONNX_FILE)})
    batches = (strips.draw()[0][None, ..., None] / np.float32(255) for _ in range(CALIBRATION_STRIPS))
    write_quantised(model, batches, folder / QUICK_FILE, _kept_exact(list(model.graph.node)))


def _kept_exact(nodes: list[onnx.NodeProto]) -> list[str]:
    """Rounding gains nothing in the first layer and between the blocks, and costs most in the last layer."""
    operators = [node.op_type for node in nodes]
    first, context = nodes[: operators.index("Relu") + 1], nodes[operators.index("ReduceMax") :]
    hidden = [node.name for node in context if node.op_type == "MatMul"][:-1]
    activated = [node.name for pair in pairwise(context) if pair[1].op_type == "Relu" for node in pair]
    return [node.name for node in first + context if node.name not in hidden + activated]
