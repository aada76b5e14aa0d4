"""`htr-tf read FOLDER --output DIR`: kills, the time to the first result, and pages a second."""

import argparse
import io
import os
import tempfile
import time
from pathlib import Path

import psutil
from PIL import Image
from pillow_heif import register_heif_opener

from benchmarks.processes import running, running_cluster, wait_until
from htr_tf.batch.outputs import OutputFolder
from htr_tf.corpora import open_corpus
from htr_tf.paging.workers import default_worker_count

KINDS = {".jpg": "JPEG", ".png": "PNG", ".tif": "TIFF", ".pdf": "PDF", ".webp": "WEBP", ".heic": "HEIF"}


def results(folder: Path) -> list[Path]:
    return list(folder.rglob("*.json"))


def contents(folder: Path) -> dict[Path, bytes]:
    return {path.relative_to(folder): path.read_bytes() for path in results(folder)}


def write_mixed_files(data: Path, folder: Path, count: int) -> list[Path]:
    """Real phrases in six kinds of file, some of two pages or with a shared stem. Returns the broken ones."""
    register_heif_opener()
    corpus = open_corpus(data / "lines" / "russian-hkr.zip")
    broken: list[Path] = []
    for index in range(count):
        suffix, format = list(KINDS.items())[index % len(KINDS)]
        image = Image.fromarray(corpus.image(corpus.samples[index % len(corpus.samples)]))
        more = [image.copy()] if format in ("TIFF", "PDF") and index % 5 == 0 else []
        image.save(file := io.BytesIO(), format, save_all=bool(more), append_images=more)
        content = file.getvalue()
        path = folder / f"қорап {index // 100}" / f"{index - (index % 50 == 1)}{suffix}"
        if index % 20 == 7:
            content = [b"", content[: len(content) // 3], b"not an image"][len(broken) % 3]
            broken.append(path)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    return broken


def kills(data: Path, scratch: Path, count: int = 500) -> None:
    folder, calm, disturbed = scratch / "mixed", scratch / "calm", scratch / "disturbed"
    broken = write_mixed_files(data, folder, count)
    read = ("read", folder, "--unit", "line", "--format", "json", "--output")
    with running(*read, calm) as run:
        print("undisturbed:", run.communicate()[1].splitlines()[-1])

    def reach(share: float) -> None:
        while len(results(disturbed)) < share * count and run.poll() is None:
            time.sleep(0.1)
        assert run.poll() is None, "the run ended before it could be disturbed"

    for share in (0.15, 0.35):
        with running(*read, disturbed) as run:
            reach(share)
    with running_cluster() as cluster:
        with running(*read, disturbed, "--scheduler", cluster.scheduler_address) as run:
            reach(0.55)
        with running(*read, disturbed, "--scheduler", cluster.scheduler_address) as run:
            reach(0.7)
            psutil.Process(cluster.workers[0].pid).kill()
            messages = run.communicate()[1]
    expected, found = contents(calm), contents(disturbed)
    print(f"after three kills and a dead worker: {messages.splitlines()[-1]}; exit status {run.returncode}")
    print(
        f"  {len(expected.items() & found.items())} of {count - len(broken)} identical, {len(found)} in all"
    )
    named = sum(str(path) in messages for path in broken)
    print(f"  {named} of {len(broken)} broken files named")


def start(data: Path, scratch: Path, count: int = 100_000) -> None:
    corpus = open_corpus(data / "pages" / "cyrillic.zip")
    folder = scratch / "huge"
    folder.mkdir()
    for index in range(count):  # links, to spare the disk
        if index < len(corpus.samples):
            (folder / f"{index}.jpg").write_bytes(corpus.read_bytes(corpus.samples[index]))
        else:
            os.link(folder / f"{index % len(corpus.samples)}.jpg", folder / f"{index}.jpg")
    began = time.perf_counter()
    with running("read", folder, "--format", "json", "--output", scratch / "first"):
        wait_until(lambda: results(scratch / "first"))
        print(f"first result of {count:,} files: {time.perf_counter() - began:.1f} s")


def speed(data: Path, scratch: Path, copies: int = 4) -> None:
    corpus = open_corpus(data / "pages" / "cyrillic.zip")
    folder, output = scratch / "pages", scratch / "read"
    folder.mkdir()
    for index, sample in enumerate(corpus.samples * copies):
        (folder / f"{index}.jpg").write_bytes(corpus.read_bytes(sample))
    count, peak, began, cpu = copies * len(corpus.samples), 0, time.perf_counter(), os.times()
    with running("read", folder, "--format", "json", "--output", output) as run:
        while run.poll() is None:
            workers = [child.as_dict(["memory_info"]) for child in psutil.Process(run.pid).children()]
            peak = max([peak, *(worker["memory_info"].rss for worker in workers if worker["memory_info"])])
            time.sleep(0.1)
    took, cpu_seconds = time.perf_counter() - began, sum(os.times()[2:4]) - sum(cpu[2:4])
    size = sum(map(len, contents(output).values())) / count
    print(
        f"{count} pages on {default_worker_count()} workers: {count / took:.2f} a second, start-up included"
    )
    print(f"  {cpu_seconds / count:.2f} core-seconds and {size / 1000:.0f} kB a page")
    print(f"  {peak / 1e6:.0f} MB a worker")

    began = time.perf_counter()
    with OutputFolder(scratch / "written") as written:
        for index in range(500):
            stem, _ = written.claim(folder / f"{index % count}.jpg", str(index))
            written.write(stem, "json", {".json": bytes(round(size))})
    print(f"  the writing process alone: {500 / (time.perf_counter() - began):.0f} files a second")


def main() -> None:
    parts = {part.__name__: part for part in (kills, start, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the data folder")
    parser.add_argument("--only", choices=parts, action="append")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.only or parts:
            parts[name](options.data, Path(scratch))


if __name__ == "__main__":
    main()
