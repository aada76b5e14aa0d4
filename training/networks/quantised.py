"""Makes an ONNX graph compute in eight bits, which a CPU does two to four times as fast."""

import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import onnx

import htr_tf.network  # noqa: F401 (turns the runtime's usage reports off before it loads)

# isort: split
from onnxruntime import quantization

OPERATORS = ["Conv", "MatMul", "Relu", "Add", "Concat", "Resize"]


class _Samples(quantization.CalibrationDataReader):
    def __init__(self, batches: Iterable[np.ndarray]) -> None:
        self._batches = iter(batches)

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(({"input": batch} for batch in self._batches), None)


def write_quantised(
    model: onnx.ModelProto, batches: Iterable[np.ndarray], path: Path, kept: Sequence[str] = ()
) -> None:
    """The batches show what range each layer's output takes. The `kept` nodes stay in float32."""
    with tempfile.TemporaryDirectory() as scratch:
        given, folded = Path(scratch, "given.onnx"), Path(scratch, "folded.onnx")
        onnx.save(model, given)
        quantization.quant_pre_process(given, folded, skip_symbolic_shape=True)
        quantization.quantize_static(
            folded,
            path,
            _Samples(batches),
            op_types_to_quantize=OPERATORS,
            nodes_to_exclude=list(kept),
            per_channel=True,
            reduce_range=True,  # or sums overflow on x86 processors without VNNI
            activation_type=quantization.QuantType.QUInt8,
        )
