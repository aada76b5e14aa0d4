"""python -m training.train language: builds a language model, or teaches a model's own some more text."""

import lzma
import shutil
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from htr_tf.corpora import Problem, open_corpus
from htr_tf.errors import InputError, OutputError, UsageError
from htr_tf.evaluation import error_rates
from htr_tf.models import LANGUAGE_FILE, MANIFEST_FILE, ONNX_FILE, QUICK_FILE, Model, load_model
from htr_tf.reader import Reader
from htr_tf.recognition.language import LanguageModel
from htr_tf.system.files import replacing
from htr_tf.system.terminal import say
from htr_tf.system.text_files import decode_text
from training.data.crops import Labelled, watched
from training.languages.n_grams import Tries, add_language, estimated, write_tries
from training.words.scripts import SCRIPTS, script_of

# A short text needs little weight: its words take over as soon as their first letters match.
MOST_WEIGHT, LEAST_WEIGHT, EQUAL_LENGTH = 0.5, 0.01, 500_000
REDUCTIONS = (1, 0.5, 0.25, 0.1, 0.01)  # tried in turn; one chance error must not cost most of the weight
DRAWN = 60
SEED = 2**31


def run(data: Sequence[Path], output: Path, validation: Sequence[Path], start: str | None = None) -> None:
    texts = [text for path in data for text in read_texts(path)]
    target = output / LANGUAGE_FILE
    if start and output.exists():
        raise UsageError(f"{output}: exists; give a new --output, or leave out --from to teach that folder")
    try:
        if start:
            shutil.copytree(load_model(start).folder, output, copy_function=shutil.copyfile)
        output.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory() as scratch:
            own, new = estimated(texts), Path(scratch, LANGUAGE_FILE)
            if target.is_file():
                _blend(load_model(output), own, Path(scratch), sum(map(len, texts)), validation)
            else:
                write_tries([own], new)
            with replacing(target) as partial:
                shutil.copyfile(new, partial)
    except OSError as error:
        raise OutputError(f"{output}: {error.strerror}") from error
    say(f"Wrote {target} with {sum(map(len, texts)):,} characters of text")


def read_texts(path: Path) -> list[str]:
    """A text file, plain or xz-compressed, or the labels of a corpus's training split."""
    if path.suffix.lower() not in (".txt", ".xz"):
        return [sample.text for sample in open_corpus(path).select("train")]
    try:
        content = lzma.decompress(path.read_bytes()) if path.suffix.lower() == ".xz" else path.read_bytes()
    except (OSError, lzma.LZMAError) as error:
        raise InputError(f"{path}: cannot be read ({error})") from error
    return [decode_text(content, str(path))[0]]


def _blend(model: Model, new: Tries, trial: Path, length: int, validation: Sequence[Path]) -> None:
    """Leaves in `trial` the blend with the most of the new text that reads no worse than the old."""
    old = model.folder / LANGUAGE_FILE
    LanguageModel(old)  # names the damage, if there is any
    crops, truths = zip(*_checked(model, validation), strict=True)

    def cer(folder: Path) -> float:
        return error_rates(truths, [line.text for line in Reader(folder, unit="line").read_crops(crops)]).cer

    for name in (MANIFEST_FILE, ONNX_FILE, QUICK_FILE):
        if (model.folder / name).is_file():
            shutil.copyfile(model.folder / name, trial / name)
    before = cer(model.folder)
    for weight in np.clip(length / EQUAL_LENGTH, LEAST_WEIGHT, MOST_WEIGHT) * np.array(REDUCTIONS):
        add_language(old, new, trial / LANGUAGE_FILE, weight)
        after = cer(trial)
        say(f"With a weight of {weight:.2g}: CER {after:.2%} on {len(crops)} samples (before: {before:.2%})")
        if after <= before:
            return
    raise InputError(
        f"{old}: left as it was, since every blend reads worse; give --validation, lines like yours"
    )


def _checked(model: Model, validation: Sequence[Path]) -> list[Labelled]:
    if validation:
        problems: list[Problem] = []
        examples = [example for path in validation for example in watched(path, problems)]
        for problem in problems:
            say(f"Left out {problem}")
        if not examples:
            raise InputError("no image of --validation can be read")
        return examples
    if not (script := script_of(model)):
        raise UsageError(
            f"{model.folder}: we cannot draw its script; give --validation, lines to check it on"
        )
    source = SCRIPTS[script].strips(None, SEED)
    return [(255 - ink, text) for ink, text in (source.draw() for _ in range(DRAWN))]
