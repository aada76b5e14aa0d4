"""Lists of words that a collection, a page or a field is known to hold, as tries of small folded letters."""

import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from htr_tf.errors import UsageError, message
from htr_tf.recognition.language import code_points, fold
from htr_tf.system.text_files import decode_labels

MOST_BYTES, LONGEST_WORD = 5 << 20, 100
SYMBOL_BITS = 21  # of a code point
STEM = 4  # letters; a longer name may also lose its last one or two to an ending, as Болконский does
STEM_SHARE = 0.2
WORD = re.compile(r"[^\s,;.:!?\"«»()\ufeff-]{2,}")


def plain(text: str) -> str:
    """As a lexicon holds it: in small letters, with one digit for all."""
    return fold(text).lower().replace("1", "0")


class Lexicon:
    """Node n is the root of list n. A word counts as often as its list holds it."""

    def __init__(self, lists: Sequence[Sequence[str]]) -> None:
        words = [plain(word[:LONGEST_WORD]) for own in lists for word in own]
        lengths, sizes = np.array(list(map(len, words)), int), np.array(list(map(len, lists)))
        codes, firsts = code_points("".join(words)), np.cumsum(lengths) - lengths
        nodes, going = np.repeat(np.arange(len(lists)), sizes), np.arange(len(words))
        keys, counts, ends = [np.full(len(lists), -1)], [sizes + 1e-9], [np.zeros(len(lists))]
        for depth in range(lengths.max(initial=0)):
            going = going[lengths[going] > depth]
            wanted = nodes[going] << SYMBOL_BITS | codes[firsts[going] + depth]
            level, places, count = np.unique(wanted, return_inverse=True, return_counts=True)
            nodes[going], left = sum(map(len, keys)) + places, lengths[going] - depth - 1
            may_end = np.where(left, STEM_SHARE * (left <= 2) * (depth + 1 >= STEM), 1)
            keys, counts, ends = (
                [*keys, level],
                [*counts, count],
                [*ends, np.bincount(places, may_end) / count],
            )
        self._keys, totals = np.concatenate(keys), np.concatenate(counts)
        self._chances = totals / totals[self._keys >> SYMBOL_BITS]
        self.ends = np.concatenate(ends)  # the share of each node's words that may end there

    def steps(self, nodes: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each character's probability after its node (0 where no word goes on so), and the next node."""
        keys = nodes.astype(np.int64) << SYMBOL_BITS | codes
        found = np.minimum(np.searchsorted(self._keys, keys), len(self._keys) - 1)
        return self._chances[found] * (self._keys[found] == keys), found


def read_names(path: Path) -> list[str]:
    try:
        with path.open("rb") as file:
            content = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from error
    if len(content) > MOST_BYTES:
        raise UsageError(message("{name}: a list of names may hold 5 MB", name=path))
    if not (names := WORD.findall(unicodedata.normalize("NFC", decode_labels(content, str(path))))):
        raise UsageError(message("{name}: holds no names", name=path))
    if max(map(len, names)) > LONGEST_WORD:
        raise UsageError(
            message("{name}: a name may have up to {most} letters", name=path, most=LONGEST_WORD)
        )
    return sorted(set(names))
