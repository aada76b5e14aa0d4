"""Pages whose right text is known, and what a recogniser learns from them of their writer."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from htr_tf import formats
from htr_tf.document import Page
from htr_tf.errors import UsageError, message
from htr_tf.images import find_images, open_pages
from htr_tf.recognition.adaptation import Lesson, softmax
from htr_tf.recognition.ctc import CtcRecogniser
from htr_tf.recognition.greedy import DecodedWord
from htr_tf.system.text_files import text_in

ENDINGS = (".txt", ".gt.txt", ".json", ".xml", ".alto.xml", ".page.xml")  # the first that exists counts
MOST_PAGES = 20  # more add little; training uses them all
WEIGHT = 0.8  # where a page's own surest word has 1; more, and the fit learns that other page by heart

Corrected = tuple[list[np.ndarray], Page | str]  # a picture with its lines, or pictures with their text


def corrected_files(path: Path) -> list[tuple[Path, Path]]:
    """Each picture at or under the path with the transcription beside it."""
    if not path.exists():
        raise UsageError(message("{name}: no such file or folder", name=path))
    pairs = []
    for picture in find_images(path) if path.is_dir() else [path]:
        beside = (picture.with_name(picture.stem + ending) for ending in ENDINGS)
        if transcription := next((file for file in beside if file.is_file() and file != picture), None):
            pairs.append((picture, transcription))
    if not pairs:
        raise UsageError(
            message("{name}: no picture has a .txt, ALTO, PAGE or JSON of the same name beside it", name=path)
        )
    return pairs[:MOST_PAGES]


def corrected_pages(files: Sequence[tuple[Path, Path]]) -> Iterator[Corrected]:
    room = MOST_PAGES
    for picture, transcription in files:
        with open_pages(picture) as images:
            if transcription.suffix == ".txt":
                text = text_in(transcription.read_bytes(), str(transcription))
                found: list[Corrected] = [([images[at] for at in range(min(len(images), room))], text)]
            else:
                pages = [pair for pair in formats.load(transcription).numbered_pages if pair[1].text][:room]
                found = [([images[min(number, len(images)) - 1]], page) for number, page in pages]
        yield from found
        if (room := room - sum(len(pictures) for pictures, _ in found)) <= 0:
            return


def lesson_of(recogniser: CtcRecogniser, pages: Sequence[Sequence[np.ndarray]], text: str) -> Lesson:
    """`pages` has each page's line images. Only words that fit the ink teach its shapes."""
    from htr_tf.alignment.placing import place_text  # slow to load, and most runs have no such page

    outputs = [output for crops in pages if crops for output in recogniser.page_outputs(crops)[1]]
    placing = place_text(text, [softmax(output.logits) for output in outputs], recogniser.alphabet)
    runs = [(frames, run) for line, frames in enumerate(outputs) for run in placing.runs(line)]
    known = [[DecodedWord(w.text, (w.frames[0], w.frames[-1]), WEIGHT) for w in run] for _, run in runs]
    lesson = Lesson.of([frames for frames, _ in runs], known, recogniser.alphabet)
    return lesson._replace(words=tuple(word.text for run in known for word in run))
