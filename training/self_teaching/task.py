"""python -m training.train words --from MODEL --unlabelled PATH"""

import argparse
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import keras
import msgspec
import numpy as np
import tensorflow as tf

from htr_tf.cli.terminal import say
from htr_tf.corpora import Problem, open_corpus
from htr_tf.document import Polygon
from htr_tf.errors import UsageError, message
from htr_tf.evaluation import WILDCARD
from htr_tf.models import LANGUAGE_FILE, Manifest, Model, load_model
from htr_tf.recognition.ctc import CtcRecogniser
from htr_tf.recognition.language import LanguageModel
from training.card import Card, literal, write_card
from training.data import pipeline
from training.data.augmentation import augment_ink
from training.data.crops import as_bytes, frames_needed, readable
from training.language import write_language_model
from training.language_blend import blend_language_models
from training.loop import Job, fit
from training.model_folder import write_network
from training.networks import compact
from training.progress import Progress, RunReport
from training.run_folder import PREPARED_FOLDER, REPORT_FILE, write_json
from training.self_teaching import labels, pages
from training.self_teaching.judging import Signal
from training.settings import Budget, Settings
from training.words.aligned import Aligned, write_aligned
from training.words.ctc import GreedyScorer, ctc_loss
from training.words.scripts import SCRIPTS, script_of
from training.words.sets import Labelled
from training.words.start import grown_recogniser, stride_of

DEFAULT_BUDGET = Budget(minutes=15)
ROUNDS = (0.3, 0.6)  # shares of the budget at which the learner becomes the teacher
FEWEST_LINES, FEWEST_WORDS = 60, 200  # in all, and trusted
JUDGED_SHARE, MOST_JUDGED = 6, 160  # every sixth line is held out
REHEARSAL, CONFIRMED = 0.1, 0.25  # shares of the batches, the second at most
RATE, BATCH_SIZE = 7e-4, 8
OWN_LANGUAGE = 0.3  # the weight of the collection's text in the new language model


class LineToTeach(msgspec.Struct):
    source: str
    page: int
    polygon: Polygon
    text: str  # as read


class Report(RunReport, kw_only=True):
    kept: bool
    reason: str  # for not keeping the model
    oddness: list[float]  # before and after
    lines_to_teach: list[LineToTeach]


def run(arguments: argparse.Namespace, settings: Settings) -> None:
    start = _starting_model(arguments)
    settings = replace(settings, budget=DEFAULT_BUDGET) if settings.budget == Budget() else settings
    collection = pages.collect(arguments.unlabelled, start)
    confirmed = list(_confirmed(arguments, start, collection.problems))
    lesson, progress = _Lesson(start, collection, confirmed, settings), Progress()
    if not (reason := lesson.hindrance):
        progress = fit(lesson.job(arguments), settings)
        if not lesson.has_helped:
            reason = message("the new model does not read these pages clearly better than the old one")
    if not reason:
        lesson.write(settings.output)
    taught = labels.lines_to_teach(lesson.read)
    report = Report(
        kept=not reason,
        reason=str(reason),
        oddness=[progress.history[0].error, progress.best.error] if progress.history else [],
        lines_to_teach=[
            LineToTeach(line.source, line.page, line.polygon, read.text) for line, read in taught
        ],
        trained_on=len(lesson.pieces) + len(confirmed),
        steps=progress.step,
        cpu_minutes=progress.cpu_seconds / 60,
        stopped_early=progress.stopped_early,
        left_out=[str(problem) for problem in collection.problems],
    )
    if report.kept:
        write_card(settings.output, lesson.manifest, _card(report, start, arguments, settings))
    write_json(settings.output / REPORT_FILE, report)
    for line in report.left_out:
        say(f"Left out {line}")
    say(f"No model was made: {reason}" if reason else "The new model reads these pages better")
    if taught:
        say(f"{settings.output / REPORT_FILE} lists the {len(taught)} lines that would teach most if typed")


class _Lesson:
    """The teacher reads clean lines with its language model; the learner sees them warped and worn."""

    def __init__(
        self, start: Model, collection: pages.Collection, confirmed: Sequence[Labelled], settings: Settings
    ) -> None:
        self._start, self._collection, self._settings = start, collection, settings
        self._network, manifest = grown_recogniser(start, {c for _, text in confirmed for c in text})
        self.manifest: Manifest = msgspec.structs.replace(manifest, description=f"{start.name}, self-taught")
        self._stride, self._rounds = stride_of(self._network), list(ROUNDS)
        self._confirmed = self._prepared(confirmed)
        lines = [line for page in collection.pages for line in page]
        self._judged = set(lines[:: max(JUDGED_SHARE, len(lines) // MOST_JUDGED)])
        self._label(start)
        judged = [(line, reading) for line, reading in self.read if line in self._judged]
        self._images = [as_bytes(line.crop, compact.INPUT) for line, _ in judged]
        self._scorer = GreedyScorer(self._network, manifest.alphabet)
        language = LanguageModel(start.folder / LANGUAGE_FILE)
        self._signal = Signal(language, [reading for _, reading in judged], self._scorer.read(self._images))

    @property
    def hindrance(self) -> str:
        """Why there is no use in training, if so."""
        if self._collection.in_other_scripts > len(self._collection.pages):
            return message("the pages are in a script that this model does not read")
        if not any(reading.text for _, reading in self.read):
            return message("no writing was found on the pages")
        if len(self.read) < FEWEST_LINES or len(self._collection.pages) < 2:
            return message("there is too little writing to learn from; give at least five full pages")
        if sum(text.count(" ") + 1 for _, text in self.pieces) < FEWEST_WORDS:
            return message("too few words were read surely; type some lines and train on those first")
        return ""

    @property
    def has_helped(self) -> bool:
        return self._signal.is_surely_better(self._scorer.read(self._images))

    def job(self, arguments: argparse.Namespace) -> Job:
        keras.utils.set_random_seed(self._settings.seed)
        return Job(
            self._network,
            lambda seed: self._batches(seed, arguments.materials),
            ctc_loss,
            validate=lambda: {"oddness": self._signal.oddness(self._scorer.read(self._images))},
            learning_rate=RATE,
            fingerprint=f"{self._start.fingerprint} {len(self.read)} {len(self._confirmed)}",
            fixed_statistics=True,
            after_check=self._next_round,
        )

    def write(self, folder: Path) -> None:
        """The network, with a language model that also knows the trusted words."""
        own = self._settings.output / PREPARED_FOLDER
        write_network(folder, self._network, self.manifest)
        own.mkdir(exist_ok=True)
        write_language_model([text for _, text in self.pieces + self._confirmed], own)
        old = self._start.folder / LANGUAGE_FILE
        blend_language_models(old, own / LANGUAGE_FILE, folder / LANGUAGE_FILE, OWN_LANGUAGE)

    def _next_round(self, progress: Progress) -> None:
        if (
            self._rounds
            and self._rounds[0] <= progress.fraction < 1
            and progress.best is progress.history[-1]
        ):
            self._rounds = [share for share in self._rounds if share > progress.fraction]
            teacher = self._settings.output / PREPARED_FOLDER / "teacher"
            self.write(teacher)
            self._label(load_model(teacher))
            shutil.rmtree(teacher)

    def _label(self, teacher: Model) -> None:
        self.read = list(pages.read(CtcRecogniser(teacher), self._collection.pages))
        learned = [(line, reading) for line, reading in self.read if line not in self._judged]
        self.pieces = self._prepared(list(labels.trusted_pieces(learned)))
        trusted, words = (
            sum(text.count(" ") + 1 for _, text in self.pieces),
            sum(len(r.words) for _, r in learned),
        )
        say(f"Trusting {trusted:,} of {words:,} words on {len(self._collection.pages)} pages")

    def _prepared(self, crops: Sequence[Labelled]) -> list[Labelled]:
        known = set(self.manifest.alphabet)
        pieces = (
            (as_bytes(crop, compact.INPUT), text) for crop, text in crops if crop.size and set(text) <= known
        )
        return [(ink, text) for ink, text in pieces if frames_needed(text) * self._stride <= ink.shape[1]]

    def _batches(self, seed: int, materials: Path | None) -> tf.data.Dataset:
        alphabet, rng = self.manifest.alphabet, np.random.default_rng(seed)

        def examples(is_confirmed: bool) -> pipeline.Examples:
            def endless() -> Iterator[Labelled]:
                while True:
                    pool = self._confirmed if is_confirmed else self.pieces  # which each round replaces
                    ink, text = pool[rng.integers(len(pool))]
                    yield augment_ink(ink, frames_needed(text) * self._stride, int(rng.integers(2**31))), text

            width = np.mean([ink.shape[1] for ink, _ in (self._confirmed if is_confirmed else self.pieces)])
            return pipeline.drawn_examples(endless, alphabet, float(width))

        sources = [(examples(False), 1.0)]
        if self._confirmed:
            sources.append((examples(True), min(CONFIRMED, 5 * len(self._confirmed) / len(self.read))))
        if script := script_of(self._start):
            try:
                draw = SCRIPTS[script].strips(materials, seed).draw
                sources.append((pipeline.strip_examples(draw, alphabet, self._stride), REHEARSAL))
            except UsageError as error:
                say(f"Training without synthetic writing: {error}")
        batch_size = self._settings.batch_size or BATCH_SIZE
        return pipeline.batches(sources, alphabet.index(" "), self._stride, batch_size, seed)


def _starting_model(arguments: argparse.Namespace) -> Model:
    if not arguments.start:
        raise UsageError("--unlabelled needs --from, a model that reads the pages already")
    for name in ("samples", "stitched", "synthetic", "script", "validation", "architecture"):
        if getattr(arguments, name):
            raise UsageError(f"--{name} does not go with --unlabelled")
    start = load_model(arguments.start)
    is_ours = start.manifest.kind == "words" and start.manifest.input == compact.INPUT
    if not (is_ours and (start.folder / LANGUAGE_FILE).is_file()):
        raise UsageError(
            f"--from {arguments.start}: --unlabelled needs a model of lines with a language model"
        )
    return start


def _confirmed(arguments: argparse.Namespace, start: Model, problems: list[Problem]) -> Iterator[Labelled]:
    """All of --data but its own test split: the signal needs no labels held out."""
    for number, (path, _) in enumerate(arguments.data):
        corpus = open_corpus(path, arguments.seed)
        keeps_test = corpus.has_own_splits
        if corpus.unit == "page":
            archive = arguments.output / PREPARED_FOLDER / f"aligned-{number}.zip"
            problems += corpus.problems + write_aligned(corpus, start.folder, archive, Aligned())
            corpus = open_corpus(archive, arguments.seed)
        problems += corpus.problems
        samples = [
            s for s in corpus.samples if WILDCARD not in s.text and not (keeps_test and s.split == "test")
        ]
        yield from ((crop, sample.text) for sample, crop in readable(corpus, samples, problems))


def _card(report: Report, start: Model, arguments: argparse.Namespace, settings: Settings) -> Card:
    names = ", ".join(literal(path.resolve().name) for path in [arguments.unlabelled, *dict(arguments.data)])
    before, after = report.oddness
    return Card(
        data=[
            f"{report.trained_on} pieces of lines from {names}, mostly model-labelled. Their terms apply.",
            "Language model: the old one, blended with the text that was read, of which it holds fragments.",
        ],
        starting_weights=f"The model {literal(start.name)}, whose card names its own data.",
        command=settings.command,
        measured=[
            f"No error rate: there was no truth. Oddness fell from {before:.1%} to {after:.1%}.",
            report.effort,
        ],
        weak_spots=["It is for this collection, and may read other writing worse than the starting model."],
    )
