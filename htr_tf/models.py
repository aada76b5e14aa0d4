"""Model folders: finding, checking and describing them."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from htr_tf.errors import ModelError
from htr_tf.system.bundle import SAVED_MODELS

FORMAT_VERSION = 1
AUTO = "auto"  # in place of a model: each page gets the shipped one of its script
DEFAULT_MODEL = "kazakh"  # where one model is needed, and for a page whose script is unclear

MANIFEST_FILE = "model.json"
CARD_FILE = "CARD.md"
KERAS_FILE = "network.keras"  # for training further and for export
ONNX_FILE = "network.onnx"  # the same weights, for reading
QUICK_FILE = "network.int8.onnx"  # a recogniser's weights rounded to eight bits, for the beam search
GRAPH_FILE = "frozen_east.pb"  # a detector's weights, with the public EAST graph's interface
LANGUAGE_FILE = "language.npz"
HMM_FILE = "hmm.npz"

Side = Annotated[int, msgspec.Meta(ge=8, le=1024)]


class InputConvention(msgspec.Struct, frozen=True, omit_defaults=True):
    """How a crop becomes network input; see `htr_tf.recognition.inputs`."""

    style: Literal["ink", "stretched", "letter"]
    height: Side
    width: Side | None = None


class Calibration(msgspec.Struct, frozen=True):
    """A word's confidence is the sigmoid of these weights times `htr_tf.recognition.confidence.evidence`."""

    bias: float = 0.0
    slope: float = 1.0
    length: float = 0.0
    ink: float = 0.0
    language: float = 0.0
    pooled_slope: float = 0.0  # added to the slope after a second look
    weakest: float = 0.0
    neighbours: float = 0.0
    digits: float = 0.0
    signs: float = 0.0
    single: float = 0.0


class Manifest(msgspec.Struct, frozen=True, kw_only=True):
    """The content of model.json."""

    format_version: int = FORMAT_VERSION
    kind: Literal["words", "letters", "hmm", "detector", "layout"]
    description: str = ""
    languages: list[str] = []  # BCP 47 tags, the main one first
    architecture: str = ""
    alphabet: list[str] = []  # the output classes: characters (then a words model's CTC blank), or zones
    input: InputConvention | None = None
    calibration: Calibration = Calibration()  # for greedy decoding
    beam_calibration: Calibration = Calibration()

    def write(self, folder: Path) -> None:
        (folder / MANIFEST_FILE).write_bytes(msgspec.json.format(msgspec.json.encode(self)) + b"\n")


class _Versioned(msgspec.Struct):
    format_version: int


@dataclass(frozen=True)
class Model:
    folder: Path
    manifest: Manifest = field(hash=False)

    @property
    def name(self) -> str:
        return self.folder.name

    @cached_property
    def fingerprint(self) -> str:
        """Changes whenever anything that decides a reading does."""
        digest = hashlib.sha256()
        for name in (MANIFEST_FILE, ONNX_FILE, QUICK_FILE, GRAPH_FILE, LANGUAGE_FILE, HMM_FILE):
            if (self.folder / name).is_file():
                digest.update((self.folder / name).read_bytes())
        return digest.hexdigest()[:16]


def shipped_models() -> list[Model]:
    return [load_model(path.parent) for path in sorted(SAVED_MODELS.glob(f"*/{MANIFEST_FILE}"))]


def load_model(model: str | Path) -> Model:
    """A shipped model by its name, or a model folder. Write ./NAME for a folder that has a shipped name."""
    shipped = sorted(path.parent.name for path in SAVED_MODELS.glob(f"*/{MANIFEST_FILE}"))
    folder = SAVED_MODELS / model if model in shipped else Path(model).resolve()
    path = folder / MANIFEST_FILE
    if not path.is_file():
        raise ModelError(f"{model}: not a shipped model ({', '.join(shipped)}) or a folder with a model.json")
    try:
        content = path.read_bytes()
        version = msgspec.json.decode(content, type=_Versioned).format_version
        if version > FORMAT_VERSION:
            raise ModelError(f"{path}: format version {version} is newer than this release; upgrade htr-tf")
        manifest = msgspec.json.decode(content, type=Manifest)
    except (OSError, ValueError, RecursionError, msgspec.DecodeError) as error:
        raise ModelError(f"{path}: damaged ({error})") from error
    if manifest.kind in ("words", "letters") and not (manifest.alphabet and manifest.input):
        raise ModelError(f"{path}: a {manifest.kind} model needs an alphabet and an input convention")
    return Model(folder, manifest)
