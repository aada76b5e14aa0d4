"""How many words `align` puts on the right line, given the strangers' texts without their line breaks.

No line has true coordinates. A word counts as right if it is placed, and its line and its true line are each
other's main partners: most of the one's words are the other's.
"""

import argparse
from collections import Counter
from pathlib import Path

from rapidfuzz.distance import Levenshtein

from benchmarks.development import HALVES, STRANGERS, Item, items
from htr_tf import Reader
from htr_tf.evaluation import WILDCARD
from htr_tf.matching.aligning import align
from htr_tf.models import AUTO


def right_words(reader: Reader, item: Item) -> tuple[int, int]:
    rows = item.text.replace(WILDCARD, " ").splitlines()
    truth = [(word, row) for row, line in enumerate(rows) for word in line.split()]
    [page] = align(reader.pipeline, [item.image], " ".join(item.text.split())).pages
    placed = [(word.text, row) for row, line in enumerate(page.lines) for word in line.words]
    blocks = Levenshtein.opcodes(
        [word for word, _ in truth], [word for word, _ in placed]
    ).as_matching_blocks()
    pairs = Counter((truth[b.a + at][1], placed[b.b + at][1]) for b in blocks for at in range(b.size))
    true_rows, own_rows, right = set(), set(), 0
    for (true_row, own_row), count in pairs.most_common():
        if true_row not in true_rows and own_row not in own_rows:
            true_rows.add(true_row)
            own_rows.add(own_row)
            right += count
    return right, len(truth)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default=AUTO)
    arguments = parser.parse_args()
    reader, right, words = Reader(arguments.model), Counter[int](), Counter[int]()
    for item in items(arguments.data, STRANGERS):
        found, count = right_words(reader, item)
        right[item.half] += found
        words[item.half] += count
    print(f"{right.total() / words.total():.1%} of {words.total()} words")
    for half, title in enumerate(HALVES):
        print(f"  {title}: {right[half] / words[half]:.1%}")


if __name__ == "__main__":
    main()
