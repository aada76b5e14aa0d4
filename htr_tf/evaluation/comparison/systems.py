"""The things that can be compared: our models, a PyTorch checkpoint, Tesseract, a table of predictions."""

import importlib.util
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Protocol

import numpy as np
from PIL import Image

from htr_tf.corpora import Corpus, Sample
from htr_tf.corpora.layouts.label_tables import TABLE_SUFFIXES
from htr_tf.corpora.matching import NameIndex
from htr_tf.corpora.tables import LABEL_HEADINGS, read_table
from htr_tf.errors import InputError, ModelError, UsageError
from htr_tf.models import load_model
from htr_tf.options import ReadingOptions
from htr_tf.reader import Reader

_CHECKPOINT_SUFFIXES = (".pt", ".pth", ".ckpt", ".tar", ".bin")
_PREDICTION_HEADINGS = (
    *("prediction", "predictions", "predicted", "predictedtext", "pred", "hypothesis", "reading", "output"),
    *LABEL_HEADINGS,
)


class Engine(Protocol):
    """A system that reads images now, and so has a speed."""

    name: str

    def read(self, images: list[np.ndarray]) -> list[str]: ...


@dataclass
class Predictions:
    """What a system read some other time, by the samples' names."""

    name: str
    texts: dict[str, str]


System = Engine | Predictions


class ModelEngine:
    def __init__(self, name: str, unit: str, options: ReadingOptions) -> None:
        if unit != "page" and _kind(options.model) == "letters":
            unit = "letter"
        self.name = name
        self.unit = unit
        self._reader = Reader(**vars(replace(options, unit=unit)))

    def read(self, images: list[np.ndarray]) -> list[str]:
        if self.unit == "page":
            return [self._reader.read(image).text for image in images]
        return [reading.text for reading in self._reader.read_crops(images)]


class Tesseract:
    def __init__(self, name: str, unit: str) -> None:
        self.name = name
        self._languages = name.partition(":")[2] or "kaz+rus"
        self._mode = {"page": "3", "line": "7", "letter": "10"}[unit]
        if not shutil.which("tesseract"):
            raise UsageError("tesseract: not installed, or not on the PATH")
        # Tesseract itself carries on without a language that it lacks.
        installed = self._run("--list-langs").stdout.splitlines()[1:]
        if lacking := [language for language in self._languages.split("+") if language not in installed]:
            raise UsageError(f"tesseract: has no language {lacking[0]}; it has {', '.join(installed)}")

    def read(self, images: list[np.ndarray]) -> list[str]:
        with TemporaryDirectory() as folder:
            names = [f"{index}.ppm" for index in range(len(images))]
            for name, image in zip(names, images, strict=True):
                Image.fromarray(image).save(Path(folder, name))
            Path(folder, "list.txt").write_text("".join(f"{name}\n" for name in names), encoding="ascii")
            result = self._run(
                "list.txt", "stdout", "-l", self._languages, "--psm", self._mode, folder=folder
            )
        texts = result.stdout.split("\f")  # version 4 ends each page with it, 5 only parts them
        if result.returncode == 0 and len(texts) >= len(images):
            return texts[: len(images)]
        # It stops at an image that it cannot take; that one counts as read empty.
        half = len(images) // 2
        return self.read(images[:half]) + self.read(images[half:]) if half else [""]

    @staticmethod
    def _run(*arguments: str, folder: str | None = None) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            ["tesseract", *arguments],
            cwd=folder,
            env={"OMP_THREAD_LIMIT": "1", **os.environ},  # its threads slow it down on few cores
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            check=False,
        )


def open_system(
    name: str, corpus: Corpus, samples: list[Sample], unit: str, scratch: Path, options: ReadingOptions
) -> System:
    """An imported checkpoint lies under `scratch`."""
    path, without_list = Path(name), replace(options, word_list=None)  # only hidden Markov models take one
    if name.partition(":")[0] == "tesseract":
        return Tesseract(name, unit)
    if path.is_dir() or path.suffix.lower() not in (*TABLE_SUFFIXES, *_CHECKPOINT_SUFFIXES, ".xlsx"):
        return ModelEngine(name, unit, replace(options if _kind(name) == "hmm" else without_list, model=name))
    if not path.is_file():
        raise UsageError(f"{name}: no such file")
    if path.suffix.lower() in _CHECKPOINT_SUFFIXES:
        return ModelEngine(name, unit, replace(without_list, model=_import_checkpoint(path, scratch)))
    predictions = _read_predictions(path, corpus)
    if not any(sample.name in predictions for sample in samples):
        raise InputError(f"{name}: no row names an image to be compared, such as {samples[0].name}")
    return Predictions(name, predictions)


def _kind(model: str | Path) -> str:
    return "words" if model == "auto" else load_model(model).manifest.kind


def _import_checkpoint(checkpoint: Path, scratch: Path) -> Path:
    if importlib.util.find_spec("torch") is None:
        raise UsageError(f"{checkpoint}: a checkpoint needs PyTorch; install htr-tf[torch]")
    # -P, or a folder named training in the researcher's working directory would be imported instead of ours.
    command = [
        sys.executable,
        "-P",
        "-m",
        "training.pytorch",
        str(checkpoint.absolute()),
        "--output",
        str(scratch),
    ]
    result = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace", check=False)
    if result.returncode:
        lines = result.stderr.strip().splitlines()
        raise ModelError(lines[-1] if lines else f"{checkpoint}: the import ended with {result.returncode}")
    return scratch


def _read_predictions(path: Path, corpus: Corpus) -> dict[str, str]:
    try:
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    names = NameIndex(sample.name for sample in corpus.samples)
    texts: dict[str, str] = {}
    for row in read_table(content, str(path), names, _PREDICTION_HEADINGS):
        found = names.find(row.file)
        if len(found) > 1:
            raise InputError(f"{path}, line {row.line}: {row.file} fits both {found[0]} and {found[1]}")
        if found and (row.fault or texts.setdefault(found[0], row.text) != row.text):
            raise InputError(f"{path}, line {row.line}: {row.fault or f'a second text for {row.file}'}")
    return texts
