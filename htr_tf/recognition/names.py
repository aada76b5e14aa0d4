"""The words that a collection or a page is known to hold, as a trie of folded characters."""

import hashlib
import re
import unicodedata
from collections import Counter
from pathlib import Path

import numpy as np

from htr_tf.errors import UsageError, message
from htr_tf.recognition.language import SYMBOL_BITS, fold
from htr_tf.text_files import decode_labels

MOST_BYTES = 5 << 20
STEM = 4  # letters; a longer name may also lose its last one or two to an ending, as Болконский does
STEM_SHARE = 0.2


class Names:
    def __init__(self, text: str) -> None:
        text = fold(unicodedata.normalize("NFC", text))
        self.words = words = sorted(set(re.findall(r"[^\s,;.:!?\"()\ufeff-]{2,}", text)))
        self.fingerprint = hashlib.sha256(" ".join(words).encode()).hexdigest()[:16]
        counts = Counter(word[:length] for word in words for length in range(len(word) + 1))
        node = {prefix: number for number, prefix in enumerate(sorted(counts, key=lambda p: (len(p), p)))}
        self._keys = np.array([-1, *(node[p[:-1]] << SYMBOL_BITS | ord(p[-1]) for p in node if p)])
        self._chances = np.array([counts[prefix] / counts[prefix[:-1]] for prefix in node])
        self.ends = np.zeros(len(node))  # the share of each node's names that may end there
        for word in words:
            for prefix in (word, *(word[:length] for length in range(max(len(word) - 2, STEM), len(word)))):
                self.ends[node[prefix]] += (1 if prefix == word else STEM_SHARE) / counts[prefix]

    def steps(self, nodes: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each character's probability after its node (0 where no name goes on so), and the next node."""
        keys = nodes.astype(np.int64) << SYMBOL_BITS | codes
        found = np.minimum(np.searchsorted(self._keys, keys), len(self._keys) - 1)
        return self._chances[found] * (self._keys[found] == keys), found


def read_names(path: Path) -> Names:
    try:
        with path.open("rb") as file:
            content = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from error
    if len(content) > MOST_BYTES:
        raise UsageError(message("{name}: a list of names may hold 5 MB", name=path))
    if not (names := Names(decode_labels(content, str(path)))).words:
        raise UsageError(message("{name}: holds no names", name=path))
    return names
