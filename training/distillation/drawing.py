"""What one process draws: its part of the real writing, words stitched from that, and synthetic strips."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from htr_tf.corpora import Sample, open_corpus
from htr_tf.errors import InputError, UsageError
from htr_tf.models import Model
from training.data.augmentation import augment_ink
from training.data.crops import as_bytes, frames_needed, hand_chances, readable
from training.data.packing import packed
from training.data.workers import Strip
from training.distillation.supply import Rows
from training.networks.sizes import INPUT
from training.synthesis.real_letters import real_hands
from training.synthesis.stitching import StitchedStrips, judge_of
from training.words.aligned import aligned_pieces
from training.words.scripts import SCRIPTS

ROW_WIDTH, MOST_LABELS = 1984, 224  # a row holds three strips
STRIDE = 4  # columns a frame
PACKED = 48  # examples at a time
ECHO = 3  # a drawn row is used so many times as often as a real one, which is quicker to make


@dataclass(frozen=True)
class RealPart:
    path: Path
    samples: Sequence[Sample]
    chances: dict[str, float]  # of each hand's samples


def divided(path: Path, samples: Sequence[Sample], count: int) -> list[RealPart]:
    """Parts of about one size. Stitching needs a writer's samples together, so they are kept in order."""
    chances, ordered = hand_chances(samples), sorted(samples, key=lambda sample: sample.group)
    amounts = np.cumsum([chances[sample.group] * len(sample.text) for sample in ordered])
    cuts = np.searchsorted(amounts, np.linspace(0, amounts[-1], count + 1), side="right")
    return [RealPart(path, ordered[a:b] or ordered, chances) for a, b in itertools.pairwise(cuts)]


@dataclass(frozen=True)
class Drawing:
    """The sources are numbered in this order: the parts, synthetic writing, stitched words."""

    parts: Sequence[RealPart]
    shares: Sequence[float]
    script: str
    materials: Path | None
    judge: Model
    alphabet: Sequence[str]
    seed: int

    def __call__(self) -> Iterator[tuple[int, Rows]]:
        rng = np.random.default_rng(self.seed)
        sources = [_real(part, rng) for part in self.parts] + [self._synthetic(), self._stitched()]
        wanted = np.array(self.shares) / ([1] * len(self.parts) + [ECHO, ECHO])
        due = np.where(wanted > 0, 0, np.inf)
        while True:
            source = int(due.argmin())
            rows, _ = in_rows(list(itertools.islice(sources[source], PACKED)), self.alphabet)
            due[source] += max(len(rows.ink), 1) / wanted[source]
            yield source, rows

    def _synthetic(self) -> Iterator[Strip]:
        yield from iter(SCRIPTS[self.script].strips(self.materials, self.seed).draw, None)

    def _stitched(self) -> Iterator[Strip]:
        pieces = (aligned_pieces(open_corpus(part.path), part.samples) for part in self.parts)
        hands = [hand for own in pieces for hand in real_hands(own, judge_of(self.judge))]
        if not hands:
            raise UsageError("--stitched needs more pages with a transcription, or fewer --workers")
        yield from iter(StitchedStrips(self.materials, self.seed, hands, judge_of(self.judge)).draw, None)


def _real(part: RealPart, rng: np.random.Generator) -> Iterator[Strip]:
    crops = readable(open_corpus(part.path), part.samples, [])
    examples = [(as_bytes(crop, INPUT), sample) for sample, crop in crops]
    if not examples:
        raise InputError(f"{part.path}: its images cannot be read")
    while True:
        for index in rng.permutation(len(examples)):
            ink, sample = examples[index]
            if rng.random() < part.chances[sample.group]:
                least = max(STRIDE * frames_needed(sample.text), INPUT.height)
                yield augment_ink(ink, least, int(rng.integers(2**31))), sample.text


def in_rows(examples: Sequence[Strip], alphabet: Sequence[str]) -> tuple[Rows, list[str]]:
    """With each row's text. An example that is wider than a row is squeezed."""
    index = {symbol: number for number, symbol in enumerate(alphabet)}
    examples = [(ink, text) for ink, text in examples if len(text) <= MOST_LABELS and set(text) <= set(index)]
    images = np.zeros((len(examples), INPUT.height, ROW_WIDTH, 1), np.uint8)
    labels = np.zeros((len(examples), MOST_LABELS), np.int32)
    widths = np.array([min(ink.shape[1], ROW_WIDTH) for ink, _ in examples])
    for image, row, width, (ink, text) in zip(images, labels, widths, examples, strict=True):
        image[:, :width, 0] = cv2.resize(ink, (width, INPUT.height), interpolation=cv2.INTER_AREA)
        row[: len(text)] = [index[character] for character in text]
    counts = np.array([len(text) for _, text in examples])
    ink, _, labels, counts = packed(
        images[:, :, : widths.max()], widths, labels, counts, index[" "], ROW_WIDTH
    )
    labels, fits = np.pad(labels, ((0, 0), (0, MOST_LABELS)))[:, :MOST_LABELS], counts <= MOST_LABELS
    rows = Rows(ink[fits], labels[fits], counts[fits])
    return rows, [
        "".join(alphabet[label] for label in row[:count]) for _, row, count in zip(*rows, strict=True)
    ]
