"""Speed and memory, side by side with Tesseract and the PyTorch version's network. Needs both, and Linux."""

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import psutil

from benchmarks.development import PRINT, STRANGERS
from benchmarks.processes import HTR_TF
from htr_tf import Reader
from htr_tf.corpora import open_corpus
from htr_tf.images import decode_image
from htr_tf.models import InputConvention
from htr_tf.recognition.inputs import network_input


def median_seconds(action: Callable[[], object], repeats: int = 5) -> float:
    action()
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        action()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds)


def tesseract(page: Path) -> None:
    # One thread a process, so that two of them share two cores.
    command = ["tesseract", str(page), "-", "-l", "kaz+rus", "--psm", "6"]
    subprocess.run(command, env=os.environ | {"OMP_THREAD_LIMIT": "1"}, capture_output=True, check=True)


def read(*arguments: object) -> tuple[float, float]:
    """Seconds of `htr-tf read`, and the peak memory of all its processes in megabytes."""
    start, peak = time.perf_counter(), 0
    run = psutil.Popen([*HTR_TF, "read", *map(str, arguments)], stdout=subprocess.DEVNULL)
    while run.poll() is None:
        try:
            peak = max(peak, sum(process.memory_info().rss for process in [run, *run.children(True)]))
            run.wait(0.05)
        except (psutil.NoSuchProcess, psutil.TimeoutExpired):
            continue
    if run.returncode:
        raise RuntimeError("htr-tf read failed")
    return time.perf_counter() - start, peak / 1e6


def words(data: Path) -> None:
    import torch

    from benchmarks.pytorch_reference import WordNetwork

    corpus = open_corpus(data / "lines" / "kazakh-words.zip")
    crops = [corpus.image(sample) for sample in corpus.samples]
    network = WordNetwork().eval()

    @torch.inference_mode()
    def theirs() -> None:
        inputs = np.stack([network_input(crop, InputConvention("stretched", 64, 256)) for crop in crops])
        for batch in torch.from_numpy(inputs).permute(0, 3, 1, 2).split(16):
            network(batch).argmax(-1)

    greedy, beam = Reader(decoder="greedy"), Reader()
    rates = {
        "greedy": len(crops) / median_seconds(lambda: greedy.read_crops(crops)),
        "beam": len(crops) / median_seconds(lambda: beam.read_crops(crops)),
        "PyTorch version": len(crops) / median_seconds(theirs, 2),
    }
    for name, rate in rates.items():
        print(f"words a second, {name}: {rate:.0f} ({rate / rates['PyTorch version']:.1f}x)")


def one_page(pages: Sequence[Path]) -> None:
    """From cold, the mean of a few pages."""
    ours = statistics.mean(median_seconds(partial(read, page), 1) for page in pages)
    theirs = statistics.mean(median_seconds(partial(tesseract, page), 1) for page in pages)
    print(f"one page, cold: {ours:.2f} s; Tesseract {theirs:.2f} s ({ours / theirs:.2f}x its time)")


def whole_folder(folder: Path, output: Path) -> None:
    start = time.perf_counter()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        count = len(list(pool.map(tesseract, folder.iterdir())))
    theirs = time.perf_counter() - start
    ours, memory = read(folder, "--output", output)
    print(f"{count} pages: {ours:.1f} s, {memory:.0f} MB; Tesseract {theirs:.1f} s ({ours / theirs:.2f}x)")


def unreadable(page: Path) -> None:
    """In a mirror, the same page has as much ink and no words."""
    reader, image = Reader(), decode_image(page)
    usual, mirrored = (median_seconds(partial(reader.read, own), 1) for own in (image, image[:, ::-1].copy()))
    print(f"one page, warm: {usual:.2f} s; mirrored {mirrored:.2f} s ({mirrored / usual:.1f}x)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--words", action="store_true", help="also single words, beside the PyTorch network")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        (folder := Path(scratch, "pages")).mkdir()
        for name in (STRANGERS, PRINT):
            corpus = open_corpus(arguments.data / f"{name}.zip")
            for sample in corpus.samples:
                (folder / f"{Path(name).name}-{sample.name}").write_bytes(corpus.read_bytes(sample))
        pages = sorted(folder.iterdir())
        whole_folder(folder, Path(scratch, "results"))
        one_page(pages[3::7])
        unreadable(pages[17])
    if arguments.words:
        words(arguments.data)


if __name__ == "__main__":
    main()
