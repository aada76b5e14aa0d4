"""python -m training.train TASK: trains a model and writes its folder."""

import argparse
import contextlib
import importlib
import math
import os
import platform
import shlex
import sys
import traceback
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from htr_tf.errors import HtrError, OutputError
from htr_tf.models import DEFAULT_MODEL, MANIFEST_FILE
from htr_tf.system.extras import require_training
from htr_tf.system.terminal import say
from training.networks.sizes import SIZES
from training.runs.chatter import import_quietly
from training.runs.machine import unused_gpu_warning
from training.runs.run_folder import claim, remove_checkpoints
from training.runs.settings import DEFAULT_MINUTES, Budget, Settings
from training.words.scripts import DEFAULT_SCRIPT, SCRIPTS

# A resumed run may be given a new budget, or be moved to another folder or machine. Its architecture may have
# been chosen for it, so the tasks compare that themselves.
_FREE_ON_RESUME = {
    "output",
    "minutes",
    "cpu_minutes",
    "steps",
    "patience",
    "keep_last",
    "devices",
    "workers",
    "architecture",
}


def number(kind: type, least: float, most: float = math.inf) -> Callable[[str], float]:
    """An argparse type for a finite number within bounds."""

    def parse(text: str) -> float:
        value = kind(text)
        if not (least <= value <= most and math.isfinite(value)):
            bounds = f"at least {least}" if most == math.inf else f"from {least} to {most}"
            raise argparse.ArgumentTypeError(f"expected a number {bounds}, not {text}")
        return value

    parse.__name__ = kind.__name__  # argparse names it when the text is no number at all
    return parse


def _with_share(text: str) -> tuple[Path, float | None]:
    name, _, share = text.rpartition("=")
    return (
        (Path(name), number(float, 1e-6)(share)) if name and not Path(text).exists() else (Path(text), None)
    )


def _add_task(tasks: argparse._SubParsersAction, name: str, module: str, summary: str) -> Callable:
    """Registers `module.run(arguments, settings)`, and returns the way to add its own options."""
    parser = tasks.add_parser(name, help=summary, description=summary, allow_abbrev=False)
    parser.set_defaults(module=module)
    add = parser.add_argument_group("every run").add_argument
    add("--output", type=Path, default=Path(f"trained-{name}"), metavar="DIR", help="default: %(default)s")
    add("--from", dest="start", metavar="MODEL", help="fine-tune this shipped model or model folder")
    add("--minutes", type=number(float, 0.01), help=f"time to train (with no limit: {DEFAULT_MINUTES:g})")
    add("--cpu-minutes", type=number(float, 0.01), help="a limit in CPU time, for a shared machine")
    add("--steps", type=number(int, 1), help="a limit in steps, for a repeatable run")
    add("--patience", type=number(int, 0), default=Settings.patience, help="validations; 0: no early stop")
    add("--keep-last", action="store_true", help="the last weights, not those that validate best")
    add("--learning-rate", type=number(float, 1e-9), help="the peak of the schedule")
    add("--batch-size", type=number(int, 1, 4096), help="on each device")
    add("--seed", type=number(int, 0, 2**31 - 1), default=0)
    add("--devices", type=number(int, 1), metavar="N", help="use at most so many GPUs")
    optimizer = "default: soap to fine-tune words on 1,000 samples or more, else adamw"
    add("--optimizer", choices=["adamw", "soap"], help=optimizer)
    add("--precision", choices=["auto", "float32", "mixed_float16", "mixed_bfloat16"], default="auto")
    return parser.add_argument


def _add_words(tasks: argparse._SubParsersAction) -> None:
    add = _add_task(tasks, "words", "training.words.task", "Train a recogniser of words and lines.")
    sets = "corpora, or pages with a .txt beside each; without any, synthetic writing"
    add("--data", type=_with_share, nargs="+", action="extend", default=[], metavar="PATH[=SHARE]", help=sets)
    add("--unlabelled", type=Path, metavar="PATH", help="untranscribed pages, whose hand --from is to learn")
    add("--samples", type=number(int, 1), metavar="N", help="train on only so many samples of each")
    add(
        "--stitched",
        type=number(float, 0, 0.95),
        default=0.0,
        metavar="SHARE",
        help="of words made from pages' ink",
    )
    add("--synthetic", type=number(float, 0, 0.95), metavar="SHARE", help="of synthetic writing mixed in")
    add("--materials", type=Path, metavar="DIR", help="fonts, text and letters for synthetic writing")
    add("--script", choices=SCRIPTS, help=f"to draw (default: that of --from, or else {DEFAULT_SCRIPT})")
    add("--validation", type=Path, nargs="+", default=[], metavar="PATH", help="more sets, only watched")
    chosen = "sets whose CER after beam search, with that of the validation splits, chooses the weights"
    add("--choose-by", type=Path, nargs="+", default=[], metavar="PATH", help=chosen)
    sizes = "default: compact; with --from, its own size, or a larger one for a large corpus"
    add("--architecture", choices=[*SIZES, "reference"], help=sizes)
    drawing = "processes that draw and augment (default: by the cores)"
    add("--workers", type=number(int, 0, 60), metavar="N", help=drawing)
    add("--pooling", choices=["max", "average"], help="of reference, over the height (default: average)")
    add("--warm-start", metavar="MODEL", help="a reference letter model, for reference's first layers")


def _add_distil(tasks: argparse._SubParsersAction) -> None:
    summary = "Train a recogniser on a GPU with JAX, beside a far larger one that teaches it."
    parser = tasks.add_parser("distil", help=summary, description=summary, allow_abbrev=False)
    parser.set_defaults(validation=[], choose_by=[], samples=None)
    add, share = parser.add_argument, number(float, 0, 0.95)
    add("--output", type=Path, required=True, metavar="DIR", help="gets a model folder for each architecture")
    add("--from", dest="start", default=DEFAULT_MODEL, metavar="MODEL", help="default: %(default)s")
    add("--data", type=_with_share, nargs="+", required=True, metavar="PATH[=SHARE]", help="as for words")
    add("--stitched", type=share, default=0.0, metavar="SHARE", help="of words made from pages' ink")
    add("--synthetic", type=share, default=0.27, metavar="SHARE", help="default: %(default)s")
    add("--materials", type=Path, metavar="DIR", help="fonts, text and letters for synthetic writing")
    add("--architecture", nargs="+", choices=SIZES, help="of each student (default: that of --from)")
    add("--minutes", type=number(float, 0.01), help=f"time to train (with no limit: {DEFAULT_MINUTES:g})")
    add("--steps", type=number(int, 1), help="a limit in steps")
    add("--learning-rate", type=number(float, 1e-9), default=2e-3, help="default: %(default)s")
    add("--batch-size", type=number(int, 1, 4096), default=32, help="in rows of about three lines")
    add("--workers", type=number(int, 1, 60), metavar="N", help="that draw (default: all cores but one)")
    add("--seed", type=number(int, 0, 2**31 - 1), default=0)


def _add_letters(tasks: argparse._SubParsersAction) -> None:
    add = _add_task(tasks, "letters", "training.letters.task", "Train a classifier of single letters.")
    add("--data", type=Path, metavar="PATH", help="a corpus, folder or zip; without it, synthetic letters")
    add("--synthetic", type=number(float, 0, 0.95), metavar="SHARE", help="of synthetic letters mixed in")
    add("--materials", type=Path, metavar="DIR", help="fonts and tablet traces for synthetic letters")
    add("--folds", type=number(int, 2, 20), metavar="K", help="first cross-validate, in half of the budget")
    add("--architecture", choices=["compact", "reference"], help="default: compact")


def _add_detector(tasks: argparse._SubParsersAction) -> None:
    add = _add_task(tasks, "detector", "training.detector.task", "Train the detector of words, EAST.")
    add("--data", type=Path, metavar="PATH", help="pages with word outlines; without it, synthetic pages")
    add("--synthetic", type=number(float, 0, 0.95), metavar="SHARE", help="of synthetic pages (default 0.5)")
    add("--materials", type=Path, metavar="DIR", help="fonts, text and real lines for synthetic pages")


def _add_layout(tasks: argparse._SubParsersAction) -> None:
    add = _add_task(tasks, "layout", "training.layout.task", "Train the segmenter of a page's zones.")
    add("--data", type=Path, metavar="PATH", help="pages with ALTO or PAGE; without it, synthetic pages")
    add("--synthetic", type=number(float, 0, 0.95), metavar="SHARE", help="of synthetic pages mixed in")
    add("--materials", type=Path, metavar="DIR", help="fonts and text for synthetic pages")


def _add_hmm(tasks: argparse._SubParsersAction) -> None:
    summary = "Train one hidden Markov model a letter."
    add = tasks.add_parser("hmm", help=summary, description=summary, allow_abbrev=False).add_argument
    add("--data", type=Path, required=True, metavar="PATH", help="a corpus of single letters, folder or zip")
    add("--output", type=Path, default=Path("trained-hmm"), metavar="DIR", help="default: %(default)s")
    add("--features", choices=["edges", "published"], default="edges", help="default: %(default)s")
    add("--text", type=Path, metavar="FILE", help="running text, for the letters' frequencies")
    add("--seed", type=number(int, 0, 2**31 - 1), default=0, help="decides the splits that the corpus lacks")


def _add_language(tasks: argparse._SubParsersAction) -> None:
    summary = "Build the character language model of a model folder, or blend more text into it."
    add = tasks.add_parser("language", help=summary, description=summary).add_argument
    add("--data", type=Path, nargs="+", required=True, metavar="PATH", help="text files or corpora")
    add("--output", type=Path, required=True, metavar="DIR")
    add("--from", dest="start", metavar="MODEL", help="first make --output a copy of this model")
    checked = "lines on which a blend must read no worse (default: synthetic ones)"
    add("--validation", type=Path, nargs="+", default=[], metavar="PATH", help=checked)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m training.train", description="Train a model.")
    tasks = parser.add_subparsers(dest="task", required=True, metavar="TASK")
    _add_words(tasks)
    _add_distil(tasks)
    _add_letters(tasks)
    _add_detector(tasks)
    _add_layout(tasks)
    _add_hmm(tasks)
    _add_language(tasks)
    return parser


def _command(words: Sequence[str]) -> str:
    # A card travels with its model, so it names files without the folders that hold them.
    shown = [Path(word).name if Path(word).is_absolute() else word for word in words]
    return f"python -m training.train {shlex.join(shown)}"


def _settings(arguments: argparse.Namespace, words: Sequence[str]) -> Settings:
    return Settings(
        output=arguments.output,
        budget=Budget(arguments.minutes, arguments.cpu_minutes, arguments.steps),
        seed=arguments.seed,
        patience=arguments.patience,
        keeps_last=arguments.keep_last,
        precision=arguments.precision,
        optimizer=arguments.optimizer or Settings.optimizer,
        learning_rate=arguments.learning_rate,
        batch_size=arguments.batch_size,
        devices=arguments.devices,
        command=_command(words),
        recipe=repr([item for item in sorted(vars(arguments).items()) if item[0] not in _FREE_ON_RESUME]),
    )


def train(words: Sequence[str]) -> None:
    """Runs the command line `words`, raising HtrError where the command would print one."""
    arguments = _parser().parse_args(words)
    if arguments.task == "language":
        importlib.import_module("training.languages.task").run(
            arguments.data, arguments.output, arguments.validation, arguments.start
        )
        return
    with claim(arguments.output):
        if arguments.task == "hmm":  # it needs neither TensorFlow nor a budget
            importlib.import_module("training.hmm.task").run(arguments, _command(words))
        elif arguments.task == "distil":
            importlib.import_module("training.distillation.task").run(arguments, _command(words))
        else:
            _train_network(arguments, _settings(arguments, words))
        remove_checkpoints(arguments.output)
    if (arguments.output / MANIFEST_FILE).is_file():  # self-teaching may keep none
        say(f"Wrote {arguments.output}")


def _train_network(arguments: argparse.Namespace, settings: Settings) -> None:
    require_training()
    importlib.import_module("training.runs.checks").check_options(arguments)
    is_self_teaching = getattr(arguments, "unlabelled", None)
    task = import_quietly("training.self_teaching.task" if is_self_teaching else arguments.module)
    if not importlib.import_module("training.runs.learner").has_gpu():
        for line in unused_gpu_warning():
            say(line)
    task.run(arguments, settings)


@contextlib.contextmanager
def exit_on_error() -> Iterator[None]:
    """Ends a command with one line and its exit status."""
    try:
        yield
    except OSError as error:  # a full disk, say
        say(f"{error.filename}: {error.strerror}" if error.filename else str(error))
        sys.exit(OutputError.exit_status)
    except HtrError as error:
        say(str(error))
        sys.exit(error.exit_status)
    except KeyboardInterrupt:
        say("Stopped. The same command resumes the run.")
        sys.exit(130)


def prefer_onednn(words: Sequence[str]) -> None:
    """TensorFlow leaves it off on most laptops, where its convolutions save a third of a step.

    On a batch of one they are hundreds of times slower, which only these two tasks take care to avoid.
    """
    arguments = _parser().parse_args(words)
    is_x86 = platform.machine() in ("x86_64", "AMD64")
    if getattr(arguments, "batch_size", None) == 1:
        os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")  # on servers it is on by default
    elif is_x86 and arguments.task in ("words", "detector"):
        os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")


def main() -> None:
    prefer_onednn(sys.argv[1:])
    try:
        with exit_on_error():
            train(sys.argv[1:])
    except Exception:
        traceback.print_exc()
        # The input pipeline's threads still wait on Python, so an orderly exit would never end.
        os._exit(1)


if __name__ == "__main__":
    main()
