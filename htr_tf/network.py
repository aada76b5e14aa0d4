"""Runs a model folder's exported network."""

import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from htr_tf.errors import ModelError
from htr_tf.models import ONNX_FILE, QUICK_FILE, Model
from htr_tf.system.files import file_digest

# ONNX Runtime's official builds report usage to Microsoft unless this is set before they load.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

BATCH_COLUMNS = 2048  # more at once falls out of the CPU's cache
MADE_FROM = "made_from"  # in an eight-bit graph's metadata, the SHA-256 of the graph that it stands for


class Output(NamedTuple):
    logits: np.ndarray
    features: np.ndarray  # of an earlier layer, frame by frame; empty where the graph gives none


class Session:
    """An ONNX graph with one input."""

    def __init__(self, path: Path, threads: int | None = None) -> None:
        self._path = path
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads or 0
        options.log_severity_level = 4
        # Spinning threads would take the cores from OpenCV between calls.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        # A graph may name other files as its weights. Nothing lies under a file, so it finds none.
        options.add_session_config_entry("session.model_external_initializers_file_folder_path", str(path))
        try:
            self._session = onnxruntime.InferenceSession(path.read_bytes(), options, ["CPUExecutionProvider"])
            self._input_name = self._session.get_inputs()[0].name
        except Exception as error:  # the runtime's errors share no narrower base
            raise ModelError(f"{path}: missing or damaged") from error
        self.output_names = [output.name for output in self._session.get_outputs()]
        self.metadata = self._session.get_modelmeta().custom_metadata_map

    def run(self, batch: np.ndarray) -> list[np.ndarray]:
        try:
            return list(self._session.run(None, {self._input_name: batch}))
        except Exception as error:
            raise ModelError(f"{self._path}: does not take the input that model.json describes") from error


class Network:
    def __init__(self, model: Model, threads: int | None = None, is_quick: bool = False) -> None:
        """With `is_quick` it runs in eight bits, if the folder has such a copy of this very network."""
        self._path, quick = model.folder / ONNX_FILE, model.folder / QUICK_FILE
        self._classes = len(model.manifest.alphabet) + (model.manifest.kind == "words")
        self._rank = {"words": 3, "layout": 4}.get(model.manifest.kind, 2)
        session = Session(quick, threads) if is_quick and quick.is_file() else None
        if session and session.metadata.get(MADE_FROM) == file_digest(self._path):
            self._path, self._session = quick, session
        else:
            self._session = Session(self._path, threads)

    def logits(self, inputs: Sequence[np.ndarray]) -> list[np.ndarray]:
        return [output.logits for output in self.outputs(inputs)]

    def outputs(self, inputs: Sequence[np.ndarray]) -> list[Output]:
        """Only inputs of one width share a batch, so no result depends on its batch mates."""
        by_width = defaultdict(list)
        for index, item in enumerate(inputs):
            by_width[item.shape[1]].append(index)
        results: dict[int, Output] = {}
        for width, indices in by_width.items():
            size = max(1, BATCH_COLUMNS // width)
            for start in range(0, len(indices), size):
                batch = indices[start : start + size]
                results.update(zip(batch, self._run(np.stack([inputs[i] for i in batch])), strict=True))
        return [results[index] for index in range(len(inputs))]

    def _run(self, batch: np.ndarray) -> list[Output]:
        output, *deeper = self._session.run(batch)
        if output.ndim != self._rank or output.shape[-1] != self._classes or not np.isfinite(output).all():
            raise ModelError(f"{self._path}: its output does not fit the alphabet in model.json")
        features = deeper[0] if deeper else output[..., :0]
        if features.shape[:-1] != output.shape[:-1] or not np.isfinite(features).all():
            raise ModelError(f"{self._path}: its second output does not fit its first")
        return list(map(Output, output, features))
