"""python -m training.train distil"""

import argparse
import os
from contextlib import closing
from importlib.util import find_spec

import numpy as np

from htr_tf.errors import UsageError
from htr_tf.models import load_model
from training.distillation.drawing import Drawing, divided
from training.distillation.supply import Supply
from training.networks.sizes import SIZES, sizes_from
from training.runs.checkpoint import Checkpoint
from training.runs.machine import usable_cores
from training.words.scripts import DEFAULT_SCRIPT, script_of
from training.words.sets import Sets


def run(arguments: argparse.Namespace, command: str) -> None:
    if not find_spec("jax"):
        raise UsageError("distil needs JAX, which is not installed: install htr-tf[jax]")
    start = load_model(arguments.start)
    if start.manifest.kind != "words" or start.manifest.architecture not in SIZES:
        raise UsageError(f"--from {arguments.start}: expected a recogniser of lines, such as kazakh")
    sizes = list(dict.fromkeys(arguments.architecture or [start.manifest.architecture]))
    if not set(sizes) <= set(possible := sizes_from(start.manifest.architecture)):
        raise UsageError(f"--architecture: {start.name} can become only {', '.join(possible)}")
    if (real := 1 - arguments.synthetic - arguments.stitched) <= 0:
        raise UsageError("--stitched and --synthetic leave no share for --data")

    sets, count = Sets(arguments, None), arguments.workers or max(usable_cores() - 1, 1)
    known = start.manifest.alphabet
    alphabet = [*known, *sorted({each for sample in sets.training for each in sample.text} - set(known))]
    shares = [real * sets.share(part) for part in sets.parts] + [arguments.synthetic, arguments.stitched]
    parts = zip(*(divided(part.corpus.path, part.training, count) for part in sets.parts), strict=True)
    script = script_of(start) or DEFAULT_SCRIPT

    checkpoint = Checkpoint(arguments.output, f"{start.fingerprint} {sizes} {sets.validation_digest}")
    # A resumed run draws new rows, rather than the first ones again.
    seeds = np.random.default_rng([arguments.seed, checkpoint.progress.step]).integers(2**31, size=count)
    drawings = [
        Drawing(own, shares, script, arguments.materials, start, alphabet, seed)
        for own, seed in zip(parts, seeds.tolist(), strict=True)
    ]
    with closing(Supply(drawings, shares, seeds[0])) as supply:
        os.environ["KERAS_BACKEND"] = "jax"  # read once, on import
        from training.distillation.lesson import Lesson

        lesson = Lesson(start, sizes, alphabet, sets, arguments)
        lesson.train(supply, checkpoint)
    lesson.publish(checkpoint.progress, script, command)
