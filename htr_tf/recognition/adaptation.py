"""Adapts the network to one writer: a linear correction of its logits, fitted to words that are known."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from htr_tf.network import Output
from htr_tf.recognition.greedy import DecodedWord

TRUSTED = 0.3  # a word with a lower probability teaches nothing
KNOWN, SAMPLED = 0.98, 12  # of frames that the network already gets so right, one in twelve stands for all
SHOWN = 0.3  # a class that no frame shows so clearly is left alone
PENALTY, STEPS, MOMENTUM = 25, 10, 0.6
TEMPERATURE = 1.2  # the network is too sure of a stranger's hand; the correction learns where it may be sure
MOST_FRAMES = 20_000  # of a lesson, which bounds its time


class Lesson(NamedTuple):
    """Frames whose right class is known or believed."""

    seen: Output
    targets: np.ndarray  # (frames, classes); a row sums to the frame's weight
    words: tuple[str, ...] = ()  # that other pages of the writer may repeat

    @classmethod
    def of(
        cls, outputs: Sequence[Output], lines: Sequence[Sequence[DecodedWord]], alphabet: Sequence[str]
    ) -> "Lesson":
        """Each word counts by its probability. Nothing is learnt from the ink between two untrusted ones."""
        index, spans, offset = {symbol: number for number, symbol in enumerate(alphabet)}, list[_Span](), 0
        for output, words in zip(outputs, lines, strict=True):
            spans += _spans(output.logits, words, index, offset)
            offset += len(output.logits)
        if not spans:
            return NO_LESSON
        seen = _frames(outputs, slice(None))
        targets = _occupancies(probabilities := softmax(seen.logits), spans)
        is_known = np.einsum("ij,ij->i", probabilities, targets) >= KNOWN * (weights := targets.sum(axis=1))
        counts = np.where(is_known, SAMPLED * (np.cumsum(is_known) % SAMPLED == 0), 1).astype(np.float32)
        kept = counts * weights > 0
        return cls(_frames([seen], kept), targets[kept] * counts[kept, None])

    @classmethod
    def joined(cls, lessons: Sequence["Lesson"]) -> "Lesson":
        if not (lessons := [lesson for lesson in lessons if len(lesson.targets)]):
            return NO_LESSON
        seen, targets, words = zip(*lessons, strict=True)
        kept = slice(None, None, sum(map(len, targets)) // MOST_FRAMES + 1)
        return cls(_frames(seen, kept), np.concatenate(targets)[kept], sum(words, ()))


NO_LESSON = Lesson(Output(np.zeros(0), np.zeros(0)), np.zeros(0))


@dataclass(frozen=True, eq=False)
class Correction:
    classes: np.ndarray | None = None  # those that the lessons show; no other is changed
    weights: np.ndarray | None = None  # (features, those classes)

    def probabilities(self, output: Output, kept: Sequence[list[int]] = ()) -> np.ndarray:
        """The classes of each group in `kept` keep their shares among themselves."""
        if self.classes is None:
            return softmax(output.logits)
        logits = output.logits / TEMPERATURE
        logits[:, self.classes] += _features(output) @ self.weights
        probabilities = softmax(logits)
        for group in kept:
            probabilities[:, group] = probabilities[:, group].sum(1)[:, None] * softmax(
                output.logits[:, group]
            )
        return probabilities


def corrections(given: Lesson, folds: Sequence[Lesson] = (NO_LESSON,)) -> list[Correction]:
    """For each fold, one that learns from `given` and the other folds. Its own would confirm its mistakes."""
    if not (lessons := [lesson for lesson in (*folds, given) if len(lesson.targets)]):
        return [Correction()] * len(folds)
    features = np.vstack([_features(lesson.seen) for lesson in lessons])
    logits = np.vstack([lesson.seen.logits for lesson in lessons]) / TEMPERATURE
    targets = np.vstack([lesson.targets for lesson in lessons])
    owners = np.repeat(np.arange(len(folds) + 1), [len(lesson.targets) for lesson in (*folds, given)])
    probabilities, weights = softmax(logits), targets.sum(axis=1)
    classes = np.flatnonzero(np.maximum(probabilities, targets).max(axis=0) > SHOWN)
    means = features[:, :-1].mean(axis=0)
    features[:, :-1] -= means
    curvature = 0.51 * weights - 0.5 * (probabilities * targets).sum(axis=1)
    inverse = np.linalg.inv((features.T * curvature) @ features + PENALTY * np.eye(len(means) + 1, dtype="f"))
    logits, targets, found = logits[:, classes], targets[:, classes], []
    for fold in range(len(folds)):
        heard = owners != fold
        change = _fitted(features[heard], logits[heard], targets[heard], inverse)
        change[-1] -= means @ change[:-1]
        found.append(Correction(classes, change))
    return found


def _fitted(features: np.ndarray, logits: np.ndarray, targets: np.ndarray, inverse: np.ndarray) -> np.ndarray:
    """By cross-entropy with an L2 penalty. `inverse` preconditions the gradients."""
    logits, targets, weights = logits.T.copy(), targets.T.copy(), targets.sum(axis=1)
    change = velocity = np.zeros((len(logits), features.shape[1]), np.float32)
    for _ in range(STEPS):
        errors = weights * softmax(logits + change @ features.T, axis=0) - targets
        velocity = MOMENTUM * velocity - (errors @ features + PENALTY * change) @ inverse
        change = change + velocity
    return change.T


def softmax(logits: np.ndarray, axis: int = 1) -> np.ndarray:
    powers = np.exp(logits - logits.max(axis, keepdims=True))
    return powers / powers.sum(axis, keepdims=True)


def _features(output: Output) -> np.ndarray:
    """Each frame's features, or else its logits, standardised; and a one for the bias."""
    own = output.features if output.features.size else output.logits
    centred = own - own.mean(axis=1, keepdims=True)
    spread = np.sqrt(np.einsum("ij,ij->i", centred, centred) / own.shape[1]) + 1e-3
    return np.column_stack([centred / spread[:, None], np.ones(len(own), np.float32)])


def _frames(outputs: Sequence[Output], chosen: np.ndarray | slice) -> Output:
    return Output(*(np.concatenate(part)[chosen] for part in zip(*outputs, strict=True)))


class _Span(NamedTuple):
    start: int
    stop: int
    labels: list[int]
    weight: float


def _spans(
    logits: np.ndarray, words: Sequence[DecodedWord], index: dict[str, int], offset: int
) -> Iterator[_Span]:
    """Of a line's trusted words. Two that follow one another share the frame of the space between them."""
    spaces = logits[:, index.get(" ", -1)] - logits[:, -1]
    for is_trusted, group in groupby(words, lambda w: w.probability > TRUSTED and index.keys() >= {*w.text}):
        if is_trusted:
            run = list(group)
            gaps = [(left.frames[1], right.frames[0]) for left, right in pairwise(run)]
            cuts = [start + int(spaces[start : max(stop, start + 1)].argmax()) for start, stop in gaps]
            cuts = [max(run[0].frames[0] - 1, 0), *cuts, min(run[-1].frames[1] + 2, len(logits) - 1)]
            for word, (first, last) in zip(run, pairwise(cuts), strict=True):
                text = " " * (word is not run[0]) + word.text + " " * (word is not run[-1])
                yield _Span(
                    offset + first,
                    offset + last + 1,
                    [index[s] for s in text if s in index],
                    word.probability,
                )


def _occupancies(probabilities: np.ndarray, spans: Sequence[_Span]) -> np.ndarray:
    """CTC's forward-backward, for all spans in step: each class's chance in each frame, times its weight."""
    blank = probabilities.shape[1] - 1
    # Blanks and labels in turn, and after them two states that emit nothing and so part the spans.
    paths = [[*(state for label in span.labels for state in (blank, label)), blank, -1, -1] for span in spans]
    classes, owners = np.concatenate(paths), np.repeat(np.arange(len(spans)), list(map(len, paths)))
    starts, stops, weights = (np.array([span[field] for span in spans])[owners] for field in (0, 1, 3))
    frames = starts + np.arange((stops - starts).max())[:, None]
    is_inside = (frames < stops) & (classes >= 0)
    cells = np.where(is_inside, frames * (blank + 1) + classes, 0)
    emitted = is_inside * (probabilities.take(cells) + np.float64(1e-6))
    both = emitted.copy()
    for way, entry in ((1, frames == starts), (-1, frames == stops - 1)):  # backwards is forwards, reversed
        states, own = classes[::way], emitted[::way, ::way]
        is_first = (np.roll(states, 1) < 0) | (np.roll(states, 2) < 0)
        reached, may_skip = (entry[::way, ::way] & is_first).astype(float), (states != np.roll(states, 2))[2:]
        for time in range(1, len(reached)):
            now = reached[time - 1] * own[time - 1]
            reached[time] += now
            reached[time, 1:] += now[:-1]
            reached[time, 2:] += now[:-2] * may_skip
        both *= reached[::way, ::way]
    totals = np.bincount(owners, both[0])[owners] + 1e-300
    shared = np.bincount(frames[is_inside], (both / totals)[is_inside], len(probabilities)).clip(1)
    found = np.bincount(cells.ravel(), (both * weights / totals).ravel(), probabilities.size)
    return (found.reshape(probabilities.shape) / shared[:, None]).astype(np.float32)
