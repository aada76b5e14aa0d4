"""The share of the filled cells of pages/cyrillic-tables that come out in place and nearly right."""

import argparse
import zipfile
from pathlib import Path

import numpy as np
from rapidfuzz.distance import Levenshtein

from htr_tf import Page, Reader
from htr_tf.corpora import open_corpus

MOST_WRONG = 0.2  # of a cell's characters


def right_cells(text: str, page: Page) -> tuple[int, int]:
    """How many cells are right, and how many are filled. A true row is a line, with tabs between its cells.

    Rows are paired in order, so a lost row costs only its own cells. A cell must be in its own column.
    """
    truth = [line.split("\t") for line in text.splitlines() if "\t" in line]
    found = [row for region in page.regions for row in region.rows]
    best = np.zeros((len(truth) + 1, len(found) + 1), int)
    for (row, other), _ in np.ndenumerate(best[1:, 1:]):
        paired = best[row, other] + sum(map(is_right, truth[row], found[other]))
        best[row + 1, other + 1] = max(paired, best[row, other + 1], best[row + 1, other])
    return int(best[-1, -1]), sum(bool(cell.strip()) for row in truth for cell in row)


def is_right(true: str, read: str) -> bool:
    true, read = (" ".join(text.split()) for text in (true, read))
    return bool(true) and Levenshtein.distance(true, read) <= MOST_WRONG * len(true)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the data folder")
    path = parser.parse_args().data / "pages" / "cyrillic-tables.zip"
    corpus, reader = open_corpus(path), Reader()
    counts = []
    for sample in corpus.samples:
        text = zipfile.Path(path, f"{Path(sample.name).stem}.txt").read_text(
            "utf-8"
        )  # a sample's has no tabs
        counts.append(right_cells(text, reader.read(corpus.image(sample)).pages[0]))
        print("{}: {} of {}".format(sample.name, *counts[-1]))
    for name, part in (("all", counts), ("odd pages", counts[::2]), ("even pages", counts[1::2])):
        right, filled = np.sum(part, axis=0)
        print(f"{name}: {right / filled:.1%} of {filled} cells")


if __name__ == "__main__":
    main()
