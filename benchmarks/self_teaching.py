"""What untranscribed pages teach: pages/one-writer before and after.

`--choice` instead sets the twenty lines to teach against random ones. Their text comes from aligning the
transcribed pages, half of which give the lines while the other half are scored.

`--bengali` draws pages in a typeface that `bengali` never saw, as its real lines may not be trained on.
"""

import argparse
import io
import json
import lzma
import textwrap
import time
import zipfile
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from htr_tf import Reader
from htr_tf.evaluation import error_rates
from htr_tf.images import decode_image
from htr_tf.matching.aligning import align
from training.self_teaching.labels import TAUGHT_LINES, lines_to_teach
from training.self_teaching.pages import PageLine
from training.synthesis.letterpress.texts import printable, tidied
from training.synthesis.letterpress.wear import printed
from training.synthesis.materials import FONTS
from training.train import prefer_onednn, train

Transcribed = list[tuple[np.ndarray, str]]


def cer(model: str | Path, pages: Transcribed) -> float:
    reader = Reader(model)
    return error_rates([text for _, text in pages], [reader.read(image).text for image, _ in pages]).cer


def self_taught(model: str, pages: Transcribed, folder: Path, cpu_minutes: str) -> None:
    options = ["--unlabelled", folder / "untranscribed", "--output", folder / "taught"]
    train(["words", "--from", model, *map(str, options), "--cpu-minutes", cpu_minutes])
    print(f"{time.process_time() / 60:.1f} CPU-minutes in all")
    report = json.loads((folder / "taught/report.json").read_bytes())
    after = f"{cer(folder / 'taught', pages):.2%} after" if report["kept"] else "and no model was kept"
    print(f"CER {cer(model, pages):.2%} before, {after}")
    print("oddness", " to ".join(f"{value:.1%}" for value in report["oddness"]))


def choice(model: str, pages: Transcribed, folder: Path) -> None:
    reader, truths = Reader(model), dict[PageLine, str]()
    for number, (image, text) in enumerate(pages[::2]):
        for piece in align(reader.pipeline, [image], text).pieces:
            if len(piece.text) > 15:
                truths[PageLine(str(number), 1, [], piece.crop)] = piece.text
    lines = list(truths)
    read = list(zip(lines, reader.read_crops([line.crop for line in lines]), strict=True))
    choices = {"chosen": [line for line, _ in lines_to_teach(read)]}
    for seed in range(2):
        places = np.random.default_rng(seed).permutation(len(lines))[:TAUGHT_LINES]
        choices[f"random-{seed}"] = [lines[place] for place in places]
    print(f"{TAUGHT_LINES} of {len(lines)} lines; before: CER {cer(model, pages[1::2]):.1%}")
    for name, chosen in choices.items():
        (data := folder / f"{name}-lines").mkdir()
        for number, line in enumerate(chosen):
            cv2.imwrite(str(data / f"{number}.png"), line.crop)
            (data / f"{number}.gt.txt").write_text(truths[line], "utf-8")
        train(
            ["words", "--from", model, "--data", str(data), "--output", str(folder / name), "--steps", "100"]
        )
        print(f"{name}: CER {cer(folder / name, pages[1::2]):.1%}")


def draw_bengali(data: Path, folder: Path) -> None:
    with zipfile.ZipFile(data / FONTS) as fonts:
        font = ImageFont.truetype(io.BytesIO(fonts.read("bengali/MitraMono.ttf")), 44)
    rng, words = (
        np.random.default_rng(0),
        lzma.decompress((data / "text/bn.txt.xz").read_bytes()).decode().split(),
    )
    for number, part in enumerate(["untranscribed"] * 16 + ["test"] * 4):
        start = rng.integers(len(words) - 200)
        text = " ".join(filter(printable, tidied(" ".join(words[start : start + 200])).split()))
        lines, ink = textwrap.wrap(text, 42, break_on_hyphens=False)[:20], Image.new("L", (1300, 1400))
        for row, line in enumerate(lines):
            ImageDraw.Draw(ink).text((50, 50 + 64 * row), line, 255, font)
        (folder / part).mkdir(parents=True, exist_ok=True)
        cv2.imwrite(str(folder / part / f"{number}.png"), printed(np.array(ink), 24, rng))
        if part == "test":
            (folder / part / f"{number}.txt").write_text("\n".join(lines), "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("folder", type=Path, help="a new one, for the pages and the models")
    parser.add_argument("--model", help="by default the shipped one")
    parser.add_argument("--bengali", action="store_true")
    parser.add_argument("--cpu-minutes", default="15", help="of training; finding the lines is extra")
    parser.add_argument("--choice", action="store_true")
    arguments = parser.parse_args()
    folder, model = arguments.folder, arguments.model or ("bengali" if arguments.bengali else "kazakh")
    prefer_onednn(["words"])
    if arguments.bengali:
        draw_bengali(arguments.data, folder)
    else:
        with zipfile.ZipFile(arguments.data / "pages/one-writer.zip") as archive:
            archive.extractall(folder)
    images = [path for path in sorted((folder / "test").iterdir()) if path.suffix != ".txt"]
    pages = [
        (decode_image(path.read_bytes()), path.with_suffix(".txt").read_text("utf-8")) for path in images
    ]
    if arguments.choice:
        choice(model, pages, folder)
    else:
        self_taught(model, pages, folder, arguments.cpu_minutes)


if __name__ == "__main__":
    main()
