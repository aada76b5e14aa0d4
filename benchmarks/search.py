"""How often search finds a written word's page, and how long it takes on many pages."""

import argparse
import csv
import io
import lzma
import os
import random
import re
import subprocess
import sys
import time
import zipfile
from collections import Counter, defaultdict
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from htr_tf import Document, Line, Page, Reader, Region, Word
from htr_tf.matching.search.results import index_of

LONG_WORD = re.compile(r"(?<![\w¤])[^\W\d_]{7,}(?![\w¤])")
LINES, WORDS_A_LINE, MISREAD = 25, 6, 0.3  # of a made-up page
QUERIES = ("который", "государства", "Болконский", "Jumabaev", "мектеп", "на следующий день", "щщщщщщщ")


def accuracy(data: Path, model: str | None, results: Path) -> None:
    """Each word of seven letters or more is asked for once for each page on which it is written."""
    with zipfile.ZipFile(data / "pages/russian-strangers.zip") as archive:
        files = {Path(name).name: archive.read(name) for name in archive.namelist()}
    sources = csv.DictReader(io.StringIO(files["sources.tsv"].decode()), delimiter="\t")
    hands = {row["file"]: row["hand"] for row in sources}
    reader = Reader(model) if model else Reader()
    pages_with: dict[str, set[str]] = defaultdict(set)
    for name in hands:
        if not (result := results / f"{name}.json").exists():
            result.write_bytes(reader.read(files[name]).export("json"))
        written = files[f"{Path(name).stem}.txt"].decode().lower().replace("-\n", "")
        for word in LONG_WORD.findall(written):
            pages_with[word].add(name)

    index, order = index_of(results), sorted(set(hands.values()))
    halves: list[Counter[str]] = [Counter(), Counter()]
    for word, right in pages_with.items():
        found = [hit.source.removesuffix(".json") for hit in index.search(word)]
        is_first = bool(found) and found[0] in right
        for name in right:
            half = halves[order.index(hands[name]) % 2]
            half.update(
                words=1, found=int(name in found), first=int(is_first), others=len(set(found) - right)
            )
    print("| Hands | Words | Page found | A right page first | Other pages listed |\n|---|---|---|---|---|")
    for title, tally in {
        "Tuned on": halves[0],
        "The others": halves[1],
        "All": halves[0] + halves[1],
    }.items():
        share, first, others = (tally[name] / tally["words"] for name in ("found", "first", "others"))
        print(f"| {title} | {tally['words']} | {share:.1%} | {first:.1%} | {others:.1f} |")


def speed(data: Path, count: int, results: Path) -> None:
    """On synthetic results: real sentences, misread at random, so that the vocabulary grows as it would."""
    words = [word for language in ("ru", "kk") for word in _text(data, language).split()]
    for number in range(count):
        if not (path := results / f"{number // 1000:03}/{number:06}.json").exists():
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(_made_up(words, random.Random(number)).export("json"))
    started = time.process_time()
    index = index_of(results)
    size = index.path.stat().st_size / 1e6
    print(f"{count:,} pages: indexed in {time.process_time() - started:.0f} s of CPU, {size:.0f} MB")
    print("| Query | Hits | The lookup | The whole command, CPU | By the clock |\n|---|---|---|---|---|")
    for query in QUERIES:
        started = time.process_time()
        hits = index.search(query)
        lookup = time.process_time() - started
        cpu, clock = map(median, zip(*(_command(query, results) for _ in range(3)), strict=True))
        print(f"| {query} | {len(hits)} | {lookup:.2f} s | {cpu:.2f} s | {clock:.2f} s |", flush=True)


def _command(query: str, results: Path) -> tuple[float, float]:
    before, command = os.times(), [sys.executable, "-m", "htr_tf", "search", query, str(results)]
    subprocess.run(command, check=True, capture_output=True)
    after = os.times()
    return sum(after[2:4]) - sum(before[2:4]), after.elapsed - before.elapsed


def _text(data: Path, language: str) -> str:
    return lzma.decompress((data / f"text/{language}.txt.xz").read_bytes()).decode()


def _made_up(words: list[str], chance: random.Random) -> Document:
    def slipped(text: str) -> str:
        place = chance.randrange(len(text))
        return text[:place] + chance.choice("абвгдеиклмнопрстуя") + text[place + 1 :]

    box, lines = [(0, 0), (9, 0), (9, 9), (0, 9)], []
    for row in range(LINES):
        start, read = chance.randrange(len(words) - WORDS_A_LINE), []
        for place, text in enumerate(words[start : start + WORDS_A_LINE]):
            word = Word(f"l{row}w{place}", text, box, 0.9, [slipped(text)])
            if chance.random() < MISREAD:
                word.text = slipped(slipped(text) if chance.random() < 0.5 else text)
                word.confidence, word.alternatives = 0.3, [slipped(word.text) for _ in range(4)]
            read.append(word)
        lines.append(Line(f"l{row}", " ".join(word.text for word in read), box, words=read))
    return Document("page.jpg", "kazakh", [Page(9, 9, [Region("r", "MainZone", box, lines)])])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the data folder")
    parser.add_argument("--model", help="by default the shipped one")
    parser.add_argument("--pages", type=int, help="measure the time on this many synthetic pages instead")
    parser.add_argument(
        "--keep", type=Path, help="a folder that keeps the results and the index for next time"
    )
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        os.environ["HTR_TF_CACHE_DIR"] = str(folder / "cache")
        (results := folder / "results").mkdir(parents=True, exist_ok=True)
        if arguments.pages:
            speed(arguments.data, arguments.pages, results)
        else:
            accuracy(arguments.data, arguments.model, results)


if __name__ == "__main__":
    main()
