"""The app's Train button on five pages' worth of one writer's lines, scored on the writer's other pages."""

import argparse
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from htr_tf.corpora import Corpus, open_corpus
from htr_tf.evaluation import error_rates
from htr_tf.models import DEFAULT_MODEL, load_model
from htr_tf.reader import Reader
from htr_tf.workspace.retraining.lessons import ConfirmedLine, FromLines
from htr_tf.workspace.retraining.run import DEFAULT_MINUTES, Retraining
from htr_tf.workspace.store import Store

FIVE_PAGES = 150  # lines; this writer's pages have about 30
OTHER_HANDS = ("kazakh-words", "russian-hkr")


def cer_on_test_split(corpus: Corpus, model: str | Path) -> float:
    samples = corpus.select("test")
    readings = Reader(model, unit="line").read_crops([corpus.image(sample) for sample in samples])
    return error_rates([sample.text for sample in samples], [reading.text for reading in readings]).cer


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the data folder")
    parser.add_argument("--minutes", type=float, default=DEFAULT_MINUTES)
    arguments = parser.parse_args()
    corpora = {
        name: open_corpus(arguments.data / f"lines/{name}.zip") for name in ("french-peraire", *OTHER_HANDS)
    }
    writer = corpora["french-peraire"]
    corrected = [sample for sample in writer.samples if sample.split != "test"][:FIVE_PAGES]
    lines = [ConfirmedLine(writer.image(sample), sample.text) for sample in corrected]

    with TemporaryDirectory() as folder:
        store, started = Store(Path(folder)), time.monotonic()
        base, lesson = load_model(DEFAULT_MODEL), FromLines(lines)
        outcome = Retraining(store, store.create_folder().id, base, lesson, arguments.minutes).wait()
        report = outcome.report
        if report is None:
            raise SystemExit(outcome.failure)
        minutes = (time.monotonic() - started) / 60
        print(f"{len(lines)} lines, {minutes:.1f} minutes in all, {report.cpu_minutes:.1f} of CPU to train")
        print("| Set | Samples | CER before | CER after |\n|---|---|---|---|")
        for name, score in {"held out": report.held_out, "synthetic hands": report.other_hands}.items():
            if score:
                print(f"| {name} | {score.count} | {score.old_cer:.1%} | {score.new_cer:.1%} |", flush=True)
        if outcome.model is None:
            raise SystemExit(f"Not offered: {outcome.objection}")
        for name, corpus in corpora.items():
            before, after = (
                cer_on_test_split(corpus, model)
                for model in (DEFAULT_MODEL, store.models_folder / outcome.model)
            )
            print(f"| {name}, test | {len(corpus.select('test'))} | {before:.1%} | {after:.1%} |", flush=True)
        print("The button offers this model.")


if __name__ == "__main__":
    main()
